"""A graph as something to train."""

import copy
from functools import cached_property

import numpy as np

from xlrnn.autodiff import primitives as p
from xlrnn.autodiff.graph import Graph
from xlrnn.autodiff.instructions import WIDTH
from xlrnn.autodiff.intervals import Intervals
from xlrnn.autodiff.plan import plan_restarts, plan_rows
from xlrnn.autodiff.quantity import Node, Quantity, recorded
from xlrnn.autodiff.relax import margin_loss, surrogate_loss
from xlrnn.autodiff.rows import SLOPE, wanted_nodes
from xlrnn.autodiff.runner import Runner
from xlrnn.autodiff.units import natural_units
from xlrnn.autodiff.verdicts import verdicts
from xlrnn.optimize import tuning
from xlrnn.optimize.objective import Evaluation, InputData, Objective
from xlrnn.optimize.settings import Goal
from xlrnn.sheet.learning.contradictions import Contradictions, find_contradictions
from xlrnn.sheet.learning.loss_cases import LossCases
from xlrnn.sheet.learning.weight_roles import WeightRoles, weight_roles

_LARGEST_FOR_RESTART_LANES = 2e6  # in work: beyond it, the registers of all the lanes would need too much memory
_LARGEST_FOR_MARGINS = 300_000  # in nodes: beyond it, reading the cases from the graph would take seconds
_MOST_RIVAL_PAIRS = 60_000  # the same for the margins, of which a choice among n outputs has n squared
_DRAWS = 300  # of random weights, among which each of a few dozen answers is nearly sure to come up


