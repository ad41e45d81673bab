"""From what the user names, a path or an xlwings.Book, to a Document."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from xlrnn.errors import BadInput
from xlrnn.messages import option, tr
from xlrnn.phases import job

if TYPE_CHECKING:
    import xlwings

    from xlrnn.book.files.document import FileDocument
    from xlrnn.book.live.document import LiveDocument

FilePath: TypeAlias = str | os.PathLike[str]
BookSource: TypeAlias = "FilePath | xlwings.Book | LiveDocument"


@contextmanager
def open_document(
    book: BookSource, *, output: FilePath | None = None, live: bool = False
) -> Iterator["FileDocument | LiveDocument"]:
    """Gives a FileDocument for a path, and a LiveDocument for an xlwings.Book or with `live`."""
    if isinstance(book, str | os.PathLike) and not live:
        from xlrnn.book.files.document import FileDocument

        with job():
            yield FileDocument(Path(book).expanduser(), None if output is None else Path(output).expanduser())
        return

    import xlwings

    from xlrnn.book.live.document import LiveDocument
    from xlrnn.book.live.opening import open_live

    if not isinstance(book, str | os.PathLike | xlwings.Book | LiveDocument):
        cause = tr("a {kind} is not a workbook", kind=type(book).__name__)
        raise BadInput("book", cause, tr("Give a path or an xlwings.Book"))
    if output is not None:
        next_step = tr("Leave out the output, or {live}", live=option("live"))
        raise BadInput(os.fspath(output), tr("a live workbook is changed in place"), next_step)
    with job():
        if isinstance(book, str | os.PathLike):
            book = open_live(Path(book).expanduser())
        with closing(book if isinstance(book, LiveDocument) else LiveDocument(book)) as document:
            yield document
