"""A sheet's network as a textbook draws it: units in layers, and the weight on each connection."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from xlrnn.autodiff import primitives
from xlrnn.autodiff.graph import CONSTANT
from xlrnn.autodiff.primitives import FIRST_PRIMITIVE
from xlrnn.sheet.anatomy.sums import STEPS, WeightedSum, weighted_sums
from xlrnn.sheet.anatomy.trace import Trace
from xlrnn.sheet.anatomy.updates import rounds_of_updates

RAMPS = primitives.MAX.code, primitives.MIN.code
_ACTIVATIONS = *STEPS, *RAMPS, primitives.LOGISTIC.code, primitives.EXP.code, primitives.TANH.code


@dataclass(eq=False)
class Neuron:
    layer: int  # the inputs are layer 0
    index: int
    sums: list[WeightedSum] = field(default_factory=list)  # an input has none; an LSTM's unit has one for each gate


class Connection(NamedTuple):
    weight: int
    source: Neuron | None  # None for a bias or threshold
    target: Neuron
    gate: WeightedSum
    mixed_with: frozenset[Neuron] = frozenset()  # other units that shape what it takes, as attention's queries do
    linear: bool = False  # it takes its source's weighted sum with no activation between

    @property
    def recurrent(self) -> bool:
        return self.source is not None and self.source.layer >= self.target.layer


class Activation(NamedTuple):
    operation: int
    gate: WeightedSum
    nodes: list[int]


class _Feed(NamedTuple):
    """What a signal, a node that gets multiplied by weights, is made from."""

    sums: frozenset[WeightedSum]
    linear: bool


class Layers:
    """Of the formulas between the weights and `root`. A unit that is reused, in time or space, counts once."""

    def __init__(self, trace: Trace, root: int) -> None:
        self.trace, self.root = trace, root
        # Past a sheet's own update formulas lies another copy of the network.
        updates = [update.node for first in rounds_of_updates(trace, 1, share=0.5) for update in first]
        self.used = trace.upstream([root], updates) & ~trace.mask(updates)
        self.sums, self.sum_of = weighted_sums(trace, self.used)
        self._signal = cache(self._find_signal)
        signals = {gate: self._signals(gate.terms) for gate in self.sums}
        self.units: list[list[Neuron]] = [[], *self._in_layers(signals)]
        self._unit_of = {gate: unit for layer in self.units for unit in layer for gate in unit.sums}
        self._inputs: dict[tuple[int, int], Neuron] = {}
        distinct = {signal.sums for own in signals.values() for signal in own.values()}
        self._spread = Counter(gate for sums in distinct for gate in sums)
        self.connections = [link for gate in self.sums for link in self._connections(gate, signals[gate])]
        self.units[0] = list(self._inputs.values())

    @property
    def sizes(self) -> list[int]:
        return [len(layer) for layer in self.units]

    @property
    def hidden(self) -> list[list[Neuron]]:
        """One unit alone is no layer: a formula such as a*EXP(b*x) has one."""
        return [layer for layer in self.units[1:-1] if len(layer) > 1]

    def into(self, level: int) -> list[Connection]:
        return [link for link in self.connections if link.target.layer == level]

    @cached_property
    def activations(self) -> list[Activation]:
        """The functions that are applied straight to a weighted sum."""
        operations, starts, sources, _ = self.trace.tables
        nodes = np.flatnonzero(self.used[:-1] & np.isin(operations, _ACTIVATIONS))
        gates = np.maximum(self.sum_of[sources[starts[nodes]]], self.sum_of[sources[starts[nodes + 1] - 1]])
        found = defaultdict(list)
        for node, gate in zip(nodes[gates >= 0].tolist(), gates[gates >= 0].tolist(), strict=True):
            found[operations.item(node), gate].append(node)
        return [Activation(operation, self.sums[gate], own) for (operation, gate), own in found.items()]

    def _signals(self, terms: np.ndarray) -> dict[int, _Feed]:
        """For each weight that multiplies the work of other sums. Its last use counts, as a first step has no past."""
        terms = terms[terms["partner"] >= len(self.trace.weights)]
        partners = dict(zip(terms["weight"].tolist(), terms["partner"].tolist(), strict=True))
        signals = {weight: self._signal(partner) for weight, partner in partners.items()}
        return {weight: signal for weight, signal in signals.items() if signal.sums}

    def _find_signal(self, node: int) -> _Feed:
        sums, linear, stack, seen = set(), True, [node], {node, CONSTANT}
        operations, starts, sources, _ = self.trace.tables
        while stack:
            node = stack.pop()
            if self.sum_of[node] >= 0:
                sums.add(self.sums[self.sum_of[node]])
            elif self.used[node]:
                parts = sources[starts[node] : starts[node + 1]]
                linear = linear and operations[node] < FIRST_PRIMITIVE and (parts[1::2] == CONSTANT).all()
                stack += set(parts.tolist()) - seen
                seen.update(parts.tolist())
        return _Feed(frozenset(sums), bool(linear))

    def _in_layers(self, signals: dict[WeightedSum, dict[int, _Feed]]) -> list[list[Neuron]]:
        """A sum's depth is that of its first use. Sums that together make one recurrent signal are one unit's gates."""
        depths: dict[WeightedSum, int] = {}
        for gate in sorted(self.sums, key=lambda gate: self.trace.depths[gate.nodes[0]]):
            first = set(self._signals(gate.terms[gate.terms["node"] == gate.nodes[0]]).values())
            depths[gate] = 1 + max((depths.get(one, 0) for signal in first for one in signal.sums), default=0)
        gates = {gate: frozenset([gate]) for gate in self.sums}
        for gate, own in signals.items():
            for signal in set(own.values()):
                if max(map(depths.__getitem__, signal.sums)) >= depths[gate]:
                    joined = frozenset[WeightedSum]().union(*map(gates.__getitem__, signal.sums))
                    gates |= dict.fromkeys(joined, joined)
        by_depth = defaultdict(list)
        for group in dict.fromkeys(gates.values()):
            by_depth[min(map(depths.__getitem__, group))].append(sorted(group, key=lambda gate: gate.weights[0]))
        return [
            [Neuron(layer, index, sums) for index, sums in enumerate(by_depth[depth])]
            for layer, depth in enumerate(sorted(by_depth), 1)
        ]

    def _connections(self, gate: WeightedSum, signals: dict[int, _Feed]) -> Iterator[Connection]:
        target = self._unit_of[gate]
        for weight, signal in signals.items():
            # Attention mixes every query and key into each signal, but only one value.
            source = min(signal.sums, key=lambda other: (self._spread[other], other.weights[0]))
            others = frozenset(map(self._unit_of.__getitem__, signal.sums)) - {self._unit_of[source]}
            yield Connection(weight, self._unit_of[source], target, gate, others, signal.linear)
        prints, steady = _fingerprints(gate.terms[~np.isin(gate.terms["weight"], list(signals))])
        # An input that is 1 in every case looks just like the bias, which people write last.
        biases = steady if len(steady) == len(prints) and signals else steady[-1:]
        ranks: Counter[int] = Counter()
        for weight, fingerprint in prints.items():
            if weight in biases:
                yield Connection(weight, None, target, gate)
                continue
            ranks[fingerprint] += 1
            fresh = Neuron(0, len(self._inputs))
            yield Connection(weight, self._inputs.setdefault((fingerprint, ranks[fingerprint]), fresh), target, gate)


def _fingerprints(terms: np.ndarray) -> tuple[dict[int, int], list[int]]:
    """For each weight, a hash of the data that it multiplies; and the weights that only ever multiply 1 or -1."""
    weights, firsts, which, uses = np.unique(terms["weight"], True, True, True)
    sizes = np.where(terms["partner"] == CONSTANT, abs(terms["number"]), 0.0)
    bits = sizes.view(np.uint64)
    hashes = np.zeros(len(weights), np.uint64)
    np.add.at(hashes, which, (bits ^ bits >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15))
    steady = (np.bincount(which, sizes == 1, len(weights)) == uses) & (uses == uses.max(initial=0))
    as_written = np.argsort(firsts)
    return dict(zip(weights.tolist(), hashes.tolist(), strict=True)), weights[as_written][steady[as_written]].tolist()
