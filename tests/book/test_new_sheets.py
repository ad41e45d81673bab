"""Generated sheets arrive whole in a closed file or a live workbook, and change nothing else."""

import io
import re

import openpyxl
import pytest
import xlsxwriter
from PIL import Image

from tests.support.calc import recalculated
from tests.support.packages import STRICT, raw_workbook
from tests.support.validation import assert_valid, sdk_faults
from tests.support.workbooks import cell, contents, make_workbook, parts, rewrite
from xlrnn.book.files.reader import read_workbook
from xlrnn.book.opening import open_document
from xlrnn.errors import BadInput
from xlrnn.formula.snapshot import Name

LISTS = {"[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"}


def decorated(path, title, colour, number_format, name):
    """A sheet with a style, a conditional style, a chart, a picture, a dynamic array and names."""
    picture = io.BytesIO()
    Image.new("RGB", (40, 30), colour).save(picture, "png")
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet(title)
        look = workbook.add_format({"bold": True, "bg_color": colour, "num_format": number_format, "bottom": 1})
        sheet.write_column("A1", [f" 損失 {colour} ", 0.5, 0.25], look)
        sheet.write_formula("B1", f"=SUM('{title}'!A2:A3)", None, 0.75)
        sheet.write_dynamic_array_formula("C1:C1", "=SUM(A2:A3*2)", None, 1.5)
        sheet.set_column("E:E", 12, look)
        marked = workbook.add_format({"font_color": colour, "num_format": number_format})
        sheet.conditional_format("A2:A3", {"type": "formula", "criteria": "=A2>0.3", "format": marked})
        chart = workbook.add_chart({"type": "line"})
        chart.add_series({"values": [title, 1, 0, 2, 0]})
        sheet.insert_chart("F2", chart)
        sheet.insert_image("A6", "picture.png", {"image_data": picture})
        workbook.define_name(f"{title}!own", f"='{title}'!$A$3")
        workbook.define_name(name, f"='{title}'!$A$2")
    return path


@pytest.fixture
def report(tmp_path):
    return decorated(tmp_path / "report.xlsx", "Report", "#CC0000", "0.000%", "first_loss")


def add(book, source, output=None):
    with open_document(book, output=output) as document:
        return document.add_sheets(source), None if document.live else document.written


def assert_only_added_to(original, patched):
    before, after = parts(original), parts(patched)
    assert [name for name in before.keys() - LISTS if before[name] != after[name]] == []
    assert contents(read_workbook(patched)).items() >= contents(read_workbook(original)).items()
    old, new = openpyxl.load_workbook(original), openpyxl.load_workbook(patched)
    assert new.active.title == old.active.title
    assert [sheet.title for sheet in new if sheet.sheet_view.tabSelected] == [
        s.title for s in old if s.sheet_view.tabSelected
    ]
    for sheet in old:
        for row in sheet.iter_rows(max_row=20, max_col=20):
            assert [looks(c) for c in row] == [looks(new[sheet.title][c.coordinate]) for c in row]


def looks(cell):
    return (
        cell.font.b,
        cell.font.name,
        cell.fill.fgColor.value,
        cell.number_format,
        cell.border.bottom and cell.border.bottom.style,
    )


def test_a_sheet_arrives_whole_beside_its_namesake(tmp_path, report):
    book = decorated(tmp_path / "book.xlsx", "REPORT", "#0000CC", '0.0"円"', "theirs")
    titles, written = add(book, report)
    assert (titles, written.name) == (["Report (2)"], "book.trained.xlsx")
    assert_only_added_to(book, written)
    assert_valid(written)
    sheet, source = openpyxl.load_workbook(written)["Report (2)"], openpyxl.load_workbook(report)["Report"]
    assert (sheet["A1"].value, sheet["B1"].value) == (" 損失 #CC0000 ", "=SUM('Report (2)'!A2:A3)")
    assert looks(sheet["A2"]) == looks(source["A2"])
    assert sheet.column_dimensions["E"].number_format == "0.000%"
    (rule,) = sheet.conditional_formatting["A2:A3"]
    assert (rule.dxf.font.color.rgb, rule.dxf.numFmt.formatCode) == ("FFCC0000", "0.000%")
    assert sheet._charts[0].series[0].val.numRef.f == "'Report (2)'!$A$2:$A$3"
    assert Image.open(sheet._images[0].ref).getpixel((0, 0)) == (0xCC, 0, 0)
    assert Name("own", "Report (2)", "'Report (2)'!$A$3") in read_workbook(written).names
    assert Name("first_loss", None, "'Report (2)'!$A$2") in read_workbook(written).names
    assert recalculated(written).value(cell("'Report (2)'!B1")) == 0.75


def test_the_same_styles_are_added_once(tmp_path):
    with xlsxwriter.Workbook(source := tmp_path / "source.xlsx") as workbook:
        workbook.add_worksheet("R").write("A1", 1, workbook.add_format({"italic": True, "num_format": "0.0000"}))
    book = make_workbook(tmp_path / "book.xlsx", {"S": {"A1": 1}})
    once = parts(add(book, source, book)[1])["xl/styles.xml"]
    assert add(book, source, book)[0] == ["R (2)"]
    assert parts(book)["xl/styles.xml"] == once


@pytest.mark.parametrize("strict", [False, True])
def test_a_workbook_with_no_styles_at_all(tmp_path, report, strict):
    book = raw_workbook(tmp_path / "book.xlsx", '<row r="1"><c r="A1"><v>1</v></c></row>')
    for old, new in STRICT.items() if strict else ():
        rewrite(book, {name: xml.replace(old.encode(), new.encode()) for name, xml in parts(book).items()})
    written = add(book, report)[1]
    assert read_workbook(written).formula(cell("Report!C1")).spills
    assert recalculated(written).value(cell("Report!A1")) == " 損失 #CC0000 "
    if strict:
        assert not any(re.search(rb"org/(spreadsheet|drawing)ml/2006", xml) for xml in parts(written).values())
    else:
        assert_valid(written)


def test_a_name_that_is_taken_changes_nothing(tmp_path, report):
    book = make_workbook(tmp_path / "book.xlsx", {"S": {}}, {"First_Loss": "S!$A$1"})
    with pytest.raises(BadInput, match="first_loss: the new sheets need this name"):
        add(book, report)
    assert not list(tmp_path.glob("*trained*"))


def test_the_same_call_works_live(calc, tmp_path, report):
    book = calc.books.open(make_workbook(tmp_path / "book.xlsx", {"Report": {"A1": 1}}))
    assert add(book, report) == (["Report (2)"], None)
    sheet = book.sheets["Report (2)"]
    assert (sheet["B1"].value, sheet.api.Charts.Count, sheet.api.DrawPage.Count) == (0.75, 1, 2)


def test_other_peoples_workbooks(shared, tmp_path, report):
    for source in sorted((shared / "workbooks").glob("*.xlsx"), key=lambda path: path.stat().st_size)[:3]:
        written = add(source, report, tmp_path / source.name)[1]
        assert_only_added_to(source, written)
        assert set(sdk_faults(written)) <= set(sdk_faults(source)), source.name
