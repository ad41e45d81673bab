"""How good the answers are, beside what a trivial rule achieves."""

import math
from typing import NamedTuple

import numpy as np


class Score(NamedTuple):
    """Accuracy for classes, root mean squared error for numbers."""

    model: float
    baseline: float
    size: int
    verdict: str  # "better", "unsure" or "no better"


def score(predicted: np.ndarray, trivial: np.ndarray, actual: np.ndarray, classes: bool) -> Score:
    ours, theirs = (
        (guess != actual).astype(float) if classes else (guess - actual) ** 2 for guess in (predicted, trivial)
    )
    gains = theirs - ours
    # A paired test: is the gain more than two standard errors?
    sure = len(gains) > 2 and gains.mean() > 2 * gains.std() / math.sqrt(len(gains) - 1)
    verdict = "no better" if gains.mean() <= 0 else "better" if sure else "unsure"
    return Score(measure(predicted, actual, classes), measure(trivial, actual, classes), len(actual), verdict)


def measure(predicted: np.ndarray, actual: np.ndarray, classes: bool = False) -> float:
    return float(np.mean(predicted == actual)) if classes else math.sqrt(np.square(predicted - actual).mean())


def shown(figure: float, classes: bool = False) -> str:
    if classes:
        return f"{min(figure, 0.999) if figure < 1 else figure:.1%}"  # nearly all is never rounded up to 100%
    return f"{figure:,.0f}" if 1000 <= abs(figure) < 1e15 else f"{figure:.4g}"
