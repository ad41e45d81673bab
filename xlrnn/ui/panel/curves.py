"""A learning curve, drawn on Tk's canvas, which is quick enough to follow a run."""

import math
import tkinter as tk
from collections.abc import Callable, Sequence
from itertools import chain

from xlrnn.messages import tr_in
from xlrnn.sheet.result import percentage
from xlrnn.ui.panel.widgets import BLUE, GREY, ORANGE, RULE, em

Line = Sequence[tuple[float, float | None]]  # iteration and score

_MOST_POINTS = 400
_LOGARITHMIC_FROM = 100  # the ratio of the largest score to the smallest


class CurveChart(tk.Canvas):
    def __init__(self, parent: tk.Misc, title: str) -> None:
        super().__init__(parent, background="white", highlightthickness=1, highlightbackground=RULE, height=1)
        self._title = title
        self.lines: list[list[tuple[float, float]]] = [[], []]
        self._percent = False
        self.bind("<Configure>", lambda _: self._draw())

    def show(self, training: Line, test: Line, percent: bool = False) -> None:
        self.lines, self._percent = [_drawable(training), _drawable(test)], percent
        self._draw()

    def _draw(self) -> None:
        self.delete("all")
        self.create_text(em(0.5), em(0.9), text=self._title, anchor="w", font="TkHeadingFont")
        points = list(chain(*self.lines))
        if not points:
            return
        self._draw_legend()
        left, right, top, bottom = em(4.5), self.winfo_width() - em(1), em(2.2), self.winfo_height() - em(1.6)
        last = max(max(x for x, _ in points), 1)
        low, high = min(y for _, y in points), max(y for _, y in points)
        if self._percent:
            low, high = 0.0, 1.0
        scale: Callable[[float], float] = math.log if 0 < low * _LOGARITHMIC_FROM < high else float
        span = scale(high) - scale(low)

        def height(score: float) -> float:
            return bottom - (bottom - top) * ((scale(score) - scale(low)) / span if span else 0.5)

        middle = (low + high) / 2 if scale is float else math.sqrt(low) * math.sqrt(high)
        for score in {low, middle, high}:
            self.create_line(left, height(score), right, height(score), fill=RULE)
            self.create_text(left - em(0.3), height(score), text=self._number(score, 3), anchor="e", fill=GREY)
        self.create_text(left, bottom + em(0.1), text="0", anchor="n", fill=GREY)
        self.create_text(right, bottom + em(0.1), text=f"{last:,.0f}", anchor="ne", fill=GREY)
        for line, colour in zip(self.lines, (BLUE, ORANGE), strict=True):
            places = [(left + (right - left) * x / last, height(y)) for x, y in line]
            if len(places) > 1:
                self.create_line(places, fill=colour, width=max(2, em(0.14)))
            for x, y in places[-1:]:
                self.create_oval(x - em(0.2), y - em(0.2), x + em(0.2), y + em(0.2), fill=colour, outline=colour)

    def _draw_legend(self) -> None:
        edge = self.winfo_width()
        names = tr_in("curve", "training"), tr_in("curve", "test")
        for line, colour, name in reversed(list(zip(self.lines, (BLUE, ORANGE), names, strict=True))):
            if line:
                text = f"{name} {self._number(line[-1][1], 4)}"
                edge = self.bbox(self.create_text(edge - em(1), em(0.9), text=text, anchor="e", fill=colour))[0]

    def _number(self, score: float, digits: int) -> str:
        return percentage(score) if self._percent else f"{score:.{digits}g}"


def _drawable(line: Line) -> list[tuple[float, float]]:
    finite = [(x, y) for x, y in line if y is not None and math.isfinite(y)]
    return finite[: -1 : 1 + len(finite) // _MOST_POINTS] + finite[-1:]
