"""Writing several files so that either all of them arrive or nothing changes.

Every file is first made in a staging folder, and only then moved into place. What may be replaced is the caller's
policy: `write_new` replaces nothing, and `report/folder.py` replaces only its own earlier files.
"""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from cuelens.errors import InputError
from cuelens.io.staging import staging_folder, staging_name

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # a full disk, a full quota, a limit on a file's size


class Change(NamedTuple):
    """What is to happen at one path.

    Attributes:
        path: The file to write or to delete.
        staged: Where its new contents wait, or None to delete it.
    """

    path: Path
    staged: Path | None


class Transaction:
    """Changes to files that are made together. Get one from `transaction`."""

    def __init__(self, staging: Path) -> None:
        self._unused_paths = (staging / str(number) for number in count())

    def stage(self, path: Path, contents: bytes) -> Change:
        """Write the contents aside. `path` is untouched until the change is committed."""
        staged = next(self._unused_paths)
        with explaining_failure(path):
            staged.write_bytes(contents)
        return Change(path, staged)

    def commit(self, changes: Sequence[Change]) -> None:
        """Make the changes in order. If one fails or is interrupted, undo those before it."""
        backups = {change.path: self._back_up(change.path) for change in changes}
        with ExitStack() as undo:
            for path, staged in changes:
                with explaining_failure(path):
                    undo.callback(_remove_if_empty, _missing_folders(path.parent))
                    if path in backups:  # a path that changes twice is restored once
                        undo.callback(_restore, path, backups.pop(path))
                    if staged is None:
                        path.unlink()
                    else:
                        path.parent.mkdir(parents=True, exist_ok=True)
                        staged.replace(path)
            undo.pop_all()  # all went well

    def _back_up(self, path: Path) -> Path | None:
        """A copy of the file, if there is one. The file itself stays, in case the run is killed."""
        with explaining_failure(path):
            if not path.exists():
                return None
            backup = next(self._unused_paths)
            shutil.copy2(path, backup)
        return backup


@contextmanager
def transaction(folder: Path) -> Iterator[Transaction]:
    """Begin to change files in a folder. After a failure nothing is left, not even the folder if it is new."""
    with ExitStack() as tidy_up:
        with explaining_failure(folder):
            tidy_up.callback(_remove_if_empty, _missing_folders(folder))
            staging = tidy_up.enter_context(staging_folder(folder))
        yield Transaction(staging)


def write_new(files: Mapping[Path, bytes | None]) -> list[Path]:
    """Write all of these files or none, and overwrite nothing. A file that has these very contents is left as it is.

    Args:
        files: Each file's contents. None marks a file that must not be there, as it would be read with the others.

    Returns:
        The paths that have contents.
    """
    wanted = {path: contents for path, contents in files.items() if contents is not None}
    folder = Path(os.path.commonpath([path.parent for path in files]))
    with transaction(folder) as writing:
        changes = [writing.stage(path, contents) for path, contents in wanted.items()]
        for path, contents in files.items():
            _refuse_to_overwrite(path, contents)
        # The first file is the main one. It goes in last, so that a killed run cannot leave it without the others.
        writing.commit([change for change in reversed(changes) if not change.path.exists()])
    return list(wanted)


def check_writable(out: Path) -> None:
    """Refuse a file or a folder that could not be written, before any work is spent on it. Nothing is left behind."""
    with explaining_failure(out):
        folder = out if out.is_dir() else out.parent
        while not folder.exists() and folder != folder.parent:
            folder = folder.parent
        # Only trying tells: `os.access` knows nothing of Windows' permissions, or of those of a shared drive.
        probe = folder / staging_name()
        probe.mkdir()
        probe.rmdir()


@contextmanager
def explaining_failure(path: Path) -> Iterator[None]:
    """Turn the system's error into one that names the user's own path, the cause and the remedy."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            remedy = "Free some space, or choose another --out."
        elif isinstance(error, PermissionError) and os.path.isfile(path):  # noqa: PTH113 (this one never raises)
            remedy = "Close it if it is open, or choose another --out."
        else:
            remedy = "Choose another --out."
        raise InputError(f"{path}: cannot be written ({error.strerror or error}). {remedy}") from None


def _refuse_to_overwrite(path: Path, contents: bytes | None) -> None:
    with explaining_failure(path):
        is_the_same = path.is_file() and path.read_bytes() == (contents or b"")
    if os.path.lexists(path) and not is_the_same:
        raise InputError(f"{path}: is there already, and cuelens will not overwrite it. Choose another --out.")


def _restore(path: Path, backup: Path | None) -> None:
    with suppress(OSError):  # restore the others, and report the error that began it
        if backup is None:
            path.unlink()
        else:
            backup.replace(path)


def _missing_folders(folder: Path) -> list[Path]:
    """The folders that making this one would create, deepest first."""
    return list(takewhile(lambda path: not path.exists(), [folder, *folder.parents]))


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
