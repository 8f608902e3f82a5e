"""cuelens against what a capable researcher would otherwise write. Each peer starts from ready-made arrays."""

import tempfile
from pathlib import Path

import numba
import numpy as np
import pandas as pd
from hmmlearn.base import BaseHMM
from scipy import optimize, stats

import cuelens as cl
from benchmarks.measure import GROUPS, header, process, race, row
from cuelens.models.strategies import derive_strategies

TASK = cl.load_task()
CHANCES = derive_strategies(TASK).p_second(0.95)


@numba.njit(fastmath=True)
def delta_nll(values, cards, outcomes, responses):
    weights, total = np.zeros(4), 0.0
    scaling = values[1] if len(values) > 1 else 1.0
    for t in range(len(cards)):
        odds = 0.0
        for card in range(4):
            odds += weights[card] * cards[t, card]
        total += np.log1p(np.exp(min(scaling * odds * (1 - 2 * responses[t]), 700.0)))
        step = values[0] * (outcomes[t] - 1 / (1 + np.exp(-odds)))
        for card in range(4):
            weights[card] += step * cards[t, card]
    return total


@numba.njit(fastmath=True)
def delta_play(rate, cards, outcomes, draws):
    weights, responses = np.zeros(4), np.empty(len(cards))
    for t in range(len(cards)):
        odds = 0.0
        for card in range(4):
            odds += weights[card] * cards[t, card]
        chance = 1 / (1 + np.exp(-odds))
        responses[t] = draws[t] < chance
        for card in range(4):
            weights[card] += rate * (outcomes[t] - chance) * cards[t, card]
    return responses


def arrays(study):
    arrays = study.arrays
    shape = (arrays.n_sessions, -1)
    return TASK.patterns[arrays.pattern].reshape(*shape, 4).astype(float), *(
        each.reshape(shape).astype(float) for each in arrays[3:]
    )


def lbfgs(session, start, bounds):
    return optimize.minimize(delta_nll, start, args=session, method="L-BFGS-B", bounds=bounds)


def window_strategies(patterns, responses):
    fits = np.log(2 * np.where(responses == 1, CHANCES[:, patterns], 1 - CHANCES[:, patterns]))
    totals = np.lib.stride_tricks.sliding_window_view(fits, 24, axis=-1)[..., ::12, :].sum(axis=-1)
    return np.where(totals.max(axis=0) > 1, totals.argmax(axis=0), 0)


def power_loop(runs):
    rng, deck, rejections = np.random.default_rng(0), np.repeat(np.arange(14), TASK.frequencies), 0
    for _ in range(runs):
        measures = []
        for (mean, sd), size in zip((own["rate"] for own in GROUPS.values()), (9, 16)):
            total = mean * (2 - mean) / sd**2 - 1
            for rate in 2 * rng.beta(mean / 2 * total, (1 - mean / 2) * total, size):
                patterns = rng.permutation(deck)
                cards, chance = TASK.patterns[patterns].astype(float), TASK.probabilities[patterns]
                outcomes = (rng.random(200) < chance).astype(float)
                responses = delta_play(rate, cards, outcomes, rng.random(200))
                best = window_strategies(patterns, responses)
                switches = np.count_nonzero(np.diff(best[1:][best[1:] == best[:-1]], prepend=0))
                fitted = lbfgs((cards, outcomes, responses), [0.2], [(0, 2)]).x[0]
                measures.append((np.where(responses == 1, chance, 1 - chance).mean(), fitted, switches))
        first, second = np.split(np.array(measures), [9])
        p = [
            *stats.ttest_ind(first[:, ::2], second[:, ::2], equal_var=False).pvalue,
            stats.mannwhitneyu(first[:, 1], second[:, 1]).pvalue,
        ]
        rejections += np.array(p) < 0.05
    return rejections / runs


class Strategies(BaseHMM):
    def _compute_likelihood(self, symbols):
        return self.table[symbols[:, 0]]


