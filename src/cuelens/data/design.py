"""What a study compares, and which of its people, sessions and trials a fair comparison can use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.data import factors
from cuelens.data.arrays import periods
from cuelens.data.factors import LACKING, Columns, Factor
from cuelens.data.study import Study, check_study
from cuelens.errors import InputError, NotEnoughData, listing

SIMILAR_LENGTHS = 0.95  # the ratio of two lengths above which sessions are compared whole
ALL_PHASES = "all"  # the phase of a measure that spans several
_MOST_OF_A_GROUP = 0.5  # the share of every group that must have a level for it to be compared
_HORIZON_QUANTILE = 0.25  # sessions of unequal length are cut at the trial that three quarters of every group reached
_ENOUGH_ANSWERS = 1 / 3  # of the usual number: well below it, a score says more about stopping than about learning
_FEWEST_ANSWERS = 10  # for someone who is alone in a group, and so sets its usual number


@dataclass(frozen=True, eq=False)
class Design:
    """The factors of a study. It chooses the rows for a test, so that two sessions never count as two people.

    A *group* is a combination of the between factors' levels, and a *condition* is one of the within factors'.

    Attributes:
        study: The data.
        between: The factors that differ between people, with a code for each person.
        within: The factors that differ between a person's sessions, with a code for each session.
        within_named: Whether the user chose `within`, which is otherwise the session.
        adjust: The covariates to hold constant.
        ungrouped: The people who were taken out of `study`, since a between factor has no value for them.
        unshared_phases: The phases whose responses `in_shared_phases` took out.
        horizon: If `matched` cut the sessions short, the last trial that counts.
    """

    study: Study
    between: tuple[Factor, ...]
    within: tuple[Factor, ...]
    within_named: bool = False
    adjust: tuple[str, ...] = ()
    ungrouped: tuple[str, ...] = ()
    unshared_phases: tuple[str, ...] = ()
    horizon: int | None = None

    @classmethod
    def of(
        cls,
        study: Study,
        between: Columns = None,
        within: Columns = None,
        adjust: Columns = None,
        *,
        split_sessions: bool = False,
    ) -> "Design":
        """Check a user's choice of factors. Each is a column of the trials or of the participants.

        Args:
            study: The data.
            between: Those that differ between people. By default, the group.
            within: Those that differ within a person. By default, the session. One that turns out to differ only
                between people is taken as between.
            adjust: The covariates.
            split_sessions: Where a within factor changes during a session, make a session of each of its levels.
                That suits a mean over trials, but not a model that needs them all in order.
        """
        check_study(study)
        study.require_responses()
        between = factors.check_columns(study, "between", between) or ("group",)
        within = factors.check_columns(study, "within", within)
        adjust = factors.check_columns(study, "adjust", adjust)
        names = pd.Index([*between, *within, *adjust])
        if names.has_duplicates:
            raise InputError(f"{names[names.duplicated()][0]!r} is given twice among between, within and adjust.")
        units = {name: factors.varies_in(study, name) for name in within}
        between += tuple(name for name in within if units[name] == "people")
        within = tuple(name for name in within if units[name] != "people")

        between_factors = tuple(factors.between_factor(study, name) for name in between)
        grouping = Factor.crossing(between_factors)
        if (grouping.codes == LACKING).any():
            ungrouped = tuple(study.participants["participant"][grouping.codes == LACKING])
            design = cls.of(study.without(ungrouped), between, within, adjust, split_sessions=split_sessions)
            return replace(design, ungrouped=ungrouped)
        changing = [name for name in within if units[name] == "trials"]
        if changing and not split_sessions:
            raise NotEnoughData(f"This analysis needs one value in each session, but {listing(changing)} changes.")
        if changing:
            study = study.split_sessions(study.trials.groupby(changing, dropna=False).ngroup().to_numpy())
        for name in adjust:
            factors.covariate_columns(study, name)  # to refuse a faulty one now
        if not within:
            return cls(study, between_factors, (factors.session_factor(study),), adjust=adjust)
        within_factors = tuple(factors.within_factor(study, name, grouping.codes) for name in within)
        return cls(study, between_factors, within_factors, within_named=True, adjust=adjust)

    @classmethod
    def by_phase(
        cls, study: Study, between: Columns = None, within: Columns = None, adjust: Columns = None
    ) -> dict[str, "Design"]:
        """A design for each phase that has responses, among the people who were asked for them.

        Each phase's trials are numbered from 1, and its sessions are split where a within factor changes. If `phase`
        is itself a within factor, there is one design, under the name `ALL_PHASES`.
        """
        check_study(study)
        study.require_responses()
        if len(study.phases) > 1 and "phase" in factors.check_columns(study, "within", within):
            return {ALL_PHASES: cls.of(study, between, within, adjust, split_sessions=True)}
        designs = {}
        for phase in study.phases:
            part = study.select(phase=phase) if len(study.phases) > 1 else study
            if not part.arrays.answered.any():
                continue
            asked = np.bincount(part.person_of_session, part.arrays.sum_by_session(part.arrays.asked)) > 0
            if not asked.all():
                part = part.select(part.participants["participant"][asked])
            designs[phase] = cls.of(part, between, within, adjust, split_sessions=True)
        return designs

    @cached_property
    def grouping(self) -> Factor:
        """The between factors as one."""
        varying = [factor for factor in self.between if len(factor.levels) > 1]
        return Factor.crossing(varying or self.between[:1])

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
        return [self.grouping.levels[code] for code in np.unique(self.grouping.codes)]

    @cached_property
    def group_of_session(self) -> np.ndarray:
        """Each session's place in `groups`."""
        return pd.Index(self.groups).get_indexer(self.group_of_person)[self.study.person_of_session]

    @property
    def n_people(self) -> int:
        return len(self.study.participants)

    @cached_property
    def period(self) -> np.ndarray:
        """Which of its person's sessions each session is, from 0."""
        return periods(self.study.person_of_session)

    @cached_property
    def phase(self) -> str:
        """The one phase that has responses, or `ALL_PHASES`."""
        arrays = self.study.arrays
        answered = np.bincount(arrays.phase, arrays.answered) > 0
        names = [name for name, code in self.study.phases.items() if answered[code]]
        return names[0] if len(names) == 1 else ALL_PHASES

    @cached_property
    def covariates(self) -> dict[str, np.ndarray]:
        """Each numeric column of the participants that varies and is no factor, with NaN for a missing value."""
        numeric = self.study.participants.select_dtypes("number")
        numeric = numeric.drop(columns=[factor.name for factor in self.between], errors="ignore")
        return {
            name: column.to_numpy(float, na_value=np.nan) for name, column in numeric.items() if column.nunique() > 1
        }

    @cached_property
    def adjustment(self) -> np.ndarray:
        """People × columns: the covariates in `adjust`, with NaN for a missing value."""
        columns = [factors.covariate_columns(self.study, name) for name in self.adjust]
        return np.hstack([np.empty((self.n_people, 0)), *columns])

    def with_groups(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with each row's group, by its participant."""
        groups = pd.Series(self.group_of_person, index=self.study.participants["participant"])
        return table.assign(group=table["participant"].map(groups))

    @cached_property
    def too_few_answers(self) -> np.ndarray:
        """Whether each session has some responses, but under a third of the median in its group and condition."""
        counts = self.study.arrays.response_counts
        answered = pd.Series(counts).where(counts > 0)
        usual = answered.groupby([self.group_of_session, self.conditions.codes]).transform("median").to_numpy()
        fewest = min(_FEWEST_ANSWERS, _ENOUGH_ANSWERS * answered.median())
        return (counts > 0) & (counts < np.maximum(_ENOUGH_ANSWERS * usual, fewest))

    def usable(self, values: np.ndarray | pd.Series) -> np.ndarray:
        """`values` (sessions × …), with NaN for the sessions that have too few answers."""
        values = np.array(values, float)
        values[self.too_few_answers] = np.nan
        return values

    def by_person(self, values: np.ndarray | pd.Series) -> np.ndarray:
        """People × …: the mean over each person's usable sessions of `values` (sessions × …), leaving out NaN."""
        return _cell_means(self.usable(values), self.study.person_of_session, self.n_people)

    def by_condition(self, values: np.ndarray | pd.Series) -> np.ndarray:
        """People × an axis for each within factor × …: the mean of the usable `values` (sessions × …), or NaN."""
        values = self.usable(values)
        n_conditions = len(self.conditions.levels)
        cell = self.study.person_of_session * n_conditions + self.conditions.codes
        cell[self.conditions.codes == LACKING] = LACKING
        means = _cell_means(values, cell, self.n_people * n_conditions)
        return means.reshape(self.n_people, *(len(factor.levels) for factor in self.within), *values.shape[1:])

    def in_shared_sessions(self, values: np.ndarray | pd.Series) -> np.ndarray:
        """Each person's mean for a comparison of groups, from a value for each session."""
        return self.by_person(np.where(self.shared_sessions, values, np.nan))

    @cached_property
    def _has_condition(self) -> np.ndarray:
        """People × conditions."""
        has = np.zeros((self.n_people, len(self.conditions.levels) + 1), bool)
        has[self.study.person_of_session, self.conditions.codes] = True
        return has[:, :LACKING]

    @property
    def is_repeated(self) -> bool:
        """Whether anyone was tested in more than one condition."""
        return bool(self._has_condition.sum(axis=1).max() > 1)

    @cached_property
    def lacks_conditions(self) -> np.ndarray:
        """Whether each person stands outside the within factors, as controls do who take no drug."""
        return self._has_condition.sum(axis=1) == 0

    @cached_property
    def order_varies(self) -> bool:
        """Whether some condition comes in different periods for different people, as in a crossover."""
        if not self.within_named:
            return False
        has_level = self.conditions.codes != LACKING
        periods_of_condition = pd.Series(self.period[has_level]).groupby(self.conditions.codes[has_level]).nunique()
        return bool((periods_of_condition > 1).any())

    @cached_property
    def _has_a_say(self) -> np.ndarray:
        """The people whose groups settle what a test can use. Beside larger groups, a stray group of one does not."""
        sizes = np.bincount(self.grouping.codes)
        if (sizes > 1).sum() < 2:
            return np.ones(self.n_people, bool)
        return sizes[self.grouping.codes] > 1

    def common_levels(self, has_level: np.ndarray) -> np.ndarray:
        """From people × levels, whether at least half of every group have each level.

        People who lack the conditions, and groups that have none of the levels, have no say in it.
        """
        say = self._has_a_say & ~self.lacks_conditions
        shares = pd.DataFrame(has_level[say]).groupby(self.grouping.codes[say]).mean()
        return (shares[shares.any(axis=1)] >= _MOST_OF_A_GROUP).all().to_numpy()

    @cached_property
    def shared_sessions(self) -> np.ndarray:
        """Whether each session counts in a comparison of groups: its condition must be common to them all."""
        codes = self.conditions.codes
        common = self.common_levels(self._has_condition)
        if len(self.groups) > 1 and self.is_repeated and common.any():
            return common[codes] | (codes == LACKING)
        return np.ones(len(codes), bool)

    @property
    def unshared_conditions(self) -> list[str]:
        """The conditions that a comparison of groups leaves out."""
        return [self.conditions.levels[code] for code in np.unique(self.conditions.codes[~self.shared_sessions])]

    @cached_property
    def in_shared_phases(self) -> "Design":
        """This design with responses only in the phases that every group answers, in every named condition.

        People who only watched while learning are thus compared with the others on the test alone.
        """
        study = self.study
        if len(study.phases) == 1:
            return self
        arrays = study.arrays
        person = study.person_of_session
        condition = self.conditions.codes if self.within_named else np.zeros(len(person))
        answers = {
            name: arrays.sum_by_session(arrays.answered & (arrays.phase == code)) > 0
            for name, code in study.phases.items()
        }
        people = pd.DataFrame(answers)[self._has_a_say[person]].groupby(
            [labels[self._has_a_say[person]] for labels in (self.group_of_session, condition, person)]
        )
        shares = people.any().groupby(level=[0, 1]).mean()
        shared = (shares[shares.any(axis=1)] >= _MOST_OF_A_GROUP).all()
        unshared = tuple(name for name in study.phases if answers[name].any() and not shared[name])
        if not unshared:
            return self
        if not shared.any():
            raise NotEnoughData("No phase was answered in every group and condition, so they cannot be compared.")
        kept = np.isin(arrays.phase, [code for name, code in study.phases.items() if shared[name]])
        return replace(self, study=study.answered_only(kept), unshared_phases=unshared)

    @cached_property
    def matched(self) -> "Design":
        """For measures that grow with practice: this design with only the phases, sessions and trials that all have."""
        if self.in_shared_phases is not self:
            return self.in_shared_phases.matched
        arrays = self.study.arrays
        last_trials = arrays.last_answered_trials
        has_a_say = self._has_a_say[self.study.person_of_session]
        counted = self.shared_sessions & has_a_say & (arrays.response_counts > 0) & ~self.too_few_answers
        condition = self.conditions.codes if self.is_repeated else np.zeros(len(counted))
        lengths = pd.Series(last_trials)[counted].groupby([self.group_of_session[counted], condition[counted]])
        # A condition that hardly anyone had, such as one person's third session, sets no limit.
        common = np.append(self.common_levels(self._has_condition) | (not self.is_repeated), True)
        typical = common[lengths.size().index.get_level_values(1).to_numpy(int)]
        horizon = lengths.quantile(_HORIZON_QUANTILE, interpolation="higher")[typical].min()
        means = lengths.mean()[typical]
        cut = means.min() < SIMILAR_LENGTHS * means.max() and horizon < SIMILAR_LENGTHS * lengths.max().max()
        # Someone without a say, such as an abandoned try-out, must have come about as far as the others.
        kept_sessions = self.shared_sessions & (has_a_say | (last_trials >= SIMILAR_LENGTHS * horizon))
        if kept_sessions.all() and not cut:
            return self
        kept = kept_sessions[arrays.session_of_row]
        if cut:
            kept &= arrays.trial <= horizon
        return replace(self, study=self.study.answered_only(kept), horizon=int(horizon) if cut else None)


def _cell_means(values: np.ndarray, cell: np.ndarray, n_cells: int) -> np.ndarray:
    """The mean along the first axis in each cell, leaving out NaN. An empty cell gives NaN."""
    means = pd.DataFrame(values.reshape(len(values), -1)).groupby(cell).mean().reindex(range(n_cells))
    return means.to_numpy().reshape(n_cells, *values.shape[1:])
