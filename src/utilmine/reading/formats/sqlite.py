"""The tables and views of an SQLite file."""

import contextlib
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import polars as pl

from utilmine.reading.formats import part as parts
from utilmine.reading.formats.cells import from_objects
from utilmine.reading.formats.part import SAMPLE_ROWS, Part, in_chunks, typed_part
from utilmine.reading.sources import Sqlite

_Connect = Callable[[], contextlib.AbstractContextManager[sqlite3.Connection]]


def table_openers(source: Sqlite) -> dict[str, Callable[[], Part]]:
    query = "SELECT name, type FROM sqlite_master WHERE name NOT LIKE 'sqlite~_%' ESCAPE '~'"
    with (connect := _connector(source))() as database:
        names = [name for name, kind in database.execute(query) if kind in ("table", "view")]
    return {name: partial(_open_table, connect, name, source.path) for name in names}


def _connector(source: Sqlite) -> _Connect:
    """In WAL mode SQLite would make files beside the database, even to read it."""
    content, log = source.content, source.log
    if isinstance(content, Path):
        uri, logged = (content := content.resolve()).as_uri(), Path(f"{content}-wal")
        with content.open("rb") as file:
            is_wal = file.read(19)[18:] == b"\2"
        is_live = not is_wal or (logged.exists() and Path(f"{content}-shm").exists())
        if is_live or not logged.exists():
            uri += "?mode=ro" if is_live else "?immutable=1"
            return lambda: contextlib.closing(sqlite3.connect(uri, uri=True))
        content, log = content.read_bytes(), logged.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "copy").write_bytes(content)
        Path(folder, "copy-wal").write_bytes(log)
        with contextlib.closing(sqlite3.connect(Path(folder, "copy"))) as copy:
            copy.backup(database := sqlite3.connect(":memory:"))
    return lambda: contextlib.nullcontext(database)


def _open_table(connect: _Connect, table: str, path: Path) -> Part:
    """Only names that the file itself lists go into SQL, quoted."""

    def read(places: list[int], peek: bool) -> Iterator[pl.DataFrame]:
        columns, width = ", ".join(_quoted(headers[place]) for place in places), len(places)
        query = f"SELECT {columns} FROM {_quoted(table)} LIMIT ?"
        with connect() as database:
            cursor = database.execute(query, [SAMPLE_ROWS if peek else -1])
            # One flat list, since keeping the rows would wake the garbage collector.
            while cells := [*chain.from_iterable(islice(cursor, 1 + parts.CHUNK_ROWS // 8))]:
                yield from in_chunks((from_objects(cells[n::width]) for n in range(width)), places)

    with connect() as database:
        described = database.execute(f"SELECT * FROM {_quoted(table)} LIMIT 0").description
    headers = [column[0] for column in described]
    return typed_part(headers, read)._replace(name=f"table {table!r} of {path}")


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
