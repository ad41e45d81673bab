"""The fallback for formulas that we cannot compile: the spreadsheet recalculates, and slopes come from differences."""

import time

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.book.document import Document
from xlrnn.errors import BadInput
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import tr
from xlrnn.optimize.objective import Evaluation, Objective
from xlrnn.optimize.search import Outcome, search
from xlrnn.optimize.settings import Goal, Reason, Settings
from xlrnn.sheet.problem.compiled import Compiled
from xlrnn.sheet.problem.constraints import Constraints, with_right_sides
from xlrnn.sheet.problem.goal import unclear_goal
from xlrnn.sheet.problem.protocol import SheetProblem, Stop, Watcher
from xlrnn.sheet.problem.weights import WeightCells
from xlrnn.sheet.proof import Referee
from xlrnn.sheet.result import Scores
from xlrnn.sheet.setup.roles import Setup

MAX_WEIGHTS = 2_000
_DEFAULT_SECONDS = 120.0
_SHORT_STEP = 1e-7  # for the slope of a loss, as a share of the weight
_LONG_STEP = 0.3  # an accuracy moves only in jumps


class RecalculatedProblem(SheetProblem, Objective):
    """It is its own objective."""

    cases = 1

    def __init__(
        self, document: Document, snapshot: Snapshot, setup: Setup, weights: WeightCells, obstacle: BadInput
    ) -> None:
        self.size = len(weights.cells)
        if self.size > MAX_WEIGHTS:
            advice = tr("Rewrite that cell: a search by recalculation takes at most {most:,} weights", most=MAX_WEIGHTS)
            raise BadInput(obstacle.where, obstacle.cause, advice)
        shown = setup.accuracy and snapshot.value(setup.accuracy)
        is_of_a_count = setup.goal and type(shown) is float and setup.goal <= 1 < shown  # a share, but of how many?
        if setup.accuracy and (is_of_a_count or (setup.goal is None and not setup.loss)):
            raise unclear_goal(setup.accuracy)
        constraints = Constraints(Compiled(with_right_sides(snapshot, setup), weights.cells), setup)
        super().__init__(setup, weights, constraints, np.arange(self.size))
        if self.constraints.formulas:
            cause = tr("a search by recalculation can keep only bounds that are plain numbers")
            raise BadInput(self.constraints.formulas[0].cell, cause, tr("Correct or delete the constraint"))
        self._document, self._referee, self._obstacle = document, Referee(snapshot, setup), obstacle
        self._stop: Stop = None
        self.objective = self
        self.work = costs.RECALCULATION * (self.size + 1)
        self.smooth = setup.loss is not None
        self.goal = Goal(setup.goal, setup.goal != 0) if setup.accuracy and setup.goal is not None else None

    def solve(self, start: np.ndarray | None, settings: Settings, progress: Watcher, stop: Stop) -> Outcome:
        """One gradient can take many seconds, so the clock and `stop` are watched inside it too."""
        deadline = time.monotonic() + (settings.time_limit or _DEFAULT_SECONDS)
        self._stop = lambda: time.monotonic() > deadline or (stop and stop())
        outcome = search(self, start, settings, self.goal, progress, self._stop)
        if outcome.weights is None:
            self.scores(self.start)  # puts the sheet's own weights back
            cause = tr("the cell showed no number at any of the weights that were tried")
            raise BadInput(self.setup.loss or self.setup.accuracy, cause, tr("Check that macros are enabled"))
        late = outcome.reason == Reason.STOPPED and time.monotonic() > deadline
        return outcome._replace(reason=Reason.TIME_LIMIT) if late else outcome

    def scores(self, trained: np.ndarray) -> Scores:
        return self._referee.shown(self._document, self.edits(trained))

    def notes(self, trained: np.ndarray) -> list[str]:
        where, cause = self._obstacle.where, self._obstacle.cause
        return [
            tr("{where}: {cause}. So the search was by recalculation, which is far slower.", where=where, cause=cause)
        ]

    def evaluate(self, weights: np.ndarray, batch: np.ndarray | None = None) -> Evaluation:
        loss, accuracy = np.array([self._loss_and_accuracy(row) for row in weights]).T
        gradient = np.zeros_like(weights)
        for restart in np.flatnonzero(np.isfinite(loss)):
            for place in range(self.size):
                if self._stop and self._stop():
                    break
                gradient[restart, place] = self._slope(weights[restart], place, loss[restart])
        return Evaluation(loss, accuracy, gradient, loss)

    def random_weights(self, random: np.random.Generator, count: int) -> np.ndarray:
        return random.normal(scale=0.5, size=(count, self.size))

    def _slope(self, weights: np.ndarray, place: int, loss: float) -> float:
        def loss_after(step: float) -> float:
            moved = weights.copy()
            moved[place] += step
            return self._loss_and_accuracy(moved)[0]

        if not self.smooth:
            return (loss_after(_LONG_STEP) - loss_after(-_LONG_STEP)) / (2 * _LONG_STEP)
        step = _SHORT_STEP * (abs(weights[place]) + 1.0)
        return (loss_after(step) - loss) / step

    def _loss_and_accuracy(self, weights: np.ndarray) -> tuple[float, float]:
        scores = self.scores(weights)
        accuracy = np.nan if scores.accuracy is None else scores.accuracy
        if scores.loss is not None:
            return self.to_minimise(scores.loss), accuracy
        assert self.goal
        return self.goal.shortfall(accuracy), accuracy
