"""Opening each kind of file as plain tables. Libraries do the parsing."""

import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from cuelens.errors import InputError
from cuelens.io.reading.cells import Cells, as_text
from cuelens.io.reading.vocabulary import Software, is_usual, recognise_software

TEXT = (".csv", ".tsv", ".txt", ".dat", ".iqdat", ".tab")
EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*TEXT, *EXCEL, ".rda", ".rdata", ".rds", ".sav", ".json")
_HEAD = 40  # rows in which to look for the header


@dataclass
class Sheet:
    """One table as it was saved. Its index holds the row numbers that its owner would see."""

    file: str
    frame: pd.DataFrame
    tab: str = ""  # of a file that holds several tables
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.file}, sheet {self.tab!r}" if self.tab else self.file

    @cached_property
    def header(self) -> tuple[str, ...]:
        return tuple(self.frame.columns)

    @cached_property
    def software(self) -> Software:
        return recognise_software(self.header, self.file)


def open_file(path: Path, data: bytes, expected: Sequence[str] = ()) -> list[Sheet]:
    """The tables in a file. Columns in `expected` help to find the header."""
    parsers: dict[str, Callable[..., Iterator[Sheet]]] = dict.fromkeys(EXCEL, _excel)
    parsers |= {".rda": _r, ".rdata": _r, ".rds": _r, ".sav": _spss, ".json": _json}
    try:
        sheets = (
            list(parsers.get(path.suffix.lower(), _delimited)(path, data, expected))
            if data and not data.isspace()
            else []
        )
    except Exception as error:  # each library has its own errors
        cause = str(error).strip() or type(error).__name__
        raise InputError(f"{path}: cannot be read ({cause}). Mend it, or save it again as CSV or Excel.") from None
    if len(sheets) == 1:
        sheets[0].tab = ""
    return sheets


def from_frame(file: str, frame: pd.DataFrame, tab: str = "") -> Sheet:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return _sheet(file, tab, list(frame.columns), frame, 1)


def _sheet(file: str, tab: str, header: Sequence[Any], body: pd.DataFrame, first_row: int) -> Sheet:
    """Name the columns, and leave out those without a name and any small table beside the main one."""
    names = [as_text(name) for name in header] + [""] * (body.shape[1] - len(header))
    kept: dict[str, int] = {}
    aside, past_a_gap = [], False
    for place, name in enumerate(names):
        filled = np.mean(Cells.of(body.iloc[:, place]).map(bool)) if len(body) and (past_a_gap or not name) else 1
        if name and filled > 0.5:
            kept[name + " " * sum(other.rstrip() == name for other in kept)] = place  # a repeated name gains a space
        elif filled:
            aside.append(name or f"number {place + 1}")
        past_a_gap |= bool(kept) and not name
    frame = body.iloc[:, list(kept.values())].set_axis(list(kept), axis=1)
    notes = [f"Columns without a name, or beside the table, are left out: {', '.join(aside)}."] if aside else []
    return Sheet(file, frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame))), tab, notes)


def _find_header(rows: list[list[Any]], expected: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How much the likeliest row looks like a header, and its place. Titles may stand above it."""

    def likeness(row: list[Any]) -> tuple[int, int]:
        names = {name for name in map(as_text, row) if name}
        return max(sum(is_usual(name) or name in expected for name in names) - 1, 0), len(names)

    scores = [likeness(row) for row in rows] or [(0, 0)]
    best = max(scores)
    return best, scores.index(best) if best[0] else next(i for i, (_, n) in enumerate(scores) if 2 * n >= best[1])


def _decoded(data: bytes) -> charset_normalizer.CharsetMatch:
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return match


def _delimited(path: Path, data: bytes, expected: Sequence[str]) -> Iterator[Sheet]:
    encoding = _decoded(data).encoding
    head = data[:500_000].decode(encoding, "ignore").lstrip("\ufeff")
    if head[:2000].count("\0") > len(head[:2000]) / 3:
        raise ValueError("it seems to be UTF-16 without the mark that says so")
    readings = {
        separator: list(islice(csv.reader(io.StringIO(head, None), delimiter=separator, skipinitialspace=True), _HEAD))
        for separator in "\t,;| "
        if separator in head[:50_000] or separator == ","
    }
    found = {separator: _find_header(rows, expected) for separator, rows in readings.items()}
    separator = max(found, key=lambda each: (found[each][0][0], each != " ", found[each][0][1]))
    place = found[separator][1]
    header, *sample = readings[separator][place:] or [[]]
    if not any(sample):
        return
    escape = recognise_software(header, path.name).escape if '\\"' in head else None
    width = len(header) if escape else max(map(len, [header, *sample]))
    if separator == " " and width == len(header) + 1:  # R's row names
        header = ["", *header]
    # Text keeps an id such as 0506. Categories are the quickest text, except for measurements that never repeat.
    # The header is parsed as a row, since pandas turns categories into numbers if all of them look like one.
    measured = {i for row in sample for i, cell in enumerate(row) if re.fullmatch(r"\d+\.\d{3,}", cell)}
    kinds = {i: "category" if len(data) > 200_000 and i not in measured else object for i in range(width)}
    body = pd.read_csv(
        io.BytesIO(data), sep=separator, encoding=encoding, header=None, names=range(width), skiprows=place,
        dtype=kinds, na_filter=False, skip_blank_lines=False, skipinitialspace=True, escapechar=escape,
    )  # fmt: skip
    yield _sheet(str(path), "", header, body.iloc[1:], place + 2)


def _excel(path: Path, data: bytes, expected: Sequence[str]) -> Iterator[Sheet]:
    for tab, grid in pd.read_excel(
        io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="calamine"
    ).items():
        if len(grid):
            place = _find_header(grid.head(_HEAD).to_numpy().tolist(), expected)[1]
            yield _sheet(str(path), str(tab), list(grid.iloc[place]), grid.iloc[place + 1 :], place + 2)


def _r(path: Path, data: bytes, _: Sequence[str]) -> Iterator[Sheet]:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # of R classes that are not tables
        found = rdata.conversion.convert(rdata.parser.parse_data(data, extension=path.suffix.lower()))
    for name, table in (found if isinstance(found, dict) else {"": found}).items():
        if isinstance(table, pd.DataFrame):
            yield from_frame(str(path), table, str(name))


def _spss(path: Path, *_: Any) -> Iterator[Sheet]:
    yield from_frame(str(path), pd.read_spss(path))


def _json(path: Path, data: bytes, _: Sequence[str]) -> Iterator[Sheet]:
    records = json.loads(str(_decoded(data)))
    if isinstance(records, dict):
        records = records.get("trials")
    if isinstance(records, list) and records:
        yield from_frame(str(path), pd.DataFrame(records, dtype=object))
