"""Reading SPMF and PAMI text."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain

import numpy as np

from utilmine.data.baskets import from_runs
from utilmine.data.catalog import Catalog, build_catalog
from utilmine.data.database import Database
from utilmine.data.money import from_digits, summable
from utilmine.data.sequences import Sequences
from utilmine.data.summary import Summary
from utilmine.errors import InputError
from utilmine.kernels import Bytes, Codes
from utilmine.reading import spmf_scan as scan
from utilmine.reading.sources import Opened, Text
from utilmine.reading.spmf_forms import SpmfForm

_BLOCK_BYTES = 1 << 20
_ITEM_NAME = re.compile(r"@ITEM=([^=\n]+)=(.*)")


def read_spmf(files: list[Opened], form: SpmfForm) -> Database:
    texts = [file for file in files if isinstance(file, Text)]
    if len(texts) < len(files):
        raise InputError(f"The first file holds {form}, but another is not text.")
    vocabulary = scan.Vocabulary.sized(sum(len(text.content) for text in texts))
    kinds, block = _byte_kinds(form), scan.Block.sized(0)
    scan_lines = scan.scan_sequences if form.is_sequences else scan.scan_baskets
    items, amounts, ends, is_last, entries = [], [], [np.zeros(1, np.int64)], [], 0
    for text, start, piece in chain.from_iterable(map(_pieces, texts)):
        vocabulary = vocabulary.with_room(len(piece))
        if len(block.items) <= len(piece) // 2:
            block = scan.Block.sized(2 * len(piece))
        status, at, baskets = scan_lines(piece, kinds, form.has_values, vocabulary, block)
        if status != scan.OK:
            raise _line_error(text, form, status, start + at)
        if baskets:
            size = block.ends[baskets - 1]
            items.append(block.items[:size].copy())
            amounts.append(from_digits(block.digits[:size].copy(), block.decimals[:size]))
            ends.append(block.ends[:baskets] + entries)
            is_last.append(block.is_last[:baskets].copy())
            entries += int(size)
    if not entries:
        raise InputError(f"{texts[0].path} holds no items.")
    catalog, codes = _read_catalog(vocabulary.ids(), texts, form)
    summary = Summary(str(form), lines=entries)
    all_items = np.concatenate([codes.take(numbers) for numbers in items])
    runs = from_runs(np.concatenate(ends), all_items, summable(amounts), catalog, summary)
    if not form.is_sequences:
        return runs
    return Sequences.of_steps(runs, np.flatnonzero(np.concatenate([[True], *is_last])), times=None)


def _pieces(text: Text) -> Iterator[tuple[Text, int, Bytes]]:
    content, start = text.content, 0
    while start < len(content):
        stop = content.index(b"\n", min(start + _BLOCK_BYTES, len(content) - 1)) + 1
        yield text, start, np.frombuffer(content, np.uint8, stop - start, start)
        start = stop


def _byte_kinds(form: SpmfForm) -> Bytes:
    kinds = np.full(256, scan.WORD, np.uint8)
    kinds[list(b" \t\r\0\x1a")] = scan.BLANK
    kinds[list(b"\n:[" if form.is_sequences else b"\n:")] = scan.DELIMITER
    if form.spaces_in_items:
        kinds[ord(" ")] = scan.INNER_SPACE
    return kinds


def _read_catalog(words: list[str], texts: list[Text], form: SpmfForm) -> tuple[Catalog, Codes]:
    """The catalog, and the code of each word that the scan numbered."""
    names: dict[str, str] = {}
    for _, content in texts:
        if (first := content.find(b"@")) >= 0:
            found = _ITEM_NAME.findall(
                content[first : content.index(b"\n", content.rindex(b"@"))].decode()
            )
            names |= {item.strip(): name.strip() for item, name in found if name.strip()}
    if not form.spaces_in_items and all(map(str.isascii, words)):
        return build_catalog(words, names)
    ids: dict[str, int] = {}
    places = [ids.setdefault(unicodedata.normalize("NFC", w.strip()), len(ids)) for w in words]
    catalog, codes = build_catalog(list(ids), names)
    return catalog, codes[places]


def _line_error(text: Text, form: SpmfForm, status: int, at: int) -> InputError:
    content = text.content
    line = content[content.rfind(b"\n", 0, at) + 1 : content.index(b"\n", at)]
    word = re.split(rb"[\s:\]]", content[at : at + 40])[0].decode(errors="replace")
    problem = {
        scan.BAD_NUMBER: f"the utility {word!r} is not a number, or is too large",
        scan.BAD_COUNT: "the numbers of items and of utilities differ",
        scan.BAD_FIELDS: f"it does not have the form of the other lines ({form})",
    }[status]
    number = content.count(b"\n", 0, at) + 1
    shown = line[:60].decode(errors="replace").strip()
    return InputError(f"Line {number:,} of {text.path}, starting {shown!r}: {problem}.")
