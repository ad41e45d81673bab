"""A loss that rewards wrong answers: it has the wrong sign, or adds up errors that can cancel."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from xlrnn.autodiff import primitives
from xlrnn.formula.address import Cell
from xlrnn.messages import tr
from xlrnn.sheet.anatomy.layers import Layers
from xlrnn.sheet.anatomy.trace import Trace
from xlrnn.sheet.anatomy.updates import terms_of
from xlrnn.sheet.checks.findings import Finding
from xlrnn.sheet.setup.labels import ERROR_WORDS, all_labels, mentions
from xlrnn.sheet.setup.roles import Setup

_FEWEST_CASES = 3
# What a prediction may end with. A sum of logarithms or squares, less a number, is a likelihood.
_OUTPUTS = tuple(getattr(primitives, name).code for name in ("LOGISTIC", "TANH", "MAX", "DIVIDE", "SELECT", "EXP"))


class _Summand(NamedTuple):
    form: Literal["difference", "distance", "logarithm", "other"]  # a distance is a square or an absolute value
    node: int
    inside: int  # what it is the distance or logarithm of
    factor: float


def loss_findings(layers: Layers, setup: Setup) -> Iterator[Finding]:
    """Only where the cell surely measures error. A profit or a cost may well be a plain sum of differences."""
    trace = layers.trace
    if setup.loss is None or setup.constraints or setup.loss_target is not None:
        return
    called_error = _called_error(trace, setup.loss)
    summands, squared_total = _summands(trace, layers.root, called_error), False
    if len(summands) == 1 and summands[0].form == "distance":
        summands, squared_total = _summands(trace, summands[0].inside, called_error), True
    forms = {summand.form for summand in summands}
    if len(summands) < _FEWEST_CASES or len(forms) > 1:
        return
    if forms == {"difference"} and not setup.maximize:
        faulty = summands
        message = tr(
            "this loss adds up the errors with their signs, so they cancel, and wrong answers can make it small. "
            "Square each error, as in (output-target)^2."
        )
    else:
        faulty = [] if squared_total else _with_wrong_sign(trace, summands, setup.maximize)
        message = tr(
            "this loss has the wrong sign, so training would move the outputs away from the answers. "
            "A cross-entropy is -(t*LN(y)+(1-t)*LN(1-y)), and a log-likelihood is to be maximised. Check its signs."
        )
    cells = trace.cells_of([summand.node for summand in faulty])
    if cells and (setup.accuracy or layers.hidden or called_error or _called_error(trace, cells[0])):
        yield Finding("loss", list(dict.fromkeys([*cells, setup.loss])), message)


def _called_error(trace: Trace, cell: Cell) -> bool:
    return mentions(all_labels(trace.snapshot, cell), ERROR_WORDS)


def _with_wrong_sign(trace: Trace, summands: list[_Summand], maximize: bool) -> list[_Summand]:
    """A distance should fall, and the logarithm of a probability rise."""
    form = summands[0].form
    wrong = [summand for summand in summands if (summand.factor > 0) == (maximize == (form == "distance"))]
    if form == "distance":
        return wrong if len(wrong) == len(summands) else []
    chances = trace.values[[summand.inside for summand in summands], :2]
    if form != "logarithm" or (chances > 1.001).any():
        return []
    # One half of a cross-entropy can be wrong alone. A ratio of likelihoods has both signs too, but of one output.
    outputs = [_sigmoid_in(trace, summand.inside) for summand in summands]
    one_each = None not in outputs and len(set(outputs)) == len(outputs)
    return wrong if one_each or len(wrong) == len(summands) else []


def _sigmoid_in(trace: Trace, node: int) -> int | None:
    """The y of y or 1-y."""
    parts = trace.sources_of(node) if terms_of(trace, node) else [node]
    return parts[0] if len(parts) == 1 and trace.tables.operations[parts[0]] == primitives.LOGISTIC.code else None


def _summands(trace: Trace, root: int, called_error: bool) -> list[_Summand]:
    """The loss as a weighted sum of terms, past its totals, means and root. A penalty on the weights is left out."""
    factors, waiting, found = defaultdict(float, {root: 1.0}), [-root], []
    while waiting:
        node = -heapq.heappop(waiting)  # the last first, so that its factor is complete
        if _is_difference(trace, node, called_error):
            found.append(_Summand("difference", node, node, factors[node]))
            continue
        for part, factor in _opened(trace, node, is_whole=not waiting and not found):
            if isinstance(part, _Summand):
                found.append(part._replace(factor=factor * factors[node]))
            elif factor:
                if part not in factors:
                    heapq.heappush(waiting, -part)
                factors[part] += factor * factors[node]
    return [summand for summand in found if summand.factor and summand.inside >= len(trace.weights)]


def _opened(trace: Trace, node: int, is_whole: bool) -> Iterator[tuple[int | _Summand, float]]:
    """A node's parts, each with its factor. The square root of the whole loss changes nothing that matters."""
    operation, operands = trace.tables.operations[node], trace.graph.operands(node)
    if terms := terms_of(trace, node):
        for a, b in terms:
            if type(a) is int and type(b) is int:
                yield _Summand("distance" if a == b else "other", node, max(a, b), 1.0), 1.0
            elif type(a) is int or type(b) is int:
                yield (int(a), b) if type(a) is int else (int(b), a)
    elif operation == primitives.DIVIDE.code and type(operands[1]) is float:
        yield int(operands[0]), 1.0 / operands[1]
    elif operation == primitives.SQRT.code and is_whole:
        yield int(operands[0]), 1.0
    elif operation in (primitives.ABS.code, primitives.LN.code):
        is_distance = operation == primitives.ABS.code
        yield _Summand("distance" if is_distance else "logarithm", node, int(operands[0]), 1.0), 1.0
    else:
        yield _Summand("other", node, node, 1.0), 1.0


def _is_difference(trace: Trace, node: int, called_error: bool) -> bool:
    """A prediction, less a number. Under a label such as SSE, any formula is taken for the prediction."""

    def reads_weights(reader: int) -> bool:
        return any(source < len(trace.weights) for source in trace.sources_of(reader))

    terms, parts = terms_of(trace, node), trace.sources_of(node)
    if sum(type(a) is float and type(b) is float for a, b in terms) != 1 or len(set(parts)) < len(parts):
        return False
    if len(terms) > 2:
        return reads_weights(node)
    if len(parts) != 1:
        return False
    if called_error:
        nearby = [parts[0], *trace.sources_of(parts[0])]
        return parts[0] >= len(trace.weights) and not any(_measures(trace, other) for other in nearby)
    return reads_weights(parts[0]) or trace.tables.operations[parts[0]] in _OUTPUTS


def _measures(trace: Trace, node: int) -> bool:
    """Whether it is a logarithm, an absolute value or a square."""
    is_square = any(type(a) is type(b) is int and a == b for a, b in terms_of(trace, node))
    return is_square or trace.tables.operations[node] in (primitives.LN.code, primitives.ABS.code)
