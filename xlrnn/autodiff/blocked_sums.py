"""Register blocking: four neurons that read the same values are computed together, so that each is loaded once."""

from typing import Any

import numpy as np

from xlrnn.autodiff.instructions import FOLDED, SNAPPED, WIDTH, Frame, finite, operand, snapped
from xlrnn.autodiff.machine.jit import HAS_AVX512, helper, subroutine
from xlrnn.autodiff.machine.lanes import add_products, load, multiply_add, store, zeros
from xlrnn.autodiff.machine.pointers import Pointer

# As many lanes at a time as let four sums stay in the processor's registers.
_PASS = WIDTH if HAS_AVX512 else 8


@helper
def _finish(line: np.record, frame: Frame, last: Any, result: Any, lane: int) -> None:
    if line.marks & SNAPPED:
        result = snapped(result, last * frame.memory[frame.terms[line.b - 1].right])
    store(frame.registers, line.target * WIDTH + lane, finite(result))


@subroutine
def block_forward(lines: Pointer, frame: Frame) -> None:
    terms, registers, memory = frame.terms, frame.registers, frame.memory
    a, b, c, d = terms + lines[0].a, terms + lines[1].a, terms + lines[2].a, terms + lines[3].a
    for lane in range(0, WIDTH, _PASS):
        factor = first = second = third = fourth = zeros(registers, _PASS)
        for at in range(lines[0].b - lines[0].a):
            factor = operand(frame, a[at].left * WIDTH + lane, factor)
            first += factor * memory[a[at].right]
            second += factor * memory[b[at].right]
            third += factor * memory[c[at].right]
            fourth += factor * memory[d[at].right]
        _finish(lines[0], frame, factor, first, lane)
        _finish(lines[1], frame, factor, second, lane)
        _finish(lines[2], frame, factor, third, lane)
        _finish(lines[3], frame, factor, fourth, lane)


@helper
def _take(adjoints: Pointer, line: np.record, zero: Any) -> Any:
    gradient = load(adjoints, line.target * WIDTH, zero)
    store(adjoints, line.target * WIDTH, zero)
    return gradient


@helper
def _collect(folded: Pointer, weight: int, gradient: Any, factor: Any) -> None:
    so_far = load(folded, weight * FOLDED, zeros(folded, FOLDED))
    store(folded, weight * FOLDED, add_products(gradient, factor, so_far))


@subroutine
def block_backward(lines: Pointer, frame: Frame) -> None:
    """Adding up lanes is slow, so each weight collects its gradient in FOLDED lanes until the last tile.

    No factor may be an error value, which would spoil even a gradient of 0.
    """
    terms, adjoints, memory, folded = frame.terms, frame.adjoints, frame.memory, frame.folded
    a, b, c, d = terms + lines[0].a, terms + lines[1].a, terms + lines[2].a, terms + lines[3].a
    zero = zeros(adjoints, _PASS)
    for lane in range(0, WIDTH, _PASS):
        first, second = _take(adjoints + lane, lines[0], zero), _take(adjoints + lane, lines[1], zero)
        third, fourth = _take(adjoints + lane, lines[2], zero), _take(adjoints + lane, lines[3], zero)
        for at in range(lines[0].b - lines[0].a):
            place = a[at].left * WIDTH + lane
            weights = a[at].right, b[at].right, c[at].right, d[at].right
            if place < frame.adjoint_count:
                share = multiply_add(first, memory[weights[0]], load(adjoints, place, zero))
                share = multiply_add(third, memory[weights[2]], multiply_add(second, memory[weights[1]], share))
                store(adjoints, place, multiply_add(fourth, memory[weights[3]], share))
            factor = operand(frame, place, zero)
            _collect(folded, weights[0], first, factor)
            _collect(folded, weights[1], second, factor)
            _collect(folded, weights[2], third, factor)
            _collect(folded, weights[3], fourth, factor)
