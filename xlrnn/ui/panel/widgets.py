"""The panel's look, and the parts that its pages share. Sizes are in ems, so that they follow the screen's density."""

import ctypes
import re
import sys
import tkinter as tk
from collections.abc import Callable, Mapping
from functools import partial
from tkinter import font, ttk
from typing import Any

from xlrnn.errors import BadInput
from xlrnn.formula.spelling import read_number
from xlrnn.messages import language, tr

BLUE, ORANGE, RED, GREY, RULE = "#1f5fbf", "#d9730d", "#b3261e", "#5f6368", "#dadce0"
_JAPANESE_FONTS = ("Yu Gothic UI", "Meiryo UI", "Hiragino Sans", "Noto Sans CJK JP")  # Tk's own choice may be Chinese
# What stays together on a line: a word or number, or one Japanese character, with its brackets and punctuation.
_UNBROKEN = re.compile(r"[「（]*(?:[!-~]{1,30}|.)[」）、。ーァィゥェォッャュョっゃゅょ]* *")


def new_window(title: str) -> tk.Tk:
    if sys.platform == "win32":
        ctypes.windll.shcore.SetProcessDpiAwareness(1)  # or Windows would enlarge a picture of the window
    root = tk.Tk(className="xlrnn")
    root.title(title)
    plain = font.nametofont("TkDefaultFont")
    families = [family for family in _JAPANESE_FONTS if family in font.families()]
    for name in "TkDefaultFont", "TkTextFont", "TkMenuFont", "TkHeadingFont":
        if language() == "ja" and families:
            font.nametofont(name).configure(family=families[0])
    font.nametofont("TkHeadingFont").configure(weight="bold", size=plain.cget("size"))
    style = ttk.Style()
    if style.theme_use() == "default":  # Linux, which has no native theme
        style.theme_use("clam")
        for kind in ".", "TFrame", "TLabel", "TCheckbutton", "TRadiobutton", "TNotebook":
            style.configure(kind, background="#f6f6f6")
        style.configure(".", arrowsize=em(1), indicatorsize=em(0.9))
        style.configure("TButton", padding=em(0.25))
        style.map("TCombobox", fieldbackground=[("disabled", RULE), ("readonly", "white")])
    style.configure("TNotebook.Tab", padding=(em(0.6), em(0.15)))
    style.configure("Heading.TLabel", font="TkHeadingFont")
    style.configure("Hint.TLabel", foreground=GREY)
    style.configure("Link.TLabel", foreground=BLUE)
    style.configure("Main.TButton", font="TkHeadingFont")
    return root


def em(count: float) -> int:
    return round(count * font.nametofont("TkDefaultFont").measure("00") * 0.9)


def wrapped(text: str, width: int, font_name: str = "TkDefaultFont") -> str:
    """Tk breaks lines either only at spaces, which Japanese lacks, or even inside a number."""
    measure = font.nametofont(font_name).measure
    lines = []
    for sentence in text.splitlines():
        lines.append("")
        for piece in _UNBROKEN.findall(sentence):
            if lines[-1] and measure(lines[-1] + piece.rstrip()) > max(width, em(8)):
                lines.append("")
            lines[-1] += piece
    return "\n".join(lines)


def enable(widget: ttk.Widget, enabled: object) -> None:
    widget.state(["!disabled" if enabled else "disabled"])


def paragraph(
    parent: tk.Misc, text: str, style: str = "TLabel", command: Callable[[], object] | None = None
) -> ttk.Label:
    """A label that wraps to the width that it is given. With a command, it can be clicked."""
    label = ttk.Label(parent, text=text, style=style, width=1)
    font_name = "TkHeadingFont" if style == "Heading.TLabel" else "TkDefaultFont"
    label.bind("<Configure>", lambda event: label.configure(text=wrapped(text, event.width - em(0.4), font_name)))
    if command:
        label.configure(cursor="hand2", takefocus=True)
        for event in "<Button-1>", "<Return>":
            label.bind(event, lambda _: command())
    return label


def button_row(parent: tk.Misc, buttons: Mapping[str, str], command: Callable[[str], object]) -> dict[str, ttk.Button]:
    """Buttons of equal width. `buttons` has the label of each name that `command` may be given."""
    row = ttk.Frame(parent)
    row.pack(fill="x", pady=em(0.15))
    made = {}
    for column, (name, label) in enumerate(buttons.items()):
        made[name] = ttk.Button(row, text=label, width=1, command=partial(command, name))
        made[name].grid(row=0, column=column, sticky="ew", padx=em(0.1))
        row.columnconfigure(column, weight=1, uniform="buttons")
    return made


