"""The worksheet functions in a real Calc, through the installed extension."""

import io
import os
import re
import select
import signal
import subprocess
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter
import xlwings

import xlrnn
from tests.network.worksheet.test_functions import CODES, LABELS, START
from tests.support.calc import kill, private_calc, require_calc
from tests.support.workbooks import cell, make_workbook
from tests.ui.addin.desk import install_in, own_home, wait_for
from xlrnn.book.files.reader import read_workbook
from xlrnn.book.live.calc.installation import require_soffice
from xlrnn.examples import EXAMPLES
from xlrnn.messages import speaking, tr
from xlrnn.ui.udfs.catalog import FUNCTIONS

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
JAPANESE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/Office/InstalledLocales"><node oor:name="ja" oor:op="replace"/></item>
<item oor:path="/org.openoffice.Office.Linguistic/General"><prop oor:name="UILocale"><value>ja</value></prop></item>
</oor:items>"""


@pytest.fixture(scope="module")
def running_calc(home):
    require_calc()
    install_in(home)
    app = private_calc(profile=home / ".config/libreoffice/4", env=own_home(home))
    yield app, home
    kill(app)
    wait_for(lambda: not servers(home))


@pytest.fixture
def calc(running_calc):
    app, _ = running_calc
    yield app
    for book in list(app.books):
        book.close()


@pytest.fixture
def example(tmp_path):
    EXAMPLES["functions"](path := tmp_path / "functions.xlsx", "en")
    return path


def servers(home):
    """The ids of the Pythons that the Calc of this home started."""
    listing = subprocess.run(["ps", "-eww", "-o", "pid,args"], capture_output=True, text=True, check=True).stdout
    found = [int(line.split()[0]) for line in listing.splitlines() if line.endswith("xlrnn.ui.udfs.calc.server")]
    return [pid for pid in found if os.fsencode(home) in environment(pid)]


def environment(pid):
    try:
        return Path(f"/proc/{pid}/environ").read_bytes()
    except OSError:
        return b""


def calls(path):
    """The formulas that call the functions, as the file spells them."""
    snapshot = read_workbook(path)
    texts = [formula.text for sheet in snapshot.sheets.values() for formula in sheet.formulas.values()]
    texts += [name.text for name in snapshot.names]
    return sorted(text.replace("TRUE()", "TRUE") for text in texts if "RNN_" in text.upper())


def typed(book, address, formula):
    target = book.sheets[0].range(address).api.getCellByPosition(0, 0)
    target.FormulaLocal = formula
    return target


def named(book, name):
    return book.names[name].refers_to_range


def test_the_example_learns_again_when_an_answer_changes(calc, example):
    book = calc.books.open(example)
    tour, before = book.sheets[0], named(book, "trained").value
    tour["C7"].value = changed = next(label for [label] in LABELS if [label] != LABELS[0])
    answers = [[changed], *LABELS[1:]]
    trained = named(book, "trained").value
    assert trained != before and trained[0][2].startswith("100% right")
    assert tour["U7"].value == 1 and tour["L7:L24"].value == [label for [label] in answers]
    assert trained == xlrnn.rnn_train(xlrnn.rnn_init(3, answers, 2), CODES, answers)


def test_all_nine_give_what_python_gives(calc, example):
    book = calc.books.open(example)
    book.api.calculateAll()
    tour, sales = book.sheets[0], book.sheets["Forecast"]
    stepped, trained = xlrnn.rnn_step(START, CODES, LABELS, 10, 0.5), xlrnn.rnn_train(START, CODES, LABELS)
    assert named(book, "codes").value == CODES
    assert named(book, "start").value == START
    assert named(book, "stepped").value == stepped
    assert named(book, "slopes").value == xlrnn.rnn_gradient(stepped, CODES, LABELS)
    assert named(book, "trained").value == trained
    assert tour["M7:O24"].value == xlrnn.rnn_predict(trained, CODES, True)
    assert tour["P7:S24"].value == xlrnn.rnn_states(trained, CODES)
    assert [[book.sheets[2]["G7"].value]] == xlrnn.rnn_accuracy(START, CODES, LABELS, "loss")
    sales["B53"].value = 400
    assert np.allclose(sales["E6:G17"].value, xlrnn.rnn_forecast(sales["B6:B53"].value, 12, 12, True))


def test_train_works_on_the_live_sheet_and_undo_takes_it_back(calc, example):
    book = calc.books.open(example)
    typed(book, "A40", '=RNN_ACCURACY(pasted;codes;answers;"loss")')
    accuracy, start = book.sheets[2]["G6"], named(book, "pasted").value
    assert accuracy.value < 1
    assert xlrnn.train(book).reached and accuracy.value == 1
    xlrnn.undo(book)
    assert named(book, "pasted").value == start


@pytest.mark.parametrize("way", ["save", "save a copy", "save as, by way of ods"])
def test_a_saved_file_has_excel_s_names(calc, example, way):
    expected = sorted([*calls(example), "SUM(RNN_ENCODE(A7:A8))"])
    book, saved = calc.books.open(example), example.with_name("saved.xlsx")
    assert typed(book, "A40", "=SUM(rnn_encode(A7:A8))").String == "2"
    if way.endswith("ods"):
        book.save(ods := example.with_suffix(".ods"))
        book.close()
        book = calc.books.open(ods)
    if way == "save":
        book.save()
        saved = example
    elif way == "save a copy":
        book.impl.save_copy(saved)
    else:
        book.save(saved)
    assert calls(saved) == expected
    assert read_workbook(saved).value(cell("Functions!U7")) == 1


def test_opening_leaves_nothing_to_save_or_undo(calc, tmp_path):
    arrays = dict.fromkeys(["A1:B1", "A2:B2", "A3:B3"], '{=RNN_ENCODE("b",{"a","b"})}')
    path = make_workbook(tmp_path / "book.xlsx", {"S": arrays})
    for options in {}, {"ReadOnly": True}:
        book = xlwings.Book(impl=calc.impl.books.open(str(path), **options))
        assert book.sheets[0]["A1:B1"].value == [1, 0]
        assert not book.api.isModified() and not book.api.UndoManager.isUndoPossible()
        book.close()


def test_saving_adds_no_step_to_undo(calc, tmp_path):
    book = calc.books.add()
    for row in 1, 2, 3:
        book.sheets[0][f"A{row}:B{row}"].api.setArrayFormula('=RNN_ENCODE("b";{"a";"b"})')
    book.save(tmp_path / "book.xlsx")
    book.api.UndoManager.undo()
    assert book.sheets[0]["A1:B3"].value == [[1, 0], [1, 0], [None, None]]


def with_link_to_the_addin(path):
    """As Excel saves a workbook that calls an add-in's function."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as package:
        parts = {name: package.read(name).decode() for name in package.namelist()}
    parts["xl/externalLinks/externalLink1.xml"] = (
        '<externalLink xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f'<externalBook xmlns:r="{RELATIONS}" r:id="rId1"><sheetNames><sheetName val="Sheet1"/></sheetNames>'
        '<definedNames><definedName name="RNN_ENCODE"/></definedNames></externalBook></externalLink>'
    )
    parts["xl/externalLinks/_rels/externalLink1.xml.rels"] = (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="rId1" '
        f'Type="{RELATIONS}/externalLinkPath" Target="xlrnn.xlam" TargetMode="External"/></Relationships>'
    )
    link = f'<Relationship Id="rId99" Type="{RELATIONS}/externalLink" Target="externalLinks/externalLink1.xml"/>'
    parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace("</Rel", link + "</Rel")
    reference = '</sheets><externalReferences><externalReference r:id="rId99"/></externalReferences>'
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace("</sheets>", reference)
    with zipfile.ZipFile(path, "w") as package:
        for name, text in parts.items():
            package.writestr(name, text)


