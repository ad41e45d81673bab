"""The whole chain in the real spreadsheet, on scratch workbooks. Each trial has its own, so none hides another."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import xlsxwriter
import xlwings

import xlrnn
from xlrnn.book.files.reader import read_workbook
from xlrnn.book.live.hosts import Host, host_of
from xlrnn.book.live.opening import open_live
from xlrnn.book.live.patience import patiently
from xlrnn.book.live.xlwings_internals import bare
from xlrnn.errors import WorkbookTrouble
from xlrnn.examples import EXAMPLES, Example
from xlrnn.formula.address import Area, Cell, row_and_column
from xlrnn.formula.snapshot import CellError, Value
from xlrnn.messages import language, tr
from xlrnn.sheet.setup.resolve import resolve_setup
from xlrnn.ui.addin import places
from xlrnn.ui.addin.doctor import Link, report
from xlrnn.ui.addin.press import Press, sole_worker
from xlrnn.ui.panel.draft import Draft
from xlrnn.ui.udfs.catalog import COMPLAINT

_LONGEST_WAIT = 60.0  # seconds
_SHEET = "R6年度 重み"  # Japanese, with a space, and it starts like a reference


def self_test(say: Callable[[str], object]) -> bool:
    inside = places.press_folder() if sys.platform == "darwin" and places.press_folder().is_dir() else None
    with tempfile.TemporaryDirectory(dir=inside, ignore_cleanup_errors=True) as folder:
        trials = _SpreadsheetTrials(Path(folder))
        steps: list[Link] = [
            (tr("Open"), trials.open),
            (tr("Train"), trials.train),
            (tr("Undo"), trials.undo),
            (tr("Buttons on a sheet"), trials.sheet_button),
            (tr("Set up"), trials.set_up),
            (tr("New network"), trials.new_network),
        ]
        if sys.platform != "darwin":
            steps.append((tr("Worksheet functions"), trials.functions))
        try:
            return report(steps, say)
        finally:
            if trials.first:
                _close(trials.first)


class _SpreadsheetTrials:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.first: Host | None = None  # keeps the spreadsheet running

    def open(self) -> str:
        path = self._write(".xlsx", _write_line)
        if sys.platform == "win32":
            os.startfile(path)  # as a user starts Excel, so that it must find the add-in by itself
            books = lambda: [book.name for app in xlwings.apps for book in app.books]  # noqa: E731
            _wait(tr("Excel did not open it"), lambda: path.name in books())
        self.first = patiently(partial(host_of, open_live(path)), path.name)
        return tr("version {version} shows the example", version=self.first.app.version)

    def train(self) -> str:
        with self._opened(".xlsx", EXAMPLES["manager"]) as (host, path):
            accuracy, began = resolve_setup(read_workbook(path)).accuracy, time.monotonic()
            assert accuracy
            menu_is_shown = host.run_macro("TryMenu", "train")
            _wait(tr("the accuracy did not reach 100%"), lambda: host.values(accuracy.area) == [[1]])
            _expect(menu_is_shown, tr("Train works, but the xlrnn tab or toolbar is not shown"))
            return tr("{cell} reads 100% after {seconds:.1f} s", cell=accuracy, seconds=time.monotonic() - began)

    def undo(self) -> str:
        with self._opened(".xlsx", EXAMPLES["manager"]) as (host, path):
            weights = _weights_reader(host, path)
            start = weights()
            xlrnn.randomize(host.book)
            _expect(weights() != start, tr("the weights did not change"))
            host.run_macro("Press", "undo", language())
            _wait(tr("the first weights did not come back"), lambda: weights() == start)
            return tr("the first weights are back")

    def sheet_button(self) -> str:
        with self._opened(".xlsm", EXAMPLES["manager"]) as (host, path):
            weights = _weights_reader(host, path)
            start = weights()
            host.run_own_macro("Xlrnn_step")
            _wait(tr("the weights did not change"), lambda: weights() != start)
            return tr("Step changed the weights")

    def set_up(self) -> str:
        """As the panel does it. The goal has a decimal mark, which some regions spell otherwise."""
        with self._opened(".xlsx", _write_line) as (host, _):
            weights, loss, accuracy = [_cell(1, 4), _cell(3, 4)], _cell(5, 4), _cell(6, 4)
            host.select(weights)
            selected = host.selection() if sys.platform != "darwin" else weights  # a Mac selects one block
            _expect(selected == weights, tr("the selected cells were not read back"))
            draft = Draft.read(host).with_cells("weights", weights).with_cells("loss", [loss])
            replace(draft.with_cells("accuracy", [accuracy]), goal=0.75).save(host)
            saved = Draft.read(host).saved
            _expect((saved.weights, saved.goal) == (weights, 0.75), tr("the setup was not read back"))
            _expect(xlrnn.train(host.book).reached, tr("the accuracy did not reach its goal"))
            return tr("two blocks on a sheet with a Japanese name were set up and trained")

    def new_network(self) -> str:
        with self._opened(".xlsx", _write_table) as (host, _):
            xlrnn.fit(host.used_part(_cell(1, 1)), cell="rnn", hidden=2)
            sheets = Draft.read(host).snapshot.sheets
            _expect(len(sheets) > 1, tr("no sheets were added"))
            errors = sum(isinstance(value, CellError) for sheet in sheets.values() for value in sheet.values.values())
            _expect(not errors, tr("{count:,} cells show errors", count=errors))
            return tr("{count} new sheets calculate without errors", count=len(sheets) - 1)

    def functions(self) -> str:
        with self._opened(".xlsx", EXAMPLES["functions"]) as (host, path):
            calls = [
                Cell(name, *row_and_column(key))
                for name, sheet in read_workbook(path).sheets.items()
                for key, formula in sheet.formulas.items()
                if "RNN_" in formula.text
            ]

            def all_calculate() -> bool:
                host.calculate(everything=True)  # the file's saved values prove nothing
                return all(_calculates(host, cell) for cell in calls)

            _wait(tr("the functions show errors"), all_calculate)  # Calc wakes them a moment after opening
            return tr("the example's {count} formulas calculate", count=len(calls))

    def _write(self, suffix: str, write: Example | Callable[[Path], object]) -> Path:
        write(path := self._folder / f"xlrnn-self-test-{time.monotonic_ns()}{suffix}")
        return path

    @contextmanager
    def _opened(self, suffix: str, write: Example | Callable[[Path], object]) -> Iterator[tuple[Host, Path]]:
        if self.first is None:
            raise _failure(tr("not tried, since no workbook could be opened"))
        path = self._write(suffix, write)
        host = patiently(partial(host_of, self.first.open_with_macros(self.first.app, path)), path.name)
        try:
            patiently(bare(host.book).activate, path.name)
            yield host, path
        finally:
            _close(host)


def _calculates(host: Host, cell: Cell) -> bool:
    [[shown]] = host.values(cell.area)
    return not isinstance(shown, CellError) and not str(shown).startswith(COMPLAINT)


def _close(host: Host) -> None:
    """Once its worker has finished, which would otherwise complain of a closed workbook."""
    with suppress(Exception), sole_worker(Press.made_here(places.press_folder(), "", host.place()), long=False):
        patiently(host.book.close, host.title)


def _write_line(path: Path) -> None:
    """Four points, two weights apart from each other, a loss and an accuracy."""
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet(_SHEET)
        for row in range(4):
            sheet.write_row(row, 0, [row, 2 * row + 1, f"=($D$1*A{row + 1}+$D$3-B{row + 1})^2"])
        sheet.write_column("D1", [0.5, None, 0.5, None, "=SUM(C1:C4)", '=COUNTIF(C1:C4,"<1")/4'])


def _write_table(path: Path) -> None:
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet(_SHEET)
        sheet.write_row(0, 0, ["t1", "t2", "label"])
        for row in range(1, 41):
            sheet.write_row(row, 0, [row % 7, row % 2, "ab"[row % 2]])


def _cell(row: int, column: int) -> Area:
    return Cell(_SHEET, row, column).area


def _weights_reader(host: Host, path: Path) -> Callable[[], list[list[list[Value]]]]:
    areas = resolve_setup(read_workbook(path)).weights
    return partial(patiently, lambda: [host.values(area) for area in areas], path.name)


def _wait(failure: str, done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT
    while not patiently(done, tr("Spreadsheet")):
        _expect(time.monotonic() < deadline, failure)
        time.sleep(0.2)


def _expect(holds: object, failure: str) -> None:
    if not holds:
        raise _failure(failure)


def _failure(cause: str) -> WorkbookTrouble:
    return WorkbookTrouble(tr("Spreadsheet"), cause, tr("Pass this report on, with any message on the screen"))
