"""Many series at a glance: a row for each with the least trustworthy first, and a flat list of their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlrnn.book.builder import SheetBuilder
from xlrnn.formula.address import Cell
from xlrnn.messages import tr, tr_in
from xlrnn.network.export.results import number_format, text_width, write_heading, write_paragraphs
from xlrnn.network.export.workings import time_format, time_in_cell
from xlrnn.network.forecasting.forecast import SeriesOutlook
from xlrnn.network.tables.series import Series


class Listed(NamedTuple):
    series: Series
    outlook: SeriesOutlook
    cells: Sequence[Cell]  # of its live forecast, if it has workings

    @property
    def names(self) -> list[str]:
        """Its keys, or its name where that says more, as when a table has several columns to forecast."""
        keys = list(self.series.keys.values())
        return keys if self.series.name == " ".join(keys) else [self.series.name]

    @property
    def steps(self) -> range:
        """On its clock."""
        return range(self.series.end, self.series.end + len(self.outlook.combined))


def write_overview(
    sheet: SheetBuilder, title: str, listed: Sequence[Listed], notes: Sequence[str], date1904: bool
) -> None:
    write_heading(sheet, tr("Overview of the forecasts"), tr("From {table}", table=title))
    explanation = tr(
        "The errors are from the back-test, as a share of the actual values; the worst series come first. "
        "The simple rule repeats the last value, season or average; red marks where it did better. "
        "The totals follow the filter."
    )
    top = write_paragraphs(sheet, 3, 1, 10, 110, [explanation, *notes]) + 2
    keys, clock = _key_headings(listed), listed[0].series.clock
    steps = dict.fromkeys((one.series.clock, step) for one in listed for step in one.steps)
    times = {own.time(step): (own, step) for own, step in steps}
    columns = {time: column for column, time in enumerate(sorted(times), len(keys) + 4)}
    sheet.put_rows(top, 1, [[*keys, tr("Error"), tr("Simple rule's error"), tr("Total")]], "band")
    for time, column in columns.items():
        sheet.put(top, column, time_in_cell(*times[time], date1904), "band", num_format=time_format(clock))
    sheet.height(top, 30)

    totals = np.zeros(len(columns) + 1)
    worst_first = sorted(listed, key=lambda one: one.outlook.backtest.percentage_errors or (0, 0), reverse=True)
    for row, one in enumerate(worst_first, top + 1):
        test, forecast = one.outlook.backtest, one.outlook.forecast
        look = number_format(float(np.abs(forecast).mean()))
        sheet.put_rows(row, 1, [one.names], "label")
        sheet.put_rows(row, len(keys) + 1, [test.percentage_errors or (None, None)], "cell percent")
        whole = sheet.area(row, len(keys) + 4, 1, len(columns))
        sheet.formula(row, len(keys) + 3, f"SUM({whole.a1})", "cell bold", value=float(forecast.sum()), num_format=look)
        totals[0] += forecast.sum()
        for ahead, (step, value) in enumerate(zip(one.steps, forecast.tolist(), strict=True)):
            column = columns[one.series.clock.time(step)]
            totals[column - len(keys) - 3] += value
            if one.cells:
                sheet.formula(row, column, str(one.cells[ahead]), "cell", value=value, num_format=look)
            else:
                sheet.put(row, column, value, "cell", num_format=look)

    sheet.put(top - 1, 1, tr("Total"), "header", span=len(keys) + 2)
    for column, total in enumerate(totals.tolist(), len(keys) + 3):
        text = f"SUBTOTAL(109,{sheet.area(top + 1, column, len(listed)).a1})"
        sheet.formula(top - 1, column, text, "label bold", value=total, num_format=number_format(abs(totals[1])))
    own_errors = sheet.area(top + 1, len(keys) + 1, len(listed))
    sheet.highlight(own_errors, f"{own_errors.first.a1}>{Cell(sheet.name, top + 1, len(keys) + 2).a1}", "bad")
    sheet.widths(1, *_key_widths(listed), 11, 18, 14, *[16 if clock.timed else 12] * len(columns))
    sheet.worksheet.autofilter(sheet.area(top, 1, len(listed) + 1, len(keys) + 3 + len(columns)).a1)
    sheet.worksheet.freeze_panes(top, len(keys))


def write_intervals(sheet: SheetBuilder, listed: Sequence[Listed], date1904: bool) -> None:
    """A row for each series and time, as a pivot table wants them."""
    keys, first = _key_headings(listed), listed[0].series
    sheet.put_rows(1, 1, [[*keys, first.time_name, tr("Forecast"), tr("Lower"), tr("Upper")]], "band")
    row = 2
    for one in listed:
        figures = np.column_stack([one.outlook.forecast, one.outlook.lower, one.outlook.upper])
        times = [[time_in_cell(one.series.clock, step, date1904)] for step in one.steps]
        sheet.put_rows(row, 1, [one.names] * len(times))
        sheet.put_rows(row, len(keys) + 1, times, num_format=time_format(one.series.clock))
        sheet.put_rows(row, len(keys) + 2, figures.tolist(), num_format=number_format(float(np.abs(figures).mean())))
        row += len(times)
    sheet.widths(1, *_key_widths(listed), 16, 12, 12, 12)
    sheet.worksheet.autofilter(sheet.area(1, 1, row - 1, len(keys) + 4).a1)
    sheet.worksheet.freeze_panes(1, 0)


def _key_headings(listed: Sequence[Listed]) -> list[str]:
    first = listed[0]
    return list(first.series.keys) if first.names == [*first.series.keys.values()] else [tr_in("forecast", "Series")]


def _key_widths(listed: Sequence[Listed]) -> list[int]:
    columns = zip(_key_headings(listed), *(one.names for one in listed), strict=True)
    return [min(max(map(text_width, texts)) + 4, 40) for texts in columns]
