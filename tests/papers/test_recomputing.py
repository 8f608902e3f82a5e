import pytest

import cuelens as cl
from cuelens.papers.recomputing import speekenbrink


@pytest.mark.parametrize("n_groups", [2, 3])
def test_the_groups_mean_square_is_that_of_the_anova_by_block(n_groups):
    """With three groups there is also a one-way ANOVA, whose F is the same and whose MSe is not."""
    groups = {f"group {number}": {"rate": (0.2, 0.1)} for number in range(n_groups)}
    study = cl.simulate("delta", 4, groups=groups, trials=150, seed=1)
    pooled_variance = cl.score(study).sessions.groupby("group")["score"].var().mean()
    n_blocks = 3
    assert speekenbrink(study)["score: group, MSe"] == pytest.approx(n_blocks * pooled_variance)
