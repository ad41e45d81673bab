"""A workbook's file with cells changed, names defined and sheets added."""

import posixpath

from lxml import etree

from xlrnn.book.files.package_edit import Element, PackageEdit, append, child
from xlrnn.book.files.reader import WorkbookFile
from xlrnn.book.files.sheet_patch import SheetChanges, patch_sheet
from xlrnn.book.files.sheet_xml import SheetXml
from xlrnn.book.files.text import escaped
from xlrnn.formula.snapshot import Name, Sheet

_WORKSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_WORKBOOK_ORDER = ("sheets", "functionGroups", "externalReferences", "definedNames", "calcPr")


class WorkbookPatch(PackageEdit):
    def __init__(self, file: WorkbookFile) -> None:
        super().__init__(file.package)
        self._file, self._tabs = file, list(file.tabs)

    def change_sheet(self, sheet: str, changes: SheetChanges) -> None:
        """A sheet that the workbook lacks is added, hidden."""
        if sheet in self._file.sheet_parts:
            part, xml = self._file.sheet_parts[sheet], self._file.sheet_xml(sheet)
            if self._file.sheet(sheet).formulas.keys() & changes.contents.keys():
                # Excel takes a chain that lists a cell with no formula for damage, and rebuilds a missing one.
                self.remove_from_workbook("calcChain")
        else:
            empty = f'<worksheet xmlns="{etree.QName(self.workbook).namespace}"><sheetData/></worksheet>'.encode()
            part, xml = self.add_sheet(sheet, empty, "veryHidden"), SheetXml([empty])
        before = self._file.snapshot.sheets.get(sheet, Sheet(sheet))  # the Undo sheet is ours, and in order
        can_spill = bool(self.package.related(self.package.workbook_part, "sheetMetadata"))
        self.replace(part, patch_sheet(xml, changes, before, can_spill))
        # Charts, and cells that we cannot compute, then catch up when the file is opened.
        child(self.workbook, "calcPr", _WORKBOOK_ORDER).set("fullCalcOnLoad", "1")

    def mark_as_not_calculated(self) -> None:
        """So that nobody, a later run included, trusts the values that formulas show."""
        child(self.workbook, "calcPr", _WORKBOOK_ORDER).set("calcCompleted", "0")

    def define(self, name: Name) -> None:
        """A name without text is deleted."""
        scope = {} if name.sheet is None else {"localSheetId": str(self._tabs.index(name.sheet))}
        names = child(self.workbook, "definedNames", _WORKBOOK_ORDER)
        identity = name.name.lower(), scope.get("localSheetId")
        for old in list(names):
            if (old.get("name", "").lower(), old.get("localSheetId")) == identity:
                names.remove(old)
        if name.text:
            append(names, "definedName", {"name": name.name} | scope).text = escaped(name.text)
        elif len(names) == 0:  # which the schema forbids
            self.workbook.remove(names)

    def add_sheet(self, title: str, content: bytes | Element, state: str) -> str:
        """As the last tab, since names and views count tabs. Returns its part."""
        workbook, tabs = self.package.workbook_part, self.workbook.find("{*}sheets")
        part = self.add(posixpath.join(posixpath.dirname(workbook), "worksheets/sheet.xml"), content, _WORKSHEET_TYPE)
        number = max(int(tab.get("sheetId")) for tab in tabs.iterfind("{*}sheet")) + 1
        tab = append(tabs, "sheet", {"name": escaped(title), "sheetId": str(number), "state": state})
        tab.set(self.id_attribute, self.link(workbook, "worksheet", part))
        self._tabs.append(title)
        return part
