"""One mixed analysis of variance, by contrast algebra, and its multivariate cousin."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy import special

from cuelens.stats.inference import Inference, noncentrality_interval, untested, varies

TRENDS = ("linear", "quadratic", "cubic")


class Factor(NamedTuple):
    """A within-person factor."""

    name: str
    levels: Sequence[object]  # numbers, if it has trends
    trends: int = 0  # polynomial contrasts, each tested against its own error
    omnibus: bool = True  # whether to test the factor as a whole, too


def mixed_anova(
    measure: str,
    values: np.ndarray,
    between: dict[str, np.ndarray],
    within: Sequence[Factor] = (),
    *,
    weighted: bool = False,
    corrected: bool = True,
) -> list[Inference]:
    """Every effect on `values`, which has an axis for people and one for each within factor, and no NaN.

    Sums of squares are Type III. With `weighted`, within effects are those of the weighted mean of the groups.
    `corrected` applies Greenhouse and Geisser's epsilon to the df and p.
    """
    terms = dict(between_terms({name: labels for name, labels in between.items() if len(set(labels)) > 1}, len(values)))
    if weighted:
        terms = {name: columns - columns.mean(axis=0) if name else columns for name, columns in terms.items()}
    design = np.hstack(list(terms.values()))
    if len(values) <= design.shape[1] or np.linalg.matrix_rank(design) < design.shape[1]:
        return [untested(measure, "too few people have every cell of the design")]
    inverse, error_df = np.linalg.inv(design.T @ design), len(values) - design.shape[1]
    places = np.split(np.arange(design.shape[1]), np.cumsum([columns.shape[1] for columns in terms.values()])[:-1])
    found = []
    for parts in product(*map(_contrasts, reversed(within))):
        scores = values
        for _, contrast in parts:
            scores = np.moveaxis(scores @ contrast, -1, 1)
        scores = scores.reshape(len(values), -1)
        slopes = inverse @ design.T @ scores
        errors = (residuals := scores - design @ slopes).T @ residuals
        for between_names, place in zip(terms, places):
            if not (effect := " × ".join([*between_names, *(name for name, _ in reversed(parts) if name)])):
                continue
            if np.trace(errors) <= 1e-20 * max(np.sum(values**2), 1e-6):
                found.append(untested(f"{measure}: {effect}"))
                continue
            squares = np.sum(slopes[place] * np.linalg.solve(inverse[np.ix_(place, place)], slopes[place]))
            epsilon = np.trace(errors) ** 2 / (len(errors) * np.sum(errors**2))
            dfs = len(place) * len(errors), error_df * len(errors)
            test = f_test(f"{measure}: {effect}", squares, np.trace(errors), *dfs, len(values), epsilon, corrected)
            if not between_names and effect.endswith(f"({TRENDS[0]})") and slopes.shape[1] == 1:
                test.details["direction"] = np.sign(slopes[0, 0])
            found.append(test)
    return found


def f_test(
    test: str,
    squares: float,
    error: float,
    df1: float,
    df2: float,
    n: int,
    epsilon: float = 1.0,
    corrected: bool = False,
) -> Inference:
    f, shrink = squares / df1 / (error / df2), epsilon if corrected else 1.0
    details = {"mse": error / df2, "epsilon": epsilon, "p_uncorrected": special.fdtrc(df1, df2, f)}
    df1, df2 = df1 * shrink, df2 * shrink
    centres = noncentrality_interval(lambda centre: special.ncfdtr(df1, df2, centre, f), 0, min(40 + 8 * f * df1, 1e8))
    low, high = (centre / (centre + df2) for centre in centres)
    method = "ANOVA, Greenhouse-Geisser" if shrink < 1 - 1e-9 else "ANOVA"
    return Inference(
        test,
        method,
        "F",
        f,
        df1,
        df2,
        special.fdtrc(df1, df2, f),
        "ηp²",
        squares / (squares + error),
        low,
        high,
        n,
        details=details,
    )


def between_terms(factors: dict[str, np.ndarray], people: int) -> Iterator[tuple[tuple[str, ...], np.ndarray]]:
    """Sum-to-zero columns for the intercept, each factor and each interaction."""
    codes = {}
    for name, labels in factors.items():
        levels, level = np.unique(labels, return_inverse=True)
        codes[name] = np.vstack([np.eye(len(levels) - 1), -np.ones(len(levels) - 1)])[level]
    for size in range(len(codes) + 1):
        for names in combinations(codes, size):
            columns = np.ones((people, 1))
            for name in names:
                columns = (columns[:, :, None] * codes[name][:, None]).reshape(people, -1)
            yield names, columns


def polynomials(positions: Sequence[object], degree: int) -> np.ndarray:
    """Orthonormal columns: the constant, the linear trend, and so on."""
    centred = np.array(positions, float) - np.mean(np.array(positions, float))
    basis, triangle = np.linalg.qr(np.vander(centred / max(np.abs(centred).max(), 1), degree + 1, increasing=True))
    return basis * np.sign(np.diag(triangle))


def _contrasts(factor: Factor) -> list[tuple[str, np.ndarray]]:
    size = len(factor.levels)
    parts = [("", np.full((size, 1), size**-0.5))]
    if factor.omnibus and size > 1:
        parts.append((factor.name, np.linalg.qr(np.ones((size, 1)), "complete")[0][:, 1:]))
    if degree := min(factor.trends, size - 1):
        basis = polynomials(factor.levels, degree)
        parts += [(f"{factor.name} ({TRENDS[power]})", basis[:, [power + 1]]) for power in range(degree)]
    return parts


def manova(test: str, values: np.ndarray, groups: np.ndarray) -> Inference:
    """Wilks' test of a difference between groups in people × measures. Incomplete rows are left out."""
    from statsmodels.multivariate.manova import MANOVA  # slow to import

    complete = np.isfinite(values).all(axis=1)
    values, groups = values[complete], groups[complete]
    if values.shape[1] < 2 or len(set(groups)) < 2 or len(values) < len(set(groups)) + values.shape[1] + 1:
        return untested(test, "too few people or measures")
    design = np.hstack([columns for _, columns in between_terms({"group": groups}, len(groups))])
    if (
        not all(map(varies, values.T))
        or np.linalg.matrix_rank(np.hstack([design, values])) < design.shape[1] + values.shape[1]
    ):
        return untested(test)
    table = MANOVA(values, design).mv_test([("group", np.eye(design.shape[1])[1:])]).results["group"]["stat"]
    wilks, df1, df2, f, _ = map(float, table.loc["Wilks' lambda"])
    found = f_test(test, f * df1, df2, df1, df2, len(values))
    return replace(found, method="MANOVA", note=f"Wilks' Λ = {wilks:.2f}.", details={"wilks": wilks})