class GraphObjective(Objective):
    scale: np.ndarray

    def __init__(
        self,
        graph: Graph,
        weights: np.ndarray,
        surrogate: Node,
        loss: Quantity = None,
        accuracy: Quantity = np.nan,
        settings: np.ndarray | None = None,
        bounds: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        """`weights` are input nodes. So are `settings`, whose values the caller sets in `self.settings`."""
        self.graph, self.size, self.bounds = graph, len(weights), bounds
        self._inputs = weights if settings is None else np.concatenate([weights, settings])
        self.settings = np.zeros(len(self._inputs) - self.size)
        self._contradictions: Contradictions | None = None
        outputs = [recorded(graph, part) for part in (surrogate, surrogate if loss is None else loss, accuracy)]
        self._units = natural_units(graph.tables(), weights, np.array(outputs[:1]), may_centre=bounds is None)
        self.scale, self.centre, _, self.centring = self._units
        self._plan(outputs)

    def _plan(self, outputs: list[int]) -> None:
        graph, self._outputs, self.lanes = self.graph, np.array(outputs), 1
        vars(self).pop("_restarts", None)
        self._rows = Runner(plan_rows(graph.tables(), self._inputs, self._outputs, differentiated=1))
        self.work = self._rows.plan.work
        self.cases = len(self._rows.cases) if len(self._rows.plan.exports) == 1 else 1  # coupled rows cannot be parted
        self._rows.fuse(self._with_settings(self.random_weights(np.random.default_rng(0), 6) / 4))

        self._fewest_for_lanes = np.inf
        work = self._rows.plan.restart_work
        if work < min(self.work, _LARGEST_FOR_RESTART_LANES):
            self._fewest_for_lanes = WIDTH * work / self.work
            if self._fewest_for_lanes < WIDTH / 2:
                self.lanes = WIDTH
            self.work = work

    @cached_property
    def _restarts(self) -> Runner:
        runner = Runner(plan_restarts(self.graph.tables(), self._inputs, self._outputs))
        runner.fuse(np.zeros((2, runner.plan.inputs)))
        return runner

    def evaluate(self, weights: np.ndarray, batch: np.ndarray | None = None) -> Evaluation:
        count, inputs = len(weights), self._with_settings(weights)
        if batch is None and count > self._fewest_for_lanes * -(-count // WIDTH):
            whole = inputs if count % WIDTH == 0 else inputs[np.arange(count + -count % WIDTH) % count]
            outputs, gradients = self._restarts.gradients(whole.reshape(len(whole) // WIDTH, -1))
            surrogate, loss, accuracy = outputs.reshape(-1, 3, WIDTH).transpose(1, 0, 2).reshape(3, -1)[:, :count]
            gradients = gradients.reshape(whole.shape)[:count]
        else:
            outputs, gradients = self._rows.gradients(inputs, batch)
            surrogate, loss, accuracy = outputs[:, 0], outputs[:, 1], outputs[:, 2]
        if len(self.settings):
            gradients = np.ascontiguousarray(gradients[:, : self.size])
        return Evaluation(loss, accuracy, gradients, surrogate)

    def random_weights(self, random: np.random.Generator, count: int) -> np.ndarray:
        return self._units.random_weights(random, count, self.bounds)

    def batches(self, size: int, random: np.random.Generator) -> list[np.ndarray]:
        """A large batch takes whole tiles of rows, so that the other tiles need not run."""
        if size < 2 * WIDTH:
            return super().batches(size, random)
        tiles = random.permutation(self._rows.plan.lanes // WIDTH)[self._rows.cases // WIDTH]
        return np.split(np.argsort(tiles, kind="stable"), range(size, self.cases, size))

    @cached_property
    def _roles(self) -> WeightRoles:
        return weight_roles(self.graph.tables(), self._inputs[: self.size], self._outputs[:1])

    @property
    def on_inputs(self) -> np.ndarray | None:  # type: ignore[override]
        return self._roles.ranges > 0 if self._roles.ranges.any() else None

    @property
    def recurrent(self) -> np.ndarray | None:  # type: ignore[override]
        return self._roles.recurrent if self._roles.recurrent.any() else None

    def input_data(self) -> InputData | None:
        """Only rows in the lanes keep their data apart."""
        plan, weights = self._rows.plan, self._inputs[: self.size]
        varies = np.ptp(plan.data, axis=1) > 0  # a line of zeros may also stand for a formula's own 0
        is_input = (np.isin(plan.multiplied, weights) & varies)[:, None]
        if self.lanes > 1 or not is_input.any():
            return None
        which = np.searchsorted(weights, plan.multiplied[:, None]) * is_input
        return InputData(plan.data, self._roles.ranges[which] * is_input, self._roles.fan_ins[which])

    def margins(self, goal: Goal) -> Objective | None:
        if len(self.graph) > _LARGEST_FOR_MARGINS or self._rival_pairs(goal) > _MOST_RIVAL_PAIRS:
            return None
        contested = self._contradictions.cases if self._contradictions else ()
        loss = margin_loss(self.graph, self._outputs.item(2), goal.rising, tuning.MARGIN_SHARPNESS, contested)
        return self._following(loss) if type(loss) is Node else None

    def with_verdicts(self, goal: Goal, weight: float) -> "GraphObjective":
        surrogate, _, accuracy = self._outputs.tolist()
        return self._following(Node(self.graph, surrogate) + weight * surrogate_loss(self.graph, accuracy, goal.rising))

    def behind_steps(self) -> np.ndarray:
        loss = self._outputs[1:2]
        return wanted_nodes(self.graph.tables(), loss, loss)[self._inputs[: self.size]] & SLOPE == 0

    def _rival_pairs(self, goal: Goal) -> float:
        """Roughly how many margins there are: in each case, every comparison may be with each operand of a MAX."""
        cases = len(verdicts(self.graph, self._outputs.item(2), goal.rising, Intervals(self.graph)))
        counts = np.bincount(self.graph.tables().operations, minlength=256).tolist()
        comparisons = sum(counts[test.code] for test in (p.GREATER, p.AT_LEAST, p.EQUAL))
        return comparisons * (1 + (counts[p.MAX.code] + counts[p.MIN.code]) / max(cases, 1))

    def best_possible(self, goal: Goal) -> float | None:
        def sample(nodes: list[int]) -> np.ndarray:
            runner = Runner(plan_rows(self.graph.tables(), self._inputs, np.array(nodes), differentiated=0))
            random = np.random.default_rng(0)
            return np.vstack(
                [runner.values(self._with_settings(self.random_weights(random, 1))) for _ in range(_DRAWS)]
            )

        if len(self.graph) <= _LARGEST_FOR_MARGINS:
            self._contradictions = find_contradictions(self.graph, self._outputs.item(2), goal.rising, sample)
        return self._contradictions.best_accuracy if self._contradictions else None

    @cached_property
    def _loss_cases(self) -> LossCases:
        return LossCases(self.graph, self._outputs.item(0))

    def separable_cases(self) -> tuple[int, bool]:
        """There are none unless their sum slopes just as the loss does."""
        count, weights = self._loss_cases.count, self.random_weights(np.random.default_rng(0), 4)
        if count < tuning.FEWEST_CASES:
            return count, False
        ours, theirs = (np.nan_to_num(o.evaluate(weights).gradient) for o in (self, self.subset(np.arange(count))))
        lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
        parallel = ((ours * theirs).sum(axis=1) >= lengths * (1 - 1e-9)).all()
        return count if parallel else 0, self._loss_cases.in_time

    def subset(self, cases: np.ndarray) -> Objective:
        return self._following(self._loss_cases.mean(cases), scored=False)

    def forgiving_subset(self, cases: np.ndarray, untrained: float) -> Objective:
        return self._following(self._loss_cases.mean(cases, untrained), scored=False)

    def _following(self, surrogate: Node, scored: bool = True) -> "GraphObjective":
        """The same model with another surrogate loss, and with the sheet's loss and accuracy only if `scored`."""
        other = copy.copy(self)
        scores = self._outputs[1:].tolist() if scored else [recorded(self.graph, np.nan) for _ in range(2)]
        other._plan([recorded(self.graph, surrogate), *scores])
        return other

    def _with_settings(self, weights: np.ndarray) -> np.ndarray:
        if len(self.settings):
            return np.hstack([weights, np.broadcast_to(self.settings, (len(weights), len(self.settings)))])
        return np.ascontiguousarray(weights)
