"""The mixed logistic regression against lme4's `glmer`, on the same trials."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import cuelens as cl
from benchmarks.measure import print_header, print_row, race
from benchmarks.studies import simulated_study

PEOPLE = 250
MANY_PEOPLE = 2500
_ROUNDS = 3
_SAME_ESTIMATE = 2e-3  # in log-odds: about how near glmer stops to its optimum
# Only the fit is timed, and not starting R or reading the file.
_GLMER = """
options(contrasts = c("contr.sum", "contr.poly"))
trials <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
invisible(loadNamespace("lme4"))
took <- system.time(fit <- lme4::glmer(optimal ~ group * time + (time | participant), trials, binomial))
cat(took[["elapsed"]], lme4::fixef(fit))
"""


def run() -> None:
    study = simulated_study(PEOPLE)
    large_study = simulated_study(MANY_PEOPLE)
    ours, ours_on_many = race(lambda: _fit(study), lambda: _fit(large_study), rounds=_ROUNDS)
    if _has_lme4():
        theirs, *estimates = _glmer(study)
        np.testing.assert_allclose(_fit(study)["coefficients"]["estimate"], estimates, atol=_SAME_ESTIMATE)
        print_header("job", "peer", "cuelens, s", "peer, s", "times as fast")
        print_row(f"mixed_model, {PEOPLE} people × 200 trials", "lme4's glmer", ours, theirs, theirs / ours)
    else:
        print(f"The race with glmer is skipped: it needs R with lme4. {PEOPLE} people take {ours:.2f} s.")
    print(f"\n{MANY_PEOPLE:,} people take {ours_on_many:.2f} s.")


def _fit(study: cl.Study) -> dict[str, pd.DataFrame]:
    return cl.mixed_model(study).tables()


def _has_lme4() -> bool:
    if shutil.which("Rscript") is None:
        return False
    return subprocess.run(["Rscript", "-e", "loadNamespace('lme4')"], capture_output=True).returncode == 0


def _glmer(study: cl.Study) -> list[float]:
    """The seconds that the fit took, and then its fixed effects."""
    arrays = study.arrays
    trials = study.trials[["participant", "group"]].assign(
        optimal=(arrays.response == (arrays.probability > 0.5)).astype(int),
        time=(arrays.trial - 0.5) / arrays.trial.max() - 0.5,
    )
    with tempfile.TemporaryDirectory() as folder:
        trials[arrays.answered & (arrays.probability != 0.5)].to_csv(Path(folder, "trials.csv"), index=False)
        Path(folder, "fit.R").write_text(_GLMER, encoding="utf-8")
        output = subprocess.check_output(["Rscript", "fit.R", "trials.csv"], cwd=folder, text=True)
    return [float(number) for number in output.split()]
