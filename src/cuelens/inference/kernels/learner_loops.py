"""The loops that drive a learner through a session. `binding` compiles a copy of them for each learner and deck.

`predict` and `update` act on one lane of a workspace, whose rows are the parameters, the latest log-odds and then the
state. Lanes lie innermost and every size is a constant, which lets the compiler run the lanes in one instruction.
The arguments are bare pointers, so that `sessions` can call any learner's copy without being compiled again.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.np.unsafe.ndarray import to_fixed_tuple

from cuelens.data.arrays import MISSING
from cuelens.inference.kernels.scoring import LANES
from cuelens.models.maths import logistic

# Filled in for each copy.
CARDS: Any = None
PARAMETERS: Any = None  # without scaling
ROWS: Any = None
WIDTH: Any = None  # LANES, or 1 in `play` and for a learner whose state is large
TABLES: Any = None  # their shape
AXES: Any = None  # of the tables
predict: Any = None
update: Any = None

_FLOATS, _SIGNAL, _WHOLE = types.CPointer(types.float64), types.CPointer(types.int8), types.int64
_DECK = types.Tuple([_FLOATS, _FLOATS, types.CPointer(_WHOLE)])  # the patterns, the tables and their shape
_SESSION = types.Tuple([types.CPointer(types.int16), _SIGNAL, _SIGNAL, _WHOLE, _WHOLE])  # ends with its first and stop
SIGNATURES = {
    "walk": _WHOLE(_DECK, _SESSION, _WHOLE, _FLOATS, _FLOATS, _WHOLE),
    "play": _WHOLE(_DECK, _SESSION, _WHOLE, _FLOATS, types.float64, _FLOATS, _WHOLE, _FLOATS, _FLOATS, _WHOLE),
}


def walk(deck: Any, session: Any, peek: int, memory: Any, margins: Any, column: int) -> int:
    """Run one session, and write the log-odds of each response given to `margins`. Returns how many there are."""
    shown, outcomes, responses, first, stop = session
    shape = TABLES if WIDTH > 1 else to_fixed_tuple(carray(deck[2], AXES), AXES)  # long loops do better unknown
    patterns, tables = carray(deck[0], (2**CARDS, CARDS)), carray(deck[1], shape)
    workspace, out, count = carray(memory, (ROWS, WIDTH)), carray(margins, (stop - first, LANES)), 0
    for t in range(first, stop):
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


def play(
    deck: Any,
    session: Any,
    peek: int,
    memory: Any,
    scaling: float,
    draws: Any,
    answering: int,
    log_odds: Any,
    weights: Any,
    traced: int,
) -> int:
    """Run one session at one set of values, and record the unscaled log-odds and `traced` weights behind each response.

    If it is `answering`, the learner turns uniform `draws` into a response on each trial that is not marked as missed.
    """
    shown, outcomes, responses, first, stop = session
    patterns, workspace = carray(deck[0], (2**CARDS, CARDS)), carray(memory, (ROWS, 1))
    tables = carray(deck[1], to_fixed_tuple(carray(deck[2], AXES), AXES))
    for t in range(first, stop):
        pattern = np.int64(shown[t])
        cards = to_fixed_tuple(patterns[pattern], CARDS)
        for stage in range(2):
            if (stage == 0) == peek:
                update(workspace, cards, pattern, tables, outcomes[t], responses[t])
                continue
            log_odds[t] = predict(workspace, 0, cards, pattern, tables)
            for card in range(traced):
                weights[t * traced + card] = workspace[PARAMETERS + 1 + card, 0]
            if answering and responses[t] != MISSING:
                responses[t] = draws[t] < logistic(scaling * log_odds[t])
    return 0
