"""The only use of xlwings' private names. Where one is missing, each function falls back on a public way."""

import atexit
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import xlwings

_windows: Any = getattr(xlwings, "_xlwindows", None)  # its engine for Excel on Windows

# When Python exits, xlwings would kill every Excel that shows no workbook; on a Mac it runs a macro in each.
for _engine in _windows, getattr(xlwings, "_xlmac", None):
    if _cleanup := getattr(_engine, "cleanup", None):
        atexit.unregister(_cleanup)


@contextmanager
def single_attempts() -> Iterator[None]:
    """A busy Excel raises at once, where xlwings would retry for ever. The rest of a user's script keeps that."""
    if not hasattr(_windows, "N_COM_ATTEMPTS"):
        yield
        return
    before, _windows.N_COM_ATTEMPTS = _windows.N_COM_ATTEMPTS, 1
    try:
        yield
    finally:
        _windows.N_COM_ATTEMPTS = before


def is_busy_error(error: BaseException) -> bool:
    return isinstance(error, getattr(_windows, "ExcelBusyError", ()))


def excel_with_window(handle: int) -> xlwings.App:
    """The public way asks every running Excel, and so waits for any that hangs."""
    if hasattr(_windows, "App"):
        return xlwings.App(impl=_windows.App(xl=handle))
    assert sys.platform == "win32"
    from win32process import GetWindowThreadProcessId

    return xlwings.apps[GetWindowThreadProcessId(handle)[1]]


def sheet_from_com(book: xlwings.Book, worksheet: Any) -> xlwings.Sheet:
    """The public way takes more calls, and Excel may turn busy between them."""
    if hasattr(_windows, "Sheet"):
        return xlwings.Sheet(impl=_windows.Sheet(xl=worksheet))
    return book.sheets(worksheet.Name)


def bare(wrapper: Any) -> Any:
    """The engine's own object behind a Book, Sheet or Range. It has the same members, and makes fewer calls."""
    return getattr(wrapper, "impl", wrapper)
