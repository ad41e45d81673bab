"""What a run of Train, Watch, Step or Loop came to."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from xlrnn.formula.address import Cell
from xlrnn.messages import tr
from xlrnn.optimize.settings import Goal, OptimizerName, Reason
from xlrnn.sheet.setup.roles import Setup
from xlrnn.sheet.setup.verdict_words import counted

Counted = Literal["iterations", "loops", "steps"]


class Scores(NamedTuple):
    """As their cells show them: None where there is no such cell, and NaN for an error value."""

    loss: float | None = None
    accuracy: float | None = None
    test_loss: float | None = None
    test_accuracy: float | None = None

    @classmethod
    def of(cls, setup: Setup, values: Mapping[Cell, object]) -> "Scores":
        verdicts = {cell: counted(values.get(cell)) for cell in (setup.accuracy, setup.test_accuracy) if cell}
        numbers = {
            cell: float(value) for cell, value in {**values, **verdicts}.items() if isinstance(value, float | bool)
        }
        return cls(*(numbers.get(cell, math.nan) if cell else None for cell in setup.score_cells))


class ScorePoint(NamedTuple):
    """A point of the learning curve, in the order of the curve's columns."""

    iteration: int
    loss: float | None = None
    accuracy: float | None = None
    test_loss: float | None = None
    test_accuracy: float | None = None

    @property
    def scores(self) -> Scores:
        return Scores(*self[1:])


@dataclass
class Seconds:
    read: float = 0.0
    compile: float = 0.0
    train: float = 0.0
    write: float = 0.0


class Stopwatch:
    def __init__(self) -> None:
        self.seconds, self._last = Seconds(), time.perf_counter()

    def lap(self, stage: Literal["read", "compile", "train", "write"]) -> None:
        before, self._last = self._last, time.perf_counter()
        setattr(self.seconds, stage, getattr(self.seconds, stage) + self._last - before)


@dataclass(frozen=True)
class Result:
    reason: Reason
    reached: bool  # the goal; or, where there is none, the end of what training can do
    iterations: int  # for Loop, loops
    accuracy: float | None = None  # as its cell shows it
    accuracy_cell: Cell | None = None
    goal: float | None = None
    loss: float | None = None
    loss_cell: Cell | None = None
    test_accuracy: float | None = None
    test_accuracy_cell: Cell | None = None
    test_loss: float | None = None
    test_loss_cell: Cell | None = None
    optimizer: OptimizerName | None = None
    learning_rate: float | None = None  # where one rate served throughout
    weight_decay: float | None = None
    seconds: Seconds = field(default_factory=Seconds)
    output: Path | None = None  # None for a live workbook
    report: str | None = None  # the name of the report sheet
    wrong_cases: list[Cell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    weights: dict[Cell, float] = field(default_factory=dict, repr=False)
    before: Scores = field(default=Scores(), repr=False)
    curve: list[ScorePoint] = field(default_factory=list, repr=False)
    setup: Setup = field(default_factory=Setup, repr=False)
    text: str = field(default="", repr=False)  # all of it in words

    @property
    def scores(self) -> Scores:
        return Scores(self.loss, self.accuracy, self.test_loss, self.test_accuracy)

    def __str__(self) -> str:
        return self.text


def percentage(share: float) -> str:
    """One wrong case in 60,000 is never rounded up to 100%."""
    falls_short = Goal(1.0).shortfall(share) > 0
    return f"{100 * (min(share, 0.9999) if falls_short else share):.4g}%"


def scores_in_words(
    loss: float | None,
    accuracy: float | None,
    goal: float | None,
    test_loss: float | None = None,
    test_accuracy: float | None = None,
) -> str:
    def shown(score: float) -> str:
        return percentage(score) if goal == 1 else f"{score:.6g}"

    loss, accuracy, test_loss, test_accuracy = map(finite, (loss, accuracy, test_loss, test_accuracy))
    words = []
    if accuracy is not None:
        if goal in (1, None):
            words.append(tr("accuracy {shown}", shown=shown(accuracy)))
        else:
            words.append(tr("accuracy {shown} (goal {goal:g})", shown=shown(accuracy), goal=goal))
    if loss is not None:
        words.append(tr("loss {loss:.6g}", loss=loss))
    if test_accuracy is not None:
        words.append(tr("test accuracy {shown}", shown=shown(test_accuracy)))
    if test_loss is not None:
        words.append(tr("test loss {loss:.6g}", loss=test_loss))
    return tr(", ").join(words)


def finite(score: float | None) -> float | None:
    return float(score) if score is not None and math.isfinite(score) else None
