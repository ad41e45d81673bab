"""XOR: the smallest problem that needs a hidden layer."""

from pathlib import Path

from xlrnn.examples.parts.lesson import LEFT, LOWER, RIGHT, TOP, Lesson, map_points
from xlrnn.examples.parts.neurons import WeightBlock, sigmoid
from xlrnn.messages import tr

_CASES = [[0, 0], [0, 1], [1, 0], [1, 1]]
_INPUTS, _HIDDEN = ["x1", "x2"], ["h1", "h2"]


def build(path: Path) -> None:
    points = map_points(0, 1)
    note = tr("The answer is 1 when exactly one input is 1. No straight line can part those cases from the others.")
    lesson = Lesson(path, tr("XOR: why a network needs a hidden layer"), note, training=4, shown=len(points))
    into_hidden = lesson.weights(TOP, LEFT, tr("Hidden layer"), _HIDDEN, _INPUTS)
    into_output = lesson.weights(TOP + 6, LEFT, tr("Output"), ["y"], _HIDDEN)

    table = lesson.cases
    inputs = table.data(tr("Inputs"), _INPUTS, [*_CASES, *points])
    answer = table.data(tr("Answer"), [tr("Answer")], [[first ^ second] for first, second in _CASES])
    caption = tr("h = sigmoid(weights × x + bias)")
    hidden = table.layer(tr("Hidden layer"), caption, sigmoid(into_hidden.weighted_sums(inputs)))
    output = table.layer(
        tr("Output"), tr("y = sigmoid(weights × h + bias)"), sigmoid(into_output.weighted_sums(hidden))
    )

    lesson.excerpt(TOP + 13, LEFT, tr("The four cases"), table.training, inputs, hidden, output, answer)
    lesson.output_map(TOP, LEFT + 6, output)
    lesson.sheet.put(LOWER, RIGHT, tr("The whole network, as it is now"), "heading")
    equations = [*_equations(into_hidden, _INPUTS), *_equations(into_output, _HIDDEN)]
    for row, equation in enumerate(equations, LOWER + 1):
        lesson.sheet.formula(row, RIGHT, equation, "cell", span=8)
    lesson.finish(table.score_yes_or_no(output, answer), rate=5)


def _equations(weights: WeightBlock, inputs: list[str]) -> list[str]:
    """Formulas whose text is each unit's equation, with the weights as they stand."""
    equations = []
    for unit, name in enumerate(weights.units):
        terms = [
            f'IF({weights.row(unit, index)}<0," − "," + ")&FIXED(ABS({weights.row(unit, index)}),2)&" {signal}"'
            for index, signal in enumerate(inputs)
        ]
        equations.append("&".join([f'"{name} = sigmoid("&FIXED({weights.bias(unit)},2)', *terms, '")"']))
    return equations
