"""The studies that are measured: the amnesia study, and simulated ones like it."""

import os
from pathlib import Path

import cuelens as cl
from cuelens.papers.authors_data import read_published

# The amnesia study's groups: their sizes, and the mean and the SD of their fitted rates.
GROUP_SIZES = (9, 16)
GROUPS = {"patients": {"rate": (0.11, 0.16)}, "controls": {"rate": (0.23, 0.20)}}


def amnesia_study() -> cl.Study | None:
    """The authors' WPT.rda, from the folder that CUELENS_TEST_DATA names or else as `reproduce` downloads it.

    Returns:
        The study, or None if it had to be downloaded and could not be.
    """
    if folder := os.environ.get("CUELENS_TEST_DATA"):
        return read_published(Path(folder, "WPT.rda"))
    try:
        return read_published()
    except cl.InputError:
        print("The amnesia study could not be downloaded. Name a folder with WPT.rda in CUELENS_TEST_DATA.\n")
        return None


def simulated_study(n_people: int, trials: int = 200) -> cl.Study:
    """Two groups in the amnesia study's proportions, with ratings and a few missed responses."""
    n_patients = n_people * GROUP_SIZES[0] // sum(GROUP_SIZES)
    sizes = (n_patients, n_people - n_patients)
    return cl.simulate(
        "delta", sizes, groups=GROUPS, scaling=(1.2, 0.5), trials=trials, missed=0.02, ratings=True, seed=11
    )
