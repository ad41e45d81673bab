"""Where restarts begin: at the sheet's own weights, at random, or near where an earlier one ended."""

import zlib

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.optimize import tuning
from xlrnn.optimize.objective import Objective
from xlrnn.optimize.scaled import Scaled
from xlrnn.optimize.tracker import Finished

_DRAWS = 200  # of starts that all give an error value, before the error is taken to be incurable
_DRAWS_TO_FILL = 8  # once some starts are valid


class Starts:
    def __init__(self, objective: Scaled, own: np.ndarray | None) -> None:
        self.objective, self._tracker, self._own = objective, objective.tracker, own
        # The start is part of the seed, so that other starting weights end elsewhere even if a restart wins.
        fingerprint = 0 if own is None else zlib.crc32((own + 0.0).astype(np.float32).tobytes())
        self.random = np.random.default_rng([self._tracker.settings.seed, fingerprint])
        self._ends, self._scores = np.empty((0, objective.size)), np.empty(0)
        most = min(costs.FULL_ITERATION / objective.work, tuning.ROUND_WEIGHTS / objective.size, tuning.MOST_RESTARTS)
        self.population = max(2 ** int(np.log2(max(most, 1))), objective.lanes)
        self.typical_rate = np.clip(tuning.STEP_LENGTH / np.sqrt(objective.size), *tuning.TYPICAL_RATE)

    def typical_loss(self, objective: Objective) -> float:
        """Of a network that has learnt nothing."""
        weights = self._tracker.objective.random_weights(self.random, 4)
        return float(np.fmin.reduce(self._tracker.score(weights, objective).surrogate))

    def random_starts(self, count: int) -> np.ndarray:
        """In the objective's own units."""
        weights = self._without_errors(self.objective.random_weights(self.random, count))
        return np.resize(self.objective.to_own(weights), (count, self.objective.size))

    def own(self, count: int) -> np.ndarray | None:
        """Copies of the sheet's own weights, unless they give an error value or are all alike."""
        if self._own is None or not np.ptp(self._own) or self._tracker.best is None:
            return None
        weights, self._own = self.objective.from_own(self._own[None]), None
        return np.repeat(self._without_errors(weights), count, axis=0)

    def fresh(self, count: int) -> np.ndarray:
        """The first call puts the sheet's own weights first."""
        weights = self.objective.random_weights(self.random, count)
        # Weights that are all alike stay alike under descent, so a lone restart avoids them if it may.
        if self._own is not None and (np.ptp(self._own) or count > 1 or self._tracker.settings.optimizer != "auto"):
            weights[0] = self.objective.from_own(self._own)
        self._own = None
        return self._without_errors(weights)

    def varied(self, count: int) -> np.ndarray:
        """Basin hopping: each restart shrinks its best end so far and redraws a part."""
        weights, centre = self.fresh(count), self.objective.centre
        if len(weights) != len(self._ends):
            return weights
        kept = centre + (self._ends - centre) * self.random.uniform(*tuning.SHRINK, (len(weights), 1))
        return self._without_errors(np.where(self.random.random(weights.shape) < tuning.REDRAWN, weights, kept))

    def guessed(self, recurrent: np.ndarray, count: int) -> np.ndarray:
        """Of many random automata, those whose last state says most about the answer.

        No gradient leads to a memory such as parity. With the readout at 0, its slope shows what a state is worth.
        """
        objective, kept, scores = self.objective, np.empty((0, self.objective.size)), np.empty(0)
        draws = max(int(tuning.GUESS_WORK / objective.work), count)
        together = min(draws, tuning.MOST_RESTARTS)
        for _ in range(draws // together):
            automata = self.random.normal(0, tuning.GUESS_SIZE, (together, objective.size))
            weights = objective.centre + recurrent * automata
            slopes = objective.gradient_from_own(self._tracker.measure(objective.to_own(weights)).gradient)
            kept, scores = np.vstack([kept, weights]), np.append(scores, np.square(slopes[:, ~recurrent]).sum(axis=1))
            best = np.argsort(-scores)[:count]
            kept, scores = kept[best], scores[best]
        return self._without_errors(kept)

    def remember(self, ends: np.ndarray, scores: np.ndarray) -> None:
        ends, scores = ends.copy(), np.nan_to_num(scores, nan=np.inf)
        if len(ends) == len(self._ends):
            worse = scores > self._scores
            ends[worse], scores[worse] = self._ends[worse], self._scores[worse]
        self._ends, self._scores = ends, scores

    def _without_errors(self, weights: np.ndarray) -> np.ndarray:
        for draw in range(_DRAWS):
            weights = weights if self.objective.bounds is None else np.clip(weights, *self.objective.bounds)
            evaluation = self._tracker.measure(self.objective.to_own(weights))
            valid = np.isfinite(evaluation.surrogate + evaluation.gradient.sum(axis=1))
            if valid.all() or (valid.any() and draw >= _DRAWS_TO_FILL):
                typical_loss = min(float(np.median(np.abs(evaluation.surrogate[valid]))), 1e3)
                self._tracker.resolution = self._tracker.resolution or 1e-15 * typical_loss
                return weights[valid]
            weights[~valid] = self._wilder(len(weights), draw)[~valid]
        raise Finished(self._tracker.at_rest)

    def _wilder(self, count: int, draw: int) -> np.ndarray:
        """Small weights cure an overflow; positive or large ones cure a logarithm or a root."""
        offsets = self.objective.random_weights(self.random, count) - self.objective.centre
        offsets = np.where(self.random.random((count, 1)) < 0.5, np.abs(offsets), offsets)
        decades = min(draw / 4, 9)
        powers = self.random.uniform(-1 - decades, decades, offsets.shape if draw % 2 else (count, 1))
        return self.objective.centre + offsets * 10.0**powers
