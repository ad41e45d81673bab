"""Training: from starting weights to the best that can be found."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from xlrnn.messages import by_door, option, tr, tr_later
from xlrnn.optimize import tuning
from xlrnn.optimize.decay import Decayed
from xlrnn.optimize.finish import finish
from xlrnn.optimize.history import RestartHistory
from xlrnn.optimize.hold_out import HoldOut, Validation
from xlrnn.optimize.large_tables import train_in_passes, validate_in_passes
from xlrnn.optimize.lbfgs import lbfgs_step
from xlrnn.optimize.objective import Objective
from xlrnn.optimize.plain import run_one_optimiser
from xlrnn.optimize.rounds import Rounds
from xlrnn.optimize.scaled import Scaled
from xlrnn.optimize.settings import CurvePoint, Goal, Progress, Reason, Settings
from xlrnn.optimize.starts import Starts
from xlrnn.optimize.tracker import Finished, Tracker
from xlrnn.optimize.update import update_weights


class Outcome(NamedTuple):
    weights: np.ndarray | None  # None if every start tried gave an error value
    loss: float
    accuracy: float
    iterations: int
    reason: Reason
    curve: Sequence[CurvePoint] = ()
    notes: Sequence[str] = ()
    weight_decay: float | None = None  # as given, or as holding out chose it


def search(
    objective: Objective,
    start: np.ndarray | None,
    settings: Settings,
    goal: Goal | None = None,
    progress: Callable[[Progress], object] | None = None,
    stop: Callable[[], object] | None = None,
) -> Outcome:
    """Ctrl-C, like `stop`, ends the search and keeps the best so far."""
    decayed = Decayed(objective, settings.weight_decay) if settings.weight_decay else objective
    # Someone who sets a decay wants the minimum that it leads to, and not the first lucky weights on the way.
    decay_rules = settings.weight_decay and settings.automatic and not (goal and goal.given)
    tracker = Tracker(decayed, settings, None if decay_rules else goal, progress, stop)
    if start is not None and objective.bounds is not None:
        start = np.clip(start, *objective.bounds)
    return _Search(tracker, objective, start).run(goal)


class _Search:
    def __init__(self, tracker: Tracker, undecayed: Objective, start: np.ndarray | None) -> None:
        self._tracker, self._settings, self._undecayed, self._start = tracker, tracker.settings, undecayed, start
        self._in_passes = bool(undecayed.batch_size) and self._settings.automatic
        self._validation: Validation | None = None
        self._notes: list[str] = []

    def run(self, goal: Goal | None) -> Outcome:
        tracker, settings = self._tracker, self._settings
        holds_out = settings.hold_out and settings.weight_decay is None and (settings.by_rounds or self._in_passes)
        reason = tracker.until_told(self._aim_at_unseen_cases if holds_out else self._fit)
        if tracker.best is None:
            return Outcome(None, np.nan, np.nan, tracker.iterations, Reason.ERROR_VALUE)
        finishes = settings.automatic and not self._in_passes  # passes do their own finishing
        if tracker.goal and self._validation:  # its weaker decay would undo the choice
            finishes = finishes and self._suits_input_noise(tracker.goal, tracker.best)
        if tracker.goal and finishes and reason in (Reason.REACHED, Reason.STALLED):
            tracker.until_told(lambda: self._finish(reason))
        if goal and goal.shortfall(tracker.best.accuracy) > 0:
            reason = self._explain_shortfall(reason)
        if self._validation:
            self._notes.append(self._validation.in_words())
        tracker.report()
        _, loss, accuracy, weights = tracker.best
        decay = self._validation.decay if self._validation else settings.weight_decay
        return Outcome(weights, loss, accuracy, tracker.iterations, reason, tracker.curve(), self._notes, decay)

    def _starts(self, weights: np.ndarray | None, units: np.ndarray | None = None) -> Starts:
        return Starts(Scaled(self._tracker, units), weights)

    def _fit(self) -> None:
        tracker, objective, settings, start = self._tracker, self._tracker.objective, self._settings, self._start
        if start is not None:
            tracker.offer(start[None])
        if self._in_passes:
            train_in_passes(self._starts(start), self._undecayed)
        elif settings.by_rounds:
            self._fit_by_rounds()
        else:  # plain descent and momentum stay in the user's units, so that their steps can be checked by hand
            by_hand = settings.optimizer in ("descent", "momentum") or settings.learning_rate
            run_one_optimiser(self._starts(start, np.ones(objective.size) if by_hand else None))

    def _fit_by_rounds(self) -> None:
        tracker, objective = self._tracker, self._tracker.objective
        settled = Rounds(self._starts(self._start)).run(tuning.FOR_A_GOAL if tracker.goal else tuning.FOR_A_LOSS)
        # Natural units are a guess, and a curve with a few parameters can defeat it. Their sizes are a second guess.
        guessed = np.any(objective.scale != 1) or objective.centring
        worth_it = guessed and objective.size <= tuning.FEW_WEIGHTS and not (settled or self._settings.restarts)
        if tracker.best and worth_it:
            sizes = np.abs(tracker.best.weights)
            Rounds(self._starts(tracker.best.weights, np.where(sizes > 1e-100, sizes, 1.0))).run(tuning.FOR_A_LOSS)

    def _aim_at_unseen_cases(self) -> Reason | None:
        tracker, goal = self._tracker, self._tracker.goal
        cases, in_time = tracker.objective.separable_cases()
        if cases < tuning.FEWEST_CASES:
            note = tr_later(
                "The loss is not a sum of {count} or more cases, so none were held out, and training went on as usual."
            )
            self._notes.append(tr(note, count=tuning.FEWEST_CASES))
            self._fit()
            return None
        if self._start is not None:
            with suppress(Finished):  # a start that meets the goal may have learnt its cases by heart
                tracker.offer(self._start[None])
        starts = self._starts(self._start)
        validation = validate_in_passes(starts) if self._in_passes else HoldOut(starts, cases, in_time).run()
        validated, curve = tracker.best, tracker.curve()
        assert validated
        self._validation = validation
        if goal and tracker.shortfall_without_ties(validated, goal) <= 0:
            return Reason.VALIDATED if goal.given else Reason.REACHED

        # A model too small to learn its cases by heart may only have lacked a thorough search.
        lacked_search = not validation.learnt or not (goal or validation.overfits)
        lacked_search &= cases >= tuning.CASES_A_WEIGHT * tracker.objective.size
        if lacked_search or (goal and (goal.given or self._suits_input_noise(goal, validated))):
            self._start, self._validation, tracker.history = validated.weights, None, RestartHistory(1, curve)
            reason = tracker.until_told(self._fit)
            if not goal or goal.given or reason == Reason.REACHED:
                return reason
            self._validation, tracker.history = validation, RestartHistory(1, curve)
            tracker.adopt(validated)
            return Reason.VALIDATED if reason == Reason.STALLED else reason
        return Reason.VALIDATED

    def _suits_input_noise(self, goal: Goal, validated: CurvePoint) -> bool:
        """Whether finishing, which has that noise, is likely to do better on unseen cases than the decay did."""
        if self._in_passes or goal.shortfall(validated.accuracy) > tuning.FEW_WRONG * abs(goal.value):
            return False
        data = self._undecayed.input_data()
        return bool(data and np.max(data.fan_ins) >= tuning.MANY_INPUTS)

    def _finish(self, reason: Reason) -> None:
        """Short of the goal, the accuracy that was reached is held instead, and only the weights are made moderate."""
        goal, best = self._tracker.goal, self._tracker.best
        assert goal and best
        self._tracker.report()  # these weights can be shown while they are being finished
        if reason == Reason.REACHED:
            finish(self._starts(best.weights), goal, self._undecayed.margins(goal))
        else:
            finish(self._starts(best.weights), goal._replace(value=best.accuracy), None)

    def _explain_shortfall(self, reason: Reason) -> Reason:
        if reason == Reason.REACHED:  # so the goal was lowered
            note = tr(
                "Some cases have the same inputs but different answers, so no weights can get more of them right."
            )
            self._notes.append(note)
            return Reason.BEST_POSSIBLE
        if reason == Reason.VALIDATED:
            why = tr("Training stopped short of the goal on purpose: a closer fit did no better on the held-out cases.")
            typed = tr("To reach it anyway, give {goal}.", goal=option("goal"))
            self._notes += why, by_door(typed=typed, clicked=tr("To reach it anyway, type a goal in Set up."))
        elif reason == Reason.CONVERGED:
            note = tr(
                "The weight decay keeps the accuracy short of its goal. With less decay, the fit would be closer."
            )
            self._notes.append(note)
        return reason


def load_kernels() -> None:
    """So that the time this takes is not counted as training."""
    nothing = np.zeros((0, 1))
    update_weights(nothing, nothing, nothing, nothing, nothing[:, 0], 0.0, 0.0, 0.0, 1)
    lbfgs_step(nothing, nothing[:, 0], nothing, nothing[:, 0], nothing[:, 0], np.zeros((0, 1, 1)), nothing, 0.0)
