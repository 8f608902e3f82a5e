from collections import Counter

import numpy as np

from cuelens.planning.chunks import Workers


def test_each_chunk_has_its_share_of_the_runs_and_a_seed_of_its_own():
    def draw(runs, rng):
        return runs, rng.random()

    chunks = list(Workers(seed=7, jobs=2).run("drawing", [draw, draw], runs=25, chunk_size=10))
    assert chunks == [
        (simulation, (runs, np.random.default_rng([7, simulation, chunk]).random()))
        for simulation in range(2)
        for chunk, runs in enumerate([10, 10, 5])
    ]


def test_totals_are_kept_apart_for_each_simulation():
    simulations = [lambda runs, rng: Counter(runs=runs, chunks=1), lambda runs, rng: Counter(runs=2 * runs)]
    assert Workers().total("counting", simulations, runs=25, chunk_size=10) == [{"runs": 25, "chunks": 3}, {"runs": 50}]
