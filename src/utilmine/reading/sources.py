"""Opening what the user points at, and telling by its content what kind it is."""

import gzip
import os
import zlib
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from utilmine.errors import InputError

# A path, or a Polars, pandas or Arrow table.
Source: TypeAlias = Any

CHUNK_ROWS = 1 << 21

_GZIP, _PARQUET = b"\x1f\x8b", b"PAR1"
_BINARY_FORMS = {
    b"PK\x03\x04": "a zip archive or a workbook",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"%PDF": "a PDF document",
}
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


class Frame(NamedTuple):
    table: Any


def open_source(source: Source) -> Text | Parquet | Frame:
    if not isinstance(source, str | os.PathLike):
        return Frame(source)
    path = Path(source).expanduser()
    try:
        with path.open("rb") as file:
            start = file.peek(4)
            if start.startswith(_PARQUET) and file.seekable():
                return Parquet(path, path)
            content = gzip.GzipFile(fileobj=file).read() if start.startswith(_GZIP) else file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None
    if content.startswith(_PARQUET):
        return Parquet(path, content)
    if form := _BINARY_FORMS.get(content[:4]):
        raise InputError(f"{path} is {form}. Save the table as CSV or Parquet.")
    return Text(path, _as_lines(path, content))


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
