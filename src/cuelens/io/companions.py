"""The names of the files that `export` writes beside a tidy file of trials, where `read` looks for them."""

from pathlib import Path


def companion(path: Path, kind: str) -> Path:
    """The file that goes with a file of trials: ratings.csv for trials.csv, and study_ratings.csv for study.csv.

    Args:
        path: The file of trials.
        kind: "participants", "ratings", "truth" or "task".
    """
    stem = kind if path.stem == "trials" else f"{path.stem}_{kind}"
    suffix = ".toml" if kind == "task" else ".csv"
    return path.with_name(stem + suffix)
