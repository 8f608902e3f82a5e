"""Tests in plain words. No failure to reject is called sameness."""

import numpy as np
import pandas as pd

from cuelens.analyses.design import Design
from cuelens.errors import listing
from cuelens.stats.inference import ALPHA


def groups_in_words(design: Design, what: str, values: np.ndarray, tests: pd.DataFrame, measure: str) -> list[str]:
    """A measure's group means and its comparisons, given its value for each session."""
    people = (
        pd.Series(design.in_shared_sessions(values)).groupby(design.groups).agg(["mean", "std"]).dropna(subset="mean")
    )
    if people.empty:
        return []
    parts = [
        f"{mean:z.2f}" + f" (SD {sd:.2f})" * bool(np.isfinite(sd)) + f" for {group}" * (len(design.study.groups) > 1)
        for group, mean, sd in people.itertuples()
    ]
    lines = [f"On average, {what} was {listing(parts)}."]
    pairs = {f"{measure}: {a} vs {b}": f"{a} and {b}" for a in people.index for b in people.index}
    for row in tests.dropna(subset="p").to_dict("records"):
        if who := pairs.get(row["test"]):
            found = (row["p"] if pd.isna(row.get("p_holm")) else row["p_holm"]) < ALPHA
            claim = (
                f"The difference between {who} is reliable" if found else f"The data leave open whether {who} differ"
            )
            lines.append(f"{claim}, {row['apa']}.")
        elif who := pairs.get(row["test"].removesuffix(", equivalence")):
            verdict = "are equivalent" if row["p"] < ALPHA else "could not be shown to be equivalent"
            lines.append(
                f"Within your bound of ±{(design.equivalence or {})[measure]:g}, {who} {verdict}, {row['apa']}."
            )
    return [" ".join([*lines, design.remark]).strip()]


def effect_in_words(tests: pd.DataFrame, test: str, found: str, open_question: str, reversed_: str = "") -> list[str]:
    """One sentence on a test, if it was run. `reversed_` replaces `found` if the effect is negative."""
    lines = []
    for row in tests[(tests["test"] == test) & tests["p"].notna()].to_dict("records"):
        claim = reversed_ if reversed_ and row.get("direction", row["statistic"]) < 0 else found
        lines.append(f"{claim if row['p'] < ALPHA else 'The data leave open whether ' + open_question}, {row['apa']}.")
    return lines
