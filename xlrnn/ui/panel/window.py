"""The panel's window. It runs the jobs, be they clicked here or in the spreadsheet, and ends with its workbook."""

import tkinter as tk
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from tkinter import ttk

from xlrnn.book.buttons.table import BUTTONS
from xlrnn.book.live.document import LiveDocument
from xlrnn.book.live.hosts import Host
from xlrnn.book.live.hosts.base import EditFlag
from xlrnn.errors import XlrnnError
from xlrnn.messages import tr
from xlrnn.ui.addin.actions import Click, Reply, failure, prepare, serve, still_working
from xlrnn.ui.addin.press import Press, take_later_presses
from xlrnn.ui.addin.signals import Signals
from xlrnn.ui.addin.worker import READING_SECONDS
from xlrnn.ui.panel.check_page import CheckPage
from xlrnn.ui.panel.link import BookLink
from xlrnn.ui.panel.new_page import NewNetworkPage
from xlrnn.ui.panel.page import Page
from xlrnn.ui.panel.run_page import RunPage
from xlrnn.ui.panel.setup_page import SetupPage
from xlrnn.ui.panel.widgets import em, new_window

_TICK_MS, _LOOK_FOR_BOOK_MS = 8, 1000
_WIDTH, _HEIGHT = 32, 46  # ems
_WITHOUT_SETUP = ("undo", "redo", "new_network", "example")


@dataclass
class RunningJob:
    button: str
    page: Page
    signals: Signals
    progress: object = None  # the latest, until it has been shown


