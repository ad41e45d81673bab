"""Finds the rows of a sheet again in its graph, whatever the layout: parts that do the same to different data.

Nodes are hashed by their operation and the weights behind them, leaving constants out. Those whose hash repeats fall
into connected parts. Parts of one structure form a group, which runs in SIMD lanes. All else runs a number at a time.
"""

from typing import NamedTuple

import numpy as np

import xlrnn.autodiff.special  # noqa: F401  (adds its primitives)
from xlrnn.autodiff.graph import Tables
from xlrnn.autodiff.machine.jit import helper, kernel
from xlrnn.autodiff.machine.pointers import Pointer, pointers_to
from xlrnn.autodiff.primitives import INPUT, sloped_operands

FEWEST_ROWS = 4
VALUE, SLOPE, SHARED = 1, 2, 4  # what is wanted of a node: its value, its gradient, its value outside its own row
IN_A_ROW = 8  # so the rows that read it later may each read another one
SLOPED = sloped_operands()
_FLAT_OPERANDS = np.where(SLOPED.any(axis=1), SLOPED.argmax(axis=1), 3)  # they come first
_HASH_ENTRY = np.dtype([("key", np.int64), ("count", np.int64)])
_FIRST_TABLE_SIZE = 2**12  # however many rows there are, they have few hashes


class Stage(NamedTuple):
    """The single nodes run first. Then the groups, each with a line of nodes for every row."""

    singles: np.ndarray
    groups: list[np.ndarray]


class _Rows(NamedTuple):
    """What is found out about each node."""

    hashes: np.ndarray
    depths: np.ndarray  # odd in rows, and even between them
    leaders: np.ndarray  # the first node of its row
    places: np.ndarray  # in its row
    sizes: np.ndarray  # for a leader, of its row
    signatures: np.ndarray  # for a leader, a hash that rows of the same structure share


def wanted_nodes(tables: Tables, outputs: np.ndarray, differentiated: np.ndarray) -> np.ndarray:
    wanted = np.zeros(len(tables.operations), np.uint8)
    wanted[outputs] = VALUE | SHARED
    wanted[differentiated] |= SLOPE
    _spread_wants(tables, _FLAT_OPERANDS, wanted)
    return wanted


def working_nodes(tables: Tables, wanted: np.ndarray) -> np.ndarray:
    return np.flatnonzero((wanted > 0) & (tables.operations != INPUT))


def resting_on(tables: Tables, nodes: np.ndarray) -> np.ndarray:
    """For each node, whether it is one of these or depends on one."""
    reached = np.zeros(len(tables.operations), np.bool_)
    reached[nodes] = True
    _spread_dependence(tables, reached)
    return reached


