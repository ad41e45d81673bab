"""What the panel's pages have in common."""

from collections.abc import Callable, Sequence
from tkinter import ttk
from typing import TYPE_CHECKING, Any, TypeVar

from xlrnn.book.live.hosts import Host
from xlrnn.book.live.patience import patiently
from xlrnn.formula.address import Area
from xlrnn.ui.addin.actions import Reply, failure, still_working
from xlrnn.ui.panel.widgets import MessageArea, em, enable

if TYPE_CHECKING:
    from xlrnn.ui.panel.window import Panel

T = TypeVar("T")


class Page(ttk.Frame):
    def __init__(self, panel: "Panel", message_lines: int) -> None:
        super().__init__(panel.tabs, padding=em(0.6))
        self.panel = panel
        self.buttons: dict[str, ttk.Button] = {}
        self.footer = ttk.Frame(self)
        self.footer.pack(side="bottom", fill="x")
        self.message = MessageArea(self, message_lines)
        self.message.pack(side="bottom", fill="x", pady=em(0.3))

    def shown(self) -> None:
        """The page has come to the front."""

    def options(self, button: str) -> dict[str, Any]:
        """The keywords for the job of one of this page's buttons."""
        return {}

    def progressed(self, progress: object) -> None:
        self.message.show(str(progress))

    def finished(self, button: str, reply: Reply) -> None:
        self.message.show(reply.text, failed=reply.in_dialog and reply.result is None)

    def update_buttons(self) -> None:
        """A job has begun, paused or ended."""
        for name, button in self.buttons.items():
            enable(button, self.is_enabled(name))

    def is_enabled(self, button: str) -> bool:
        return self.panel.is_occupied == (button == "stop")

    def ask(self, task: Callable[[Host], T], then: Callable[[T], object] = lambda _: None) -> None:
        """Have the workbook do something short."""
        if self.panel.is_occupied:
            self.message.show(still_working().text)
        else:
            self.panel.link.ask(task, then, self.complain)

    def complain(self, error: BaseException) -> None:
        self.message.show(failure(error).text, failed=True)

    def go_to(self, areas: Sequence[Area]) -> None:
        self.ask(lambda host: patiently(lambda: host.select(areas), host.title))
