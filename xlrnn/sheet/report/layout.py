"""Where each part stands on the report sheet. It holds no formulas, so it stays a record of one run."""

import math
from io import BytesIO
from itertools import count, takewhile
from typing import TYPE_CHECKING, NamedTuple

from xlrnn.book.builder import BookBuilder, SheetBuilder
from xlrnn.book.styles import BLUE, NAVY, ORANGE
from xlrnn.formula.address import Area, Cell, quote_sheet
from xlrnn.formula.snapshot import Snapshot, Value
from xlrnn.messages import tr, tr_in
from xlrnn.sheet import charts
from xlrnn.sheet.display import thinned
from xlrnn.sheet.report.runs import MARK, RunRow, run_headings
from xlrnn.sheet.result import ScorePoint, Scores, finite
from xlrnn.sheet.setup.roles import Setup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS, _COLUMN_WIDTH, _COLUMN_PIXELS, _ROW_PIXELS = 8, 13.57, 100, 21
_CHART_ROWS = 12
_PICTURE_COLUMN, _PICTURE_PIXELS = _COLUMNS + 3, 520
_PICTURE_DPI, _SCREEN_DPI = 150, 96
_CURVE_COLUMN = _PICTURE_COLUMN + 1
_MOST_WRONG_CASES, _MOST_POINTS = 100, 200
_LOSS_FORMAT = "[<-0.001]#,##0.0000;[<0.001]0.00E+00;#,##0.0000"
_SHARE_FORMAT = "[<0.9995]0.0%;[<1]0.0000%;0.0%"  # nearly all is never rounded up to 100%


class ReportContents(NamedTuple):
    setup: Setup
    summary: list[str]
    before: Scores
    after: Scores
    goal: float | None
    curve: list[ScorePoint]
    wrong_cases: list[Cell]


def report_book(
    contents: ReportContents, snapshot: Snapshot, runs: list[RunRow], picture: "Figure | None"
) -> BookBuilder:
    book = BookBuilder(tr_in("sheet", "Report"))
    sheet = book.add_sheet(tr_in("sheet", "Report"))
    sheet.widths(1, 1.5, *[_COLUMN_WIDTH] * _COLUMNS, 1.5)
    sheet.worksheet.set_default_row(15.75)  # fixed, so that the picture keeps its shape in any font
    sheet.put(1, 2, tr("Training report"), "title")
    sheet.height(1, 30)
    sheet.put(2, 2, "\n".join(contents.summary), "wrap", span=_COLUMNS)
    sheet.height(2, 15 * sum(math.ceil(len(line.encode()) / 130) for line in contents.summary) + 3)
    formats = [_LOSS_FORMAT, _SHARE_FORMAT if contents.goal == 1 else "General"] * 2

    row = _add_scores(sheet, 4, contents, formats)
    if len(contents.curve) > 1:
        row = _add_curves(sheet, row, thinned(contents.curve, _MOST_POINTS), formats)
    if runs:
        row = _add_runs(sheet, row, runs, formats)
    if contents.wrong_cases:
        _add_wrong_cases(sheet, row, contents.wrong_cases, snapshot)
    if picture:
        _add_picture(sheet, picture)
    return book


def _score_names() -> list[str]:
    return run_headings()[-len(Scores._fields) :]


def _add_scores(sheet: SheetBuilder, top: int, contents: ReportContents, formats: list[str]) -> int:
    """Like the other parts, it returns the row for the next."""
    sheet.put(top, 2, "", "header", span=2)
    sheet.put(top, 4, tr("Cell"), "header", span=2)
    sheet.put_rows(top, 6, [[tr("Before"), tr("After")]], "header")
    scores = zip(_score_names(), contents.setup.score_cells, contents.before, contents.after, formats, strict=True)
    row = top
    for name, cell, before, after, number_format in scores:
        if cell:
            row += 1
            sheet.put(row, 2, name, "label", span=2)
            sheet.put(row, 4, str(cell), "cell center", span=2)
            sheet.put(row, 6, finite(before), "cell", num_format=number_format)
            sheet.put(row, 7, finite(after), "cell bold", num_format=number_format)
    return row + 2


