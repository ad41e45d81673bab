"""An objective with its bounds and constraints, and what they come to at one point."""

from typing import NamedTuple

import numpy as np

from xlrnn.optimize.objective import Objective
from xlrnn.sheet.problem.constrained.excesses import Excesses

_TOLERANCE = 1e-9  # as a share of a constraint's terms. Solver's own is 1e-6, whatever their size
_NEXT_TO_ZERO = 1e-100  # at 0 itself, a ratio of weights would be an error value


class Candidate(NamedTuple):
    weights: np.ndarray
    loss: float
    accuracy: float
    violations: np.ndarray  # of each constraint: 0 where it is met
    leeway: float  # how much lower a loss may be only for leaning on the constraints' tolerance
    optimal: bool = False

    @property
    def feasible(self) -> bool:
        return not self.violations.any()


class Programme:
    def __init__(self, objective: Objective, excesses: Excesses) -> None:
        self.objective, self.excesses, self.equalities = objective, excesses, excesses.equalities
        endless = np.full(objective.size, np.inf)
        self.low, self.high = objective.bounds or (-endless, endless)
        self.units = np.full(objective.size, objective.scale)
        # A constraint's size when every weight is 0: that of its constant, if it has a small one, and otherwise 1.
        constants = np.abs(excesses.exact(_NEXT_TO_ZERO * self.units))
        self._least_sizes = np.where((constants > _NEXT_TO_ZERO**0.5) & (constants < 1), constants, 1.0)

    def sizes(self, weights: np.ndarray) -> np.ndarray:
        """The scale on which each weight moves, near these."""
        room = np.where(self.low < self.high, self.high - self.low, 1.0)
        return np.minimum(np.maximum(np.abs(weights), self.units), room)

    def slope(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """What the solvers minimise, and its gradient."""
        evaluation = self.objective.evaluate(weights[None])
        return evaluation.surrogate.item(0), evaluation.gradient[0]

    def examine(self, weights: np.ndarray) -> Candidate | None:
        """None where a cell shows an error value."""
        weights = np.clip(weights, self.low, self.high)
        evaluation, excesses = self.objective.evaluate(weights[None]), self.excesses.exact(weights)
        if not np.isfinite([evaluation.loss[0], evaluation.surrogate[0], *excesses]).all():
            return None
        excesses = np.where(self.equalities, np.abs(excesses), excesses)
        sizes = self._least_sizes
        if (excesses > _TOLERANCE * sizes).any():
            sizes = sizes + np.nan_to_num(abs(self.excesses.sparse_jacobian(weights)) @ np.abs(weights))
        excesses = excesses / sizes
        violations = np.where(excesses > _TOLERANCE, excesses, 0.0)
        loss, accuracy = evaluation.loss.item(0), evaluation.accuracy.item(0)
        leeway = 100 * _TOLERANCE * (abs(loss) + np.nansum(np.abs(evaluation.gradient[0] * weights)))
        return Candidate(weights, loss, accuracy, violations, float(leeway))
