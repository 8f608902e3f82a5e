"""One comparison: what was compared, and what its test gave."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import pandas as pd

from cuelens.data.task import LEARNING
from cuelens.stats.anova import Term
from cuelens.stats.apa import apa
from cuelens.stats.inference import Inference, holm

_COLUMNS = ["test", "apa", "method", "symbol", "statistic", "df1", "df2", "p"]
_COLUMNS += ["effect", "effect_size", "low", "high", "n", "note"]


class Kind(Enum):
    """The question that a test answers."""

    DIFFERENCE = "do two levels differ?"
    EQUIVALENCE = "are two levels within a bound of each other?"
    OMNIBUS = "does a term matter at all?"
    ASSOCIATION = "does the measure go with another variable?"
    CHANCE = "does the measure differ from what chance gives?"


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A test and what it is about. Code finds an effect by these fields, and sentences are made from them.

    Attributes:
        label: The name of its row in a table of tests. It is for readers only.
        kind: The question.
        measure: What was measured, such as "score" or "rate".
        term: What the measure is set against: a column's name, or several joined by colons, as in "group:block".
        contrast: For two levels of the term, the first and the second. The estimate is first − second.
        trend: "linear" and so on, if only that trend of the term's last factor is tested.
        subset: The part of the data that was used, such as one group, if it is not all.
        phase: The phase of the task.
        adjusted: The variables that were held constant.
        test: The statistic, its p, and the estimate with its interval.
    """

    label: str
    kind: Kind
    measure: str
    term: str = ""
    contrast: tuple[str, str] | None = None
    trend: str = ""
    subset: str = ""
    phase: str = LEARNING
    adjusted: tuple[str, ...] = ()
    test: Inference

    @classmethod
    def of_term(cls, measure: str, term: Term, *, title: str | None = None, subset: str = "") -> "Effect":
        """A row of an ANOVA table. Its label begins with `title`, which is by default the measure."""
        names = [f"{part.factor} ({part.trend})" if part.trend else part.factor for part in term.parts]
        title = title or measure
        return cls(
            label=f"{title}: {' × '.join(names)}" if names else title,
            kind=Kind.OMNIBUS,
            measure=measure,
            term=":".join(part.factor for part in term.parts),
            trend=term.parts[-1].trend if term.parts else "",
            subset=subset,
            test=term.test,
        )

    def noting(self, *notes: str) -> "Effect":
        """The same effect, with these sentences added to its note. Empty ones are skipped."""
        note = " ".join(sentence for sentence in (self.test.note, *notes) if sentence)
        return replace(self, test=replace(self.test, note=note))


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
        **test.details,
    }
    if test.p_holm is not None:
        row["p_holm"] = test.p_holm
    return row
