"""A network and its examples, as the trainer sees them."""

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.errors import BadInput
from xlrnn.messages import tr
from xlrnn.network.architecture import Architecture
from xlrnn.network.fused.kernels import Optimizer, recurrent_training
from xlrnn.network.fused.runner import NetworkRunner
from xlrnn.network.sequences import Sequences
from xlrnn.optimize.descent import Descent
from xlrnn.optimize.objective import Evaluation, Objective


def answer_table(architecture: Architecture, sequences: Sequences, targets: np.ndarray) -> np.ndarray:
    """Targets as the kernel reads them: (cases, answers, width), with NaN wherever there is no answer."""
    classes = architecture.target == "class"
    shape = len(sequences), sequences.steps if architecture.every_step else 1, 1 if classes else architecture.outputs
    table = np.array(targets, np.float64)
    if table.size != np.prod(shape) or len(table) != len(sequences):
        raise BadInput("answers", tr("they do not match the sequences"), tr("Give each sequence its answer"))
    table = table.reshape(shape)
    if classes:
        table[table < 0] = np.nan
    if architecture.every_step:
        table[~sequences.present] = np.nan
    return table


class NetworkObjective(Objective):
    """Mean cross-entropy, or mean squared error. Accuracy is the fraction of classes right."""

    def __init__(
        self,
        architecture: Architecture,
        frames: Sequences,
        targets: np.ndarray,
        dtype: type[np.floating] = np.float64,
        decay: float = 0.0,
        threaded: bool = True,
    ) -> None:
        """`frames` comes from Architecture.frames. The surrogate loss adds decay / 2 times each squared weight."""
        self.architecture, self.decay = architecture, decay
        table = answer_table(architecture, frames, targets)
        self.runner = NetworkRunner(architecture, frames, table, dtype, backward=True, threaded=threaded)
        self.size, self.cases = architecture.size, len(frames)
        self.work = costs.GRADIENT_CALL + self.runner.case_work * self.cases / 2

    def evaluate(self, weights: np.ndarray, batch: np.ndarray | None = None) -> Evaluation:
        gradient, totals = np.empty(weights.shape), np.empty((len(weights), 3))
        for restart, row in enumerate(weights):
            sums = self.runner.run(row, batch)
            gradient[restart], totals[restart] = sums.gradient[: self.size], sums.totals
        answers = np.maximum(totals[:, 2], 1.0)
        gradient /= answers[:, None]
        loss = surrogate = totals[:, 0] / answers
        if self.decay:
            gradient += self.decay * weights
            surrogate = loss + self.decay / 2 * np.square(weights).sum(axis=1)
        accuracy = totals[:, 1] / answers if self.architecture.target == "class" else np.full(len(weights), np.nan)
        return Evaluation(loss, accuracy, gradient, surrogate)

    def random_weights(self, random: np.random.Generator, count: int) -> np.ndarray:
        return np.array([self.architecture.random_weights(random, self.runner.plan.steps) for _ in range(count)])


class FusedDescent(Descent):
    """Descent on one set of weights, which can take many steps without returning to Python."""

    objective: NetworkObjective

    def run(self, order: np.ndarray, batch_size: int) -> float:
        """One step for each `batch_size` cases of `order`. Returns the mean loss on the way."""
        runner = self.objective.runner
        batches = range(0, len(order), batch_size)
        if runner.pieces(batch_size) > 1:
            return float(np.mean([self.step(order[start : start + batch_size]).loss for start in batches]))
        state = self.weights, np.empty_like(self.weights), self._first, self._second, self.rates
        optimizer = Optimizer(*state, self.rule.beta1, self.rule.beta2, float(self.clip), self.steps)
        self.steps += len(batches)
        arrays = runner.plan, runner.scratch(0), runner.weights, runner.data, order
        return recurrent_training(*arrays, batch_size, float(self.objective.decay), optimizer)
