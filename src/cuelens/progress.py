"""Where long work says what it is doing. The command line listens; by default nobody does.

A job has *stages*, such as the sections of a report, and within a stage it announces *steps*.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Listener(Protocol):
    """A function that is told of each stage and step. `done` and `total` are None if the work cannot be counted."""

    def __call__(self, is_stage: bool, activity: str, done: int | None, total: int | None, /) -> None: ...


_listeners: list[Listener] = []


def announce(activity: str, done: int | None = None, total: int | None = None) -> None:
    """Tell the listeners of a step.

    Args:
        activity: What is being done, as in "comparing models".
        done: How many of its parts are finished, if they can be counted.
        total: How many parts it has.
    """
    in_worker = threading.current_thread() is not threading.main_thread()
    if in_worker and done is not None:
        return  # the thread that started the workers counts for them all
    for listener in _listeners:
        listener(False, activity, done, total)


def stage(name: str, done: int, total: int) -> None:
    """Tell the listeners that a stage begins, with `done` of the job's `total` stages behind it."""
    for listener in _listeners:
        listener(True, name, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Pass all progress to a listener while the block runs."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
