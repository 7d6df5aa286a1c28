"""Turning a table of any shape into lines; here, a basket a row and a column for each item."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl

from utilmine.data.summary import counted
from utilmine.errors import InputError
from utilmine.reading import layouts
from utilmine.reading.cells import MIXED, as_text, mixed, trimmed
from utilmine.reading.column import number_distinct
from utilmine.reading.frames import ROW_NUMBERS, Cells, Grid, Part
from utilmine.reading.layouts import filled
from utilmine.reading.nested import Shaping, as_list_table, unnested, with_lists_opened
from utilmine.reading.roles import ColumnRequest, fold, is_role_like
from utilmine.runtime.jit import Marks

# The roles that a column of a grid can have, in place of holding items.
_LABEL_ROLES = {"basket", "customer", "time", "group", "where"}
_PRESENT = r"true|t|yes|y|x|1|1\.0"
_ABSENT = r"|false|f|no|n|\?|-|nan|na|[^1-9a-z]*0[^1-9a-z]*(e[-+]?\d+)?"


def as_lines(part: Part, shaping: Shaping) -> Part:
    """A part whose shape is unclear is left as it is, to be refused for the columns it lacks."""
    request, options = shaping.request, shaping.options
    is_grid = options.layout in ("rows", "matrix")
    if not is_grid and request.missing(part.headers):
        part = unnested(part, shaping)
    has_item = bool(request.places_of("item", part.headers))
    # One name that is sought may be there by chance, as an item.
    is_unlike_lines = "item" not in request.named and (
        not has_item or request.score(part.headers)[0] < 2
    )
    if is_grid or is_unlike_lines:
        if listed := as_list_table(part, request):
            part = listed
        elif options.layout != "lines" and (plan := _plan_of(part, shaping)):
            return _grid_as_lines(part, plan, shaping)
    return with_lists_opened(part, shaping, options.split)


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

    def cells(self, place: int) -> list[str]:
        return filled([row[place] for row in self.grid.first_rows[self.top :] if len(row) > place])

    def item_rows(self) -> list[list[str]]:
        rows = self.grid.first_rows[self.top :]
        return [[cell for n, cell in enumerate(row) if n not in self.labels] for row in rows]

    def holds_flags(self) -> bool:
        names = filled([header for n, header in enumerate(self.headers) if n not in self.labels])
        has_names = len(names) > 1 and (
            self.grid.headers is not None or not layouts.are_flags(names)
        )
        rows = self.item_rows()
        return has_names and any(rows) and layouts.are_flags([*chain.from_iterable(rows)])

    def quantities(self, cells: Cells, first_number: int) -> Cells:
        """Only the cells that mean a purchase, with true as 1."""
        firsts, codes = number_distinct(cells.values)
        values = cells.values.gather(firsts)
        text = trimmed(as_text(values)).str.to_lowercase().fill_null("")
        is_absent, is_one = (text.str.contains(f"^({each})$") for each in (_ABSENT, _PRESENT))
        is_bad = ~is_absent & ~(is_one if self.needs_flags else is_one | text.str.contains(r"\d"))
        is_kept = ~is_absent.to_numpy()[codes]
        has_name = np.array([*(bool(each.strip()) for each in self.headers), False])
        is_unnamed = ~has_name[np.minimum(cells.places, len(self.headers))]
        for at in np.flatnonzero(is_bad.to_numpy()[codes] | (is_kept & is_unnamed))[:1].tolist():
            where = f"Row {first_number + cells.rows[at]:,}"
            if is_unnamed[at]:
                raise InputError(f"{where} has a value in a column without a header.")
            problem = "is not a quantity. A column that is no item needs a role, such as `basket`."
            if self.needs_flags:
                problem = 'is not 0 or 1 like the first rows. For quantities use `layout="matrix"`.'
            header = self.headers[cells.places[at]]
            raise InputError(f"{where}, column {header!r}: {text[int(codes[at])]!r} {problem}")
        if (is_one | is_absent).all():
            values = pl.Series(np.ones(len(values), np.int8))
        elif values.dtype == MIXED:
            values = mixed(as_text(values).set(is_one, "1"), values.struct.field("is_number"))
        elif values.dtype == pl.String:
            values = values.set(text.str.contains("^[a-z]+$"), "1")
        return _only(cells._replace(values=values.gather(codes)), is_kept)


def _only(cells: Cells, is_kept: Marks) -> Cells:
    if is_kept.all():
        return cells
    rows, places, values = cells.rows[is_kept], cells.places[is_kept], cells.values.filter(is_kept)
    return cells._replace(rows=rows, places=places, values=values)


def _plan_of(part: Part, shaping: Shaping) -> _Plan | None:
    request, options = shaping.request, shaping.options
    if not part.grid or request.named.keys() & {"utility", "quantity"}:
        return None
    grid = part.grid()
    if options.no_header and grid.headers is None:
        grid = grid._replace(headers=layouts.numbered_headers(max(map(len, grid.first_rows))))
    if options.layout != "rows":
        plan = _plan_matrix(grid, request, part.index_width)
        plan.needs_flags = not options.layout
        if options.layout or plan.holds_flags():
            return plan
    if options.layout or _holds_baskets(part.name, grid, shaping):
        plan = _plan_rows(grid, request, part.index_width)
        plan.joiner = _joiner(plan.item_rows(), options.split)
        first = next(filter(None, map(filled, plan.item_rows())), [])
        plural = "histories" if request.has_steps else "baskets"
        plan.remarks.append(layouts.remark_on_rows(plural, filled(_split(first, plan.joiner))))
        return plan
    return None


def _holds_baskets(name: str, grid: Grid, shaping: Shaping) -> bool:
    # A frame's headers must be numbered, or else it may have taken its first basket for them.
    has_names = grid.headers and not all(each[-1:].isdigit() for each in grid.headers[-2:])
    if has_names or shaping.request.named.keys() & _LABEL_ROLES:
        return False
    joiner = _joiner(grid.first_rows, shaping.options.split)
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


def _plan_matrix(grid: Grid, request: ColumnRequest, index_width: int) -> _Plan:
    plan = _Plan(grid, True, grid.headers or [])
    plan.remarks.append("read as a matrix, with a column for each item")
    if grid.headers is None:
        # Titles are narrower than the header, which may lack only the index column's name.
        widths = [len(filled(row)) for row in grid.first_rows]
        least = max(max(widths) - 1, min(max(widths), 2))
        plan.top = 1 + next(n for n, width in enumerate(widths) if width >= least)
        plan.headers = [cell.strip() for cell in grid.first_rows[plan.top - 1]]
    named = request.names_of(*request.named.keys() & _LABEL_ROLES)
    for place, header in enumerate(plan.headers):
        is_usual = fold(header) in {*_LABEL_ROLES, "date"}  # Yet a basket or a date can be bought.
        if fold(header) in named or (is_usual and not layouts.are_flags(plan.cells(place))):
            plan.labels[place] = header
    if index_width > 1:
        plan.labels = dict(enumerate(plan.headers[:index_width])) | plan.labels
    elif (
        plan.headers
        and 0 not in plan.labels
        and (index_width or layouts.is_index(plan.headers[0], plan.cells(0)))
    ):
        has_ids = "basket" in request.named or request.places_of("basket", [*plan.labels.values()])
        plan.labels[0] = "" if has_ids else "basket"
        plan.remarks.append(f"the first column, {plan.headers[0]!r}, taken as ids and not an item")
    return plan


def _plan_rows(grid: Grid, request: ColumnRequest, index_width: int) -> _Plan:
    plan, rows = _Plan(grid, False, grid.headers or []), grid.first_rows
    named = request.names_of(*request.named.keys() & _LABEL_ROLES)
    if grid.headers is None and rows:
        first = next((n for n, row in enumerate(rows) if filled(row)), 0)
        line = next((n for n, row in enumerate(rows) if named & {*map(fold, row)}), first)
        if named or layouts.has_slot_header(rows[line:]):
            plan.top, plan.headers = line + 1, [*rows[line]]
            plan.remarks.append(f"row {line + 1} taken as a header")
    is_slot = [header.strip()[-1:].isdigit() for header in plan.headers]
    for place, header in enumerate(plan.headers):
        is_beside_slots = header.strip() and not is_slot[place] and sum(is_slot) > 1
        is_label = is_beside_slots or is_role_like(header, "basket", "customer", "time")
        if (
            fold(header) in named
            or place < index_width
            or (is_label and len(filled(plan.headers)) > 1)
        ):
            plan.labels[place] = header
    role = request.row_role
    ids = [place for place, header in plan.labels.items() if is_role_like(header, role)]
    if 0 not in plan.labels and (kind := layouts.first_column_of_rows(rows[plan.top :])):
        plan.labels[0] = ""
        plan.remarks.append(f"the first column taken as {kind} and not items")
        ids += [0] if kind == "ids" else []
    if ids and role not in (*request.named, *map(fold, plan.labels.values())):
        plan.labels[ids[0]] = role
    return plan


def _grid_as_lines(part: Part, plan: _Plan, shaping: Shaping) -> Part:
    request, labels = shaping.request, [*plan.labels.values()]
    made = ["item", "quantity"] if plan.is_matrix else ["item"]
    is_history = request.has_steps and not plan.is_matrix
    if (is_history or not request.has_steps) and not request.places_of(request.row_role, labels):
        made.append(request.row_role)
    if is_history and not plan.joiner and not request.places_of("time", labels):
        made.append("time")

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        number, top, empty_rows = 1 if plan.grid.headers is None else part.first_row, plan.top, 0
        for cells in plan.grid.read([*plan.labels], plan.is_matrix):
            skipped = min(cells.height, top)
            cells = _only(cells, cells.rows >= skipped)
            columns = {"item": cells.values}
            if plan.is_matrix:
                cells = plan.quantities(cells, number)
                items = pl.Series(plan.headers, dtype=pl.String).gather(cells.places)
                columns = {"item": items, "quantity": cells.values}
            rows, height = pl.Series(cells.rows), cells.height - skipped
            columns[request.row_role] = shaping.row_ids(height).gather(rows - skipped)
            columns["time"] = pl.Series(cells.places)
            lines = [*map(columns.get, made), *(each.gather(rows) for each in cells.labels)]
            yield pl.DataFrame({str(n): lines[n] for n in places} | {ROW_NUMBERS: rows + number})
            number, top = number + cells.height, top - skipped
            empty_rows += height - int(np.count_nonzero(np.bincount(cells.rows)))
        if empty_rows:
            plan.remarks.append(f"{counted(empty_rows, 'row')} skipped: no items")

    lines = part._replace(headers=made + labels, read=read, head=None, may_lack_values=True)
    lines = lines.noting(plan.remarks)
    return with_lists_opened(lines, shaping, plan.joiner) if plan.joiner else lines
