"""A compiled sheet as an objective with a goal, and the search on it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from xlrnn.autodiff import primitives
from xlrnn.autodiff.intervals import Intervals
from xlrnn.autodiff.probe import Probe
from xlrnn.autodiff.quantity import Node, Quantity, recorded, sum_of_products
from xlrnn.autodiff.relax import surrogate_loss
from xlrnn.autodiff.rows import SLOPE, wanted_nodes
from xlrnn.errors import BadInput
from xlrnn.formula.address import Cell
from xlrnn.formula.agreement import close
from xlrnn.formula.recalculation import recalculate
from xlrnn.formula.snapshot import CellError, Snapshot
from xlrnn.messages import tr
from xlrnn.optimize.decay import Decayed
from xlrnn.optimize.search import Outcome, search
from xlrnn.optimize.settings import Goal, Reason, Settings
from xlrnn.sheet.problem import minimum, remarks, traits
from xlrnn.sheet.problem.compiled import Compiled, NotCompilable, error_origin
from xlrnn.sheet.problem.constraints import Constraints, with_right_sides
from xlrnn.sheet.problem.goal import find_goal, rises_by_label
from xlrnn.sheet.problem.graph_objective import GraphObjective
from xlrnn.sheet.problem.protocol import SheetProblem, Stop, Watcher
from xlrnn.sheet.problem.rounding import without_rounding
from xlrnn.sheet.problem.saved_values import require_agreement_at_start
from xlrnn.sheet.problem.steadying import steadied
from xlrnn.sheet.problem.unseen import TestScores, UnseenCases
from xlrnn.sheet.problem.weights import WeightCells
from xlrnn.sheet.problem.wrong_cases import wrong_cases
from xlrnn.sheet.result import Scores
from xlrnn.sheet.setup.roles import Setup

_LARGE_WEIGHT = 20.0  # in natural units: smaller weights can hardly add up to an overflow
_LAST_DIGITS = 1e-12  # as a share of a weight
_MOST_VERIFIED = 100  # weights: with more, SLSQP's dense matrices would take longer than the search


class CompiledProblem(SheetProblem):
    model_is_a_sample = False  # of a table of cases that is too large for one graph

    def __init__(
        self,
        snapshot: Snapshot,
        setup: Setup,
        weights: WeightCells,
        model: Compiled | None = None,
        also_used: Sequence[int] = (),
    ) -> None:
        """`also_used` are the places of weights that only cases outside `model` reach."""
        self.setup, self.weights = setup, weights
        self._wants: dict[tuple[int, ...], np.ndarray] = {}
        self.model = model = model or Compiled(with_right_sides(snapshot, setup), weights.cells)
        model.accuracies = [setup.accuracy]
        model.evaluator.values([cell for cell in (setup.loss, setup.accuracy) if cell])
        self.loss = model.score(setup.loss, tr("the loss")) if setup.loss else None
        self.accuracy = model.score(setup.accuracy, tr("the accuracy")) if setup.accuracy else None
        constraints = Constraints(model, setup)
        require_agreement_at_start(model, weights.start, (setup.loss, setup.accuracy))

        scored = [node.ids for node in (self.loss, self.accuracy) if node is not None][:1]
        self._outputs = [*scored, *(formula.excess for formula in constraints.formulas)]
        used = np.flatnonzero(self._wanted(self._outputs)[: len(weights.cells)])
        used = np.union1d(used, also_used).astype(int)
        super().__init__(setup, weights, constraints, used if self._outputs else model.inputs)
        self._must_be_numbers = self._masked_errors(scored)
        self._unseen = self._unseen_cases(snapshot) if setup.test_loss or setup.test_accuracy else None
        self.is_network = bool(scored) and traits.is_network(model.graph, scored[0], len(self.cells))
        is_large_network = self.is_network and len(self.cells) >= traits.FEWEST_WEIGHTS
        if self.target == 0 and (
            is_large_network or self._is_zero_at_least()
        ):  # a common way to ask for the least error
            self.target = None

    @cached_property
    def goal(self) -> Goal | None:  # type: ignore[override]
        if self.accuracy is None or self.setup.accuracy is None:
            return None
        evaluator = self.model.evaluator
        goal = find_goal(evaluator, self.setup.accuracy, self.accuracy, self.setup.goal, self._accuracy_rises)
        return goal._replace(given=self.setup.goal_is_given)

    @cached_property
    def objective(self) -> GraphObjective:  # type: ignore[override]
        graph = self.model.graph
        if self.loss is not None:
            loss = self._minimised
            return self._objective(surrogate_loss(graph, loss.ids, rising=False) if self.has_steps else loss, loss)
        if self.accuracy is not None and self.goal:
            surrogate = surrogate_loss(graph, self.accuracy.ids, self.goal.rising)
            return self._objective(surrogate, surrogate)
        return self._objective(self._minimised, self._minimised)

    @cached_property
    def has_steps(self) -> bool:
        return self._lacks_a_slope(self._minimised.ids) or (self.loss is None and self.accuracy is not None)

    @cached_property
    def is_fit(self) -> bool:
        """Whether the loss measures errors, and so is 0 at best."""
        if self.loss is None or self.constraints.formulas:
            return False
        return self.is_network or self._is_zero_at_least()

    @property
    def rules_out_errors(self) -> bool:
        """Whether the objective must fail where the sheet's IFERROR would hide an error value."""
        return bool(self._must_be_numbers)

    def solve(self, start: np.ndarray | None, settings: Settings, progress: Watcher, stop: Stop) -> Outcome:
        if self._has_the_wrong_sign():
            raise self._unbounded_loss()
        if self._minimises_an_accuracy():
            cause = tr("this cell counts right answers, so making it small would train the network to be wrong")
            raise BadInput(self.setup.loss, cause, tr("Choose it as the accuracy, and not as the loss"))
        outcome = self._search(start, settings, progress, stop)
        assert outcome.weights is not None
        # With test cells, the overflows could be in the test rows, which must not steer.
        overflowing = [] if outcome.reason == Reason.STOPPED or self._unseen else self._new_overflows(outcome.weights)
        if overflowing:
            self._require_numbers([*self._must_be_numbers, *overflowing])
            outcome = self._search(start, settings, progress, stop)
        assert outcome.weights is not None
        if not settings.by_rounds or self.constraints.formulas or self.objective.batch_size:
            return outcome
        return outcome._replace(weights=steadied(self.objective, outcome.weights))

    def scores(self, trained: np.ndarray) -> Scores:
        values = self._score_probe.at(self.with_unused(trained))
        loss, accuracy = (None if node is None else values.item(node.ids) for node in (self.loss, self.accuracy))
        return Scores(loss, accuracy, *self.test_scores(trained))

    def test_scores(self, trained: np.ndarray) -> TestScores:
        return self._unseen.scores(self.with_unused(trained)) if self._unseen else (None, None)

    def loss_noise(self, trained: np.ndarray) -> float:
        if self.loss is None:
            return 0.0
        nudged = trained * (1 + _LAST_DIGITS * np.random.default_rng(0).normal(size=(4, len(trained))))
        losses = [self._score_probe.at(self.with_unused(weights))[self.loss.ids] for weights in (trained, *nudged)]
        return float(np.fmax.reduce(losses) - np.fmin.reduce(losses))

    def wrong_cases(self, trained: np.ndarray) -> list[Cell]:
        assert self.accuracy is not None and self.goal
        return wrong_cases(self.model, self.accuracy.ids, self.goal.rising, partial(self.node_values, trained=trained))

    def notes(self, trained: np.ndarray) -> list[str]:
        notes = [*remarks.about_weights(self, self.model.evaluator.snapshot), *remarks.about_chance(self.model)]
        if self.bounds is not None and self.is_fit and not self.has_steps:
            notes += remarks.about_bounds(self, trained)
        if self.goal and self.accuracy is not None and self.goal.shortfall(self.scores(trained).accuracy or 0.0) > 0:
            notes += remarks.about_the_goal(self.goal, self.accuracy)
        return notes

    def with_unused(self, trained: np.ndarray) -> np.ndarray:
        """All the inputs of the model."""
        weights = self.weights.start.copy()
        weights[self.used] = trained
        return weights

    def node_values(self, nodes: Sequence[int], trained: np.ndarray) -> np.ndarray:
        """Indexed by node."""
        return Probe(self.model.graph, self.model.inputs, nodes).at(self.with_unused(trained))

    def _unseen_cases(self, snapshot: Snapshot) -> UnseenCases:
        try:
            model = Compiled(snapshot, self.weights.cells)
            unseen = UnseenCases(model, self.setup)
            require_agreement_at_start(model, self.weights.start, (self.setup.test_loss, self.setup.test_accuracy))
        except NotCompilable as obstacle:  # no reason to search by recalculation
            raise BadInput(obstacle.where, obstacle.cause, tr("Rewrite that cell, or name no test cell")) from None
        return unseen

    @cached_property
    def _score_probe(self) -> Probe:
        nodes = [node.ids for node in (self.loss, self.accuracy) if node is not None]
        return Probe(self.model.graph, self.model.inputs, nodes)

    @cached_property
    def _minimised(self) -> Node:
        """A model may have only constraints to meet."""
        graph = self.model.graph
        return Node(graph, recorded(graph, 0.0)) if self.loss is None else self.to_minimise(self.loss)

    @cached_property
    def _unrounded(self) -> Node | None:
        """The loss without its rounding, if it has any, and is smooth without it."""
        if self.model_is_a_sample:
            return None
        graph, loss = self.model.graph, self._minimised.ids
        [smooth] = without_rounding(graph, [loss])
        return None if smooth == loss or self._lacks_a_slope(smooth) else Node(graph, smooth)

    def _objective(self, surrogate: Quantity, loss: Quantity) -> GraphObjective:
        graph, unused = self.model.graph, np.delete(self.model.inputs, self.used)
        if self._must_be_numbers:
            surrogate = surrogate + sum_of_products((Node(graph, node), 0.0) for node in self._must_be_numbers)
        accuracy = np.nan if self.accuracy is None else self.accuracy
        objective = GraphObjective(graph, self.used, surrogate, loss, accuracy, unused, self.bounds)
        objective.settings[:] = np.delete(self.weights.start, self.used)
        if self.has_steps:
            behind = traits.nodes_behind(graph, [surrogate.ids])
            objective.smooth = primitives.STRAIGHT_THROUGH.code not in graph.tables().operations[behind]
        return objective

    def _search(self, start: np.ndarray | None, settings: Settings, progress: Watcher, stop: Stop) -> Outcome:
        graph, loss = self.model.graph, self._minimised.ids
        is_programme = self.bounds is not None or bool(self.constraints.formulas)
        linear = is_programme and self.accuracy is None and traits.is_linear(graph, [loss, *self._outputs])
        if linear or self.constraints.formulas:
            outcome = self._search_within_constraints(start, settings, progress, stop, linear)
        else:
            outcome = self._search_and_test(start, settings, progress, stop)
        if outcome.weights is None and self._must_be_numbers:  # the sheet relies on its IFERROR
            self._require_numbers([])
            return self._search(start, settings, progress, stop)
        if outcome.weights is None:
            raise self._incurable_error()
        if outcome.loss < 0 and self.loss is not None and self._is_unbounded(outcome.weights, outcome.loss):
            raise self._unbounded_loss()
        if outcome.loss < 0 and outcome.reason != Reason.REACHED and self._lacks_a_square():
            cause = tr("this loss adds up the errors with their signs, so wrong answers can make it small")
            raise BadInput(self.setup.loss, cause, tr("Square each error, as in (output-target)^2"))
        return outcome

    def _search_and_test(self, start: np.ndarray | None, settings: Settings, progress: Watcher, stop: Stop) -> Outcome:
        """The usual search only sees that the loss has stopped falling. Where that is no minimum, SLSQP goes on."""
        began = time.monotonic()
        if settings.by_rounds and self._unrounded is not None:
            first = self._search_past_rounding(start, settings, progress, stop)
        else:
            first = search(self.objective, start, settings, self.goal, progress, stop)
        if first.weights is None or first.reason != Reason.CONVERGED:
            return first
        may_go_on = settings.by_rounds and not first.weight_decay and self._is_small
        if self.is_network and self.target is None and (self.has_steps or not may_go_on):
            return first  # its loss often has no least point, but keeps falling as the weights grow
        if may_go_on and (self.target is not None or (self.is_fit and minimum.is_perfect(self.objective, first.loss))):
            nearer = minimum.nearer_to_zero(self.objective, first.weights)
            first = first._replace(weights=nearer, loss=self.objective.score(nearer[None]).loss.item(0))
        if self._is_level(first):
            return first
        last = first._replace(reason=Reason.SETTLED)
        if may_go_on and not self.has_steps:
            once = replace(_what_is_left(settings, first, began), restarts=1)
            last = _joined(first, self._search_within_constraints(first.weights, once, None, stop, linear=False))
        may_be_perfect = last.reason == Reason.STALLED or (last.reason == Reason.SETTLED and self.is_fit)
        if may_be_perfect and minimum.is_perfect(self.objective, last.loss):
            return last._replace(reason=Reason.CONVERGED, notes=first.notes)
        return last

    @property
    def _is_small(self) -> bool:
        """Enough for SLSQP to go on with."""
        most = traits.FEWEST_WEIGHTS - 1 if self.is_network else _MOST_VERIFIED
        return len(self.cells) <= most and not self.objective.batch_size

    def _is_level(self, outcome: Outcome) -> bool:
        assert outcome.weights is not None
        if self.has_steps:  # a step is level everywhere
            return False
        objective = Decayed(self.objective, outcome.weight_decay) if outcome.weight_decay else self.objective
        return minimum.is_level(objective, outcome.weights)

    def _search_within_constraints(
        self, start: np.ndarray | None, settings: Settings, progress: Watcher, stop: Stop, linear: bool
    ) -> Outcome:
        # These import SciPy, which is slow to load.
        from xlrnn.sheet.problem.constrained.excesses import Excesses
        from xlrnn.sheet.problem.constrained.programme import Programme
        from xlrnn.sheet.problem.constrained.restarts import ConstrainedSearch

        objective = self.objective if self._unrounded is None else self._objective(self._unrounded, self._minimised)
        excesses = Excesses(self.model, self.constraints.formulas, self.used, self.with_unused)
        return ConstrainedSearch(Programme(objective, excesses), settings, progress, stop).run(start, linear)

    def _search_past_rounding(
        self, start: np.ndarray | None, settings: Settings, progress: Watcher, stop: Stop
    ) -> Outcome:
        """First along the slopes of the unrounded model; then, if the rounding matters, over its steps."""
        began, smooth = time.monotonic(), self._objective(self._unrounded, self._minimised)
        first = search(smooth, start, settings, self.goal, progress, stop)
        if first.weights is None or first.reason not in (Reason.CONVERGED, Reason.STALLED):
            return first
        if close(smooth.evaluate(first.weights[None]).surrogate[0], first.loss):
            return first
        rest = _what_is_left(settings, first, began)
        return _joined(first, search(self.objective, first.weights, rest, self.goal, progress, stop))

    def _lacks_a_square(self) -> bool:
        if self.bounds or self.constraints.formulas or self.setup.maximize or len(self.cells) < traits.FEWEST_WEIGHTS:
            return False
        return traits.adds_signed_errors(self.model.graph, self._minimised.ids)

    def _has_the_wrong_sign(self) -> bool:
        """A goal could be reached by luck in spite of it, so it is looked for before the search."""
        if self.bounds or self.constraints.formulas or not self.objective.score(self.start[None]).loss[0] < 0:
            return False
        return traits.rewards_unlikely_answers(self.model.graph, self._minimised.ids)

    def _is_zero_at_least(self) -> bool:
        return self.loss is not None and Intervals(self.model.graph).of(self.loss.ids)[0] == 0

    def _minimises_an_accuracy(self) -> bool:
        if self.loss is None or self.setup.loss is None or self.setup.maximize or self.target is not None:
            return False
        if not (self.is_network and rises_by_label(self.model.evaluator.snapshot, self.setup.loss) and self.has_steps):
            return False
        least, most = Intervals(self.model.graph).of(self.loss.ids)
        return least == 0 and most < np.inf

    def _unbounded_loss(self) -> BadInput:
        next_step = tr("Check whether it should be maximised or minimised, and whether a constraint is missing")
        if self.is_network:
            next_step = tr("Check its sign, and that each error is squared")
        cause = tr("the loss can be made better without limit, which is likely a mistake")
        return BadInput(self.setup.loss, cause, next_step)

    def _is_unbounded(self, trained: np.ndarray, loss: float) -> bool:
        if loss < traits.OVERFLOWING:
            return True
        if self.constraints.formulas:  # they may be what holds it
            return False
        values_of = partial(self.node_values, trained=trained)
        at_the_limit = traits.ends_at_a_log_limit(self.model.graph, self._minimised.ids, values_of)
        return at_the_limit or traits.runs_away(self.objective, trained)

    def _require_numbers(self, nodes: list[int]) -> None:
        """From now on, weights at which these nodes are error values are ruled out."""
        self._must_be_numbers = nodes
        del self.objective

    def _new_overflows(self, trained: np.ndarray) -> list[int]:
        """Cells beside the model can overflow at weights that suit the loss."""
        if self.model_is_a_sample or np.abs(trained / self.objective.scale).max() < _LARGE_WEIGHT:
            return []
        snapshot = self.model.evaluator.snapshot
        failing = [cell for cell, value in recalculate(snapshot, self.edits(trained)).items() if value is CellError.NUM]
        values = self.model.evaluator.values([cell for cell in failing if snapshot.value(cell) is not CellError.NUM])
        return [value.ids for value in values if type(value) is Node]

    def _wanted(self, nodes: Sequence[int]) -> np.ndarray:
        """Of the nodes that the graph had when this was first asked: no later one lies behind these."""
        outputs = np.array(nodes, int)
        if tuple(nodes) not in self._wants:
            self._wants[tuple(nodes)] = wanted_nodes(self.model.graph.tables(), outputs, outputs)
        return self._wants[tuple(nodes)]

    def _lacks_a_slope(self, loss: int) -> bool:
        """Whether some weight reaches the loss only through steps."""
        wanted = self._wanted([loss])[self.used]
        return bool(((wanted > 0) & (wanted & SLOPE == 0)).any())

    def _masked_errors(self, scores: list[int]) -> list[int]:
        """IFERROR can score a hopeless answer as perfect, so the search must not count on it."""
        wanted, tables = self._wanted(scores), self.model.graph.tables()
        operations = tables.operations[: len(wanted)]
        catching = np.isin(operations, (primitives.IFERROR.code, primitives.ISERROR.code)) & (wanted > 0)
        return tables.sources[tables.starts[np.flatnonzero(catching)]].tolist()

    def _accuracy_rises(self) -> bool | None:
        """Which way a little training moves the accuracy."""
        if self.loss is None:
            return None
        random = np.random.default_rng(0)
        untrained = self.objective.score(self.objective.random_weights(random, 32)).accuracy
        trained = search(self.objective, self.start, Settings(max_iterations=150)).accuracy
        untrained = untrained[np.isfinite(untrained)]
        lead = trained - untrained.mean() if len(untrained) else np.nan
        return bool(lead > 0) if abs(lead) > untrained.std() / 2 else None

    def _incurable_error(self) -> BadInput:
        evaluator, (_, nodes) = self.model.evaluator, self.model.live_slots()
        tried = self.objective.random_weights(np.random.default_rng(0), 1)[0] / 100
        values = self.node_values([*self.model.inputs.tolist(), *nodes.tolist()], tried)

        def fails(cell: Cell) -> bool:
            value = evaluator.value(cell)
            return type(value) is Node and bool(np.isnan(values[value.ids]))

        constrained = [formula.cell for formula in self.constraints.formulas]
        cells = [cell for cell in (self.setup.loss, self.setup.accuracy, *constrained) if cell]
        origin = error_origin(evaluator, next(filter(fails, cells), cells[0]), fails)
        cause = tr("the cell gives an error value, such as #NUM! or #DIV/0!, at all the weights that were tried")
        next_step = tr("Look there for a division by zero, or a logarithm or root of a negative number")
        return BadInput(origin, cause, next_step)


def _what_is_left(settings: Settings, first: Outcome, began: float) -> Settings:
    if settings.time_limit:
        settings = replace(settings, time_limit=max(settings.time_limit - (time.monotonic() - began), 1e-9))
    if settings.max_iterations:
        settings = replace(settings, max_iterations=settings.max_iterations - first.iterations)
    return settings


def _joined(first: Outcome, second: Outcome) -> Outcome:
    later = [point._replace(iteration=point.iteration + first.iterations) for point in second.curve[1:]]
    notes = list(dict.fromkeys([*first.notes, *second.notes]))
    return second._replace(iterations=first.iterations + second.iterations, curve=[*first.curve, *later], notes=notes)