def _add_curves(sheet: SheetBuilder, top: int, curve: list[ScorePoint], formats: list[str]) -> int:
    sheet.widths(_CURVE_COLUMN, *[_COLUMN_WIDTH] * len(ScorePoint._fields))
    sheet.put_rows(4, _CURVE_COLUMN, [[tr("Iteration"), *_score_names()]], "header")
    table = sheet.area(5, _CURVE_COLUMN, len(curve), len(ScorePoint._fields))
    for offset, number_format in enumerate(["#,##0", *formats]):
        column = [[finite(point[offset])] for point in curve]
        sheet.put_rows(table.top, table.left + offset, column, "note", num_format=number_format)
    left = 2
    for training in 1, 2:  # the columns of the loss and of the accuracy; that of each one's test is two further on
        offsets = [offset for offset in (training, training + 2) if any(finite(point[offset]) for point in curve)]
        if offsets:
            _add_chart(sheet, Cell(sheet.name, top, left), table, offsets, formats[training - 1])
            left += _COLUMNS // 2
    return top + _CHART_ROWS + 1


def _add_chart(sheet: SheetBuilder, corner: Cell, table: Area, offsets: list[int], number_format: str) -> None:
    pixels = _COLUMNS // 2 * _COLUMN_PIXELS - 4, _CHART_ROWS * _ROW_PIXELS
    chart = charts.add_chart(sheet, corner, pixels, tr("Learning curve"))
    for offset in offsets:
        line = charts.series(table, offset, color=ORANGE if offset > 2 else BLUE)
        chart.add_series(line | {"name": _score_names()[offset - 1]})
    ticks = {"label_position": "low", "major_tick_mark": "outside", "minor_tick_mark": "none"}
    scale = {"min": 0, "max": 1, "num_format": "0%"} if "%" in number_format else {}
    chart.set_x_axis(charts.axis(tr("Iteration"), min=0) | ticks)
    chart.set_y_axis(charts.axis() | ticks | scale | charts.GRID)
    chart.set_legend({"position": "top", "font": charts.font(NAVY)})


def _add_runs(sheet: SheetBuilder, top: int, runs: list[RunRow], formats: list[str]) -> int:
    sheet.put(top, 2, tr("Runs, the latest last"), "heading")
    sheet.put(top + 1, 1, MARK, num_format=";;;")
    sheet.put_rows(top + 1, 2, [run_headings()], "header")
    for row, run in enumerate(runs, top + 2):
        for column, value, number_format in zip(count(2), run, ["General"] * 3 + ["#,##0", *formats]):
            sheet.put(row, column, value, "cell", num_format=number_format)
    return top + len(runs) + 3


def _add_wrong_cases(sheet: SheetBuilder, top: int, cells: list[Cell], snapshot: Snapshot) -> None:
    sheet.put(top, 2, tr("Cases still wrong: {count:,}", count=len(cells)), "heading")
    sheet.put(top + 1, 2, tr("Cell"), "header")
    sheet.put(top + 1, 3, tr("The data beside it"), "header", span=_COLUMNS - 1)
    in_one_row = len(cells) > 1 and len({cell.row for cell in cells}) == 1
    link = sheet.book.format("cell", font_color=BLUE, underline=1)
    for row, cell in enumerate(cells[:_MOST_WRONG_CASES], top + 2):
        sheet.worksheet.write_url(row - 1, 1, f"internal:{quote_sheet(cell.sheet)}!{cell.a1}", link, str(cell))
        data = _data_beside(snapshot, cell, in_one_row)
        sheet.put_rows(row, 3, [(data + [None] * _COLUMNS)[: _COLUMNS - 1]], "cell")


def _data_beside(snapshot: Snapshot, cell: Cell, cases_run_across: bool) -> list[Value]:
    """What is typed in the unbroken line of cells that runs through this one."""

    def filled(step: int) -> list[Cell]:
        down, across = (step, 0) if cases_run_across else (0, step)
        line = (Cell(cell.sheet, cell.row + down * far, cell.column + across * far) for far in count(1))
        return list(takewhile(lambda other: min(other[1:]) > 0 and snapshot.value(other) is not None, line))

    return [snapshot.value(other) for other in [*reversed(filled(-1)), cell, *filled(1)] if not snapshot.formula(other)]


def _add_picture(sheet: SheetBuilder, figure: "Figure") -> None:
    """It lies within one column. Across several, it would stretch as their width does with the fonts installed."""
    sheet.worksheet.set_column_pixels(_PICTURE_COLUMN - 1, _PICTURE_COLUMN - 1, _PICTURE_PIXELS + 20)
    figure.savefig(picture := BytesIO(), format="png", dpi=_PICTURE_DPI)
    scale = _PICTURE_PIXELS / (_SCREEN_DPI * figure.get_figwidth())
    options = {"image_data": picture, "x_scale": scale, "y_scale": scale, "description": tr("The network")}
    sheet.worksheet.insert_image(3, _PICTURE_COLUMN - 1, "network.png", options)
