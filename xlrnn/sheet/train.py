"""Train: from a workbook's own formulas to the weights that reach its goal."""

import math
from collections.abc import Sequence
from dataclasses import replace

from xlrnn.book.opening import BookSource, FilePath
from xlrnn.errors import BadInput
from xlrnn.messages import Language, speaking, tr
from xlrnn.optimize.search import load_kernels
from xlrnn.optimize.settings import OptimizerName, Progress, Reason, Settings
from xlrnn.options import known_language
from xlrnn.sheet.curve import CurveReader
from xlrnn.sheet.judging import about_all_zeros, judged
from xlrnn.sheet.problem.compiled import NotCompilable
from xlrnn.sheet.problem.protocol import SheetProblem, Stop, Watcher
from xlrnn.sheet.problem.recalculated_problem import RecalculatedProblem
from xlrnn.sheet.problem.weights import read_weights
from xlrnn.sheet.result import Result, Scores
from xlrnn.sheet.run import Ending, Run, opened
from xlrnn.sheet.setup.rate import known_rate
from xlrnn.sheet.setup.roles import GivenCases, GivenRoles

_QUICK_RUN_SECONDS = 0.2  # a run shorter than this is shown only when it is done


def train(
    book: BookSource,
    *,
    weights: str | Sequence[str] | None = None,
    loss: str | None = None,
    accuracy: str | None = None,
    test_loss: str | None = None,
    test_accuracy: str | None = None,
    maximize: bool = False,
    goal: float | None = None,
    sheet: str | None = None,
    cases: GivenCases | None = None,
    into: str | None = None,
    test_cases: GivenCases | None = None,
    fresh: bool = False,
    seed: int = 0,
    optimizer: OptimizerName = "auto",
    learning_rate: float | None = None,
    weight_decay: float | None = None,
    restarts: int | None = None,
    batch_size: int | None = None,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    report: bool = False,
    live: bool = False,
    output: FilePath | None = None,
    lang: Language | None = None,
    progress: Watcher = None,
    stop: Stop = None,
) -> Result:
    """Train the network in a workbook, and write the best weights found.

    Cells that are not given come from the workbook's stored setup, or from Solver's saved model.

    Args:
        book: A path, which gives a trained copy; or an xlwings.Book, which is changed in place.
        weights: The cells that training may change: a range such as "Net!B2:D4", a name, or a list of them.
        loss: The cell to make small, or large with `maximize`.
        accuracy: The cell that counts right or wrong answers. Either it or the loss is enough.
        test_loss: A cell that scores cases which the loss does not read. It is drawn and reported, and never steers.
            Naming it makes unseen cases the aim: some training cases are held out, to choose the weight decay and
            when to stop.
        test_accuracy: The same for an accuracy.
        goal: What the accuracy should reach, in its own units. By default, every case right.
        sheet: Whose setup or Solver model to use, and where ranges with no sheet lie.
        cases: For a sheet that computes one case at a time: the table of them, or their numbers, as in "1..150".
            A table too large for a workbook may be a CSV file of numbers, or an array.
        into: The cells that each row of the table, or each number, goes into.
        test_cases: Further cases, which serve as test cells do.
        fresh: Ignore the weights now in the sheet.
        seed: The same seed and start give the same weights.
        optimizer: "auto" chooses its own means. The others run once from the sheet's weights.
        learning_rate: By default, found by trying; for "descent", the sheet's own if it has one.
        weight_decay: How strongly large weights are discouraged.
        restarts: How many sets of starting weights to try. By default, as many as are needed.
        batch_size: The rows in one iteration. By default, all.
        max_iterations: Stop after this many.
        time_limit: Stop after this many seconds, reading and compiling included; then check and write the result.
        report: Add a sheet with the scores, the curves, the wrong cases and a picture of the network.
        live: Work in the open workbook that has this path.
        output: Where the copy goes. By default NAME.trained.xlsx, beside the workbook.
        lang: The language of the messages. By default, the system's.
        progress: Called about ten times a second with the best so far.
        stop: Called as often. When it returns true, as on Ctrl-C, the best so far is written.
    """
    with speaking(known_language(lang)):
        settings = Settings(
            optimizer, learning_rate, restarts, batch_size, max_iterations, time_limit, seed, weight_decay=weight_decay
        )
        roles = GivenRoles(
            weights, loss, accuracy, test_loss, test_accuracy, maximize, goal, sheet, cases, into, test_cases
        )
        with opened(book, roles, live, output, report, stop, settings.time_limit) as run:
            ending = _train(run, settings, fresh, progress, stop)  # whose graph is freed before the proof needs memory
            return run.deliver(ending)


