"""The page on which the network learns: its settings, buttons, curves and result."""

import math
import tkinter as tk
from collections.abc import Sequence
from functools import partial
from tkinter import ttk
from typing import TYPE_CHECKING, Any

from xlrnn.book.buttons.table import BUTTONS
from xlrnn.messages import tr
from xlrnn.ui.addin.actions import Reply
from xlrnn.ui.panel.curves import CurveChart
from xlrnn.ui.panel.page import Page
from xlrnn.ui.panel.picture import PictureWindow, Subject
from xlrnn.ui.panel.widgets import Dropdown, NumberBox, button_row, em, enable

if TYPE_CHECKING:
    from xlrnn.sheet.result import Result, ScorePoint, Scores
    from xlrnn.ui.panel.window import Panel

# The options that each job takes from this page.
_TAKES = {
    "train": ("optimizer", "learning_rate", "max_iterations", "weight_decay"),
    "watch": ("optimizer", "learning_rate", "max_iterations", "weight_decay"),
    "step": ("learning_rate", "weight_decay"),
    "loop": ("max_iterations",),
}


class RunPage(Page):
    def __init__(self, panel: "Panel") -> None:
        super().__init__(panel, message_lines=5)
        self._add_settings()
        for names in ("train", "watch", "step", "loop"), ("stop", "pause", "randomize", "draw"):
            self.buttons |= button_row(self, {name: tr(BUTTONS[name].label) for name in names}, self._clicked)
        self.buttons["train"].configure(style="Main.TButton")
        after = {name: tr(BUTTONS[name].label) for name in ("undo", "redo", "report")}
        self.buttons |= button_row(self.footer, {"keep": tr("Keep"), **after}, self._clicked)
        charts = ttk.Frame(self)
        charts.pack(fill="both", expand=True)
        charts.columnconfigure(0, weight=1)
        self.loss_chart, self.accuracy_chart = CurveChart(charts, tr("Loss")), CurveChart(charts, tr("Accuracy"))
        self._points: list[ScorePoint] = []
        self._show_curves([])
        self._runs: list[Result] = []  # for the report
        self._latest: Result | None = None  # unless it has been undone
        self._is_kept = True
        self.picture: PictureWindow | None = None
        self.message.show(tr("Train finds good weights at once. Watch shows one network learning, step by step."))

    def shown(self) -> None:
        self.panel.prepare()

    def options(self, button: str) -> dict[str, Any]:
        if button == "report":
            return {"result": self._latest, "earlier": [run for run in self._runs if run is not self._latest]}
        chosen = {name: self.settings[name].value() for name in _TAKES.get(button, ())}
        if button == "loop":
            chosen = {"max_loops": chosen["max_iterations"]}
        return {name: value for name, value in chosen.items() if value is not None}

    def progressed(self, progress: Any) -> None:
        if isinstance(progress, str):
            self.message.show(progress)
        else:
            self.message.show(tr("Working..."))
            self._show_curves(progress.curve)
            if (picture := self._open_picture()) and self.panel.jobs[0].button != "loop":
                picture.subject = picture.subject._replace(weights=progress.weights)

    def finished(self, button: str, reply: Reply) -> None:
        super().finished(button, reply)
        if button == "report" and reply.result:
            self._runs = []  # the next report takes them from this one
        if reply.result is None or button in ("report", "example"):
            return
        self._latest = None if button in ("undo", "redo") else reply.result
        self._is_kept = self._latest is None
        if button in ("train", "watch", "loop"):
            self._runs.append(reply.result)
        points = self._latest.curve if self._latest else []
        if button == "step" and self._goes_on_from(reply.result.before):
            points = [*self._points, points[-1]._replace(iteration=self._points[-1].iteration + 1)]
        self._show_curves(points)
        if picture := self._open_picture():
            self.ask(Subject.read, partial(setattr, picture, "subject"))

    def is_enabled(self, button: str) -> bool:
        if button == "pause":
            return any(job.button == "watch" for job in self.panel.jobs)
        return super().is_enabled(button) and not (button == "keep" and self._is_kept)

    def update_buttons(self) -> None:
        super().update_buttons()
        is_paused = any(job.button == "watch" and job.signals.paused for job in self.panel.jobs)
        label = tr("Resume") if is_paused else tr("Pause")
        if self.buttons["pause"]["text"] != label:
            self.buttons["pause"]["text"] = label
        enable(self.settings["learning_rate"], self.settings["optimizer"].value() != "lbfgs")

    def draw(self) -> None:
        self.panel.tabs.select(self)
        self.ask(Subject.read, self._show_picture)

    def _add_settings(self) -> None:
        form = ttk.Frame(self)
        form.pack(fill="x", pady=(0, em(0.3)))
        optimizers = {None: tr("Automatic"), "descent": tr("Gradient descent"), "momentum": tr("Momentum")}
        optimizers |= {"rmsprop": "RMSprop", "adam": "Adam", "lbfgs": "L-BFGS"}
        self.settings: dict[str, Dropdown | NumberBox] = {
            "optimizer": Dropdown(form, tr("Optimiser"), optimizers),
            "learning_rate": NumberBox(form, tr("Learning rate"), "0.001 0.003 0.01 0.03 0.1 0.3 1 3 10 100"),
            "max_iterations": NumberBox(form, tr("Iterations"), "10 100 1000 10000 100000"),
            "weight_decay": NumberBox(form, tr("Weight decay"), "0 0.0001 0.001 0.01 0.1"),
        }
        for place, box in enumerate(self.settings.values()):
            row, column = divmod(2 * place, 4)
            ttk.Label(form, text=box.title).grid(row=row, column=column, sticky=tk.W, padx=em(0.3))
            box.grid(row=row, column=column + 1, sticky=tk.EW, pady=em(0.15))
        form.columnconfigure(1, weight=3)
        form.columnconfigure(3, weight=2)

    def _clicked(self, button: str) -> None:
        if button == "keep":
            self._is_kept = True
            self.message.show(tr("The new weights stay in the sheet. Save the workbook when you are ready."))
        elif button == "draw":
            self.draw()
        else:
            self.panel.click(button)

    def _goes_on_from(self, before: "Scores") -> bool:
        """Whether a run began where the curve ends. The sheet's scores and ours differ in their last digits."""
        pairs = zip(self._points[-1].scores, before, strict=True) if self._points else None
        return pairs is not None and all(math.isclose(shown or 0, ours or 0) for shown, ours in pairs)

    def _show_curves(self, points: Sequence["ScorePoint"]) -> None:
        self._points = list(points)

        def line(score: str) -> list[tuple[float, float | None]]:
            return [(point.iteration, getattr(point, score)) for point in points]

        self.loss_chart.show(line("loss"), line("test_loss"))
        accuracies = [score for _, score in line("accuracy") + line("test_accuracy") if score is not None]
        is_share = not any(score < 0 or score > 1 for score in accuracies)
        self.accuracy_chart.show(line("accuracy"), line("test_accuracy"), percent=is_share)
        charts = self.loss_chart, self.accuracy_chart
        wanted = [chart for chart in charts if any(chart.lines)] or charts
        for row, chart in enumerate(charts):
            chart.master.rowconfigure(row, weight=1 if chart in wanted else 0)
            if chart in wanted:
                chart.grid(row=row, column=0, sticky=tk.NSEW, pady=(em(0.3), 0))
            else:
                chart.grid_remove()

    def _open_picture(self) -> PictureWindow | None:
        return self.picture if self.picture and self.picture.winfo_exists() else None

    def _show_picture(self, subject: Subject) -> None:
        self.picture = self._open_picture() or PictureWindow(self, subject, self.complain)
        self.picture.subject = subject
        self.picture.deiconify()
        self.picture.lift()
