"""The result of `forecast` as a workbook."""

from collections.abc import Sequence

from xlsxwriter.chart import Chart

from xlrnn.book.builder import SheetBuilder
from xlrnn.book.styles import GREEN, NAVY, ORANGE
from xlrnn.formula.address import Cell
from xlrnn.messages import tr, tr_later
from xlrnn.network.choose import Fit
from xlrnn.network.export.charts import SLANTED, axis, column_of, dot, new_chart
from xlrnn.network.export.forecast_network import write_corrections
from xlrnn.network.export.forecast_overview import Listed, write_intervals, write_overview
from xlrnn.network.export.network_sheet import describe, write_network, write_training
from xlrnn.network.export.results import (
    Figure,
    Formulas,
    Results,
    number_format,
    write_figures,
    write_heading,
    write_paragraphs,
)
from xlrnn.network.export.workings import TOP, Workings, time_format
from xlrnn.network.forecasting.forecast import SeriesOutlook, TableOutlook
from xlrnn.network.forecasting.intervals import COVERAGE
from xlrnn.network.tables.series import Series

MOST_WITH_WORKINGS = 20  # series. Each takes some thousands of formulas
_COLUMNS = 12
_LEGEND = {"Back-test": tr_later("Back-test, one step ahead"), "Lower": tr_later("{coverage:.0%} interval")}


def write_forecast_book(
    results: Results,
    title: str,
    series: Sequence[Series],
    outlook: TableOutlook,
    notes: Sequence[str],
    formulas: Formulas,
) -> None:
    date1904 = results.joining.date1904
    overview = results.add_sheet(tr("Overview")) if len(series) > 1 else None
    listed = [Listed(one, own, []) for one, own in zip(series, outlook.series, strict=True)]
    if len(series) > MOST_WITH_WORKINGS:
        write_intervals(results.add_sheet(tr("Intervals")), listed, date1904)
    else:
        front = results.add_sheet(tr("Forecast"))
        blocks = _write_workings(results, listed, outlook.fit, formulas)
        _write_front(results, front, title, blocks, outlook.fit, notes)
        ahead = [block.area("Forecast", block.count, block.count + block.horizon) for block in blocks]
        listed = [one._replace(cells=list(area.cells())) for one, area in zip(listed, ahead, strict=True)]
    if overview:
        write_overview(overview, title, listed, notes, date1904)


def verdict(outlook: SeriesOutlook) -> str:
    score, rule = outlook.backtest.score, tr(outlook.backtest.best_rule)
    if score.verdict == "no better":
        return tr(
            "In the back-test the model was no better than repeating the {rule}. Treat the forecast with caution.",
            rule=rule,
        )
    return tr(
        "In the back-test the model's error was {gain:.0%} smaller than that of repeating the {rule}.",
        rule=rule,
        gain=1 - score.model / score.baseline,
    )


def describe_forecaster(series: Series, outlook: SeriesOutlook, fit: Fit | None) -> str:
    members, shares, *_ = combination = outlook.combination
    parts = [", ".join(f"{tr(member.name)} {share:.0%}" for member, share in zip(members, shares, strict=True))]
    period = combination.period
    parts.append(tr("a season of {period} steps", period=period) if period > 1 else tr("no season"))
    if series.drivers:
        parts.append(tr("driven by {names}", names=", ".join(series.drivers)))
    parts.append(describe(fit.model) if fit else tr("no network, as none improved the back-test"))
    return "; ".join(parts)


def _write_workings(results: Results, listed: Sequence[Listed], fit: Fit | None, formulas: Formulas) -> list[Workings]:
    sheet = results.add_sheet(tr("Workings"))
    note = tr(
        "Forecast = the weighted mean of the simple models + the network's correction. Yellow cells are live. "
        "A model's weights are those of its last 12 remainders, and then of each driver."
    )
    write_heading(sheet, tr("Workings"), note)
    sheet.worksheet.freeze_panes(TOP - 1, 0)
    blocks: list[Workings] = []
    for series, outlook, _ in listed:
        left = blocks[-1].right + 2 if blocks else 1
        blocks.append(Workings(sheet, left, series, outlook, results.joining.date1904))
    outputs: list[list[Cell]] = [[] for _ in blocks]
    if fit:
        neurons = None if formulas == "values" else results.add_sheet(tr("Neurons"))
        network = write_network(results, results.add_sheet(tr("Network")), fit.model)
        write_training(results, results.add_sheet(tr("Training")), fit)
        if neurons:
            outputs = write_corrections(results, neurons, network, blocks, formulas)
    for block, own in zip(blocks, outputs, strict=True):
        block.write(own)
    return blocks


