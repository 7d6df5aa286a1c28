"""Which shape a part has."""

from utilmine.reading.formats.cells import as_text, plain
from utilmine.reading.formats.part import Part
from utilmine.reading.layouts import are_flags
from utilmine.reading.request import ColumnRequest
from utilmine.reading.shapes.grids import grid_as_lines
from utilmine.reading.shapes.lists import Shaping, as_list_table, with_lists_opened
from utilmine.reading.shapes.nested import unnested
from utilmine.reading.words import count_roles


def as_lines(part: Part, shaping: Shaping) -> Part:
    """A part whose shape is unclear is left as it is, to be refused for the columns it lacks."""
    request, options = shaping.request, shaping.request.options
    is_grid = options.layout in ("rows", "matrix")
    part = part if is_grid else unnested(part, shaping)
    if is_grid or not _has_item_column(part, request):
        if listed := as_list_table(part, request):
            part = listed
        elif options.layout != "lines" and (lines := grid_as_lines(part, shaping)):
            return lines
    return with_lists_opened(part, shaping, options.split)


def _has_item_column(part: Part, request: ColumnRequest) -> bool:
    """A row of items may happen to look like a header, but then flags or those items come below."""
    if "item" in request.named or not (places := request.likely("item", part.headers)):
        return "item" in request.named
    if request.places_of("item", part.headers) and request.matches(part.headers) > 1:
        return True
    cells = as_text(plain(part.sample(places)[0].head(200), "", False)).drop_nulls().to_list()
    return (
        count_roles(part.headers) > 2
        and not are_flags(cells)
        and set(cells).isdisjoint(part.headers)
    )
