"""Line charts on a sheet, in the look that the report and the lessons share."""

from xlsxwriter.chart import Chart

from xlrnn.book.builder import SheetBuilder
from xlrnn.book.styles import GREY, PALE_GREY, RULE, font_name
from xlrnn.formula.address import Area, Cell

GRID = {"major_gridlines": {"visible": True, "line": {"color": PALE_GREY}}}


def add_chart(sheet: SheetBuilder, corner: Cell, pixels: tuple[int, int], description: str) -> Chart:
    chart = sheet.book.workbook.add_chart({"type": "scatter", "subtype": "straight"})
    # XlsxWriter only ever says "smooth". Where nothing is said, Calc draws splines, which swing past 100%.
    chart._write_c_smooth = lambda _: chart._xml_empty_tag("c:smooth", [("val", "0")])
    chart.set_title({"none": True})
    chart.set_legend({"none": True})
    chart.set_chartarea({"border": {"color": RULE}})
    chart.set_size({"width": pixels[0], "height": pixels[1]})
    sheet.worksheet.insert_chart(corner.a1, chart, {"description": description})
    return chart


def series(table: Area, offset: int, **line: object) -> dict[str, object]:
    """One column of a table, against its first."""
    first, own = (table._replace(left=column, right=column) for column in (table.left, table.left + offset))
    return {"categories": f"={first.absolute}", "values": f"={own.absolute}", "line": {"width": 2} | line}


def font(colour: str) -> dict[str, object]:
    return {"name": font_name(), "size": 9, "color": colour, "bold": False}


def axis(name: str = "", colour: str = GREY, **settings: object) -> dict[str, object]:
    look = {"name_font": font(colour), "num_font": font(colour), "line": {"color": RULE}, "num_format": "General"}
    return {"name": name, **look, **settings}
