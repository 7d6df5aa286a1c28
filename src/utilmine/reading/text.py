"""A text file as blocks of UTF-8, so that it is never all in memory."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from utilmine import limits
from utilmine.errors import InputError

_SAMPLE_BYTES = 1 << 18
_SAMPLE_LINES = 1000
# Offered every encoding, chardet takes short Western text for a rarer one.
_ENCODINGS = "utf-8 utf-16 utf-16-le utf-16-be cp1252 cp1250 cp1251 cp1254 gb18030 cp932 cp949"
_WORD = re.compile(rb"[A-Za-z\x80-\xff][@-~\x80-\xff]+")
_JSON = re.compile(rb"""\s*(?:\{\s*["'}]|\[\s*[\[{"'\]]|\[\s*\d+\s*(?:,|\]\s*\n))""")
_CONTROLS = bytes([*range(1, 9), *range(14, 26), 27, 127])
_BINARY = re.compile(rb"%PDF-|.{257}ustar", re.DOTALL)
# Other tools' formats, which could pass for lists of items.
_FOREIGN = {
    "an ARFF file": rb"(?i)(\s*%.*\n)*+\s*@relation\s",
    "HTML or XML": rb"(?i)\s*<(\?xml|!doctype|html|table)",
    "JSON below a comment": rb"(//|/\*|#|```).*\n" + _JSON.pattern,
    "an Orange .tab file": rb".*\n(?=(.*\t)?(\w{4}|(\w)\t(.*\t)?\3\s))"
    rb"(([cdst]|continuous|discrete|string|time|basket|text)(\t|\r?\n)){2,}(?<=\n)",
}


class Text:
    """Blocks end at line ends, LF or CRLF, except in JSON. They can be read once."""

    def __init__(self, path: Path, raw_blocks: Iterator[bytes], encoding: str | None) -> None:
        self.path, self.notes = path, list[str]()  # A note may be added while blocks are read.
        raw = next(raw_blocks, b"")
        controls = len(raw[:1000]) - len(raw[:1000].translate(None, _CONTROLS))
        if _BINARY.match(raw) or (controls > len(raw[:1000]) / 20 and not _is_utf16(raw)):
            raise InputError(f"{path} is a binary file, not a table or an SPMF file.")
        blocks: Iterator[bytes] = filter(None, self._as_utf8(chain([raw], raw_blocks), encoding))
        blocks, start = chain([first := next(blocks, b"")], blocks), b""
        self.is_json = bool(_JSON.match(first))
        blocks = blocks if self.is_json else _whole_lines(blocks)
        while len(start) < _SAMPLE_BYTES and (block := next(blocks, b"")):
            start += block
        if len(start) < _SAMPLE_BYTES and not start.strip():
            raise InputError(f"{path} is empty.")
        for kind in (kind for kind, mark in _FOREIGN.items() if re.match(mark, start[:10_000])):
            raise InputError(f"{path} is {kind}, which utilmine does not read. Save it as CSV.")
        self.start = start
        self.blocks = chain([start], blocks)
        lines = start.removesuffix(b"\n").split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        self.first_lines = [line.decode().removesuffix("\r") for line in lines]

    def _as_utf8(self, blocks: Iterator[bytes], encoding: str | None) -> Iterator[bytes]:
        """ASCII is UTF-8 as it stands. The first block that is not settles the encoding."""
        while not encoding:
            if not (block := next(blocks, b"")):
                return
            if block.isascii() and not _is_utf16(block):
                yield block
            else:  # The block may end inside a word, so the next one is looked at too.
                blocks = chain([block := block + next(blocks, b"")], blocks)
                encoding = _encoding_of(block)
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


def _is_utf16(block: bytes) -> bool:
    return b"\0" in block[:4] or block.startswith((codecs.BOM_LE, codecs.BOM_BE))


def _encoding_of(block: bytes) -> str:
    """chardet knows languages, and a table's digits and signs mislead it. So it sees only words."""
    import chardet

    if not _is_utf16(block):
        lines = [line for line in block.splitlines(keepends=True) if not line.isascii()]
        words = _WORD.findall(b"".join(lines[:: 1 + len(lines) // 500]))
        block = b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
    found = chardet.detect(
        block,
        include_encodings=_ENCODINGS.split(),
        compat_names=False,
        empty_input_encoding="cp1252",
    )
    return found["encoding"] or "cp1252"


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
