"""Patterns into text, with no Python object for any of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.data.patterns import SAME_STEP, PatternArrays
from utilmine.kernels import Bytes, Ints, Records, helper, kernel, record, signed, unsigned

Words = NDArray[np.uint64]

_LABEL = record(start="u4", width="u4")
_UTILITY_MARK = int.from_bytes(b" #UTIL: ", "little")
_LINE_END_BYTES = 48
_NEWLINE, _POINT, _ZERO, _MINUS = b"\n.0-"
_POWERS = 10 ** np.arange(19, dtype=np.uint64)


class Labels(NamedTuple):
    """Each item's text, followed by the joiner, in a form that is copied 8 bytes at a time."""

    places: Records
    words: Words
    joiner_width: int
    step_joiner: int  # As a word. It takes the joiner's place between steps.
    step_joiner_width: int
    widest: int

    @classmethod
    def of(cls, labels: list[str], joiner: str, step_joiner: str) -> "Labels":
        """Labels must be free of line breaks. Itemsets have an empty step joiner."""
        text = np.frombuffer(("\n".join(labels) + "\n").encode(), np.uint8)
        widths = np.diff(np.flatnonzero(text == _NEWLINE), prepend=-1) - 1 + len(joiner)
        places = np.empty(len(labels), _LABEL)
        places["start"], places["width"] = widths.cumsum() - widths, widths
        joined = np.frombuffer(bytearray((joiner.join(labels) + joiner).encode() + bytes(8)), "u1")
        step_word = int.from_bytes(step_joiner.encode(), "little")
        widest = int(widths.max()) + len(step_joiner)
        return cls(places, _as_words(joined), len(joiner), step_word, len(step_joiner), widest)


def _as_words(text: Bytes) -> Words:
    """A view in which word `i` is the 8 bytes from byte `i` on."""
    return np.ndarray(len(text) - 7, np.uint64, text, strides=1)


def spell(patterns: PatternArrays, labels: Labels, spmf_scale: int = -1) -> tuple[Bytes, Ints]:
    """The patterns' text and its offsets. Given a scale, each becomes an SPMF `#UTIL:` line."""
    size = len(patterns.tokens) * labels.widest
    if labels.widest > 16:  # Adding up is slower, but one long name must not reserve gigabytes.
        widths = labels.places["width"][patterns.tokens & (SAME_STEP - 1)]
        size = int(widths.sum()) + len(widths) * labels.step_joiner_width
    text = np.empty(size + _LINE_END_BYTES * (patterns.size + 1), np.uint8)
    offsets = np.empty(patterns.size + 1, np.int64)
    _spell(patterns, labels, spmf_scale, text, _as_words(text), offsets)
    return text[: offsets[-1]], offsets


@kernel
def _spell(
    patterns: PatternArrays, labels: Labels, scale: int, text: Bytes, words: Words, offsets: Ints
) -> None:
    at = offsets[0] = 0
    for row in range(len(patterns.utilities)):
        for token in patterns.tokens[patterns.offsets[row] : patterns.offsets[row + 1]]:
            if labels.step_joiner_width and token < SAME_STEP and at > offsets[row]:
                at = _end_step(labels, words, at)
            label = labels.places[token & (SAME_STEP - 1)]
            start, width = label.start, signed(label.width)
            words[unsigned(at)] = labels.words[start]
            done = 8
            while done < width:
                words[at + done] = labels.words[start + done]
                done += 8
            at += width
        if labels.step_joiner_width and scale >= 0:
            at = _end_step(labels, words, at)
        at -= labels.joiner_width
        if scale >= 0:
            words[at] = _UTILITY_MARK
            at = _write_decimal(text, at + 8, patterns.utilities[row], scale) + 1
            text[at - 1] = _NEWLINE
        offsets[row + 1] = at


@helper
def _end_step(labels: Labels, words: Words, at: int) -> int:
    words[at - labels.joiner_width] = labels.step_joiner
    return at - labels.joiner_width + labels.step_joiner_width


@helper
def _write_decimal(text: Bytes, at: int, units: int, scale: int) -> int:
    """Write an amount; return its end."""
    text[at] = _MINUS
    at += units < 0
    left, ten, digits = np.uint64(abs(units)), np.uint64(10), scale + 1
    while digits < len(_POWERS) and left >= _POWERS[digits]:
        digits += 1
    end = place = at + digits + (scale > 0)
    for written in range(digits):
        if written == scale > 0:
            place -= 1
            text[place] = _POINT
        place -= 1
        text[unsigned(place)] = np.uint64(_ZERO) + left % ten
        left //= ten
    return end
