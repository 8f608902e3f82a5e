"""Comparing like with like: the phases and the trials that every group and condition has."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cuelens.errors import NotEnoughData

if TYPE_CHECKING:
    from cuelens.data.design import Design

SIMILAR_LENGTHS = 0.95  # the ratio of two lengths above which sessions are compared whole
MOST_OF_A_GROUP = 0.5  # the share of every group that must have a level for it to be compared
_HORIZON_QUANTILE = 0.25  # sessions of unequal length are cut at the trial that three quarters of every group reached


def match_phases(design: "Design") -> "Design":
    """The design with responses only in the phases that every group answers, in every named condition."""
    study = design.study
    if len(study.phases) == 1 or "phase" in (factor.name for factor in design.within):
        return design
    arrays = study.arrays
    person = study.person_of_session
    answers = pd.DataFrame(
        {
            name: arrays.sum_by_session(arrays.answered & (arrays.phase == code)) > 0
            for name, code in study.phases.items()
        }
    )
    condition = design.conditions.codes if design.within_named else np.zeros(len(person))
    counted = design.has_a_say[person]
    people = answers[counted].groupby([design.group_of_session[counted], condition[counted], person[counted]]).any()
    shares = people.groupby(level=[0, 1]).mean()
    shared = (shares[shares.any(axis=1)] >= MOST_OF_A_GROUP).all()
    unshared = tuple(name for name in study.phases if answers[name].any() and not shared[name])
    if not unshared:
        return design
    if not shared.any():
        raise NotEnoughData("No phase was answered in every group and condition, so they cannot be compared.")
    kept = np.isin(arrays.phase, [code for name, code in study.phases.items() if shared[name]])
    return replace(design, study=study.answered_only(kept), unshared_phases=unshared)


def match_trials(design: "Design") -> "Design":
    """The design with responses only in the sessions that all groups have, and up to the trial that all reach.

    The length that counts is the whole session's, as its parts may differ by design. Where the phase is a factor, each
    phase is matched on its own.
    """
    arrays = design.study.arrays
    timeline = design.timeline
    starts = arrays.offsets[:-1]
    last_in_part = np.maximum.reduceat(timeline.trial * arrays.answered, starts)
    last_trials = pd.Series(last_in_part).groupby(timeline.span).transform("max").to_numpy()
    has_a_say = design.has_a_say[design.study.person_of_session]
    counted = design.shared_sessions & has_a_say & (arrays.response_counts > 0) & ~design.too_few_answers
    phase = arrays.phase[starts] if "phase" in timeline.changing else np.zeros(len(starts))

    reached = np.zeros(len(starts))
    cut_at = np.full(len(starts), np.inf)
    for code in np.unique(phase[counted]):
        horizon, cut = _horizon(design, last_trials, counted & (phase == code))
        reached[phase == code] = horizon
        if cut:
            cut_at[phase == code] = horizon
    # Someone without a say, such as an abandoned try-out, must have come about as far as the others.
    kept_sessions = design.shared_sessions & (has_a_say | (last_trials >= SIMILAR_LENGTHS * reached))
    is_cut = np.isfinite(cut_at).any()
    if kept_sessions.all() and not is_cut:
        return design
    session = arrays.session_of_row
    study = design.study.answered_only(kept_sessions[session] & (timeline.trial <= cut_at[session]))
    return replace(design, study=study, horizon=int(cut_at.min()) if is_cut else None)


def _horizon(design: "Design", last_trials: np.ndarray, counted: np.ndarray) -> tuple[float, bool]:
    """The trial that most of every group reach in every condition, and whether to cut the sessions there."""
    condition = design.conditions.codes if design.is_repeated else np.zeros(len(counted), int)
    lengths = pd.Series(last_trials[counted]).groupby([design.group_of_session[counted], condition[counted]])
    means = lengths.mean()
    # A condition that hardly anyone had, such as one person's third session, sets no limit. `LACKING` comes last.
    is_common = np.append(design.common_conditions | (not design.is_repeated), True)
    typical = is_common[means.index.get_level_values(1)]
    horizon = lengths.quantile(_HORIZON_QUANTILE, interpolation="higher")[typical].min()
    lengths_differ = means[typical].min() < SIMILAR_LENGTHS * means[typical].max()
    return horizon, bool(lengths_differ and horizon < SIMILAR_LENGTHS * last_trials[counted].max())
