"""What every analysis returns: tidy tables that can also tell and draw what they found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from html import escape
from typing import Any, ClassVar, NamedTuple, dataclass_transform

import pandas as pd

from cuelens.console import printable
from cuelens.errors import NotEnoughData, as_names, check_choice

PUBLISHED = "As published: this repeats the papers' conventions, including those that are not the correct computation."
PEOPLE_DRAWN = 30  # sessions in a figure of single people, unless others are asked for


class Drawing(NamedTuple):
    caption: str
    draw: Callable[[], Any]


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class _Frozen:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)


class Result(_Frozen):
    """Public fields and cached properties are its tables. Costly ones are computed when first asked for."""

    notes: tuple[str, ...] = field(default=(), kw_only=True)
    title: ClassVar[str]
    shown: ClassVar[tuple[str, ...]] = ("tests",)  # the tables that a page shows

    def findings(self) -> list[str]:
        """What was found, in plain words."""
        return []

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        return {}

    def table_names(self) -> list[str]:
        lazy = [name for name, member in vars(type(self)).items() if isinstance(member, cached_property)]
        return [name for name in [*(f.name for f in fields(self) if f.type is pd.DataFrame), *lazy] if name[0] != "_"]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, as it is saved."""
        return {name: getattr(self, name) for name in self.table_names()}

    def plot(self, name: str | None = None, *, participants: Iterable[str] | None = None) -> Any:
        """The first figure, or the one of this name. `participants` chooses whom figures of single people show."""
        drawings = self.drawings(None if participants is None else as_names(participants))
        if not drawings:
            raise NotEnoughData("These data leave nothing to draw.")
        if name is not None:
            check_choice("figure", name, drawings)
        return drawings[name or next(iter(drawings))].draw()

    def _lines(self) -> list[str]:
        return [*self.findings(), *self.notes, f"Tables: {', '.join(self.table_names())}."]

    def __repr__(self) -> str:
        return printable("\n  ".join([self.title, *self._lines()]))

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in self._lines())
        return f"<h4>{escape(self.title)}</h4>{lines}{getattr(self, self.shown[0]).to_html(max_rows=20, index=False)}"
