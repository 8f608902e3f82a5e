"""Effects in plain words. No failure to reject is called sameness."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cuelens.analyses.design_tests import DesignTests, restrictions
from cuelens.analyses.effect import Effect, Kind, select
from cuelens.errors import listing
from cuelens.stats.apa import apa


def claim_in_words(effects: Iterable[Effect], *, claim: str, question: str, opposite: str = "") -> list[str]:
    """A sentence for each effect.

    Args:
        effects: Effects that were tested.
        claim: What a reliable effect shows.
        question: What completes "The data leave open whether".
        opposite: What a reliable effect shows if its estimate is negative, where it has a direction.
    """
    sentences = []
    for effect in effects:
        if not effect.test.is_reliable:
            statement = f"The data leave open whether {question}"
        elif opposite and effect.test.estimate.value < 0:
            statement = opposite
        else:
            statement = claim
        sentences.append(f"{statement}, {apa(effect.test)}.")
    return sentences


def groups_in_words(
    tester: DesignTests, effects: Iterable[Effect], measure: str, values: np.ndarray | pd.Series, description: str
) -> list[str]:
    """A paragraph on a measure's group means and their comparisons; none if nobody has a value.

    Args:
        tester: What made the effects.
        effects: The effects, which may include those of other measures.
        measure: The measure's name in the effects.
        values: Its value in each session.
        description: What to call it, as in "the fitted rate".
    """
    design = tester.design
    people = pd.Series(design.in_shared_sessions(values)).groupby(design.group_of_person)
    groups = people.agg(["mean", "std"]).dropna(subset="mean")
    if groups.empty:
        return []
    means = []
    for group, mean, sd in groups.itertuples():
        text = f"{mean:z.2f} (SD {sd:.2f})" if np.isfinite(sd) else f"{mean:z.2f}"
        means.append(f"{text} for {group}" if len(design.groups) > 1 else text)
    sentences = [f"On average, {description} was {listing(means)}."]

    for effect in select(effects, measure=measure):
        if effect.contrast is None:
            continue
        pair = " and ".join(effect.contrast)
        if effect.kind is Kind.EQUIVALENCE:
            verdict = "are equivalent" if effect.test.is_reliable else "could not be shown to be equivalent"
            bound = tester.equivalence[measure]
            sentences.append(f"Within your bound of ±{bound:g}, {pair} {verdict}, {apa(effect.test)}.")
        else:
            claim = f"The difference between {pair} is reliable"
            sentences += claim_in_words([effect], claim=claim, question=f"{pair} differ")
    return [" ".join([*sentences, restrictions(design)]).strip()]
