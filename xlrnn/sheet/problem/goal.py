"""What an accuracy cell shows when every case is right: 1, 100, the number of cases, or 0 errors."""

import math
import re
from collections.abc import Callable, Mapping

import numpy as np

from xlrnn.autodiff.intervals import Intervals
from xlrnn.autodiff.quantity import Node
from xlrnn.autodiff.verdicts import verdicts
from xlrnn.errors import BadInput
from xlrnn.formula.address import Cell
from xlrnn.formula.coercion import number_in
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import by_door, option, tr
from xlrnn.optimize.settings import Goal
from xlrnn.sheet.setup.labels import ACCURACY_WORDS, is_labelled

_WHEN_RIGHT = {"=": 1.0, "<>": 0.0, "-": 0.0, "same class": 1.0, "other class": 0.0}  # of an answer and its target
_COUNTS_ERRORS = re.compile(r"erro|wrong|incorrect|mistake|miss|fehler|誤|間違|不正解|エラー")
_ONE_ERROR = Goal(math.nextafter(1.0, 2.0), rising=False)  # with a goal of exactly 1, a score of 1 is shown as 100%


def find_goal(
    evaluator: Evaluator, cell: Cell, accuracy: Node, given: float | None, experiment: Callable[[], bool | None]
) -> Goal:
    """The formulas tell, if they compare answers. Failing that an `experiment` does, and last the cell's label.

    A given goal of 1 or less, for a cell that rises higher than that, is a share of the most that it can show.
    """
    low, high = _range(accuracy)
    if given is not None and not low <= given <= high:
        _refuse_hopeless_cases(evaluator, cell)
        cause = tr(
            "the accuracy runs from {low:g} to {high:g}, so it can never be {goal:g}", low=low, high=high, goal=given
        )
        raise _bad_goal(cell, cause)
    if low == high:
        raise BadInput(cell, tr("the accuracy is {low:g} whatever the weights are", low=low), tr("Check its formula"))
    relations = evaluator.workspace.relations
    agreements = {node: _WHEN_RIGHT[relation] for node, relation in relations.items() if relation in ("=", "<>")}
    goal = _when_answers_agree(accuracy, agreements, low, high)
    if goal is None and given in (low, high):
        goal = Goal(given, rising=given == high)
    if goal is None:
        rises = experiment()
        goal = _when_answers_agree(accuracy, agreements | _likely_agreements(accuracy, relations), low, high)
        if goal is None or rises not in (None, goal.rising):
            goal = _by_direction(rises_by_label(evaluator.snapshot, cell) if rises is None else rises, given, low, high)
    if goal is None:
        raise unclear_goal(cell)
    is_share = given is not None and goal.rising and 0 < given <= 1 < high < math.inf
    if given is None:
        goal = _perfect(evaluator, cell, accuracy, goal)
    elif is_share:
        goal = Goal(given * _perfect(evaluator, cell, accuracy, Goal(high, rising=True)).value, rising=True)
    else:
        goal = Goal(given, goal.rising)
    if goal.value == (low if goal.rising else high):
        cause = tr("the cell's worst value is {goal:g}, so that goal would be met at once", goal=goal.value)
        raise _bad_goal(cell, cause)
    return _ONE_ERROR if goal == Goal(1.0, rising=False) else goal


def unclear_goal(cell: Cell) -> BadInput:
    next_step = tr(
        "Give {goal}: 1 or 100 for a share, the number of cases for a count of right answers, 0 for errors",
        goal=_goal_option(),
    )
    return BadInput(cell, tr("it is unclear what this cell shows when every case is right"), next_step)


def _perfect(evaluator: Evaluator, cell: Cell, accuracy: Node, best: Goal) -> Goal:
    """A slip in one answer leaves a case that no weights can get right, and so a best score that is not perfect."""
    if best.value in ((1, 100) if best.rising else (0,)):
        return best
    _refuse_hopeless_cases(evaluator, cell)
    if best.value > 0 and (best.value < 1 or not best.rising):
        return Goal(1.0 if best.rising else 0.0, best.rising)
    intervals = Intervals(accuracy.graph)
    cases = verdicts(accuracy.graph, accuracy.ids, best.rising, intervals)
    hopeless = any(intervals.of(case.node) == ((0, 0) if case.rising else (1, 1)) for case in cases)
    if hopeless or not float(best.value).is_integer():
        cause = tr("even at best it shows {best:g}, so some case can never count as right", best=best.value)
        next_step = tr(
            "Look for a mistyped answer or a range that is too long, or else give {goal}", goal=_goal_option()
        )
        raise BadInput(cell, cause, next_step)
    return best


def _refuse_hopeless_cases(evaluator: Evaluator, accuracy: Cell) -> None:
    for answer, formula in evaluator.workspace.mismatches.items():
        reads = evaluator.precedents(formula, whole=True)
        holders = (read for read in reads if type(evaluator.value(read)) is type(answer))
        where = next((read for read in holders if evaluator.value(read) == answer), formula)
        if isinstance(answer, str) and number_in(answer) is not None:
            cause = tr(
                "the answer {answer!r} is text and not a number, so {cell} never counts it as right",
                answer=answer,
                cell=accuracy,
            )
            raise BadInput(where, cause, tr("Type it again as a number"))
        cause = tr(
            "the network can never give the answer {answer!r}, so {cell} never counts it as right",
            answer=answer,
            cell=accuracy,
        )
        raise BadInput(where, cause, tr("Correct its spelling, or else give {goal}", goal=_goal_option()))


def _goal_option() -> str:
    return by_door(typed=option("goal"), clicked=tr("the goal in Set up"))


def _bad_goal(cell: Cell, cause: str) -> BadInput:
    return BadInput(cell, cause, tr("Give {goal} in the cell's own units, or leave it out", goal=_goal_option()))


def _range(accuracy: Node, assumed: dict[int, float] | None = None) -> tuple[float, float]:
    low, high = Intervals(accuracy.graph, assumed).of(accuracy.ids)
    return round(low, 9), round(high, 9)


def _when_answers_agree(accuracy: Node, agreements: dict[int, float], low: float, high: float) -> Goal | None:
    least, most = _range(accuracy, agreements)
    if least == most and math.isfinite(least) and least in (low, high, 1, 100):
        return Goal(least, rising=least != low)
    return None


def _likely_agreements(accuracy: Node, relations: Mapping[int, str]) -> dict[int, float]:
    """Those that belong to one case, and so can be at most 1 either way."""
    intervals = Intervals(accuracy.graph)
    of_one_case = [node for node in relations if node != accuracy.ids and np.ptp(intervals.of(node)) <= 2]
    return {node: _WHEN_RIGHT[relations[node]] for node in of_one_case}


def _by_direction(rises: bool | None, given: float | None, low: float, high: float) -> Goal | None:
    if given is not None:
        return Goal(given, rising=given != 0 if rises is None else rises)
    best = high if rises else low
    return Goal(best, rises) if rises is not None and math.isfinite(best) else None


def rises_by_label(snapshot: Snapshot, cell: Cell) -> bool | None:
    if is_labelled(snapshot, cell, _COUNTS_ERRORS):
        return False
    return is_labelled(snapshot, cell, ACCURACY_WORDS) or None
