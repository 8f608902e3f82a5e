"""Does a fitted strategy predict the next response? Meeter et al.'s Experiment 2."""

import numpy as np
import pandas as pd

from cuelens.analyses.design import Design
from cuelens.analyses.result import Result
from cuelens.analyses.wording import effect_in_words
from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, check_count, check_seed
from cuelens.inference.windows import UNCLASSIFIED, Method, Stretches, best_strategies
from cuelens.models.strategies import CONSISTENCY, derive_strategies
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.association import concordance
from cuelens.stats.inference import tabulate
from cuelens.stats.means import mean_intervals, one_sample, paired

_WEIGHTS = {"last_{}": 1.0, "{}_average_50": 0.5, "{}_average_25": 0.25}  # of the latest trial with the pattern


class Prediction(Result):
    sessions: pd.DataFrame  # gamma for each predictor
    means: pd.DataFrame
    tests: pd.DataFrame
    title = "Predicting responses from strategies"

    def findings(self) -> list[str]:
        mean = self.means.set_index("predictor")["mean"]
        if np.isnan(mean["strategy"]):
            return ["Gamma is not defined for anyone: it needs both answers, and predictions that differ."]
        lines = [
            f"The strategy of the latest trials predicts the next response with a mean gamma of {mean['strategy']:.2f}."
        ]
        for rival, words in {
            "last_response": "the last response to the same cards",
            "other_person": "another person's strategy",
        }.items():
            claims = f"It does better than {words}", f"it does better than {words}", f"It does worse than {words}"
            lines += effect_in_words(self.tests, f"gamma: strategy vs {rival}", *claims)
        return [" ".join(lines)]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = (
            "Mean gamma between each predictor and the response, with 95% intervals. "
            "The last two rows split the strategy's."
        )
        return {
            "response_prediction": Drawing(
                caption, lambda: figures.intervals(self.means.assign(gamma=self.means["mean"]), "predictor", ["gamma"])
            )
        }


def predict_responses(study: Study, *, window: int = 20, seed: int = 0, as_published: bool = False) -> Prediction:
    """Gamma between each response and its prediction from the `window` trials before it, and from simpler rivals.

    Gamma is (C − D) / (C + D) or, with `as_published`, C / (C + D), as in the paper's footnote 10.
    """
    design, arrays = Design.of(study, as_published=as_published), study.arrays
    owner, strategies = arrays.session_of_row, derive_strategies(study.task)
    rows = np.flatnonzero(arrays.answered & (arrays.trial > check_count("window", window, 2)))
    if not len(rows):
        raise NotEnoughData(f"Predicting responses needs sessions of more than {window} trials.")
    session, trial = owner[rows], arrays.trial[rows]

    def from_strategy(source: TrialArrays) -> np.ndarray:
        reached = trial - 1 <= source.last_trials[session]
        best = np.full(len(rows), UNCLASSIFIED)
        best[reached] = best_strategies(
            source, Method(strategies.answers), Stretches(session[reached], trial[reached] - window, trial[reached] - 1)
        )[0]
        return np.where(best == UNCLASSIFIED, np.nan, strategies.chances(CONSISTENCY)[best, arrays.pattern[rows]])

    def gamma(prediction: np.ndarray, counted: np.ndarray | bool = True) -> np.ndarray:
        known = np.isfinite(prediction) & counted
        share = concordance(session[known], prediction[known], arrays.response[rows][known] == 1, arrays.n_sessions)
        return share if as_published else 2 * share - 1

    own = from_strategy(arrays)
    gammas = {"strategy": gamma(own)}
    for signal in ("response", "outcome"):
        gammas |= {
            name.format(signal): gamma(average[rows])
            for name, average in _pattern_averages(arrays, getattr(arrays, signal)).items()
        }
    gammas["other_person"] = gamma(
        from_strategy(arrays.take(_partners(study, check_seed(seed)))), len(design.groups) > 1
    )
    early = trial <= arrays.last_trials[session] / 2
    gammas |= {"first_half": gamma(own, early), "second_half": gamma(own, ~early)}

    people = {name: design.by_person(values) for name, values in gammas.items()}
    tests = [
        one_sample(f"gamma: {name} vs chance", people[name], 0.5 * as_published)
        for name in ("strategy", "other_person")
    ]
    tests += [paired(f"gamma: strategy vs {name}", people["strategy"], people[name]) for name in list(people)[1:-2]]
    tests.append(paired("gamma: second_half vs first_half", people["second_half"], people["first_half"]))
    means = mean_intervals(pd.DataFrame(people).melt(var_name="predictor"), ["predictor"], "value")
    means = means.set_index("predictor").loc[list(people)].reset_index()
    return Prediction(study.table(**gammas), means, tabulate(tests), notes=design.notes)


def _pattern_averages(arrays: TrialArrays, signal: np.ndarray) -> dict[str, np.ndarray]:
    """For each trial, weighted averages of the signal over earlier trials with the same pattern."""
    stream, streams = pd.factorize(arrays.session_of_row * 2**12 + arrays.pattern)
    occurrence = pd.Series(stream).groupby(stream).cumcount().to_numpy()
    order, decay = np.argsort(occurrence, kind="stable"), 1 - np.array(list(_WEIGHTS.values()))
    totals, weights, averages = (np.zeros((size, len(decay))) for size in (len(streams), len(streams), len(stream)))
    for rows in np.split(order, np.cumsum(np.bincount(occurrence))[:-1]):
        averages[rows] = totals[stream[rows]] / np.where(weights[stream[rows]] > 0, weights[stream[rows]], np.nan)
        rows = rows[signal[rows] != MISSING]
        totals[stream[rows]] = decay * totals[stream[rows]] + signal[rows, None]
        weights[stream[rows]] = decay * weights[stream[rows]] + 1
    return dict(zip(_WEIGHTS, averages.T))


def _partners(study: Study, seed: int) -> np.ndarray:
    """For each session, a random other person's first session. The order of rows and the ids do not matter."""
    arrays, person = study.arrays, study.person_of_session
    fingerprint = np.bincount(
        person, arrays.sum_by_session(np.sin(arrays.trial * 7.0 + arrays.pattern * 3 + arrays.response))
    )
    ring = np.random.default_rng(seed).permutation(np.argsort(fingerprint.round(6), kind="stable"))
    return np.searchsorted(person, np.roll(ring, 1)[np.argsort(ring)])[person]
