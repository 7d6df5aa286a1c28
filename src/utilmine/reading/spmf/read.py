"""Reading SPMF and PAMI text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from utilmine import limits
from utilmine.data.baskets import from_runs
from utilmine.data.catalog import Catalog, build_catalog
from utilmine.data.database import Database
from utilmine.data.money import Amounts, from_digits, summable
from utilmine.data.sequences import Sequences
from utilmine.data.summary import Summary
from utilmine.errors import InputError
from utilmine.reading.layouts import remark_on_rows
from utilmine.reading.sources import Opened
from utilmine.reading.spmf import scan
from utilmine.reading.spmf.detect import SpmfForm
from utilmine.reading.text import Text
from utilmine.runtime.jit import Bytes, Codes, Ints, Marks, kernel
from utilmine.runtime.threads import in_order, run_all

_ITEM_NAME = re.compile(r"@ITEM=([^=\n]+)=(.*)")


class _Scanned(NamedTuple):
    """The baskets or steps of one block of lines."""

    items: Codes
    amounts: Amounts
    ends: Ints
    is_last: Marks
    oddities: Ints


def read_spmf(files: Iterable[Opened], form: SpmfForm, threads: int) -> Database:
    vocabulary, parts, names = scan.Vocabulary(), [], dict[str, str]()
    kinds, entries, largest = _byte_kinds(form), 0, 0
    summary = Summary(str(form))
    for file in files:
        if not isinstance(file, Text) or file.is_json:
            raise InputError(f"The first file holds {form}, but another does not.")
        for lines, part in _scan_file(file, form, kinds, threads):
            names |= _item_names(lines)
            if len(part.items) and part.items.max() >= scan.FIRST_WORD:
                vocabulary.number(part.items, np.frombuffer(lines, np.uint8), kinds)
            parts.append(part._replace(ends=part.ends + entries))
            entries += len(part.items)
            largest = max(largest, int(part.items.max(initial=0)))
            limits.check_lines(entries)
        summary.remarks += file.notes
    if not entries:
        raise InputError(f"{file.path} holds no items.")  # type: ignore[union-attr]
    catalog, items = _encode_items(parts, largest, vocabulary.words(), names, form, threads)
    offsets = np.concatenate([[0], *(part.ends for part in parts)])
    amounts, summary.lines = summable([part.amounts for part in parts]), entries
    oddities = np.sum([part.oddities for part in parts], axis=0).tolist()
    noun = "sequence" if form.is_sequences else "basket"
    odd_total = "with a stated total that is not the sum of the values, which were used"
    summary.counts[noun, odd_total] = oddities[scan.ODD_TOTAL]
    summary.counts[noun, "with a fourth field, which was ignored"] = oddities[scan.EXTRA_FIELD]
    if not form.has_values and not form.is_sequences:
        first = [catalog.names[code] for code in items[: offsets[1]]]
        summary.remarks.append(remark_on_rows("baskets", first))
    runs = from_runs(offsets, items, amounts, catalog, summary, threads)
    if not form.is_sequences:
        return runs
    is_first = np.concatenate([[True], *(part.is_last for part in parts)])
    return Sequences.of_steps(runs, np.flatnonzero(is_first), times=None)


def _scan_file(
    file: Text, form: SpmfForm, kinds: Bytes, threads: int
) -> Iterator[tuple[bytes, _Scanned]]:
    lines_before, scans = 0, in_order(partial(_scan, form, kinds), file.blocks, threads)
    for lines, count, status, at, part in scans:
        if status != scan.OK:
            number = lines_before + lines.count(b"\n", 0, at) + 1
            raise InputError(f"Line {number:,} of {file.path}, {_problem(lines, form, status, at)}")
        lines_before += count
        yield lines, part


def _scan(form: SpmfForm, kinds: Bytes, lines: bytes) -> tuple[bytes, int, int, int, _Scanned]:
    """Also return the lines, their number, the status and the place that it refers to."""
    text, block = np.frombuffer(lines, np.uint8), scan.Block.sized(len(lines))
    scan_lines = scan.scan_sequences if form.is_sequences else scan.scan_baskets
    status, at, runs = scan_lines(text, kinds, form.has_values, block)
    size = block.ends[runs - 1] if runs else 0
    amounts = from_digits(block.digits[:size].copy(), block.decimals[:size])
    runs_of_block = block.ends[:runs], block.is_last[:runs].copy()
    part = _Scanned(block.items[:size].copy(), amounts, *runs_of_block, block.oddities)
    return lines, int(np.count_nonzero(text == ord("\n"))), status, at, part


def _byte_kinds(form: SpmfForm) -> Bytes:
    kinds = np.full(256, scan.WORD, np.uint8)
    kinds[list(b" \t\r\0\x1a")] = scan.BLANK
    kinds[list(b"\n:[" if form.is_sequences else b"\n:")] = scan.DELIMITER
    if form.spaces_in_items:
        kinds[ord(" ")] = scan.INNER_SPACE
    return kinds


def _item_names(lines: bytes) -> dict[str, str]:
    found = _ITEM_NAME.findall(lines.decode()) if b"@" in lines else []
    return {item.strip(): name.strip() for item, name in found if name.strip()}


def _encode_items(
    parts: list[_Scanned],
    largest: int,
    words: list[str],
    names: dict[str, str],
    form: SpmfForm,
    threads: int,
) -> tuple[Catalog, Codes]:
    """The catalog, and every entry's code in it."""
    is_used = np.zeros(largest + 1, bool)
    run_all(lambda part: _mark(part.items, is_used), parts, threads)
    numbers = np.flatnonzero(is_used[: scan.FIRST_WORD])
    catalog, found = _catalog(list(map(str, numbers.tolist())), words, names, form)
    codes = np.empty(largest + 1, np.uint32)
    codes[numbers], codes[scan.FIRST_WORD :] = found[: len(numbers)], found[len(numbers) :]
    ends = np.cumsum([len(part.items) for part in parts])
    items = np.empty(ends[-1], np.uint32)
    tasks = zip(parts, np.split(items, ends[:-1]), strict=True)
    run_all(lambda task: _translate(task[0].items, codes, task[1]), tasks, threads)
    return catalog, items


