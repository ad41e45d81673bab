"""The sheet compiled once, with the case's data as inputs of the graph, so that its size is that of one case."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from xlrnn.autodiff.graph import MAX_OPERANDS, Graph
from xlrnn.autodiff.quantity import Node
from xlrnn.autodiff.table_data import DataColumns
from xlrnn.errors import BadInput
from xlrnn.formula.address import Cell
from xlrnn.formula.cells import NUMBER
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.operators import compare
from xlrnn.formula.snapshot import Snapshot, Value
from xlrnn.formula.values import MAX_CASES, Choice, Unknown
from xlrnn.messages import tr, tr_later
from xlrnn.sheet.cases.table import CaseRows, CaseSheet
from xlrnn.sheet.problem.compiled import NotCompilable, require_known

_SAMPLE = 3  # cases in which to see what the network reads
_A_NUMBER = object()
_VARIES = tr_later("different cases use this cell in different ways")
_USE_INPUT_CELLS = tr_later("Give each of the case's inputs a cell of its own, and let the network read those cells")


class SingleCase:
    """The first nodes of `graph` are the weights. `contents` is what stands in the cells in place of the case."""

    def __init__(self, snapshot: Snapshot, weights: list[Cell], data: CaseRows, listed: Sequence[Cell]) -> None:
        """The `listed` cells get a choice among their values: OFFSET and INDIRECT cannot take just any number."""
        self.graph = Graph()
        self.weights = {cell: Node(self.graph, node) for node, cell in enumerate(weights)}
        self.graph.add_inputs(len(weights))
        numbers, kinds = _coded(data, listed)
        self.columns = DataColumns(self.graph.add_inputs(numbers.shape[1]), numbers)
        nodes = [Node(self.graph, node) for node in self.columns.nodes.tolist()]
        self.contents: dict[Cell, object] = dict(zip(data.cells, nodes, strict=False))
        for code, (place, values) in zip(nodes[len(data.cells) :], kinds.items(), strict=True):
            tests = [compare("=", code, float(number)) for number in range(len(values) - 1)]
            options = [nodes[place] if value is _A_NUMBER else value for value in values]
            self.contents[data.cells[place]] = Choice(tests, options) if tests else options[0]
        self._snapshot = snapshot

    def evaluator(self, weights: dict[Cell, object]) -> Evaluator:
        return Evaluator(self._snapshot, weights | self.contents, self.graph)


def one_case(
    snapshot: Snapshot,
    weights: list[Cell],
    cases: CaseRows,
    roots: list[Cell],
    most_operands: int = MAX_OPERANDS,
    draws_anew: bool = False,
) -> tuple[SingleCase, Evaluator]:
    """With an evaluator that has computed `roots`. Raises NotCompilable if the formulas cannot take data as inputs."""
    for data, listed in _ways(snapshot, weights, cases, roots):
        try:
            model = SingleCase(snapshot, weights, data, listed)
            bypassed = set(cases.cells) - set(data.cells)
            model.contents |= {cell: Unknown(cell, tr(_VARIES)) for cell in bypassed}
            evaluator = model.evaluator({**model.weights})
            evaluator.workspace.random_inputs = [] if draws_anew else None
            model.graph.most_operands = most_operands
            for value in evaluator.values(roots):
                require_known(value)
            model.graph.most_operands = MAX_OPERANDS
            return model, evaluator
        except BadInput as obstacle:
            last = obstacle
    raise NotCompilable(last.where, last.cause, tr(_USE_INPUT_CELLS))


def _ways(
    snapshot: Snapshot, weights: list[Cell], cases: CaseRows, roots: list[Cell]
) -> Iterator[tuple[CaseRows, Sequence[Cell]]]:
    if len(cases.cells) > 1 and not cases.drawn:  # a single cell usually picks the case, and is no input itself
        yield cases, ()
    data = _as_read(snapshot, weights, cases, roots)
    yield data, ()
    yield data, cases.cells


def _as_read(snapshot: Snapshot, weights: list[Cell], cases: CaseRows, roots: list[Cell]) -> CaseRows:
    """The cases as the network reads them: all that is looked up or cut out of text is evaluated beforehand."""
    sheet = CaseSheet.with_weights(snapshot, cases, weights)
    read: dict[Cell, None] = {}
    for case in cases.sample(_SAMPLE):
        sheet.showing(case)
        read |= dict.fromkeys(sheet.data_read(roots))
    cells, store = list(read), sheet.evaluator.cells
    slots = sheet.evaluator.slots(cells)
    numbers, others = np.empty((len(cases), len(cells))), {}
    for case in range(len(cases)):
        sheet.compute(case, slots)
        numbers[case] = np.where(store.kinds[slots] == NUMBER, store.numbers[slots], np.nan)
        places = np.flatnonzero(np.isnan(numbers[case]))
        for place, value in zip(places.tolist(), sheet.evaluator.contents(slots[places]), strict=True):
            with cases.blamed(case):
                if type(require_known(value)) in (Node, Choice):
                    raise NotCompilable(cells[place], tr(_VARIES), tr(_USE_INPUT_CELLS))
            others[case, place] = value
    return CaseRows(cells, numbers, cases.names, others)


def _coded(data: CaseRows, listed: Sequence[Cell]) -> tuple[np.ndarray, dict[int, list[object]]]:
    """A cell that does not always hold a number gets a second column, which says which of a few values it holds."""
    has_gaps = np.isnan(data.numbers.min(axis=0))
    places = [at for at, cell in enumerate(data.cells) if has_gaps[at] or cell in listed]
    if not places:
        return data.numbers, {}
    by_place: dict[int, dict[int, Value]] = defaultdict(dict)
    for (case, place), value in data.others.items():
        by_place[place][case] = value
    codes, kinds = np.empty((len(data), len(places))), {}
    for column, place in enumerate(places):
        values: list[object] = (
            data.numbers[:, place].tolist() if data.cells[place] in listed else [_A_NUMBER] * len(data)
        )
        for case in np.flatnonzero(np.isnan(data.numbers[:, place])).tolist():
            values[case] = by_place[place].get(case)
        seen: dict[tuple[type, object], int] = {}  # to a dict, TRUE and 1 are the same
        codes[:, column] = [seen.setdefault((type(value), value), len(seen)) for value in values]
        kinds[place] = [value for _, value in seen]
        if len(seen) > MAX_CASES:
            cause = tr("the network reads this cell, which takes more than {most:,} values", most=MAX_CASES)
            raise NotCompilable(data.cells[place], cause, tr(_USE_INPUT_CELLS))
    return np.hstack([np.nan_to_num(data.numbers), codes]), kinds
