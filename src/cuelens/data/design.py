"""What a study compares, and which of its people, sessions and trials a fair comparison can use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.data import factors
from cuelens.data.factors import LACKING, Columns, Factor
from cuelens.data.matching import MOST_OF_A_GROUP, match_phases, match_trials
from cuelens.data.study import Study, check_study
from cuelens.data.timeline import Timeline, split_by
from cuelens.errors import NotEnoughData, listing

ALL_PHASES = "all"  # the phase of a measure that spans several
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
        split: If the sessions of `study` are parts of those that were run, where they lie.
    """

    study: Study
    between: tuple[Factor, ...]
    within: tuple[Factor, ...]
    within_named: bool = False
    adjust: tuple[str, ...] = ()
    ungrouped: tuple[str, ...] = ()
    unshared_phases: tuple[str, ...] = ()
    horizon: int | None = None
    split: Timeline | None = None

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
        between, within, adjust = factors.check_factors(study, between, within, adjust)
        units = {name: factors.varies_in(study, name) for name in within}
        between += tuple(name for name in within if units[name] == "people")
        within = tuple(name for name in within if units[name] != "people")

        between_factors = tuple(factors.between_factor(study, name) for name in between)
        grouping = Factor.crossing(between_factors)
        if (grouping.codes == LACKING).any():
            ungrouped = tuple(study.participants["participant"][grouping.codes == LACKING])
            design = cls.of(study.without(ungrouped), between, within, adjust, split_sessions=split_sessions)
            return replace(design, ungrouped=ungrouped)
        for name in adjust:
            factors.covariate_columns(study, name)  # to refuse a faulty one now
        if not within:
            return cls(study, between_factors, (factors.session_factor(study),), adjust=adjust)
        changing = tuple(name for name in within if units[name] == "trials")
        if changing and not split_sessions:
            raise NotEnoughData(f"This analysis needs one value in each session, but {listing(changing)} changes.")
        split = None
        if changing:
            study, split = split_by(study, changing)
        within_factors = tuple(factors.within_factor(study, name, grouping.codes) for name in within)
        return cls(study, between_factors, within_factors, within_named=True, adjust=adjust, split=split)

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
        between, within, adjust = factors.check_factors(study, between, within, adjust)
        if len(study.phases) > 1 and "phase" in within:
            return {ALL_PHASES: cls.of(study, between, within, adjust, split_sessions=True)}
        if len(study.phases) > 1:
            study = factors.fill_blanks(study, [*between, *within, *adjust])
        designs = {}
        for phase in study.phases:
            part = study.select(phase=phase) if len(study.phases) > 1 else study
            if not part.arrays.answered.any():
                continue
            if not part.arrays.asked.all():
                asked = np.bincount(part.person_of_session, part.arrays.sum_by_session(part.arrays.asked)) > 0
                part = part if asked.all() else part.select(part.participants["participant"][asked])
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
        _, group_of_person = np.unique(self.grouping.codes, return_inverse=True)
        return group_of_person[self.study.person_of_session]

    @property
    def n_people(self) -> int:
        return len(self.study.participants)

    @cached_property
    def timeline(self) -> Timeline:
        """Where the sessions lie among those that were run."""
        return Timeline.of(self.study) if self.split is None else self.split

    @property
    def period(self) -> np.ndarray:
        """Each session's place in its person's order, from 0."""
        return self.timeline.period

    @cached_property
    def phase(self) -> str:
        """The one phase that has responses, or `ALL_PHASES`."""
        if len(self.study.phases) == 1:
            return next(iter(self.study.phases))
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
        if counts.min() >= _ENOUGH_ANSWERS * counts.max():  # the usual case, which needs no medians
            return np.zeros(len(counts), bool)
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
        """Each person's mean for a comparison of groups, from a value for each session.

        Someone who lacks a session would gain or lose by practice alone. So each condition's usual departure from a
        person's mean is taken out first, which changes nothing for those who have them all.
        """
        values = np.where(self.shared_sessions, values, np.nan)
        if not self.is_repeated:
            return self.by_person(values)
        cells = self.by_condition(values).reshape(self.n_people, -1)
        departures = np.append(_condition_effects(cells, self.common_conditions), 0)  # the last is for `LACKING`
        return self.by_person(values - departures[self.conditions.codes])

    @cached_property
    def _has_condition(self) -> np.ndarray:
        """People × conditions."""
        return self._people_by_condition(self.conditions.codes)

    def _people_by_condition(self, codes: np.ndarray) -> np.ndarray:
        has = np.zeros((self.n_people, len(self.conditions.levels) + 1), bool)
        has[self.study.person_of_session, codes] = True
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
        """Whether some condition comes in different periods for different people, as in a crossover.

        Only people who have all the common conditions count, since a missed session is no other order.
        """
        complete = np.asarray(self._has_condition[:, self.common_conditions].all(axis=1))
        counted = complete[self.study.person_of_session] & (self.conditions.codes != LACKING)
        visits = pd.Series(self.period[counted]).groupby(
            [self.conditions.codes[counted], self.study.person_of_session[counted]]
        )
        return self.is_repeated and bool((visits.min().groupby(level=0).nunique() > 1).any())

    @cached_property
    def has_a_say(self) -> np.ndarray:
        """The people whose groups settle what a test can use. Beside larger groups, a stray group of one does not."""
        sizes = np.bincount(self.grouping.codes)
        if (sizes > 1).sum() < 2:
            return np.ones(self.n_people, bool)
        return sizes[self.grouping.codes] > 1

    def common_levels(self, has_level: np.ndarray) -> np.ndarray:
        """From people × levels, whether at least half of every group have each level.

        People who lack the conditions, and groups that have none of the levels, have no say in it.
        """
        say = self.has_a_say & ~self.lacks_conditions
        shares = pd.DataFrame(has_level[say]).groupby(self.grouping.codes[say]).mean()
        return (shares[shares.any(axis=1)] >= MOST_OF_A_GROUP).all().to_numpy()

    @cached_property
    def common_conditions(self) -> np.ndarray:
        """Whether at least half of every group were asked for responses in each condition."""
        arrays = self.study.arrays
        asked = np.where(arrays.sum_by_session(arrays.asked) > 0, self.conditions.codes, LACKING)
        return self.common_levels(self._people_by_condition(asked))

    @cached_property
    def shared_sessions(self) -> np.ndarray:
        """Whether each session counts in a comparison of groups: its condition must be common to them all."""
        codes = self.conditions.codes
        common = self.common_conditions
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
        return match_phases(self)

    @cached_property
    def matched(self) -> "Design":
        """For measures that grow with practice: this design with only the phases, sessions and trials that all have."""
        return match_trials(self.in_shared_phases)


def _condition_effects(cells: np.ndarray, common: np.ndarray) -> np.ndarray:
    """Least squares for cells = person + condition, given people × conditions with NaN. The `common` average zero."""
    has = np.isfinite(cells)
    shares = has / np.maximum(has.sum(axis=1, keepdims=True), 1)
    cells = np.where(has, cells, 0)
    centred = has * (cells - (cells * shares).sum(axis=1, keepdims=True))
    effects = np.linalg.lstsq(np.diag(has.sum(axis=0)) - has.T @ shares, centred.sum(axis=0), rcond=1e-10)[0]
    known = common & has.any(axis=0)
    return effects - effects[known].mean() if known.any() else effects


def _cell_means(values: np.ndarray, cell: np.ndarray, n_cells: int) -> np.ndarray:
    """The mean along the first axis in each cell, leaving out NaN. An empty cell gives NaN."""
    means = pd.DataFrame(values.reshape(len(values), -1)).groupby(cell).mean().reindex(range(n_cells))
    return means.to_numpy().reshape(n_cells, *values.shape[1:])
