"""Tables as the bytes of CSV and TSV files, with no cell that a spreadsheet would run as a formula."""

import pandas as pd

from cuelens.io.formulas import escape


def csv_bytes(table: pd.DataFrame, *, float_format: str | None = None) -> bytes:
    """A CSV file.

    Args:
        table: What to write, without its index.
        float_format: How to round, as in "%.7g". By default, every digit is kept.
    """
    text = _escaped(table).to_csv(index=False, lineterminator="\n", float_format=float_format)
    # Excel needs a byte order mark to recognise UTF-8. Other programs trip over it, so it is there only if needed.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def tsv_bytes(table: pd.DataFrame) -> bytes:
    """A TSV file as BIDS defines it."""
    return _escaped(table).to_csv(index=False, lineterminator="\n", sep="\t", na_rep="n/a").encode()


def _escaped(table: pd.DataFrame) -> pd.DataFrame:
    safe = table.rename(columns=escape)
    for name, column in safe.items():
        if pd.api.types.is_numeric_dtype(column):
            continue
        replacements = {text: escape(text) for text in column.dropna().unique() if escape(text) != text}
        if replacements:
            safe[name] = column.astype(object).replace(replacements)
    return safe
