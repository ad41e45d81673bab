"""Weights and units that cannot learn: unused, linear, all alike, dead or saturated."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from xlrnn.autodiff import primitives
from xlrnn.autodiff.graph import CONSTANT
from xlrnn.formula.address import Cell
from xlrnn.formula.listing import listed
from xlrnn.messages import tr, tr_later
from xlrnn.sheet.anatomy.layers import RAMPS, Activation, Layers, Neuron
from xlrnn.sheet.anatomy.sums import STEPS
from xlrnn.sheet.anatomy.trace import Trace
from xlrnn.sheet.checks.findings import Finding, Kind

# Past these sums, the slope is below a thousandth of its greatest.
_FLAT_BEYOND = {primitives.LOGISTIC.code: 8.3, primitives.EXP.code: 8.3, primitives.TANH.code: 4.2}
_FEWEST_CASES = 4
_FAR_FROM_FIRING = 2.5  # further than a few weights between -1 and 1 put a sum
_FEW_WEIGHTS = 4  # in a larger sum, an input that is always 0 is a blank pixel or a rare category
_STUCK: dict[Kind, str] = {
    "dead": tr_later(
        "these units are dead: they give the same value in every case, so descent hardly moves their weights, "
        "{weights}. Check their formulas and thresholds, or randomize the weights."
    ),
    "saturated": tr_later(
        "these units are saturated: they lie on the flat end of their curve in every case, so descent hardly moves "
        "their weights, {weights}. Scale large inputs down, or randomize the weights."
    ),
}


def unused_weights(trace: Trace, roots: list[int], score: Cell | None) -> Iterator[Finding]:
    """An empty cell that nothing reads is only the spare corner of a range."""
    unread = [trace.weights[index] for index in np.flatnonzero(~trace.upstream(roots)[: len(trace.weights)])]
    if cells := [cell for cell in unread if trace.snapshot.value(cell) is not None]:
        message = tr(
            "these weights never reach {score}. "
            "Look for a formula that reads its neighbour's weights, or for a range that is too short or too long.",
            score=score,
        )
        yield Finding("unused", cells, message)


def silent_inputs(layers: Layers) -> Iterator[Finding]:
    silent: list[int] = []
    for gate in layers.sums:
        if len(gate.weights) <= _FEW_WEIGHTS and len(gate.nodes) >= _FEWEST_CASES:
            felt = (gate.terms["partner"] != CONSTANT) | (gate.terms["number"] != 0)
            silent += np.setdiff1d(gate.weights, gate.terms["weight"][felt]).tolist()
    if silent:
        message = tr("these weights are multiplied by 0 or an empty cell in every case. Check that input.")
        yield Finding("unused", [layers.trace.weights[index] for index in sorted(silent)], message)


def linear_layers(layers: Layers) -> Iterator[Finding]:
    """A narrow one, such as an embedding, is useful as it is, and so is a recurrent one."""
    sizes = layers.sizes
    for units in layers.hidden:
        level = units[0].layer
        onward = [link for link in layers.connections if link.source and link.source.layer == level]
        narrow = sizes[level] < min(sizes[level - 1], sizes[level + 1])
        if onward and not narrow and all(link.linear and not link.recurrent for link in onward):
            message = tr(
                "this hidden layer has no activation function, so the network can learn no more than it could "
                "without the layer. Put each sum inside one, such as 1/(1+EXP(-sum)), TANH(sum) or MAX(0,sum)."
            )
            nodes = [node for unit in units for gate in unit.sums for node in gate.nodes]
            yield Finding("activation", layers.trace.cells_of(nodes), message)


def identical_units(layers: Layers) -> Iterator[Finding]:
    """Descent treats such units alike for ever. Empty cells are a network not yet begun, and steps know no descent."""
    trace = layers.trace
    stepped = {one.gate for one in layers.activations if one.operation in STEPS and _is_switch(trace, one.nodes[0])}
    alike: list[int] = []
    for units in layers.hidden:
        weights = [weight for unit in units for gate in unit.sums for weight in gate.weights]
        typed = any(trace.snapshot.value(trace.weights[weight]) is not None for weight in weights)
        if typed and units[0].sums[0] not in stepped and _all_alike(layers, units):
            alike += weights
    if alike:
        message = tr(
            "all the hidden units of a layer start with the same weights, so descent changes them alike and they act "
            "as one. Randomize the weights."
        )
        yield Finding("identical", [trace.weights[weight] for weight in sorted(alike)], message)


def _all_alike(layers: Layers, units: list[Neuron]) -> bool:
    wiring: dict[Neuron | None, list[tuple[str, Neuron | None, float]]] = defaultdict(list)
    for link in layers.connections:
        value = layers.trace.values.item(link.weight, 0)
        wiring[link.target].append(("from", link.source, value))
        if not link.recurrent:
            wiring[link.source].append(("to", link.target, value))
    return len({frozenset(wiring[unit]) for unit in units}) == 1


def stuck_units(layers: Layers) -> Iterator[Finding]:
    """At the sheet's own weights."""
    trace = layers.trace
    hidden = {gate for units in layers.hidden for unit in units for gate in unit.sums}
    stuck: dict[Kind, list[Activation]] = defaultdict(list)
    for one in layers.activations:
        # Outside a hidden layer, EXP may be a softmax or a growth curve, and MAX a guard.
        squashes = one.operation in (primitives.LOGISTIC.code, primitives.TANH.code)
        if len(one.nodes) < _FEWEST_CASES or not (squashes or one.gate in hidden):
            continue
        if one.operation in _FLAT_BEYOND:
            if (abs(_operand(trace, one.nodes, 0)) > _FLAT_BEYOND[one.operation]).all():
                stuck["saturated"].append(one)
        elif _is_dead(trace, one.nodes):
            stuck["dead"].append(one)
    for kind, found in stuck.items():
        weights = listed(trace.weights[index] for one in found for index in one.gate.weights)
        cells = trace.cells_of([node for one in found for node in one.nodes])
        yield Finding(kind, cells, tr(_STUCK[kind], weights=weights))


