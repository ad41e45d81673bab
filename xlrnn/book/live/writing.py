"""Block writes to an open workbook, each made only after checking that its cells are still the ones we read."""

import math
from collections.abc import Iterable

from xlrnn.book.contents import identical, own_formula
from xlrnn.book.history.claim import Claim
from xlrnn.book.live.hosts import Host
from xlrnn.book.live.hosts.base import as_grid
from xlrnn.errors import WorkbookTrouble
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.blocks import array_area, blocks
from xlrnn.formula.snapshot import CellError, Edits, Formula, Value
from xlrnn.messages import tr, tr_later

_LARGEST_SINGLE_READ = 5_000  # below this, one read of the cells between is cheaper than a call for each block
_START_AGAIN = tr_later("Nothing more was written. Start again, or Undo")


class Writer:
    def __init__(self, host: Host, claim: Claim) -> None:
        self._host, self._claim = host, claim
        self._pins: tuple[Area, object] | None = None
        snapshot = claim.snapshot
        self._arrays = list(claim.arrays)
        computed = {cell for array in claim.arrays for cell in array.cells()}
        # What each constant should hold. A write that was cut short may or may not have arrived, so both are allowed.
        self._known = {c: snapshot.value(c) for c in claim.cells if c not in computed and not snapshot.formula(c)}
        self._attempted: dict[Cell, Value] = {}
        self._watched = reading_areas(claim.areas)
        # Excel scatters the rows of a block written across rows that a filter hides.
        self._row_by_row = {sheet for sheet in claim.sheets if host.is_filtered(sheet)}

    def watch(self, pins: Area) -> None:
        self._pins = pins, self._host.formula_texts(pins)

    def write(self, edits: Edits, is_checked: bool = False) -> None:
        """`is_checked` says that nobody else has touched the workbook."""
        edits = self._claim.completed(edits)
        constants, formulas = _by_kind(edits)
        areas = self._blocks(constants)
        if not is_checked:
            self._check_places()
            for area in areas:
                self._host.range(area)  # held before the last check, so that it follows any row inserted after it
            self.check()
        self._claim.written |= edits  # first, as a write that is cut short must be undone too
        for array in [array for array in self._arrays if array.first in edits]:
            self._host.range(array).clear_contents()
            self._arrays.remove(array)
        for area in areas:
            values = {cell: constants[cell] for cell in area.cells()}
            if not all(cell in self._known and identical(self._known[cell], values[cell]) for cell in values):
                self._attempted = values
                _write_block(self._host, area, values)
                self._known |= values
        for filled, formula in formulas.items():
            for member in filled.cells():
                self._known.pop(member, None)
            self._host.write_formula(filled, formula)
            if formula.array:
                self._arrays.append(filled)

    def check(self) -> None:
        """Raises if the user has moved the model's cells, or changed one of ours."""
        shown = read_cells(self._host, self._watched)
        self._check_places()
        for cell, known in self._known.items():
            if shown[cell] != known and not _reads_as(known, shown[cell]):
                if cell not in self._attempted or not _reads_as(self._attempted[cell], shown[cell]):
                    raise _changed(cell)
                self._known[cell] = self._attempted[cell]

    def check_formulas(self) -> None:
        """Before the first write: the formulas that we are about to replace are still there."""
        snapshot = self._claim.snapshot
        for area in self._claim.areas:
            if any(map(snapshot.formula, area.cells())):
                texts = (text for row in as_grid(self._host.formula_texts(area), area) for text in row)
                for cell, text in zip(area.cells(), texts, strict=True):
                    formula = snapshot.formula(cell)
                    # Calc keeps a boolean constant as a number, and saves it as a formula.
                    if formula and formula.text not in ("TRUE()", "FALSE()") and not str(text).startswith(("=", "{")):
                        raise _changed(cell)

    def _check_places(self) -> None:
        if self._pins and self._host.formula_texts(self._pins[0]) != self._pins[1]:
            raise moved(self._claim.snapshot.title)

    def _blocks(self, cells: Iterable[Cell]) -> list[Area]:
        areas = []
        for area in blocks(cells):
            rows = range(area.top, area.bottom + 1)
            areas += [area._replace(top=r, bottom=r) for r in rows] if area.sheet in self._row_by_row else [area]
        return areas


def moved(title: str) -> WorkbookTrouble:
    cause = tr("cells were added, deleted or moved, or a sheet was renamed, while xlrnn was working")
    return WorkbookTrouble(title, cause, tr(_START_AGAIN))


def _changed(cell: Cell) -> WorkbookTrouble:
    return WorkbookTrouble(cell, tr("the cell was changed while xlrnn was working"), tr(_START_AGAIN))


def _write_block(host: Host, area: Area, values: dict[Cell, Value]) -> None:
    flat, width = [values[cell] for cell in area.cells()], area.shape[1]
    host.write(area, [flat[start : start + width] for start in range(0, len(flat), width)])


def _by_kind(edits: Edits) -> tuple[dict[Cell, Value], dict[Area, Formula]]:
    """The constants, and the formulas by the cells that each fills."""
    constants = {cell: content for cell, content in edits.items() if not isinstance(content, Formula)}
    formulas = {cell: own_formula(content, cell) for cell, content in edits.items() if isinstance(content, Formula)}
    return constants, {array_area(cell.sheet, formula): formula for cell, formula in formulas.items()}


def write_unchecked(host: Host, edits: Edits) -> None:
    """For the Undo sheet, which is ours alone."""
    constants, formulas = _by_kind(edits)
    for area in blocks(constants):
        _write_block(host, area, constants)
    for area in blocks([pin.first for pin in formulas]):
        host.write_pins(area, [formulas[cell.area] for cell in area.cells()])


def reading_areas(areas: Iterable[Area]) -> list[Area]:
    """Areas that hold the given ones, in fewer calls."""
    joined: list[Area] = []
    for area in sorted(areas):
        if joined and (last := joined[-1]).sheet == area.sheet:
            left, right = min(last.left, area.left), max(last.right, area.right)
            both = Area(area.sheet, last.top, left, max(last.bottom, area.bottom), right)
            if both.size <= _LARGEST_SINGLE_READ:
                joined[-1] = both
                continue
        joined.append(area)
    return joined


def read_cells(host: Host, areas: Iterable[Area]) -> dict[Cell, Value]:
    shown: dict[Cell, Value] = {}
    for area in areas:
        shown.update(zip(area.cells(), (value for row in host.values(area) for value in row), strict=True))
    return shown


def _reads_as(written: Value, shown: Value) -> bool:
    if isinstance(written, float) and isinstance(shown, float):
        return math.isclose(written, shown, rel_tol=1e-14, abs_tol=1e-300)  # Excel has no subnormal numbers
    return written == shown or (shown is None and (written == "" or isinstance(written, CellError)))
