"""The objective in other units, as if its data were standardised, so that one learning rate suits every weight."""

import numpy as np

from xlrnn.optimize.objective import Evaluation, WrappedObjective
from xlrnn.optimize.tracker import Tracker


class Scaled(WrappedObjective):
    """Everything evaluated here is seen by the tracker, in the objective's own units."""

    def __init__(self, tracker: Tracker, units: np.ndarray | None = None) -> None:
        """Without `units`: the objective's natural ones, and its own idea of good starting weights."""
        super().__init__(tracker.objective)
        inner, self.tracker, self._natural = tracker.objective, tracker, units is None
        if units is None:
            units = np.full(inner.size, inner.scale)
        self._units = 2.0 ** np.round(np.log2(units))  # powers of two convert back exactly, bounds included
        self._centring = inner.centring if self._natural else None
        self.centre = inner.centre / self._units if self._natural else 0.0
        if inner.bounds is not None:
            self.bounds = inner.bounds[0] / self._units, inner.bounds[1] / self._units

    def from_own(self, weights: np.ndarray) -> np.ndarray:
        return (self._centring.shift(weights.copy(), 1.0) if self._centring else weights) / self._units

    def to_own(self, weights: np.ndarray) -> np.ndarray:
        return self._centring.shift(weights * self._units, -1.0) if self._centring else weights * self._units

    def gradient_from_own(self, gradient: np.ndarray) -> np.ndarray:
        """It may overwrite its argument."""
        if self._centring:
            gradient[:, self._centring.weights] -= self._centring.means * gradient[:, self._centring.biases]
        return gradient * self._units

    def evaluate(self, weights: np.ndarray, batch: np.ndarray | None = None) -> Evaluation:
        own = self.to_own(weights)
        loss, accuracy, gradient, surrogate = (
            self.tracker.evaluate(own) if batch is None else self.tracker.measure(own, batch=batch)
        )
        return Evaluation(loss, accuracy, self.gradient_from_own(gradient), surrogate)

    def random_weights(self, random: np.random.Generator, count: int) -> np.ndarray:
        if self._natural or np.isscalar(self.inner.scale):
            return self.from_own(self.inner.random_weights(random, count))
        return random.normal(size=(count, self.size))
