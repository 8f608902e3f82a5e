"""The analysis of variance in nested strata, as R's aov with Error() has it, for predictors that vary in them all."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from cuelens.stats.f_test import f_test
from cuelens.stats.inference import Estimate, Inference

TermName = TypeVar("TermName", bound=Hashable)
_ROUNDING_ERROR = 1e-8  # a direction that is this short is not in a model


class _Residual(NamedTuple):
    values: np.ndarray
    squares: float
    rank: int  # of the model that left it


def stratified_anova(
    y: np.ndarray, terms: Mapping[TermName, np.ndarray], strata: Mapping[str, np.ndarray], *, sequential: bool = False
) -> dict[str, dict[TermName, Inference] | None]:
    """Test each term in each stratum in which it varies.

    Args:
        y: The measure on each row.
        terms: Rows × columns, for each term.
        strata: Each row's unit in each stratum, from the coarsest stratum to the finest.
        sequential: Adjust a term for those before it (Type I), and not for all the others (Type III).

    Returns:
        For each stratum, its tests by term; or None if it leaves no error to test against.
    """
    tests: dict[str, dict[TermName, Inference] | None] = {}
    coarser = np.zeros(len(y), int)
    for stratum, labels in strata.items():
        units = np.unique(labels, return_inverse=True)[1]
        target = _in_stratum(y[:, None], units, coarser)
        predictors = {name: _in_stratum(columns, units, coarser) for name, columns in terms.items()}
        tests[stratum] = _test_terms(target, predictors, units.max() - coarser.max(), sequential)
        coarser = units
    return tests


def _test_terms(
    target: np.ndarray, predictors: Mapping[TermName, np.ndarray], stratum_df: int, sequential: bool
) -> dict[TermName, Inference] | None:
    columns = list(predictors.values())
    error = _residual(target, columns)
    error_df = stratum_df - error.rank
    if error_df < 1 or error.squares < 1e-18:
        return None
    tests = {}
    for index, name in enumerate(predictors):
        others = columns[:index] if sequential else columns[:index] + columns[index + 1 :]
        reduced = _residual(target, others)
        full = _residual(target, [*others, columns[index]])
        if full.rank > reduced.rank:
            explained = max(reduced.squares - full.squares, 0)
            tests[name] = f_test(explained, error.squares, full.rank - reduced.rank, error_df, len(target))
            if columns[index].shape[1] == 1:  # a lone column has a slope, and so a direction
                unexplained = _residual(columns[index], others)
                slope = (unexplained.values.T @ target).item() / unexplained.squares
                tests[name] = replace(tests[name], estimate=Estimate(slope))
    return tests


def _in_stratum(columns: np.ndarray, units: np.ndarray, coarser: np.ndarray) -> np.ndarray:
    """The part of each column that varies between units, but within the coarser units that hold them."""
    return _unit_means(columns, units) - _unit_means(columns, coarser)


def _unit_means(columns: np.ndarray, units: np.ndarray) -> np.ndarray:
    sizes = np.bincount(units)
    return np.column_stack([np.bincount(units, column) / sizes for column in columns.T])[units]


def _residual(y: np.ndarray, columns: list[np.ndarray]) -> _Residual:
    model = np.hstack([np.zeros_like(y), *columns])  # the zeros allow a model without columns
    directions, lengths, _ = np.linalg.svd(model, full_matrices=False)
    basis = directions[:, lengths > _ROUNDING_ERROR]
    fitted = basis @ (basis.T @ y)
    return _Residual(y - fitted, float(np.sum((y - fitted) ** 2)), basis.shape[1])
