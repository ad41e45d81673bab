"""Excel for Mac, through AppleScript. It has no command that saves a copy, so workbooks are read range by range."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import xlwings

from xlrnn.book.live.hosts.base import TITLE, Host, as_grid
from xlrnn.book.live.place import OFFICE_FOLDER, BookPlace
from xlrnn.formula.address import Area
from xlrnn.formula.snapshot import Snapshot, Value


class MacExcel(Host):
    def __init__(self, book: xlwings.Book) -> None:
        super().__init__(book)
        if os.access(Path.home() / OFFICE_FOLDER, os.W_OK):
            self._scratch_in = Path.home() / OFFICE_FOLDER

    @staticmethod
    def find(place: BookPlace) -> xlwings.Book:
        return xlwings.books(place.name)

    def tell(self, text: str) -> None:
        """xlwings' own alert would give up after a minute, while the user is still reading."""
        from appscript import k
        from osax import OSAX

        additions = OSAX(pid=self.app.pid)
        additions.activate()
        additions.display_alert(TITLE, message=text, as_=k.informational, timeout=-1)

    def place(self) -> BookPlace:
        return BookPlace("", "", self.title, self.book.api.full_name.get())

    def selection(self) -> list[Area]:
        if self.app.books.active.name != self.title:
            return []
        return self._areas(self.book.sheets.active.name, re.split("[,;]", self.app.api.selection.get_address()))

    def select(self, areas: Sequence[Area]) -> None:
        """Only the first block, since the separator between blocks follows the user's region."""
        self.book.activate()
        self.book.sheets(areas[0].sheet).activate()
        self.book.sheets(areas[0].sheet).range(areas[0].a1).select()

    def values(self, area: Area) -> list[list[Value]]:
        return [[_value(item) for item in row] for row in as_grid(self.range(area).api.value2.get(), area)]

    def is_locked(self, area: Area) -> bool:
        return self.sheet(area.sheet).api.protect_contents.get() and self.range(area).api.locked.get() is not False

    def has_locked_structure(self) -> bool:
        return self.book.api.protect_structure.get()

    def read_options(self, snapshot: Snapshot) -> None:
        snapshot.precision_as_displayed = self.book.api.precision_as_displayed.get()
        snapshot.date1904, snapshot.iterates = self.book.api.date_1904.get(), self.app.api.iteration.get()

    def is_filtered(self, sheet: str) -> bool:
        return self.sheet(sheet).api.filter_mode.get()

    def is_row_hidden(self, sheet: str, row: int) -> bool:
        return self.sheet(sheet).api.rows[row].hidden.get()

    def hide(self, sheet: xlwings.Sheet) -> None:
        from appscript import k

        sheet.api.visible.set(k.sheet_very_hidden)

    def copy_sheets_from(self, source: xlwings.Book) -> None:
        """They are moved: references follow a sheet that moves, but a copy's would still point into `source`."""
        names = [sheet.name for sheet in source.sheets]
        source.sheets.add()  # a workbook cannot give up its last sheet
        for name in names:
            source.sheets(name).api.move(to=self.book.sheets[-1].api.after)


def _value(item: object) -> Value:
    """An empty cell comes as empty text, and an error as the keyword `missing value`."""
    if isinstance(item, bool | str):
        return None if item == "" else item
    return float(item) if isinstance(item, int | float) else None
