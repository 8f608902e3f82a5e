"""Do the groups differ in their strategies, and does that explain their performance? Meeter et al.'s Experiment 3."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cuelens.analyses.design import Bounds, Design
from cuelens.analyses.result import Result
from cuelens.analyses.strategies import Classification, classify
from cuelens.analyses.wording import effect_in_words, groups_in_words
from cuelens.data.arrays import MISSING
from cuelens.data.study import Study, check_study
from cuelens.errors import NotEnoughData, check_choice
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.anova import mixed_anova
from cuelens.stats.association import contingency
from cuelens.stats.inference import ALPHA, Inference, tabulate, with_holm
from cuelens.stats.means import one_sample, paired
from cuelens.stats.regression import regress

COUNTS = ("switches", "first_switch", "advances", "reversions", "between_clusters")
_CAVEAT = (
    "Gradual learners who differ only in speed also differ in these strategies and counts. "
    "A difference here does not show that anyone used strategies."
)
_MERGED = {"singleton": "simple", "single_cue": "simple"}


class StrategyGroups(Result):
    tests: pd.DataFrame
    window_tests: pd.DataFrame
    counts: pd.DataFrame  # group means, beside a gradual learner's
    performance: pd.DataFrame  # correct responses in a window, by strategy
    predicted: pd.DataFrame  # each person's correct responses, and the reference group's with the same strategies
    sessions: pd.DataFrame
    design: Design
    title = "Strategies and groups"
    shown = ("tests", "window_tests", "counts", "performance")

    def findings(self) -> list[str]:
        lines = groups_in_words(
            self.design, "the number of changes between windows", self.sessions["switches"], self.tests, "switches"
        )
        lines += effect_in_words(
            self.tests,
            "end cluster: group",
            "The groups ended on different strategies",
            "the groups ended on different strategies",
        )
        if "p_holm" in self.window_tests:
            found = (self.window_tests["p_holm"] < ALPHA).sum()
            lines.append(
                "After Holm's correction, "
                f"the groups' strategies differ reliably in {found} of {self.window_tests['p_holm'].count()} windows."
            )
        return lines

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        table = self.design.study.with_groups(self.sessions)
        caption = (
            "Each session's first change and its count of changes, beside the count of its fitted gradual learner."
        )
        return {
            "switch_counts": Drawing(
                caption, lambda: figures.people_by_group(table, ["first_switch", "switches", "gradual_switches"])
            )
        }


def compare_strategies(
    study: Study | Classification,
    *,
    reference: str | Study | None = None,
    within: str | None = None,
    equivalence: Bounds = None,
    as_published: bool = False,
) -> StrategyGroups:
    """Compare groups on a `classify` result, or on a study classified with the defaults.

    `reference` is the group, or another study, whose performance with each strategy predicts everyone's; by default
    all people do. A column called `task` stands for the sessions in tests, unless `within` names another.
    """
    found = study if isinstance(study, Classification) else classify(study, as_published=as_published)
    data = found.design.study
    design = Design.of(data, within, equivalence, as_published or found.design.as_published, COUNTS)
    if within is None and "task" in data.trials and design.is_constant_in_sessions("task"):
        design = replace(design, within="task")
    method: dict[str, Any] = {
        "window": found.method.length,
        "step": found.method.step,
        "consistency": found.method.consistency,
    }
    if design.matched is not design:
        design, data = design.matched, design.matched.study
        found = classify(data, **method, seed=found.seed)
    windows = _scored_windows(found)
    if windows.empty:
        raise NotEnoughData(f"No session has a full window of {found.method.length} trials with responses.")
    sessions = found.counts.assign(gradual_switches=found.sessions["gradual_switches"])
    tests = [test for name in COUNTS for test in _compare_counts(design, name, sessions[name].to_numpy())]
    by_window: list[Inference] = []
    if len(data.groups) > 1:
        tests.append(
            _clusters_by_group(
                design,
                "end cluster: group",
                data.with_groups(found.ends).rename(columns={"cluster": "_", "end_cluster": "cluster"}),
            )
        )
        by_window = with_holm(
            [
                _clusters_by_group(design, f"cluster, trials {a} to {b}: group", own)
                for (a, b), own in windows.groupby(["start", "stop"])
            ]
        )
    tests += _trends(design, windows)

    scored = windows.dropna(subset="correct")
    if isinstance(reference, str):
        check_choice("group", reference, data.groups)
        basis = scored[scored["group"] == reference]
    elif reference is not None:
        check_study(reference)
        basis = _scored_windows(classify(reference, **method))
    else:
        basis = scored
    scored = scored.assign(predicted=scored["strategy"].map(basis.groupby("strategy")["correct"].mean()).astype(float))
    known = scored.dropna(subset="predicted")
    people = known.groupby(["participant", "group"], sort=False, as_index=False)[["correct", "predicted"]].mean()
    tests += _explain_performance(design, known, people, found.method.length)
    counts = pd.concat(
        [design.group_means(sessions, [], name).assign(measure=name) for name in (*COUNTS, "gradual_switches")],
        ignore_index=True,
    )
    note = (
        "Windows left out of the predictions, as the reference never shows their strategy: "
        f"{len(scored) - len(known):,}."
    )
    return StrategyGroups(
        tabulate(tests),
        tabulate(by_window),
        counts[["measure", *counts.columns[:-1]]],
        design.group_means(scored, ["strategy"], "correct"),
        people,
        sessions,
        design,
        notes=(_CAVEAT, *design.notes) + (note,) * (len(known) < len(scored)),
    )


def _scored_windows(found: Classification) -> pd.DataFrame:
    """Classified windows with their number of correct responses, scaled up where trials could not be scored."""
    arrays, stretches = found.design.study.arrays, found.stretches
    scored = arrays.answered & (arrays.outcome != MISSING)
    first, stop = (arrays.rows_after(stretches.session, trial) for trial in (stretches.start - 1, stretches.stop))
    right, counted = (np.append(0, np.cumsum(each)) for each in (scored & (arrays.response == arrays.outcome), scored))
    correct = found.method.length * pd.Series(right[stop] - right[first]) / pd.Series(counted[stop] - counted[first])
    table = found.windows.assign(window=(stretches.start - 1) // found.method.step + 1, correct=correct)
    return found.design.study.with_groups(table).dropna(subset="strategy")


def _compare_counts(design: Design, name: str, values: np.ndarray) -> list[Inference]:
    if not (design.as_published and design.within):
        return design.compare(name, values)
    known = np.isfinite(values)  # the paper takes each session for a person
    return mixed_anova(
        name, values[known], {"group": design.study.group_of_session[known], design.within: design.conditions[0][known]}
    )


def _clusters_by_group(design: Design, test: str, table: pd.DataFrame) -> Inference:
    counts = pd.get_dummies(table["cluster"].replace(_MERGED)).groupby([table["participant"], table["group"]]).sum()
    return contingency(
        test, counts.to_numpy(), counts.index.get_level_values("group").to_numpy(str), design.as_published
    )


def _trends(design: Design, windows: pd.DataFrame) -> list[Inference]:
    """Whether each cluster gains or loses users: by each person's slope or, as published, by counts."""
    found = []
    for group, own in windows.groupby("group"):
        for cluster, uses in pd.get_dummies(own["cluster"].replace(_MERGED), dtype=float).items():
            test = f"{cluster} strategies, {group}"
            if design.as_published:
                users = uses.groupby(own["window"]).sum()
                found += regress(test, users.to_numpy(), {"window": users.index.to_numpy()})
            else:
                time = own["window"] - own.groupby(["participant", "session"])["window"].transform("mean")
                slopes = (uses * time).groupby(own["participant"]).sum() / (time**2).groupby(own["participant"]).sum()
                found.append(one_sample(f"{test}: window", slopes.to_numpy(), method="t test of each person's slope"))
    return found


def _explain_performance(design: Design, windows: pd.DataFrame, people: pd.DataFrame, length: int) -> list[Inference]:
    found, ids = [], design.study.participants["participant"]
    for strategy, own in windows.groupby("strategy"):
        means = own.groupby("participant")["correct"].mean().reindex(ids).to_numpy()
        found += [
            replace(test, note="")
            for test in design.compare_people(f"correct with {strategy}", means)
            if not np.isnan(test.p)
        ]
    found = with_holm(found)
    found += [
        paired(f"correct vs predicted, {group}", own["correct"].to_numpy(), own["predicted"].to_numpy())
        for group, own in people.groupby("group")
        if not np.isclose(own["correct"].mean(), own["predicted"].mean(), rtol=1e-9)
    ]
    groups = {f"group {group}": (windows["group"] == group).to_numpy() for group in design.study.groups[1:]}
    predictors = groups | {
        "window": windows["window"].to_numpy(),
        "errors of the strategy": length - windows["predicted"].to_numpy(),
    }
    clusters = None if design.as_published else windows["participant"].to_numpy(str)
    return found + regress("errors", length - windows["correct"].to_numpy(), predictors, clusters)
