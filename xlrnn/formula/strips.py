"""Long rows and columns, read once and indexed, so that a filled-down lookup or running total takes linear time."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np

from xlrnn.autodiff.quantity import Node
from xlrnn.formula.address import position
from xlrnn.formula.cells import PENDING
from xlrnn.formula.coercion import one_index
from xlrnn.formula.interpreter import Context, each, evaluate
from xlrnn.formula.site import LONG_RANGE, Index, Ref, Site
from xlrnn.formula.tree import Edge, Reference
from xlrnn.formula.values import Choice, Pending
from xlrnn.phases import tick

_USES_BEFORE_INDEXING = 6  # a range that is read only a few times is quicker to read whole
_READ_AT_ONCE = 1024  # more would be looked at in vain, where each entry waits for the one before
_MOST_WHOLE_TOTALS = 4  # asked for in more lengths than this, a total is built up entry by entry


class Strip:
    """The cells in a line from one cell on, as far as anyone has needed them."""

    def __init__(self, entries: list[Any]) -> None:
        self.entries = entries
        self.marks = bytearray(1)  # of the first n entries together
        self.constants = len(entries)  # how many entries come before the first that depends on the weights
        self.derived: dict[Hashable, Any] = {}  # indexes and totals
        self._requested = self._obstacle = 0

    def read(self, site: Site, first_key: int, step: int, length: int) -> None:
        """Entry n is in the cell whose key is `first_key + n * step`."""
        cells = site.cells
        while len(self.entries) < length:
            known = len(self.entries)
            if cells.kinds.item(cells.slot_of(first_key + known * step)) == PENDING:
                self._wait(site, first_key, step, length)
            slots = cells.slots(first_key + step * np.arange(known, min(known + _READ_AT_ONCE, length)))
            slots = slots[np.logical_and.accumulate(cells.kinds[slots] != PENDING)]
            entries = cells.contents(slots)
            if self.constants == known:
                moving = (place for place, entry in enumerate(entries) if type(entry) in (Node, Choice))
                self.constants += next(moving, len(entries))
            self.entries += entries
            self.marks += (np.bitwise_or.accumulate(cells.marks[slots]) | self.marks[-1]).tobytes()
            tick(len(entries))

    def _wait(self, site: Site, first_key: int, step: int, length: int) -> None:
        """Asks for each pending cell only once, however many formulas wait for it."""
        cells, first = site.cells, len(self.entries)
        if length > self._requested:
            places = np.arange(max(first, self._requested), length)
            slots = cells.slots(first_key + step * places)
            is_pending = cells.kinds[slots] == PENDING
            site.needs.append(slots[is_pending])
            self._requested, self._obstacle = length, int(places[is_pending].max(initial=self._obstacle))
        for place in (first, min(self._obstacle, length - 1)):
            with suppress(Pending):
                site.visit_slot(cells.slot_of(first_key + step * place))
        raise Pending


class Stretch(NamedTuple):
    """The first `length` entries of a strip."""

    strip: Strip
    length: Index

    @property
    def is_constant(self) -> bool:
        return self.length <= self.strip.constants


def is_long(source: object) -> bool:
    """A range that is worth an index. A site that lists its precedents has to visit each cell."""
    if type(source) is not Ref or max(source.rows, source.columns) < LONG_RANGE:
        return False
    return source.is_fixed and source.site.log is None


def read_line(ref: Ref, backwards: bool = False, lengths: np.ndarray | None = None) -> Stretch:
    """`lengths` says how much of it each cell reads, where that is not all."""
    site, length = ref.site, max(ref.used_shape())
    site.note(ref)
    first_key = site.cells.bases[ref.sheet] + position(ref.top, ref.left)
    step = position(1, 0) if ref.rows > 1 else position(0, 1)
    if backwards:
        first_key, step = first_key + step * (length - 1), -step
    memory = site.workspace.memory
    strip = memory.strips.get((first_key, step)) or memory.strips.setdefault((first_key, step), Strip([]))
    if length > len(strip.entries):
        unread = length - len(strip.entries)
        strip.read(site, first_key, step, length)
        memory.make_room(unread)
    if lengths is None:
        site.marks |= strip.marks[length]
        return Stretch(strip, length)
    site.marks |= np.frombuffer(strip.marks, np.uint8)[lengths]
    return Stretch(strip, lengths)


def read_growing(reference: Reference, context: Context) -> list[Stretch] | None:
    """The lines of a range such as $A$2:A9, for all the cells that it is filled through. None for any other range."""
    site = context.site
    grows_down = type(site.row) is not int and reference.top.relative != reference.bottom.relative
    if not grows_down and (type(site.column) is int or reference.left.relative == reference.right.relative):
        return None
    here, across = (site.row, site.column) if grows_down else (site.column, site.row)
    one_index(across)
    first, last = (reference.top, reference.bottom) if grows_down else (reference.left, reference.right)
    backwards = first.relative
    ends = here + (first if backwards else last).index
    lengths = 1 + (last.index - ends if backwards else ends - first.index)
    if lengths.max() < LONG_RANGE or one_index((lengths < 1) | (ends < 1)):
        return None
    farthest = Edge(ends.item(lengths.argmax()), False)
    edge = ("top" if backwards else "bottom") if grows_down else ("left" if backwards else "right")
    ref = evaluate(reference._replace(**{edge: farthest}), context)  # type: ignore[arg-type]
    if not is_long(ref) or ref.used_shape() != ref.shape or ref.shape[1 if grows_down else 0] >= LONG_RANGE:
        return None
    return each(read_line, lines_of(ref), backwards, lengths)


def steady_end(source: Any, readers: int = 1) -> Literal["first", "last"] | None:
    """Which end stays where it is, if this is one of many long, narrow ranges that share one, as $A$2:A9 is."""
    if not is_long(source):
        return None
    rows, columns = source.used_shape()
    if min(rows, columns) >= LONG_RANGE:
        return None
    if rows >= columns:
        width, end = (columns, 0), (source.top + rows, source.left)
    else:
        width, end = (0, rows), (source.top, source.left + columns)
    uses = source.site.workspace.memory.strip_uses
    first, last = (source.sheet, source.top, source.left, *width), (source.sheet, "end", *end, *width)
    uses[first] += readers
    uses[last] += readers
    if max(uses[first], uses[last]) < _USES_BEFORE_INDEXING:
        return None
    return "last" if uses[last] > uses[first] else "first"


def lines_of(ref: Ref) -> list[Ref]:
    """Along its longer side."""
    rows, columns = ref.used_shape()
    if rows >= columns:
        return [Ref(ref.site, ref.sheet, ref.top, ref.left + across, rows, 1) for across in range(columns)]
    return [Ref(ref.site, ref.sheet, ref.top + down, ref.left, 1, columns) for down in range(rows)]


def index_of(stretches: Sequence[Stretch], key: Callable[[Any], Hashable]) -> dict[tuple[Hashable, ...], list[int]]:
    """The places in parallel stretches of constants, by their entries' keys. It may list places past their end."""
    strips, length = [stretch.strip for stretch in stretches], stretches[0].length
    name = (key, *strips[1:])
    places, indexed = strips[0].derived.get(name, ({}, 0))
    if length > indexed:
        columns = [map(key, strip.entries[indexed:length]) for strip in strips]
        for place, keys in enumerate(zip(*columns, strict=True), indexed):
            places.setdefault(keys, []).append(place)
        strips[0].derived[name] = places, length
        tick(length - indexed)
    return places


