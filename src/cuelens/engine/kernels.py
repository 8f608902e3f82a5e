"""The loops that drive a learner through sessions. `Engine` compiles a copy of them for each learner and deck.

`predict` and `update` act on one lane of a workspace, whose rows are the parameters, the latest log-odds and then the
state. Lanes lie innermost and every size is a constant, which lets the compiler run the lanes in one instruction.
"""

from typing import Any

import numpy as np
from numba import carray
from numba.np.unsafe.ndarray import to_fixed_tuple

from cuelens.engine.compiling import address
from cuelens.engine.scoring import LANES, SCRATCH_ROWS, mix_lanes, score_lanes
from cuelens.models.maths import logistic
from cuelens.study import MISSING

# Filled in for each copy.
CARDS: Any = None
PARAMETERS: Any = None  # without scaling
ROWS: Any = None
WIDTH: Any = None  # LANES, or 1 for a learner whose state is large
TABLES: Any = None  # their shape
predict: Any = None
update: Any = None
walk: Any = None


def walk_lanes(
    deck: tuple, series: tuple, session: int, peek: bool, memory: np.ndarray, margins: np.ndarray, column: int
) -> int:
    """Run one session, and write the log-odds of each response given to `margins`. Returns how many there are."""
    offsets, _, shown, outcomes, responses = series
    patterns, first_state = carray(address(deck[0]), (len(deck[0]), CARDS)), deck[1]
    tables = carray(address(deck[2]), TABLES if WIDTH > 1 else deck[2].shape)  # long loops do better left unknown
    workspace, out = carray(address(memory), (ROWS, WIDTH)), carray(address(margins), (len(margins), LANES))
    for row in range(len(first_state)):
        for lane in range(WIDTH):
            workspace[PARAMETERS + 1 + row, lane] = first_state[row]
    count = 0
    for t in range(offsets[session], offsets[session + 1]):
        pattern, outcome, response = np.int64(shown[t]), outcomes[t], responses[t]
        cards = to_fixed_tuple(patterns[pattern], CARDS)
        for stage in range(2):
            if (stage == 0) == peek:
                update(workspace, cards, pattern, tables, outcome, response)
            elif response != MISSING:
                for lane in range(WIDTH):
                    workspace[PARAMETERS, lane] = predict(workspace, lane, cards, pattern, tables)
                for lane in range(WIDTH):
                    out[count, lane if WIDTH > 1 else column] = (2.0 * response - 1.0) * workspace[PARAMETERS, lane]
                count += 1
    return count


def sweep(
    deck: tuple,
    series: tuple,
    peek: bool,
    sessions: np.ndarray,
    point_sets: np.ndarray,
    points: np.ndarray,
    scaling_bounds: tuple[float, float],
    results: np.ndarray,
    forecast: np.ndarray,
) -> None:
    """Evaluate each of `sessions` at its set of points (sets × points × parameters, with scaling last).

    Writes the negative log-likelihood and the scaling to `results[job, point]`. Or, if `forecast` has a place for
    each trial, writes there the probability of each response under an even prior over the points.
    """
    offsets, responses = series[0], series[4]
    longest = 0
    for session in sessions:
        longest = max(longest, offsets[session + 1] - offsets[session])
    memory, sums = np.empty((ROWS, WIDTH)), np.empty(SCRATCH_ROWS * LANES)
    margins, chances = np.empty((longest, LANES)), np.zeros(longest)
    for job in range(len(sessions)):
        session, values, count = sessions[job], points[point_sets[job]], 0
        for first in range(0, len(values), LANES):
            used = min(LANES, len(values) - first)
            for lane in range(LANES):
                point = values[first + min(lane, used - 1)]
                sums[lane] = point[PARAMETERS]
                repeated = WIDTH == 1 and first + lane > 0
                for row in range(PARAMETERS):
                    repeated = repeated and memory[row, 0] == point[row]
                    memory[row, lane % WIDTH] = point[row]
                if repeated:  # only the scaling differs from the point before, so the path is the same
                    for t in range(count):
                        margins[t, lane] = margins[t, lane - 1]
                elif (lane + 1) % WIDTH == 0:
                    count = walk(deck, series, session, peek, memory, margins, lane)
            if len(forecast):
                mix_lanes(margins, count, sums, used, first, chances)
                continue
            score_lanes(margins, count, sums, scaling_bounds[0], scaling_bounds[1])
            for lane in range(used):
                results[job, first + lane, 0], results[job, first + lane, 1] = sums[LANES + lane], sums[lane]
        if len(forecast):
            count = 0
            for t in range(offsets[session], offsets[session + 1]):
                if responses[t] != MISSING:
                    forecast[t], chances[count] = chances[count], 0.0
                    count += 1


def play(
    deck: tuple,
    series: tuple,
    peek: bool,
    first: int,
    stop: int,
    values: np.ndarray,
    draws: np.ndarray,
    log_odds: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Run sessions at one set of values each, and record the unscaled log-odds and the weights behind each response.

    Given uniform `draws`, the learner answers for itself on each trial that is not marked as missed.
    """
    patterns, first_state, tables = deck
    offsets, _, shown, outcomes, responses = series
    workspace = np.empty((ROWS, 1))
    for session in range(first, stop):
        for row in range(PARAMETERS):
            workspace[row, 0] = values[session, row]
        for row in range(len(first_state)):
            workspace[PARAMETERS + 1 + row, 0] = first_state[row]
        for t in range(offsets[session], offsets[session + 1]):
            pattern = np.int64(shown[t])
            cards = to_fixed_tuple(patterns[pattern], CARDS)
            for stage in range(2):
                if (stage == 0) == peek:
                    update(workspace, cards, pattern, tables, outcomes[t], responses[t])
                    continue
                log_odds[t] = predict(workspace, 0, cards, pattern, tables)
                for card in range(weights.shape[1]):
                    weights[t, card] = workspace[PARAMETERS + 1 + card, 0]
                if len(draws) and responses[t] != MISSING:
                    responses[t] = draws[t] < logistic(values[session, PARAMETERS] * log_odds[t])
