"""Item ids and names. An item's code is its place in item order."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from utilmine.kernels import Codes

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


def build_catalog(ids: list[str], names: Mapping[str, str]) -> tuple[Catalog, Codes]:
    """Put distinct ids in item order; also return the code that each one got."""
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
