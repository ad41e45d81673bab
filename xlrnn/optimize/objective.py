"""All that training knows of a model: weights in; loss, accuracy and gradient out."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from xlrnn.autodiff.centring import Centring
from xlrnn.optimize.settings import Goal


class Evaluation(NamedTuple):
    """One entry, or one row, for each set of weights. NaN stands for an error value."""

    loss: np.ndarray  # lower is better
    accuracy: np.ndarray  # in the model's own units; NaN where it has none
    gradient: np.ndarray  # of `surrogate`
    surrogate: np.ndarray  # what descent follows: the loss itself, or a smooth stand-in for it


class InputData(NamedTuple):
    """The cases' numbers, where the objective reads them. The other two are broadcast against them."""

    values: np.ndarray
    ranges: np.ndarray  # of each input, over the cases; 0 for any other number, such as a target
    fan_ins: np.ndarray | int  # how many inputs a neuron reads together with it


class Objective(ABC):
    size: int  # how many weights
    cases: int  # how many rows or sequences a batch can be drawn from
    work: float  # rough multiply-adds for one gradient. Effort is planned by this, never by the clock, so seeds repeat
    lanes: int = 1  # sets of weights that cost no more together than one alone
    smooth: bool = True  # the gradient is the surrogate's true slope, so that a line search can rely on it
    scale: np.ndarray | float = 1.0  # a natural unit for each weight
    centre: np.ndarray | float = 0.0  # of its random weights
    centring: Centring | None = None  # never beside bounds
    bounds: tuple[np.ndarray, np.ndarray] | None = None
    on_inputs: np.ndarray | None = None  # which weights multiply the data
    recurrent: np.ndarray | None = None  # which weights act at every step of a sequence that has one answer
    batch_size: int | None = None  # set where mini-batches learn faster than steps on every case

    @abstractmethod
    def evaluate(self, weights: np.ndarray, batch: np.ndarray | None = None) -> Evaluation:
        """`weights` has a row for each restart. `batch` comes from `batches`; None is every case."""

    def score(self, weights: np.ndarray) -> Evaluation:
        """As `evaluate`, for a caller that needs no gradient."""
        return self.evaluate(weights)

    @abstractmethod
    def random_weights(self, random: np.random.Generator, count: int) -> np.ndarray:
        """`count` rows of good starting weights."""

    def batches(self, size: int, random: np.random.Generator) -> list[np.ndarray]:
        """One pass over the cases."""
        return np.split(random.permutation(self.cases), range(size, self.cases, size))

    def input_data(self) -> InputData | None:
        """For training with noise on the inputs. Whoever changes the values puts them back."""
        return None

    def margins(self, goal: Goal) -> "Objective | None":
        """The same model, with a surrogate loss that falls as the worst margins grow. None leaves them to the loss."""
        return None

    def with_verdicts(self, goal: Goal, weight: float) -> "Objective":
        """The same model, with this much of the accuracy's own surrogate loss added to the surrogate loss."""
        return self

    def behind_steps(self) -> np.ndarray:
        """Which weights reach the loss only through steps, such as IF neurons."""
        return np.zeros(self.size, bool)

    def best_possible(self, goal: Goal) -> float | None:
        """The best accuracy that any weights can give, if cases are known to contradict each other."""
        return None

    def separable_cases(self) -> tuple[int, bool]:
        """How many cases `subset` can choose from, and whether they follow each other in time."""
        return self.cases, False

    def subset(self, cases: np.ndarray) -> "Objective":
        """The same model, with a surrogate loss that is a mean over these cases alone."""
        raise NotImplementedError

    def forgiving_subset(self, cases: np.ndarray, untrained: float) -> "Objective":
        """The same, where possible with each case's loss levelling off at a few times an `untrained` network's."""
        return self.subset(cases)


class WrappedObjective(Objective):
    """Another objective, with some change to how it is evaluated."""

    def __init__(self, inner: Objective) -> None:
        self.inner = inner
        self.size, self.cases, self.work, self.lanes = inner.size, inner.cases, inner.work, inner.lanes
        self.smooth, self.bounds = inner.smooth, inner.bounds

    def random_weights(self, random: np.random.Generator, count: int) -> np.ndarray:
        return self.inner.random_weights(random, count)

    def batches(self, size: int, random: np.random.Generator) -> list[np.ndarray]:
        return self.inner.batches(size, random)
