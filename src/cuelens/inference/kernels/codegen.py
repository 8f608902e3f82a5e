"""Joining a learner's functions to the kernels, by the names of their arguments."""

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any

from numba import carray
from numba.np.unsafe.ndarray import to_fixed_tuple

from cuelens.data.arrays import MISSING
from cuelens.inference.kernels import learner_loops as kernels
from cuelens.inference.kernels.compiling import address, specialised
from cuelens.models.catalogue import is_built_in
from cuelens.models.learner import SIGNALS, Learner, arguments
from cuelens.models.maths import inline

_lock = Lock()


def kernel_for(name: str, learner: Learner, cards: int, state: int, tables: tuple[int, ...], width: int) -> int:
    """The address of `kernels.walk` or `kernels.play`, for this learner and these sizes. It stays valid for good."""
    with _lock:
        return _kernel_for(name, learner, cards, state, tables, width).address


@cache
def _kernel_for(name: str, learner: Learner, cards: int, state: int, tables: tuple[int, ...], width: int) -> Any:
    count = len(learner.parameters)
    constants = {"CARDS": cards, "PARAMETERS": count, "ROWS": count + 1 + state, "WIDTH": width, "TABLES": tables}
    constants["AXES"] = len(tables)
    # A user's learner can depend on anything in their script, so no cache key would be safe.
    variant = f"{learner.name}{constants}" if is_built_in(learner) else None
    return specialised(
        getattr(kernels, name), kernels.SIGNATURES[name], variant, constants | _adapters(learner, width, tables[-1])
    )


def _adapters(learner: Learner, width: int, features: int) -> dict[str, Any]:
    """The kernels' `predict` and `update`. They are written out as source, as numba cannot pass arguments by name."""
    places = {name: f"workspace[{row}, lane]" for row, name in enumerate(learner.parameters)}
    places |= {signal: f"float({signal})" for signal in SIGNALS}
    scope: dict[str, Any] = {"__name__": __name__, "carray": carray, "address": address, "as_tuple": to_fixed_tuple}
    first = len(learner.parameters) + 1
    state = f"workspace[{first}:, lane]" if width > 1 else f"carray(address(workspace), len(workspace))[{first}:]"

    def call(function: Callable[..., Any]) -> str:
        alias = f"function{len(scope)}"
        scope[alias] = _inlined(getattr(function, "py_func", function))
        passed = "".join(f", {places.get(name, name)}" for name in arguments(function))
        return f"{alias}({state}{passed})"

    fetch = [f"    features = as_tuple(tables[pattern], {features})"] * learner.asks_for("features")
    lines = [
        "def predict(workspace, lane, cards, pattern, tables):",
        *fetch,
        f"    return {call(learner.predict)}",
        "def update(workspace, cards, pattern, tables, outcome, response):",
        *fetch,
    ]
    for update in learner.updates:
        present = " and ".join(f"{signal} != {MISSING}" for signal in SIGNALS if signal in arguments(update))
        lines += [f"    if {present or True}:", f"        for lane in range({width}):", f"            {call(update)}"]
    exec("\n".join([*lines, "    return"]), scope)
    return {name: inline(scope[name]) for name in ("predict", "update")}


@cache
def _inlined(function: Callable[..., Any]) -> Any:
    """A copy is registered, because the function itself may be registered already."""
    copy = type(function)(function.__code__, function.__globals__, closure=function.__closure__)  # type: ignore
    return inline(copy)
