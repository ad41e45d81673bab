"""From a sheet's XML to its values and formulas. The loop in `_read_cells` runs once per cell, so it is kept lean."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, time
from functools import cache, partial
from xml.etree import ElementTree

import msgspec

from xlrnn.book.files.hidden_rows import hidden_rows
from xlrnn.book.files.marked_formulas import MarkedFormulas
from xlrnn.book.files.scan_rows import ColumnConverter, RowPattern, Unrepeatable
from xlrnn.book.files.sheet_xml import (
    Irregular,
    SheetXml,
    attributes,
    cells_in,
    parse_cell,
)
from xlrnn.book.files.text import from_xml, rich_text
from xlrnn.formula.address import MAX_ROW, position
from xlrnn.formula.serial_dates import DAY_ZERO, to_excel_serial
from xlrnn.formula.snapshot import CellError, Formula, Sheet, Value

_ERRORS = {error.value.encode(): error for error in CellError}
_ROWS_BEFORE_A_PATTERN = 16  # learning one takes about as long as reading so many


class CellReader:
    def __init__(self, strings: list[str], date1904: bool, limit: Callable[[int], None] = lambda cells: None) -> None:
        """`limit` is told now and then how many cells there are at least, and may refuse them."""
        self._limit, self._cells_before = limit, 0
        self._converters: dict[str, Callable[[bytes], Value]] = {
            "n": _number,
            "s": lambda raw: strings[int(raw.replace(b"-", b"?"))],  # no counting from the end
            "str": from_xml,
            "inlineStr": from_xml,
            "b": lambda raw: raw.strip().lower() in (b"1", b"true"),
            "e": lambda raw: _ERRORS.get(raw, CellError.VALUE),  # #FIELD!, #BUSY! and the like
            "d": lambda raw: _serial_number(raw, date1904),
        }

    def read(self, name: str, xml: SheetXml) -> Sheet:
        sheet, hidden = Sheet(name), set[int]()
        marked = MarkedFormulas(sheet.formulas)
        pattern, misses, rows_read, row_above = None, 0, 0, b""
        for rows in xml.batches():
            self._limit(self._cells_before + max(len(sheet.values), len(sheet.formulas)))
            if rows_read >= _ROWS_BEFORE_A_PATTERN and misses.bit_count() == 1:  # ever more rarely, while none fits
                with suppress(Unrepeatable):
                    pattern = RowPattern(row_above, sheet, self._column_converter, marked)
            if pattern and pattern.read(rows):
                misses = 0
                continue
            if pattern:
                pattern.enter()
            self._read_cells(rows, sheet, marked)
            hidden.update(hidden_rows(rows))
            rows_read += rows.count(b"<row ")
            pattern, misses, row_above = None, misses + 1, rows[rows.rfind(b"<row ") :]
        if pattern:
            pattern.enter()
        marked.finish()
        self._cells_before += max(len(sheet.values), len(sheet.formulas), marked.array_cells)
        self._limit(self._cells_before)
        sheet.hidden_rows = frozenset(hidden)
        return sheet

    def _converter(self, kind: bytes) -> Callable[[bytes], Value]:
        return self._converters[attributes(kind).get("t", "n")]

    def _column_converter(self, kind: bytes) -> ColumnConverter:
        return partial(map, self._converter(kind)) if kind else _numbers

    def _read_cells(self, rows: bytes, sheet: Sheet, marked: MarkedFormulas) -> None:
        values, formulas = sheet.values, sheet.formulas
        columns: dict[bytes, tuple[int, int]] = {}
        converters: dict[bytes, Callable[[bytes], Value]] = {}
        followers, new_tuple, isfinite = marked.followers, tuple.__new__, math.isfinite
        last_digits, row = b"", 0
        for letters, digits, kind, marks, text, value, inline in cells_in(rows):
            if digits != last_digits or not digits:
                last_digits, row = digits, _row_number(digits)
            try:
                column, key = columns[letters]
            except KeyError:
                column, key = columns[letters] = _column_and_key(letters)
            key += row
            if marks:
                if not text and marks in followers:
                    formulas[key] = followers[marks]
                else:
                    marked.add(key, kind, marks, text)
            elif text:
                formulas[key] = new_tuple(Formula, (from_xml(text), row, column, None, False))
            if kind:
                if value:
                    if kind not in converters:
                        converters[kind] = self._converter(kind)
                    values[key] = converters[kind](value)
                elif inline:
                    values[key] = _inline_text(inline)
                elif b'"str"' in kind:
                    values[key] = ""
            elif value:
                number = float(value)
                values[key] = number if isfinite(number) else CellError.NUM


def _row_number(digits: bytes) -> int:
    if not digits:
        raise Irregular
    row = int(digits)
    if row > MAX_ROW:
        raise ValueError(f"there is no row {row}")
    return row


@cache
def _column_and_key(letters: bytes) -> tuple[int, int]:
    column = parse_cell(letters.decode() + "1")[1]
    return column, position(0, column)


def _number(raw: bytes) -> Value:
    number = float(raw)
    return number if math.isfinite(number) else CellError.NUM


def _numbers(column: list[bytes]) -> Iterable[Value]:
    """A JSON parser reads Excel's 17 digits five times as fast as `float`, and as exactly."""
    try:
        return msgspec.json.decode(b"[%b]" % b",".join(column), type=list[float])
    except msgspec.DecodeError:  # such as .5 or INF
        return map(_number, column)


def _serial_number(raw: bytes, date1904: bool) -> float:
    text = raw.decode().strip().removesuffix("Z")
    if "-" not in text:
        return to_excel_serial(datetime.combine(DAY_ZERO, time.fromisoformat(text)))
    return to_excel_serial(datetime.fromisoformat(text).replace(tzinfo=None), date1904)


def _inline_text(inline: bytes) -> str:
    if inline.startswith(b"<is><t>") and inline.count(b"<") == 4:
        return from_xml(inline[len(b"<is><t>") : -len(b"</t></is>")])
    return rich_text(ElementTree.fromstring(inline))
