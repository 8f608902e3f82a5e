"""Decoding outcomes and responses into 0, 1 or `MISSING`. A coding that could mean either outcome is refused."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cuelens.data.arrays import MISSING
from cuelens.data.task import Task
from cuelens.errors import InputError, check_choice, listing
from cuelens.io.reading.cells import Cells, canonical
from cuelens.io.reading.mapping import FileMapping
from cuelens.io.reading.presets import NOTHING_RECORDED, bare_word, name_outcomes, outcome_words, presets
from cuelens.io.reading.problems import Answer, Code
from cuelens.io.reading.rows import TrialRows
from cuelens.io.reading.vocabulary import WORDS

Meanings = dict[str, int]  # for each `canonical` text: 0, 1 or MISSING

_UNKNOWN = -2  # in place of an outcome, for a text that nothing explains
_NOTHING: Meanings = dict.fromkeys(NOTHING_RECORDED, MISSING)
_CORRECTNESS: Meanings = _NOTHING | dict.fromkeys(WORDS["no"], 0) | dict.fromkeys(WORDS["yes"], 1)
_ZERO_AND_ONE: Meanings = {"0": 0, "1": 1}
_SHARE_OF_ANSWERS = 0.9  # short of all, so that a stray key is reported in its row and does not change the coding


def decode_outcomes(rows: TrialRows, task: Task | None, mapping: FileMapping) -> TrialRows:
    """Fill in `outcome`, `response`, `outcome_names` and `outcome_coding_assumed`.

    Args:
        rows: The trials, with their sessions numbered and, if the mapping has one, the text of `response_by`.
        task: The deck, or None if it is to be estimated from the data.
        mapping: The user's settings.
    """
    rows = replace(rows, outcome_names=task.outcomes if task else name_outcomes(rows, mapping))
    if "outcome" in rows:
        given = _given_meanings("outcome", mapping.outcome, rows.outcome_names)
        outcome_codes = given or _conventional_codes(rows)
        rows = _decode_outcome_column(rows, outcome_codes)
        rows = replace(rows, outcome_coding_assumed=not given and outcome_codes is _ZERO_AND_ONE)
        rows = _decode_responses(rows, outcome_codes, mapping)
    else:
        rows = _decode_responses(rows, {}, mapping)
        rows = _outcomes_from_correctness(rows)

    if not mapping.feedback_after_timeout:
        rows = replace(rows, outcome=np.where(rows.response == MISSING, MISSING, rows.outcome))
        rows = rows.noting("Missed trials showed no outcome, as the mapping says.")
    if (rows.outcome == MISSING).all():
        sheet, row = rows.locate(0)
        text = "no trial has an outcome. Name the right column under [columns] in a mapping."
        raise sheet.error(Code.NO_OUTCOMES, text, row=row, answers=rows.layouts[0].answers_for("outcome"))
    return rows


def _known_words(outcome_names: tuple[str, str]) -> Meanings:
    """The words that need no mapping. With a preset they are those of every preset, as a study may use two."""
    preset_outcomes = [preset.outcomes for preset in presets().values()]
    if outcome_names not in preset_outcomes:
        return outcome_words(outcome_names)
    return {word: outcome for names in preset_outcomes for word, outcome in outcome_words(names).items()}


def _given_meanings(role: str, table: Mapping[str, object], outcome_names: tuple[str, str]) -> Meanings:
    """What a table of the mapping, such as [response], says that each value means."""
    allowed = outcome_words(outcome_names) | {"missing": MISSING, "missed": MISSING}
    for value, meaning in table.items():
        if canonical(meaning) not in allowed:
            check_choice(f"meaning of the {role} {value!r} in the mapping:", meaning, [*outcome_names, "missing"])
    return {canonical(value): allowed[canonical(meaning)] for value, meaning in table.items()}


def _conventional_codes(rows: TrialRows) -> Meanings:
    """0 and 1, or the outcomes' initials, if they explain the rest of the column of outcomes. Otherwise nothing."""
    words = _known_words(rows.outcome_names)
    unexplained = {bare_word(label) for label in rows["outcome"].present()} - {*_NOTHING, *words}
    if not unexplained:
        return {}
    if unexplained <= set(_ZERO_AND_ONE) and not rows["outcome"].among(words).any():
        return _ZERO_AND_ONE
    initials = {word[0]: outcome for word, outcome in outcome_words(rows.outcome_names).items()}
    first, second = rows.outcome_names
    if unexplained <= set(initials) and first[0].casefold() != second[0].casefold():
        return initials
    return {}


def _decode_outcome_column(rows: TrialRows, codes: Meanings) -> TrialRows:
    outcome, notes = _look_up(rows, "outcome", _NOTHING | _known_words(rows.outcome_names) | codes)
    _refuse_unknown(rows, "outcome", outcome)
    return replace(rows, outcome=outcome).noting(*notes)


def _decode_responses(rows: TrialRows, outcome_codes: Meanings, mapping: FileMapping) -> TrialRows:
    """A key means what the mapping says; or else what it does among the outcomes; or else what correctness shows."""
    software_misses = {code: MISSING for sheet in rows.sheets for code in sheet.software.missed}
    usual = _NOTHING | software_misses | _known_words(rows.outcome_names)
    if mapping.response_by:
        rows = _decode_keys_by_case(rows, usual, mapping)
    else:
        keys = _given_meanings("response", mapping.response, rows.outcome_names)
        if not keys and _uses_codes(rows["response"], outcome_codes, software_misses):
            keys = outcome_codes
        response, notes = _look_up(rows, "response", usual | keys)
        rows = replace(rows, response=response).noting(*notes)
        if not keys and "outcome" in rows and "correct" in rows:
            rows = _keys_from_correctness(rows)
    _refuse_unknown(rows, "response", rows.response)
    return rows


