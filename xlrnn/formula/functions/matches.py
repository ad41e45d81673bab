"""Finds the places that pass some criteria without testing them all, so that a filled-down SUMIF takes linear time."""

import copy
from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from xlrnn.autodiff.quantity import Node, Quantity, as_truth
from xlrnn.formula.coercion import checked, fixed, to_number
from xlrnn.formula.functions.aggregates import Reduction
from xlrnn.formula.functions.criteria import BOUNDS, CriterionTest, bucket
from xlrnn.formula.operators import on_scalars, order_key
from xlrnn.formula.site import Workspace
from xlrnn.formula.strips import Stretch, index_of, places_of, running_total
from xlrnn.formula.values import Choice, choose

_FEW_PLACES = 8  # are quicker to add up again than to remember
_EVERY_PLACE = range(2**31)


class Matches:
    """The places at which parallel ranges pass their tests. In long lines, indexes narrow the places down first."""

    def __init__(self, workspace: Workspace, criteria: list[CriterionTest], lines: Sequence[Any]) -> None:
        """`lines` are all lists or all stretches: one for each criterion, and then maybe one of values."""
        self._workspace, self.criteria, self._counting = workspace, criteria, len(lines) == len(criteria)
        self._tests = dict(enumerate(criteria))  # those that the places have yet to pass
        self._stretches: Sequence[Stretch] = lines if type(lines[0]) is Stretch else []
        self._columns = [stretch.strip.entries for stretch in self._stretches] or lines
        self.length = self._stretches[0].length if self._stretches else len(lines[0])
        self._places: Sequence[int] = _EVERY_PLACE
        self._start, self._stop = 0, self.length
        if self._stretches:
            self._narrow_by_equality()
            self._narrow_by_bounds()

    def _on_constants(self, chosen: Callable[[CriterionTest], bool]) -> list[int]:
        return [index for index, test in self._tests.items() if chosen(test) and self._stretches[index].is_constant]

    def _narrow_by_equality(self) -> None:
        if keyed := self._on_constants(lambda test: test.is_equality):
            wanted = [self._tests[index].wanted for index in keyed]
            self._places, self._stop = places_of(wanted, [self._stretches[index] for index in keyed], bucket)

    def _narrow_by_bounds(self) -> None:
        """Sorts the places by one column, so that those that pass come first. That pays from the second time on."""
        bounded = self._on_constants(lambda test: bool(test.bounds))
        if not bounded or self._stop <= _FEW_PLACES:
            return
        strip, (symbol, _, kind) = self._stretches[bounded[0]].strip, self._tests[bounded[0]]
        descending = symbol in (">", ">=")
        entries, name = strip.entries, ("sorted", id(self._places), descending, kind)
        _, stop, order = strip.derived.get(name, (None, None, None))
        if stop == self._stop and order is None:
            order = [place for place in self._places[:stop] if type(entries[place]) is kind]
            order.sort(key=lambda place: order_key(entries[place]), reverse=descending)
        strip.derived[name] = self._places, self._stop, order if stop == self._stop else None
        if stop != self._stop:
            return
        self._places, self._stop = order, len(order)
        for index in bounded:
            test = self._tests[index]
            if self._stretches[index].strip is strip and test.kind is kind:
                for bound in test.bounds:
                    self._keep_within(bound, entries, descending)
                if test.symbol in BOUNDS:
                    del self._tests[index]

    def _keep_within(self, bound: CriterionTest, entries: list[Any], descending: bool) -> None:
        passes_first = (bound.symbol in (">", ">=")) == descending
        edge = bisect_left(self._places, True, key=lambda place: bound.passes(entries[place]) != passes_first)
        if passes_first:
            self._stop = min(self._stop, edge)
        else:
            self._start = max(self._start, edge)

    def parts(self) -> list["Matches"]:
        """With like entries together, "<>" passes all before its own and all after them: two running totals."""
        unequal = self._on_constants(lambda test: test.is_inequality) if self._stretches else []
        if not unequal or self._places is not _EVERY_PLACE:
            return [self]
        stretch, own_bucket = self._stretches[unequal[0]], (bucket(self._tests[unequal[0]].wanted),)
        grouping = _grouping(stretch)
        if grouping is None:
            return [self]
        start, stop = grouping.spans.get(own_bucket, (0, 0))
        others = {index: test for index, test in self._tests.items() if index != unequal[0]}
        return [
            self._among(grouping.forwards, 0, start, others),
            self._among(grouping.forwards, start, stop, self._tests),
            self._among(grouping.backwards, 0, self.length - stop, others),
        ]

    def _among(self, places: list[int], start: int, stop: int, tests: dict[int, CriterionTest]) -> "Matches":
        part = copy.copy(self)
        part._places, part._start, part._stop, part._tests = places, start, stop, tests
        return part

    def reduced(self, reduction: Reduction) -> Quantity:
        def part(start: int, stop: int) -> Any:
            return on_scalars(reduction.of, self._terms(self._places[self._start + start : self._start + stop]))

        count = max(self._stop - self._start, 0)
        if not self._stretches or count <= _FEW_PLACES:
            return checked(part(0, count))
        first, *others = (stretch.strip for stretch in self._stretches)
        first.derived[id(self._places)] = self._places  # so that the id stays theirs
        name = (reduction, id(self._places), self._start, self._counting, *self._tests.items(), *others)
        return checked(running_total(first, name).of_first(count, part, reduction.join))

    def _terms(self, places: Sequence[int]) -> list[Any]:
        """The value, or 1 in a count, for each place that may pass."""
        passing: dict[int, Any] = dict.fromkeys(places, True)
        for index, test in self._tests.items():
            column, earlier, passing = self._columns[index], passing, {}
            for place, so_far in earlier.items():
                entry = column[place]
                passes = on_scalars(test.passes, entry) if type(entry) is Choice else fixed(test.passes(entry))
                if passes is not False:
                    passing[place] = _both(so_far, passes)
        if self._counting:
            self._note_classes([passes for passes in passing.values() if type(passes) is Node])
            return [to_number(passes) for passes in passing.values()]
        values = self._columns[-1]
        return [values[at] if hit is True else choose([hit], [values[at], None]) for at, hit in passing.items()]

    def _note_classes(self, hits: list[Node]) -> None:
        """Two criteria that are both found in one of the ranges name classes, as in a confusion matrix."""
        if hits and len(self.criteria) == 2 and all(test.symbol is None for test in self.criteria):
            classes = {bucket(test.wanted) for test in self.criteria}
            if any(classes <= set(map(bucket, column)) for column in self._columns):
                for hit in hits:
                    self._workspace.note(hit, "same class" if len(classes) == 1 else "other class")


class _Grouping(NamedTuple):
    """The places of a stretch, bucket after bucket."""

    forwards: list[int]
    backwards: list[int]
    spans: dict[tuple[Hashable, ...], tuple[int, int]]  # of each bucket in `forwards`


def _grouping(stretch: Stretch) -> _Grouping | None:
    """None the first time that a length is asked for, as a range that grows is never the same twice."""
    length, grouping = stretch.strip.derived.get(_Grouping, (None, None))
    if length != stretch.length:
        grouping = None
    elif grouping is None:
        order, spans = list[int](), {}
        for key, places in index_of([stretch], bucket).items():
            start = len(order)
            order += places[: bisect_left(places, length)]
            spans[key] = start, len(order)
        grouping = _Grouping(order, order[::-1], spans)
    stretch.strip.derived[_Grouping] = stretch.length, grouping
    return grouping


def _both(a: Any, b: Any) -> Any:
    if a is True or b is True:
        return b if a is True else a
    return as_truth(a * b)
