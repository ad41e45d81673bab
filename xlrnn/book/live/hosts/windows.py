"""Excel for Windows, through COM. Arguments go by position: pywin32 loses their names if Excel was busy."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path

import xlwings

from xlrnn.book.com import error_from_com
from xlrnn.book.files.reader import read_workbook
from xlrnn.book.live.hosts.base import Host, as_grid
from xlrnn.book.live.patience import Refused, patiently
from xlrnn.book.live.place import BookPlace
from xlrnn.book.live.xlwings_internals import excel_with_window, sheet_from_com
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, quote_sheet
from xlrnn.formula.blocks import array_area
from xlrnn.formula.snapshot import CellError, Snapshot, Value
from xlrnn.messages import tr

_COPY_EXTENSIONS = {51: ".xlsx", 52: ".xlsm", 53: ".xltm", 54: ".xltx", 61: ".xlsx"}  # by XlFileFormat
_VERY_HIDDEN = 2
_DISABLE_MACROS = 3  # MsoAutomationSecurity
_NO_SUCH_MEMBER = -2147352570  # DISP_E_UNKNOWNNAME


class WindowsExcel(Host):
    @staticmethod
    def find(place: BookPlace) -> xlwings.Book:
        return excel_with_window(int(place.window)).books(place.name)

    @staticmethod
    def open(app: xlwings.App, path: Path) -> xlwings.Book:
        """A workbook that a program opens would otherwise run its macros without asking."""
        _load_addin(app)
        before, app.api.AutomationSecurity = app.api.AutomationSecurity, _DISABLE_MACROS
        try:
            return Host.open(app, path)
        finally:
            app.api.AutomationSecurity = before

    @staticmethod
    def open_with_macros(app: xlwings.App, path: Path) -> xlwings.Book:
        patiently(lambda: _load_addin(app), path.name)
        opened = WindowsExcel(patiently(lambda: Host.open_with_macros(app, path), path.name))
        patiently(lambda: opened._find_functions(path), path.name)
        return opened.book

    def _find_functions(self, path: Path) -> None:
        """A file that names the add-in's functions with no link to it may show #NAME? until they are entered again."""
        for name, sheet in read_workbook(path).sheets.items():
            for formula in sheet.formulas.values():
                area = array_area(name, formula)
                if "RNN_" in formula.text and self.values(area.first.area) == [[CellError.NAME]]:
                    self.write_formula(area, formula)

    def run_macro(self, name: str, *arguments: str) -> object:
        return patiently(lambda: self.app.api.Run(f"xlrnn.xlam!Xlrnn{name}", *arguments), self.title)

    def run_own_macro(self, name: str) -> None:
        self.app.api.Run(f"{quote_sheet(self.title)}!{name}")

    def place(self) -> BookPlace:
        return BookPlace("", str(self.book.api.Windows(1).Hwnd), self.title, self.book.api.FullName)

    def selection(self) -> list[Area]:
        """Area by area, since the separator between them follows the user's region."""
        selected = self.book.api.Windows(1).RangeSelection
        addresses = [selected.Areas(index).Address for index in range(1, selected.Areas.Count + 1)]
        return self._areas(selected.Worksheet.Name, addresses)

    def select(self, areas: Sequence[Area]) -> None:
        sheet = self.book.api.Worksheets(areas[0].sheet)
        ranges = [sheet.Range(area.a1) for area in areas if area.sheet == areas[0].sheet]
        self.app.api.Goto(reduce(self.app.api.Union, ranges))

    def values(self, area: Area) -> list[list[Value]]:
        # Range.Value, which xlwings reads, rounds a cell formatted as currency to four places.
        return [[_value(item) for item in row] for row in as_grid(self.range(area).api.Value2, area)]

    def is_locked(self, area: Area) -> bool:
        return self.sheet(area.sheet).api.ProtectContents and self.range(area).api.Locked is not False

    def has_locked_structure(self) -> bool:
        return self.book.api.ProtectStructure

    def read_options(self, snapshot: Snapshot) -> None:
        snapshot.precision_as_displayed = self.book.api.PrecisionAsDisplayed
        snapshot.date1904, snapshot.iterates = self.book.api.Date1904, self.app.api.Iteration

    def is_filtered(self, sheet: str) -> bool:
        return self.sheet(sheet).api.FilterMode

    def is_row_hidden(self, sheet: str, row: int) -> bool:
        return self.sheet(sheet).api.Rows(row).Hidden

    def hide(self, sheet: xlwings.Sheet) -> None:
        sheet.api.Visible = _VERY_HIDDEN

    def add_last_sheet(self) -> xlwings.Sheet:
        """In one call, where xlwings takes three. With no count, Excel would add one for each selected tab."""
        tabs = self.book.api.Sheets
        return sheet_from_com(self.book, tabs.Add(None, tabs(tabs.Count), 1))

    def copy_sheets_from(self, source: xlwings.Book) -> None:
        tabs = self.book.api.Sheets
        source.api.Worksheets.Copy(None, tabs(tabs.Count))

    def save_copy(self, folder: Path) -> Path | None:
        if not (extension := _COPY_EXTENSIONS.get(self.book.api.FileFormat)):
            return None
        copy = folder / f"copy{extension}"
        try:
            patiently(lambda: self.book.api.SaveCopyAs(str(copy)), self.title)
        except Refused:  # a policy may forbid copies
            return None
        return copy

    def refuse_import(self) -> None:
        if self.book.api.Excel8CompatibilityMode:
            cause = tr("a workbook in the old .xls format cannot take new sheets from xlrnn")
            raise BadInput(self.title, cause, tr("Save it as .xlsx, close it and open it again"))


def _load_addin(app: xlwings.App) -> None:
    """An Excel that a program started has skipped its start-up folder."""
    addin = os.path.join(app.api.StartupPath, "xlrnn.xlam")
    if os.path.isfile(addin):
        try:
            patiently(lambda: app.api.Workbooks("xlrnn.xlam"), addin)
        except Refused:
            with suppress(Refused):  # xlrnn works from outside without it
                patiently(lambda: app.api.Workbooks.Open(addin), addin)


def _value(item: Value | int) -> Value:
    return error_from_com(item) if type(item) is int else item  # numbers are always floats
