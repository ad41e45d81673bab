"""Write a new workbook whose formulas carry their values, so that previews and Calc show them at once.

Rows and columns count from 1. `.workbook` and `.worksheet` are XlsxWriter's own, for charts; they count from 0.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import xlsxwriter
from xlsxwriter.format import Format

from xlrnn.book.files.output import write_atomically
from xlrnn.book.styles import INK, font_name, properties
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.snapshot import CellError, Formula, Name, Sheet, Snapshot, Value
from xlrnn.phases import tick, tick_during

_WORK_OF_A_CELL = 5  # as `phases` counts it


class _UnwrittenFormula(NamedTuple):
    area: Area
    formula: Formula
    format: Format


class _LastingBytes(BytesIO):
    def close(self) -> None:
        """Stays open: a zip that ran out of memory still writes its end when it is collected, or prints a traceback."""


class BookBuilder:
    def __init__(self, title: str = "") -> None:
        self._bytes = _LastingBytes()
        self._base = {"font_name": font_name(), "font_size": 10, "font_color": INK, "valign": "vcenter"}
        self.workbook = xlsxwriter.Workbook(self._bytes, {"in_memory": True})
        # A fixed date, so that the same contents give the same bytes.
        self.workbook.set_properties({"title": title, "author": "xlrnn", "created": datetime(2027, 1, 1)})
        self.workbook.set_calc_mode("auto", 191029)  # XlsxWriter's own number marks a file whose values are made up
        self.snapshot = Snapshot(title, calculated=False)  # formulas with a supplied value stand here as constants
        self._sheets: list[SheetBuilder] = []
        self._formats: dict[tuple[object, ...], Format] = {}

    def add_sheet(self, name: str) -> "SheetBuilder":
        self.snapshot.sheets[name] = Sheet(name)
        self._sheets.append(SheetBuilder(self, name))
        return self._sheets[-1]

    def format(self, style: str = "", **extra: Any) -> Format:
        """`extra` holds further XlsxWriter properties, such as num_format."""
        key = (style, *extra.items())
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format(self._base | properties(style) | extra)
        return self._formats[key]

    def define(self, name: str, meaning: Area | Cell | str) -> None:
        """A str is a formula as a file stores it, without the "="."""
        area = meaning.area if isinstance(meaning, Cell) else meaning
        text = area if isinstance(area, str) else area.absolute
        self.workbook.define_name(name, "=" + text)
        self.snapshot.names.append(Name(name, None, text))

    def define_all(self, names: Iterable[Name]) -> None:
        for name in names:
            self.define(name.name, name.text)

    def finish(self) -> bytes:
        """The file's contents. Nothing can be added afterwards."""
        computed: dict[Cell, Any] = {}
        if any(sheet.formulas for sheet in self.snapshot.sheets.values()):
            from xlrnn.formula.recalculation import calculate_all

            computed = calculate_all(self.snapshot)
        for sheet in self._sheets:
            sheet._write_formulas(computed)
        tick_during(self.workbook.close)
        return self._bytes.getvalue()

    def save(self, path: Path) -> None:
        """The file is whole or absent. It replaces what is there."""
        write_atomically(Path(path), self.finish())


