"""LibreOffice Calc, through our engine."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import xlwings

from xlrnn.book.live.calc.bridge import CalcError
from xlrnn.book.live.calc.process import attach_calc
from xlrnn.book.live.calc.transfer import transfer_sheets
from xlrnn.book.live.hosts.base import TITLE, EditFlag, Host
from xlrnn.book.live.place import BookPlace
from xlrnn.formula.address import Area, Cell, position, row_and_column
from xlrnn.formula.moving import split_at_references
from xlrnn.formula.snapshot import Formula, Snapshot, Value
from xlrnn.messages import tr

_TILE_ROWS, _TILE_COLUMNS = 4096, 64
_OK = 1  # MessageBoxButtons
_RUN_MACROS = 4  # MacroExecMode


class Calc(Host):
    has_dynamic_arrays = False

    @staticmethod
    def find(place: BookPlace) -> xlwings.Book:
        app = attach_calc(place.pipe)
        for book in app.books if app else ():
            if book.api.RuntimeUID == place.window:
                return book
        raise CalcError(tr("the workbook is closed"))

    @staticmethod
    def open(app: xlwings.App, path: Path) -> xlwings.Book:
        return xlwings.Book(impl=app.impl.books.open(str(path)))  # unlike Excel, Calc can open two of one name

    def open_aside(self, path: Path) -> xlwings.Book:
        return xlwings.Book(impl=self.app.impl.books.open(str(path), Hidden=True))

    @staticmethod
    def open_with_macros(app: xlwings.App, path: Path) -> xlwings.Book:
        return xlwings.Book(impl=app.impl.books.open(str(path), MacroExecutionMode=_RUN_MACROS))

    def run_macro(self, name: str, *arguments: str) -> object:
        return self._run(f"xlrnn.Launcher.{name}?language=Basic&location=application", arguments)

    def run_own_macro(self, name: str) -> None:
        self._run(f"VBAProject.XlrnnButtons.{name}?language=Basic&location=document", ())

    def _run(self, script: str, arguments: tuple[str, ...]) -> object:
        with self.app.impl.bridge.on_main_thread():
            found = self.book.api.getScriptProvider().getScript(f"vnd.sun.star.script:{script}")
            return found.invoke(arguments, (), ())[0]

    def tell(self, text: str) -> None:
        window = self.app.api.getCurrentFrame().ContainerWindow
        kind = self.app.impl.bridge.uno.Enum("com.sun.star.awt.MessageBoxType", "INFOBOX")
        with self.app.impl.bridge.on_main_thread():
            window.Toolkit.createMessageBox(window, kind, _OK, TITLE, text).execute()

    def place(self) -> BookPlace:
        return BookPlace(self.app.impl.pipe, self.book.api.RuntimeUID, self.title, self.book.api.URL)

    def select(self, areas: Sequence[Area]) -> None:
        sheet, view = self.book.sheets.api.getByName(areas[0].sheet), self.book.api.CurrentController
        blocks = [sheet.getCellRangeByName(area.a1) for area in areas if area.sheet == areas[0].sheet]
        together = self.book.api.createInstance("com.sun.star.sheet.SheetCellRanges")
        together.addRangeAddresses([block.RangeAddress for block in blocks], False)
        with self.app.impl.bridge.on_main_thread():
            view.select(blocks[0].getCellByPosition(0, 0))  # which scrolls there
            view.select(together)

    def selection(self) -> list[Area]:
        selected, names = self.book.api.CurrentSelection, self.book.api.Sheets.ElementNames
        if selected.supportsService("com.sun.star.sheet.SheetCellRanges"):
            blocks = selected.RangeAddresses
        elif selected.supportsService("com.sun.star.sheet.SheetCellRange"):
            blocks = [selected.RangeAddress]
        else:
            return []  # a chart or a picture
        return [
            Area(names[block.Sheet], block.StartRow + 1, block.StartColumn + 1, block.EndRow + 1, block.EndColumn + 1)
            for block in blocks
        ]

    def sheet(self, name: str) -> xlwings.Sheet:
        try:
            return super().sheet(name)
        except KeyError:
            raise CalcError(tr("there is no sheet {name}", name=name)) from None

    def values(self, area: Area) -> list[list[Value]]:
        return self.range(area).impl.plain_values()

    def is_locked(self, area: Area) -> bool:
        if not self.sheet(area.sheet).api.isProtected():
            return False
        groups = self.range(area).api.getUniqueCellFormatRanges()
        return any(groups.getByIndex(index).CellProtection.IsLocked for index in range(groups.Count))

    def has_locked_structure(self) -> bool:
        return self.book.api.isProtected()

    def is_read_only(self) -> bool:
        return self.book.api.isReadonly()

    def read_options(self, snapshot: Snapshot) -> None:
        snapshot.precision_as_displayed = self.book.api.CalcAsShown
        snapshot.date1904, snapshot.iterates = self.book.api.NullDate.Year == 1904, self.book.api.IsIterationEnabled

    def is_row_hidden(self, sheet: str, row: int) -> bool:
        return not self.sheet(sheet).api.Rows.getByIndex(row - 1).IsVisible

    def add_hidden_sheet(self, name: str) -> None:
        tabs = self.book.sheets.api
        if not tabs.hasByName(name):
            tabs.insertNewByName(name, tabs.Count)
        self.hide(self.sheet(name))

    def copy_sheets_from(self, source: xlwings.Book) -> None:
        with self.book.impl.bridge.on_main_thread():
            transfer_sheets(source.api, self.book.api)

    def save_copy(self, folder: Path) -> Path:
        self.book.impl.save_copy(copy := folder / "copy.xlsx")
        return copy

    def restore_precision(self, snapshot: Snapshot) -> None:
        """Calc saves 15 digits. The cells are read in tiles, since a used range may be vast and nearly empty."""
        for name, sheet in snapshot.sheets.items():
            tiles = defaultdict(list)
            for key in sheet.values.keys() - sheet.formulas.keys():
                if type(sheet.values[key]) is float:
                    row, column = row_and_column(key)
                    tiles[row // _TILE_ROWS, column // _TILE_COLUMNS].append((row, column))
            for places in tiles.values():
                rows, columns = zip(*places, strict=True)
                tile = Area(name, min(rows), min(columns), max(rows), max(columns))
                exact = self.range(tile).api.getDataArray()
                for row, column in places:
                    if type(number := exact[row - tile.top][column - tile.left]) is float:
                        sheet.values[position(row, column)] = number

    def watch_for_edits(self) -> EditFlag:
        return self.app.impl.bridge.relay.RelayedEditFlag(self.book.api)

    def calculate(self, everything: bool = False) -> None:
        """Calc trusts the values in a file that it opens, until it is told to calculate everything."""
        self.book.api.calculateAll() if everything else self.book.api.calculate()

    def is_manual(self) -> bool:
        return not self.book.api.isAutomaticCalculationEnabled()

    def formula_texts(self, area: Area) -> object:
        return self.range(area).api.getFormulaArray()

    def tables(self, sheet: str) -> list[xlwings.main.Table]:
        return []  # they come with the saved copy

    def write_pins(self, area: Area, formulas: Sequence[Formula]) -> None:
        """They are simple enough to respell, which spares setting up Calc's parser."""
        self.range(area).api.setFormulaArray([[_in_calcs_syntax(formula.text) for formula in formulas]])

    def refuse_unwritable(self, cell: Cell, formula: Formula) -> None:
        """Calc's parser takes any formula as a file holds it."""

    def spelt(self, text: str) -> str:
        return "=" + text  # the engine reads a file's own spelling


def _in_calcs_syntax(pins: str) -> str:
    pieces = split_at_references(pins)
    pieces[::2] = [piece.replace(",", ";") for piece in pieces[::2]]
    for index in range(1, len(pieces), 2):
        sheet, _, address = pieces[index].rpartition("!")
        pieces[index] = f"${sheet}.{address}" if sheet.startswith("'") else f"$'{sheet}'.{address}"
    return "=" + "".join(pieces)
