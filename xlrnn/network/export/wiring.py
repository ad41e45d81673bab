"""The ways from a sequence's cells to its outputs: unrolled neurons, arrays for one case, a LAMBDA, or values."""

import numpy as np

from xlrnn.book.builder import SheetBuilder
from xlrnn.formula.address import Cell
from xlrnn.messages import tr
from xlrnn.network.export.coding_sheet import CodingCells
from xlrnn.network.export.lambdas import cell_position, define_predictor, spaced_text
from xlrnn.network.export.network_sheet import NetworkCells
from xlrnn.network.export.neurons import Neurons
from xlrnn.network.export.one_case import ArrayNetwork
from xlrnn.network.export.results import write_heading
from xlrnn.network.export.rows_sheet import TOP, RowsSheet
from xlrnn.network.export.try_sheet import TrySheet
from xlrnn.network.fused.cells import CELLS

# Steps of one layer of one member that we leave a spreadsheet to recalculate on opening. Later rows get values.
LIVE_STEPS = 250_000


def wire_values(rows: RowsSheet, network: NetworkCells, note: str = "") -> None:
    rows.write(network, note or tr("Computed by xlrnn."))
    for _, outputs, values in rows.sequences():
        rows.sheet.put_rows(outputs.top, outputs.left, values.tolist(), "cell", num_format=rows.look)


def wire_lambda(trial: TrySheet, sheet: SheetBuilder, network: NetworkCells, coding: CodingCells) -> None:
    """The calls have a sheet to themselves: a program without LAMBDA then still shows the others' stored values."""
    rows, architecture, look = trial.rows, network.architecture, trial.rows.look
    function = define_predictor(rows.results, network, coding)
    work = np.cumsum(rows.predictions.cases.lengths) / architecture.stride * architecture.layers * len(network.members)
    work = work * max(1, architecture.window / 8)
    live = min(max(1, int((work <= LIVE_STEPS).sum())), rows.shown)
    note = tr(
        "Row for row with the predictions. These formulas need Excel 365 or 2024; other programs show errors here."
    )
    write_heading(sheet, tr("The network's outputs"), note)
    sheet.put_rows(TOP - 1, 2, [rows.labels or [rows.layout.target]], "header")
    sheet.widths(1, 12, *[12] * len(trial.values))

    note = tr("Live formulas: {name}(cells) works anywhere in this workbook.", name=rows.results.name("Predict"))
    if live < len(work):
        note += " " + tr("To open quickly, those after the first {count:,} are values.", count=live)
    rows.write(network, note)
    for case, (inputs, outputs, values) in enumerate(rows.sequences()):
        if case >= live:
            rows.sheet.put_rows(outputs.top, outputs.left, values.tolist(), "cell", num_format=look)
            continue
        own, flat = sheet.area(outputs.top, 2, *outputs.shape), values.ravel().tolist()
        sheet.array_formula(own, f"{function}({inputs})", "cell", values=flat, num_format=look)
        for cell, origin, value in zip(outputs.cells(), own.cells(), flat, strict=True):
            rows.sheet.formula(cell.row, cell.column, str(origin), "cell", value=value, num_format=look)

    tried = sheet.area(TOP - 3, 2, 1, len(trial.values))
    sheet.put(tried.top, 1, trial.sheet.name, "label")
    unanswered = f'IF(_xlfn.SEQUENCE(1,{tried.size}),"?")'
    answer = f"IFERROR(_xlfn.TAKE({function}({trial.inputs}),-1),{unanswered})"
    sheet.array_formula(tried, answer, "cell", values=trial.values, num_format=look)
    trial.write_outputs(map(str, tried.cells()))


def wire_unrolled(trial: TrySheet, sheet: SheetBuilder, network: NetworkCells, coding: CodingCells) -> None:
    rows, cases, look = trial.rows, trial.rows.predictions.cases, trial.rows.look
    sequences = zip((rows.starts + 1.0).tolist(), cases.lengths.tolist(), strict=True)
    neurons = Neurons(sheet, [*sequences, (trial.sheet.name, trial.room)])
    if rows.layout.text:
        token, length = _add_text(neurons, rows, trial)
        hits = [f"IF(EXACT(${token}#,{cell.area.absolute}),1,0)" for cell in coding.labels[0].cells()]
        inputs = neurons.add(tr("Inputs"), hits, coding.coding.codes[0].labels, style="cell center")
    else:
        inputs, length = _add_channels(neurons, rows, trial, coding)
    results = neurons.add_network(network, inputs)
    own_rows = int(cases.lengths.sum())
    known = results._replace(bottom=results.top + own_rows - 1).absolute
    starts = sheet.area(results.top, 1, own_rows).absolute
    rows.write(network, tr("Live formulas, worked out on the sheet {name}.", name=sheet.name))
    for _, outputs, values in rows.sequences():
        for cell, value in zip(outputs.cells(), values.ravel().tolist(), strict=True):
            line = f"ROWS($A${TOP}:$A{cell.row})"
            step = line if rows.predictions.answers.every_step else f"MATCH({line},{starts},1)"  # finds the last step
            text = f"INDEX({known},{step},{cell.column - outputs.left + 1})"
            rows.sheet.formula(cell.row, cell.column, text, "cell", value=value, num_format=look)
    own = results._replace(top=results.top + own_rows).absolute
    trial.write_outputs(_once_typed(length, f"INDEX({own},{length},{at + 1})") for at in range(len(trial.values)))


