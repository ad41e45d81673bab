"""A live workbook, with a user who goes on working in it."""

import pytest
import xlsxwriter
import xlwings

import xlrnn
from tests.support.workbooks import area, cell, contents, make_workbook, parts, write_cells
from xlrnn.book.files.reader import read_workbook
from xlrnn.book.live import document as live_document
from xlrnn.book.live.hosts import host_of
from xlrnn.book.live.reading import read_ranges
from xlrnn.book.opening import open_document
from xlrnn.errors import BadInput, WorkbookTrouble
from xlrnn.formula.snapshot import Name

MODEL = {"S": {"A1": "Weights", "B2": 0, "C2": 0, "B3": 0, "C3": 0, "B4": "keep", "E9": "=SUM(B2:C3)", "F9": "=E9>1"}}
WEIGHTS = area("S!B2:C3")


def weights(value):
    return dict.fromkeys(WEIGHTS.cells(), value)


def entered(book):
    with open_document(book) as document:
        return contents(document.read())


@pytest.fixture
def book(calc, tmp_path, monkeypatch):
    monkeypatch.setattr(live_document, "PREVIEW_SECONDS", 0)
    monkeypatch.setattr(live_document, "_PREVIEW_SHARE", float("inf"))
    return calc.books.open(make_workbook(tmp_path / "model.xlsx", MODEL))


@pytest.fixture
def document(book):
    with open_document(book) as document:
        document.claim("Train", [WEIGHTS])
        yield document


def test_previews_show_and_the_result_is_read_back(book, calc):
    with open_document(book) as document:
        document.claim("Train", [WEIGHTS])
        document.preview(weights(0.125), "Step 1")
        assert (book.sheets[0]["E9"].value, calc.status_bar) == (0.5, "Step 1")
        total, exceeds = document.recalculate(weights(1.0), [cell("S!E9"), cell("S!F9")])
        assert total == 4 and exceeds is True
        assert document.commit(weights(0.1 + 0.2), "Done") is None
        assert document.read().value(cell("S!C3")) == 0.1 + 0.2
        assert list(document.read().sheets) == ["S"]
    assert calc.status_bar is False
    assert (book.sheets.active.name, book.sheets["xlrnn_undo"].visible) == ("S", False)


def test_previews_are_spaced_out(book, document, monkeypatch):
    monkeypatch.setattr(live_document, "PREVIEW_SECONDS", 1000)
    for value in (1.0, 2.0):
        document.preview(weights(value), "")
    assert book.sheets[0]["B2"].value == 1


def test_a_huge_workbook_previews_only_the_status_unless_it_is_watched(book, document, calc, monkeypatch):
    monkeypatch.setattr(live_document, "_MOST_FORMULAS_PREVIEWED", 1)
    document.preview(weights(1.0), "Step 1")
    assert (book.sheets[0]["B2"].value, calc.status_bar) == (0, "Step 1")
    document.preview(weights(2.0), "Step 2", eager=True)
    assert book.sheets[0]["B2"].value == 2


def test_manual_calculation_stays_manual_and_is_brought_up_to_date(book, document, calc):
    calc.calculation = "manual"
    document.preview(weights(1.0), "")
    assert book.sheets[0]["E9"].value == 4
    assert document.recalculate(weights(2.0), [cell("S!E9")]) == [8]
    assert calc.calculation == "manual"


@pytest.mark.parametrize("text", ["=1+1", "'quoted", "007", "TRUE", "#N/A", "代打\n2", "1/2"])
def test_text_stays_text(book, text):
    write_cells(book, {"S!H1": text})
    assert entered(book)["S!H1"] == text


def move_weights(sheet):
    sheet.api.moveRange(sheet["B6"].api.getCellByPosition(0, 0).CellAddress, sheet["B2:C3"].api.RangeAddress)


MEDDLING = {
    "row above": lambda sheet: sheet.api.Rows.insertByIndex(0, 1),
    "row between": lambda sheet: sheet.api.Rows.insertByIndex(2, 1),
    "row below": lambda sheet: sheet.api.Rows.insertByIndex(6, 1),
    "column": lambda sheet: sheet.api.Columns.insertByIndex(1, 1),
    "row deleted": lambda sheet: sheet.api.Rows.removeByIndex(0, 1),
    "cut and paste": move_weights,
    "renamed": lambda sheet: setattr(sheet, "name", "T"),
    "renamed and replaced": lambda sheet: (setattr(sheet, "name", "T"), sheet.book.sheets.add("S")),
}


@pytest.mark.parametrize("previewed", [False, True], ids=["before the first write", "after it"])
@pytest.mark.parametrize("meddle", MEDDLING.values(), ids=MEDDLING)
def test_no_wrong_cell_is_written_and_undo_restores_the_start(calc, book, document, tmp_path, meddle, previewed):
    twin = calc.books.open(make_workbook(tmp_path / "twin.xlsx", MODEL))
    meddle(twin.sheets[0])
    if previewed:
        document.preview(weights(1.0), "")
    meddle(book.sheets[0])
    meddled = entered(book)
    for write in (document.preview, document.commit):
        with pytest.raises(WorkbookTrouble, match="while xlrnn was working"):
            write(weights(2.0), "")
    assert entered(book) == meddled
    if previewed:
        xlrnn.undo(book)
    assert entered(book) == entered(twin)


