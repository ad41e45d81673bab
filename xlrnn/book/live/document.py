"""A workbook that is open in Excel or Calc, as a Document. The user may go on working in it meanwhile."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import xlwings

from xlrnn.book.contents import own_formula
from xlrnn.book.history.claim import Claim, Direction
from xlrnn.book.history.entries import Restoration
from xlrnn.book.history.sheet import UNDO_SHEET, History, Record
from xlrnn.book.live.hosts import host_of
from xlrnn.book.live.hosts.base import EditFlag, listed
from xlrnn.book.live.importing import import_sheets
from xlrnn.book.live.patience import Busy, Refused, patiently
from xlrnn.book.live.reading import Contents, read_contents
from xlrnn.book.live.writing import Writer, moved, read_cells, reading_areas, write_unchecked
from xlrnn.errors import BadInput, WorkbookTrouble
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.blocks import blocks
from xlrnn.formula.snapshot import Edits, Name, Snapshot, Value
from xlrnn.messages import tr
from xlrnn.phases import phase

PREVIEW_SECONDS = 0.25  # between previews, at least
_PREVIEW_SHARE = 0.06  # of the time, at most
_LONGEST_PREVIEW_SECONDS = 5.0
_SLOW_PREVIEW_SHARE = 1 / 8  # for a workbook so slow that its previews would otherwise be rarer than that
_MOST_CELLS_READ_UNASKED = 50_000  # the spreadsheet stands still while it is read
_MOST_FORMULAS_PREVIEWED = 100_000  # beyond that, one preview holds up training and Stop for seconds

T = TypeVar("T")


class LiveDocument:
    live = True

    def __init__(self, book: xlwings.Book) -> None:
        self.book = book
        self.notes: list[str] = []
        self._host = patiently(partial(host_of, book), tr("The workbook"))
        self._title = self._host.title
        self._contents: Contents | None = None
        self._extents: dict[str, Area] = {}
        self._claimed_extents: dict[str, Area] = {}
        self._claim: Claim | None = None
        self._record: Record | None = None
        self._writer: Writer | None = None
        self._next_preview = 0.0
        self._events_to_restore = self._status_to_clear = self._has_read_ahead = False
        self._edited: EditFlag | None = None  # from `read_unasked` until our first write
        self._outdated = False  # we have written since we last read
        self._has_unrecorded_writes = False  # the Undo entry does not say yet what we last wrote
        self._begun = False  # we have written under the present claim

    @property
    def history(self) -> History:
        return self._current().history

    def read(self) -> Snapshot:
        if not (self._has_read_ahead or self.is_up_to_date()):
            was_watched, self._edited = self._edited is not None, None
            with phase(tr("Reading the workbook")):
                self._contents, self._outdated = self._call(partial(self._read, was_watched)), False
        self._has_read_ahead = False
        return self._current().snapshot

    def read_ahead(self) -> None:
        """Read now, for a job that is about to start and ask."""
        self.read()
        self._has_read_ahead = True

    def read_unasked(self, edited: EditFlag) -> bool:
        """Read now for a job that may come much later, unless the user would notice. Returns whether it did.

        Nothing is recalculated. `read` will read again only if the flag has been raised.
        """
        self._extents = self._host.extents()
        if sum(used.size for used in self._extents.values()) > _MOST_CELLS_READ_UNASKED or self._host.is_manual():
            return False
        self._contents, self._edited = read_contents(self._host), edited
        return True

    def is_up_to_date(self) -> bool:
        """Whether it is certain that nobody else has edited the workbook since it was read."""
        return self._edited is not None and not self._call(partial(getattr, self._edited, "is_raised"))

    def claim(self, action: str, areas: Sequence[Area]) -> None:
        prepared = self._claim if self.is_up_to_date() else None
        if prepared and self._record and prepared.snapshot is self.read() and set(areas) == set(prepared.areas):
            prepared.action, self._record = action, self._record.renamed(action)
            return
        self._call(self._record_written)
        if self._outdated:
            self.read()  # the new level of Undo must hold what the last one wrote
        snapshot, history, merged_areas = self._current()
        history.check_format()
        claim = Claim(snapshot, action, areas, merged_areas)
        in_use = {name for name, sheet in snapshot.sheets.items() if sheet.formulas} | set(claim.sheets)
        self._claimed_extents, self._begun = {sheet: self._extents[sheet] for sheet in in_use}, False
        self._call(partial(self._refuse_obstacles, claim))
        self._claim, self._record, self._writer = claim, None, self._call(partial(Writer, self._host, claim))

    def prepare_to_write(self) -> None:
        """After `read_unasked` and a claim, do all that changes nothing. A later claim of those cells takes it over."""
        assert self._claim
        self._record = self.history.record(self._claim)
        for area in blocks(self._claim.cells):
            self._host.range(area)

    def preview(self, edits: Edits, status: str, eager: bool = False) -> None:
        started = time.monotonic()
        if started < self._next_preview:
            return
        formulas = sum(len(sheet.formulas) for sheet in self._current().snapshot.sheets.values())
        if formulas > _MOST_FORMULAS_PREVIEWED and not eager:
            edits = {}
        first = not self._begun
        with suppress(Busy):
            self._call(partial(self._write, edits, status, final=False), seconds=0)
        cost = 0 if first else time.monotonic() - started  # the first also keeps the cells for Undo
        longest = max(_LONGEST_PREVIEW_SECONDS, cost / _SLOW_PREVIEW_SHARE)
        pause = min(max(PREVIEW_SECONDS, cost / _PREVIEW_SHARE), longest)
        if eager:
            pause = max(PREVIEW_SECONDS - cost, cost / 2)
        self._next_preview = time.monotonic() + pause

    def commit(self, edits: Edits, status: str) -> None:
        self._call(partial(self._write, edits, status, final=True))
        self._call(self._record_written)

    def recalculate(self, edits: Edits, cells: Sequence[Cell]) -> list[Value]:
        def write_and_read() -> dict[Cell, Value]:
            self._write(edits, "", final=True)
            return read_cells(self._host, reading_areas(blocks(set(cells))))

        shown, snapshot = self._call(write_and_read), self._current().snapshot
        return [_as_boolean(shown[cell]) if isinstance(snapshot.value(cell), bool) else shown[cell] for cell in cells]

    def restore(self, direction: Direction) -> tuple[Restoration, None]:
        restoration, erasure = self.history.latest(self.read(), direction)
        self.claim(restoration.action, blocks(restoration.cells))
        assert self._claim
        self._claim.direction = direction
        self.commit(dict.fromkeys(restoration.shown) | restoration.edits, "")
        self._call(partial(self._write_history, erasure))
        return restoration, None

    def set_names(self, names: Sequence[Name]) -> None:
        for name in names:
            self._call(partial(self._host.define, name))

    def check_can_add_sheets(self) -> None:
        self._call(self._refuse_new_sheets)
        self._call(self._host.refuse_import)

    def add_sheets(self, path: Path) -> list[str]:
        self.check_can_add_sheets()
        added = import_sheets(self._host, Path(path), self._call)
        self._outdated = True
        return added

    def close(self) -> None:
        """Put Excel's settings back. The workbook stays open, and is not saved."""
        with suppress(Refused, Busy):
            patiently(self._restore_settings, self._title)
            self._host.forget_ranges()  # the workbook may have been closed
            patiently(self._record_written, self._title)

    def _current(self) -> Contents:
        if self._contents is None:
            self.read()
        assert self._contents
        return self._contents

    def _read(self, watched: bool) -> Contents:
        """Watching for edits spares the first write its checks."""
        self._host.forget_ranges()
        with self._events_silenced():
            self._host.calculate(everything=True)
        edited = self._host.watch_for_edits() if watched else None
        self._extents = self._host.extents()
        contents = read_contents(self._host)
        self._edited = edited
        return contents

    def _write(self, edits: Edits, status: str, final: bool) -> None:
        """Safe to repeat after Excel has rejected any one of its calls."""
        with self._events_silenced():
            if edits:
                assert self._claim and self._writer, "claim the cells first"
                if not self._begun:
                    self._begin(self._claim, self._writer)
                self._outdated = self._has_unrecorded_writes = True
                is_checked = self.is_up_to_date()
                self._stop_watching()
                self._writer.write(edits, is_checked)
            elif self._writer and self._begun:
                self._writer.check()
            if final or self._host.is_manual():
                self._host.calculate()
        if status:
            self._status_to_clear = True
            self._host.app.status_bar = status[:255]  # Excel refuses more

    def _begin(self, claim: Claim, writer: Writer) -> None:
        """Keep the cells for Undo. From then on the entry's pins tell of moves; until then, the used ranges do."""
        self._record = self._record or self.history.record(claim)
        if self._edited:
            self._edited.excuses_us = True
        if not self.is_up_to_date():
            self._host.forget_ranges()  # one that we hold would follow its cells, and hide a move
            writer.check()
            writer.check_formulas()
        if not self.history.sheet.values:
            self._host.add_hidden_sheet(UNDO_SHEET)
        *steps, seal = self._record.steps
        for step in steps:
            write_unchecked(self._host, step)
        writer.watch(self._record.pins)
        if not self.is_up_to_date() and self._host.extents(self._claimed_extents) != self._claimed_extents:
            raise moved(self._title)
        write_unchecked(self._host, seal)
        for step in self._record.steps:
            self.history.apply(step)
        self._begun = True

    def _record_written(self) -> None:
        if self._has_unrecorded_writes and self._record and self._claim:
            self._write_history(self.history.record_written(self._record, self._claim))
            self._has_unrecorded_writes = False

    def _write_history(self, edits: Edits) -> None:
        with self._events_silenced():
            write_unchecked(self._host, edits)
            self.history.apply(edits)

    def _stop_watching(self) -> None:
        if self._edited:
            self._edited.excuses_us = False  # so our next write raises it, after which Calc lets go of it
        self._edited = None

    def _refuse_obstacles(self, claim: Claim) -> None:
        host = self._host
        if host.is_read_only() or UNDO_SHEET not in self._extents:
            self._refuse_new_sheets()
        if claim.snapshot.precision_as_displayed:
            cause = tr("the workbook rounds every number to the digits displayed, which would spoil the weights")
            raise BadInput(self._title, cause, tr("Turn off 'Set precision as displayed' in the calculation options"))
        self._refuse_locked(claim, BadInput)
        for cell in claim.cells:
            formula = claim.snapshot.formula(cell)
            if formula:
                host.refuse_unwritable(cell, own_formula(formula, cell))

    def _refuse_new_sheets(self) -> None:
        if self._host.is_read_only():
            raise BadInput(self._title, tr("the workbook is open read-only"), tr("Save a copy, and use that"))
        if self._host.has_locked_structure():
            cause = tr("the workbook's structure is protected, and xlrnn needs to add a sheet")
            raise BadInput(self._title, cause, tr("Unprotect the workbook"))

    def _refuse_locked(self, claim: Claim, complaint: type[BadInput | WorkbookTrouble]) -> None:
        for area in claim.areas:
            if self._host.is_locked(area):
                raise complaint(area, tr("the sheet is protected"), tr("Unprotect it, or unlock these cells"))

    @contextmanager
    def _events_silenced(self) -> Iterator[None]:
        """Our writes and recalculations must not set off the workbook's macros."""
        if self._host.app.enable_events:
            self._events_to_restore = True
            self._host.app.enable_events = False
        try:
            yield
        finally:
            self._restore_events()

    def _restore_events(self) -> None:
        if self._events_to_restore:
            self._host.app.enable_events = True
            self._events_to_restore = False

    def _restore_settings(self) -> None:
        self._restore_events()
        if self._status_to_clear:
            self._host.app.status_bar = False
            self._status_to_clear = False

    def _call(self, function: Callable[[], T], seconds: float | None = None) -> T:
        try:
            return patiently(function, self._title, seconds)
        except Refused:
            self._explain()
            raise

    def _explain(self) -> None:
        """Raises a better complaint than the spreadsheet's own, if the cause can be found."""
        try:
            sheets = patiently(lambda: [sheet.name for sheet in listed(self.book.sheets)], self._title)
        except Refused:
            sheets = []
        if not sheets:
            next_step = tr("Open it again; if it was saved meanwhile, Undo brings back what it held")
            raise WorkbookTrouble(self._title, tr("the workbook was closed while xlrnn was working"), next_step)
        if not self._claimed_extents.keys() <= set(sheets):
            raise moved(self._title)
        if self._claim:
            with suppress(Refused):
                patiently(partial(self._refuse_locked, self._claim, WorkbookTrouble), self._title)


def _as_boolean(value: Value) -> Value:
    """Calc gives TRUE as 1."""
    return bool(value) if value in (0, 1) else value
