"""The parts that the examples share: headings, buttons and the learning curve."""

from collections.abc import Sequence
from pathlib import Path

from xlrnn.book.builder import BookBuilder, SheetBuilder
from xlrnn.book.buttons.sheet import add_buttons
from xlrnn.book.styles import BLUE, ORANGE
from xlrnn.formula.address import Area, Cell
from xlrnn.messages import language, tr
from xlrnn.sheet import charts

CURVE_POINTS = 200


def add_heading(sheet: SheetBuilder, column: int, title: str, subtitle: str) -> None:
    """Rows 1 and 2. The sheet prints one page wide."""
    sheet.put(1, column, title, "title")
    sheet.put(2, column, subtitle, "note")
    sheet.height(1, 30)
    sheet.height(2, 20)  # room for Japanese letters above the buttons
    sheet.worksheet.set_landscape()
    sheet.worksheet.set_paper(9)
    sheet.worksheet.fit_to_pages(1, 0)


def add_sheet_buttons(
    sheet: SheetBuilder,
    row: int,
    column: int,
    path: Path,
    names: Sequence[str] = ("watch", "train", "step", "stop", "randomize"),
) -> None:
    """Call it once every sheet exists. Only an .xlsm can hold buttons; elsewhere a note points to the ribbon."""
    sheet.height(row, 28)
    if path.suffix.lower() == ".xlsm":
        add_buttons(sheet.book.workbook, sheet.worksheet, row - 1, column - 1, language(), names=tuple(names))
    else:
        sheet.put(row, column, tr("The buttons are on the ribbon's xlrnn tab."), "note")


def add_curve_sheet(book: BookBuilder, with_test: bool = False) -> Area:
    """The cells that a run fills in: iteration, loss and accuracy, and then those of the test."""
    return add_curves(book, [""], with_test)[0]


def add_curves(book: BookBuilder, titles: Sequence[str], with_test: bool = False) -> list[Area]:
    """A sheet with a curve under each title."""
    sheet = book.add_sheet(tr("Curve"))
    add_heading(sheet, 1, tr("The numbers behind the learning curve"), tr("Each run writes its progress here."))
    styles = {tr("Iteration"): "integer", tr("Loss"): "decimal", tr("Accuracy"): "percent"}
    if with_test:
        styles |= {tr("Test loss"): "decimal", tr("Test accuracy"): "percent"}
    width = len(styles)
    curves = [sheet.area(5, 1 + (width + 1) * place, CURVE_POINTS, width) for place in range(len(titles))]
    for title, curve in zip(titles, curves, strict=True):
        sheet.put(3, curve.left, title or None, "heading")
        sheet.put_rows(4, curve.left, [list(styles)], "header")
        for column, style in enumerate(styles.values(), curve.left - 1):
            sheet.worksheet.set_column(column, column, 13, book.format(style))
    return curves


def add_curve_chart(
    sheet: SheetBuilder, corner: Cell, pixels: tuple[int, int], curve: Area, *, with_loss: bool = True
) -> None:
    chart, tested = charts.add_chart(sheet, corner, pixels, tr("Learning curve")), curve.shape[1] > 3
    lines = [(tr("Accuracy"), 2, BLUE, False), (tr("Loss"), 1, ORANGE, True)]
    for name, offset, colour, on_right in lines[: 2 if with_loss else 1]:
        chart.add_series(charts.series(curve, offset, color=colour) | {"name": name, "y2_axis": on_right})
        if tested:
            dotted = charts.series(curve, offset + 2, color=colour, width=1.25, dash_type="square_dot")
            chart.add_series(dotted | {"y2_axis": on_right})
    chart.set_x_axis(charts.axis(tr("Iteration (dotted: the test)") if tested else tr("Iteration"), min=0))
    chart.set_y_axis(charts.axis(tr("Accuracy"), BLUE, min=0, max=1, major_unit=0.25, num_format="0%") | charts.GRID)
    if with_loss:
        chart.set_y2_axis(charts.axis(tr("Loss"), ORANGE, min=0))