def places_of(
    wanted: Sequence[Any], stretches: Sequence[Stretch], key: Callable[[Any], Hashable]
) -> tuple[Sequence[int], int]:
    """Where they hold entries with the keys of `wanted`: the first so many of a list."""
    places = index_of(stretches, key).get(tuple(map(key, wanted)), ())
    return places, bisect_left(places, stretches[0].length)


class RunningTotal:
    """The totals of the first n terms of a series, in linear time for all n together."""

    def __init__(self) -> None:
        self._whole: dict[int, Any] = {}  # each is one operation in the graph, which runs faster than a chain
        self._chain: list[Any] = []

    def of_first(self, count: int, total: Callable[[int, int], Any], join: Callable[[Any, Any], Any]) -> Any:
        """`total` takes a start and a stop, and `join` makes one total of two."""
        if count not in self._whole and (len(self._whole) < _MOST_WHOLE_TOTALS or not count):
            self._whole[count] = total(0, count)
        if count in self._whole:
            return self._whole[count]
        for place in range(len(self._chain), count):
            term = total(place, place + 1)
            self._chain.append(join(self._chain[-1], term) if place else term)
        return self._chain[count - 1]


def running_total(strip: Strip, name: Hashable) -> RunningTotal:
    return strip.derived.get(name) or strip.derived.setdefault(name, RunningTotal())
