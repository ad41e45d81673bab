"""The page that shows which cells play which role, and changes that."""

import re
import tkinter as tk
from dataclasses import replace
from functools import partial
from tkinter import ttk
from typing import TYPE_CHECKING

from xlrnn.book.live.hosts import Host
from xlrnn.errors import BadInput
from xlrnn.messages import tr
from xlrnn.ui.panel.cells_row import CellsRow, selected_areas
from xlrnn.ui.panel.draft import CASE_ROLES, ROLES, Draft, read_snapshot
from xlrnn.ui.panel.page import Page
from xlrnn.ui.panel.widgets import NumberBox, Scrolled, add_to_form, button_row, em, paragraph

if TYPE_CHECKING:
    from xlrnn.ui.panel.window import Panel


class SetupPage(Page):
    def __init__(self, panel: "Panel") -> None:
        super().__init__(panel, message_lines=4)
        self.draft: Draft | None = None
        self._edited = False
        self._waiting_button: str | None = None  # to be clicked once the setup is saved, unless the page is left
        self.bind("<Unmap>", lambda _: setattr(self, "_waiting_button", None))
        self.buttons = button_row(
            self.footer, {"save": tr("Use this setup"), "revert": tr("Discard changes")}, self._clicked
        )
        self.buttons["save"].configure(style="Main.TButton")
        self._scrolled = scrolled = Scrolled(self)
        scrolled.pack(fill="both", expand=True)
        self._form = scrolled.inside
        self.rows: dict[str, CellsRow] = {}

        self._add_roles("weights", "loss")
        self._maximize = tk.BooleanVar(self)
        add_to_form(ttk.Checkbutton(self._form, text=tr("Make it large, not small"), variable=self._maximize))
        self._add_roles("accuracy")
        self._goal = NumberBox(self._form, tr("Goal"), "100% 95% 90%")
        add_to_form(self._goal, self._goal.title)
        self._add_roles("learning_rate")
        self._add_heading(tr("Test data: shown, and never learnt from"))
        self._add_roles("test_loss", "test_accuracy")
        self._add_heading(tr("Cases: where the sheet computes one at a time"))
        self._numbers = {name: tk.StringVar(self) for name in CASE_ROLES}
        for name, typed in self._numbers.items():
            self._add_roles(name)
            add_to_form(ttk.Entry(self._form, textvariable=typed, width=1), note=tr("or as 1..150"))
        self._add_roles("into")
        self._add_heading(tr("Loop: your own formulas update the weights"))
        self._add_roles("copy", "paste", "loop_accuracy")

    @property
    def has_changes(self) -> bool:
        return self.draft is not None and (self._edited or self._typed() != self._typed_at_first)

    def shown(self) -> None:
        if not self.has_changes:
            self._read()

    def ask_before(self, button: str) -> None:
        """The button needs a setup, which the workbook lacks."""
        self._waiting_button = button
        self.panel.tabs.select(self)

    def save(self, then: str | None) -> None:
        assert self.draft
        self.panel.tabs.select(self)
        goal = self._goal.value()
        is_given = goal is not None
        if self._goal.get() == _goal_text(self.draft):  # a stored 1 looks like 100%, but may be one error
            goal, is_given = self.draft.goal, self.draft.goal_is_given
        elif goal == 1 and self._goal.get().strip().endswith(("%", "％")):
            goal = None  # 100% of a count of errors is not 1
        numbers = {name: _numbers(name, typed.get()) for name, typed in self._numbers.items() if typed.get().strip()}
        draft = replace(self.draft, numbers=numbers, goal=goal, goal_is_given=is_given, maximize=self._maximize.get())

        def saved(_: None) -> None:
            self.draft, self._waiting_button = None, None
            self.panel.tabs.select(self.panel.run_page)
            self.panel.run_page.message.show(tr("The setup is saved in the workbook. Press Train or Watch."))
            if then:
                self.panel.click(then)

        self.ask(draft.save, saved)

    def is_enabled(self, button: str) -> bool:
        return self.draft is not None if button == "save" else self.has_changes

    def _typed(self) -> list[object]:
        return [self._maximize.get(), self._goal.get(), *(typed.get() for typed in self._numbers.values())]

    def _clicked(self, button: str) -> None:
        if button == "save":
            self.save(then=self._waiting_button)
        else:
            self._read()

    def _read(self) -> None:
        self.message.show(tr("Reading the workbook..."))
        self.ask(Draft.read, self._begin)

    def _begin(self, draft: Draft) -> None:
        self._maximize.set(draft.maximize)
        self._goal.set(_goal_text(draft))
        for name, typed in self._numbers.items():
            numbers = draft.numbers.get(name)
            typed.set(f"{numbers[0]}..{numbers[-1]}" if numbers else "")
        self._typed_at_first = self._typed()
        self._show(draft, edited=False)
        if self._waiting_button == "loop":
            self.after(100, self._scrolled.scroll_to_end)  # once the rows have their heights

    def _show(self, draft: Draft, edited: bool = True) -> None:
        self.draft, self._edited = draft, edited
        for name, row in self.rows.items():
            row.show(draft.areas.get(name, []), draft.describe, tr("none"))
        self.message.show(self._advice(draft))

    def _advice(self, draft: Draft) -> str:
        how = tr("To change a role, select cells in the sheet and press its Use selection.")
        if self._waiting_button == "loop" and not draft.areas["paste"]:
            return tr("Loop needs the updated weights to copy, and the place to paste them.") + "\n" + how
        if draft.saved.constraints or draft.saved.non_negative:
            return tr("This is Solver's saved model. If you change it here, its constraints no longer apply.")
        if self._edited:
            return tr("When all is right, press Use this setup.")
        if draft.is_guess:
            return tr("This is a guess. Click an address to see its cells.") + "\n" + how
        return how

    def _take(self, name: str, adding: bool = False) -> None:
        draft = self.draft
        if draft is None:
            return
        if name in self._numbers:
            self._numbers[name].set("")

        def with_selection(host: Host) -> Draft:
            areas = selected_areas(host)
            kept = draft.areas[name] if adding else []
            return replace(draft, snapshot=read_snapshot(host)).with_cells(name, kept + areas)

        self.ask(with_selection, lambda taken: self._show(self._with_role_of(taken, name)))

    def _with_role_of(self, taken: Draft, name: str) -> Draft:
        """Other roles may have changed while the workbook was being read."""
        return replace(taken, areas=(self.draft or taken).areas | {name: taken.areas[name]})

    def _clear(self, name: str) -> None:
        if self.draft:
            self._show(self.draft.with_cells(name, []))

    def _add_roles(self, *names: str) -> None:
        for name in names:
            take, clear = partial(self._take, name), partial(self._clear, name)
            add = partial(self._take, name, adding=True) if ROLES[name].takes == "blocks" else None
            self.rows[name] = CellsRow(
                self._form, tr(ROLES[name].title), go_to=self.go_to, take=take, clear=clear, add=add
            )
            self.rows[name].show([], str, "")

    def _add_heading(self, text: str) -> None:
        paragraph(self._form, text, "Heading.TLabel").grid(columnspan=3, sticky=tk.EW, pady=(em(0.6), 0))


def _goal_text(draft: Draft) -> str:
    if draft.goal is None:
        return "100%" if draft.goal_is_given else tr("Automatic")
    return f"{100 * draft.goal:.15g}%" if 0 < draft.goal <= 1 else f"{draft.goal:.15g}"


def _numbers(role: str, typed: str) -> range:
    ends = re.fullmatch(r"(\d+)\D+(\d+)", typed.strip())
    if not ends or int(ends[1]) > int(ends[2]):
        cause = tr("{typed!r} is not a first and a last number", typed=typed)
        raise BadInput(tr(ROLES[role].title), cause, tr("Type them as in 1..150"))
    return range(int(ends[1]), int(ends[2]) + 1)
