"""What a study compares, and which of its people, sessions and trials a fair comparison can use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from cuelens.data.study import Study, check_study
from cuelens.errors import InputError, as_names, check_choice

SIMILAR_LENGTHS = 0.95  # the ratio of two lengths above which sessions are compared whole
_MOST_OF_A_GROUP = 0.5  # the share of every group that must have a level for it to be compared
_HORIZON_QUANTILE = 0.25  # sessions of unequal length are cut at the trial that three quarters of every group reached


@dataclass(frozen=True, eq=False)
class Factor:
    """A column that sorts people, or sessions, into levels.

    Attributes:
        name: The column's name.
        levels: Its distinct values, in order.
        codes: For each person, or each session, a place in `levels`.
    """

    name: str
    levels: tuple[object, ...]
    codes: np.ndarray

    @classmethod
    def of(cls, name: str, values: pd.Series) -> "Factor":
        codes, levels = pd.factorize(values, sort=True)
        return cls(name, tuple(levels), codes)

    @classmethod
    def crossing(cls, factors: Sequence["Factor"]) -> "Factor":
        """One factor whose levels are all the combinations of these factors' levels. The last varies fastest."""
        if len(factors) == 1:
            return factors[0]
        levels = [", ".join(map(str, cell)) for cell in product(*(factor.levels for factor in factors))]
        codes = np.ravel_multi_index([factor.codes for factor in factors], [len(factor.levels) for factor in factors])
        return cls(":".join(factor.name for factor in factors), tuple(levels), np.asarray(codes))

    @property
    def labels(self) -> np.ndarray:
        """The level of each person, or each session, as text."""
        return np.array([str(level) for level in self.levels])[self.codes]


