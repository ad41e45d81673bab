"""Computes cells on demand and without recursion: a filled-down formula at once for all its cells, where it can."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np

import xlrnn.formula.functions  # noqa: F401  (fills in the interpreter's table)
from xlrnn.autodiff.graph import MAX_OPERANDS, Graph, GraphTooLarge
from xlrnn.autodiff.quantity import Split
from xlrnn.errors import BadInput
from xlrnn.formula.address import MAX_COLUMN, MAX_ROW, Cell, position
from xlrnn.formula.attempts import computed_result, result_or_stand_in, store
from xlrnn.formula.blocks import array_area
from xlrnn.formula.cells import NUMBER, PENDING, Cells, Mark, distinct, key_offsets, runs
from xlrnn.formula.coercion import reads_wide_digits
from xlrnn.formula.entrywise import entry_of
from xlrnn.formula.mentions import reachable, visit_mentioned
from xlrnn.formula.parser import Unreadable
from xlrnn.formula.shapes import Shape, Shapes
from xlrnn.formula.site import Ref, Site, Workspace
from xlrnn.formula.snapshot import CellError, Snapshot
from xlrnn.formula.values import Drawn, Pending, Unknown, Unsupported
from xlrnn.messages import tr
from xlrnn.phases import tick

_FEWEST_TOGETHER = 6  # below this, NumPy's overhead outweighs what it saves
# Of rounds that finish hardly a cell: after so many a filled-down chain is looked for, or all is taken for one.
_ROUNDS_BEFORE_A_CHAIN, _MOST_NARROW_ROUNDS = 10, 200
_MOST_RESIZINGS = 50  # each settles the size of the next spill in a chain of them
_ATTEMPTS_BEFORE_LOOKING_AHEAD = 3
_MOST_LOOKS_AHEAD = 1000  # in one round
_WORK_ALONE = 50  # a cell by itself takes as long as so many together
_LONG_FILL = 200  # cells, of a fill and of a range along it; up to here, listing the one for each of the other is quick
_CASE = Mark.CHANGED | Mark.CASE


class Evaluator:
    """The workbook, with `changes` in place of what those cells hold. A change may be a `Node` of `graph`.

    `case` holds further changes, which `show_case` can replace quickly. They carry `case_marks`.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        changes: Mapping[Cell, Any] | None = None,
        graph: Graph | None = None,
        case: Mapping[Cell, Any] | None = None,
        case_marks: Mark = _CASE,
    ) -> None:
        self.graph = Graph() if graph is None else graph
        self.snapshot, self.shapes = snapshot, Shapes()
        self.spilt_further: set[Cell] = set()  # than the snapshot says
        self._changes, self._case_marks = changes or {}, case_marks
        self._start(case or {})
        for _ in range(_MOST_RESIZINGS):
            if not self._resize_spills():
                break
            self._start(case or {})

    def show_case(self, case: Mapping[Cell, Any]) -> int:
        """New contents for the same cells. Only what rests on them is forgotten; returns how many cells that is."""
        cells, workspace = self.cells, self.workspace
        stale = self._formula_slots[cells.marks[self._formula_slots] & Mark.CASE > 0]
        cells.kinds[stale], cells.marks[stale] = PENDING, self._own_marks[stale]
        self._attempts[stale], self._blockers[stale], self._enlisted[stale] = 0, cells.empty, False
        workspace.memory.forget(Mark.CASE)
        workspace.recursive_calls, workspace.scenarios = 0, {}
        self._put_case(case)
        return len(stale)

    def reached_by_changes(self) -> np.ndarray:
        """The slots of the formulas that may depend on a change, as far as can be told without computing them."""
        self._find_shapes(self._formula_slots[self.cells.anchors[self._formula_slots] == self._formula_slots])
        return np.flatnonzero(self.computed & reachable(self.workspace, self.shapes.all, self._shape_of))

    def values(self, cells: Sequence[Cell]) -> list[Any]:
        """Plain values; a `Node` or `Choice` where they depend on one; `Unknown` where we cannot tell."""
        slots = self.slots(cells)
        self.compute(slots)
        return self.contents(slots)

    def value(self, cell: Cell) -> Any:
        slot = self._computed_slot(cell)
        return self._content(self.cells.kinds.item(slot), self.cells.numbers.item(slot))

    def marks(self, cell: Cell) -> Mark:
        return Mark(self.cells.marks.item(self._computed_slot(cell)))

    def precedents(self, cell: Cell, whole: bool = False) -> list[Cell]:
        """The cells, empty ones apart, that this cell's formula really reads.

        A column that is looked up or totalled in every row would make the lists quadratic. So amid a long fill, unless
        `whole`, a long range along it gives only its outer lines. The two ends of the fill give all of it.
        """
        return [self.cells.cell(slot) for slot in dict.fromkeys(self.reads(cell, whole))]

    def reads(self, cell: Cell, whole: bool = False) -> list[int]:
        """The slots of its precedents, each as often as the formula reads it."""
        anchor = self.cells.anchors.item(self._computed_slot(cell))
        if self._shape_of[anchor] < 0:
            return []
        site = self._site(anchor)
        ways = [] if whole else [down for down in (True, False) if self._is_amid_a_long_fill(anchor, down)]
        site.log, site.outline = (None, []) if ways else ([], None)
        with suppress(Unsupported, Pending), self._arithmetic():
            computed_result(self._shape(anchor), site)
        return [slot for slot in site.log or _abridged(site, ways) if slot != self.cells.empty]

    def _is_amid_a_long_fill(self, slot: int, down: bool) -> bool:
        cells, step = self.cells, position(1, 0) if down else position(0, 1)

        def is_alike(distance: int) -> bool:
            other = cells.slot_of(cells.keys.item(slot) + distance * step)
            if self.computed[other] and cells.anchors[other] == other and self._shape_of[other] < 0:
                self._shape_of[other] = self.shapes.number(cells.cell(other).sheet, cells.formulas[other])
            return self._shape_of.item(other) == self._shape_of.item(slot)

        return (is_alike(-_LONG_FILL // 2) or is_alike(_LONG_FILL // 2)) and is_alike(-1) and is_alike(1)

    def slots(self, cells: Iterable[Cell]) -> np.ndarray:
        bases = self.cells.bases
        return self.cells.slots(np.array([bases[cell.sheet] + cell.position for cell in cells], np.int64))

    def needed(self, needs: list[Any]) -> np.ndarray:
        """The slots of the formulas that fill a site's `needs`."""
        singles = np.array([need for need in needs if type(need) is int], np.int64)
        return self.cells.anchors[np.concatenate([singles, *(need for need in needs if type(need) is not int)])]

    def contents(self, slots: np.ndarray) -> list[Any]:
        kinds, numbers = self.cells.kinds[slots], self.cells.numbers[slots].tolist()
        return numbers if (kinds == NUMBER).all() else list(map(self._content, kinds.tolist(), numbers))

    def _content(self, kind: int, number: float) -> Any:
        content = self.cells.objects[kind]
        return content if type(content) is Unknown else self.cells.content(kind, number)

    def compute(self, slots: np.ndarray, order: list[int | np.ndarray] | None = None) -> None:
        """In rounds. Each tries the cells whose last known obstacle has gone, and takes on the cells that they need.

        `order` is followed first, and is then replaced by the order of this time: the next case mostly needs the same.
        """
        kinds, narrow_rounds = self.cells.kinds, 0
        self._finished = order
        try:
            with self._arithmetic():
                if order:
                    self._follow(order)
                waiting = self._enlist([slots[kinds[slots] == PENDING]])
                while len(waiting):
                    ready = np.sort(waiting[kinds[self._blockers[waiting]] != PENDING])
                    if len(ready) < _FEWEST_TOGETHER + len(waiting) // 4000:
                        narrow_rounds += 1
                        if narrow_rounds % _ROUNDS_BEFORE_A_CHAIN == 0 and len(chain := self._chain(waiting)):
                            self._depth_first(chain)
                            waiting, narrow_rounds = waiting[kinds[waiting] == PENDING], 0
                            continue
                    if not len(ready) or narrow_rounds > _MOST_NARROW_ROUNDS:
                        return self._depth_first(waiting)
                    needs: list[Any] = []
                    for group in _grouped(ready, self._shape_of[ready]):
                        self._try_together(group, needs)
                    waiting = np.concatenate([waiting[kinds[waiting] == PENDING], self._enlist(needs)])
        except GraphTooLarge:
            cause = tr("the model has more than {most:,} multiplications", most=MAX_OPERANDS // 2)
            raise BadInput(self.snapshot.title, cause, tr("Train on fewer rows, or make the network smaller")) from None

    def _follow(self, order: list[int | np.ndarray]) -> None:
        steps, kinds = order.copy(), self.cells.kinds
        order.clear()
        for step in steps:
            if isinstance(step, int):
                if kinds.item(step) == PENDING and self._try_alone(step):
                    self._blockers[step] = self.cells.empty
            elif (kinds[step] == PENDING).all():
                self._try_together(step, [])
                self._blockers[step] = self.cells.empty

    def _note_finished(self, slots: int | np.ndarray) -> None:
        if self._finished is not None:
            self._finished.append(slots)

    @contextmanager
    def _arithmetic(self) -> Iterator[None]:
        before = reads_wide_digits.set(self._wide_digits)
        try:
            with np.errstate(all="ignore"):
                yield
        finally:
            reads_wide_digits.reset(before)

    def _computed_slot(self, cell: Cell) -> int:
        slot = self.cells.slot(*cell)
        if self.cells.kinds.item(slot) == PENDING:
            self.compute(np.array([slot]))
        return slot

    def _start(self, case: Mapping[Cell, Any]) -> None:
        self.cells = Cells(self.snapshot, {**self._changes, **_given(case)}, self.graph)
        self.workspace = Workspace(self.snapshot, self.cells)
        # A spreadsheet that could not read them would have saved #VALUE!.
        self._wide_digits = self.snapshot.calculated and CellError.VALUE not in self.cells.objects
        self.computed = self.cells.kinds == PENDING  # which slots a formula fills
        self._formula_slots, self._own_marks = np.flatnonzero(self.computed), self.cells.marks.copy()
        self._shape_of = np.full(len(self.computed), -1)
        self._enlisted = np.zeros(len(self.computed), bool)
        self._attempts = np.zeros(len(self.computed), np.int32)
        self._blockers = np.full(len(self.computed), self.cells.empty)
        self._put_case(case)

    def _put_case(self, case: Mapping[Cell, Any]) -> None:
        for slot, (cell, content) in zip(self.slots(case).tolist(), case.items(), strict=True):
            if type(content) is Drawn:
                self.workspace.shares[cell], self.cells.marks[slot] = content.share, self._case_marks
            else:
                self.cells.put(slot, content, self._case_marks)
        if self._case_marks & Mark.CHANGED:  # otherwise this is a what-if itself
            self.workspace.what_if = partial(_what_if, self.snapshot, self._changes, case, self.graph)

    def _resize_spills(self) -> bool:
        """How far a dynamic array spills is not saved by a library, nor by Excel while it shows an error."""
        cells = self.cells
        doubtful = cells.spills[(cells.kinds[cells.spills] == PENDING)]
        if self.snapshot.calculated:
            doubtful = doubtful[[type(cells.objects[kind]) is CellError for kind in cells.saved_kinds[doubtful]]]
        self.compute(doubtful)
        if not self.workspace.misfits:
            return False
        copies = {s.name: dataclasses.replace(s, formulas=dict(s.formulas)) for s in self.snapshot.sheets.values()}
        for slot, result in self.workspace.misfits.items():
            cell = cells.cell(slot)
            size = min(len(result), MAX_ROW + 1 - cell.row), min(result.shape[1], MAX_COLUMN + 1 - cell.column)
            saved = cells.formulas[slot]
            copies[cell.sheet].formulas[cell.position] = resized = saved._replace(array=size)
            self.spilt_further |= {*array_area(cell.sheet, resized).cells()} - {*array_area(cell.sheet, saved).cells()}
        self.snapshot = dataclasses.replace(self.snapshot, sheets=copies)
        return True

    def _enlist(self, needs: list[Any]) -> np.ndarray:
        """The slots of the needed formulas that are new."""
        anchors = self.needed(needs)
        anchors = distinct(anchors[~self._enlisted[anchors]])
        self._enlisted[anchors] = True
        self._find_shapes(anchors)
        return anchors

    def _find_shapes(self, anchors: np.ndarray) -> None:
        anchors = anchors[self._shape_of[anchors] < 0]
        for group in _grouped(anchors, self.cells.sheet_numbers(anchors)) if len(anchors) else ():
            sheet = self.cells.cell(group.item(0)).sheet
            formulas, repeats = runs(self.cells.formulas[group])
            self._shape_of[group] = np.repeat(self.shapes.numbers(sheet, formulas), repeats)
            tick(len(formulas))

    def _chain(self, waiting: np.ndarray) -> np.ndarray:
        """A long line of cells that each wait for the next, as in =A1+1 filled down, or else none.

        What only rests on such a chain is left out, so that it can still be computed together.
        """
        starts = waiting[[0, len(waiting) // 2, -1]].tolist()
        path = max((self._obstacles(start, len(waiting)) for start in starts), key=len)
        _, shapes, counts = np.unique(self._shape_of[path], return_inverse=True, return_counts=True)
        return path[counts[shapes] > _MOST_NARROW_ROUNDS]

    def _obstacles(self, slot: int, most: int) -> np.ndarray:
        """The cell, what it waits for, and so on. A circle would have no end."""
        path: list[int] = []
        while self.cells.kinds.item(slot) == PENDING and len(path) < most:
            path.append(slot)
            slot = self.cells.anchors.item(self._blockers.item(slot))
        return np.array(path, np.int64)

    def _depth_first(self, slots: np.ndarray) -> None:
        """For long chains, where each round would finish only a cell or two. Also finds circular references."""
        cells, stack = self.cells, slots.tolist()
        path: dict[int, int] = {}  # the cells that are waiting, each for the next, and their places in the stack
        while stack:
            slot = stack[-1]
            if cells.kinds.item(slot) != PENDING:
                path.pop(stack.pop(), None)
                continue
            if self._shape_of.item(slot) < 0:
                self._shape_of[slot] = self.shapes.number(cells.cell(slot).sheet, cells.formulas[slot])
            path[slot] = len(stack) - 1
            waiting_for = self._try_alone(slot)
            needs = self.needed(waiting_for).tolist() if waiting_for else []
            through = next((need for need in needs if need in path), None)
            if through is None:
                stack += reversed(needs)
                continue
            circle = [other for other in stack[path[through] :] if other in path]
            if members := [member for other in circle for member in self._take_apart(other)]:
                stack[path[through] :] = [*members, through]
                for other in circle:
                    path.pop(other, None)
            else:
                self._refuse_circle(slot, through)

    def _take_apart(self, slot: int) -> list[int]:
        """An array formula's cells may feed each other. Gives each a formula of its own, and returns them."""
        cells, shape = self.cells, self._shape(slot)
        if shape.array in (None, (1, 1)) or shape.spills or shape.one_entry or isinstance(shape.tree, Unreadable):
            return []
        assert shape.array is not None
        members = []
        slots = cells.slots(cells.keys[slot] + key_offsets(*shape.array)).tolist()
        for member, (row, column) in zip(slots, np.ndindex(shape.array), strict=True):
            if cells.kinds[member] == PENDING and cells.anchors[member] == slot:
                cells.anchors[member], cells.formulas[member] = member, cells.formulas[slot]
                self._shape_of[member] = len(self.shapes.all)
                self.shapes.all.append(shape._replace(tree=entry_of(shape.tree, row, column), one_entry=True))
                members.append(member)
        return members[::-1]

    def _refuse_circle(self, slot: int, through: int) -> None:
        cell, other, next_step = self.cells.cell(slot), self.cells.cell(through), None
        if self.snapshot.iterates:
            cause = tr("it is a circular reference, and xlrnn does not follow iterative calculation")
            next_step = tr("Write each round of the iteration in a row of its own, and turn iterative calculation off")
        elif cell == other:
            cause = tr("it is a circular reference: its value depends on itself")
        else:
            cause = tr("it is a circular reference: its value depends on itself, through {cell}", cell=other)
        site = self._site(slot)
        site.marks = self.workspace.any_changes()
        store(self._shape(slot), site, slot, Unknown(cell, cause, circular=True, next_step=next_step))

    def _shape(self, slots: int | np.ndarray) -> Shape:
        return self.shapes.all[self._shape_of.item(slots if isinstance(slots, int) else slots[0])]

    def _site(self, slots: Any) -> Site:
        shape = self._shape(slots)
        if type(slots) is int:
            site = Site(self.workspace, *self.cells.cell(slots))
            site.marks = self.cells.marks.item(slots)
            if shape.one_entry:
                site.row, site.column = self.cells.formulas[slots].row, self.cells.formulas[slots].column
        else:
            rows, columns = self.cells.rows_and_columns(slots)
            site = Site(self.workspace, shape.sheet, _one_if_equal(rows), _one_if_equal(columns))
            site.marks = self.cells.marks[slots]
        site.size = shape.array or (1, 1)
        return site

    def _try_together(self, slots: np.ndarray, needs: list[Any]) -> None:
        shape, groups = self._shape(slots), [slots]
        alone: list[int] = []
        while groups:
            group = groups.pop()
            if len(group) < _FEWEST_TOGETHER:
                alone += group.tolist()
                continue
            site = self._site(group)
            tick(len(group) + _WORK_ALONE)
            try:
                store(shape, site, group, computed_result(shape, site))
                self._note_finished(group)
            except Pending:
                self._blockers[group] = site.blocker  # -1 is the empty slot, which never blocks
                needs += site.needs
            except Split as split:
                parts = [] if split.keys is None else list(_grouped(group, split.keys))
                if len(parts) > 1:
                    groups += reversed(parts)
                else:
                    alone += group.tolist()
            except Unsupported:
                alone += group.tolist()
        for slot in sorted(alone):
            needs += self._try_alone(slot)
        self._look_ahead(slots, needs)

    def _look_ahead(self, slots: np.ndarray, needs: list[Any]) -> None:
        """REDUCE and its like meet their needs one at a time. After a few, take on all that the formula mentions."""
        self._attempts[slots] += 1
        due = self._attempts[slots] == _ATTEMPTS_BEFORE_LOOKING_AHEAD
        for slot in slots[due & (self.cells.kinds[slots] == PENDING)][:_MOST_LOOKS_AHEAD].tolist():
            site = self._site(slot)
            visit_mentioned(self._shape(slot).tree, site)  # type: ignore[arg-type]
            needs += site.needs
            if site.visits > len(self.computed) // _MOST_LOOKS_AHEAD + _MOST_LOOKS_AHEAD:
                break  # whole columns, which the other cells mention as well

    def _try_alone(self, slot: int) -> list[Any]:
        """Returns what the cell is waiting for."""
        shape, site = self._shape(slot), self._site(slot)
        tick(_WORK_ALONE)
        try:
            store(shape, site, slot, result_or_stand_in(shape, site))
        except Pending:
            self._blockers[slot] = site.blocker
            return site.needs
        self._note_finished(slot)
        return []


def _abridged(site: Site, ways: list[bool]) -> Iterator[int]:
    """A range that another crosses at its full length stays whole: it holds the weights for a case's own data."""
    shapes = [read.used_shape() for read in site.outline or [] if isinstance(read, Ref)]
    tallest, widest = np.max([(_LONG_FILL, _LONG_FILL), *shapes], axis=0).tolist()
    for read in site.outline or []:
        if isinstance(read, int):
            yield read
            continue
        rows, columns = read.used_shape()
        along = [down for down in ways if (rows > widest if down else columns > tallest)]
        for line in read.outer_lines(along[0]) if along else [read]:
            yield from site.cells.slots(line.keys()).tolist()


def _given(case: Mapping[Cell, Any]) -> dict[Cell, Any]:
    return {cell: content for cell, content in case.items() if type(content) is not Drawn}


def _what_if(
    snapshot: Snapshot, changes: Mapping[Cell, Any], case: Mapping[Cell, Any], graph: Graph, inputs: Mapping[Cell, Any]
) -> Evaluator:
    return Evaluator(snapshot, {**changes, **_given(case)}, graph, inputs, Mark.CASE)


def _one_if_equal(indexes: np.ndarray) -> Any:
    return indexes.item(0) if (indexes == indexes[0]).all() else indexes


def _grouped(slots: np.ndarray, keys: np.ndarray) -> Iterator[np.ndarray]:
    order = np.argsort(keys, kind="stable")
    slots, keys = slots[order], keys[order]
    edges = [0, *(np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist(), len(slots)]
    return (slots[start:stop] for start, stop in zip(edges, edges[1:], strict=False) if stop > start)
