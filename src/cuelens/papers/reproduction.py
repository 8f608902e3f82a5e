"""Do the two papers' printed numbers follow from their data and their methods?"""

from pathlib import Path

import numpy as np
import pandas as pd

from cuelens.analyses.result import Result
from cuelens.data.study import Study
from cuelens.io.task_file import read_toml
from cuelens.papers import recomputing
from cuelens.papers.authors_data import read_published
from cuelens.papers.monte_carlo import MonteCarlo, monte_carlo
from cuelens.report.view import PUBLISHED, Drawing

AGREES, DIFFERS, NOT_PUBLIC, NOT_COMPUTED = "agrees", "differs", "not public", "not computed"
_PAPERS = {"S08": "Speekenbrink et al. (2008)", "M06": "Meeter et al. (2006)"}
_OPTIMISER = 0.03  # how far two searches for one −log L may end apart


class Reproduction(Result):
    claims: pd.DataFrame
    disagreements: pd.DataFrame
    readings: pd.DataFrame  # of the search for switches
    clusters: pd.DataFrame  # Table 2, with the AIC margin and without
    simulations: MonteCarlo
    title = "The two papers, recomputed"
    shown = ("disagreements", "readings", "clusters", "claims")

    def findings(self) -> list[str]:
        lines = []
        for paper, own in self.claims.groupby("paper", sort=False):
            counts = own["status"].value_counts().reindex([AGREES, DIFFERS, NOT_PUBLIC, NOT_COMPUTED], fill_value=0)
            line = (
                f"{_PAPERS[paper]}, {paper}: {counts[AGREES]} numbers agree, {counts[DIFFERS]} differ, "
                f"and {counts[NOT_PUBLIC]} need data that are not public."
            )
            lines.append(line + f" These data cannot give {counts[NOT_COMPUTED]} more." * bool(counts[NOT_COMPUTED]))
        return lines

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        return self.simulations.drawings()


def reproduce(data: Study | str | Path | None = None, *, runs: int = 20_000, seed: int = 0) -> Reproduction:
    """Recompute every number that the public trials or a simulation can check.

    `data` is the authors' WPT.rda, a tidy file or a study. Without it, the authors' file is downloaded once.
    """
    simulations = monte_carlo(runs=runs, seed=seed)
    study = data if isinstance(data, Study) else read_published(data)
    printed = read_toml(Path(__file__).with_name("claims.toml"))
    ours, rows = recomputing.speekenbrink(study) | recomputing.meeter(simulations), []
    for paper in _PAPERS:
        for claim, entry in printed[paper].items():
            text, cause, series = (*entry, 0)[:3] if isinstance(entry, list) else (entry, "", 0)
            value = float(ours.get(claim, np.nan))
            if np.isnan(value):
                status, note = NOT_COMPUTED, "These data lack the groups or the trials for it."
            elif abs(value - float(text)) <= _tolerance(claim, str(text), value, series):
                status, note = AGREES, "Within the sampling error of the paper's simulation." * bool(series)
            else:
                status, note = (
                    DIFFERS,
                    printed["causes"].get(cause, cause)
                    or "It agrees on the authors' data, so these data probably differ.",
                )
            rows.append((paper, claim, float(text), value, status, note))
        rows += [
            (paper, claim, float(text), np.nan, NOT_PUBLIC, "") for claim, text in printed["not_public"][paper].items()
        ]
    claims = pd.DataFrame(rows, columns=["paper", "claim", "printed", "ours", "status", "note"])
    differing = claims[claims["status"] == DIFFERS].drop(columns="status").reset_index(drop=True)
    source = " ".join(
        [*study.describe()[:2], *(f"{name}: SHA-256 {digest}." for name, digest in list(study.sources.items())[:3])]
    )
    return Reproduction(
        claims, differing, simulations.switches, simulations.clusters, simulations, notes=(PUBLISHED, source)
    )


def _tolerance(claim: str, printed: str, ours: float, series: int) -> float:
    """Half of the last digit printed, plus two standard errors of a simulation of the paper's size."""
    rounding = 0.5001 * 10.0 ** -len(printed.partition(".")[2])
    if series:
        whole = 100 if "percent" in claim else 1
        return rounding + 2 * np.sqrt(ours * (whole - ours) / series)
    return _OPTIMISER if "-log L" in claim else rounding
