"""The simulated study behind `cuelens demo`."""

import numpy as np
import pandas as pd

from cuelens.analyses.performance import score
from cuelens.data.study import SIMULATED, Study
from cuelens.planning.agents import Model
from cuelens.planning.simulation import simulate

_CAST: list[tuple[str, Model, int, dict]] = [
    ("patient", "delta", 7, {"rate": (0.1, 0.06)}),
    ("patient", {1: "random", 61: "strong_rain"}, 2, {}),
    ("patient", "random", 3, {}),
    ("control", "delta", 11, {"rate": (0.35, 0.15)}),
    ("control", {1: "singleton", 41: "strong_sun", 121: "perfect"}, 5, {}),
]


def demo_study(seed: int = 0) -> Study:
    """Simulated patients and controls, with ratings and covariates. Some learn gradually, some switch, some guess."""
    tables: dict[str, list[pd.DataFrame]] = {"trials": [], "participants": [], "ratings": [], "truth": []}
    so_far = dict.fromkeys(("patient", "control"), 0)
    for part, (group, model, size, traits) in enumerate(_CAST):
        study = simulate(model, size, groups={group: traits}, missed=0.01, ratings=True, seed=seed * len(_CAST) + part)
        ids = {
            old: f"sim-{group[0].upper()}{so_far[group] + number}"
            for number, old in enumerate(study.participants["participant"], 1)
        }
        so_far[group] += size
        for name, parts in tables.items():
            table = getattr(study, name)
            parts.append(table.assign(participant=table["participant"].map(ids)))
    trials, people, ratings, truth = (pd.concat(parts, ignore_index=True) for parts in tables.values())
    trials, rng = trials.drop(columns="true_strategy"), np.random.default_rng(seed)
    ability = score(Study(study.task, trials, people)).sessions["score"] - 0.65
    people["age"] = rng.normal(58, 9, len(people)).round()
    people["memory"] = rng.normal(np.where(people["group"] == "patient", 80, 104) + 80 * ability, 10).round()
    return Study(study.task, trials, people, ratings, account=(SIMULATED,), truth=truth)
