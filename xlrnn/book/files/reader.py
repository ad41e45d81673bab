"""Read an .xlsx or .xlsm file into a Snapshot. Macros and links are never run or followed."""

import os
import re
from io import BytesIO
from itertools import accumulate, chain
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from xlrnn.book.files.cells import CellReader
from xlrnn.book.files.hidden_rows import filtered_rows
from xlrnn.book.files.package import Package, too_large
from xlrnn.book.files.sheet_xml import Irregular, SheetXml, parse_range, regularised
from xlrnn.book.files.text import is_on, local_name, rich_text, unescaped
from xlrnn.book.history.sheet import UNDO_SHEET, take_history
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area
from xlrnn.formula.snapshot import ExcelTable, Name, Sheet, Snapshot
from xlrnn.garbage import collector_paused
from xlrnn.messages import tr
from xlrnn.phases import phase, tick

MAX_CELLS = 5_000_000
_WORK_OF_A_TEXT = 5  # as `phases` counts it
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([^"']*)""")
_LIBRARY_CALC_ID = "124519"  # what XlsxWriter and openpyxl write, beside a request to calculate on opening


def read_workbook(path: str | os.PathLike[str]) -> Snapshot:
    return WorkbookFile(Path(path)).snapshot


class WorkbookFile:
    """A file's contents, and where in the package each sheet lies."""

    def __init__(self, path: Path, title: str | None = None) -> None:
        self.sheet_parts: dict[str, str] = {}
        self.tabs: list[str] = []  # chart sheets too: names give their scope as an index into these
        self._irregular: set[str] = set()
        self._merged: dict[str, list[Area]] = {}
        with collector_paused(), phase(tr("Reading the workbook")):
            self.package = Package(path, title or path.name)
            self.snapshot = Snapshot(self.package.title)
            with self.package.damage_reported():
                self._read(self.package.tree(self.package.workbook_part))

    def sheet_xml(self, sheet: str) -> SheetXml:
        chunks = self.package.chunks(self.sheet_parts[sheet])
        return SheetXml(regularised(chunks) if sheet in self._irregular else chunks)

    def sheet(self, name: str) -> Sheet:
        return self.snapshot.sheets.get(name, self.history.sheet)

    def merged_areas(self, sheet: str) -> list[Area]:
        return self._merged[sheet]

    def _read(self, workbook: Element) -> None:
        package, snapshot = self.package, self.snapshot
        links = {link.id: link for link in package.relationships(package.workbook_part)}
        for tab in workbook.iterfind("sheets/sheet"):
            self.tabs.append(unescaped(tab.attrib["name"]))
            if tab.attrib["id"] and links[tab.attrib["id"]].kind == "worksheet":
                self.sheet_parts[self.tabs[-1]] = links[tab.attrib["id"]].part
        if all(name.lower() == UNDO_SHEET for name in self.sheet_parts):
            cause = tr("the workbook has no worksheet")
            raise BadInput(package.title, cause, tr("Name the workbook that holds the model"))
        if len({package.entry(part) for part in self.sheet_parts.values()}) < len(self.sheet_parts):
            raise ValueError("two sheets share one part")
        snapshot.date1904 = is_on(_settings(workbook, "workbookPr").get("date1904"))
        calculation = _settings(workbook, "calcPr")
        snapshot.precision_as_displayed = not is_on(calculation.get("fullPrecision", "1"))
        snapshot.iterates = is_on(calculation.get("iterate"))
        self._read_sheets()
        self.history = take_history(snapshot)
        snapshot.names = [
            Name(unescaped(name.attrib["name"]), self._scope(name), unescaped(name.text or "").removeprefix("="))
            for name in workbook.iterfind("definedNames/definedName")
        ]
        active = int(_settings(workbook, "bookViews/workbookView").get("activeTab", 0))
        snapshot.active_sheet = next(tab for tab in self.tabs[active:] + self.tabs if tab in snapshot.sheets)
        snapshot.calculated = _saved_after_calculating(workbook) and _holds_results(snapshot)

    def _read_sheets(self) -> None:
        self._refuse_too_many_cells()
        reader = CellReader(_shared_strings(self.package), self.snapshot.date1904, self._limit_cells)
        for name, part in self.sheet_parts.items():
            try:
                xml = self.sheet_xml(name)
                sheet = reader.read(name, xml)
            except Irregular:
                self._irregular.add(name)
                xml = self.sheet_xml(name)
                sheet = reader.read(name, xml)
            self._merged[name] = [Area(name, *parse_range(found.decode())) for found in _MERGED.findall(xml.tail)]
            tables = [self.package.tree(table) for table in self.package.related(part, "table")]
            sheet.filtered_rows = filtered_rows(sheet.hidden_rows, xml.head + xml.tail, tables)
            self.snapshot.sheets[name] = sheet
            self.snapshot.tables += [_table(name, table) for table in tables]

    def _refuse_too_many_cells(self) -> None:
        """Counting is far quicker than reading, and is worth its time where the sheets' beginnings give cause."""
        package, estimate = self.package, 0.0
        for part in self.sheet_parts.values():
            sample = next(package.chunks(part), b" ")
            estimate += _cells_in(sample) * package.entry(part).file_size / len(sample)
        if estimate > MAX_CELLS / 2:
            chunks = chain.from_iterable(map(package.chunks, self.sheet_parts.values()))
            for so_far in accumulate(map(_cells_in, chunks)):
                self._limit_cells(so_far)

    def _limit_cells(self, count: int) -> None:
        if count > MAX_CELLS:
            raise too_large(self.package.title, tr("has more than {count:,} filled cells", count=MAX_CELLS))

    def _scope(self, name: Element) -> str | None:
        return self.tabs[int(name.attrib["localSheetId"])] if "localSheetId" in name.attrib else None


def _cells_in(xml: bytes) -> int:
    return xml.count(b"</c>") or xml.count(b":c>")


def _shared_strings(package: Package) -> list[str]:
    strings: list[str] = []
    for part in package.related(package.workbook_part, "sharedStrings")[:1]:
        xml = package.read(part)
        if xml.count(b"<") > 4 * MAX_CELLS:  # a plain text takes four tags
            raise too_large(package.title, tr("has more than {count:,} texts", count=MAX_CELLS))
        for _, element in ElementTree.iterparse(BytesIO(xml)):
            if local_name(element.tag) == "si":
                strings.append(rich_text(element))
                element.clear()
                tick(_WORK_OF_A_TEXT)
    return strings


def _table(sheet: str, table: Element) -> ExcelTable:
    return ExcelTable(
        unescaped(table.get("displayName") or table.attrib["name"]),
        Area(sheet, *parse_range(table.attrib["ref"])),
        tuple(unescaped(column.attrib["name"]) for column in table.iterfind("tableColumns/tableColumn")),
        int(table.get("headerRowCount", 1)),
        int(table.get("totalsRowCount", 0)),
    )


def _settings(workbook: Element, path: str) -> dict[str, str]:
    element = workbook.find(path)
    return {} if element is None else element.attrib


def _saved_after_calculating(workbook: Element) -> bool:
    settings = _settings(workbook, "calcPr")
    if settings.get("calcId") == _LIBRARY_CALC_ID and is_on(settings.get("fullCalcOnLoad")):
        return False
    if settings.get("calcMode") == "manual":  # Excel alone calculates before saving, unless told not to
        by_excel = _settings(workbook, "fileVersion").get("appName") == "xl"
        if not (by_excel and is_on(settings.get("calcOnSave", "1"))):
            return False
    return is_on(settings.get("calcCompleted", "1"))


def _holds_results(snapshot: Snapshot) -> bool:
    """Libraries leave every formula's value out, or put 0 or empty text there."""
    sheets = [sheet for sheet in snapshot.sheets.values() if sheet.formulas]
    return not sheets or any(sheet.values.get(key) for sheet in sheets for key in sheet.formulas)
