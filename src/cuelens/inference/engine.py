"""One learner on one deck: its likelihoods, traces, forecasts and simulations."""

from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from cuelens.data.arrays import ARRAY_TYPES, TrialArrays
from cuelens.data.task import Task
from cuelens.errors import InputError
from cuelens.inference.kernels.codegen import kernel_for
from cuelens.inference.kernels.scoring import LANES
from cuelens.inference.kernels.session_loops import play_all, sweep
from cuelens.inference.parallel import parallel_for
from cuelens.models.catalogue import is_built_in
from cuelens.models.check_learner import rehearse
from cuelens.models.learner import Learner

_LARGEST_STATE_IN_LANES = 256
_NOTHING = np.empty(0)


class Engine:
    """Parameter values are arrays whose last axis follows `learner.ranges`.

    With `peek`, the learner sees a trial's feedback before it predicts that trial, as in the published analysis.
    """

    def __init__(self, learner: Learner, task: Task, peek: bool = False) -> None:
        if peek and learner.asks_for("response"):
            raise InputError(f"as_published would let {learner.name!r} see the response that it predicts. Omit it.")
        state, tables = learner.begin(task)
        self.learner, self.task, self.peek = learner, task, bool(peek)
        self.costly = len(state) > _LARGEST_STATE_IN_LANES
        self._deck = (task.patterns.astype(float, order="C"), tables.ravel(), np.array(tables.shape, np.int64), state)
        self._sizes = (len(task.cards), len(state), tables.shape)

    def likelihoods(
        self,
        arrays: TrialArrays,
        points: np.ndarray,
        sessions: np.ndarray | None = None,
        point_sets: np.ndarray | None = None,
        best_scaling: tuple[float, float] = (0.0, 0.0),
    ) -> tuple[np.ndarray, np.ndarray]:
        """The negative log-likelihood and the scaling for each of `sessions` at each point of its set.

        `points` is sets × points × parameters: one set for all, one for each session, or as `point_sets` says.
        Given bounds in `best_scaling`, the best scaling between them replaces the points' own.
        """
        results = self._sweep(arrays, points, sessions, point_sets, best_scaling, _NOTHING)
        nll = results[..., 0]
        return np.where(np.isnan(nll), np.inf, nll), results[..., 1]

    def forecast(self, arrays: TrialArrays, points: np.ndarray, point_sets: np.ndarray) -> np.ndarray:
        """The probability of each response given the session so far, if its set of points is a sample of the prior."""
        chances = np.full(len(arrays.trial), np.nan)
        self._sweep(arrays, points, None, point_sets, (0.0, 0.0), chances)
        return chances

    def trace(self, arrays: TrialArrays, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unscaled log-odds of each trial, and the card weights behind them if the learner has any."""
        return self._play(arrays, values, _NOTHING, self._sizes[0] if self.learner.weights else 0)

    def simulate(self, arrays: TrialArrays, values: np.ndarray, rng: np.random.Generator) -> TrialArrays:
        """The same trials, answered by the learner. Missed trials stay missed."""
        answered = arrays._replace(response=arrays.response.astype(np.int8))
        log_odds, _ = self._play(answered, values, rng.random(len(arrays.trial)), 0)
        if np.isnan(log_odds).any():
            raise InputError(f"The learner {self.learner.name!r} predicted NaN. Check its functions and its bounds.")
        return answered

    def _sweep(
        self,
        arrays: TrialArrays,
        points: np.ndarray,
        sessions: np.ndarray | None,
        point_sets: np.ndarray | None,
        scaling_bounds: tuple[float, float],
        forecast: np.ndarray,
    ) -> np.ndarray:
        jobs = np.arange(arrays.n_sessions) if sessions is None else np.array(sessions, np.int64)
        sets = np.arange(len(jobs)) % len(points) if point_sets is None else np.array(point_sets, np.int64)
        points = np.require(points, float, ["C", "W"])
        results = np.empty((len(jobs), 0 if len(forecast) else points.shape[1], 2))
        bounds = (float(scaling_bounds[0]), float(scaling_bounds[1]))

        width = 1 if self.costly else LANES
        common, longest = self._arguments("walk", width, arrays), arrays.lengths.max()

        def work(first: int, stop: int) -> None:
            part, memory, margins = slice(first, stop), self._workspace(width), np.empty((longest, LANES))
            sweep(*common, memory, margins, jobs[part], sets[part], points, bounds, results[part], forecast)

        parallel_for(work, len(jobs), arrays.lengths[jobs].sum() * (max(points.shape[1], LANES) + self._sizes[1]))
        return results

    def _play(
        self, arrays: TrialArrays, values: np.ndarray, draws: np.ndarray, cards: int
    ) -> tuple[np.ndarray, np.ndarray]:
        values = np.array(np.broadcast_to(values, (arrays.n_sessions, len(self.learner.ranges))), float, order="C")
        log_odds, weights = np.empty(len(arrays.trial)), np.empty((len(arrays.trial), cards))
        common = self._arguments("play", 1, arrays)

        def work(first: int, stop: int) -> None:
            play_all(*common, self._workspace(1), first, stop, values, draws, log_odds, weights)

        parallel_for(work, arrays.n_sessions, len(log_odds) * (20 + self._sizes[1]))
        return log_odds, weights

    def _workspace(self, width: int) -> np.ndarray:
        return np.empty((len(self.learner.ranges) + self._sizes[1], width))

    def _arguments(self, name: str, width: int, arrays: TrialArrays) -> tuple[Any, ...]:
        """The first arguments of the loops in `sessions`. Trials are read through pointers, so types must be exact."""
        trials = tuple(np.require(column, kind, ["C", "W"]) for column, kind in zip(arrays, ARRAY_TYPES))
        if not is_built_in(self.learner):
            rehearse(self.learner, self.task, int(arrays.lengths.max()))
        try:
            return kernel_for(name, self.learner, *self._sizes, width), self._deck, trials, int(self.peek)
        except NumbaError as error:
            raise InputError(
                f"The learner {self.learner.name!r} cannot be compiled. Its predict and update may use numbers, "
                f"loops, indexing and NumPy's maths, but no other Python objects. numba says:\n{error}"
            ) from None
