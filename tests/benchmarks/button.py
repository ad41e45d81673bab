"""From a mouse click in Calc to the first changed weight, to 100% in the accuracy cell, and to Stop's final write."""

import compileall
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import xlrnn
from tests.benchmarks.report import Row
from tests.ui.addin.desk import calc_on_a_screen, wait_for
from tests.ui.addin.manager import Manager

_TRIES = 5
_PAUSE = 0.8  # seconds between two clicks of someone who looks at the result
_XLWINGS_ALONE = "import sys; sys.modules.update(pandas=None, matplotlib=None, PIL=None, polars=None); import xlwings"
_XLWINGS_AS_INSTALLED = "import sys; sys.modules.update(pandas=None, polars=None); import xlwings"
_WHERE_THE_PANEL_S_BUTTONS_ARE = """
import json, pathlib
from xlrnn.book.live.place import BookPlace
from xlrnn.ui.addin.press import Press
from xlrnn.ui.panel.window import Panel
panel = Panel(Press.made_here(pathlib.Path(), "panel", BookPlace("", "", "", "")))
panel.tabs.select(panel.run_page)
panel.root.wait_visibility(panel.run_page)
panel.root.update()
print(json.dumps({b["text"]: [b.winfo_rootx() + 9, b.winfo_rooty() + 9] for b in panel.run_page.buttons.values()}))
"""


def rows():
    compileall.compile_dir(xlrnn.__path__[0], quiet=1)  # as pip does
    with tempfile.TemporaryDirectory() as folder, calc_on_a_screen(Path(folder)) as desk:
        yield from _with_the_panel(desk, Manager(desk, Path(folder, "panel.xlsm")))
        yield _train(desk, Manager(desk, Path(folder, "train.xlsm")))
        yield _stop(desk, Manager(desk, Path(folder, "endless.xlsm"), endless=True))


def _with_the_panel(desk, manager):
    command = [sys.executable, "-c", _WHERE_THE_PANEL_S_BUTTONS_ARE]
    places = json.loads(subprocess.check_output(command, env=desk.env))
    desk.click("Panel", manager.book)
    desk.mouse("search", "--sync", "--onlyvisible", "--name", f"xlrnn - {manager.book.name}")
    weights = manager.book.sheets[0].range(manager.setup.weights[0].a1).api

    def to_a_change(button, where, edit=False):
        time.sleep(_PAUSE)
        if edit:
            manager.book.sheets[0]["A1"].value = time.time()
        before = weights.getDataArray()
        desk.click_at(*places[button]) if where == "panel" else desk.click_on_sheet(manager.book, button)
        return _seconds_until(desk, lambda: weights.getDataArray() != before)

    def timed(button, where):
        seconds = to_a_change(button, where)
        if button == "Train":
            to_a_change("Undo", "panel")
        return seconds

    timed("Train", "panel")  # which waits for the panel to load
    for button, where in ("Step", "sheet"), ("Step", "panel"), ("Train", "sheet"), ("Train", "panel"):
        ours = median(timed(button, where) for _ in range(_TRIES))
        time.sleep(_PAUSE)
        peer = median(_imports(_XLWINGS_ALONE) for _ in range(_TRIES))
        work = f"Click on the {where}'s {button} to the first changed weight, with the panel open"
        yield Row(work, "starting Python, importing xlwings without pandas and Matplotlib", peer, ours, 1)
    ours = median(to_a_change("Step", "sheet", edit=True) for _ in range(3))
    work = "Click on the sheet's Step after an edit, so that it must read again"
    yield Row(work, "the same", peer, ours, 0)
    peer = median(_imports(_XLWINGS_AS_INSTALLED) for _ in range(_TRIES))
    yield Row(work, "starting Python, importing xlwings as xlrnn installs it, with Matplotlib", peer, ours, 1)
    desk.end_workers()


def _train(desk, manager):
    accuracy, times = manager.book.sheets[0].range(manager.setup.accuracy.a1).api, []
    for _ in range(3):
        desk.click_on_sheet(manager.book, "Train")
        times.append(_seconds_until(desk, lambda: accuracy.getDataArray() == [[1]]))
        time.sleep(_PAUSE)
        desk.end_workers()
        xlrnn.undo(manager.book)
    peer = min(_imports(f"{_XLWINGS_ALONE}, numba") for _ in times)
    work = "Click on Train to 100%, with no panel"
    return Row(work, "starting Python, importing xlwings and Numba", peer, min(times), 1 / 1.5)


def _stop(desk, manager):
    times = []
    for _ in range(3):
        desk.click_on_sheet(manager.book, "Train")
        wait_for(lambda: manager.status().startswith("Iteration"))
        desk.click_on_sheet(manager.book, "Stop")
        times.append(_seconds_until(desk, lambda: "Stopped" in manager.status()))
        time.sleep(_PAUSE)
        desk.end_workers()
    return Row("Click on Stop to the final write, slowest of three", "the limit", 1.0, max(times), 1)


def _imports(code):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return time.perf_counter() - began


def _seconds_until(desk, done):
    wait_for(done, seconds=15, interval=0.004)
    return time.perf_counter() - desk.clicked_at
