"""Overfitting: a roomy network learns the mistakes in its few cases, and does worse on new ones."""

import math
import random
from pathlib import Path

from xlrnn.examples.parts.lesson import LEFT, TOP, Lesson, map_points
from xlrnn.examples.parts.neurons import sigmoid, tanh
from xlrnn.messages import tr

_TRAINING, _TEST = 80, 200
_RADIUS = 0.8  # the circle covers half of the square
_MISLABELLED = range(0, _TRAINING, 8)
_HIDDEN = [f"h{number}" for number in range(1, 9)]


def build(path: Path) -> None:
    draw = random.Random(3)
    points = [[round(draw.uniform(-1, 1), 2) for _ in range(2)] for _ in range(_TRAINING + _TEST)]
    inside = [math.hypot(*point) < _RADIUS for point in points]
    answers = [[int(truth != (case in _MISLABELLED))] for case, truth in enumerate(inside)]
    grid = map_points(-1, 1)

    note = tr("Is the point inside the circle? One training answer in eight is wrong. The test answers are all right.")
    title = tr("Overfitting: when 100% is too good")
    lesson = Lesson(path, title, note, training=_TRAINING, test=_TEST, shown=len(grid))
    into_hidden = lesson.weights(TOP, LEFT, tr("Hidden layer"), _HIDDEN, ["x1", "x2"])
    into_output = lesson.weights(TOP + 13, LEFT, tr("Output"), ["y"], _HIDDEN)

    table = lesson.cases
    inputs = table.data(tr("Inputs"), ["x1", "x2"], points + grid)
    answer = table.data(tr("Answer"), [tr("Answer")], answers)
    hidden = table.layer(
        tr("Hidden layer"), tr("h = tanh(weights × x + bias)"), tanh(into_hidden.weighted_sums(inputs))
    )
    output = table.layer(
        tr("Output"), tr("y = sigmoid(weights × h + bias)"), sigmoid(into_output.weighted_sums(hidden))
    )

    lesson.output_map(TOP, LEFT + 6, output)
    lesson.finish(table.score_yes_or_no(output, answer), rate=0.5, goal=None)
