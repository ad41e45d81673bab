"""Addresses that move when they should stay, stay when they should move, or stop short."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator

from xlrnn.formula.address import Area, Cell
from xlrnn.messages import tr
from xlrnn.sheet.checks.fills import ACROSS, DOWN, Fill, Fills
from xlrnn.sheet.checks.findings import Finding

_MOST_FOLLOWED = 200  # members of a fill, and sound fills of the same formulas
_MOST_LEFT_OUT = 2  # more than that are cases held out for a test


def missing_dollars(fills: Fills, weights: Container[Cell]) -> Iterator[Finding]:
    sound: Counter[tuple[int, ...]] = Counter()  # the rows of a long table are all alike
    for fill in fills.all:
        kind = fill.direction, *map(fills.shape_of.__getitem__, fill.members[:_MOST_FOLLOWED])
        if sound[kind] == _MOST_FOLLOWED:
            continue
        first, second = map(fills.reads, fill.members[:2])
        for index, start in enumerate(first):
            if start != second[index] and (astray := _slides_off(fills, fill, index, weights)):
                message = tr(
                    "a $ is missing. {first} reads {start}, but that address moves as the formula is filled, "
                    "and {later} reads {moved}. Write {fixed} and fill again.",
                    first=fills.cell(fill.members[0]).a1,
                    start=start.a1,
                    later=fills.cell(astray).a1,
                    moved=fills.reads(astray)[index].a1,
                    fixed=_with_dollars(start, fills, fill, index),
                )
                yield Finding("pattern", [fills.cell(member) for member in fill.members[1:]], message)
                break
        else:
            sound[kind] += 1


def _slides_off(fills: Fills, fill: Fill, index: int, weights: Container[Cell]) -> int | None:
    """The first member whose address has moved from a weight or a setting to a place where it cannot be meant."""
    first, second = map(fills.reads, fill.members[:2])
    start, later = first[index], fill.members[1:_MOST_FOLLOWED]
    if fills.holds(start.first) != "number" and start.first not in weights:
        return None
    if start.first not in weights:  # a setting such as the learning rate stands alone, apart from the table
        own = fills.cell(fill.members[0])
        apart = start.size == 1 and start.top != own.row and start.left != own.column
        alone = apart and all(fills.holds(fills.reads(key)[index].first) in (None, "text") for key in later[:2])
        return later[0] if alone and start.sheet == own.sheet else None
    data = [area for area, after in zip(first, second, strict=True) if area != after and area.first not in weights]
    fixed = [area for area, after in zip(first, second, strict=True) if area == after and area.first in weights]
    taken = [area for area in fixed if not area.overlap(start)] if data else []
    taken += [area for area in data if fills.holds(area.first) == "number"]
    for key in later:
        cell = fills.reads(key)[index].first
        if any(area.holds(cell) for area in taken) or (cell not in weights and fills.holds(cell) in (None, "text")):
            return key
    return None


def _with_dollars(start: Area, fills: Fills, fill: Fill, index: int) -> str:
    """Where the formula is filled the other way too, the address may have to go on moving that way."""
    fixed = start.absolute.rpartition("!")[2]
    key, crosswise = fill.members[0], DOWN + ACROSS - fill.direction
    beside = [other for other in (key + crosswise, key - crosswise) if fills.shape_of.get(other) == fills.shape_of[key]]
    if not beside or fills.reads(beside[0])[index] == start:
        return fixed
    corners = (corner.split("$")[1:] for corner in fixed.split(":"))
    return ":".join(f"{column}${row}" if fill.direction == DOWN else f"${column}{row}" for column, row in corners)


def pasted_as_text(fills: Fills) -> Iterator[Finding]:
    """Neighbours that read the very same cells, where those of the lines on both sides read a cell each."""
    for fill in fills.all:
        first, second = fill.members[:2]
        if not fills.reads(first) or fills.reads(first) != fills.reads(second):
            continue
        aside = DOWN + ACROSS - fill.direction
        sides = [fills.fill_at[fill.direction].get(second + offset) for offset in (-aside, aside)]
        alike = [side.members for side in sides if side and fills.skeleton(side.members[0]) == fills.skeleton(first)]
        if len(alike) == 2 and all(fills.reads(members[0]) != fills.reads(members[1]) for members in alike):
            message = tr(
                "these formulas read the very same cells as {first}, unlike those on either side. "
                "Unless you meant that, copy the cell {first} over them, so that its addresses move.",
                first=fills.cell(first).a1,
            )
            yield Finding("pattern", [fills.cell(key) for key in fill.members[1:]], message)


def short_ranges(fills: Fills) -> list[Finding]:
    """A range over all of a fill but a cell or two, which nothing else takes."""
    by_shape = defaultdict(list)
    for key, shape in fills.shape_of.items():
        by_shape[shape].append(key)
    readers = [(keys, area) for keys in by_shape.values() for area in fills.reads(keys[0])]
    readers = [(keys, area) for keys, area in readers if area.sheet == fills.sheet.name]
    # A single cell counts as taken where it is read for its own sake, as a bias is, and not as one of a column.
    taken = {area for keys, area in readers if area.size > 1 or area in fills.reads(keys[-1])}
    chained = {fill.direction for fill in fills.all if fills.recurs(fill, -1)}
    found: dict[int, Finding] = {}  # by the cell left out: one between two ranges belongs to the earlier
    for keys, area in readers:
        direction = DOWN if area.shape[0] >= area.shape[1] else ACROSS
        if area.size < 3 or keys[0] + direction in keys:  # or a moving window, or a running total
            continue
        ends = _past(area, direction).position, _past(area, -direction).position
        if not any(key in fills.fill_at[direction] for key in ends):
            continue
        own = [other for other in fills.reads(keys[0]) if other.shape == area.shape]
        others = own + [other for other in taken if not other.overlap(area)]
        others.append(_line_of(fills.cell(keys[0]), area, direction))  # the last class takes the rest of the others
        # A series often leaves out its first steps, which only warm it up.
        for step in [direction] if direction in chained else [direction, -direction]:
            left_out = _left_out(fills, area, step, others)
            if left_out and all(fills.holds(_past(other, step)) in ("number", "formula") for other in own):
                message = tr(
                    "its range {area} leaves out {rest}, where the same formula goes on. "
                    "Unless you meant that, extend the range.",
                    area=area.a1,
                    rest=fills.span(min(left_out), max(left_out)).a1,
                )
                if step > 0 or left_out[0] not in found:
                    found[left_out[0]] = Finding("pattern", [fills.cell(key) for key in keys], message)
    return list(found.values())


def _line_of(reader: Cell, area: Area, direction: int) -> Area:
    """Where the reader's row (or column) crosses the range's."""
    if direction == DOWN:
        return area._replace(top=reader.row, bottom=reader.row)
    return area._replace(left=reader.column, right=reader.column)


def _past(area: Area, step: int) -> Cell:
    row, column = (area.bottom, area.right) if step > 0 else (area.top, area.left)
    sign = 1 if step > 0 else -1
    return Cell(area.sheet, row + sign, column) if abs(step) == DOWN else Cell(area.sheet, row, column + sign)


def _left_out(fills: Fills, area: Area, step: int, others: list[Area]) -> list[int]:
    """The cells past the range that have its formula and inputs for it, up to one that another range takes."""
    first = _past(area, step).position
    shape, fill = fills.shape_of.get(first - step), fills.fill_at[abs(step)].get(first)
    keys: list[int] = []
    for key in range(first, first + (_MOST_LEFT_OUT + 1) * step, step):
        if fills.shape_of.get(key, -1) != shape or any(other.holds(fills.cell(key)) for other in others):
            break
        keys.append(key)
    few = len(keys) <= min(_MOST_LEFT_OUT if step > 0 else 1, max(area.shape) // 3)
    return keys if fill and few and all(fills.has_inputs(fill, key) for key in keys) else []
