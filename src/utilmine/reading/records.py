"""JSON and JSON Lines, read a chunk of records at a time."""

import ast
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from utilmine.errors import InputError
from utilmine.reading.cells import MIXED, field_of, from_objects
from utilmine.reading.frames import (
    HEAD_ROWS,
    Part,
    frame_of,
    open_in_memory,
    refuse_table_rows,
    typed_part,
)
from utilmine.reading.roles import ColumnRequest
from utilmine.reading.sources import check_held
from utilmine.reading.text import Text
from utilmine.runtime.jit import Bytes, Ints, kernel

_CHUNK_BYTES = 1 << 24
_SAMPLE_RECORDS = 2000  # A field that none of these has is not seen.
_QUOTE, _BACKSLASH, _COMMA, _NEWLINE, _RETURN, _SPACE = b'"\\,\n\r '
_WRAPPER = re.compile(rb'\s*\{\s*"[^"]*"\s*:\s*(?=\[\s*\{)')
_OPENERS, _CLOSERS = tuple(b"[{"), tuple(b"]}")


def open_json(text: Text, request: ColumnRequest) -> Part:
    chunks = _chunks(text)
    start = next(chunks, b"")
    if records := _unwrapped(start):
        start, chunks = next(records), chain(records, chunks)
    sample = _parsed(b"\n".join(start.split(b"\n", _SAMPLE_RECORDS)[:_SAMPLE_RECORDS]), text)
    if not sample:
        raise InputError(f"{text.path} holds no records.")
    chunks = chain([start], chunks)
    if not isinstance(sample[0], dict):
        refuse_table_rows(sample[:HEAD_ROWS], request)
        return _open_lists(sample[:HEAD_ROWS], chunks, text)
    if len(sample) == 1 and _is_collection(sample[0]):
        return open_in_memory(sample[0], request)
    head = from_objects(sample).struct.unnest()

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        schema = {head.columns[place]: head.dtypes[place] for place in places}
        for chunk in chunks:
            if (table := _read_regular(chunk, schema)) is None:
                records = _parsed(chunk, text)
                if not all(isinstance(each, dict) for each in records):
                    raise InputError(f"{text.path} mixes records with other values.")
                table = frame_of(field_of(records, key) for key in schema)
            yield table.rename(dict(zip(table.columns, map(str, places), strict=True)))

    return typed_part(head.columns, read, lambda: head.head(HEAD_ROWS))


def _unwrapped(document: bytes) -> Iterator[bytes] | None:
    """Chunks of the records in an object such as {"orders": [...]}, if that is all it holds."""
    if not (wrapper := _WRAPPER.match(document)) or not re.search(rb"\]\s*\}\s*$", document[-999:]):
        return None
    content, state = bytearray(document[wrapper.end() : document.rindex(b"}")]), np.zeros(4, "i8")
    _break_between_records(np.frombuffer(content, np.uint8), 1, state)
    return _cut(content) if state.tolist() == [0, 0, 0, 1] else None


def _cut(lines: bytearray) -> Iterator[bytes]:
    start = 0
    while start < len(lines):
        end = lines.find(b"\n", start + _CHUNK_BYTES) + 1 or len(lines)
        yield bytes(lines[start:end])
        start = end


