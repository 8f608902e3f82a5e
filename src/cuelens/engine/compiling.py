"""Compiling with numba, with a disk cache that cannot go stale."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event
from numba.extending import intrinsic

from cuelens import progress
from cuelens.models.maths import COMPILE_OPTIONS


def compiled(function: Callable[..., Any], variant: str | None = "", **constants: Any) -> Any:
    """Compile `function` on first call, releasing the GIL, with `constants` in place of its module's names.

    numba notices a change only in a function's own file, so the cache is also named after the source of everything
    that a kernel can call, and after `variant`, which must identify the constants. None keeps it off the disk.
    """
    copy = FunctionType(function.__code__, function.__globals__ | constants if constants else function.__globals__)
    key = hashlib.sha256(f"{_source_digest()}{variant}".encode()).hexdigest()[:12]
    copy.__qualname__ = f"{function.__name__}_{key}"
    kernel = numba.njit(copy, nogil=True, **COMPILE_OPTIONS)
    if variant is not None:
        with suppress(RuntimeError):  # raised where no folder is writable
            kernel.enable_caching()
    return kernel


@cache
def _source_digest() -> str:
    package = Path(__file__).parent.parent
    files = sorted(path for folder in ("engine", "models") for path in (package / folder).glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in [*files, package / "study.py"])).hexdigest()


@intrinsic
def address(context: Any, array: Any) -> Any:
    """An array's data, for `carray`. Views of that have a constant shape and no reference count to slow a loop."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return numba.types.CPointer(array.dtype)(array), generate


class _AnnounceCompiling(event.Listener):
    def on_start(self, started: event.Event) -> None:
        progress.announce("compiling, which happens once")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _AnnounceCompiling())
