"""Between clicks the panel reads and compiles ahead. Whatever the user does meanwhile, the click must see it."""

import pytest

import xlrnn
from tests.support.workbooks import make_workbook
from tests.ui.addin.scripted import LINE
from xlrnn.book.live.calc.bridge import Bridge
from xlrnn.book.live.hosts import host_of
from xlrnn.errors import WorkbookTrouble
from xlrnn.sheet import run
from xlrnn.ui.addin import actions

NAMES = {"xlrnn_weights": "S!$B$1:$B$2", "xlrnn_loss": "S!$B$3", "factor": "2"}


@pytest.fixture
def book(calc, tmp_path):
    return calc.books.open(make_workbook(tmp_path / "line.xlsx", {"S": LINE, "Other": {}}, NAMES))


def prepare(book):
    host = host_of(book)
    return actions.prepare(host, host.watch_for_edits())


def weights(book):
    return book.sheets[0]["B1:B2"].value


def as_a_macro(book):
    book.api.lockControllers()
    book.api.addActionLock()
    book.sheets[0]["B8"].value = 0
    book.api.removeActionLock()
    book.api.unlockControllers()


EDITS = {
    "a weight": lambda book: setattr(book.sheets[0]["B1"], "value", 0.5000000000000001),
    "a formula": lambda book: setattr(book.sheets[0]["C5"], "formula", "=($B$1*A5+$B$2-B5)^factor"),
    "a number format": lambda book: setattr(book.sheets[0]["B5"].api, "NumberFormat", 99),
    "a name": lambda book: setattr(book.names["factor"], "refers_to", "=3"),
    "a new name": lambda book: book.names.add("xlrnn_rate", "=0.1"),
    "a new row": lambda book: book.sheets[0].api.Rows.insertByIndex(0, 1),
    "a hidden row": lambda book: setattr(book.sheets[0].api.Rows.getByIndex(4), "IsVisible", False),
    "merged cells": lambda book: book.sheets[0]["F1:F2"].api.merge(True),
    "protection": lambda book: book.sheets[0].api.protect(""),
    "a sheet's name": lambda book: setattr(book.sheets[0], "name", "T"),
    "the sheet in front": lambda book: book.sheets[1].activate(),
    "precision as shown": lambda book: setattr(book.api, "CalcAsShown", True),
    "circular references": lambda book: setattr(book.api, "IsIterationEnabled", True),
    "Calc's own Undo": lambda book: book.api.UndoManager.undo(),
    "a macro": as_a_macro,
    "another run": xlrnn.randomize,
}


def test_every_kind_of_edit_is_noticed(calc, book):
    path = book.fullname
    for kind, edit in EDITS.items():
        book.sheets[0]["F9"].value = "to undo"
        prepared = prepare(book)
        assert prepared.is_up_to_date(), kind
        edit(book)
        assert not prepared.is_up_to_date(), kind
        book.close()
        book = calc.books.open(path)


def test_a_prepared_click_neither_reads_nor_compiles_and_can_be_undone(book, monkeypatch):
    steps = [weights(book)]
    for job, options in (xlrnn.step, {"learning_rate": 0.01}), (xlrnn.train, {}):
        by_hand, prepared = book.sheets[0]["D1:D2"].value, prepare(book)
        with monkeypatch.context() as patch:
            patch.delattr(run, "compile_problem")
            patch.delattr("xlrnn.book.live.document.read_contents")
            job(prepared, **options)
        assert weights(book) == pytest.approx(by_hand if options else [2, 1])
        steps.append(weights(book))
    assert (xlrnn.undo(book).action, weights(book)) == ("Train", steps[1])
    assert (xlrnn.undo(book).action, weights(book)) == ("Step", steps[0])


def test_a_step_after_an_edit_uses_it(book):
    prepared = prepare(book)
    book.sheets[0]["B8"].value = 70
    by_hand = book.sheets[0]["D1:D2"].value
    xlrnn.step(prepared, learning_rate=0.01)
    assert weights(book) == pytest.approx(by_hand)


def test_undo_brings_back_a_weight_that_was_typed_after_the_panel_had_prepared(book):
    prepared = prepare(book)
    book.sheets[0]["B1"].value = 7
    xlrnn.step(prepared, learning_rate=0.01)
    xlrnn.undo(book)
    assert weights(book) == [7, 0.5]


@pytest.mark.parametrize(
    ("at", "rereads"), [("setFormulaArray", False), ("getFormulaArray", False), ("isReadonly", True)]
)
def test_a_row_inserted_during_a_prepared_click_stops_it(calc, book, monkeypatch, at, rereads):
    user, request = Bridge(), calc.impl.bridge.request
    user.connect(calc.impl.pipe)
    rows = (
        user.service("com.sun.star.frame.Desktop")
        .Components.createEnumeration()
        .nextElement()
        .Sheets.getByIndex(0)
        .Rows
    )
    prepared, pending = prepare(book), [at]
    if rereads:
        book.sheets[0]["B8"].value = 70

    def meddling(operation, target, name, *arguments):
        if name in pending:
            pending.clear()
            rows.insertByIndex(0, 1)
        return request(operation, target, name, *arguments)

    monkeypatch.setattr(calc.impl.bridge, "request", meddling)
    with pytest.raises(WorkbookTrouble, match="was changed" if rereads else "added, deleted or moved"):
        xlrnn.step(prepared)
    assert book.sheets[0]["B1:B3"].value == [None, 0.5, 0.5]


def test_preparing_changes_nothing_and_calc_outlives_a_killed_panel(calc, book):
    panel = Bridge()
    panel.connect(calc.impl.pipe)
    panel.relay.RelayedEditFlag(
        panel.service("com.sun.star.frame.Desktop").Components.createEnumeration().nextElement()
    )
    panel.close()
    book.sheets[0]["F1"].formula = "=RAND()"
    book.api.setModified(False)
    drawn = book.sheets[0]["F1"].value
    assert prepare(book)
    assert (book.sheets[0]["F1"].value, book.api.isModified(), len(book.sheets)) == (drawn, False, 2)


def test_what_would_be_slow_or_stale_is_left_to_the_click(book):
    book.api.enableAutomaticCalculation(False)
    assert prepare(book) is None
    book.api.enableAutomaticCalculation(True)
    book.sheets[0]["Z9000"].value = 1
    assert prepare(book) is None
