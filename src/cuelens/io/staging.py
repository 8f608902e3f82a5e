"""The hidden folder in which files wait until all of them are made, and clearing away those of killed runs."""

import re
import secrets
import shutil
import socket
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

_NAME = re.compile(r"\.cuelens-(?P<computer>[0-9a-f]{8})-[0-9a-f]{16}")
_LOCK = "lock"  # held for as long as the run lives
_FILES = "files"  # made once the lock is held
_SECONDS_TO_LOCK = 2  # a run takes about a millisecond from making its folder to locking it
_SECONDS_TO_SAVE = 24 * 60 * 60  # far longer than the largest report needs


def staging_name() -> str:
    """A name for a staging folder that no other run will choose."""
    return f".cuelens-{_this_computer()}-{secrets.token_hex(8)}"


@contextmanager
def staging_folder(destination: Path) -> Iterator[Path]:
    """An empty folder that is removed on leaving. Those that killed runs left in `destination` are removed first.

    Args:
        destination: Where the files will go. The staging folder lies inside it, so that a move is only a renaming.
    """
    _remove_abandoned(destination)
    staging = destination / staging_name()
    try:
        # Not `tempfile`: on Windows its folders are for their owner alone, and so is every file that is moved out.
        staging.mkdir(parents=True)
        with _try_lock(staging):
            (staging / _FILES).mkdir()
            yield staging / _FILES
    finally:
        _remove(staging)


@contextmanager
def _try_lock(staging: Path) -> Iterator[bool]:
    """Hold a staging folder's lock if it is free, and say whether it was.

    The system frees a lock when its process dies, and SQLite's is the one that Python has on every system. On a
    drive without locks it is never free: files are still written, and no folder is taken for abandoned.
    """
    with ExitStack() as held:
        try:
            connection = held.enter_context(closing(sqlite3.connect(staging / _LOCK, timeout=0)))
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            is_free = True
        except sqlite3.Error:
            is_free = False
        yield is_free


def _remove_abandoned(destination: Path) -> None:
    for staging in destination.glob(".cuelens-*"):
        with suppress(OSError):  # another run may be removing it too
            if _is_abandoned(staging):
                _remove(staging)


def _is_abandoned(staging: Path) -> bool:
    """Whether this is a staging folder whose run is certainly over."""
    name = _NAME.fullmatch(staging.name)
    if name is None or staging.is_symlink():
        return False
    age = time.time() - staging.stat().st_mtime
    # A shared drive does not always pass a lock on to other computers.
    if name["computer"] != _this_computer() and age < _SECONDS_TO_SAVE:
        return False
    if not (staging / _FILES).exists() and age < _SECONDS_TO_LOCK:
        return False
    with _try_lock(staging) as is_free:
        return is_free


def _remove(staging: Path) -> None:
    shutil.rmtree(staging / _FILES, ignore_errors=True)
    with suppress(OSError):
        (staging / _LOCK).unlink(missing_ok=True)
        staging.rmdir()


def _this_computer() -> str:
    return f"{zlib.crc32(socket.gethostname().encode()):08x}"
