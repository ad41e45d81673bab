"""An open workbook's contents."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count, takewhile
from typing import NamedTuple
from zipfile import is_zipfile

from xlrnn.book.files.package import too_large
from xlrnn.book.files.reader import MAX_CELLS, WorkbookFile
from xlrnn.book.files.sheet_xml import parse_range
from xlrnn.book.history.sheet import History, take_history
from xlrnn.book.live.hosts import Host
from xlrnn.book.live.hosts.base import as_grid
from xlrnn.formula.address import Area, Cell, position, row_and_column, split_sheet
from xlrnn.formula.snapshot import ExcelTable, Formula, Name, Sheet, Snapshot
from xlrnn.formula.tokens import BRACKETS, QUOTED, TEXT
from xlrnn.messages import tr

_CELLS_PER_CALL = 200_000
_MOST_USED_CELLS = 10 * MAX_CELLS
_SKIPS_HIDDEN_ROWS = re.compile(r"(?:SUBTOTAL|AGGREGATE)\(")
_LITERAL = re.compile(f"{TEXT}|{QUOTED}|{BRACKETS}")
# Without a range, a spill, an array constant, a table, a name or a function that makes arrays, a formula has one value.
_MAY_BE_ARRAY = re.compile(r"[:#{\[]|(?<![\w.$])(?![A-Z]{1,3}\$?\d+\b)[^\W\d][\w.]*+(?![(!])")


class Contents(NamedTuple):
    snapshot: Snapshot
    history: History
    merged_areas: Callable[[str], Iterable[Area]]


def read_contents(host: Host) -> Contents:
    """From a saved copy where possible: that is faster, and only a file says exactly which formulas are arrays."""
    with host.scratch_folder() as folder:
        copy = host.save_copy(folder)
        file = WorkbookFile(copy, host.title) if copy and is_zipfile(copy) else None  # an encrypted one is no zip
    if file is None:
        return read_ranges(host)
    host.read_options(file.snapshot)  # Calc leaves one out of the copy
    host.restore_precision(file.snapshot)
    file.snapshot.calculated = True
    return Contents(file.snapshot, file.history, file.merged_areas)


def read_ranges(host: Host) -> Contents:
    book = host.book
    snapshot = Snapshot(book.name, active_sheet=book.sheets.active.name)
    host.read_options(snapshot)
    extents = host.extents()
    if sum(extent.size for extent in extents.values()) > _MOST_USED_CELLS:
        excess = tr("uses more than {count:,} cells, counting those only formatted", count=_MOST_USED_CELLS)
        raise too_large(snapshot.title, excess)
    for name, extent in extents.items():
        snapshot.sheets[name] = _read_sheet(host, extent)
        snapshot.tables += _tables(host, name, snapshot)
    if any(_SKIPS_HIDDEN_ROWS.search(f.text) for sheet in snapshot.sheets.values() for f in sheet.formulas.values()):
        for sheet in snapshot.sheets.values():  # a call for each row, so only where it matters
            rows = {row_and_column(key)[0] for key in sheet.values}
            sheet.hidden_rows = frozenset(row for row in rows if host.is_row_hidden(sheet.name, row))
            sheet.filtered_rows = sheet.hidden_rows if host.is_filtered(sheet.name) else frozenset()
    for defined in book.names:
        scope, name = split_sheet(defined.name)
        snapshot.names.append(Name(name, scope or None, (defined.refers_to or "").removeprefix("=")))
    history = take_history(snapshot)
    if snapshot.active_sheet not in snapshot.sheets:
        snapshot.active_sheet = next(iter(snapshot.sheets))
    return Contents(snapshot, history, lambda sheet: [])


def _read_sheet(host: Host, extent: Area) -> Sheet:
    sheet = Sheet(extent.sheet)
    unentered: set[int] = set()  # cells that show a value though nothing was entered there: a formula spilled it
    dynamic: set[int] = set()
    step = max(1, _CELLS_PER_CALL // extent.shape[1])
    for top in range(extent.top, extent.bottom + 1, step):
        band = extent._replace(top=top, bottom=min(top + step - 1, extent.bottom))
        texts, modern = as_grid(host.range(band).formula, band), host.dynamic_formulas(band)
        for down, row in enumerate(host.values(band)):
            for across, value in enumerate(row):
                key, text = position(top + down, band.left + across), texts[down][across]
                if value is not None:
                    sheet.values[key] = value
                if isinstance(text, str) and text.startswith("=") and text != value:
                    # Dynamic-array Excel writes @ wherever a formula of the older kind would behave otherwise.
                    if modern and "@" not in _LITERAL.sub("", modern[down][across]):
                        text = modern[down][across]
                        dynamic.add(key)
                    sheet.formulas[key] = Formula(text[1:], *row_and_column(key))
                elif value is not None and text == "":
                    unentered.add(key)
    for key in sorted(sheet.formulas):
        if key in sheet.formulas:
            _mark_array(host, sheet, key, unentered, key in dynamic)
    return sheet


def _mark_array(host: Host, sheet: Sheet, key: int, unentered: set[int], is_dynamic: bool) -> None:
    formula = sheet.formulas[key]
    cell = Cell(sheet.name, formula.row, formula.column)
    spill = _extent_from(cell, unentered.__contains__)
    may_be_array = _MAY_BE_ARRAY.search(_LITERAL.sub(lambda found: "[" * found[0].endswith("]"), formula.text))
    # Each cell of a Ctrl+Shift+Enter formula gives the same text.
    same_text = _extent_from(cell, lambda other: other in sheet.formulas and sheet.formulas[other].text == formula.text)
    if (same_text.size > 1 or (may_be_array and not is_dynamic)) and host.range(cell.area).has_array:
        for member in same_text.cells():
            sheet.formulas.pop(member.position, None)
        sheet.formulas[key] = formula._replace(array=same_text.shape)
    elif is_dynamic and (may_be_array or spill.size > 1):
        sheet.formulas[key] = formula._replace(array=spill.shape, spills=True)
        unentered -= {member.position for member in spill.cells()}


def _extent_from(first: Cell, belongs: Callable[[int], bool]) -> Area:
    down = list(takewhile(lambda row: belongs(position(row, first.column)), count(first.row + 1)))
    across = list(takewhile(lambda column: belongs(position(first.row, column)), count(first.column + 1)))
    return first.area._replace(bottom=first.row + len(down), right=first.column + len(across))


def _tables(host: Host, sheet: str, snapshot: Snapshot) -> Iterator[ExcelTable]:
    for table in host.tables(sheet):
        area = Area(sheet, *parse_range(table.range.address))
        headings = area._replace(bottom=area.top).cells() if table.show_headers else ()
        columns = tuple(f"{v:g}" if isinstance(v, float) else str(v) for v in map(snapshot.value, headings))
        yield ExcelTable(table.name, area, columns, int(table.show_headers), int(table.show_totals))
