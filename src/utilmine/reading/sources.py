"""Opening what the user points at, and telling by its content what kind it is."""

import contextlib
import glob
import importlib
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
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from utilmine import limits
from utilmine.errors import InputError
from utilmine.reading.text import Text

# A path ("-" is standard input), an open file, a table, Python lists or dicts; or a list of these.
Source: TypeAlias = Any

PARQUET_MARK = b"PAR1"
_BLOCK_BYTES = 1 << 19
_COMPRESSIONS = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d1AY&SY)|(?P<lzma>\xfd7zXZ\x00)|(?P<zstd>\x28\xb5\x2f\xfd)"
)
_ZIP_MARK, _OLD_WORKBOOK_MARK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PAPERWORK = re.compile(r"readme.*|licen[cs]e.*|.*\.(md|pdf|docx?|html?|png|jpe?g)", re.IGNORECASE)
_READ_ERRORS = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile


@dataclass
class Binary:
    """A file that cannot be read from start to end: where it lies, or else all of its bytes."""

    path: Path
    content: Path | bytes


class Parquet(Binary):
    """A file, or a folder of them."""


class Feather(Binary): ...


class Sqlite(Binary): ...


class Workbook(NamedTuple):
    path: Path
    content: bytes


class Archive(NamedTuple):
    """A zip of several files."""

    path: Path
    openers: dict[str, Callable[[], "Opened"]]


class InMemory(NamedTuple):
    data: Any


Opened: TypeAlias = Text | Binary | Workbook | Archive | InMemory
_BINARIES = {
    PARQUET_MARK: Parquet,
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
    return sorted(glob.glob(pattern)) or [source]  # noqa: PTH207 (The pattern may be absolute.)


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
    if start.startswith(_OLD_WORKBOOK_MARK):
        return Workbook(path, held(blocks))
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
        return Workbook(path, content.read_bytes() if isinstance(content, Path) else content)
    if is_inner:
        raise InputError(f"{path} is a zip inside another archive. Unpack it first.")
    _check_unpacked(size, sum(member.compress_size for member in archive.filelist))
    openers: dict[str, Callable[[], Opened]] = {}
    for member in archive.filelist:
        name = PurePosixPath(member.filename.lstrip("/"))
        is_hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
        if member.file_size and not is_hidden and not _PAPERWORK.fullmatch(name.name):
            openers[str(name)] = partial(
                _open, path / name, partial(archive.open, member), encoding, "zip"
            )
    if not openers:
        raise InputError(f"{path} holds no data.")
    return Archive(path, openers) if len(openers) > 1 else openers.popitem()[1]()


def check_held(size: int) -> None:
    what = "A workbook, a JSON document, or a piped or compressed binary file holds over {} bytes"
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
            file, size = _unpacked(io.BufferedReader(packed := _Counted(opened))), 0
            while block := file.read(_BLOCK_BYTES):
                _check_unpacked(size := size + len(block), packed.count)
                yield block
    except (*_READ_ERRORS, RuntimeError) as error:  # The last is a zip's password or method.
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None


def _unpacked(file: Any) -> Any:
    if not (match := _COMPRESSIONS.match(file.peek(10))):
        return file
    if match.lastgroup == "zstd":
        return importlib.import_module("pyarrow").CompressedInputStream(file, "zstd")
    return importlib.import_module(str(match.lastgroup)).open(file)
