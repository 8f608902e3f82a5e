"""Tests of ranks, for fitted parameters, whose distributions are far from normal. NaN is left out."""

import numpy as np
from scipy import stats

from cuelens.stats.inference import ALPHA, Estimate, Inference, present, untested, varies
from cuelens.stats.intervals import t_interval

# The exact distribution is used where the normal one is poor (SciPy's own rule) and counting is still quick.
_EXACT_SMALLER_SAMPLE = 8
_EXACT_LARGER_SAMPLE = 100
_BISECTIONS = 52  # the bits of a float
_DECIMALS = 12  # those of a difference that the bisection gets right


def rank_sum(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mann and Whitney's U for the first sample, and its two-sided p.

    Args:
        first: People, or studies × people.
        second: The same for the other group.
    """
    test = stats.mannwhitneyu(first, second, axis=-1, method="asymptotic")
    p = np.nan_to_num(test.pvalue, nan=1.0)  # NaN where all values are equal
    if _is_small(first.shape[-1], second.shape[-1]):
        ordered = np.sort(np.concatenate([first, second], axis=-1))
        untied = (np.diff(ordered) > 0).all(axis=-1)
        p = np.where(untied, stats.mannwhitneyu(first, second, axis=-1, method="exact").pvalue, p)
    return test.statistic, p


def mann_whitney(first: np.ndarray, second: np.ndarray) -> Inference:
    """The Mann-Whitney test, whose estimate is the shift from `second` to `first`.

    That and the rank-biserial correlation are positive where `first` tends to be higher.
    """
    first = present(first)
    second = present(second)
    if min(len(first), len(second)) < 2 or not varies(np.concatenate([first, second])):
        return untested()
    u, p = rank_sum(first, second)
    return Inference(
        method="Mann-Whitney test",
        symbol="U",
        statistic=float(u),
        p=float(p),
        estimate=_without_rejected_zero(_shift(first, second), float(p)),
        effect="rank-biserial r",
        effect_size=_rank_biserial(first, second, float(u), float(p)),
        n=len(first) + len(second),
    )


def kruskal_wallis(samples: list[np.ndarray]) -> Inference:
    """The Kruskal-Wallis test of several groups, with epsilon squared."""
    samples = [sample for sample in map(present, samples) if len(sample)]
    if len(samples) < 2 or not varies(np.concatenate(samples)):
        return untested()
    n = sum(len(sample) for sample in samples)
    h, p = stats.kruskal(*samples)
    return Inference(
        method="Kruskal-Wallis test",
        symbol="H",
        statistic=h,
        df1=len(samples) - 1,
        p=p,
        effect="ε²",
        effect_size=Estimate(h / (n - 1)),
        n=n,
    )


def _is_small(n_first: int, n_second: int) -> bool:
    return min(n_first, n_second) <= _EXACT_SMALLER_SAMPLE and max(n_first, n_second) <= _EXACT_LARGER_SAMPLE


def _critical_u(first: np.ndarray, second: np.ndarray) -> int:
    """The largest U that `rank_sum` rejects, once a shift has parted the ties between the samples; or under 0."""
    n_pairs = len(first) * len(second)
    n = len(first) + len(second)
    if _is_small(len(first), len(second)) and len(np.unique(np.concatenate([first, second]))) == n:
        cumulative = np.cumsum(_u_distribution(*sorted([len(first), len(second)])))
        return int(np.sum(2 * cumulative < ALPHA - 1e-12)) - 1
    ties = np.concatenate([np.unique(sample, return_counts=True)[1] for sample in (first, second)]).astype(float)
    sd = np.sqrt(n_pairs / 12 * (n + 1 - np.sum(ties**3 - ties) / (n * (n - 1))))
    return int(np.floor(n_pairs / 2 - 0.5 - stats.norm.isf(ALPHA / 2) * sd))


def _u_distribution(smaller: int, larger: int) -> np.ndarray:
    """P(U = 0, 1, …) without ties. U is the sum of `smaller` numbers from 0 to `larger`, whose order does not count."""
    ways = np.zeros((smaller + 1, smaller * larger + 1))  # for each count of such numbers, and each sum
    ways[:, 0] = 1
    for number in range(1, larger + 1):
        for count in range(1, smaller + 1):
            ways[count, number:] += ways[count - 1, :-number]
    return ways[-1] / ways[-1].sum()


def _without_rejected_zero(shift: Estimate, p: float) -> Estimate:
    """Values that tie across the samples can put an end of the interval on zero, although the test rejects zero."""
    if p >= ALPHA or not shift.low <= 0 <= shift.high:
        return shift
    if shift.value == 0:  # the samples differ, but by no shift
        return Estimate(0.0)
    beside_zero = float(np.copysign(10.0**-_DECIMALS, shift.value))
    return shift._replace(low=beside_zero) if shift.value > 0 else shift._replace(high=beside_zero)


def _shift(first: np.ndarray, second: np.ndarray) -> Estimate:
    """Hodges and Lehmann's median of all differences, with the interval of the shifts that the test would accept."""
    n_pairs = len(first) * len(second)
    n_outside = _critical_u(first, second)  # differences beyond either end
    first = np.sort(first)

    def ordered_difference(rank: int) -> float:
        """By bisection, since a large study has too many differences to list."""
        low = first[0] - second.max()
        high = first[-1] - second.min()
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            if np.searchsorted(first, second + middle, "right").sum() > rank:
                high = middle
            else:
                low = middle
        return float(np.round(high, _DECIMALS))

    median = (ordered_difference((n_pairs - 1) // 2) + ordered_difference(n_pairs // 2)) / 2
    if n_outside < 0:  # too few people for any shift to be rejected
        return Estimate(median)
    return Estimate(median, ordered_difference(n_outside), ordered_difference(n_pairs - 1 - n_outside))


def _rank_biserial(first: np.ndarray, second: np.ndarray, u: float, p: float) -> Estimate:
    """Its interval uses DeLong's variance, on Fisher's scale so that it stays between −1 and 1.

    That is only approximate with few people, so it is withheld where it would contradict the test's p.
    """
    r = 2 * u / (len(first) * len(second)) - 1
    if abs(r) == 1:
        return Estimate(r)
    n = len(first) + len(second)
    joint_ranks = np.split(stats.rankdata(np.concatenate([first, second])), [len(first)])
    variance = 0.0
    for sample, ranks in zip((first, second), joint_ranks):
        placements = (ranks - stats.rankdata(sample)) / (n - len(sample))  # the share of the other group below each
        variance += np.var(2 * placements, ddof=1) / len(sample)
    z = t_interval(np.arctanh(r), np.sqrt(variance) / (1 - r * r), n - 2)
    excludes_zero = z.low > 0 or z.high < 0
    return Estimate(r, np.tanh(z.low), np.tanh(z.high)) if excludes_zero == (p < ALPHA) else Estimate(r)
