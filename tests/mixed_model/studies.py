"""Studies whose log-odds are planted, and the tables of them that `reference.R` fits."""

import json
import os
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import cuelens as cl
from cuelens.papers.authors_data import read_published

TASK = cl.load_task("weather")


def planted(sessions, trials=60, seed=0, spread=1.0):
    """A study from a row for each session: its participant, its mean `level` and `slope`, and any other columns."""
    rng = np.random.default_rng(seed)
    sessions = pd.DataFrame(sessions)
    sessions = pd.DataFrame({"session": 1, "group": "all", "level": 1.0, "slope": 0.8} | dict(sessions))
    person = pd.factorize(sessions["participant"])[0]
    ability, progress = rng.normal(size=(2, person.max() + 1))[:, person]
    sessions["level"] += spread * (0.6 * ability + 0.4 * rng.normal(size=len(person)))
    sessions["slope"] += spread * (0.5 * ability + 0.9 * progress)
    table = sessions.merge(pd.DataFrame({"trial": range(1, trials + 1)}), how="cross")
    pattern = rng.integers(len(TASK.patterns), size=len(table))
    rain = TASK.probabilities[pattern]
    optimal = rng.random(len(table)) < expit(table["level"] + table["slope"] * ((table["trial"] - 0.5) / trials - 0.5))
    table[list(TASK.card_columns)] = TASK.patterns[pattern].astype(int)
    table["outcome"] = np.where(rng.random(len(table)) < rain, "rain", "sun")
    table["response"] = np.where(optimal == (rain > 0.5), "rain", "sun")
    people = sessions.drop_duplicates("participant").filter(["participant", "group", "age"])
    return cl.Study(TASK, table.drop(columns=["level", "slope", "age"], errors="ignore"), people)


def people(group, n, **columns):
    return [{"participant": f"{group}{index}", "group": group, **columns} for index in range(n)]


def crossover_sessions(orders=(12, 4), drug=0.0, group="patient"):
    """Practice adds 0.8 to the second session, and the drug adds `drug`."""
    levels = [("off", "on")] * orders[0] + [("on", "off")] * orders[1]
    return [
        person | {"session": period + 1, "med": med, "level": 0.5 + 0.8 * period + drug * (med == "on")}
        for person, order in zip(people(group, len(levels)), levels)
        for period, med in enumerate(order)
    ]


def factorial():
    """Two doses by three sites, with unequal cells and a covariate."""
    rng = np.random.default_rng(1)
    sessions = []
    for index, (dose, site) in enumerate(product(["high", "low"], "abc")):
        for person in people(f"{dose}-{site}", 5 + index % 3, dose=dose, site=site):
            age = rng.integers(40, 80)
            level = 3 - 0.03 * age + 0.9 * (dose == "high") * (site == "c")
            sessions.append(person | {"group": "all", "age": age, "level": level})
    return planted(sessions, seed=1)


GENERATED = {
    "factorial": (factorial, {"between": ["dose", "site"]}),
    "covariate": (factorial, {"between": "dose", "adjust": "age"}),
    "crossover": (lambda: planted(crossover_sessions(drug=0.5), trials=100, seed=2), {"within": "med"}),
    "singular": (lambda: planted(people("a", 9) + people("b", 16), seed=5, spread=0), {}),
}


def table_for_r(study):
    table = study.trials.merge(study.participants.drop(columns="group"), on="participant")
    rain = study.arrays.probability
    table["optimal"] = (table["response"] == "rain") == (rain > 0.5)
    table["time"] = (table["trial"] - 0.5) / table["trial"].max() - 0.5
    columns = ["participant", "session", "group", "dose", "site", "med", "age", "optimal", "time"]
    return table[table["response"].notna() & (rain != 0.5)].filter(columns).to_dict("list")


if __name__ == "__main__":
    studies = {name: make() for name, (make, _) in GENERATED.items()}
    studies["amnesia"] = read_published(Path(os.environ["CUELENS_TEST_DATA"], "WPT.rda"))
    print(json.dumps({name: table_for_r(study) for name, study in studies.items()}))
