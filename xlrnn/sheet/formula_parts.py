"""The parts of a formula as it is written: its references, names and calls."""

from contextlib import suppress

from xlrnn.formula import tree as trees
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.interpreter import Context, evaluate
from xlrnn.formula.parser import Unreadable
from xlrnn.formula.shapes import Shape
from xlrnn.formula.site import Ref, Site
from xlrnn.formula.values import Failure, Pending, Unsupported


def parts_of(shape: Shape) -> list[trees.Tree]:
    """The whole comes first."""
    return [] if isinstance(shape.tree, Unreadable) else list(trees.walk(shape.tree))


def parts_in(evaluator: Evaluator, cell: Cell) -> list[trees.Tree]:
    """Of the formula that is entered in this cell."""
    shapes, formula = evaluator.shapes, evaluator.snapshot.formula(cell)
    return parts_of(shapes.all[shapes.number(cell.sheet, formula)]) if formula else []


def written_area(reference: trees.Reference, cell: Cell) -> Area:
    """As seen from the cell whose formula it is in."""
    sheet, *edges = reference
    origins = cell.row, cell.column, cell.row, cell.column
    numbers = [index + origin if relative else index for (index, relative), origin in zip(edges, origins, strict=True)]
    return Area(sheet or cell.sheet, *numbers)


def result_of(evaluator: Evaluator, part: trees.Tree, cell: Cell, as_array: bool) -> object:
    """What a part of this cell's formula gives. A reference to one cell is that Cell, and a failure is NaN."""
    with suppress(Unsupported, Failure, Pending):
        found = evaluate(part, Context(Site(evaluator.workspace, *cell), {}, as_array))
        return found.area.first if type(found) is Ref and found.shape == (1, 1) else found
    return float("nan")
