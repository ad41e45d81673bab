"""The second opinion on a result, which owes nothing to the compiled graph that found it."""

from xlrnn.book.document import Document
from xlrnn.formula.address import Area
from xlrnn.formula.snapshot import Edits, Snapshot
from xlrnn.sheet.result import Scores
from xlrnn.sheet.setup.roles import Setup


class Referee:
    def __init__(self, snapshot: Snapshot, setup: Setup) -> None:
        self._snapshot, self._setup = snapshot, setup
        self._cells = [cell for cell in setup.score_cells if cell]

    @property
    def areas(self) -> list[Area]:
        """What it types into for a moment, in a live workbook."""
        return []

    def proved(self, document: Document, edits: Edits) -> Scores:
        """What the plain evaluator makes of a closed workbook, which keeps the work for its commit of these edits."""
        return self.shown(document, edits)

    def shown(self, document: Document, edits: Edits) -> Scores:
        """What a live workbook shows after the edits."""
        return Scores.of(self._setup, dict(zip(self._cells, document.recalculate(edits, self._cells), strict=True)))
