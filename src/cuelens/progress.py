"""Where long work says what it is doing. The command line listens; by default nobody does."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Listener = Callable[[bool, str, int | None, int | None], None]  # whether it is a stage, then as in `announce`
_listeners: list[Listener] = []


def announce(activity: str, done: int | None = None, total: int | None = None) -> None:
    """A step of the work. Counts from worker threads are dropped, since the thread that started them counts for all."""
    if done is None or threading.current_thread() is threading.main_thread():
        for listener in _listeners:
            listener(False, activity, done, total)


def stage(name: str, done: int, total: int) -> None:
    """One of the large parts of a job, within which steps are announced."""
    for listener in _listeners:
        listener(True, name, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
