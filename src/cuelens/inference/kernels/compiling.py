"""Compiling with numba, with a disk cache that cannot go stale."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba.core import event
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from cuelens import progress
from cuelens.models.maths import COMPILE_OPTIONS


def compiled(function: Callable[..., Any]) -> Any:
    """Compile `function` on first call. It releases the GIL."""
    kernel = numba.njit(_keyed(function, "", {}), nogil=True, no_cfunc_wrapper=True, **COMPILE_OPTIONS)
    with suppress(RuntimeError):  # raised where no folder is writable
        kernel.enable_caching()
    return kernel


def helper(function: Callable[..., Any]) -> Any:
    """A function that only compiled code calls, and that is cached as part of its callers."""
    return numba.njit(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **COMPILE_OPTIONS)


def specialised(function: Callable[..., Any], signature: Any, variant: str | None, constants: dict[str, Any]) -> Any:
    """Compile `function` now, for `call_at`, with `constants` in place of its module's names.

    `variant` must identify the constants. None keeps the result off the disk.
    """
    kernel = CFunc(
        _keyed(function, variant, constants), (signature.args, signature.return_type), {}, dict(COMPILE_OPTIONS)
    )
    if variant is not None:
        with suppress(RuntimeError):
            kernel.enable_caching()
    kernel.compile()
    return kernel


def _keyed(function: Callable[..., Any], variant: str | None, constants: dict[str, Any]) -> FunctionType:
    """numba notices a change only in a function's own file, so the copy is named after all that it can call."""
    copy = FunctionType(function.__code__, function.__globals__ | constants if constants else function.__globals__)
    copy.__qualname__ = (
        f"{function.__name__}_{hashlib.sha256(f'{_source_digest()}{variant}'.encode()).hexdigest()[:12]}"
    )
    return copy


@cache
def _source_digest() -> str:
    package = Path(__file__).parents[2]
    files = sorted(path for folder in ("inference", "models") for path in (package / folder).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in [*files, package / "data" / "arrays.py"])).hexdigest()


@intrinsic
def address(context: Any, array: Any) -> Any:
    """A pointer to an array's data. A `carray` of it has a constant shape, and no reference count to slow a loop."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return numba.types.CPointer(array.dtype)(array), generate


@intrinsic
def call_at(context: Any, where: Any, arguments: Any) -> Any:
    """Call the `specialised` function at an address with a tuple of arguments. It returns a whole number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        passed = [builder.extract_value(values[1], place) for place in range(len(arguments))]
        kind = ir.FunctionType(ir.IntType(64), [each.type for each in passed])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), passed)

    return numba.types.int64(where, arguments), generate


class _AnnounceCompiling(event.Listener):
    def on_start(self, started: event.Event) -> None:
        progress.announce("compiling, which happens once")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _AnnounceCompiling())
