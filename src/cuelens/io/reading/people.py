"""The table of participants: their groups and covariates."""

from collections import Counter

import numpy as np
import pandas as pd

from cuelens.data.tidy import ONE_GROUP
from cuelens.errors import listing
from cuelens.io.reading.cells import BLANKS, Cells, as_number, id_key, key
from cuelens.io.reading.columns import no_column
from cuelens.io.reading.formats import Sheet
from cuelens.io.reading.mapping import FileMapping
from cuelens.io.reading.rows import Rows
from cuelens.io.reading.vocabulary import NAMES, columns_named, squash


def side_table(
    sheets: list[Sheet], roles: dict[str, list[str]], ids: list[str], mapping: FileMapping, account: list[str]
) -> tuple[Rows, list[str]]:
    """The rows of a table about these participants, with whichever `roles` it has, and its other columns."""
    rows, used = Rows(sheets, account), set()
    for role, names in {"participant": NAMES["participant"], **roles}.items():
        found = [columns_named([squash(mapping.columns.get(role) or role), *names], sheet.header) for sheet in sheets]
        if any(found):
            rows[role] = rows.gather(columns[0][0] if columns else None for columns in found)
            used |= {columns[0][0] for columns in found if columns}
        elif role == "participant":  # whatever its name, the column that holds the ids
            holding = [max(sheet.header, key=lambda name: _matches(sheet, name, ids), default="") for sheet in sheets]
            if not all(
                name and _matches(sheet, name, ids) > len(sheet.frame) / 2 for sheet, name in zip(sheets, holding)
            ) or any(squash(name) in NAMES["block"] + NAMES["session"] + ["card"] for name in holding):
                raise no_column(sheets[0], role, "Add one, with the ids of the trials, or give their column that name.")
            rows[role], used = rows.gather(holding), used | set(holding)
            account.append(f"In {sheets[0].name}, the participant is {holding[0]!r}.")
    known = set(ids)
    rows["participant"] = rows["participant"].relabel(
        lambda label: label if label in known else label.removeprefix("sub-")
    )
    spellings = Counter(map(id_key, ids))  # a spreadsheet drops leading zeros
    alike = {
        id_key(label): label for label in known - set(rows["participant"].present()) if spellings[id_key(label)] == 1
    }
    meant = {
        label: alike[id_key(label)]
        for label in rows["participant"].present()
        if label and label not in known and id_key(label) in alike
    }
    if meant:
        account.append(
            f"In {sheets[0].name}, ids are read as in the trials: "
            f"{listing((f'{a!r} as {b!r}' for a, b in meant.items()), 3)}."
        )
    rows["participant"] = rows["participant"].relabel(lambda label: meant.get(label, label))
    rows.leave_out(rows["participant"].map(lambda label: label not in known), "as they name nobody who has trials")
    others = (column for sheet in sheets for column in sheet.header if column not in used | {"participant_id"})
    return rows, list(dict.fromkeys(others))


def _matches(sheet: Sheet, column: str, ids: list[str]) -> int:
    bare = set(map(id_key, ids))
    return int(Cells.of(sheet.frame[column]).map(lambda label: bool(label) and id_key(label) in bare).sum())


def listed_people(sheets: list[Sheet], ids: list[str], mapping: FileMapping, account: list[str]) -> pd.DataFrame:
    """What tables of participants say, indexed by id."""
    if not sheets:
        return pd.DataFrame()
    rows, others = side_table(sheets, {"group": NAMES["group"]}, ids, mapping, account)
    columns = {"group": rows["group"].texts()} if "group" in rows else {}
    table = pd.DataFrame({name: rows.extra(name) for name in others} | columns, index=rows["participant"].texts())
    for name in table:
        _note_stray_text(rows, name, table[name])
        rows.refuse(
            table[name].groupby(level=0).transform("nunique").to_numpy() > 1,
            f"this participant has more than one value of {name!r}. Give each person one row.",
        )
    account += [f"Covariates in the table of participants: {listing(others)}."] * bool(others)
    if absent := [label for label in ids if label not in table.index]:
        account.append(f"The table of participants has no row for {listing(absent)}.")
    return table.groupby(level=0, sort=False).first()


