"""Attention: asked about one of three boxes, the network learns where to look."""

from itertools import product
from pathlib import Path

from xlrnn.examples.parts.lesson import LEFT, TOP, Lesson
from xlrnn.examples.parts.neurons import one_hot, sigmoid, softmax
from xlrnn.messages import tr

_BOXES = ["A", "B", "C"]
_TRAINING, _TEST = 18, 6


def build(path: Path) -> None:
    fillings = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1], [0, 0, 0], [1, 1, 1], [1, 1, 0], [1, 0, 1]]
    cases = list(product(fillings, range(len(_BOXES))))
    note = tr("Is there a ball (1) in the box that is asked about? The question is a query, and each box has a key.")
    lesson = Lesson(path, tr("Attention: learning where to look"), note, training=_TRAINING, test=_TEST)
    queries = lesson.weights(TOP, LEFT + 12, tr("A query for each question"), ["q1", "q2"], _BOXES, bias=False)
    keys = lesson.weights(TOP + 5, LEFT + 12, tr("A key for each box"), _BOXES, ["k1", "k2"], bias=False)
    into_output = lesson.weights(TOP + 11, LEFT + 12, tr("Output"), ["y"], [tr("seen")])

    table = lesson.cases
    balls = table.data(tr("Balls"), _BOXES, [filling for filling, _ in cases])
    asked = table.data(tr("Question"), [tr("Asked")], [[_BOXES[box]] for _, box in cases])
    answer = table.data(tr("Answer"), [tr("Answer")], [[filling[box]] for filling, box in cases])
    question = table.layer(tr("Inputs"), tr("1 for the box asked about"), one_hot(asked, _BOXES), "cell center integer")
    query = table.layer(tr("Query"), tr("weights × question"), queries.products(question))
    scores = table.layer(tr("Match"), tr("the box's key × the query"), keys.products(query))
    shares = {f"→{box}": share for box, share in softmax(scores).items()}
    attention = table.layer(tr("Attention"), tr("softmax: shares that add up to 1"), shares)
    mixed = f"SUMPRODUCT({attention.span()},{balls.span()})"
    seen = table.layer(tr("What it sees"), tr("attention × balls"), {tr("seen"): mixed})
    caption = tr("y = sigmoid(weight × seen + bias)")
    output = table.layer(tr("Output"), caption, sigmoid(into_output.weighted_sums(seen)))

    lesson.excerpt(TOP, LEFT, tr("Where it looks"), range(15), balls, asked, attention, seen, output, answer)
    lesson.finish(table.score_yes_or_no(output, answer), rate=1)
