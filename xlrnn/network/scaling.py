"""Networks learn on standardised numbers. The change of units is linear, so it is folded into the trained weights."""

from dataclasses import replace

import numpy as np

from xlrnn.network.architecture import Architecture
from xlrnn.network.sequences import Sequences

WAVES = 4  # a frame is learned from its level, slope, bend and twist, which average its noise away
_SMALLEST_SPREAD = 0.01


def centre_and_unit(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each column. One that never varies is only centred."""
    table = np.where(np.isnan(table).all(axis=0), 0.0, table)
    centre, spread = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
    return centre, np.where(spread > 1e-12 * np.abs(centre), spread, np.maximum(np.abs(centre), 1.0))


def inner_architecture(architecture: Architecture, text: bool) -> Architecture:
    """The network that is trained, whose steps are the frames that `Scaling` prepares."""
    parts = architecture.window if text else min(architecture.window, WAVES)
    return replace(architecture, inputs=architecture.inputs * parts, window=1, stride=1)


class Scaling:
    """`frames` and `targets` are what to train on; `unscaled` turns the result into weights for the given numbers."""

    def __init__(
        self, architecture: Architecture, sequences: Sequences, targets: np.ndarray, sharpen: float = 1.0
    ) -> None:
        """`targets` comes from `answer_table`. Each wave is divided by its spread to the power `sharpen`."""
        self._window, self._stride, self._framed = architecture.window, architecture.stride, architecture.frames
        self.targets, self._outputs = targets, None
        if architecture.target == "number":
            self._outputs = centre, unit = centre_and_unit(targets.reshape(-1, architecture.outputs))
            self.targets = (targets - centre) / unit
        if sequences.vocabulary:
            self.frames = self._framed(sequences)
            return
        steps = sequences.values[sequences.present]
        self._centre, self._unit = centre_and_unit(steps)
        is_code = ((steps == 0) | (steps == 1)).all(axis=0)
        self._unit[is_code] = 1.0  # or a rare category would shout
        angles = np.outer(np.arange(min(self._window, WAVES)), np.arange(self._window) + 0.5) * np.pi / self._window
        self._waves = np.cos(angles) / self._window
        parts = [self._as_waves(part) for part in sequences.parts(self._window / self._stride)]
        values, lengths = np.concatenate(parts), -(-sequences.lengths // self._stride)
        spread = values[Sequences(values, lengths).present].std(axis=0, dtype=np.float64)
        self._spread = np.where(is_code, 1 / self._window, np.maximum(spread, _SMALLEST_SPREAD) ** sharpen)
        values /= self._spread
        self.frames = Sequences(values.reshape(*values.shape[:2], -1), lengths)

    def _as_waves(self, sequences: Sequences) -> np.ndarray:
        """(cases, frames, waves, inputs)"""
        values = np.where(sequences.present[:, :, None], (sequences.values - self._centre) / self._unit, 0.0)
        frames = self._framed(Sequences(values, sequences.lengths)).values
        return (self._waves @ frames.reshape(*frames.shape[:2], self._window, -1)).astype(np.float32)

    def scaled(self, architecture: Architecture, weights: np.ndarray) -> np.ndarray:
        """The inverse of `unscaled`, for numbers that are read one step at a time."""
        blocks = architecture.blocks(weights)
        blocks["bias1"] = blocks["bias1"] + self._centre @ blocks["input1"]
        blocks["input1"] = blocks["input1"] * (self._spread * self._unit).T
        if self._outputs:
            centre, unit = self._outputs
            blocks["output"], blocks["output_bias"] = blocks["output"] / unit, (blocks["output_bias"] - centre) / unit
        return np.concatenate([block.ravel() for block in blocks.values()])

    def unscaled(self, architecture: Architecture, weights: np.ndarray) -> np.ndarray:
        """From the weights of `inner_architecture` to those of `architecture`."""
        text = bool(self.frames.vocabulary)
        blocks = inner_architecture(architecture, text).blocks(weights)
        if not text:
            per_wave = blocks["input1"].reshape(*self._spread.shape, -1) / (self._spread * self._unit)[:, :, None]
            blocks["input1"] = per_step = np.einsum("ws,wic->sic", self._waves, per_wave)
            blocks["bias1"] = blocks["bias1"] - self._centre @ per_step.sum(axis=0)
        if self._outputs:
            centre, unit = self._outputs
            blocks["output"], blocks["output_bias"] = blocks["output"] * unit, blocks["output_bias"] * unit + centre
        return np.concatenate([block.ravel() for block in blocks.values()])
