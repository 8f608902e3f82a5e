"""The search for switch points, against the paper's recipe followed step by step."""

from itertools import combinations

import numpy as np

import cuelens as cl
from cuelens.inference import windows
from cuelens.inference.windows import UNCLASSIFIED, Method, Stretches
from cuelens.models.strategies import RANDOM, derive_strategies


def changes_in_fit(arrays, answers, session, trials):
    """Strategies × `trials`: the fit of the 12 trials from each on, less that of the 12 before."""
    rows = arrays.rows_of(session)
    p_second = 0.5 + 0.45 * answers[:, arrays.pattern[rows]]
    fits = np.log(2 * np.where(arrays.response[rows] == 1, p_second, 1 - p_second)) * arrays.answered[rows]
    distance = arrays.trial[rows, None] - trials
    ahead = (distance >= 0) & (distance < 12)
    behind = (distance >= -12) & (distance < 0)
    return fits @ ahead - fits @ behind


def test_a_switch_lies_between_the_two_closest_extremes_of_the_changes_in_fit():
    table = cl.simulate("switching", 60, missed=0.05, seed=1).trials
    study = cl.read(table[table["trial"] % 17 != 0])  # some trials are missed, and the file lacks others
    arrays = study.arrays
    method = Method(derive_strategies(study.task).answers)
    moving = windows.moving_windows(arrays, method)
    blocks = windows.strategy_blocks(method, moving, windows.best_strategies(arrays, method, moving).strategy)
    strategy = blocks.strategy

    expected = []
    for new in np.flatnonzero((np.diff(blocks.session) == 0) & (np.diff(strategy) != 0)) + 1:
        old = new - 1
        trials = np.arange(max(blocks.stop[old] - 23, 13), min(blocks.start[new] + 23, 189) + 1)
        change = changes_in_fit(arrays, method.answers, blocks.session[new], trials)
        curves = [np.abs(change).sum(axis=0)]
        if strategy[old] != RANDOM:
            curves.append(-change[strategy[old]])
        if strategy[new] != RANDOM:
            curves.append(change[strategy[new]])
        extremes = sorted(trials[curve.round(8).argmax()] for curve in curves)
        low, high = min(combinations(extremes, 2), key=lambda pair: pair[1] - pair[0])
        expected.append((low, high, True) if high - low <= 4 else (extremes[0], extremes[-1], False))

    switches = windows.find_switches(arrays, method)
    dated = np.column_stack([switches.low, switches.high, switches.located])[~switches.adoption]
    assert {located for _, _, located in expected} == {True, False}
    np.testing.assert_array_equal(dated, expected)
    np.testing.assert_array_equal(windows.count_switches(arrays, method), np.bincount(switches.session, minlength=60))


def test_one_response_is_too_few_to_classify_and_two_are_enough():
    study = cl.simulate("perfect", 1, consistency=1, seed=1)
    method = Method(derive_strategies(study.task).answers)
    best = windows.best_strategies(study.arrays, method, Stretches([0, 0], [1, 1], [1, 2]))
    assert list(best.strategy == UNCLASSIFIED) == [True, False]  # log 1.9 < 1 < 2 log 1.9


def test_a_run_ends_where_the_strategy_or_the_session_changes():
    first, last = windows.runs(np.array([0, 0, 0, 1, 1]), np.array([UNCLASSIFIED, 3, 3, 3, 0]))
    assert list(zip(first, last)) == [(0, 0), (1, 2), (3, 3), (4, 4)]
    assert [len(rows) for rows in windows.runs(np.empty(0, int), np.empty(0, int))] == [0, 0]
