"""Writing a folder of results: all of it or none, and never over a file that cuelens did not write."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cuelens.errors import InputError
from cuelens.io.record import RECORD, recorded_files

PAGE = "report.html"


def check_folder(out: Path, names: Iterable[str] = (PAGE,)) -> dict[str, str]:
    """Refuse to go on if any of these files is somebody's own. Returns the earlier files that are still as written."""
    try:
        if out.exists() and not out.is_dir():
            raise InputError(f"{out}: is a file. Give --out a folder.")
        ours = _unchanged(out)
        for name in names:
            if name not in ours and ((out / name).exists() or (out / name).is_symlink()):
                raise _foreign(out / name)
    except OSError as error:
        raise _unwritable(error, out) from None
    return ours


def write_folder(out: Path, files: Iterable[tuple[str, bytes]], record: dict[str, Any]) -> None:
    """Make every file aside first. Then move them in, and move the old ones back if that fails."""
    check_folder(out)
    is_new = not out.exists()
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".cuelens-", dir=out, ignore_cleanup_errors=True) as aside:
            new, old, hashes = Path(aside, "new"), Path(aside, "old"), {}
            for name, data in files:
                _put(new / name, data)
                hashes[name] = hashlib.sha256(data).hexdigest()
            earlier = check_folder(out, hashes)
            stale = [name for name in earlier if name not in hashes and name.startswith(("tables/", "figures/"))]
            files_now = {name: digest for name, digest in earlier.items() if name not in stale} | hashes  # data stay
            for name in [*earlier, RECORD]:
                if (out / name).exists():
                    (old / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(out / name, old / name)
            # Until the last step the record owns both sets, so that a killed run can simply be repeated.
            _put(new / "both", _json(record | {"files": files_now, "earlier": earlier}))
            _put(new / RECORD, _json(record | {"files": files_now}))
            steps = [
                ("both", RECORD),
                *((name, name) for name in hashes),
                *((None, name) for name in stale),
                (RECORD, RECORD),
            ]
            _move_in(out, new, old, steps)
    except OSError as error:
        raise _unwritable(error, out) from None
    finally:
        if is_new:
            with suppress(OSError):
                out.rmdir()  # only if it is still empty


def _move_in(out: Path, new: Path, old: Path, steps: list[tuple[str | None, str]]) -> None:
    begun = []
    try:
        for source, name in steps:
            begun.append(name)
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            if source is None:
                (out / name).unlink()
            else:
                (new / source).replace(out / name)
    except BaseException:
        for name in reversed(dict.fromkeys(begun)):
            with suppress(OSError):
                if (old / name).exists():
                    (old / name).replace(out / name)
                else:
                    (out / name).unlink()
        raise


def _unchanged(out: Path) -> dict[str, str]:
    if not (out / RECORD).exists():
        return {}
    if (listed := recorded_files(out)) is None:
        raise _foreign(out / RECORD)
    inside = [(name, digest) for name, digest in listed if (out / name).resolve().is_relative_to(out.resolve())]
    return {
        name: digest
        for name, digest in inside
        if (out / name).is_file() and hashlib.sha256((out / name).read_bytes()).hexdigest() == digest
    }


def _put(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _json(record: dict[str, Any]) -> bytes:
    return json.dumps(record, indent=2, default=str).encode()


def _foreign(path: Path) -> InputError:
    return InputError(
        f"{path}: cuelens did not write this file, or it has been edited, so it will not be overwritten. Move it, "
        "or choose another --out."
    )


def _unwritable(error: OSError, out: Path) -> InputError:
    return InputError(
        f"{error.filename2 or error.filename or out}: cannot be written ({error.strerror}). Close it if it is open, "
        "or choose another --out."
    )
