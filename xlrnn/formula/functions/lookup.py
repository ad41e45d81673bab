"""Finding an entry. Where the weights decide which, every candidate stays, each with its condition."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from xlrnn.autodiff.quantity import Node, Split, Varying
from xlrnn.formula.coercion import fixed, one_index, to_index, unmixed
from xlrnn.formula.functions.criteria import has_wildcards, wildcard
from xlrnn.formula.functions.logic import whole_part
from xlrnn.formula.functions.ranges import shape_of
from xlrnn.formula.functions.registry import Anything, Integer, Mode, Number, Source, Wanted, function
from xlrnn.formula.interpreter import dereference, single
from xlrnn.formula.operators import compare, on_scalars, order_key, type_rank
from xlrnn.formula.per_cell import each_value
from xlrnn.formula.site import Index, Ref, members
from xlrnn.formula.snapshot import CellError
from xlrnn.formula.strips import Stretch, Strip, index_of, is_long, places_of, read_line
from xlrnn.formula.values import MAX_CASES, Choice, Failure, Sought, Unsupported, broadcast, choose
from xlrnn.messages import tr

# Where a search may end: (condition, place), in order of preference.
Candidates = list[tuple[Any, Index]]
_NOWHERE = -1


def _line(source: Any, place: Index, axis: int) -> Any:
    """A row if `axis` is 0, or a column."""
    rows, columns = shape_of(source)
    if one_index(place >= source.shape[axis]):
        raise Failure(CellError.REF)
    if type(source) is not Ref:
        return source.take([one_index(place)], axis)
    return source.moved(0, place, rows, 1) if axis else source.moved(place, 0, 1, columns)


def _read(source: Any) -> Stretch:
    if min(shape_of(source)) > 1:
        raise Failure(CellError.NA)
    if is_long(source):
        return read_line(source)
    entries = (source.read() if type(source) is Ref else source).ravel().tolist()
    strip, kinds = Strip(entries), set(map(type, entries))
    if kinds & {Node, Choice}:
        strip.constants = 0
    elif Varying in kinds:
        raise Split
    return Stretch(strip, len(entries))


def _position(place: Index) -> Any:
    return place + 1.0 if type(place) is int else Varying(place + 1.0)


def _outcome(candidates: Candidates, result: Callable[[Index], Any], missing: Any = CellError.NA) -> Any:
    if not candidates:
        return missing
    if candidates[0][0] is True:
        return result(candidates[0][1])
    if len(candidates) > MAX_CASES:
        raise Unsupported(tr("the weights choose among more than {most:,} entries", most=MAX_CASES))
    conditions = [condition for condition, _ in candidates]
    results = [dereference(on_scalars(result, place)) for _, place in candidates]
    return broadcast(lambda *values: choose(conditions, values), [*results, missing])


def _each_passing(test: Callable[[Any], Any], line: Stretch, order: Sequence[int]) -> Candidates:
    candidates = []
    for place in order:
        condition = fixed(on_scalars(test, line.strip.entries[place]))
        if condition is not False:
            candidates.append((condition, place))
        if condition is True:
            break
    return candidates


def _compares(symbol: str, wanted: Any, entry: Any) -> Any:
    if entry is None or wanted is None:
        return entry is wanted
    if type(entry) is CellError or type_rank(entry) != type_rank(wanted):
        return False
    return compare(symbol, entry, wanted)


def _found(find: Callable[[Any], int], wanted: Any) -> Candidates:
    """Among constants. The cells of a filled-down lookup stay together, each with its own place."""
    values = each_value(wanted)
    place = np.array([find(value) for value in values]) if values else find(fixed(wanted))
    return [] if one_index(place == _NOWHERE) else [(True, place)]


def _exact(wanted: Any, line: Stretch, backwards: bool = False, wildcards: bool = True) -> Candidates:
    order = range(line.length)[:: -1 if backwards else 1]
    if type(wanted) is Sought:
        is_pattern = [wildcards and type(value) is str and has_wildcards(value) for value in wanted.values]
        if one_index(np.array(is_pattern)):
            unmixed(wanted)
    if wildcards and type(wanted) is str and has_wildcards(wanted):
        pattern = wildcard(wanted)
        return _each_passing(lambda entry: type(entry) is str and bool(pattern.fullmatch(entry)), line, order)
    if type(wanted) is Node or not line.is_constant:
        return _each_passing(partial(_compares, "=", unmixed(wanted)), line, order)
    index = index_of([line], order_key)

    def find(value: Any) -> int:
        places = index.get((order_key(value),), ())
        count = bisect_left(places, line.length)
        return places[count - 1 if backwards else 0] if count else _NOWHERE

    return _found(find, wanted)


def _search(wanted: Any, source: Any, mode: int) -> Candidates:
    """As MATCH: 0 is exact; 1 and -1 take the entries to be sorted up or down."""
    line = _read(source)
    if wanted is None:
        return []
    if mode == 0:
        return _exact(wanted, line)
    if mode < 0 or type(wanted) is Node or not line.is_constant:
        passes = partial(_compares, "<=" if mode > 0 else ">=", unmixed(wanted))
        return _each_passing(passes, line, range(line.length)[::-1])

    def find(value: Any) -> int:
        places, count = places_of([value], [line], type)
        below = bisect_right(places, order_key(value), hi=count, key=lambda at: order_key(line.strip.entries[at]))
        return places[below - 1] if below else _NOWHERE

    return _found(find, wanted)


def _search_any_order(wanted: Any, source: Any, match: int, direction: int) -> Candidates:
    """As XMATCH: 0 is exact; -1 and 1 settle for the next smaller or larger; 2 allows wildcards."""
    if match == 3:
        raise Unsupported(tr("xlrnn does not know regular expressions"))
    if match not in (-1, 0, 1, 2) or direction not in (-2, -1, 1, 2) or match == abs(direction) == 2:
        raise Failure(CellError.VALUE)
    line = _read(source)
    backwards = direction < 0
    if abs(direction) == 2 and line.is_constant and type(wanted) is not Node:
        return _found(partial(_bisected, line, range(line.length)[:: -1 if backwards else 1], match), wanted)
    if match in (0, 2) or wanted is None:
        return _exact(wanted, line, backwards, wildcards=match == 2)
    if not line.is_constant:
        raise Unsupported(tr("it seeks the nearest of entries that depend on the weights"))
    order, entries = _nearest_first(line, match, backwards), line.strip.entries
    symbol = "<=" if match < 0 else ">="
    if type(wanted) is Node:
        return _each_passing(lambda entry: compare(symbol, entry, wanted), line, order)

    def find(value: Any) -> int:
        first = bisect_left(order, True, key=lambda place: compare(symbol, entries[place], value))
        return order[first] if first < len(order) else _NOWHERE

    return _found(find, wanted)


def _bisected(line: Stretch, ascending: range, match: int, value: Any) -> int:
    keys = line.strip.entries
    first = bisect_left(ascending, order_key(value), key=lambda place: order_key(keys[place]))
    if first < line.length and order_key(keys[ascending[first]]) == order_key(value):
        return ascending[first]
    nearest = first - 1 if match < 0 else first
    return ascending[nearest] if match and 0 <= nearest < line.length else _NOWHERE


def _nearest_first(line: Stretch, match: int, backwards: bool) -> list[int]:
    """The places in the order in which to try them: from the largest entry down, if a smaller one will do."""
    entries, name = line.strip.entries, ("nearest", match, backwards)
    length, order = line.strip.derived.get(name, (None, []))
    if length != line.length:
        order = [at for at in range(line.length) if entries[at] is not None and type(entries[at]) is not CellError]
        order = sorted(order[:: -1 if backwards else 1], key=lambda at: order_key(entries[at]), reverse=match < 0)
        line.strip.derived[name] = line.length, order
    return order


@function("INDEX")
def _index(source: Source, row: Number, column: Number | None = None, area: Integer = 1) -> Any:
    refs = members(source)
    if not 1 <= area <= len(refs):
        raise Failure(CellError.REF)
    source = refs[area - 1]
    if column is None:
        row, column = (1.0, row) if source.shape[0] == 1 else (row, 0.0)
    return _along(source, row, 0, lambda line: _along(line, column, 1, lambda part: part))


def _along(source: Any, index: Any, axis: int, then: Callable[[Any], Any]) -> Any:
    if type(index) is Node:
        index, places = whole_part(index), range(min(source.shape[axis], MAX_CASES + 1))
        candidates = [(compare("=", index, place + 1.0), place) for place in places]
        return _outcome(candidates, lambda place: then(_line(source, place, axis)), CellError.REF)
    place = to_index(index)
    if one_index(place < 0):
        raise Failure(CellError.VALUE)
    return then(source if one_index(place == 0) else _line(source, place - 1, axis))


@function("MATCH")
def _match(wanted: Wanted, source: Source, mode: Mode = 1) -> Any:
    return _outcome(_search(wanted, source, mode), _position)


@function("XMATCH")
def _xmatch(wanted: Wanted, source: Source, match: Integer = 0, direction: Integer = 1) -> Any:
    return _outcome(_search_any_order(wanted, source, match, direction), _position)


def _table_lookup(axis: int, wanted: Wanted, source: Source, index: Integer, nearest: Mode = 1) -> Any:
    if index < 1:
        raise Failure(CellError.VALUE)
    candidates = _search(wanted, _line(source, 0, axis), 1 if nearest else 0)
    return _outcome(candidates, lambda place: single(_line(_line(source, index - 1, axis), place, 1 - axis)))


function("VLOOKUP")(partial(_table_lookup, 1))
function("HLOOKUP")(partial(_table_lookup, 0))


@function("LOOKUP")
def _lookup(wanted: Wanted, source: Source, results: Source | None = None) -> Any:
    rows, columns = shape_of(source)
    axis = 1 if rows >= columns else 0
    answers = _line(source, source.shape[axis] - 1, axis) if results is None else results
    candidates = _search(wanted, _line(source, 0, axis), 1)
    return _outcome(candidates, lambda place: single(_line(answers, place, 1 if shape_of(answers)[0] == 1 else 0)))


@function("XLOOKUP")
def _xlookup(
    wanted: Wanted,
    source: Source,
    results: Source,
    missing: Anything = CellError.NA,
    match: Integer = 0,
    direction: Integer = 1,
) -> Any:
    axis = 1 if shape_of(source)[1] > 1 else 0
    if min(source.shape) > 1 or source.shape[axis] != shape_of(results)[axis]:
        raise Failure(CellError.VALUE)
    candidates = _search_any_order(wanted, source, match, direction)
    return _outcome(candidates, lambda place: _line(results, place, axis), missing)
