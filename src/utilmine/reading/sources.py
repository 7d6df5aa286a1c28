"""Opening what the user points at, and telling by its content what kind it is."""

import bz2
import contextlib
import glob
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from utilmine import limits
from utilmine.errors import InputError
from utilmine.reading.text import Text

# A path ("-" is standard input), an open file, a table, Python lists or dicts; or a list of these.
Source: TypeAlias = Any

PARQUET_MARK = b"PAR1"
_BLOCK_BYTES = 1 << 19
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # pzstd starts with the second.
_ZIP_MARK = b"PK\x03\x04"
_PAPERWORK = re.compile(
    r"(readme|licen[cs]e)[^.]*(\.txt)?|.*\.(md|pdf|docx?|html?|png|jpe?g)|.*-(wal|shm)",
    re.IGNORECASE,
)
_READ_ERRORS = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile


@dataclass
class Binary:
    """A file that cannot be read from start to end: where it lies, or else all of its bytes."""

    path: Path
    content: Path | bytes
    log: bytes = b""  # The write-ahead log that was zipped beside an SQLite file.


class Parquet(Binary):
    """A file, or a folder of them."""


class Feather(Binary): ...


class Sqlite(Binary): ...


class Workbook(Binary): ...


class Archive(NamedTuple):
    """A zip of several files."""

    path: Path
    openers: Mapping[str, Callable[[], "Opened"]]


class InMemory(NamedTuple):
    data: Any


Opened: TypeAlias = Text | Binary | Archive | InMemory
_BINARIES = {
    PARQUET_MARK: Parquet,
    b"\xd0\xcf\x11\xe0": Workbook,
    b"ARROW1": Feather,
    b"\xff\xff\xff\xff": Feather,
    b"SQLite format 3\0": Sqlite,
}


def each_source(source: Source) -> list[Source]:
    sources = _listed(source)
    paths = [Path(each).expanduser().resolve() for each in sources if _is_path(each)]
    if not sources or len(set(paths)) < len(paths):
        raise InputError("A file is given twice." if sources else "No file or data is given.")
    return sources


def paths_of(*sources: Source) -> tuple[Path, ...]:
    flat = chain.from_iterable(map(_listed, sources))
    return tuple(Path(each).expanduser() for each in flat if _is_path(each))


def is_folder(source: Source) -> bool:
    """Whether it is one folder and nothing else."""
    paths = paths_of(source)
    is_one = len(paths) == 1 == len(each_source(source))
    return is_one and os.path.isdir(paths[0])  # noqa: PTH112 (Path.is_dir can raise.)


def can_reopen(source: Source) -> bool:
    """Pipes, open files and iterators can be read only once."""
    if _is_path(source):
        return source != "-" and ((path := Path(source).expanduser()).is_file() or path.is_dir())
    return isinstance(source, list | tuple | Mapping) or hasattr(type(source), "columns")


def _is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _listed(source: Source) -> list[Source]:
    """A list of baskets or records is one source; any other list is several."""
    if not isinstance(source, list | tuple):
        return _matching(source)
    if source and isinstance(source[0], list | tuple | set | frozenset | Mapping | np.ndarray):
        return [source]
    return [match for each in source for match in _matching(each)]


def _matching(source: Source) -> list[Source]:
    """Shells on Windows leave wildcards to the program. A file of that very name comes first."""
    if not isinstance(source, str) or not re.search("[*?]", source) or os.path.lexists(source):
        return [source]
    pattern = os.path.expanduser(source).replace("[", "[[]")  # noqa: PTH111
    found = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (It may be absolute.)
    return [each for each in found if "**" not in source or not Path(each).is_dir()] or [source]


def open_source(source: Source, encoding: str | None = None) -> Opened:
    if isinstance(source, io.TextIOBase):
        encoding = "utf-8"  # As `_Counted` encodes it.
    if not _is_path(source) and not hasattr(source, "readline"):
        return InMemory(source)
    if source == "-" or not _is_path(source):
        stream = sys.stdin.buffer if source == "-" else source
        return _open(Path("the input"), partial(contextlib.nullcontext, stream), encoding)
    if is_folder(path := Path(source).expanduser()):
        return Parquet(path, path)
    return _open(path, partial(path.open, "rb"), encoding, "disk")


def _open(
    path: Path,
    opener: Callable[[], Any],
    encoding: str | None,
    place: Literal["disk", "zip", "stream"] = "stream",
) -> Opened:
    blocks = _read_blocks(path, opener)
    start = next(blocks, b"")
    blocks = chain([start], blocks)
    if not (mark := next(filter(start.startswith, [*_BINARIES, _ZIP_MARK]), None)):
        return Text(path, blocks, encoding)
    is_plain = place == "disk" and path.is_file() and starts_with(path, mark)
    content = path if is_plain else held(blocks)
    if mark in _BINARIES:
        return _BINARIES[mark](path, content)
    return _unzip(path, content, encoding, is_inner=place == "zip")


