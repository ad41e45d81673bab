"""From a table to a scored network in a result workbook."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from xlrnn.book.ctrl_c import ctrl_c_as_stop
from xlrnn.errors import BadInput
from xlrnn.messages import Language, speaking, tr, tr_later
from xlrnn.network.architecture import Architecture
from xlrnn.network.export.fit_book import default_formulas, network_shape, write_fit_book
from xlrnn.network.export.fit_summary import verdict
from xlrnn.network.export.network_sheet import describe
from xlrnn.network.export.results import FORMULAS, Formulas
from xlrnn.network.export.stored_model import write_predictor
from xlrnn.network.table_io import DecimalMark, Destination, TableProgress, TableSource, read_table, reporter
from xlrnn.network.tables.answers import TASKS, Task
from xlrnn.network.tables.dataset import pose
from xlrnn.network.tables.in_memory import with_answers
from xlrnn.network.tables.layout import TEXT_KINDS, TextKind, guess_layout
from xlrnn.network.tables.learning import Study, better_reading, learn
from xlrnn.network.tables.predictor import Predictor
from xlrnn.network.tables.scoring import shown
from xlrnn.options import known_language, one_of, whole_number
from xlrnn.phases import CUT_SHORT, begin, end, job

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_MOST_NAMED = 5  # inputs and classes, in the summary
_WRITING_SECONDS_AFTER_A_STOP = 5.0


@dataclass(frozen=True)
class FitResult:
    task: Task  # "classes" have accuracies, from 0 to 1; "numbers" have root mean squared errors
    test_accuracy: float | None  # None too for a memorised table, which has no test rows
    test_rmse: float | None
    baseline: float  # of the trivial rule, in the same measure and on the same rows
    baseline_rule: str
    linear_baseline: float  # of logistic or ridge regression, likewise
    balanced_accuracy: float | None  # the mean of the recalls
    recall: dict[str, float]  # the share of each class that was found
    importance: dict[str, float]  # each input's share of the harm that shuffling does, largest first
    verdict: str  # "better", "unsure", "no better" or "memorised"
    memorised: bool
    train_accuracy: float | None
    train_rmse: float | None
    train_count: int
    test_count: int
    target: str
    layout: str
    network: str
    formulas: str  # "unrolled", "one case", "lambda" or "values"
    notes: list[str]
    output: Path | None
    sheets: list[str]
    predictor: Predictor = field(repr=False, compare=False)  # what `predict` uses
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def fit(
    table: TableSource,
    *,
    target: "str | ArrayLike | None" = None,
    id: str | None = None,
    test: "TableSource | None" = None,
    inputs: str | Sequence[str] | None = None,
    text: TextKind | None = None,
    task: Task | None = None,
    cell: Literal["mlp", "rnn", "gru", "lstm", "conv"] | None = None,
    hidden: int | None = None,
    layers: int = 1,
    seed: int = 0,
    formulas: Formulas | None = None,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    lang: Language | None = None,
    output: str | Path | None = None,
    progress: Callable[[TableProgress], object] | None = None,
    stop: Callable[[], object] | None = None,
) -> FitResult:
    """Train a network to predict one column, and score it on rows that training never saw.

    Args:
        table: A CSV or .xlsx file, a DataFrame, an array, or an xlwings Book or Range (or one cell of the table).
        target: The column to predict, by heading or letter, or the answers themselves. By default the last column.
        id: With a row per step, the column that names each sequence.
        test: A table to score on. By default a fifth of `table` is held back.
        inputs: The columns to read, such as "a,b" or "t1:t24". By default all but names, dates and remarks.
        text: How a column of text is split. By default by word, if it has spaces.
        task: What the target holds. By default text and a few whole numbers are classes.
        cell, hidden, layers: The type of network, its units in a layer, and its layers. Validation chooses for None.
        seed: The same seed gives the same result.
        formulas: How the workbook computes. By default, with formulas that every spreadsheet program knows.
        sheet, range: Where the table is. A range may be the name of an Excel table.
        encoding, decimal: A CSV file's encoding, and the decimal mark. By default they are found from the contents.
        lang: The language of messages and sheets. By default the system's.
        output: An .xlsx file. By default NAME.model.xlsx, new sheets in an open workbook, or none for data in memory.
        progress: Is told now and then how far the work has come.
        stop: Is asked now and then. Once it answers true, the best network so far is kept. Before there is
            one, reading a large table is interrupted as by Ctrl-C.
    """
    with speaking(known_language(lang)), job(), ctrl_c_as_stop(stop) as stop:
        text = None if text is None else one_of("text", text, TEXT_KINDS)
        task = None if task is None else one_of("task", task, TASKS)
        formulas = None if formulas is None else one_of("formulas", formulas, FORMULAS)
        seed, layers = whole_number("seed", seed), whole_number("layers", layers, 1)
        hidden = None if hidden is None else whole_number("hidden", hidden, 1)
        Architecture(1, 1, cell or "rnn", hidden or 1, layers)  # refuses what is out of range
        destination = Destination.choose(output, table, "model", [".xlsx"], test)

        named = target if isinstance(target, str) else None
        begin(tr("Reading the table"), stop)
        data = read_table(table, [named, id], sheet=sheet, range=range, encoding=encoding, decimal=decimal)
        if target is not None and named is None:
            data = with_answers(data, target)
            named = data.columns[-1].name
        layout = guess_layout(data, named, id, inputs, text, steps=None if cell is None else cell != "mlp")
        headings = [layout.target, *layout.columns]
        test_data = None if test is None else read_table(test, headings, encoding=encoding, decimal=decimal)
        dataset = pose(data, layout, test_data, task, seed)
        if layout.as_steps and cell is None:
            with suppress(BadInput):  # the table cannot be read as steps
                steps = pose(data, layout.as_steps, test_data, task, seed)
                dataset = better_reading(dataset, steps, seed=seed, stop=stop)

        shape = network_shape(dataset, formulas, cell, hidden, layers)
        end()  # training reports its own progress
        study = learn(dataset, seed=seed, progress=reporter(progress), stop=stop, **shape)
        if study.fit.reason == "stopped":
            study.notes.append(tr("Stopped early: this is the best network so far."))
        if study.fit.reason == "unlearned":
            study.notes.append(tr("Not every row could be learned. Look for identical inputs with different answers."))

        written = formulas or default_formulas(study)
        if destination.wants_book:
            if progress:
                progress(TableProgress(1.0, tr("Writing the workbook")))
            written = _write_book(destination, layout.target, study, written, stop)
        return _result(study, written, destination)


def _write_book(destination: Destination, target: str, study: Study, formulas: str, stop: Callable[[], bool]) -> str:
    """Gives the kind of formulas that was written."""
    if stop():
        begin(tr("Writing the workbook"), time_limit=_WRITING_SECONDS_AFTER_A_STOP)
    else:
        begin(tr("Writing the workbook"), stop)
    try:
        results = destination.results(target)
        write_fit_book(results, study, formulas)
        destination.deliver(results)
        return formulas
    except CUT_SHORT:
        results = None
    gc.collect()  # the unfinished workbook and its sheets hold on to each other
    begin(tr("Writing the workbook"))
    results = destination.results(target)
    write_predictor(results, study.predictions.predictor)
    destination.deliver(results)
    study.notes.append(
        tr("The workbook holds only the network, as you stopped, or memory ran out. Use predict to apply it.")
    )
    return "values"


def _result(study: Study, formulas: str, destination: Destination) -> FitResult:
    layout, classes = study.predictions.predictor.coding.layout, bool(study.predictions.answers.labels)
    test, train = study.test.model if study.test else None, study.training.model
    source, network = str(layout), describe(study.fit.model)
    if study.predictions.answers.every_step:
        source = tr("{layout}, with an answer at every step", layout=source)
    aim = tr_later('Predicting "{target}" as numbers, from {layout}.')
    if classes:
        aim = tr_later('Predicting "{target}" as classes, from {layout}.')
    lines = [_scores(study, classes), verdict(study), *_insights(study)]
    lines.append(tr(aim, target=layout.target, layout=source))
    lines += [tr("Network: {network}.", network=network), *study.notes, destination.receipt]
    return FitResult(
        task="classes" if classes else "numbers",
        test_accuracy=test if classes else None,
        test_rmse=None if classes else test,
        baseline=(study.test or study.training).baseline,
        baseline_rule=tr(study.baseline_rule),
        linear_baseline=study.linear,
        balanced_accuracy=study.balanced_accuracy,
        recall=study.recalls,
        importance=study.importance,
        verdict=study.test.verdict if study.test else "memorised",
        memorised=study.fit.memorised,
        train_accuracy=train if classes else None,
        train_rmse=None if classes else train,
        train_count=study.training.size,
        test_count=study.test.size if study.test else 0,
        target=layout.target,
        layout=source,
        network=network,
        formulas=formulas,
        notes=study.notes,
        output=destination.path,
        sheets=destination.sheets,
        predictor=study.predictions.predictor,
        text="\n".join(filter(None, lines)),
    )


def _insights(study: Study) -> Iterator[str]:
    def shares(figures: list[tuple[str, float]]) -> str:
        return ", ".join(f"{name} {shown(share, True)}" for name, share in figures[:_MOST_NAMED])

    yield tr("A linear model scores {figure} on the same rows.", figure=shown(study.linear, bool(study.recalls)))
    if study.has_uneven_classes:
        yield tr(
            "The classes are uneven. Balanced accuracy: {share}.", share=shown(study.balanced_accuracy or 0.0, True)
        )
    if study.recalls and study.test:
        yield tr("Recall, lowest first: {shares}.", shares=shares(study.lowest_recalls))
    if study.importance:
        yield tr("The inputs that matter most: {shares}.", shares=shares(list(study.importance.items())))


def _scores(study: Study, classes: bool) -> str:
    scored = study.test or study.training
    figures = {"test": scored.model, "train": study.training.model, "baseline": scored.baseline}
    values = {name: shown(figure, classes) for name, figure in figures.items()}
    if study.test and classes:
        return tr("Test accuracy {test}, training accuracy {train}, baseline {baseline}.", **values)
    if study.test:
        return tr("Test error (RMSE) {test}, training error (RMSE) {train}, baseline {baseline}.", **values)
    if classes:
        return tr("Training accuracy {train}, baseline {baseline}.", **values)
    return tr("Training error (RMSE) {train}, baseline {baseline}.", **values)
