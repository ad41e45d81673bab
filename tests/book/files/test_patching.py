import re
import shutil
from xml.etree import ElementTree

import openpyxl
import pytest
import xlsxwriter

import xlrnn
from tests.support.calc import recalculated
from tests.support.packages import raw_workbook
from tests.support.workbooks import area, cell, contents, make_workbook, parts, rewrite, write_cells
from xlrnn.book.files.reader import WorkbookFile, read_workbook
from xlrnn.book.files.sheet_xml import parse_cell
from xlrnn.book.files.text import local_name
from xlrnn.book.opening import open_document
from xlrnn.errors import BadInput
from xlrnn.formula.address import Cell, row_and_column
from xlrnn.formula.moving import text_at
from xlrnn.formula.snapshot import CellError, Formula, Name

# The order of CT_Workbook's children in ECMA-376.
WORKBOOK_ORDER = re.findall(
    r"\w+",
    "fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups externalReferences "
    "definedNames calcPr oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes webPublishing "
    "fileRecoveryPr webPublishObjects extLst",
)
BOOKKEEPING = {"[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/calcChain.xml"}


def children(element):
    return [local_name(child.tag) for child in element]


def assert_in_schema_order(path):
    file, content = WorkbookFile(path), parts(path)
    known = [name for name in children(ElementTree.fromstring(content["xl/workbook.xml"])) if name in WORKBOOK_ORDER]
    assert known == sorted(set(known), key=WORKBOOK_ORDER.index)
    for part in file.sheet_parts.values():
        rows = ElementTree.fromstring(content[part]).findall("{*}sheetData/{*}row")
        assert (numbers := [int(row.get("r")) for row in rows]) == sorted(set(numbers))
        assert (places := [parse_cell(c.get("r")) for row in rows for c in row]) == sorted(set(places))
        assert {tuple(children(c)) for row in rows for c in row} <= {(), ("f",), ("v",), ("f", "v"), ("is",)}


def outside_the_cells(xml):
    return re.sub(rb"<sheetData>.*</sheetData>", b"", xml, flags=re.DOTALL)


def test_other_peoples_workbooks_lose_nothing(shared, tmp_path):
    for source in sorted((shared / "workbooks").glob("*.xlsx")):
        file = WorkbookFile(source)
        sheet = max(file.snapshot.sheets.values(), key=lambda sheet: len(sheet.formulas))
        entered = contents(file.snapshot)
        places = [str(Cell(sheet.name, *row_and_column(key))) for key in sorted(sheet.values)]
        numbers = [place for place in places if type(entered.get(place)) is float]
        plain = [place for place in places if type(entered.get(place)) is tuple and not entered[place][1]]
        edits = dict.fromkeys(numbers[::7][:200] + plain[:2], 0.375)
        trained = write_cells(source, edits, tmp_path / source.name)
        before, after = parts(source), parts(trained)
        for name in before.keys() - BOOKKEEPING:
            compared = outside_the_cells if name in file.sheet_parts.values() else bytes
            assert compared(before[name]) == compared(after[name]), (source.name, name)
        assert len(after.keys() - before.keys()) == 1
        assert contents(read_workbook(trained)) == entered | edits
        assert_in_schema_order(trained)
        xlrnn.undo(trained)
        assert contents(read_workbook(trained)) == entered


@pytest.mark.parametrize(("far", "keeps_dimension"), [("S!B59", True), ("S!B70", False), ("S!F3", False)])
def test_a_sheet_is_patched_alike_in_chunks_of_any_size(tmp_path, monkeypatch, far, keeps_dimension):
    cells = {f"A{row}": row for row in range(2, 61, 2)} | {f"B{row}": f"=A{row}*A$2" for row in range(2, 61, 2)}
    path, edits = make_workbook(tmp_path / "gaps.xlsx", {"S": cells}), {"S!A2": 3.0, "S!A31": "new", far: 1.0}
    whole = parts(write_cells(path, edits))["xl/worksheets/sheet1.xml"]
    monkeypatch.setattr("xlrnn.book.files.package.CHUNK", 7)
    in_chunks = write_cells(path, edits)
    assert parts(in_chunks)["xl/worksheets/sheet1.xml"] == whole
    assert_in_schema_order(in_chunks)
    assert [read_workbook(in_chunks).value(cell(place)) for place in ("S!B60", "S!A31", far)] == [180, "new", 1]
    assert (b"<dimension" in whole) == keeps_dimension


def test_rows_that_are_stored_out_of_order_are_not_written_twice(tmp_path):
    path = make_workbook(tmp_path / "book.xlsx", {"S": {"A1": 1, "B1": "kept", "A2": "=A1*2"}})
    part = "xl/worksheets/sheet1.xml"
    rewrite(path, {part: re.sub(rb"(<row .*?</row>)(<row .*?</row>)", rb"\2\1", parts(path)[part])})
    written = write_cells(path, {"S!A1": 3.0})
    assert re.findall(rb'<row r="(\d+)"', parts(written)[part]) == [b"2", b"1"]
    assert [read_workbook(written).value(cell(place)) for place in ("S!A1", "S!B1", "S!A2")] == [3, "kept", 6]


