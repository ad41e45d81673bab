"""Training on a table so large that passes of mini-batches learn faster than steps on every case."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Protocol

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.optimize.history import RestartHistory
from xlrnn.optimize.hold_out import Validation
from xlrnn.optimize.objective import Objective
from xlrnn.optimize.settings import CurvePoint, Goal, Reason
from xlrnn.optimize.starts import Starts
from xlrnn.optimize.tracker import Finished

_STEP_LENGTH, _HIGHEST_RATE = 0.5, 0.03  # of all the weights together, and of each, in natural units
_STEPS_A_ROUND = 1000  # at least; a round is some whole passes
_GAIN, _HALVINGS = 0.03, 6  # a round that lowers the loss by less than this share halves the rate, so many times
_HALVINGS_BEFORE_FINISHING = 2  # which starts again at the full rate
_PASSES_A_LOOK = 6  # scoring every case costs about as much as a pass
_HELD_SHARE = 0.1  # of thousands of cases, that judges well enough
_DECAYS = 1e-4, 1e-3, 1e-5  # as shares of an untrained network's loss, the likeliest first
_VALIDATION_WORK = 10 * costs.SECOND  # after which no further decay is tried
_IDLE_LOOKS = 8  # long enough for the rate to halve, which usually helps
_VERDICTS = 0.3  # their weight, as a share of an untrained network's loss
_CASES_FOR_A_TYPICAL_LOSS = 256
# The noise and the rate, as shares of the usual. On 4,000 digits they gain about a point on unseen ones.
_NOISY_ROUNDS = (1, 1), (1, 1), (1, 1), (1, 1), (0.5, 0.5), (0.5, 0.5), (0.5, 0.25), (0.3, 0.1)
_DECAY_UNDER_NOISE = 5e-6


class Stepper(Protocol):
    @property
    def weights(self) -> np.ndarray: ...

    def run(self, batches: Sequence[np.ndarray], rate: float, noise: float) -> float:
        """The total of the batches' losses. If that is an error value, their steps are taken back.

        `noise` is on the inputs, as a share of the usual amount.
        """


class LargeTable(Objective):
    """What an objective with a `batch_size` must be."""

    @abstractmethod
    def adam(self, weights: np.ndarray, decay: np.ndarray | float) -> Stepper: ...


def train_in_passes(starts: Starts, table: Objective) -> None:
    """`table` is the tracker's objective, without any decay. The finishing is included."""
    assert isinstance(table, LargeTable)
    tracker = starts.objective.tracker
    tracker.history = RestartHistory(1, tracker.curve())
    start = starts.objective.to_own(starts.fresh(1))[0]
    descent = _BatchDescent(starts, table, start, tracker.settings.weight_decay or 0.0)
    try:
        for weights in descent.until_flat(_HALVINGS_BEFORE_FINISHING if tracker.goal else _HALVINGS):
            tracker.offer(weights[None])
    except Finished as finished:
        if finished.reason != Reason.REACHED:
            raise
    if tracker.goal and tracker.best:
        _finish(starts, table, tracker.goal, tracker.best)


def _finish(starts: Starts, table: LargeTable, goal: Goal, best: CurvePoint) -> None:
    """On under noise, and then without it to clear margins. The accuracy that was reached is never given up.

    The verdicts now count too, since a squared error abandons the cases that it gets quite wrong.
    """
    tracker = starts.objective.tracker
    unit = _untrained_loss(starts, table)
    decay = tracker.settings.weight_decay or _DECAY_UNDER_NOISE * unit / np.square(table.scale)
    tracker.history = RestartHistory(1, tracker.curve())
    descent = _BatchDescent(starts, table.with_verdicts(goal, _VERDICTS * unit), best.weights, decay)
    descent.shake()
    for weights in descent.until_flat():
        scores = table.score(weights[None])
        tracker.history.record(tracker.iterations, weights[None], scores)
        point = tracker.point(weights[None], scores, 0)
        if goal.shortfall(point.accuracy) <= max(tracker.rank[0], 0.0) and math.isfinite(point.loss):
            tracker.adopt(point)
    if tracker.rank[0] <= 0:
        raise Finished(Reason.REACHED)


