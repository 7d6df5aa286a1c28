"""Opening what the user points at, and telling by its content what kind it is."""

import gzip
import io
import os
import sys
import zlib
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from utilmine.errors import InputError, LimitError

# A path ("-" is standard input), an open file, a Polars, pandas or Arrow table, or a list of them.
Source: TypeAlias = Any

# A text file is held in memory while it is read.
MAX_TEXT_BYTES = 4 * 2**30
CHUNK_ROWS = 1 << 21

_GZIP, _PARQUET = b"\x1f\x8b", b"PAR1"
_GZIP_BLOCK = 1 << 20
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SAMPLE_BYTES = 1 << 18
_SAMPLE_LINES = 200


class Text(NamedTuple):
    """A file's UTF-8 content. Every line of it ends in LF or CRLF."""

    path: Path
    content: bytes

    def first_lines(self) -> list[str]:
        end = self.content.find(b"\n", min(_SAMPLE_BYTES, len(self.content) - 1))
        lines = self.content[:end].split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        return [line.decode().removesuffix("\r") for line in lines]


class Parquet(NamedTuple):
    path: Path
    content: Path | bytes


class Workbook(NamedTuple):
    path: Path
    content: bytes


class Frame(NamedTuple):
    table: Any


Opened: TypeAlias = Text | Parquet | Workbook | Frame


def each_source(source: Source) -> list[Source]:
    sources = list(source) if isinstance(source, list | tuple) else [source]
    paths = [path.resolve() for path in paths_of(sources)]
    if not sources or len(set(paths)) < len(paths):
        raise InputError("A file is given twice." if sources else "No file is given.")
    return sources


def paths_of(*sources: Source) -> tuple[Path, ...]:
    flat = [each for s in sources for each in (s if isinstance(s, list | tuple) else [s])]
    return tuple(Path(each).expanduser() for each in flat if isinstance(each, str | os.PathLike))


def open_source(source: Source) -> Opened:
    if not (paths := paths_of(source)) and not hasattr(source, "readline"):
        return Frame(source)
    is_file = bool(paths) and source != "-"
    path = paths[0] if is_file else Path("the input")
    try:
        if is_file and path.is_dir():
            return Parquet(path, path)
        with path.open("rb") if is_file else _reader(source) as file:
            start = file.peek(4)
            if is_file and start.startswith(_PARQUET) and file.seekable():
                return Parquet(path, path)
            is_packed = start.startswith(_GZIP)
            if is_file and not is_packed:
                _check_size(path, path.stat().st_size)
            content = _unpacked(path, file) if is_packed else file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None
    if content.startswith(_PARQUET):
        return Parquet(path, content)
    if content.startswith(_WORKBOOKS):
        return Workbook(path, content)
    return Text(path, _as_lines(path, content))


def _unpacked(path: Path, file: io.BufferedReader) -> bytes:
    content, packed = io.BytesIO(), gzip.GzipFile(fileobj=file)
    while block := packed.read(_GZIP_BLOCK):
        content.write(block)
        _check_size(path, content.tell())
    return content.getvalue()


def _check_size(path: Path, size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise LimitError(
            f"{path} holds over {MAX_TEXT_BYTES / 2**30:g} GiB of text. Split it into several "
            "files, or save it as Parquet."
        )


def _reader(stream: Any) -> io.BufferedReader:
    content = (sys.stdin.buffer if stream == "-" else stream).read()
    return io.BufferedReader(io.BytesIO(content.encode() if isinstance(content, str) else content))


def _as_lines(path: Path, content: bytes) -> bytes:
    if not content.isascii():  # ASCII is UTF-8 as it stands.
        from bs4.dammit import UnicodeDammit

        text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        content = (text or "").encode()
    if not content or content.isspace():
        raise InputError(f"{path} is empty.")
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"
