"""Opening any source as the parts of a table, and picking among its sheets, files or tables."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from utilmine.errors import InputError, UsageError
from utilmine.reading import frames
from utilmine.reading.cells import from_objects
from utilmine.reading.columnar import ParquetFiles, open_feather
from utilmine.reading.delimited import open_delimited
from utilmine.reading.frames import Part, frame_of, in_chunks, open_in_memory, typed_part
from utilmine.reading.layouts import is_json, refuse_foreign
from utilmine.reading.records import open_json
from utilmine.reading.roles import ColumnRequest, fold, is_role_like
from utilmine.reading.sources import Archive, Feather, InMemory, Opened, Sqlite, Workbook
from utilmine.reading.text import Text
from utilmine.reading.workbooks import sheet_openers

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
        yield from _picked(_table_openers(source), "table", source.path, request, sheets)
    elif isinstance(source, InMemory) and not sheets:
        yield open_in_memory(source.data, request)
    elif isinstance(source, InMemory) or set(sheets) - {"1", source.path.name}:
        raise UsageError("`sheet` is for Excel workbooks, zips of several files, and SQLite files.")
    elif isinstance(source, Text):
        refuse_foreign(source)
        part = (open_json if is_json(source) else open_delimited)(source, request)
        yield part._replace(name=str(source.path)).noting(source.notes)
    else:
        part = (
            open_feather(source)
            if isinstance(source, Feather)
            else ParquetFiles(source.content).part()
        )
        yield part._replace(name=str(source.path))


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
            parts[name] = opener()
        except InputError as error:  # A zip may hold other things than tables.
            failures.append(error)
    if not parts:
        raise failures[-1]
    scores = {name: request.score(part.headers) for name, part in parts.items()}
    if not max(scores.values())[0]:  # Then the message about missing columns is about this one.
        likely = {name: sum(map(is_role_like, part.headers)) for name, part in parts.items()}
        scores = {name: (likely[name], min(width, 2)) for name, (_, width) in scores.items()}
    best = [name for name in parts if scores[name] == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > (0, 1):
        raise UsageError(
            f"Several {noun}s of {path} could hold the lines: {', '.join(map(repr, best))}. "
            "Pick with `sheet`; repeat it to read more than one."
        )
    remarks = [f"read the {noun} {best[0]!r} of {path.name}"] if len(openers) > 1 else []
    return [parts[best[0]].noting(remarks)]


def _name_among(names: list[str], noun: str, wanted: str) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)}
    for spell in (lambda name: Path(name).stem, lambda name: Path(name).name, str):
        known |= {fold(spell(name)): name for name in reversed(names)}
    if found := wanted if wanted in names else known.get(fold(wanted)):
        return found
    listed = ", ".join(map(repr, names))
    raise UsageError(f"There is no {noun} {wanted!r}. The {noun}s are {listed}.")


def _table_openers(source: Sqlite) -> Openers:
    import sqlite3

    if isinstance(source.content, Path):
        database = sqlite3.connect(f"{source.content.resolve().as_uri()}?mode=ro", uri=True)
    else:
        (database := sqlite3.connect(":memory:")).deserialize(source.content)
    query = "SELECT name, type FROM sqlite_master WHERE name NOT LIKE 'sqlite~_%' ESCAPE '~'"
    names = [name for name, kind in database.execute(query) if kind in ("table", "view")]
    return {name: partial(_open_table, database, name, source.path) for name in names}


def _open_table(database: Any, table: str, path: Path) -> Part:
    """Only names that the file itself lists go into SQL, quoted."""

    def select(columns: str, limit: int = -1) -> Any:
        return database.execute(f"SELECT {columns} FROM {_quoted(table)} LIMIT ?", [limit])

    def columns_of(rows: Iterable[Any], width: int) -> list[pl.Series]:
        cells = [*chain.from_iterable(rows)]  # Keeping the rows would wake the garbage collector.
        return [from_objects(cells[place::width]) for place in range(width)]

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        cursor = select(", ".join(_quoted(headers[place]) for place in places))
        size = max(1, frames.CHUNK_ROWS // 8)
        while len((columns := columns_of(islice(cursor, size), len(places)))[0]):
            yield from in_chunks(columns, places)

    def head() -> pl.DataFrame:
        return frame_of(columns_of(select("*", frames.HEAD_ROWS), len(headers)))

    with explained():  # A view may be broken, and the tables still sound.
        headers = [column[0] for column in select("*", 0).description]
    return typed_part(headers, read, head)._replace(name=f"table {table!r} of {path}")


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
