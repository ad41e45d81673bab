"""The formulas between the weights and the cells that score them, as a graph."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

import numpy as np

from xlrnn.autodiff.graph import Graph
from xlrnn.autodiff.quantity import Node, Quantity, as_number
from xlrnn.errors import BadInput
from xlrnn.formula.address import Cell
from xlrnn.formula.cells import NODE, TRUTH_NODE, Mark
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.operators import on_scalars
from xlrnn.formula.snapshot import CellError, Snapshot, Value
from xlrnn.formula.values import Choice, Unknown, is_number, is_truth
from xlrnn.messages import by_door, option, tr
from xlrnn.sheet.setup.verdict_words import counted

Content = TypeVar("Content")


class NotCompilable(BadInput):
    """A formula in use is beyond us, though a spreadsheet can compute it."""


def number_of(evaluator: Evaluator, cell: Cell, role: str) -> Quantity:
    """The cell's number, or the reason why it has none."""
    value = require_known(evaluator.value(cell))
    value = on_scalars(lambda case: as_number(case) if is_number(case) or is_truth(case) else case, value)
    if type(value) is Choice and not all(type(case) in (str, CellError) for case in value.values):
        value = value.map(lambda case: case if is_number(case) else CellError.VALUE)
    if is_number(value):
        return value
    if type(value) is CellError:
        raise _error_complaint(evaluator, cell, role)
    if value is None:
        cause = tr("{role} is empty", role=role)
    elif type(value) is Choice:
        cause = tr("{role} shows text", role=role)
    else:
        cause = tr("{role} shows the text {text!r}", role=role, text=value)
    raise BadInput(cell, cause, tr("Choose the cell whose formula gives the number"))


def accuracy_of(evaluator: Evaluator, cell: Cell, role: str) -> Quantity:
    """As `number_of`, but for verdicts. A choice among texts is one only if some text stands for a right answer."""
    value = evaluator.value(cell)
    is_verdict = type(value) is str or (type(value) is Choice and 1.0 in map(counted, value.values))
    if is_verdict and is_number(number := on_scalars(counted, value)):
        return number
    return number_of(evaluator, cell, role)


def _error_complaint(evaluator: Evaluator, cell: Cell, role: str) -> BadInput:
    origin = error_origin(evaluator, cell, lambda other: type(evaluator.value(other)) is CellError)
    shown = evaluator.value(origin)
    error = shown if type(shown) is CellError else CellError.VALUE
    texts = [read for read in evaluator.precedents(origin, whole=True) if type(evaluator.value(read)) is str]
    if shown is CellError.VALUE and texts:
        where, next_step = texts[0], tr("Put a number there, or take that case out")
        text = evaluator.value(where)
        cause = tr("the cell holds the text {text!r}, so {origin} gives #VALUE!", text=text, origin=origin.a1)
    else:
        where, next_step = origin, tr("Correct that cell")
        cause = tr("the cell gives {error} whatever the weights are", error=error)
    if origin != cell:
        cause = tr("{cause}, and passes it on to {role}, {cell}", cause=cause, role=role, cell=cell)
    return BadInput(where, cause, next_step)


def require_known(value: Content) -> Content:
    if not isinstance(value, Unknown):
        return value
    if value.circular:
        raise BadInput(value.cell, value.cause, tr("Break the circle: a step should read the step before it"))
    next_step = by_door(
        typed=tr(
            "Rewrite it with the functions that xlrnn knows. Only Train, with {live}, can do without",
            live=option("live"),
        ),
        clicked=tr("Rewrite it with the functions that xlrnn knows. Only Train can do without"),
    )
    raise NotCompilable(value.cell, value.cause, value.next_step or next_step)


def error_origin(evaluator: Evaluator, cell: Cell, shows_error: Callable[[Cell], bool]) -> Cell:
    """Follows an error value back to the first cell that shows it."""
    while True:
        reads = (read for whole in (False, True) for read in evaluator.precedents(cell, whole))
        if not (earlier := next(filter(shows_error, reads), None)):
            return cell
        cell = earlier


class Compiled:
    """`inputs` are the nodes of `cells`, which are the first of the graph."""

    accuracies: Collection[Cell | None] = ()  # the cells in which a verdict such as ○ or × counts as 1 or 0

    def __init__(self, snapshot: Snapshot, cells: list[Cell], others: Mapping[Cell, Value] | None = None) -> None:
        self.graph, self.cells = Graph(), cells
        self.inputs = self.graph.add_inputs(len(cells))
        nodes = {cell: Node(self.graph, node) for node, cell in enumerate(cells)}
        self.evaluator = Evaluator(snapshot, {**(others or {}), **nodes}, self.graph)

    def score(self, cell: Cell, role: str, inputs: str | None = None) -> Node:
        """`role` names the cell in a complaint, and `inputs` the cells that it should depend on."""
        node = (accuracy_of if cell in self.accuracies else number_of)(self.evaluator, cell, role)
        inputs = inputs or tr("the weights")
        if type(node) is Node:
            return node
        next_step = tr("Check that {inputs} and this cell belong to the same network", inputs=inputs)
        if self.evaluator.marks(cell) & Mark.CHANGED:
            why = tr("it reads them, but shows {value:g} whatever they are", value=node)
            next_step = tr('Check what it compares: ○ and 〇, or 1 and "1", are not the same')
        elif self.evaluator.precedents(cell):
            why = tr("it never reads them")
        else:
            why = tr("it holds a plain number")
        raise BadInput(
            cell, tr("{role} does not depend on {inputs}: {why}", role=role, inputs=inputs, why=why), next_step
        )

    def live_slots(self) -> tuple[np.ndarray, np.ndarray]:
        """The formula cells computed so far that are numbers depending on the weights, and their nodes."""
        cells = self.evaluator.cells
        slots = np.flatnonzero(((cells.kinds == NODE) | (cells.kinds == TRUTH_NODE)) & self.evaluator.computed)
        return slots, cells.numbers[slots].astype(np.int64)
