"""A closed workbook as a Document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from xlrnn.book.contents import enter, identical, own_formula
from xlrnn.book.files.output import check_output, free_name, opened_in, write_atomically
from xlrnn.book.files.patch import WorkbookPatch
from xlrnn.book.files.reader import WorkbookFile
from xlrnn.book.files.sheet_import import SheetImport
from xlrnn.book.files.sheet_patch import SheetChanges
from xlrnn.book.history.claim import Claim, Direction
from xlrnn.book.history.entries import Restoration
from xlrnn.book.history.sheet import History, Record
from xlrnn.book.new_sheets import free_titles, names_left_behind
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell, position, row_and_column
from xlrnn.formula.blocks import blocks
from xlrnn.formula.snapshot import Edits, Formula, Name, Sheet, Snapshot, Value
from xlrnn.garbage import collector_paused
from xlrnn.messages import option, tr, tr_later
from xlrnn.phases import CUT_SHORT, begin, lift_time_limit

if TYPE_CHECKING:
    from xlrnn.formula.evaluator import Evaluator

_EXTENSIONS = (".xlsx", ".xlsm", ".xltx", ".xltm")

Results = dict[str, dict[int, Value]]  # what formulas show, by sheet and position


class _Begun(NamedTuple):
    """A recalculation that a commit may complete."""

    evaluator: "Evaluator"
    edits: Edits
    later: Edits  # the other claimed cells, such as the status line, as they stood

    def continued(self, edits: Edits) -> "Evaluator | None":
        """None unless these are the same edits, with at most new values for the later cells."""
        further = {cell: content for cell, content in edits.items() if cell not in self.edits}
        if not all(cell in edits and identical(edits[cell], content) for cell, content in self.edits.items()):
            return None
        if not further.keys() <= self.later.keys() or Formula in map(type, further.values()):
            return None
        self.evaluator.show_case({**self.later, **further})
        return self.evaluator


class FileDocument:
    live = False

    def __init__(self, path: Path, output: Path | None) -> None:
        self.notes: list[str] = []
        self.written: Path | None = None
        self._path, self._output = path, output
        self._loaded: WorkbookFile | None = None
        self._claim: Claim | None = None
        self._record: Record | None = None
        self._names: list[Name] = []
        self._begun: _Begun | None = None
        if program := opened_in(path):
            note = tr_later("{file} is open in {program}. This is the saved file; {live} uses the open one.")
            self.notes.append(tr(note, file=path.name, program=program, live=option("live")))

    @property
    def history(self) -> History:
        return self._file.history

    def read(self) -> Snapshot:
        return self._file.snapshot

    def claim(self, action: str, areas: Sequence[Area]) -> None:
        self.history.check_format()
        self._claim, self._record = Claim(self.read(), action, areas, self._file.merged_areas), None
        self._check_output()

    def preview(self, edits: Edits, status: str, eager: bool = False) -> None:
        pass

    @collector_paused()
    def recalculate(self, edits: Edits, cells: Sequence[Cell]) -> list[Value]:
        """By the plain evaluator, and with nothing written. A commit of these edits goes on from that work."""
        from xlrnn.formula.evaluator import Evaluator

        assert self._claim, "claim the cells first"
        snapshot, edits = self.read(), self._claim.completed(edits)
        unedited = [cell for cell in self._claim.cells if cell not in edits]
        later = {} if any(map(snapshot.formula, unedited)) else {cell: snapshot.value(cell) for cell in unedited}
        evaluator = Evaluator(snapshot, edits, case=later)
        values = evaluator.values(cells)
        self._begun = _Begun(evaluator, edits, later)
        return values

    def set_names(self, names: Sequence[Name]) -> None:
        """Written by the next commit."""
        self._check_output()
        self._names += names

    def check_can_add_sheets(self) -> None:
        self._check_output()

    def add_sheets(self, path: Path) -> list[str]:
        self._check_output()
        source = WorkbookFile(path)
        titles = free_titles(source.tabs, self._file.tabs)
        wanted = [name.name for name in source.snapshot.names if name.sheet is None]
        left_behind = names_left_behind(wanted, [name.name for name in self.read().names if name.sheet is None])
        with self._patch() as patch:
            copying = SheetImport(source, patch, titles)
            for title in titles:
                copying.copy_sheet(title)
            for name, scope, text in source.snapshot.names:
                if scope or name not in left_behind:
                    patch.define(Name(name, scope and titles[scope], copying.retitled(text)))
        return list(titles.values())

    @collector_paused()
    def commit(self, edits: Edits, status: str) -> Path:
        if not edits:
            return self._write({}, {}, {})
        assert self._claim, "claim the cells first"
        edits = self._claim.completed(edits)
        entry, written = self._entry(self._claim, edits), None
        with suppress(*CUT_SHORT):
            results = self._results(edits)
            lift_time_limit()  # beginning again without the results would take about as long
            written = self._write(edits, results, entry)
        if written is None:  # the edits alone take far less time and memory
            begin(tr("Writing the workbook"))
            written = self._write(edits, None, entry)
            self.notes.append(
                tr(
                    "The weights were saved, but formulas still show their old values, as you stopped, or time or "
                    "memory ran out. Recalculate the workbook (Ctrl+Alt+F9; in Calc, Ctrl+Shift+F9)."
                )
            )
        self._claim.arrays = []
        return written

    @collector_paused()
    def restore(self, direction: Direction) -> tuple[Restoration, Path]:
        self._output = self._output or self._path
        restoration, erasure = self.history.latest(self.read(), direction)
        self.claim(restoration.action, blocks(restoration.cells))
        assert self._claim
        self._claim.direction = direction
        shown = _restored_results(self.read(), restoration)
        edits = self._claim.completed({**shown, **restoration.edits})
        # A formula that has no value yet is passed on as a formula, so that its dependents get none either.
        values = edits | {cell: value for cell, value in shown.items() if value is not None}
        entry = self._entry(self._claim, edits) if edits else {}
        results = self._results(values)
        for cell, value in shown.items():
            results[cell.sheet][cell.position] = value
        return restoration, self._write(edits, results, {**entry, **erasure})

    def _entry(self, claim: Claim, edits: Edits) -> Edits:
        """What to write on the Undo sheet beside these edits."""
        steps: list[Edits] = []
        if self._record is None:
            self._record = self.history.record(claim)
            steps += self._record.steps
        claim.written |= edits
        steps.append(self.history.record_written(self._record, claim))
        return {cell: content for step in steps for cell, content in step.items()}

    @property
    def _file(self) -> WorkbookFile:
        if self._loaded is None:
            self._loaded = WorkbookFile(self._path)
        return self._loaded

    @property
    def _default_output(self) -> Path:
        return self._path.with_stem(self._path.stem + ".trained")

    def _check_output(self) -> None:
        check_output(self._output or free_name(self._default_output))
        extension = self._path.suffix.lower()
        if self._output and extension in _EXTENSIONS and self._output.suffix.lower() != extension:
            cause = tr("Excel would refuse a copy of an {extension} file under another extension", extension=extension)
            raise BadInput(self._output, cause, tr("End the name in {extension}", extension=extension))

    def _results(self, edits: Edits) -> Results:
        from xlrnn.formula.evaluator import Evaluator
        from xlrnn.formula.recalculation import new_results

        begun, self._begun = self._begun, None
        return new_results(begun and begun.continued(edits) or Evaluator(self.read(), edits), edits)

    def _write(self, edits: Edits, results: Results | None, history: Edits) -> Path:
        """Without `results`, the file is marked as not calculated."""
        changes: dict[str, SheetChanges] = defaultdict(SheetChanges)
        for cell, content in edits.items():
            own = own_formula(content, cell) if isinstance(content, Formula) else content
            changes[cell.sheet].contents[cell.position] = own
        for sheet, sheet_changes in changes.items():
            _unshare_followers(self._file.sheet(sheet), sheet_changes)
        for sheet, shown in (results or {}).items():
            if shown:
                changes[sheet].shown = changes[sheet].shown | shown if changes[sheet].shown else shown
        for cell, content in history.items():
            changes[self.history.sheet.name].contents[cell.position] = content
            changes[self.history.sheet.name].shown[cell.position] = 0.0  # what a pin's formula shows
        with self._patch() as patch:
            for sheet, sheet_changes in changes.items():
                patch.change_sheet(sheet, sheet_changes)
            if results is None:
                patch.mark_as_not_calculated()
        return self._path

    @contextmanager
    def _patch(self) -> Iterator[WorkbookPatch]:
        """The file is saved at the end of the block, and is the one that we read from then on."""
        with self._file.package.damage_reported():
            patch = WorkbookPatch(self._file)
            yield patch
            for name in self._names:
                patch.define(name)
            content = patch.zipped()
        self._path = self._output = self.written = self._save(content)
        self._loaded, self._begun, self._names = None, None, []

    def _save(self, content: bytes) -> Path:
        """A run may have taken hours, so its result goes beside a file that can no longer be replaced."""
        if self._output is None:
            return write_atomically(self._default_output, content, replace=False, like=self._path)
        try:
            check_output(self._output)
            obstacle = tr("it was saved again during the run") if self._was_saved_meanwhile(self._output) else ""
        except BadInput as refusal:
            obstacle = refusal.cause
        if obstacle:
            self.notes.append(tr("{file} was not replaced: {cause}.", file=self._output.name, cause=obstacle))
        return write_atomically(self._output, content, replace=not obstacle, like=self._path)

    def _was_saved_meanwhile(self, output: Path) -> bool:
        with suppress(OSError):
            return output.samefile(self._path) and output.read_bytes() != self._file.package.content
        return False


def _restored_results(snapshot: Snapshot, restoration: Restoration) -> dict[Cell, Value]:
    """What the formulas that come back will show. One that we cannot compute, like RAND(), shows what it last did."""
    from xlrnn.formula.recalculation import calculate_all
    from xlrnn.formula.values import Unknown

    if not restoration.shown:
        return {}
    sheets = {
        name: replace(sheet, values=dict(sheet.values), formulas=dict(sheet.formulas))
        for name, sheet in snapshot.sheets.items()
    }
    for cell, content in [*restoration.shown.items(), *restoration.edits.items()]:
        enter(sheets[cell.sheet], cell.position, content)
    results = calculate_all(replace(snapshot, sheets=sheets))
    computed = {cell: results.get(cell) for cell in restoration.shown}
    return {cell: restoration.shown[cell] if isinstance(new, Unknown) else new for cell, new in computed.items()}


def _unshare_followers(sheet: Sheet, changes: SheetChanges) -> None:
    """Only the first cell of a shared formula holds its text, so the others need their own when that one goes."""
    overwritten = changes.contents.keys() & sheet.formulas.keys()
    for key, formula in sheet.formulas.items() if overwritten else ():
        if position(formula.row, formula.column) in overwritten and key not in overwritten:
            changes.contents[key] = own_formula(formula, Cell(sheet.name, *row_and_column(key)))
            changes.shown[key] = sheet.values.get(key)
