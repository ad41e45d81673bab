"""Register blocking: two neurons that read the same values are computed together, so that each is loaded once.

Their terms are taken in runs, within which no index has to be looked up.
"""

from typing import Any

import numpy as np

from xlrnn.autodiff.instructions import FOLDED, PASS, SNAPPED, WIDTH, Frame, address, finite, snapped
from xlrnn.autodiff.machine.jit import helper, subroutine
from xlrnn.autodiff.machine.lanes import add_products, load, multiply_add, store, zeros
from xlrnn.autodiff.machine.pointers import Pointer


@helper
def _finish(line: np.record, frame: Frame, last: Any, result: Any, lane: int) -> None:
    if line.marks & SNAPPED:
        result = snapped(result, last * frame.memory[frame.terms[line.b - 1].right])
    store(frame.registers, line.target * WIDTH + lane, finite(result))


@subroutine
def block_forward(lines: Pointer, frame: Frame) -> None:
    for lane in range(0, WIDTH, PASS):
        factor = first = second = zeros(frame.registers, PASS)
        runs = frame.runs + lines[0].c
        while runs[0].length:
            run, runs = runs[0], runs + 1
            factors, step = address(frame, run.factor * WIDTH + lane), run.factor_step * WIDTH
            first_weights, second_weights = frame.memory + run.first_weight, frame.memory + run.second_weight
            at = 0
            for _ in range(run.length):
                factor = load(factors, 0, factor)
                first += factor * first_weights[at]
                second += factor * second_weights[at]
                factors, at = factors + step, at + run.weight_step
        _finish(lines[0], frame, factor, first, lane)
        _finish(lines[1], frame, factor, second, lane)


@helper
def _take(adjoints: Pointer, line: np.record, zero: Any) -> Any:
    gradient = load(adjoints, line.target * WIDTH, zero)
    store(adjoints, line.target * WIDTH, zero)
    return gradient


@helper
def _collect(folded: Pointer, at: int, gradient: Any, factor: Any) -> None:
    store(folded, at, add_products(gradient, factor, load(folded, at, zeros(folded, FOLDED))))


@helper
def _back_to_weights(run: np.record, frame: Frame, lane: int, first: Any, second: Any) -> None:
    """Adding up lanes is slow, so each weight collects its gradient in FOLDED lanes until the last tile."""
    factors, step = address(frame, run.factor * WIDTH + lane), run.factor_step * WIDTH
    of_first, of_second = frame.folded + run.first_weight * FOLDED, frame.folded + run.second_weight * FOLDED
    at, weight_step = 0, run.weight_step * FOLDED
    for _ in range(run.length):
        factor = load(factors, 0, first)
        _collect(of_first, at, first, factor)
        _collect(of_second, at, second, factor)
        factors, at = factors + step, at + weight_step


@helper
def _back_to_factors(run: np.record, frame: Frame, lane: int, first: Any, second: Any) -> None:
    adjoints, step = frame.adjoints + (run.factor * WIDTH + lane), run.factor_step * WIDTH
    first_weights, second_weights = frame.memory + run.first_weight, frame.memory + run.second_weight
    at, weight_step = 0, run.weight_step
    for _ in range(run.length):
        share = multiply_add(first, first_weights[at], load(adjoints, 0, first))
        store(adjoints, 0, multiply_add(second, second_weights[at], share))
        adjoints, at = adjoints + step, at + weight_step


@subroutine
def block_backward(lines: Pointer, frame: Frame) -> None:
    """No factor may be an error value, which would spoil even a gradient of 0."""
    zero = zeros(frame.adjoints, PASS)
    for lane in range(0, WIDTH, PASS):
        # The way back lists the two in the other order.
        second, first = _take(frame.adjoints + lane, lines[0], zero), _take(frame.adjoints + lane, lines[1], zero)
        runs = frame.runs + lines[0].c
        while runs[0].length:
            run, runs = runs[0], runs + 1
            _back_to_weights(run, frame, lane, first, second)
            if run.factor * WIDTH < frame.adjoint_count:
                _back_to_factors(run, frame, lane, first, second)
