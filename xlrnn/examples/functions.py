"""A tour of the worksheet functions: the manager's 18 cases without a hand-built neuron, and a forecast."""

import math
from collections.abc import Sequence
from pathlib import Path

from xlrnn.book.builder import BookBuilder, SheetBuilder
from xlrnn.book.styles import BLUE, GREY, ORANGE
from xlrnn.examples.layout import add_curve_chart, add_curve_sheet, add_heading
from xlrnn.examples.manager.story import ANSWERS, CASES, HITTERS, LEAD_OFFS, PITCHERS
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.snapshot import Value
from xlrnn.messages import tr
from xlrnn.network.block import HEAD, from_cells, places
from xlrnn.network.forecasting.worksheet import rnn_forecast
from xlrnn.network.worksheet.training import rnn_init
from xlrnn.sheet import charts
from xlrnn.sheet.setup.roles import Setup
from xlrnn.sheet.setup.stored import setup_names

_HIDDEN, _BITS = 2, 3
_TOP = 7
_MONTHS, _HORIZON = 48, 12


def build(path: Path) -> None:
    book = BookBuilder(tr("The worksheet functions"))
    names = tr("Functions"), tr("Models"), tr("Train button"), tr("Forecast")
    tour, models, button, forecast = map(book.add_sheet, names)
    start = rnn_init(_BITS, [tr(HITTERS[answer]) for answer in ANSWERS], _HIDDEN)
    _add_cases(tour)
    _add_models(models, len(start), len(start[0]))
    book.define_all(setup_names(_add_button_sheet(button, start, add_curve_sheet(book))))
    _add_forecast(forecast)
    book.save(path)


def _spill(
    sheet: SheetBuilder, area: Area, title: str, text: str, style: str, values: Sequence[Value] | None = None
) -> None:
    """A formula under a band that names it, with its text above the band for all to read."""
    sheet.put(area.top - 2, area.left, "=" + text, "note", span=area.shape[1], font_size=9, shrink=True)
    if title:
        sheet.put(area.top - 1, area.left, title, "band", span=area.shape[1])
    sheet.array_formula(area, text, style, values=values)


def _add_cases(sheet: SheetBuilder) -> None:
    subtitle = tr("Each block is one formula, shown above it. Change a yellow cell and the network learns again.")
    add_heading(sheet, 1, tr("A recurrent network in a few formulas"), subtitle)
    needs = tr("These functions need xlrnn, in Excel for Windows or LibreOffice Calc. Without it they show #NAME?.")
    sheet.put(3, 1, needs, "note")
    sheet.widths(1, 15, 15, 10, 2, *[3.5] * 6, 2, 23, 9, 9, 9, *[9] * 4, 2, 29)
    top, count = _TOP, len(CASES)
    headers = tr("Step 1: lead-off"), tr("Step 2: pitcher"), tr("Answer")
    sheet.put_rows(top - 1, 1, [headers], "header")
    events = sheet.put_rows(top, 1, [[tr(LEAD_OFFS[a]), tr(PITCHERS[b])] for a, b in CASES], "cell")
    answers = sheet.put_rows(top, 3, [[tr(HITTERS[answer])] for answer in ANSWERS], "input")
    sheet.drop_down(answers, [tr(hitter) for hitter in HITTERS])
    codes = sheet.area(top, 5, count, 2 * _BITS)
    sheet.book.define("answers", answers)
    sheet.book.define("codes", codes)
    _spill(sheet, codes, tr("Codes"), f"RNN_ENCODE({events.a1})", "cell center")
    decisions = sheet.area(top, 12, count, 1)
    _spill(sheet, decisions, tr("Decision"), "RNN_PREDICT(trained,codes)", "cell center")
    sheet.highlight(decisions, f"{decisions.first.a1}={answers.first.a1}", "good")
    chances = sheet.area(top, 13, count, len(HITTERS))
    _spill(sheet, chances, "", "RNN_PREDICT(trained,codes,TRUE)", "cell percent")
    for index in range(len(HITTERS)):
        sheet.formula(top - 1, chances.left + index, f"INDEX(trained,{HEAD},{index + 2})", "band")
    states = sheet.area(top, 16, count, 2 * _HIDDEN)
    title = tr("Hidden values: step 1, step 2")
    _spill(sheet, states, title, "RNN_STATES(trained,codes)", "cell decimal center")
    text = "RNN_ACCURACY(trained,codes,answers)"
    _spill(sheet, sheet.area(top, 21), tr("Accuracy"), text, "cell bold center percent")


