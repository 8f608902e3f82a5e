"""Decoding outcomes and responses into 0, 1 or `MISSING`. A coding that could mean either outcome is refused."""

import re
from typing import Any, NamedTuple

import numpy as np

from cuelens.data.arrays import MISSING
from cuelens.errors import InputError, check_choice, listing
from cuelens.io.reading.cells import BLANKS, Cells, key, natural
from cuelens.io.reading.mapping import FileMapping
from cuelens.io.reading.rows import Rows
from cuelens.io.reading.vocabulary import WORDS
from cuelens.io.task_file import PRESETS, load_task

_UNKNOWN = -2
_NONE = dict.fromkeys([*BLANKS, *WORDS["missed"]], MISSING)
_STORIES = {name: load_task(name).outcomes for name in sorted(PRESETS, key=lambda name: name != "weather")}


class Signals(NamedTuple):
    outcome: np.ndarray
    response: np.ndarray
    assumed: bool  # that 1 is the second outcome


def bare(label: str) -> str:
    """A word without the HTML or the file name around it."""
    text = key(label)
    image = re.search(r"(\w+)\.(?:png|jpe?g|bmp|gif|svg|wav)\b", text)
    return image[1] if image else re.sub(r"<[^>]*>", "", text).strip().rstrip("!") or text


def tell_story(rows: Rows, mapping: FileMapping) -> str | None:
    """The preset whose outcomes the file or the mapping speaks of."""
    words = {bare(label) for role in ("outcome", "response") if role in rows for label in rows[role].labels}
    words |= {key(word) for table in (mapping.outcome, mapping.response) for word in table.values()}
    return next((name for name, outcomes in _STORIES.items() if words & set(_synonyms(outcomes))), None)


def name_outcomes(rows: Rows, mapping: FileMapping) -> tuple[str, str]:
    """The two outcomes of a task that is to be estimated from the data."""
    if story := tell_story(rows, mapping):
        return _STORIES[story]
    labels = (
        map(str, mapping.outcome.values())
        if mapping.outcome
        else rows["outcome" if "outcome" in rows else "response"].present()
    )
    words = sorted({key(label): label for label in labels if key(label) not in _NONE}.values(), key=natural)
    if len(words) != 2:
        raise InputError(
            f"{rows.sheets[0].name}: a task has two outcomes, not {listing(words) or 'none'}. Correct the file."
        )
    return words[0], words[1]


def decode_signals(rows: Rows, session: np.ndarray, outcomes: tuple[str, str], mapping: FileMapping) -> Signals:
    words = _synonyms(outcomes)
    if outcomes in _STORIES.values():  # a study may tell both stories
        words = {word: side for story in _STORIES.values() for word, side in _synonyms(story).items()}
    shared: dict[str, int] = {}  # codes that the outcomes establish, and responses may share
    outcome, assumed = None, False
    if "outcome" in rows:
        shared = _given("outcome", mapping.outcome, outcomes)
        present = {bare(label) for label in rows["outcome"].present()} - {*_NONE, *words, *shared}
        initials = {word[0]: side for word, side in _synonyms(outcomes).items()}
        if present and not shared and present <= {"0", "1"} and not rows["outcome"].among(words).any():
            shared, assumed = {"0": 0, "1": 1}, True
        elif not shared and present <= set(initials) and outcomes[0][0].casefold() != outcomes[1][0].casefold():
            shared = initials if present else {}
        outcome = _decode(rows, "outcome", _NONE | words | shared, outcomes)
        _refuse_unknown(rows, "outcome", outcome, outcomes)

    missed = dict.fromkeys((code for sheet in rows.sheets for code in sheet.software.missed), MISSING)
    if mapping.response_by:
        response = _decode_by(rows, mapping, _NONE | missed | words, outcomes)
    else:
        own = _given("response", mapping.response, outcomes) or (
            shared if _all_in(rows["response"], shared, missed) else {}
        )
        response = _decode(rows, "response", _NONE | missed | words | own, outcomes)
        if (response == _UNKNOWN).any() and not own and outcome is not None and "correct" in rows:
            response = _keys_from_correctness(rows, session, outcome, response)
    _refuse_unknown(rows, "response", response, outcomes)

    if outcome is None:
        correct = _correctness(rows)
        rows.refuse(
            (correct == _UNKNOWN) & (response != MISSING),
            lambda row: f"{rows['correct'].at(row)!r} says neither correct nor wrong. Write 1 or 0.",
        )
        outcome = np.where((correct < 0) | (response == MISSING), MISSING, response == correct).astype(np.int8)
        rows.account.append(
            "Outcomes are derived from the response and whether it was correct, so missed trials have none."
        )
    if not mapping.feedback_after_timeout:
        outcome = np.where(response == MISSING, MISSING, outcome).astype(np.int8)
        rows.account.append("Missed trials showed no outcome, as the mapping says.")
    rows.refuse(
        np.array([(outcome == MISSING).all()]),
        "no trial has an outcome. Name the right column under [columns] in a mapping.",
    )
    return Signals(outcome, response, assumed)


