"""COUNTIF and its family."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import repeat
from typing import Any

from xlrnn.autodiff.quantity import Node, Quantity
from xlrnn.formula.coercion import checked, fixed
from xlrnn.formula.functions.aggregates import AGGREGATES, SUM, Reduction
from xlrnn.formula.functions.criteria import read_test
from xlrnn.formula.functions.matches import Matches
from xlrnn.formula.functions.ranges import shape_of
from xlrnn.formula.functions.registry import Comparison, Criterion, Range, Source, function
from xlrnn.formula.interpreter import each
from xlrnn.formula.per_cell import each_value, for_each_cell
from xlrnn.formula.site import Ref, Site
from xlrnn.formula.snapshot import CellError
from xlrnn.formula.strips import is_long, lines_of, read_line, steady_end
from xlrnn.formula.values import Failure


def _parallel_lines(sources: Sequence[Any], readers: int) -> list[Sequence[Any]]:
    """Line by line, where a filled-down formula reads the same long ranges again and again. Otherwise all in one."""
    if len(set(map(shape_of, sources))) > 1:
        raise Failure(CellError.VALUE)
    end = steady_end(sources[0], readers) if all(map(is_long, sources)) else None
    if end is None:
        return [each(lambda part: (part.read() if type(part) is Ref else part).ravel().tolist(), sources)]
    parallels = list(zip(*map(lines_of, sources), strict=True))
    return each(lambda parallel: each(read_line, parallel, end == "last"), parallels)


def _cell_by_cell(criteria: Sequence[Any], sources: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Each cell's criteria, if they are constants and are all that differs between the cells. Otherwise none."""
    if not all(type(source) is Ref and source.is_fixed for source in sources):
        return []
    columns = [each_value(criterion) for criterion in criteria]
    if not any(columns) or any(type(criterion) in (Node, Comparison) for criterion in criteria):
        return []
    filled = [column or repeat(fixed(criterion)) for column, criterion in zip(columns, criteria, strict=True)]
    return list(zip(*filled, strict=False))


def _of_matches(
    outcome: Callable[[list[Matches]], Quantity], site: Site, criteria: Sequence[Any], sources: Sequence[Any]
) -> Quantity:
    by_cell = _cell_by_cell(criteria, sources)
    criteria = criteria if by_cell else [fixed(criterion) for criterion in criteria]
    lines = _parallel_lines(sources, len(set(by_cell)) or 1)

    def with_criteria(given: Sequence[Any]) -> Quantity:
        tests = [read_test(site, criterion) for criterion in given]
        return outcome([Matches(site.workspace, tests, parallel) for parallel in lines])

    return for_each_cell(with_criteria, by_cell) if by_cell else with_criteria(criteria)


def _reduced(matches: list[Matches], reduction: Reduction) -> Quantity:
    return checked(reduce(reduction.join, [part.reduced(reduction) for line in matches for part in line.parts()]))


@function("COUNTIFS", "COUNTIF", repeat=(Source, Criterion))
def _count_ifs(site: Site, *conditions: Any) -> Quantity:
    def count(matches: list[Matches]) -> Quantity:
        rows, columns = conditions[0].shape
        unread = rows * columns - sum(part.length for part in matches)  # the blank rest of whole columns
        blanks_pass = unread and all(test.passes(None) is True for test in matches[0].criteria)
        return _reduced(matches, SUM) + float(unread) if blanks_pass else _reduced(matches, SUM)

    return _of_matches(count, site, conditions[1::2], conditions[::2])


@function("COUNTBLANK")
def _count_blank(site: Site, source: Source) -> Quantity:
    return _count_ifs(site, source, "")


def _ifs(name: str, site: Site, values: Source, *conditions: Any) -> Quantity:
    if not conditions:
        raise Failure(CellError.VALUE)
    sources = [*conditions[::2], values]
    return _of_matches(lambda matches: AGGREGATES[name](partial(_reduced, matches)), site, conditions[1::2], sources)


def _if(name: str, site: Site, tested: Range, criterion: Criterion, values: Range | None = None) -> Quantity:
    """Only the first cell of `values` matters: it takes the size of `tested`."""
    return _ifs(name, site, values.moved(0, 0, *tested.shape) if values else tested, tested, criterion)


for _name in AGGREGATES:
    function(f"{_name}IFS", repeat=(Source, Criterion))(partial(_ifs, _name))
for _name in ("SUM", "AVERAGE"):
    function(f"{_name}IF")(partial(_if, _name))
