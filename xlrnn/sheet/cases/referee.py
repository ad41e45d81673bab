"""The second opinion on a result over cases: the plain evaluator's, and that of a live workbook on a sample."""

import numpy as np

from xlrnn.book.document import Document
from xlrnn.formula.address import Area
from xlrnn.formula.agreement import close
from xlrnn.formula.blocks import array_areas, blocks
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.snapshot import Edits, Snapshot
from xlrnn.sheet.cases.compiling import CompiledCases
from xlrnn.sheet.cases.score_cells import Means
from xlrnn.sheet.cases.table import CaseSheet, spread
from xlrnn.sheet.proof import Referee
from xlrnn.sheet.result import Scores
from xlrnn.sheet.setup.roles import Setup

_LIVE_SAMPLE = 5


class CaseReferee(Referee):
    def __init__(
        self, snapshot: Snapshot, setup: Setup, training: CompiledCases, testing: CompiledCases | None = None
    ) -> None:
        super().__init__(snapshot, setup)
        self._training, self._testing = training, testing
        self._weights, self._scored = training.model.cells, training.model.scored

    @property
    def areas(self) -> list[Area]:
        """Part of an array formula cannot be typed over, so then no case can be shown."""
        areas = blocks(self._training.cases.cells)
        arrays = array_areas(self._snapshot, {area.sheet for area in areas})
        return [] if any(array.overlap(area) for array in arrays for area in areas) else areas

    def proved(self, document: Document, edits: Edits) -> Scores:
        unseen: tuple[float | None, ...] = ()
        if self._testing:
            unseen = self._means(self._testing, edits)
        elif self._setup.test_loss or self._setup.test_accuracy:
            values = Evaluator(self._snapshot, edits).values(self._cells)
            unseen = Scores.of(self._setup, dict(zip(self._cells, values, strict=True)))[2:]
        return Scores(*self._means(self._training, edits), *unseen)

    def shown(self, document: Document, edits: Edits) -> Scores:
        """The input cells end as they began."""
        edits = dict(zip(self._weights, document.recalculate(edits, self._weights), strict=True))
        cases, snapshot, scored = self._training.cases, self._snapshot, self._scored
        whole = self.proved(document, edits)
        if not self.areas:
            return whole
        sheet, ours, theirs = CaseSheet(snapshot, cases, edits), [], []
        try:
            for case in cases.sample(_LIVE_SAMPLE):
                ours.append(scored.shown(sheet.values(case, scored.cells)))
                inputs = dict(zip(cases.cells, sheet.evaluator.values(cases.cells), strict=True))
                theirs.append(scored.shown(document.recalculate(inputs, scored.cells)))
        finally:
            document.recalculate({cell: snapshot.formula(cell) or snapshot.value(cell) for cell in cases.cells}, [])
        return Scores(*self._corrected(whole[:2], len(cases), np.array(ours), np.array(theirs)), *whole[2:])

    def _means(self, compiled: CompiledCases, edits: Edits) -> Means:
        sheet, scored = CaseSheet(self._snapshot, compiled.cases, edits), self._scored

        def computed(cases: list[int]) -> np.ndarray:
            return np.array([scored.shown(sheet.values(case, scored.cells)) for case in cases])

        if compiled.confirmed == len(compiled.cases):
            return scored.means(computed(list(range(compiled.confirmed))))
        assert compiled.in_lanes
        weights = sheet.evaluator.values(self._weights)
        ours = compiled.each(np.array([weight if type(weight) is float else 0.0 for weight in weights]))
        sample = _telling_cases([*ours.T, *compiled.in_lanes.given.T[::-1]], compiled.confirmed)
        return self._corrected(scored.means(ours), len(ours), ours[sample], computed(sample))

    def _corrected(self, means: Means, cases: int, ours: np.ndarray, theirs: np.ndarray) -> Means:
        """A sample that disagrees gives its own loss. It may be all right by luck, so it only amends the accuracy."""
        if (close(ours, theirs) | (np.isnan(ours) & np.isnan(theirs))).all():
            return means
        accuracy = None if means[1] is None else means[1] + (theirs - ours)[:, -1].sum().item() / cases
        return self._scored.means(theirs)[0], accuracy


def _telling_cases(columns: list[np.ndarray], count: int) -> list[int]:
    """Where a compiled formula is likeliest to part from the sheet's: at each column's extremes and rare values."""
    chosen: dict[int, None] = {}
    for column in columns:
        if len(chosen) < count:
            firsts = np.unique(column, return_index=True)[1]
            chosen |= dict.fromkeys(firsts[spread(len(firsts), max(count // len(columns), 2))].tolist())
    return list(chosen | dict.fromkeys(spread(len(columns[0]), count)))[:count]