def _synonyms(outcomes: tuple[str, str]) -> dict[str, int]:
    usual = {
        word: side for side, name in enumerate(outcomes) if key(name) in ("sun", "rain") for word in WORDS[key(name)]
    }
    return usual | {key(name): side for side, name in enumerate(outcomes)}


def _given(role: str, values: dict[str, Any], outcomes: tuple[str, str]) -> dict[str, int]:
    meanings = _synonyms(outcomes) | {"missing": MISSING, "missed": MISSING}
    for value, meaning in values.items():
        if key(meaning) not in meanings:
            check_choice(f"meaning of the {role} {value!r} in the mapping:", meaning, [*outcomes, "missing"])
    return {key(value): meanings[key(meaning)] for value, meaning in values.items()}


def _all_in(cells: Cells, codes: dict[str, int], missed: dict[str, int]) -> bool:
    """Whether most answers use these codes. Responses of 1 and 2 do not share the outcomes' 0 and 1."""
    answers = ~cells.among({*_NONE, *missed})
    return not set(codes) & set(missed) and cells.among(codes).sum() >= 0.9 * answers.sum()


def _decode(rows: Rows, role: str, meanings: dict[str, int], outcomes: tuple[str, str]) -> np.ndarray:
    def side(label: str) -> int:
        return meanings.get(key(label), meanings.get(bare(label), _UNKNOWN))

    names = [*outcomes, "missing"]
    labels = [label for label in rows[role].present() if label and side(label) != _UNKNOWN]
    if recoded := [f"{label!r} as {names[side(label)]}" for label in labels if label != names[side(label)]]:
        rows.account.append(f"The {role} is read with {listing(recoded)}.")
    return rows[role].map(side, np.int8)


def _decode_by(rows: Rows, mapping: FileMapping, usual: dict[str, int], outcomes: tuple[str, str]) -> np.ndarray:
    response = rows["response"].map(lambda label: usual.get(key(label), _UNKNOWN), np.int8)
    for case, values in mapping.response.items():
        if not isinstance(values, dict):
            raise InputError(
                f"With response_by, give a table for each value of {mapping.response_by}, such as [response.A]."
            )
        applies = rows["response_by"].among({key(case)})
        for code, side in _given("response", values, outcomes).items():
            response[applies & rows["response"].among({code})] = side
    rows.account.append(f"The response keys depend on {mapping.response_by}, as the mapping says.")
    return response


def _correctness(rows: Rows) -> np.ndarray:
    meanings = _NONE | dict.fromkeys(WORDS["no"], 0) | dict.fromkeys(set(WORDS["yes"]) - {"x"}, 1)
    return rows["correct"].map(lambda label: meanings.get(bare(label), _UNKNOWN), np.int8)


def _keys_from_correctness(rows: Rows, session: np.ndarray, outcome: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Each session's keys, if every one always goes with the same outcome when correct, and the other when not."""
    correct, keys = _correctness(rows), rows["response"].relabel(key)
    cases, case = np.unique(session.astype(np.int64) * len(keys.labels) + keys.codes, return_inverse=True)
    telling = (response == _UNKNOWN) & (correct >= 0) & (outcome >= 0)
    first, second = (np.bincount(case, telling & ((outcome == correct) == side)) > 0 for side in (0, 1))
    keys_for = [np.bincount(cases // len(keys.labels), side).max() for side in (first, second)]
    if (first & second).any() or max(keys_for) > 1 or (response >= 0).any():
        return response
    rows.account.append("What each response key means is derived, for each session, from the outcome and correctness.")
    return np.where((first | second)[case], second[case], response).astype(np.int8)


def _refuse_unknown(rows: Rows, role: str, values: np.ndarray, outcomes: tuple[str, str]) -> None:
    def explain(row: int) -> str:
        label, unknown = rows[role].at(row), rows[role].take(values == _UNKNOWN).present()
        if (values >= 0).any() or len(unknown) > 2:
            cause = (
                f"the {role} {label!r} is neither {outcomes[0]} nor {outcomes[1]}. Correct it, leave it empty, or say"
            )
        else:
            cause = f"the {role} is coded as {listing(map(repr, unknown))}, which could mean either outcome. Say"
        return (
            f'{cause} what it means under [{role}] in a mapping: "{label}" = "{outcomes[0]}", '
            f'"{outcomes[1]}" or "missing".'
        )

    rows.refuse(values == _UNKNOWN, explain)