def find_stages(tables: Tables, wanted: np.ndarray) -> list[Stage]:
    """Also adds SHARED and IN_A_ROW to `wanted`."""
    nodes, count = working_nodes(tables, wanted), len(wanted)
    depths, leaders, places, sizes = np.zeros((4, count), np.int32)
    signatures = np.zeros(count, np.int64)
    found, table_size = _Rows(np.arange(count), depths, leaders, places, sizes, signatures), _FIRST_TABLE_SIZE
    while not _find_rows(tables, nodes, wanted, np.zeros(table_size, _HASH_ENTRY), found):
        table_size *= 8

    is_in_a_row = depths & 1 == 1
    in_rows, heads = np.flatnonzero(is_in_a_row), np.flatnonzero(sizes)
    heads = heads[np.lexsort((signatures[heads], depths[heads]))]
    first_places = np.zeros(count, np.int32)
    first_places[heads] = np.cumsum(sizes[heads]) - sizes[heads]
    np.bitwise_or(wanted, IN_A_ROW, out=wanted, where=is_in_a_row)
    lined_up = np.empty(len(in_rows), np.int64)
    lined_up[(first_places.take(leaders) + places)[is_in_a_row]] = in_rows

    groups: dict[int, list[np.ndarray]] = {}
    starts = np.flatnonzero(np.diff(signatures[heads], prepend=0))
    for start, rows in zip(starts.tolist(), np.diff(starts, append=len(heads)).tolist(), strict=True):
        head = heads[start]
        members = lined_up[first_places[head] :][: rows * sizes[head]].reshape(rows, -1)
        if rows >= FEWEST_ROWS:
            groups.setdefault(depths.item(head) // 2, []).append(members)
        else:
            depths[members] += 1

    singles = nodes[(depths & 1 == 0)[nodes]]
    singles = singles[np.argsort(depths[singles], kind="stable")]
    levels = sorted(groups)
    parts = np.split(singles, np.searchsorted(depths[singles] // 2, levels, side="right"))
    return [Stage(part, groups.get(level, [])) for part, level in zip(parts, [*levels, -1], strict=True)]


@kernel
def _spread_wants(tables: Tables, flat_operands: np.ndarray, wants: np.ndarray) -> None:
    operations, starts, sources, _ = pointers_to(tables)
    (wanted,) = pointers_to((wants,))
    for node in range(len(wants) - 1, -1, -1):
        if not wanted[node]:
            continue
        first, slope = starts[node], wanted[node] & SLOPE
        first_sloped = first + flat_operands[operations[node]]
        for at in range(first, starts[node + 1]):
            if sources[at] >= 0:
                wanted[sources[at]] |= VALUE | (slope if at >= first_sloped else 0)


@kernel
def _spread_dependence(tables: Tables, reached: np.ndarray) -> None:
    _, starts, sources, _ = pointers_to(tables)
    for node in range(len(reached)):
        for at in range(starts[node], starts[node + 1]):
            if sources[at] >= 0 and reached[sources[at]]:
                reached[node] = True


@kernel
def _find_rows(tables: Tables, nodes: np.ndarray, wanted: np.ndarray, repeats: np.ndarray, found: _Rows) -> bool:
    """`repeats` is an empty hash table, whose size is a power of two. Returns whether it was large enough."""
    graph, rows, (wants,) = pointers_to(tables), pointers_to(found), pointers_to((wanted,))
    room = len(repeats) // 2
    for node in nodes:
        rows.hashes[node] = key = _hash(graph, rows, node)
        entry = _entry(repeats, key)
        if entry.count == 0:
            entry.key = key
            room -= 1
            if room == 0:
                return False
        entry.count += 1
    for node in nodes:
        _join_row(graph, rows, wants, node, _entry(repeats, rows.hashes[node]).count >= FEWEST_ROWS)
    for node in nodes:
        if rows.depths[node] & 1:
            _sign_row(graph, rows, wants, node)
    return True


@helper
def _mix(state: int, item: int) -> int:
    state = (state ^ item) * 0x2545F4914F6CDD1D + 0x1F83D9ABFB41BD6B
    return state ^ (state >> 29 & 0x7FFFFFFFF)


@helper
def _hash(graph: Tables, rows: _Rows, node: int) -> int:
    key = _mix(1 << 40, np.int64(graph.operations[node]))
    for at in range(graph.starts[node], graph.starts[node + 1]):
        key = _mix(key, rows.hashes[graph.sources[at]] if graph.sources[at] >= 0 else -1)
    return key


@helper
def _entry(repeats: np.ndarray, key: int) -> np.record:
    place = key
    while True:
        entry = repeats[place & (len(repeats) - 1)]
        if entry.count == 0 or entry.key == key:
            return entry
        place += 1


@helper
def _leader(rows: _Rows, node: int) -> int:
    while rows.leaders[node] != node:
        rows.leaders[node] = rows.leaders[rows.leaders[node]]
        node = rows.leaders[node]
    return node


@helper
def _join_row(graph: Tables, rows: _Rows, wanted: Pointer, node: int, in_a_row: bool) -> None:
    """Gives the node its depth, and unites it with the rows at that depth which it reads (union-find)."""
    first, stop, depth = graph.starts[node], graph.starts[node + 1], 0
    for at in range(first, stop):
        if graph.sources[at] >= 0 and rows.depths[graph.sources[at]] > depth:
            depth = rows.depths[graph.sources[at]]
    if in_a_row != (depth & 1 == 1):
        depth += 1
    rows.depths[node] = depth
    rows.leaders[node] = ours = node
    for at in range(first, stop):
        source = np.int64(graph.sources[at])
        if source < 0 or not rows.depths[source] & 1:
            continue
        if rows.depths[source] != depth:
            wanted[source] |= SHARED
        elif rows.leaders[source] != ours:
            theirs = _leader(rows, source)
            if theirs < ours:
                ours, theirs = theirs, ours
            rows.leaders[theirs] = ours


@helper
def _sign_row(graph: Tables, rows: _Rows, wanted: Pointer, node: int) -> None:
    """Gives the node the next place in its row, and mixes it into the row's signature."""
    rows.leaders[node] = leader = _leader(rows, node)
    rows.places[node] = rows.sizes[leader]
    rows.sizes[leader] += 1
    depth = np.int64(rows.depths[node])
    key = _mix(_mix(_mix(rows.signatures[leader], rows.hashes[node]), np.int64(wanted[node])), depth)
    for at in range(graph.starts[node], graph.starts[node + 1]):
        source = graph.sources[at]
        if source >= 0:
            outsider = -1 if rows.depths[source] & 1 else -2 - source
            key = _mix(key, rows.places[source] if rows.depths[source] == depth else outsider)
    rows.signatures[leader] = key
