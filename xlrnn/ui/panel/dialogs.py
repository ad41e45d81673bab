"""The windows that the Start menu needs, where there is no terminal."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from pathlib import Path
from tkinter import filedialog, messagebox, ttk

import xlwings

from xlrnn.book.live.opening import open_live
from xlrnn.examples import EXAMPLES
from xlrnn.messages import tr
from xlrnn.ui.addin.actions import write_example
from xlrnn.ui.panel.link import join_com
from xlrnn.ui.panel.widgets import MessageArea, em, new_window


def choose_workbook() -> xlwings.Book | None:
    """Opens it. An example's macros are on, so that the buttons on its sheets work."""
    root = new_window("xlrnn")
    chosen: list[tuple[str | Path, bool]] = []

    def choose(find: Callable[[], str | Path | tuple[()]], with_macros: bool) -> None:
        if path := find():
            chosen.append((path, with_macros))
            root.destroy()

    page = ttk.Frame(root, padding=em(1))
    page.pack(fill="both", expand=True)
    kinds = [(tr("Workbooks"), ".xlsx .xlsm .xlsb .xls .ods")]
    browse = partial(choose, partial(filedialog.askopenfilename, filetypes=kinds), with_macros=False)
    ttk.Button(page, text=tr("Open a workbook..."), style="Main.TButton", command=browse).pack(fill="x")
    ttk.Label(page, text=tr("Examples"), style="Heading.TLabel").pack(fill="x", pady=(em(1), em(0.3)))
    for name, example in EXAMPLES.items():
        write = partial(choose, partial(write_example, name), with_macros=True)
        ttk.Button(page, text=tr(example.title), command=write).pack(fill="x")
    root.mainloop()
    return open_live(*chosen[0]) if chosen else None


def show_complaint(text: str) -> None:
    root = new_window("xlrnn")
    root.withdraw()
    messagebox.showerror("xlrnn", text)
    root.destroy()


def show_report(work: Callable[[Callable[[str], object]], bool]) -> bool:
    """Run `work`, and show each line that it says. Returns its answer, once the window is closed."""
    root = new_window(tr("xlrnn's self-test"))
    root.geometry(f"{em(56)}x{em(34)}")
    lines: list[str] = []

    def copy() -> None:
        root.clipboard_clear()
        root.clipboard_append("\n".join(lines))

    page = ttk.Frame(root, padding=em(0.6))
    page.pack(fill="both", expand=True)
    ttk.Button(page, text=tr("Copy the report"), command=copy).pack(side="bottom", anchor="e", pady=(em(0.5), 0))
    area = MessageArea(page, 1)
    area.pack(fill="both", expand=True)
    with ThreadPoolExecutor(1, initializer=join_com) as thread:
        running = thread.submit(copy_context().run, work, lines.append)

        def follow() -> None:
            done = running.done()
            text = "\n".join(lines if done else [*lines, tr("Working...")])
            if text != area.text:
                area.show(text)
            if not done:
                root.after(200, follow)

        follow()
        root.mainloop()
    return running.result()
