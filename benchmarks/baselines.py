"""What a capable researcher would write without cuelens, for the weather deck. Each starts from ready-made arrays."""

from typing import NamedTuple

import numba
import numpy as np
import pandas as pd
from hmmlearn.base import BaseHMM
from numpy.lib.stride_tricks import sliding_window_view
from scipy import optimize, stats

import cuelens as cl
from benchmarks.studies import GROUP_SIZES, GROUPS
from cuelens.models.strategies import CONSISTENCY, derive_strategies

TASK = cl.load_task()
N_CARDS = len(TASK.cards)
DECK = np.repeat(np.arange(len(TASK.patterns)), TASK.frequencies)  # the pattern of each trial, before shuffling
P_RAIN = derive_strategies(TASK).p_second(CONSISTENCY)  # strategies × patterns: of answering "rain"

# The settings of the cuelens functions that these stand in for.
MAX_RATE = 2
MAX_SCALING = 20
_WINDOW = 24
_STEP = 12
_AIC_MARGIN = 1
_ROLLING_WINDOW = 50
_ROLLING_PRIOR_VARIANCE = 4
_ALPHA = 0.05

_FIRST_RATE = 0.2  # where a local search starts: a typical value
_LARGEST_EXPONENT = 700.0  # exp overflows soon after


class Session(NamedTuple):
    """One person's trials, as floats."""

    cards: np.ndarray  # trials × cards
    outcomes: np.ndarray  # 1 for rain
    responses: np.ndarray


def sessions_of(study: cl.Study) -> list[Session]:
    """The ready-made arrays of a study without missed trials."""
    arrays = study.arrays
    columns = [column.astype(float) for column in (TASK.patterns[arrays.pattern], arrays.outcome, arrays.response)]
    return [Session(*(column[arrays.rows_of(session)] for column in columns)) for session in range(arrays.n_sessions)]


@numba.njit(fastmath=True)
def delta_nll(values: np.ndarray, cards: np.ndarray, outcomes: np.ndarray, responses: np.ndarray) -> float:
    """The delta learner's negative log-likelihood. `values` is its rate and, if that is not 1, its scaling."""
    rate = values[0]
    scaling = values[1] if len(values) > 1 else 1.0
    weights = np.zeros(N_CARDS)
    nll = 0.0
    for trial in range(len(cards)):
        log_odds = 0.0
        for card in range(N_CARDS):
            log_odds += weights[card] * cards[trial, card]
        against_response = scaling * log_odds * (1 - 2 * responses[trial])
        nll += np.log1p(np.exp(min(against_response, _LARGEST_EXPONENT)))
        step = rate * (outcomes[trial] - 1 / (1 + np.exp(-log_odds)))
        for card in range(N_CARDS):
            weights[card] += step * cards[trial, card]
    return nll


