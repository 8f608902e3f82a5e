"""The loops that take a learner through one session: `models.driver.Driver.steps`, made fast.

They are templates, of which `codegen` compiles a copy for each learner and deck. A copy works on a
workspace with a column, or lane, for each set of parameter values. Its rows are the parameters, the
latest log-odds and then the state. Lanes lie innermost and every size is a constant, which lets the
compiler run many lanes in one instruction.

The arguments are bare pointers and numbers. So all copies have one signature, and `session_loops`
can call any of them without being compiled again. An exception cannot pass through such a call: numba
prints it and returns 0. So a loop that gets to its end returns at least `COMPLETED`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import carray, types
from numba.np.unsafe.ndarray import to_fixed_tuple

from cuelens.data.arrays import MISSING
from cuelens.inference.kernels.scoring import LANES
from cuelens.models.maths import logistic

# Placeholders: these functions never run as they stand, and `codegen` gives each copy its own values.
N_CARDS: Any = None
N_LANES: Any = None  # LANES or 1
WORKSPACE_SHAPE: Any = None
LOG_ODDS_ROW: Any = None
FIRST_STATE_ROW: Any = None
TABLE_SHAPE: Any = None
TABLE_AXES: Any = None
predict: Any = None  # for one lane
update: Any = None  # for all lanes; it skips the updates whose signal is missing

COMPLETED = 1
Pointer = Any


class Session(NamedTuple):
    """All that a loop reads. The workspace holds the parameter values and the first state."""

    workspace: Pointer
    patterns: Pointer  # the deck's patterns × cards
    tables: Pointer
    table_shape: Pointer
    pattern: Pointer  # this and the next two have an entry for each row of the study
    outcome: Pointer
    response: Pointer
    restart_row: int  # where the learner last started afresh; from there to `first_row` it only learns
    first_row: int
    stop_row: int
    peek: bool  # whether a trial's update comes before its prediction, as under as_published


class Recording(NamedTuple):
    """Where `trace_session` writes, with an entry for each row of the study."""

    log_odds: Pointer
    weights: Pointer  # rows × n_weights
    n_weights: int
    draws: Pointer  # uniform random numbers, from which the learner answers
    n_draws: int  # 0 keeps the responses as they are


def session_margins(session: Session, margins_pointer: Pointer, column: int) -> int:
    """Write the unscaled log-odds of each response that was given.

    Args:
        session: What to read.
        margins_pointer: Responses × LANES, to write to.
        column: Where the margins go, if the workspace has a single lane.

    Returns:
        `COMPLETED` plus the number of responses.
    """
    workspace = carray(session.workspace, WORKSPACE_SHAPE)
    patterns = carray(session.patterns, (2**N_CARDS, N_CARDS))
    margins = carray(margins_pointer, (session.stop_row - session.first_row, LANES))
    # A single lane means a large state, whose long loops compile better when their length is unknown.
    table_shape = TABLE_SHAPE if N_LANES > 1 else to_fixed_tuple(carray(session.table_shape, TABLE_AXES), TABLE_AXES)
    tables = carray(session.tables, table_shape)
    update_turn = 0 if session.peek else 1
    n_responses = 0
    for row in range(session.restart_row, session.stop_row):
        pattern = np.int64(session.pattern[row])
        outcome = session.outcome[row]
        response = session.response[row]
        cards = to_fixed_tuple(patterns[pattern], N_CARDS)
        # A trial has two turns, one to predict and one to update. Writing out both of their orders
        # would take two copies of `update`, which is slow to compile.
        for turn in range(2):
            if turn == update_turn:
                update(workspace, cards, pattern, tables, outcome, response)
                continue
            # By way of the workspace: the compiler cannot tell that `margins` lies apart from it.
            for lane in range(N_LANES):
                workspace[LOG_ODDS_ROW, lane] = predict(workspace, lane, cards, pattern, tables)
            if response != MISSING and row >= session.first_row:
                sign = 2.0 * response - 1.0
                for lane in range(N_LANES):
                    margins[n_responses, lane if N_LANES > 1 else column] = sign * workspace[LOG_ODDS_ROW, lane]
                n_responses += 1
    return COMPLETED + n_responses


def trace_session(session: Session, recording: Recording, scaling: float) -> int:
    """Record one lane's unscaled log-odds and weights on each trial, and answer it if there are draws."""
    workspace = carray(session.workspace, WORKSPACE_SHAPE)
    patterns = carray(session.patterns, (2**N_CARDS, N_CARDS))
    tables = carray(session.tables, to_fixed_tuple(carray(session.table_shape, TABLE_AXES), TABLE_AXES))
    update_turn = 0 if session.peek else 1
    for row in range(session.restart_row, session.stop_row):
        pattern = np.int64(session.pattern[row])
        cards = to_fixed_tuple(patterns[pattern], N_CARDS)
        for turn in range(2):
            if turn == update_turn:
                update(workspace, cards, pattern, tables, session.outcome[row], session.response[row])
                continue
            log_odds = predict(workspace, 0, cards, pattern, tables)
            if row < session.first_row:
                continue
            recording.log_odds[row] = log_odds
            for card in range(recording.n_weights):
                recording.weights[row * recording.n_weights + card] = workspace[FIRST_STATE_ROW + card, 0]
            if recording.n_draws and session.response[row] != MISSING:
                session.response[row] = recording.draws[row] < logistic(scaling * log_odds)
    return COMPLETED


_INTEGER = types.int64
_FLOATS = types.CPointer(types.float64)
_SIGNALS = types.CPointer(types.int8)
_SESSION_TYPES = Session(
    workspace=_FLOATS,
    patterns=_FLOATS,
    tables=_FLOATS,
    table_shape=types.CPointer(types.int64),
    pattern=types.CPointer(types.int16),
    outcome=_SIGNALS,
    response=_SIGNALS,
    restart_row=_INTEGER,
    first_row=_INTEGER,
    stop_row=_INTEGER,
    peek=types.boolean,
)
_RECORDING_TYPES = Recording(log_odds=_FLOATS, weights=_FLOATS, n_weights=_INTEGER, draws=_FLOATS, n_draws=_INTEGER)
_SESSION = types.NamedTuple(_SESSION_TYPES, Session)
_RECORDING = types.NamedTuple(_RECORDING_TYPES, Recording)
SIGNATURES: dict[Any, Any] = {
    session_margins: _INTEGER(_SESSION, _FLOATS, _INTEGER),
    trace_session: _INTEGER(_SESSION, _RECORDING, types.float64),
}
