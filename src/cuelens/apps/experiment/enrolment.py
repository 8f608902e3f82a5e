"""Who may start a session, in which group, and where their cards lie on the screen."""

import re
import secrets

from cuelens.data.tidy import ONE_GROUP
from cuelens.errors import InputError, check_count
from cuelens.io.reading.cells import canonical_id, is_blank
from cuelens.io.session_tables import SessionRow
from cuelens.planning.protocol import latin_row

SECRET_BYTES = 24  # 192 random bits in an address, which nobody can guess

# The experimenter's form has the same limits. An id may not hold a space, which discourages names.
_ID_FORM = r"[\w.-]{1,40}"
_GROUP_FORM = r"[\w. -]{1,40}"
_LAST_SESSION = 999


def enrol(participant: object, group: object, session: object, existing: list[SessionRow], n_cards: int) -> SessionRow:
    """Check what the experimenter typed against the study so far, and make the new session's row.

    Args:
        participant: The person's code.
        group: Their group, or "" in a study without groups.
        session: Which of the person's sessions this is, from 1.
        existing: The sessions that the study has already.
        n_cards: The number of cards in the task.

    Returns:
        The row, with a new token.

    Raises:
        InputError: If a label is not allowed, or the session could be confused with an existing one.
    """
    participant = _check_label("id", participant, _ID_FORM)
    group = _check_label("group", group or ONE_GROUP, _GROUP_FORM)
    session = check_count("The session", session, 1, _LAST_SESSION)
    group = _match_group(group, existing)

    # Ids are compared as the reader compares them, so that two people can never be read as one.
    same_person = [row for row in existing if canonical_id(row.participant) == canonical_id(participant)]
    for earlier in same_person:
        _check_against_earlier(earlier, participant, group, session)

    if same_person:
        positions = same_person[0].positions
    else:
        # Successive people take successive rows of a Latin square, which balances positions within each group.
        group_members = {row.participant for row in existing if row.group == group}
        positions = latin_row(len(group_members), n_cards).tolist()
    return SessionRow(secrets.token_urlsafe(SECRET_BYTES), participant, session, group, positions)


def _check_label(kind: str, text: object, form: str) -> str:
    """An id or a group's name, without outer spaces."""
    if not isinstance(text, str) or not re.fullmatch(form, text.strip()):
        raise InputError(
            f"The {kind} must be a code of up to 40 letters, digits, dots or dashes. Do not use a person's name."
        )
    label = text.strip()
    if is_blank(label):
        raise InputError(f"{text!r} would be read as a missing value. Choose another {kind}.")
    return label


def _match_group(group: str, existing: list[SessionRow]) -> str:
    """The group as the study spells it already, so that "Control" joins "control"."""
    for row in existing:
        if row.group.casefold() == group.casefold():
            group = row.group
            break
    if group == ONE_GROUP and any(row.group != ONE_GROUP for row in existing):
        raise InputError("Other people in this study have a group. Give one.")
    return group


def _check_against_earlier(earlier: SessionRow, participant: str, group: str, session: int) -> None:
    """A person's further session needs a new number, and the same spelling of their id and group."""
    if earlier.session == session:
        raise InputError(
            f"{earlier.participant} already has session {session}. "
            "Open it from the list, or give another session number."
        )
    if earlier.participant != participant or earlier.group != group:
        raise InputError(
            f"This id is in use as {earlier.participant}, in the group {earlier.group}. Type both in that way."
        )
