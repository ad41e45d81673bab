"""Watches every evaluation of a search: keeps the best weights, reports progress, and says when to stop."""

import math
import time
from collections.abc import Callable

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.optimize import tuning
from xlrnn.optimize.decay import penalty
from xlrnn.optimize.history import RestartHistory
from xlrnn.optimize.objective import Evaluation, Objective
from xlrnn.optimize.settings import CurvePoint, Goal, Progress, Reason, Settings

REPORT_SECONDS = 0.1
_MOST_ITERATIONS_IN_ERROR = 1000


class Finished(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Tracker:
    def __init__(
        self,
        objective: Objective,
        settings: Settings,
        goal: Goal | None,
        progress: Callable[[Progress], object] | None,
        stop: Callable[[], object] | None,
    ) -> None:
        self.objective, self.settings, self.goal = objective, settings, goal
        self._progress, self._stop = progress, stop
        self.iterations, self.work = 0, 0.0
        self.resolution = 0.0  # a change in the loss that is lost in rounding
        self.history = RestartHistory(1)  # of the restarts that are running
        self.best: CurvePoint | None = None
        self.rank = (math.inf, math.inf)  # of the best: how far from the goal, then the loss
        self._winner = self.history, 0
        self._started, self._reported = time.monotonic(), -math.inf

    @property
    def at_rest(self) -> Reason:
        """Why a search ends that has nothing left to try."""
        return Reason.STALLED if self.goal else Reason.CONVERGED

    def until_told(self, work: Callable[[], Reason | None]) -> Reason:
        try:
            with np.errstate(all="ignore"):
                return work() or self.at_rest
        except Finished as finished:
            return finished.reason
        except KeyboardInterrupt:
            if self.best is None:
                raise
            return Reason.STOPPED

    def measure(
        self, weights: np.ndarray, objective: Objective | None = None, batch: np.ndarray | None = None
    ) -> Evaluation:
        """Of weights that do not compete to be the best."""
        self._check_the_clock()
        return self._charged(weights, objective, batch).evaluate(weights, batch)

    def score(self, weights: np.ndarray, objective: Objective | None = None) -> Evaluation:
        """The same, with no gradient."""
        self._check_the_clock()
        return self._charged(weights, objective).score(weights)

    def record(self, weights: np.ndarray) -> Evaluation:
        """Puts the restarts in `history` on their curves, without letting them compete."""
        evaluation = self.score(weights)
        self.history.record(self.iterations, weights, evaluation)
        return evaluation

    def evaluate(self, weights: np.ndarray) -> Evaluation:
        """Of the restarts in `history`, which compete."""
        return self._enter(weights, self.measure(weights))

    def offer(self, weights: np.ndarray) -> Evaluation:
        """The same with no gradient, and even if the search has been told to end."""
        return self._enter(weights, self._charged(weights).score(weights))

    def point(self, weights: np.ndarray, evaluation: Evaluation, row: int) -> CurvePoint:
        loss, accuracy = evaluation.loss.item(row), evaluation.accuracy.item(row)
        return CurvePoint(self.iterations, loss, accuracy, weights[row].copy())

    def adopt(self, point: CurvePoint, restart: int = 0) -> None:
        """Makes a point of `history` the best, whatever its loss."""
        self.best, self._winner = point, (self.history, restart)
        self.rank = self.goal.shortfall(point.accuracy) if self.goal else 0.0, point.loss

    def curve(self) -> list[CurvePoint]:
        history, restart = self._winner
        return history.curve(restart, self.best) if self.best else []

    def count_iteration(self) -> None:
        self._check_the_limits()
        self.iterations += 1

    def count_steps(self, steps: int, work: float = 0.0) -> None:
        """That an objective or a solver has taken by itself."""
        self.iterations, self.work = self.iterations + steps, self.work + work
        self._check_the_limits()
        self._check_the_clock()

    def fell(self, before: float, after: float, share: float) -> bool:
        """Whether a loss fell by this share of itself, and by more than rounding."""
        return bool(before - after > share * abs(after) + tuning.NO_PROGRESS * self.resolution)

    def same_loss(self, loss: float) -> float:
        """By how much two ends at this one minimum may differ."""
        return tuning.SAME_LOSS * abs(loss) + tuning.ZERO_LOSS * self.resolution

    def report(self) -> None:
        if self._progress and self.best:
            _, loss, accuracy, weights = self.best
            seconds = time.monotonic() - self._started
            self._progress(Progress(self.iterations, seconds, loss, accuracy, weights, self.curve()))

    def shortfall_without_ties(self, point: CurvePoint, goal: Goal) -> float:
        """An answer that is right by a bare tie may be wrong in another program's arithmetic. A nudge finds it out."""
        weights, shortfall = point.weights, goal.shortfall(point.accuracy)
        directions = np.random.default_rng(0).normal(size=(2, len(weights)))
        sizes = np.abs(weights) + 0.01 * self.objective.scale
        nudges = tuning.NUDGE * sizes * np.concatenate([directions, -directions])
        nudged = self.objective.score((weights + nudges).astype(weights.dtype)).accuracy
        worst = float(np.fmax.reduce(goal.shortfall(nudged), initial=shortfall))
        drift = 50 * tuning.NUDGE * max(abs(goal.value), 1.0)  # of a smooth score, which has no ties
        return worst if worst > drift else shortfall

    def _charged(
        self, weights: np.ndarray, objective: Objective | None = None, batch: np.ndarray | None = None
    ) -> Objective:
        objective = objective or self.objective
        share = 1.0 if batch is None else len(batch) / objective.cases
        self.work += costs.ITERATION_CALL + objective.work * share * max(len(weights), objective.lanes)
        return objective

    def _enter(self, weights: np.ndarray, evaluation: Evaluation) -> Evaluation:
        self.history.record(self.iterations, weights, evaluation)
        self._consider(weights, evaluation)
        if self.goal and self.rank[0] <= 0:
            raise Finished(Reason.REACHED)
        return evaluation

    def _consider(self, weights: np.ndarray, evaluation: Evaluation) -> None:
        loss = evaluation.loss + 0.0 * evaluation.surrogate  # NaN if either is
        if self.settings.weight_decay:
            loss += penalty(weights, self.settings.weight_decay)
        shortfall = np.zeros(len(loss)) if self.goal is None else self.goal.shortfall(evaluation.accuracy) + 0.0 * loss
        row = np.lexsort((loss, shortfall))[0]  # NaN sorts last
        rank, restart = (float(shortfall[row]), float(loss[row])), self.history.restarts.item(row)
        # A restart that only finds the winner's minimum again does not take its place.
        rival = (self.history, restart) != self._winner and not self.history.earlier
        if math.isnan(sum(rank)) or (rank[0], rank[1] + (self.same_loss(rank[1]) if rival else 0.0)) >= self.rank:
            return
        point = self.point(weights, evaluation, row)
        if self.goal is not None and rank[0] <= 0:
            rank = self.shortfall_without_ties(point, self.goal), rank[1]
        if rank < self.rank:
            self.adopt(point, restart)
            self.rank = rank

    def _check_the_limits(self) -> None:
        most = self.settings.max_iterations
        unlimited = most is None and self.settings.time_limit is None
        if (most is not None and self.iterations >= most) or (unlimited and self.work > costs.SEARCH):
            raise Finished(Reason.MAX_ITERATIONS)

    def _check_the_clock(self) -> None:
        if self.best is None:  # nothing to keep yet
            if self.iterations > _MOST_ITERATIONS_IN_ERROR:
                raise Finished(Reason.ERROR_VALUE)
            return
        now = time.monotonic()
        if now - self._reported >= REPORT_SECONDS:
            self.report()
            self._reported = time.monotonic()
            if self._stop and self._stop():
                raise Finished(Reason.STOPPED)
        if self.settings.time_limit and now - self._started >= self.settings.time_limit:
            raise Finished(Reason.TIME_LIMIT)
