"""Recognise the stretches of a column or row that repeat one formula.

Each address in a fill moves by a steady step. That covers what $ signs make, and what a script writes without them.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from xlrnn.formula import tree as trees
from xlrnn.formula.address import Area, Cell, position, row_and_column
from xlrnn.formula.shapes import Shapes
from xlrnn.formula.snapshot import Snapshot
from xlrnn.sheet.formula_parts import parts_of, written_area

DOWN, ACROSS = 1, position(0, 1)  # from a cell's position to its neighbour's
_SHORTEST_FILL, _FEWEST_BLOCKS = 3, 7
_SAMPLED_MEMBERS = 12


class Fill(NamedTuple):
    direction: int  # from one member to the next
    members: list[int]  # positions, in order; there may be strays between them
    stretch: range  # the unbroken run of cells that they lie in


class Fills:
    def __init__(self, snapshot: Snapshot, name: str, shapes: Shapes) -> None:
        sheet = self.sheet = snapshot.sheets[name]
        self._sheets = {title.upper(): other for title, other in snapshot.sheets.items()}
        keys = sorted(key for key, formula in sheet.formulas.items() if formula.array in (None, (1, 1)))
        self.shape_of = dict(zip(keys, shapes.numbers(sheet.name, (sheet.formulas[key] for key in keys)), strict=True))
        self._skeletons: dict[int, int] = {}
        self._references: dict[int, list[trees.Reference]] = {}
        self._functions: dict[int, set[str]] = {}
        self._known: dict[object, list[list[int]]] = {}
        self.reads = cache(self._reads)
        numbers: dict[object, int] = {}
        for shape in set(self.shape_of.values()):
            parts = parts_of(shapes.all[shape])
            self._skeletons[shape] = numbers.setdefault(tuple(map(_outline, parts)), len(numbers))
            self._references[shape] = [part for part in parts if isinstance(part, trees.Reference)]
            self._functions[shape] = {part.name for part in parts if isinstance(part, trees.Identifier)}
        self.all = [fill for way in (DOWN, ACROSS) for run in self._stretches(way) for fill in self._fills_in(run)]
        self.fill_at: dict[int, dict[int, Fill]] = {DOWN: {}, ACROSS: {}}
        for fill in self.all:
            self.fill_at[fill.direction] |= dict.fromkeys(fill.members, fill)

    def cell(self, key: int) -> Cell:
        return Cell(self.sheet.name, *row_and_column(key))

    def span(self, first: int, last: int) -> Area:
        return Area(*self.cell(first), *self.cell(last)[1:])

    def holds(self, cell: Cell) -> Literal["formula", "text", "number"] | None:
        sheet = self._sheets.get(cell.sheet.upper())
        if sheet and cell.position in sheet.formulas:
            return "formula"
        value = sheet.values.get(cell.position) if sheet else None
        return None if value is None else "text" if type(value) is str else "number"

    def length_at(self, key: int, direction: int) -> int:
        fill = self.fill_at[direction].get(key)
        return len(fill.members) if fill else 0

    def functions(self, key: int) -> set[str]:
        return self._functions[self.shape_of[key]]

    def has_inputs(self, fill: Fill, key: int) -> bool:
        """Whether the fill's formula, were it in this cell, would find something to read wherever its members do."""
        first, second = fill.members[:2]
        steps = (key - first) / (second - first)
        usual = [self.reads(member) for member in fill.members[:_SAMPLED_MEMBERS] if member != key]
        for index, (a, b) in enumerate(zip(self.reads(first), self.reads(second), strict=True)):
            cell = Cell(a.sheet, round(a.top + steps * (b.top - a.top)), round(a.left + steps * (b.left - a.left)))
            held = self.holds(cell)
            if held in (None, "text") and all(self.holds(reads[index].first) != held for reads in usual):
                return False
        return True

    def recurs(self, fill: Fill, outward: int, reach: int = 3) -> bool:
        """Whether each cell reads a line shortly before (-1) or after (1) it, so that the first or last cannot."""

        def offset(area: Area, reader: Cell) -> int:
            return area.top - reader.row if fill.direction < ACROSS else area.left - reader.column

        offsets = [[offset(area, self.cell(key)) for area in self.reads(key)] for key in fill.members[:2]]
        return any(a == b and 0 < a * outward <= reach for a, b in zip(*offsets, strict=True))

    def skeleton(self, key: int) -> int:
        """Equal for formulas that differ only in their addresses."""
        return self._skeletons[self.shape_of[key]]

    def _reads(self, key: int) -> list[Area]:
        """The addresses written in a formula."""
        cell = self.cell(key)
        return [written_area(reference, cell) for reference in self._references[self.shape_of[key]]]

    def spaced(self) -> Iterator[Fill]:
        """Where each case is a block of cells, a formula comes back every few columns or rows."""
        for direction in DOWN, ACROSS:
            lines = defaultdict(list)
            for key, shape in self.shape_of.items():
                lines[key // ACROSS if direction == DOWN else key % ACROSS, shape].append(key)
            for keys in lines.values():
                if len(keys) >= _FEWEST_BLOCKS and keys[-1] - keys[0] >= 1.5 * len(keys) * direction:
                    yield from _at_steady_distance(keys, direction)

    def _stretches(self, direction: int) -> Iterator[range]:
        """Runs of formulas and numbers. One empty cell between two formulas does not end a run."""
        formulas, values = self.shape_of, self.sheet.values

        def belongs(key: int) -> bool:
            if key in formulas or key in values:
                return key in formulas or (type(values[key]) is float and key not in self.sheet.formulas)
            return key - direction in formulas and key + direction in formulas

        ends: dict[int, int] = {}
        for first in formulas:
            line = first // ACROSS if direction == DOWN else first % ACROSS
            if first >= ends.get(line, 0):
                end = first + direction
                while end in formulas or belongs(end):
                    end += direction
                ends[line] = end
                if end - first >= _SHORTEST_FILL * direction:
                    yield range(first, end, direction)

    def _fills_in(self, stretch: range) -> list[Fill]:
        """The rows of a table hold the same formulas, so one answer serves them all."""
        shapes = tuple(map(self.shape_of.get, stretch))
        start = stretch[0] % ACROSS if stretch.step == DOWN else -(stretch[0] // ACROSS)
        if (start, shapes) not in self._known:
            self._known[start, shapes] = [[key - stretch[0] for key in keys] for keys in self._members(stretch)]
        members = ([stretch[0] + step for step in steps] for steps in self._known[start, shapes])
        return [Fill(stretch.step, keys, stretch) for keys in members]

    def _members(self, stretch: range) -> Iterator[list[int]]:
        by_skeleton: dict[int, list[int]] = defaultdict(list)
        for shape, run in groupby((key for key in stretch if key in self.shape_of), self.shape_of.__getitem__):
            by_skeleton[self._skeletons[shape]] += run
        for alike in by_skeleton.values():
            if len(alike) >= _SHORTEST_FILL:
                yield from [alike] if len({self.shape_of[key] for key in alike}) == 1 else self._steady(alike, stretch)

    def _steady(self, keys: list[int], stretch: range) -> Iterator[list[int]]:
        """Neighbours vote for the rule that joins them: each coordinate's start and step."""
        numbers = {key: [number for area in self.reads(key) for number in area[1:]] for key in keys}
        rules: dict[tuple[tuple[int, int], ...], list[int]] = defaultdict(list)
        for before, after in pairwise(keys):
            if after - before == stretch.step:
                index = stretch.index(before)
                rules[
                    tuple((a - (b - a) * index, b - a) for a, b in zip(numbers[before], numbers[after], strict=True))
                ] += before, after
        taken: set[int] = set()
        for rule in sorted(rules, key=lambda rule: -len(rules[rule])):
            members = set(rules[rule])
            # A cell with a stray on each side has no neighbour to vote with.
            for key in {key + step * stretch.step for key in members for step in (-2, 2)} & numbers.keys() - members:
                if numbers[key] == [start + step * stretch.index(key) for start, step in rule]:
                    members.add(key)
            if len(members := members - taken) >= _SHORTEST_FILL:
                taken |= members
                yield sorted(members)


def _at_steady_distance(keys: list[int], direction: int) -> Iterator[Fill]:
    present = set(keys)
    distances = sorted(
        {later - key for at, key in enumerate(keys[:4]) for later in keys[at + 1 : at + 9]} - {direction}
    )
    for distance in distances:
        if sum(key + distance in present for key in keys) >= 0.85 * sum(key + distance <= keys[-1] for key in keys):
            by_phase = defaultdict(list)
            for key in keys:
                by_phase[key % distance].append(key)
            for members in by_phase.values():
                if len(members) >= _FEWEST_BLOCKS:
                    yield Fill(distance, members, range(members[0], members[-1] + 1, distance))
            return


def _outline(part: trees.Tree) -> object:
    match part:
        case trees.Reference():
            return "address", (part.sheet or "").upper()
        case trees.Call():
            return "call", len(part.arguments)
        case trees.Chain():
            return part.operators
        case trees.Group():
            return "group"
    return part
