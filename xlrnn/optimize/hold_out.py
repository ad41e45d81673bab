"""Training for unseen cases: the weight decay, and when to stop, are chosen on training cases that are held out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from xlrnn.messages import tr, tr_later
from xlrnn.optimize import tuning
from xlrnn.optimize.history import RestartHistory
from xlrnn.optimize.lbfgs import Lbfgs
from xlrnn.optimize.objective import Objective
from xlrnn.optimize.regularised import Part, Regularised, Watcher
from xlrnn.optimize.settings import CurvePoint
from xlrnn.optimize.starts import Starts


class Validation(NamedTuple):
    held_out: int  # cases at a time
    in_time: bool  # whether they were the latest
    decay: float  # on the surrogate loss, in natural units
    learnt: bool = True  # whether the choice did clearly better on them than the strongest decay
    overfits: bool = True  # whether it did clearly better than the weakest decay with the longest training

    def in_words(self) -> str:
        in_time = tr_later(
            "The weight decay ({decay:.2g}) and when to stop were chosen by holding out the latest {count:,} training "
            "cases. The test cells played no part."
        )
        in_folds = tr_later(
            "The weight decay ({decay:.2g}) and when to stop were chosen by holding out {count:,} training cases at a "
            "time. The test cells played no part."
        )
        return tr(in_time if self.in_time else in_folds, decay=self.decay, count=self.held_out)


class HoldOut:
    """Trains on every case with each decay, and then again without each fold, to see which to believe.

    Each decay, which is one kind at one rate, gets a few restarts, and the lowest regularised loss speaks for it.
    """

    def __init__(self, starts: Starts, cases: int, in_time: bool) -> None:
        self._starts, self._tracker, self._in_time = starts, starts.objective.tracker, in_time
        objective, self._cases = self._tracker.objective, np.arange(cases)
        self._whole = objective.subset(self._cases)
        self._unit = abs(starts.typical_loss(self._whole)) or 1.0

        affordable_runs = int(tuning.HOLD_OUT_WORK / (objective.work * tuning.DECAYS * tuning.STOPS[-1]))
        shares, rounds = [np.ones(objective.size)], affordable_runs // (tuning.FOLDS + 1)
        if objective.on_inputs is not None and rounds > 1:
            inner = tuning.CHAIN_INNER_DECAY if in_time else tuning.INNER_DECAY
            shares.insert(0, np.where(objective.on_inputs, tuning.INPUT_DECAY, inner))
        rates = np.geomspace(*tuning.DECAY_RANGE, tuning.DECAYS)
        self._copies = int(np.clip(rounds // len(shares), 1, tuning.HOLD_OUT_STARTS))
        self._decays = np.vstack([np.outer(rates, share) for share in shares]).repeat(self._copies, axis=0)
        if in_time:
            self._folds = [self._cases[round(cases * (1 - tuning.LATEST_SHARE)) :]]
        else:
            self._folds = np.array_split(starts.random.permutation(cases), tuning.FOLDS)[: max(affordable_runs - 1, 1)]
        start, own = starts.random_starts(self._copies), self._tracker.best
        if own and np.ptp(own.weights):  # unless they are trained, and so have seen the held-out cases
            untrained = self._tracker.score(own.weights[None], self._whole).surrogate[0] > self._unit / 2
            start[0] = own.weights if untrained else start[0]
        self._start = np.resize(start, self._decays.shape)

    def run(self) -> Validation:
        stops = np.array(tuning.STOPS)
        while True:
            candidates = self._train_on_all(stops)
            losses = np.nan_to_num(sum(self._held_out_losses(fold, stops) for fold in self._folds), nan=np.inf)
            stop, decay = self._choose(losses, candidates)
            self._tracker.adopt(*candidates[stop][decay])
            still_gaining = stop == len(stops) - 1 and _clearly_below(losses[stop, decay], losses[stop - 1].min())
            affordable = self._tracker.work * tuning.LONGER <= tuning.HOLD_OUT_WORK and stops[-1] < tuning.LONGEST_STOP
            if not (still_gaining and affordable):
                break
            stops *= tuning.LONGER
        learnt, overfits = (_clearly_below(losses[stop, decay], other) for other in losses[-1, [0, -1]])
        rate = self._decays[decay * self._copies].max() * self._unit * self._outer_slope()
        return Validation(len(self._folds[0]), self._in_time, rate, learnt, overfits)

    def _train_on_all(self, stops: np.ndarray) -> list[list[tuple[CurvePoint, int]]]:
        """By stop and decay: a point, and the restart that it belongs to."""
        tracker, candidates = self._tracker, []
        tracker.history = RestartHistory(len(self._start))
        tracker.record(self._start)
        for weights, restarts in self._train(self._subset(self._cases), 1.0, stops, self._show):
            evaluation = tracker.score(weights)
            candidates.append([(tracker.point(weights, evaluation, row), at) for row, at in enumerate(restarts)])
        return candidates

    def _show(self, weights: np.ndarray) -> None:
        """Until the folds have spoken, a usual rate of decay stands as the best."""
        evaluation, restart = self._tracker.record(weights), tuning.USUAL_DECAY * self._copies
        if np.isfinite(evaluation.surrogate[restart]):
            self._tracker.adopt(self._tracker.point(weights, evaluation, restart), restart)

    def _subset(self, cases: np.ndarray) -> Objective:
        """Where answers are right or wrong, a few labels may be wrong too."""
        objective = self._tracker.objective
        return objective.forgiving_subset(cases, self._unit) if self._tracker.goal else objective.subset(cases)

    def _held_out_losses(self, fold: np.ndarray, stops: np.ndarray) -> np.ndarray:
        kept = np.setdiff1d(self._cases, fold)
        judge, runs = self._subset(fold), self._train(self._subset(kept), len(kept) / len(self._cases), stops)
        return np.array([self._tracker.score(weights, judge).surrogate for weights, _ in runs])

    def _choose(self, losses: np.ndarray, candidates: list[list[tuple[CurvePoint, int]]]) -> tuple[int, int]:
        """The stop and the decay with the lowest held-out loss, among those that meet a goal that the user gave."""
        lowest, goal = losses.min(), self._tracker.goal
        shifted = losses if lowest > 0 else losses - lowest + np.median(losses - lowest) + 1e-300
        scores = np.log(shifted).reshape(len(losses), -1, tuning.DECAYS)  # by stop, kind and rate
        if self._in_time:  # one short fold judges noisily, so the neighbouring rates vote too
            padded = np.pad(scores, ((0, 0), (0, 0), (1, 1)), mode="edge")
            scores = (padded[..., :-2] + 2 * scores + padded[..., 2:]) / 4
        scores += np.tensordot(tuning.CHAIN_TIES if self._in_time else tuning.TIES, np.indices(scores.shape), 1)
        points, scores = [point for row in candidates for point, _ in row], scores.ravel()
        short = np.zeros(len(points), bool)
        if goal:
            shortfalls = np.fmax(goal.shortfall(np.array([point.accuracy for point in points])), 0.0)
            scores += tuning.SHORTFALL_WEIGHT * shortfalls / (shortfalls.max() or 1.0)
            short = goal.given & (shortfalls > 0)
        in_error = np.isnan([point.loss for point in points])
        return divmod(int(np.lexsort((scores, short, in_error))[0]), losses.shape[1])

    def _train(
        self, cases: Objective, share: float, stops: np.ndarray, show: Watcher = None
    ) -> Iterator[tuple[np.ndarray, list[int]]]:
        """At each stop, the best restart's weights for each decay. A smaller `share` of the cases needs more decay."""
        objective = Regularised(self._starts, [Part(cases, self._unit)], self._decays / share)
        points = objective.from_own(self._start)
        lbfgs = Lbfgs(objective, points, tuning.HOLD_OUT_RESOLUTION) if objective.smooth else None
        for steps in np.diff(stops, prepend=0).tolist():
            if lbfgs:
                for done in range(steps):
                    self._tracker.count_iteration()
                    lbfgs.advance(objective.evaluate(lbfgs.weights))
                    if show and done % tuning.SHOWN_EVERY == 0:
                        show(objective.to_own(lbfgs.points))
                points = lbfgs.points
            else:
                points = objective.shake(points, np.full(len(points), tuning.STEPS_NOISE), 2 * steps, show)
            values = np.nan_to_num(objective.evaluate(points).surrogate, nan=np.inf).reshape(-1, self._copies)
            restarts = values.argmin(axis=1) + np.arange(0, len(points), self._copies)
            yield objective.to_own(points[restarts]), restarts.tolist()

    def _outer_slope(self) -> float:
        """How much steeper the whole loss is than the sum of its cases, as when the sheet takes a root."""
        assert self._tracker.best
        weights = self._tracker.best.weights[None]
        outer = np.linalg.norm(self._tracker.objective.evaluate(weights).gradient)
        inner = np.linalg.norm(self._whole.evaluate(weights).gradient)
        return float(outer / inner) if 0 < inner < np.inf else 1.0


def _clearly_below(loss: float, other: float) -> bool:
    return bool(other - loss > tuning.CLEARLY * abs(loss))