def wire_one_case(trial: TrySheet, sheet: SheetBuilder, network: NetworkCells, coding: CodingCells) -> None:
    rows, predictions = trial.rows, trial.rows.predictions
    note = tr("Computed by xlrnn. The sheet {name} runs the network in live formulas.", name=trial.sheet.name)
    wire_values(rows, network, note)
    neurons = Neurons(sheet, [(trial.sheet.name, trial.room)])
    if rows.layout.text:
        token, length = _add_text(neurons, rows, trial)
        labels = coding.labels[0]
        position = f"SUMPRODUCT(EXACT(${token}#,{labels.absolute})*(COLUMN({labels.absolute})-{labels.left - 1}))"
        letters = neurons.add(tr("Inputs"), [position], style="cell center")
    else:
        letters, length = _add_channels(neurons, rows, trial, coding)
    inputs = sheet.area(neurons.rows[0], neurons.next_column - len(letters), trial.room, len(letters))
    model, case = predictions.predictor.model, coding.coding.encode(predictions.cases)[trial.case : trial.case + 1]
    recurrent = CELLS[model.architecture.cell].recurrent
    states = [model.states(case, member)[0] for member in range(len(model.weights)) if recurrent]
    members = ArrayNetwork(neurons, network, case.vocabulary, states).write(inputs, length)
    outputs = zip(*(own.cells() for own in members), strict=True)
    trial.write_outputs(_once_typed(length, f"AVERAGE({','.join(map(str, cells))})") for cells in outputs)


def _once_typed(length: str, answer: str) -> str:
    return f'IFERROR(IF({length}>0,{answer},"?"),"?")'


def _add_text(neurons: Neurons, rows: RowsSheet, trial: TrySheet) -> tuple[str, str]:
    """Returns the column of the words or characters, and a formula for the length of the sequence being tried."""
    kind = rows.layout.channels[0].kind
    own, tried = (spaced_text(text, kind) for text in (f"INDEX({rows.inputs.absolute},$A#)", trial.inputs.absolute))
    (text,) = neurons.add(tr("Text"), [own], rows.layout.columns, [tried], "note")
    neurons.sheet.widths(3, 40)
    tried = str(Cell(neurons.sheet.name, neurons.rows[-1], 3))
    if kind == "words":
        rest = f'MID({text}#,FIND(CHAR(1),SUBSTITUTE(" "&{text}#," ",CHAR(1),$B#)),999)&" "'
        token = f'IFERROR(LEFT({rest},FIND(" ",{rest})-1),"")'
        length = f'LEN({tried})-LEN(SUBSTITUTE({tried}," ",""))+({tried}<>"")'
    else:
        token, length = f"MID({text}#,$B#,1)", f"LEN({tried})"
    (read,) = neurons.add(tr("Read"), [token], [""], style="cell center")
    return read, length


def _add_channels(neurons: Neurons, rows: RowsSheet, trial: TrySheet, coding: CodingCells) -> tuple[list[str], str]:
    layout, table, tried = rows.layout, rows.inputs.absolute, trial.inputs.absolute
    channels = range(len(layout.channels))
    if layout.id:
        places = [(f"$A#+$B#-1,{index + 1}", f"$B#,{index + 1}") for index in channels]
    else:
        places = [(f"$A#,{at}", at) for at in (cell_position(layout, index, "$B#") for index in channels)]
    # What is typed may be text where a number belongs; the length below is then 0.
    wrappers = ['{}&""' if index in coding.labels else "N({})" for index in channels]
    own, typed = (
        [wrap.format(f"INDEX({cells},{place[side]})") for wrap, place in zip(wrappers, places, strict=True)]
        for side, cells in enumerate((table, tried))
    )
    read = neurons.add(tr("Read"), own, [channel.name for channel in layout.channels], typed, "cell center")

    formulas, complete = [], []
    headings: list[str] = []
    length = f'SUMPRODUCT(MAX(({tried}<>"")*{trial.steps.absolute}))'
    for index, (at, channel, code) in enumerate(zip(read, layout.channels, coding.coding.codes, strict=True)):
        headings += code.labels or [channel.name]
        if not code.labels:
            centre, scale = coding.scaling(index)
            formulas.append(f"({at}#-{centre})/{scale}")
            complete.append(trial.channel(index))
            continue
        value, labels = f"LOWER(TRIM(${at}#))", coding.labels[index]
        seen = f"SUMPRODUCT(--EXACT({value},LOWER({labels.absolute})))"
        for label, share in zip(labels.cells(), coding.shares[index].cells(), strict=True):
            formulas.append(f"IF(EXACT({value},LOWER({label.area.absolute})),1,IF({seen}>0,0,{share.area.absolute}))")
    if complete:
        moving = sum(area.size > 1 for area in complete)
        length += f"*(COUNT({tried})>={moving}*{length}+{len(complete) - moving})"
    return neurons.add(tr("Inputs"), formulas, headings), length
