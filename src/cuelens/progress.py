"""Where long work says what it is doing. The command line listens; by default nobody does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Listener = Callable[[str, int | None, int | None], None]
_listeners: list[Listener] = []


def announce(activity: str, done: int | None = None, total: int | None = None) -> None:
    for listener in _listeners:
        listener(activity, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
