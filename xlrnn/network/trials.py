"""Runs recipes on several splits of the cases, side by side, and compares them."""

import threading
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from xlrnn.autodiff.machine import threads
from xlrnn.network.model import Model
from xlrnn.network.recipe import CHECKS, Check, Recipe, train
from xlrnn.network.scaling import Scaling
from xlrnn.network.sequences import Sequences

Split = tuple[np.ndarray, np.ndarray]  # cases to train on, and cases to validate on


def clearly_lower(ours: np.ndarray, others: np.ndarray, least: float = 0.0, errors: float = 1.0) -> bool:
    """By more than so many standard `errors`, and by `least` in all. Small sets flatter some recipe by luck."""
    gains = others - ours
    return bool(gains.sum() > max(least, errors * gains.std() * np.sqrt(len(gains))))


class Trial(NamedTuple):
    recipe: Recipe
    checks: int  # where to stop
    curve: np.ndarray  # iteration, training loss, validation loss
    accuracy: float
    errors: np.ndarray
    model: Model  # a member for each split

    @property
    def loss(self) -> float:
        return float(self.curve[self.checks - 1, 2])


class Trials:
    def __init__(
        self,
        sequences: Sequences,
        targets: np.ndarray,
        seed: int,
        classes: bool,
        budget: float,
        poll: Callable[[float], object],
    ) -> None:
        """`poll` is told the share of the budget spent, on this thread only. If it answers true, every run stops."""
        self.sequences, self.targets, self.seed, self._poll = sequences, targets, seed, poll
        self.least_gain = 0.25 if classes else 0.0  # a wrong class costs up to 2
        self.budget, self.work, self.stopped = budget, 0.0, False
        self._thread = threading.current_thread()
        self._scalings: dict[tuple[int, int, float], Scaling] = {}

    def poll(self, work: float = 0.0) -> bool:
        """Whether to stop. `work` has been done since the last trial."""
        if threading.current_thread() is self._thread and self._poll((self.work + work) / self.budget):
            self.stopped = True
        return self.stopped

    def run(self, recipe: Recipe, splits: list[Split], checks: int | None = None, first_seed: int = 0) -> Trial:
        """Stops where validation says, unless `checks` is given."""
        scaling = self._scaling(recipe)
        runs: list[list[Check]] = [[] for _ in splits]
        check_work = recipe.work(self.sequences) / CHECKS

        def stopped() -> bool:
            return self.poll(check_work * sum(map(len, runs)))

        def run_splits(first: int, stop: int) -> None:
            for index in range(first, stop):
                random = np.random.default_rng([self.seed, first_seed + index])
                steps = train(recipe, scaling, *splits[index], random, stopped, threaded=len(splits) == 1)
                try:
                    for check in islice(steps, checks):
                        runs[index].append(check)
                except KeyboardInterrupt:
                    self.stopped = True
                    raise

        threads.share(run_splits, len(splits))
        self.work += check_work * sum(map(len, runs))
        return self._summary(recipe, scaling, list(zip(*runs, strict=False)), choose=checks is None)

    def _summary(self, recipe: Recipe, scaling: Scaling, moments: list[tuple[Check, ...]], choose: bool) -> Trial:
        errors = np.array([np.concatenate([check.errors for check in moment]) for moment in moments])
        totals = np.array([sum(check.totals for check in moment) for moment in moments])
        lowest, best = int(errors.sum(axis=1).argmin()), len(moments) - 1
        if choose and len(errors[best]) and clearly_lower(errors[lowest], errors[best], self.least_gain):
            best = lowest
        answers = np.where(totals[:, 2] > 0, totals[:, 2], np.nan)
        iterations = recipe.updates // CHECKS * np.arange(1, len(moments) + 1)
        training = [np.mean([check.training_loss for check in moment]) for moment in moments]
        weights = np.array([scaling.unscaled(recipe.architecture, check.weights) for check in moments[best]])
        curve = np.column_stack([iterations, training, totals[:, 0] / answers])
        accuracy = totals[best, 1] / answers[best] if recipe.architecture.target == "class" else np.nan
        return Trial(recipe, best + 1, curve, float(accuracy), errors[best], Model(recipe.architecture, weights))

    def _scaling(self, recipe: Recipe) -> Scaling:
        key = recipe.architecture.window, recipe.architecture.stride, recipe.sharpen
        if key not in self._scalings:
            self._scalings = {key: Scaling(recipe.architecture, self.sequences, self.targets, recipe.sharpen)}
        return self._scalings[key]