def test_what_the_user_types_in_a_weight_is_not_overwritten(book, document):
    document.preview(weights(1.0), "")
    book.sheets[0]["C3"].value = "mine"
    with pytest.raises(WorkbookTrouble, match="S!C3: the cell was changed"):
        document.commit(weights(2.0), "")
    assert book.sheets[0]["B2:C3"].value == [[1, 1], [1, "mine"]]


def test_random_weights_that_moved_before_the_first_write(book):
    book.sheets[0]["B2:C3"].formula = "=RAND()"
    with open_document(book) as document:
        document.claim("Train", [WEIGHTS])
        move_weights(book.sheets[0])
        with pytest.raises(WorkbookTrouble, match="S!B2: the cell was changed"):
            document.commit(weights(2.0), "")


def test_work_elsewhere_does_not_disturb_a_run(book, document):
    document.preview(weights(1.0), "")
    book.sheets[0]["K30"].value = "a note"
    book.sheets.add("Notes", before=book.sheets[0])
    assert document.recalculate(weights(2.0), [cell("S!E9")]) == [8]


def test_protection(book, document):
    sheet = book.sheets[0]
    document.preview(weights(1.0), "")
    sheet.api.protect("")
    with pytest.raises(WorkbookTrouble, match="S!B2:C3: the sheet is protected"):
        document.commit(weights(2.0), "")
    with pytest.raises(BadInput, match="the sheet is protected"):
        xlrnn.undo(book)
    sheet.api.unprotect("")
    sheet["B2:C3"].api.CellProtection = book.impl.bridge.struct("util.CellProtection", IsLocked=False)
    sheet.api.protect("")
    xlrnn.undo(book)
    assert sheet["E9"].value == 0


@pytest.mark.parametrize(
    ("obstruct", "cause"),
    [
        (lambda book: book.api.protect(""), "structure is protected"),
        (lambda book: setattr(book.api, "CalcAsShown", True), "digits displayed"),
        (lambda book: book.sheets[0]["B2:C2"].api.merge(True), "merged"),
    ],
)
def test_obstacles_are_named_before_the_work(book, obstruct, cause):
    obstruct(book)
    with open_document(book) as document, pytest.raises(BadInput, match=cause):
        document.claim("Train", [WEIGHTS])


def test_a_read_only_workbook(calc, tmp_path):
    book = calc.books.open(make_workbook(tmp_path / "model.xlsx", MODEL), read_only=True)
    with pytest.raises(BadInput, match="read-only"):
        write_cells(book, {"S!B2": 1.0})


@pytest.mark.parametrize("previewed", [False, True])
def test_closing_the_book_leaves_its_namesake_alone(calc, book, document, tmp_path, previewed):
    if previewed:
        document.preview(weights(1.0), "Step 1")
    book.close()
    reopened = calc.books.open(tmp_path / "model.xlsx")
    with pytest.raises(WorkbookTrouble, match="was closed"):
        document.commit(weights(2.0), "")
    assert reopened.sheets[0]["E9"].value == 0


def test_two_books_at_once(calc, book, document, tmp_path):
    other = calc.books.open(make_workbook(tmp_path / "other.xlsx", MODEL))
    with open_document(other) as second:
        second.claim("Train", [WEIGHTS])
        for step in (1.0, 2.0):
            document.preview(weights(step), "")
            second.preview(weights(-step), "")
    assert [each.sheets[0]["E9"].value for each in (book, other)] == [8, -8]


def test_a_path_finds_the_open_book_or_opens_it(calc, book, tmp_path):
    book.sheets[0]["B2"].value = 7
    (tmp_path / "elsewhere").mkdir()
    namesake = make_workbook(tmp_path / "elsewhere" / "model.xlsx", MODEL)
    for path, value in ((tmp_path / "model.xlsx", 7), (namesake, 0), (namesake, 0)):
        with open_document(path, live=True) as document:
            assert document.read().value(cell("S!E9")) == value
    assert len(calc.books) == 2


def test_a_job_can_take_over_a_document_that_has_read_ahead(book):
    ahead = live_document.LiveDocument(book)
    ahead.read_ahead()
    book.sheets[0]["B2"].value = 7
    with open_document(ahead) as document:
        assert [document.read().value(cell("S!B2")) for _ in range(2)] == [0, 7]


def test_misuse_is_named(book, tmp_path):
    for source, options, cause in (
        (book, {"output": "x.xlsx"}, "changed in place"),
        (book.sheets[0], {}, "a Sheet is not a workbook"),
        (tmp_path / "absent.xlsx", {"live": True}, "no such file"),
    ):
        with pytest.raises(BadInput, match=cause), open_document(source, **options):
            pass


