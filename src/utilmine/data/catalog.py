"""Item ids and names. An item's code is its place in item order."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from utilmine import limits
from utilmine.errors import UsageError
from utilmine.runtime.jit import Codes

# The id 17850 as pandas and spreadsheets save it. 17.000 may be in thousands, and is left alone.
WHOLE_NUMBER = r"^(0|-?[1-9][0-9]*)\.00?$"
_SUGGESTIONS = 5
_ALL_INTEGERS = re.compile(r"(?:[-+]?[0-9]{1,4000}\n)*+")


@dataclass(frozen=True)
class Catalog:
    """The items of a database, by code. `names` is `ids` itself where no name differs."""

    ids: list[str]
    names: list[str]

    @property
    def named(self) -> bool:
        return self.names is not self.ids

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def of_size(cls, items: int) -> "Catalog":
        """Items without the text that would make them slow to send."""
        blanks: Any = range(items)
        return cls(blanks, blanks)

    def label(self, code: int) -> str:
        """The item's name, with its id where other items have that name too."""
        name = self.names[code]
        return f"{name} [{self.ids[code]}]" if self.named and self._name_counts[name] > 1 else name

    def matches(self, item: str) -> list[int]:
        """The codes that a user may mean: by exact id, or else by id or name in any case."""
        text = unicodedata.normalize("NFC", item).strip()
        for spelling in (text, re.sub(WHOLE_NUMBER, r"\1", text)):
            if spelling in self._code_of_id:
                return [self._code_of_id[spelling]]
        codes = self._codes_of_label.get(_folded(text), [])
        return [code for code in codes if self.names[code] == text] or codes

    def find(self, item: str) -> list[int]:
        if codes := self.matches(item):
            return codes
        labels = {label.lower(): label for label in (*self.ids, *self.names)}
        near = [key for key in labels if item.lower() in key][:_SUGGESTIONS]
        near = near or difflib.get_close_matches(item.lower(), labels, _SUGGESTIONS)
        hint = f" Did you mean {', '.join(repr(labels[key]) for key in near)}?" if near else ""
        raise UsageError(f"There is no item {item!r}.{hint}")

    def find_one(self, item: str) -> int:
        code, *others = self.find(item)
        if others:
            ids = ", ".join(self.ids[each] for each in (code, *others[:_SUGGESTIONS]))
            raise UsageError(
                f"{1 + len(others):,} items are called {item!r}. Give an id, such as {ids}."
            )
        return code

    def extended(self, ids: Sequence[str]) -> tuple["Catalog", Codes]:
        """Add any unknown ids at the end. Return the new catalog, and the code of each id."""
        absent: dict[str, int] = {}
        codes = [
            found[0]
            if (found := self.matches(item))
            else absent.setdefault(item, len(self) + len(absent))
            for item in ids
        ]
        ids = [*self.ids, *absent]
        names = [*self.names, *absent] if self.named else ids
        return Catalog(ids, names), np.array(codes, np.uint32)

    def __getstate__(self) -> dict[str, Any]:
        return {"ids": self.ids, "names": self.names}  # Without the look-up tables.

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(self.names)

    @cached_property
    def _code_of_id(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    @cached_property
    def _codes_of_label(self) -> dict[str, list[int]]:
        codes: dict[str, list[int]] = {}
        for code, labels in enumerate(zip(self.ids, self.names, strict=True)):
            for label in set(map(_folded, labels)):
                codes.setdefault(label, []).append(code)
        return codes


def _folded(label: str) -> str:
    return label.lower().replace("\u00a0", " ")


def build_catalog(ids: list[str], names: Mapping[str, str]) -> tuple[Catalog, Codes]:
    """Put distinct ids in item order; also return the code that each one got."""
    limits.check_items(len(ids))
    order = _item_order(ids)
    codes = np.empty(len(ids), np.uint32)
    codes[order] = np.arange(len(ids))
    ordered = list(map(ids.__getitem__, order))
    labels = list(map(names.get, ordered, ordered)) if names else ordered
    return Catalog(ordered, ordered if labels == ordered else labels), codes


def _item_order(ids: list[str]) -> list[int]:
    """Numeric if every id is an integer, otherwise by code point."""
    lines = "\n".join(ids) + "\n"
    places = range(len(ids))
    if not _ALL_INTEGERS.fullmatch(lines) or lines.count("\n") != len(ids):
        return sorted(places, key=ids.__getitem__)
    numbers = np.array(list(map(int, ids)))
    if numbers.dtype == np.int64:
        order = numbers.argsort()
        if np.diff(numbers[order]).all():
            return list(order.tolist())
    # Ids past 64 bits, or two spellings of one number, such as 7 and 007.
    return sorted(places, key=lambda place: (int(ids[place]), ids[place]))
