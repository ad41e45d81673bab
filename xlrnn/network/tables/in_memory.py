"""A table from Python's own data: a DataFrame, a Series, a dictionary of columns, a list of rows or an array."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date
from numbers import Real
from typing import Any

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import tidy
from xlrnn.messages import option_name, tr
from xlrnn.network.tables.dates import read_year
from xlrnn.network.tables.finding import Row, find_table, named_columns, refuse_if_huge, without_totals
from xlrnn.network.tables.table import Source, Table
from xlrnn.phases import ticking


def is_data(source: object) -> bool:
    return isinstance(source, Mapping | list | tuple) or hasattr(source, "__array__")


def read_data(data: Any, expected: Collection[str] = (), decimal: str | None = None) -> Table:
    source = Source(type(data).__name__, decimal=decimal or ".")
    data = _as_rows_or_columns(data, expected)
    if isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple):
        rows = [Row(number, list(map(_cell, row))) for number, row in enumerate(data, 1)]
        if any(isinstance(cell, str) for cell in rows[0].cells):  # perhaps headings
            return without_totals(find_table(source, rows, expected))
    named = _columns(data)
    lengths = {len(cells) for _, cells in named}
    if len(lengths) != 1 or 0 in lengths:
        raise BadInput(source.title, tr("this is not a table"), tr("Give columns of the same length"))
    refuse_if_huge(source.title, len(named) * max(lengths))
    heading: list[Value] = [_heading(name) for name, _ in named]
    lines = zip(*(cells for _, cells in named), strict=True)
    rows = [Row(number, list(map(_cell, cells))) for number, cells in enumerate(ticking(lines, len(named)), 1)]
    return Table(source, named_columns(source, heading, rows, keep_all=True))


def _as_rows_or_columns(data: Any, expected: Collection[str]) -> Any:
    """A Series or a flat list is one column, unless it has a value for each expected heading: then it is one row."""
    if hasattr(data, "to_frame"):
        return data.to_dict() if expected and all(name in data.index for name in expected) else data.to_frame()
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return {name: [row.get(name) for row in data] for name in names}
    flat = isinstance(data, list | tuple) and np.shape(data[:1]) == (1,) or getattr(data, "ndim", None) == 1
    return [list(data)] if flat and len(data) == len(expected) > 1 else data


def _heading(name: object) -> Value:
    parts = name if isinstance(name, tuple) else [name]  # a pivot table's headings have several levels
    return " ".join(tidy(_cell(part)) for part in parts).strip() or None


def with_answers(table: Table, answers: Any) -> Table:
    """With one more column."""
    given = read_data(answers.to_numpy() if hasattr(answers, "to_numpy") else answers)
    if len(given) != len(table) or len(given.columns) != 1:
        cause = tr("there must be one answer for each of the {count:,} rows", count=len(table))
        raise BadInput(option_name("target"), cause, tr("Give each sequence its answer"))
    name = tidy(_cell(getattr(answers, "name", None)))
    name = name if name and not table.find(name) else "target (given)" if table.find("target") else "target"
    column = replace(given.columns[0], name=name, number=table.columns[-1].number + 1)
    return Table(table.source, [*table.columns, column], table.notes)


def _columns(data: Any) -> list[tuple[object, list[object]]]:
    """Each with its heading, or None. An index counts if it has a name or holds more than row numbers."""
    if hasattr(data, "reset_index"):
        numbered = data.index.dtype.kind in "iu" and not all(map(read_year, data.index.astype(str)))
        data = data.reset_index(drop=numbered and data.index.name is None)
    if hasattr(data, "items"):
        return [(name, list(cells) if np.ndim(cells) else [cells]) for name, cells in data.items()]
    if hasattr(data, "columns"):
        return [(name, list(data[name])) for name in data.columns]
    array = np.asarray(data, None if hasattr(data, "__array__") else object)
    if array.ndim == 3:  # sequences, steps, channels
        places = np.ndindex(array.shape[2], array.shape[1])
        return [(f"ch{channel + 1}_t{step + 1}", list(array[:, step, channel])) for channel, step in places]
    if array.ndim not in (1, 2) or not array.size:
        return []
    return [(None, list(cells)) for cells in array.reshape(len(array), -1).T]


def _cell(value: object) -> Value:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real):
        return None if np.isnan(float(value)) else float(value)
    text = str(value.astype("datetime64[s]") if isinstance(value, np.datetime64) else value)
    if isinstance(value, date | np.datetime64):
        text = text.removesuffix("00:00:00").rstrip(" T")
    return None if value is None or text.strip() in ("", "NaT", "<NA>") else text
