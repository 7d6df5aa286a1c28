"""How functions are compiled, and the array types that they take.

Compiled code here never allocates: Python hands it every buffer. That lets Numba's reference
counting be switched off, which would otherwise cost more than a small node of a search.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

from utilmine.runtime.cache import KernelCache

Bytes: TypeAlias = NDArray[np.uint8]
Codes: TypeAlias = NDArray[np.uint32]
Ints: TypeAlias = NDArray[np.int64]
Marks: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
# Compiled code reads the fields of a structured array as attributes, which mypy cannot follow.
Records: TypeAlias = Any
Record: TypeAlias = Any

Function = TypeVar("Function", bound=Callable[..., Any])

_IS_COMPILED = not numba.config.DISABLE_JIT
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# Numba makes unsigned differences wrap and mixed sums floats, so kernels convert with `signed`.
# A signed index is tested for being negative on every use; an `unsigned` one is not.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uintp if _IS_COMPILED else np.int64)


def record(**fields: str) -> np.dtype[np.void]:
    """Declare a structured type, as in `record(utility="i8", item="u4")`."""
    return np.dtype(list(fields.items()), align=True)


def helper(function: Function) -> Function:
    """Let kernels call a function, which is compiled into them."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    if not _IS_COMPILED:
        from utilmine.runtime.interpreted import interpret

        return cast(Function, interpret(function))
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile on every run.
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


@contextlib.contextmanager
def on_compiling(
    start: Callable[[], None], end: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Within the block, call these before and after any kernel is compiled."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            start()

        def on_end(self, _: object) -> None:
            end()

    with event.install_listener("numba:compile", Listener()):
        yield


def _instruction(typing: Callable[..., Any]) -> Callable[[Function], Function]:
    """In kernels, put one machine instruction in place of a function."""
    return lambda plain: intrinsic(typing) if _IS_COMPILED else plain


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, arguments[1:]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # Read, keep, data.

    return numba.void(array, numba.intp), emit


def _ctpop(_: Any, word: Any) -> Any:
    return word(word), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


def _cttz(_: Any, word: Any) -> Any:
    return word(word), lambda _, builder, __, values: builder.cttz(values[0], cgutils.false_bit)


@_instruction(_prefetch)
def prefetch(array: Any, index: int) -> None:
    """Start loading an element into the processor's cache. Any index is harmless."""


@_instruction(_ctpop)
def count_bits(word: int) -> int:
    return (int(word) % 2**64).bit_count()


@_instruction(_cttz)
def trailing_zeros(word: int) -> int:
    """The place of the lowest bit that is set."""
    return count_bits((int(word) & -int(word)) - 1)
