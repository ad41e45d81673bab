"""Takes a loss apart into its cases, so that some can be held out."""

import math
from collections import defaultdict

import numpy as np

from xlrnn.autodiff.graph import Graph, Tables
from xlrnn.autodiff.intervals import Intervals
from xlrnn.autodiff.primitives import EXP, INPUT, LN
from xlrnn.autodiff.quantity import Node, Quantity, apply, sum_of_products
from xlrnn.autodiff.rows import find_stages, wanted_nodes
from xlrnn.autodiff.verdicts import terms
from xlrnn.optimize import tuning
from xlrnn.sheet.anatomy.trace import depths_from

_EVERY_CASE = -1  # in place of a case's number, for a penalty on the weights themselves


class LossCases:
    """A case is a row of the sheet. In one long chain it is a step, and the cases are numbered in order of time."""

    def __init__(self, graph: Graph, loss: int) -> None:
        intervals = Intervals(graph)
        self._graph, self._terms = graph, terms(graph, loss, intervals, of_loss=True)
        self._bounded = np.isfinite([intervals.of(term.node) for term in self._terms]).all()
        tables, nodes = graph.tables(), np.array([term.node for term in self._terms], int)
        wanted = wanted_nodes(tables, nodes, nodes)
        rows = _row_numbers(tables, wanted)[nodes]
        sources, counts = tables.operand_places(nodes)
        reads_a_formula = np.diff(tables.starts)[tables.sources[sources]] * (tables.sources[sources] >= 0)
        is_case = (rows >= 0) | (np.bincount(np.repeat(np.arange(len(nodes)), counts), reads_a_formula, len(nodes)) > 0)

        keys, self.in_time = np.where(rows >= 0, rows, len(wanted) + nodes), False
        if 2 * np.count_nonzero(rows >= 0) < np.count_nonzero(is_case):
            depths = depths_from(tables, np.flatnonzero(tables.operations == INPUT))[nodes]
            self.in_time = len(np.unique(depths[is_case])) > np.sqrt(np.count_nonzero(is_case))
            keys = depths if self.in_time else keys
        distinct, numbers = np.unique(keys[is_case], return_inverse=True)
        self.count, self._case_of = len(distinct), np.full(len(nodes), _EVERY_CASE)
        self._case_of[is_case] = numbers

    def mean(self, cases: np.ndarray, untrained: float | None = None) -> Quantity:
        """The loss of these cases, weighted to stand for them all. A root or rounding of the whole is left out.

        Given the loss of an `untrained` network, it allows for wrong labels.
        """
        parts = defaultdict(list)
        for case, (node, factor) in zip(self._case_of.tolist(), self._terms, strict=True):
            parts[case].append((Node(self._graph, node), factor))
        losses = [sum_of_products(parts[case]) * self.count for case in cases.tolist()]
        if untrained and not self._bounded:  # the squared error of a sigmoid levels off by itself
            losses = [_forgiving(loss, untrained / math.log(2)) for loss in losses]
        return sum_of_products([*((loss, 1 / len(cases)) for loss in losses), *parts[_EVERY_CASE]])


def _forgiving(loss: Quantity, nat: float) -> Quantity:
    """As a cross-entropy would be if some labels were wrong: it levels off, so that no case can bend the network."""
    likelihood = apply(EXP, loss * (-1 / nat))
    return apply(LN, likelihood * (1 - 2 * tuning.WRONG_LABELS) + tuning.WRONG_LABELS) * -nat


def _row_numbers(tables: Tables, wanted: np.ndarray) -> np.ndarray:
    """For each node, the first node of its row, or -1."""
    rows = np.full(len(wanted), -1)
    for stage in find_stages(tables, wanted):
        for members in stage.groups:
            rows[members] = members[:, :1]
    return rows