class Panel:
    def __init__(self, first: Press) -> None:
        self._first = first
        self.link = BookLink(first.place)
        self.jobs: deque[RunningJob] = deque()  # the first is running, and the others wait
        self._prepared: LiveDocument | None = None  # only the link's thread touches these two
        self._edited: EditFlag | None = None  # since the last try to prepare
        self.root = root = new_window(f"xlrnn - {first.place.name}")
        root.report_callback_exception = lambda _kind, error, _trace: self.front().complain(error)
        root.protocol("WM_DELETE_WINDOW", self.close)
        self._place_at_the_edge()

        self.tabs = ttk.Notebook(root)
        self.tabs.pack(fill="both", expand=True)
        self.setup_page, self.run_page = SetupPage(self), RunPage(self)
        self.check_page, self.new_page = CheckPage(self), NewNetworkPage(self)
        pages = {
            tr("Set up"): self.setup_page,
            tr("Run"): self.run_page,
            tr("Check"): self.check_page,
            tr("New network"): self.new_page,
        }
        for title, page in pages.items():
            self.tabs.add(page, text=title)
        self.tabs.bind("<<NotebookTabChanged>>", lambda _: self.front().shown())
        root.bind("<Enter>", lambda event: self.prepare() if event.widget is root else None)  # back from the sheet

    def run(self) -> None:
        self.start()
        self.root.mainloop()
        self.finish()

    def start(self) -> None:
        self._pressed(self._first)
        self.root.after_idle(self.link.ask, _warm_up)  # behind what the first page asks for
        self._tick()
        self._look_for_book()

    def finish(self) -> None:
        for timer in self.root.tk.splitlist(self.root.tk.call("after", "info")):
            self.root.tk.call("after", "cancel", timer)
        self.root.destroy()

    def close(self) -> None:
        """A running job is stopped, and still writes its best weights."""
        for job in self.jobs:
            job.signals.receive("stop")
        self.link.ask(lambda host: host.clear_status())
        self.root.quit()

    @property
    def is_occupied(self) -> bool:
        return any(BUTTONS[job.button].long and not job.signals.stopped for job in self.jobs)

    def click(self, button: str) -> None:
        """Start a button's job, with the options on its page. `button` may be "name:choice"."""
        name = button.partition(":")[0]
        if name in ("stop", "pause"):
            for job in self.jobs:
                job.signals.receive(name)
            return
        page = {"check": self.check_page, "new_network": self.new_page}.get(name, self.run_page)
        if self.is_occupied:
            self.front().message.show(still_working().text)
        elif self.setup_page.has_changes and name not in _WITHOUT_SETUP:
            self.setup_page.save(then=button)
        else:
            self._start(button, page)

    def prepare(self) -> None:
        """Between clicks, get ready for the next."""

        def renew(host: Host) -> None:
            if self.jobs or (self._edited and not self._edited.is_raised):
                return
            self._prepared, self._edited = None, host.watch_for_edits()
            if self._edited:
                self._prepared = prepare(host, self._edited)

        if self.front() is self.run_page:
            self._when_idle(renew)

    def _start(self, button: str, page: Page) -> None:
        press = Press.made_here(self._first.file.parent, button, self._first.place)
        job = RunningJob(button.partition(":")[0], page, Signals(press))
        self.tabs.select(page)
        try:
            options = page.options(job.button)
        except XlrnnError as error:
            page.complain(error)
            return

        def work(host: Host) -> Reply:
            prepared, self._prepared, self._edited = self._prepared, None, None
            return serve(press, Click(host, job.signals, "", options, partial(setattr, job, "progress"), prepared))

        self.jobs.append(job)
        page.message.show(tr("Working..."))
        self.link.ask(work, partial(self._finished, button), lambda error: self._finished(button, failure(error)))

    def _finished(self, button: str, reply: Reply) -> None:
        job = self.jobs.popleft()
        if reply.needs_setup:
            job.page.message.show("")
            self._when_idle(lambda host: host.clear_status())
            self.setup_page.ask_before(button)
            return
        job.page.finished(job.button, reply)
        line = reply.text.partition("\n")[0]
        self.link.ask(lambda host: host.show_status(line))
        self.root.after(int(READING_SECONDS * 1000), self._when_idle, lambda host: host.clear_status(line))
        self.prepare()

    def _pressed(self, press: Press) -> None:
        """A click in the spreadsheet."""
        name, _, choice = press.button.partition(":")
        if BUTTONS[name].in_panel:
            self.root.deiconify()
            self.root.lift()
            self._when_idle(lambda host: host.clear_status())  # of the macro's "starting..."
        if name == "set_up":
            self.tabs.select(self.setup_page)
        elif name == "new_network":
            self.new_page.begin(choice)
        elif name == "panel":
            self.tabs.select(self.run_page)
        elif name == "draw":
            self.run_page.draw()
        else:
            self.click(press.button)

    def _tick(self) -> None:
        self.root.after(_TICK_MS, self._tick)
        for press in take_later_presses(self._first, ".press"):
            self._pressed(press)
        if self.jobs and self.jobs[0].progress is not None:
            job = self.jobs[0]
            progress, job.progress = job.progress, None
            job.page.progressed(progress)
        self.link.deliver()
        self.front().update_buttons()

    def _look_for_book(self) -> None:
        self.root.after(_LOOK_FOR_BOOK_MS, self._look_for_book)
        if self.link.idle:
            self.link.ask(lambda host: host.confirm_open(), failed=lambda _: self.close())

    def _when_idle(self, task: Callable[[Host], object]) -> None:
        if not self.jobs:
            self.link.ask(task)

    def front(self) -> Page:
        return self.root.nametowidget(self.tabs.select())

    def _place_at_the_edge(self) -> None:
        """Above the spreadsheet, which usually fills the screen, so that a click on a cell does not hide it."""
        root = self.root
        width, height = em(_WIDTH), min(em(_HEIGHT), root.winfo_screenheight() - em(7))
        top = min(em(11), root.winfo_screenheight() - em(7) - height)  # below the ribbon, if there is room
        root.geometry(f"{width}x{height}+{root.winfo_screenwidth() - width - em(2)}+{top}")
        root.minsize(width, em(30))
        on_top = tk.BooleanVar(root)
        on_top.trace_add("write", lambda *_: root.attributes("-topmost", on_top.get()))
        on_top.set(True)
        bar = ttk.Frame(root)
        bar.pack(side="bottom", fill="x")
        ttk.Checkbutton(bar, text=tr("Keep this window in front"), variable=on_top).pack(side="right", padx=em(0.5))


def _warm_up(_: Host) -> None:
    """So that the first click does not wait for the trainer to load."""
    import xlrnn.sheet.step
    import xlrnn.sheet.train  # noqa: F401
    from xlrnn.optimize.search import load_kernels

    load_kernels()
