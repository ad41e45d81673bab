"""What every result workbook shares: names that are free in the workbook it may join, headings and figures."""

import math
import re
from collections.abc import Sequence
from itertools import count, pairwise
from typing import Literal, NamedTuple, get_args

from xlrnn.book.builder import BookBuilder, SheetBuilder
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.snapshot import Snapshot

Formulas = Literal["lambda", "unrolled", "values"]
FORMULAS: tuple[Formulas, ...] = get_args(Formulas)
PREFIX = "Net_"


class Figure(NamedTuple):
    caption: str
    value: float
    number_format: str
    formula: str = ""


def name_number(name: str) -> int:
    """Net_Model belongs to the first result in a workbook, and Net_Model_2 to the second."""
    return int(match[1]) if (match := re.search(r"_(\d+)$", name)) else 1


class Results:
    def __init__(self, title: str, joining: Snapshot | None = None) -> None:
        self.book = BookBuilder(title)
        self.joining = joining or Snapshot("")
        used = [name_number(name.name) for name in self.joining.names if name.name.lower().startswith(PREFIX.lower())]
        self._number = max(used, default=0) + 1

    def name(self, role: str) -> str:
        return PREFIX + role + (f"_{self._number}" if self._number > 1 else "")

    def add_sheet(self, name: str) -> SheetBuilder:
        """Sheets bear the result's number, or a later one where the user has taken that name."""
        taken = {sheet.lower() for sheet in self.joining.sheets}
        numbered = (f"{name} {number}" if number > 1 else name for number in count(self._number))
        sheet = self.book.add_sheet(next(name for name in numbered if name.lower() not in taken))
        sheet.worksheet.set_landscape()
        sheet.worksheet.fit_to_pages(1, 0)
        return sheet


def columns_of(area: Area, first: int, count: int = 1) -> Area:
    return area._replace(left=area.left + first, right=area.left + first + count - 1)


def rows_of(area: Area, first: int, count: int = 1) -> Area:
    return area._replace(top=area.top + first, bottom=area.top + first + count - 1)


def write_heading(sheet: SheetBuilder, title: str, note: str, column: int = 1) -> None:
    """Takes the first two rows."""
    sheet.put(1, column, title, "title")
    sheet.height(1, 32)
    sheet.put(2, column, note, "note")


def write_paragraphs(sheet: SheetBuilder, row: int, column: int, span: int, width: int, texts: Sequence[str]) -> int:
    """Merged cells do not grow by themselves. `width` is in characters. Returns the row after."""
    for text in texts:
        sheet.put(row, column, text, "wrap", span=span)
        sheet.height(row, 2 + 14 * math.ceil(text_width(text) / width))
        row += 1
    return row


def write_figures(sheet: SheetBuilder, row: int, columns: int, figures: Sequence[Figure]) -> list[Cell]:
    """Large, side by side from column B, each under its caption."""
    edges, cells = [2 + columns * index // len(figures) for index in range(len(figures) + 1)], []
    sheet.height(row + 1, 40)
    for (column, after), (caption, value, look, formula) in zip(pairwise(edges), figures, strict=True):
        span = after - column
        sheet.put(row, column, caption, "header", span=span)
        if formula:
            cells.append(sheet.formula(row + 1, column, formula, "figure", value=value, span=span, num_format=look))
        else:
            cells.append(sheet.put(row + 1, column, value, "figure", span=span, num_format=look))
    return cells


def write_bars(sheet: SheetBuilder, shares: Area) -> None:
    ends = {"min_type": "num", "min_value": 0, "max_type": "num", "max_value": 1}
    sheet.worksheet.conditional_format(
        shares.a1, {"type": "data_bar", "bar_color": "#7FB0E0", "bar_solid": True} | ends
    )


def text_width(text: object) -> int:
    return sum(2 if character >= "\u2e80" else 1 for character in str(text))


def number_format(size: float) -> str:
    """About four digits for numbers of this size."""
    decimals = min(max(3 - math.floor(math.log10(size)), 0), 10) if size > 0 else 2
    return "#,##0" + ("." + "0" * decimals if decimals else "")
