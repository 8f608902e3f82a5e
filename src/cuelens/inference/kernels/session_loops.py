"""The loops over sessions and parameter values, which are the same for every learner.

Each calls the learner's own copy of one of the `learner_loops`, by its address. A point is a value
for each parameter, with the scaling last.
"""

from typing import NamedTuple

import numpy as np

from cuelens.errors import InputError
from cuelens.inference.kernels.compiling import address, bare_helper, call_at, compiled
from cuelens.inference.kernels.learner_loops import COMPLETED, Recording, Session
from cuelens.inference.kernels.scoring import LANES, mix_lanes, score_lanes

_ONLY_LANE = np.int64(0)  # for a plain 0, numba would compile another copy of each function that takes it


class Inputs(NamedTuple):
    """A learner and a study's trials. The arrays are read through pointers, so they must be contiguous."""

    loop: int  # the address of the learner's loop
    peek: bool
    first_state: np.ndarray  # float64
    patterns: np.ndarray  # float64, patterns × cards
    tables: np.ndarray  # float64, flattened
    table_shape: np.ndarray  # int64
    offsets: np.ndarray  # int64, as in TrialArrays
    restart_rows: np.ndarray  # int64, for each session: the row at which its learner last started afresh
    pattern: np.ndarray  # int16, for each row
    outcome: np.ndarray  # int8
    response: np.ndarray  # int8


class Scratch(NamedTuple):
    """The memory that one thread works in."""

    workspace: np.ndarray  # as in `learner_loops`
    margins: np.ndarray  # the longest session's trials × LANES
    lanes: np.ndarray  # one record of LANE_FIELDS


@compiled
def score_sessions(
    inputs: Inputs,
    scratch: Scratch,
    sessions: np.ndarray,
    point_sets: np.ndarray,
    points: np.ndarray,
    low: float,
    high: float,
    nll: np.ndarray,
    scaling: np.ndarray,
) -> None:
    """The negative log-likelihood of some sessions, each at every point of a set.

    Args:
        inputs: With the address of `session_margins`.
        scratch: Memory to work in.
        sessions: The session of each job.
        point_sets: The set of each job.
        points: Sets × points × parameters.
        low: If it is below `high`, the best scaling between the two replaces each point's own.
        high: See `low`.
        nll: Jobs × points, to write to.
        scaling: Jobs × points, to write to.
    """
    lanes = scratch.lanes[0]
    n_points = points.shape[1]
    for job in range(len(sessions)):
        for first in range(0, n_points, LANES):
            _fill_lanes(inputs, scratch, sessions[job], points[point_sets[job]], first)
            score_lanes(scratch.margins, lanes, low, high)
            for lane in range(min(LANES, n_points - first)):
                nll[job, first + lane] = lanes.nll[lane]
                scaling[job, first + lane] = lanes.scaling[lane]


@compiled
def forecast_sessions(
    inputs: Inputs,
    scratch: Scratch,
    first_session: int,
    stop_session: int,
    point_sets: np.ndarray,
    points: np.ndarray,
    response_offsets: np.ndarray,
    forecasts: np.ndarray,
) -> None:
    """The probability of each response in a range of sessions, knowing the earlier ones of its session.

    Args:
        inputs: With the address of `session_margins`.
        scratch: Memory to work in.
        first_session: The first session.
        stop_session: The session after the last.
        point_sets: The set of each session of the study.
        points: Sets × points × parameters. A set's points are equally likely before the first response.
        response_offsets: Where each session begins in `forecasts`.
        forecasts: For each response of the study, to write to. It must begin as zeros.
    """
    n_points = points.shape[1]
    for session in range(first_session, stop_session):
        for first in range(0, n_points, LANES):
            _fill_lanes(inputs, scratch, session, points[point_sets[session]], first)
            n_new = min(LANES, n_points - first)
            mix_lanes(scratch.margins, scratch.lanes[0], n_new, first, forecasts[response_offsets[session] :])


