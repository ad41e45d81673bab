"""Change cells in a sheet's XML, which must be in regular form. Every other byte stays as it is."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import chain

import msgspec

from xlrnn.book.files.sheet_xml import SheetXml, attributes, parse_range
from xlrnn.book.files.text import escaped, is_on, with_entities
from xlrnn.formula.address import COLUMN_STEP, Area, Cell, column_letters, column_number, position, row_and_column
from xlrnn.formula.blocks import array_area
from xlrnn.formula.snapshot import CellError, Formula, Sheet, Value

_ROW_TAG = re.compile(rb'<row r="(\d+)"[^>]*?(/?)>')
# Groups: the whole, column, attributes, formula.
_CELL = re.compile(rb'(<c r="([A-Z]++)\d++"([^>/]*+)(?:/>|>(<f[^>/]*+(?:/>|>[^<]*+</f>))?+.*?</c>))', re.DOTALL)
# A formula that shows a number. Groups: all before that number, column, number.
_NUMBER_SHOWN = re.compile(
    rb'(<c r="([A-Z]++)\d++"(?: s="\d++")?+(?: t="n")?+><f[^>/]*+(?:/>|>[^<]*+</f>)<v>)([^<]*+)(?=</v></c>)'
)
_COLUMN = re.compile(rb"<(?:\w+:)?col\s([^>]*)>")
_DIMENSION = re.compile(rb"<((?:\w+:)?dimension)\s[^>]*(?:/>|></\1>)")
_SPANS = re.compile(rb' spans="[^"]*"')
# A file spells the errors of dynamic arrays as #VALUE!, and says more in a part that we do not write.
_SPELT = {CellError.SPILL: CellError.VALUE, CellError.CALC: CellError.VALUE}


@dataclass
class SheetChanges:
    """Keyed by `address.position`."""

    contents: dict[int, Value | Formula] = field(default_factory=dict)  # each Formula as seen from its own cell
    shown: dict[int, Value] = field(default_factory=dict)  # formulas' results; None leaves it to the spreadsheet


def patch_sheet(xml: SheetXml, changes: SheetChanges, before: Sheet, can_spill: bool) -> Iterator[bytes]:
    patcher = _Patcher(xml.head, changes, before, can_spill)
    yield patcher.head
    for rows in xml.batches():
        yield b"".join(patcher.rows(rows))
    yield from patcher.remaining_rows()
    yield xml.tail


class _Patcher:
    def __init__(self, head: bytes, changes: SheetChanges, before: Sheet, can_spill: bool) -> None:
        self._contents, self._shown, self._can_spill = changes.contents, changes.shown, can_spill
        self._columns = [attributes(found) for found in _COLUMN.findall(head)]
        self._by_row: dict[int, list[int]] = defaultdict(list)
        for key in chain(changes.shown, changes.contents.keys() - changes.shown):
            self._by_row[key % COLUMN_STEP].append(key)
        self._rows_to_come = sorted(_empty_rows(before, self._by_row), reverse=True)
        self._edited_rows = {key % COLUMN_STEP for key in changes.contents}
        self._written_rows: set[int] = set()
        self.head = _DIMENSION.sub(self._dimension, head)

    def _dimension(self, tag: re.Match[bytes]) -> bytes:
        """Some readers look no further than a stated dimension, so one that may no longer hold is dropped."""
        with suppress(KeyError, ValueError):
            stated = Area("", *parse_range(attributes(tag[0])["ref"]))
            ends = (end(keys) for keys in self._by_row.values() for end in (min, max))
            if all(stated.holds(Cell("", *row_and_column(key))) for key in ends):
                return tag[0]
        return b""

    def rows(self, xml: bytes) -> Iterator[bytes]:
        done = 0
        for tag in _ROW_TAG.finditer(xml):
            row = int(tag[1])
            yield xml[done : tag.start()]
            yield from self.new_rows(before=row)
            done = tag.start()
            if row in self._by_row:
                close = tag.end() if tag[2] else xml.index(b"</row>", tag.end())
                yield self._row(row, tag[0][:-2] + b">" if tag[2] else tag[0], xml[tag.end() : close])
                done = close if tag[2] else close + len(b"</row>")
        yield xml[done:]

    def new_rows(self, before: int) -> Iterator[bytes]:
        """Those that the file has passed over. The row `before` is the file's own."""
        while self._rows_to_come and self._rows_to_come[-1] <= before:
            row = self._rows_to_come.pop()
            if row < before:
                yield self._row(row, b'<row r="%d">' % row, b"")

    def remaining_rows(self) -> Iterator[bytes]:
        for row in sorted(self._by_row.keys() - self._written_rows):
            yield self._row(row, b'<row r="%d">' % row, b"")

    def _row(self, row: int, opening: bytes, inside: bytes) -> bytes:
        self._written_rows.add(row)
        if quick := self._with_new_numbers(row, inside):
            return opening + quick + b"</row>"
        found = {_column_key(cell[1]) + row: cell for cell in _CELL.findall(inside)}
        cells, digits = {key: cell[0] for key, cell in found.items()}, b"%d" % row
        for key in self._by_row[row]:
            if key in found:
                _, letters, given, formula = found[key]
                cells[key] = self._cell(key, letters + digits, given, formula)
            elif self._contents.get(key) is not None or self._shown.get(key) is not None:
                column = row_and_column(key)[1]
                reference = column_letters(column).encode() + digits
                cells[key] = self._cell(key, reference, self._inherited_style(opening, column), b"")
        if len(cells) > len(found):
            opening = _SPANS.sub(b"", opening)  # only a hint, and no longer true
        return b"".join([opening, *map(cells.__getitem__, sorted(cells)), b"</row>"])

    def _with_new_numbers(self, row: int, inside: bytes) -> bytes | None:
        """The usual row, in bulk: formulas that showed numbers show others. None if anything else changes."""
        keys = self._by_row[row]
        numbers = list(map(self._shown.get, keys))
        if row in self._edited_rows or set(map(type, numbers)) != {float}:
            return None
        parts = _NUMBER_SHOWN.split(inside)
        places, spelt = _places(b" ".join(parts[2::4])), msgspec.json.encode(numbers)
        del parts[2::4]
        for key, number in zip(keys, spelt[1:-1].split(b","), strict=True):
            if key - row not in places or number == b"null":
                return None
            parts[3 * places[key - row] + 2] = number
        return b"".join(parts)

    def _cell(self, key: int, reference: bytes, given: bytes, formula: bytes) -> bytes:
        is_edited = key in self._contents
        kept = _without(given, b"t|vm|cm" if is_edited else b"t|vm")  # cm marks a dynamic array
        if is_edited:
            content = self._contents[key]
            if not isinstance(content, Formula):
                return b'<c r="%s"%s%s>%s</c>' % (reference, kept, *_constant(content))
            formula = _formula(content)
            kept += b' cm="1"' if content.spills and self._can_spill else b""
        kind, value = _result(self._shown.get(key))
        return b'<c r="%s"%s%s>%s%s</c>' % (reference, kept, kind, formula, value)

    def _inherited_style(self, row_tag: bytes, column: int) -> bytes:
        """A cell that the file leaves out is formatted by its row, or else by its column."""
        row = attributes(row_tag)
        styles = [row.get("s", "0")] if is_on(row.get("customFormat")) else []
        styles += [span.get("style", "0") for span in self._columns if int(span["min"]) <= column <= int(span["max"])]
        return b' s="%d"' % int(styles[0]) if styles else b""


