"""Correlations, contingency tables and Goodman and Kruskal's gamma."""

import numpy as np
from scipy import special, stats

from cuelens.stats.inference import Inference, noncentrality_interval, untested, varies
from cuelens.stats.means import two_sided

_PERMUTATIONS = 9_999


def correlation(
    test: str, x: np.ndarray, y: np.ndarray, ranks: bool = False, groups: np.ndarray | None = None
) -> Inference:
    """Pearson's r, or Spearman's with Bonett and Wright's standard error. With `groups`, their means are taken out."""
    both = np.isfinite(np.asarray(x, float)) & np.isfinite(np.asarray(y, float))
    group = np.unique(np.zeros(both.sum()) if groups is None else groups[both], return_inverse=True)[1]
    x, y = (stats.rankdata(own) if ranks else own for own in (np.asarray(x, float)[both], np.asarray(y, float)[both]))
    x, y = (own - (np.bincount(group, own) / np.bincount(group))[group] for own in (x, y))
    df = len(x) - len(set(group)) - 1
    if df < 2 or not (varies(x) and varies(y)):
        return untested(test)
    r = np.corrcoef(x, y)[0, 1]
    low, high = np.tanh(fisher_z(r) + special.ndtri([0.025, 0.975]) * np.sqrt((1 + ranks * r * r / 2) / (df - 1)))
    p = float(two_sided(np.sinh(fisher_z(r)) * np.sqrt(df), df))
    symbol, method = ("rs", "Spearman correlation") if ranks else ("r", "Pearson correlation")
    return Inference(
        test, method + ", partial" * (groups is not None), symbol, r, df, np.nan, p, symbol, r, low, high, len(x)
    )


def fisher_z(r: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(r, -0.999999, 0.999999))


def correlate_runs(x: np.ndarray, y: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Pearson's r within each run of rows that begins at `starts`; NaN where either is constant."""
    n = np.diff(starts, append=len(x)).reshape(-1, *[1] * (x.ndim - 1))
    sx, sy, sxx, syy, sxy = (np.add.reduceat(each, starts) for each in (x, y, x * x, y * y, x * y))
    vx, vy = sxx - sx * sx / n, syy - sy * sy / n
    defined = (vx > 1e-12 * sxx) & (vy > 1e-12 * syy)
    return (np.where(defined, sxy - sx * sy / n, np.nan) / np.sqrt(np.where(defined, vx * vy, 1))).clip(-1, 1)


def contingency(test: str, counts: np.ndarray, groups: np.ndarray, asymptotic: bool = False) -> Inference:
    """χ² of groups against categories, from each person's counts (people × categories).

    Unless `asymptotic`, p comes from permuting whole people where the table is sparse or anyone counts twice.
    """
    counted = counts.sum(axis=1) > 0
    counts, group = counts[counted][:, counts.sum(axis=0) > 0], np.unique(groups[counted], return_inverse=True)[1]
    if counts.shape[1] < 2 or group.max() < 1:
        return untested(test, "only one category or one group occurs")
    labels = np.arange(group.max() + 1)
    table, n = (group == labels[:, None]) @ counts, counts.sum()
    chi2, df = float(_pearson(table)), (len(table) - 1) * (table.shape[1] - 1)
    scale, method, p = n * (min(table.shape) - 1), "χ² test", float(special.chdtrc(df, chi2))
    centres = noncentrality_interval(lambda centre: special.chndtr(chi2, df, centre), 0, 40 + 4 * chi2)
    low, high = np.sqrt(np.minimum(np.array(centres) / scale, 1))
    repeated, sparse = counts.sum(axis=1).max() > 1, table.sum(axis=1).min() * table.sum(axis=0).min() < 5 * n
    if not asymptotic and (repeated or sparse):
        rng = np.random.default_rng(0)
        if repeated:  # people with the same counts are interchangeable, so only their numbers are dealt
            kinds, sizes = np.unique(counts, axis=0, return_counts=True)
            tables = _deal_tables(np.bincount(group), sizes, rng) @ kinds
        else:
            tables = _deal_tables(table.sum(axis=1), table.sum(axis=0), rng)
        p = (1 + np.sum(_pearson(tables) >= chi2 - 1e-9)) / (1 + _PERMUTATIONS)
        method, low, high = "χ² test, permutation p", np.nan, np.nan
    return Inference(test, method, "χ²", chi2, df, np.nan, p, "V", np.sqrt(chi2 / scale), low, high, n)


def _deal_tables(rows: np.ndarray, columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    urn = np.repeat(columns[None], _PERMUTATIONS, axis=0).astype(np.int64)
    tables = np.zeros((_PERMUTATIONS, len(rows), len(columns)))
    for row, size in enumerate(np.sort(rows)):
        wanted, rest = np.full(_PERMUTATIONS, size, np.int64), urn.sum(axis=1)
        for column in range(len(columns)):
            rest -= urn[:, column]
            tables[:, row, column] = drawn = rng.hypergeometric(urn[:, column], rest, wanted)
            urn[:, column], wanted = urn[:, column] - drawn, wanted - drawn
    return tables


def _pearson(tables: np.ndarray) -> np.ndarray:
    expected = tables.sum(-1, keepdims=True) * tables.sum(-2, keepdims=True) / tables.sum((-1, -2), keepdims=True)
    return ((tables - expected) ** 2 / expected).sum((-1, -2))


def concordance(owner: np.ndarray, prediction: np.ndarray, positive: np.ndarray, owners: int) -> np.ndarray:
    """For each owner, C / (C + D) over pairs of a positive and a negative row. Tied predictions do not count."""
    if not len(owner):
        return np.full(owners, np.nan)
    keys = owner + np.round(prediction, 9) / 2  # predictions lie from 0 to 1
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    of_tie = owner[order][starts]
    yes, no = (np.add.reduceat(each[order], starts, dtype=np.int64) for each in (positive, ~positive))
    first = np.searchsorted(of_tie, of_tie)
    yes_below, no_below = ((below := np.cumsum(each) - each) - below[first] for each in (yes, no))
    agree, disagree = np.bincount(of_tie, yes * no_below, owners), np.bincount(of_tie, no * yes_below, owners)
    return np.where(agree + disagree > 0, agree, np.nan) / np.maximum(agree + disagree, 1)
