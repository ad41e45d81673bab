"""Cases that give the network the same inputs and ask for different answers.

No layout is assumed. An output is a node that uses weights, when nothing after it does. Two outputs have the same
inputs if the same operations on the same numbers lead to them; the answers are the numbers that come after.
"""

from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from xlrnn.autodiff.primitives import FIRST_PRIMITIVE
from xlrnn.formula.address import Cell
from xlrnn.formula.listing import listed
from xlrnn.messages import tr
from xlrnn.sheet.anatomy.trace import Trace
from xlrnn.sheet.checks.findings import Finding

_MOST_OUTPUTS = 200  # of one case
_MOST_SETS, _SETS_SHOWN = 1000, 3
Case = frozenset[int]  # its outputs


def conflicting_cases(trace: Trace, root: int) -> list[list[Cell]]:
    """For each set of such cases, a cell of each: the first that shows an output."""
    nodes = [node for node in np.flatnonzero(trace.upstream([root])).tolist() if node >= len(trace.weights)]
    last = _outputs(trace, nodes)
    # Outputs of equal inputs change alike from probe to probe. Most sheets have none such, and are done here.
    changes = (trace.values[list(last), 2:] - trace.values[list(last), 1:2]).astype(np.float32)
    if len(np.unique(changes, axis=0)) == len(last) and np.isfinite(changes).all():
        return []
    prints = _Fingerprints(trace, nodes)
    by_inputs: dict[frozenset[int], dict[Case, Counter]] = defaultdict(dict)
    for case, answers in _answers(trace, nodes, last, prints).items():
        by_inputs[frozenset(prints.of_inputs[output] for output in case)][case] = answers
    sets = [list(cases) for cases in by_inputs.values() if len({frozenset(one.items()) for one in cases.values()}) > 1]
    no_inputs = len(by_inputs) == 1 and sum(map(len, sets)) > 3  # a mean or a cluster centre, fitted to many points
    if not sets or no_inputs:
        return []
    slopes, found = dict(zip(last, trace.slopes(root, list(last))[:, 1:], strict=True)), []
    for cases in sets[:_MOST_SETS]:
        ordered = [sorted(case, key=prints.of_inputs.__getitem__) for case in cases]
        # Formulas that are written differently may still ask for the same answer. Then they pull the same way.
        pulls = np.nan_to_num([sum(n * slopes[output] for n, output in enumerate(case, 1)) for case in ordered])
        if not pulls.any() or not np.allclose(pulls, pulls[0], rtol=1e-6, atol=1e-12 * abs(pulls).max()):
            found.append([min(case) for case in cases])
    cell_of = trace.homes([output for outputs in found for output in outputs])
    return sorted(sorted(cell_of[output] for output in outputs) for outputs in found)


def conflict_finding(sets: list[list[Cell]]) -> Finding:
    message = tr(
        "these outputs come from identical inputs but have different answers, so 100% is impossible: {sets}. "
        "Correct an answer, or add an input that tells the cases apart.",
        sets="; ".join(listed(cells) for cells in sets[:_SETS_SHOWN]),
    )
    return Finding("conflict", list(dict.fromkeys(cell for cells in sets for cell in cells)), message)


class _Fingerprints:
    """Equal for nodes that do the same to the same numbers."""

    def __init__(self, trace: Trace, nodes: list[int]) -> None:
        self.whole = {index: hash(("weight", index)) for index in range(len(trace.weights))}
        self.of_inputs = {}  # leaves out what is merely added, which in `weighted sum - answer` is the answer
        for node in nodes:
            operands, operation = trace.graph.operands(node), trace.graph.operations[node]
            # As text, because Python gives -1.0 and -2.0 one hash.
            parts = [self.whole[part] if type(part) is int else (part + 0.0).hex() for part in operands]
            if operation >= FIRST_PRIMITIVE:
                self.whole[node] = self.of_inputs[node] = hash((operation, *parts))
                continue
            varying, added = 0, 0.0
            for at in range(0, len(operands), 2):
                a, b = operands[at : at + 2]
                if type(a) is float and type(b) is float:
                    added += a * b
                elif not (type(b) is float and b == 0):
                    varying += hash((parts[at], parts[at + 1]))
            self.of_inputs[node], self.whole[node] = varying, hash((varying, added.hex()))


def _outputs(trace: Trace, nodes: list[int]) -> dict[int, frozenset[int]]:
    """With the weights that each uses. Those that no other node shares are a penalty on the weights, not a neuron."""
    sources, in_use = trace.tables.sources, trace.mask(nodes)
    places = np.flatnonzero((sources >= 0) & (sources < len(trace.weights)) & in_use[trace.owners])
    readers, firsts = np.unique(trace.owners[places], return_index=True)
    weights_read = sources[places].tolist()
    spans = pairwise([*firsts.tolist(), len(places)])
    uses = {node: frozenset(weights_read[a:b]) for node, (a, b) in zip(readers.tolist(), spans, strict=True)}
    sharing = Counter(uses.values())
    uses = {node: weights for node, weights in uses.items() if sharing[weights] > 1}
    inner = trace.upstream(trace.tables.sources[trace.mask(list(uses))[trace.owners]])
    return {node: weights for node, weights in uses.items() if not inner[node]}


def _answers(
    trace: Trace, nodes: list[int], outputs: dict[int, frozenset[int]], prints: _Fingerprints
) -> dict[Case, Counter]:
    """What each case hands to the total. A node belongs to one case while it meets no neuron twice."""
    cases: dict[int, Case] = {}
    answers: dict[Case, Counter] = defaultdict(Counter)
    totals: set[int] = set()
    for node in nodes:
        if node in outputs:
            cases[node] = frozenset([node])
            continue
        operands = trace.graph.operands(node)
        read = [(at, part) for at, part in enumerate(operands) if type(part) is int and part in cases]
        case = frozenset().union(*(cases[part] for _, part in read))
        after_total = any(type(part) is int and part in totals for part in operands)
        if after_total or len(case) > _MOST_OUTPUTS or _meets_a_neuron_twice(case, outputs, prints):
            totals.add(node)
            for at, part in read:
                beside = operands[at ^ 1] if trace.graph.operations[node] < FIRST_PRIMITIVE else None
                answers[cases[part]][prints.whole[part], beside if type(beside) is float else None] += 1
        elif case:
            cases[node] = case
    return answers


def _meets_a_neuron_twice(case: Case, outputs: dict[int, frozenset[int]], prints: _Fingerprints) -> bool:
    """A formula that spells out the same neuron in two places is still about one case."""
    return len({prints.whole[output] for output in case}) > len({outputs[output] for output in case})
