"""The charts of a result workbook."""

from xlsxwriter.chart import Chart

from xlrnn.book.styles import BLUE, GREY, NAVY, ORANGE, RULE, font_name
from xlrnn.formula.address import Area
from xlrnn.messages import tr
from xlrnn.network.export.results import Results, columns_of

Look = dict[str, object]  # XlsxWriter's options for a part of a chart
SLANTED = {"size": 9, "color": GREY, "rotation": -45}


def new_chart(results: Results, kind: dict[str, str], title: str, width: int, height: int = 300) -> Chart:
    chart = results.book.workbook.add_chart(kind)
    font = {"name": font_name(), "size": 11, "color": NAVY}
    # XlsxWriter would take a title that looks like Sheet!A1 for a reference.
    chart.set_title({"name": title.replace("!", "！"), "name_font": font, "overlay": False})
    chart.set_legend({"position": "bottom"})
    chart.set_chartarea({"border": {"color": RULE}})
    chart.set_size({"width": width, "height": height})
    return chart


def axis(name: str = "", grid: bool = False, **settings: object) -> Look:
    font = {"size": 9, "color": GREY, "bold": False}
    lines: Look = {"line": {"color": RULE}, "major_gridlines": {"visible": grid, "line": {"color": RULE, "width": 0.5}}}
    return {"name": name, "name_font": font, "num_font": font, "label_position": "low"} | lines | settings


def dot(colour: str, size: int = 4) -> Look:
    return {"type": "circle", "size": size, "fill": {"color": colour}, "border": {"none": True}}


def column_of(area: Area, offset: int = 0) -> str:
    return "=" + columns_of(area, offset).absolute


def learning_chart(results: Results, curve: Area, width: int) -> Chart:
    """`curve` has headings, over the iteration, the training loss, and perhaps the validation loss and its best."""
    chart = new_chart(results, {"type": "scatter", "subtype": "straight_with_markers"}, tr("Learning curve"), width)
    body = curve._replace(top=curve.top + 1)
    for offset, colour in zip(range(1, curve.shape[1]), (BLUE, ORANGE, NAVY), strict=False):
        name, line = column_of(curve._replace(bottom=curve.top), offset), {"color": colour, "width": 1.75}
        cells = {"categories": column_of(body), "values": column_of(body, offset)}
        chart.add_series({"name": name, "line": line, "marker": dot(colour, 9 if colour == NAVY else 4)} | cells)
    chart.set_x_axis(axis(tr("Iteration"), min=0, num_format="#,##0"))
    chart.set_y_axis(axis(grid=True, min=0, num_format="0.00"))
    return chart


def agreement_chart(results: Results, actual: Area, predicted: Area, width: int) -> Chart:
    chart = new_chart(results, {"type": "scatter"}, tr("Predicted against actual, all rows"), width)
    chart.add_series({"categories": column_of(actual), "values": column_of(predicted), "marker": dot(BLUE)})
    chart.set_x_axis(axis(tr("Actual"), num_format="General"))
    chart.set_y_axis(axis(tr("Predicted"), grid=True, num_format="General"))
    chart.set_legend({"none": True})
    return chart
