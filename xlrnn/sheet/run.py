"""What the jobs share: open the workbook, show the work, write its end, and report only what is confirmed."""

import csv
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from xlrnn.book.ctrl_c import ctrl_c_as_stop
from xlrnn.book.document import Document
from xlrnn.book.opening import BookSource, FilePath, open_document
from xlrnn.errors import XlrnnError
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.agreement import close
from xlrnn.formula.snapshot import Edits, Snapshot
from xlrnn.messages import tr
from xlrnn.optimize.settings import Goal, Reason, Settings
from xlrnn.phases import CUT_SHORT, OutOfMemory, TimeShares, begin, end, job, phase
from xlrnn.sheet.cases.jobs import compile_problem
from xlrnn.sheet.display import Display
from xlrnn.sheet.problem.compiled import Compiled
from xlrnn.sheet.problem.compiled_problem import CompiledProblem
from xlrnn.sheet.problem.protocol import Stop
from xlrnn.sheet.problem.saved_values import first_disagreement
from xlrnn.sheet.proof import Referee
from xlrnn.sheet.result import Counted, Result, Scores, Stopwatch
from xlrnn.sheet.setup.resolve import resolve_setup
from xlrnn.sheet.setup.roles import GivenRoles, Setup

if TYPE_CHECKING:
    from xlrnn.book.live.document import LiveDocument

_SUCCESSES = (Reason.REACHED, Reason.CONVERGED, Reason.SETTLED, Reason.VALIDATED)
_SECONDS_AHEAD = 1.0  # a click that comes meanwhile has to wait


@dataclass
class Ending:
    edits: Edits
    reason: Reason
    iterations: int
    scores: Scores  # as the compiled graph gives them, until the referee has spoken
    notes: list[str] = field(default_factory=list)
    wrong_cases: list[Cell] = field(default_factory=list)
    loss_noise: float = 0.0
    settings: Settings | None = None
    by_chance: bool = False  # the scores rest on one draw of random numbers, which nobody can repeat


class _CompiledAhead(NamedTuple):
    snapshot: Snapshot
    setup: Setup
    problem: CompiledProblem
    referee: Referee


_compiled_ahead: WeakKeyDictionary[Document, _CompiledAhead] = WeakKeyDictionary()


def compile_ahead(document: "LiveDocument") -> None:
    """For the next job on this document, should that find the same contents and name no cells of its own."""
    with job(show=lambda line: None):
        begin(tr("Compiling the formulas"), time_limit=_SECONDS_AHEAD)
        run = Run(document, GivenRoles(), Stopwatch())
        problem = run.compile()
        problem.objective.evaluate(problem.start[None])  # which builds what is built on first use
        problem.scores(problem.start)
        run.claim("Step", problem.areas, problem.goal, "steps")
        document.prepare_to_write()
    _compiled_ahead[document] = _CompiledAhead(run.snapshot, run.setup, problem, run.referee)


@contextmanager
def opened(
    book: BookSource,
    roles: GivenRoles,
    live: bool,
    output: FilePath | None,
    report: bool = False,
    stop: Stop = None,
    time_limit: float | None = None,
) -> Iterator["Run"]:
    stopwatch = Stopwatch()
    with open_document(book, output=output, live=live) as document:
        if report:
            document.check_can_add_sheets()
        begin(tr("Compiling the formulas"), stop, time_limit)
        yield Run(document, roles, stopwatch, report, stop)


