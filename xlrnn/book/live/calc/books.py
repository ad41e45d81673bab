"""Calc's documents as xlwings books."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from xlwings import base_classes

from xlrnn.book.live.calc.bridge import CalcError
from xlrnn.book.live.calc.formulas import Translator
from xlrnn.book.live.calc.names import CalcNames
from xlrnn.book.live.calc.ranges import CalcRange
from xlrnn.book.live.calc.sheets import CalcSheets, pick
from xlrnn.messages import tr

_SPREADSHEET = "com.sun.star.sheet.SpreadsheetDocument"
_FILTERS = {
    ".xlsx": "Calc MS Excel 2007 XML",
    ".xlsm": "Calc MS Excel 2007 VBA XML",
    ".xls": "MS Excel 97",
    ".ods": "calc8",
    ".pdf": "calc_pdf_Export",
}
_NEVER = 0  # of MacroExecMode and UpdateDocMode alike


class CalcBooks(base_classes.Books):
    def __init__(self, app: Any) -> None:
        self.app = app

    def __iter__(self) -> Iterator["CalcBook"]:
        components = self.app.api.Components.createEnumeration()
        while components.hasMoreElements():
            if _is_spreadsheet(component := components.nextElement()):
                yield CalcBook(self.app, component)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __call__(self, name_or_index: str | int) -> "CalcBook":
        books = list(iter(self))
        return books[pick([book.name for book in books], name_or_index)]

    def __contains__(self, name: str) -> bool:
        return any(book.name.lower() == name.lower() for book in self)

    @property
    def active(self) -> "CalcBook":
        current = self.app.api.CurrentComponent
        return CalcBook(self.app, current) if _is_spreadsheet(current) else self(len(self))

    def add(self) -> "CalcBook":
        return CalcBook(self.app, self._load("private:factory/scalc"))

    def open(
        self, fullname: str, update_links: Any = None, read_only: Any = None, *_: Any, **options: Any
    ) -> "CalcBook":
        """Macros are not run, and links are not updated. `options` are those of UNO's MediaDescriptor."""
        if read_only:
            options["ReadOnly"] = True
        options = {"MacroExecutionMode": _NEVER, "UpdateDocMode": _NEVER} | options
        url = Path(fullname).absolute().as_uri()
        document = self._load(url, **options)
        if not _is_spreadsheet(document):
            if document:
                document.close(True)
            raise CalcError(tr("Calc cannot open it as a spreadsheet"))
        document.calculateAll()  # Calc shows the values that the file saved, even a library's zeros
        document.setModified(False)
        return CalcBook(self.app, document)

    def _load(self, url: str, **options: Any) -> Any:
        properties = self.app.bridge.properties(**options)
        with self.app.bridge.on_main_thread():
            return self.app.api.loadComponentFromURL(url, "_blank", 0, properties)


class CalcBook(base_classes.Book):
    api: Any = None
    app: Any = None

    def __init__(self, app: Any, document: Any) -> None:
        self.app, self.api, self.bridge = app, document, app.bridge

    @property
    def name(self) -> str:
        return Path(self.fullname).name

    @property
    def fullname(self) -> str:
        url = self.api.getURL()
        return self.bridge.uno.fileUrlToSystemPath(url) if url.startswith("file:") else self.api.getTitle()

    @property
    def sheets(self) -> CalcSheets:
        return CalcSheets(self)

    @property
    def names(self) -> CalcNames:
        return CalcNames(self, None)

    @property
    def selection(self) -> CalcRange | None:
        selected = self.api.CurrentSelection
        is_range = selected.supportsService("com.sun.star.sheet.SheetCellRange")
        return CalcRange(self.sheets.active, selected) if is_range else None

    @cached_property
    def translator(self) -> Translator:
        return Translator(self.api)

    def activate(self) -> None:
        frame = self.api.CurrentController.Frame
        frame.activate()
        frame.ContainerWindow.toFront()

    def close(self) -> None:
        with self.bridge.on_main_thread():
            self.api.close(True)

    def save(self, path: str | None = None, password: str | None = None) -> None:
        if password:
            raise ValueError("the Calc engine does not save with a password")
        if path is None and self.api.hasLocation():
            self.api.store()
        else:
            self.api.storeAsURL(*self._destination(Path(path or self.name + ".xlsx")))

    def save_copy(self, path: Path) -> None:
        """Waiting for the disk would take a fifth of the time."""
        self.api.storeToURL(*self._destination(path, NoFileSync=True))

    def to_pdf(self, path: str, quality: str) -> None:
        self.api.storeToURL(*self._destination(Path(path)))

    def _destination(self, path: Path, **options: bool) -> tuple[str, list[Any]]:
        return path.absolute().as_uri(), self.bridge.properties(FilterName=_FILTERS[path.suffix.lower()], **options)


def _is_spreadsheet(component: Any) -> bool:
    try:
        return component.supportsService(_SPREADSHEET)
    except AttributeError:  # None, or a window such as Help
        return False
