"""Whether a search has ended at a minimum, by tests that suit a model of any size."""

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.optimize.objective import Objective

_LEVEL = 1e-6  # the share of the loss that a weight's slope may gain over the weight's own size
_PERFECT = 1e-9  # of an untrained loss: so near 0, the search's own rounding hides what is left to gain
_NEAR_ENOUGH = 1e-6  # Solver's own precision
_DISTANCES = np.logspace(-16, 0, 33)[:, None]  # as shares of a weight, or of its natural unit
_MOST_APPROACHES = 300  # one variable takes about 20
_PATIENCE = 8  # approaches in a row that take less than a tenth off the loss


def is_level(objective: Objective, weights: np.ndarray) -> bool:
    """The loss has no slope, except where a bound holds a weight."""
    there = objective.evaluate(weights[None])
    low, high = objective.bounds or (-np.inf, np.inf)
    slope, sizes = there.gradient[0], np.maximum(np.abs(weights), objective.scale)
    held = np.where(slope > 0, weights <= low, weights >= high)
    return bool((held | (np.abs(slope) <= _LEVEL * abs(there.surrogate[0]) / sizes)).all())


def is_perfect(objective: Objective, loss: float) -> bool:
    untrained = objective.score(objective.random_weights(np.random.default_rng(0), 8)).loss
    return bool(abs(loss) <= _PERFECT * np.fmin.reduce(np.abs(untrained)))


def meets_target(objective: Objective, weights: np.ndarray, miss: float, target: float) -> bool:
    """Solver's precision is too coarse for a small equation, so the miss must also be small beside its own terms.

    The objective is the square of the miss.
    """
    if abs(miss) <= _NEAR_ENOUGH * abs(target):
        return True
    terms = np.abs(objective.evaluate(weights[None]).gradient[0] * weights).sum() / abs(2 * miss)
    return bool(abs(miss) <= _NEAR_ENOUGH * min(terms, 1.0))


def nearer_to_zero(objective: Objective, weights: np.ndarray) -> np.ndarray:
    """Looks round a tiny loss at every distance, for a root that is too near or too sharp for slopes to find."""
    random, units = np.random.default_rng(0), objective.scale
    low, high = objective.bounds or (-np.inf, np.inf)
    loss, idle = objective.score(weights[None]).loss[0], 0
    affordable = int(costs.SECOND / (4 * len(_DISTANCES) * max(objective.work, 1.0)))
    for _ in range(min(affordable, _MOST_APPROACHES)):
        directions = _DISTANCES * random.normal(size=(len(_DISTANCES), len(weights)))
        steps = np.vstack([directions * units, directions * weights])
        without_traces = np.where(np.abs(weights) < _NEAR_ENOUGH * units, 0.0, weights)  # the root may be 0 itself
        tried = np.clip(np.vstack([without_traces, weights + steps, weights - steps]), low, high)
        scores = objective.score(tried)
        losses = np.where(np.isnan(scores.loss + scores.surrogate), np.inf, scores.loss)
        idle = 0 if losses.min() < 0.9 * loss else idle + 1
        if losses.min() <= loss:  # a tie goes to the first, which has no traces
            weights, loss = tried[np.argmin(losses)], losses.min()
        if idle == _PATIENCE or (idle and loss == 0):
            break
    return weights
