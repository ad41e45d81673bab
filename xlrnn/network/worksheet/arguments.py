"""Reading the cells that a function is given. An error value is never taken for a number."""

import inspect
import math
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.snapshot import CellError
from xlrnn.formula.spelling import label_key, read_number
from xlrnn.messages import tr
from xlrnn.network.architecture import Architecture
from xlrnn.network.block import Rows, from_cells, is_empty, shown, spot
from xlrnn.network.fused.cells import CELLS
from xlrnn.network.model import Model
from xlrnn.network.sequences import Sequences
from xlrnn.options import one_of, positive_number, whole_number

MOST_CELLS = 5_000_000
LARGEST_NUMBER = 1e100
_PLAIN = {float, int, bool, type(None)}

Cells = Any  # one value, a column of values, or rows of them


def call_with_cells(function: Callable[..., Rows], values: Sequence[Cells]) -> Rows:
    """As from a formula, where an optional argument that is left empty takes its default."""
    given = zip(inspect.signature(function).parameters.values(), values, strict=False)
    return function(**{one.name: value for one, value in given if one.default is one.empty or not _is_blank(value)})


def _is_blank(cells: Cells) -> bool:
    rows = as_rows(cells)
    return len(rows) == len(rows[0]) == 1 and is_empty(rows[0][0])


def as_rows(cells: Cells) -> Rows:
    """A rectangle, without the empty rows at its end. A flat list is a column."""
    if hasattr(cells, "__array__"):
        array = np.asarray(cells)
        cells = (array.reshape(len(array), -1) if array.ndim > 2 and array.size else array).tolist()
    if not isinstance(cells, list | tuple):
        return [[cells]]
    if not set(map(type, cells)) <= {list, tuple}:
        cells = [np.ravel(np.array(row, object)).tolist() for row in cells]
    widths = set(map(len, cells))
    if not any(widths):
        return [[None]]
    if len(widths) > 1:
        cells = [[*row, *[None] * (max(widths) - len(row))] for row in cells]
    end = len(cells)
    while end > 1 and all(map(is_empty, cells[end - 1])):
        end -= 1
    return cells[:end]


def _refuse_error_value(cell: object, where: str) -> None:
    if isinstance(cell, CellError):
        raise BadInput(where, tr("it holds {error}", error=cell), tr("Mend that cell"))


def require_no_error(rows: Rows, name: str) -> None:
    require_size(len(rows), len(rows[0]), name)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if not (cell is None or isinstance(cell, str | float | int | np.number)):
                _refuse_error_value(cell, spot(name, row, column))
                cause = tr("{value} is not text or a number", value=shown(cell))
                raise BadInput(spot(name, row, column), cause, tr("Mend that cell"))


def require_size(rows: int, columns: int, name: str) -> None:
    if rows * columns > MOST_CELLS or columns > 16_384:
        cause = tr("{rows:,} rows of {columns:,} cells are more than a function can handle", rows=rows, columns=columns)
        raise BadInput(name, cause, tr("Keep within {most:,} cells and 16,384 columns", most=MOST_CELLS))


