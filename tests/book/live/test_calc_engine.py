"""Ordinary xlwings code, run on Calc."""

from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pytest
import xlsxwriter
import xlwings

from tests.support.calc import recalculated, render
from tests.support.workbooks import make_workbook
from xlrnn.book.buttons.sheet import add_buttons
from xlrnn.book.files.reader import read_workbook
from xlrnn.book.live.calc.process import attach_calc
from xlrnn.book.live.hosts import host_of
from xlrnn.book.opening import open_document
from xlrnn.formula.address import Cell


@pytest.fixture
def sheet(calc):
    return calc.books.add().sheets[0]


def test_book_opens_by_path_once_and_is_recalculated(calc, tmp_path):
    path = make_workbook(tmp_path / "代打 #1.xlsx", {"S": {"A1": 2, "B1": "=A1*3"}})
    book = xlwings.Book(path)
    assert (book.name, book.fullname) == (path.name, str(path))
    assert book.sheets["s"]["B1"].value == 6
    assert xlwings.Book(path) == book
    assert len(calc.books) == 1


def test_doubles_round_trip_exactly(sheet):
    numbers = np.random.default_rng(0).normal(size=(20, 7)) * 10.0 ** np.arange(-150, 200, 50)
    sheet["B2"].value = numbers
    assert np.array_equal(sheet["B2"].expand().options(np.array).value, numbers)


def test_every_kind_of_value(sheet):
    sheet["A1"].value = [1, "007", "'=1+1", True, None, datetime(2024, 2, 29, 6), "=1/0"]
    expected = [1, "007", "=1+1", True, None, datetime(2024, 2, 29, 6), "#DIV/0!"]
    assert sheet["A1:G1"].options(err_to_str=True).value == expected
    assert sheet["D1"].value is True
    assert sheet["G1"].value is None


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("=SUM('a b'!$A$1:A2,1.5)", 4.5),
        ('=IF(TRUE(),"x;y","z")', "x;y"),
        ("=SUM({1,2;3,4})", 10),
        ("=_xlfn.STDEV.P('a b'!A1:A2)", 0.5),
        ("=SUM('a b'!A:A)", 3),
    ],
)
def test_formulas_are_in_excels_syntax(sheet, formula, value):
    sheet.book.sheets.add("a b")["A1"].value = [[1], [2]]
    sheet["C3"].formula = formula
    assert (sheet["C3"].value, sheet["C3"].formula) == (value, formula)


def test_array_formula(sheet):
    sheet["A1"].value = [1, 2]
    sheet["D1:D2"].formula_array = "=TRANSPOSE(A1:B1)"
    assert sheet["D1:D2"].value == [1, 2]
    assert (sheet["D1"].formula_array, sheet["A1"].has_array) == ("=TRANSPOSE(A1:B1)", False)


def test_names(sheet):
    book = sheet.book
    book.names.add("重み", "=Sheet1!$B$2:$C$2")
    sheet.names.add("rate", "=0.5")
    sheet["重み"].value = [3, 4]
    assert book.names["重み"].refers_to_range.address == "$B$2:$C$2"
    assert {name.name: name.refers_to for name in book.names} == {"重み": "=Sheet1!$B$2:$C$2", "Sheet1!rate": "=0.5"}
    book.names["Sheet1!rate"].delete()
    assert len(book.names) == 1


def test_moving_about(sheet):
    sheet["B2"].value = [[1, 2], [3, 4], [5, 6]]
    assert sheet.used_range.address == "$B$2:$C$4"
    assert [sheet["B2"].end(way).address for way in ("down", "right", "up")] == ["$B$4", "$C$2", "$B$1"]
    assert sheet["B9"].end("up").get_address(False, False, True) == "Sheet1!B4"
    assert sheet["B2:C4"][1:, 1].value == [4, 6]


def test_a_window_that_is_closing_only_misses_the_status_line(sheet, calc, monkeypatch):
    frame = SimpleNamespace(createStatusIndicator=lambda: None)
    closing = SimpleNamespace(api=SimpleNamespace(CurrentController=SimpleNamespace(Frame=frame)))
    monkeypatch.setattr("xlrnn.book.live.calc.books.CalcBooks.active", closing)
    calc.status_bar = "Done"
    assert calc.status_bar == "Done"


def test_settings_are_restored_and_the_book_saves(sheet, calc, tmp_path):
    sheet["A1"].value = [1, "=A1+1"]
    assert sheet["B1"].value == 2
    with calc.properties(calculation="manual", status_bar="Working"):
        sheet["A1"].value = 5
        assert (sheet["B1"].value, calc.status_bar) == (2, "Working")
        calc.calculate()
        assert sheet["B1"].value == 6
    assert (calc.calculation, calc.status_bar) == ("automatic", False)
    sheet.book.save(tmp_path / "saved.xlsx")
    assert read_workbook(tmp_path / "saved.xlsx").value(Cell("Sheet1", 1, 2)) == 6


def test_attaching(calc):
    assert attach_calc(calc.impl.pipe) == calc
    assert attach_calc(calc.impl.pipe + "-nobody") is None
    assert calc.version.major >= 7


def test_the_judges_that_other_tests_use(tmp_path):
    path = make_workbook(tmp_path / "book.xlsx", {"S": {"A1": 2, "B1": "=A1^3"}, "T": {"A1": "text"}})
    assert recalculated(path).value(Cell("S", 1, 2)) == 8
    assert len(render(path, tmp_path)) == 2


def test_a_sheet_with_a_chart_and_a_print_area_joins_a_workbook_that_has_macros(calc, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "macros.xlsm") as workbook:
        add_buttons(workbook, workbook.add_worksheet("Lesson"), 0, 0, "en")
    with xlsxwriter.Workbook(tmp_path / "report.xlsx") as workbook:
        report, chart = workbook.add_worksheet("Report"), workbook.add_chart({"type": "line"})
        workbook.add_worksheet("Data").write("A1", 7)
        report.write("A1", "=Data!A1")
        report.print_area("A1:H20")
        chart.add_series({"values": "=Data!$A$1"})
        report.insert_chart("C3", chart)
    book = host_of(calc.books.add()).open_with_macros(calc, tmp_path / "macros.xlsm")
    assert book.api.BasicLibraries.VBACompatibilityMode
    with open_document(book) as document:
        assert document.add_sheets(tmp_path / "report.xlsx") == ["Report", "Data"]
    assert book.sheets["Report"]["A1"].value == 7
    assert book.sheets["Report"].api.DrawPage.getByIndex(0).Anchor.Name == "Report"