def _catalog(
    numbers: list[str], words: list[str], names: dict[str, str], form: SpmfForm
) -> tuple[Catalog, Codes]:
    """The catalog, and the codes of the ascending numbers and then of the words."""
    if not words and not names:
        return Catalog(numbers, numbers), np.arange(len(numbers), dtype=np.uint32)
    if not form.spaces_in_items and all(map(str.isascii, words)):
        return build_catalog(numbers + words, names)
    ids: dict[str, int] = {}
    spellings = (unicodedata.normalize("NFC", word.strip()) for word in numbers + words)
    places = [ids.setdefault(spelling, len(ids)) for spelling in spellings]
    catalog, codes = build_catalog(list(ids), names)
    return catalog, codes[places]


@kernel
def _mark(items: Codes, is_used: Marks) -> None:
    for item in items:
        if not is_used[item]:  # Threads share the table, and reading it costs them less.
            is_used[item] = True


@kernel
def _translate(items: Codes, codes: Codes, translated: Codes) -> None:
    for entry in range(len(items)):
        translated[entry] = codes[items[entry]]


def _problem(lines: bytes, form: SpmfForm, status: int, at: int) -> str:
    line = lines[lines.rfind(b"\n", 0, at) + 1 : lines.index(b"\n", at)]
    word = re.split(rb"[\s:\]]", lines[at : at + 40])[0].decode(errors="replace")
    problem = {
        scan.BAD_NUMBER: f"the utility {word!r} is not a number, or is too large",
        scan.BAD_COUNT: "the numbers of items and of utilities differ",
        scan.BAD_FIELDS: f"it does not have the form of the other lines ({form})",
    }[status]
    return f"starting {line[:60].decode(errors='replace').strip()!r}: {problem}."
