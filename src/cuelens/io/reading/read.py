"""From files to a `Study`: the steps of reading, in order."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuelens.data.arrays import TrialArrays
from cuelens.data.study import Study, session_labels
from cuelens.data.task import Task
from cuelens.data.tidy import trial_columns
from cuelens.errors import InputError, listing
from cuelens.io.reading import row_filters
from cuelens.io.reading.alignment import Tally, line_up, observe_task
from cuelens.io.reading.cards import decode_cards
from cuelens.io.reading.cells import Cells
from cuelens.io.reading.columns import Layout, find_column, find_layout, no_column
from cuelens.io.reading.mapping import ROLES, FileMapping, as_list, load_mapping
from cuelens.io.reading.ordering import number_sessions, order_trials, typed_sessions
from cuelens.io.reading.outcome_coding import decode_signals, name_outcomes, tell_story
from cuelens.io.reading.people import listed_people, make_participants
from cuelens.io.reading.ratings import read_ratings
from cuelens.io.reading.rows import Rows
from cuelens.io.reading.sources import Sources
from cuelens.io.task_file import load_task

DRAFT_HINT = "`cuelens import FILE --draft mapping.toml` writes a mapping to start from."


def read(
    source: Any,
    *,
    task: Task | str | Path | None = None,
    columns: dict[str, Any] | None = None,
    mapping: str | Path | dict[str, Any] | None = None,
    participants: Any = None,
    ratings: Any = None,
) -> Study:
    """Read and validate a study. Print the result to see what was understood.

    `source` is a file, several, a folder, a glob or a DataFrame. `task` is a preset, a task file or "observed"; left
    out, it is the one stored with the data, or the preset whose outcomes they name. `columns` and `mapping` explain
    unusual names and values. `participants` and `ratings` are further tables, as files or DataFrames.
    """
    rules = load_mapping(mapping, columns)
    sources = open_sources(source, rules, participants, ratings)
    deck = None if task == "observed" else load_task(task or sources.task or "weather")
    account = sources.notes
    layouts = trial_layouts(sources, rules, deck)
    rows = gather_rows(layouts, rules, account)
    if task is None and sources.task is None:
        deck = load_task(tell_story(rows, rules) or "weather")

    before = len(rows)
    row_filters.leave_out_other_screens(rows, rules)
    codes, cards = decode_cards(rows, layouts[0].cards, deck, rules)
    if not len(rows):
        raise InputError(f"{layouts[0].sheet.name}: no row is a trial. {' '.join(account)} {DRAFT_HINT}")
    listed = listed_people(sources.tables["participants"], rows["participant"].present(), rules, account)
    if any(layout.sheet.software.name == "BIDS" for layout in layouts) and len(
        listed
    ):  # files have no order of their own
        order = np.argsort(
            listed.index.get_indexer(rows["participant"].labels)[rows["participant"].codes], kind="stable"
        )
        rows.select(order)
        codes = codes[order]
    session = number_sessions(rows)
    if rules.response_by:
        rows["response_by"] = _column_or_covariate(rows, listed, rules.response_by)
    outcomes = deck.outcomes if deck else name_outcomes(rows, rules)
    signals = decode_signals(rows, session, outcomes, rules)

    content = (codes.astype(np.int32) * 3 + signals.outcome) * 3 + signals.response
    if "group" in rows:
        content = content + 9 * 2**cards * rows["group"].codes.astype(np.int64)
    interleaved = before - len(rows) > len(rows) / 50
    order, trial = order_trials(rows, session, content, interleaved)
    unrun = row_filters.never_run(rows, session[order], signals.outcome[order], signals.response[order])
    if unrun.any() and not unrun.all():
        rows.leave_out(unrun, "as trials that were never run")
        order, trial = order[~unrun], trial[~unrun]
        session[order] = pd.factorize(session[order])[0]  # whole sessions may have gone
    session, codes, outcome, response = (each[order] for each in (session, codes, signals.outcome, signals.response))
    row_filters.refuse_echoes(rows, codes, response)

    keys = pd.DataFrame({"participant": rows["participant"].texts(), "session": typed_sessions(rows["session"])})
    starts = np.searchsorted(session, np.arange(session[-1] + 1))
    tally = Tally(session, codes, outcome, cards)
    labels = list(session_labels(keys.iloc[starts]))
    reorder = rules.line_up_cards and deck is not None and sources.databases < len(layouts)
    deck = deck or observe_task(tally, outcomes)
    pattern, orders = line_up(rows, deck, tally, session, signals, labels, reorder)
    arrays = TrialArrays.of(deck, np.append(starts, len(trial)), trial, pattern, outcome, response)

    extras = _extras(
        rows, layouts, ["participant", "session", "trial", "outcome", "response", "group", *deck.card_columns]
    )
    people = make_participants(rows, listed, extras, rules)
    group = people["group"].array.take(pd.factorize(rows["participant"].codes[starts])[0]).repeat(arrays.lengths)
    trials = pd.DataFrame(dict(keys.items()) | trial_columns(deck, arrays) | {"group": group} | extras, copy=False)
    account += _inversions(deck, arrays, labels)
    study = Study(deck, trials, people, sources=sources.hashes, _arrays=arrays)
    rated = [sheet for sheet in sources.tables["ratings"] if len(sheet.frame)]
    table = read_ratings(rated, study, orders, rules, account) if rated else study.ratings
    return replace(study, ratings=table, account=tuple(dict.fromkeys(account)), _arrays=arrays)


def open_sources(source: Any, mapping: FileMapping, participants: Any = None, ratings: Any = None) -> Sources:
    sources = Sources(mapping.named_columns())
    sources.add(source)
    for kind, table in {"participants": participants, "ratings": ratings}.items():
        if table is not None:
            sources.tables[kind].clear()
            sources.add(table, kind)
            sources.given.add(kind)
    for item in as_list(source):
        if isinstance(item, str | Path) and Path(item).is_file():
            sources.add_companions(Path(item))
    if not any(len(sheet.frame) for sheet in sources.tables["trials"]):
        name = source if isinstance(source, str | Path) else "The table"
        raise InputError(
            f"{name}: is empty: there are no trials below row 1. Give a file with a header and a row for each trial."
        )
    return sources


def trial_layouts(sources: Sources, mapping: FileMapping, task: Task | None) -> list[Layout]:
    """The sheets that hold trials. One that lacks a single role is a mistake; one that lacks more is something else."""
    layouts = [
        find_layout(sheet, mapping, task.cards if task else ())
        for sheet in sources.tables["trials"]
        if len(sheet.frame)
    ]
    complete = [layout for layout in layouts if not layout.lacking]
    for layout in sorted(layouts, key=lambda layout: len(layout.lacking)):
        if layout.lacking and (len(layout.lacking) == 1 or not complete):
            role = layout.lacking[0]
            remedy = f"Add it, or name it with columns= or under [columns] in a mapping. {DRAFT_HINT}"
            raise no_column(layout.sheet, mapping.columns.get(role) or role, remedy)
    if others := [layout.sheet.name for layout in layouts if layout.lacking]:
        sources.notes.append(f"Left out, as they lack the columns of trials: {listing(others)}.")
    for layout in complete:
        if len(layout.cards) != len(complete[0].cards) or {"trial", "outcome"} & (
            set(layout.columns) ^ set(complete[0].columns)
        ):
            raise InputError(
                f"{layout.sheet.name}, header row: its columns for cards, trial and outcome differ from those of "
                f"{complete[0].sheet.name}. Give the files the same columns."
            )
    return complete


def gather_rows(layouts: list[Layout], mapping: FileMapping, account: list[str]) -> Rows:
    rows = Rows([layout.sheet for layout in layouts], account)
    tasks = {layout.from_name.get("task") for layout in layouts}
    for layout in layouts:
        sheet, named = layout.sheet, layout.from_name
        if "participant" not in layout.columns | named:
            numbers = sheet.frame.get(layout.columns.get("trial"))
            if len(layouts) == 1 and not sheet.software.name and (numbers is None or not numbers.is_unique):
                raise no_column(sheet, "participant", f"Add it, or name it in a mapping. {DRAFT_HINT}")
            named["participant"] = sheet.tab or Path(sheet.file).stem
        if len(tasks) > 1 and "session" not in named and "task" in named:
            named["session"] = named["task"]
        renamed = [f"{role} is {name!r}" for role, name in layout.columns.items() if name != role]
        if layout.cards != [f"card{number}" for number in range(1, len(layout.cards) + 1)]:
            renamed.append(f"the cards are {listing(map(repr, layout.cards))}")
        account += [f"The layout is {sheet.software.name}'s."] * bool(sheet.software.name) + sheet.notes
        account += [f"Columns: {'; '.join(renamed)}."] * bool(renamed)
        account += [
            f"The {role} comes from the name of the file or sheet."
            for role in named
            if role in ROLES and role not in layout.columns
        ]
    for role in ROLES:
        columns = [None if mapping.file_name and role in each.from_name else each.columns.get(role) for each in layouts]
        constants = [layout.from_name.get(role, "1" if role == "session" else "") for layout in layouts]
        if any(columns) or len(set(constants)) > 1:
            rows[role] = rows.gather(columns, constants)
        elif constants[0]:
            rows[role] = Cells(np.zeros(len(rows), np.int32), constants[:1])
    for place in range(len(layouts[0].cards)):
        rows[f"cards{place}"] = rows.gather(layout.cards[place] for layout in layouts)
    if len(tasks) > 1:
        rows["task"] = rows.gather([None] * len(layouts), [layout.from_name.get("task", "") for layout in layouts])
    return rows


def _column_or_covariate(rows: Rows, listed: pd.DataFrame, name: str) -> Cells:
    if any(columns := [find_column(sheet, name) for sheet in rows.sheets]):
        return rows.gather(columns)
    if name in listed:
        return Cells.of(listed[name].reindex(rows["participant"].labels)).take(rows["participant"].codes)
    if name not in rows:
        raise no_column(rows.sheets[0], name)
    return rows[name]


def _extras(rows: Rows, layouts: list[Layout], reserved: list[str]) -> dict[str, Any]:
    """The columns that the tidy ones do not replace."""
    extras = {"task": rows["task"].texts()} if "task" in rows else {}
    for layout in layouts:
        used = {*layout.cards, *(name for role, name in layout.columns.items() if role not in ("block", "correct"))}
        for column in layout.sheet.header:
            name = f"{column.rstrip()}_in_file" if column in reserved or column.endswith(" ") else column
            if column not in used and name not in extras:
                extras[name] = rows.extra(column)
    return extras


def _inversions(task: Task, arrays: TrialArrays, labels: list[str]) -> list[str]:
    """Point out responses that go against the likelier outcome far more often than chance would."""
    agreement = (task.optimal.take(arrays.pattern) * (2 * arrays.response - 1) * arrays.answered).astype(np.float32)
    z = arrays.sum_by_session(agreement) / np.sqrt(np.maximum(arrays.sum_by_session(np.abs(agreement)), 1))
    if z.sum() < -3.5 * np.sqrt(len(z)) and np.median(z) < -1:
        return ["The responses look inverted: most people chose the less likely outcome. Check which key meant which."]
    if (z < -4).any():
        return [f"The responses of {listing(np.array(labels)[z < -4])} look inverted. Check which key meant which."]
    return []
