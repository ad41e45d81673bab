"""Cells and rectangles. Rows and columns count from 1, as in Excel."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

MAX_ROW = 1_048_576
MAX_COLUMN = 16_384
# From a cell's position to that of the next across. With a power of two, a row's cells would collide in a dict.
COLUMN_STEP = 3_393_263

# Quotes are always allowed, and missing ones make Excel repair the file. So only the plainest names go without:
# ASCII letters and digits, kana and kanji, not starting like a reference (A1, R6年度, C1_層) or being a keyword.
_LETTER = "A-Za-z_ぁ-ゖァ-ヺ一-龥"
_BARE_SHEET = re.compile(rf"(?![A-Za-z]{{1,3}}[0-9]|(?i:R|C|RC|TRUE|FALSE)$)[{_LETTER}][{_LETTER}ー0-9]*")


def position(row: int, column: int) -> int:
    """A cell's key in its sheet: one integer, because a million tuples are slow. Sorts column by column."""
    return column * COLUMN_STEP + row


def row_and_column(key: int) -> tuple[int, int]:
    return key % COLUMN_STEP, key // COLUMN_STEP


@cache
def column_letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)


@cache
def column_number(letters: str) -> int:
    return (column_number(letters[:-1]) * 26 if letters[:-1] else 0) + ord(letters[-1].upper()) - ord("A") + 1


def quote_sheet(sheet: str) -> str:
    return sheet if _BARE_SHEET.fullmatch(sheet) else "'" + sheet.replace("'", "''") + "'"


def split_sheet(reference: str) -> tuple[str, str]:
    """The sheet of a reference or name, unquoted or else empty, and what follows its "!"."""
    sheet, _, rest = reference.rpartition("!")
    return sheet.strip("'").replace("''", "'"), rest


class Cell(NamedTuple):
    sheet: str
    row: int
    column: int

    @property
    def a1(self) -> str:
        return f"{column_letters(self.column)}{self.row}"

    @property
    def position(self) -> int:
        return position(self.row, self.column)

    @property
    def area(self) -> "Area":
        return Area(self.sheet, self.row, self.column, self.row, self.column)

    def __str__(self) -> str:
        return f"{quote_sheet(self.sheet)}!{self.a1}"


class Area(NamedTuple):
    sheet: str
    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top + 1, self.right - self.left + 1

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def first(self) -> Cell:
        return Cell(self.sheet, self.top, self.left)

    @property
    def a1(self) -> str:
        last = Cell(self.sheet, self.bottom, self.right)
        return last.a1 if self.size == 1 else f"{self.first.a1}:{last.a1}"

    @property
    def absolute(self) -> str:
        """As a defined name holds it: Sheet!$A$1:$B$2."""
        return f"{quote_sheet(self.sheet)}!" + re.sub(r"([A-Z]+)(\d+)", r"$\1$\2", self.a1)

    def cells(self) -> Iterator[Cell]:
        """Row by row."""
        for row in range(self.top, self.bottom + 1):
            for column in range(self.left, self.right + 1):
                yield Cell(self.sheet, row, column)

    def holds(self, cell: Cell) -> bool:
        inside = self.top <= cell.row <= self.bottom and self.left <= cell.column <= self.right
        return inside and cell.sheet == self.sheet

    def overlap(self, other: "Area") -> "Area | None":
        top, left = max(self.top, other.top), max(self.left, other.left)
        bottom, right = min(self.bottom, other.bottom), min(self.right, other.right)
        meet = self.sheet == other.sheet and top <= bottom and left <= right
        return Area(self.sheet, top, left, bottom, right) if meet else None

    def __str__(self) -> str:
        return f"{quote_sheet(self.sheet)}!{self.a1}"
