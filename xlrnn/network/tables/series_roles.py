"""What part each column plays in a forecast: the time, the keys, the series, and the drivers that are known ahead."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.spelling import label_key
from xlrnn.messages import tr
from xlrnn.network.tables.cases import group_numbers
from xlrnn.network.tables.layout import names_code, names_id
from xlrnn.network.tables.table import Column, Table, choose_with
from xlrnn.network.tables.times import calendar_columns, find_time, is_even, names_time, read_times

_MOST_KEYS, _KEY_CANDIDATES = 3, 8
FEW_VALUES, _WEEKS = 10, 53
_PLANNED = re.compile(r"price|promo|discount|budget|\bplan\b|spend|価格|単価|売価|値引|予算|計画|広告")


@dataclass(frozen=True)
class SeriesRoles:
    time: Column | None
    times: np.ndarray  # for each row; with no time column, its number within its group
    dated: bool
    keys: list[Column]
    groups: np.ndarray  # for each row
    series: list[Column]
    drivers: list[Column]


def find_roles(table: Table, columns: str | Sequence[str] | None, id: str | Sequence[str] | None) -> SeriesRoles:
    series = table.select(columns) if columns else []
    keys = table.select(id) if id else []
    others = [column for column in table.columns if column not in series + keys]
    numeric = [column for column in others if column.kind == "numbers"]
    first = numeric[:1] if series or numeric[1:] else []  # is the time if it is even, whatever its heading
    time = find_time(others) or next(filter(is_even, first), None)
    timing = [time, *calendar_columns(others).values()]
    others = [column for column in others if column not in timing and not names_time(column)]
    numeric = [column for column in numeric if column in others and not names_id(column) and not names_code(column)]
    if not series and not numeric:
        raise BadInput(table.title, tr("there is no column of numbers to forecast"), choose_with("column"))

    times, dated = read_times(time) if time else (np.arange(len(table)), False)
    keys = keys or _likely_keys([column for column in others if series or column is not numeric[-1]], times)
    groups = group_numbers(*keys) if keys else np.zeros(len(table), int)
    if not dated and not keys and len(np.unique(times)) <= min(len(table) / 2, _WEEKS):
        time = None  # the months or weeks of a year, coming round again
    if not time:
        order = np.argsort(groups, kind="stable")
        times = (np.arange(len(table)) - np.searchsorted(groups[order], groups[order]) + 1.0)[np.argsort(order)]
    others = [column for column in others if column not in keys and not names_id(column)]
    if not series:
        series = _likely_series([column for column in numeric if column not in keys], others, times)
        for total in _total_of_others(series):  # the overview would count everything twice
            series.remove(total)
            table.notes.append(tr('"{name}" was passed over: it is the total of the others.', name=total.name))
    drivers = _drivers([column for column in others if column not in series], series, times, groups)
    return SeriesRoles(time, times, dated, keys, groups, series, drivers)


def _likely_keys(columns: list[Column], times: np.ndarray) -> list[Column]:
    """The fewest columns that tell repeated times apart. If none do, the labels that leave each series most times."""
    timed = ~np.isnan(times)
    distinct, moments = np.unique(times[timed], return_inverse=True)
    if len(distinct) == timed.sum():
        return []
    few = [column for column in columns if column.keys[0] and 4 * len(set(column.keys)) <= len(times)]
    named = [column for column in few if column.kind == "labels" or names_id(column)][:_KEY_CANDIDATES]
    codes = [column for column in few if column not in named and column.kind == "numbers"][:_MOST_KEYS]
    numbers = {column: group_numbers(column)[timed] for column in named + codes}

    def filled(keys: Sequence[Column]) -> tuple[int, float]:
        """How many places of series and time hold a row, and what share of all places that is."""
        groups = np.zeros(len(moments), int)
        for key in keys:
            groups = np.unique(groups * len(times) + numbers[key], return_inverse=True)[1]
        count = len(np.unique(groups * len(distinct) + moments))
        return count, count / (groups.max() + 1) / len(distinct)

    choices = [keys for count in range(1, _MOST_KEYS + 1) for keys in combinations(named + codes, count)]
    best: Sequence[Column] = ()
    most = len(distinct)
    for keys in choices:
        count, share = filled(keys)
        labelled, complete = set(keys) <= set(named), count == len(moments)
        if count > 1.02 * most and ((labelled and complete) or (share >= 0.5 and (labelled or complete))):
            best, most = keys, count
        if most == len(moments):
            break
    return sorted(best, key=columns.index)


def _known(column: Column) -> np.ndarray:
    return ~np.isnan(column.numbers) if column.kind == "numbers" else np.array(column.keys, object) != ""


def _likely_series(numeric: list[Column], others: list[Column], times: np.ndarray) -> list[Column]:
    """All columns of numbers, unless some stop while others of another kind, such as a price, run on."""
    full = [column for column in numeric if _known(column).mean() > 0.5]
    ends = {column: np.nanmax(times[_known(column)], initial=-np.inf) for column in others if column.kind != "empty"}
    stopping = [column for column in full if ends[column] == min(map(ends.__getitem__, full))]
    running = [column for column in ends if stopping and ends[column] > ends[stopping[0]]]
    return stopping if any(not _are_alike(column, stopping[0]) for column in running) else numeric


def _total_of_others(series: list[Column]) -> list[Column]:
    """That one column, or none."""
    figures = np.nan_to_num([column.numbers for column in series])
    halves = np.isclose(figures.sum(axis=0), 2 * figures, rtol=5e-4, atol=0).all(axis=1)
    return [series[halves.argmax()]] if len(series) > 2 and halves.sum() == 1 else []


def _are_alike(column: Column, series: Column) -> bool:
    if _PLANNED.search(label_key(column.name)) and not _PLANNED.search(label_key(series.name)):
        return False
    if column.kind != "numbers" or len(set(column.sample)) <= FEW_VALUES < len(set(series.sample)):
        return False
    small, large = sorted(np.nanmean(np.abs(own.numbers)) for own in (column, series))
    return large < 10 * small and len({bool(np.nansum(own.numbers % 1)) for own in (column, series)}) == 1


def _can_drive(column: Column, times: np.ndarray) -> bool:
    """Numbers, a few labels, or events on a few rows. The names of the weekdays would only repeat the season."""
    if column.kind == "numbers":
        return True
    labels = len(set(column.keys))
    weekdays = labels >= 5 and len(set(zip((times % 7).tolist(), column.keys, strict=True))) == labels
    return not weekdays and (labels <= FEW_VALUES or _known(column).mean() < 0.5)


def _drivers(columns: list[Column], series: list[Column], times: np.ndarray, groups: np.ndarray) -> list[Column]:
    """Columns that change with time, and are filled in on rows whose value is still to come."""
    valued = np.any([~np.isnan(column.numbers) for column in series], axis=0)
    last = np.full(groups.max() + 1, -np.inf)
    np.fmax.at(last, groups[valued], times[valued])
    future = times > last.max()
    return [
        column
        for column in columns
        if future.any() and _can_drive(column, times)
        if _known(column)[future].any() and len(set(zip(groups.tolist(), column.keys, strict=True))) > len(last)
    ]
