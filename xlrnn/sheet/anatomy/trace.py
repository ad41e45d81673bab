"""The graph of everything that depends on the weights, with each node's value and the cells that show it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from xlrnn.autodiff.graph import CONSTANT, Tables
from xlrnn.autodiff.machine.jit import kernel
from xlrnn.autodiff.probe import Probe, cut_at, slopes_at
from xlrnn.autodiff.quantity import Node
from xlrnn.autodiff.rows import wanted_nodes
from xlrnn.errors import BadInput
from xlrnn.formula.address import Cell
from xlrnn.formula.cells import NODE, TRUTH_NODE
from xlrnn.formula.snapshot import Snapshot
from xlrnn.sheet.problem.compiled import Compiled

Nodes = Sequence[int] | np.ndarray


class Trace:
    """The weights are nodes 0 to len(weights) - 1. Arrays have one further row, which CONSTANT (-1) picks."""

    def __init__(
        self,
        snapshot: Snapshot,
        weights: list[Cell],
        start: np.ndarray,
        loss: Cell | None = None,
        accuracy: Cell | None = None,
    ) -> None:
        self.snapshot, self.weights, self.model = snapshot, weights, Compiled(snapshot, weights)
        self.model.accuracies = [accuracy]
        self.graph, self.evaluator = self.model.graph, self.model.evaluator
        self.evaluator.compute(self.evaluator.reached_by_changes())
        self._scores: dict[Cell, int] = {}
        for cell in filter(None, (loss, accuracy)):  # one that may show text needs further nodes
            with suppress(BadInput):
                self._scores[cell] = self.model.score(cell, "").ids
        cells = self.evaluator.cells
        self._slots = np.flatnonzero((cells.kinds == NODE) | (cells.kinds == TRUTH_NODE))
        self._slot_nodes = cells.numbers[self._slots].astype(np.int64)
        shown_as_text = {cell: node for cell, node in self._scores.items() if self.node(cell) is None}
        self._slots = np.append(self._slots, self.evaluator.slots(list(shown_as_text))).astype(np.int64)
        self._slot_nodes = np.append(self._slot_nodes, list(shown_as_text.values())).astype(np.int64)
        self.size = len(self.graph)
        self.cell_counts = np.bincount(self._slot_nodes, minlength=self.size + 1)
        self.in_cell = self.cell_counts > 0
        self.tables = Tables(*(array.copy() for array in self.graph.tables()))
        self.owners = np.repeat(np.arange(self.size), np.diff(self.tables.starts))  # of each operand
        self.depths = depths_from(self.tables, self.model.inputs)
        probe = Probe(self.graph, self.model.inputs, np.arange(self.size))
        self.values = np.stack([np.append(probe.at(weights), 0.0) for weights in _probes(start)], axis=1)

    def score(self, cell: Cell, role: str) -> int:
        """Of the loss or the accuracy. Raises the reason why it has no node."""
        return self._scores[cell] if cell in self._scores else self.model.score(cell, role).ids

    def node(self, cell: Cell | None) -> int | None:
        """None if the cell is not a number that depends on the weights."""
        content = self.evaluator.value(cell) if cell else None
        return content.ids if type(content) is Node else None

    def holders(self, nodes: Nodes) -> list[tuple[Cell, int]]:
        """Every cell that shows one of these nodes."""
        chosen = self.mask(nodes)[self._slot_nodes]
        cells = map(self.evaluator.cells.cell, self._slots[chosen].tolist())
        return list(zip(cells, self._slot_nodes[chosen].tolist(), strict=True))

    def homes(self, nodes: Sequence[int]) -> dict[int, Cell]:
        """For each node, the cell whose formula computes it, as opposed to those that only repeat it."""
        ends = list(nodes)
        for place in range(len(ends)):
            while not self.in_cell[ends[place]] and (onward := self.readers(ends[place])):
                ends[place] = onward[0]
        shown = dict(self.holders(ends))
        homes: dict[int, Cell] = {}
        for cell, node in shown.items():
            if node not in homes or not any(shown.get(read) == node for read in self.evaluator.precedents(cell)):
                homes[node] = cell
        return {node: homes[end] for node, end in zip(nodes, ends, strict=True)}

    def cells_of(self, nodes: Sequence[int]) -> list[Cell]:
        return sorted(set(self.homes(nodes).values()))

    def readers(self, node: int) -> list[int]:
        """Those that some cell rests on: the graph also keeps the leavings of formulas that had to wait."""
        sources, readers = self._wires
        return readers[sources.searchsorted(node) : sources.searchsorted(node + 1)].tolist()

    @cached_property
    def _wires(self) -> tuple[np.ndarray, np.ndarray]:
        places = np.flatnonzero(self.upstream(self._slot_nodes)[self.owners])
        places = places[np.argsort(self.tables.sources[places], kind="stable")]
        return self.tables.sources[places].astype(np.int64), self.owners[places]

    def sources_of(self, node: int) -> list[int]:
        return [operand for operand in self.graph.operands(node) if type(operand) is int]

    def mask(self, nodes: Nodes) -> np.ndarray:
        mask = np.zeros(self.size + 1, bool)
        mask[np.asarray(nodes, np.int64)] = True
        return mask

    def upstream(self, nodes: Nodes, stop: Nodes = ()) -> np.ndarray:
        """A mask of these nodes and all that they rest on, going no further than those in `stop`."""
        ends = np.asarray(nodes, np.int64)
        wanted = wanted_nodes(cut_at(self.tables, stop), ends[ends != CONSTANT], ends[:0])
        return np.append(wanted > 0, False)

    def downstream(self, nodes: Nodes, stop: Nodes = ()) -> np.ndarray:
        """A mask of these nodes and all that rests on them, short of those in `stop`."""
        return depths_from(cut_at(self.tables, stop), nodes) > 0

    def slopes(self, root: int, nodes: Nodes, stop: Nodes = ()) -> np.ndarray:
        """[node, probe]: the slope of `root` by each of `nodes`, while the others and those in `stop` stand still."""
        given = np.unique(np.concatenate([self.model.inputs, nodes, stop]).astype(np.int64))
        return slopes_at(self.graph, root, given, self.values[given].T).T[given.searchsorted(nodes)]


def depths_from(tables: Tables, nodes: Nodes) -> np.ndarray:
    """For each node, how many are on its longest path from these; 0 if it does not rest on them."""
    depths = np.zeros(len(tables.starts), np.int64)
    depths[np.asarray(nodes, np.int64)] = 1
    _find_depths(tables.starts, tables.sources, depths)
    return depths


@kernel
def _find_depths(starts: np.ndarray, sources: np.ndarray, depths: np.ndarray) -> None:
    for node in range(len(starts) - 1):
        for at in range(starts[node], starts[node + 1]):
            if depths[sources[at]]:
                depths[node] = max(depths[node], depths[sources[at]] + 1)


def _probes(own: np.ndarray) -> list[np.ndarray]:
    """The sets of weights that Check looks at, since a mistake can hide at the sheet's own, as it does at all zeros.

    The sheet's own come first. Then some near them, ordinary and large ones, and small ones for large inputs.
    """
    noise = np.random.default_rng(0).normal(size=(5, len(own)))
    nearby = np.where(own == 0, 0.1 * noise[1], own * (0.7 + 0.2 * noise[0]))
    return [own, nearby, 0.6 * noise[2], 1.5 * noise[3], 0.02 * noise[4]]