def test_only_the_changed_cells_and_their_dependents_differ(tmp_path):
    rows = (
        '<row r="1" spans="1:4" ht="20"><c r="A1" s="3"><v>{}</v></c><c r="B1" s="2"><f>A1*2</f><v>{}</v></c>'
        '<c r="C1"><f>D1+1</f><v>8.0000000000000000</v></c><c r="D1"><v>7</v></c></row>'
    )
    trained = write_cells(raw_workbook(tmp_path / "book.xlsx", rows.format(1, 2)), {"S!A1": 1.25})
    assert trained.name == "book.trained.xlsx"
    assert rows.format(1.25, 2.5).encode() in parts(trained)["xl/worksheet.xml"]


def test_no_stale_value_is_left_showing(tmp_path):
    formulas = ['IF(A1>1,"big",0)', "1/(A1-2)", "A1>1", "MyMacro(A1)", "E1+1", "MyMacro(7)"]
    cells = "".join(
        f'<c r="{c}1"><f>{f.replace(">", "&gt;")}</f><v>9</v></c>' for c, f in zip("BCDEFG", formulas, strict=True)
    )
    cells += '<c r="H1"><f>A1*Z9</f><v>0</v></c>'
    table = '<row r="2"><c r="G2"><v>5</v></c><c r="H2"><f t="dataTable" ref="H2" r1="Z9"/><v>5</v></c></row>'
    trained = write_cells(
        raw_workbook(tmp_path / "book.xlsx", f'<row r="1"><c r="A1"><v>1</v></c>{cells}</row>{table}'), {"S!A1": 2.0}
    )
    snapshot = read_workbook(trained)
    assert [snapshot.value(c) for c in area("S!B1:G1").cells()] == ["big", CellError.DIV0, True, None, None, 9]
    assert snapshot.value(cell("S!H2")) == 10
    assert b'fullCalcOnLoad="1"' in parts(trained)["xl/workbook.xml"]


def test_a_librarys_placeholders_become_real_values(tmp_path):
    path = make_workbook(tmp_path / "book.xlsx", {"S": {"A1": 1, "B1": "=A1+1", "C1": "=6*7"}})
    snapshot = read_workbook(write_cells(path, {"S!A1": 2.0}))
    assert [snapshot.value(c) for c in area("S!A1:C1").cells()] == [2, 3, 42]


def test_overwriting_the_first_cell_of_a_shared_formula(tmp_path):
    rows = "".join(
        f'<row r="{row}"><c r="A{row}"><v>{row}</v></c><c r="B{row}">{formula}<v>{row + 1}</v></c></row>'
        for row, formula in enumerate(
            ['<f t="shared" ref="B1:B3" si="0">A1+$A$1</f>', *['<f t="shared" si="0"/>'] * 2], 1
        )
    )
    trained = write_cells(raw_workbook(tmp_path / "book.xlsx", rows, chain='<c r="B1" i="1"/>'), {"S!B1": 0.5})
    for snapshot in (read_workbook(trained), recalculated(trained)):
        assert [snapshot.value(c) for c in area("S!B1:B3").cells()] == [0.5, 3, 4]
        assert contents(snapshot)["S!B3"][0] == "=A3+$A$1"
    assert not any(b"calcChain" in name.encode() + content for name, content in parts(trained).items())


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("A1+$A1+A$1+$A$1", "C2+$A2+C$1+$A$1"),
        ("SUM(A:$B,1:$2,'A1 x'!A1:B2)", "SUM(C:$B,2:$2,'A1 x'!C2:D3)"),
        ('LOG10(A1)&"A1"&T1[A1]&1E5&Q1!A1', 'LOG10(C2)&"A1"&T1[A1]&1E5&Q1!C2'),
    ],
)
def test_a_shared_formula_as_another_cell_shows_it(text, moved):
    assert text_at(Formula(text, 5, 5), 6, 7) == moved


def test_a_spill_that_grows_is_not_blocked_by_its_own_values(tmp_path):
    spill = '<c r="B1" cm="1"><f t="array" ref="B1">_xlfn.SEQUENCE(A1)</f><v>1</v></c>'
    rows = f'<row r="1"><c r="A1"><v>1</v></c>{spill}</row>'
    assert set(contents(read_workbook(write_cells(raw_workbook(tmp_path / "book.xlsx", rows), {"S!A1": 3.0})))) == {
        "S!A1",
        "S!B1",
    }


