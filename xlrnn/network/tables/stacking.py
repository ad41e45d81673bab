"""A table with its months or years across the top, turned into one with a row for each time."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import label_key
from xlrnn.messages import tr
from xlrnn.network.tables.cases import group_numbers
from xlrnn.network.tables.dates import coarser_times, is_date, read_month, read_year
from xlrnn.network.tables.table import Column, Table
from xlrnn.network.tables.times import calendar_columns, find_time, holds_years, names_time, read_times

_FEWEST_TIMES = 3
# A heading with 0 in place of each number.
_NUMBERED_TIME = re.compile(r"(w|wk|week|m|month|p|period|day|第)? ?0(週|日|期)?目?|\D*0[-/.年]0\D*")


def stacked(table: Table) -> Table | None:
    """None unless most headings are times. The values come last; figures under other headings, such as Total, go."""
    headings = _time_headings(table) or _numbered_headings(table)
    if not headings:
        return None
    timed = list(headings)
    keys = table.columns[: table.columns.index(timed[0])]
    times = replace(timed[0], name="date", cells=[headings[column] for column in timed])
    rows, places = np.indices((len(table), len(timed))).reshape(2, -1)
    if holds_years(times):  # the months run down
        times.name = "year"
        places, rows = np.indices((len(timed), len(table))).reshape(2, -1)
    elif all(map(read_month, times.cells)):
        keys = [replace(key, name=f"{key.name} year") if holds_years(key) else key for key in keys]
    lines, letters = [timed[0].rows[row] for row in rows], [timed[place].number for place in places]
    columns = [replace(key, cells=[key.cells[row] for row in rows], rows=lines) for key in keys]
    cells = [times.cells[place] for place in places]
    columns.append(replace(times, cells=cells, rows=[timed[0].rows[0] - 1] * len(cells), across=letters))
    values = [timed[place].cells[row] for row, place in zip(rows, places, strict=True)]
    columns.append(Column(tr("Value"), timed[0].number, values, lines, table.source, letters))
    return Table(table.source, columns, table.notes)


def row_names(long: Table) -> list[str]:
    """The columns of a stacked table that name its rows: the labels, and the codes that tell more rows apart."""
    keys = [key for key in long.columns[:-2] if key.keys[0]]
    pieces = calendar_columns(long.columns).values()
    timing = [key for key in keys if key in pieces or (names_time(key) and key.kind != "labels")]
    chosen = timing.copy()
    for key in keys:
        if key.kind == "labels" or not chosen or group_numbers(*chosen, key).max() > group_numbers(*chosen).max():
            chosen.append(key)
    return [key.name for key in chosen if key not in timing]


def _time_headings(table: Table) -> dict[Column, Value]:
    """Without the quarters or years that sum up the months between them."""
    first = table.columns[0]
    headings = {column: _as_cell(re.sub(r" \(\d+\)$", "", column.name)) for column in table.columns}
    numbered = [column for column in table.columns if headings[column] in range(1, 13)]
    if len(numbered) == 12 and holds_years(first):
        headings |= {column: f"{column.name}月" for column in numbered}
    if "月" in str(first.cells[0]):  # then R5 and R6 are years
        headings |= {column: f"{column.name}年度" for column in headings if re.fullmatch(r"[RH]\d+", column.name)}
    timed = [column for column, cell in headings.items() if _is_time(column, cell)]
    fewest = 2 if holds_years(first) or all(map(read_month, first.sample)) else _FEWEST_TIMES  # halves, or two years
    if len(timed) < fewest or 2 * len(timed) < len(table.columns):
        return {}
    sums = coarser_times([headings[column] for column in timed])
    return {column: headings[column] for place, column in enumerate(timed) if place not in sums}


def _numbered_headings(table: Table) -> dict[Column, Value]:
    """Wk 1, 4/15 or Sales 2024-01, where the rows have names and no time of their own."""
    shapes = {column: re.sub(r"\d+", "0", label_key(column.name)) for column in table.columns}
    usual, count = Counter(shapes.values()).most_common(1)[0]
    others = [column for column, shape in shapes.items() if shape != usual]
    named = table.columns[0] in others and any(column.kind == "labels" for column in others)
    if count < _FEWEST_TIMES or not named or not _NUMBERED_TIME.fullmatch(usual) or find_time(others):
        return {}
    timed = [column for column in table.columns if column not in others]
    return {column: _as_cell(re.sub(r"^\D+|\D+$", "", label_key(column.name))) for column in timed}


def _as_cell(text: str) -> Value:
    return float(text) if re.fullmatch(r"\d+(\.\d+)?", text, re.ASCII) else text


def _is_time(column: Column, heading: Value) -> bool:
    if read_year(heading):
        return True
    return read_times(replace(column, cells=[heading]))[1] if isinstance(heading, float) else is_date(heading)
