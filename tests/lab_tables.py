"""Tables of trials as a lab would bring them, made without cuelens's own simulation."""

import numpy as np
import pandas as pd
from support import CARDS

import cuelens as cl


def lab_table(people=12, trials=200, sessions=1, task="weather", seed=0, truth=None):
    """People who pick the likelier outcome four times in five. The second half of them are patients.

    `truth(table, p)` gives each trial's P(rain) from the deck's. It is kept as the column `p`.
    """
    rng = np.random.default_rng(seed)
    deck = cl.load_task(task)
    person, session, trial = np.indices((people, sessions, trials)).reshape(3, -1)
    pattern = rng.choice(len(deck.patterns), len(trial), p=deck.frequencies / deck.trials)
    table = pd.DataFrame({"participant": np.char.add("p", person.astype(str)), "session": session + 1})
    table["group"] = np.where(person < people / 2, "control", "patient")
    table["trial"] = trial + 1
    table[CARDS] = deck.patterns[pattern]
    p = deck.probabilities[pattern]
    table["p"] = p if truth is None else truth(table, p)
    table["outcome"] = np.where(rng.random(len(p)) < table["p"], "rain", "sun")
    table["response"] = np.where((table["p"] > 0.5) == (rng.random(len(p)) < 0.8), "rain", "sun")
    return table


def reversed_where(condition):
    """A `truth` in which the outcomes are swapped on the rows that meet a condition, such as "trial > 100"."""
    return lambda table, p: np.where(table.eval(condition), 1 - p, p)


def counterbalanced(table, by=("participant",), seed=0):
    """The same trials, with the cards' columns in a random order for each person."""
    rng = np.random.default_rng(seed)
    cards = table[CARDS].to_numpy().copy()
    for rows in table.groupby(list(by)).indices.values():
        cards[rows] = cards[rows][:, rng.permutation(4)]
    return table.assign(**dict(zip(CARDS, cards.T)))