def add_to_form(widget: ttk.Widget, title: str = "", note: str = "") -> None:
    """In the next row of its parent's grid, between the two texts."""
    form, row = widget.master, widget.master.grid_size()[1]
    ttk.Label(form, text=title).grid(row=row, column=0, sticky=tk.W, padx=(0, em(0.5)))
    ttk.Label(form, text=note, style="Hint.TLabel").grid(row=row, column=2, sticky=tk.W)
    widget.grid(row=row, column=1, sticky=tk.EW, padx=(0, em(0.5)), pady=em(0.1))


class Dropdown(ttk.Combobox):
    """One of some values, each shown by its label. The first is chosen at the start."""

    def __init__(self, parent: tk.Misc, title: str, labels: Mapping[Any, str]) -> None:
        super().__init__(parent, values=list(labels.values()), state="readonly", width=1)
        self.title, self._keys = title, list(labels)
        self.current(0)

    def value(self) -> object:
        return self._keys[self.current()]


class NumberBox(ttk.Combobox):
    """A number, typed or picked from some usual ones; or none, which leaves the choice to xlrnn."""

    def __init__(self, parent: tk.Misc, title: str, usual: str) -> None:
        super().__init__(parent, values=[tr("Automatic"), *usual.split()], width=1)
        self.title = title
        self.current(0)

    def value(self) -> float | None:
        typed = self.get().strip()
        if typed in ("", tr("Automatic")) or self.instate(["disabled"]):
            return None
        number = read_number(typed, ".")
        if number is None:
            raise BadInput(self.title, tr("{typed!r} is not a number", typed=typed), tr("Choose one from the list"))
        return int(number) if number.is_integer() else number


class Scrolled(ttk.Frame):
    """What is put in `inside` scrolls, once it is too tall."""

    def __init__(self, parent: tk.Misc) -> None:
        super().__init__(parent)
        self._view = tk.Canvas(self, highlightthickness=0, width=1, height=1, yscrollincrement=em(2))
        self._view.configure(background=ttk.Style().lookup("TFrame", "background"))
        self._bar = ttk.Scrollbar(self, command=self._view.yview)
        self._view.configure(yscrollcommand=self._bar.set)
        self._view.pack(side="left", fill="both", expand=True)
        self.inside = ttk.Frame(self._view)
        self._item = self._view.create_window(0, 0, window=self.inside, anchor="nw")
        for widget in self._view, self.inside:
            widget.bind("<Configure>", self._fit)
        for event in "<MouseWheel>", "<Button-4>", "<Button-5>":
            self.winfo_toplevel().bind(event, self._roll, add=True)

    def scroll_to_end(self) -> None:
        self._view.yview_moveto(1)

    def _fit(self, _: object) -> None:
        width, height, needed = self._view.winfo_width(), self._view.winfo_height(), self.inside.winfo_reqheight()
        self._view.itemconfigure(self._item, width=width)
        self._view.configure(scrollregion=(0, 0, width, max(height, needed)))
        if needed > height:
            self._bar.pack(side="right", fill="y", before=self._view)
        else:
            self._bar.pack_forget()

    def _roll(self, event: tk.Event) -> None:
        if str(event.widget).startswith(str(self)):
            self._view.yview_scroll(-1 if event.delta > 0 or event.num == 4 else 1, "units")


class MessageArea(ttk.Frame):
    """A result or a complaint, which can be copied."""

    def __init__(self, parent: tk.Misc, lines: int) -> None:
        super().__init__(parent)
        self.text = ""
        self._box = tk.Text(self, height=lines, width=1, font="TkDefaultFont", state="disabled", relief="flat")
        self._box.configure(background="white", padx=em(0.4), pady=em(0.3), highlightbackground=RULE)
        bar = ttk.Scrollbar(self, command=self._box.yview)
        self._box.configure(yscrollcommand=bar.set)
        bar.pack(side="right", fill="y")
        self._box.pack(fill="both", expand=True)
        self._box.bind("<Configure>", lambda _: self._fill())

    def show(self, text: str, failed: bool = False) -> None:
        self.text = text
        self._box.configure(foreground=RED if failed else "black")
        self._fill()

    def _fill(self) -> None:
        self._box.configure(state="normal")
        self._box.replace("1.0", "end", wrapped(self.text, self._box.winfo_width() - em(1.3)))
        self._box.configure(state="disabled")
