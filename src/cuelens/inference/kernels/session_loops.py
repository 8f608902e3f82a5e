"""The loops over sessions and parameter values, which are the same for every learner.

`deck` is the patterns, the flattened tables, their shape and the first state. `kernel` is an address from `binding`.
"""

import numpy as np

from cuelens.data.arrays import MISSING
from cuelens.inference.kernels.compiling import address, call_at, compiled
from cuelens.inference.kernels.scoring import LANES, SCRATCH_ROWS, mix_lanes, score_lanes
from cuelens.models.maths import inline


@inline
def _pointers(deck: tuple, arrays: tuple, session: int) -> tuple:
    trials = address(arrays[2]), address(arrays[3]), address(arrays[4]), arrays[0][session], arrays[0][session + 1]
    return (address(deck[0]), address(deck[1]), address(deck[2])), trials


@compiled
def sweep(
    kernel: int,
    deck: tuple,
    arrays: tuple,
    peek: int,
    memory: np.ndarray,
    margins: np.ndarray,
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
    offsets, responses, first_state = arrays[0], arrays[4], deck[3]
    parameters, width = points.shape[2] - 1, memory.shape[1]
    sums, chances = np.empty(SCRATCH_ROWS * LANES), np.zeros(len(margins))
    for job in range(len(sessions)):
        session, values, count = sessions[job], points[point_sets[job]], np.int64(0)
        for first in range(0, len(values), LANES):
            used = min(LANES, len(values) - first)
            for lane in range(LANES):
                point, repeated = first + min(lane, used - 1), width == 1 and first + lane > 0
                sums[lane] = values[point, parameters]
                for row in range(parameters):
                    repeated = repeated and memory[row, 0] == values[point, row]
                    memory[row, lane & (width - 1)] = values[point, row]
                if repeated:  # only the scaling differs from the point before, so the path is the same
                    for t in range(count):
                        margins[t, lane] = margins[t, lane - 1]
                elif width == 1 or lane == LANES - 1:
                    for row in range(len(first_state)):
                        for column in range(width):
                            memory[parameters + 1 + row, column] = first_state[row]
                    count = call_at(
                        kernel, (*_pointers(deck, arrays, session), peek, address(memory), address(margins), lane)
                    )
            if len(forecast):
                mix_lanes(margins, count, sums, used, first, chances)
                continue
            score_lanes(margins, count, sums, scaling_bounds[0], scaling_bounds[1])
            for lane in range(used):
                results[job, first + lane, 0], results[job, first + lane, 1] = sums[LANES + lane], sums[lane]
        if len(forecast):
            count = np.int64(0)
            for t in range(offsets[session], offsets[session + 1]):
                if responses[t] != MISSING:
                    forecast[t], chances[count] = chances[count], 0.0
                    count += 1


@compiled
def play_all(
    kernel: int,
    deck: tuple,
    arrays: tuple,
    peek: int,
    memory: np.ndarray,
    first: int,
    stop: int,
    values: np.ndarray,
    draws: np.ndarray,
    log_odds: np.ndarray,
    weights: np.ndarray,
) -> None:
    parameters, first_state = values.shape[1] - 1, deck[3]
    outputs = (address(draws), len(draws), address(log_odds), address(weights), weights.shape[1])
    for session in range(first, stop):
        for row in range(parameters):
            memory[row, 0] = values[session, row]
        for row in range(len(first_state)):
            memory[parameters + 1 + row, 0] = first_state[row]
        call_at(
            kernel, (*_pointers(deck, arrays, session), peek, address(memory), values[session, parameters], *outputs)
        )