def _read_regular(chunk: bytes, schema: dict[str, pl.DataType]) -> pl.DataFrame | None:
    """None if some value is not of the type that the first records led us to expect."""
    if not all(map(_is_definite, schema.values())):
        return None
    try:
        if not any(_is_list_of_records(dtype) for dtype in schema.values()):
            return pl.read_ndjson(chunk, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    import pyarrow as pa
    import pyarrow.json  # It reads lists of records four times as fast.

    types = pa.schema(_arrow_type(pl.Struct(schema)))
    options = pa.json.ParseOptions(explicit_schema=types, unexpected_field_behavior="ignore")
    try:
        return pl.DataFrame(pa.json.read_json(pa.BufferReader(chunk), parse_options=options))
    except pa.ArrowException:
        return None


def _is_definite(dtype: Any) -> bool:
    if dtype == pl.Struct and dtype != MIXED:
        return all(_is_definite(field.dtype) for field in dtype.fields)
    return _is_definite(dtype.inner) if dtype == pl.List else dtype != MIXED


def _is_list_of_records(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.List) and dtype.inner == pl.Struct


def _arrow_type(dtype: Any) -> Any:
    """PyArrow's JSON reader lacks the large lists that Polars would ask for."""
    import pyarrow as pa

    if dtype == pl.List:
        return pa.list_(_arrow_type(dtype.inner))
    if dtype == pl.Struct:
        return pa.struct([(field.name, _arrow_type(field.dtype)) for field in dtype.fields])
    return pl.Series(dtype=dtype).to_arrow().type


def _is_collection(record: dict[str, Any]) -> bool:
    """Whether a lone object holds columns or baskets by name, and no list of records."""
    values = [*record.values()]
    elements = chain.from_iterable(each[:1] for each in values if isinstance(each, list))
    has_records = any(isinstance(each, dict) for each in elements)
    return not has_records and all(isinstance(each, list | dict) for each in values)


def _open_lists(first: list[Any], chunks: Iterator[bytes], text: Text) -> Part:
    head = from_objects(first).to_frame("0")

    def read(places: list[int]) -> Iterator[pl.DataFrame]:
        for chunk in chunks:
            records = b'{"0":%b}' % chunk.strip().replace(b"\n", b'}\n{"0":')
            table = _read_regular(records, dict(head.schema))
            yield from_objects(_parsed(chunk, text)).to_frame("0") if table is None else table

    return Part(["items"], read, lambda: head)


def _parsed(lines: bytes, text: Text) -> list[Any]:
    """Python's own spelling, with single quotes, is read too."""
    records = [line for line in lines.decode().split("\n") if line.strip()]
    try:
        if records and re.match(r"[\s\[{]*'", records[0]):
            return [ast.literal_eval(record.strip()) for record in records]
        return list(json.loads(f"[{','.join(records)}]"))
    except (ValueError, SyntaxError, TypeError, RecursionError) as error:
        near = getattr(error, "doc", "")[max(0, getattr(error, "pos", 0) - 30) :][:60]
        raise InputError(
            f"{text.path} is not valid JSON{f' near {near!r}' * bool(near)}."
        ) from None


def _chunks(text: Text) -> Iterator[bytes]:
    """Whole records, each on a line of its own."""
    lines = [line.strip() for line in text.first_lines if line.strip()]
    start = " ".join(lines[:2])
    is_lined = len(lines) > 1 and lines[0][-1] in "]}" and lines[1][0] in "[{"
    is_array = not is_lined and bool(re.match(r"\[\s*[\[{\]]", start))
    state, pending = np.zeros(4, np.int64), bytearray()
    for block in chain(text.blocks, [b""]):
        content = bytearray(block)
        if not is_lined:
            _break_between_records(np.frombuffer(content, np.uint8), int(is_array), state)
        pending += content
        check_held(len(pending))
        if not block and state[:3].any():
            raise InputError(f"{text.path} is not valid JSON: it ends too soon.")
        if not block or (len(pending) >= _CHUNK_BYTES and b"\n" in content):
            end = pending.rfind(b"\n") + 1 if block else len(pending)
            if not (chunk := bytes(pending[:end])).isspace() and chunk:
                yield chunk
            del pending[:end]


@kernel
def _break_between_records(text: Bytes, outer: int, state: Ints) -> None:
    """Leave line ends only between records, which lie inside `outer` brackets; blank those.

    `state` carries over to the next block: the depth, whether in a string, whether after a
    backslash, and how many outermost values have ended.
    """
    depth, is_quoted, is_escaped = state[0], state[1] > 0, state[2] > 0
    for at in range(len(text)):
        byte = text[at]
        if is_quoted:
            is_quoted = is_escaped or byte != _QUOTE
            is_escaped = not is_escaped and byte == _BACKSLASH
        elif byte == _QUOTE:
            is_quoted = True
        elif byte in _OPENERS:
            text[at] = _SPACE if depth < outer else byte
            depth += 1
        elif byte in _CLOSERS:
            depth -= 1
            state[3] += depth == 0
            text[at] = _SPACE if depth < outer else byte
        elif byte == _COMMA and depth == outer:
            text[at] = _NEWLINE
        elif byte in (_NEWLINE, _RETURN) and depth > 0:
            text[at] = _SPACE
    state[0], state[1], state[2] = depth, is_quoted, is_escaped
