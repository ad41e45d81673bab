"""The detached process behind a click: `python -m xlrnn.ui.addin.worker FOLDER NUMBER`."""

import logging
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from xlrnn.book.buttons.table import BUTTONS
from xlrnn.messages import speaking, tr
from xlrnn.ui.addin.places import LOG_NAME
from xlrnn.ui.addin.press import Press, has_panel, sweep
from xlrnn.ui.process import collect_garbage_seldom, import_xlwings_alone

if TYPE_CHECKING:  # these load xlwings, which a click that the panel serves does not need
    from xlrnn.book.live.hosts import Host
    from xlrnn.ui.addin.actions import Reply

READING_SECONDS = 6.0  # how long the last message stays in the status bar
_LONGEST_DIALOG = 24  # lines


def main(folder: str, number: str) -> None:
    collect_garbage_seldom()
    settle_in(Path(folder))
    try:
        press = Press.read(Path(folder, f"{number}.press"))
        if has_panel(press):
            return
        press.file.unlink()
    except FileNotFoundError:  # the panel was quicker
        return
    try:
        with speaking(press.lang, "buttons"):
            _answer(press)
        sweep(Path(folder))
    except Exception:
        logging.getLogger("xlrnn").exception(press.button)


def settle_in(folder: Path) -> None:
    sys.setswitchinterval(0.0005)  # each call to the spreadsheet would wait 5 ms for a thread that is busy
    os.chdir(folder)  # the spreadsheet's current folder is the user's, which Windows could not rename while held
    logging.basicConfig(filename=folder / LOG_NAME, encoding="utf-8", format="%(asctime)s %(message)s")


def _answer(press: Press) -> None:
    import_xlwings_alone()
    from xlrnn.book.live.hosts import host_at
    from xlrnn.ui.addin.actions import Click, failure, serve
    from xlrnn.ui.addin.signals import Signals

    host = host_at(press.place)
    if not BUTTONS[press.button.partition(":")[0]].in_panel:
        reply = serve(press, Click(host, Signals(press)))
        if not reply.needs_setup:
            deliver(reply, host)
            return
    try:
        from xlrnn.ui.panel.opening import open_panel

        open_panel(press)
    except Exception as error:
        deliver(failure(error), host)


def deliver(reply: "Reply", host: "Host") -> None:
    lines = reply.text.splitlines()
    if len(lines) > _LONGEST_DIALOG:
        lines[_LONGEST_DIALOG:] = [tr("...and {count} more lines.", count=len(lines) - _LONGEST_DIALOG)]
    host.show_status(lines[0], patience=None)
    try:
        if reply.in_dialog:
            host.tell("\n".join(lines))
        else:
            time.sleep(READING_SECONDS)
    finally:
        host.clear_status(lines[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
