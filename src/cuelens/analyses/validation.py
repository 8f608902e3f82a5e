"""Which account predicts people best, and did each person learn gradually, by switching, or not at all?"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from cuelens import progress
from cuelens.analyses.design import Design
from cuelens.analyses.performance import score, trial_scores
from cuelens.analyses.result import Result
from cuelens.data.arrays import TrialArrays
from cuelens.data.study import Study
from cuelens.errors import InputError, NotEnoughData, as_names, check_count, check_seed, listing
from cuelens.inference.cross_validation import Forecast, held_out
from cuelens.inference.engine import Engine
from cuelens.inference.population import Population
from cuelens.models.catalogue import LEARNERS, find_learner
from cuelens.models.learner import Learner
from cuelens.models.switching import SWITCHING
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.means import mean_intervals
from cuelens.stats.selection import select_models

CHANCE = "chance"
NOT_ABOVE_CHANCE = "not above chance"
VERDICTS = ("gradual", "switching", "undecided", NOT_ABOVE_CHANCE)
DECISIVE = float(np.log(3))
_LEAVE_ONE_OUT, _FOLDS, _MOST_TRAINING = 40, 10, 250  # people
_CHECKS = 40  # simulated studies behind a predictive check


class Validation(Result):
    design: Design
    forecasts: dict[Learner, Forecast]
    folds: np.ndarray  # of each session
    seed: int
    title = "Gradual or switching?"
    shown = ("models", "people")

    @cached_property
    def _chances(self) -> dict[str, np.ndarray]:
        coin = {CHANCE: np.full(len(self.design.study.trials), 0.5)}
        return {learner.name: forecast.chances for learner, forecast in self.forecasts.items()} | coin

    @cached_property
    def _evidence(self) -> pd.DataFrame:
        """People × models: the log probability of all a person's responses."""
        study = self.design.study
        person, answered = study.person_of_session[study.arrays.session_of_row], study.arrays.answered
        return pd.DataFrame(
            {
                name: np.bincount(person, np.log(np.where(answered, chances, 1)))
                for name, chances in self._chances.items()
            }
        )

    @cached_property
    def _answers(self) -> np.ndarray:
        study = self.design.study
        return np.bincount(study.person_of_session, study.arrays.response_counts)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Each model's probability for each answer that was given."""
        study, models = self.design.study, len(self._chances)
        rows = np.flatnonzero(study.arrays.answered)
        table = study.table(
            np.tile(study.arrays.session_of_row[rows], models),
            trial=np.tile(study.arrays.trial[rows].astype(np.int64), models),
            p_response=np.concatenate([chances[rows] for chances in self._chances.values()]),
        )
        table.insert(0, "model", pd.Series(list(self._chances)).array.repeat(len(rows)))
        return table

    @cached_property
    def models(self) -> pd.DataFrame:
        """The log loss a response; its mean excess over the best model's, by person; and random-effects selection."""
        evidence, answers = self._evidence[self._answers > 0], self._answers[self._answers > 0]
        loss = -evidence.sum() / answers.sum()
        gaps = evidence.rsub(evidence[loss.idxmin()], axis=0).div(answers, axis=0).melt(var_name="model")
        excess = mean_intervals(gaps, ["model"], "value").set_index("model").rename(columns={"mean": "excess"})
        share, exceedance = select_models(evidence.to_numpy())
        table = loss.rename("log_loss").to_frame().join(excess[["excess", "low", "high"]])
        table = table.assign(
            best_for=evidence.idxmax(axis=1).value_counts().reindex(loss.index, fill_value=0),
            share=share,
            protected_exceedance=exceedance,
        )
        return table.sort_values("log_loss", kind="stable").reset_index(names="model")

    @cached_property
    def people(self) -> pd.DataFrame:
        """Verdicts, and their log Bayes factors. Each needs a factor of 3, and a score reliably above chance.

        Switching must beat every other learner. Gradual learning must be shown by a plain one, which learns from the
        outcomes alone: a learner with habits also predicts someone who keeps to a strategy.
        """
        study, evidence = self.design.study, self._evidence
        rivals = [learner for learner in self.forecasts if learner is not SWITCHING]
        plain = [learner for learner in rivals if not learner.asks_for("response")] or rivals
        over_all, over_plain = (
            evidence.get(SWITCHING.name, np.nan) - evidence[[learner.name for learner in own]].max(axis=1)
            for own in (rivals, plain)
        )
        learning = evidence.drop(columns=CHANCE).max(axis=1) - evidence[CHANCE]
        z = score(study).sessions["z"].fillna(0).groupby(study.person_of_session)
        cases = [z.sum() / np.sqrt(z.size()) < 1.96, learning < DECISIVE, over_all > DECISIVE, over_plain < -DECISIVE]
        table = study.participants[["participant", "group"]].assign(
            verdict=np.select(cases, [NOT_ABOVE_CHANCE, "undecided", "switching", "gradual"], "undecided"),
            best_model=evidence.idxmax(axis=1),
            switching_over_gradual=over_all,
            switching_over_plain=over_plain,
            best_over_chance=learning,
        )
        return table[self._answers > 0].reset_index(drop=True)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        return self.design.study.participants[["participant"]].assign(**self._evidence)

    @cached_property
    def checks(self) -> pd.DataFrame:
        """The mean learning curve, beside the range of 95% of those that each model gives on the same trials."""
        study, rng = self.design.study, np.random.default_rng(self.seed)
        arrays, owner, person = study.arrays, study.arrays.session_of_row, study.person_of_session
        block = (arrays.trial - 1) // study.task.block
        units, unit = np.unique((person[owner] * 2**20 + block)[arrays.answered], return_inverse=True)
        cells, cell = np.unique(units % 2**20, return_inverse=True)
        weights = 1 / (np.bincount(unit) * np.bincount(cell)[cell])[unit]
        runs, tables = max(_CHECKS, min(400, 10**6 // len(owner))), []

        def curve(answered: TrialArrays) -> np.ndarray:
            return np.bincount(cell[unit], weights * trial_scores(study.task, answered)[arrays.answered])

        for learner, forecast in self.forecasts.items():
            engine, curves = Engine(learner, study.task), []
            for _ in range(_CHECKS if engine.costly else runs):
                drawn = rng.integers(forecast.points.shape[1], size=person.max() + 1)[person]
                curves.append(curve(engine.simulate(arrays, forecast.points[self.folds, drawn], rng)))
            low, high = np.quantile(curves, [0.025, 0.975], axis=0, method="weibull")
            where = {"model": learner.name, "block": cells + 1}
            tables.append(
                pd.DataFrame(
                    where | {"observed": curve(arrays), "mean": np.mean(curves, axis=0), "low": low, "high": high}
                )
            )
        return pd.concat(tables, ignore_index=True)

    def findings(self) -> list[str]:
        best, counts = self.models.iloc[0], self.people["verdict"].value_counts()
        commonest = self.models.loc[self.models["protected_exceedance"].idxmax()]
        verdicts = {
            "gradual": "learned gradually",
            "switching": "followed distinct strategies",
            "undecided": "could be either",
            NOT_ABOVE_CHANCE: "did not score reliably above chance",
        }
        return [
            f"Of {len(self.people):,} people, "
            f"{listing(f'{counts.get(verdict, 0):,} {words}' for verdict, words in verdicts.items())}.",
            f"The model that predicts new people best is “{best['model']}”, "
            f"with a log loss of {best['log_loss']:.3f} (chance: 0.693). "
            f"The model that fits the most people is “{commonest['model']}” with a protected probability of "
            f"{commonest['protected_exceedance']:.2f}.",
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        return {
            "held_out_loss": Drawing(
                "The log loss of each model on people that it has not seen. Lower is better.",
                lambda: figures.ranked_models(self.models, "log_loss", "Log loss"),
            ),
            "switching_evidence": Drawing(
                "Each person's log Bayes factor for switching against the best gradual learner, "
                "and against the best plain one, which has no habits. "
                "Dotted lines mark a factor of 3.",
                lambda: figures.people_by_group(
                    self.people, ["switching_over_gradual", "switching_over_plain"], (-DECISIVE, DECISIVE)
                ),
            ),
            "predictive_checks": Drawing(
                "The observed learning curve (line), and the range of 95% of those that each model simulates (band).",
                lambda: figures.predictive_checks(self.checks),
            ),
        }


def cross_validate(
    study: Study, models: Iterable[str | Learner] | None = None, *, folds: int | None = None, seed: int = 0
) -> Validation:
    """Predict each response from other people's data and the earlier trials of its own session, and nothing else.

    `models` are by default all the learners and the switching model. Every parameter varies between people.
    Up to 40 people are left out one at a time; more are split into 10 `folds`, in the order of their ids.
    """
    design = Design.of(study)
    chosen = [find_learner(model) for model in as_names(LEARNERS if models is None else models)]
    if len({CHANCE, *(learner.name for learner in chosen)}) <= len(chosen):
        raise InputError(f"Give each model a name of its own, other than {CHANCE!r}.")
    fold, training = _split(study, folds)
    forecasts, notes = {}, []
    for done, learner in enumerate(chosen):
        progress.announce("cross-validating", done, len(chosen))
        try:
            engine = Engine(learner, study.task)
        except NotEnoughData as lack:
            notes.append(f"{learner.name} is left out. {lack}")
            continue
        population = Population(
            learner, ("individual",) * len(learner.parameters) + ("individual" if learner.scalable else 1.0,)
        )
        forecasts[learner] = held_out(engine, population, study.arrays, fold, training)
        if np.isnan(forecasts[learner].chances[study.arrays.answered]).any():
            raise InputError(f"The learner {learner.name!r} predicted NaN. Check its functions and its bounds.")
    if not forecasts:
        raise NotEnoughData(f"There is no model to validate. {' '.join(notes)}")
    notes += ["With one person there is nobody to learn from, so the models keep their default priors."] * (
        len(design.groups) == 1
    )
    return Validation(design, forecasts, fold, check_seed(seed), notes=tuple(notes))


def _split(study: Study, folds: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Each session's fold, and folds × sessions weights for training. A person's sessions share one vote."""
    people, person = len(study.participants), study.person_of_session
    count = (
        (people if people <= _LEAVE_ONE_OUT else _FOLDS)
        if folds is None
        else check_count("folds", folds, 2, max(people, 2))
    )
    rank = np.argsort(np.argsort(study.participants["participant"].to_numpy(str)))[person]
    trains = np.isin(rank, np.linspace(0, people - 1, min(people, _MOST_TRAINING)).round())
    return rank % count, (rank % count != np.arange(count)[:, None]) * trains / np.bincount(person)[person]
