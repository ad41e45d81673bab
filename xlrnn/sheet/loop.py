"""Loop: the macro that pastes the latest weights over the first ones until the accuracy reaches its goal."""

import math
import time
from collections.abc import Sequence

from xlrnn.book.opening import BookSource, FilePath
from xlrnn.messages import Language, speaking, tr, tr_later
from xlrnn.optimize.settings import Progress, Reason
from xlrnn.optimize.tracker import REPORT_SECONDS
from xlrnn.options import known_language, positive_number, whole_number
from xlrnn.sheet.cases.jobs import compile_loop
from xlrnn.sheet.display import thinned
from xlrnn.sheet.problem.paste_loop import Position
from xlrnn.sheet.problem.protocol import Stop, Watcher
from xlrnn.sheet.result import Result, ScorePoint, Scores
from xlrnn.sheet.run import Ending, Run, opened
from xlrnn.sheet.setup.roles import GivenCases, GivenRoles

DEFAULT_MAX_LOOPS = 1_000_000
_POINTS_REPORTED = 200
_DIVERGED = tr_later(
    "The last values were not pasted. They may be growing without limit: lower the learning rate or run Check."
)


def loop(
    book: BookSource,
    *,
    pastes: Sequence[tuple[str, str]] | None = None,
    accuracy: str | None = None,
    goal: float | None = None,
    sheet: str | None = None,
    cases: GivenCases | None = None,
    into: str | None = None,
    max_loops: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    report: bool = False,
    live: bool = False,
    output: FilePath | None = None,
    lang: Language | None = None,
    progress: Watcher = None,
    stop: Stop = None,
) -> Result:
    """Run the copy-and-paste macro until the accuracy reaches its goal. The sheet's update formulas do the learning.

    Args:
        pastes: (copy, paste) ranges. Their values are pasted in order, with a recalculation after each.
        max_loops: Stop after this many. By default, a million.
        seed: Matters only if the formulas draw random numbers.

    As for `train`: book, accuracy, goal, sheet, cases, into, time_limit, report, live, output, lang, progress and stop.
    """
    with speaking(known_language(lang)):
        max_loops = DEFAULT_MAX_LOOPS if max_loops is None else whole_number("max_loops", max_loops)
        seconds = math.inf if time_limit is None else positive_number("time_limit", time_limit)
        seed = whole_number("seed", seed)
        roles = GivenRoles(accuracy=accuracy, goal=goal, sheet=sheet, cases=cases, into=into, pastes=pastes or [])
        with opened(book, roles, live, output, report, stop, seconds) as run:
            return _loop(run, max_loops, seconds, seed, progress, stop)


def _loop(run: Run, max_loops: int, time_limit: float, seed: int, progress: Watcher, stop: Stop) -> Result:
    setup = run.setup
    macro, run.referee = compile_loop(run.snapshot, setup)
    run.claim("Loop", [paste for _, paste in setup.pastes], macro.goal, "loops")
    run.before = Scores(accuracy=macro.start.accuracy if setup.accuracy else None)
    run.display.continue_from(run.before)
    began = reported = time.monotonic()

    def report(latest: Position) -> None:
        if progress:
            seconds, curve = time.monotonic() - began, thinned(run.display.points, _POINTS_REPORTED)
            progress(Progress(latest.loops, seconds, math.nan, latest.accuracy, latest.numbers, curve))  # type: ignore[arg-type]

    latest = on_show = macro.start
    deadline = began + run.time_left(time_limit)
    try:
        for latest in macro.run(max_loops, seed):
            run.display.points += [ScorePoint(loops, None, score) for loops, score in latest.curve]
            reason = latest.reason or _interruption(stop, deadline)
            if reason:
                break
            if time.monotonic() - reported > REPORT_SECONDS:
                reported = time.monotonic()
                report(latest)
                if run.document.live:
                    on_show = latest
                    run.preview(macro.edits(latest))
        report(latest)
    except KeyboardInterrupt:
        reason = Reason.STOPPED
    assert reason
    kept, notes = latest, []
    if reason == Reason.ERROR_VALUE:  # the last numbers before an overflow are of no use to anyone
        kept = on_show
        notes.append(tr(_DIVERGED))
    scores = Scores(accuracy=kept.accuracy if setup.accuracy else None)
    return run.deliver(Ending(macro.edits(kept), reason, latest.loops, scores, notes, by_chance=macro.score_is_random))


def _interruption(stop: Stop, deadline: float) -> Reason | None:
    if stop and stop():
        return Reason.STOPPED
    return Reason.TIME_LIMIT if time.monotonic() > deadline else None
