"""The shape of a network, where each block lies in its row of weights, and weights to start from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.messages import option_name, tr
from xlrnn.network.fused.cells import CELLS
from xlrnn.network.sequences import Sequences
from xlrnn.options import one_of, whole_number

TARGETS = ("class", "number")
READOUTS = ("last", "mean", "max", "mean+max", "every")
MOST_WEIGHTS = 2_000_000
_LARGEST = {"inputs": 100_000, "outputs": 1000, "hidden": 1024, "layers": 8, "window": 256, "stride": 256}
# Nearest first: 0, -1, 1, ... 4, -6, 6, -8, 8, -12, 12, -16, 16. They hold nine even steps for each power of two.
_CONV_OFFSETS = sorted(
    {step * 2**power for step in range(-4, 5) for power in range(9)}, key=lambda step: (abs(step), step)
)


@dataclass(frozen=True)
class Architecture:
    """Frames pass through `layers` hidden layers, which start from zeros; the read-out feeds one linear layer."""

    inputs: int  # numbers in one step
    outputs: int  # classes, or numbers to predict
    cell: str = "rnn"
    hidden: int = 2
    layers: int = 1
    target: str = "class"  # classes end in a softmax
    readout: str = "last"  # the top layer's last state, its mean or maximum over time, both, or an answer every step
    window: int = 1  # steps side by side in one frame
    stride: int = 1  # steps from one frame to the next

    def __post_init__(self) -> None:
        for name, allowed in (("cell", tuple(CELLS)), ("target", TARGETS), ("readout", READOUTS)):
            one_of(name, getattr(self, name), allowed)
        for name, largest in _LARGEST.items():
            whole_number(name, getattr(self, name), 1, largest)
        if self.cell == "conv":
            whole_number("window", self.window, 1, len(_CONV_OFFSETS))
        if self.every_step and self.stride > 1:
            cause = tr("a network that answers at every step cannot skip steps")
            raise BadInput("stride", cause, tr("Use a stride of 1"))
        if self.size > MOST_WEIGHTS:
            cause = tr(
                "the network would have {size:,} weights, and the limit is {most:,}", size=self.size, most=MOST_WEIGHTS
            )
            raise BadInput(option_name("hidden"), cause, tr("Use fewer units, layers or inputs"))

    @property
    def every_step(self) -> bool:
        return self.readout == "every"

    @property
    def pools(self) -> list[str]:
        """What stands side by side before the output layer."""
        return self.readout.split("+")

    @property
    def offsets(self) -> np.ndarray:
        """Frame f holds the steps f * stride + offsets: the latest few or, for "conv", ever sparser on both sides."""
        return np.sort(_CONV_OFFSETS[: self.window]) if self.cell == "conv" else np.arange(1 - self.window, 1)

    def frames(self, sequences: Sequences) -> Sequences:
        """What the first layer reads. A step before the first repeats the first, and one after the last, the last.

        Integers come back as (cases, frames, window), each pointing into its own part of the frame.
        """
        values, lengths, vocabulary = sequences.values, sequences.lengths, sequences.vocabulary
        if self.window > 1 or self.stride > 1:
            ends = np.arange(self.stride, sequences.steps + self.stride, self.stride)
            picks = np.clip(ends[:, None] + self.offsets - 1, 0, lengths[:, None, None] - 1)
            values = values[np.arange(len(values))[:, None, None], picks]
        values = values.reshape(*values.shape[:2], self.window * (1 if vocabulary else sequences.inputs))
        if vocabulary:
            values = np.where(values < 0, -1, values + vocabulary * np.arange(self.window))
        return Sequences(values, -(-lengths // self.stride), vocabulary * self.window)

    @cached_property
    def shapes(self) -> dict[str, tuple[int, int]]:
        """Rows and columns of each block, in order. Signals are rows: a layer computes x @ input + bias."""
        columns = len(CELLS[self.cell].gates) * self.hidden
        shapes = {}
        for layer in range(1, self.layers + 1):
            shapes[f"input{layer}"] = (self.inputs * self.window if layer == 1 else self.hidden, columns)
            shapes[f"bias{layer}"] = (1, columns)
            if CELLS[self.cell].recurrent:
                shapes[f"recurrent{layer}"] = (self.hidden, columns)
        return shapes | {"output": (len(self.pools) * self.hidden, self.outputs), "output_bias": (1, self.outputs)}

    @cached_property
    def size(self) -> int:
        return sum(rows * columns for rows, columns in self.shapes.values())

    def blocks(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Views of one row of weights, by name."""
        blocks, start = {}, 0
        for name, (rows, columns) in self.shapes.items():
            blocks[name] = weights[start : start + rows * columns].reshape(rows, columns)
            start += rows * columns
        return blocks

    def random_weights(self, random: np.random.Generator, steps: float = 2.0) -> np.ndarray:
        """Gates start with memories that last from 2 to `steps` steps (Tallec and Ollivier 2018)."""
        weights = np.zeros(self.size)
        hidden, keeper = self.hidden, CELLS[self.cell].keeper
        for name, block in self.blocks(weights).items():
            if "bias" not in name:
                limit = np.sqrt((1 if "recurrent" in name else 3) / len(block))
                block[:] = random.uniform(-1.0, 1.0, block.shape) * limit
            elif name != "output_bias" and keeper is not None:
                block.reshape(-1, hidden)[keeper] = random.uniform(0.0, np.log(max(steps - 1, 1)), hidden)
        return weights
