"""Every complaint has one form: where, the cause, and the next step."""

from xlrnn.messages import tr


class XlrnnError(Exception):
    def __init__(self, where: object, cause: str, next_step: str) -> None:
        super().__init__(where, cause, next_step)
        self.where, self.cause, self.next_step = str(where), cause, next_step
        self._message = tr("{where}: {cause}. {next_step}.", where=where, cause=cause, next_step=next_step)

    def __str__(self) -> str:
        return self._message


class BadInput(XlrnnError):
    """A cell, file or setting that cannot be used as it is. Nothing was changed."""


class WorkbookTrouble(XlrnnError):
    """The workbook could not be reached or written: busy, closed, changed meanwhile, or the disk is full."""
