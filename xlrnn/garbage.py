"""Spares Python's garbage collector a search through objects that are all still in use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes very many lasting objects, as reading a workbook and compiling a kernel do."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            if not gc.get_freeze_count():  # this moves them to the oldest generation, unread
                gc.freeze()
                gc.unfreeze()
            gc.enable()
