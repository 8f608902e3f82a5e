"""Each public function, with every table that it offers, as the study grows."""

import tempfile

import cuelens as cl
from benchmarks.measure import header, row, seconds, study_of

SIZES = [(25, 200), (250, 200), (2500, 200), (25, 1000)]
ANALYSES = [
    "score",
    "relate_covariates",
    "compare_cases",
    "fit",
    "compare",
    "trace_weights",
    "rolling_regression",
    "task_knowledge",
    "self_insight",
    "classify",
    "compare_strategies",
    "predict_responses",
    "classify_least_squares",
    "find_switches",
    "fit_hierarchical",
    "cross_validate",
]


def export(study):
    with tempfile.TemporaryDirectory() as folder:
        cl.export(study, folder)


def run():
    studies = [study_of(*size) for size in SIZES]
    studies = [
        cl.read(
            each.trials, ratings=each.ratings, participants=each.participants.assign(age=range(len(each.participants)))
        )
        for each in studies
    ]
    works = {
        "simulate": lambda study: study_of(len(study.participants), int(study.arrays.lengths[0])),
        "read": lambda study: cl.read(study.trials),
        "export": export,
    }
    works |= {name: lambda study, name=name: getattr(cl, name)(study).tables() for name in ANALYSES}
    works["fit, habit"] = lambda study: cl.fit(study, "habit")
    header("seconds", *(f"{people:,} × {trials:,}" for people, trials in SIZES))
    for name, work in works.items():
        work(studies[0])
        row(name, *(round(seconds(lambda work=work, study=study: work(study)), 2) for study in studies))
