"""RNN_PREDICT, RNN_ACCURACY and RNN_STATES, for a model or sequences that depend on the weights."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from xlrnn.autodiff import primitives
from xlrnn.autodiff.quantity import Node, Quantity, apply, as_number, as_truth, sum_of_products, total
from xlrnn.errors import BadInput
from xlrnn.formula.values import Choice, choose
from xlrnn.messages import tr
from xlrnn.network.block import HEAD, Rows, places
from xlrnn.network.in_formulas.unrolled import Row, largest, unrolled_outputs, unrolled_states
from xlrnn.network.model import Model
from xlrnn.network.worksheet.answers import class_names, read_answers
from xlrnn.network.worksheet.arguments import SequenceRange, read_inputs, read_switch, read_word
from xlrnn.network.worksheet.predicting import LEAST_PROBABILITY, MEASURES, variance


def _require_constant(rows: Rows, name: str, kinds: tuple[type, ...] = (Node, Choice)) -> Rows:
    if any(type(entry) in kinds for row in rows for entry in row):
        cause = tr("these cells must not be weights, or depend on them")
        raise BadInput(name, cause, tr("Choose only the rows of weights"))
    return rows


def _zeroed(rows: Rows, name: str) -> Rows:
    _require_constant(rows, name, (Choice,))
    return [[0.0 if type(entry) is Node else entry for entry in row] for row in rows]


def _read(cells: Rows, sequences: Rows) -> tuple[Model, SequenceRange]:
    """The usual readers check everything, with zeros standing in. Then the nodes are put back."""
    _require_constant(cells[:HEAD], tr("model's settings"))
    model, table = read_inputs(_zeroed(cells, "model"), _zeroed(sequences, "sequences"))
    blocks = places(model.architecture, len(model.weights))
    lines = [row[1 : 1 + block.columns] for block in blocks for row in cells[block.row : block.row + block.rows]]
    model = replace(model, weights=np.fromiter(chain.from_iterable(lines), object).reshape(model.weights.shape))
    found = [
        (case, column, entry)
        for case, row in enumerate(table.rows)
        for column, entry in enumerate(sequences[row])
        if type(entry) is Node
    ]
    if found:
        values = table.sequences.values.astype(object)
        for case, column, entry in found:
            values[case, *divmod(column, model.architecture.inputs)] = as_number(entry)
        table = table._replace(sequences=replace(table.sequences, values=values))
    return model, table


def _beside(table: SequenceRange, results: Iterable[Iterable[Quantity]]) -> Rows:
    lines = dict(zip(table.rows.tolist(), map(list, results), strict=True))
    width = max(map(len, lines.values()))
    return [(lines.get(row, []) + [None] * width)[:width] for row in range(table.height)]


def _is_likeliest(probabilities: Row, index: int) -> Quantity:
    """1 or 0. Of equals, the first wins."""
    own, earlier, later = probabilities[index], probabilities[:index], probabilities[index + 1 :]
    beats_earlier = apply(primitives.GREATER, own, largest(earlier)) if earlier else 1.0
    return beats_earlier * (apply(primitives.AT_LEAST, own, largest(later)) if later else 1.0)


def _cross_entropy(probabilities: Row, index: int) -> Quantity:
    return -apply(primitives.LN, largest([probabilities[index], LEAST_PROBABILITY]))


def _predict(model: Rows, sequences: Rows, probabilities: Rows | bool = False) -> Rows:
    network, table = _read(model, sequences)
    outputs = unrolled_outputs(network.architecture, network.weights, table.sequences)
    if read_switch(probabilities, "probabilities") or network.architecture.target == "number":
        return _beside(table, map(chain.from_iterable, outputs))
    names = class_names(network.architecture, network.labels)

    def label(answer: Row) -> Quantity:
        return choose([as_truth(_is_likeliest(answer, index)) for index in range(len(names) - 1)], names)

    return _beside(table, (map(label, answers) for answers in outputs))


def _accuracy(model: Rows, sequences: Rows, answers: Rows, measure: Rows | str = "accuracy") -> Rows:
    network, table = _read(model, sequences)
    targets, _ = read_answers(_require_constant(answers, "answers"), table, network.architecture, network.labels)
    as_loss = read_word(measure, "measure", MEASURES) == "loss"
    outputs = unrolled_outputs(network.architecture, network.weights, table.sequences)
    pairs = [pair for case in zip(outputs, targets.tolist(), strict=True) for pair in zip(*case, strict=False)]
    if network.architecture.target == "class":
        score = _cross_entropy if as_loss else _is_likeliest
        scores = [score(answer, right) for answer, right in pairs if right >= 0]
        return [[total(scores) / float(len(scores))]]
    errors = [output - wanted for pair in pairs for output, wanted in zip(*pair, strict=True) if wanted == wanted]
    loss = sum_of_products((error, error) for error in errors) / float(len(errors))
    return [[loss if as_loss else 1.0 - loss / variance(targets)]]


def _states(model: Rows, sequences: Rows) -> Rows:
    network, table = _read(model, sequences)
    states = unrolled_states(network.architecture, network.weights, table.sequences)
    return _beside(table, map(chain.from_iterable, states))


UNROLLED: dict[str, Callable[..., Rows]] = {"RNN_PREDICT": _predict, "RNN_ACCURACY": _accuracy, "RNN_STATES": _states}
