"""Reads the cases that the user named: a range, a run of numbers, a file of numbers, or an array."""

import warnings
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell, position, row_and_column
from xlrnn.formula.coercion import number_in
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.snapshot import CellError, Snapshot, Value
from xlrnn.formula.values import Unknown
from xlrnn.messages import option_name, tr, tr_count
from xlrnn.sheet.cases.headings import Line, count_headings, count_totals
from xlrnn.sheet.cases.table import CaseRows
from xlrnn.sheet.setup.roles import CaseSource


def read_cases(snapshot: Snapshot, source: CaseSource, into: list[Area], role: str = "cases") -> CaseRows:
    cells = [cell for area in into for cell in area.cells()]
    if isinstance(source, Area):
        cases = _from_range(snapshot, source, cells)
    elif isinstance(source, range):
        _require_width(option_name(role), 1, cells)
        cases = CaseRows(cells, np.array(source, float)[:, None], source)
    else:
        given = source.file_or_array
        where = given if isinstance(given, Path) else option_name(role)
        numbers = _from_file(given) if isinstance(given, Path) else _from_array(given, where)
        _require_width(where, numbers.shape[1], cells)
        if np.isinf([extreme.reduce(numbers, axis=None, initial=0) for extreme in (np.fmin, np.fmax)]).any():
            raise BadInput(where, tr("it holds an infinite number"), tr("Take that case out"))
        cases = CaseRows(cells, numbers, range(1, len(numbers) + 1))
    if not len(cases):
        raise BadInput(option_name(role), tr("there are no cases in it"), tr("Choose the rows of the table of cases"))
    return cases


def _require_width(where: object, width: int, cells: list[Cell]) -> None:
    if width != len(cells):
        cause = tr_count(
            "each case has {count:,} value, but the cells to fill number {cells:,}",
            "each case has {count:,} values, but the cells to fill number {cells:,}",
            width,
            cells=len(cells),
        )
        raise BadInput(where, cause, tr("Choose the whole table, and one cell for each of its columns, in order"))


def _from_range(snapshot: Snapshot, area: Area, cells: list[Cell]) -> CaseRows:
    """A case is a row, or a column if only that fits. Blank ones, headings and totals are left out."""
    by_columns = area.shape[1] != len(cells) == area.shape[0]
    _require_width(area, area.shape[0] if by_columns else area.shape[1], cells)
    grid = _values(snapshot, area)
    if by_columns:
        columns = enumerate(zip(*grid, strict=True), area.left)
        lines: dict[Area, Line] = {area._replace(left=at, right=at): line for at, line in columns}
    else:
        lines = {area._replace(top=at, bottom=at): line for at, line in enumerate(grid, area.top)}
    lines = {place: line for place, line in lines.items() if any(value not in (None, "") for value in line)}
    filled = list(lines.values())
    headings = filled[: count_headings(filled)]
    places = [place for place, line in lines.items() if line not in headings]

    def totals(place: Area) -> int:
        return count_totals(map(snapshot.formula, place.cells()))

    while places and totals(places[-1]) > totals(places[0]):
        places.pop()
    cases = CaseRows.of(cells, [lines[place] for place in places], places)
    _require_sound(cases)
    return cases


def _values(snapshot: Snapshot, area: Area) -> list[list[Value]]:
    """Down to the last row in use, so that whole columns may be named."""
    sheet = snapshot.sheets[area.sheet]
    formulas = [Cell(area.sheet, *row_and_column(key)) for key in sheet.formulas]
    rows = np.fromiter(chain(sheet.values, sheet.formulas), np.int64) % position(0, 1)
    area = area._replace(bottom=min(area.bottom, int(rows.max(initial=0))))
    if not snapshot.calculated and any(map(area.holds, formulas)):
        values = Evaluator(snapshot).values(list(area.cells()))
        for value in values:
            if type(value) is Unknown:
                raise BadInput(value.cell, value.cause, tr("Open the workbook in a spreadsheet program, and save it"))
        return [values[first : first + area.shape[1]] for first in range(0, len(values), area.shape[1])]
    columns = [position(0, column) for column in range(area.left, area.right + 1)]
    return [[sheet.values.get(key + row) for key in columns] for row in range(area.top, area.bottom + 1)]


def _require_sound(cases: CaseRows) -> None:
    """SUMPRODUCT and its like would count a number that is stored as text as 0, without a sign."""
    texts = Counter(place for _, place in cases.others)
    for (case, place), value in cases.others.items():
        stray = type(value) is str and 2 * texts[place] <= len(cases) and number_in(value) is not None
        if stray or type(value) is CellError:
            area = cases.names[case]
            assert isinstance(area, Area)
            cell = list(area.cells())[place]
            if stray:
                raise BadInput(
                    cell, tr("the number {text} is stored as text", text=value), tr("Type it again as a number")
                )
            raise BadInput(cell, tr("this case holds the error value {error}", error=value), tr("Take that case out"))


def _from_array(array: ArrayLike, where: object) -> np.ndarray:
    try:
        numbers = np.asarray(array, float)
        return numbers.reshape(len(numbers), numbers.size // max(len(numbers), 1))
    except (TypeError, ValueError):
        cause = tr("this is not a table of numbers")
        raise BadInput(where, cause, tr("Put the table in a sheet of the workbook, and name that range")) from None


def _from_file(path: Path) -> np.ndarray:
    """For a table that is too large for a workbook. Its first line may be a heading, in any encoding."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file, warnings.catch_warnings(action="ignore"):
            words = [word.strip().strip('"') for word in file.readline().split(",")]
            first = [word if number_in(word) is None else number_in(word) for word in words]
            if not count_headings([first, [0.0] * len(first)]):  # only numbers can stand below it
                file.seek(0)
            filled = (line for line in file if line.strip(", \n"))  # Excel saves an empty row as its commas
            return np.loadtxt(filled, delimiter=",", ndmin=2, quotechar='"', comments=None)
    except OSError:
        raise BadInput(path, tr("the file cannot be read"), tr("Check its name and folder")) from None
    except ValueError:
        cause = tr("a file of cases must hold only numbers, with commas between them and as many in each line")
        raise BadInput(path, cause, tr("Put the table in a sheet of the workbook, and name that range")) from None
