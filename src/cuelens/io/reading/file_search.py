"""Finding the data files that a path, a folder or a glob stands for."""

import glob
from pathlib import Path

from cuelens.io.reading.cells import natural_order
from cuelens.io.reading.formats import PARSERS
from cuelens.io.reading.problems import Code, file_error
from cuelens.io.reading.vocabulary import BIDS_FILES
from cuelens.io.record import RECORD, recorded_files

_HIDDEN = (".", "~$")  # Excel's lock files begin with ~$


def find_files(path: Path) -> list[Path]:
    """The file itself, or the data files in a folder or a glob, in natural order. None at all is an error."""
    if path.is_file():
        return [path]
    if path.is_dir():
        candidates = _bids_files(path) or _data_files(path)
    else:
        # Path.glob refuses a pattern that begins at the root.
        candidates = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    files = [file for file in candidates if file.is_file() and not file.name.startswith(_HIDDEN)]
    if not files:
        cause = "holds no data files" if path.is_dir() else "there is no such file"
        raise file_error(Code.NO_SUCH_FILE, path, f"{cause}. Check the path.")
    return sorted(files, key=lambda file: natural_order(file.as_posix()))


def _bids_files(folder: Path) -> list[Path]:
    """The tables of a BIDS tree. Empty unless some person's folder holds trials under a BIDS name."""
    if not any(entry.is_dir() for entry in folder.glob("sub-*")):
        return []
    files = [file for pattern in BIDS_FILES for file in folder.glob(pattern)]
    return files if any(file.name.startswith("sub-") for file in files) else []


def _data_files(folder: Path, report_files: frozenset[Path] = frozenset()) -> list[Path]:
    """Every table and task file in a folder and below, except those of a report that was saved among them."""
    if (folder / RECORD).is_file():
        recorded = [folder / name for name, _ in recorded_files(folder) or []]
        report_files |= {folder / RECORD, *recorded}
    files = []
    for entry in folder.iterdir():
        if entry.is_dir() and not entry.is_symlink() and not entry.name.startswith("."):
            files += _data_files(entry, report_files)
        elif entry not in report_files and _is_data_file(entry):
            files.append(entry)
    return files


def _is_data_file(path: Path) -> bool:
    return path.suffix.lower() in PARSERS or path.name.rpartition("_")[2] == "task.toml"
