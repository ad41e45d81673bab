"""The first sheet of a fitted model: how good it is, in words, figures and pictures."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from xlrnn.book.builder import SheetBuilder
from xlrnn.formula.address import Area, Cell
from xlrnn.messages import tr, tr_later
from xlrnn.network.export.charts import agreement_chart, learning_chart
from xlrnn.network.export.network_sheet import describe
from xlrnn.network.export.results import (
    Figure,
    number_format,
    rows_of,
    text_width,
    write_bars,
    write_figures,
    write_heading,
    write_paragraphs,
)
from xlrnn.network.export.rows_sheet import PARTS, RowsSheet
from xlrnn.network.tables.learning import Study
from xlrnn.network.tables.scoring import shown
from xlrnn.network.tables.table import listed

_COLUMNS, _WIDTH = 12, 9.5
_LARGEST_MATRIX, _MOST_BARS = 40, 10
_SHARE = "[<0.9995]0.0%;[<1]0.0000%;0.0%"  # nearly all is never rounded up to 100%
_VERDICTS = {
    "better": tr_later("The network beats the baseline ({rule}) on {count:,} answers that training never saw."),
    "unsure": tr_later(
        "The network is ahead of the baseline ({rule}), but on {count:,} test answers that could be luck."
    ),
    "no better": tr_later(
        "The network is no better than the baseline ({rule}) on {count:,} test answers. Do not rely on it."
    ),
}


def verdict(study: Study) -> str:
    if study.test is None:
        return tr("Memorised: the table is too small to hold rows back, so this says nothing about other rows.")
    judgement = tr(_VERDICTS[study.test.verdict], rule=tr(study.baseline_rule), count=study.test.size)
    if study.fit.memorised and study.predictions.answers.labels:
        return tr("Memorised: a small rule table.") + " " + judgement
    return judgement


@dataclass
class FitSummary:
    sheet: SheetBuilder
    rows: RowsSheet
    study: Study

    def write(self, curve: Area) -> tuple[Cell | None, Cell | None]:
        """Returns the training rows' loss and accuracy, where they are live formulas."""
        sheet, results, study, layout = self.sheet, self.rows.results, self.study, self.rows.layout
        table = study.predictions.cases.lines[0][0]
        sheet.widths(1, 2, *[_WIDTH] * _COLUMNS)
        write_heading(sheet, tr("Predicting {target}", target=layout.target), tr("From {table}", table=table.title), 2)
        tone = {"better": "good", "no better": "bad"}.get(study.test.verdict if study.test else "", "input")
        sheet.put(4, 2, verdict(study), f"{tone} bold", span=_COLUMNS, indent=1, text_wrap=True)
        sheet.height(4, 32)
        cells = self._write_figures()

        row = 9
        for caption, text in self._facts():
            sheet.put(row, 2, caption, "note", span=2, valign="top")
            row = write_paragraphs(sheet, row, 4, _COLUMNS - 2, 105, [text])
        row += 1
        charts = [partial(learning_chart, results, curve)] if len(study.fit.curve) > 1 else []
        if not self.rows.labels:
            charts.append(partial(agreement_chart, results, self.rows.column("Actual"), self.rows.column("Predicted")))
        for index, chart in enumerate(charts):
            sheet.worksheet.insert_chart(row - 1, 1 + 6 * index, chart(425 if charts[1:] else 860))
        row += 16 if charts else 0
        if self.rows.labels:
            row = self._write_confusion(row)
        if study.importance:
            row = self._write_shares(row, tr("The inputs that matter most"), list(study.importance.items()))
        if study.notes:
            sheet.put(row, 2, tr("Notes"), "heading")
            write_paragraphs(sheet, row + 1, 2, _COLUMNS, 125, study.notes)
        sheet.worksheet.set_portrait()
        return cells

    def _within(self, part: str) -> str:
        return f'--({self.rows.column("Set").absolute}="{tr(PARTS[part])}")'

    def _write_figures(self) -> tuple[Cell | None, Cell | None]:
        study, rows, classes = self.study, self.rows, bool(self.rows.labels)

        def mean(part: str, *roles: str) -> str:
            columns = ",".join(rows.column(role).absolute for role in roles)
            return f"SUMPRODUCT({self._within(part)},{columns})/SUMPRODUCT({self._within(part)})"

        def figure(caption: str, value: float, part: str = "") -> Figure:
            formula = part and (mean(part, "Right") if classes else f"SQRT({mean(part, 'Error', 'Error')})")
            return Figure(caption, value, _SHARE if classes else number_format(value), formula)

        caption = tr("Test accuracy") if classes else tr("Test error (RMSE)")
        figures = [figure(caption, study.test.model, "test")] if study.test else []
        training = len(figures)
        figures += [
            figure(tr("Training accuracy") if classes else tr("Training error (RMSE)"), study.training.model, "train"),
            figure(tr("Baseline"), (study.test or study.training).baseline),
            figure(tr("Linear model"), study.linear),
        ]
        if study.has_uneven_classes:
            figures.append(figure(tr("Balanced accuracy"), study.balanced_accuracy or 0.0))
        if rows.unrolled and classes:
            loss = self._training_loss()
            figures.append(Figure(tr("Training loss"), loss, number_format(loss), mean("train", "Loss")))
        cells = write_figures(self.sheet, 6, _COLUMNS, figures)
        return (cells[-1], cells[training]) if classes else (cells[training], None)

    def _training_loss(self) -> float:
        predictions, training = self.study.predictions, self.study.predictions.within(test=False)
        return float(-np.log(predictions.outputs[training, predictions.answers.values[training].astype(int)]).mean())

    def _facts(self) -> list[tuple[str, str]]:
        study, layout = self.study, self.rows.layout
        lengths = study.predictions.cases.lengths
        steps = "–".join(dict.fromkeys((str(lengths.min()), str(lengths.max()))))
        unit = {"words": tr("words"), "characters": tr("characters")}.get(layout.text or "", tr("steps"))
        data = tr("{count:,} sequences of {steps} {unit}", count=len(lengths), steps=steps, unit=unit)
        if layout.is_flat:
            data = tr("{count:,} rows of {columns:,} columns", count=len(lengths), columns=len(layout.columns))
        baseline = tr(study.baseline_rule)
        if study.test:
            sizes = {"train": study.training.size, "test": study.test.size}
            data += tr("; {train:,} answers to train on and {test:,} to test", **sizes)
            baseline += f": {shown(study.test.baseline, bool(self.rows.labels))}"
        return [
            (tr("Data"), data),
            (tr("Inputs"), listed(layout.columns)),
            (tr("Network"), describe(study.fit.model)),
            (tr("Baseline"), baseline),
        ]

    def _write_confusion(self, top: int) -> int:
        """Returns the first free row."""
        sheet, predictions = self.sheet, self.study.predictions
        labels, tested = predictions.answers.labels, self.study.test is not None
        if len(labels) > _LARGEST_MATRIX:
            return self._write_shares(top, tr("Recall, lowest first"), self.study.lowest_recalls)
        counts = self.study.confusion
        sheet.put(top, 2, tr("Confusion matrix, test rows") if tested else tr("Confusion matrix"), "heading")
        sheet.put(top + 1, 4, tr("Predicted"), "band", span=len(labels))
        sheet.put(top + 2, 2, tr("Actual"), "band", span=2)
        sheet.put_rows(top + 2, 4, [labels], "header")
        sheet.height(top + 2, 15 * min(3, 1 + max(map(text_width, labels)) // 11))
        matrix = sheet.area(top + 3, 4, len(labels), len(labels))
        actual, predicted = self.rows.column("Actual").absolute, self.rows.column("Predicted").absolute
        for row, label in enumerate(labels, matrix.top):
            sheet.put(row, 2, label, "header", span=2)
        for cell, count in zip(matrix.cells(), counts.ravel().tolist(), strict=True):
            heading = cell._replace(row=top + 2).area.absolute.rpartition("!")[2]
            pairs = f"--({actual}=$B{cell.row}),--({predicted}={heading})"
            style = "cell center " + ("good bold" if cell.row - matrix.top == cell.column - matrix.left else "")
            text = f"SUMPRODUCT({self._within('test' if tested else 'train')},{pairs})"
            sheet.formula(cell.row, cell.column, text, style, value=count, num_format='0;;"·"')
        sheet.highlight(matrix, f"AND({matrix.first.a1}>0,ROW()-ROW($D${matrix.top})<>COLUMN()-COLUMN($D$1))", "bad")
        sheet.put(top + 2, matrix.right + 1, tr("Recall"), "band")
        for index, recall in zip(np.flatnonzero(counts.any(axis=1)).tolist(), self.study.recalls.values(), strict=True):
            line = rows_of(matrix, index)
            text = f"{Cell(sheet.name, line.top, line.left + index).a1}/SUM({line.a1})"
            sheet.formula(line.top, line.right + 1, text, "cell center bold", value=recall, num_format=_SHARE)
        return matrix.bottom + 2

    def _write_shares(self, top: int, title: str, shares: list[tuple[str, float]]) -> int:
        """As bars. Returns the first free row."""
        sheet, shares = self.sheet, shares[:_MOST_BARS]
        sheet.put(top, 2, title, "heading")
        for row, (name, share) in enumerate(shares, top + 1):
            sheet.put(row, 2, name, "label left", span=4)
            sheet.put(row, 6, share, "cell", span=4, num_format=_SHARE)
        write_bars(sheet, sheet.area(top + 1, 6, len(shares)))
        return top + len(shares) + 2