def _train(run: Run, settings: Settings, fresh: bool, progress: Watcher, stop: Stop) -> Ending:
    setup, problem, rate = run.setup, _problem(run), None
    if settings.learning_rate or settings.optimizer == "descent":
        rate = known_rate(run.snapshot, setup, settings.learning_rate)
    hold_out = bool(setup.test_loss or setup.test_accuracy or setup.test_cases)
    settings = replace(settings, learning_rate=rate.value if rate else None, hold_out=hold_out)
    _ = problem.objective  # built on first use, which should not count as training
    load_kernels()
    run.claim("Train", problem.areas, problem.goal, "iterations")
    settings = replace(settings, time_limit=settings.time_limit and run.time_left(settings.time_limit))
    display, reader = run.display, CurveReader(problem)
    run.before, display.rate = problem.scores(problem.start), rate
    if not fresh:
        display.continue_from(run.before)

    kept: list[Progress] = []

    def show(best: Progress) -> None:
        kept[:] = [best]
        display.follow(reader.points(best.curve, hurried=True), best.iteration)
        if progress:
            loss = problem.as_shown(best.loss) if setup.loss else math.nan
            progress(best._replace(loss=loss, curve=display.points))  # type: ignore[arg-type]
        worth_showing = best.seconds > _QUICK_RUN_SECONDS or (run.is_prepared and best.iteration > 1)
        if run.document.live and worth_showing:
            run.preview(problem.edits(best.weights))

    try:
        ending = _solved(run, problem, reader, settings, fresh, show, stop)
    except BadInput:
        if run.has_previewed:  # a refusal leaves the sheet as it was
            shown = {cell: run.snapshot.value(cell) for area in display.areas for cell in area.cells()}
            run.document.commit({**shown, **problem.edits(problem.start)}, "")
        raise
    except MemoryError:
        if not kept:
            raise
        [best], note = kept, tr("The computer ran out of memory, so these are the best weights up to then.")
        ending = Ending(problem.edits(best.weights), Reason.STOPPED, best.iteration, Scores(), [note])
    return ending


def _solved(
    run: Run, problem: SheetProblem, reader: CurveReader, settings: Settings, fresh: bool, show: Watcher, stop: Stop
) -> Ending:
    outcome = problem.solve(None if fresh else problem.start, settings, show, stop)
    assert outcome.weights is not None
    run.display.follow(reader.points(outcome.curve), outcome.iterations)
    settings = replace(settings, weight_decay=outcome.weight_decay or settings.weight_decay)
    ending = judged(problem, outcome.weights, outcome.reason, outcome.iterations, settings)
    ending.notes[:0] = outcome.notes
    if ending.reason == Reason.STALLED and settings.optimizer != "auto" and not (fresh or settings.restarts):
        ending.notes[:0] = about_all_zeros(problem, problem.start, may_start_fresh=True)
    return ending


def _problem(run: Run) -> SheetProblem:
    try:
        return run.compile()
    except NotCompilable as obstacle:
        if not run.document.live or run.setup.into:
            raise
        weights = read_weights(run.snapshot, run.setup.weights)
        return RecalculatedProblem(run.document, run.snapshot, run.setup, weights, obstacle)
