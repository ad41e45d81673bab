"""From a path to the workbook in a running spreadsheet."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import xlwings

from xlrnn.book.files.output import opened_in
from xlrnn.book.live.calc.installation import find_soffice
from xlrnn.book.live.calc.process import PIPE_VARIABLE, attach_calc, start_calc
from xlrnn.book.live.hosts import host_type
from xlrnn.book.live.hosts.base import listed
from xlrnn.book.live.patience import patiently
from xlrnn.errors import BadInput
from xlrnn.messages import tr


def open_live(path: str | os.PathLike[str], with_macros: bool = False) -> xlwings.Book:
    """The workbook where it is already open; otherwise it is opened, in Excel if there is one, else in Calc."""
    file = Path(os.path.realpath(path))
    if not os.path.isfile(file):
        raise BadInput(os.fspath(path), tr("there is no such file"), tr("Check its name and folder"))
    apps = patiently(lambda: _applications(file), file.name)
    return patiently(lambda: _find(apps, file) or _open(apps[0], file, with_macros), file.name)


def active_book() -> xlwings.Book | None:
    """The workbook in front, if a spreadsheet is running and shows one."""

    def find() -> xlwings.Book | None:
        apps = [] if PIPE_VARIABLE in os.environ or not _has_excel() else list(xlwings.engines["excel"].apps)
        if not apps and find_soffice() and (calc := attach_calc()):
            apps = [calc]
        return next((app.books.active for app in apps if len(app.books)), None)

    return patiently(find, tr("The workbook"))


def _applications(file: Path) -> list[xlwings.App]:
    if xlwings.engines.active and xlwings.engines.active.name == "calc" and (apps := list(xlwings.apps)):
        return apps
    if PIPE_VARIABLE in os.environ or opened_in(file) == "LibreOffice" or not _has_excel():
        return [attach_calc() or start_calc()]
    excel = xlwings.engines["excel"].apps
    if not len(excel):
        started = excel.add(add_book=False)
        started.visible = True
        return [started]
    return list(excel)


def _has_excel() -> bool:
    if sys.platform == "win32":
        import winreg

        try:
            winreg.OpenKey(winreg.HKEY_CLASSES_ROOT, r"Excel.Application\CLSID").Close()
        except OSError:
            return len(xlwings.engines["excel"].apps) > 0
        return True
    return sys.platform == "darwin" and Path("/Applications/Microsoft Excel.app").exists()


def _find(apps: list[xlwings.App], file: Path) -> xlwings.Book | None:
    namesakes = [book for app in apps for book in listed(app.books) if book.name.lower() == file.name.lower()]
    for book in namesakes:
        with suppress(xlwings.XlwingsError, OSError):  # xlwings traces a web address to its synced folder, if it can
            if file.samefile(book.fullname):
                return book
    if any(book.app.engine.name == "excel" for book in namesakes):
        cause = tr("Excel has another workbook of this name open")
        raise BadInput(file.name, cause, tr("Close that one, and try again"))
    return None


def _open(app: xlwings.App, file: Path, with_macros: bool) -> xlwings.Book:
    if app.engine.name == "calc" and (program := opened_in(file)):
        cause = tr(
            "the file is open in a copy of {program} that xlrnn cannot reach, or one that crashed left its lock",
            program=program,
        )
        raise BadInput(file.name, cause, tr("Open it in Calc yourself, and try again"))
    return host_type(app).open_with_macros(app, file) if with_macros else host_type(app).open(app, file)
