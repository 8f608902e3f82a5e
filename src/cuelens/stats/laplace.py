"""The Laplace approximation to the likelihood of a mixed logistic regression, and its exact gradient.

In each session the log-odds are a straight line in time. The line's level and slope are X β + Z Λ u, where β are the
fixed effects, u are the person's standard normal deviates, and Λ Λ' is the covariance of the random effects. So trials
enter only through a few sums for each session, and all else is small matrices, stacked over sessions or people.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

_MODE_TOLERANCE = 1e-9  # in log-odds: fine enough for differences of the gradient to give the Hessian
_MOST_NEWTON_STEPS = 200  # three are usual, and dozens only where a search tries a far-off point


@dataclass(frozen=True, eq=False)
class MixedData:
    """Binary trials within sessions within people. Both are in order, and none is empty.

    Attributes:
        success: For each trial, 1.0 or 0.0.
        time: For each trial.
        lengths: The number of trials in each session.
        person: Each session's person, from 0.
        fixed: Sessions × 2 × fixed effects: X, whose rows give the session's level and its slope.
        random: Sessions × 2 × random effects: Z, likewise.
    """

    success: np.ndarray
    time: np.ndarray
    lengths: np.ndarray
    person: np.ndarray
    fixed: np.ndarray
    random: np.ndarray

    @property
    def n_people(self) -> int:
        return len(self._first_sessions)

    @cached_property
    def furthest_time(self) -> float:
        return float(np.abs(self.time).max())

    def log_odds(self, lines: np.ndarray) -> np.ndarray:
        """Each trial's log-odds, from sessions × (level, slope)."""
        return lines[:, 0].repeat(self.lengths) + lines[:, 1].repeat(self.lengths) * self.time

    def moments(self, values: np.ndarray, n_powers: int) -> np.ndarray:
        """Sessions × powers: the sums over trials of values × time⁰, values × time¹ and so on."""
        sums = [np.add.reduceat(values, self._first_trials)]
        for _ in range(1, n_powers):
            values = values * self.time
            sums.append(np.add.reduceat(values, self._first_trials))
        return np.column_stack(sums)

    def sum_by_person(self, values: np.ndarray) -> np.ndarray:
        """People × …, from sessions × …."""
        return np.add.reduceat(values, self._first_sessions)

    @cached_property
    def _first_trials(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def _first_sessions(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.person, prepend=-1))


class Laplace(NamedTuple):
    """The approximation at one value of β and Λ."""

    log_likelihood: float
    modes: np.ndarray  # people × random effects: the likeliest u
    scores: np.ndarray  # people × fixed effects: each person's gradient in β
    root_gradient: np.ndarray  # the gradient in Λ
    session_information: np.ndarray  # sessions × 2 × 2: about the level and the slope


class _Curvature(NamedTuple):
    """The trials' log likelihood, and its derivatives, at some u."""

    log_odds: np.ndarray  # of each trial
    probability: np.ndarray  # of each trial
    gradient: np.ndarray  # sessions × 2 × 1: in the level and the slope
    information: np.ndarray  # sessions × 2 × 2
    precision: np.ndarray  # people × random effects × random effects: of u, given the trials


