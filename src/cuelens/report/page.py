"""A report: results laid out as one page, with their tables and figures as files."""

import base64
import platform
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from cuelens import __version__, progress
from cuelens.analyses.result import Result
from cuelens.console import printable
from cuelens.data.study import Study
from cuelens.errors import InputError, NotEnoughData, check_choice
from cuelens.io.export import csv_bytes
from cuelens.report.folder import PAGE, write_folder
from cuelens.report.view import view_of

ROWS_SHOWN, ROWS_SAVED = 200, 100_000
ROWS_IN_FULL = 4000  # longer tables are saved to 7 digits


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    result: Result | None = None
    findings: tuple[str, ...] = ()
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    lacking: str = ""  # why there is no result

    @property
    def notes(self) -> list[str]:
        return [] if self.result is None else view_of(self.result).notes()

    @classmethod
    def of(cls, name: str, title: str, result: Result) -> "Section":
        return cls(name, title, result, tuple(result.findings()), result.tables())


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    title: str
    sections: tuple[Section, ...]
    findings: tuple[str, ...] = ()
    study: Study | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    people: list[str] | None = None  # whom figures of single people show

    def __getitem__(self, name: str) -> Any:
        sections = {section.name: section for section in self.sections}
        check_choice("section", name, sections)
        if sections[name].result is None:
            raise NotEnoughData(sections[name].lacking)
        return sections[name].result

    def __repr__(self) -> str:
        return printable(
            "\n  ".join([self.title, *self.findings, f"Sections: {', '.join(each.name for each in self.sections)}."])
        )

    def _repr_html_(self) -> str:
        return f"<h3>{escape(self.title)}</h3>" + "".join(f"<p>{escape(line)}</p>" for line in self.findings)

    def plot(self, section: str | None = None, name: str | None = None) -> Any:
        drawn = (each.name for each in self.sections if each.result is not None and each.result.drawings())
        return self[section or next(drawn, self.sections[0].name)].plot(name, participants=self.people)

    def save(self, out: str | Path, *, all_tables: bool = False, also: dict[str, bytes] | None = None) -> Path:
        """Write report.html, tables/, figures/ and cuelens.json to a folder, with the files in `also`.

        Tables of over 100,000 rows need `all_tables`. An earlier report is replaced whole or not at all.
        """
        libraries = {name: version(name) for name in ("numpy", "scipy", "pandas", "numba")}
        record = {
            "version": __version__,
            "python": platform.python_version(),
            "libraries": libraries,
            "settings": self.settings,
        }
        if self.study is not None:
            record |= {
                "inputs": self.study.sources,
                "trials_sha256": self.study.digest(),
                "task": self.study.task.settings(),
            }
        write_folder(Path(out), self._files(record, all_tables, also or {}), record)
        return Path(out) / PAGE

    def _files(self, record: dict[str, Any], all_tables: bool, also: dict[str, bytes]) -> Iterator[tuple[str, bytes]]:
        yield from also.items()
        parts = []
        for count, section in enumerate(self.sections):
            progress.stage("Drawing and saving", count, len(self.sections))
            part: dict[str, Any] = {"section": section, "figures": [], "tables": [], "files": [], "unsaved": []}
            parts.append(part)
            if section.result is None:
                continue
            prefix = "" if self.study is None else f"{section.name}_"
            for title, drawing in section.result.drawings(self.people).items():
                name, figure = prefix + title.removeprefix(prefix), drawing.draw()
                yield f"figures/{name}.svg", (svg := figure.encoded("svg"))
                yield f"figures/{name}.pdf", figure.encoded("pdf")
                size = np.round(figure.get_size_inches() * 125).astype(int)
                part["figures"].append((name, drawing.caption, base64.b64encode(svg).decode(), *size))
            for name, table in section.tables.items():
                file = prefix + name
                if len(table) > ROWS_SAVED and not all_tables:
                    part["unsaved"].append(file)
                elif len(table):
                    part["files"].append(file)
                    yield (
                        f"tables/{file}.csv",
                        csv_bytes(table, float_format="%.7g" if len(table) > ROWS_IN_FULL else None),
                    )
            part["tables"] = [
                _for_reading(name, section.tables[name])
                for name in view_of(section.result).shown
                if len(section.tables[name])
            ]
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader("cuelens.report", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        yield (
            PAGE,
            pages.get_template("page.html").render(report=self, parts=parts, record=record).encode("utf-8", "replace"),
        )


def save(
    result: Result | Report, out: str | Path, *, settings: dict[str, Any] | None = None, all_tables: bool = False
) -> Path:
    """Write any result as a short page, with its tables and figures. `settings` go in the record."""
    if isinstance(result, Result):
        result = Report(
            view_of(result).title, (Section.of("result", view_of(result).title, result),), settings=settings or {}
        )
    if not isinstance(result, Report):
        raise InputError(f"Cannot save a {type(result).__name__} as a report. For a study's data, use export.")
    return result.save(out, all_tables=all_tables)


def _for_reading(name: str, table: pd.DataFrame) -> dict[str, Any]:
    if "apa" in table:
        table = table[["test", "apa", "method", "note"]].rename(columns={"apa": "result"})
        table = table.loc[:, (table != "").any()]
    head = table.head(ROWS_SHOWN)
    columns = [[_cell(value) for value in column] for _, column in head.items()]
    numeric = [column.dtype.kind in "iuf" for _, column in head.items()]
    return {
        "name": name.replace("_", " "),
        "header": list(zip(head, numeric)),
        "rows": [list(zip(row, numeric)) for row in zip(*columns)],
        "length": len(table),
    }


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        digits = 0 if value % 1 == 0 and abs(value) >= 1 else 2 if abs(value) >= 10 else 3
        return f"{value:z.{digits}f}".replace("-", "−")
    return str(value)
