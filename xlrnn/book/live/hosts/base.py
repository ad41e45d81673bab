"""One open workbook, in its spreadsheet program. The defaults here are Excel's, by public xlwings."""

import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import xlwings

from xlrnn.book.live.patience import Busy, Refused, patiently
from xlrnn.book.live.place import BookPlace
from xlrnn.book.live.xlwings_internals import bare
from xlrnn.errors import BadInput, WorkbookTrouble
from xlrnn.formula.address import Area, Cell, quote_sheet
from xlrnn.formula.references import resolve_areas
from xlrnn.formula.snapshot import CellError, Formula, Name, Sheet, Snapshot, Value
from xlrnn.formula.tokens import QUOTED, TEXT
from xlrnn.messages import tr

Grid = list[list[Any]]
TITLE = "xlrnn"
_LONGEST_STATUS = _LONGEST_ARRAY_FORMULA = 255  # Excel refuses more

# A file marks newer functions and their parameters with prefixes, and spells A1# and @ as functions.
_FILE_SPELLING = re.compile(
    rf"({TEXT}|{QUOTED})|(?:_xlfn\.)?ANCHORARRAY\(((?:{QUOTED}|[^()])*)\)|(_xlfn\.SINGLE)|_xl(?:fn|ws|pm|eta|udf)\."
    r"|\[\d+\]!(?=RNN_)"  # a link to the add-in
)
_OTHER_WORKBOOK = re.compile(r"(?<![\w\]\[])\[\d+\]")


class EditFlag(Protocol):
    is_raised: bool  # a read could now differ from one at the time when the flag was made
    excuses_us: bool  # while this is set, our own writes do not raise it


