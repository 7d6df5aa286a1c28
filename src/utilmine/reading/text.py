"""A text file as blocks of whole UTF-8 lines, so that it is never all in memory."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from utilmine import limits
from utilmine.errors import InputError

_SAMPLE_BYTES = 1 << 18
_SAMPLE_LINES = 200
# Offered every encoding, chardet takes short Western text for a rarer one.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be cp1252 cp1251 gb18030 cp932 cp949"
# A JSON document is often one long line.
_JSON_ARRAY = re.compile(rb"""\s*(\[[\s\[]*(\[\s*["\d]|\{\s*")|\{\s*"[^"]*":\s*\[\s*\{[^\n]*$)""")
_CONTROLS = bytes([*range(1, 9), *range(14, 26), 27, 127])


class Text:
    """Blocks end at line ends, LF or CRLF, except in a JSON document. They can be read once."""

    def __init__(self, path: Path, raw_blocks: Iterator[bytes], encoding: str | None) -> None:
        self.path, self.notes = path, list[str]()  # A note may be added while blocks are read.
        blocks = self._as_utf8(raw_blocks, encoding)
        blocks, start = chain([first := next(blocks, b"")], blocks), b""
        blocks = filter(None, blocks) if _JSON_ARRAY.match(first) else _whole_lines(blocks)
        while len(start) < _SAMPLE_BYTES and (block := next(blocks, b"")):
            start += block
        if len(start) < _SAMPLE_BYTES and not start.strip():
            raise InputError(f"{path} is empty.")
        if len(start[:1000].translate(None, _CONTROLS)) < 0.9 * len(start[:1000]):
            raise InputError(f"{path} is a binary file, not a table or an SPMF file.")
        self.blocks = chain([start], blocks)
        end = start.find(b"\n", min(_SAMPLE_BYTES, len(start) - 1)) % (len(start) + 1)
        lines = start[:end].split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        self.first_lines = [line.decode().removesuffix("\r") for line in lines]

    def _as_utf8(self, blocks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
        """ASCII is UTF-8 as it stands. The first block that is not settles the encoding."""
        while not encoding:
            if not (block := next(blocks, b"")):
                return
            if block.isascii() and b"\0" not in block[:4] and block[257:262] != b"ustar":
                yield block
            else:  # The block may end inside a character, so the next one is looked at too.
                blocks = chain([sample := block + next(blocks, b"")], blocks)
                encoding = _detected_encoding(self.path, sample)
        if codecs.lookup(encoding).name.startswith("utf-8"):
            encoding = "utf-8-sig"
        else:
            self.notes.append(f"{self.path.name} read as {encoding} text; see `encoding`")
        try:
            yield from map(str.encode, codecs.iterdecode(blocks, encoding))
        except UnicodeError as error:
            at = getattr(error, "start", 0)
            near = bytes(getattr(error, "object", b"")[max(0, at - 30) : at + 30])
            raise InputError(
                f"{self.path} is not {encoding.removesuffix('-sig')} text, or changes encoding, at "
                f"{near.decode('ascii', 'replace')!r}. Give its `encoding`, or save it as UTF-8."
            ) from None


def _detected_encoding(path: Path, sample: bytes) -> str:
    import chardet

    # chardet looks only at the start. Fixed-width exports pad with NUL, which it takes for binary.
    first = re.search(rb"[^\x01-\x7f]", sample)
    start = sample.rfind(b"\n", 0, first.start()) + 1 if first else 0
    sample = re.sub(rb"\0{3,}", b"", sample[start : start + _SAMPLE_BYTES])
    found = chardet.detect(sample, include_encodings=_ENCODINGS.split(), compat_names=False)
    if not found["encoding"]:
        raise InputError(
            f"{path} is a binary file ({found['mime_type']}), not a table or an SPMF file."
        )
    return found["encoding"]


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    unfinished = bytearray()
    for block in blocks:
        # A CR at the very end may be half of a CRLF.
        end = (block.rfind(b"\n") + 1) or (block.rfind(b"\r", 0, -1) + 1)
        if end:
            yield _without_lone_returns(b"".join([unfinished, memoryview(block)[:end]]))
            unfinished.clear()
        unfinished += block[end:]
        advice = "Check that the file is a table or an SPMF file."
        limits.check(len(unfinished), limits.LINE_BYTES, "A line has over {} bytes", advice)
    if unfinished:
        yield _without_lone_returns(bytes(unfinished) + b"\n")


def _without_lone_returns(lines: bytes) -> bytes:
    if b"\r" in lines and lines.count(b"\r") != lines.count(b"\r\n"):
        return lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return lines