def _add_models(sheet: SheetBuilder, rows: int, columns: int) -> None:
    subtitle = tr(
        "Its settings come first, then its weights. Any of these blocks but the gradient can go into RNN_PREDICT."
    )
    add_heading(sheet, 1, tr("A model is a block of cells"), subtitle)
    sheet.widths(1, *[17, 11, 11, 11, 2] * 4)
    models = (
        ("start", tr("Random weights"), f"RNN_INIT({_BITS},answers,{_HIDDEN},,,,,seed)"),
        ("stepped", tr("After some steps of descent"), "RNN_STEP(start,codes,answers,steps,0.5)"),
        ("slopes", tr("The gradient there"), "RNN_GRADIENT(stepped,codes,answers)"),
        ("trained", tr("Trained to 100%"), "RNN_TRAIN(start,codes,answers)"),
    )
    for index, (name, title, text) in enumerate(models):
        area = sheet.area(_TOP + 1, 1 + index * (columns + 1), rows, columns)
        sheet.book.define(name, area)
        _spill(sheet, area, title, text, "left")
        weights = area._replace(top=area.top + HEAD, left=area.left + 1)
        sheet.highlight(weights, f"ISNUMBER({weights.first.a1})", "weight")
        if name != "slopes":
            sheet.put(area.bottom + 2, area.left, tr("Accuracy"), "label")
            sheet.formula(area.bottom + 2, area.left + 1, f"RNN_ACCURACY({name},codes,answers)", "cell bold percent")
    for column, name, title, value in ((1, "seed", tr("Seed"), 0), (6, "steps", tr("Steps"), 10)):
        sheet.put(4, column, title, "label")
        sheet.book.define(name, sheet.put(4, column + 1, value, "input"))


def _add_button_sheet(sheet: SheetBuilder, start: Sequence[Sequence[Value]], curve: Area) -> Setup:
    subtitle = tr("This model is pasted as values. Press xlrnn's Train button, and the blue cells change.")
    add_heading(sheet, 1, tr("Train a model in place"), subtitle)
    sheet.widths(1, 17, 10, 10, 10, 3, 14, 12, 44)
    top, weights = 6, []
    sheet.book.define("pasted", sheet.put_rows(top, 1, start, "left"))
    for block in places(from_cells(start).architecture, 1):
        rows = [row[1 : 1 + block.columns] for row in start[block.row : block.row + block.rows]]
        weights.append(sheet.put_rows(top + block.row, 2, rows, "weight"))
    cells = []
    for row, title, text, style in (
        (top, tr("Accuracy"), "RNN_ACCURACY(pasted,codes,answers)", "percent"),
        (top + 1, tr("Loss"), 'RNN_ACCURACY(pasted,codes,answers,"loss")', "decimal"),
    ):
        sheet.put(row, 6, title, "label")
        cells.append(sheet.formula(row, 7, text, f"cell bold {style}"))
        sheet.put(row, 8, "=" + text, "note", indent=1)
    add_curve_chart(sheet, Cell(sheet.name, top + 3, 6), (500, 340), curve)
    status = sheet.put(4, 1, tr("Not trained yet."), "bold")
    return Setup(weights=weights, accuracy=cells[0], loss=cells[1], goal=1.0, status=status, curve=curve)


def _add_forecast(sheet: SheetBuilder) -> None:
    subtitle = tr("Made-up monthly sales, with a trend and a season.")
    add_heading(sheet, 1, tr("A forecast in one formula"), subtitle)
    sheet.widths(1, 8, 10, 2, 8, 12, 12, 12, 3)
    sales = [
        round((200 + 3 * month) * (1 + 0.2 * math.sin(month * math.pi / 6)) + (month**2 * 37 % 23 - 11))
        for month in range(_MONTHS)
    ]
    month = tr("Month")
    sheet.put_rows(5, 1, [[month, tr("Sales")]], "header")
    past = sheet.put_rows(6, 1, [[number] for number in range(1, _MONTHS + 1)], "cell")
    history = sheet.put_rows(6, 2, [[value] for value in sales], "input")
    sheet.put(5, 4, month, "header")
    future = sheet.put_rows(6, 4, [[_MONTHS + step] for step in range(1, _HORIZON + 1)], "cell")
    values = [value for row in rnn_forecast(sales, _HORIZON, 12, True) for value in row]
    title, text = tr("Forecast, lower and upper bound"), f"RNN_FORECAST({history.a1},{_HORIZON},12,TRUE)"
    _spill(sheet, sheet.area(6, 5, _HORIZON, 3), title, text, "cell integer", values=values)
    chart = charts.add_chart(sheet, Cell(sheet.name, 20, 4), (560, 320), title)
    chart.add_series(charts.series(past, 1, color=BLUE))
    for offset, colour, width in (1, ORANGE, 2), (2, GREY, 0.75), (3, GREY, 0.75):
        chart.add_series(charts.series(future, offset, color=colour, width=width))
    chart.set_x_axis(charts.axis(month, min=0, max=_MONTHS + _HORIZON, major_unit=12))
    chart.set_y_axis(charts.axis() | charts.GRID)
