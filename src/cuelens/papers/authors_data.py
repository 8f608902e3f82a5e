"""The trials of Speekenbrink, Channon and Shanks (2008), which Maarten Speekenbrink published in mcplR (GPL ≥ 2)."""

from pathlib import Path

from cuelens.data.study import Study
from cuelens.errors import InputError
from cuelens.io.reading.mapping import FileMapping
from cuelens.io.reading.read import open_sources, read

URL = "https://raw.githubusercontent.com/r-forge/mcplr/4fe8068e83877aae84b89df33dcbd129973a314c/pkg/data/WPT.rda"
SHA256 = "561b949d481dc2afb60ab3113e9d0ea68eaa115cdde2d19c2f665615bba1f386"
_MAPPING = {"columns": {"outcome": "y", "response": "r"}, "group_letters": 1, "group": {"A": "amnesic", "C": "control"}}


def read_published(path: str | Path | None = None) -> Study:
    """The authors' WPT.rda, downloaded if there is no `path`, or any other file of trials."""
    path = Path(path) if path is not None else download(URL, SHA256)
    is_authors = path.suffix.lower() in (".rda", ".rdata") and any(
        "r" in sheet.header for sheet in open_sources(path, FileMapping()).tables["trials"]
    )
    return read(path, mapping=_MAPPING if is_authors else None)


def download(url: str, sha256: str) -> Path:
    """Fetch the file once into the user's cache, and check its hash."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(
            pooch.retrieve(
                url, sha256, "WPT.rda", pooch.os_cache("cuelens"), downloader=pooch.HTTPDownloader(timeout=20)
            )
        )
    except (OSError, ValueError) as error:
        cause = (
            "it is not the published file: its hash differs"
            if "hash" in str(error)
            else "it could not be fetched and saved"
        )
        raise InputError(
            f"{url}: {cause}. Download WPT.rda from that address on another computer, and pass it with --data WPT.rda."
        ) from None