def test_formulas_as_excel_saves_them_calculate_and_survive(calc, tmp_path):
    formulas = {  # as in the file: (its value, as Calc saves it)
        "[1]!RNN_ENCODE(B3)": (1, "RNN_ENCODE(B3)"),
        "_xludf.RNN_ENCODE(B3)": (1, "RNN_ENCODE(B3)"),
        "COUNT(RNN_ENCODE(T[[#This Row],[a]:[b]]))": (4, "COUNT(RNN_ENCODE(S!$B3:$C3))"),
        "COUNT(RNN_ENCODE(T[a]))+COUNTA(T[])": (8, "COUNT(RNN_ENCODE(S!$B$3:$B$4))+COUNTA(S!$B$3:$C$4)"),
        "COUNT(RNN_ENCODE(T[[#Headers],[#Data],[b]]))": (6, "COUNT(RNN_ENCODE(S!$C$2:$C$4))"),
        'COUNT(RNN_ENCODE({"a","b"},,"onehot"))&"rnn_step"': ("4rnn_step", None),
        "COUNT(coded)": (4, None),
    }
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as file:
        sheet = file.add_worksheet("S")
        table = {"name": "T", "total_row": True, "columns": [{"header": "a"}, {"header": "b"}]}
        sheet.add_table("B2:C5", table | {"data": [["x", "y"], ["z", "y"]]})
        sheet.write_column("E1", ["=" + text for text in formulas])
        file.define_name("coded", "=RNN_ENCODE(S!$B$3:$B$4)")
    with_link_to_the_addin(path)
    book = calc.books.open(path)
    book.api.calculateAll()
    assert book.sheets[0]["E1:E7"].value == [value for value, _ in formulas.values()]
    book.save()
    expected = [saved or text for text, (_, saved) in formulas.items() if "RNN_" in text]
    assert calls(path) == sorted([*expected, "RNN_ENCODE(S!$B$3:$B$4)"])


