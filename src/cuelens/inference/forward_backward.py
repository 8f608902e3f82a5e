"""Exact inference in a hidden Markov model, by the forward-backward algorithm. It knows nothing about cards.

The transition is that of `models.hidden_markov`, so time and memory grow with trials × states. Every function here
is compiled into the kernel that calls it, and runs as plain Python when Python calls it.
"""

from typing import NamedTuple

import numpy as np

from cuelens.models.hidden_markov import NEGLIGIBLE, condition, predict
from cuelens.models.maths import inline

# Logarithms are slow, so factors are multiplied up for as long as their product stays safely within this range.
_SMALLEST_PRODUCT = 1e-100
_LARGEST_PRODUCT = 1e100


class Transition(NamedTuple):
    """Before each trial the state stays, or it jumps to a draw from one distribution, which may be the same state.

    Attributes:
        jump: For each trial, P(a jump between the trial before and this one). The first has no effect.
        destination: For each state, P(state | a jump). With few states, give a tuple: its length is part of its
            type, so the compiler unrolls every loop over the states.
    """

    jump: np.ndarray
    destination: np.ndarray | tuple[float, ...]


class Filtered(NamedTuple):
    """The result of the forward pass.

    Attributes:
        log_likelihood: log P(all observations).
        evidence: For each trial t, P(observation on t | observations before t).
        filtered: Trials × states: P(state on t | observations up to and including t).
    """

    log_likelihood: float
    evidence: np.ndarray
    filtered: np.ndarray


class Posterior(NamedTuple):
    """The result of both passes. The functions at the end of this file read probabilities from it.

    Attributes:
        transition: As it was given.
        likelihoods: As they were given.
        forward: The result of the forward pass.
        hindsight: Trials × states: P(observations after t | state on t) / P(observations after t | those up to t).
        switched: For each trial, P(its state differs from that of the trial before | all observations).
    """

    transition: Transition
    likelihoods: np.ndarray
    forward: Filtered
    hindsight: np.ndarray
    switched: np.ndarray


@inline
def forward_backward(initial: np.ndarray, transition: Transition, likelihoods: np.ndarray) -> Posterior:
    """Infer the hidden states behind one series of observations.

    Args:
        initial: For each state, P(state on the first trial).
        transition: P(state on trial t | state on trial t − 1).
        likelihoods: Trials × states: P(observation on trial t | state), and a row of ones where nothing was
            observed. A row may be multiplied by any constant, which changes only its evidence and the likelihood.
    """
    forward_pass = forward(initial, transition, likelihoods)
    hindsight, switched = backward(forward_pass, transition, likelihoods)
    return Posterior(transition, likelihoods, forward_pass, hindsight, switched)


@inline
def forward(initial: np.ndarray, transition: Transition, likelihoods: np.ndarray) -> Filtered:
    """The forward pass, which is all that a likelihood needs. The arguments are those of `forward_backward`."""
    jump, destination = transition
    n_trials = len(likelihoods)
    evidence = np.empty(n_trials)
    filtered = np.empty((n_trials, len(destination)))
    belief = initial.copy()
    for t in range(n_trials):
        if t > 0:
            p_jump = jump[t]
            for state in range(len(destination)):
                belief[state] = predict(belief[state], p_jump, destination[state])
        evidence[t] = condition(belief, likelihoods[t], destination)
        for state in range(len(destination)):
            filtered[t, state] = belief[state]
    return Filtered(_log_of_product(evidence), evidence, filtered)


@inline
def backward(forward_pass: Filtered, transition: Transition, likelihoods: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The backward pass. It returns `hindsight` and `switched`, as in `Posterior`."""
    jump, destination = transition
    n_trials = len(likelihoods)
    n_states = len(destination)
    filtered = forward_pass.filtered
    hindsight = np.empty((n_trials, n_states))
    switched = np.zeros(n_trials)
    for state in range(n_states):
        hindsight[-1, state] = 1.0

    support = np.empty(n_states)  # how much likelier the observations from trial t on make each state on trial t
    for t in range(n_trials - 1, 0, -1):
        p_jump = jump[t]
        evidence = forward_pass.evidence[t]
        any_landing = 0.0
        landing_from_elsewhere = 0.0
        for state in range(n_states):
            support[state] = likelihoods[t, state] / evidence * hindsight[t, state]
            landing = destination[state] * support[state]
            any_landing += landing
            landing_from_elsewhere += (1 - filtered[t - 1, state]) * landing
        switched[t] = p_jump * landing_from_elsewhere
        for state in range(n_states):
            hindsight[t - 1, state] = (1 - p_jump) * support[state] + p_jump * any_landing
    return hindsight, switched


@inline
def _log_of_product(factors: np.ndarray) -> float:
    logarithm = 0.0
    product = 1.0
    for factor in factors:
        product *= factor
        if not _SMALLEST_PRODUCT < product < _LARGEST_PRODUCT:
            logarithm += np.log(product)
            product = 1.0
    return logarithm + np.log(product)


@inline
def state_probability(posterior: Posterior, t: int, state: int) -> float:
    """The smoothed probability, P(`state` on trial t | all observations). Trials are counted from 0."""
    return posterior.forward.filtered[t, state] * posterior.hindsight[t, state]


@inline
def switch_probability(posterior: Posterior, t: int, before: int, after: int) -> float:
    """P(state `before` on trial t − 1, and a different state `after` on trial t | all observations)."""
    jump, destination = posterior.transition
    predicted = posterior.forward.filtered[t - 1, before] * jump[t] * destination[after]
    filtered = predicted * posterior.likelihoods[t, after] / posterior.forward.evidence[t]
    return filtered * posterior.hindsight[t, after]


@inline
def no_switch_probability(posterior: Posterior, first: int, last: int) -> float:
    """P(one state on all the trials from `first` to `last`, both included | all observations)."""
    jump, destination = posterior.transition
    n_states = len(destination)
    unswitched = posterior.forward.filtered[first].copy()  # filtered as in `forward`, but only the paths that stay
    for t in range(first + 1, last + 1):
        p_jump = jump[t]
        evidence = posterior.forward.evidence[t]
        for state in range(n_states):
            stay = 1 - p_jump + p_jump * destination[state]
            predicted = max(unswitched[state] * stay, NEGLIGIBLE)
            unswitched[state] = predicted * posterior.likelihoods[t, state] / evidence
    total = 0.0
    for state in range(n_states):
        total += unswitched[state] * posterior.hindsight[last, state]
    return total
