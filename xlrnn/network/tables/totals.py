"""Rows that sum up other rows. They are known by their arithmetic, whatever they are called."""

import math
import re
import warnings
from collections import Counter

import numpy as np

from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import is_number, label_key
from xlrnn.network.tables.dates import is_date
from xlrnn.network.tables.table import Column, Table
from xlrnn.network.tables.times import holds_years
from xlrnn.phases import tick

_LABELS, _FIGURES = 3, 12  # columns that are looked at, from the left
_FOOT = 12  # the most summary rows at one end
_LONGEST_GROUP = 5000
_OUTSIZED = 1.5  # times the largest ordinary value
_BEYOND_CHANCE = 4  # digits that agree


def total_rows(table: Table) -> list[int]:
    """Totals, subtotals, averages and the like, below their rows or above them."""
    numeric = [column for column in table.columns if column.kind == "numbers" and not holds_years(column)][:_FIGURES]
    if not numeric:
        return []
    sums = _Sums(np.column_stack([column.readable_numbers for column in numeric]), table.columns[:_LABELS])
    rows = np.arange(len(table))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of columns that are blank so far
        for _ in ("downwards", "upwards"):
            rows = rows[: sums.foot(rows)]
            rows = rows[~np.isin(rows, sums.subtotals(rows))][::-1]
        rows = rows[~np.isin(rows, sums.outsized(rows))]
    return np.setdiff1d(np.arange(len(table)), rows).tolist()


def _shape(cell: Value) -> str:
    """Equal for all numbers and dates, and for S1 and S27."""
    return "0" if is_number(cell) or is_date(cell) else re.sub(r"\d+", "0", label_key(cell))


def _tolerance(figures: np.ndarray) -> np.ndarray:
    """Figures may have been rounded for show, and so may their parts."""
    units = np.select([np.round(figures, digits) == figures for digits in range(4)], [1, 0.1, 0.01, 0.001], 0.0)
    return np.maximum(0.51 * units, 1e-3 * np.abs(figures))


class _Sums:
    def __init__(self, figures: np.ndarray, labels: list[Column]) -> None:
        """`figures` has the table's rows and its columns of numbers, with NaN where there is none."""
        self.figures, self.labels = figures, labels
        self._patterns: dict[Column, str] = {}
        for column in labels:
            shapes = Counter(map(_shape, column.cells[:: len(column.cells) // 200 + 1]))
            shape, count = shapes.most_common(1)[0]
            if "0" in shape and count > 0.7 * shapes.total():
                self._patterns[column] = shape

    def is_odd(self, row: int) -> bool:
        """Its label breaks the pattern of its column. Only in the first column can a blank do so."""
        cells = ((column, column.cells[row]) for column in self._patterns)
        return any(_shape(x) != self._patterns[column] for column, x in cells if x or column is self.labels[0])

    def _digits(self, row: int, result: np.ndarray, spread: np.ndarray) -> float:
        """How many digits agree with `result`, where others differ by `spread`. 0 unless half the figures agree."""
        figures = self.figures[row]
        telling, tolerance = np.abs(figures) > 0, _tolerance(figures)
        agreeing = telling & (np.abs(figures - result) <= tolerance)
        if 2 * agreeing.sum() < telling.sum():
            return 0.0
        return float(np.log10(1 + spread[agreeing] / tolerance[agreeing]).sum())

    def foot(self, rows: np.ndarray) -> int:
        """Where the summary rows at the end begin."""
        fewest = 2 if self.figures.shape[1] > 3 else 3  # in a narrow table, chance sums two rows too easily
        for start in range(max(fewest, len(rows) - _FOOT), len(rows)):
            tick(len(rows))
            above = self.figures[rows[:start]]
            if self._opens_summary(rows[start], above) and all(self._goes_on(row, above) for row in rows[start + 1 :]):
                return start
        return len(rows)

    def _opens_summary(self, row: int, above: np.ndarray) -> bool:
        figures, total = self.figures[row], np.nansum(above, axis=0)
        outsized = _is_outsized(figures, above)
        copies = (1, 2, 3) if outsized else (1,)  # subtotals count each row again
        summed = max(self._digits(row, total / count, np.abs(total)) for count in copies)
        averaged = self._digits(row, np.nanmean(above, axis=0), np.nanstd(above, axis=0))
        if self.is_odd(row):
            return outsized or summed > 0 or averaged > 1
        dated = self.labels[0].kind == "dates"
        return max(summed, averaged) > _BEYOND_CHANCE or (summed > 1.5 and outsized and not dated)

    def _goes_on(self, row: int, above: np.ndarray) -> bool:
        results = [measure(above, axis=0) for measure in (np.nansum, np.nanmean, np.nanmedian, np.nanmin, np.nanmax)]
        results += [np.nanstd(above, axis=0, ddof=ddof) for ddof in (0, 1)] + [np.isfinite(above).sum(axis=0)]
        agrees = any(self._digits(row, result, np.abs(result)) for result in results)
        return agrees or self.is_odd(row) or not (np.abs(self.figures[row]) > 0).any()

    def subtotals(self, rows: np.ndarray) -> list[int]:
        """Each adds up the rows since the last, or the subtotals since the last of its own kind."""
        found: dict[int, int] = {}  # and how many rows each adds up
        group, groups, size = np.zeros(self.figures.shape[1]), np.zeros(self.figures.shape[1]), 0
        for row in rows.tolist():
            running = group if size else groups
            digits = self._digits(row, running, np.abs(running))
            if digits > 1.5 or (digits and size > 1 and self.is_odd(row)):
                found[row] = size
                group, groups, size = 0 * group, groups + group if size else 0 * groups, 0
            elif size > _LONGEST_GROUP:
                break
            else:
                group, size = group + np.nan_to_num(self.figures[row]), size + 1
        # Chance makes a few such rows, but does not divide a whole table by them.
        sizes = list(found.values())
        if len(sizes) > 1 and size <= max(sizes) and 2 * sum(own > 1 for own in sizes) > len(sizes):
            return list(found)
        return [row for row, own in found.items() if own > 1 and self.is_odd(row)]

    def outsized(self, rows: np.ndarray) -> list[int]:
        """Oddly labelled rows that dwarf all others: totals of rows that have since been changed or left out."""
        sizes = np.abs(self.figures[rows])
        shares = np.nan_to_num(np.nanmedian(sizes / np.nanmax(sizes, axis=0), axis=1), nan=-math.inf)
        largest = rows[np.argsort(-shares)]
        count = next((count for count, row in enumerate(largest) if not self.is_odd(row)), 0)
        others = np.nanmax(np.abs(self.figures[largest[count:]]), axis=0, keepdims=True)
        return [row for row in largest[:count] if _is_outsized(self.figures[row], others)]


def _is_outsized(figures: np.ndarray, others: np.ndarray) -> bool:
    beyond = np.abs(figures) > _OUTSIZED * np.nanmax(np.abs(others), axis=0)
    return 2 * int(beyond.sum()) >= max(1, int(np.isfinite(figures).sum()))
