"""Which covariates could pass for a difference between the groups?"""

import numpy as np

from cuelens.analyses.measures import mean_scores
from cuelens.data.design import Design
from cuelens.stats.anova import mixed_anova
from cuelens.stats.correlation import correlation
from cuelens.stats.inference import ALPHA

_MOST_CONFOUNDERS = 3  # the strongest; a long battery of tests would otherwise bury the findings


def find_confounders(design: Design) -> list[str]:
    """The numeric covariates in which the groups differ, and which go with the score overall or within groups."""
    if len(design.groups) < 2 or not design.covariates:
        return []
    scores = design.by_person(mean_scores(design.study.arrays))
    groups = design.grouping.codes
    p_related = {}
    for name, values in design.covariates.items():
        known = np.isfinite(values)
        terms = mixed_anova(values[known], {"group": groups[known]})
        groups_differ = any(term.test.is_reliable for term in terms)  # untested if it is only a code for the group
        relations = [correlation(scores, values), correlation(scores, values, groups=groups)]
        if groups_differ and any(test.p < ALPHA for test in relations):
            p_related[name] = np.nanmin([test.p for test in relations])
    return sorted(p_related, key=lambda name: p_related[name])[:_MOST_CONFOUNDERS]
