"""One comparison: what was compared, and what its test gave."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens.data.task import LEARNING
from cuelens.stats.anova import Part, Term
from cuelens.stats.apa import apa
from cuelens.stats.inference import Inference, holm, present

TIME = "time"  # the term of a change over a phase
OVER_THE_PHASE = Part(TIME, levels=("end", "start"))  # that change, where it is not counted in blocks
_COLUMNS = ["test", "apa", "method", "symbol", "statistic", "df1", "df2", "p"]
_COLUMNS += ["effect", "effect_size", "low", "high", "n", "note", "phase"]


class Kind(Enum):
    """The question that a test answers."""

    DIFFERENCE = "do two levels differ?"
    EQUIVALENCE = "are two levels within a bound of each other?"
    OMNIBUS = "does a term matter at all?"
    ASSOCIATION = "does the measure go with another variable?"
    CHANCE = "does the measure differ from what chance gives?"


class Mean(NamedTuple):
    """The plain mean over people at one level."""

    level: str
    mean: float
    sd: float
    n: int

    @classmethod
    def of(cls, level: str, values: np.ndarray) -> "Mean":
        values = present(values)
        mean = values.mean() if len(values) else np.nan
        return cls(level, mean, values.std(ddof=1) if len(values) > 1 else np.nan, len(values))


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A test and what it is about. Code finds an effect by these fields, and sentences are made from them.

    Attributes:
        label: The name of its row in a table of tests. It is for readers only.
        kind: The question.
        measure: What was measured, such as "score" or "rate".
        term: What the measure is set against: a column's name, or several joined by colons, as in "group:block".
        contrast: For two levels of the term, the first and the second. The estimate is first − second.
        model: For a row of an ANOVA, that analysis's title, such as "score by block".
        parts: For a row of an ANOVA, what it compares of each of the term's factors.
        within_factors: Those of the term's factors that vary within people.
        trend: "linear" and so on, if only that trend of the term's last factor is tested.
        subset: The part of the data that was used, such as one group, if it is not all.
        phase: The phase of the task.
        adjusted: The variables that were held constant.
        allows_for_period: Whether the order of the conditions is in the model.
        means: The means of the levels that are compared, where those are whole sessions.
        bound: For a test of equivalence, the smallest difference that would matter.
        stated: Whether it is the answer to one of the design's questions, and so a row of the table of effects.
        omissions: Sentences on whom and what it leaves out. They are also in the test's note.
        test: The statistic, its p, and the estimate with its interval.
    """

    label: str
    kind: Kind
    measure: str
    term: str = ""
    contrast: tuple[str, str] | None = None
    model: str = ""
    parts: tuple[Part, ...] = ()
    within_factors: frozenset[str] = frozenset()
    trend: str = ""
    subset: str = ""
    phase: str = LEARNING
    adjusted: tuple[str, ...] = ()
    allows_for_period: bool = False
    means: tuple[Mean, ...] = ()
    bound: float | None = None
    stated: bool = False
    omissions: tuple[str, ...] = ()
    test: Inference

    @classmethod
    def of_term(cls, measure: str, term: Term, *, title: str | None = None, subset: str = "") -> "Effect":
        """A row of an ANOVA table. Its label begins with `title`, which is by default the measure."""
        names = [f"{part.factor} ({part.trend})" if part.trend else part.factor for part in term.parts]
        title = title or measure
        pair = term.parts[0].levels if len(term.parts) == 1 else None
        if term.follow_up and pair:
            names = [" vs ".join(pair)]
        return cls(
            label=f"{title}: {' × '.join(names)}" if names else title,
            kind=Kind.DIFFERENCE if pair else Kind.OMNIBUS,
            contrast=pair,
            model=title,
            parts=term.parts,
            measure=measure,
            term=":".join(part.factor for part in term.parts),
            trend=term.parts[-1].trend if term.parts else "",
            subset=subset,
            test=term.test,
        )

    @property
    def factors(self) -> list[str]:
        """The names in the term."""
        if not self.parts:
            return self.term.split(":")
        names = [part.factor for part in self.parts]  # a column's own name may hold a colon
        return [*names[:-1], TIME] if self.is_over_time else names

    @property
    def is_over_time(self) -> bool:
        """Whether it is about the change over a phase, and not about a user's column that is called "time"."""
        if self.parts:
            return self.parts[-1] == OVER_THE_PHASE or (bool(self.parts[-1].trend) and self.term.endswith(TIME))
        return self.contrast is None and self.term.split(":")[-1] == TIME

    @property
    def contrast_text(self) -> str:
        """What the estimate is, as in "off - on" or "(off - on) x (last block - first block)"; or empty."""
        if self.contrast:
            return " - ".join(self.contrast)
        pairs = [("last block", "first block") if part.trend == "linear" else part.levels for part in self.parts]
        differences = [" - ".join(pair) for pair in pairs if pair]
        if len(differences) < len(pairs):
            return ""
        return differences[0] if len(differences) == 1 else " x ".join(f"({text})" for text in differences)

    def noting(self, *notes: str) -> "Effect":
        """The same effect, with these sentences added to its note. Empty ones are skipped."""
        note = " ".join(sentence for sentence in (self.test.note, *notes) if sentence)
        omissions = (*self.omissions, *(sentence for sentence in notes if sentence))
        return replace(self, omissions=omissions, test=replace(self.test, note=note))


def select(effects: Iterable[Effect], **wanted: object) -> list[Effect]:
    """The effects that were tested and have these values, as in `select(effects, measure="score", term="group")`."""
    return [
        effect
        for effect in effects
        if effect.test.was_run and all(getattr(effect, name) == value for name, value in wanted.items())
    ]


def with_holm(family: Sequence[Effect]) -> list[Effect]:
    """The same effects, corrected as one family of tests."""
    corrected = holm([effect.test for effect in family])
    return [replace(effect, test=test) for effect, test in zip(family, corrected)]


def tabulate(effects: Iterable[Effect]) -> pd.DataFrame:
    """A table of tests. Columns that only some tests have come last."""
    rows = [_row(effect) for effect in effects]
    columns = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])
    return pd.DataFrame(rows, columns=list(columns))


def _row(effect: Effect) -> dict[str, object]:
    test = effect.test
    row: dict[str, object] = {
        "test": effect.label,
        "apa": apa(test),
        "method": test.method,
        "symbol": test.symbol,
        "statistic": test.statistic,
        "df1": test.df1,
        "df2": test.df2,
        "p": test.p,
        "effect": test.effect,
        "effect_size": test.effect_size.value,
        "low": test.effect_size.low,
        "high": test.effect_size.high,
        "n": test.n,
        "note": test.note,
        "phase": effect.phase,
        **test.details,
    }
    if test.p_holm is not None:
        row["p_holm"] = test.p_holm
    return row