def test_an_ods_workbook_works_live(book, tmp_path):
    book.save(tmp_path / "model.ods")
    write_cells(book, {"S!B2": 3.0})
    book.save()
    book.close()
    with open_document(tmp_path / "model.ods", live=True) as document:
        assert document.read().value(cell("S!E9")) == 3
        assert xlrnn.undo(document.book).cells == 1
        assert document.read().value(cell("S!E9")) == 0


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("old.xls", {"FilterName": "MS Excel 97"}, "97-2003"),
        ("secret.xlsx", {"FilterName": "Calc MS Excel 2007 XML"}, "encrypted"),
        ("open.ods", {"FilterName": "calc8"}, "OpenDocument"),
    ],
)
def test_files_that_are_refused_closed_work_live(calc, book, tmp_path, name, options, cause):
    path = tmp_path / name
    bridge = book.impl.bridge
    if cause == "encrypted":
        secret = {"OOXPassword": "example", "CryptoType": "Standard"}
        values = [bridge.struct("beans.NamedValue", Name=key, Value=value) for key, value in secret.items()]
        typed = bridge.request("call", bridge.uno, "Any", "[]com.sun.star.beans.NamedValue", values)
        options = options | {"EncryptionData": typed}
    book.api.storeToURL(path.as_uri(), bridge.properties(**options))
    with pytest.raises(BadInput, match=cause):
        read_workbook(path)
    opened = xlwings.Book(impl=calc.impl.books.open(str(path), Password="example"))
    write_cells(opened, {"S!B2": 3.0})
    assert opened.sheets[0]["E9"].value == 3
    assert xlrnn.undo(opened).cells == 1


def test_names(document):
    names = [Name("union", None, "S!$B$2:$C$2,S!$B$3"), Name("local", "S", "0.5"), Name("text", None, '"a""b"')]
    document.set_names([Name("union", None, "1"), Name("gone", None, "1")])
    document.set_names([*names, Name("gone", None, ""), Name("never", None, "")])
    assert set(document.read().names) == set(names)


def test_added_sheets_refer_to_one_another_and_overwrite_nothing(book, document, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "report.xlsx") as report:
        first, data = report.add_worksheet("S"), report.add_worksheet("Data")
        data.write_column("A1", [1, 4, "=S!A1*2"])
        first.write("A1", "=SUM(pair)")
        first.write_array_formula("A2:C2", "{=TRANSPOSE(Data!A1:A3)}")
        first.data_validation("A6", {"validate": "list", "source": "=Data!$A$1:$A$3"})
        chart = report.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$1:$A$3", "name": "Loss"})
        first.insert_chart("E1", chart)
        report.define_name("pair", "=Data!$A$1:$A$2")
        report.define_name("xlrnn_loss", "=S!$A$1")
    document.set_names([Name("xlrnn_loss", None, "S!$E$9")])
    before = entered(book)
    assert document.add_sheets(path) == ["S (2)", "Data"]
    book.sheets["Data"]["A1"].value = 2
    assert book.sheets["S (2)"]["A2:C2"].value == [2, 4, 12]
    assert before.items() <= entered(book).items()
    assert book.names["xlrnn_loss"].refers_to == "=S!$E$9"
    book.save(tmp_path / "both.xlsx")
    saved = b"".join(parts(tmp_path / "both.xlsx").values())
    assert b"<c:f>Data!$A$1:$A$3" in saved and b"<formula1>Data!$A$1:$A$3" in saved and b"externalLink" not in saved
    with pytest.raises(BadInput, match="pair: the new sheets need this name"):
        document.add_sheets(path)
    assert len(book.sheets) == 3


def test_reading_range_by_range_agrees_with_reading_a_copy(calc, tmp_path):
    cells = {
        "B2": 0.1,
        "C2": "=B2*2",
        "C3": "=B2*2",
        "B5:C5": "{=TRANSPOSE(C2:C3)}",
        "E1": "{=SUM(C2:C3*2)}",
        "E2": "x",
    }
    book = calc.books.open(
        make_workbook(tmp_path / "book.xlsx", {"a b": cells, "Empty": {}}, {"'a b'!w": "'a b'!$B$2"})
    )
    with open_document(book) as document:
        copied = document.read()
    assert read_ranges(host_of(book)).snapshot == copied


def test_other_peoples_workbooks_read_the_same_live(calc, shared, tmp_path):
    for name in ("jpbook_mlp_ox.xlsx", "kidcat_logistic.xlsx", "aibyhand_rnn.xlsx"):
        (copy := tmp_path / name).write_bytes((shared / "workbooks" / name).read_bytes())
        pairs = [entered(calc.books.open(copy)), contents(read_workbook(copy))]
        live, closed = (
            {k: (v[0].replace(" ", ""), v[1]) if type(v) is tuple else v for k, v in p.items()} for p in pairs
        )
        assert live == closed