def _note_stray_text(rows: Rows, name: str, column: pd.Series) -> None:
    """One remark in a column of numbers makes all of it text."""
    if column.dtype.kind not in "biuf" and name != "group":
        cells = Cells.of(column)
        number = cells.map(lambda label: np.isfinite(as_number(label)))
        stray = ~number & ~cells.among(BLANKS)
        if 0 < stray.sum() < number.sum():
            where = f"{rows.where(int(stray.argmax()))} holds {cells.at(int(stray.argmax()))!r}"
            rows.account.append(
                f"The covariate {name!r} is read as text, since {where}. To have it tested, empty or correct that cell."
            )


def make_participants(
    rows: Rows, listed: pd.DataFrame, extras: dict[str, object], mapping: FileMapping
) -> pd.DataFrame:
    """A row for each person in the sorted `rows`. A column of the trials that is constant for each is a covariate."""
    ids = rows["participant"]
    first = np.diff(ids.codes, prepend=-1) != 0
    person = np.cumsum(first) - 1
    people = pd.DataFrame({"participant": ids.take(first).texts()})
    listed = listed.reindex(people["participant"]).reset_index(drop=True)
    people["group"] = _groups(rows, person, listed, mapping)
    for name, values in extras.items():
        column = pd.Series(values)
        if name not in listed and column[person == 0].nunique() <= 1 and not rows.sheets[0].software.ignores(name):
            own = column.groupby(person)
            if own.nunique().max() == 1 and column.nunique() > 1:
                people[name] = own.first()
    return people.join(listed.drop(columns=["group", "participant"], errors="ignore"))


def _groups(rows: Rows, person: np.ndarray, listed: pd.DataFrame, mapping: FileMapping) -> object:
    claims = [rows["group"]] if "group" in rows else []
    if "group" in listed:
        claims.append(Cells.of(listed["group"]).take(person))
    if mapping.group_letters:
        claims = [rows["participant"].relabel(lambda label: label[: mapping.group_letters])]
        rows.account.append("The group is the start of the id, as the mapping says.")
    spelling = {key(label): str(name) for label, name in mapping.group.items()} | {"": "", "n/a": ""}
    for cells in claims:  # the commonest spelling stands for those that differ only in case
        for _, label in sorted(zip(-np.bincount(cells.codes, minlength=len(cells.labels)), cells.labels)):
            spelling.setdefault(key(label), label)
        for label in cells.present():
            if spelling[key(label)] not in (label, ""):
                rows.account.append(f"The group {label!r} is read as {spelling[key(label)]!r}.")
    names = ["", *sorted(set(spelling.values()) - {""})]
    group = np.zeros(person[-1] + 1, np.int32)
    for cells in claims:
        claimed = cells.map(lambda label: names.index(spelling[key(label)]), np.int32)
        np.maximum.at(group, person, np.where(group[person] > 0, 0, claimed))
        rows.refuse(
            (claimed > 0) & (claimed != group[person]),
            lambda row, claimed=claimed: (
                f"the id {rows['participant'].at(row)!r} is in two groups, "  # type: ignore[misc]
                f"{names[claimed[row]]!r} and {names[group[person[row]]]!r}. Give different people different ids. "
                "For a condition that changes within a person, rename the column and pass it as within=."
            ),
        )
    if not group.any():
        if mapping.columns.get("group"):
            raise no_column(rows.sheets[0], mapping.columns["group"], "No table of participants has it either.")
        if len(listed.columns):
            rows.account.append("No column gives the group. To name one, use --column group=NAME.")
        return ONE_GROUP
    rows.refuse(
        group[person] == 0, lambda row: f"{rows['participant'].at(row)!r} has no group, though others do. Give one."
    )
    return Cells(group, names).texts()
