"""The patterns that a user hands to `explain`: typed, from a result, or from a saved one."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from utilmine.data.database import Database
from utilmine.data.notation import RULE_JOINER, STEP_JOINER, parse_parts
from utilmine.data.patterns import PatternArrays
from utilmine.errors import UsageError
from utilmine.kinds import Kind, plain_kind
from utilmine.options.query import ExplainOptions
from utilmine.reading.saved import read_saved
from utilmine.results.patterns import PatternList, PatternRow, Patterns

_QUOTED = re.compile(r'(?<!\S)"(?:[^"\\]|\\.)*"')


class _Pattern(NamedTuple):
    """An unknown item is an error if it `is_typed`. From a result, it has a support of 0."""

    parts: list[list[str]]
    is_rule: bool
    needs_steps: bool
    is_follow_up: bool = False
    is_typed: bool = False
    text: str = ""


class GivenPatterns:
    def __init__(self, options: ExplainOptions) -> None:
        if options.pattern is None and options.patterns is None:
            raise UsageError("Give a `pattern`, or a saved result with `patterns`.")
        self._patterns: list[_Pattern] = []
        self._needs_steps = False
        self._list: list[Any] = []  # A plain list, which is one pattern or several.
        if (typed := _plain(options.pattern)) is not None:
            if type(typed) is list and all(_depth(each) < 2 for each in typed):
                self._list = typed
            else:
                self._add(typed, is_typed=True)
        if isinstance(saved := options.patterns, str | os.PathLike) or hasattr(saved, "readline"):
            self._patterns += (_Pattern(*each) for each in read_saved(saved))
        elif saved is not None:
            self._add(_plain(saved), is_typed=False)

    @property
    def needs_steps(self) -> bool:
        texts = (_parsed(each, True) for each in self._list if isinstance(each, str))
        return self._needs_steps or any(each.needs_steps for each in (*self._patterns, *texts))

    @property
    def are_follow_ups(self) -> bool:
        return bool(self._patterns) and all(each.is_follow_up for each in self._patterns)

    def encode(self, data: Database) -> tuple[Kind, Database, PatternArrays]:
        """The kind, the data with any ids that it lacks added to its catalog, and the patterns."""
        given = [_as_meant(each, data) for each in (*self._listed(data), *self._patterns)]
        if len(are_rules := {each.is_rule for each in given}) > 1:
            raise UsageError("Rules and other patterns have different columns. Explain them apart.")
        kind = plain_kind(data, is_rule=True in are_rules)
        ids: dict[str, int] = {}

        def number(item: str, is_typed: bool) -> int:
            item = data.catalog.ids[data.catalog.find_one(item)] if is_typed else item
            return ids.setdefault(item, len(ids))

        numbered = [
            [[number(item, each.is_typed) for item in part] for part in each.parts]
            for each in given
        ]
        catalog, codes = data.catalog.extended(list(ids))
        code_of = codes.tolist().__getitem__
        coded = [[sorted(set(map(code_of, part))) for part in parts] for parts in numbered]
        if kind.is_rule and any(len(sides) != 2 or {*sides[0]} & {*sides[1]} for sides in coded):
            raise UsageError("A rule has two sides, and no item is on both.")
        patterns = PatternArrays.of_parts(coded, has_parts=bool(kind.joiner))
        return kind, replace(data, catalog=catalog), patterns

    def _add(self, given: Any, is_typed: bool) -> None:
        is_one = isinstance(given, str | PatternRow | PatternList)
        several = given if isinstance(given, Iterable) and not is_one else [given]
        if isinstance(given, Patterns):  # An empty one has no row to tell its kind by.
            self._needs_steps |= given.table(0).data.has_steps
            kept = {"pattern", "item_ids", "antecedent", "exposed"}
            rows = given.to_polars().select(name for name in given.columns if name in kept)
            several = map(PatternRow, rows.iter_rows(named=True))
        self._patterns += (_parsed(each, is_typed) for each in several)

    def _listed(self, data: Database) -> list[_Pattern]:
        """A list is one pattern if a result on this data could hold it, and otherwise several."""
        if data.has_steps:
            is_one = all(_depth(each) == 1 for each in self._list)
        else:
            is_one = all(
                not _depth(each) and data.catalog.matches(str(each)) for each in self._list
            )
        return [
            _parsed(each, True) for each in ([self._list] if is_one else self._list) if each != []
        ]


def _as_meant(pattern: _Pattern, data: Database) -> _Pattern:
    """Text with an arrow is a rule, unless the arrow is part of an item's name."""
    arrowed = [item for part in pattern.parts for item in part if RULE_JOINER in item]
    if not pattern.text or all(map(data.catalog.matches, arrowed)):
        return pattern
    sides = parse_parts(pattern.text, RULE_JOINER)
    return pattern._replace(parts=sides, is_rule=True) if len(sides) > 1 else pattern


def _plain(value: Any) -> Any:
    """A cell of a Polars, pandas or Arrow table as a Python list."""
    for method in ("as_py", "to_list", "tolist"):
        if hasattr(value, method):
            value = getattr(value, method)()
            return [*map(_plain, value)] if isinstance(value, list) else value
    return value


def _depth(value: Any) -> int:
    """How many lists deep the items are. A row's own pattern is never part of another."""
    if isinstance(value, PatternRow | PatternList):
        return 2
    value = _plain(value)
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list | tuple) else 0


def _parsed(pattern: Any, is_typed: bool) -> _Pattern:
    if isinstance(pattern, PatternRow):
        ids = pattern.get("item_ids", pattern["pattern"])
        if "antecedent" in pattern:
            sides = parse_parts(ids, RULE_JOINER)
            return _Pattern(sides, True, "median_delay" in pattern, "exposed" in pattern)
        return _parsed(ids, is_typed=False)
    pattern = _plain(pattern)
    if isinstance(pattern, str | int):
        parts = parse_parts(str(pattern), STEP_JOINER)
        # In a rule, a quoted name may hold what looks like a step.
        needs_steps = len(parts) > 1 and STEP_JOINER in _QUOTED.sub(
            "", str(pattern).replace("\t", " ")
        )
        return _Pattern(parts, False, needs_steps, is_typed=is_typed, text=str(pattern))
    if not isinstance(pattern, list | tuple) or not pattern or [] in pattern:
        raise UsageError(f"{pattern!r} is not a pattern.")
    if all(isinstance(step, list | tuple) for step in pattern):
        return _Pattern([[*map(str, step)] for step in pattern], False, True, is_typed=is_typed)
    return _Pattern([[*map(str, pattern)]], False, False, is_typed=is_typed)
