"""Bring a generated workbook's sheets and names into an open one, overwriting nothing."""

import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from shutil import copyfile
from typing import Any

import xlwings

from xlrnn.book.live.hosts import Host
from xlrnn.book.live.hosts.base import listed
from xlrnn.book.live.xlwings_internals import bare
from xlrnn.book.new_sheets import free_titles, names_left_behind
from xlrnn.formula.snapshot import Name


def import_sheets(host: Host, path: Path, call: Callable[[Callable[[], Any]], Any]) -> list[str]:
    """`call` repeats a step while Excel is busy."""
    with host.scratch_folder() as folder:
        copy = copyfile(path, folder / f"xlrnn-{uuid.uuid4().hex[:8]}{path.suffix}")
        source = call(partial(host.open_aside, copy))
        try:
            added = call(partial(_make_way, source, host.book))
            call(partial(host.copy_sheets_from, source))
            call(partial(_copy_remaining_names, source, host))
        finally:
            call(source.close)
    call(lambda: bare(host.book.sheets(added[0])).activate())
    return added


def _make_way(source: xlwings.Book, target: xlwings.Book) -> list[str]:
    """Renaming is done in the source, where the spreadsheet corrects every formula and chart."""
    titles = free_titles(
        [sheet.name for sheet in listed(source.sheets)], [sheet.name for sheet in listed(target.sheets)]
    )
    for old, new in titles.items():
        if new != old:
            source.sheets(old).name = new
    for name in names_left_behind([name.name for name in source.names], [name.name for name in target.names]):
        source.names[name].delete()
    return list(titles.values())


def _copy_remaining_names(source: xlwings.Book, host: Host) -> None:
    """A sheet brings along its own names, and of the workbook's only those that it needs."""
    present = {name.name for name in host.book.names}
    for name in source.names:
        if name.name not in present and "!" not in name.name:
            host.define(Name(name.name, None, (name.refers_to or "").removeprefix("=")))
