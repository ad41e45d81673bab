"""The Predictions sheet: each row of the table as the network reads it, with its answer beside it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from xlrnn.book.builder import SheetBuilder
from xlrnn.formula.address import Area
from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import plain, tidy
from xlrnn.messages import tr, tr_later
from xlrnn.network.export.network_sheet import NetworkCells
from xlrnn.network.export.results import Results, number_format, rows_of, text_width, write_heading
from xlrnn.network.tables.layout import names_id
from xlrnn.network.tables.predictor import Predictions

TOP = 6
MOST_PROBABILITIES = 400_000  # beyond, only the likeliest class is shown
_MOST_INPUT_CELLS = 400_000
PARTS = {"train": tr_later("train"), "test": tr_later("test"), "new": tr_later("new")}
_TICK = '"✓";;"✗"'


def cleaned_inputs(predictions: Predictions) -> tuple[list[list[Value]], np.ndarray]:
    """The cells of each line, and which of them were filled in or are unknown to the network."""
    coding, cases = predictions.predictor.coding, predictions.cases
    layout = coding.layout
    if layout.text:
        return [[plain(cell)] for cell in cases.cells(layout.columns[0])], np.zeros((len(cases), 1), bool)
    cells, marks = [], []
    present = np.ones((len(cases.lines), 1), bool) if layout.id else np.arange(layout.width) < cases.lengths[:, None]
    for index, (channel, code) in enumerate(zip(layout.channels, coding.codes, strict=True)):
        if code.labels:
            positions = coding.positions(cases, index)
            odd = positions < 0
            values = np.where(odd, cases.inputs[index], np.array(code.labels, object)[positions])
            values[values == ""] = "?"  # a blank at the end would shorten the sequence
        else:
            values, odd = coding.filled(cases, index), np.isnan(cases.inputs[index])
        grid, marked = np.full(present.shape, None), np.zeros(present.shape, bool)
        grid[present], marked[present] = values, odd
        cells.append(grid[:, : len(channel.columns)])
        marks.append(marked[:, : len(channel.columns)])
    return np.hstack(cells).tolist(), np.hstack(marks)


class RowsSheet:
    def __init__(self, results: Results, sheet: SheetBuilder, predictions: Predictions, unrolled: bool) -> None:
        self.results, self.sheet, self.predictions, self.unrolled = results, sheet, predictions, unrolled
        self.layout, self.labels = predictions.predictor.coding.layout, predictions.predictor.model.labels
        self._roles = ["Row", tr_later("Set"), tr_later("Actual"), tr_later("Predicted")]
        self._roles.append(tr_later("Right") if self.labels else tr_later("Error"))
        if self.unrolled and self.labels:
            self._roles.append(tr_later("Loss"))
        self.classes = self.labels if self.unrolled or predictions.outputs.size <= MOST_PROBABILITIES else ()
        count, outputs, after = len(predictions.cases.lines), len(self.classes), len(self._roles) + 1
        self.outputs = self.sheet.area(TOP, after, count, outputs) if outputs else self.column("Predicted")
        self.inputs = self.sheet.area(TOP, after + outputs, count, len(self.layout.columns))
        self.starts = predictions.cases.starts if self.layout.id else np.arange(count)  # each sequence's first line
        table = predictions.cases.lines[0][0]
        named = (column.name for column in table.columns if names_id(column) and column.name not in self.layout.columns)
        self._key = self.layout.id or next(named, None)
        # How many sequences have their inputs written out.
        self.shown = int((self.unrolled | (self.starts * len(self.layout.columns) < _MOST_INPUT_CELLS)).sum())
        self.look = "0%" if self.labels else number_format(float(np.abs(predictions.outputs).mean()))  # of outputs
        self.cells, self._marks = cleaned_inputs(predictions)

    def column(self, role: str) -> Area:
        return self.sheet.area(TOP, self._roles.index(role) + 1, len(self.predictions.cases.lines))

    def lines_of(self, case: int) -> range:
        start = int(self.starts[case])
        return range(start, start + (int(self.predictions.cases.lengths[case]) if self.layout.id else 1))

    def write(self, network: NetworkCells, note: str) -> None:
        """All but the outputs."""
        predictions, sheet = self.predictions, self.sheet
        self._write_headings(note)
        shown = self.lines_of(self.shown - 1).stop
        for column, cells in enumerate(zip(*self.cells[:shown], strict=True), self.inputs.left):
            sheet.put_rows(TOP, column, [[cell] for cell in cells], indent=int(isinstance(cells[0], str)))
        for line, offset in np.argwhere(self._marks[:shown]).tolist():
            sheet.put(TOP + line, self.inputs.left + offset, self.cells[line][offset], "bad center")
        names = predictions.cases.cells(self._key) if self._key else None
        for line, (table, index) in enumerate(predictions.cases.lines):
            sheet.put(TOP + line, 1, names[line] if names else table.columns[0].rows[index], "label center")
        self._write_answers(network)

    def sequences(self) -> Iterator[tuple[Area, Area, np.ndarray]]:
        """The cells of each one's inputs and outputs, and the values of those. None, if only the classes are shown."""
        for case in range(len(self.starts) if self.classes == self.labels else 0):
            lines = self.lines_of(case)
            answers = lines if self.predictions.answers.every_step else range(case, case + 1)
            outputs = rows_of(self.outputs, lines.start, len(answers))
            yield rows_of(self.inputs, lines.start, len(lines)), outputs, self.predictions.outputs[answers]

    def _write_headings(self, note: str) -> None:
        sheet, layout = self.sheet, self.layout
        write_heading(sheet, tr("Predictions"), note + " " + tr("Red inputs were missing or unseen."))
        if self.shown < len(self.starts):
            sheet.put(3, 1, tr("The inputs are shown for the first {count:,} sequences.", count=self.shown), "note")
        headings: Sequence[Value] = [self._key or tr("Row"), *map(tr, self._roles[1:]), *self.classes, *layout.columns]
        sheet.put_rows(TOP - 1, 1, [headings], "header")
        sheet.put(TOP - 2, 3, layout.target, "band", span=len(self._roles) - 2)
        if self.classes:
            sheet.put(TOP - 2, self.outputs.left, tr("Probability"), "band", span=len(self.labels))
            scale = {"type": "2_color_scale", "min_color": "#FFFFFF", "max_color": "#7FB0E0"}
            sheet.worksheet.conditional_format(self.outputs.a1, scale)
            right = self.column("Right")
            sheet.highlight(right._replace(left=3), f'AND(${right.first.a1}<>"",${right.first.a1}=0)', "bad")
        sheet.put(TOP - 2, self.inputs.left, tr("Inputs"), "band left", span=len(layout.columns))
        samples = [headings[self.inputs.left - 1 :], *self.cells[:50]]
        inputs = [max(text_width(tidy(cell)) for cell in cells) for cells in zip(*samples, strict=True)]
        answer = max(11, *(text_width(tidy(label)) + 2 for label in (*self.labels, "")))
        widths = [9, 8, answer, answer, *[9] * (len(self._roles) - 4)]
        widths += [max(7, text_width(tidy(label)) + 2) for label in self.classes]
        sheet.widths(1, *(min(width, 30) for width in widths))
        sheet.widths(self.inputs.left, *(min(width + 2, 70 if layout.text else 14) for width in inputs))
        sheet.worksheet.freeze_panes(TOP - 1, 4)

    def _write_answers(self, network: NetworkCells) -> None:
        predictions, sheet, look = self.predictions, self.sheet, self.look
        answers = predictions.answers
        parts = np.where(predictions.tested[answers.owners(predictions.cases)], "test", "train")
        parts[~answers.known] = "new"
        rows = TOP + (np.arange(len(parts)) if answers.every_step else self.starts)
        lines = rows.tolist(), parts.tolist(), answers.values.tolist()
        for row, part, actual, outputs in zip(*lines, map(np.ndarray.tolist, predictions.outputs), strict=True):
            sheet.put(row, 2, tr(PARTS[part]), "cell center")
            if self.labels:
                self._write_class(row, None if part == "new" else int(actual), outputs, network.labels.absolute)
            else:
                sheet.put(row, 3, None if part == "new" else actual, "cell", num_format=look)
                self._compare(row, 5, f"D{row}-C{row}", None if part == "new" else outputs[0] - actual, look)

    def _write_class(self, row: int, actual: int | None, odds: list[float], labels: str) -> None:
        cells, best = self.outputs._replace(top=row, bottom=row).a1, odds.index(max(odds))
        self.sheet.put(row, 3, None if actual is None else self.predictions.answers.labels[actual], "cell center")
        choice = f"INDEX({labels},MATCH(MAX({cells}),{cells},0))"
        if self.classes:
            self.sheet.formula(row, 4, choice, "cell center bold", value=self.labels[best])
        else:
            self.sheet.put(row, 4, self.labels[best], "cell center bold")
        self._compare(row, 5, f"IF(D{row}=C{row},1,0)", None if actual is None else best == actual, _TICK)
        if self.unrolled:  # the floor is for a class that only the test rows have
            loss = None if actual is None else -math.log(max([1e-300, *odds[actual : actual + 1]]))
            self._compare(row, 6, f"-LN(MAX(1E-300,SUMPRODUCT(--({labels}=C{row}),{cells})))", loss, "0.000")

    def _compare(self, row: int, column: int, text: str, value: float | None, look: str) -> None:
        """A formula that is blank until the row has an actual answer."""
        guarded, style = f'IF(C{row}="","",{text})', "cell center" if self.labels else "cell"
        self.sheet.formula(row, column, guarded, style, value="" if value is None else float(value), num_format=look)