def test_a_dynamic_array_comes_back_dynamic(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as workbook:
        workbook.add_worksheet("S").write_dynamic_array_formula("A1:B1", "=RANDARRAY(1,2)")
    trained = write_cells(path, {"S!A1": 1.0, "S!B1": 2.0})
    assert contents(read_workbook(trained)) == {"S!A1": 1, "S!B1": 2}
    assert contents(read_workbook(xlrnn.undo(trained).output)) == {"S!A1": ("=_xlfn.RANDARRAY(1,2)", (1, 2), True)}


def test_new_cells_take_their_place_and_format(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet("S")
        sheet.set_column("E:E", 9, workbook.add_format({"bold": True}))
        sheet.set_row(4, None, workbook.add_format({"italic": True}))
        sheet.write("C3", 1)
    edits = {"S!A1": "=1+1", "S!B3": 2.0, "S!E3": 3.0, "S!C4": 4.0, "S!C5": 5.0, "S!C9": 6.0}
    trained = write_cells(path, edits)
    assert_in_schema_order(trained)
    assert contents(recalculated(trained)) == edits | {"S!C3": 1}
    sheet = openpyxl.load_workbook(trained)["S"]
    assert (sheet["E3"].font.b, sheet["C5"].font.i, sheet["B3"].font.b) == (True, True, False)
    assert list(openpyxl.load_workbook(trained, read_only=True)["S"].values)[8][2] == 6


def test_names_are_defined_replaced_and_deleted(tmp_path):
    path = raw_workbook(tmp_path / "book.xlsx", "", settings="<fileRecoveryPr/><extLst/>")
    first = [Name("w", None, "S!$A$1"), Name("w", "S", '"<&>"')]
    for names, expected in (
        (first, first),
        ([Name("W", None, "2")], [first[1], Name("W", None, "2")]),
        ([Name("w", None, ""), Name("w", "S", "")], []),
    ):
        with open_document(path, output=path) as document:
            document.set_names(names)
            document.claim("Set up", [area("S!A1")])
            document.commit({cell("S!A1"): 1.0}, "")
        assert read_workbook(path).names == expected
        assert_in_schema_order(path)
    assert b"definedNames" not in parts(path)["xl/workbook.xml"]


def test_macros_stay_and_so_does_the_extension(tmp_path):
    from xlwings import __file__ as home

    path = shutil.copyfile(home.replace("__init__.py", "quickstart_standalone.xlsm"), tmp_path / "macros.xlsm")
    edits = {f"{read_workbook(path).active_sheet}!D9": 1.0}
    trained = write_cells(path, edits)
    assert trained.name == "macros.trained.xlsm"
    assert parts(trained)["xl/vbaProject.bin"] == parts(path)["xl/vbaProject.bin"]
    with pytest.raises(BadInput, match=r"End the name in \.xlsm"):
        write_cells(path, edits, tmp_path / "macros.xlsx")


@pytest.fixture
def awkward(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as workbook:
        sheet = workbook.add_worksheet("S")
        sheet.merge_range("A1:B2", 1)
        sheet.write_array_formula("D1:D2", "{=A1:A2}")
        sheet.add_table("F1:G3", {"name": "Cases"})
        sheet.set_row(8, None, None, {"hidden": True})
        sheet.protect()
    return path


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("S!A1:B1", "S!B1: .*merged cells A1:B2"),
        ("S!A2", "S!A2: .*merged"),
        ("S!D2:E2", "S!D2: .*array formula in D1:D2"),
        ("S!G1:G3", "S!G1: .*heading of the table Cases"),
        ("S!A1:XFD1048576", "at most 1,000,000 cells"),
    ],
)
def test_cells_that_cannot_be_written_are_refused_before_the_work(awkward, cells, message):
    with open_document(awkward) as document, pytest.raises(BadInput, match=message):
        document.claim("Train", [area(cells)])


def test_hidden_protected_and_merged_cells_are_written_in_a_copy(awkward):
    trained = write_cells(awkward, {"S!A1": 5.0, "S!A9": 6.0})
    sheet = openpyxl.load_workbook(trained, data_only=True)["S"]
    assert (sheet["D1"].value, sheet["A9"].value) == (5, 6)
    assert sheet.protection.sheet and sheet.row_dimensions[9].hidden


def test_rows_of_new_numbers_are_written_exactly_beside_rows_whose_results_change_in_kind(tmp_path):
    formulas = {"A2": "=A1/3", "B2": "=7", "C2": "=A1*1E+300", "A3": "=A1*1E-9", "B3": "=1/(A1-2)", "A4": "=A1>1"}
    trained = write_cells(make_workbook(tmp_path / "rows.xlsx", {"S": {"A1": 1} | formulas}), {"S!A1": 2.0})
    shown = [read_workbook(trained).value(cell(f"S!{address}")) for address in formulas]
    assert shown == [2 / 3, 7.0, 2e300, 2 * 1e-9, CellError.DIV0, True]
    assert_in_schema_order(trained)
