"""One level of Undo: what some cells held, as JSON with pins in the place of addresses. See docs/formats.md."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, product, repeat
from typing import Any, TypeAlias

import numpy as np

from xlrnn.book.contents import identical, own_formula
from xlrnn.book.files.sheet_xml import parse_range
from xlrnn.book.history.claim import MAX_CLAIMED_CELLS, Claim, action_name
from xlrnn.book.history.labels import label_cells
from xlrnn.book.history.later_changes import Held, RecordedCell, Unrecorded, held_now, trace
from xlrnn.book.history.pins import Pins
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell, position, quote_sheet, split_sheet
from xlrnn.formula.blocks import array_area
from xlrnn.formula.moving import split_at_references, text_at
from xlrnn.formula.snapshot import CellError, Formula, Snapshot, Value
from xlrnn.messages import tr

# Up to this many cells are pinned one by one, which survives rows inserted between them.
MAX_SINGLE_PINS = 2_000

Json: TypeAlias = Any


@dataclass
class Restoration:
    action: str
    edits: dict[Cell, Value | Formula] = field(default_factory=dict)  # without the further cells of array formulas
    shown: dict[Cell, Value] = field(default_factory=dict)  # what formulas and those further cells showed
    kept: list[Cell] = field(default_factory=list)  # typed in since the run, and left alone
    overwritten: list[Cell] = field(default_factory=list)  # changed since the run, and restored all the same

    @property
    def cells(self) -> set[Cell]:
        return self.edits.keys() | self.shown.keys()


def capture(claim: Claim) -> tuple[str, Pins, list[Cell]]:
    """What the cells hold before the run, the pins that this uses, and the cells in their stored order."""
    snapshot, pins, spare = claim.snapshot, Pins(), MAX_SINGLE_PINS
    members = {cell for array in claim.arrays for cell in array.cells()}
    stored: list[Json] = []
    areas = sorted(claim.areas, key=lambda area: area.size)

    def pinned(labels: list[Cell]) -> Json:
        return [[pins.add(label.area.absolute), _plain(snapshot.value(label))] for label in labels]

    for area in areas:
        spare -= area.size
        contents = [_content(snapshot, cell, cell in members, pins) for cell in area.cells()]
        if spare < 0:
            stored.append([pins.add(area.absolute), *area.shape, contents])
            continue
        by_row, by_column = (list(map(pinned, side)) for side in label_cells(claim, area))
        for cell, content, labels in zip(area.cells(), contents, product(by_row, by_column), strict=True):
            stored.append([pins.add(cell.area.absolute), 1, 1, [content], labels])
    for name, sheet in snapshot.sheets.items():
        if sheet.formulas:  # a row inserted anywhere in the model moves its far corner, which a live run notices
            columns, rows = np.divmod(np.fromiter(chain(sheet.formulas, sheet.values), np.int64), position(0, 1))
            pins.add(Cell(name, int(rows.max()), int(columns.max())).area.absolute)
    return _as_text(stored), pins, [cell for area in areas for cell in area.cells()]


def capture_written(claim: Claim, cells: Iterable[Cell]) -> str:
    """What the run left in the cells, by which a later change is known."""
    formulas = [array_area(c.sheet, own_formula(f, c)) for c, f in claim.written.items() if isinstance(f, Formula)]
    computed = {cell for area in formulas for cell in area.cells()}

    def written(cell: Cell) -> Json:
        if cell in computed:
            return {"formula": True}
        return _plain(claim.written[cell]) if cell in claim.written else {}

    return _as_text(list(map(written, cells)))


def restore(action: str, text: str, written: str, references: list[str], snapshot: Snapshot) -> Restoration:
    """What must be written, where the cells are now. Cells that still hold the same are left alone."""
    recorded = list(_recorded_cells(action, text, written, references, snapshot))
    origins, kept, overwritten = trace(action, recorded, snapshot)
    restoration = Restoration(action)
    for cell, origin in origins.items():
        _restore_cell(restoration, cell, origin, references)
    for cell, content in list(restoration.edits.items()):
        formula = snapshot.formula(cell)
        is_same = identical(content, own_formula(formula, cell) if formula else snapshot.value(cell))
        filled = array_area(cell.sheet, content) if isinstance(content, Formula) else cell.area
        if is_same or not kept.isdisjoint(filled.cells()):  # an array formula comes back whole or not at all
            del restoration.edits[cell]
            for member in filled.cells():
                restoration.shown.pop(member, None)
                if not is_same and member in kept:
                    restoration.kept.append(member)
    restoration.overwritten = list(overwritten & restoration.cells)
    return restoration


def _as_text(stored: Json) -> str:
    """With no spaces or underscores, which a program might trim or unescape."""
    return json.dumps(stored, separators=(",", ":")).replace(" ", "\\u0020").replace("_", "\\u005f")


def _plain(value: Value | Formula) -> Json:
    return {"error": value.value} if isinstance(value, CellError) else value


def _content(snapshot: Snapshot, cell: Cell, in_array: bool, pins: Pins) -> Json:
    plain, formula = _plain(snapshot.value(cell)), snapshot.formula(cell)
    shown = {"shown": plain if snapshot.calculated else None}
    if formula is None:
        return shown if in_array else plain
    pieces: list[Json] = split_at_references(text_at(formula, cell.row, cell.column))
    for index in range(1, len(pieces), 2):
        sheet, address = split_sheet(pieces[index])
        if (sheet or cell.sheet) in snapshot.sheets:  # not another workbook, nor a span of sheets
            pieces[index] = [pins.add(f"{quote_sheet(sheet or cell.sheet)}!{address}"), bool(sheet)]
    array = {"array": formula.array, "spills": formula.spills} if formula.array else {}
    return {"formula": pieces} | shown | array


def _recorded_cells(
    action: str, text: str, written: str, references: list[str], snapshot: Snapshot
) -> Iterator[RecordedCell]:
    afters = _written(written)
    for pin, height, width, contents, *rest in json.loads(text):
        after = [held for _, held in zip(contents, afters, strict=False)]
        area = _area(references[pin])
        if area is None:
            continue
        if area.shape != (height, width):
            cause = tr(
                "{action} changed {rows} by {columns} cells here, and rows or columns were since added or removed",
                action=action_name(action),
                rows=height,
                columns=width,
            )
            raise BadInput(area, cause, tr("Give the range that size again, then Undo"))
        sides = [[(_area(references[at]), label) for at, label in side] for side in (rest[0] if rest else [[], []])]
        then = [tuple(_value(label) for at, label in side if at) for side in sides]
        now = [tuple(held_now(snapshot, at.first) for at, _ in side if at) for side in sides]
        for cell, content, held in zip(area.cells(), contents, after, strict=True):
            yield RecordedCell(cell, content, held, then, now)


def _written(text: str) -> Iterator[Held]:
    try:
        stored = json.loads(text)
    except ValueError:  # format 1 has none, nor has a run that was killed
        return repeat(Unrecorded.UNKNOWN)
    return map(_held, stored)


def _held(stored: Json) -> Held:
    if stored == {}:
        return Unrecorded.NOT_WRITTEN
    return Unrecorded.FORMULA if stored == {"formula": True} else _value(stored)


def _area(reference: str) -> Area | None:
    sheet, address = split_sheet(reference)
    return None if "#REF!" in reference else Area(sheet, *parse_range(address))


def _restore_cell(restoration: Restoration, cell: Cell, origin: RecordedCell, references: list[str]) -> None:
    content = origin.before
    if not isinstance(content, dict) or "shown" not in content:
        restoration.edits[cell] = _value(content)
        return
    restoration.shown[cell] = _value(content["shown"])
    if "formula" in content:
        text = "".join(_piece(piece, cell, references) for piece in content["formula"])
        height, width = content.get("array", (1, 1))
        array = (int(height), int(width)) if "array" in content else None
        formula = Formula(text, origin.cell.row, origin.cell.column, array, bool(content.get("spills")))
        if not 1 <= array_area(cell.sheet, formula).size <= MAX_CLAIMED_CELLS:
            raise ValueError("an array has an impossible size")
        restoration.edits[cell] = own_formula(formula, cell)  # as a sort would have moved it


def _piece(piece: Json, cell: Cell, references: list[str]) -> str:
    if isinstance(piece, str):
        return piece
    reference, named_its_sheet = references[piece[0]], piece[1]
    if "#REF!" in reference:
        return "#REF!"
    sheet, address = split_sheet(reference)
    return reference if named_its_sheet or sheet != cell.sheet else address


def _value(stored: Json) -> Value:
    if isinstance(stored, dict):
        return CellError(stored["error"])
    return stored if stored is None or isinstance(stored, str | bool) else float(stored)
