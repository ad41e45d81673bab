"""The page that builds a network from a table."""

import tkinter as tk
from functools import partial
from tkinter import ttk
from typing import TYPE_CHECKING, Any

from xlrnn.book.buttons.table import NETWORK_TASKS
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, column_letters
from xlrnn.messages import tr
from xlrnn.ui.panel.cells_row import CellsRow, selected_areas
from xlrnn.ui.panel.page import Page
from xlrnn.ui.panel.widgets import Dropdown, NumberBox, add_to_form, button_row, em, enable, paragraph

if TYPE_CHECKING:
    from xlrnn.ui.panel.window import Panel


class NewNetworkPage(Page):
    def __init__(self, panel: "Panel") -> None:
        super().__init__(panel, message_lines=8)
        self.message.pack_configure(fill="both", expand=True)
        self._task = tk.StringVar(self, "classify")
        for task, label in NETWORK_TASKS.items():
            ttk.Radiobutton(self, text=tr(label), value=task, variable=self._task).pack(fill="x", before=self.message)
        form = ttk.Frame(self)
        form.pack(fill="x", pady=em(0.5), before=self.message)

        self._areas: dict[str, list[Area]] = {}
        self.rows = {}
        for name, title in ("table", tr("Table")), ("column", tr("Column to predict")):
            take, clear = partial(self._take, name), partial(self._show, name, [])
            self.rows[name] = CellsRow(form, title, go_to=self.go_to, take=take, clear=clear)
            self._show(name, [])
        hint = paragraph(form, tr("One cell stands for the table around it, or for its column."), "Hint.TLabel")
        hint.grid(columnspan=3, sticky=tk.EW, pady=(0, em(0.5)))

        types = {None: tr("Automatic"), "mlp": tr("Multilayer perceptron"), "rnn": "RNN", "gru": "GRU", "lstm": "LSTM"}
        types["conv"] = tr("Convolutional network")
        self.network: dict[str, Dropdown | NumberBox] = {
            "cell": Dropdown(form, tr("Type"), types),
            "hidden": NumberBox(form, tr("Units in a layer"), "2 4 8 16 32 64"),
            "layers": Dropdown(form, tr("Hidden layers"), {count: str(count) for count in (1, 2, 3)}),
        }
        self._horizon = NumberBox(form, tr("Steps ahead"), "1 4 7 12 24")
        for box in *self.network.values(), self._horizon:
            add_to_form(box, box.title)
        actions = ttk.Frame(self)
        actions.pack(fill="x", before=self.message)
        self.buttons = button_row(actions, {"new_network": tr("Build"), "stop": tr("Stop")}, panel.click)
        self.buttons["new_network"].configure(style="Main.TButton", command=self._build)
        self.message.show(tr("The network and its results go on new sheets. Your table is not changed."))

    def begin(self, task: str) -> None:
        """From the spreadsheet's button, with the cells that are selected there."""
        self._task.set(task or "classify")
        self._areas["table"] = []
        self.panel.tabs.select(self)
        self.shown()

    def shown(self) -> None:
        if not self._areas["table"]:
            self._take("table")

    def options(self, button: str) -> dict[str, Any]:
        table, column = self._areas["table"], self._areas["column"]
        how = tr("Select it in the sheet, then press Use selection")
        if len(table) != 1:
            raise BadInput(tr("Table"), tr("it must be one block of cells"), how)
        if column and (len(column) > 1 or column[0].shape[1] > 1 or column[0].sheet != table[0].sheet):
            raise BadInput(tr("Column to predict"), tr("it must be one column of the table"), how)
        letter = "$" + column_letters(column[0].left) if column else None  # a bare letter could be a heading
        if self._task.get() == "forecast":
            return {"table": table[0], "column": letter, "horizon": self._horizon.value()}
        return {"table": table[0], "target": letter} | {name: box.value() for name, box in self.network.items()}

    def update_buttons(self) -> None:
        forecasting = self._task.get() == "forecast"
        for box in self.network.values():
            enable(box, not forecasting)
        enable(self._horizon, forecasting)
        super().update_buttons()

    def _build(self) -> None:
        self.panel.click(f"new_network:{self._task.get()}")

    def _take(self, name: str) -> None:
        self.ask(selected_areas, partial(self._show, name))

    def _show(self, name: str, areas: list[Area]) -> None:
        self._areas[name] = areas
        self.rows[name].show(areas, str, tr("none") if name == "table" else tr("Automatic"))
