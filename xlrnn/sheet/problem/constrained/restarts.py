"""The whole search under constraints: HiGHS if the model is linear, and otherwise local runs from several starts."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.messages import tr
from xlrnn.optimize.history import RestartHistory
from xlrnn.optimize.search import Outcome, search
from xlrnn.optimize.settings import CurvePoint, Reason, Settings
from xlrnn.optimize.tracker import Finished, Tracker
from xlrnn.sheet.problem.constrained.linear import solve_linear
from xlrnn.sheet.problem.constrained.local import MOST_DENSE_WEIGHTS, LocalRun
from xlrnn.sheet.problem.constrained.programme import Candidate, Programme
from xlrnn.sheet.problem.protocol import Stop, Watcher

_MOST_STARTS = 64
_IDLE_STARTS = 16  # after this many with no gain, an optimum stands; after twice as many, anything does
_RUNS_FROM_A_START = 8  # each is scaled anew, where the last one ended
_UNCONSTRAINED_ITERATIONS = 300
_NOTHING = 1e-30  # of a loss. Squared errors in metres or moles can be nearly as small
_RUNAWAY = 1e15  # in natural units


class ConstrainedSearch:
    def __init__(self, programme: Programme, settings: Settings, progress: Watcher, stop: Stop) -> None:
        self._programme, self._settings, self._stop = programme, settings, stop
        self._tracker = Tracker(programme.objective, settings, None, progress, stop)
        self._best: Candidate | None = None
        self._deadline = time.monotonic() + (settings.time_limit or math.inf)

    def run(self, start: np.ndarray | None, linear: bool) -> Outcome:
        """Never ends worse than a `start` that meets the constraints."""
        reason = self._tracker.until_told(lambda: self._search(start, linear))
        tracker, best, notes = self._tracker, self._best, []
        if best is None:
            return Outcome(None, np.nan, np.nan, tracker.iterations, Reason.ERROR_VALUE)
        tracker.report()
        if not best.feasible:
            reason = Reason.INFEASIBLE
            cell = self._programme.excesses.cells[int(np.argmax(best.violations))]
            notes.append(tr("The constraint on {cell} is the furthest from being met.", cell=cell))
        elif reason == Reason.CONVERGED and not best.optimal:
            reason = Reason.STALLED
            notes.append(tr("These are the best values found, but they did not pass the test of optimality."))
        return Outcome(best.weights, best.loss, best.accuracy, tracker.iterations, reason, tracker.curve(), notes)

    def _search(self, start: np.ndarray | None, linear: bool) -> None:
        if start is not None:
            self._consider(self._programme.examine(start))
        if not (linear and self._solve_linear()):
            self._restart(start)

    def _solve_linear(self) -> bool:
        self._check_limits()
        found, self._tracker.iterations = solve_linear(self._programme, max(self._deadline - time.monotonic(), 0.0))
        self._consider(found)
        return found is not None

    def _restart(self, start: np.ndarray | None) -> None:
        programme, idle = self._programme, 0
        dense_work = min(programme.objective.size, MOST_DENSE_WEIGHTS) ** 3
        work = costs.SCIPY_ITERATION + programme.objective.work + programme.excesses.work + 10 * dense_work
        for _, weights in zip(range(self._settings.restarts or _MOST_STARTS), self._starts(start), strict=False):
            before = self._best
            self._descend(weights)
            best = self._best
            idle = idle + 1 if before and best and not _is_better(best, before) else 0
            if best and best.loss == -math.inf:
                return
            settled = best and idle >= (_IDLE_STARTS if best.optimal else 2 * _IDLE_STARTS)
            if best and not self._settings.restarts and (settled or self._tracker.iterations * work > 5 * costs.SECOND):
                return

    def _starts(self, own: np.ndarray | None) -> Iterator[np.ndarray]:
        """The sheet's own; the best without constraints; then by turns small, anywhere, and near the best."""
        programme, random = self._programme, np.random.default_rng(self._settings.seed)
        if own is not None:
            yield own
        brief = replace(self._settings, max_iterations=_UNCONSTRAINED_ITERATIONS, time_limit=None, hold_out=False)
        free = search(programme.objective, own, brief, stop=self._must_stop).weights
        self._check_limits()
        if free is not None and np.abs(free / programme.units).max() < math.sqrt(_RUNAWAY):
            yield free
        while True:
            drawn = programme.objective.random_weights(random, 3)
            yield drawn[0]
            anywhere = programme.low + random.random(len(drawn[1])) * (programme.high - programme.low)
            yield np.where(np.isfinite(anywhere), anywhere, drawn[1] * 10 ** random.uniform(-1, 2))
            if self._best:
                yield self._best.weights * np.exp(random.normal(size=len(drawn[2]))) + drawn[2]

    def _descend(self, weights: np.ndarray) -> None:
        programme = self._programme
        margins, reached = np.zeros(len(programme.equalities)), programme.examine(weights)
        self._consider(reached)
        for _ in range(_RUNS_FROM_A_START):
            if reached is None:
                return
            self._check_limits()
            before, reached = reached, LocalRun(programme, reached.weights, margins).run(self._count)
            if reached is None:
                return
            if reached.feasible and reached.loss < 0 and np.abs(reached.weights / programme.units).max() > _RUNAWAY:
                reached = reached._replace(loss=-math.inf, optimal=True)
            self._consider(reached)
            # Where rounding alone breaks an inequality, the next run leaves room for it.
            rounding = programme.excesses.exact(reached.weights) - programme.excesses.smooth(reached.weights)
            rounded_over = (reached.violations > 0) & ~programme.equalities & (rounding > 0)
            margins = np.where(rounded_over, np.maximum(rounding, 2 * margins), margins)
            if reached.optimal or not (rounded_over.any() or _is_better(reached, before)):
                return

    def _consider(self, found: Candidate | None) -> None:
        if found and (self._best is None or _is_better(found, self._best)):
            self._best = found
            self._tracker.history = RestartHistory(1, self._tracker.curve())
            self._tracker.adopt(CurvePoint(self._tracker.iterations, found.loss, found.accuracy, found.weights))

    def _count(self, weights: np.ndarray) -> None:
        try:
            self._tracker.count_steps(1)
        except Finished:
            self._consider(self._programme.examine(weights))
            raise

    def _check_limits(self) -> None:
        if self._best:  # or there is nothing to keep yet
            self._tracker.count_steps(0)

    def _must_stop(self) -> bool:
        return time.monotonic() > self._deadline or bool(self._stop and self._stop())


def _is_better(one: Candidate, other: Candidate) -> bool:
    """By more than the solvers can tell apart. Short of that, one that passed the test of optimality wins."""
    if not (one.feasible and other.feasible):
        return bool(one.violations.max(initial=0.0) < 0.99 * other.violations.max(initial=0.0))
    if one.optimal and not other.optimal:
        return one.loss <= other.loss + one.leeway + _NOTHING
    margin = other.leeway if other.optimal and not one.optimal else 1e-8 * abs(other.loss)
    return one.loss < other.loss - margin - _NOTHING
