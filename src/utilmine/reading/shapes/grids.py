"""A basket in each row, and a matrix with a column for each item."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl

from utilmine.data.summary import counted
from utilmine.errors import InputError
from utilmine.reading import layouts
from utilmine.reading.formats.cells import MIXED, as_text, mixed, number_distinct, plain, trimmed
from utilmine.reading.formats.part import ROW_NUMBERS, Cells, Grid, Part
from utilmine.reading.layouts import filled
from utilmine.reading.request import BASKET_ROLES, ColumnRequest, fold
from utilmine.reading.shapes.lists import Shaping, as_id_header, with_lists_opened
from utilmine.reading.words import TOTAL, meanings_of, roles_of
from utilmine.runtime.jit import Marks

_PRESENT = r"true|t|yes|y|x|1|1\.0"
_ABSENT = r"|false|f|no|n|\?|-|nan|na|[^1-9a-z]*0[^1-9a-z]*(e[-+]?\d+)?"
_INDEX = re.compile(r"|unnamed: 0|index|level_0|__index_level_0__|row labels")
_LABEL_ROLES = {"basket", "customer", "time", "id"}


@dataclass
class _Plan:
    """How to read a grid."""

    grid: Grid
    is_matrix: bool
    headers: list[str]
    top: int = 0  # The rows above the data.
    # The columns that hold no items, and what each is to be called.
    labels: dict[int, str] = field(default_factory=dict)
    needs_flags: bool = False  # Whether it is taken for a matrix only for its zeros and ones.
    joiner: str | None = None  # What separates items inside a cell.
    remarks: list[str] = field(default_factory=list)

    def rows(self) -> list[Sequence[str]]:
        """The first rows of data, without totals."""
        rows = filter(filled, self.grid.first_rows[self.top :])
        return [row for row in rows if not (self.is_matrix and re.match(TOTAL, row[0]))]

    def cells(self, place: int) -> list[str]:
        return [row[place].strip() if place < len(row) else "" for row in self.rows()]

    def without_labels(self, row: Sequence[str]) -> list[str]:
        return filled([cell for place, cell in enumerate(row) if place not in self.labels])

    def holds_flags(self) -> bool:
        names, cells = self.without_labels(self.headers), map(self.without_labels, self.rows())
        has_names = len(names) > 1 and (self.grid.headers or not layouts.are_flags(names))
        return bool(has_names and self.rows()) and layouts.are_flags([*chain.from_iterable(cells)])


def grid_as_lines(part: Part, shaping: Shaping) -> Part | None:
    """None unless the part is plainly a grid, or is said to be one."""
    request, options = shaping.request, shaping.request.options
    if not part.grid or request.named.keys() & {"utility", "quantity"}:
        return None
    grid = part.grid()
    if options.no_header and grid.headers is None:
        grid = grid._replace(headers=layouts.numbered_headers(max(map(len, grid.first_rows))))
    if options.layout != "rows":
        plan = _plan_matrix(grid, request, part.index_places)
        plan.needs_flags = not options.layout
        if options.layout or plan.holds_flags():
            return _as_lines(part, plan, shaping)
    if options.layout or _holds_baskets(part.name, grid, request):
        return _as_lines(part, _plan_rows(grid, request, part.index_places), shaping)
    return None


def _plan_matrix(grid: Grid, request: ColumnRequest, index: Sequence[int]) -> _Plan:
    plan = _Plan(grid, True, grid.headers or [])
    plan.remarks.append("read as a matrix, with a column for each item")
    if grid.headers is None:
        # Titles are narrower than the header, which may lack only the index column's name.
        widths = [len(filled(row)) for row in grid.first_rows]
        least = max(max(widths) - 1, min(max(widths), 2))
        plan.top = 1 + next(n for n, width in enumerate(widths) if width >= least)
        plan.headers = [cell.strip() for cell in grid.first_rows[plan.top - 1]]
    named = request.names_of(*request.named.keys() & {*BASKET_ROLES})
    for place, header in enumerate(plan.headers):
        if fold(header) in named or place in index or _is_label(plan, place):
            plan.labels[place] = header
    if re.match(TOTAL, plan.headers[last := len(plan.headers) - 1] if plan.headers else ""):
        has_items = [any(map(_is_bought, plan.without_labels(row[:last]))) for row in plan.rows()]
        if has_items == [*map(_is_bought, plan.cells(last))]:
            plan.labels[last] = ""
            plan.remarks.append(f"the column {plan.headers[last]!r} left out as a total")
    _name_ids(plan, request, index)
    return plan


def _is_bought(cell: str) -> bool:
    return not re.fullmatch(_ABSENT, cell.lower())


def _is_label(plan: _Plan, place: int) -> bool:
    """Whether a column of a matrix is about its rows. A basket or a date can be bought too."""
    header = fold(plan.headers[place])
    is_likely = roles_of(header).keys() & _LABEL_ROLES or header == "group"
    if not (is_likely or place == 0):
        return False
    cells = plan.cells(place)
    if place == 0 and _INDEX.fullmatch(header):
        return True
    if layouts.are_flags(cells):
        return False
    is_counted = len(cells) > 2 and layouts.counts_up(cells)
    are_texts = [not re.fullmatch(rf"[\d.,]+|{_ABSENT}|{_PRESENT}", c.lower()) for c in cells]
    if is_likely:
        says_so = place == 0 or header in BASKET_ROLES or "id" in meanings_of(header)
        return any(are_texts) or (says_so and (is_counted or all(map(_is_bought, cells))))
    are_ids = all(are_texts) or all(re.fullmatch(r"\d{4,}", cell) for cell in cells)
    return is_counted or (are_ids and len(set(cells)) == len(cells))


def _holds_baskets(name: str, grid: Grid, request: ColumnRequest) -> bool:
    # A frame's headers must be numbered, or else it may have taken its first basket for them.
    has_names = grid.headers and not layouts.counts_up(grid.headers[-2:])
    if has_names or request.named.keys() & {*BASKET_ROLES}:
        return False
    joiner = _joiner(grid.first_rows, request.options.split)
    rows = [_split(row, joiner) for row in grid.first_rows]
    if notation := layouts.other_notation(rows):
        raise InputError(
            f"{name} holds {notation}. Make it a table with a header and a line for each "
            'purchase. If its cells are plain items after all, use `layout="rows"`; for a '
            'matrix, `layout="matrix"` and `no_header=True`.'
        )
    return layouts.are_baskets(rows, is_spaced=grid.separator == " " or bool(joiner))


def _joiner(rows: layouts.Rows, asked: str | None) -> str | None:
    """A spreadsheet that did not split the rows saves each as one cell."""
    rows = [cells for row in rows if (cells := filled(row))]
    if asked is not None or max(map(len, rows), default=0) != 1:
        return asked
    return layouts.find_separator([row[0] for row in rows])


def _split(row: Sequence[str], joiner: str | None) -> Sequence[str]:
    return joiner.join(filled(row)).split(joiner) if joiner else row


def _plan_rows(grid: Grid, request: ColumnRequest, index: Sequence[int]) -> _Plan:
    plan, rows = _Plan(grid, False, grid.headers or []), grid.first_rows
    named = request.names_of(*request.named.keys() & {*BASKET_ROLES})
    if grid.headers is None and plan.rows():
        first = next(n for n, row in enumerate(rows) if filled(row))
        line = next((n for n, row in enumerate(rows) if named & {*map(fold, row)}), first)
        if named or layouts.has_header([*filter(filled, rows[line:])]):
            plan.top, plan.headers = line + 1, [*rows[line]]
            plan.remarks.append(f"row {line + 1} taken as a header")
    is_slot = [header.strip()[-1:].isdigit() for header in plan.headers]
    for place, header in enumerate(plan.headers):
        is_beside_slots = header.strip() and not is_slot[place] and sum(is_slot) > 1
        is_likely = roles_of(header).keys() & _LABEL_ROLES and len(filled(plan.headers)) > 1
        if fold(header) in named or place in index or is_beside_slots or is_likely:
            plan.labels[place] = header
    for place in range(layouts.leading_labels(plan.rows())):
        if place not in plan.labels:
            plan.labels[place], first_cell = "", plan.cells(place)[0]
            plan.remarks.append(f"column {place + 1}, with {first_cell!r}, taken to hold no items")
    _name_ids(plan, request, index)
    items = [*filter(None, map(plan.without_labels, plan.rows()))] or [[]]
    plan.joiner = _joiner(items, request.options.split)
    plural = "histories" if request.has_steps else "baskets"
    plan.remarks.append(layouts.remark_on_rows(plural, filled(_split(items[0], plan.joiner))))
    return plan


def _name_ids(plan: _Plan, request: ColumnRequest, index: Sequence[int]) -> None:
    """Let the label column that names the rows do so."""
    role = request.row_role
    if role in request.named or role in map(fold, plan.labels.values()):
        return
    likely = [place for place, header in plan.labels.items() if role in roles_of(header)]
    for place in [*likely, *index[:1], *([0] if 0 in plan.labels else [])][:1]:
        plan.labels[place] = as_id_header(header := plan.labels[place], request)
        if plan.is_matrix:
            plan.remarks.append(f"the column {header!r} taken as ids and not an item")


def _as_lines(part: Part, plan: _Plan, shaping: Shaping) -> Part:
    request, labels = shaping.request, [*plan.labels.values()]
    made = ["item", "quantity"] if plan.is_matrix else ["item"]
    is_history = request.has_steps and not plan.is_matrix
    if (is_history or not request.has_steps) and not request.places_of(request.row_role, labels):
        made.append(request.row_role)
    if is_history and not plan.joiner and not request.places_of("time", labels):
        made.append("time")

    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        number, top, skipped = 1 if plan.grid.headers is None else part.first_row, plan.top, 0
        for cells in () if peek else plan.grid.read([*plan.labels], plan.is_matrix):
            above = min(cells.height, top)
            cells = _only(cells, cells.rows >= above)
            if plan.is_matrix:
                cells = _quantities(_without_totals(cells, plan), plan, number)
            rows, height = pl.Series(cells.rows), cells.height - above
            columns = {
                "item": cells.values,
                "quantity": cells.values,
                "time": pl.Series(cells.places),
            }
            if plan.is_matrix:
                columns["item"] = pl.Series(plan.headers, dtype=pl.String).gather(cells.places)
            columns[request.row_role] = shaping.row_ids(height, peek).gather(rows - above)
            lines = [*map(columns.get, made), *(each.gather(rows) for each in cells.labels)]
            yield pl.DataFrame({str(n): lines[n] for n in places} | {ROW_NUMBERS: rows + number})
            number, top = number + cells.height, top - above
            skipped += height - int(np.count_nonzero(np.bincount(cells.rows)))
        if skipped:
            plan.remarks.append(f"{counted(skipped, 'row')} skipped: no items")

    lines = part._replace(headers=made + labels, read=read, may_lack_values=True)
    lines = lines.noting(plan.remarks)
    return with_lists_opened(lines, shaping, plan.joiner) if plan.joiner else lines


def _only(cells: Cells, is_kept: Marks) -> Cells:
    if is_kept.all():
        return cells
    rows, places, values = cells.rows[is_kept], cells.places[is_kept], cells.values.filter(is_kept)
    return cells._replace(rows=rows, places=places, values=values)


def _without_totals(cells: Cells, plan: _Plan) -> Cells:
    """A pivot table has rows of totals, which their labels give away."""
    for labels in (plain(each, "", is_essential=False) for each in cells.labels):
        if labels.dtype in (pl.String, MIXED):
            is_total = as_text(labels).str.contains(TOTAL).fill_null(False).to_numpy()[cells.rows]
            plan.remarks += ["rows of totals left out"] if is_total.any() else []
            cells = _only(cells, ~is_total)
    return cells


def _quantities(cells: Cells, plan: _Plan, first_number: int) -> Cells:
    """Only the cells that mean a purchase, with true as 1."""
    firsts, codes = number_distinct(cells.values)
    values = cells.values.gather(firsts)
    text = trimmed(as_text(values)).str.to_lowercase().fill_null("")
    is_absent, is_one = (text.str.contains(f"^({each})$") for each in (_ABSENT, _PRESENT))
    is_bad = ~is_absent & ~(is_one if plan.needs_flags else is_one | text.str.contains(r"\d"))
    is_kept = ~is_absent.to_numpy()[codes]
    has_name = np.array([*(bool(each.strip()) for each in plan.headers), False])
    is_unnamed = ~has_name[np.minimum(cells.places, len(plan.headers))]
    for at in np.flatnonzero(is_bad.to_numpy()[codes] | (is_kept & is_unnamed))[:1].tolist():
        where = f"Row {first_number + cells.rows[at]:,}"
        if is_unnamed[at]:
            raise InputError(f"{where} has a value in a column without a header.")
        problem = "is not a quantity. A column that is no item needs a role, such as `basket`."
        if plan.needs_flags:
            problem = 'is not 0 or 1 like the first rows. For quantities use `layout="matrix"`.'
        header = plan.headers[cells.places[at]]
        raise InputError(f"{where}, column {header!r}: {text[int(codes[at])]!r} {problem}")
    if (is_one | is_absent).all():
        values = pl.Series(np.ones(len(values), np.int8))
    elif values.dtype == MIXED:
        values = mixed(as_text(values).set(is_one, "1"), values.struct.field("is_number"))
    elif values.dtype == pl.String:
        values = values.set(text.str.contains("^[a-z]+$"), "1")
    return _only(cells._replace(values=values.gather(codes)), is_kept)
