"""Keeping kernels' machine code on disk, in place of Numba's own files.

Numba's cache notices edits to a kernel's own file only, and trusts whatever it reads back. Here a
file is named by a digest of all that its kernel depends on, and carries a checksum.

This builds on private parts of Numba, which is why its version is capped.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import secrets
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_CHECKSUM_BYTES = 4


class KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first load its whole compiler, which takes a third of a small job's time."""
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        code = content[_CHECKSUM_BYTES:]
        if not code or content[:_CHECKSUM_BYTES] != _checksum(code):
            return None  # The file is damaged. The kernel compiles again, and replaces it.
        return self._impl.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        code, path = dumps(self._impl.reduce(compiled)), self._path(signature, compiled.codegen)
        draft = path.with_suffix(f".{secrets.token_hex(6)}")
        with contextlib.suppress(OSError):  # A full disk need not stop the job.
            try:
                draft.write_bytes(_checksum(code) + code)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._py_func
        facts = [_toolchain(), codegen.magic_tuple(), *map(_describe_type, signature)]
        facts += dependencies(function, set())
        digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
        module = function.__module__.rpartition(".")[2]
        return Path(self.cache_path, f"{module}.{function.__name__}.{digest}.kernel")


def dependencies(value: Any, seen: set[int]) -> Iterator[object]:
    """What compiled code takes from a value: for a function, its code and every global it names."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        yield value.__module__, value.__qualname__, value.__defaults__
        if id(value) not in seen:
            seen.add(id(value))
            yield from _code_dependencies(value.__code__, value.__globals__, seen)
    elif isinstance(value, type):
        yield value.__module__, value.__qualname__, getattr(value, "_fields", None)
    elif isinstance(value, np.ndarray):
        yield value.dtype.descr, value.shape, value.tobytes()
    elif isinstance(value, int | float | str | bytes | tuple | np.generic | np.dtype):
        yield repr(value)


def _code_dependencies(code: CodeType, scope: dict[str, Any], seen: set[int]) -> Iterator[object]:
    yield code.co_code, code.co_names, code.co_argcount
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_dependencies(constant, scope, seen)
        else:
            yield repr(constant)
    named = [scope[name] for name in code.co_names if name in scope]
    for value in named:
        if isinstance(value, ModuleType) and value.__name__.startswith("utilmine."):
            members = (vars(value).get(name) for name in code.co_names)
            named += [member for member in members if not isinstance(member, ModuleType)]
        yield from dependencies(value, seen)


def _describe_type(kind: Any) -> object:
    """The name of a named tuple's type leaves out which field is which."""
    return (
        str(kind),
        getattr(kind, "fields", None),
        [*map(_describe_type, getattr(kind, "types", ()))],
    )


@functools.cache
def _toolchain() -> object:
    """The versions and settings, and `jit.py`, which holds the options and the intrinsics."""
    jit = Path(__file__).with_name("jit.py").read_bytes()
    settings = numba.config.BOUNDSCHECK, os.environ.get("NUMBA_OPT")
    return sys.version_info[:2], numba.__version__, np.__version__, settings, zlib.crc32(jit)


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code).to_bytes(_CHECKSUM_BYTES)