@compiled
def trace_sessions(
    inputs: Inputs,
    workspace: np.ndarray,
    first: int,
    stop: int,
    values: np.ndarray,
    draws: np.ndarray,
    log_odds: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Take the learner through the sessions from `first` to `stop`, in order.

    Args:
        inputs: With the address of `trace_session`.
        workspace: It has a single lane.
        first: The first session.
        stop: The session after the last.
        values: Sessions × parameters.
        draws: A uniform random number for each row, with which the learner's answers overwrite
            `inputs.response`. If it is empty, the responses stay.
        log_odds: For each row, to write to.
        weights: Rows × the first numbers of the state, to write to.
    """
    recording = Recording(
        log_odds=address(log_odds),
        weights=address(weights),
        n_weights=weights.shape[1],
        draws=address(draws),
        n_draws=len(draws),
    )
    for session in range(first, stop):
        _set_parameters(workspace, _ONLY_LANE, values[session])
        _reset_state(workspace, inputs.first_state)
        scaling = values[session, -1]
        _checked(call_at(inputs.loop, (_point_at(inputs, session, workspace), recording, scaling)))


@bare_helper
def _fill_lanes(inputs: Inputs, scratch: Scratch, session: int, points: np.ndarray, first: int) -> None:
    """Fill `scratch` with the margins and the scaling of LANES points, from `first` on.

    A small learner runs all the lanes side by side. One with a large state runs them one at a time.
    Go through a session's points in order: a lane may be copied from the point before it.
    """
    workspace = scratch.workspace
    margins = scratch.margins
    lanes = scratch.lanes[0]
    pointers = _point_at(inputs, session, workspace)
    side_by_side = workspace.shape[1] == LANES
    for lane in range(LANES):
        point = points[min(first + lane, len(points) - 1)]  # spare lanes repeat the last point
        lanes.scaling[lane] = point[-1]
        if side_by_side:
            _set_parameters(workspace, lane, point)
        elif first + lane > 0 and _has_parameters(workspace, point):
            # Only the scaling differs from the point before, and the learner's path does not depend on that.
            # For lane 0, the point before is in the last lane, where the previous call left it.
            previous_lane = lane - 1 if lane > 0 else LANES - 1
            for t in range(lanes.n_responses):
                margins[t, lane] = margins[t, previous_lane]
        else:
            _set_parameters(workspace, _ONLY_LANE, point)
            _reset_state(workspace, inputs.first_state)
            lanes.n_responses = _checked(call_at(inputs.loop, (pointers, address(margins), lane)))
    if side_by_side:
        _reset_state(workspace, inputs.first_state)
        lanes.n_responses = _checked(call_at(inputs.loop, (pointers, address(margins), 0)))


@bare_helper
def _checked(returned: int) -> int:
    """The result of a learner's loop, if it got to its end."""
    if returned < COMPLETED:
        raise InputError("The learner raised the exception that is printed above. Check its functions and its bounds.")
    return returned - COMPLETED


@bare_helper
def _set_parameters(workspace: np.ndarray, lane: int, point: np.ndarray) -> None:
    """Put a point, but for its scaling, in one lane of the workspace."""
    for row in range(len(point) - 1):
        workspace[row, lane] = point[row]


@bare_helper
def _reset_state(workspace: np.ndarray, first_state: np.ndarray) -> None:
    """Put the first state in every lane of the workspace."""
    first_state_row = len(workspace) - len(first_state)
    for row in range(len(first_state)):
        for lane in range(workspace.shape[1]):
            workspace[first_state_row + row, lane] = first_state[row]


@bare_helper
def _has_parameters(workspace: np.ndarray, point: np.ndarray) -> bool:
    """Whether a single lane holds this point already, but for its scaling."""
    same = True
    for row in range(len(point) - 1):
        same &= workspace[row, _ONLY_LANE] == point[row]
    return same


@bare_helper
def _point_at(inputs: Inputs, session: int, workspace: np.ndarray) -> Session:
    """One session, as a learner's loop takes it."""
    return Session(
        workspace=address(workspace),
        patterns=address(inputs.patterns),
        tables=address(inputs.tables),
        table_shape=address(inputs.table_shape),
        pattern=address(inputs.pattern),
        outcome=address(inputs.outcome),
        response=address(inputs.response),
        restart_row=inputs.restart_rows[session],
        first_row=inputs.offsets[session],
        stop_row=inputs.offsets[session + 1],
        peek=inputs.peek,
    )
