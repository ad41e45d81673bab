"""Where a table comes from, and where the result goes: a file, or new sheets in the open workbook."""

import csv
import io
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeGuard

from xlrnn.book.files.output import check_output, free_name, write_atomically
from xlrnn.book.opening import open_document
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area
from xlrnn.formula.references import resolve_areas
from xlrnn.formula.snapshot import Snapshot, Value
from xlrnn.formula.spelling import is_number
from xlrnn.messages import option, tr, tr_later
from xlrnn.network.export.results import Results
from xlrnn.network.tables.delimited import read_delimited
from xlrnn.network.tables.in_memory import is_data, read_data
from xlrnn.network.tables.sheets import likely_area, read_area
from xlrnn.network.tables.table import Table
from xlrnn.options import one_of
from xlrnn.phases import begin
from xlrnn.sheet.setup.resolve import find_sheet

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from xlwings import Book, Range

TableSource: TypeAlias = "str | os.PathLike[str] | Book | Range | ArrayLike | Mapping[str, ArrayLike]"
DecimalMark = Literal[".", ","]
_WORKBOOKS = (".xlsx", ".xlsm", ".xltx", ".xltm", ".xls", ".xlsb", ".ods")


class TableProgress(NamedTuple):
    fraction: float
    text: str

    def __str__(self) -> str:
        return f"{self.text}... {self.fraction:.0%}"


def reporter(progress: Callable[[TableProgress], object] | None) -> Callable[[float, str], object] | None:
    return (lambda fraction, text: progress(TableProgress(fraction, text))) if progress else None


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def is_text_file(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return is_path(source) and Path(source).suffix.lower() not in _WORKBOOKS


def live_book(source: Any) -> "Book":
    if hasattr(source, "sheets"):
        return source
    if hasattr(source, "sheet") and hasattr(source, "row"):
        return source.sheet.book
    next_step = tr("Give a file's path, a DataFrame, an array, or an xlwings Book or Range")
    raise BadInput(type(source).__name__, tr("this is not a table"), next_step)


def read_snapshot(source: TableSource) -> Snapshot:
    if is_path(source):
        from xlrnn.book.files.reader import read_workbook

        return read_workbook(source)
    with open_document(live_book(source)) as document:
        return document.read()


def read_table(
    source: TableSource,
    expected: Iterable[str | None] = (),
    *,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """`expected` are headings that the user named."""
    decimal = None if decimal is None else one_of("decimal", decimal, (".", ","))
    headings = [name for name in expected if name]
    if is_data(source):
        return read_data(source, headings, decimal)
    if is_text_file(source):
        if sheet or range:
            next_step = tr("Leave out {option}", option=option("sheet" if sheet else "range"))
            raise BadInput(source, tr("a text file has no sheets or ranges"), next_step)
        return read_delimited(Path(source), headings, encoding, decimal)

    snapshot = read_snapshot(source)
    sheet = find_sheet(snapshot, sheet) if sheet else None
    area = _area_named(snapshot, range, sheet) if range else _area_of(source, snapshot, headings, sheet)
    table = read_area(snapshot, area, headings, decimal)
    if is_path(source) and not sheet and not range and sum(bool(own.values) for own in snapshot.sheets.values()) > 1:
        note = tr_later("The table was read from the sheet {name}. For another, use {option}.")
        table.notes.append(tr(note, name=area.sheet, option=option("sheet")))
    return table


def _area_named(snapshot: Snapshot, text: str, sheet: str | None) -> Area:
    tables = [table.area.first.area for table in snapshot.tables if table.name.lower() == text.lower()]
    area, *others = tables or resolve_areas(text, snapshot, sheet)
    if others:
        raise BadInput(text, tr("a table is one rectangle"), tr("Give a single range, and choose columns by name"))
    return area


def _area_of(source: Any, snapshot: Snapshot, headings: list[str], sheet: str | None) -> Area:
    if not hasattr(source, "row"):
        return likely_area(snapshot, headings, sheet or (None if is_path(source) else snapshot.active_sheet))
    rows, columns = source.shape
    return Area(source.sheet.name, source.row, source.column, source.row + rows - 1, source.column + columns - 1)


@dataclass
class Destination:
    path: Path | None
    book: "Book | None" = None  # an open workbook, where there is no path
    named: bool = True  # by the user. A name of our own choosing replaces no file, even one made meanwhile
    like: Path | None = None  # a new file is as private as this one
    sheets: list[str] = field(default_factory=list)  # those that were delivered

    @classmethod
    def choose(
        cls, output: str | Path | None, table: TableSource, ending: str, kinds: Sequence[str], *inputs: object
    ) -> "Destination":
        """With no `output`, an open workbook gets new sheets, a file gets a new neighbour, and data gets nothing."""
        if output is None and is_data(table):
            return cls(None)
        if output is None and not is_path(table):
            with open_document(live_book(table)) as document:
                document.check_can_add_sheets()
            return cls(None, live_book(table))
        sources = [Path(source) for source in (table, *inputs) if is_path(source)]
        path = Path(output) if output else free_name(sources[0].parent / f"{sources[0].stem}.{ending}.xlsx")
        if path.suffix.lower() not in kinds:
            cause = tr("the output's name must end in {endings}", endings=" / ".join(kinds))
            raise BadInput(path, cause, tr("Choose another name"))
        if os.path.exists(path) and any(os.path.exists(source) and path.samefile(source) for source in sources):
            raise BadInput(path, tr("the output would replace an input"), tr("Choose another name"))
        if not output and not os.path.exists(sources[0]):
            raise BadInput(table, tr("there is no such file"), tr("Check its name and folder"))
        check_output(path)
        return cls(path, named=bool(output), like=next(iter(sources), None))

    @property
    def wants_text(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".csv"

    @property
    def wants_book(self) -> bool:
        return self.book is not None or (self.path is not None and not self.wants_text)

    def results(self, title: str) -> Results:
        return Results(title, None if self.book is None else read_snapshot(self.book))

    def deliver(self, results: Results) -> None:
        if self.path:
            self.path = write_atomically(self.path, results.book.finish(), replace=self.named, like=self.like)
            self.sheets = list(results.book.snapshot.sheets)
        elif self.book is not None:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, open_document(self.book) as book:
                results.book.save(path := Path(folder, "xlrnn-result.xlsx"))
                begin(tr("Adding the sheets"))  # which nothing may cut short
                self.sheets = book.add_sheets(path)

    @property
    def receipt(self) -> str:
        if self.path:
            return tr("Wrote {file}", file=self.path)
        return tr("Added the sheets {names}.", names=", ".join(self.sheets)) if self.sheets else ""

    def deliver_text(self, rows: Iterable[Sequence[Value]]) -> None:
        """With a byte-order mark, by which Excel knows UTF-8."""
        assert self.path is not None
        text = io.StringIO()
        csv.writer(text).writerows(map(_as_field, row) for row in rows)
        write_atomically(self.path, text.getvalue().encode("utf-8-sig"), like=self.like)


def _as_field(value: Value) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = "" if value is None else str(value)
    # A spreadsheet would run it as a formula on opening the file.
    return "'" + text if len(text) > 1 and text.lstrip()[:1] in "=+-@" and not is_number(text) else text
