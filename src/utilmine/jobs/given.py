"""The patterns that a user hands to `explain`: typed, or from a saved result."""

from typing import Any, NamedTuple

import numpy as np

from utilmine.data.catalog import Catalog
from utilmine.data.patterns import SAME_STEP, PatternArrays
from utilmine.errors import UsageError
from utilmine.reading.saved import read_saved
from utilmine.results.notation import parse_sequence
from utilmine.results.patterns import Patterns


class Given(NamedTuple):
    """A saved pattern names ids, which other data may lack. A typed one may be misspelt."""

    steps: list[list[str]]
    is_sequence: bool
    is_saved: bool


def given_patterns(options: dict[str, Any]) -> list[Given]:
    if not options.keys() & {"pattern", "patterns"}:
        raise UsageError("Give a --pattern, or a saved result with --patterns.")
    typed, saved = options.get("pattern", []), options.get("patterns", [])
    if isinstance(saved, Patterns):
        table = saved.to_polars()
        saved = table["item_ids" if "item_ids" in table else "pattern"].to_list()
    elif not isinstance(saved, list):
        saved = read_saved(saved)
    typed = [typed] if isinstance(typed, str) else typed
    return [_parse(each, False) for each in typed] + [_parse(each, True) for each in saved]


def _parse(pattern: Any, is_saved: bool) -> Given:
    if isinstance(pattern, str):
        steps = parse_sequence(pattern)
        return Given(steps, len(steps) > 1, is_saved)
    if not isinstance(pattern, list | tuple) or not pattern or [] in pattern:
        raise UsageError(f"{pattern!r} is not a pattern.")
    is_nested = all(isinstance(step, list | tuple) for step in pattern)
    return Given(
        [[*map(str, step)] for step in (pattern if is_nested else [pattern])], is_nested, is_saved
    )


def encode_given(
    given: list[Given], catalog: Catalog, has_steps: bool
) -> tuple[Catalog, PatternArrays]:
    """The patterns, and a catalog with any ids that the data lacks added."""
    absent: dict[str, int] = {}

    def code_of(item: str, is_saved: bool) -> int:
        if not is_saved:
            return catalog.find_one(item)
        codes = catalog.matches(item)
        return codes[0] if codes else absent.setdefault(item, len(catalog) + len(absent))

    encoded = [
        [
            code | SAME_STEP * (has_steps and place > 0)
            for step in steps
            for place, code in enumerate(sorted({code_of(item, is_saved) for item in step}))
        ]
        for steps, _, is_saved in given
    ]
    patterns = PatternArrays.unscored(encoded)._replace(notes=np.arange(len(given)).reshape(-1, 1))
    ids = [*catalog.ids, *absent]
    return Catalog(ids, [*catalog.names, *absent] if catalog.named else ids), patterns
