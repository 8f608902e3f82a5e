"""What every analysis returns: tidy tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, dataclass_transform, get_type_hints

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Analyses compute, and the report words and draws. So that a result can still be printed and plotted, it asks this
# module for its view when a user wants one, much as a DataFrame asks its plotting backend.
_VIEWS = "cuelens.report.view"


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class _Frozen:
    """Makes each subclass a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)


class Result(_Frozen):
    """The result of an analysis.

    Its tables are its public fields and cached properties that are annotated as a DataFrame. Costly ones are cached
    properties, so that they are computed when first asked for.

    Attributes:
        notes: What this run left out or had to assume.
        as_published: Whether it repeats the papers' conventions.
    """

    notes: tuple[str, ...] = field(default=(), kw_only=True)
    as_published: bool = field(default=False, kw_only=True)

    def table_names(self) -> list[str]:
        """The names of the tables, without computing any."""
        types = get_type_hints(type(self))
        ready = [attribute.name for attribute in fields(self) if types[attribute.name] is pd.DataFrame]
        lazy = [
            name
            for owner in type(self).__mro__
            for name, member in vars(owner).items()
            if isinstance(member, cached_property) and get_type_hints(member.func).get("return") is pd.DataFrame
        ]
        return [name for name in [*ready, *lazy] if not name.startswith("_")]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by its name, as it is saved."""
        return {name: getattr(self, name) for name in self.table_names()}

    def findings(self) -> list[str]:
        """What was found, in plain words."""
        return self._view().findings()

    def drawings(self, people: list[str] | None = None) -> dict[str, Any]:
        """The figures on offer, by name. Each has a `caption`, and `draw()` makes it."""
        return self._view().drawings(people)

    def plot(self, name: str | None = None, *, participants: Iterable[str] | None = None) -> "Figure":
        """Draw a figure.

        Args:
            name: Which figure. By default, the first.
            participants: Whom a figure of single people shows.
        """
        return self._view().plot(name, participants)

    def __repr__(self) -> str:
        return self._view().as_text()

    def _repr_html_(self) -> str:
        return self._view().as_html()

    def _view(self) -> Any:
        return import_module(_VIEWS).view_of(self)