def test_a_complaint_is_passed_on_and_an_error_is_never_a_number(calc, example):
    book = calc.books.open(example)
    assert typed(book, "A40", "=RNN_PREDICT(trained;{1,0,0,0,0,1}/{1,1,1,1,1,0})").getError()
    typed(book, "A41", "=1/0")
    assert typed(book, "B41", "=RNN_ENCODE(A41:A42)").getError()
    named(book, "seed").value = -1
    assert re.match(r"#xlrnn: seed: ", book.sheets[0]["U7"].value)


def test_one_python_with_no_socket_serves_every_book_and_is_replaced_if_it_dies(running_calc, calc, example):
    calc.books.open(example)
    book = calc.books.add()
    assert typed(book, "A1", '=RNN_ENCODE("a")').String == "1"
    [server] = servers(running_calc[1])
    assert not [file for file in Path(f"/proc/{server}/fd").iterdir() if os.readlink(file).startswith("socket:")]
    with open(os.pidfd_open(server)) as ended:  # `ps` loses sight of it before its last thread has gone
        os.kill(server, signal.SIGKILL)
        assert select.select([ended], [], [], 60)[0]
    assert typed(book, "A2", '=RNN_ENCODE("b")').String == "1"


def test_xlwings_can_enter_the_functions(calc):
    target = calc.books.add().sheets[0]["A1"]
    target.formula = '=RNN_ENCODE("a")&"rnn_step"'
    assert (target.value, target.formula) == ("1rnn_step", '=RNN_ENCODE("a")&"rnn_step"')


def assert_help_is_in(lang, calc):
    listed = calc.impl.bridge.service("com.sun.star.sheet.FunctionDescriptions")
    for function in FUNCTIONS:
        shown = {field.Name: field.Value for field in listed.getByName(function.name)}
        arguments = [(one.Name, one.Description) for one in shown["Arguments"]]
        with speaking(lang):
            assert shown["Description"] == tr(function.help)
            assert arguments == [(one.name, tr(one.help)) for one in function.arguments]


def test_the_function_wizard_has_the_help(calc):
    assert_help_is_in("en", calc)


def test_a_japanese_calc_gives_help_and_complaints_in_japanese(running_calc, tmp_path):
    (tmp_path / "user").mkdir()
    (tmp_path / "user/registrymodifications.xcu").write_text(JAPANESE)
    calc = private_calc(profile=tmp_path, env=own_home(running_calc[1]))
    try:
        assert "指定してください" in typed(calc.books.add(), "A1", "=RNN_INIT(0;2)").String
        assert_help_is_in("ja", calc)
    finally:
        kill(calc)


def test_without_uno_in_calc_s_python_a_workbook_still_opens_and_keeps_its_formulas(running_calc, example, tmp_path):
    """A virtual environment's python3, first on PATH, misleads the Python inside a distribution's Calc."""
    venv.create(tmp_path / "venv")
    env = own_home(running_calc[1]) | {"PATH": f"{tmp_path / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"}
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [require_soffice(), profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out", example]
    subprocess.run(command, env=env, check=True, timeout=120)
    assert sorted(map(str.upper, calls(tmp_path / "out" / example.name))) == sorted(map(str.upper, calls(example)))


def test_typing_a_function_in_such_a_calc_gives_an_error_value(running_calc, tmp_path, monkeypatch):
    venv.create(tmp_path / "venv")
    monkeypatch.setattr("xlrnn.book.live.calc.process.uno_python", lambda: tmp_path / "venv/bin/python3")
    calc = private_calc(env=own_home(running_calc[1]))
    try:
        book = calc.books.add()
        assert [bool(typed(book, cell, '=RNN_ENCODE("a")').getError()) for cell in ("A1", "A2")] == [True, True]
        assert typed(book, "A3", "=1+1").Value == 2
    finally:
        kill(calc)
