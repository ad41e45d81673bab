"""The layout, scaling and codes as a block of cells, and back. docs/formats.md gives the format."""

from collections.abc import Sequence
from typing import NamedTuple

from xlrnn.book.builder import SheetBuilder
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area
from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import tidy
from xlrnn.messages import tr
from xlrnn.network.export.results import Results, columns_of, rows_of, write_heading
from xlrnn.network.tables.coding import Code, Coding
from xlrnn.network.tables.layout import KINDS, TEXT_KINDS, Channel, Layout

TITLE, VERSION = "xlrnn coding", 2
_TOP = 4
_HEADINGS: list[Value] = ["inputs", "name", "kind", "centre", "scale", "columns"]


class CodingCells(NamedTuple):
    """The dictionaries are keyed by the channel's position."""

    coding: Coding
    centres: Area  # a row for each channel; the scales stand to the right
    labels: dict[int, Area]
    shares: dict[int, Area]

    def scaling(self, first: int, count: int = 1) -> tuple[str, str]:
        centres = rows_of(self.centres, first, count)
        return centres.absolute, columns_of(centres, 1).absolute


def write_coding(results: Results, sheet: SheetBuilder, coding: Coding) -> CodingCells:
    layout = coding.layout
    note = tr(
        "Learned from the training rows only. A number becomes (value - centre) / scale; each label is a 1 or a 0."
    )
    write_heading(sheet, tr("How cells become inputs"), note)
    rows: list[list[Value]] = [
        [TITLE, float(VERSION if coding.units else 1)],
        ["target", layout.target],
        ["id", layout.id],
    ]
    rows += [["order", layout.order], _HEADINGS]
    centres = sheet.area(_TOP + len(rows), 4, len(layout.channels))
    for channel, code in zip(layout.channels, coding.codes, strict=True):
        scaling = [None, None] if code.labels else [code.centre, code.scale]
        rows.append(["input", channel.name, channel.kind, *scaling, *channel.columns])
    places: dict[str, dict[int, Area]] = {"labels": {}, "shares": {}}
    for index, (channel, code) in enumerate(zip(layout.channels, coding.codes, strict=True)):
        for caption, cells in (("labels", code.labels), ("shares", code.shares)):
            if cells:
                places[caption][index] = sheet.area(_TOP + len(rows), 3, 1, len(cells))
                rows.append([caption, channel.name, *cells])
    rows += [["unit", heading, unit] for heading, unit in coding.units.items()]
    for number, row in enumerate(rows, _TOP):
        sheet.put(number, 1, row[0], "label")
        sheet.put_rows(number, 2, [row[1:]], "header" if row is _HEADINGS else "cell center")
    width = max(map(len, rows))
    sheet.widths(1, 14, 22, *[11] * (width - 2))
    results.book.define(results.name("Coding"), sheet.area(_TOP, 1, len(rows), width))
    return CodingCells(coding, centres, places["labels"], places["shares"])


def read_coding(rows: Sequence[Sequence[Value]], where: str) -> Coding:
    def damaged(what: str) -> BadInput:
        cause = tr("the model's coding is damaged: {what}", what=what)
        return BadInput(where, cause, tr("Undo the change there, or fit the model again"))

    found: dict[Value, list[list[Value]]] = {}
    for caption, *cells in rows:
        while cells and cells[-1] is None:
            cells.pop()
        found.setdefault(caption, []).append(cells)
    version, target, id, order = ((found.get(key, [[]])[0] or [None])[0] for key in (TITLE, "target", "id", "order"))
    if isinstance(version, float) and version > VERSION:
        cause = tr("this model has format {version:g}, from a newer xlrnn", version=version)
        raise BadInput(where, cause, tr("Upgrade xlrnn"))
    if version not in (1, VERSION) or not target or "input" not in found:
        raise damaged(tr('it needs rows for "{title}", "target" and "input"', title=TITLE))

    labelled, shared = (iter(found.get(caption, [])) for caption in ("labels", "shares"))
    channels, codes = [], []
    for cells in found["input"]:
        if len(cells) < 5 or cells[1] not in KINDS or None in cells[4:]:
            raise damaged(tr("an input lacks its kind or its columns"))
        channel = Channel(tidy(cells[0]), str(cells[1]), tuple(map(tidy, cells[4:])))
        if channel.kind == "number":
            labels, numbers = [], cells[2:4]
        else:
            labels, numbers = next(labelled, [])[1:], next(shared, [])[1:] if channel.kind == "category" else []
        figures = tuple(number for number in numbers if isinstance(number, float))
        expected = {"number": 2, "category": len(labels)}.get(channel.kind, 0)
        if len(figures) != expected or (not figures[1] if channel.kind == "number" else not labels):
            raise damaged(tr('the scaling, labels or shares of "{name}" are incomplete', name=channel.name))
        texts = tuple(label if isinstance(label, str) else tidy(label) for label in labels)
        channels.append(channel)
        codes.append(Code(labels=texts, shares=figures) if texts else Code(figures[0], figures[1]))
    widths = {len(channel.columns) for channel in channels} | {1}
    worded = any(channel.kind in TEXT_KINDS for channel in channels)
    if widths != {1, len(channels[0].columns)} or worded and (len(channels) > 1 or id) or id and len(widths) > 1:
        raise damaged(tr("its inputs do not fit together"))
    units = {tidy(cells[0]): tidy(cells[1]) for cells in found.get("unit", []) if len(cells) > 1}
    return Coding(Layout(tuple(channels), tidy(target), tidy(id) or None, tidy(order) or None), tuple(codes), units)
