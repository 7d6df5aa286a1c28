"""Reading back the patterns of a result that utilmine wrote."""

import json
import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import polars as pl

from utilmine.data.notation import CUT_MARK, CUT_SHEET, RULE_JOINER, STEP_JOINER, parse_parts
from utilmine.errors import InputError
from utilmine.reading.formats.opening import open_parts
from utilmine.reading.request import ColumnRequest, fold
from utilmine.reading.sources import Source, Workbook, open_source, paths_of
from utilmine.reading.text import Text


class Saved(NamedTuple):
    parts: list[list[str]]  # Of ids.
    is_rule: bool
    needs_steps: bool
    is_follow_up: bool = False


_SPMF_LINE = re.compile(r"(.*?)((?: #[A-Z]+: -?[\d.]+)+)\s*")
_SPMF_ITEM = r'"(?:[^"\\]|\\.)*"|[^ {}]+'
_REQUEST = ColumnRequest(needs=("pattern", "item_ids"))


def read_saved(path: Source) -> list[Saved]:
    if any(each.is_file() and not each.stat().st_size for each in paths_of(path)):
        return []  # Text formats without a header hold an empty result as nothing at all.
    try:
        return list(_patterns(open_source(path)))
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, AttributeError, pl.exceptions.PolarsError):
        raise InputError(f"{path} is not a saved result: it has no readable patterns.") from None


def _patterns(source: Any) -> Iterator[Saved]:
    if isinstance(source, Text) and _SPMF_LINE.fullmatch(source.first_lines[0]):
        lines = (line for block in source.blocks for line in block.splitlines() if line.strip())
        yield from (_from_spmf(line.decode()) for line in lines)
        return
    part = next(open_parts(source, _REQUEST, ()))
    places = {fold(header): place for place, header in enumerate(part.headers)}
    place = places["item_ids" if "item_ids" in places else "pattern"]
    cells = [cell for chunk in part.chunks([place]) for cell in chunk[str(place)].to_list() if cell]
    if isinstance(source, Workbook) and any(cell.endswith(CUT_MARK) for cell in cells):
        cells = _uncut(cells, source)
    yield from (_from_cell(cell, places) for cell in cells)


def _from_cell(cell: Any, columns: Container[str]) -> Saved:
    if "antecedent" in columns:
        sides = parse_parts(cell, RULE_JOINER)
        return Saved(sides, True, "median_delay" in columns, "exposed" in columns)
    if isinstance(cell, str):
        parts = parse_parts(cell, STEP_JOINER)
        return Saved(parts, False, len(parts) > 1)
    has_steps = isinstance(cell[0], list)
    return Saved([[*map(str, part)] for part in (cell if has_steps else [cell])], False, has_steps)


def _from_spmf(line: str) -> Saved:
    items, fields = _SPMF_LINE.fullmatch(line).groups()  # type: ignore[union-attr]
    is_rule = " #CONF: " in fields or " #UCONF: " in fields
    parts: list[list[str]] = [[]]
    for word in re.findall(_SPMF_ITEM.format("," if is_rule else ""), items):
        if word == ("==>" if is_rule else "-1"):
            parts.append([])
        else:
            parts[-1].append(json.loads(word) if word.startswith('"') else word)
    if is_rule:
        return Saved(parts, True, " #CONF: " in fields)
    return Saved(parts[:-1], False, True) if len(parts) > 1 else Saved(parts, False, False)


def _uncut(cells: list[str], workbook: Workbook) -> list[str]:
    """A cut cell ends in a key. Another sheet has that key, and then the whole text in pieces."""
    import fastexcel

    book, whole = fastexcel.read_excel(workbook.content), {}
    if CUT_SHEET in book.sheet_names:
        rows = book.load_sheet(CUT_SHEET, header_row=None, dtypes="string").to_polars().rows()
        whole = {f"[{key}]{CUT_MARK}": "".join(filter(None, pieces)) for key, *pieces in rows}
    cells = [whole.get(cell[cell.rfind("[") :], cell) for cell in cells]
    if any(cell.endswith(CUT_MARK) for cell in cells):
        raise InputError(
            f"{workbook.path} holds a pattern that was cut to fit a cell. Save the result again."
        )
    return cells
