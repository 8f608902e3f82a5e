"""A column as codes into its distinct texts, so that millions of rows cost only a few conversions."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-", "--", "–", "—", ".", "[]", "undefined"}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# Thousands, where the marks cannot be mistaken: 1,234.5 and 1.234,5 and 1 234.
_GROUPED = re.compile(
    r"-?[1-9]\d{0,2}(?:(,)(?:\d{3},)*\d{3}\.\d+|(\.)(?:\d{3}\.)*\d{3},\d+|(\s)(?:\d{3}\s)*\d{3}(?:[.,]\d+)?)"
)
_WRAPPED = re.compile(r"(-?\d+)[.,]0*|\[['\"]([^'\"]*)['\"]\]|'(\d+)|=\"(\d+)\"")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)


class Cells(NamedTuple):
    codes: np.ndarray
    labels: list[str]  # distinct; an empty cell is ""

    @classmethod
    def of(cls, column: Any) -> "Cells":
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, values = column.array.codes, column.array.categories
        else:
            try:
                codes, values = pd.factorize(column)
            except TypeError:  # cells that hold lists
                codes, values = pd.factorize(np.array([as_text(value) for value in column], object))
        empty = [""] * bool(len(codes) == 0 or codes.min() < 0)
        return cls(codes, [*map(as_text, values.tolist()), *empty]).relabel(str)

    def relabel(self, change: Callable[[str], str]) -> "Cells":
        """Change each text, and merge those that become equal."""
        places: dict[str, int] = {}
        merged = [places.setdefault(change(label), len(places)) for label in self.labels]
        unmerged = len(places) == len(merged) and self.codes.min(initial=0) == 0
        return Cells(
            self.codes.astype(np.int32) if unmerged else np.array(merged, np.int32).take(self.codes), list(places)
        )

    def map(self, convert: Callable[[str], Any], dtype: Any = bool) -> np.ndarray:
        values = np.array([convert(label) for label in self.labels], dtype)
        return np.zeros(len(self.codes), bool) if dtype is bool and not values.any() else values.take(self.codes)

    def among(self, keys: Collection[str]) -> np.ndarray:
        return self.map(lambda label: key(label) in keys)

    def take(self, rows: np.ndarray) -> "Cells":
        return Cells(self.codes[rows], self.labels)

    def at(self, row: int) -> str:
        return self.labels[self.codes[row]]

    def present(self) -> list[str]:
        seen = np.zeros(len(self.labels), bool)
        seen[self.codes] = True
        return [label for label, present in zip(self.labels, seen) if present]

    def texts(self) -> Any:
        return pd.Series([label or None for label in self.labels]).array.take(self.codes)

    def typed(self) -> Any:
        """Numbers if every cell is one, otherwise text. `007` and `1,234` stay text, as they may be neither."""
        filled = [label for label in self.present() if key(label) not in BLANKS]
        commas = [label for label in filled if "," in label and "." not in label]
        thousands = commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", label) for label in commas)
        if thousands or any(np.isnan(as_number(label)) or re.match(r"0\d|\d{16}", label) for label in filled):
            return self.relabel(lambda label: "" if label.casefold() == "n/a" else label).texts()
        numbers = self.map(as_number, float)
        whole = all(label.lstrip("+-").isdigit() for label in filled) and (np.abs(numbers) < 2**53).all()
        return numbers.astype(np.int64) if whole else numbers


def as_text(value: Any) -> str:
    if not isinstance(value, str):
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return ""
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = value.strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def escape(text: Any) -> Any:
    """Keep a spreadsheet from running text as a formula. `as_text` undoes it."""
    return f"'{text}" if isinstance(text, str) and _FORMULA.match(text) else text


def as_number(label: str) -> float:
    label = label.replace("−", "-")
    if not _NUMBER.fullmatch(label) and (grouped := _GROUPED.fullmatch(label)):
        label = label.replace(grouped[grouped.lastindex or 0], "")
    return float(label.replace(",", ".")) if _NUMBER.fullmatch(label) else np.nan


def key(label: Any) -> str:
    """A value as it is compared: in any case, with 1.0 as 1, and with PsychoPy's ['left'] as left."""
    text = as_text(label).casefold().replace("−", "-")
    found = _WRAPPED.fullmatch(text)
    return found[found.lastindex or 0] if found else text


def id_key(label: str) -> str:
    """What two spellings of one id share, since a spreadsheet drops leading zeros."""
    return key(label).lstrip("0")


def natural(label: str) -> list[Any]:
    """A sort key under which 2 comes before 10."""
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", label))
    ]
