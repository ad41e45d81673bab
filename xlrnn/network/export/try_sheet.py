"""Cells in which to type a new sequence and see the answer."""

from collections.abc import Iterable

from xlrnn.book.builder import SheetBuilder
from xlrnn.formula.address import Area
from xlrnn.formula.snapshot import Value
from xlrnn.messages import tr, tr_in
from xlrnn.network.export.coding_sheet import CodingCells
from xlrnn.network.export.network_sheet import NetworkCells
from xlrnn.network.export.results import text_width, write_bars, write_heading
from xlrnn.network.export.rows_sheet import RowsSheet

_TOP = 5
_LONGEST_TEXT = 60  # steps that an unrolled sheet keeps ready, if its own texts are shorter


class TrySheet:
    """Starts with a sequence from the table: a test one if there is any. Its steps run down the sheet."""

    def __init__(self, sheet: SheetBuilder, rows: RowsSheet) -> None:
        self.sheet, self.rows = sheet, rows
        predictions, layout = rows.predictions, rows.layout
        self.case = int(predictions.tested.argmax())
        longest = int(predictions.cases.lengths.max())
        self.room = max(longest, _LONGEST_TEXT) if layout.text else longest if layout.id else layout.width
        height, width = (self.room, len(layout.channels)) if layout.id else (len(layout.columns), 1)
        # The answer stands to the left of the inputs, so that it stays in view however many they are.
        self.inputs = self.sheet.area(_TOP, 6, height, width)
        self.steps = self.sheet.area(_TOP, 5, height)
        outputs = predictions.outputs.shape[1]
        self.outputs = self.sheet.area(_TOP + 3, 2, outputs) if self.rows.labels else self.sheet.area(_TOP, 1)
        last = self.rows.lines_of(self.case)[-1] if predictions.answers.every_step else self.case
        self.values: list[float] = predictions.outputs[last].tolist()

    def write(self, network: NetworkCells, coding: CodingCells) -> None:
        """All but the outputs."""
        sheet, layout, labels = self.sheet, self.rows.layout, self.rows.labels
        note = tr("Type over the yellow cells. Clear the last to shorten it.")
        if layout.text or layout.is_flat:
            note = tr("Type over the yellow cell.") if layout.text else tr("Type over the yellow cells.")
        write_heading(sheet, tr("Try a case") if layout.is_flat else tr("Try a sequence"), note)
        sheet.put(_TOP - 1, 1, tr("Predicted {target}", target=layout.target), "band", span=2 if labels else 1)
        sheet.height(_TOP, 36)
        widest_label, widest_heading = (max(map(text_width, texts), default=0) for texts in (labels, layout.columns))
        sheet.widths(1, min(max(widest_label + 2, 16), 42), 22, 3, min(widest_heading + 8, 40))
        sheet.worksheet.set_column(4, 4, 7, None, {"hidden": layout.width == 1 and not layout.id})
        sheet.widths(6, *[70 if layout.text else 14] * self.inputs.shape[1])
        self._write_inputs(coding)
        if not labels:
            return
        odds = self.outputs.absolute
        best = f'IFERROR(INDEX({network.labels.absolute},MATCH(MAX({odds}),{odds},0)),"?")'
        sheet.formula(_TOP, 1, best, "figure", value=labels[self.values.index(max(self.values))], span=2)
        sheet.put_rows(_TOP + 2, 1, [[layout.target, tr("Probability")]], "header")
        sheet.put_rows(_TOP + 3, 1, [[label] for label in labels], "label left")
        write_bars(sheet, self.outputs)

    def write_outputs(self, formulas: Iterable[str]) -> None:
        style = "cell" if self.rows.labels else "figure"
        for cell, text, value in zip(self.outputs.cells(), formulas, self.values, strict=True):
            self.sheet.formula(cell.row, cell.column, text, style, value=value, num_format=self.rows.look)

    def _write_inputs(self, coding: CodingCells) -> None:
        sheet, layout = self.sheet, self.rows.layout
        lines = [self.rows.cells[line] for line in self.rows.lines_of(self.case)]
        cells: list[list[Value]]
        if layout.id:
            sheet.put_rows(_TOP - 1, 5, [[tr_in("time step", "Step"), *layout.columns]], "band")
            cells = lines + [[None] * len(layout.channels)] * (self.room - len(lines))
            steps = list(range(1, self.room + 1))
        else:
            sheet.put_rows(_TOP - 1, 4, [[tr("Column"), tr_in("time step", "Step"), tr("Value")]], "band")
            sheet.put_rows(_TOP, 4, [[name] for name in layout.columns], "label")
            cells = [[cell] for cell in lines[0]]
            steps = [step + 1 for channel in layout.channels for step in range(len(channel.columns))]
        sheet.put_rows(_TOP, 5, [[step] for step in steps], "label center")
        # As text, so that what is typed stays as it was typed, even if it begins with "=".
        sheet.put_rows(_TOP, 6, cells, "input", **({"num_format": "@", "text_wrap": True} if layout.text else {}))
        for index in coding.shares:
            sheet.drop_down(self.channel(index), coding.labels[index])

    def channel(self, index: int) -> Area:
        layout = self.rows.layout
        if layout.id:
            return self.sheet.area(_TOP, 6 + index, self.room)
        before = sum(len(channel.columns) for channel in layout.channels[:index])
        return self.sheet.area(_TOP + before, 6, len(layout.channels[index].columns))
