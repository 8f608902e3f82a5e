"""The result of one statistical test, and how to write it in APA style."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from math import isfinite, nan
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq

ALPHA = 0.05
_AT_MOST_ONE = {"r", "rs", "Λ", "ηp²", "V", "rank-biserial r", "ε²"}  # written without a leading zero


@dataclass(frozen=True)
class Inference:
    test: str  # what was tested
    method: str = ""
    symbol: str = ""
    statistic: float = nan
    df1: float = nan
    df2: float = nan
    p: float = nan
    effect: str = ""
    effect_size: float = nan
    low: float = nan  # the effect's 95% interval
    high: float = nan
    n: float = nan
    note: str = ""
    details: dict[str, Any] = field(default_factory=dict)  # further columns

    @property
    def apa(self) -> str:
        if np.isnan(self.p):
            return "not tested"
        dfs = [f"{round(df, 2):.10g}" for df in (self.df1, self.df2) if isfinite(df)] + [f"N = {self.n:.0f}"] * (
            self.symbol == "χ²"
        )
        parts = [
            f"{self.symbol}{'(' + ', '.join(dfs) + ')' if dfs else ''} = "
            f"{decimal(self.statistic, self.symbol in _AT_MOST_ONE)}"
        ]
        parts.append(p_text(self.p))
        if "p_holm" in self.details:
            parts.append(f"Holm-corrected {p_text(self.details['p_holm'])}")
        size, low, high = (
            decimal(value, self.effect in _AT_MOST_ONE, 3 if self.effect == "difference" else 2)
            for value in (self.effect_size, self.low, self.high)
        )
        if self.effect != self.symbol and isfinite(self.effect_size):
            parts.append(f"{self.effect} = {size}")
        return ", ".join(parts + [f"{self.details.get('interval', 95)}% CI [{low}, {high}]"] * isfinite(self.low))

    def noting(self, note: str) -> "Inference":
        return replace(self, note=f"{self.note} {note}".strip())


def untested(test: str, why: str = "too few people, or no variation between them") -> Inference:
    return Inference(test, note=f"Not tested: {why}.")


def tabulate(inferences: Iterable[Inference]) -> pd.DataFrame:
    rows = [asdict(each) | {"apa": each.apa} | each.details for each in inferences]
    columns = ["test", "apa", *list(asdict(Inference("")))[1:-1]]
    return pd.DataFrame(rows, columns=[*dict.fromkeys([*columns, *(name for row in rows for name in row)])]).drop(
        columns="details", errors="ignore"
    )


def with_holm(family: list[Inference]) -> list[Inference]:
    """Add Holm's step-down p to each test that could be run."""
    corrected, floor = list(family), 0.0
    ranked = sorted((each.p, place) for place, each in enumerate(family) if not np.isnan(each.p))
    for rank, (p, place) in enumerate(ranked):
        floor = max(floor, min(1.0, p * (len(ranked) - rank)))
        corrected[place] = replace(family[place], details=family[place].details | {"p_holm": floor})
    return corrected


def decimal(value: float, bare: bool = False, digits: int = 2) -> str:
    text = f"{value:z.{digits}f}"
    return (text.replace("0.", ".", 1) if bare and abs(value) < 1 else text).replace("-", "−")


def p_text(p: float) -> str:
    return "p < .001" if p < 0.001 else "p > .999" if p > 0.999 else f"p = {decimal(p, True, 3)}"


def noncentrality_interval(cdf: Callable[[float], float], lowest: float, highest: float) -> tuple[float, float]:
    """The noncentralities at which the observed statistic is the 97.5th and the 2.5th percentile."""

    def solve(level: float) -> float:
        def excess(centre: float) -> float:
            return float(np.nan_to_num(cdf(centre), nan=float(centre < (lowest + highest) / 2))) - level

        return (
            lowest
            if excess(lowest) <= 0
            else highest
            if excess(highest) >= 0
            else brentq(excess, lowest, highest, xtol=1e-7)
        )

    return solve(0.975), solve(0.025)


def varies(values: np.ndarray) -> bool:
    """Whether values differ by more than rounding error."""
    return len(values) > 1 and bool(np.ptp(values) > 1e-10 * max(np.abs(values).max(), 1e-3))
