"""Opening each kind of file as sheets. Libraries do the parsing."""

import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd

from cuelens.io.reading.problems import Code, file_error
from cuelens.io.reading.sheet import HEADER_SEARCH_ROWS, Sheet, find_header, make_sheet, sheet_from_frame
from cuelens.io.reading.vocabulary import recognise_software

_SEPARATORS = "\t,;| "  # in order of preference
_HEAD_BYTES = 500_000  # enough for the rows in which the header is sought, even with HTML in their cells
_SEPARATOR_CHARACTERS = 50_000  # a separator is tried only if it occurs this early
_NUL_CHARACTERS = 2000  # how much of a text is checked for the NULs that make up half of unmarked UTF-16
_LARGE_FILE_BYTES = 200_000  # below this, making categories costs more than it saves
_MEASUREMENT = re.compile(r"\d+\.\d{3,}")  # such as a reaction time, which hardly ever repeats

# From a file's path, its bytes and the columns that the user named, to its tables.
Parser = Callable[[Path, bytes, Sequence[str]], Iterator[Sheet]]


def open_file(path: Path, data: bytes, expected: Sequence[str] = ()) -> list[Sheet]:
    """The tables in a file. A file with an unknown ending is taken for delimited text.

    Args:
        path: The file.
        data: Its contents.
        expected: The columns that the user named, which help to find the header.
    """
    if not data or data.isspace():
        return []
    parse = PARSERS.get(path.suffix.lower(), _parse_delimited)
    try:
        sheets = list(parse(path, data, expected))
    except Exception as error:  # each library has its own errors
        cause = str(error).strip() or type(error).__name__
        text = f"cannot be read ({cause}). Mend it, or save it again as CSV or Excel."
        raise file_error(Code.UNREADABLE_FILE, path, text) from None
    if len(sheets) == 1:
        return [replace(sheets[0], tab="")]  # a name such as Sheet1 says nothing
    return sheets


def _detect_encoding(data: bytes) -> charset_normalizer.CharsetMatch:
    # The threshold accepts text however untidy it looks, as tables of codes do.
    match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return match


def _parse_delimited(path: Path, data: bytes, expected: Sequence[str]) -> Iterator[Sheet]:
    encoding = _detect_encoding(data).encoding
    head = data[:_HEAD_BYTES].decode(encoding, "ignore").lstrip("\ufeff")
    opening = head[:_NUL_CHARACTERS]
    if opening.count("\0") > len(opening) / 3:
        raise ValueError("it seems to be UTF-16 without the mark that says so")

    separator, rows_above = _find_separator_and_header(head, expected)
    first_rows = _first_rows(head, separator)
    sample = first_rows[rows_above + 1 :]
    if not any(sample):
        return
    header = first_rows[rows_above]
    escape = recognise_software(header, path.name).escape if '\\"' in head else None
    # The sample was split without the escape, so its rows may seem wider than they are.
    width = len(header) if escape else max(len(row) for row in [header, *sample])
    if separator == " " and width == len(header) + 1:  # R writes no name above its row names
        header = ["", *header]

    # The header is parsed as a row, since pandas turns categories into numbers if all of them look like one.
    table = pd.read_csv(
        io.BytesIO(data),
        sep=separator,
        encoding=encoding,
        header=None,
        names=range(width),
        skiprows=rows_above,
        dtype=_text_dtypes(sample, width, len(data)),
        na_filter=False,
        skip_blank_lines=False,  # so that rows keep their numbers
        skipinitialspace=True,
        escapechar=escape,
    )
    yield make_sheet(str(path), header, table.iloc[1:], first_row=rows_above + 2)


def _first_rows(head: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(head, newline=None), delimiter=separator, skipinitialspace=True)
    return list(islice(rows, HEADER_SEARCH_ROWS))


def _find_separator_and_header(head: str, expected: Sequence[str]) -> tuple[str, int]:
    """The separator that gives the likeliest header, and the number of rows above that header."""
    opening = head[:_SEPARATOR_CHARACTERS]
    separators = [separator for separator in _SEPARATORS if separator in opening or separator == ","]
    headers = {separator: find_header(_first_rows(head, separator), expected) for separator in separators}

    def merit(separator: str) -> tuple[int, bool, int]:
        """A space splits any title into many cells, so it must win on known names."""
        likeness = headers[separator].likeness
        return likeness.known_names, separator != " ", likeness.distinct_cells

    best = max(separators, key=merit)
    return best, headers[best].rows_above


def _text_dtypes(sample: list[list[str]], width: int, n_bytes: int) -> dict[int, str]:
    """Each column is text, which keeps an id such as 0506. Categories are the quickest text, if values repeat."""
    if n_bytes <= _LARGE_FILE_BYTES:
        return dict.fromkeys(range(width), "object")
    measured = {column for row in sample for column, cell in enumerate(row) if _MEASUREMENT.fullmatch(cell)}
    return {column: "object" if column in measured else "category" for column in range(width)}


def _parse_excel(path: Path, data: bytes, expected: Sequence[str]) -> Iterator[Sheet]:
    grids = pd.read_excel(
        io.BytesIO(data), sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    for tab, grid in grids.items():
        if len(grid):
            rows_above = find_header(grid.head(HEADER_SEARCH_ROWS).to_numpy().tolist(), expected).rows_above
            header = list(grid.iloc[rows_above])
            body = grid.iloc[rows_above + 1 :]
            yield make_sheet(str(path), header, body, first_row=rows_above + 2, tab=str(tab))


def _parse_r(path: Path, data: bytes, expected: Sequence[str]) -> Iterator[Sheet]:
    import rdata  # slow to import, and few files need it

    with warnings.catch_warnings(action="ignore"):  # of R classes that are not tables
        contents = rdata.conversion.convert(rdata.parser.parse_data(data, extension=path.suffix.lower()))
    objects = contents if isinstance(contents, dict) else {"": contents}  # an .rds file holds one, with no name
    for name, table in objects.items():
        if isinstance(table, pd.DataFrame):
            yield sheet_from_frame(str(path), table, str(name))


def _parse_spss(path: Path, data: bytes, expected: Sequence[str]) -> Iterator[Sheet]:
    yield sheet_from_frame(str(path), pd.read_spss(path))


def _parse_json(path: Path, data: bytes, expected: Sequence[str]) -> Iterator[Sheet]:
    """jsPsych's list of records, alone or under "trials"."""
    records = json.loads(str(_detect_encoding(data)))
    if isinstance(records, dict):
        records = records.get("trials")
    if isinstance(records, list) and records:
        yield sheet_from_frame(str(path), pd.DataFrame(records, dtype=object))


# By a file's ending. In a folder, only files with these endings are read.
PARSERS: dict[str, Parser] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".iqdat", ".tab"], _parse_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _parse_excel),
    **dict.fromkeys([".rda", ".rdata", ".rds"], _parse_r),
    ".sav": _parse_spss,
    ".json": _parse_json,
}
