"""Studies of any design, from learners who owe nothing to cuelens, and the plain means that their tests should use."""

import numpy as np
import pandas as pd
from guards.studies import CARDS, DECK

import cuelens as cl

PATTERNS = np.array([[int(card) for card in pattern] for pattern in DECK])
COUNTS = np.array(list(DECK.values()))
P_RAIN = COUNTS[:, 1] / COUNTS.sum(axis=1)


def trials_of(sessions, trials=100, seed=0):
    """A row for each trial. `sessions` has a participant, a `skill` from 0 to 1, and any other columns.

    Skill is the probability of knowing the better answer at the session's end. Otherwise a person guesses.
    """
    random = np.random.RandomState(seed)  # NumPy guarantees this stream in every version
    table = sessions.merge(pd.DataFrame({"trial": np.arange(1, trials + 1)}), how="cross")
    pattern = random.choice(len(DECK), len(table), p=COUNTS.sum(axis=1) / COUNTS.sum())
    p_rain = P_RAIN[pattern]
    knows = random.rand(len(table)) < table.pop("skill") * (0.4 + 0.6 * table["trial"] / trials)
    says_rain = np.where(knows, p_rain > 0.5, random.rand(len(table)) < 0.5)
    table[CARDS] = PATTERNS[pattern]
    return table.assign(
        outcome=np.where(random.rand(len(table)) < p_rain, "rain", "sun"),
        response=np.where(says_rain, "rain", "sun"),
        earned=np.where(says_rain, p_rain, 1 - p_rain),
    )


def people_of(sizes, *columns):
    """A row for each person. `sizes` gives the number in each cell, whose key has a word for each of `columns`."""
    cells = [key.split() for key, size in sizes.items() for _ in range(size)]
    people = pd.DataFrame(cells, columns=list(columns or ["group"]))
    number = np.arange(len(people))
    return people.assign(participant=[f"p{each:02}" for each in number], skill=0.5 + 0.2 * np.sin(number**2))


def sessions_of(people, factor="med", practice=0.2):
    """A row for each session. `people` has an `order`, such as "on-off", in which "_" is an empty cell."""
    sessions = people.assign(**{factor: people["order"].str.split("-")}).explode(factor, ignore_index=True)
    sessions[factor] = sessions[factor].where(sessions[factor] != "_")
    sessions["session"] = sessions.groupby("participant").cumcount() + 1
    return sessions.assign(skill=sessions["skill"] + practice * (sessions["session"] - 1)).drop(columns="order")


def study_of(trials, people=None, task="weather"):
    """The study, with the group and the columns of `people` in its participants."""
    trials = trials.assign(session=trials.get("session", 1), group=trials.get("group", "all"))
    participants = trials[["participant", "group"]].drop_duplicates()
    if people is not None:
        participants = participants.merge(people.drop(columns=["group", "skill"], errors="ignore"))
    tidy = trials.drop(columns=["earned", *participants.columns.drop("participant")], errors="ignore")
    return cl.Study(cl.load_task(task), tidy, participants)


def means(trials, *by):
    """The score in each cell of each person."""
    return trials.groupby(["participant", *by], as_index=False)["earned"].mean()


def effect(result, term, contrast=None, *, adjusted="", measure="score", phase=None):
    """The one row of the effects that has these values."""
    rows = result.effects.query("measure == @measure and term == @term and adjusted == @adjusted")
    for column, value in {"contrast": contrast, "phase": phase}.items():
        if value is not None:
            rows = rows[rows[column] == value]
    assert len(rows) == 1, result.effects[["measure", "phase", "term", "contrast", "adjusted"]]
    return rows.iloc[0]
