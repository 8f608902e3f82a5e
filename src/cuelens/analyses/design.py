"""How a study's people, groups and sessions enter a test. Two sessions never count as two people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from cuelens.data.study import Study, check_study, session_labels
from cuelens.data.tidy import KEYS
from cuelens.errors import InputError, check_choice, check_number, listing
from cuelens.report.view import _SESSIONS_DRAWN as PEOPLE_DRAWN
from cuelens.report.view import PUBLISHED
from cuelens.stats import means
from cuelens.stats.anova import Factor, mixed_anova
from cuelens.stats.association import correlation
from cuelens.stats.inference import Inference, untested, with_holm

Bounds = float | Mapping[str, float] | None
WITHIN_GROUPS = ", within groups"
ALIKE = 0.95  # the ratio of lengths above which sessions are compared whole
_MOST_GROUPS = 12


@dataclass(frozen=True)
class Design:
    study: Study
    within: str | None = None  # the column that stands for a person's sessions in tests
    equivalence: Mapping[str, float] | None = None  # measure: the smallest difference that would matter
    as_published: bool = False

    @classmethod
    def of(
        cls,
        study: Study,
        within: str | None = None,
        equivalence: Bounds = None,
        as_published: bool = False,
        measures: Sequence[str] = (),
    ) -> "Design":
        """Check a user's options. A bare equivalence bound is that of the first of `measures`."""
        check_study(study)
        study.require_responses()
        bounds = (
            equivalence
            if isinstance(equivalence, Mapping)
            else {}
            if equivalence is None
            else dict.fromkeys(measures[:1], equivalence)
        )
        for measure, bound in bounds.items():
            check_choice("measure with an equivalence bound", measure, measures)
            check_number(f"The equivalence bound of {measure}", bound, 1e-12, 1e12)
        design = cls(study, within, bounds, bool(as_published))
        if within is not None:
            check_choice(
                "column for within", within, [name for name in study.trials if name not in ("participant", "group")]
            )
            if not design.is_constant_in_sessions(within):
                raise InputError(f"within={within!r} must have one value in each session. Check that column.")
        return design

    @property
    def notes(self) -> tuple[str, ...]:
        return (PUBLISHED,) * self.as_published

    def is_constant_in_sessions(self, column: str) -> bool:
        return bool((self.study.trials[column].groupby(self.study.arrays.session_of_row).nunique() == 1).all())

    @cached_property
    def groups(self) -> np.ndarray:
        """Of each person."""
        return self.study.participants["group"].to_numpy(str)

    @cached_property
    def conditions(self) -> tuple[np.ndarray, list[object]]:
        """Each session's level of the within factor, and the levels."""
        column = self.study.trials[self.within or "session"].groupby(self.study.arrays.session_of_row).first()
        codes, levels = pd.factorize(column, sort=True)
        order = self.study.sessions.groupby("participant").cumcount().to_numpy()
        if not self.within and len(levels) > 2 * (order.max() + 1):  # dates, or labels that each person has alone
            return order, list(range(1, order.max() + 2))
        return codes, list(levels)

    @cached_property
    def deciding(self) -> np.ndarray:
        """The people whose groups settle what a test can use. Beside larger groups, a stray group of one does not."""
        sizes = pd.Series(self.groups).groupby(self.groups).transform("size").to_numpy()
        return (sizes > 1) | (len(set(self.groups[sizes > 1])) < 2)

    def usual(self, has: np.ndarray) -> np.ndarray:
        """From people × levels: the levels that at least half of every group have."""
        return (pd.DataFrame(has[self.deciding]).groupby(self.groups[self.deciding]).mean() >= 0.5).all().to_numpy()

    @cached_property
    def shared_sessions(self) -> np.ndarray:
        """Whether each session is at a level that at least half of every group have."""
        (codes, levels), has = self.conditions, np.zeros((len(self.groups), len(self.conditions[1])))
        has[self.study.person_of_session, codes] = 1
        shared = self.usual(has)
        compared = len(self.study.groups) > 1 and has.sum(axis=1).max() > 1 and shared.any()
        return shared[codes] if compared else np.ones(len(levels), bool)[codes]

    @cached_property
    def remark(self) -> str:
        """What a comparison of groups leaves out."""
        codes, levels = self.conditions
        lacking = listing(np.array(levels)[np.unique(codes[~self.shared_sessions])])
        return f"Groups are compared without {self.within or 'session'} {lacking}, which most of a group lack." * bool(
            lacking
        )

    @cached_property
    def matched(self) -> "Design":
        """For measures that grow with practice: the sessions and the trials that every group has."""
        arrays, decides = self.study.arrays, self.deciding[self.study.person_of_session]
        counted = self.shared_sessions & (arrays.response_counts > 0) & decides
        lasts = pd.Series(arrays.last_answered_trials).where(counted).groupby(self.study.group_of_session)
        horizon = lasts.quantile(0.25, interpolation="higher").min()  # which three quarters of every group reached
        cut = lasts.mean().min() < ALIKE * lasts.mean().max() and horizon < ALIKE * lasts.max().max()
        kept = self.shared_sessions & (decides | (arrays.last_answered_trials >= ALIKE * horizon))
        if kept.all() and not cut:
            return self
        found = replace(
            self, study=self.study.answered_only(kept[arrays.session_of_row] & ((arrays.trial <= horizon) | (not cut)))
        )
        remark = f"As the groups' sessions differ in length, they are compared up to trial {horizon:.0f}." * bool(cut)
        vars(found)["remark"] = f"{self.remark} {remark}".strip()
        return found

    def in_shared_sessions(self, values: np.ndarray) -> np.ndarray:
        """Each person's mean for a comparison of groups."""
        return self.by_person(np.where(self.shared_sessions, values, np.nan))

    def by_person(self, values: np.ndarray) -> np.ndarray:
        """The mean over each person's sessions."""
        return _average(np.asarray(values, float), self.study.person_of_session)

    def group_means(self, table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
        """Means and 95% intervals over people, for each group and each cell of `by`."""
        people = table.groupby(["participant", *by], sort=False, observed=True)[value].mean().reset_index()
        return means.mean_intervals(self.study.with_groups(people), ["group", *by], value)

    def drawn(self, people: list[str] | None) -> tuple[pd.DataFrame, str]:
        """The sessions for a figure of single people, with labels, and a remark for its caption."""
        sessions = self.study.sessions.assign(label=session_labels(self.study.sessions))
        if people:
            chosen = sessions[sessions["participant"].isin(self.study.select(people).participants["participant"])]
        else:
            chosen = sessions.loc[sessions.groupby("group").cumcount().sort_values(kind="stable").index[:PEOPLE_DRAWN]]
        remark = f" It shows {len(chosen):,} of {len(sessions):,} sessions; ask for others with --people."
        return chosen.sort_index().sort_values("group", kind="stable"), remark * (len(chosen) < len(sessions))

    def compare(self, measure: str, values: np.ndarray, ranks: bool = False) -> list[Inference]:
        """Tests of a value for each session: between groups and, if sessions differ in it, on the within factor."""
        repeated = self.anova(measure, np.asarray(values, float)) if len(self.conditions[1]) > 1 else []
        return self.compare_groups(measure, values, ranks) + repeated

    def compare_groups(self, measure: str, values: np.ndarray, ranks: bool = False) -> list[Inference]:
        return [
            test.noting(self.remark) for test in self.compare_people(measure, self.in_shared_sessions(values), ranks)
        ]

    def correlate(self, test: str, x: np.ndarray, y: np.ndarray, ranks: bool = False) -> list[Inference]:
        """Over all people and, since a difference between groups in both would pass for a relation, within groups."""
        within = [correlation(f"{test}{WITHIN_GROUPS}", x, y, ranks, self.groups)] if len(self.study.groups) > 1 else []
        return [correlation(test, x, y, ranks), *within]

    def compare_people(self, measure: str, values: np.ndarray, ranks: bool = False) -> list[Inference]:
        samples = {group: values[(self.groups == group) & np.isfinite(values)] for group in self.study.groups}
        samples = {group: own for group, own in samples.items() if len(own) or len(samples) < 3}
        if len(samples) > _MOST_GROUPS:
            return [untested(measure, f"there are over {_MOST_GROUPS} groups")]
        pairs, equivalences = [], []
        for (first, one), (second, other) in combinations(samples.items(), 2):
            test = f"{measure}: {first} vs {second}"
            if len(other) == 1:
                pairs.append(means.crawford_howell(f"{measure}: {second} vs {first}", other[0], one))
            elif len(one) == 1:
                pairs.append(means.crawford_howell(test, one[0], other))
            else:
                pairs.append(
                    means.mann_whitney(test, one, other) if ranks else means.t_test(test, one, other, self.as_published)
                )
            if bound := (self.equivalence or {}).get(measure):
                equivalences.append(means.equivalence(f"{test}, equivalence", one, other, bound))
        if len(samples) > 2:
            known = np.isfinite(values)
            overall = (
                [means.kruskal_wallis(f"{measure}: group", list(samples.values()))]
                if ranks
                else mixed_anova(measure, values[known], {"group": self.groups[known]})
            )
            pairs = overall + with_holm(pairs)
        return [test.noting(self.left_out(~np.isfinite(values))) for test in pairs + equivalences]

    def anova(
        self, measure: str, values: np.ndarray, factors: Sequence[Factor] = (), weighted: bool = False
    ) -> list[Inference]:
        """The mixed ANOVA of sessions × each factor's levels, with NaN where a cell is missing.

        A level that most of a group lacks is left out; then so is anyone with a missing cell. Both are named.
        """
        if len(self.study.groups) > _MOST_GROUPS:
            return [untested(measure, f"there are over {_MOST_GROUPS} groups")]
        (codes, levels), person = self.conditions, self.study.person_of_session
        between, factors, notes = {"group": self.groups}, list(factors), []
        if len(np.unique(person * len(levels) + codes)) > len(self.groups):
            values = _average(values, person * len(levels) + codes, len(self.groups) * len(levels))
            values = values.reshape(len(self.groups), len(levels), *values.shape[1:])
            factors.insert(0, Factor(self.within or "session", levels))
        else:
            values = self.by_person(values)
            if self.within:  # it differs only between people
                between[self.within] = self.by_person(codes)
        for axis, factor in enumerate(factors, 1):
            has = np.moveaxis(np.isfinite(values), axis, 1).reshape(len(values), len(factor.levels), -1).any(axis=2)
            kept = self.usual(has)
            if not kept.any():
                return [untested(measure, f"the groups have no {factor.name} in common")]
            if not kept.all():
                notes.append(
                    f"Left out, as most of a group lack it: {factor.name} {listing(np.array(factor.levels)[~kept])}."
                )
                values, factors[axis - 1] = (
                    values.compress(kept, axis),
                    factor._replace(levels=list(np.array(factor.levels)[kept])),
                )
        complete = np.isfinite(values).reshape(len(values), -1).all(axis=1)
        between = {name: labels[complete] for name, labels in between.items()}
        found = mixed_anova(
            measure, values[complete], between, factors, weighted=weighted, corrected=not self.as_published
        )
        return [test.noting(" ".join([*notes, self.left_out(~complete)])) for test in found]

    def left_out(self, people: np.ndarray) -> str:
        names = listing(self.study.participants["participant"][people], 40)
        return f"Left out for missing data: {names}." if people.any() else ""

    def session_of(self, table: pd.DataFrame) -> np.ndarray:
        """The place in `study.sessions` of each row of a table."""
        return pd.MultiIndex.from_frame(self.study.sessions[KEYS]).get_indexer(pd.MultiIndex.from_frame(table[KEYS]))


def _average(values: np.ndarray, unit: np.ndarray, units: int | None = None) -> np.ndarray:
    table = pd.DataFrame(values.reshape(len(values), -1)).groupby(unit).mean().reindex(range(units or unit.max() + 1))
    return table.to_numpy().reshape(-1, *values.shape[1:])


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)
