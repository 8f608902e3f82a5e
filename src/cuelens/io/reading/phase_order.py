"""The order of a session's phases, where the file's trial numbers restart in each."""

import numpy as np
import pandas as pd

from cuelens.data.arrays import MISSING
from cuelens.data.task import Task
from cuelens.errors import listing
from cuelens.io.reading.cells import Cells, canonical, is_blank
from cuelens.io.reading.problems import Code
from cuelens.io.reading.rows import TrialRows
from cuelens.io.reading.sessions import natural_rank


def phases_as_blocks(rows: TrialRows, task: Task | None) -> TrialRows:
    """If the numbers restart in each phase, number the blocks anew, so that sorting by block sorts the phases too.

    Args:
        rows: Decoded rows in the file's order, whose `trial` holds the file's own numbers.
        task: The task, whose phases may give the order; or None.
    """
    cells = rows.find_column("phase")
    if cells is None:
        return rows
    cells = cells.relabel(canonical)
    written = pd.Series(cells.map(lambda label: None if is_blank(label) else label, object))
    phase = written.groupby(rows.session).ffill().fillna("")  # it is often written only where it begins
    block = natural_rank(rows["block"]) if "block" in rows else 0
    table = pd.DataFrame({"session": rows.session, "phase": phase, "block": block, "trial": rows.trial})
    if not _restart_in_phases(rows, table):
        return rows

    table["rank"] = _rank_phases(rows, table, task)
    new_block = table.groupby(["rank", "block"]).ngroup()
    first_session = table[table["session"] == table["session"].iloc[0]].sort_values("rank")
    note = (
        "The phases are taken as blocks, since the trial numbers restart in each. "
        f"For {rows['participant'].at(0)} their order is {listing(first_session['phase'].unique())}."
    )
    return rows.with_text("block", Cells.of(new_block)).noting(note)


def _restart_in_phases(rows: TrialRows, table: pd.DataFrame) -> bool:
    """Whether the phase tells apart trials that share a number, where no numbered block does."""
    has_numbered_blocks = "block" in rows and all(canonical(label).isdigit() for label in rows["block"].present())
    identity = ["session", "block", "trial"] if has_numbered_blocks else ["session", "trial"]
    is_divided = (table.groupby(["session", "block"])["phase"].nunique() > 1).any()
    if is_divided:
        identity = ["session", "block", "trial"]
    return bool(table.duplicated(identity).sum() > table.duplicated([*identity, "phase"]).sum())


def _rank_phases(rows: TrialRows, table: pd.DataFrame, task: Task | None) -> np.ndarray:
    """For each row, a number that sorts its session's phases: by their numbers, the rows' order, or the task's."""
    phase = table["phase"]
    names = list(phase.unique())
    if all(name.isdigit() for name in names):
        return phase.astype(int).to_numpy()

    runs = table.assign(sheet=rows.sheet_of_row(), taught=rows.outcome != MISSING)
    runs = runs[phase != phase.groupby(table["session"]).shift()]
    by_session = runs.groupby("session")
    is_jumbled = runs.duplicated(["session", "phase"]).any() or (by_session["sheet"].nunique() > 1).any()
    is_alphabetical = by_session["phase"].is_monotonic_increasing.all()  # so the rows may have been sorted
    in_task = [canonical(each.name) for each in task.phases] if task else []
    if set(names) <= set(in_task) and (is_jumbled or is_alphabetical):
        return pd.Index(in_task).get_indexer(phase)
    begins_with_test = not by_session["taught"].first().any()
    if not is_jumbled and not (is_alphabetical and begins_with_test):
        return table.groupby(["session", "phase"], sort=False).ngroup().to_numpy()

    sheet, row = rows.locate(0)
    raise sheet.error(
        Code.UNCERTAIN_PHASE_ORDER,
        f"the trial numbers restart in each phase ({listing(names)}), and the rows do not show which came first. "
        "Number the trials straight through each session, or give a task file (--task) that has, for each phase in "
        f'order, the lines [[phases]] and name = "{names[0]}" and so on.',
        part=f"row {row} onwards",
        row=row,
    )
