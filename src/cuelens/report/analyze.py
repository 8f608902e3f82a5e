"""Every analysis that a study allows, in the order in which a report shows them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cuelens import progress
from cuelens.analyses.cases import compare_cases
from cuelens.analyses.comparison import compare
from cuelens.analyses.covariates import relate_covariates
from cuelens.analyses.design_tests import Bounds, check_equivalence
from cuelens.analyses.fitting import fit
from cuelens.analyses.hierarchy import fit_hierarchical
from cuelens.analyses.insight import self_insight
from cuelens.analyses.knowledge import task_knowledge
from cuelens.analyses.least_squares import classify_least_squares
from cuelens.analyses.lens import trace_weights
from cuelens.analyses.measures import MEASURES
from cuelens.analyses.performance import score
from cuelens.analyses.prediction import predict_responses
from cuelens.analyses.profiles import profile_people
from cuelens.analyses.result import Result
from cuelens.analyses.rolling import rolling_regression
from cuelens.analyses.strategies import classify
from cuelens.analyses.strategy_groups import COUNTS, compare_strategies
from cuelens.analyses.switches import find_switches
from cuelens.analyses.validation import cross_validate
from cuelens.data.design import Design
from cuelens.data.study import SIMULATED, Study
from cuelens.errors import NotEnoughData, as_names, check_choice, check_seed
from cuelens.models.catalogue import LEARNERS, find_learner
from cuelens.models.learner import Learner
from cuelens.papers.monte_carlo import monte_carlo
from cuelens.report.report import Report, Section

TITLES = {
    "people": "How each person learned",
    "performance": "Performance",
    "covariates": "Covariates",
    "cases": "Single cases",
    "models": "Model comparison",
    "fit": "Learning rates",
    "bayes": "The Bayesian learner's scaling",
    "pooled": "Pooled estimates",
    "weights": "Cue weights",
    "rolling": "Rolling regression",
    "knowledge": "Task knowledge",
    "insight": "Self-insight",
    "strategies": "Strategies by window",
    "switches": "Switches, if people switch",
    "strategy_groups": "Strategies and groups",
    "prediction": "Predicting responses from strategies",
    "least_squares": "Strategies by least squares",
    "monte_carlo": "How far the windows can be trusted",
    "validation": "Gradual or switching?",
}
BEYOND_THE_PAPERS = ("people", "pooled", "switches", "validation")
_HEADLINES = ("performance", "validation", "people", "models", "fit", "strategies")


def analyze(
    study: Study,
    *,
    sections: str | Iterable[str] = "all",
    within: str | None = None,
    equivalence: Bounds = None,
    controls: str | None = None,
    people: Iterable[str] | None = None,
    learners: Iterable[Learner] = (),
    as_published: bool = False,
    seed: int = 0,
) -> Report:
    """Run the analyses. `.save(folder)` writes the report, and `["fit"]` and so on give each section's result.

    `sections` is "all", "papers" or a list of names. `equivalence` maps measures, such as "score" or "rate", to the
    smallest difference that would matter. `controls` names the group for single cases; `people` chooses whom to draw.
    `learners` of your own join the cross-validation, and so the verdicts.
    """
    covariates = list(Design.of(study, within=within).covariates)
    measures = [*MEASURES, "rate", "scaling", *COUNTS, "expected_switches", "knowledge", *covariates]
    bounds = check_equivalence(equivalence, measures)
    if controls is not None:
        check_choice("group", controls, study.groups)
    drawn = None if people is None else list(study.select(people).participants["participant"])
    settings: dict[str, Any] = {
        "sections": _chosen(sections),
        "within": within,
        "equivalence": bounds,
        "controls": controls,
        "people": drawn,
    }
    settings |= {"as_published": bool(as_published), "seed": check_seed(seed)}
    own = [find_learner(learner) for learner in as_names(learners)]
    settings["learners"] = [learner.name for learner in own]

    def tested(*names: str) -> dict[str, Any]:
        return {"within": within, "equivalence": {name: bounds[name] for name in names if name in bounds}}

    published: dict[str, Any] = {"as_published": as_published}
    recipes: Mapping[str, Callable[[], Result]] = {
        "performance": lambda: score(study, **tested(*MEASURES), **published),
        "covariates": lambda: relate_covariates(study, equivalence=tested(*covariates)["equivalence"], **published),
        "cases": lambda: compare_cases(study, controls, **published),
        "models": lambda: compare(study, **published),
        "fit": lambda: fit(study, "delta", **tested("rate"), **published),
        "bayes": lambda: fit(study, "bayes", scaling="individual", **tested("scaling"), **published),
        "pooled": lambda: fit_hierarchical(study, "delta", scaling="individual"),
        "weights": lambda: trace_weights(study, seed=seed, within=within, **published),
        "rolling": lambda: rolling_regression(study),
        "knowledge": lambda: task_knowledge(study, **tested("knowledge"), **published),
        "insight": lambda: self_insight(study, **published),
        "strategies": lambda: classify(study, seed=seed, **published),
        "switches": lambda: find_switches(study, **tested("expected_switches")),
        "strategy_groups": lambda: compare_strategies(
            result("strategies"), reference=controls, **tested(*COUNTS), **published
        ),
        "prediction": lambda: predict_responses(study, seed=seed, **published),
        "least_squares": lambda: classify_least_squares(study),
        "monte_carlo": lambda: monte_carlo(study.task, runs=2000, seed=seed),
        "validation": lambda: cross_validate(study, [*LEARNERS, *own], seed=seed),
        "people": lambda: profile_people(
            result("performance"), result("fit"), result("validation"), section("switches").result
        ),
    }
    done: dict[str, Any] = {}

    def section(name: str) -> Any:
        if name not in done:
            try:
                done[name] = Section.of(name, TITLES[name], recipes[name]())
            except NotEnoughData as lack:
                done[name] = Section(name, TITLES[name], lacking=str(lack))
        return done[name]

    def result(name: str) -> Any:
        if section(name).result is None:
            raise NotEnoughData(section(name).lacking)
        return section(name).result

    names = settings["sections"]
    for count, name in enumerate(sorted(names, key=list(recipes).index)):
        progress.stage(TITLES[name], count, len(names))
        section(name)
    title = "How people learned" + " (simulated data)" * (SIMULATED in study.account)
    headlines = [line for name in _HEADLINES if name in names for line in done[name].findings]
    return Report(title, tuple(done[name] for name in names), tuple(headlines), study, settings, drawn)


def _chosen(sections: str | Iterable[str]) -> list[str]:
    groups = {"all": list(TITLES), "papers": [name for name in TITLES if name not in BEYOND_THE_PAPERS]}
    wanted = as_names(sections)
    for name in wanted or [""]:
        check_choice("section", name, [*groups, *TITLES])
    return [name for name in TITLES if any(name in groups.get(each, [each]) for each in wanted)]
