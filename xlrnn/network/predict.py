"""Apply a fitted model to new rows."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from xlrnn.formula.snapshot import Snapshot, Value
from xlrnn.formula.spelling import tidy
from xlrnn.messages import Language, speaking, tr
from xlrnn.network.export.new_rows import rows_with_answers, write_new_rows
from xlrnn.network.export.stored_model import read_predictor
from xlrnn.network.fit import FitResult
from xlrnn.network.table_io import DecimalMark, Destination, TableSource, is_text_file, read_snapshot, read_table
from xlrnn.network.tables.answers import Task, read_answers
from xlrnn.network.tables.cases import gather
from xlrnn.network.tables.predictor import Predictions, Predictor
from xlrnn.network.tables.scoring import measure, shown
from xlrnn.network.tables.table import Table
from xlrnn.options import known_language
from xlrnn.phases import begin, job


@dataclass(frozen=True)
class PredictResult:
    predictions: list[Value]  # one for each sequence, or for each step; None for a row with no input
    probabilities: dict[str, list[float | None]]  # of each class, in the same order; empty for numbers
    accuracy: float | None  # where the table has answers
    rmse: float | None
    notes: list[str]
    output: Path | None
    sheets: list[str]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def predict(
    model_book: "FitResult | TableSource",
    table: TableSource,
    *,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    lang: Language | None = None,
    output: str | Path | None = None,
) -> PredictResult:
    """Write `table` again, with the answers of the model that `fit` left in `model_book`.

    Args:
        model_book: The workbook that `fit` wrote, as a path or an xlwings Book; or the result of `fit`.
        table: The new rows, under the headings that the model was trained on.
        sheet, range, encoding, decimal, lang: As for `fit`.
        output: An .xlsx or .csv file. By default NAME.predictions.xlsx, a new sheet, or none for data in memory.
    """
    with speaking(known_language(lang)), job():
        destination = Destination.choose(output, table, "predictions", [".xlsx", ".csv"], model_book)
        begin(tr("Reading the table"))
        fitted = model_book.predictor if isinstance(model_book, FitResult) else _stored(model_book)
        headings = fitted.coding.layout.columns
        data = read_table(table, headings, sheet=sheet, range=range, encoding=encoding, decimal=decimal)
        return _apply(fitted, data.in_units(fitted.coding.units), destination)


def _stored(source: TableSource) -> Predictor:
    """A text file, given in the model's place, is a workbook that holds none."""
    return read_predictor(Snapshot(str(source)) if is_text_file(source) else read_snapshot(source))


def _apply(predictor: Predictor, data: Table, destination: Destination) -> PredictResult:
    layout, model, classes = predictor.coding.layout, predictor.model, bool(predictor.model.labels)
    cases = gather(data, layout)
    task: Task = "classes" if classes else "numbers"
    answers = read_answers(cases, layout, task, model.labels, model.architecture.every_step)
    predictions = Predictions(predictor, cases, answers, predictor.outputs(cases), np.ones(len(cases), bool))
    notes = data.notes + predictor.coding.notes(cases)
    if cases.blank:
        notes.append(tr("Rows with no input have no prediction: {count:,}.", count=len(cases.blank)))

    begin(tr("Writing the workbook"))
    if destination.wants_text:
        destination.deliver_text(rows_with_answers(data, predictions))
    elif destination.wants_book:
        results = destination.results(layout.target)
        write_new_rows(results, data, rows_with_answers(data, predictions), classes)
        destination.deliver(results)

    known, accuracy, rmse = answers.known, None, None
    lines = [tr("Made {count:,} predictions.", count=len(known))]
    if known.any() and classes:
        accuracy = measure(predictions.predicted[known], answers.values[known], classes)
        lines.append(tr("{share} agree with the table's own answers.", share=shown(accuracy, classes)))
    elif known.any():
        rmse = measure(predictions.predicted[known], answers.values[known])
        lines.append(tr("Their error (RMSE) from the table's own answers is {error}.", error=shown(rmse)))
    text = "\n".join([" ".join(lines), *notes, destination.receipt]).strip()
    by_sequence = layout.id and not answers.every_step
    places = range(len(known)) if by_sequence else predictions.places(len(data))
    odds = {
        tidy(label): [None if place is None else shares[place] for place in places]
        for label, shares in zip(model.labels, predictions.outputs.T.tolist(), strict=False)
    }
    labelled = predictions.labelled
    if set(model.labels) == {"TRUE", "FALSE"}:  # as text, FALSE would count as true in Python
        labelled = [label == "TRUE" for label in labelled]
    in_order = [None if place is None else labelled[place] for place in places]
    return PredictResult(in_order, odds, accuracy, rmse, notes, destination.path, destination.sheets, text)
