"""The ways into the panel: a button in the spreadsheet, and `xlrnn panel`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from xlrnn.book.live.hosts import host_of
from xlrnn.book.live.opening import active_book, open_live
from xlrnn.book.live.patience import patiently
from xlrnn.errors import BadInput
from xlrnn.messages import speaking, tr
from xlrnn.ui.addin.places import press_folder
from xlrnn.ui.addin.press import Press, sole_panel
from xlrnn.ui.addin.worker import settle_in


def open_panel(press: Press) -> None:
    """Returns when the panel is closed. If the workbook has one already, that one gets the click."""
    require_tk()
    from xlrnn.ui.panel.window import Panel

    with sole_panel(press) as alone, speaking(door="buttons"):
        if not alone:
            press.leave()
            return
        panel = Panel(press)
        panel.run()
    panel.link.close()  # which may wait for a busy Excel, while new clicks go to workers again


def open_from_outside(path: Path | None) -> None:
    """Without a path, for the workbook in front; if there is none, the user chooses one."""
    require_tk()
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise BadInput(tr("Panel"), tr("there is no screen to show it on"), tr("Start it from the desktop"))
    from xlrnn.ui.addin.install import make_press_folder
    from xlrnn.ui.panel.dialogs import choose_workbook

    book = open_live(path) if path else active_book() or choose_workbook()
    if book is None:
        return
    place = patiently(lambda: host_of(book).place(), tr("The workbook"))
    make_press_folder()
    settle_in(press_folder())
    open_panel(Press.made_here(press_folder(), "panel", place))


def require_tk() -> None:
    if not find_spec("_tkinter"):
        next_step = tr("Install it (python3-tk on Debian, python-tk in Homebrew)")
        raise BadInput("Python", tr("it lacks Tk, which draws the panel"), next_step)
