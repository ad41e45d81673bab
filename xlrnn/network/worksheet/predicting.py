"""Functions that run a model."""

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.errors import BadInput
from xlrnn.messages import tr
from xlrnn.network.block import Rows
from xlrnn.network.model import Model
from xlrnn.network.worksheet.answers import class_names, read_answers
from xlrnn.network.worksheet.arguments import Cells, SequenceRange, read_inputs, read_switch, read_word, require_size

MEASURES = ("accuracy", "loss")
LEAST_PROBABILITY = 1e-300


def pass_work(model: Model, table: SequenceRange) -> float:
    """Of one forward pass over every sequence."""
    from xlrnn.network.fused.runner import LANES, frame_work

    frames = table.sequences.steps / model.architecture.stride
    return len(model.weights) * max(len(table.sequences), LANES) * frames * frame_work(model.architecture)


def require_brevity(work: float) -> None:
    if work > costs.WORKSHEET_CALL:
        cause = tr(
            "this is {times:.1f} times the work that one call may do while Excel waits",
            times=work / costs.WORKSHEET_CALL,
        )
        raise BadInput("sequences", cause, tr("Split the rows among several formulas, or use a smaller model"))


def _require_room(model: Model, table: SequenceRange, width: int) -> None:
    require_size(table.height, width, "sequences")
    require_brevity(pass_work(model, table))


def _outputs(model: Model, table: SequenceRange) -> np.ndarray:
    """(cases, answers, outputs)"""
    outputs, steps = model.architecture.outputs, table.sequences.steps if model.architecture.every_step else 1
    _require_room(model, table, outputs * steps)
    return model.predict(table.sequences).reshape(-1, steps, outputs)


def rnn_predict(model: Cells, sequences: Cells, probabilities: Cells = False) -> Rows:
    """The model's answer for each sequence.

    model: A model, from its 'xlrnn model' cell to its last weight.
    sequences: A row for each sequence, with its steps side by side. Empty cells at the end make it shorter.
    probabilities: TRUE for the probability of every class, in place of the likeliest one.
    """
    model, table = read_inputs(model, sequences)
    as_numbers = read_switch(probabilities, "probabilities") or model.architecture.target == "number"
    outputs = _outputs(model, table)
    if as_numbers:
        return table.spread(outputs)
    names = np.array([*class_names(model.architecture, model.labels), None], object)
    return table.spread(names[np.where(np.isnan(outputs[:, :, 0]), -1, outputs.argmax(axis=2))])


def rnn_accuracy(model: Cells, sequences: Cells, answers: Cells, measure: Cells = "accuracy") -> Rows:
    """The share of answers that the model gets right (R squared, if they are numbers), or its loss.

    model: A model, from its 'xlrnn model' cell to its last weight.
    sequences: A row for each sequence, with its steps side by side.
    answers: A row for each sequence: its label, a 1 among 0s, or the numbers to predict.
    measure: "accuracy" (the default), or "loss" for the mean cross-entropy or mean squared error.
    """
    model, table = read_inputs(model, sequences)
    targets, _ = read_answers(answers, table, model.architecture, model.labels)
    as_loss, outputs = read_word(measure, "measure", MEASURES) == "loss", _outputs(model, table)
    if model.architecture.target == "class":
        known = targets >= 0
        outputs, targets = outputs[known], targets[known]
        right = np.maximum(outputs[np.arange(len(targets)), targets], LEAST_PROBABILITY)
        return [[float(np.mean(-np.log(right) if as_loss else outputs.argmax(axis=1) == targets))]]
    loss = float(np.nanmean(np.square(outputs - targets)))
    return [[loss if as_loss else 1.0 - loss / variance(targets)]]


def variance(targets: np.ndarray) -> float:
    """The loss of always answering each output's mean."""
    counts = np.maximum((targets == targets).sum(axis=(0, 1)), 1)
    spread = float(np.nanmean(np.square(targets - np.nansum(targets, axis=(0, 1)) / counts)))
    if not spread:
        cause = tr("they are all the same, so R squared has no meaning")
        raise BadInput("answers", cause, tr('Ask for the measure "loss"'))
    return spread


def rnn_states(model: Cells, sequences: Cells) -> Rows:
    """What the network remembers: the top layer's hidden values after each step, side by side.

    model: A model, from its 'xlrnn model' cell to its last weight. Of several members, the first is shown.
    sequences: A row for each sequence, with its steps side by side.
    """
    model, table = read_inputs(model, sequences)
    frames = -(-table.sequences.steps // model.architecture.stride)
    _require_room(model, table, model.architecture.hidden * frames)
    return table.spread(model.states(table.sequences))
