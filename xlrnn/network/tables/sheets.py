"""A table from a workbook: a range, an Excel table, or whatever a sheet holds."""

from collections import Counter, defaultdict
from collections.abc import Collection

from xlrnn.errors import BadInput
from xlrnn.formula.address import MAX_COLUMN, MAX_ROW, Area, Cell, quote_sheet, row_and_column
from xlrnn.formula.snapshot import Sheet, Snapshot, Value
from xlrnn.formula.spelling import label_key, plain
from xlrnn.messages import by_door, option, tr
from xlrnn.network.tables.finding import Row, find_table, refuse_if_huge, without_totals
from xlrnn.network.tables.table import Source, Table
from xlrnn.phases import ticking


def read_area(snapshot: Snapshot, area: Area, expected: Collection[str] = (), decimal: str | None = None) -> Table:
    """A single cell stands for the table around it."""
    area = _around(snapshot, area.first) if area.size == 1 else area
    sheet = snapshot.sheets[area.sheet]
    filled: dict[int, dict[int, Value]] = defaultdict(dict)
    for key, value in ticking(sheet.values.items()):
        row, column = row_and_column(key)
        if area.top <= row <= area.bottom and area.left <= column <= area.right:
            filled[row][column] = None if isinstance(value, str) and not value.strip() else value
    _refuse_uncalculated(snapshot, area)

    left = min((min(cells) for cells in filled.values()), default=1)
    right = max((max(cells) for cells in filled.values()), default=1)
    source = Source(quote_sheet(area.sheet), sheet=True, date1904=snapshot.date1904)
    refuse_if_huge(source.title, len(filled) * (right - left + 1))
    rows = [Row(row, list(map(filled[row].get, range(left, right + 1)))) for row in sorted(filled)]
    table = find_table(source, rows, expected, left)
    # Text such as 1,234 is common in sheets; text such as 1.234 comes from abroad as often as not.
    figures = (cell for column in table.columns if column.kind == "numbers" for cell in column.sample)
    commas = any(isinstance(cell, str) and "," in plain(cell) for cell in figures)
    source.decimal = decimal or table.proven_decimal or ("." if commas else None)
    return without_totals(table)


def likely_area(snapshot: Snapshot, expected: Collection[str] = (), sheet: str | None = None) -> Area:
    """The Excel table or the sheet that has the expected headings nearest its top; among equals, the fullest."""
    wanted = {label_key(name) for name in expected}

    def merit(name: str) -> tuple[int, bool, int, int]:
        values = snapshot.sheets[name].values
        texts = {key: label_key(cell) for key, cell in values.items() if isinstance(cell, str)}
        found = {key: text for key, text in texts.items() if text in wanted}
        top = min((row_and_column(key)[0] for key in found), default=0)
        return len(set(found.values())), not _is_result(snapshot, snapshot.sheets[name]), -top, len(values)

    sheet = sheet or max(snapshot.sheets, key=merit)
    tables = [table for table in snapshot.tables if table.area.sheet == sheet]
    tables = [table for table in tables if not wanted or wanted & set(map(label_key, table.columns))]
    if len(tables) > 1:
        names = ", ".join(table.name for table in tables)
        typed = tr("Choose one with {option}", option=option("range"))
        next_step = by_door(typed=typed, clicked=tr("Click in one of them, and try again"))
        raise BadInput(quote_sheet(sheet), tr("there are several tables here ({names})", names=names), next_step)
    return _around(snapshot, tables[0].area.first) if tables else Area(sheet, 1, 1, MAX_ROW, MAX_COLUMN)


def _is_result(snapshot: Snapshot, sheet: Sheet) -> bool:
    """Our own sheets begin with a title and a note. They belong to a network, or hold a forecast's formulas."""
    filled = Counter(row_and_column(key)[0] for key in sheet.values)
    networked = any(name.name.startswith("Net_") for name in snapshot.names)
    return filled[1] == filled[2] == 1 and (networked or 2 * len(sheet.formulas) > len(sheet.values))


def _around(snapshot: Snapshot, cell: Cell) -> Area:
    """Like Excel's current region, except that blank rows inside the data do not end it."""
    for table in snapshot.tables:
        if table.area.holds(cell):
            return table.area._replace(bottom=table.area.bottom - table.totals_rows)
    used = {row_and_column(key)[1] for key in snapshot.sheets[cell.sheet].values}
    left = right = cell.column
    while left - 1 in used:
        left -= 1
    while right + 1 in used:
        right += 1
    if left == right or cell.column not in used:  # beside the table, or on its title
        left, right = 1, MAX_COLUMN
    return Area(cell.sheet, 1, left, MAX_ROW, right)


def _refuse_uncalculated(snapshot: Snapshot, area: Area) -> None:
    """Libraries save formulas with no result, or with 0."""
    sheet = snapshot.sheets[area.sheet]
    if snapshot.calculated:
        return
    keys = [key for key in sheet.formulas if area.holds(Cell(area.sheet, *row_and_column(key)))]
    if keys and not any(sheet.values.get(key) for key in keys):
        cell = Cell(area.sheet, *row_and_column(min(keys)))
        step = tr("Open the workbook in a spreadsheet program and save it again")
        raise BadInput(cell, tr("this formula has never been calculated"), step)
