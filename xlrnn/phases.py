"""Keeps a long phase, such as reading or compiling, in touch with the user: it shows progress, and can be cut short.

Long loops call `tick`. It counts work, so a small workbook never gets as far as looking at the clock. Where no tick
comes, as in one long call to a library or a spreadsheet, a thread goes on showing the time.
"""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from xlrnn.errors import XlrnnError
from xlrnn.messages import option_name, tr

_WORK_BETWEEN_LOOKS = 100_000  # in cells handled together: about a tenth of a second
_QUIET_SECONDS = 1.0
_HEARTBEAT_SECONDS = 0.25
_FINISHING_PER_PREPARATION = 2.0  # checking and writing take up to so many times as long as reading and compiling
# So short a delay is better than a workbook that is unchecked, or shows old values.
_GRACE_SECONDS = 2.0
_GRACE_SHARE = 0.1  # of the time limit
_ITEMS_BETWEEN_TICKS = 5000

T = TypeVar("T")


class OutOfTime(XlrnnError):
    """The time limit came during a long phase. Only one before training ends the job, with nothing changed."""


class OutOfMemory(XlrnnError):
    """The job needs more memory than the computer gives it."""


class StopRequested(KeyboardInterrupt):
    """The job's `stop` said so. Unlike a real Ctrl-C, it allows time to save what has been trained."""


CUT_SHORT = StopRequested, OutOfTime, MemoryError  # after training, each leaves time to save the weights alone


class TimeShares:
    """Parts what preparation has left of a time limit between training and finishing: checking and writing."""

    def __init__(self, time_limit: float, preparation: float) -> None:
        left = max(time_limit - preparation, 1e-9)
        self._reserved = min(_FINISHING_PER_PREPARATION * preparation, left / 2)
        self._grace = max(_GRACE_SHARE * time_limit, _GRACE_SECONDS)
        self._deadline = time.monotonic() + left
        self.training = left - self._reserved

    @property
    def finishing(self) -> float:
        """From now. Training that ran over takes nothing from it."""
        return max(self._deadline - time.monotonic(), self._reserved) + self._grace


@dataclass
class _JobState:
    show: Callable[[str], object]  # an empty line takes the last one away
    label: str  # empty between phases
    stop: Callable[[], object] | None = None
    time_limit: float | None = None
    work: int = 0
    seconds: float = 0.0  # as of the last look
    looked: float = field(default_factory=time.monotonic)
    is_excused: bool = False
    shown: str = ""

    def look(self, share: float | None = None) -> None:
        now = time.monotonic()
        self.seconds += 0.0 if self.is_excused else now - self.looked
        self.work, self.looked, self.is_excused = 0, now, False
        if self.seconds < _QUIET_SECONDS:
            return
        if share is None:
            self._show_time(self.seconds)
        else:
            self.show_anew(tr("{phase}... {share:.0%}", phase=self.label, share=share))
        if self.stop and self.stop():
            raise StopRequested
        if self.time_limit and self.seconds >= self.time_limit:
            self.time_limit = self.seconds + _GRACE_SECONDS  # for what follows a check that was cut short
            cause = tr("the time ran out while the workbook was being read and compiled, so nothing was changed")
            raise OutOfTime(option_name("time_limit"), cause, tr("Allow more time"))

    def beat_until(self, finished: threading.Event) -> None:
        finished.wait(_QUIET_SECONDS)
        while not finished.wait(_HEARTBEAT_SECONDS):
            unseen = time.monotonic() - self.looked
            if self.label and not self.is_excused and (unseen > _QUIET_SECONDS or not self.shown):
                self._show_time(self.seconds + unseen)

    def _show_time(self, seconds: float) -> None:
        self.show_anew(tr("{phase}... {seconds:.0f} s", phase=self.label, seconds=seconds))

    def show_anew(self, line: str) -> None:
        if line != self.shown:
            self.shown = line
            self.show(line)


_job: ContextVar[_JobState | None] = ContextVar("job", default=None)


@contextmanager
def job(show: Callable[[str], object] | None = None) -> Iterator[None]:
    """Progress goes to `show`, or where the job round this one sends it, or to the terminal if there is one.

    `show` may be called from another thread.
    """
    outer, finished = _job.get(), threading.Event()
    state = _JobState(show or (outer.show if outer else show_in_terminal), tr("Working"))
    heartbeat = threading.Thread(target=copy_context().run, args=[state.beat_until, finished], daemon=True)
    heartbeat.start()
    try:
        with phase(""):  # the job round this one keeps quiet
            _job.set(state)
            yield
    except MemoryError:
        next_step = tr("Close other programs, or use fewer rows or a smaller network")
        raise OutOfMemory("xlrnn", tr("the computer ran out of memory"), next_step) from None
    finally:
        _job.set(outer)
        finished.set()
        heartbeat.join()
        state.show_anew("")


def begin(label: str, stop: Callable[[], object] | None = None, time_limit: float | None = None) -> None:
    """Starts the clock. From now on a tick may raise StopRequested or OutOfTime."""
    if state := _job.get():
        state.label, state.stop, state.time_limit = label, stop, time_limit
        state.seconds, state.looked = 0.0, time.monotonic()


def end() -> float:
    """Looks a last time, and returns the seconds since `begin`: 0 if they were too few to show."""
    state = _job.get()
    if state is None:
        return 0.0
    seconds = 0.0
    if state.seconds >= _QUIET_SECONDS:
        state.look()
        seconds = state.seconds
    begin("")
    state.show_anew("")
    return seconds


@contextmanager
def phase(label: str) -> Iterator[None]:
    """Gives the ticks of this block another name. The clock and the limits go on.

    An empty name is for a block that shows its own progress, such as training. Its ticks do nothing.
    """
    state = _job.get() or _JobState(show_in_terminal, label)
    earlier, state.label = state.label, label
    try:
        yield
    finally:
        state.label = earlier


def tick(work: int, share: float | None = None) -> None:
    """`share` says how much of the phase is done, where that is known."""
    state = _job.get()
    if state is not None and state.label:
        state.work += work
        if state.work >= _WORK_BETWEEN_LOOKS:
            state.look(share)


def ticking(items: Iterable[T], work_of_each: int = 1) -> Iterator[T]:
    """For a loop whose turns are too short for a tick each."""
    remaining = iter(items)
    while batch := list(islice(remaining, _ITEMS_BETWEEN_TICKS)):
        yield from batch
        tick(work_of_each * len(batch))


def tick_during(call: Callable[[], object]) -> None:
    """For one long call to a library. If a tick cuts it short it runs on unheeded, so it must write only to memory."""
    outcome = Future[object]()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, daemon=True).start()  # an executor's thread would hold up the exit
    except RuntimeError:  # there is no room for its stack
        raise MemoryError from None
    while not wait([outcome], _HEARTBEAT_SECONDS).done:
        tick(_WORK_BETWEEN_LOOKS)
    outcome.result()


def lift_time_limit() -> None:
    """For the rest of the phase, where going on is quicker than giving up. Stop still holds."""
    if state := _job.get():
        state.time_limit = None


def excuse_delay() -> None:
    """The time until the next look is not held against the limit: kernels are being compiled for all later runs."""
    if state := _job.get():
        state.is_excused = True


def show_in_terminal(line: str) -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        blanks = " " * (shutil.get_terminal_size().columns - 1)
        print(f"\r{blanks}\r{line}", end="", file=sys.stderr, flush=True)
