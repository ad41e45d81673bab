"""A table's rows gathered into sequences, still in the user's own units and words."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import is_missing, plain, tidy
from xlrnn.messages import tr
from xlrnn.network.tables.layout import Channel, Layout
from xlrnn.network.tables.table import Column, Table
from xlrnn.network.tables.times import read_times
from xlrnn.phases import ticking

MAX_STEPS = 5000
MAX_ROWS = 500_000  # a training and a test table must fit on one sheet together
MARKS = '.,!?;:()"、。'  # each is a word of its own


@dataclass
class Cases:
    """A line is one row of the table. Sequences follow each other, in `inputs` and in the lines alike."""

    lengths: np.ndarray  # steps in each sequence
    inputs: list[np.ndarray]  # each channel at every step: numbers (NaN if missing), or labels ("" if missing)
    lines: list[tuple[Table, int]]  # the table and index of each line
    blank: list[int] = field(default_factory=list)  # indices of the rows that hold no input at all

    def __len__(self) -> int:
        return len(self.lengths)

    def __add__(self, other: "Cases") -> "Cases":
        inputs = [np.concatenate(pair) for pair in zip(self.inputs, other.inputs, strict=True)]
        return Cases(np.concatenate([self.lengths, other.lengths]), inputs, self.lines + other.lines)

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @property
    def owners(self) -> np.ndarray:
        """The sequence that each step belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def cells(self, name: str) -> list[Value]:
        """A column's cell on each line; None from a table that lacks the column."""
        columns = {table: table.find(name) for table in {table for table, _ in self.lines}}
        return [column.cells[index] if (column := columns[table]) else None for table, index in self.lines]

    def where(self, layout: Layout, channel: Channel, step: int) -> str:
        """`step` counts through all sequences."""
        case = self.owners[step]
        table, index = self.lines[step if layout.id else case]
        column = table.find(channel.columns[min(step - self.starts[case], len(channel.columns) - 1)])
        return column.where(index) if column else table.title


def gather(table: Table, layout: Layout) -> Cases:
    if len(table) > MAX_ROWS:
        cause = tr("the table has more than {count:,} rows", count=MAX_ROWS)
        raise BadInput(table.title, cause, tr("Use a sample of its rows"))
    if layout.id:
        cases = _from_steps(table, layout, table.require(layout.id))
    else:
        cases = _from_text(table, layout) if layout.text else _from_rows(table, layout)
    if not len(cases):
        raise BadInput(table.title, tr('no row has a value under "{name}"', name=layout.columns[0]), tr("Fill it in"))
    if cases.lengths.max() > MAX_STEPS:
        cause = tr(
            "a sequence has {count:,} steps, and the limit is {most:,}", count=cases.lengths.max(), most=MAX_STEPS
        )
        raise BadInput(table.title, cause, tr("Cut it into shorter ones, or make a forecast of one long series"))
    return cases


def tokens(text: str, kind: str) -> list[str]:
    text = plain(text).lower()
    if kind == "words":
        return re.sub(f"[{re.escape(MARKS)}]", r" \g<0> ", text).split()
    return list(re.sub("[\U00010000-\U0010ffff]", "\ufffd\ufffd", text))  # Excel's MID sees two halves of an emoji


def _values(column: Column, channel: Channel) -> np.ndarray:
    return column.numbers if channel.kind == "number" else np.array(column.keys, object)


def is_known(values: np.ndarray) -> np.ndarray:
    return values != "" if values.dtype == object else ~np.isnan(values)


def _from_text(table: Table, layout: Layout) -> Cases:
    channel = layout.channels[0]
    cells = table.require(channel.name).cells
    split = [[] if is_missing(cell) else tokens(tidy(cell), channel.kind) for cell in ticking(cells, 10)]
    steps = np.array([token for line in split for token in line], object)
    return _of_rows(table, np.array(list(map(len, split))), [steps])


def _from_rows(table: Table, layout: Layout) -> Cases:
    grids = [
        np.stack([_values(table.require(name), channel) for name in channel.columns], axis=1)
        for channel in layout.channels
    ]
    filled = np.any([is_known(grid) for grid in grids if grid.shape[1] == layout.width], axis=0)
    lengths = (filled * np.arange(1, layout.width + 1)).max(axis=1)  # blanks at the end make a shorter sequence
    present = np.arange(layout.width) < lengths[:, None]
    return _of_rows(table, lengths, [np.broadcast_to(grid, present.shape)[present] for grid in grids])


def _of_rows(table: Table, lengths: np.ndarray, inputs: list[np.ndarray]) -> Cases:
    lines = [(table, index) for index in np.flatnonzero(lengths).tolist()]
    return Cases(lengths[lengths > 0], inputs, lines, np.flatnonzero(lengths == 0).tolist())


def _from_steps(table: Table, layout: Layout, key: Column) -> Cases:
    owners = group_numbers(key)
    order = table.require(layout.order) if layout.order else None
    times = read_times(order)[0] if order else np.arange(len(table))
    if order and np.isnan(times).any():
        raise BadInput(order.where(int(np.isnan(times).argmax())), tr("the step has no time"), tr("Fill it in"))
    rows = np.lexsort((times, owners))
    inputs = [_values(table.require(channel.name), channel)[rows] for channel in layout.channels]
    return Cases(np.bincount(owners), inputs, [(table, index) for index in rows.tolist()])


def group_numbers(*keys: Column) -> np.ndarray:
    """Each row's group, by its labels in all of these columns."""
    for key in keys:
        if not key.keys[0]:
            raise BadInput(key.where(0), tr("the first row has no id"), tr("Fill it in"))
    return numbered(zip(*(key.groups for key in keys), strict=True))


def numbered(labels: Iterable[Hashable]) -> np.ndarray:
    """Equal labels share a number. They count from 0, as they first appear."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in ticking(labels)])