def read_numbers(cells: Cells, name: str) -> np.ndarray:
    """NaN for an empty cell. TRUE is 1, and text counts only if it spells a number beyond doubt."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f" and cells.ndim > 1 and cells.size:
        numbers = cells.reshape(len(cells), -1).astype(np.float64, copy=False)
        if np.isnan(numbers[-1]).all():
            numbers = numbers[: np.flatnonzero(~np.isnan(numbers).all(axis=1)).max(initial=0) + 1]
    else:
        rows = as_rows(cells)
        flat, width = list(chain.from_iterable(rows)), len(rows[0])
        if not set(map(type, flat)) <= _PLAIN:
            flat = [
                cell if type(cell) in _PLAIN else None if is_empty(cell) else _number(cell, name, *divmod(index, width))
                for index, cell in enumerate(flat)
            ]
        numbers = np.fromiter(flat, np.float64, len(flat)).reshape(-1, width)
    require_size(len(numbers), numbers.shape[1], name)
    if (huge := np.abs(numbers) > LARGEST_NUMBER).any():
        cause = tr("the number is too large to compute with")
        raise BadInput(spot(name, *np.argwhere(huge)[0]), cause, tr("Use a larger unit"))
    return numbers


def _number(cell: object, name: str, row: int, column: int) -> float:
    if isinstance(cell, float | np.number | np.bool_):
        return float(cell)
    _refuse_error_value(cell, spot(name, row, column))
    if isinstance(cell, str):
        readings = {number for mark in ".," if (number := read_number(cell, mark)) is not None}
        if len(readings) == 1:
            return readings.pop()
    next_step = tr("Leave out any headings, enter numbers as numbers, and turn categories into codes with RNN_ENCODE")
    raise BadInput(spot(name, row, column), tr("{value} is not a plain number", value=shown(cell)), next_step)


def _single(cells: Cells, name: str) -> object:
    rows = as_rows(cells)
    if len(rows) > 1 or len(rows[0]) > 1:
        raise BadInput(name, tr("this must be one value, not a range"), tr("Give one cell"))
    _refuse_error_value(rows[0][0], name)
    return rows[0][0]


def _single_number(cells: Cells, name: str) -> object:
    """The number that the cell holds or spells, or else what it holds."""
    value = _single(cells, name)
    number = read_number(value, ".") if isinstance(value, str) else value
    if not isinstance(number, float | int):
        return value
    return int(number) if number % 1 == 0 else number


def read_rate(cells: Cells) -> float:
    rate = _single_number(cells, "rate")
    return 0.0 if rate == 0 else positive_number("rate", rate)


def read_whole(cells: Cells, name: str, least: int = 1, most: int = 1_000_000) -> int:
    return whole_number(name, _single_number(cells, name), least, most)


def read_seed(cells: Cells) -> int:
    return read_whole(cells, "seed", 0, 2**32 - 1)


def read_word(cells: Cells, name: str, allowed: Collection[str]) -> str:
    return one_of(name, label_key(str(_single(cells, name))), allowed)


def read_switch(cells: Cells, name: str) -> bool:
    return read_word(cells, name, ("true", "false", "1", "0")) in ("true", "1")


class SequenceRange(NamedTuple):
    """The sequences in a range."""

    sequences: Sequences
    rows: np.ndarray  # where each stands; an empty row is no sequence
    height: int

    def spread(self, results: np.ndarray) -> Rows:
        """A row of cells beside each row of the range, from an array with one for each sequence. NaN is left empty."""
        results = results.reshape(len(results), -1)
        require_size(self.height, results.shape[1], "sequences")
        if len(results) == self.height and (results == results).all():
            return results.tolist()
        cells = np.full((self.height, results.shape[1]), None)
        cells[self.rows] = np.where(results == results, results, None)  # type: ignore[call-overload]
        return cells.tolist()


def read_inputs(model: Cells | Model, sequences: Cells) -> tuple[Model, SequenceRange]:
    model = model if isinstance(model, Model) else from_cells(as_rows(model))
    return model, _read_sequences(sequences, model.architecture)


def _read_sequences(cells: Cells, architecture: Architecture) -> SequenceRange:
    """A row for each sequence, its steps side by side. Empty cells at the end make it shorter."""
    numbers, inputs = read_numbers(cells, "sequences"), architecture.inputs
    filled = numbers == numbers
    counts = filled.sum(axis=1)
    if not counts.any():
        raise BadInput("sequences", tr("the range is empty"), tr("Give a row of numbers for each sequence"))
    if counts.min() < numbers.shape[1]:
        if (gaps := ~filled & (np.arange(numbers.shape[1]) < counts[:, None])).any():
            cause = tr("an empty cell comes before the end of the sequence")
            raise BadInput(spot("sequences", *np.argwhere(gaps)[0]), cause, tr("Fill it, or close the gap"))
        numbers = np.where(filled, numbers, 0.0)
    if len(ragged := np.flatnonzero(counts % inputs)):
        cause = tr(
            "{count} numbers are not a whole number of steps, of {inputs} inputs each",
            count=counts[ragged[0]],
            inputs=inputs,
        )
        raise BadInput(spot("sequences", ragged[0]), cause, tr("Give every step all of the model's inputs"))
    rows, steps = np.flatnonzero(counts), math.ceil(counts.max() / inputs)
    _require_every_step_read(architecture, steps)
    values = (numbers if counts.all() else numbers[rows])[:, : steps * inputs].reshape(len(rows), steps, inputs)
    return SequenceRange(Sequences(values, counts[rows] // inputs), rows, len(numbers))


def _require_every_step_read(architecture: Architecture, steps: int) -> None:
    """With no memory and no window, an answer at the last step would rest on that step alone."""
    forgets = not CELLS[architecture.cell].recurrent and architecture.window == 1
    if forgets and architecture.readout == "last" and steps > 1:
        cause = tr(
            "'{cell}' has no memory, so it would read only the last of these {steps} steps",
            cell=architecture.cell,
            steps=steps,
        )
        next_step = tr(
            'Give RNN_INIT {count} inputs to read a row as one step, or the read-out "mean", or the cell "rnn"',
            count=steps * architecture.inputs,
        )
        raise BadInput("sequences", cause, next_step)
