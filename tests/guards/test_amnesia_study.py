"""The authors' trials: how the tests find them, how they are read, and Table 4 by a plain reimplementation."""

import itertools

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy.special import expit
from support import CARDS, find_authors_file, same_trials

import cuelens as cl
from cuelens.papers import authors_data

# Speekenbrink, Channon and Shanks (2008), Table 4: the rows that follow from their trials.
PRINTED = {
    "delta_decreasing, rate 5.66, scaling 1": 3813.92,
    "delta_decreasing, rate 5.66, scaling individual": 3035.42,
    "delta_decreasing, rate shared, scaling 1": 3165.60,
    "delta_decreasing, rate individual, scaling 1": 3026.48,
    "delta, rate shared, scaling 1": 3041.10,
    "delta, rate group, scaling 1": 3020.72,
    "delta, rate individual, scaling 1": 2865.26,
    "bayes, scaling 1": 3566.67,
}
HIGHEST_RATE = {"delta_decreasing": 20, "delta": 2}
PUBLISHED_RATE = {"delta_decreasing": 5.66, "delta": 0.5}


class PlainModels:
    """Equations 1 to 5 for complete sessions of 200 trials. Arrays are trials × people × candidates."""

    def __init__(self, study, as_published):
        def by_trial(columns):
            return columns.to_numpy(float).reshape(-1, 200, columns.shape[1]).swapaxes(0, 1)

        self.cards = by_trial(study.trials[CARDS])
        self.rain = by_trial(study.trials[["outcome"]] == "rain")
        self.side = 2 * by_trial(study.trials[["response"]] == "rain") - 1
        self.as_published = as_published

    def delta_log_odds(self, learner, rates):
        weights = np.zeros((*rates.shape, 4))
        log_odds = []
        for trial, (cards, rain) in enumerate(zip(self.cards, self.rain), 1):
            before = np.einsum("prc,pc->pr", weights, cards)
            step = rates * (rain - expit(before)) / (trial if learner == "delta_decreasing" else 1)
            weights += step[..., None] * cards[:, None]
            log_odds.append(np.einsum("prc,pc->pr", weights, cards) if self.as_published else before)
        return np.array(log_odds)

    def bayes_log_odds(self):
        grid = np.array(list(itertools.product(range(-3, 4), repeat=4)), float)
        posterior = np.full((self.cards.shape[1], len(grid)), 1 / len(grid))
        log_odds = []
        for cards, rain in zip(self.cards, self.rain):
            at_points = cards @ grid.T
            updated = posterior * expit((2 * rain - 1) * at_points)
            updated /= updated.sum(axis=1, keepdims=True)
            log_odds.append(((updated if self.as_published else posterior) * at_points).sum(axis=1, keepdims=True))
            posterior = updated
        return np.array(log_odds)

    def nll(self, log_odds, scaling):
        margins = self.side * log_odds
        scalings = np.ones(margins.shape[1:])
        if scaling == "individual":
            scalings[:] = 0  # from 0, Newton's steps rise to the optimum without passing it
            for _ in range(7):
                misses = expit(-scalings * margins)
                curvature = (margins**2 * misses * (1 - misses)).sum(axis=0) + 1e-30
                scalings = (scalings + (margins * misses).sum(axis=0) / curvature).clip(0, 20)
        return np.logaddexp(0, -scalings * margins).sum(axis=0)

    def best_nll(self, learner, units, scaling):
        """One rate for each of `units`, from a grid that closes in on its best point."""
        same_unit = np.equal.outer(units, units)
        centre = np.full((len(units), 1), 0.5)
        for reach, points in [(0.5, 81), (1 / 80, 9), (1 / 320, 9)]:
            roots = (centre + np.linspace(-reach, reach, points)).clip(0, 1)
            nll = self.nll(self.delta_log_odds(learner, HIGHEST_RATE[learner] * roots**2), scaling)
            best = (same_unit @ nll).argmin(axis=1, keepdims=True)
            centre = np.take_along_axis(roots, best, axis=1)
        return np.take_along_axis(nll, best, axis=1).sum()