def _is_dead(trace: Trace, nodes: list[int]) -> bool:
    """Random weights often leave a unit just short of firing. One that is far from it was set so, or has died."""
    margins = _operand(trace, nodes, 0) - _operand(trace, nodes, 1)
    if not abs(margins).min() > max(2 * np.ptp(margins), _FAR_FROM_FIRING):
        return False
    node = nodes[0]
    value = trace.values[node, 0]
    if trace.tables.operations[node] in RAMPS:
        return any(type(operand) is float and operand == value for operand in trace.graph.operands(node))
    # IF(sum > 0, sum, 0) is alive while its test is always true; IF(sum > 0, 1, 0) is not.
    taken = [branches[0 if value else 1] for branches in _branches(trace, node)]
    return all(type(branch) is float for branch in taken) if taken else value == 0 or _is_switch(trace, node)


def _is_switch(trace: Trace, step: int) -> bool:
    """Whether a comparison only chooses between two numbers, and lets none of the sum through as a ReLU does."""
    if choices := _branches(trace, step):
        return all(type(branch) is float for branches in choices for branch in branches)
    compared = set(trace.sources_of(step))
    return all(compared.isdisjoint(trace.sources_of(reader)) for reader in trace.readers(step))


def _branches(trace: Trace, test: int) -> list[list[int | float]]:
    choices = [reader for reader in trace.readers(test) if trace.tables.operations[reader] == primitives.SELECT.code]
    return [trace.graph.operands(choice)[1:] for choice in choices]


def _operand(trace: Trace, nodes: list[int], which: int) -> np.ndarray:
    _, starts, sources, constants = trace.tables
    places = starts[nodes] + which
    return np.where(sources[places] == CONSTANT, constants[places], trace.values[sources[places], 0])
