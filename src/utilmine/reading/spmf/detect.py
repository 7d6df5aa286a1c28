"""Telling SPMF and PAMI text from a table."""

import re
from collections import Counter
from typing import NamedTuple

from utilmine.reading import layouts
from utilmine.reading.text import Text

_LINES_SEEN = 200
_WITH_VALUES = re.compile(r"([^:]+):\s*[-+.\deE]+\s*:(\s*[-+.\d][^:,;|]*)(?::.*)?")
_INTEGERS = re.compile(r"[\d\s]+")
_ENDED_SEQUENCE = re.compile(r"[^:,;|]*\s-[12](\s+\w*Utility:.*|\s*)", re.IGNORECASE)


class SpmfForm(NamedTuple):
    is_sequences: bool
    has_values: bool
    spaces_in_items: bool = False  # Then only tabs separate them.

    def __str__(self) -> str:
        kind = "sequences" if self.is_sequences else "baskets"
        return f"SPMF {kind}{'' if self.has_values else ' without utilities'}"


def spmf_form(text: Text) -> SpmfForm | None:
    """None if the file looks like anything else."""
    lines = [line.strip() for line in text.first_lines[:_LINES_SEEN]]
    lines = [line for line in lines if line and not line.startswith(("#", "%", "@"))]
    if not lines:
        return SpmfForm(False, True)
    matches = [match for match in map(_with_values, lines) if match]
    if _with_values(lines[0]) and 2 * len(matches) > len(lines):
        by_spaces, by_tabs = (
            sum(len(each[1].strip().split(mark)) == len(each[2].split()) for each in matches)
            for mark in (None, "\t")
        )
        return SpmfForm(False, True, by_tabs > by_spaces and not _INTEGERS.fullmatch(matches[0][1]))
    has_separators = any(re.search('[,;|:"]', line) for line in lines)
    has_tabs = any("\t" in line for line in lines)
    rows = [line.split("\t" if has_tabs else None) for line in lines]
    widths, stepped = Counter(map(len, rows)), sum("-1" in row[1:] for row in rows)
    is_even = widths.most_common(1)[0][1] > 0.6 * len(rows)
    # A table may have a quantity of -1, but on few of its rows, which are all as wide.
    has_steps = not has_separators and stepped and (len(widths) > 1 or stepped == len(rows))
    if has_steps or 2 * sum(1 for line in lines if _ENDED_SEQUENCE.fullmatch(line)) >= len(lines):
        return SpmfForm(True, any("[" in line for line in lines))
    # Lists of items have no mark of their own, so whatever could be a table is left to that reader.
    if has_separators or layouts.other_notation(rows) or layouts.leading_labels(rows):
        return None
    is_named_a_table = bool({".csv", ".tsv"} & {suffix.lower() for suffix in text.path.suffixes})
    if all(map(_INTEGERS.fullmatch, lines)):
        return None if is_named_a_table and len(widths) == 1 else SpmfForm(False, False)
    if is_even or is_named_a_table or layouts.has_number_column(rows):
        return None
    return SpmfForm(False, False, has_tabs)


def _with_values(line: str) -> re.Match[str] | None:
    """A table's row that ends in 10:30:00 has the colons too, but separators before them."""
    match = _WITH_VALUES.fullmatch(line)
    is_row = match and re.search(r"[,;|].*\d$", match[1]) and re.match(r"\d\d(\D|$)", match[2])
    return None if is_row else match