def _uses_codes(responses: Cells, codes: Meanings, software_misses: Meanings) -> bool:
    """Whether nearly all answers use these codes. Responses of 1 and 2 do not share the outcomes' 0 and 1."""
    if codes.keys() & software_misses.keys():
        return False
    n_answers = (~responses.among(_NOTHING | software_misses)).sum()
    return bool(responses.among(codes).sum() >= _SHARE_OF_ANSWERS * n_answers)


def _look_up(rows: TrialRows, role: str, meanings: Meanings) -> tuple[np.ndarray, list[str]]:
    """Each row's meaning in this role, or `_UNKNOWN`; and a line for the account if anything is recoded."""

    def meaning_of(label: str) -> int:
        return meanings.get(canonical(label), meanings.get(bare_word(label), _UNKNOWN))

    names = {0: rows.outcome_names[0], 1: rows.outcome_names[1], MISSING: "missing"}
    recoded = []
    for label in rows[role].present():
        name = names.get(meaning_of(label))
        if label and name is not None and name != label:
            recoded.append(f"{label!r} as {name}")
    notes = [f"The {role} is read with {listing(recoded)}."] if recoded else []
    return rows[role].map(meaning_of, np.int8), notes


def _decode_keys_by_case(rows: TrialRows, usual: Meanings, mapping: FileMapping) -> TrialRows:
    """Responses whose keys depend on the column `response_by`, as when they are counterbalanced."""
    response = rows["response"].map(lambda label: usual.get(canonical(label), _UNKNOWN), np.int8)
    for case, table in mapping.response.items():
        if not isinstance(table, dict):
            raise InputError(
                f"With response_by, give a table for each value of {mapping.response_by}, such as [response.A]."
            )
        in_case = rows["response_by"].among({canonical(case)})
        for key, meaning in _given_meanings("response", table, rows.outcome_names).items():
            response[in_case & rows["response"].among({key})] = meaning
    note = f"The response keys depend on {mapping.response_by}, as the mapping says."
    return replace(rows, response=response).noting(note)


def _correctness(rows: TrialRows) -> np.ndarray:
    """For each row: 1 for correct, 0 for wrong, `MISSING` or `_UNKNOWN`."""
    return rows["correct"].map(lambda label: _CORRECTNESS.get(bare_word(label), _UNKNOWN), np.int8)


def _keys_from_correctness(rows: TrialRows) -> TrialRows:
    """Work out each session's keys from the outcomes and correctness. Unless that settles them, change nothing."""
    unknown = rows.response == _UNKNOWN
    if not unknown.any() or (rows.response >= 0).any():
        return rows
    correct = _correctness(rows)
    telling = unknown & (correct >= 0) & (rows.outcome >= 0)
    predicted = np.where(correct == 1, rows.outcome, 1 - rows.outcome)

    # A case is one key in one session.
    keys = rows["response"].relabel(canonical)
    shape = (rows.session.max() + 1, len(keys.labels))
    cases, case = np.unique(np.ravel_multi_index((rows.session, keys.codes), shape), return_inverse=True)
    session_of_case, _ = np.unravel_index(cases, shape)
    means_first = np.bincount(case, telling & (predicted == 0)) > 0
    means_second = np.bincount(case, telling & (predicted == 1)) > 0
    most_keys = max(np.bincount(session_of_case, means).max() for means in (means_first, means_second))
    if (means_first & means_second).any() or most_keys > 1:
        return rows

    settled = means_first | means_second
    response = np.where(settled[case], means_second[case], rows.response).astype(np.int8)
    note = "What each response key means is derived, for each session, from the outcome and correctness."
    return replace(rows, response=response).noting(note)


def _outcomes_from_correctness(rows: TrialRows) -> TrialRows:
    correct = _correctness(rows)
    answered = rows.response != MISSING
    unreadable = answered & (correct == _UNKNOWN)
    if unreadable.any():
        text = f"{rows['correct'].first(unreadable)!r} says neither correct nor wrong. Write 1 or 0."
        raise rows.error(unreadable, Code.UNKNOWN_CORRECTNESS, text)
    outcome = np.where(correct == 1, rows.response, 1 - rows.response)
    outcome[~answered | (correct < 0)] = MISSING
    note = "Outcomes are derived from the response and whether it was correct, so missed trials have none."
    return replace(rows, outcome=outcome).noting(note)


def _refuse_unknown(rows: TrialRows, role: str, decoded: np.ndarray) -> None:
    """Ask what the first unexplained outcome or response means."""
    unknown = decoded == _UNKNOWN
    if not unknown.any():
        return
    first, second = rows.outcome_names
    label = rows[role].first(unknown)
    unknown_labels = rows[role].take(unknown).present()
    if (decoded >= 0).any() or len(unknown_labels) > 2:
        cause = f"the {role} {label!r} is neither {first} nor {second}. Correct it, leave it empty, or say"
    else:
        cause = f"the {role} is coded as {listing(map(repr, unknown_labels))}, which could mean either outcome. Say"
    text = f'{cause} what it means under [{role}] in a mapping: "{label}" = "{first}", "{second}" or "missing".'

    answers = []
    for meaning in (first, second, "missing"):
        table: dict[str, object] = {label: meaning}
        if role == "response" and "response_by" in rows:
            table = {rows["response_by"].first(unknown): table}
        answers.append(Answer(meaning, {role: table}))
    code = Code.UNKNOWN_OUTCOME if role == "outcome" else Code.UNKNOWN_RESPONSE
    raise rows.error(unknown, code, text, answers)
