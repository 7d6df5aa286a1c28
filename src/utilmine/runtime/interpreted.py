"""Running kernels as plain Python, under NUMBA_DISABLE_JIT=1, for debuggers and coverage.

Compiled code widens every integer that it reads to 64 bits, wraps what it stores, and reaches the
fields of a record as attributes. NumPy does none of that, so arguments are dressed to do it.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _dressed(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, np.asarray(value).astype(self.dtype))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


class _Record:
    def __init__(self, fields: np.void) -> None:
        vars(self)["_fields"] = fields

    def __getattr__(self, name: str) -> Any:
        return _dressed(self._fields[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._fields[name] = np.asarray(value).astype(self._fields.dtype[name])


def interpret(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(_dressed, arguments))

    return run


def _dressed(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_Array)
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(_dressed, value))
    is_narrow = isinstance(value, np.integer) and value.itemsize < 8
    return np.int64(value) if is_narrow or type(value) is int else value
