"""Categories as numbers."""

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.messages import tr
from xlrnn.network.block import Rows, shown, spot
from xlrnn.network.worksheet.answers import distinct_labels, keys_of, positions
from xlrnn.network.worksheet.arguments import Cells, as_rows, read_word, require_no_error, require_size


def rnn_encode(values: Cells, categories: Cells = None, style: Cells = "binary") -> Rows:
    """A code for each category, side by side: 001, 010, 011 and so on, or a single 1 among 0s.

    values: A row for each sequence and a column for each step.
    categories: The categories in order: one list, or a column for each step. By default, as they first appear.
    style: "binary" (the default) or "onehot".
    """
    rows = as_rows(values)
    keys, steps = keys_of(rows, "values"), len(rows[0])
    if categories is None:
        listed, name = rows, "values"
        kinds = [set(column) - {""} for column in zip(*keys, strict=True)]
        by_step = len(rows) > 1 and sum(map(len, kinds)) == len(set().union(*kinds))  # no column shares a category
    else:
        listed, name = as_rows(categories), "categories"
        require_no_error(listed, name)
        by_step = len(listed) > 1 and len(listed[0]) == steps
    parts = [[[row[step]] for row in listed] for step in range(steps)] if by_step else [listed]
    lists = [distinct_labels(part, name, sort=categories is None) for part in parts]
    if by_step:
        found = np.hstack([positions([[row[step]] for row in keys], own) for step, own in enumerate(lists)])
    else:
        found = positions(keys, lists[0])
    if (found == -2).any():
        row, column = np.argwhere(found == -2)[0]
        cause = tr("{value} is not among the categories", value=shown(rows[row][column]))
        raise BadInput(spot("values", row, column), cause, tr("Correct it, or add it to the list"))
    most, binary = max(1, *map(len, lists)), read_word(style, "style", ("binary", "onehot", "one-hot")) == "binary"
    width = most.bit_length() if binary else most
    require_size(len(rows), steps * width, "values")
    found = found[:, :, None]
    codes = (found + 1) >> np.arange(width)[::-1] & 1 if binary else found == np.arange(width)
    return np.where(found < 0, np.array(None), codes.astype(float)).reshape(len(rows), -1).tolist()
