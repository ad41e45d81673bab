"""One LSTM unit learns to store a marked value, and to hold it through the noise that follows."""

import random
from pathlib import Path

from xlrnn.examples.parts.lesson import LEFT, TOP, Lesson
from xlrnn.examples.parts.neurons import sigmoid, tanh
from xlrnn.messages import tr

_SEQUENCE = 20
_TRAINING, _TEST = 4 * _SEQUENCE, 4 * _SEQUENCE
_MARKED_SHARE = 0.2


def build(path: Path) -> None:
    draw, signals = random.Random(5), []
    answers: list[list[int]] = []
    for step in range(_TRAINING + _TEST):
        value, marked = draw.choice([-1, 1]), step % _SEQUENCE == 0 or draw.random() < _MARKED_SHARE
        signals.append([value, int(marked)])
        answers.append([int(value > 0)] if marked else answers[-1])

    note = tr("The answer is 1 if the last marked value was positive. Unmarked values are noise, however many come.")
    lesson = Lesson(path, tr("LSTM: gates that decide what to remember"), note, training=_TRAINING, test=_TEST)
    names = [tr("value"), tr("mark")]
    units = [tr("forget gate f"), tr("input gate i"), tr("output gate o"), tr("candidate g")]
    into_gates = lesson.weights(TOP, LEFT + 11, tr("Gates"), units, [*names, "h"])
    into_output = lesson.weights(TOP + 7, LEFT + 11, tr("Output"), ["y"], ["h"])

    table = lesson.cases
    inputs = table.data(tr("Inputs"), names, signals)
    keep = table.continuation(tr("Same sequence"), [min(step % _SEQUENCE, 1) for step in range(len(signals))])
    answer = table.data(tr("Answer"), [tr("Answer")], answers)
    cell_above, state_above = table.row_above(4), table.row_above(5)  # they follow the four gates
    f, i, o, g = into_gates.weighted_sums(inputs, state_above, keep.cell()).values()
    caption = tr("sigmoid(weights × inputs + weight × h above + bias); tanh for g")
    gates = table.layer(tr("Gates"), caption, sigmoid({"f": f, "i": i, "o": o}) | tanh({"g": g}))
    kept = f"{gates.cell(0)}*{keep.cell()}*SUM({cell_above})"
    cell = table.layer(
        tr("Cell state"), tr("c = f × c above + i × g"), {"c": f"{kept}+{gates.cell(1)}*{gates.cell(3)}"}
    )
    state = table.layer(tr("Hidden state"), "h = o × tanh(c)", {"h": f"{gates.cell(2)}*TANH({cell.cell()})"})
    output = table.layer(tr("Output"), tr("y = sigmoid(weights × h + bias)"), sigmoid(into_output.weighted_sums(state)))

    lesson.excerpt(TOP, LEFT, tr("The first steps"), range(16), inputs, gates, cell, state, output, answer)
    lesson.finish(table.score_yes_or_no(output, answer), rate=2)
