"""A small convolutional network: two filters slide over a picture, and find a bar wherever it lies."""

import random
from itertools import product
from pathlib import Path

from xlrnn.book.styles import INK, PAPER, shading
from xlrnn.examples.parts.cases import ColumnGroup, Computed
from xlrnn.examples.parts.lesson import LEFT, TOP, Lesson
from xlrnn.examples.parts.neurons import WeightBlock, sigmoid, tanh
from xlrnn.messages import tr

_SIDE, _FILTER = 5, 3
_PLACES = _SIDE - _FILTER + 1  # where a filter fits, along one side
_TRAINING, _TEST = 40, 40


def build(path: Path) -> None:
    note = tr("Is the bar upright (1) or lying down (0)? Each filter uses the same nine weights all over the picture.")
    lesson = Lesson(
        path, tr("A small CNN: the same weights, every place"), note, training=_TRAINING, test=_TEST, shown=1
    )
    sheet, table, draw = lesson.sheet, lesson.cases, random.Random(2)
    sheet.put(TOP, LEFT, tr("Your drawing (1 is ink)"), "heading")
    upright_bar = [[int(0 < row < 4 and column == 2) for column in range(_SIDE)] for row in range(_SIDE)]
    drawing = sheet.put_rows(TOP + 1, LEFT, upright_bar, "input center")
    sheet.highlight(drawing, f"{drawing.first.a1}=1", bg_color=INK)

    answers = [case % 2 for case in range(_TRAINING + _TEST)]
    pictures: list[list[float | str]] = [[ink for row in _picture(draw, bool(up)) for ink in row] for up in answers]
    pictures.append([Computed(cell) for cell in drawing.cells()])
    squares = [f"{row}:{column}" for row, column in product(range(1, _SIDE + 1), repeat=2)]
    pixels = table.data(tr("The picture, row after row"), squares, pictures, caption=tr("row:column"))
    table.sheet.widths(pixels.area.left, *[3.3] * len(squares))
    table.sheet.highlight(pixels.area, f"{pixels.area.first.a1}=1", bg_color=INK, font_color=PAPER)
    answer = table.data(tr("Answer"), [tr("Answer")], [[upright] for upright in answers])

    largest = {}
    for index, name in enumerate("AB"):
        top, title = TOP + 6 * index, tr("Filter {name}", name=name)
        weights = lesson.weights(top, LEFT + 6, title, ["1", "2", "3"], ["1", "2", "3"], bias=False)
        caption = tr("tanh(the filter's weights × the nine squares under it)")
        features = table.layer(title, caption, tanh(_convolution(pixels, weights)))
        largest[name] = f"MAX({features.span()})"
        sheet.put(top, LEFT + 13, tr("Where it responds"), "heading")
        shown = [[features.at(table.shown[0], row * _PLACES + at) for at in range(_PLACES)] for row in range(_PLACES)]
        lesson.picture(top + 2, LEFT + 13, shown, shading())
    pooled = table.layer(tr("Max pooling"), tr("each filter's largest response"), largest)
    into_output = lesson.weights(TOP + 12, LEFT + 6, tr("Output"), ["y"], ["A", "B"])
    caption = tr("y = sigmoid(weights × largest + bias)")
    output = table.layer(tr("Output"), caption, sigmoid(into_output.weighted_sums(pooled)))

    lesson.excerpt(TOP + 12, LEFT + 13, tr("For your drawing"), table.shown, pooled, output)
    lesson.finish(table.score_yes_or_no(output, answer), rate=2)


def _picture(draw: random.Random, upright: bool) -> list[list[int]]:
    """A bar of three squares, and one stray square."""
    across, start = draw.randrange(_SIDE), draw.randrange(_PLACES)
    ink = {(along, across) if upright else (across, along) for along in range(start, start + 3)}
    ink.add((draw.randrange(_SIDE), draw.randrange(_SIDE)))
    return [[int((row, column) in ink) for column in range(_SIDE)] for row in range(_SIDE)]


def _convolution(pixels: ColumnGroup, weights: WeightBlock) -> dict[str, str]:
    sums = {}
    for top, left in product(range(_PLACES), repeat=2):
        rows = [
            (pixels.span((top + row) * _SIDE + left, _FILTER), weights.row(row, 0, _FILTER)) for row in range(_FILTER)
        ]
        sums[f"{top + 1}:{left + 1}"] = "+".join(f"SUMPRODUCT({squares},{row})" for squares, row in rows)
    return sums
