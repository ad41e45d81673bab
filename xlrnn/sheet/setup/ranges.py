"""Turn the ranges that people give into ranges that training can use."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from xlrnn.errors import BadInput
from xlrnn.formula.address import MAX_COLUMN, MAX_ROW, Area, Cell, row_and_column
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import tr

MAX_WEIGHTS = 1_000_000
_CASE_NUMBERS = re.compile(r'"?\s*(-?[0-9]{1,9})\s*(?:\.\.|[-~〜])\s*(-?[0-9]{1,9})\s*"?')


def one_area(areas: list[Area], role: str) -> Area:
    if len(areas) != 1:
        cause = tr("{role} must be one block of cells", role=role)
        raise BadInput(",".join(map(str, areas)), cause, tr("Select a single range"))
    return areas[0]


def one_cell(areas: list[Area], role: str, snapshot: Snapshot) -> Cell:
    """Selecting a merged cell gives its whole range, of which only the first cell holds anything."""
    area = one_area(areas, role)
    if area.size > 1 and set(_filled_cells(area, snapshot)) != {area.first}:
        cause = tr("{role} must be one cell, not {count:,}", role=role, count=area.size)
        raise BadInput(area, cause, tr("Give the cell that sums or averages them"))
    return area.first


def weight_areas(areas: Iterable[Area], snapshot: Snapshot) -> list[Area]:
    """Each cell once, in the order given. Whole rows and columns shrink to the numbers in them."""
    distinct, taken = list[Area](), set[Cell]()
    for area in areas:
        pieces, before = [_without_endless_blanks(area, snapshot)], len(taken)
        size = pieces[0].size
        taken.update(pieces[0].cells() if size <= MAX_WEIGHTS else ())
        if max(size, len(taken)) > MAX_WEIGHTS:
            cause = tr("that makes more than {most:,} weights", most=MAX_WEIGHTS)
            raise BadInput(area, cause, tr("Select only the cells of the weights"))
        for earlier in distinct if len(taken) < before + size else ():
            pieces = [rest for piece in pieces for rest in _subtract(piece, earlier)]
        distinct += pieces
    return distinct


def paste_pair(copy: Area, paste: Area) -> tuple[Area, Area]:
    """As in Excel, one cell stands for the block that starts there."""
    if copy.size > MAX_WEIGHTS:
        cause = tr("Loop copies at most {most:,} cells", most=MAX_WEIGHTS)
        raise BadInput(copy, cause, tr("Select only the cells of the new weights"))
    rows, columns = copy.shape
    if paste.size == 1 and paste.top + rows - 1 <= MAX_ROW and paste.left + columns - 1 <= MAX_COLUMN:
        paste = paste._replace(bottom=paste.top + rows - 1, right=paste.left + columns - 1)
    if paste.shape != copy.shape:
        cause = tr(
            "it is {own[0]} by {own[1]} cells, but {copy} is {other[0]} by {other[1]}",
            own=paste.shape,
            copy=copy,
            other=copy.shape,
        )
        raise BadInput(paste, cause, tr("Copy and paste ranges of the same shape"))
    return copy, paste


def case_numbers(text: str) -> range | None:
    """From "1..150" or "1-150". None for any other text."""
    match = _CASE_NUMBERS.fullmatch(unicodedata.normalize("NFKC", text))
    if not match:
        return None
    first, last = map(int, match.groups())
    if not 0 <= last - first < MAX_ROW:
        cause = tr("these are not from 1 to {most:,} cases", most=MAX_ROW)
        raise BadInput(text, cause, tr("Give the first number and the last, as in 1..150"))
    return range(first, last + 1)


def _filled_cells(area: Area, snapshot: Snapshot) -> Iterator[Cell]:
    sheet = snapshot.sheets[area.sheet]
    cells = (Cell(area.sheet, *row_and_column(key)) for key in sheet.values.keys() | sheet.formulas.keys())
    return filter(area.holds, cells)


def _without_endless_blanks(area: Area, snapshot: Snapshot) -> Area:
    if area.bottom < MAX_ROW and area.right < MAX_COLUMN:
        return area
    cells = [cell for cell in _filled_cells(area, snapshot) if not isinstance(snapshot.value(cell), str)]
    if not cells:
        raise BadInput(
            area, tr("these whole rows or columns hold no numbers"), tr("Select only the cells of the weights")
        )
    rows, columns = [cell.row for cell in cells], [cell.column for cell in cells]
    return Area(area.sheet, min(rows), min(columns), max(rows), max(columns))


def _subtract(area: Area, hole: Area) -> list[Area]:
    shared = area.overlap(hole)
    if not shared:
        return [area]
    pieces = [
        area._replace(bottom=hole.top - 1),
        shared._replace(left=area.left, right=hole.left - 1),
        shared._replace(left=hole.right + 1, right=area.right),
        area._replace(top=hole.bottom + 1),
    ]
    return [piece for piece in pieces if piece.top <= piece.bottom and piece.left <= piece.right]
