"""The two steps of a hidden Markov model's filter: condition on a trial, then predict the next.

The `switching` learner and the forward-backward algorithm are both made of them. Between two trials the state stays
as it is, or else it jumps to a draw from one distribution, which may draw the same state again:

    P(next state = j | state = i) = (1 − jump) × [i = j] + jump × destination[j]

Where a jump lands does not depend on where it began, so a step is linear in the number of states.
"""

from collections.abc import Sized

import numpy as np

from cuelens.models.maths import inline

# No predicted probability falls below this, so that a state can always recover. It matters only where a state cannot
# be jumped to, and inference is no longer exact if such a state falls this low and then recovers.
NEGLIGIBLE = 1e-200


@inline
def condition(belief: np.ndarray, likelihoods: np.ndarray, states: Sized) -> float:
    """Take in one trial's observation by Bayes' rule.

    Args:
        belief: For each state, P(state | earlier observations). It is changed in place to P(state | these and
            this observation).
        likelihoods: For each state, P(this observation | state).
        states: Anything with an entry for each state, since only its length is used. A tuple's length is part of
            its type, so the compiler unrolls the loops, and can run a learner at many parameter values at once.

    Returns:
        The evidence, P(this observation | earlier observations).
    """
    evidence = 0.0
    for state in range(len(states)):
        belief[state] *= likelihoods[state]
        evidence += belief[state]
    for state in range(len(states)):
        belief[state] /= evidence
    return evidence


@inline
def predict(belief: float, jump: float, destination: float) -> float:
    """The probability of one state on the next trial.

    Args:
        belief: P(this state) on this trial.
        jump: P(a jump before the next trial).
        destination: P(this state | a jump).
    """
    return max((1 - jump) * belief + jump * destination, NEGLIGIBLE)


@inline
def jump_for_switch_rate(switch_rate: float, n_states: int) -> float:
    """The `jump` at which an even draw from all the states leaves the present one with probability `switch_rate`.

    It passes 1 where leaving is likelier than an even draw makes it. The transition probabilities still hold.
    """
    return switch_rate * n_states / (n_states - 1)
