"""Ctrl-C as the Stop button, so that it loses no training and cuts no write short."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def ctrl_c_as_stop(given_stop: Callable[[], object] | None = None) -> Iterator[Callable[[], bool]]:
    """Gives a job's `stop`, which is true after Ctrl-C, or when the given one is.

    Until it is first called there is nothing to keep, so Ctrl-C interrupts as usual. So does a second Ctrl-C.
    A program that has its own handler keeps it.
    """
    was_asked = was_pressed = False

    def stop() -> bool:
        nonlocal was_asked
        was_asked = True
        return was_pressed or bool(given_stop and given_stop())

    def press(*_: object) -> None:
        nonlocal was_pressed
        if was_pressed or not was_asked:
            raise KeyboardInterrupt
        was_pressed = True

    earlier = signal.getsignal(signal.SIGINT)
    is_free = earlier in (signal.default_int_handler, signal.SIG_IGN)
    if not is_free or threading.current_thread() is not threading.main_thread():
        yield stop
        return
    signal.signal(signal.SIGINT, press)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, earlier)
