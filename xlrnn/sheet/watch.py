"""Watch: one network learns from the sheet's own weights, slowly enough to be seen, with no restart and no rescue."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.book.files.output import opened_in
from xlrnn.book.opening import BookSource, FilePath
from xlrnn.messages import Language, option, speaking, tr
from xlrnn.optimize.descent import Descent
from xlrnn.optimize.lbfgs import Lbfgs
from xlrnn.optimize.objective import Objective
from xlrnn.optimize.settings import Goal, OptimizerName, Progress, Reason, Settings
from xlrnn.optimize.tracker import REPORT_SECONDS
from xlrnn.options import known_language, positive_number
from xlrnn.sheet.judging import about_all_zeros, judged
from xlrnn.sheet.problem.compiled_problem import CompiledProblem
from xlrnn.sheet.problem.protocol import Stop, Watcher
from xlrnn.sheet.result import Result
from xlrnn.sheet.run import Run, opened
from xlrnn.sheet.setup.rate import Rate, known_rate
from xlrnn.sheet.setup.roles import GivenCases, GivenRoles
from xlrnn.sheet.step import RATES_TO_TRY, plain_objective

_REHEARSAL_WORK = 0.4 * costs.SECOND  # spent unseen, to learn how many iterations there will be to show
_MOST_ITERATIONS = 50_000  # where the user sets no limit
_TRIAL_ITERATIONS = 40  # of each learning rate, where none is known
_BOLDEST_ADAPTIVE_RATE = 0.1  # their steps never shrink, so a bolder one wins the trial and later saturates the units
_FLAT_STRETCH, _FLAT_GAIN = 500, 1e-7  # converged: so many iterations change the loss by less than this share
_CONFIDENT = 0.05  # of the starting loss. At the first 100%, outputs may still be 0.49 and 0.51
_SLOWEST = 0.5  # seconds for one iteration
_CURVE_POINTS = 100


class _Moment(NamedTuple):
    iteration: int
    weights: np.ndarray
    reason: Reason | None  # if this is the end


def watch(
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
    optimizer: OptimizerName = "descent",
    learning_rate: float | None = None,
    weight_decay: float | None = None,
    max_iterations: int | None = None,
    seconds: float = 15.0,
    report: bool = False,
    live: bool = False,
    output: FilePath | None = None,
    lang: Language | None = None,
    progress: Watcher = None,
    stop: Stop = None,
    pause: Callable[[], object] | None = None,
) -> Result:
    """Run one optimiser from the sheet's own weights, paced so that it can be followed, and write its last weights.

    Args:
        book: As for `train`, but a workbook that is open in a spreadsheet is always watched there, unless `output`
            is given. A closed file is not paced.
        optimizer: "auto" stands for "descent".
        learning_rate: By default the sheet's own, or else the best of a few in a short trial.
        seconds: About how long the run should take.
        pause: Called about ten times a second. Nothing moves while it returns true.
        goal: Stop as soon as it is reached. By default it goes on past 100%, until the loss has fallen twentyfold.

    As for `train`: weights, loss, accuracy, test_loss, test_accuracy, maximize, sheet, cases, into, test_cases,
    weight_decay, max_iterations, report, live, output, lang, progress and stop.
    """
    with speaking(known_language(lang)):
        name = "descent" if optimizer == "auto" else optimizer
        settings = Settings(name, learning_rate, max_iterations=max_iterations, weight_decay=weight_decay)
        seconds = positive_number("seconds", seconds)
        if isinstance(book, str | os.PathLike) and output is None and opened_in(Path(book).expanduser()):
            live = True
        roles = GivenRoles(
            weights, loss, accuracy, test_loss, test_accuracy, maximize, goal, sheet, cases, into, test_cases
        )
        with opened(book, roles, live, output, report, stop) as run:
            pace = _Pace(seconds if run.document.live else 0.0, stop, pause)
            return _watch(run, settings, goal is not None, pace, progress)


def _watch(run: Run, settings: Settings, stops_at_goal: bool, pace: "_Pace", progress: Watcher) -> Result:
    problem = run.compile()
    objective = plain_objective(problem, settings.weight_decay)
    start, rate = problem.within_bounds(problem.start), None
    if settings.optimizer != "lbfgs":
        rate = known_rate(run.snapshot, run.setup, settings.learning_rate) or _tried_rate(objective, start, settings)

    goal = problem.goal._replace(given=stops_at_goal) if problem.goal else None
    moments = partial(_learning, objective, start, settings.optimizer, rate, goal)
    with np.errstate(all="ignore"):
        limit, expected = _rehearse(moments, objective, settings)
        run.claim("Watch", problem.areas, problem.goal, "iterations")
        run.before, run.display.rate = problem.scores(start), rate
        run.display.continue_from(run.before)
        last = _play(run, problem, moments(limit), expected, pace, progress)

    assert last.reason
    ending = judged(problem, last.weights, last.reason, last.iteration, settings)
    if ending.reason == Reason.ERROR_VALUE:
        ending.notes = [tr("The steps were probably too large. Press Undo, and lower the learning rate.")]
    elif ending.reason != Reason.REACHED:
        ending.notes[:0] = about_all_zeros(problem, start)
    if not run.document.live:
        ending.notes.append(tr("To see it learn, open the workbook first, or give {live}.", live=option("live")))
    return run.deliver(ending)


def _tried_rate(objective: Objective, start: np.ndarray, settings: Settings) -> Rate:
    rates = RATES_TO_TRY
    if settings.optimizer in ("adam", "rmsprop"):
        rates = rates[rates < _BOLDEST_ADAPTIVE_RATE]
    descent = Descent(objective, np.tile(start, (len(rates), 1)), settings.optimizer, rates)
    affordable = _REHEARSAL_WORK / (objective.work * len(rates))
    with np.errstate(all="ignore"):
        losses = [descent.step().surrogate for _ in range(int(np.clip(affordable, 2, _TRIAL_ITERATIONS)))]
    worst_of_late = np.nan_to_num(np.max(losses[len(losses) // 2 :], axis=0), nan=np.inf)
    worst_of_late[descent.rates < rates] = np.inf  # those met an error value, and were lowered
    return Rate(rates[np.argmin(worst_of_late)].item(), by_trying=True)


def _rehearse(moments: Callable[[int], Iterator[_Moment]], objective: Objective, settings: Settings) -> tuple[int, int]:
    """The most iterations to run, and how many there will probably be."""
    work = objective.work + costs.ITERATION_CALL
    limit = settings.max_iterations
    if limit is None:
        limit = int(np.clip(10 * costs.SECOND / work, 10, _MOST_ITERATIONS))
    for moment in moments(limit):
        if moment.reason:
            return limit, moment.iteration
        if moment.iteration * work > _REHEARSAL_WORK:
            break
    return limit, limit


def _learning(
    objective: Objective, start: np.ndarray, optimizer: str, rate: Rate | None, goal: Goal | None, limit: int
) -> Iterator[_Moment]:
    """The same each time. The last moment is the one before an error value, if there is one."""
    stepper = Descent(objective, start, optimizer, rate.value) if rate else Lbfgs(objective, start[None], 0.0)
    evaluation, weights, losses = objective.evaluate(stepper.weights), start, []
    for iteration in count():
        losses.append(evaluation.surrogate[0])
        is_confident = losses[-1] <= _CONFIDENT * losses[0]
        reached = goal and goal.shortfall(evaluation.accuracy[0]) <= 0 and (goal.given or is_confident)
        stepper.advance(evaluation)
        following, evaluation = stepper.weights[0].copy(), objective.evaluate(stepper.weights)
        if isinstance(stepper, Lbfgs):  # its line search tries points that it then gives up
            weights = weights if reached and not iteration else stepper.points[0].copy()
            stuck, failed = bool(stepper.finished[0]), False
        else:
            stuck = bool((following == weights).all()) or _is_flat(losses)
            failed = not np.isfinite(evaluation.surrogate[0] + evaluation.gradient.sum())
        ends = {
            Reason.REACHED: reached,
            Reason.MAX_ITERATIONS: iteration == limit,
            Reason.ERROR_VALUE: failed,
            Reason.CONVERGED: stuck,
        }
        yield _Moment(iteration, weights, next((reason for reason, applies in ends.items() if applies), None))
        weights = following


def _is_flat(losses: list[float]) -> bool:
    if len(losses) % _FLAT_STRETCH:
        return False
    return bool(np.ptp(losses[-_FLAT_STRETCH:]) <= _FLAT_GAIN * abs(losses[-1]) + 1e-15 * abs(losses[0]))


def _play(
    run: Run, problem: CompiledProblem, moments: Iterator[_Moment], expected: int, pace: "_Pace", progress: Watcher
) -> _Moment:
    display, moment = run.display, next(moments)
    interval = min(pace.seconds / max(expected, 1), _SLOWEST)
    between_reports = REPORT_SECONDS * costs.SECOND / (problem.objective.work + costs.ITERATION_CALL)
    stride = max(int(min(expected / _CURVE_POINTS, between_reports)), 1)  # iterations from one frame to the next

    def show() -> None:
        if run.document.live:
            run.preview(problem.edits(moment.weights), eager=True)
        if progress:
            loss, accuracy = (np.nan if score is None else score for score in display.points[-1].scores[:2])
            progress(Progress(moment.iteration, pace.elapsed, loss, accuracy, moment.weights, display.points))  # type: ignore[arg-type]

    try:
        while not moment.reason:
            if moment.iteration % stride == 0:
                display.add(moment.iteration, problem.scores(moment.weights))
                if not pace.wait_until((moment.iteration + stride) * interval, show):
                    return moment._replace(reason=Reason.STOPPED)
            moment = next(moments)
    except KeyboardInterrupt:
        return moment._replace(reason=Reason.STOPPED)
    return moment


class _Pace:
    """A clock that stands still during a pause."""

    def __init__(self, seconds: float, stop: Stop, pause: Callable[[], object] | None) -> None:
        self.seconds, self._stop, self._pause = seconds, stop, pause
        self._began: float | None = None

    @property
    def elapsed(self) -> float:
        self._began = self._began or time.monotonic()
        return time.monotonic() - self._began

    def wait_until(self, due: float, show: Callable[[], None]) -> bool:
        """Keeps showing, since a busy spreadsheet may miss a frame. False means stop."""
        while True:
            show()
            if self._stop and self._stop():
                return False
            before = self.elapsed
            if self._pause and self._pause():
                time.sleep(REPORT_SECONDS)
                self._began = time.monotonic() - before
            elif before < due:
                time.sleep(min(due - before, REPORT_SECONDS))
            else:
                return True
