"""Every cell's state during an evaluation, in flat arrays, so that a whole column can be read or set at once."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from enum import IntFlag
from itertools import chain, compress, count, repeat
from operator import is_not
from typing import Any

import numpy as np

from xlrnn.autodiff.graph import Graph
from xlrnn.autodiff.quantity import Node, Varying
from xlrnn.formula.address import COLUMN_STEP, Cell, position, row_and_column
from xlrnn.formula.snapshot import Formula, Snapshot
from xlrnn.formula.values import Choice, Unknown, Unsupported
from xlrnn.phases import tick

_SHEET_BITS = 37  # above those of a position
# Kinds of content. From BLANK on, a kind is an index into `Cells.objects`.
PENDING, NUMBER, NODE, TRUTH_NODE, BLANK, FALSE, TRUE = range(7)


class Mark(IntFlag):
    """What a value rests on, directly or through other cells."""

    CHANGED = 1  # a weight or an edit
    RANDOM = 2
    BORROWED = 4  # a saved value that we could not compute
    AVERAGED = 8  # a random number that was replaced by its mean
    CASE = 16  # an input that is set anew for each case


class Cells:
    """A cell's slot is its place in `keys`. The last slot stands for every empty cell."""

    def __init__(self, snapshot: Snapshot, changes: Mapping[Cell, Any], graph: Graph) -> None:
        self.graph = graph
        self.sheet_names = list(snapshot.sheets)
        self.bases = {name: index << _SHEET_BITS for index, name in enumerate(self.sheet_names)}
        self.objects: list[Any] = [None] * FALSE + [False, True]
        self._kind_of: dict[Any, int] = {None: BLANK, False: FALSE, True: TRUE}

        def keys_of(part: str) -> np.ndarray:
            tables = ((getattr(sheet, part), self.bases[name]) for name, sheet in snapshot.sheets.items())
            return np.concatenate([np.fromiter(table, np.int64, len(table)) + base for table, base in tables])

        def contents_of(part: str) -> Iterator[Any]:
            return chain.from_iterable(getattr(sheet, part).values() for sheet in snapshot.sheets.values())

        value_keys, formula_keys = keys_of("values"), keys_of("formulas")
        formulas = np.fromiter(contents_of("formulas"), object, len(formula_keys))
        changed_keys = np.array([self.bases[cell.sheet] + cell.position for cell in changes], np.int64)
        firsts, repeats = runs(formulas)
        is_array = np.repeat([formula.array is not None for formula in firsts], repeats).astype(bool)
        arrays = dict(zip(formula_keys[is_array].tolist(), formulas[is_array].tolist(), strict=True))
        member_keys, anchor_keys = _array_members(arrays, set(changed_keys.tolist()))
        keys = value_keys, formula_keys, member_keys, changed_keys, [2**62]
        # Asking for the index too makes NumPy merge the keys' long sorted runs, which is far quicker.
        self.keys, _, slots = np.unique(np.concatenate(keys), return_index=True, return_inverse=True)
        value_slots, formula_slots, members, changed_slots, _ = np.split(slots, np.cumsum([*map(len, keys[:-1])]))
        self._key_list = self.keys.data  # quicker than the array, for one key at a time
        self.empty = len(self.keys) - 1
        rows, columns = self.rows_and_columns(slice(self.empty))
        self.last_row, self.last_column = int(rows.max(initial=1)), int(columns.max(initial=1))

        self.kinds, self.numbers = np.full(len(self.keys), BLANK, np.int32), np.zeros(len(self.keys))
        self.marks = np.zeros(len(self.keys), np.uint8)
        values = list(contents_of("values"))
        tick(len(self.keys))
        self.kinds[value_slots] = NUMBER
        for index in compress(count(), map(is_not, map(type, values), repeat(float))):
            self.kinds[value_slots.item(index)], values[index] = self._intern(values[index]), 0.0
        self.numbers[value_slots] = np.fromiter(values, float, len(values))
        self.saved_kinds, self.saved_numbers = self.kinds.copy(), self.numbers.copy()

        self.formulas = np.empty(len(self.keys), object)
        self.anchors = np.arange(len(self.keys))  # the slot whose formula fills each slot
        self.anchors[members] = self.slots(anchor_keys)
        self.anchors[formula_slots] = formula_slots
        self.formulas[formula_slots] = formulas
        self.kinds[members] = self.kinds[formula_slots] = PENDING
        self.spills = self.slots(np.array([key for key, formula in arrays.items() if formula.spills], np.int64))
        for slot, content in zip(changed_slots.tolist(), changes.values(), strict=True):
            if isinstance(content, Formula):
                self.formulas[slot], self.kinds[slot], self.marks[slot] = content, PENDING, Mark.CHANGED
            else:
                self.put(slot, content, Mark.CHANGED)

    def slot(self, sheet: str, row: int, column: int) -> int:
        return self.slot_of(self.bases[sheet] + position(row, column))

    def slot_of(self, key: int) -> int:
        slot = bisect_left(self._key_list, key)
        return slot if self._key_list[slot] == key else self.empty

    def slots(self, keys: np.ndarray) -> np.ndarray:
        if keys.ndim == 2 and keys.shape[1] > 100:  # down a full column, the slots simply count up
            guessed = np.minimum(self.keys.searchsorted(keys[:, :1]) + (keys - keys[:, :1]), self.empty)
            if guessed.min() >= 0 and (self.keys[guessed] == keys).all():
                return guessed
        slots = self.keys.searchsorted(keys)
        return np.where(self.keys[slots] == keys, slots, self.empty)

    def rows_and_columns(self, slots: Any) -> tuple[Any, Any]:
        places = self.keys[slots] & (1 << _SHEET_BITS) - 1
        columns = places // COLUMN_STEP
        return places - columns * COLUMN_STEP, columns  # far quicker than NumPy's remainder

    def sheet_numbers(self, slots: Any) -> Any:
        return self.keys[slots] >> _SHEET_BITS

    def cell(self, slot: int) -> Cell:
        sheet, place = divmod(self._key_list[slot], 1 << _SHEET_BITS)
        return Cell(self.sheet_names[sheet], *row_and_column(place))

    def content(self, kind: int, number: Any) -> Any:
        """`number` is a float, or an array of them for cells of one kind."""
        if kind == NUMBER:
            return number if type(number) is float else Varying(number)
        if kind >= BLANK and type(content := self.objects[kind]) is not Choice:
            if type(content) is Unknown:
                raise Unsupported(content)
            return content
        index = int(number) if type(number) is float else number.astype(np.int64)
        return Node(self.graph, index, kind == TRUTH_NODE) if kind < BLANK else _lanes_of(self.objects[kind], index)

    def contents(self, slots: np.ndarray) -> list[Any]:
        kinds, contents = self.kinds[slots], self.numbers[slots].tolist()
        others = np.flatnonzero(kinds != NUMBER)
        for place, kind in zip(others.tolist(), kinds[others].tolist(), strict=True):
            contents[place] = self.content(kind, contents[place])
        return contents

    def put(self, slots: Any, content: Any, marks: Any) -> None:
        """Into one slot, or into an array of them."""
        kind: Any
        number: Any = 0.0
        if type(content) is float:
            kind, number = NUMBER, content
        elif type(content) is Node:
            kind, number = TRUTH_NODE if content.boolean else NODE, content.ids
        elif type(content) is Varying:
            kind, number = FALSE + (content.numbers != 0) if content.boolean else NUMBER, content.numbers
        else:
            kind, number = self._intern(content), 0.0 if type(slots) is int else np.arange(len(slots))
        self.kinds[slots], self.numbers[slots], self.marks[slots] = kind, number, marks

    def _intern(self, content: Any) -> int:
        kind = self._kind_of.setdefault(content, len(self.objects))
        if kind == len(self.objects):
            self.objects.append(content)
        return kind