class SheetBuilder:
    def __init__(self, book: BookBuilder, name: str) -> None:
        self.book, self.name = book, name
        self.worksheet = book.workbook.add_worksheet(name)
        self.worksheet.hide_gridlines(2)
        self._sheet = book.snapshot.sheets[name]
        self._pending: list[_UnwrittenFormula] = []

    def area(self, top: int, left: int, rows: int = 1, columns: int = 1) -> Area:
        return Area(self.name, top, left, top + rows - 1, left + columns - 1)

    def put(self, row: int, column: int, value: Value | int, style: str = "", *, span: int = 1, **extra: Any) -> Cell:
        """Write a constant, merged over `span` columns. Text stays text, whatever it begins with."""
        cell, look = Cell(self.name, row, column), self.book.format(style, **extra)
        self._merge(cell, span, look)
        self._put(cell, value, look)
        return cell

    def put_rows(self, top: int, left: int, rows: Sequence[Sequence[Any]], style: str = "", **extra: Any) -> Area:
        look = self.book.format(style, **extra)
        for row, values in enumerate(rows, top):
            for column, value in enumerate(values, left):
                self._put(Cell(self.name, row, column), value, look)
        return self.area(top, left, len(rows), max(map(len, rows), default=0))

    def formula(
        self, row: int, column: int, text: str, style: str = "", *, value: Value = None, span: int = 1, **extra: Any
    ) -> Cell:
        """`text` is as a file stores it, without the "=". Its value is computed on saving unless you supply it."""
        cell, look = Cell(self.name, row, column), self.book.format(style, **extra)
        self._merge(cell, span, look)
        self._add(_UnwrittenFormula(cell.area, Formula(text, row, column), look), None if value is None else [value])
        return cell

    def array_formula(
        self,
        area: Area,
        text: str,
        style: str = "",
        *,
        spills: bool = True,
        values: Sequence[Value] | None = None,
        **extra: Any,
    ) -> Area:
        """A dynamic array, or with spills=False a Ctrl+Shift+Enter formula. `values` run row by row."""
        formula = Formula(text, area.top, area.left, area.shape, spills)
        self._add(_UnwrittenFormula(area, formula, self.book.format(style, **extra)), values)
        return area

    def widths(self, first_column: int, *widths: float) -> None:
        for column, width in enumerate(widths, first_column - 1):
            self.worksheet.set_column(column, column, width)

    def height(self, row: int, points: float) -> None:
        self.worksheet.set_row(row - 1, points)

    def drop_down(self, area: Area, choices: Area | Sequence[Value | int]) -> None:
        source = "=" + choices.absolute if isinstance(choices, Area) else list(choices)
        self.worksheet.data_validation(area.a1, {"validate": "list", "source": source})

    def highlight(self, area: Area, condition: str, style: str = "", **extra: Any) -> None:
        """Conditional formatting; `condition` is a formula as seen from the area's first cell."""
        look = self.book.workbook.add_format(properties(style) | extra)
        self.worksheet.conditional_format(area.a1, {"type": "formula", "criteria": "=" + condition, "format": look})

    def _put(self, cell: Cell, value: Value | int, look: Format) -> None:
        if value is not None:
            self._sheet.values[cell.position] = _as_stored(value)
        self._write(cell, value, look)

    def _merge(self, cell: Cell, span: int, look: Format) -> None:
        if span > 1:
            self.worksheet.merge_range(self.area(cell.row, cell.column, 1, span).a1, "", look)

    def _add(self, pending: _UnwrittenFormula, values: Sequence[Value] | None) -> None:
        self._pending.append(pending)
        if values is None:
            self._sheet.formulas[pending.area.first.position] = pending.formula
        else:
            cells = zip(pending.area.cells(), values, strict=True)
            self._sheet.values.update((cell.position, _as_stored(value)) for cell, value in cells if value is not None)

    def _write(self, cell: Cell, value: Value | int, look: Format) -> None:
        place = cell.row - 1, cell.column - 1
        tick(_WORK_OF_A_CELL)
        if value is None:
            self.worksheet.write_blank(*place, None, look)
        elif isinstance(value, CellError):
            self.worksheet.write_formula(*place, f"={value}", look, str(value))
        elif isinstance(value, str):
            self.worksheet.write_string(*place, value, look)
        elif isinstance(value, bool):
            self.worksheet.write_boolean(*place, value, look)
        else:
            self.worksheet.write_number(*place, value, look)

    def _write_formulas(self, computed: dict[Cell, Any]) -> None:
        for area, formula, look in self._pending:
            tick(_WORK_OF_A_CELL)
            values = [computed.get(cell, self._sheet.values.get(cell.position)) for cell in area.cells()]
            # What we cannot compute is left empty, which makes any spreadsheet calculate it.
            first, *rest = (value if isinstance(value, float | str | bool | CellError) else "" for value in values)
            shown = str(first) if isinstance(first, CellError) else first
            if formula.array is None:
                self.worksheet.write_formula(area.top - 1, area.left - 1, "=" + formula.text, look, shown)
                continue
            sheet = self.worksheet
            write = sheet.write_dynamic_array_formula if formula.spills else sheet.write_array_formula
            write(area.top - 1, area.left - 1, area.bottom - 1, area.right - 1, "=" + formula.text, look, shown)
            for cell, value in zip(list(area.cells())[1:], rest, strict=True):
                self._write(cell, None if isinstance(value, CellError) else value, look)


def _as_stored(value: Value | int) -> Value:
    """XlsxWriter keeps 16 digits."""
    return value if value is None or isinstance(value, str | bool | CellError) else float(f"{value:.16G}")
