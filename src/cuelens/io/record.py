"""The record in a report's folder, which lists the files that cuelens wrote there.

A later report replaces only those files, and the reader does not mistake them for data.
"""

import json
from pathlib import Path

RECORD = "cuelens.json"


def recorded_files(folder: Path) -> list[tuple[str, str]] | None:
    """The files that the record in a folder lists.

    Args:
        folder: A folder that has a record.

    Returns:
        Each file's path within the folder, and its SHA-256. A run that was killed while saving lists the earlier
        report's files too, so a path can appear twice. None if the record is some other file of that name.
    """
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return [*record["files"].items(), *record.get("earlier", {}).items()]
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
