"""A user's desk: Calc on a screen of its own, with the extension installed in a home of its own, and a mouse."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.calc import kill, private_calc, require_calc

WIDTH, HEIGHT = 1500, 900
_RUN_MACROS = 4  # MacroExecMode: as if the user had clicked Enable Macros


def wait_for(condition, seconds=60, interval=0.02):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(interval)
    return found


def stays_the_same(read, seconds=1.0):
    before = read()
    time.sleep(seconds)
    return read() == before


def install_in(home):
    if not Path(home, ".local/state/xlrnn/xlrnn.oxt").exists():
        command = [sys.executable, "-c", "import xlrnn.ui.addin.install as i; i.install()"]
        subprocess.run(command, env=own_home(home), check=True)


def own_home(folder):
    """LibreOffice installs root's extensions for all users, so that folder moves too."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "WAYLAND"))}
    return kept | {"HOME": str(folder), "UNO_SHARED_PACKAGES_CACHE": (folder / "shared").as_uri()}


@contextmanager
def calc_on_a_screen(home):
    require_calc()
    if not all(map(shutil.which, ("Xvfb", "xdotool", "openbox"))):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Xvfb, xdotool and openbox are not all installed")
    with ExitStack() as running:

        def start(*command, **options):
            process = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, **options))
            running.callback(process.terminate)
            return process

        size = f"{WIDTH}x{HEIGHT}x24"
        screen = start("Xvfb", "-displayfd", "1", "-screen", "0", size, stdout=subprocess.PIPE, text=True)
        env = own_home(home) | {"DISPLAY": f":{screen.stdout.readline().strip()}", "SAL_USE_VCLPLUGIN": "gen"}
        start("openbox", env=env, stdout=subprocess.DEVNULL)  # with no window manager, Calc loses some clicks
        install_in(home)
        desk = Desk(env)
        running.callback(kill, desk.app)
        running.callback(desk.end_workers)
        yield desk


class Desk:
    def __init__(self, env):
        self.env, self.presses = env, Path(env["HOME"], ".local/state/xlrnn")
        self._aside = 6  # pixels
        self.app = private_calc(visible=True, profile=Path(env["HOME"], ".config/libreoffice/4"), env=env)
        self._set("/org.openoffice.Office.Common/Misc", "ShowTipOfTheDay", False)
        self._set("/org.openoffice.Office.UI.Infobar/Enabled", "WhatsNew", False)

    def open(self, path):
        self.app.impl.books.open(path, MacroExecutionMode=_RUN_MACROS)
        return self.maximised(self.app.books[path.name])

    def maximised(self, book):
        window = book.api.CurrentController.Frame.ContainerWindow
        wait_for(lambda: self._title_in_front().startswith(book.name))
        window.IsMaximized = True
        wait_for(lambda: window.getPosSize().Width == WIDTH)
        self._finish_drawing()
        return book

    def click_on_sheet(self, book, label):
        view = book.api.CurrentController
        forms = view.ActiveSheet.DrawPage.Forms.getByIndex(0)
        [model] = [model for model in map(forms.getByIndex, range(forms.Count)) if model.Label == label]
        self._click(view.getControl(model).Peer.AccessibleContext)

    def click(self, label, book=None):
        """A button in the toolbars of `book`, or else in the dialog on top."""
        window = book.api.CurrentController.Frame.ContainerWindow if book else wait_for(self.dialog)
        if not book:
            wait_for(lambda: self._title_in_front() == "xlrnn")  # a dialog exists a little before it is on the screen
            self._finish_drawing()
        try:
            self._click(wait_for(lambda: _find(window.AccessibleContext, label), seconds=10))
        except AssertionError:
            pytest.fail(f"no {label} among {[part.AccessibleName for part in _parts(window.AccessibleContext)]}")

    def click_at(self, x, y):
        self.mouse("mousemove", x, y, "mousedown", 1, "sleep", 0.05)
        self.clicked_at = time.perf_counter()  # a button acts when it is let go
        self.mouse("mouseup", 1)

    def dialog(self):
        toolkit = self.app.impl.bridge.service("com.sun.star.awt.Toolkit")
        windows = map(toolkit.getTopWindow, range(toolkit.TopWindowCount))
        return next(
            (one for one in windows if one.isVisible() and one.AccessibleContext.AccessibleName == "xlrnn"), None
        )

    def dialog_text(self):
        return " ".join(_texts(wait_for(self.dialog).AccessibleContext))

    def mouse(self, *commands):
        subprocess.run(["xdotool", *map(str, commands)], env=self.env, check=True, stdout=subprocess.DEVNULL)

    def workers(self):
        """The ids of the workers that this desk's buttons started."""
        listing = subprocess.run(["ps", "-eww", "-o", "pid,args"], capture_output=True, text=True, check=True).stdout
        return [
            int(line.split()[0]) for line in listing.splitlines() if f"xlrnn.ui.addin.worker {self.presses} " in line
        ]

    def end_workers(self):
        for worker in self.workers():
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)

    def _click(self, control):
        corner, size = control.getLocationOnScreen(), control.getSize()
        self._aside = -self._aside  # so that two clicks are never a double click
        self.click_at(corner.X + size.Width // 2 + self._aside, corner.Y + size.Height // 2)

    def _title_in_front(self):
        command = ["xdotool", "getactivewindow", "getwindowname"]
        return subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8").stdout.strip()

    def _finish_drawing(self):
        with self.app.impl.bridge.on_main_thread():
            self.app.impl.bridge.service("com.sun.star.awt.Toolkit").processEventsToIdle()

    def _set(self, node, name, value):
        bridge = self.app.impl.bridge
        provider = bridge.service("com.sun.star.configuration.ConfigurationProvider")
        kind = "com.sun.star.configuration.ConfigurationUpdateAccess"
        settings = provider.createInstanceWithArguments(kind, bridge.properties(nodepath=node))
        settings.setPropertyValue(name, value)
        settings.commitChanges()


_PUSH_BUTTON, _MENU_BAR, _DOCUMENT = 44, 34, 84  # AccessibleRole


def _parts(context):
    """Everything in a window but its menus, its cells and LibreOffice's own toolbars, which are slow to walk."""
    yield context
    own_toolbar = context.AccessibleRole == 63 and context.AccessibleName != "xlrnn"
    if context.AccessibleRole not in (_MENU_BAR, _DOCUMENT) and not own_toolbar:
        for index in range(context.AccessibleChildCount):
            if child := context.getAccessibleChild(index):
                yield from _parts(child.AccessibleContext)


def _find(context, label):
    buttons = (part for part in _parts(context) if part.AccessibleRole == _PUSH_BUTTON)
    return next((button for button in buttons if button.AccessibleName == label), None)


def _texts(context):
    return [getattr(part, "Text", "") for part in _parts(context)]