class Host(ABC):
    _scratch_in: Path | None = None
    _sheet_in_front: xlwings.Sheet | None = None
    _new_sheet: xlwings.Sheet | None = None

    def __init__(self, book: xlwings.Book) -> None:
        self.book, self.app, self.title = book, book.app, book.name
        self._sheets: dict[str, xlwings.Sheet] = {}
        self._ranges: dict[Area, xlwings.Range] = {}

    @staticmethod
    @abstractmethod
    def find(place: BookPlace) -> xlwings.Book: ...

    @staticmethod
    def open(app: xlwings.App, path: Path) -> xlwings.Book:
        return app.books.open(path, update_links=False)

    def open_aside(self, path: Path) -> xlwings.Book:
        """A workbook that is only copied from, unseen if the program can do that."""
        return self.open(self.app, path)

    @staticmethod
    def open_with_macros(app: xlwings.App, path: Path) -> xlwings.Book:
        """Only for an example that we have just written, whose macros are our own."""
        return app.books.open(str(path))

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """For files that pass between us and the spreadsheet."""
        with tempfile.TemporaryDirectory(prefix="xlrnn-", dir=self._scratch_in, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def run_macro(self, name: str, *arguments: str) -> object:
        """One of the add-in's."""
        return self.app.macro(f"xlrnn.xlam!Xlrnn{name}")(*arguments)

    def run_own_macro(self, name: str) -> None:
        """One behind a button on this workbook's sheets."""
        self.book.macro(name)()

    def tell(self, text: str) -> None:
        self.app.alert(text, TITLE)

    def show_status(self, line: object, patience: float | None = 0) -> None:
        with suppress(WorkbookTrouble):  # a window that is busy, closing or gone only misses the line
            patiently(lambda: setattr(self.app, "status_bar", _status(line)), self.title, patience)

    def clear_status(self, line: str | None = None) -> None:
        """Give the status bar back. With the line that we showed, not if another run has written there since."""

        def clear() -> None:
            if line is None or self.app.status_bar == _status(line):
                self.app.status_bar = False

        with suppress(WorkbookTrouble):
            patiently(clear, self.title)

    def confirm_open(self) -> None:
        """Raises Refused once the workbook is closed."""
        with suppress(Busy):
            patiently(lambda: len(self.book.sheets), self.title, seconds=0)

    def used_part(self, area: Area) -> xlwings.Range:
        """Excel cannot even count the cells of a whole sheet."""
        used = self.extents([area.sheet])[area.sheet]
        bottom, right = max(area.top, min(area.bottom, used.bottom)), max(area.left, min(area.right, used.right))
        return self.sheet(area.sheet).range(area._replace(bottom=bottom, right=right).a1)

    def _areas(self, sheet: str, addresses: Iterable[str]) -> list[Area]:
        return resolve_areas(",".join(addresses), Snapshot(self.title, {sheet: Sheet(sheet)}), sheet)

    @abstractmethod
    def place(self) -> BookPlace: ...

    @abstractmethod
    def selection(self) -> list[Area]: ...

    @abstractmethod
    def select(self, areas: Sequence[Area]) -> None:
        """Those on the first one's sheet, which comes into view."""

    @abstractmethod
    def values(self, area: Area) -> list[list[Value]]:
        """Exact, with dates and currency as plain numbers."""

    @abstractmethod
    def is_locked(self, area: Area) -> bool:
        """Whether the sheet's protection covers any of the cells."""

    @abstractmethod
    def has_locked_structure(self) -> bool: ...

    @abstractmethod
    def read_options(self, snapshot: Snapshot) -> None:
        """Sets its `precision_as_displayed`, `date1904` and `iterates`."""

    @abstractmethod
    def is_row_hidden(self, sheet: str, row: int) -> bool: ...

    @abstractmethod
    def copy_sheets_from(self, source: xlwings.Book) -> None:
        """All of them together, so that they go on referring to one another."""

    def add_hidden_sheet(self, name: str) -> None:
        """Safe to repeat after any call has failed, and where the sheet is there already."""
        sheets = self.book.sheets
        self._sheet_in_front = self._sheet_in_front or sheets.active
        if name not in [sheet.name for sheet in listed(sheets)]:
            self._new_sheet = self._new_sheet or self.add_last_sheet()
            self._new_sheet.name = name
        self.hide(self.sheet(name))
        if self._new_sheet:
            bare(self._sheet_in_front).activate()

    def hide(self, sheet: xlwings.Sheet) -> None:
        """As deeply as the program allows."""
        sheet.visible = False

    def add_last_sheet(self) -> xlwings.Sheet:
        return self.book.sheets.add(after=self.book.sheets[-1])

    def is_read_only(self) -> bool:
        return False  # Excel lets a read-only workbook be edited, only not saved

    def is_filtered(self, sheet: str) -> bool:
        return False

    def save_copy(self, folder: Path) -> Path | None:
        """The workbook as it is now, in an .xlsx or .xlsm file, if that can be had without disturbing it."""
        return None

    def restore_precision(self, snapshot: Snapshot) -> None:  # noqa: B027
        """Put back digits that `save_copy` dropped."""

    def watch_for_edits(self) -> EditFlag | None:
        """None in Excel, whose events a macro can turn off, and which has none for names or formats."""
        return None

    def calculate(self, everything: bool = False) -> None:
        self.app.calculate()

    def is_manual(self) -> bool:
        return self.app.calculation == "manual"

    def sheet(self, name: str) -> xlwings.Sheet:
        if name not in self._sheets:
            self._sheets[name] = self.book.sheets(name)
        return self._sheets[name]

    def range(self, area: Area) -> xlwings.Range:
        """Kept, since a range that is held costs one call to write, and follows its cells if they move."""
        if area not in self._ranges:
            self._ranges[area] = self.sheet(area.sheet).range(area.a1)
        return self._ranges[area]

    def forget_ranges(self) -> None:
        self._sheets.clear()
        self._ranges.clear()

    def extents(self, sheets: Iterable[str] | None = None) -> dict[str, Area]:
        """The used range of each of these sheets, or of all. They are looked up anew, as one may have been renamed."""
        self._sheets.clear()
        if sheets is None:
            self._sheets = {sheet.name: sheet for sheet in listed(self.book.sheets)}
        return {name: self._areas(name, [self.sheet(name).used_range.address])[0] for name in sheets or self._sheets}

    def formula_texts(self, area: Area) -> object:
        """In any syntax: they are only compared with themselves."""
        return self.range(area).formula

    def dynamic_formulas(self, area: Area) -> Grid | None:
        """Formulas as dynamic-array Excel shows them; None in a program that has no dynamic arrays."""
        return as_grid(self.range(area).formula2, area) if self.has_dynamic_arrays else None

    @cached_property
    def has_dynamic_arrays(self) -> bool:
        """Excel has them from 2021 on, and calls itself 16.0 both before and after."""
        first_cell = patiently(lambda: self.book.sheets(1).range("A1"), self.title)
        try:
            return isinstance(patiently(lambda: first_cell.formula2, self.title), str)
        except Refused:
            return False

    def tables(self, sheet: str) -> list[xlwings.main.Table]:
        return listed(self.sheet(sheet).tables)

    def write(self, area: Area, values: list[list[Value]]) -> None:
        self.range(area).raw_value = [[_typed(value) for value in row] for row in values]

    def write_formula(self, area: Area, formula: Formula) -> None:
        cells, text = self.range(area), self.spelt(formula.text)
        if formula.spills and self.has_dynamic_arrays:
            bare(self.range(area.first.area)).formula2 = text
        elif formula.array:
            cells.formula_array = text
        else:
            bare(cells).formula = text

    def write_pins(self, area: Area, formulas: Sequence[Formula]) -> None:
        """A row of the Undo sheet's formulas."""
        for cell, formula in zip(area.cells(), formulas, strict=True):
            self.write_formula(cell.area, formula)

    def refuse_unwritable(self, cell: Cell, formula: Formula) -> None:
        """For a formula that Undo would have to enter again."""
        text = self.spelt(formula.text)
        next_step = tr("Replace it by its values, or move the formula elsewhere")
        if formula.array and not (formula.spills and self.has_dynamic_arrays) and len(text) > _LONGEST_ARRAY_FORMULA:
            raise BadInput(cell, tr("this array formula is too long for Undo to put back"), next_step)
        if _OTHER_WORKBOOK.search(re.sub(TEXT, "", text)):
            raise BadInput(cell, tr("Undo cannot put back a formula that reads another workbook"), next_step)

    def refuse_import(self) -> None:  # noqa: B027
        """Raises if `copy_sheets_from` is bound to fail."""

    def spelt(self, text: str) -> str:
        """A file's formula as a person would type it."""
        return "=" + _FILE_SPELLING.sub(lambda m: m[1] or (f"{m[2]}#" if m[2] else "@" if m[3] else ""), text)

    def define(self, name: Name) -> None:
        full = name.name if name.sheet is None else f"{quote_sheet(name.sheet)}!{name.name}"
        if name.text:
            self.book.names.add(full, self.spelt(name.text))
        elif full in self.book.names and ("!" in self.book.names[full].name) == (name.sheet is not None):
            self.book.names[full].delete()  # a bare name can also find one that belongs to the active sheet


def listed(collection: Any) -> list[Any]:
    """By index: when Excel is busy, pywin32's iteration hides the cause, or ends early."""
    return [collection(index) for index in range(1, len(collection) + 1)]


def as_grid(data: Any, area: Area) -> Grid:
    """A single cell comes as a scalar, and on a Mac a single row may come flat."""
    if not isinstance(data, list | tuple):
        return [[data]]
    if not isinstance(data[0], list | tuple):
        return [list(data)] if area.shape[0] == 1 else [[item] for item in data]
    return [list(row) for row in data]


def _status(line: object) -> str:
    return f"{TITLE}: {line}"[:_LONGEST_STATUS]


def _typed(value: Value) -> float | str:
    """Excel reads what is written as if it were typed: "007" as a number, "=A1" as a formula, "#N/A" as an error."""
    if isinstance(value, str):
        return "'" + value
    if isinstance(value, CellError):
        return value.value
    return "" if value is None else value if isinstance(value, bool) else float(value)
