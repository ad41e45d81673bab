"""A run in words, and in the workbook's own status cell and learning curve, where its setup names cells for them."""

import re
from collections.abc import Sequence

import numpy as np

from xlrnn.formula.address import Area, Cell, position
from xlrnn.formula.agreement import close
from xlrnn.formula.blocks import array_areas
from xlrnn.formula.snapshot import Snapshot, Value
from xlrnn.messages import speaking, tr, tr_count, tr_later
from xlrnn.optimize.settings import Reason
from xlrnn.sheet.result import Counted, ScorePoint, Scores, finite, scores_in_words
from xlrnn.sheet.setup.rate import Rate
from xlrnn.sheet.setup.roles import Setup

_KANA_OR_KANJI = re.compile("[\u3041-\u30ff\u4e00-\u9fff]")
_WHY = {
    Reason.REACHED: tr_later("The accuracy reached its goal"),
    Reason.CONVERGED: tr_later("The loss stopped improving"),
    Reason.SETTLED: tr_later("Better values may exist, but the loss stopped improving"),
    Reason.VALIDATED: tr_later("Stopped where held-out cases did best"),
    Reason.BEST_POSSIBLE: tr_later("Reached the most that these cases allow"),
    Reason.STALLED: tr_later("The goal was not reached, and further tries stopped helping"),
    Reason.MAX_ITERATIONS: tr_later("Stopped at the limit"),
    Reason.TIME_LIMIT: tr_later("Stopped at the time limit"),
    Reason.STOPPED: tr_later("Stopped on request"),
    Reason.ERROR_VALUE: tr_later("Stopped short of an error value"),
    Reason.INFEASIBLE: tr_later("No weights were found that meet every constraint"),
    Reason.DISAGREES: tr_later("The spreadsheet does not confirm the result"),
}
_SO_FAR = {
    "iterations": tr_later("Iteration {count:,}"),
    "loops": tr_later("Loop {count:,}"),
    "steps": tr_later("Step {count:,}"),
}


class Display:
    def __init__(
        self, snapshot: Snapshot, setup: Setup, written: Sequence[Area], goal: float | None, counted: Counted
    ) -> None:
        """`written` are the cells that the run itself writes."""
        self._snapshot, self.goal, self._counted = snapshot, goal, counted
        self.notes: list[str] = []
        self._status = self._if_free(setup.status and setup.status.area, written)
        self._curve = self._if_free(setup.curve, written)
        self.areas = [area for area in (self._status, self._curve) if area]
        self.points: list[ScorePoint] = []  # of this run
        self.rate: Rate | None = None
        self._earlier: list[ScorePoint] = []
        self._elsewhere = 0  # the iterations that went to other restarts than the curve's

    def continue_from(self, start: Scores) -> None:
        """If the workbook's curve ends at these scores, this run's points are drawn after it."""
        shown = shown_points(self._snapshot, self._curve)
        pairs = zip(shown[-1].scores[:2], start[:2], strict=True) if shown else []
        agreeing = [close(one, other) for one, other in pairs if one is not None and other is not None]
        if agreeing and all(agreeing):
            self._earlier = shown

    def follow(self, curve: list[ScorePoint], iterations: int) -> None:
        """The winning restart's curve counts from its own start. `iterations` are those of the whole search."""
        self.points = [point._replace(iteration=point.iteration - curve[0].iteration) for point in curve]
        self._elsewhere = iterations - self.points[-1].iteration

    def add(self, iteration: int, scores: Scores) -> None:
        iteration -= self._elsewhere
        if self.points and self.points[-1].iteration == iteration:
            self.points.pop()
        self.points.append(ScorePoint(iteration, *scores))

    def line(self, reason: Reason | None = None) -> str:
        """For the latest point. Without a reason, the run is still going."""
        latest = self.points[-1]
        state = self._state(reason, latest.iteration + self._elsewhere)
        scores = scores_in_words(latest.loss, latest.accuracy, self.goal, latest.test_loss, latest.test_accuracy)
        line = f"{state}: {scores}" if scores else state
        if reason or self.rate:
            line = tr("{sentence}.", sentence=line)
        return tr("{scores} {rate}", scores=line, rate=self.rate.in_words()) if self.rate else line

    def edits(self, reason: Reason | None = None) -> dict[Cell, Value]:
        edits: dict[Cell, Value] = {}
        if self._status:
            with speaking("ja" if _KANA_OR_KANJI.search(self._status.sheet) else None):  # as the sheet around it does
                edits[self._status.first] = self.line(reason)
        if self._curve:
            rows, columns = self._curve.shape
            values = [finite(value) for point in thinned(self._whole_curve(), rows) for value in point[:columns]]
            edits |= dict.fromkeys(self._curve.cells())
            edits |= zip(self._curve.cells(), values, strict=False)
        return edits

    def _whole_curve(self) -> list[ScorePoint]:
        if not self._earlier:
            return self.points
        offset = self._earlier[-1].iteration
        later = [point._replace(iteration=point.iteration + offset) for point in self.points if point.iteration]
        return self._earlier + later

    def _if_free(self, area: Area | None, written: Sequence[Area]) -> Area | None:
        if area is None:
            return None
        taken = [*written, *array_areas(self._snapshot, [area.sheet])]
        if any(area.overlap(other) for other in taken) or any(map(self._snapshot.formula, area.cells())):
            self.notes.append(
                tr("The progress was not written to {area}, which holds a formula or weights.", area=area)
            )
            return None
        return area

    def _state(self, reason: Reason | None, count: int) -> str:
        if reason is None or reason == Reason.STEPPED:
            return tr(_SO_FAR[self._counted], count=count)
        if reason == Reason.RANDOMIZED:
            return tr("New starting weights")
        why = tr(_WHY[reason])
        if self._counted == "loops":
            return tr_count("{why} after {count:,} loop", "{why} after {count:,} loops", count, why=why)
        return tr_count("{why} after {count:,} iteration", "{why} after {count:,} iterations", count, why=why)


def shown_points(snapshot: Snapshot, curve: Area | None) -> list[ScorePoint]:
    """Those that the workbook's curve holds."""
    if curve is None:
        return []
    values, columns = snapshot.sheets[curve.sheet].values, range(curve.left + 1, curve.right + 1)

    def number(row: int, column: int) -> float | None:
        return value if type(value := values.get(position(row, column))) is float else None

    counts = {row: number(row, curve.left) for row in range(curve.top, curve.bottom + 1)}
    return [
        ScorePoint(int(count), *(number(row, column) for column in columns))
        for row, count in counts.items()
        if count is not None
    ]


def thinned(points: list[ScorePoint], most: int) -> list[ScorePoint]:
    return [points[round(pick)] for pick in np.linspace(0, len(points) - 1, min(most, len(points)))]
