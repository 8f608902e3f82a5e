"""Writing a study as tidy files or as BIDS, so that `read` gives it back unchanged."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import tomli_w

from cuelens import __version__
from cuelens.data.study import Study, check_study
from cuelens.data.tidy import KEYS
from cuelens.errors import InputError
from cuelens.io.reading.cells import escape
from cuelens.io.reading.sources import companion
from cuelens.io.task_file import PRESETS, load_task


def csv_bytes(table: pd.DataFrame, bids: bool = False, float_format: str | None = None) -> bytes:
    """A table whose text no spreadsheet runs. Only text beyond ASCII gets the mark that tells Excel its encoding."""
    safe = table.rename(columns=escape)
    for name, column in safe.items():
        texts = [] if column.dtype.kind in "biuf" else column.dropna().unique()
        if changes := {value: escape(value) for value in texts if escape(value) != value}:
            safe[name] = column.astype(object).replace(changes)
    text = safe.to_csv(
        index=False,
        sep="\t" if bids else ",",
        na_rep="n/a" if bids else "",
        lineterminator="\n",
        float_format=float_format,
    )
    return text.encode("utf-8" if bids or text.isascii() else "utf-8-sig")


def export(study: Study, out: str | Path, *, bids: bool = False) -> list[Path]:
    """Write the tidy CSV (`out` is a .csv file or a folder), or a BIDS tree. No file is ever overwritten.

    Covariates, ratings and a task of your own go in files beside it, which `read` finds.
    """
    check_study(study)
    out = Path(out)
    return write_new(dict(_bids_files(study, out) if bids else tidy_files(study, out)))


def write_new(files: dict[Path, bytes]) -> list[Path]:
    """Write all of these files or, if any is there already with other contents, none. Empty ones must be absent."""
    try:
        for path, data in files.items():
            if path.exists() and (path.is_dir() or path.read_bytes() != data):
                raise InputError(f"{path}: is there already, and cuelens will not overwrite it. Choose another --out.")
        for path, data in files.items():
            if data:
                path.parent.mkdir(parents=True, exist_ok=True)
                partial = path.with_name(f".{path.name}.part")
                partial.write_bytes(data)
                partial.replace(path)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be written ({error.strerror}). Choose another --out.") from None
    return [path for path, data in files.items() if data]


def tidy_files(study: Study, out: Path) -> Iterator[tuple[Path, bytes]]:
    path = out if out.suffix.lower() == ".csv" else out / "trials.csv"
    yield path, csv_bytes(study.trials)
    covariates = set(study.participants) - set(study.trials)
    yield companion(path, "participants"), csv_bytes(study.participants) if covariates else b""
    yield companion(path, "ratings"), csv_bytes(study.ratings) if len(study.ratings) else b""
    yield companion(path, "task"), _task_file(study)
    if study.truth is not None:
        yield companion(path, "truth"), csv_bytes(study.truth)


def _task_file(study: Study) -> bytes:
    settings = study.task.settings()
    is_preset = study.task.name in PRESETS and settings == load_task(study.task.name).settings()
    return b"" if is_preset else tomli_w.dumps(settings).encode()


def _labels(names: pd.Series) -> dict[object, str]:
    """BIDS labels: the names themselves if all are safe in any file system, otherwise numbers."""
    texts = {name: str(name) for name in names.unique()}
    distinct = len({text.lower() for text in texts.values()}) == len(texts)
    safe = distinct and all(re.fullmatch(r"[A-Za-z0-9]{1,40}", text) for text in texts.values())
    return texts if safe else {name: f"{number:03}" for number, name in enumerate(texts, 1)}


def _bids_files(study: Study, out: Path) -> Iterator[tuple[Path, bytes]]:
    labels = {key: _labels(study.sessions[key]) for key in KEYS}
    in_the_name = [key for key in KEYS if all(str(name) == label for name, label in labels[key].items())]

    def identified(table: pd.DataFrame) -> bytes:
        ids = ("sub-" + table["participant"].map(labels["participant"])).rename("participant_id")
        return csv_bytes(pd.concat([ids, table.drop(columns={"participant"} & set(in_the_name))], axis=1), bids=True)

    description = {
        "Name": study.task.name,
        "BIDSVersion": "1.10.0",
        "GeneratedBy": [{"Name": "cuelens", "Version": __version__}],
    }
    yield out / "dataset_description.json", json.dumps(description, indent=2).encode()
    yield out / "participants.tsv", identified(study.participants)
    yield out / "phenotype" / "ratings.tsv", identified(study.ratings) if len(study.ratings) else b""
    yield out / "code" / "task.toml", _task_file(study)
    task = re.sub(r"[^A-Za-z0-9]", "", study.task.name)[:40] or "cards"
    yield out / f"task-{task}_beh.json", json.dumps({"TaskName": study.task.name}, indent=2).encode()
    sessions = list(labels["session"]) != [1]
    for (participant, session), trials in study.trials.groupby(KEYS, sort=False):
        parts = [f"sub-{labels['participant'][participant]}", *[f"ses-{labels['session'][session]}"] * sessions]
        name = "_".join([*parts, f"task-{task}", "beh.tsv"])
        yield out.joinpath(*parts, "beh", name), csv_bytes(trials.drop(columns=[*in_the_name, "group"]), bids=True)
