"""Check's findings as a list, in which a click goes to the cells."""

from functools import partial
from tkinter import ttk
from typing import TYPE_CHECKING

from xlrnn.formula.blocks import blocks
from xlrnn.messages import tr
from xlrnn.ui.addin.actions import Reply
from xlrnn.ui.panel.page import Page
from xlrnn.ui.panel.widgets import Scrolled, button_row, em, paragraph

if TYPE_CHECKING:
    from xlrnn.ui.panel.window import Panel

_MOST_FINDINGS = 50


class CheckPage(Page):
    def __init__(self, panel: "Panel") -> None:
        super().__init__(panel, message_lines=5)
        self.buttons = button_row(self, {"check": tr("Check"), "stop": tr("Stop")}, panel.click)
        self.buttons["check"].configure(style="Main.TButton")
        self._list = Scrolled(self)
        self._list.pack(fill="both", expand=True)
        self.message.show(tr("Look for mistakes in the network's formulas."))

    def finished(self, button: str, reply: Reply) -> None:
        for old in self._list.inside.winfo_children():
            old.destroy()
        if reply.result is None:
            super().finished(button, reply)
            return
        findings, inside = reply.result.findings, self._list.inside
        headline, _, rest = reply.text.partition("\n")
        paragraph(inside, headline, "Heading.TLabel").pack(fill="x", pady=(em(0.5), 0))
        for finding in findings[:_MOST_FINDINGS]:
            go = partial(self.go_to, blocks(finding.cells))
            ttk.Separator(inside).pack(fill="x", pady=em(0.5))
            paragraph(inside, finding.where, "Link.TLabel", go).pack(fill="x")
            paragraph(inside, finding.message, command=go).pack(fill="x")
        hint = tr("Click a finding to go to its cells.")
        self.message.show("\n".join([hint, *reply.result.notes]) if findings else rest)
