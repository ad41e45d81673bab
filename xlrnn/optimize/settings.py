"""What a search is asked to do, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar, get_args

from xlrnn.errors import BadInput
from xlrnn.messages import option_name, tr
from xlrnn.options import one_of, positive_number, real_number, whole_number

if TYPE_CHECKING:  # the command line reads this module before it needs NumPy
    import numpy as np

OptimizerName = Literal["auto", "descent", "momentum", "rmsprop", "adam", "lbfgs"]
OPTIMIZERS: tuple[OptimizerName, ...] = get_args(OptimizerName)
MAX_RESTARTS = 65_536
Scores = TypeVar("Scores", float, "np.ndarray")


class Reason(StrEnum):
    REACHED = "reached"
    CONVERGED = "converged"  # there was no goal. In a sheet's result, a test of optimality passed too
    SETTLED = "settled"  # there was no goal, and the loss stopped improving, but no test of optimality passed
    STALLED = "stalled"  # there was a goal, and further restarts stopped helping
    BEST_POSSIBLE = "best_possible"  # some cases contradict each other, and all the rest are right
    VALIDATED = "validated"  # where held-out training cases did best, with no goal or short of it
    MAX_ITERATIONS = "max_iterations"
    TIME_LIMIT = "time_limit"
    STOPPED = "stopped"
    ERROR_VALUE = "error_value"
    STEPPED = "stepped"
    RANDOMIZED = "randomized"
    INFEASIBLE = "infeasible"
    DISAGREES = "disagrees"  # a live spreadsheet shows another accuracy than we computed


class Goal(NamedTuple):
    """The accuracy to reach: from below, or from above if it counts errors."""

    value: float
    rising: bool = True
    given: bool = False  # by the user, for this run: it then outranks holding out and weight decay

    def shortfall(self, accuracy: Scores) -> Scores:
        """Positive until the goal is reached. Rounding in the last digits is forgiven."""
        return (self.value - accuracy if self.rising else accuracy - self.value) - 1e-9 * max(abs(self.value), 1.0)


@dataclass(frozen=True)
class Settings:
    optimizer: OptimizerName = "auto"
    learning_rate: float | None = None
    restarts: int | None = None
    batch_size: int | None = None  # None is every case
    max_iterations: int | None = None
    time_limit: float | None = None
    seed: int = 0
    weight_decay: float | None = None  # half of this, times the sum of the squared weights, is added to the loss
    hold_out: bool = False  # unseen cases are the aim

    @property
    def automatic(self) -> bool:
        """Whether the user left both the optimiser and its rate to the search."""
        return self.optimizer == "auto" and not self.learning_rate

    @property
    def by_rounds(self) -> bool:
        """Whether the search may choose its own means."""
        return self.automatic and not self.batch_size

    def __post_init__(self) -> None:
        checked: dict[str, object] = {
            "optimizer": one_of("optimizer", self.optimizer, OPTIMIZERS),
            "seed": whole_number("seed", self.seed),
        }
        for name, least, most in ("restarts", 1, MAX_RESTARTS), ("batch_size", 1, None), ("max_iterations", 0, None):
            if getattr(self, name) is not None:
                checked[name] = whole_number(name, getattr(self, name), least, most)
        for name in "learning_rate", "time_limit":
            if getattr(self, name) is not None:
                checked[name] = positive_number(name, getattr(self, name))
        if self.weight_decay is not None:
            checked["weight_decay"] = real_number("weight_decay", self.weight_decay)
            if self.weight_decay < 0:
                raise BadInput(
                    option_name("weight_decay"), tr("it cannot be negative"), tr("Give 0, or a number such as 0.001")
                )
        vars(self).update(checked)  # plain Python values, in place of NumPy's
        if self.optimizer == "lbfgs" and (self.batch_size or self.learning_rate):
            cause = tr("L-BFGS uses every case and finds its own step length")
            raise BadInput(
                option_name("optimizer"), cause, tr("Leave out the batch size and learning rate, or choose adam")
            )


class CurvePoint(NamedTuple):
    iteration: int
    loss: float
    accuracy: float
    weights: "np.ndarray"


class Progress(NamedTuple):
    """The best so far."""

    iteration: int
    seconds: float
    loss: float
    accuracy: float
    weights: "np.ndarray"  # in the order of the weight cells
    curve: Sequence[CurvePoint] = ()  # how these weights came about, from their own start
