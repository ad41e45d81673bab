"""The two sweeps over a stretch of instructions: values forward, and gradients backward.

Both are compiled twice: for WIDTH lanes, and for one lane, where the registers are the plan's memory itself.
"""

from typing import Any

import numpy as np

from xlrnn.autodiff.blocked_sums import block_backward, block_forward
from xlrnn.autodiff.dispatch import slopes_of, special_slopes, special_value, value_of
from xlrnn.autodiff.instructions import BLOCK, BLOCKED_SUM, PASS, SNAPPED, WEIGHTED_SUM, Frame, finite, operand, snapped
from xlrnn.autodiff.machine.jit import helper, subroutine
from xlrnn.autodiff.machine.lanes import at_most, lane_count, lanewise, load, store, total, zeros
from xlrnn.autodiff.machine.pointers import Pointer
from xlrnn.autodiff.primitives import SUM
from xlrnn.autodiff.special import FIRST_SPECIAL, FIRST_SPECIAL_SLOPE

# A branch that was not taken may hold an error value. Its gradient is 0, and must stay so.
_scaled = lanewise(lambda gradient, slope: np.where(gradient != 0.0, gradient * slope, 0.0))


@subroutine
def _special_forward(line: np.record, frame: Frame, width: int) -> None:
    one = zeros(frame.registers, 1)
    for lane in range(width):
        a, b = operand(frame, line.a * width + lane, one), operand(frame, line.b * width + lane, one)
        (result,) = special_value(line.operation, a, b, operand(frame, line.c * width + lane, one))
        store(frame.registers, line.target * width + lane, finite(result))


@helper
def _value(line: np.record, frame: Frame, width: int, lane: int, zero: Any) -> Any:
    """Of as many lanes as `zero` has, from that one on."""
    terms = frame.terms
    result = term = zero
    if line.operation == WEIGHTED_SUM:
        for at in range(np.int64(line.a), line.b):
            term = operand(frame, terms[at].left * width + lane, zero) * frame.memory[terms[at].right]
            result += term  # not fused, so that it rounds as the spreadsheet does
    elif line.operation == SUM:
        for at in range(np.int64(line.a), line.b):
            left, right = terms[at].left * width + lane, terms[at].right * width + lane
            term = operand(frame, left, zero) * operand(frame, right, zero)
            result += term
    else:
        a, b = operand(frame, line.a * width + lane, zero), operand(frame, line.b * width + lane, zero)
        (result,) = value_of(line.operation, a, b, operand(frame, line.c * width + lane, zero))
    return snapped(result, term) if line.marks & SNAPPED else result


@helper  # each width has one caller, where the compiler can see that the one-lane frame has no separate constants
def forward(code: Pointer, first: int, stop: int, frame: Frame, zero: Any) -> None:
    width, part, place = lane_count(zero), at_most(zero, PASS), first
    while place < stop:
        line = code[place]
        if width > 1 and line.operation == BLOCKED_SUM:
            block_forward(code + place, frame)
            place += BLOCK
            continue
        if line.operation >= FIRST_SPECIAL:
            _special_forward(line, frame, width)
        else:
            for lane in range(0, width, lane_count(part)):
                store(frame.registers, line.target * width + lane, finite(_value(line, frame, width, lane, part)))
        place += 1


@helper
def _add_adjoint(frame: Frame, at: int, gradient: Any, slope: Any) -> None:
    if at < frame.adjoint_count:
        store(frame.adjoints, at, load(frame.adjoints, at, gradient) + _scaled(gradient, slope))


@helper
def _pass_back(line: np.record, frame: Frame, width: int, lane: int, gradient: Any, slopes: Any) -> None:
    if line.marks & 1:
        _add_adjoint(frame, line.a * width + lane, gradient, slopes[0])
    if line.marks & 2:
        _add_adjoint(frame, line.b * width + lane, gradient, slopes[1])
    if line.marks & 4:
        _add_adjoint(frame, line.c * width + lane, gradient, slopes[2])


@subroutine
def _special_backward(line: np.record, frame: Frame, width: int) -> None:
    one = zeros(frame.registers, 1)
    for lane in range(width):
        a, b = operand(frame, line.a * width + lane, one), operand(frame, line.b * width + lane, one)
        c, result = operand(frame, line.c * width + lane, one), operand(frame, line.target * width + lane, one)
        gradient = load(frame.adjoints, line.target * width + lane, one)
        _pass_back(line, frame, width, lane, gradient, special_slopes(line.operation, result, a, b, c))


@helper
def _step_back(line: np.record, frame: Frame, width: int, lane: int, zero: Any) -> None:
    """In as many lanes as `zero` has, from that one on."""
    terms, target = frame.terms, line.target * width + lane
    gradient = load(frame.adjoints, target, zero)
    if width > 1:
        store(frame.adjoints, target, zero)  # ready for the next tile
    if line.operation == WEIGHTED_SUM or line.operation == BLOCKED_SUM:
        for at in range(np.int64(line.a), line.b):
            factor, weight = terms[at].left * width + lane, terms[at].right
            _add_adjoint(frame, factor, gradient, zero + frame.memory[weight])
            if weight < frame.slots:
                frame.memory_adjoints[weight] += total(_scaled(gradient, operand(frame, factor, zero)))
    elif line.operation == SUM:
        for at in range(np.int64(line.a), line.b):
            left, right = terms[at].left * width + lane, terms[at].right * width + lane
            _add_adjoint(frame, left, gradient, operand(frame, right, zero))
            _add_adjoint(frame, right, gradient, operand(frame, left, zero))
    elif line.operation < FIRST_SPECIAL_SLOPE:
        a, b = operand(frame, line.a * width + lane, zero), operand(frame, line.b * width + lane, zero)
        c, result = operand(frame, line.c * width + lane, zero), load(frame.registers, target, zero)
        _pass_back(line, frame, width, lane, gradient, slopes_of(line.operation, result, a, b, c))


@subroutine
def backward(code: Pointer, first: int, stop: int, frame: Frame, zero: Any) -> None:
    width, part, place, unblocked_until = lane_count(zero), at_most(zero, PASS), first, first
    while place < stop:
        line = code[place]
        if width > 1 and line.operation == BLOCKED_SUM and place >= unblocked_until:
            sums = load(frame.registers, line.target * width, zero)
            if total(sums * 0.0) == 0.0:  # or else a factor may be an error value
                block_backward(code + place, frame)
                place += BLOCK
                continue
            unblocked_until = place + BLOCK
        if line.operation >= FIRST_SPECIAL_SLOPE:
            _special_backward(line, frame, width)
        for lane in range(0, width, lane_count(part)):
            _step_back(line, frame, width, lane, part)
        place += 1