def contests(folder):
    study = cl.simulate("delta", 500, rate=(0.2, 0.15), scaling=(1.2, 0.5), seed=21)
    sessions = list(zip(*arrays(study)))
    yield (
        "fit rate and scaling, 500 people", "numba and L-BFGS-B, one start",
        lambda: cl.fit(study, "delta", rate="individual", scaling="individual"),
        lambda: [lbfgs(session, [0.2, 1.0], [(0, 2), (0, 20)]) for session in sessions],
    )  # fmt: skip
    yield (
        "power, 1,000 studies of 25",
        "a numba and SciPy loop",
        lambda: cl.power(groups=GROUPS, sizes=[(9, 16)]),
        lambda: power_loop(1000),
    )

    large = cl.simulate("switching", 2000, seed=22)
    arrays, model = large.arrays, Strategies(11, implementation="scaling")
    model.table, model.startprob_ = np.stack([1 - CHANCES.T, CHANCES.T], axis=1).reshape(-1, 11), np.full(11, 1 / 11)
    model.transmat_, symbols = 0.002 + 0.978 * np.eye(11), (2 * arrays.pattern + arrays.response)[:, None]
    works = (
        lambda: cl.find_switches(large, consistency=0.95, switch_rate=0.02).posterior,
        lambda: model.predict_proba(symbols, arrays.lengths),
    )
    np.testing.assert_allclose(works[0](), works[1](), atol=1e-9)
    yield "find_switches, 2,000 sessions", "hmmlearn's predict_proba", *works
    yield (
        "classify, 2,000 sessions",
        "NumPy",
        lambda: cl.classify(large).windows,
        lambda: window_strategies(arrays.pattern.reshape(2000, -1), arrays.response.reshape(2000, -1)),
    )

    def pandas_scores(table=large.trials):
        chance, rain = TASK.probabilities[arrays.pattern], table["response"] == "rain"
        columns = {
            "score": np.where(rain, chance, 1 - chance),
            "optimal": rain == (chance > 0.5),
            "correct": table["response"] == table["outcome"],
        }
        return pd.DataFrame(columns).groupby([table["participant"], (table["trial"] - 1) // 50]).mean()

    yield "score, 2,000 sessions", "pandas", lambda: cl.score(large).blocks, pandas_scores

    def scipy_rolling(cards, _, responses):
        for stop in range(50, 201):
            x = cards[stop - 50 : stop] * (2 * responses[stop - 50 : stop, None] - 1)
            optimize.minimize(
                lambda w, x=x: (np.logaddexp(0, -x @ w).sum() + w @ w / 8, w / 4 - x.T @ (1 / (1 + np.exp(x @ w)))),
                np.zeros(4),
                jac=True,
            )

    few = study.select(study.participants["participant"][:5])
    yield (
        "rolling regression, 5 people",
        "SciPy's BFGS",
        lambda: cl.rolling_regression(few),
        lambda: [scipy_rolling(*each) for each in sessions[:5]],
    )

    cl.simulate("delta", 10_000, groups={"all": {}}, missed=0.02).trials.to_csv(
        path := folder / "large.csv", index=False
    )
    yield "read and validate 2 million rows", "pandas.read_csv alone", lambda: cl.read(path), lambda: pd.read_csv(path)


def worst_gap():
    """How much worse than a dense grid anyone's fit is."""
    study = cl.simulate("delta", 500, rate=(0.2, 0.15), scaling=(1.2, 0.5), seed=21)
    found = cl.fit(study, scaling="individual").estimates["nll"]
    grid = np.array(
        [(rate, scaling) for rate in 2 * np.linspace(0, 1, 100) ** 2 for scaling in 20 * np.linspace(0, 1, 80) ** 2]
    )
    best = numba.njit(lambda grid, session: min([delta_nll(values, *session) for values in grid]))
    theirs = [lbfgs(session, [0.2, 1.0], [(0, 2), (0, 20)]).fun for session in zip(*arrays(study))]
    return (found - [best(grid, session) for session in zip(*arrays(study))]).max(), np.mean(theirs > found + 0.01)


def run():
    with tempfile.TemporaryDirectory() as folder:
        header("job", "peer", "cuelens, s", "peer, s", "times as fast")
        for job, peer, ours, theirs in contests(Path(folder)):
            mine, other = race(ours, theirs, rounds=2 if "power" in job else 6)
            row(job, peer, mine, other, other / mine)
        print()
        header("in a fresh process", "seconds", "peak MB")
        jobs = {
            f"power, {runs:,} studies of 25": f"power(groups={GROUPS}, sizes=[(9, 16)], runs={runs})"
            for runs in (1000, 10_000)
        }
        for job, call in (jobs | {"read 2 million rows": f"read({str(Path(folder, 'large.csv'))!r})"}).items():
            time, memory = process("-c", f"import cuelens; cuelens.{call}")
            row(job, time, round(memory))
    print(
        "\nWorst fit less a dense grid's: {:.5f}. The peer misses the optimum for {:.0%} of people.".format(
            *worst_gap()
        )
    )
