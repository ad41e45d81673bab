"""What a job needs of a workbook, be it a closed file or open in a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from xlrnn.formula.address import Area, Cell
from xlrnn.formula.snapshot import Edits, Snapshot, Value


class Document(Protocol):
    live: bool
    notes: list[str]  # for the user, such as that the file is open in Excel

    def read(self) -> Snapshot:
        """The contents. A live workbook is recalculated first."""

    def claim(self, action: str, areas: Sequence[Area]) -> None:
        """Declare every cell that `action` may write, before the work starts.

        Refuses cells and outputs that cannot be written. What the cells hold is kept for Undo with the first write.
        """

    def preview(self, edits: Edits, status: str, eager: bool = False) -> None:
        """Show work in progress. Does nothing for a file, or while the spreadsheet is busy.

        With `eager`, showing is the job's whole point, so it may take most of the time.
        """

    def commit(self, edits: Edits, status: str) -> Path | None:
        """Write the result and bring dependent cells up to date. Returns the file written, if any."""

    def check_can_add_sheets(self) -> None:
        """Refuse now what `add_sheets` would refuse after the work."""

    def add_sheets(self, path: Path) -> list[str]:
        """Copy in the sheets and names of a workbook that xlrnn generated, and change nothing else. Needs no claim.

        Returns their titles: one that is taken becomes such as Report (2). A file is written at once.
        """

    def recalculate(self, edits: Edits, cells: Sequence[Cell]) -> list[Value]:
        """What `cells` show after `edits`. A live workbook is written and recalculated; a file is only computed."""
