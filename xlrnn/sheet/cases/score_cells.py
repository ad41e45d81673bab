"""The cells that score one case. Its accuracy may be a verdict, such as ○ or ×, which counts as 1 or 0."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlrnn.autodiff.quantity import Quantity
from xlrnn.formula.address import Cell
from xlrnn.formula.evaluator import Evaluator
from xlrnn.messages import tr
from xlrnn.sheet.problem.compiled import accuracy_of, number_of
from xlrnn.sheet.setup.verdict_words import counted

Means = tuple[float | None, float | None]  # of the loss and of the accuracy


class ScoreCells(NamedTuple):
    loss: Cell | None
    accuracy: Cell | None

    @property
    def roles(self) -> dict[Cell, str]:
        """What to call each in a complaint. The cell that is trained on comes first."""
        return {cell: role for cell, role in ((self.loss, tr("the loss")), (self.accuracy, tr("the accuracy"))) if cell}

    @property
    def cells(self) -> list[Cell]:
        return list(dict.fromkeys(filter(None, self)))

    def numbers(self, evaluator: Evaluator) -> list[Quantity]:
        """Or the reason why one has none."""
        return [
            (accuracy_of if cell == self.accuracy else number_of)(evaluator, cell, role)
            for cell, role in self.roles.items()
        ]

    def shown(self, values: Sequence[object]) -> list[float]:
        """From the plain values of `cells`. NaN stands for any that is no score."""
        scores = [*values[:-1], counted(values[-1])] if self.accuracy else values
        return [float(score) if isinstance(score, float | bool) else math.nan for score in scores]

    def means(self, scores: np.ndarray) -> Means:
        """From [case, cell]."""
        means = scores.mean(axis=0).tolist()
        return means[0] if self.loss else None, means[-1] if self.accuracy else None