def validate_in_passes(starts: Starts) -> Validation:
    """One part is held out. The network that does best on it is kept as it is: the rest has cases enough."""
    tracker, table = starts.objective.tracker, starts.objective.tracker.objective
    held, kept = np.split(starts.random.permutation(table.cases), [round(table.cases * _HELD_SHARE)])
    judge, training, unit = table.subset(np.sort(held)), table.subset(np.sort(kept)), _untrained_loss(starts, table)
    start, lowest, chosen = starts.random_starts(1)[0], np.inf, 0.0
    squares = np.square(table.scale)  # from a decay in natural units to each weight's own

    def held_out_loss(weights: np.ndarray, decay: float) -> float:
        nonlocal lowest, chosen
        scores, loss = table.score(weights[None]), judge.score(weights[None]).surrogate.item()
        tracker.history.record(tracker.iterations, weights[None], scores)
        if loss < lowest:
            lowest, chosen = loss, decay
            tracker.adopt(tracker.point(weights[None], scores, 0))
        return loss

    for share in _DECAYS:
        tracker.history, losses = RestartHistory(1), []
        for weights in _BatchDescent(starts, training, start, share * unit / squares).until_flat():
            losses.append(held_out_loss(weights, share * unit))
            if len(losses) - np.argmin(losses) > _IDLE_LOOKS:
                break
        if tracker.work > _VALIDATION_WORK:
            break
    if tracker.best:
        tracker.history = RestartHistory(1, tracker.curve())
        descent = _BatchDescent(starts, training, tracker.best.weights, _DECAY_UNDER_NOISE * unit / squares)
        held_out_loss(descent.shake(), _DECAY_UNDER_NOISE * unit)
    return Validation(len(held), False, chosen)


def _untrained_loss(starts: Starts, table: Objective) -> float:
    cases = starts.random.permutation(table.cases)[:_CASES_FOR_A_TYPICAL_LOSS]
    losses = table.evaluate(table.random_weights(starts.random, 4), cases).surrogate
    return float(np.nan_to_num(np.fmin.reduce(np.abs(losses)), nan=1.0))


class _BatchDescent:
    def __init__(self, starts: Starts, table: Objective, start: np.ndarray, decay: np.ndarray | float) -> None:
        assert isinstance(table, LargeTable)
        self._table, self._tracker, self._random = table, starts.objective.tracker, starts.random
        self._adam, self._unseen = table.adam(start, decay), 0
        self._size = min(self._tracker.settings.batch_size or table.batch_size or 1, table.cases)
        self._rate = min(_STEP_LENGTH / math.sqrt(table.size), _HIGHEST_RATE)
        self._loss = math.nan  # the mean in the latest round
        if self._tracker.best is None:  # or so many steps with nothing to show would be taken for error values
            with suppress(Finished):
                self._tracker.offer(start[None])

    def until_flat(self, most_halvings: int = _HALVINGS) -> Iterator[np.ndarray]:
        """The weights after every few passes, and wherever the passes end or are told to."""
        halvings, lowest = 0, math.inf
        try:
            while halvings < most_halvings:
                yield from self._round(2.0**-halvings, noise=0.0)
                if not self._loss < lowest - _GAIN * abs(self._loss):
                    halvings += 1
                lowest = min(lowest, self._loss)
        except (Finished, KeyboardInterrupt):
            yield self._adam.weights
            raise
        yield self._adam.weights

    def shake(self) -> np.ndarray:
        """Learning under noise finds what also works on unseen cases."""
        for noise, share_of_rate in _NOISY_ROUNDS:
            list(self._round(share_of_rate, noise))
        return self._adam.weights

    def _round(self, share_of_rate: float, noise: float) -> Iterator[np.ndarray]:
        table, tracker, size = self._table, self._tracker, self._size
        batches: list[np.ndarray] = []
        while len(batches) < _STEPS_A_ROUND:
            batches += table.batches(size, self._random)
        work = table.work * size / table.cases
        affordable = costs.TRAINING_STRETCH / (costs.GRADIENT_CALL + work + costs.WEIGHT_UPDATE * table.size)
        stretch = math.ceil(min(affordable, _PASSES_A_LOOK * table.cases / size))
        self._loss, limit = 0.0, tracker.settings.max_iterations
        for first in range(0, len(batches), stretch):
            part = batches[first : first + stretch][: None if limit is None else limit - tracker.iterations]
            if part:
                self._loss += self._adam.run(part, self._rate * share_of_rate, noise) / len(batches)
            tracker.count_steps(len(part), work * len(part))
            self._unseen += len(part) * size
            if self._unseen >= _PASSES_A_LOOK * table.cases:
                self._unseen = 0
                yield self._adam.weights
            if math.isnan(self._loss):
                return
