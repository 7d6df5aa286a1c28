"""A JSON document, which is parsed whole; or JSON Lines, a batch of lines at a time."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from utilmine import limits
from utilmine.errors import InputError
from utilmine.reading.formats.objects import open_mapping, open_objects
from utilmine.reading.formats.part import Part
from utilmine.reading.request import ColumnRequest
from utilmine.reading.text import Text

_BATCH_BYTES = 1 << 21
_NEXT_VALUE = re.compile(r"\S")


def open_json(text: Text, request: ColumnRequest) -> Part:
    lines = [line.strip() for line in text.first_lines if line.strip()]
    is_lined = len(lines) > 1 and lines[0][-1] in "]}" and lines[1][0] in "[{"
    batches = (_parsed(each, is_lined, text) for each in _batches(text, is_lined))
    values = next(batches)
    if len(values) == 1 and not is_lined:
        if isinstance(document := values[0], dict):
            return open_mapping(document, request)
        if not document:
            raise InputError(f"{text.path} holds no records.")
        values = document if isinstance(document[0], list | dict) else values
    return open_objects(values, batches, request)


def _batches(text: Text, is_lined: bool) -> Iterator[bytearray]:
    pending = bytearray()
    for block in text.blocks:
        pending += block
        what, advice = "A JSON document has over {} bytes", "Save it as JSON Lines or CSV."
        limits.check(len(pending), limits.JSON_BYTES, what, advice)
        if is_lined and len(pending) >= _BATCH_BYTES and b"\n" in block:
            end = pending.rfind(b"\n")
            batch, pending = pending[:end], pending[end:]
            yield batch
    yield pending


def _parsed(content: bytearray, is_lined: bool, text: Text) -> list[Any]:
    """The values that follow each other."""
    import msgspec

    decode, values, at = json.JSONDecoder().raw_decode, [], 0
    try:
        with contextlib.suppress(ValueError, msgspec.DecodeError):
            return msgspec.json.Decoder().decode_lines(content)
        # What Python writes is not always JSON: NaN, half an emoji, or single quotes.
        if re.match(r"[\s\[{]*'", batch := content.decode()):
            lines = filter(str.strip, batch.split("\n")) if is_lined else [batch]
            return [ast.literal_eval(line.strip()) for line in lines]
        while start := _NEXT_VALUE.search(batch, at):
            value, at = decode(batch, start.start())
            values.append(value)
        return values
    except RecursionError:
        raise InputError(f"{text.path} nests its lists or records too deeply.") from None
    except (ValueError, SyntaxError, TypeError) as error:
        near = getattr(error, "doc", "")[max(0, getattr(error, "pos", 0) - 30) :][:60]
        where = f" near {near!r}" if near else ""
        raise InputError(f"{text.path} is not valid JSON{where}.") from None