def _empty_rows(sheet: Sheet, changed: dict[int, list[int]]) -> set[int]:
    """Among the changed ones. The others will come in the file, if perhaps out of order."""
    rows = {row for row, (key, *_) in changed.items() if key not in sheet.formulas and key not in sheet.values}
    return rows and rows - {key % COLUMN_STEP for key in chain(sheet.values, sheet.formulas)}


@cache
def _column_key(letters: bytes) -> int:
    return position(0, column_number(letters.decode()))


@lru_cache(64)
def _places(columns: bytes) -> dict[int, int]:
    return {_column_key(letters): place for place, letters in enumerate(columns.split())}


@cache
def _without(given: bytes, names: bytes) -> bytes:
    return re.sub(rb"""\s(?:%s)\s*=\s*["'][^"']*["']""" % names, b"", given)


def _text(text: str) -> str:
    return with_entities(escaped(text))


def _formula(formula: Formula) -> bytes:
    marks = f' t="array" ref="{array_area("", formula).a1}"' if formula.array else ""
    return f"<f{marks}>{_text(formula.text)}</f>".encode()


def _constant(value: Value) -> tuple[bytes, bytes]:
    if isinstance(value, str):
        return b' t="inlineStr"', f'<is><t xml:space="preserve">{_text(value)}</t></is>'.encode()
    return _result(value)


def _result(value: Value) -> tuple[bytes, bytes]:
    if isinstance(value, float):
        return (b"", b"<v>%r</v>" % float(value)) if math.isfinite(value) else _result(CellError.NUM)
    if value is None:
        return b"", b""
    if isinstance(value, bool):
        return b' t="b"', b"<v>%d</v>" % value
    if isinstance(value, str):
        return b' t="str"', f"<v>{_text(value)}</v>".encode()
    if isinstance(value, CellError):
        return b' t="e"', f"<v>{_SPELT.get(value, value)}</v>".encode()
    return _result(float(value))
