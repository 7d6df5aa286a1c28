"""Opening any source as the parts of a table, and picking among its sheets, files or tables."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from utilmine.errors import InputError, UsageError
from utilmine.reading.formats.csv import open_csv
from utilmine.reading.formats.excel import sheet_openers
from utilmine.reading.formats.json import open_json
from utilmine.reading.formats.memory import open_in_memory
from utilmine.reading.formats.parquet import ParquetFiles, open_feather
from utilmine.reading.formats.part import Part
from utilmine.reading.formats.sqlite import table_openers
from utilmine.reading.request import NUMBER_ROLES, ColumnRequest, fold
from utilmine.reading.sources import Archive, Feather, InMemory, Opened, Sqlite, Workbook
from utilmine.reading.text import Text

Openers = dict[str, Callable[[], Part]]


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn the libraries' complaints about damaged input into ours."""
    try:
        yield
    except Exception as error:
        library = type(error).__module__.partition(".")[0]
        is_theirs = library in ("polars", "pyarrow", "sqlite3", "zipfile", "zlib")
        if not (is_theirs or isinstance(error, OSError | UnicodeError)):
            raise
        raise InputError(f"Cannot read the table: {str(error).partition(chr(10))[0]}") from None


def open_parts(source: Opened, request: ColumnRequest, sheets: Sequence[str]) -> Iterator[Part]:
    """One part, or one for each of `sheets`."""
    if isinstance(source, Workbook):
        yield from _picked(sheet_openers(source, request), "sheet", source.path, request, sheets)
    elif isinstance(source, Archive):
        members = source.openers.items()
        openers: Openers = {name: partial(_open_member, each, request) for name, each in members}
        yield from _picked(openers, "file", source.path, request, sheets)
    elif isinstance(source, Sqlite):
        yield from _picked(table_openers(source), "table", source.path, request, sheets)
    elif isinstance(source, InMemory) and not sheets:
        yield open_in_memory(source.data, request)
    elif isinstance(source, InMemory) or set(sheets) - {"1", source.path.name}:
        raise UsageError("`sheet` is for Excel workbooks, zips of several files, and SQLite files.")
    elif isinstance(source, Text):
        part = open_json(source, request) if source.is_json else open_csv(source, request)
        yield part._replace(name=str(source.path)).noting(source.notes)
    elif isinstance(source, Feather):
        yield open_feather(source)._replace(name=str(source.path))
    else:
        yield ParquetFiles(source.content).part()._replace(name=str(source.path))


def _open_member(opener: Callable[[], Opened], request: ColumnRequest) -> Part:
    return next(open_parts(opener(), request, ()))


def _picked(
    openers: Openers, noun: str, path: Path, request: ColumnRequest, wanted: Sequence[str]
) -> list[Part]:
    """Those asked for, or else the one that has the columns."""
    if wanted:
        names = dict.fromkeys(_name_among([*openers], noun, name) for name in wanted)
        return [openers[name]() for name in names]
    parts, failures = {}, [InputError(f"{path} holds no {noun}s.")]
    for name, opener in openers.items():
        try:
            with explained():
                parts[name] = opener()
        except InputError as error:  # A zip may hold other things than tables, or a view be broken.
            failures.append(error)
    if not parts:
        raise failures[-1]
    scores = {name: _promise(part.headers, request) for name, part in parts.items()}
    best = [name for name in parts if scores[name] == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > (0, 0, 0, 1):
        raise UsageError(
            f"Several {noun}s of {path} could hold the lines: {', '.join(map(repr, best))}. "
            "Pick with `sheet`; repeat it to read more than one."
        )
    remarks = [f"read the {noun} {best[0]!r} of {path.name}"] if len(openers) > 1 else []
    return [parts[best[0]].noting(remarks)]


def _promise(headers: list[str], request: ColumnRequest) -> tuple[int, ...]:
    """Of two tables that could both be the lines, the one with more columns is no better."""
    named, _, width = request.score(headers)
    needed = sum(bool(request.likely(role, headers)) for role in request.needs)
    has_value = any(request.likely(role, headers) for role in NUMBER_ROLES[:3])
    return named, needed, has_value, min(width, 2)


def _name_among(names: list[str], noun: str, wanted: str) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)}
    for spell in (lambda name: Path(name).stem, lambda name: Path(name).name, str):
        known |= {fold(spell(name)): name for name in reversed(names)}
    if found := wanted if wanted in names else known.get(fold(wanted)):
        return found
    listed = ", ".join(map(repr, names))
    raise UsageError(f"There is no {noun} {wanted!r}. The {noun}s are {listed}.")