def _unzip(path: Path, content: Path | bytes, encoding: str | None, is_inner: bool) -> Opened:
    """A workbook is a zip too. A zip of one file stands for that file."""
    try:
        archive = zipfile.ZipFile(content if isinstance(content, Path) else io.BytesIO(content))
    except (*_READ_ERRORS, NotImplementedError, ValueError) as error:
        raise InputError(f"Cannot read {path} as a workbook or a zip: {error}.") from None
    size = sum(member.file_size for member in archive.filelist)
    if any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist()):
        check_held(size)
        return Workbook(path, content)
    if is_inner:
        raise InputError(f"{path} is a zip inside another archive. Unpack it first.")
    _check_unpacked(size, sum(member.compress_size for member in archive.filelist))
    names = [each.filename for each in archive.filelist if each.file_size]
    names = [name for name in names if not re.search(r"(^|/)(\.[^/]|__MACOSX)", name)]
    names = [name for name in names if not _PAPERWORK.fullmatch(Path(name).name)] or names

    def open_member(name: str) -> Opened:
        opened = _open(path / name.lstrip("/"), partial(archive.open, name), encoding, "zip")
        if isinstance(opened, Sqlite) and f"{name}-wal" in archive.namelist():
            opened.log = held(_read_blocks(path, partial(archive.open, f"{name}-wal")))
        return opened

    if not names:
        raise InputError(f"{path} holds no data.")
    openers = {name: partial(open_member, name) for name in names}
    return Archive(path, openers) if len(names) > 1 else open_member(names[0])


def check_held(size: int) -> None:
    what = "A workbook, or a piped or compressed binary file holds over {} bytes"
    limits.check(size, limits.HELD_BYTES, what, "Save it as a CSV or plain Parquet file.")


def _check_unpacked(size: int, packed_size: int) -> None:
    if size > limits.UNPACKED_FREE_BYTES:
        what, advice = "A file unpacks to over {} times its size", "Unpack it first."
        limits.check(size // max(packed_size, 1), limits.UNPACKED_RATIO, what, advice)


def starts_with(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(mark)) == mark


def held(blocks: Iterable[bytes]) -> bytes:
    content = io.BytesIO()
    for block in blocks:
        content.write(block)
        check_held(content.tell())
    return content.getvalue()


class _Counted(io.RawIOBase):
    """Any open file, of text or bytes, as bytes that are counted."""

    def __init__(self, file: Any) -> None:
        self._file, self._surplus, self.count = file, b"", 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._surplus or self._file.read(len(buffer))
        content = content.encode() if isinstance(content, str) else content
        size = min(len(content), len(buffer))
        buffer[:size], self._surplus = content[:size], content[size:]
        self.count += size
        return size


def _read_blocks(path: Path, opener: Callable[[], Any]) -> Iterator[bytes]:
    """The content, unpacked if it is compressed."""
    try:
        with opener() as opened:
            packed, size = _Counted(opened), 0
            for block in filter(None, _unpacked(io.BufferedReader(packed))):
                _check_unpacked(size := size + len(block), packed.count)
                yield block
    except (*_READ_ERRORS, RuntimeError) as error:  # The last is a zip's password or method.
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None


def _unpacked(file: Any) -> Iterator[bytes]:
    start = file.peek(10)
    if re.match(rb"BZh\d1AY&SY|\xfd7zXZ\0", start):
        return _streams(file, bz2.BZ2Decompressor if start[:1] == b"B" else lzma.LZMADecompressor)
    if _ZSTD.match(start):
        import pyarrow as pa

        file = pa.CompressedInputStream(file, "zstd")
    elif start.startswith(b"\x1f\x8b"):
        file = gzip.GzipFile(fileobj=file)
    return iter(partial(file.read, _BLOCK_BYTES), b"")


def _streams(file: Any, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Python's bz2 and xz files end without a word at padding or damage between two streams."""
    packed = b""
    while packed := packed or file.read(_BLOCK_BYTES):
        if not (packed := packed.lstrip(b"\0")):
            continue
        stream = new_decompressor()
        while not stream.eof:
            if stream.needs_input and not (packed := packed or file.read(_BLOCK_BYTES)):
                raise EOFError("it ends too soon")
            yield stream.decompress(packed, _BLOCK_BYTES)
            packed = b""
        packed = stream.unused_data