def _write_front(
    results: Results, sheet: SheetBuilder, title: str, blocks: list[Workings], fit: Fit | None, notes: Sequence[str]
) -> None:
    sheet.widths(1, 2, 17, *[12] * 3, 3, *[12] * (_COLUMNS - 5))
    write_heading(sheet, tr("Forecast"), tr("From {table}", table=title), 2)
    sheet.worksheet.set_portrait()
    row = 4
    for block in blocks:
        row = _write_section(results, sheet, row, block, fit)
    if notes:
        sheet.put(row, 2, tr("Notes"), "heading")
        write_paragraphs(sheet, row + 1, 2, _COLUMNS, 150, notes)


def _write_section(results: Results, sheet: SheetBuilder, top: int, block: Workings, fit: Fit | None) -> int:
    """Returns the row for the next one."""
    outlook, test = block.outlook, block.outlook.backtest
    sheet.put(top, 2, block.series.name, "heading")
    tone = "bad" if test.score.verdict == "no better" else "good"
    sheet.put(top + 1, 2, verdict(outlook), f"{tone} bold", span=_COLUMNS, indent=1)
    sheet.height(top + 1, 26)
    errors = {tr("Model's error (RMSE)"): test.predicted}
    errors |= {tr("Repeating the {rule}", rule=tr(rule)): predicted for rule, predicted in test.baselines.items()}
    figures = [Figure(caption, test.rmse(own), number_format(test.score.model)) for caption, own in errors.items()]
    write_figures(sheet, top + 3, _COLUMNS, figures)
    method = tr(
        "Back-test: fitted without the last {size} values, then forecasting them up to {ahead} steps ahead. "
        "The {coverage:.0%} interval comes from those errors.",
        size=test.size,
        ahead=test.actual.shape[1],
        coverage=COVERAGE,
    )
    model = tr("Model: {parts}.", parts=describe_forecaster(block.series, outlook, fit))
    row = write_paragraphs(sheet, top + 6, 2, _COLUMNS, 150, [model, method]) + 1

    paths = {"Forecast": outlook.forecast, "Lower": outlook.lower, "Upper": outlook.upper}
    sheet.put_rows(row, 2, [[block.series.time_name, *map(tr, paths)]], "band")
    sheet.worksheet.insert_chart(row - 1, 6, _chart(results, block))
    for line, step in enumerate(range(block.count, block.count + block.horizon), row + 1):
        sheet.put(line, 2, block.time(step), "label center", num_format=time_format(block.series.clock))
        for column, (role, values) in enumerate(paths.items(), 3):
            style, value = "cell bold" if role == "Forecast" else "cell", float(values[step - block.count])
            sheet.formula(line, column, str(block.cell(role, step)), style, value=value, num_format=block.look)
    return row + max(block.horizon + 1, 19) + 1


def _chart(results: Results, block: Workings) -> Chart:
    span = (max(block.first, 0), block.count + block.horizon)
    chart = new_chart(results, {"type": "line"}, tr("History and forecast"), 622, 380)
    edge = {"color": ORANGE, "width": 0.75, "dash_type": "dash"}
    lines = {
        "Actual": {"color": NAVY, "width": 1.5},
        "Back-test": {"color": GREEN, "width": 1},
        "Forecast": {"color": ORANGE, "width": 2.25},
        "Lower": edge,
        "Upper": edge,
    }
    for role, line in lines.items():
        cells = {"categories": column_of(block.area("Time", *span)), "values": column_of(block.area(role, *span))}
        marker = {"marker": dot(ORANGE)} if block.horizon == 1 and line["color"] == ORANGE else {}
        name = tr(_LEGEND.get(role, role), coverage=COVERAGE)
        chart.add_series({"name": name, "line": line} | cells | marker)
    period = block.outlook.combination.period
    every = period if period > 1 else 5
    every *= 1 + (span[1] - span[0]) // (every * (5 if block.series.clock.timed else 8))
    times = axis(text_axis=True, interval_unit=every, interval_tick=every, num_font=SLANTED)
    chart.set_x_axis(times | {"num_format": time_format(block.series.clock)})
    large = abs(block.outlook.forecast).mean() >= 1000
    chart.set_y_axis(axis(grid=True, num_format="#,##0" if large else "General"))
    chart.set_legend({"position": "bottom", "delete_series": [len(lines) - 1]})
    return chart
