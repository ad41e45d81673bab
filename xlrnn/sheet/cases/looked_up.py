"""Finds the cases of a sheet whose score rests on one row, looked up from a table by the key in one cell."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from xlrnn.autodiff.primitives import SUMS
from xlrnn.autodiff.quantity import Node
from xlrnn.autodiff.rows import wanted_nodes
from xlrnn.errors import BadInput
from xlrnn.formula import tree as trees
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.cells import Mark
from xlrnn.formula.coercion import number_in, to_text
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.listing import listed
from xlrnn.formula.snapshot import Value
from xlrnn.formula.values import Choice
from xlrnn.messages import by_door, option, tr
from xlrnn.sheet.cases.headings import count_headings, count_totals
from xlrnn.sheet.cases.table import CaseRows, CaseSheet
from xlrnn.sheet.formula_parts import parts_in, result_of
from xlrnn.sheet.problem.compiled import Compiled
from xlrnn.sheet.setup.labels import TEST_WORDS, mentions

_LOOKUP = re.compile(r"\b(INDEX|OFFSET|INDIRECT|[HVX]?LOOKUP|CHOOSE(ROWS|COLS)?|FILTER|SUMIFS?)\(", re.IGNORECASE)
_CONDITION = re.compile(r"\b(IFS?|SWITCH|SUMPRODUCT|(AVERAGE|MAX|MIN)IFS?)\(", re.IGNORECASE)  # may pick a row too
_OF_RESULTS = re.compile(r"SUMIF|CHOOSE\(")  # these total a group of cases, or switch between models
_MOST_FORMULAS = 60_000  # more are no sheet of one case
_MOST_OPERANDS = 2_000_000  # likewise, and looking through them would double the memory in use
_LOOKUPS_WATCHED = 6
_MOST_VARIANTS = 5  # a cell that picks among so few results may be a switch between models or losses
_FEWEST_BY_CONDITION = 3  # cases; an IF between two sets of inputs is a switch
_WIDEST_GAP = 2  # rows within a table that are empty, or total a group
_SMALLEST_GROUP = 6  # fewer rows past a gap may be the table's means and totals
_WIDEST_BREAK = 6  # rows of titles and headings, or empty ones, beyond which a further group is another table
_FAR_AWAY = 2e6  # a key beyond any table
_MANY_WEIGHTS = 10  # fewer may be a curve that is fitted to the one series chosen


def lookups(evaluator: Evaluator, functions: re.Pattern[str] = _LOOKUP) -> list[Cell]:
    """Among the formulas computed so far."""
    cells = evaluator.cells
    slots = np.flatnonzero(evaluator.computed & (cells.kinds != 0) & (cells.anchors == np.arange(len(cells.kinds))))
    if len(slots) > _MOST_FORMULAS:
        return []
    return [cells.cell(slot) for slot in slots.tolist() if functions.search(cells.formulas[slot].text)]


def looked_up_cases(model: Compiled, roots: list[Cell]) -> tuple[CaseRows | None, list[str]]:
    """With notes. Where the row is more than the weights could fit exactly, the user may mean that row alone."""
    evaluator = model.evaluator
    found = lookups(evaluator)
    of_data = [cell for cell in found if not evaluator.marks(cell) & Mark.CHANGED]
    formulas = zip(found, map(evaluator.snapshot.formula, found), strict=True)
    of_data = of_data or [cell for cell, formula in formulas if formula and not _OF_RESULTS.search(formula.text)]
    tables = _candidates(model, of_data, roots)
    for table in tables:
        if table.picks_results and table.has_keys(_MOST_VARIANTS + 1):
            cause = tr("the score rests on the one row of a table that this cell picks")
            raise BadInput(table.cell, cause, name_the_cases())
    tables = [table for table in tables if table.is_all_the_data and table.has_keys(2)]
    if not tables and all(type(root) is Node and is_one_case(model, root.ids) for root in evaluator.values(roots[:1])):
        conditions = [cell for cell in lookups(evaluator, _CONDITION) if not evaluator.marks(cell) & Mark.CHANGED]
        tables = _candidates(model, conditions, roots)
        tables = [table for table in tables if table.is_all_the_data and table.count_unlike() >= _FEWEST_BY_CONDITION]
    if not tables:
        return None, []
    if len(tables) > 1:
        cause = tr("the score rests on one row of a table, and it is unclear which of these cells picks it")
        raise BadInput(listed(table.cell for table in tables), cause, name_the_cases())
    (table,) = tables
    if table.width > len(model.cells) + 1 and len(model.cells) < _MANY_WEIGHTS:
        how = name_the_cases()
        return None, [tr("Only the data that {cell} picks was used. {next_step}.", cell=table.cell, next_step=how)]
    keys = table.keys()
    if table.stray:
        raise table.stray
    cases = CaseRows.of([table.cell], [[key] for key in keys], keys)
    note = tr("{cell} picks one case of a table, so the whole table was used.", cell=table.cell)
    return replace(cases, note=note), []


def is_one_case(model: Compiled, score: int) -> bool:
    """Where there are several, a weight multiplies something else in each."""
    if len(model.graph.sources) > _MOST_OPERANDS:
        return False
    tables, scores = model.graph.tables(), np.array([score])
    sums = np.isin(tables.operations, SUMS) & (wanted_nodes(tables, scores, scores[:0]) > 0)
    places = tables.operand_places(np.flatnonzero(sums))[0].reshape(-1, 2)
    own, other = np.vstack([places, places[:, ::-1]]).T
    is_weight = (tables.sources[own] >= 0) & (tables.sources[own] < len(model.cells))
    weights, other = tables.sources[own[is_weight]], other[is_weight]
    for factors in (tables.sources[other], tables.constants[other]):
        last = np.zeros(len(model.cells))
        last[weights] = factors
        if not np.array_equal(last[weights], factors, equal_nan=True):
            return False
    return len(weights) > 0


def _candidates(model: Compiled, found: list[Cell], roots: list[Cell]) -> list["_LookedUp"]:
    """One for each cell that most of these lookups rest on."""
    watched = found[:: len(found) // _LOOKUPS_WATCHED + 1]
    votes = Counter(key for cell in watched for key in _keys_behind(model.evaluator, cell))
    return [_LookedUp(model, cell, watched, roots) for cell, count in votes.items() if 2 * count > len(watched)]


def name_the_cases() -> str:
    typed = tr("To choose the cases, give {cases} and {into}", cases=option("cases"), into=option("into"))
    return by_door(typed=typed, clicked=tr("To choose the cases, press Set up"))


def _keys_behind(evaluator: Evaluator, lookup: Cell) -> set[Cell]:
    """The constants that its formula, or one behind it, refers to singly and reads.

    Failing those, the formulas that it does, such as a MATCH that finds the row with a mark beside it.
    """
    keys, computed_keys, unread, seen = set(), set(), [lookup], {lookup}
    own_parts = parts_in(evaluator, lookup)  # a cell with the same is the link before in a chain, whose keys are data
    while unread:
        reader = unread.pop()
        for cell in (_single_cells(evaluator, reader) & set(evaluator.precedents(reader))) - seen:
            seen.add(cell)
            value = evaluator.value(cell)
            is_whole = type(value) is float and value.is_integer()
            if not evaluator.snapshot.formula(cell):
                keys |= {cell} if is_whole or type(value) is str else set()
            elif not evaluator.marks(cell) & Mark.CHANGED and parts_in(evaluator, cell) != own_parts:
                unread.append(cell)
                computed_keys |= {cell} if is_whole and reader == lookup else set()
    return keys or computed_keys


def _single_cells(evaluator: Evaluator, reader: Cell) -> set[Cell]:
    named = (part for part in parts_in(evaluator, reader) if isinstance(part, trees.Reference | trees.Identifier))
    results = (result_of(evaluator, part, reader, as_array=True) for part in named)
    return {result for result in results if type(result) is Cell}


class _LookedUp:
    """What happens when other keys are typed into one cell."""

    def __init__(self, model: Compiled, cell: Cell, watched: list[Cell], roots: list[Cell]) -> None:
        self.cell, self._key, self._weights = cell, model.evaluator.value(cell), len(model.cells)
        on_show = CaseRows.of([cell], [[self._key]], [self._key])
        self._sheet = CaseSheet.with_weights(model.evaluator.snapshot, on_show, model.cells)
        self._evaluator = evaluator = self._sheet.evaluator
        data, network = self._sheet.data_read(roots), self._sheet.network_cells()
        self._watched = [lookup for lookup in watched if evaluator.marks(lookup) & Mark.CASE]
        self._kinds, self._read = list(map(type, evaluator.values(self._watched))), self._slots_read()
        self.stray: BadInput | None = None  # about a number stored as text or a second group, once one has been met
        self.width = len(data) if cell not in data else len(self._read)  # of a case

        marks, numbers = evaluator.cells.marks, evaluator.cells.numbers
        reads_results = any(marks[slot] & Mark.CHANGED for slot in self._read)
        self.picks_results = reads_results and data == [cell] and len(network) <= _MOST_VARIANTS
        others = list({slot for reader in network for slot in evaluator.reads(reader)} - self._read.keys())
        fixed = np.count_nonzero((marks[others] & Mark.CHANGED == 0) & (numbers[others] != 0))
        # Rather than a parameter or a scenario, which is applied to other data.
        self.is_all_the_data = not self.picks_results and self.width >= 2 and fixed <= max(self.width, self._weights)

    def has_keys(self, count: int) -> bool:
        return len(list(itertools.islice(self._valid_keys(), count))) == count

    def count_unlike(self) -> int:
        """An IF has an answer for any key, so only those that give other data count."""
        return len({tuple(self._evaluator.values(self._watched)) for key in self.keys() if self._looks_alike(key)})

    def keys(self) -> list[Value]:
        if type(self._key) is not str:
            return sorted(self._valid_keys())  # type: ignore[type-var]
        lines = [[key, *self._evaluator.values(self._watched)] for key in self._valid_keys()]
        return [key for key, *_ in lines[count_headings(lines) :]]

    def _valid_keys(self) -> Iterator[Value]:
        if listed_keys := self._key_column():
            alike = [place for place, key in enumerate(listed_keys) if self._looks_alike(key)]
            between = listed_keys[alike[0] : alike[-1] + 1] if alike else []
            yield from (key for key in between if self._looks_alike(key) or self._is_flawed())
        elif type(self._key) is float and self._read:
            yield self._key
            seen: set[frozenset[int]] = set()
            for step in (1.0, -1.0):
                last = self._key
                for last in self._onward(itertools.count(self._key + step, step), seen):
                    yield last
                self.stray = self.stray or self._further_group(last, step, seen)
        elif type(self._key) is float and not self._looks_alike(_FAR_AWAY):  # the table is typed into the formulas
            yield from itertools.takewhile(self._looks_alike, itertools.count(1.0))

    def _onward(self, keys: Iterable[float], seen: set[frozenset[int]]) -> Iterator[float]:
        """Until the table ends, or comes round again. Empty rows and totals may part its groups."""
        empty, group, least = 0, list[float](), 1
        for key in keys:
            alike, read = self._looks_alike(key), self._slots_read()
            own = frozenset(read - self._read)
            if not own or self._totals(read) > self._totals(self._read):
                if empty == _WIDEST_GAP:
                    return
                empty, group, least = empty + 1, [], _SMALLEST_GROUP
                continue
            if not alike and own not in seen and self._is_flawed():  # a case, if the table goes on past it
                seen.add(own)
                group.append(key)
                continue
            # INDEX takes row 0 for the whole column, and then shows pieces of other cases.
            # So does a window that slides off the end of a series, with blanks for the rest.
            may_be_pieces = key <= 0 or read.total() < self._read.total()
            is_pieces = may_be_pieces and all(any(slot in other for other in seen) for slot in own)
            if not alike or own in seen or is_pieces:
                return
            seen.add(own)
            group.append(key)
            if len(group) >= least:
                yield from group
                empty, group, least = 0, [], 1

    def _further_group(self, last: float, step: float, seen: set[frozenset[int]]) -> BadInput | None:
        """More cases past a heading may be training data or test data, and only a title can say which."""
        self._looks_alike(last)
        edge, group = self._slots_read(), list[Counter[int]]()
        for distance in range(1, _WIDEST_BREAK + _SMALLEST_GROUP + 1):
            alike, read = self._looks_alike(last + step * distance), self._slots_read()
            own = frozenset(read - self._read)
            is_case = alike and own and own not in seen and read.total() == self._read.total() and read not in group
            group = [*group, read] if is_case else []
            if len(group) == _SMALLEST_GROUP and edge != group[0]:
                before, after = (min(a - b or a) for a, b in ((edge, group[0]), (group[0], edge)))
                if mentions(self._texts_between(before, after), TEST_WORDS):
                    return None
                cause = tr("the table that {cell} picks from goes on here, after a break", cell=self.cell)
                return BadInput(self._evaluator.cells.cell(after), cause, name_the_cases())
        return None

    def _texts_between(self, *slots: int) -> list[str]:
        """In the rows between two cases, as far as their column; or in the columns between, if they lie across."""
        one, other = map(self._evaluator.cells.cell, slots)
        (top, bottom), (left, right) = sorted((one.row, other.row)), sorted((one.column, other.column))
        corners = (top, 1, bottom, right + 1) if left == right else (1, left, bottom, right)
        between = Area(one.sheet, *corners)
        return [text for text in map(self._evaluator.snapshot.value, between.cells()) if type(text) is str]

    def _totals(self, read: Counter[int]) -> int:
        return count_totals(self._evaluator.cells.formulas[list(read)])

    def _key_column(self) -> list[Value]:
        """If the key is sought among others, as by VLOOKUP or MATCH."""
        cells = sorted(map(self._evaluator.cells.cell, self._read))
        pairs = zip(cells, self._evaluator.values(cells), strict=True)
        values = {cell: value for cell, value in pairs if type(value) is type(self._key)}
        for found in (cell for cell, value in values.items() if str(value).casefold() == str(self._key).casefold()):
            down = [cell for cell in values if (cell.sheet, cell.column) == (found.sheet, found.column)]
            across = [cell for cell in values if (cell.sheet, cell.row) == (found.sheet, found.row)]
            keys = list(dict.fromkeys(values[cell] for cell in max(down, across, key=len)))
            if len(keys) > 1 and not (type(self._key) is float and self._counts_rows(self._key, set(keys))):
                return keys
        return []

    def _counts_rows(self, key: float, keys: set[Value]) -> bool:
        """The data may hold the key by chance. Then a number that is not among the keys has a row of its own too."""
        for step in (1.0, -1.0):
            absent = next(number for number in itertools.count(key, step) if number not in keys)
            reads = []
            for number in (_FAR_AWAY, absent - 1, absent):
                alike = self._looks_alike(number)
                reads.append(self._slots_read())
            if alike and absent > 0 and all(reads[-1] - other for other in reads[:-1]):
                return True
        return False

    def _looks_alike(self, key: Value) -> bool:
        """Puts the key on show. A heading, or an error beyond the table's end, does not look like a case."""
        self._evaluator.show_case({self.cell: key})
        kinds = map(type, self._evaluator.values(self._watched))
        return all(
            kind is usual or {kind, usual} <= {Node, Choice} for kind, usual in zip(kinds, self._kinds, strict=True)
        )

    def _is_flawed(self) -> bool:
        """The row on show is full, and keeps a number beside its text or error value. A heading or a title does not."""
        values = self._evaluator.values(self._watched)
        for_numbers = {
            cell: value for cell, value, usual in zip(self._watched, values, self._kinds, strict=True) if usual is float
        }
        if float not in map(type, for_numbers.values()) or self._slots_read().total() < self._read.total():
            return False
        for cell, value in for_numbers.items():
            if type(value) is str and number_in(value) is not None:  # SUMPRODUCT would count it as 0
                stored = tr("the number {text} is stored as text", text=value)
                cause = tr(
                    "with the case {case}, {cause}", case=to_text(self._evaluator.value(self.cell)), cause=stored
                )
                self.stray = BadInput(cell, cause, tr("Type it again as a number"))
        return True

    def _slots_read(self) -> Counter[int]:
        """By the watched lookups and by what they rest on, leaving out the weights and what the key changes.

        How often counts, since a formula may read the case's row, and the whole table besides for its mean.
        """
        evaluator, cells = self._evaluator, self._evaluator.cells
        unread, read = evaluator.slots(self._watched).tolist(), Counter[int]()
        watched, seen = set(unread), set(unread)
        while unread:
            reader = unread.pop()
            slots = np.array(evaluator.reads(cells.cell(reader), whole=reader in watched), int)
            changing = cells.marks[slots] & Mark.CASE > 0
            is_weight = (cells.marks[slots] & Mark.CHANGED > 0) & ~evaluator.computed[slots]
            read.update(slots[~changing & ~is_weight].tolist())
            fresh = set(slots[changing].tolist()) - seen
            unread += fresh
            seen |= fresh
        return read
