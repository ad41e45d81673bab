"""Which cells read which, for guessing a setup."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from xlrnn.formula import tree as trees
from xlrnn.formula.address import Area, Cell, position, row_and_column
from xlrnn.formula.blocks import blocks
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.shapes import Shapes
from xlrnn.formula.snapshot import CellError, Snapshot
from xlrnn.formula.values import Unknown
from xlrnn.sheet.formula_parts import parts_in, parts_of, written_area
from xlrnn.sheet.setup.labels import SCORE_WORDS, KnownHeadings, all_labels, mentions
from xlrnn.sheet.setup.verdict_words import counted

_LONGEST_WAY_DOWN = 12
_ENOUGH_FORMULAS = 8000
_MOST_CASES_TOLD_APART = 2048
_MOST_OUTPUTS = 30  # of one case
_LONGEST_SUMMARY = 3  # totals side by side, made by one formula
_LONGEST_ROW_OF_TOTALS = 12
_TOTALS_A_COLUMN = re.compile(r"(SUM|SUMSQ|AVERAGE)\(([A-Z]+)\$?\d+:\2\$?\d+\)", re.IGNORECASE)
_LARGEST_EMPTY_RANGE = 10_000
MEASURES_DISTANCE = re.compile(
    r"([)\]]|(?<!1-)(?<![\w$])[\w$]+)\s*\^\s*2"  # but 1-h^2 is the slope of TANH
    r"|SUMXMY2|SUMSQ|POWER|\bLN\(|\bLOG(10)?\(|\bABS\("
    r"|(\([^()]+\)|\b[A-Z]+\d+\b)\*\3(?!\d)|SUMPRODUCT\(([^(),]+),\4\)",  # a square may be written as a product
    re.IGNORECASE,
)
_SUMMARISES = re.compile(r"MIN|MAX|AVERAGE|STDEV|VAR", re.IGNORECASE)
LOOKS_UP = re.compile(r"MATCH|LOOKUP|INDEX|OFFSET|INDIRECT|SUMIF", re.IGNORECASE)


class Wiring:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.evaluator = snapshot, Evaluator(_with_zeros(snapshot))
        self.reads, self.cone, self.cases = cache(self._reads), cache(self._cone), cache(self._cases)
        self.numbers, self.spread = cache(self._numbers), cache(self._spread)
        self.readers, self._factors = cache(self._readers), cache(self._right_factors)
        self.known_headings: KnownHeadings = {}
        self._blocks_read = cache(lambda anchor: blocks(self.evaluator.precedents(anchor)))

    def text(self, cell: Cell) -> str:
        """Of the formula that fills the cell, if one does."""
        cells = self.evaluator.cells
        formula = cells.formulas[cells.anchors[cells.slot(*cell)]]
        return formula.text if formula else ""

    def summaries(self, sheet: str) -> Iterator[list[Cell]]:
        """Formulas that may be totals: those that stand alone, those that recur apart, and the first of each fill."""
        formulas = self.snapshot.sheets[sheet].formulas
        keys = sorted(key for key, formula in formulas.items() if formula.array in (None, (1, 1)))
        shapes = dict(zip(keys, self.evaluator.shapes.numbers(sheet, map(formulas.__getitem__, keys)), strict=True))
        counts, steps = Counter(shapes.values()), (1, -1, position(0, 1), -position(0, 1))
        alone = {key for key, shape in shapes.items() if all(shapes.get(key + step) != shape for step in steps)}
        few = {key for key in keys if counts[shapes[key]] <= _most_alike(formulas[key].text, key in alone)}
        firsts = {shape: key for key, shape in reversed(shapes.items())}
        for group in [key for key in few if key in alone or ":" in formulas[key].text], alone - few, firsts.values():
            cells = [Cell(sheet, *row_and_column(key)) for key in sorted(group)]
            pairs = zip(cells, self.evaluator.values(cells), strict=True)
            yield [
                cell for cell, value in pairs if _may_be_score(value, cell.position in few and cell.position in alone)
            ]

    def named_summaries(self, sheet: str) -> list[Cell]:
        """Those that stand alone and are labelled as scores."""
        contents = self.snapshot.sheets[sheet]
        texts = {value for value in contents.values.values() if type(value) is str}
        alone = next(self.summaries(sheet)) if mentions(texts, SCORE_WORDS) else []
        return [cell for cell in alone if mentions(all_labels(self.snapshot, cell), SCORE_WORDS)]

    def looked_up(self, total: Cell) -> set[Cell]:
        """What lookups read, less the single cells with a $ that stand beside them in their formulas."""
        lookups = [cell for cell in self.cone(total) if LOOKS_UP.search(self.text(cell))]
        fixed = (area for cell in lookups[-1:] for area in _written(parts_in(self.evaluator, cell), cell, True))
        singles = {area.first for area in fixed if area.size == 1}
        return {read for cell in lookups for read in self.reads(cell)} - singles

    def is_one_case(self, total: Cell) -> bool:
        """Then the total gathers one case's outputs, which share its hidden units, or those units themselves."""
        way, cases = self.way_down(total), self.cases(total)
        measured_first = any(MEASURES_DISTANCE.search(self.text(cell)) for cell in way[:-1])
        if measured_first and not self.near_top(way[-1], MEASURES_DISTANCE):
            return True
        sums = [own for own in map(self._sums_behind, cases if len(cases) <= _MOST_OUTPUTS else []) if own]
        return len(sums) > 1 and len(sums[0]) == len(sums[-1]) <= 2 * len(sums[0] & sums[-1])

    def _sums_behind(self, case: Cell) -> set[Cell]:
        seen = {case}
        waiting = [case]
        while waiting:
            fresh = set(self._formulas_read(waiting.pop())) - seen
            seen |= fresh
            waiting += fresh
        sums = {cell for cell in seen if len(self.reads(cell)) > 2 and not self._summarises(cell)}
        return {cell for cell in sums if not LOOKS_UP.search(self.text(cell))}

    def repeated(self, total: Cell) -> Cell | None:
        """For the total of a what-if data table, the formula that the table computes for each case."""
        for case in self.cases(total)[:1]:
            if self.text(case).startswith("TABLE("):
                in_line = (
                    read for read in self._formulas_read(case) if read.row == case.row or read.column == case.column
                )
                return max(in_line, key=lambda read: len(self.cone(read)), default=None)
        return None

    def way_down(self, total: Cell) -> list[Cell]:
        """From a total, past its square roots and divisions, to the cell that gathers the cases."""
        way = [total]
        for place, cell in enumerate(way):
            read = self._formulas_read(cell)
            if len(read) >= 3 or (len(read) == 2 and ":" in self.text(cell)) or place > _LONGEST_WAY_DOWN:
                return way[: place + 1]
            way += [other for other in read if other not in way]
        return way

    def _cases(self, total: Cell) -> list[Cell]:
        """In a large workbook, a sample of them."""
        cases = self._formulas_read(self.way_down(total)[-1])
        return cases[:: max(1, min(int(self.evaluator.computed.sum()) // _ENOUGH_FORMULAS, len(cases) // 100))]

    def near_top(self, total: Cell, pattern: re.Pattern[str], depth: int = 4) -> bool:
        """Whether a total's formula has this in it, or those of a few cells that it rests on."""
        layer = [total]
        for _ in range(depth):
            if any(pattern.search(self.text(cell)) for cell in layer):
                return True
            reads = map(self._formulas_read, layer)
            layer = [cell for read in reads for cell in (read if len(read) <= 3 else (read[0], read[-1]))][:12]
        return False

    def _numbers(self, total: Cell) -> dict[Cell, float]:
        """The typed or random numbers that it rests on."""
        cells = [cell for cell in self.cone(total) if not self.reads(cell)]
        return {
            cell: value for cell, value in zip(cells, self.evaluator.values(cells), strict=True) if type(value) is float
        }

    def _readers(self, total: Cell) -> dict[Cell, list[Cell]]:
        """Of each cell, among those that `total` rests on."""
        readers = defaultdict(list)
        for cell in self.cone(total):
            for read in self.reads(cell):
                readers[read].append(cell)
        return readers

    def _spread(self, total: Cell) -> Counter[Cell]:
        """For each cell, on behalf of how many different sets of cases it is read."""
        cone, cases, way = self.cone(total), self.cases(total), self.way_down(total)
        serves = dict.fromkeys(cone, 0) | {case: 1 << n % _MOST_CASES_TOLD_APART for n, case in enumerate(cases)}
        readers: dict[Cell, set[int]] = defaultdict(set)
        for cell in reversed(cone):
            reads = self.reads(cell)
            if len(reads) >= len(cases) / 2 and cell not in way and self._summarises(cell):
                continue  # a column's mean or maximum would tie every case to every other
            for read in filter(cone.__contains__, reads):
                serves[read] |= serves[cell]
                readers[read] |= readers[cell] if len(reads) == 1 and readers[cell] else {serves[cell]} - {0}
        return Counter({cell: len(sets) for cell, sets in readers.items()})

    def _summarises(self, cell: Cell) -> bool:
        """As the mean or maximum of a column does. MAX(0, a weighted sum) reads more than one line."""
        reads = self.reads(cell)
        in_line = len({read.row for read in reads}) == 1 or len({read.column for read in reads}) == 1
        return len(reads) >= 8 and in_line and bool(_SUMMARISES.search(self.text(cell)))

    def _formulas_read(self, cell: Cell) -> list[Cell]:
        return [read for read in self.reads(cell) if self.text(read)]

    def _reads(self, cell: Cell) -> list[Cell]:
        """One formula can cover all the cases. Of a range as long as itself, each of its cells reads its own line."""
        cells = self.evaluator.cells
        formula = cells.formulas[anchor := cells.anchors.item(cells.slot(*cell))]
        if formula is None:
            return []
        if formula.array in (None, (1, 1)):
            return self.evaluator.precedents(cell)
        first, (rows, columns) = cells.cell(anchor), formula.array

        def own_part(area: Area) -> Area:
            as_tall = rows >= columns and area.shape[0] == rows
            if as_tall and not any(factor.holds(area.first) for factor in self._factors(first)):
                return area._replace(top=(row := area.top + cell.row - first.row), bottom=row)
            if columns > rows > 1 and area.shape[1] == columns:
                return area._replace(left=(column := area.left + cell.column - first.column), right=column)
            return area

        return [read for area in self._blocks_read(first) for read in own_part(area).cells()]

    def _right_factors(self, cell: Cell) -> list[Area]:
        """Every row of a matrix product reads the whole of its second matrix."""
        calls = [part for part in parts_in(self.evaluator, cell) if isinstance(part, trees.Call)]
        factors = [
            call.arguments[-1] for call in calls if call.function == trees.Identifier("MMULT") and call.arguments
        ]
        return [area for factor in factors for area in _written(trees.walk(factor), cell)]

    def _cone(self, total: Cell) -> dict[Cell, None]:
        """Every cell that `total` rests on through its `cases`, each after those that it reads."""
        done: dict[Cell, None] = {}
        stack: list[tuple[Cell, Iterator[Cell]]] = [(total, iter(self.reads(total)))]
        seen = {total, *set(self._formulas_read(self.way_down(total)[-1])) - set(self.cases(total))}
        while stack:
            if (read := next((cell for cell in stack[-1][1] if cell not in seen), None)) is None:
                done[stack.pop()[0]] = None
            else:
                seen.add(read)
                stack.append((read, iter(self.reads(read))))
        return done


def _may_be_score(value: object, alone: bool) -> bool:
    """A verdict such as ○ scores a sheet only if there is no other like it."""
    return type(counted(value) if alone and value != "" else value) in (float, bool, CellError, Unknown)


def _most_alike(text: str, alone: bool) -> int:
    """How many cells may share a total's formula."""
    if alone:
        return 2
    return _LONGEST_ROW_OF_TOTALS if _TOTALS_A_COLUMN.match(text) else _LONGEST_SUMMARY


def _written(parts: Iterable[trees.Tree], cell: Cell, with_dollar: bool = False) -> Iterator[Area]:
    for part in parts:
        if isinstance(part, trees.Reference) and not (with_dollar and part.top.relative and part.left.relative):
            yield written_area(part, cell)


def _with_zeros(snapshot: Snapshot) -> Snapshot:
    """Weights may still be empty. Ranges with a $ that hold nothing at all are filled with 0, so that they count."""
    shapes, areas = Shapes(), set[Area]()
    for name, sheet in snapshot.sheets.items():
        keys = [key for key, formula in sheet.formulas.items() if "$" in formula.text][:_ENOUGH_FORMULAS]
        for key, shape in zip(keys, shapes.numbers(name, map(sheet.formulas.__getitem__, keys)), strict=True):
            areas.update(_written(parts_of(shapes.all[shape]), Cell(name, *row_and_column(key)), with_dollar=True))
    zeros: dict[str, dict[int, float]] = defaultdict(dict)
    for area in areas:
        if area.sheet not in snapshot.sheets or area.size > _LARGEST_EMPTY_RANGE:
            continue
        if not any(snapshot.value(cell) is not None or snapshot.formula(cell) for cell in area.cells()):
            zeros[area.sheet] |= {cell.position: 0.0 for cell in area.cells()}
    filled = {name: replace(snapshot.sheets[name], values=snapshot.sheets[name].values | zeros[name]) for name in zeros}
    return replace(snapshot, sheets=snapshot.sheets | filled)
