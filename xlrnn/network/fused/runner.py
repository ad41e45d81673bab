"""Runs the fused kernel on one set of sequences: holds its scratch space, and shares large batches among threads."""

import numpy as np

from xlrnn.autodiff import costs
from xlrnn.autodiff.machine import threads
from xlrnn.autodiff.machine.lanes import aligned_zeros
from xlrnn.errors import BadInput
from xlrnn.messages import tr
from xlrnn.network.architecture import Architecture
from xlrnn.network.fused.kernels import Data, PieceBuffers, recurrent_network
from xlrnn.network.fused.plan import make_plan
from xlrnn.network.fused.slots import LANES, SPARE
from xlrnn.network.sequences import Sequences

_MOST_PIECES = 8
_MOST_BYTES = 2**30


def frame_work(architecture: Architecture, words: int = 0) -> float:
    """Rough multiply-adds of one frame's forward pass. Gates, and a frame's words, are counted by their cost."""
    rows, columns = architecture.shapes["input1"]
    return architecture.size + columns * (32 * architecture.layers + (32 * words - rows if words else 0))


class NetworkRunner:
    def __init__(
        self,
        architecture: Architecture,
        frames: Sequences,
        targets: np.ndarray | None = None,
        dtype: type[np.floating] = np.float64,
        backward: bool = False,
        threaded: bool = True,
    ) -> None:
        """`targets` is as in Data."""
        given = frames.inputs // architecture.window
        if frames.inputs != architecture.inputs * architecture.window:
            cause = tr("a step has {given} inputs, and the model takes {count}", given=given, count=architecture.inputs)
            raise BadInput("sequences", cause, tr("Give the inputs that the model was trained on"))
        self.architecture, self.dtype, self.backward = architecture, dtype, backward
        self.plan = make_plan(architecture, frames, backward)
        words = frames.values.shape[2] if frames.vocabulary else 0
        self.case_work = frame_work(architecture, words) * frames.steps * (3 if backward else 1)
        room = _MOST_BYTES // (self.plan.size * LANES * np.dtype(dtype).itemsize)
        if not room:
            cause = tr(
                "{steps:,} steps of {units} units need more than 1 GB", steps=frames.steps, units=self.plan.hidden
            )
            raise BadInput("sequences", cause, tr("Use shorter sequences or fewer units"))
        self._most_pieces = min(room, _MOST_PIECES) if threaded else 1
        self.weights = aligned_zeros(architecture.size + SPARE * max(self.plan.columns, self.plan.outputs), dtype)
        self._scratch: dict[int, PieceBuffers] = {}
        self.load(frames, targets)

    def load(self, frames: Sequences, targets: np.ndarray | None) -> None:
        """Other cases, padded to the same length."""
        dtype = self.dtype
        unused = np.zeros((0, 0, 0), dtype)
        self.data = Data(
            frames=unused if frames.vocabulary else np.require(frames.values, dtype, ("C", "W")),
            words=np.require(frames.values if frames.vocabulary else unused, np.int64, ("C", "W")),
            lengths=frames.lengths.astype(dtype)[:, None, None],
            targets=unused if targets is None else np.require(targets, dtype, ("C", "W")),
            outputs=unused,
            states=unused,
        )
        self.cases = np.argsort(frames.lengths, kind="stable")  # so that lanes finish together

    def scratch(self, piece: int) -> PieceBuffers:
        if piece not in self._scratch:
            gradient = aligned_zeros(self.architecture.size + SPARE if self.backward else 0, self.dtype)
            work = aligned_zeros(self.plan.size * LANES, self.dtype)
            work.reshape(-1, LANES)[self.plan.numbers] = np.arange(LANES)
            self._scratch[piece] = PieceBuffers(work, gradient, np.zeros(3))
        return self._scratch[piece]

    def pieces(self, cases: int) -> int:
        """A power of two, which divides evenly among threads but never depends on how many there are."""
        most = min(self._most_pieces, -(-cases // LANES), cases * self.case_work / costs.NETWORK_THREAD)
        return 1 << max(int(most).bit_length() - 1, 0)

    def run(self, weights: np.ndarray, batch: np.ndarray | None = None, **filled: np.ndarray) -> PieceBuffers:
        """The sums over a batch, valid until the next run. `filled` names arrays of Data to fill."""
        cases = self.cases if batch is None else batch
        data = self.data._replace(**filled) if filled else self.data
        self.weights[: len(weights)] = weights
        pieces, groups = self.pieces(len(cases)), -(-len(cases) // LANES)
        scratches = [self.scratch(piece) for piece in range(pieces)]

        def run_pieces(first: int, stop: int) -> None:
            for piece in range(first, stop):
                part = cases[groups * piece // pieces * LANES : groups * (piece + 1) // pieces * LANES]
                recurrent_network(self.plan, scratches[piece], self.weights, data, part)

        threads.share(run_pieces, pieces)
        whole = scratches[0]
        for other in scratches[1:]:
            np.add(whole.gradient, other.gradient, out=whole.gradient)
            np.add(whole.totals, other.totals, out=whole.totals)
        return whole

    def outputs(self, weights: np.ndarray) -> np.ndarray:
        every_step = self.architecture.every_step
        outputs = np.empty((len(self.cases), self.plan.steps if every_step else 1, self.plan.outputs), self.dtype)
        self.run(weights, outputs=outputs)
        return self._without_padding(outputs) if every_step else outputs[:, 0]

    def states(self, weights: np.ndarray) -> np.ndarray:
        states = np.empty((len(self.cases), self.plan.steps, self.plan.hidden), self.dtype)
        self.run(weights, states=states)
        return self._without_padding(states)

    def _without_padding(self, values: np.ndarray) -> np.ndarray:
        values[np.arange(self.plan.steps) >= self.data.lengths[:, 0]] = np.nan
        return values
