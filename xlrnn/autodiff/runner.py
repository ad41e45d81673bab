"""Runs a plan: holds each thread's memory, and shares out the work."""

import threading
from functools import partial

import numpy as np

from xlrnn.autodiff import costs, scipy_calls
from xlrnn.autodiff.kernel import GUESS_TOLERANCE, HELP, LAYOUT, run_program
from xlrnn.autodiff.machine import threads
from xlrnn.autodiff.machine.board import new_board
from xlrnn.autodiff.machine.lanes import aligned_zeros
from xlrnn.autodiff.plan import Plan, schedule
from xlrnn.autodiff.special import FIRST_SPECIAL

_NO_GRADIENTS = np.empty((0, 0))
_SHARED_BOARD, _BOARD_IN_USE = new_board(), threading.Lock()  # the one that the helping threads watch


class _Scratch(threading.local):
    def __init__(self, plan: Plan, guesses: np.ndarray) -> None:
        memory = aligned_zeros(plan.slots + len(plan.constants))
        memory[plan.slots :] = plan.constants
        self.adjoints = aligned_zeros((1 + plan.chunks, plan.slots))
        seats = aligned_zeros((3, 1 + threads.HELPERS if plan.chunks > 1 else 1, plan.seat_size))
        arrays = *plan.arrays, guesses, memory, self.adjoints, *seats
        layout = np.array((*(array.ctypes.data for array in arrays), 0, 0, plan.slots, plan.seat_size), LAYOUT)
        board = new_board()
        self._kept_alive = arrays, layout, board
        self.run_alone = partial(run_program, layout.ctypes.data, board.ctypes.data)
        self.run_with_helpers = partial(run_program, layout.ctypes.data, _SHARED_BOARD.ctypes.data)


def _help_out(seat: int) -> None:
    """The layout that counts comes from the board."""
    steps, layout, one_row = schedule([{"action": HELP, "count": seat}]), np.zeros(1, LAYOUT), np.empty((1, 0))
    run_program(layout.ctypes.data, _SHARED_BOARD.ctypes.data, steps, np.empty(0), one_row, one_row, one_row)


class Runner:
    def __init__(self, plan: Plan) -> None:
        if plan.arrays[0][:, 0].max(initial=0) >= FIRST_SPECIAL:
            scipy_calls.link()
        self._guesses = aligned_zeros(plan.slots)
        self.plan, self._scratch = plan, _Scratch(plan, self._guesses)
        self.cases = np.concatenate([np.empty(0, int), *plan.cases])
        self._everyone = aligned_zeros(plan.lanes)
        self._everyone[self.cases] = 1.0
        self._values, self._careful = plan.values_only(), plan.with_gradient()
        self._quick = self._batched = self._careful
        self.values(np.empty((0, plan.inputs)))  # loads the kernel here, where a helping thread cannot get in first

    def fuse(self, samples: np.ndarray) -> None:
        """Rows can go back at once if the loss weighs them in fixed proportions, as a sum or a root mean square does.

        The samples show whether it seems to. The kernel checks every time, and the careful schedule stands by.
        """
        if len(self.plan.exports) != 1:
            return
        exports, seen = self.plan.exports[0], []
        for sample in samples:
            self.gradients(sample[None])
            seeds = self._scratch.adjoints[0, exports.start : exports.stop]
            if np.isfinite(seeds).all() and seeds.any():
                seen.append(seeds.copy())
            if len(seen) == 2:
                break
        else:
            return
        largest = np.abs(seen[0]).argmax()
        if np.allclose(seen[0] * (seen[1][largest] / seen[0][largest]), seen[1], rtol=GUESS_TOLERANCE, atol=0):
            self._guesses[exports.start : exports.stop] = seen[0]
            guess = {"guessed": 1, "exported": exports.start + int(largest), "skips": 0}
            self._quick = self._batched = self.plan.with_gradient(guess)
            if (seen[0] == seen[1]).all():
                self._batched = self.plan.with_gradient(guess | {"skips": 1})

    def values(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(inputs), self.plan.outputs))
        self._share(self._values, self._everyone, np.ascontiguousarray(inputs, float), outputs, _NO_GRADIENTS)
        return outputs

    def iterate(self, states: np.ndarray) -> None:
        """Each row's outputs become the first inputs of the row after it."""
        self._scratch.run_alone(self._values, self._everyone, states[:-1], states[1:], _NO_GRADIENTS)

    def gradients(self, inputs: np.ndarray, batch: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """A batch, which numbers some of the rows, is weighted to stand for them all."""
        steps, included, inputs = self._quick, self._everyone, np.ascontiguousarray(inputs, float)
        if batch is not None:
            steps, included = self._batched, np.zeros(self.plan.lanes)
            included[self.cases[batch]] = len(self.cases) / len(batch)
        outputs, gradients = np.empty((len(inputs), self.plan.outputs)), np.empty(inputs.shape)
        if not self._share(steps, included, inputs, outputs, gradients):
            self._share(self._careful, included, inputs, outputs, gradients)
        return outputs, gradients

    def _share(self, steps: np.ndarray, included: np.ndarray, *rows: np.ndarray) -> bool:
        """Threads take whole rows of inputs if there are enough, or else chunks. Returns whether the guesses held."""
        count = len(rows[0])
        by_rows = count >= threads.COUNT and self.plan.work * count >= costs.GRAPH_THREAD
        by_chunks = not by_rows and count > 0 and threads.COUNT > 1 and self.plan.chunks > 1
        if by_chunks and _BOARD_IN_USE.acquire(blocking=False):
            try:
                threads.call_helpers(_help_out)
                return self._scratch.run_with_helpers(steps, included, *rows)
            finally:
                _BOARD_IN_USE.release()
        if not by_rows:
            return self._scratch.run_alone(steps, included, *rows)
        verdicts = []

        def run_rows(first: int, stop: int) -> None:
            verdicts.append(self._scratch.run_alone(steps, included, *(array[first:stop] for array in rows)))

        threads.share(run_rows, count)
        return all(verdicts)
