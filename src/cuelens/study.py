"""The one validated data structure, and the arrays that the engine sees of it."""

import hashlib
from collections.abc import Iterable
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cuelens.console import printable
from cuelens.errors import InputError, NotEnoughData, as_names, check_choice, listing
from cuelens.task import Task, pattern_codes

KEYS = ["participant", "session"]
MISSING = -1  # an outcome that was not shown, or a response that was not given
ONE_GROUP = "all"
SERIES_TYPES = (np.int64, np.int32, np.int16, np.int8, np.int8)
SIMULATED = "These data are simulated. They describe no real person."
RATING_COLUMNS = [*KEYS, "block", "trial", "card", "probability", "importance"]


class Series(NamedTuple):
    """Every session's trials, end to end. Outcomes and responses are 0, 1 or `MISSING`."""

    offsets: np.ndarray  # int64: session s is rows offsets[s] to offsets[s + 1]
    trial: np.ndarray  # int32, from 1; it skips rows that a file lacks
    pattern: np.ndarray  # int16: a row of task.patterns
    outcome: np.ndarray  # int8
    response: np.ndarray  # int8

    @property
    def sessions(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def last_trials(self) -> np.ndarray:
        return self.trial[self.offsets[1:] - 1]

    @property
    def owner(self) -> np.ndarray:
        """The session of each row."""
        return np.repeat(np.arange(self.sessions), self.lengths)

    @property
    def answered(self) -> np.ndarray:
        return self.response != MISSING

    @property
    def answers(self) -> np.ndarray:
        """How many responses each session has."""
        return self.total(self.answered)

    @property
    def last_answers(self) -> np.ndarray:
        """The trial of each session's last response, or 0."""
        return np.maximum.reduceat(self.trial * self.answered, self.offsets[:-1])

    def rows_after(self, session: np.ndarray, trial: np.ndarray) -> np.ndarray:
        """The row that follows each of these trials, or would if the file had it."""
        return np.searchsorted(self.owner * 2**20 + self.trial, session * 2**20 + trial, "right")

    def answered_in(self, rows: slice) -> np.ndarray:
        return self.response[rows] != MISSING

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of `values` over each session's rows."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.int64 if values.dtype.kind in "bi" else None)

    def repeat(self, session: int, times: int) -> "Series":
        first, stop = self.offsets[session : session + 2]
        return Series(
            np.arange(times + 1) * (stop - first), *(np.tile(column[first:stop], times) for column in self[1:])
        )

    def take(self, sessions: np.ndarray) -> "Series":
        """These sessions, in this order, repeats included."""
        lengths = self.lengths[sessions]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        rows = np.arange(offsets[-1]) + np.repeat(self.offsets[sessions] - offsets[:-1], lengths)
        return Series(offsets, *(column[rows] for column in self[1:]))


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Trials, participants and ratings under one task. Make one with `read` or `simulate`; do not edit its tables."""

    task: Task
    trials: pd.DataFrame
    participants: pd.DataFrame
    ratings: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=RATING_COLUMNS))
    account: tuple[str, ...] = ()  # what the reader recoded, left out or noticed
    sources: dict[str, str] = field(default_factory=dict)  # file name: SHA-256
    truth: pd.DataFrame | None = None  # of a simulated study: what generated each session
    known_series: InitVar[Series | None] = None  # `trials` as arrays, if the maker has them already

    @cached_property
    def series(self) -> Series:
        trials = self.trials
        keys = [pd.factorize(trials[key])[0] for key in KEYS]
        starts = np.flatnonzero(np.diff(keys[0], prepend=-1) | np.diff(keys[1], prepend=-1))
        words = pd.Index(self.task.outcomes)
        return Series(
            np.append(starts, len(trials)),
            trials["trial"].to_numpy(np.int32, copy=True),
            self.task.find_patterns(pattern_codes(trials[self.task.card_columns].to_numpy(np.int8))),
            words.get_indexer(trials["outcome"]).astype(np.int8),
            words.get_indexer(trials["response"]).astype(np.int8),
        )

    def __post_init__(self, known_series: Series | None) -> None:
        # Taken now, so that a later edit of `trials` cannot change half of a result.
        self.__dict__["series"] = known_series or self.series

    @cached_property
    def sessions(self) -> pd.DataFrame:
        """participant, session and group, with a row for each session."""
        keys = self.trials[KEYS].iloc[self.series.offsets[:-1]]
        return keys.merge(self.participants[["participant", "group"]], on="participant", how="left")

    @cached_property
    def groups(self) -> list[str]:
        """In alphabetical order, so that the order of rows never changes the sign of a difference."""
        return sorted(set(self.participants["group"]))

    @cached_property
    def group_of_session(self) -> np.ndarray:
        return pd.Index(self.groups).get_indexer(self.sessions["group"])

    @cached_property
    def person_of_session(self) -> np.ndarray:
        return pd.factorize(self.sessions["participant"])[0]

    def table(self, sessions: np.ndarray | None = None, /, **columns: Any) -> pd.DataFrame:
        """A tidy table: the participant and session of each of `sessions` (by default all), then `columns`."""
        keys = {key: self.sessions[key].array[slice(None) if sessions is None else sessions] for key in KEYS}
        return pd.DataFrame(keys | columns, copy=sessions is None)

    def trial_table(self, /, **columns: Any) -> pd.DataFrame:
        return self.table(self.series.owner, trial=self.series.trial.astype(np.int64), **columns)

    def with_groups(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(group=table["participant"].map(self.participants.set_index("participant")["group"]))

    def digest(self) -> str:
        """A SHA-256 of the sessions and their trials, whatever file they came from."""
        arrays = b"".join(column.astype("<i4").tobytes() for column in self.series)
        return hashlib.sha256(self.sessions.to_json(orient="values").encode() + arrays).hexdigest()

    def require_responses(self) -> None:
        if not self.series.answered.any():
            raise NotEnoughData("No trial has a response, so there is nothing to analyse.")

    def answered_only(self, rows: np.ndarray) -> "Study":
        """The same study, as if the other rows had been missed."""
        return replace(self, trials=self.trials.assign(response=self.trials["response"].where(rows)))

    def select(self, participants: Iterable[str] | None = None, *, group: str | None = None) -> "Study":
        """The same study with only these participants, or only this group."""
        people = self.participants
        if participants is not None:
            wanted = as_names(participants)
            if unknown := set(wanted) - set(people["participant"]):
                check_choice("participant", min(unknown, key=str), people["participant"])
            people = people[people["participant"].isin(wanted)]
        if group is not None:
            check_choice("group", group, self.groups)
            people = people[people["group"] == group]
        if people.empty:
            raise InputError("The selection holds nobody.")
        tables = {name: getattr(self, name) for name in ("trials", "participants", "ratings", "truth")}
        kept: dict[str, Any] = {
            name: table[table["participant"].isin(people["participant"])].reset_index(drop=True)
            for name, table in tables.items()
            if table is not None
        }
        note = f"Only {len(people):,} of the {len(self.participants):,} people were selected."
        return replace(self, **kept, account=(*self.account, note))

    def without(self, participants: Iterable[str]) -> "Study":
        """The same study with these participants left out."""
        ids, unwanted = self.participants["participant"], as_names(participants)
        self.select(unwanted)  # to refuse an id that is not there
        return replace(
            self.select(ids[~ids.isin(unwanted)]),
            account=(*self.account, f"Left out on request: {listing(unwanted, 100)}."),
        )

    def describe(self) -> list[str]:
        """The account of the data, in sentences."""
        series, sizes = self.series, self.participants["group"].value_counts()
        shortest, longest = series.lengths.min(), series.lengths.max()
        length = f"{shortest:,}" if shortest == longest else f"{shortest:,} to {longest:,}"
        lines = [
            f"People: {len(self.participants):,}. Sessions: {series.sessions:,}. "
            f"Trials: {len(self.trials):,} ({length} a session). Task: {self.task.name}.",
            "Groups: " + listing(f"{group} ({sizes[group]:,})" for group in self.groups) + ".",
            f"Missed responses: {(~series.answered).sum():,}. "
            f"Trials without feedback: {(series.outcome == MISSING).sum():,}.",
        ]
        answers, seconds = series.answers, series.total(series.response == 1)
        oddities = {
            "Never answered": answers == 0,
            "Always gave one answer": (answers > 1) & ((seconds == 0) | (seconds == answers)),
        }
        for oddity, found in oddities.items():
            if found.any():
                lines.append(f"{oddity}: {listing(session_labels(self.sessions)[found])}.")
        return [*lines, *self.account]

    def __repr__(self) -> str:
        return printable("\n".join(self.describe()))


def session_labels(table: pd.DataFrame) -> pd.Series:
    """How to name each row's session to a reader: by its participant, and its session where there are several."""
    names = table["participant"].astype(str)
    return names if table["session"].nunique() < 2 else names + " (" + table["session"].astype(str) + ")"


def check_study(study: object) -> None:
    if not isinstance(study, Study):
        raise InputError(f"Expected a Study, not {type(study).__name__}. Pass the data through cuelens.read first.")


def trial_columns(task: Task, series: Series) -> dict[str, Any]:
    """The tidy layout's columns from `trial` to `response`."""
    cards = dict(zip(task.card_columns, task.patterns.T.astype(np.int64).take(series.pattern, axis=1)))
    words = pd.Series(task.outcomes).array
    signals = {name: words.take(getattr(series, name), allow_fill=True) for name in ("outcome", "response")}
    return {"trial": series.trial.astype(np.int64)} | cards | signals
