"""Clicks left as the macros leave them, and a spreadsheet that only records what it is told."""

import os
import time
from itertools import count

from xlrnn.ui.addin.actions import Click, serve
from xlrnn.ui.addin.press import Press
from xlrnn.ui.addin.signals import Signals

_numbers = count()

# A straight line to fit, with no setup. The best weights are 2 and 1; D1:D2 is the user's own descent step.
LINE = {"A1": "weight", "B1": 0.5, "A2": "bias", "B2": 0.5, "A3": "loss", "B3": "=SUM(C5:C8)", "B4": "=IF(B3<0.01,1,0)"}
LINE |= {"D1": "=B1-0.02*SUMPRODUCT(B1*A5:A8+B2-B5:B8,A5:A8)", "D2": "=B2-0.02*SUMPRODUCT(B1*A5:A8+B2-B5:B8)"}
for x, row in enumerate(range(5, 9)):
    LINE |= {f"A{row}": x, f"B{row}": 2 * x + 1, f"C{row}": f"=($B$1*A{row}+$B$2-B{row})^2"}


def leave_press(folder, button, path="/a.xlsx", window="1", pipe="", lang="en", seconds_ago=0):
    file = folder / f"{next(_numbers)}.{'stop' if button in ('stop', 'pause') else 'press'}"
    file.write_text("\n".join([button, lang, pipe, window, os.path.basename(path), path]), "utf-16")
    os.utime(file, (time.time() - seconds_ago,) * 2)
    return Press.read(file)


def click_on(host, press, **options):
    return serve(press, Click(host, Signals(press), options=options))


class RecordingHost:
    app = None

    def __init__(self):
        self.opened, self.shown, self.told = None, [], []

    def show_status(self, line, patience=None):
        self.shown.append(str(line))

    def clear_status(self, line):
        self.shown.append(None)

    def tell(self, text):
        self.told.append(text)

    def open_with_macros(self, app, path):
        self.opened = path
