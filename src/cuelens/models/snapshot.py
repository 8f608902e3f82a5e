"""A private copy of a user's learner, with the present values of what its functions refer to.

numba builds the values of globals and closures into the code that it compiles, and it compiles a
function only once. So whenever those values differ, a learner gets copies of its functions that
numba has never seen. The copies keep their values, so a trace that is compiled later matches its fit.
"""

import builtins
import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from types import CellType, CodeType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from cuelens.models.learner import Learner


def snapshot(learner: Learner) -> Learner:
    """The learner as it is at this moment. It is the same object until the `fingerprint` changes."""
    return _copy_learner(learner, fingerprint(learner))


def fingerprint(learner: Learner) -> str:
    """A hash of the values that a learner's functions refer to, also by way of `numba.njit` helpers."""
    digest = hashlib.sha256()
    seen: set[Any] = set()
    for function in (learner.predict, *learner.updates):
        for value in _values_reached(function, seen):
            if isinstance(value, np.ndarray):
                digest.update(value.tobytes())  # its repr leaves out digits and elements
            digest.update(repr(value).encode())
    return digest.hexdigest()


def _values_reached(function: Any, seen: set[Any]) -> Iterator[Any]:
    """What identifies a function's code, the values that it refers to, and the same for its helpers."""
    if function in seen:
        return
    seen.add(function)
    plain = _plain(function)
    yield hash(plain.__code__)
    closure = [cell.cell_contents for cell in plain.__closure__ or ()]
    for value in (*_globals_used(plain).values(), *closure):
        yield value
        if is_jitted(value):
            yield from _values_reached(value, seen)


@cache
def _copy_learner(learner: Learner, fingerprint: str) -> Learner:
    copier = _Copier()
    predict = copier.copy_function(learner.predict)
    updates = [copier.copy_function(update) for update in learner.updates]
    return replace(learner, predict=predict, update=updates)


class _Copier:
    """Copies functions, with the arrays and the `numba.njit` helpers that they refer to."""

    def __init__(self) -> None:
        self._helpers: dict[Any, Any] = {}  # each helper's copy, so that one that calls itself is copied once

    def copy_function(self, function: Any) -> FunctionType:
        """A plain Python copy of a function, which may be a jitted one."""
        copy = _empty_copy(_plain(function))
        self._fill(copy, _plain(function))
        return copy

    def _fill(self, copy: FunctionType, original: FunctionType) -> None:
        """Give the copy the present values of the original's globals and closure."""
        for name, value in _globals_used(original).items():
            copy.__globals__[name] = self._copy_value(value)
        for cell, original_cell in zip(copy.__closure__ or (), original.__closure__ or ()):
            cell.cell_contents = self._copy_value(original_cell.cell_contents)

    def _copy_value(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.copy()
        if is_jitted(value):
            return self._copy_helper(value)
        return value

    def _copy_helper(self, helper: Any) -> Any:
        if helper not in self._helpers:
            function = _empty_copy(helper.py_func)
            copy = numba.jit(function, locals=helper.locals, **helper.targetoptions)
            self._helpers[helper] = copy
            self._fill(function, helper.py_func)
            if not helper._can_compile:  # it was given signatures, which convert its arguments and result
                for signature in helper.nopython_signatures:
                    copy.compile(signature)
                copy.disable_compile()
        return self._helpers[helper]


def _plain(function: Any) -> FunctionType:
    """The Python function behind one that may be jitted."""
    return function.py_func if is_jitted(function) else function


def _empty_copy(function: FunctionType) -> FunctionType:
    """The same code, with globals and a closure of its own that are yet to be filled."""
    cells = tuple(CellType() for _ in function.__code__.co_freevars)
    scope = {"__name__": function.__module__, "__builtins__": builtins}
    return FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)


def _globals_used(function: FunctionType) -> dict[str, Any]:
    """The globals that a function names, in alphabetical order."""
    names = _names_in(function.__code__) & function.__globals__.keys()
    return {name: function.__globals__[name] for name in sorted(names)}


def _names_in(code: CodeType) -> set[str]:
    """The names that some code looks up, with those of its inner functions and comprehensions."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _names_in(constant)
    return names
