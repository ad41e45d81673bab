"""The engine and its applications. The classes here and beside them fill in xlwings.base_classes."""

import math
import subprocess
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import xlwings
from xlwings import base_classes

from xlrnn.book.live.calc.books import CalcBooks
from xlrnn.book.live.calc.bridge import Bridge, CalcError
from xlrnn.formula.snapshot import CellError


class CalcEngine:
    name = "calc"
    type = "desktop"

    def __init__(self) -> None:
        self.apps = CalcApps()

    @staticmethod
    def prepare_xl_data_element(value: Any, options: Any) -> Any:
        if isinstance(value, np.datetime64):
            value = value.astype("datetime64[us]")
        if isinstance(value, np.generic):
            value = value.item()
        return None if isinstance(value, float) and math.isnan(value) else value

    @staticmethod
    def clean_value_data(
        rows: Any, build_date: Callable[..., Any], empty: Any, build_number: Any, errors_as_text: bool
    ) -> list[list[Any]]:
        def clean(value: Any) -> Any:
            if value is None or value == "":
                return empty
            if isinstance(value, CellError):
                return value.value if errors_as_text else None
            if isinstance(value, datetime):
                fields = ("year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo")
                return build_date(**{field: getattr(value, field) for field in fields})
            return build_number(value) if build_number and isinstance(value, float) else value

        return [[clean(value) for value in row] for row in rows]


class CalcApps(base_classes.Apps):
    def __init__(self) -> None:
        self.connected: list[CalcApp] = []

    def __iter__(self) -> Iterator["CalcApp"]:
        self.connected = [app for app in self.connected if app.is_running()]
        return iter(self.connected)

    def __len__(self) -> int:
        return len(self.keys())

    def __getitem__(self, pid: int) -> "CalcApp":
        return {app.pid: app for app in self}[pid]

    def keys(self) -> list[int]:
        return [app.pid for app in self]

    def add(self, spec: Any = None, add_book: bool = True, xl: Any = None, visible: bool | None = None) -> "CalcApp":
        from xlrnn.book.live.calc.process import start_calc  # which builds on this module

        app = start_calc(visible=visible is not False).impl
        if add_book:
            app.books.add()
        return app


engine = CalcEngine()


class CalcApp(base_classes.App):
    # Calc has no such switches: calls through UNO raise no alerts.
    visible = screen_updating = display_alerts = enable_events = True
    engine = engine
    api: Any = None  # the desktop

    def __init__(self, bridge: Bridge, pipe: str, process: subprocess.Popen[bytes] | None) -> None:
        self.bridge, self.pipe, self.process = bridge, pipe, process
        self.api = bridge.service("com.sun.star.frame.Desktop")
        self._status: str | bool = False
        self._indicator: Any = None
        engine.apps.connected.insert(0, self)

    @property
    def pid(self) -> int:
        """UNO does not tell the process id. xlwings needs only a number that tells applications apart."""
        return zlib.crc32(self.pipe.encode())

    @property
    def books(self) -> CalcBooks:
        return CalcBooks(self)

    @property
    def version(self) -> str:
        provider = self.bridge.service("com.sun.star.configuration.ConfigurationProvider")
        path = self.bridge.properties(nodepath="/org.openoffice.Setup/Product")
        product = provider.createInstanceWithArguments("com.sun.star.configuration.ConfigurationAccess", path)
        return product.getByName("ooSetupVersionAboutBox")

    @property
    def selection(self) -> Any:
        return self.books.active.selection

    @property
    def calculation(self) -> str:
        return "automatic" if self.books.active.api.isAutomaticCalculationEnabled() else "manual"

    @calculation.setter
    def calculation(self, mode: str) -> None:
        for book in self.books:
            book.api.enableAutomaticCalculation(mode != "manual")

    def calculate(self) -> None:
        for book in self.books:
            book.api.calculate()

    @property
    def status_bar(self) -> str | bool:
        return self._status

    @status_bar.setter
    def status_bar(self, text: str | bool | None) -> None:
        if self._indicator:
            with suppress(CalcError):  # its window may have been closed
                self._indicator.start(text, 0) if text else self._indicator.end()
        elif text and len(self.books):
            # A workbook that is closing loses these one after another.
            controller = self.books.active.api.CurrentController
            frame = controller and controller.Frame
            self._indicator = frame and frame.createStatusIndicator()
            if self._indicator:
                self._indicator.start(text, 0)
        self._status, self._indicator = text or False, self._indicator if text else None

    def activate(self, steal_focus: bool = False) -> None:
        self.books.active.activate()

    def is_running(self) -> bool:
        try:
            return self.api.getImplementationName() is not None
        except CalcError:
            return False

    def quit(self) -> None:
        """Close every workbook without saving, as xlwings does with Excel."""
        with suppress(CalcError):  # Calc may be gone before it answers
            for book in self.books:
                book.close()
            self.api.terminate()
        self.bridge.close()
        if self.process:
            with suppress(subprocess.TimeoutExpired):  # a text document with unsaved changes keeps it running
                self.process.wait(10)


xlwings.engines.add(xlwings.Engine(impl=engine))