def plain_table_4(study, as_published):
    """Each model's name, its number of parameters and its −log L, in the order of the printed table."""
    plain = PlainModels(study, as_published)
    levels = {"shared": np.zeros(25), "group": study.participants["group"].to_numpy(str), "individual": np.arange(25)}
    scalings = {1: 0, "individual": 25}
    for learner, rate in PUBLISHED_RATE.items():
        log_odds = plain.delta_log_odds(learner, np.full((25, 1), rate))
        for scaling, count in scalings.items():
            yield f"{learner}, rate {rate}, scaling {scaling}", count, plain.nll(log_odds, scaling).sum()
        for (level, units), (scaling, count) in itertools.product(levels.items(), scalings.items()):
            nll = plain.best_nll(learner, units, scaling)
            yield f"{learner}, rate {level}, scaling {scaling}", count + len(set(units)), nll
    log_odds = plain.bayes_log_odds()
    for scaling, count in scalings.items():
        yield f"bayes, scaling {scaling}", count, plain.nll(log_odds, scaling).sum()


@pytest.mark.parametrize("as_published", [False, True])
def test_all_18_rows_of_table_4(amnesia, as_published):
    names, parameters, nll = map(list, zip(*plain_table_4(amnesia, as_published)))
    comparison = cl.compare(amnesia, as_published=as_published)
    assert list(comparison.models["nll"]) == pytest.approx(nll, abs=0.01)
    assert list(comparison.models["parameters"]) == parameters

    ranking = comparison.ranking.set_index("model")["nll"]
    assert list(ranking[names]) == list(comparison.models["nll"])
    assert ranking.index[0] == "delta, rate individual, scaling 1"
    assert "coin flip" in ranking
    if as_published:
        assert dict(ranking[list(PRINTED)]) == pytest.approx(PRINTED, abs=0.03)


@pytest.mark.filterwarnings("ignore:Unknown encoding")
def test_the_authors_file_is_read_as_they_coded_it(published, amnesia):
    raw = rdata.read_rda(published / "WPT.rda")["WPT"].astype(str).reset_index(drop=True)
    weather = {"0": "sun", "1": "rain"}
    expected = pd.DataFrame(
        {
            "participant": raw["id"],
            "trial": raw["trial"].astype(float).astype(int),
            **{f"card{card}": raw[f"x{card}"] for card in range(1, 5)},
            "outcome": raw["y"].map(weather),
            "response": raw["r"].map(weather),
            "group": raw["id"].str[0].map({"A": "amnesic", "C": "control"}),
        }
    )
    same_trials(amnesia, expected, list(expected))
    assert dict(amnesia.participants["group"].value_counts()) == {"amnesic": 9, "control": 16}


def test_without_a_local_copy_the_tests_use_the_download(monkeypatch, tmp_path):
    monkeypatch.delenv("CUELENS_TEST_DATA", raising=False)
    cache = {(authors_data.URL, authors_data.SHA256): tmp_path / "WPT.rda"}
    monkeypatch.setattr(authors_data, "download", lambda url, sha256: cache[url, sha256])
    assert find_authors_file(tmp_path) == tmp_path / "WPT.rda"


def test_a_failed_download_is_tried_once_and_skips_with_its_reason(monkeypatch, tmp_path):
    attempts = []

    def offline(url, sha256):
        attempts.append(url)
        raise cl.InputError("It could not be fetched.")

    monkeypatch.delenv("CUELENS_TEST_DATA", raising=False)
    monkeypatch.setattr(authors_data, "download", offline)
    for _ in range(2):
        with pytest.raises(pytest.skip.Exception, match=r"could not be fetched.*CUELENS_TEST_DATA"):
            find_authors_file(tmp_path)
    assert len(attempts) == 1


def test_a_missing_or_changed_local_copy_fails_rather_than_skips(monkeypatch, tmp_path):
    monkeypatch.setenv("CUELENS_TEST_DATA", str(tmp_path))
    with pytest.raises(pytest.fail.Exception, match="there is no"):
        find_authors_file(tmp_path)
    (tmp_path / "WPT.rda").write_bytes(b"other trials")
    with pytest.raises(pytest.fail.Exception, match="hash differs"):
        find_authors_file(tmp_path)