@numba.njit(fastmath=True)
def delta_responses(rate: float, cards: np.ndarray, outcomes: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Simulate a delta learner, with one uniform random number for each trial."""
    weights = np.zeros(N_CARDS)
    responses = np.empty(len(cards))
    for trial in range(len(cards)):
        log_odds = 0.0
        for card in range(N_CARDS):
            log_odds += weights[card] * cards[trial, card]
        p_rain = 1 / (1 + np.exp(-log_odds))
        responses[trial] = uniforms[trial] < p_rain
        for card in range(N_CARDS):
            weights[card] += rate * (outcomes[trial] - p_rain) * cards[trial, card]
    return responses


def fit_rate(session: Session) -> optimize.OptimizeResult:
    """One local search, with the scaling fixed."""
    return optimize.minimize(delta_nll, [_FIRST_RATE], args=tuple(session), method="L-BFGS-B", bounds=[(0, MAX_RATE)])


def fit_rate_and_scaling(session: Session) -> optimize.OptimizeResult:
    """One local search for both."""
    bounds = [(0, MAX_RATE), (0, MAX_SCALING)]
    return optimize.minimize(delta_nll, [_FIRST_RATE, 1.0], args=tuple(session), method="L-BFGS-B", bounds=bounds)


def window_strategies(patterns: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """The best strategy in each moving window, or 0 for random. Trials lie along the last axis."""
    p_response = np.where(responses == 1, P_RAIN[:, patterns], 1 - P_RAIN[:, patterns])
    gain_over_random = np.log(2 * p_response)
    totals = sliding_window_view(gain_over_random, _WINDOW, axis=-1)[..., ::_STEP, :].sum(axis=-1)
    return np.where(totals.max(axis=0) > _AIC_MARGIN, totals.argmax(axis=0), 0)


def power(runs: int) -> np.ndarray:
    """The power of the score, the number of switches and the fitted rate, for the amnesia study's groups."""
    rng = np.random.default_rng(0)
    rejections = np.zeros(3)
    for _ in range(runs):
        first, second = (
            _simulate_group(*group["rate"], size, rng) for group, size in zip(GROUPS.values(), GROUP_SIZES)
        )
        welch = stats.ttest_ind(first[:, :-1], second[:, :-1], equal_var=False)  # every measure but the rate
        ranks = stats.mannwhitneyu(first[:, -1], second[:, -1])
        rejections += np.append(welch.pvalue, ranks.pvalue) < _ALPHA
    return rejections / runs


def _simulate_group(mean_rate: float, sd: float, size: int, rng: np.random.Generator) -> np.ndarray:
    """People × the measures of `_simulate_person`, with rates from a beta distribution."""
    concentration = mean_rate * (MAX_RATE - mean_rate) / sd**2 - 1
    share = mean_rate / MAX_RATE
    rates = MAX_RATE * rng.beta(share * concentration, (1 - share) * concentration, size)
    return np.array([_simulate_person(rate, rng) for rate in rates])


def _simulate_person(rate: float, rng: np.random.Generator) -> tuple[float, int, float]:
    """One learner's score, number of switches and fitted rate."""
    patterns = rng.permutation(DECK)
    cards = TASK.patterns[patterns].astype(float)
    p_rain = TASK.probabilities[patterns]
    outcomes = (rng.random(len(DECK)) < p_rain).astype(float)
    responses = delta_responses(rate, cards, outcomes, rng.random(len(DECK)))

    score = np.where(responses == 1, p_rain, 1 - p_rain).mean()
    strategy = window_strategies(patterns, responses)
    held_for_two_windows = strategy[1:][strategy[1:] == strategy[:-1]]
    switches = np.count_nonzero(np.diff(held_for_two_windows, prepend=0))
    return score, switches, fit_rate(Session(cards, outcomes, responses)).x[0]


class StrategyChain(BaseHMM):
    """hmmlearn's model of switching between strategies. An observation is 2 × the pattern + the response."""

    def __init__(self, switch_rate: float) -> None:
        n_strategies = len(P_RAIN)
        super().__init__(n_strategies, implementation="scaling")
        self.switch_rate = switch_rate
        self.startprob_ = np.full(n_strategies, 1 / n_strategies)
        self.transmat_ = np.full((n_strategies, n_strategies), switch_rate / (n_strategies - 1))
        np.fill_diagonal(self.transmat_, 1 - switch_rate)
        self._emissions = np.stack([1 - P_RAIN.T, P_RAIN.T], axis=1).reshape(-1, n_strategies)

    def _compute_likelihood(self, observations: np.ndarray) -> np.ndarray:
        return self._emissions[observations[:, 0]]


def block_scores(trials: pd.DataFrame, p_rain: np.ndarray) -> pd.DataFrame:
    """Each person's three scores in each block, given every trial's true probability."""
    said_rain = trials["response"] == "rain"
    scores = {
        "score": np.where(said_rain, p_rain, 1 - p_rain),
        "optimal": said_rain == (p_rain > 0.5),
        "correct": trials["response"] == trials["outcome"],
    }
    block = (trials["trial"] - 1) // TASK.block
    return pd.DataFrame(scores).groupby([trials["participant"], block]).mean()


def rolling_regression(session: Session) -> list[np.ndarray]:
    """The cards' weights in a penalised logistic regression of the responses, for each window of trials."""
    signed_cards = session.cards * (2 * session.responses[:, None] - 1)
    weights = []
    for stop in range(_ROLLING_WINDOW, len(signed_cards) + 1):
        window = signed_cards[stop - _ROLLING_WINDOW : stop]
        weights.append(optimize.minimize(_penalised_nll, np.zeros(N_CARDS), args=(window,), jac=True).x)
    return weights


def _penalised_nll(weights: np.ndarray, signed_cards: np.ndarray) -> tuple[float, np.ndarray]:
    """The objective and its gradient. Cards are negated on trials whose response was the first outcome."""
    margins = signed_cards @ weights
    nll = np.logaddexp(0, -margins).sum() + weights @ weights / (2 * _ROLLING_PRIOR_VARIANCE)
    gradient = weights / _ROLLING_PRIOR_VARIANCE - signed_cards.T @ (1 / (1 + np.exp(margins)))
    return nll, gradient
