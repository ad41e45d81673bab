"""A spreadsheet that turns busy, and processes that die, at every point of a run."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import pytest

import xlrnn
from tests.support.calc import private_calc
from tests.support.workbooks import area, contents, make_workbook
from tests.ui.addin.desk import wait_for
from xlrnn.book.live import patience
from xlrnn.book.live.calc import bridge
from xlrnn.book.live.calc.bridge import CalcError
from xlrnn.book.live.hosts import host_of
from xlrnn.book.opening import open_document
from xlrnn.errors import BadInput, WorkbookTrouble

MODEL = {"S": {"B2": 0.5, "C2": "=RAND()", "B3:C3": "{=TRANSPOSE(E1:E2)}", "B6": 7, "E1": 1, "E2": 2}}
AREAS = [area("S!B2:C3"), area("S!B6")]
WORKER = """
import itertools, sys
from tests.support.workbooks import area
from xlrnn.book.opening import open_document

with open_document(sys.argv[1], live=True) as document:
    document.claim("Train", areas := [area("S!B2:C3"), area("S!B6")])
    print(flush=True)
    for step in itertools.count():
        document.commit({cell: float(step) for block in areas for cell in block.cells()}, "Training")
"""
# The calls by which Calc's state changes. A fault at any other call is the same as one at the next of these.
CHANGES = (
    "insertNewByName",
    "setDataArray",
    "setTokens",
    "setFormulaArray",
    "setArrayTokens",
    "clearContents",
    "calculate",
)


class Killed(BaseException):
    pass


def edits(value):
    return {cell: value for block in AREAS for cell in block.cells()}


def entered(book):
    with open_document(book) as document:
        return contents(document.read())


@pytest.fixture
def fail_at(calc, monkeypatch):
    """Makes the nth change to Calc raise, before it takes effect. Returns a list that is filled if it did."""
    real = calc.impl.bridge.request

    def arm(nth, error, times=1):
        changes, fired = iter(range(10**6)), []

        def request(operation, target, name, *arguments):
            if (operation == "set" or name in CHANGES) and nth <= next(changes) < nth + times:
                fired.append(name)
                raise error
            return real(operation, target, name, *arguments)

        monkeypatch.setattr(calc.impl.bridge, "request", request)
        return fired

    monkeypatch.setattr(patience, "_is_busy", lambda error: str(error) == "Busy")
    return arm


def train(book):
    with open_document(book) as document:
        document.claim("Train", AREAS)
        document.preview(edits(1.0), "")
        document.commit(edits(2.0), "")


@pytest.mark.parametrize("fault", [CalcError("Busy"), Killed()], ids=["busy", "killed"])
@pytest.mark.parametrize("during", ["train", "undo"])
def test_a_fault_at_each_change(calc, tmp_path, fail_at, fault, during):
    path = make_workbook(tmp_path / "model.xlsx", MODEL)
    book = calc.books.open(path)
    start = entered(book)
    if during == "undo":
        train(book)
        book.save()
    book.close()
    for nth in range(100):
        book = calc.books.open(path)
        fired = fail_at(nth, fault)
        with suppress(Killed):
            (train if during == "train" else xlrnn.undo)(book)
        fail_at(0, fault, times=0)
        assert calc.enable_events, fired
        if isinstance(fault, CalcError) and during == "train":
            assert book.sheets[0]["B2:C3"].value == [[2, 2], [2, 2]]
            assert [sheet.name for sheet in book.sheets] == ["S", "xlrnn_undo"]
        with suppress(BadInput):  # nothing to undo
            assert xlrnn.undo(book).levels_left == 0
        assert entered(book) == start, fired
        book.close()
        if not fired:
            break
    assert 5 < nth < 99


def test_a_spreadsheet_that_stays_busy(calc, tmp_path, fail_at, monkeypatch):
    pauses = []
    monkeypatch.setattr(patience, "time", SimpleNamespace(sleep=pauses.append, monotonic=lambda: sum(pauses)))
    monkeypatch.setattr(patience, "BUSY_SECONDS", 1)
    with open_document(calc.books.open(make_workbook(tmp_path / "model.xlsx", MODEL))) as document:
        document.claim("Train", AREAS)
        fired = fail_at(0, CalcError("Busy"), times=10**6)
        document.preview(edits(1.0), "")
        assert len(fired) == 1
        with pytest.raises(WorkbookTrouble, match="model.xlsx: Excel stayed busy. Finish editing"):
            document.commit(edits(1.0), "")
        assert pauses == [0.02, 0.04, 0.08, 0.16, 0.25, 0.25, 0.25]


def test_events_are_off_for_a_write_and_on_after_an_error(calc, tmp_path, monkeypatch):
    book = calc.books.open(make_workbook(tmp_path / "model.xlsx", MODEL))
    seen = []

    def refuse(*_):
        seen.append(calc.enable_events)
        raise CalcError("no")

    monkeypatch.setattr(type(host_of(book)), "write", refuse)
    with pytest.raises(WorkbookTrouble, match="the spreadsheet refused"):
        train(book)
    assert (seen, calc.enable_events) == ([False], True)


def has_ended(process):
    return subprocess.run(["ps", "-o", "stat=", "-p", process], capture_output=True).stdout[:1] in (b"", b"Z")


def test_a_worker_that_is_really_killed(calc, tmp_path, request):
    book = calc.books.open(make_workbook(tmp_path / "model.xlsx", MODEL))
    start, chance = entered(book), random.Random(0)
    for _ in range(3):
        command = [sys.executable, "-c", WORKER, book.fullname]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=request.config.rootpath) as worker:
            assert worker.stdout.readline()
            while book.sheets[0]["B6"].value == 7:
                assert worker.poll() is None
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.05))
            [relay] = subprocess.check_output(["pgrep", "-P", str(worker.pid)], text=True).split()
            worker.kill()
        wait_for(partial(has_ended, relay))  # which first finishes the call in hand
        xlrnn.undo(book)
        assert entered(book) == start


def test_a_row_is_inserted_during_real_training(calc, tmp_path):
    cells = {"B2": 0.5, "B3": "keep", "D5": "=(B2-3)^2"}
    book = calc.books.open(make_workbook(tmp_path / "model.xlsx", {"S": cells}))
    sheet = book.sheets[0]

    def meddle(_):
        if sheet["B2"].value not in (0.5, None):
            sheet.api.Rows.insertByIndex(0, 1)

    with pytest.raises(WorkbookTrouble, match="added, deleted or moved"):
        slowly = {"optimizer": "descent", "learning_rate": 1e-8, "max_iterations": 10**9, "time_limit": 30}
        xlrnn.train(book, weights="B2", loss="D5", progress=meddle, **slowly)
    xlrnn.undo(book)
    assert entered(book) == {"S!B3": 0.5, "S!B4": "keep", "S!D6": ("=(B3-3)^2", None, False)}


def test_calc_is_killed(tmp_path):
    app = private_calc()
    path = make_workbook(tmp_path / "model.xlsx", MODEL)
    saved = path.read_bytes()
    with open_document(app.books.open(path)) as document:
        document.claim("Train", AREAS)
        document.preview(edits(1.0), "Training")
        os.killpg(app.impl.process.pid, signal.SIGKILL)
        app.impl.process.wait()
        with pytest.raises(WorkbookTrouble, match="was closed"):
            document.commit(edits(2.0), "")
    assert path.read_bytes() == saved


def test_a_calc_that_does_not_answer(calc, monkeypatch):
    silent = bridge.Bridge()
    monkeypatch.setattr(silent, "_send", lambda request: None)
    monkeypatch.setattr(bridge, "LONGEST_CALL_SECONDS", 0.05)
    with pytest.raises(CalcError, match="does not answer"):
        silent.uno.getComponentContext()


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("_xlfn.LET(_xlpm.x,1,_xlfn._xlws.SORT(_xlpm.x))", "=LET(x,1,SORT(x))"),
        ("SUM(_xlfn.ANCHORARRAY('a (2)'!B2))", "=SUM('a (2)'!B2#)"),
        ('_xlfn.SINGLE(A:A)&"_xlfn."', '=@(A:A)&"_xlfn."'),
    ],
)
def test_a_files_formula_is_typed_as_excel_wants_it(stored, typed):
    from xlrnn.book.live.hosts.base import Host

    assert Host.spelt(None, stored) == typed
