"""Functions that make a model or improve one. Effort is limited by work, not by the clock, so results repeat."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.errors import BadInput
from xlrnn.messages import tr, tr_later
from xlrnn.network.architecture import READOUTS, TARGETS, Architecture
from xlrnn.network.block import Rows, to_cells
from xlrnn.network.fused.cells import CELLS
from xlrnn.network.model import Label, Model
from xlrnn.network.sequences import Sequences
from xlrnn.network.worksheet.answers import distinct_labels, read_answers
from xlrnn.network.worksheet.arguments import (
    Cells,
    SequenceRange,
    as_rows,
    read_inputs,
    read_rate,
    read_seed,
    read_whole,
    read_word,
)
from xlrnn.network.worksheet.predicting import pass_work, require_brevity, rnn_accuracy
from xlrnn.optimize.settings import Goal, Reason, Settings

if TYPE_CHECKING:
    from xlrnn.network.objective import NetworkObjective
    from xlrnn.optimize.search import Outcome

_OPTIMIZERS = ("descent", "momentum", "rmsprop", "adam")
_MOST_ITERATIONS = 10_000
_FEW_ITERATIONS = 1000  # where fewer passes than this can be afforded, training uses mini-batches
_BATCH_SIZE = 32
_MOST_NUMBERED_CLASSES = 20
_CONV_DEFAULTS = "mean+max", 3  # a step with its two neighbours, wherever in the sequence they stand
_LONG_CHAIN = 5  # steps, from which the search also guesses recurrent weights, as tasks like parity need
_SECONDS = 30.0  # a guard for a very slow computer


def rnn_init(
    inputs: Cells,
    outputs: Cells,
    hidden: Cells = 8,
    cell: Cells = "rnn",
    layers: Cells = 1,
    readout: Cells = None,
    target: Cells = None,
    seed: Cells = 0,
    window: Cells = None,
) -> Rows:
    """A new model with random weights, as a labelled block of cells.

    inputs: How many numbers there are in one step.
    outputs: How many classes or numbers to predict, or a range of the answers, whose labels become the classes.
    hidden: Units in each layer (8).
    cell: "rnn" (the default), "gru" or "lstm"; or, with no memory, "mlp" or "conv".
    layers: Hidden layers, stacked (1).
    readout: Where the answer is read: "last" (the default), "mean", "max", "mean+max" (for "conv"), or "every" step.
    target: "class" or "number". By default: numbers for one output, decimals, or over 20 different figures.
    seed: Another whole number gives other weights (0).
    window: How many steps the first layer sees at once (1, or 3 for "conv").
    """
    cell = read_word(cell, "cell", CELLS)
    usual_readout, usual_window = _CONV_DEFAULTS if cell == "conv" else ("last", 1)
    rows, kind = as_rows(outputs), None if target is None else read_word(target, "target", TARGETS)
    readout = usual_readout if readout is None else read_word(readout, "readout", READOUTS)
    labels: tuple[Label, ...] = ()
    if len(rows) == len(rows[0]) == 1:
        count = read_whole(outputs, "outputs")
    else:
        labels, count = distinct_labels(rows, "outputs"), len(rows[0])
        figures = [label for label in labels if isinstance(label, float)]
        if kind is None and (len(figures) > _MOST_NUMBERED_CLASSES or any(figure % 1 for figure in figures)):
            kind = "number"
        one_hot = len(rows) > 1 and set(labels) == {0.0, 1.0} and all(list(row).count(1) == 1 for row in rows)
        labels = () if kind == "number" or one_hot else labels
        count = len(labels) or (1 if readout == "every" and not one_hot else count)
    kind = kind or ("class" if count > 1 or labels else "number")
    if kind == "class" and count < 2:
        raise BadInput("outputs", tr("there is only one class to choose from"), tr("Give at least two"))
    architecture = Architecture(
        read_whole(inputs, "inputs"),
        count,
        cell,
        read_whole(hidden, "hidden"),
        read_whole(layers, "layers"),
        kind,
        readout,
        usual_window if window is None else read_whole(window, "window"),
    )
    weights = architecture.random_weights(np.random.default_rng(read_seed(seed)))
    return to_cells(Model(architecture, weights[None], labels))


def _read(model: Cells, sequences: Cells, answers: Cells) -> tuple[Model, SequenceRange, np.ndarray, float]:
    """The model with its labels, the sequences, their targets, and the multiply-adds that one iteration takes."""
    model, table = read_inputs(model, sequences)
    targets, labels = read_answers(answers, table, model.architecture, model.labels)
    work = 3 * pass_work(model, table) + costs.WEIGHT_UPDATE_FROM_PYTHON * model.weights.size
    require_brevity(work)
    return replace(model, labels=labels), table, targets, work


def _objective(model: Model, table: SequenceRange, targets: np.ndarray) -> "NetworkObjective":
    from xlrnn.network.objective import NetworkObjective

    architecture = model.architecture
    return NetworkObjective(architecture, architecture.frames(table.sequences), targets)


def _with(model: Model, weights: np.ndarray, where: str, next_step: str) -> Model:
    if not (np.abs(weights) < 1e100).all():
        raise BadInput(where, tr("the numbers grew too large to compute with"), next_step)
    return replace(model, weights=weights)


def rnn_gradient(model: Cells, sequences: Cells, answers: Cells) -> Rows:
    """The slope of the loss for every weight, by backpropagation through time, laid out like the model.

    model: A model, from its 'xlrnn model' cell to its last weight.
    sequences: A row for each sequence, with its steps side by side.
    answers: A row for each sequence: its label, a 1 among 0s, or the numbers to predict.
    """
    model, table, targets, _ = _read(model, sequences, answers)
    gradient = _objective(model, table, targets).evaluate(model.weights).gradient
    block = to_cells(_with(model, gradient, "model", tr("Use smaller weights or answers")))
    block[0][0] = "xlrnn gradient"  # so that it cannot be mistaken for a model
    return block


def rnn_step(
    model: Cells,
    sequences: Cells,
    answers: Cells,
    iterations: Cells = 1,
    rate: Cells = None,
    optimizer: Cells = "descent",
) -> Rows:
    """The model after some iterations of backpropagation through time, each on all the sequences.

    model: The model to start from.
    sequences: A row for each sequence, with its steps side by side.
    answers: A row for each sequence: its label, a 1 among 0s, or the numbers to predict.
    iterations: How many (1).
    rate: The learning rate (0.1 for plain descent).
    optimizer: "descent" (the default), "momentum", "rmsprop" or "adam".
    """
    from xlrnn.network.objective import FusedDescent

    model, table, targets, work = _read(model, sequences, answers)
    count = read_whole(iterations, "iterations", 0, min(int(costs.WORKSHEET_CALL / work), 1_000_000))
    rate = None if rate is None else read_rate(rate)
    objective, rule = _objective(model, table, targets), read_word(optimizer, "optimizer", _OPTIMIZERS)
    descents = [FusedDescent(objective, member, rule, rate) for member in model.weights]
    together = max(1, 100_000 // objective.cases)
    for descent in descents:
        for done in range(0, count, together):
            descent.run(np.tile(objective.runner.cases, min(together, count - done)), objective.cases)
    weights = np.concatenate([descent.weights for descent in descents])
    return to_cells(_with(model, weights, "rate", tr("Use a smaller rate")))


def rnn_train(
    model: Cells, sequences: Cells, answers: Cells, iterations: Cells = _MOST_ITERATIONS, seed: Cells = 0
) -> Rows:
    """The model trained until it gets every answer right, or until a limit. Its top row says which.

    model: The model to start from. Other starts are tried beside it, and the best is kept.
    sequences: A row for each sequence, with its steps side by side.
    answers: A row for each sequence: its label, a 1 among 0s, or the numbers to predict.
    iterations: The most to spend (10,000, or what takes a few seconds).
    seed: Another whole number tries other starts (0).
    """
    start, table, targets, work = _read(model, sequences, answers)
    passes = costs.WORKSHEET_CALL / 2 / work
    settings = Settings(seed=read_seed(seed), time_limit=_SECONDS / len(start.weights))
    if passes < _FEW_ITERATIONS and len(targets) > _BATCH_SIZE:
        batch_work = 2 * work * _BATCH_SIZE / len(targets) + costs.WEIGHT_UPDATE_FROM_PYTHON * start.weights.size
        passes = costs.WORKSHEET_CALL / 2 / batch_work
        settings = replace(settings, optimizer="adam", learning_rate=0.01, batch_size=_BATCH_SIZE)
    limit = min(read_whole(iterations, "iterations", 0), int(passes), 2 * _MOST_ITERATIONS)
    outcomes = _search(start, table, targets, replace(settings, max_iterations=limit))
    trained = _with(start, np.array([outcome.weights for outcome in outcomes]), "model", tr("Start from RNN_INIT"))
    spent, reason = max((outcome.iterations, outcome.reason) for outcome in outcomes)
    classes = start.architecture.target == "class"
    [[score]] = rnn_accuracy(trained, sequences, answers, "accuracy" if classes else "loss")
    figure = tr("Loss {loss:.4g}", loss=score)
    if classes:
        figure = tr("{percent:g}% right", percent=np.floor(1000 * score) / 10)
    endings = {
        Reason.REACHED: tr_later("{score} after {count:,} iterations"),
        Reason.BEST_POSSIBLE: tr_later("{score} after {count:,} iterations, the most that is possible"),
        Reason.MAX_ITERATIONS: tr_later("{score} after {count:,} iterations, the limit"),
        Reason.TIME_LIMIT: tr_later("{score} after {count:,} iterations, when time ran out"),
    }
    stalled = tr_later("{score} after {count:,} iterations, and no longer improving")
    note = tr(endings.get(reason, stalled), score=figure, count=spent)
    return to_cells(trained, note)


def _search(model: Model, table: SequenceRange, targets: np.ndarray, settings: Settings) -> list["Outcome"]:
    """Each member is trained in standard units, so that incomes can stand beside ages."""
    from xlrnn.network.objective import NetworkObjective, answer_table
    from xlrnn.network.scaling import Scaling
    from xlrnn.optimize.search import search

    frames = model.architecture.frames(table.sequences)
    flat = replace(model.architecture, inputs=frames.inputs, window=1, stride=1)  # the same weights
    scaling = Scaling(flat, frames, answer_table(flat, frames, targets), sharpen=0.0)
    objective = NetworkObjective(flat, scaling.frames, scaling.targets)
    if flat.cell == "rnn" and not flat.every_step and frames.steps >= _LONG_CHAIN:
        objective.recurrent = np.arange(flat.size) < flat.size - (len(flat.pools) * flat.hidden + 1) * flat.outputs
    goal = Goal(_best_possible(frames, targets)) if flat.target == "class" else None
    outcomes = []
    for member in model.weights:
        # Fresh weights suit standard units as they are, and trained ones once converted.
        starts = np.array([scaling.scaled(flat, member), member])
        start = starts[np.argsort(objective.evaluate(starts).loss)[0]]
        outcome = search(objective, start, settings, goal)
        if outcome.reason == Reason.REACHED and not settings.automatic:  # plain Adam stops at a bare 100%
            left = (settings.max_iterations or 0) - outcome.iterations
            finishing = replace(settings, optimizer="auto", learning_rate=None, max_iterations=left)
            finished = search(objective, outcome.weights, finishing, goal)
            outcome = finished._replace(iterations=outcome.iterations + finished.iterations)
        if outcome.reason == Reason.REACHED and goal and goal.value < 1:
            outcome = outcome._replace(reason=Reason.BEST_POSSIBLE)
        weights = member if outcome.weights is None else scaling.unscaled(flat, outcome.weights)
        outcomes.append(outcome._replace(weights=weights))
    return outcomes


def _best_possible(frames: Sequences, classes: np.ndarray) -> float:
    """Answers that follow the very same steps can only be given one class."""
    tallies: dict[int, Counter[int]] = defaultdict(Counter)
    for steps, length, answers in zip(frames.values, frames.lengths, classes.tolist(), strict=True):
        pasts = list(accumulate((hash(step.tobytes()) for step in steps[:length]), lambda *both: hash(both)))
        for past, answer in zip(pasts if answers[1:] else pasts[-1:], answers, strict=False):
            tallies[past][answer] += int(answer >= 0)
    return sum(max(tally.values()) for tally in tallies.values()) / int((classes >= 0).sum())
