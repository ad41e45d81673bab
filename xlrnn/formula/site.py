"""One attempt at a formula, in one cell or in many cells of the same shape together, and the ranges that it reads."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from xlrnn.autodiff.quantity import Node, Split, Varying
from xlrnn.formula.address import MAX_COLUMN, MAX_ROW, Area, Cell, position
from xlrnn.formula.cells import FALSE, NUMBER, PENDING, TRUE, Cells, Mark, key_offsets
from xlrnn.formula.coercion import one_index
from xlrnn.formula.names import NameResolver
from xlrnn.formula.snapshot import CellError, Snapshot
from xlrnn.formula.values import Array, Failure, Pending, Sought, array_of, as_array, require_size

_ENTRY_OVERHEAD = 12  # of one remembered range, counted in cells
_MOST_READ_AT_ONCE = 4_000_000
_MOST_REMEMBERED = 20_000_000
LONG_RANGE = 32  # from this many cells on, what was worked out from a range is worth remembering

# A row or column: an int, or an array with one for each of the cells that are evaluated together.
Index = Any
# How a node sets one cell against another. The last two are terms of a count by two criteria that name classes.
Relation = Literal["=", "<>", "-", "same class", "other class"]


class RangeMemory:
    """What has been read of ranges, and worked out from them, so that a filled-down formula need not do it again."""

    def __init__(self) -> None:
        self.size = 0
        self.arrays: dict[tuple[Any, ...], tuple[Array, int]] = {}  # values and marks, by place
        self.marks: dict[tuple[Any, ...], int] = {}  # of the places that were only visited
        self.obstacles: dict[tuple[Any, ...], int] = {}  # the slot that a place was last waiting for
        self.shared: set[int] = set()  # the ids of the long ones among `arrays`
        self.results: dict[tuple[Any, ...], Any] = {}  # of functions of those
        self.strips: dict[tuple[Any, ...], Any] = {}
        self.strip_uses: Counter[tuple[Any, ...]] = Counter()

    def make_room(self, cells: int) -> None:
        self.size += cells + _ENTRY_OVERHEAD
        if self.size > _MOST_REMEMBERED:
            self.forget()

    def forget(self, marks: int | None = None) -> None:
        """What carries these marks, or else everything."""
        self.arrays = {place: kept for place, kept in self.arrays.items() if marks and not kept[1] & marks}
        self.strips = {place: kept for place, kept in self.strips.items() if marks and not kept.marks[-1] & marks}
        self.shared &= {id(values) for values, _ in self.arrays.values()}
        self.results, self.marks, self.obstacles, self.size = {}, {}, {}, 0


class Workspace:
    """What all the attempts of one evaluation share."""

    def __init__(self, snapshot: Snapshot, cells: Cells) -> None:
        self.snapshot, self.cells, self.graph, self.names = snapshot, cells, cells.graph, NameResolver(snapshot)
        self.memory = RangeMemory()
        self.relations: dict[int, Relation] = {}  # by node; the graph itself cannot tell a cell from a literal
        self.mismatches: dict[str | bool | float, Cell] = {}  # what no weights can equal, and where it is compared
        self.misfits: dict[int, Array] = {}  # dynamic arrays that came out in another size than was saved
        self.recursive_calls = 0
        self.random_inputs: list[int] | None = None  # a list makes each random number an input of the graph
        self.shares: dict[Cell, float] = {}  # what RAND gives in the cells that are `Drawn`
        self.draws: dict[Cell, list[int | None]] = {}  # for each draw, how many numbers it can give, if that is known
        self.what_if: Callable[..., Any] | None = None  # makes an evaluator of the same workbook, with other inputs
        self.scenarios: dict[tuple[Cell, ...], Any] = {}  # those evaluators, by their input cells

    def note(self, value: object, relation: Relation) -> None:
        if type(value) is Node:
            self.relations.update(dict.fromkeys(np.ravel(value.ids).tolist(), relation))

    def any_changes(self) -> int:
        """The marks for a cell whose precedents cannot be followed: it may rest on whatever has changed."""
        return int(np.bitwise_or.reduce(self.cells.marks)) & int(Mark.CHANGED | Mark.CASE)


class Site:
    def __init__(self, workspace: Workspace, sheet: str, row: Index, column: Index) -> None:
        self.workspace, self.cells, self.sheet, self.row, self.column = workspace, workspace.cells, sheet, row, column
        self.size = (1, 1)  # of an array formula
        self.needs: list[Any] = []  # pending slots, singly or in arrays
        self.blocker: Any = -1  # for each cell, the last of the slots that it needs
        self.marks: Any = 0
        self.log: list[int] | None = None  # every slot read, if wanted
        self.outline: list[int | Ref] | None = None  # or the same with ranges left whole, so that indexes can serve
        self.visits = 0  # cells of ranges
        self.draws, self.averaging, self.depth = 0, False, 0

    def alone(self) -> Cell:
        """The formula's cell, for work that cannot be done for many together."""
        if type(self.row) is not int or type(self.column) is not int:
            raise Split
        return Cell(self.sheet, self.row, self.column)

    def visit(self, sheet: str, row: int, column: int) -> int:
        return self.visit_slot(self.cells.slot(sheet, row, column))

    def visit_slot(self, slot: int) -> int:
        cells = self.cells
        if cells.kinds.item(slot) == PENDING:
            self.needs.append(slot)
            self.blocker = max(self.blocker, slot) if type(self.blocker) is int else np.maximum(self.blocker, slot)
            raise Pending
        self.marks |= cells.marks.item(slot)
        if self.log is not None:
            self.log.append(slot)
        self.note(slot)
        return slot

    def note(self, read: "int | Ref") -> None:
        if self.outline is not None:
            self.outline.append(read)

    def visit_many(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
        """`keys` has a row for each cell of a range, and maybe a column for each reader. Gives slots, kinds, marks."""
        self.visits += keys.size
        slots = self.cells.slots(keys)
        kinds = self.cells.kinds[slots]
        if not kinds.all():
            self.needs.append(slots[kinds == PENDING])
            self.blocker = np.maximum(self.blocker, np.where(kinds == PENDING, slots, -1).max(axis=0))
            raise Pending
        marks = np.bitwise_or.reduce(self.cells.marks[slots], axis=0)
        self.marks = self.marks | (marks if marks.ndim else int(marks))
        if self.log is not None:
            self.log += slots[slots != self.cells.empty].tolist()
        return slots, kinds, marks


@dataclass(slots=True)
class Ref:
    """A range that has not been read yet: INDEX(A:A, 5) must not touch the rest of column A."""

    site: Site
    sheet: str
    top: Index
    left: Index
    rows: int = 1
    columns: int = 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def area(self) -> Area:
        top, left = one_index(self.top), one_index(self.left)
        return Area(self.sheet, top, left, top + self.rows - 1, left + self.columns - 1)

    @property
    def is_fixed(self) -> bool:
        """Whether it is the same for all the cells that are evaluated together."""
        return type(self.top) is int and type(self.left) is int

    def moved(self, down: Index, across: Index, rows: int, columns: int) -> "Ref":
        top, left = self.top + down, self.left + across
        off_sheet = (top < 1) | (left < 1) | (top + rows > MAX_ROW + 1) | (left + columns > MAX_COLUMN + 1)
        if one_index(off_sheet):
            raise Failure(CellError.REF)
        return Ref(self.site, self.sheet, top, left, rows, columns)

    def first(self) -> Any:
        if self.is_fixed:
            cells, slot = self.site.cells, self.site.visit(self.sheet, self.top, self.left)
            return cells.content(cells.kinds.item(slot), cells.numbers.item(slot))
        return self._read_together(1, 1)[0]

    def sought(self) -> Any:
        """As `first`, but cells that read different texts and numbers stay together."""
        if self.is_fixed:
            return self.first()
        cells = self.site.cells
        [slots], [kinds], _ = self.site.visit_many(self._keys(1, 1))
        if (kinds == kinds[0]).all():
            return self.first()
        texts = [kind for kind in np.unique(kinds).tolist() if type(cells.objects[kind]) is str]
        is_plain = np.isin(kinds, [NUMBER, *texts])
        if not is_plain.all():
            raise Split(np.where(is_plain, NUMBER, kinds))
        return Sought(cells.contents(slots))

    def used_shape(self) -> tuple[int, int]:
        """Whole columns and rows end just past the last cell in use."""
        cells, rows, columns = self.site.cells, self.rows, self.columns
        if rows > MAX_ROW // 2:
            rows = min(rows, cells.last_row + 1)
        if columns > MAX_COLUMN // 2:
            columns = min(columns, cells.last_column + 1)
        return rows, columns

    def keys(self) -> np.ndarray:
        rows, columns = self.used_shape()
        require_size(rows, columns)
        return self._keys(rows, columns)

    def read(self) -> Array:
        """Callers must not change the result: a large range is read once and shared."""
        site, top, left, rows, columns = self.site, self.top, self.left, self.rows, self.columns
        if not self.is_fixed:
            if rows * columns * np.size(top + left) > _MOST_READ_AT_ONCE:
                along = top if type(top) is not int else left
                raise Split(along > np.median(along))
            return array_of(self._read_together(rows, columns), rows, columns)
        if rows * columns == 1:
            return as_array(self.first())
        site.note(self)
        memory, place = site.workspace.memory, (self.sheet, top, left, rows, columns)
        if place in memory.arrays and site.log is None:
            values, marks = memory.arrays[place]
            site.marks |= marks
            return values
        slots, _, marks = self._visit_all(place)
        values = array_of(site.cells.contents(slots), *self.used_shape())
        if place not in memory.arrays:
            memory.make_room(values.size)
            memory.arrays[place] = values, int(marks)
            if values.size >= LONG_RANGE:
                memory.shared.add(id(values))
        return values

    def outer_lines(self, down: bool) -> list["Ref"]:
        """Its first and last row, and that of its reader; or else those columns."""
        site, (rows, columns) = self.site, self.used_shape()
        length, own = (rows, site.row - self.top) if down else (columns, site.column - self.left)
        places = sorted({0, own if 0 <= own < length else 0, length - 1})
        return [self.moved(place, 0, 1, columns) if down else self.moved(0, place, rows, 1) for place in places]

    def visit(self) -> None:
        """Gives the site the range's marks, or its needs, without reading the values."""
        site, place = self.site, (self.sheet, self.top, self.left, self.rows, self.columns)
        if place not in site.workspace.memory.marks:
            site.workspace.memory.marks[place] = int(self._visit_all(place)[2])
        site.marks |= site.workspace.memory.marks[place]

    def _visit_all(self, place: tuple[Any, ...]) -> tuple[np.ndarray, np.ndarray, Any]:
        site, obstacles = self.site, self.site.workspace.memory.obstacles
        if place in obstacles:
            site.visit_slot(obstacles[place])
        try:
            return site.visit_many(self.keys())
        except Pending:
            if self.rows * self.columns >= LONG_RANGE:
                obstacles[place] = int(site.needs[-1].max())
            raise

    def _keys(self, rows: int, columns: int) -> np.ndarray:
        first = self.site.cells.bases[self.sheet] + position(self.top, self.left)
        return np.add.outer(key_offsets(rows, columns), first)

    def _read_together(self, rows: int, columns: int) -> list[Any]:
        cells = self.site.cells
        slots, kinds, _ = self.site.visit_many(self._keys(rows, columns))
        numbers = cells.numbers[slots]
        mixed = (kinds != kinds[:, :1]).any(axis=1).tolist()
        values = []
        for place, kind in enumerate(kinds[:, 0].tolist()):
            if not mixed[place]:
                values.append(cells.content(kind, numbers[place]))
            elif ((kinds[place] == FALSE) | (kinds[place] == TRUE)).all():
                values.append(Varying((kinds[place] == TRUE).astype(float), boolean=True))
            else:
                raise Split(_row_patterns(kinds[np.array(mixed)]))
        return values


def _row_patterns(kinds: np.ndarray) -> np.ndarray:
    """Equal for readers that see the same kinds. A chance collision only costs another split."""
    return np.random.default_rng(0).integers(1, 2**31, len(kinds)) @ kinds


@dataclass(slots=True)
class Union:
    """Several ranges: (A1:A3, C1:C3), or Sheet1:Sheet3!A1."""

    refs: list[Ref]


def members(value: Any) -> list[Any]:
    """The ranges of a union, or else the value alone."""
    return value.refs if type(value) is Union else [value]
