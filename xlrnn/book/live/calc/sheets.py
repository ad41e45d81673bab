"""Calc's sheets as xlwings sheets."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from xlwings import base_classes

from xlrnn.book.live.calc.bridge import CalcError
from xlrnn.book.live.calc.names import CalcNames
from xlrnn.book.live.calc.ranges import CONTENTS, CalcRange
from xlrnn.formula.address import MAX_ROW
from xlrnn.messages import tr


def pick(names: Sequence[str], name_or_index: str | int) -> int:
    """Where an item is. Excel ignores case in names, and counts from 1."""
    places: dict[str | int, int] = {name.lower(): place for place, name in enumerate(names)}
    places |= {place + 1: place for place in range(len(names))}
    return places[name_or_index.lower() if isinstance(name_or_index, str) else name_or_index]


class CalcSheets(base_classes.Sheets):
    api: Any = None

    def __init__(self, book: Any) -> None:
        self._book, self.api = book, book.api.Sheets
        if self.api is None:
            raise CalcError(tr("the workbook is closed"))

    @property
    def active(self) -> "CalcSheet":
        return CalcSheet(self._book, self._book.api.CurrentController.ActiveSheet)

    def __call__(self, name_or_index: str | int) -> "CalcSheet":
        return CalcSheet(self._book, self.api.getByIndex(pick(self.api.ElementNames, name_or_index)))

    def __len__(self) -> int:
        return self.api.Count

    def __iter__(self) -> Iterator["CalcSheet"]:
        return (CalcSheet(self._book, self.api.getByIndex(index)) for index in range(len(self)))

    def __contains__(self, name: str) -> bool:
        return self.api.hasByName(name)

    def add(self, before: Any = None, after: Any = None, name: str | None = None) -> "CalcSheet":
        name = name or next(f"Sheet{number}" for number in count(1) if f"Sheet{number}" not in self)
        self.api.insertNewByName(name, after.index if after else (before or self.active).index - 1)
        return self(name)


class CalcSheet(base_classes.Sheet):
    api: Any = None
    book: Any = None

    def __init__(self, book: Any, sheet: Any) -> None:
        self.book, self.api = book, sheet

    @property
    def name(self) -> str:
        return self.api.Name

    @name.setter
    def name(self, name: str) -> None:
        self.api.Name = name

    @property
    def index(self) -> int:
        return self.api.RangeAddress.Sheet + 1

    @property
    def visible(self) -> bool:
        return self.api.IsVisible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self.api.IsVisible = visible

    @property
    def names(self) -> CalcNames:
        return CalcNames(self.book, self)

    @property
    def cells(self) -> CalcRange:
        return self.range((1, 1, MAX_ROW, self.api.Columns.Count))

    @property
    def used_range(self) -> CalcRange:
        cursor = self.api.createCursor()
        cursor.gotoStartOfUsedArea(False)
        cursor.gotoEndOfUsedArea(True)
        return CalcRange(self, cursor)

    def range(self, first: Any, last: Any = None) -> CalcRange:
        if last is not None:
            corners = [corner for part in (first, last) for corner in self.range(part).corners]
            rows, columns = zip(*corners, strict=True)
            first = min(rows), min(columns), max(rows) - min(rows) + 1, max(columns) - min(columns) + 1
        if isinstance(first, CalcRange):
            return first
        if isinstance(first, str):
            return self._range_named(first)
        row, column, height, width = (*first, 1, 1)[:4]
        if min(row, column) < 1:
            raise IndexError("rows and columns count from 1")  # not a message
        return CalcRange(
            self, self.api.getCellRangeByPosition(column - 1, row - 1, column + width - 2, row + height - 2)
        )

    def activate(self) -> None:
        self.book.api.CurrentController.setActiveSheet(self.api)

    select = activate

    def clear_contents(self) -> None:
        self.api.clearContents(CONTENTS)

    def delete(self) -> None:
        self.book.api.Sheets.removeByName(self.name)

    def _range_named(self, text: str) -> CalcRange:
        try:
            return CalcRange(self, self.api.getCellRangeByName(text))
        except CalcError:
            return self.book.names(text).refers_to_range  # a name for cells on another sheet