def distinct(integers: np.ndarray) -> np.ndarray:
    """In order. Many times as quick as np.unique, as they come in long sorted runs."""
    integers = np.sort(integers, kind="stable")
    is_first = np.ones(len(integers), bool)
    is_first[1:] = integers[1:] != integers[:-1]
    return integers[is_first]


def runs(objects: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """Down a column, many cells may hold the very same formula. Gives one of each run, and the runs' lengths."""
    addresses = np.frombuffer(objects.tobytes(), np.intp)
    starts = np.flatnonzero(np.diff(addresses, prepend=0))
    return objects[starts].tolist(), np.diff(starts, append=len(objects))


def key_offsets(rows: int, columns: int) -> np.ndarray:
    """From a range's first cell to each of its cells, row by row."""
    return (np.arange(rows)[:, None] + np.arange(columns) * COLUMN_STEP).ravel()


def _array_members(arrays: dict[int, Formula], removed: set[int]) -> tuple[np.ndarray, np.ndarray]:
    members, anchors = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for key, formula in arrays.items():
        if formula.array and formula.array != (1, 1) and key not in removed:
            members.append(key + key_offsets(*formula.array))
            anchors.append(np.full(len(members[-1]), key))
    return np.concatenate(members), np.concatenate(anchors)


def _lanes_of(value: Any, lanes: Any) -> Any:
    """The part of a choice that belongs to some of the cells for which it was recorded."""
    if type(value) is Choice:
        return Choice(*([_lanes_of(part, lanes) for part in parts] for parts in (value.conditions, value.values)))
    if type(value) is Node and type(value.ids) is np.ndarray:
        return Node(value.graph, value.ids.item(lanes) if type(lanes) is int else value.ids[lanes], value.boolean)
    if type(value) is Varying:
        if type(lanes) is not int:
            return Varying(value.numbers[lanes], value.boolean)
        return bool(value.numbers[lanes]) if value.boolean else value.numbers.item(lanes)
    return value
