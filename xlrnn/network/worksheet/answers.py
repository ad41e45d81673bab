"""Reading the answers that go with a range of sequences."""

from collections.abc import Iterable

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.spelling import label_key, tidy
from xlrnn.messages import tr
from xlrnn.network.architecture import Architecture
from xlrnn.network.block import Rows, is_empty, shown, spot
from xlrnn.network.model import Label
from xlrnn.network.worksheet.arguments import Cells, SequenceRange, as_rows, read_numbers, require_no_error


def keys_of(rows: Rows, name: str) -> list[list[str]]:
    """What each label is matched by, whatever its spelling. An empty cell has the empty key."""
    require_no_error(rows, name)
    return [["" if is_empty(cell) else label_key(cell) for cell in cells] for cells in rows]


def distinct_labels(rows: Rows, name: str, sort: bool = True) -> tuple[Label, ...]:
    """In the order in which they first appear; or, if all are numbers, from the smallest."""
    found: dict[str, Label] = {}
    for cells, keys in zip(rows, keys_of(rows, name), strict=True):
        for cell, key in zip(cells, keys, strict=True):
            if key and key not in found:
                found[key] = tidy(cell) if isinstance(cell, str) else cell if isinstance(cell, bool) else float(cell)
    numbers = all(isinstance(label, float) for label in found.values())
    return tuple(sorted(found.values(), key=float) if numbers and sort else found.values())


def positions(keys: list[list[str]], labels: Iterable[Label]) -> np.ndarray:
    """-1 for an empty cell, and -2 for a stranger."""
    known = {label_key(label): index for index, label in enumerate(labels)} | {"": -1}
    return np.array([[known.get(key, -2) for key in row] for row in keys])


def class_names(architecture: Architecture, labels: tuple[Label, ...]) -> tuple[Label, ...]:
    return labels or tuple(float(number) for number in range(1, architecture.outputs + 1))


def read_answers(
    cells: Cells, table: SequenceRange, architecture: Architecture, labels: tuple[Label, ...]
) -> tuple[np.ndarray, tuple[Label, ...]]:
    """Targets for each sequence, and the labels: a model without any takes those of the answers."""
    rows, outputs = as_rows(cells), architecture.outputs
    require_no_error(rows, "answers")
    given_rows = len(cells) if isinstance(cells, list | tuple | np.ndarray) else len(rows)  # empty ones too
    if not len(rows) <= table.height <= max(given_rows, len(rows)):
        cause = tr(
            "there are {answers:,} rows of answers for {rows:,} rows of sequences", answers=len(rows), rows=table.height
        )
        raise BadInput("answers", cause, tr("Give both ranges the same rows, without headings"))
    rows = [*rows, *[[None] * len(rows[0])] * (table.height - len(rows))]
    answers = table.sequences.steps if architecture.every_step else 1
    used = max(max((column for column, cell in enumerate(row, 1) if not is_empty(cell)), default=0) for row in rows)
    if not used:
        raise BadInput("answers", tr("the range is empty"), tr("Give each sequence its answer"))
    as_labels = architecture.target == "class" and used <= answers
    width = answers * (1 if as_labels else outputs)
    if used > width or (len(rows[0]) < width):
        cause = tr("the range has {count} columns where the model needs {needed}", count=len(rows[0]), needed=width)
        if answers > 1:
            raise BadInput("answers", cause, tr("Give one label, or one number for each output, at every step"))
        raise BadInput("answers", cause, tr("Give one label, or one number for each output"))
    rows = [row[:width] for row in rows]
    if as_labels:
        targets, labels = _from_labels(rows, architecture, labels)
    else:
        targets = read_numbers(rows, "answers").reshape(len(rows), answers, outputs)
        targets = _from_one_hot(targets) if architecture.target == "class" else targets
    targets = targets[table.rows]
    targets[~table.sequences.present[:, :answers]] = -1 if architecture.target == "class" else np.nan
    if not (targets >= 0 if architecture.target == "class" else targets == targets).any():
        raise BadInput("answers", tr("no answer stands beside a sequence"), tr("Give both ranges the same rows"))
    return targets, labels


def _from_labels(
    rows: Rows, architecture: Architecture, labels: tuple[Label, ...]
) -> tuple[np.ndarray, tuple[Label, ...]]:
    keys = keys_of(rows, "answers")
    targets = positions(keys, class_names(architecture, labels))
    if (targets == -2).any() and not labels:
        labels = distinct_labels(rows, "answers")
        if len(labels) != architecture.outputs:
            cause = tr(
                "there are {count:,} different answers, and the model has {outputs} outputs",
                count=len(labels),
                outputs=architecture.outputs,
            )
            raise BadInput("answers", cause, tr("Give RNN_INIT the range of answers as its outputs"))
        targets = positions(keys, labels)
    if (targets == -2).any():
        row, column = np.argwhere(targets == -2)[0]
        cause = tr("{value} is not one of the model's labels", value=shown(rows[row][column]))
        raise BadInput(spot("answers", row, column), cause, tr("Correct it, or make a model that has this label"))
    return targets, labels


def _from_one_hot(numbers: np.ndarray) -> np.ndarray:
    empty = np.isnan(numbers).all(axis=2)
    numbers = np.nan_to_num(numbers)
    if (wrong := ~empty & ~(((numbers == 1).sum(axis=2) == 1) & ((numbers != 0).sum(axis=2) == 1))).any():
        cause = tr("an answer in several columns must have one 1, and 0 in the others")
        raise BadInput(spot("answers", np.argwhere(wrong)[0, 0]), cause, tr("Correct it, or give a column of labels"))
    return np.where(empty, -1, numbers.argmax(axis=2))
