"""The weights as heat maps, in the block that RNN_PREDICT reads too; and the record of their training."""

from typing import NamedTuple

import numpy as np

from xlrnn.book.builder import SheetBuilder
from xlrnn.book.styles import HEAT_MAP
from xlrnn.formula.address import Area
from xlrnn.messages import tr
from xlrnn.network import block
from xlrnn.network.architecture import Architecture
from xlrnn.network.choose import Fit
from xlrnn.network.export.charts import learning_chart
from xlrnn.network.export.results import Results, write_heading
from xlrnn.network.fused.cells import CELLS
from xlrnn.network.model import Model
from xlrnn.sheet.result import finite

_TOP = 4


class NetworkCells(NamedTuple):
    architecture: Architecture
    members: list[dict[str, Area]]
    labels: Area


def write_network(results: Results, sheet: SheetBuilder, model: Model) -> NetworkCells:
    architecture = model.architecture
    gates = CELLS[architecture.cell].gates
    note = tr(
        "Blue weights are positive and orange ones negative. Columns run through the units of each gate: {gates}.",
        gates=", ".join(gates),
    )
    if len(gates) == 1:
        note = tr("Blue weights are positive and orange ones negative. Each column belongs to one unit.")
    write_heading(sheet, tr("The network's weights"), note)
    rows = block.to_cells(model)
    for number, (caption, *cells) in enumerate(rows):
        sheet.put(_TOP + number, 1, caption, "label")
        style = "cell center" if number < block.HEAD else "weight"
        sheet.put_rows(_TOP + number, 2, [[cell for cell in cells if cell is not None]], style)
    members: list[dict[str, Area]] = [{} for _ in model.weights]
    for place in block.places(architecture, len(members)):
        members[place.member][place.name] = area = sheet.area(_TOP + place.row, 2, place.rows, place.columns)
        sheet.worksheet.conditional_format(area.a1, dict(HEAT_MAP))
    sheet.widths(1, 30, 10, *[7.5] * (len(rows[0]) - 2))
    sheet.worksheet.freeze_panes(0, 1)
    results.book.define(results.name("Model"), sheet.area(_TOP, 1, len(rows), len(rows[0])))
    return NetworkCells(architecture, members, sheet.area(_TOP + block.HEAD - 1, 2, 1, architecture.outputs))


def describe(model: Model) -> str:
    architecture = model.architecture
    names = {"mlp": tr("Multilayer perceptron"), "conv": tr("Convolutional network")}
    cell = names.get(architecture.cell, architecture.cell.upper())
    parts = [tr("{cell}, {units} units", cell=cell, units=architecture.hidden)]
    if architecture.layers > 1:
        parts.append(tr("{count} layers", count=architecture.layers))
    if architecture.window > 1:
        parts.append(tr("{count} steps at a time", count=architecture.window))
    if (architecture.cell, architecture.readout) != ("mlp", "last"):
        parts.append(tr("read-out: {readout}", readout=architecture.readout))
    if len(model.weights) > 1:
        parts.append(tr("average of {count}", count=len(model.weights)))
    return ", ".join(parts)


def write_training(results: Results, sheet: SheetBuilder, fit: Fit) -> Area:
    """Returns the learning curve, with its headings."""
    note = tr("The network and its stopping point were chosen on part of the training data, never on the test.")
    if fit.memorised:
        note = tr("Trained on every row, to get them all right.")
    elif not fit.iterations:
        note = tr("The filters were drawn at random and the last layer was solved for, so there is no learning curve.")
    write_heading(sheet, tr("Training"), note)
    chosen = np.where(fit.curve[:, 0] == fit.iterations, fit.curve[:, 2], np.nan)
    curve = fit.curve[:, :2] if fit.memorised else np.column_stack([fit.curve, chosen])
    headings = [tr("Iteration"), tr("Training loss"), tr("Validation loss"), tr("Stopping point")][: curve.shape[1]]
    sheet.put_rows(_TOP, 1, [headings], "band")
    sheet.put_rows(_TOP + 1, 1, curve[:, :1].tolist(), "cell integer")
    sheet.put_rows(_TOP + 1, 2, [[finite(loss) for loss in row] for row in curve[:, 1:].tolist()], "cell decimal")
    sheet.widths(1, 11, 15, 15, 15, 3, 56, 15)
    area = sheet.area(_TOP, 1, len(curve) + 1, curve.shape[1])
    top = _TOP
    if len(curve) > 1:
        sheet.worksheet.insert_chart(_TOP - 1, 5, learning_chart(results, area, 500))
        top += 17
    if fit.tried:
        sheet.put_rows(top, 6, [[tr("Networks tried"), tr("Validation loss")]], "band")
    best = dict(sorted(fit.tried, key=lambda trial: -trial[1]))  # some were tried with several ways of training
    for row, (architecture, loss) in enumerate(sorted(best.items(), key=lambda trial: trial[1]), top + 1):
        sheet.put(row, 6, describe(Model(architecture, np.empty((1, 0)))), "cell")
        sheet.put(row, 7, finite(loss), "cell decimal")
    return area
