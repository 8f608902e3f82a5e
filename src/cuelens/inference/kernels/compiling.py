"""The ways to compile a function with numba, and the pointers by which kernels call each other.

| to make | use |
| --- | --- |
| a kernel that Python calls | `@compiled` |
| a function that kernels call | `@helper`, or `@bare_helper` if it makes no array |
| a small function that must be part of its caller's loop | `@inline`, from `models.maths` |
| a copy of a loop for one learner | `specialised`, and `call_at` to call it |
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba.core import event
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from cuelens import progress
from cuelens.inference.kernels.disk_cache import cache_name, enable_disk_cache
from cuelens.models.maths import COMPILE_OPTIONS


def compiled(function: Callable[..., Any]) -> Any:
    """A kernel that releases the GIL. Its first call compiles it, or loads it from the disk."""
    copy = FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = cache_name(function.__name__)
    kernel = numba.njit(copy, nogil=True, no_cfunc_wrapper=True, **COMPILE_OPTIONS)
    enable_disk_cache(kernel, copy)
    return kernel


def helper(function: Callable[..., Any]) -> Any:
    """A function that only compiled code may call, and that is cached as part of its callers."""
    return numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **COMPILE_OPTIONS)


def bare_helper(function: Callable[..., Any]) -> Any:
    """A `helper` that neither makes nor returns an array. It counts no references, and so compiles faster."""
    return numba.njit(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **COMPILE_OPTIONS)


def specialised(function: Callable[..., Any], signature: Any, constants: dict[str, Any], variant: str | None) -> Any:
    """Compile a copy of a function at once, with other values for some of its module's names.

    Args:
        function: The template. It must return an integer.
        signature: Its numba signature.
        constants: The values, by name.
        variant: Text that identifies those values in the disk cache. None keeps the copy off the disk.

    Returns:
        The compiled copy. Its `address` is for `call_at`, and is valid as long as the copy is kept.
    """
    copy = FunctionType(function.__code__, function.__globals__ | constants)
    kernel = CFunc(copy, (signature.args, signature.return_type), locals={}, options=dict(COMPILE_OPTIONS))
    if variant is not None:
        copy.__qualname__ = cache_name(function.__name__, variant)
        enable_disk_cache(kernel, copy)
    kernel.compile()
    return kernel


@intrinsic
def address(typing_context: Any, array: Any) -> Any:
    """In compiled code, `address(array)` is a pointer to the data of a contiguous array.

    A `numba.carray` of that pointer can have a constant shape, and has no reference count to slow a loop.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return numba.types.CPointer(array.dtype)(array), generate


@intrinsic
def call_at(typing_context: Any, function_address: Any, arguments: Any) -> Any:
    """In compiled code, `call_at(function_address, arguments)` calls a `specialised` function.

    Nothing checks the tuple of arguments: their types must be exactly those of its signature.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address_value, tuple_value = values
        passed = [builder.extract_value(tuple_value, index) for index in range(len(arguments))]
        function_type = ir.FunctionType(ir.IntType(64), [value.type for value in passed])
        return builder.call(builder.inttoptr(address_value, function_type.as_pointer()), passed)

    return numba.types.int64(function_address, arguments), generate


class _AnnounceCompiling(event.Listener):
    """Tells the user why the first run is slow."""

    def on_start(self, started: event.Event) -> None:
        progress.announce("compiling, which happens once")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _AnnounceCompiling())
