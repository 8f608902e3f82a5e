"""The rows of all sheets together, each knowing where it came from, and the account of what is done to them."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from cuelens import limits
from cuelens.errors import InputError, listing
from cuelens.io.reading.cells import Cells
from cuelens.io.reading.formats import Sheet


class Rows:
    def __init__(self, sheets: list[Sheet], account: list[str]) -> None:
        self.sheets, self.account = sheets, account
        self._sizes = [len(sheet.frame) for sheet in sheets]
        if sum(self._sizes) > limits.STUDY_TRIALS:
            raise InputError(f"{sheets[0].name}: over the limit of {limits.STUDY_TRIALS:,} rows. Split the study.")
        self._starts = np.cumsum([0, *self._sizes])
        self._kept: np.ndarray | None = None  # places in the sheets, end to end; None for all, in order
        self._cells: dict[str, Cells] = {}

    def __len__(self) -> int:
        return int(self._starts[-1]) if self._kept is None else len(self._kept)

    def __contains__(self, role: str) -> bool:
        return role in self._cells

    def __getitem__(self, role: str) -> Cells:
        return self._cells[role]

    def __setitem__(self, role: str, cells: Cells) -> None:
        self._cells[role] = cells

    def gather(self, columns: Iterable[str | None], constants: Iterable[str] | None = None) -> Cells:
        """One column from each sheet. A sheet without one gives its constant, or empty cells."""
        parts: list[Any] = [
            sheet.frame[column] if column else np.full(len(sheet.frame), constant, object)
            for sheet, column, constant in zip(self.sheets, columns, constants or [""] * len(self.sheets))
        ]
        cells = Cells.of(parts[0] if len(parts) == 1 else np.concatenate([np.asarray(part, object) for part in parts]))
        return cells if self._kept is None else cells.take(self._kept)

    def extra(self, column: str) -> Any:
        """A column that plays no role, as numbers or text."""
        values = self.sheets[0].frame.get(column)
        if len(self.sheets) == 1 and isinstance(values.dtype, np.dtype) and values.dtype.kind in "if":
            return values.to_numpy()[self.places]
        return self.gather(column if column in sheet.header else None for sheet in self.sheets).typed()

    @property
    def places(self) -> np.ndarray:
        return np.arange(len(self)) if self._kept is None else self._kept

    def by_sheet(self, values: Iterable[Any]) -> np.ndarray:
        """Each row's value, given each sheet's."""
        return np.repeat(list(values), self._sizes)[self.places]

    def select(self, rows: np.ndarray) -> None:
        self._kept = self.places[rows]
        self._cells = {role: cells.take(rows) for role, cells in self._cells.items()}

    def leave_out(self, unwanted: np.ndarray, why: str) -> None:
        if unwanted.any():
            self.account.append(f"Rows left out, {why}: {unwanted.sum():,} ({self._spans(self.places[unwanted])}).")
            self.select(~unwanted)

    def where(self, row: int) -> str:
        return self._spans(self.places[[row]])

    def refuse(self, wrong: np.ndarray, message: str | Callable[[int], str]) -> None:
        """Raise an error for the first wrong row, if there is one."""
        if wrong.any():
            row = int(wrong.argmax())
            more = f" ({wrong.sum() - 1:,} more rows are like it.)" if wrong.sum() > 2 else ""
            raise InputError(f"{self.where(row)}: {message if isinstance(message, str) else message(row)}{more}")

    def _spans(self, places: np.ndarray) -> str:
        """Such as "a.csv, rows 2-5, 9"."""
        places = np.sort(places)
        owners = np.searchsorted(self._starts, places, "right") - 1
        texts = []
        for owner in np.unique(owners)[:3]:
            numbers = self.sheets[owner].frame.index.start + places[owners == owner] - self._starts[owner]
            firsts, lasts = numbers[np.diff(numbers, prepend=-9) > 1], numbers[np.diff(numbers, append=2**62) > 1]
            spans = listing((f"{first}-{last}" if last > first else first for first, last in zip(firsts, lasts)), 6)
            texts.append(f"{self.sheets[owner].name}, row{'s' * (len(numbers) > 1)} {spans}")
        others = len(np.unique(owners)) - len(texts)
        return "; ".join(texts) + (f"; and in {others:,} more tables" if others else "")