def laplace(data: MixedData, slopes: np.ndarray, root: np.ndarray, start: np.ndarray) -> Laplace:
    """The sum over people of log p(trials | û) − û'û / 2 − log det(precision) / 2, where û is the mode.

    Args:
        data: The trials and the model's columns.
        slopes: β.
        root: Λ.
        start: People × random effects: where the search for the modes begins.
    """
    loadings = data.random @ root
    modes, at_modes = _find_modes(data, data.fixed @ slopes, loadings, start)
    log_odds = at_modes.log_odds
    log_normalisers = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))  # thrice as fast as logaddexp
    log_determinants = np.linalg.slogdet(at_modes.precision).logabsdet
    log_likelihood = np.sum(data.success * log_odds - log_normalisers) - (np.sum(modes**2) + log_determinants.sum()) / 2

    # The determinant depends on the lines, both directly and because the modes move with them.
    covariance = np.linalg.inv(at_modes.precision)
    spread = loadings @ covariance[data.person]
    determinant_gradient = _determinant_gradient(data, at_modes.probability, spread @ loadings.mT)
    mode_shift = data.sum_by_person(spread.mT @ determinant_gradient)[data.person]
    line_gradient = at_modes.gradient + determinant_gradient - at_modes.information @ loadings @ mode_shift
    loading_gradient = (
        line_gradient * modes[data.person, None, :] + at_modes.gradient * mode_shift.mT - at_modes.information @ spread
    )
    return Laplace(
        log_likelihood=float(log_likelihood),
        modes=modes,
        scores=data.sum_by_person(data.fixed.mT @ line_gradient)[..., 0],
        root_gradient=(data.random.mT @ loading_gradient).sum(axis=0),
        session_information=at_modes.information,
    )


def person_information(data: MixedData, root: np.ndarray, session_information: np.ndarray) -> np.ndarray:
    """People × fixed effects × fixed effects: what each person tells of β, with their u integrated out."""
    loadings = data.random @ root
    weighted = session_information @ data.fixed
    shared = data.sum_by_person(loadings.mT @ weighted)
    precision = _precision(data, loadings, session_information)
    return data.sum_by_person(data.fixed.mT @ weighted) - shared.mT @ np.linalg.solve(precision, shared)


def _find_modes(
    data: MixedData, fixed_lines: np.ndarray, loadings: np.ndarray, modes: np.ndarray
) -> tuple[np.ndarray, _Curvature]:
    """Newton's method, for everyone at once."""
    for _ in range(_MOST_NEWTON_STEPS):
        lines = fixed_lines + (loadings @ modes[data.person, :, None])[..., 0]
        curvature = _curvature(data, lines, loadings)
        gradient = data.sum_by_person(loadings.mT @ curvature.gradient) - modes[..., None]
        step = np.linalg.solve(curvature.precision, gradient)
        line_steps = np.abs(loadings @ step[data.person])[..., 0]
        reach = data.sum_by_person(line_steps @ [1, data.furthest_time])  # no trial's log-odds move further
        if max(reach.max(), np.abs(step).max()) < _MODE_TOLERANCE:
            break
        # A logistic's curvature changes at most e-fold in a unit of log-odds, so this share of a step always climbs.
        share = np.divide(np.log1p(reach), reach, out=np.ones_like(reach), where=reach > 0)
        modes = modes + share[:, None] * step[..., 0]
    return modes, curvature


def _curvature(data: MixedData, lines: np.ndarray, loadings: np.ndarray) -> _Curvature:
    log_odds = data.log_odds(lines)
    probability = 0.5 + 0.5 * np.tanh(0.5 * log_odds)  # the logistic function, but vectorised, which expit is not
    gradient = data.moments(data.success - probability, 2)[..., None]
    information = data.moments(probability * (1 - probability), 3)[:, [[0, 1], [1, 2]]]
    return _Curvature(log_odds, probability, gradient, information, _precision(data, loadings, information))


def _precision(data: MixedData, loadings: np.ndarray, information: np.ndarray) -> np.ndarray:
    return np.eye(loadings.shape[-1]) + data.sum_by_person(loadings.mT @ information @ loadings)


def _determinant_gradient(data: MixedData, probability: np.ndarray, line_covariance: np.ndarray) -> np.ndarray:
    """Sessions × 2 × 1: the gradient of −log det(precision) / 2 in each session's level and slope."""
    moments = data.moments(probability * (1 - probability) * (1 - 2 * probability), 4)
    power_of_time = np.indices((2, 2, 2)).sum(axis=0)
    return -0.5 * np.einsum("sijk,sjk->si", moments[:, power_of_time], line_covariance)[..., None]
