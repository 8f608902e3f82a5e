"""Turning a study's columns into factors and covariates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from cuelens.data.arrays import periods
from cuelens.data.study import Study
from cuelens.errors import InputError, as_names, check_choice

Columns = str | Iterable[str] | None  # one column, several, or the default
LACKING = -1  # the code of a session, or a person, that has no level of a factor


@dataclass(frozen=True, eq=False)
class Factor:
    """A column that sorts people, or sessions, into levels.

    Attributes:
        name: The column's name.
        levels: Its distinct values as text: numbers in order of size, and words in alphabetical order.
        codes: For each person, or each session, a place in `levels`, or `LACKING`.
    """

    name: str
    levels: tuple[str, ...]
    codes: np.ndarray

    @classmethod
    def of(cls, name: str, values: pd.Series) -> "Factor":
        codes, levels = pd.factorize(values, sort=True)
        return cls(name, tuple(f"{level:.12g}" if isinstance(level, float) else str(level) for level in levels), codes)

    @classmethod
    def crossing(cls, factors: Sequence["Factor"]) -> "Factor":
        """One factor whose levels are all the combinations of these factors' levels. The last varies fastest."""
        if len(factors) == 1:
            return factors[0]
        levels = [", ".join(cell) for cell in product(*(factor.levels for factor in factors))]
        codes = np.array([factor.codes for factor in factors])
        cells = np.ravel_multi_index(tuple(codes), [len(factor.levels) for factor in factors], mode="clip")
        name = ":".join(factor.name for factor in factors)
        return cls(name, tuple(levels), np.where((codes == LACKING).any(axis=0), LACKING, cells))

    def column_among(self, taken: Iterable[str]) -> str:
        """Its column in a table that has these others: "block_level" for a factor called "block", and so on."""
        return f"{self.name}_level" if self.name in taken else self.name

    @property
    def labels(self) -> np.ndarray:
        """The level of each person, or each session."""
        return np.array([*self.levels, f"no {self.name}"])[self.codes]

    def only_in(self, kept: np.ndarray) -> "Factor":
        """The same factor with the others as `LACKING`, and without the levels that only they had."""
        used = np.unique(self.codes[kept & (self.codes != LACKING)])
        codes = np.where(kept, pd.Index(used).get_indexer(self.codes), LACKING)
        return replace(self, levels=tuple(self.levels[code] for code in used), codes=codes)


def check_columns(study: Study, option: str, columns: Columns) -> tuple[str, ...]:
    """The columns that a user gave for `between`, `within` or `adjust`."""
    names = () if columns is None else tuple(as_names(columns))
    known = dict.fromkeys([*study.participants, *study.trials])
    del known["participant"]
    for name in names:
        check_choice(f"column for {option}", name, known)
    return names


def check_factors(
    study: Study, between: Columns, within: Columns, adjust: Columns
) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """The columns of `between`, which is by default the group, of `within` and of `adjust`."""
    within = check_columns(study, "within", within)
    adjust = check_columns(study, "adjust", adjust)
    between = check_columns(study, "between", between) or ("group",)
    names = pd.Index([*between, *within, *adjust])
    if names.has_duplicates:
        twice = names[names.duplicated()][0]
        raise InputError(f"{twice!r} is given twice among between (by default the group), within and adjust.")
    for name in within:
        _refuse_blank_level(study, name)
    return between, within, adjust


def _refuse_blank_level(study: Study, name: str) -> None:
    """Where people have "drug" in one session and nothing in the other, the nothing may or may not be a placebo."""
    if name in study.participants or varies_in(study, name) != "people":
        return
    has_value = session_values(study, name).notna().groupby(study.person_of_session)
    if (has_value.any() & ~has_value.all()).sum() > has_value.all().sum():
        raise InputError(
            f"{name!r} has a value in some of a person's sessions, and is empty in the others. If those are a "
            'condition too, give it a name, such as "placebo". If the value holds for all, give the column as between.'
        )


def fill_blanks(study: Study, columns: Iterable[str]) -> Study:
    """Give every trial its person's, or its session's, value of these columns, so that any phase of it has one."""
    session = study.arrays.session_of_row
    units = {"people": study.person_of_session[session], "sessions": session}
    filled = {}
    for name in columns:
        if name in study.participants or not study.trials[name].hasnans:
            continue
        unit = varies_in(study, name)
        if unit in units:
            filled[name] = study.trials[name].groupby(units[unit]).transform("first")
    return replace(study, trials=study.trials.assign(**filled), _arrays=study.arrays) if filled else study