class Run:
    display: Display  # from the claim on

    def __init__(
        self, document: Document, roles: GivenRoles, stopwatch: Stopwatch, report: bool = False, stop: Stop = None
    ) -> None:
        self.document, self._stopwatch, self._report, self._stop = document, stopwatch, report, stop
        self.snapshot = document.read()
        ahead = _compiled_ahead.pop(document, None)
        self._ahead = ahead if ahead and ahead.snapshot is self.snapshot and roles == GivenRoles() else None
        self.is_prepared = self._ahead is not None  # ahead of a click, so the first weights can be shown at once
        if self._ahead:
            self.setup = self._ahead.setup
        else:
            self.setup = resolve_setup(self.snapshot, roles, live=document.live)
        self.referee = Referee(self.snapshot, self.setup)
        self.before = Scores()
        self.has_previewed = False
        self._time: TimeShares | None = None
        stopwatch.lap("read")

    def compile(self) -> CompiledProblem:
        if self._ahead:
            self.referee = self._ahead.referee
            return self._ahead.problem
        problem, self.referee = compile_problem(self.snapshot, self.setup)
        return problem

    def claim(self, action: str, areas: Sequence[Area], goal: Goal | None, counted: Counted) -> None:
        """Ends the preparation: from now on `areas` may be written."""
        self._stopwatch.lap("compile")
        self._seconds_used = end()
        self._goal = goal
        self.display = Display(self.snapshot, self.setup, areas, goal.value if goal else None, counted)
        self.document.claim(action, [*areas, *self.display.areas, *(self.referee.areas if self.document.live else [])])
        self._stopwatch.lap("write")

    def time_left(self, time_limit: float) -> float:
        """For training, after the claim. Long reading and compiling count, and so will checking and writing."""
        self._time = TimeShares(time_limit, self._seconds_used)
        return self._time.training

    def preview(self, edits: Edits, eager: bool = False) -> None:
        self.has_previewed = True
        self.document.preview({**edits, **self.display.edits()}, self.display.line(), eager)

    def deliver(self, ending: Ending) -> Result:
        with ctrl_c_as_stop(self._stop) as stop:
            stop()  # there is something to keep
            return self._deliver(ending, stop)

    def _deliver(self, ending: Ending, stop: Stop) -> Result:
        self._stopwatch.lap("train")
        if self.document.live:
            begin(tr("Writing the workbook"))
        else:  # a Stop that comes only now, or the time limit, cuts the rest short
            stop = None if ending.reason == Reason.STOPPED else stop
            begin(tr("Writing the workbook"), stop, self._time.finishing if self._time else None)
        if not (self.document.live or ending.by_chance):
            self._prove(ending)
        try:
            output = self._commit(ending, ending.edits)
        except MemoryError:
            raise _out_of_memory(self.snapshot.title, ending.edits) from None
        begin(tr("Checking the result"))
        if self.document.live and self._confirm(ending, self.referee.shown(self.document, {})):
            self._commit(ending, {})
        self.display.add(ending.iterations, ending.scores)
        self._stopwatch.lap("write")
        result = self._result(ending, output)
        return self._with_report(result, stop) if self._report else result

    def _prove(self, ending: Ending) -> None:
        try:
            with phase(tr("Checking the result")):
                self._confirm(ending, self.referee.proved(self.document, ending.edits))
        except CUT_SHORT:
            ending.reason = Reason.STOPPED if ending.reason in _SUCCESSES else ending.reason
            ending.notes.append(
                tr(
                    "The result was not checked, as you stopped, or time or memory ran out. "
                    "Look at the accuracy and the loss in the sheet."
                )
            )

    def _with_report(self, result: Result, stop: Stop) -> Result:
        """The weights are written already, so a report that cannot be added costs only a note."""
        from xlrnn.sheet.report.adding import write_report

        begin(tr("Writing the report"), None if self.document.live else stop)
        try:
            sheet = write_report(self.document, result)
        except CUT_SHORT:
            note = tr("No report was added, as you stopped, or memory ran out.")
        except XlrnnError as obstacle:
            note = tr("No report was added. {why}", why=obstacle)
        else:
            where = tr("The report is on the sheet {sheet}.", sheet=sheet)
            return replace(result, report=sheet, text=f"{result}\n{where}")
        return replace(result, notes=[*result.notes, note], text=f"{result}\n{note}")

    def _commit(self, ending: Ending, edits: Edits) -> Path | None:
        self.display.add(ending.iterations, ending.scores)
        return self.document.commit({**edits, **self.display.edits(ending.reason)}, self.display.line(ending.reason))

    def _confirm(self, ending: Ending, confirmed: Scores) -> bool:
        """Puts the referee's scores in place of ours. Returns whether that changes the story."""
        scores = zip(self.setup.score_cells, ending.scores, confirmed, (ending.loss_noise, 0, 0, 0), strict=True)
        differing = [(cell, ours, shown) for cell, ours, shown, noise in scores if cell and _differ(ours, shown, noise)]
        ending.scores, reason = confirmed, ending.reason
        if differing:
            cell, ours, shown = differing[0]
            note = tr("{cell} shows {shown:.10g}, where xlrnn expected {ours:.10g}.", cell=cell, shown=shown, ours=ours)
            ending.notes.insert(0, f"{note} {self._why_it_differs(cell)}")
        if reason == Reason.REACHED and self._goal and confirmed.accuracy is not None:
            holds = self._goal.shortfall(confirmed.accuracy) <= 0
        else:
            holds = not any(cell in (self.setup.loss, self.setup.accuracy) for cell, _, _ in differing)
        if reason in _SUCCESSES and not holds:
            ending.reason = Reason.DISAGREES
        return bool(differing) or ending.reason != reason

    def _why_it_differs(self, cell: Cell) -> str:
        if not self.document.live:
            return tr(
                "At these weights its formulas take a turn that training could not follow, such as an error value."
            )
        model = Compiled(self.document.read(), [])
        model.evaluator.value(cell)
        if found := first_disagreement(model, np.empty(0)):
            return tr("They first part at {cell}: {cause}.", cell=found.cell, cause=found.cause)
        return tr("A cell that it reads has changed since training began, by hand or at random.")

    def _result(self, ending: Ending, output: Path | None) -> Result:
        setup, display, scores = self.setup, self.display, ending.scores
        notes = [*ending.notes, *setup.notes, *display.notes, *self.document.notes]
        if not self.snapshot.calculated:
            notes.append(
                tr("No spreadsheet has calculated this file, so there was nothing to compare xlrnn's values with.")
            )
        saved = [tr("Saved as {output}", output=output)] if output else []
        return Result(
            reason=ending.reason,
            reached=ending.reason in _SUCCESSES,
            iterations=ending.iterations,
            accuracy=scores.accuracy,
            accuracy_cell=setup.accuracy,
            goal=display.goal,
            loss=scores.loss,
            loss_cell=setup.loss,
            test_accuracy=scores.test_accuracy,
            test_accuracy_cell=setup.test_accuracy,
            test_loss=scores.test_loss,
            test_loss_cell=setup.test_loss,
            optimizer=ending.settings.optimizer if ending.settings else None,
            learning_rate=display.rate.value if display.rate else None,
            weight_decay=ending.settings.weight_decay if ending.settings else None,
            seconds=self._stopwatch.seconds,
            output=output,
            wrong_cases=ending.wrong_cases,
            notes=notes,
            weights={cell: value for cell, value in ending.edits.items() if type(value) is float},
            before=self.before,
            curve=display.points,
            setup=setup,
            text="\n".join([display.line(ending.reason), *notes, *saved]),
        )


def _out_of_memory(title: str, edits: Edits) -> OutOfMemory:
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8-sig", newline="", prefix="weights-", suffix=".csv", delete=False
    ) as file:
        csv.writer(file).writerows((f" {cell}", value) for cell, value in edits.items())  # a space keeps it text
    cause = tr("the computer ran out of memory while the workbook was being written")
    return OutOfMemory(title, cause, tr("Copy the trained weights from {file}", file=file.name))


def _differ(ours: float | None, shown: float | None, noise: float) -> bool:
    """None is no opinion, and NaN stands for any error value."""
    if ours is None or shown is None or (math.isnan(ours) and math.isnan(shown)):
        return False
    return not (close(ours, shown) or abs(ours - shown) <= noise)
