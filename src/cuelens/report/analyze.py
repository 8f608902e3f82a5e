"""Every analysis that a study allows. To add one to the report, add an entry to `ANALYSES`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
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

_MONTE_CARLO_RUNS = 2000  # a share is then within about 2 points, which is enough to judge a deck


@dataclass(frozen=True)
class Job:
    """The checked arguments of one call of `analyze`, and the sections that it has made so far."""

    study: Study
    within: str | None
    covariates: list[str]
    equivalence: dict[str, float]
    controls: str | None
    learners: list[Learner]
    as_published: bool
    seed: int
    _sections: dict[str, Section] = field(default_factory=dict)

    def bounds(self, *measures: str) -> dict[str, float]:
        """The equivalence bounds that the user gave for any of these measures."""
        return {measure: self.equivalence[measure] for measure in measures if measure in self.equivalence}

    def section(self, name: str) -> Section:
        """A section, which is computed once however many others build on it."""
        if name not in self._sections:
            analysis = ANALYSES[name]
            try:
                self._sections[name] = Section.of(name, analysis.title, analysis.run(self))
            except NotEnoughData as reason:
                self._sections[name] = Section(name, analysis.title, lacking=str(reason))
        return self._sections[name]

    def result(self, name: str) -> Any:
        """The result of another section. If that is lacking, so is the section that asked for it."""
        return self.section(name).require_result()

    def result_if_any(self, name: str) -> Any:
        """The result of another section, or None if it is lacking."""
        return self.section(name).result


@dataclass(frozen=True)
class Analysis:
    """How a section of the report is made.

    Attributes:
        title: Its heading.
        run: Computes its result.
        measures: Those for which it takes an equivalence bound.
        in_papers: Whether it is one of the two papers' analyses, which `sections="papers"` selects.
        runs_last: Whether it only draws on other sections, so that they should show their progress first.
    """

    title: str
    run: Callable[[Job], Result]
    measures: tuple[str, ...] = ()
    in_papers: bool = True
    runs_last: bool = False


# By the name that selects each, in the order of the page.
ANALYSES: dict[str, Analysis] = {
    "people": Analysis(
        "How each person learned",
        lambda job: profile_people(
            job.result("performance"), job.result("fit"), job.result("validation"), job.result_if_any("switches")
        ),
        in_papers=False,
        runs_last=True,
    ),
    "performance": Analysis(
        "Performance",
        lambda job: score(
            job.study, within=job.within, equivalence=job.bounds(*MEASURES), as_published=job.as_published
        ),
        measures=MEASURES,
    ),
    "covariates": Analysis(
        "Covariates",
        lambda job: relate_covariates(
            job.study, equivalence=job.bounds(*job.covariates), as_published=job.as_published
        ),
    ),
    "cases": Analysis(
        "Single cases",
        lambda job: compare_cases(job.study, job.controls, as_published=job.as_published),
    ),
    "models": Analysis(
        "Model comparison",
        lambda job: compare(job.study, as_published=job.as_published),
    ),
    "fit": Analysis(
        "Learning rates",
        lambda job: fit(
            job.study, "delta", within=job.within, equivalence=job.bounds("rate"), as_published=job.as_published
        ),
        measures=("rate",),
    ),
    "bayes": Analysis(
        "The Bayesian learner's scaling",
        lambda job: fit(
            job.study,
            "bayes",
            scaling="individual",
            within=job.within,
            equivalence=job.bounds("scaling"),
            as_published=job.as_published,
        ),
        measures=("scaling",),
    ),
    "pooled": Analysis(
        "Pooled estimates",
        lambda job: fit_hierarchical(job.study, "delta", scaling="individual"),
        in_papers=False,
    ),
    "weights": Analysis(
        "Cue weights",
        lambda job: trace_weights(job.study, seed=job.seed, within=job.within, as_published=job.as_published),
    ),
    "rolling": Analysis(
        "Rolling regression",
        lambda job: rolling_regression(job.study),
    ),
    "knowledge": Analysis(
        "Task knowledge",
        lambda job: task_knowledge(
            job.study, within=job.within, equivalence=job.bounds("knowledge"), as_published=job.as_published
        ),
        measures=("knowledge",),
    ),
    "insight": Analysis(
        "Self-insight",
        lambda job: self_insight(job.study, as_published=job.as_published),
    ),
    "strategies": Analysis(
        "Strategies by window",
        lambda job: classify(job.study, seed=job.seed, as_published=job.as_published),
    ),
    "switches": Analysis(
        "Switches, if people switch",
        lambda job: find_switches(job.study, within=job.within, equivalence=job.bounds("expected_switches")),
        measures=("expected_switches",),
        in_papers=False,
    ),
    "strategy_groups": Analysis(
        "Strategies and groups",
        lambda job: compare_strategies(
            job.result("strategies"),
            reference=job.controls,
            within=job.within,
            equivalence=job.bounds(*COUNTS),
            as_published=job.as_published,
        ),
        measures=COUNTS,
    ),
    "prediction": Analysis(
        "Predicting responses from strategies",
        lambda job: predict_responses(job.study, seed=job.seed, as_published=job.as_published),
    ),
    "least_squares": Analysis(
        "Strategies by least squares",
        lambda job: classify_least_squares(job.study),
    ),
    "monte_carlo": Analysis(
        "How far the windows can be trusted",
        lambda job: monte_carlo(job.study.task, runs=_MONTE_CARLO_RUNS, seed=job.seed),
    ),
    "validation": Analysis(
        "Gradual or switching?",
        lambda job: cross_validate(job.study, [*LEARNERS, *job.learners], seed=job.seed),
        in_papers=False,
    ),
}
_HEADLINES = ("performance", "validation", "people", "models", "fit", "strategies")  # whose findings open the page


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
    """Run every analysis that the data allow. A section that they do not allow says what is lacking.

    Args:
        study: The data.
        sections: "all", "papers" for the two papers' analyses alone, or a list of names such as "fit".
        within: A column that differs between a person's sessions, to test in place of the session.
        equivalence: The smallest difference that would matter, by measure, as in {"rate": 0.1}. A bare number is
            for the score.
        controls: The group against which single cases are tested.
        people: The ids that figures of single people show.
        learners: Learners of your own. They join the cross-validation, and so the verdicts.
        as_published: Whether to repeat the papers' conventions, even those that are not the correct computation.
        seed: The same seed gives the same report.

    Returns:
        The report. `.save(folder)` writes it, and `["fit"]` and so on give each section's result.
    """
    covariates = list(Design.of(study, within=within).covariates)
    measures = [measure for analysis in ANALYSES.values() for measure in analysis.measures]  # the score is first
    if controls is not None:
        check_choice("group", controls, study.groups)
    job = Job(
        study,
        within=within,
        covariates=covariates,
        equivalence=check_equivalence(equivalence, [*measures, *covariates]),
        controls=controls,
        learners=[find_learner(learner) for learner in as_names(learners)],
        as_published=bool(as_published),
        seed=check_seed(seed),
    )
    names = _section_names(sections)
    people_drawn = None if people is None else list(study.select(people).participants["participant"])

    for done, name in enumerate(sorted(names, key=lambda name: ANALYSES[name].runs_last)):
        progress.stage(ANALYSES[name].title, done, len(names))
        job.section(name)

    return Report(
        title="How people learned (simulated data)" if SIMULATED in study.account else "How people learned",
        sections=tuple(job.section(name) for name in names),
        findings=tuple(line for name in _HEADLINES if name in names for line in job.section(name).findings),
        study=study,
        settings={
            "sections": names,
            "within": job.within,
            "equivalence": job.equivalence,
            "controls": job.controls,
            "people": people_drawn,
            "as_published": job.as_published,
            "seed": job.seed,
            "learners": [learner.name for learner in job.learners],
        },
        people=people_drawn,
    )


def _section_names(sections: str | Iterable[str]) -> list[str]:
    """The sections that the user chose, in the order of the page."""
    shorthands = {
        "all": list(ANALYSES),
        "papers": [name for name, analysis in ANALYSES.items() if analysis.in_papers],
    }
    chosen: set[str] = set()
    for choice in as_names(sections) or [""]:  # choosing none is refused like any unknown name
        check_choice("section", choice, [*shorthands, *ANALYSES])
        chosen.update(shorthands.get(choice, [choice]))
    return [name for name in ANALYSES if name in chosen]
