"""The weight cells, and the values that they start from."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula import tree as trees
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.blocks import array_areas
from xlrnn.formula.cells import Mark
from xlrnn.formula.coercion import number_in
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.functions.chance import RANDOM_FUNCTIONS
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import tr
from xlrnn.sheet.formula_parts import parts_in

_SCALING_FUNCTIONS = frozenset({"-", "ROUND", "INDEX", "SINGLE", "ANCHORARRAY", "TRANSPOSE"})


class WeightCells(NamedTuple):
    cells: list[Cell]
    start: np.ndarray
    formulas: list[Cell]  # those of the cells that hold a formula for a starting value, such as RAND()


def read_weights(snapshot: Snapshot, areas: Sequence[Area]) -> WeightCells:
    """An empty cell starts at 0. A label among the weights is passed over."""
    cells = [cell for area in areas for cell in area.cells()]
    arrays = [area for area in array_areas(snapshot, {area.sheet for area in areas}) if area.size > 1]
    formulas = [cell for cell in cells if snapshot.formula(cell) or (arrays and any(a.holds(cell) for a in arrays))]
    values = {cell: snapshot.value(cell) for cell in cells}
    if formulas:
        evaluator = Evaluator(snapshot)
        values |= zip(formulas, evaluator.values(formulas), strict=True)
        _require_starting_formulas(evaluator, formulas)
    numbers = {cell: number_in(value) if type(value) is str else value for cell, value in values.items()}
    cells = [cell for cell in cells if numbers[cell] is not None or not str(values[cell] or "").strip()]
    if not cells:
        raise BadInput(areas[0], tr("the weights hold only text"), tr("Select the cells with the numbers to train"))
    start = np.array([numbers[cell] if type(numbers[cell]) is float else 0.0 for cell in cells])
    return WeightCells(cells, start, formulas)


def _require_starting_formulas(evaluator: Evaluator, formulas: list[Cell]) -> None:
    snapshot = evaluator.snapshot

    @cache
    def functions_in(cell: Cell) -> set[str]:
        cells = evaluator.cells
        parts = parts_in(evaluator, cells.cell(cells.anchors.item(cells.slot(*cell))))
        return {getattr(part.function, "name", "") for part in parts if isinstance(part, trees.Call)}

    def only_starts(cell: Cell, references_left: int) -> bool:
        """Random or constant in itself, or a scaled copy of a cell that is random."""
        read = evaluator.precedents(cell)
        random = [other for other in read if evaluator.marks(other) & Mark.RANDOM]
        if not random:
            return not read or bool(functions_in(cell) & RANDOM_FUNCTIONS)
        whole_block = len(random) == len(read) and not snapshot.formula(random[-1])
        copies = (len(random) == 1 or whole_block) and functions_in(cell) <= _SCALING_FUNCTIONS
        return copies and references_left > 0 and only_starts(random[0], references_left - 1)

    for cell in formulas:
        if not only_starts(cell, 4):
            cause = tr("this weight holds a formula of the model's own, which training would overwrite")
            raise BadInput(cell, cause, tr("Choose as weights only the cells that hold plain numbers"))