def varies_in(study: Study, column: str) -> Literal["people", "sessions", "trials"]:
    """The finest units between which a column's values differ. An empty cell is not a value."""
    if column in study.participants:
        return "people"
    codes = pd.factorize(study.trials[column])[0]
    starts = study.arrays.offsets[:-1]
    highest = np.maximum.reduceat(codes, starts)
    lowest = np.minimum.reduceat(np.where(codes == LACKING, len(codes), codes), starts)
    if (lowest < highest).any():
        return "trials"
    in_person = pd.Series(highest).where(highest != LACKING).groupby(study.person_of_session).nunique()
    return "sessions" if (in_person > 1).any() else "people"


def session_values(study: Study, column: str) -> pd.Series:
    """Each session's value of a column of the trials."""
    return study.trials[column].groupby(study.arrays.session_of_row).first()


def person_values(study: Study, column: str) -> pd.Series:
    """Each person's value of a column that does not vary within people."""
    if column in study.participants:
        return study.participants[column]
    return session_values(study, column).groupby(study.person_of_session).first()


def between_factor(study: Study, name: str) -> Factor:
    """A factor with a code for each person. Where whole groups lack it, as controls lack a dose, that is a level."""
    if varies_in(study, name) != "people":
        raise InputError(f"{name!r} varies within a person, so give it as within, and not as between.")
    factor = Factor.of(name, person_values(study, name))
    if (factor.codes != LACKING).all():
        return factor
    group_lacks = pd.Series(factor.codes == LACKING).groupby(study.participants["group"]).transform("all").to_numpy()
    if not group_lacks.any():
        return factor
    return Factor(name, (*factor.levels, f"no {name}"), np.where(group_lacks, len(factor.levels), factor.codes))


def within_factor(study: Study, name: str, group_of_person: np.ndarray) -> Factor:
    """A factor with a code for each session.

    People lack it if nobody in their group had two of its levels, or if nobody had their level and another: controls
    who take no drug may be marked with an empty cell, with "none" or with "off".
    """
    values = session_values(study, name)
    if name == "phase":  # which has an order of its own
        values = values.astype(pd.CategoricalDtype(list(study.phases), ordered=True))
    factor = Factor.of(name, values)
    person = study.person_of_session
    repeated = values.groupby(person).nunique().to_numpy() > 1
    in_repeated_group = pd.Series(repeated).groupby(group_of_person).transform("any").to_numpy()
    repeated_level = np.isin(factor.codes, factor.codes[repeated[person]])
    return factor.only_in(in_repeated_group[person] & repeated_level)


def session_factor(study: Study) -> Factor:
    """The sessions by their labels or, where those are dates or each person's own, as first, second and so on."""
    by_label = Factor.of("session", study.sessions["session"])
    period = periods(study.person_of_session)
    if len(by_label.levels) > 2 * (period.max() + 1):
        return Factor.of("session", pd.Series(period + 1))
    return by_label


def covariate_columns(study: Study, name: str) -> np.ndarray:
    """People × columns for a linear model, with NaN where a person has no value.

    A number that varies within a person gives their mean. Text gives a column for each level but the first.
    """
    values = study.participants[name] if name in study.participants else study.trials[name]
    if pd.api.types.is_numeric_dtype(values):
        if name not in study.participants:
            values = values.groupby(study.person_of_session[study.arrays.session_of_row]).mean()
        return values.to_numpy(float, na_value=np.nan)[:, None]
    if varies_in(study, name) != "people":
        raise InputError(f"{name!r} holds text that varies within a person, so give it as within, and not as adjust.")
    factor = Factor.of(name, person_values(study, name))
    is_number = pd.to_numeric(pd.Series(factor.levels), errors="coerce").notna().to_numpy()
    if is_number.mean() > 0.5 and not is_number.all():
        word = factor.levels[np.argmin(is_number)]
        raise InputError(f"The covariate {name!r} holds numbers, but also {word!r}. Correct that cell, or empty it.")
    columns = np.eye(len(factor.levels) or 1)[factor.codes, 1:]
    columns[factor.codes == LACKING] = np.nan
    return columns
