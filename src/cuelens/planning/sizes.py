"""Checks of how large a planned study is."""

from collections.abc import Mapping, Sequence

import numpy as np

from cuelens import limits
from cuelens.data.task import Task
from cuelens.errors import InputError, check_count


def group_sizes(participants: int | Sequence[int], groups: Mapping[str, object], fewest: int = 1) -> list[int]:
    """The number of people in each group.

    Args:
        participants: One size for all the groups, or one for each.
        groups: The groups by name.
        fewest: The smallest size allowed.
    """
    if not isinstance(groups, Mapping) or not groups:
        raise InputError('groups must name each group and its parameters, as in {"patients": {"rate": (0.1, 0.1)}}.')
    sizes = list(participants) if isinstance(participants, Sequence | np.ndarray) else [participants] * len(groups)
    if len(sizes) != len(groups):
        raise InputError(f"Give one size for all groups or one for each of the {len(groups)}, not {participants!r}.")
    return [check_count("The number of participants", size, fewest, limits.STUDY_TRIALS) for size in sizes]


def session_length(task: Task, trials: int | None) -> int:
    """The number of trials in a session: `trials`, or by default one pass through the deck."""
    if trials is None:
        return task.trials
    return check_count("trials", trials, 1, limits.SESSION_TRIALS)