@dataclass(frozen=True, eq=False)
class Design:
    """The factors of a study. It chooses the rows for a test, so that two sessions never count as two people.

    A *group* is a combination of the between factors' levels, and a *condition* is one of the within factors'.

    Attributes:
        study: The data.
        between: The factors that differ between people, with a code for each person.
        within: The factors that differ between a person's sessions, with a code for each session.
        within_named: Whether the user chose `within`, which is otherwise the session.
        horizon: If `matched` cut the sessions short, the last trial that counts.
    """

    study: Study
    between: tuple[Factor, ...]
    within: tuple[Factor, ...]
    within_named: bool = False
    horizon: int | None = None

    @classmethod
    def of(
        cls, study: Study, *, between: str | Iterable[str] = "group", within: str | Iterable[str] | None = None
    ) -> "Design":
        """Check a user's choice of factors.

        Args:
            study: The data.
            between: Columns of `study.participants`.
            within: Columns of `study.trials` that have one value in each session. By default, the session.
        """
        check_study(study)
        study.require_responses()
        between_factors = tuple(_between_factor(study, name) for name in as_names(between))
        if within is None:
            return cls(study, between_factors, (_session_factor(study),))
        within_factors = tuple(_within_factor(study, name) for name in as_names(within))
        return cls(study, between_factors, within_factors, within_named=True)

    @cached_property
    def grouping(self) -> Factor:
        """The between factors as one."""
        return Factor.crossing(self.between)

    @cached_property
    def conditions(self) -> Factor:
        """The within factors as one."""
        return Factor.crossing(self.within)

    @cached_property
    def group_of_person(self) -> np.ndarray:
        """The name of each person's group."""
        return self.grouping.labels

    @cached_property
    def groups(self) -> list[str]:
        """The names of the groups that have anyone in them, in the order of the factors' levels."""
        return [str(self.grouping.levels[code]) for code in np.unique(self.grouping.codes)]

    @cached_property
    def group_of_session(self) -> np.ndarray:
        """Each session's place in `groups`."""
        return pd.Index(self.groups).get_indexer(self.group_of_person)[self.study.person_of_session]

    @property
    def n_people(self) -> int:
        return len(self.study.participants)

    @property
    def period(self) -> np.ndarray:
        """Which of its person's sessions each session is, from 0."""
        return _period(self.study)

    @cached_property
    def covariates(self) -> dict[str, np.ndarray]:
        """Each numeric column of the participants that varies, with NaN where a person has no value."""
        numeric = self.study.participants.select_dtypes("number")
        return {
            name: column.to_numpy(float, na_value=np.nan) for name, column in numeric.items() if column.nunique() > 1
        }

    def with_groups(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with each row's group, by its participant."""
        groups = pd.Series(self.group_of_person, index=self.study.participants["participant"])
        return table.assign(group=table["participant"].map(groups))

    def by_person(self, values: np.ndarray | pd.Series) -> np.ndarray:
        """People × …: the mean over each person's sessions of `values` (sessions × …), leaving out NaN."""
        return _cell_means(np.asarray(values, float), self.study.person_of_session, self.n_people)

    def by_condition(self, values: np.ndarray) -> np.ndarray:
        """People × an axis for each within factor × …: the mean of `values` (sessions × …), or NaN."""
        n_conditions = len(self.conditions.levels)
        cell = self.study.person_of_session * n_conditions + self.conditions.codes
        means = _cell_means(values, cell, self.n_people * n_conditions)
        return means.reshape(self.n_people, *(len(factor.levels) for factor in self.within), *values.shape[1:])

    def in_shared_sessions(self, values: np.ndarray | pd.Series) -> np.ndarray:
        """Each person's mean for a comparison of groups, from a value for each session."""
        return self.by_person(np.where(self.shared_sessions, values, np.nan))

    @cached_property
    def _has_condition(self) -> np.ndarray:
        """People × conditions."""
        has = np.zeros((self.n_people, len(self.conditions.levels)), bool)
        has[self.study.person_of_session, self.conditions.codes] = True
        return has

    @property
    def is_repeated(self) -> bool:
        """Whether anyone was tested in more than one condition."""
        return bool(self._has_condition.sum(axis=1).max() > 1)

    @cached_property
    def _has_a_say(self) -> np.ndarray:
        """The people whose groups settle what a test can use. Beside larger groups, a stray group of one does not."""
        sizes = np.bincount(self.grouping.codes)
        if (sizes > 1).sum() < 2:
            return np.ones(self.n_people, bool)
        return sizes[self.grouping.codes] > 1

    def common_levels(self, has_level: np.ndarray) -> np.ndarray:
        """From people × levels, whether at least half of every group have each level."""
        say = self._has_a_say
        shares = pd.DataFrame(has_level[say]).groupby(self.grouping.codes[say]).mean()
        return (shares >= _MOST_OF_A_GROUP).all().to_numpy()

    @cached_property
    def shared_sessions(self) -> np.ndarray:
        """Whether each session counts in a comparison of groups: its condition must be common to them all."""
        common = self.common_levels(self._has_condition)
        if len(self.groups) > 1 and self.is_repeated and common.any():
            return common[self.conditions.codes]
        return np.ones(len(self.conditions.codes), bool)

    @property
    def unshared_conditions(self) -> list[object]:
        """The conditions that a comparison of groups leaves out."""
        return [self.conditions.levels[code] for code in np.unique(self.conditions.codes[~self.shared_sessions])]

    @cached_property
    def matched(self) -> "Design":
        """For measures that grow with practice: this design with only the sessions and trials that every group has."""
        arrays = self.study.arrays
        last_trials = arrays.last_answered_trials
        has_a_say = self._has_a_say[self.study.person_of_session]
        counted = self.shared_sessions & has_a_say & (arrays.response_counts > 0)
        lengths = pd.Series(last_trials).where(counted).groupby(self.group_of_session)
        horizon = lengths.quantile(_HORIZON_QUANTILE, interpolation="higher").min()
        lengths_differ = lengths.mean().min() < SIMILAR_LENGTHS * lengths.mean().max()
        cut = lengths_differ and horizon < SIMILAR_LENGTHS * lengths.max().max()
        # Someone without a say, such as an abandoned try-out, must have come about as far as the others.
        kept_sessions = self.shared_sessions & (has_a_say | (last_trials >= SIMILAR_LENGTHS * horizon))
        if kept_sessions.all() and not cut:
            return self
        kept = kept_sessions[arrays.session_of_row]
        if cut:
            kept &= arrays.trial <= horizon
        return replace(self, study=self.study.answered_only(kept), horizon=int(horizon) if cut else None)


def is_constant_in_sessions(study: Study, column: str) -> bool:
    """Whether a column of the trials has exactly one value in each session."""
    return bool((study.trials[column].groupby(study.arrays.session_of_row).nunique() == 1).all())


def _between_factor(study: Study, name: str) -> Factor:
    check_choice("column for between", name, study.participants.columns.drop("participant"))
    if study.participants[name].isna().any():
        raise InputError(f"between={name!r} must have a value for each person. Check that column.")
    return Factor.of(name, study.participants[name])


def _within_factor(study: Study, name: str) -> Factor:
    check_choice("column for within", name, study.trials.columns.drop(["participant", "group"]))
    if not is_constant_in_sessions(study, name):
        raise InputError(f"within={name!r} must have one value in each session. Check that column.")
    return Factor.of(name, study.trials[name].groupby(study.arrays.session_of_row).first())


def _session_factor(study: Study) -> Factor:
    """The sessions by their labels or, where those are dates or each person's own, as first, second and so on."""
    by_label = Factor.of("session", study.sessions["session"])
    period = _period(study)
    most_sessions = period.max() + 1
    if len(by_label.levels) > 2 * most_sessions:
        return Factor("session", tuple(range(1, most_sessions + 1)), period)
    return by_label


def _period(study: Study) -> np.ndarray:
    person = study.person_of_session
    return np.arange(len(person)) - np.searchsorted(person, person)  # a person's sessions lie together, in order


def _cell_means(values: np.ndarray, cell: np.ndarray, n_cells: int) -> np.ndarray:
    """The mean along the first axis in each cell, leaving out NaN. An empty cell gives NaN."""
    means = pd.DataFrame(values.reshape(len(values), -1)).groupby(cell).mean().reindex(range(n_cells))
    return means.to_numpy().reshape(n_cells, *values.shape[1:])
