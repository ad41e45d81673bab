"""The two sweeps over a stretch of instructions: values forward, and gradients backward.

Both are compiled twice: for WIDTH lanes, and for one lane, where the registers are the plan's memory itself.
"""

from typing import Any

import numpy as np

from xlrnn.autodiff.blocked_sums import block_backward, block_forward
from xlrnn.autodiff.dispatch import slopes_of, special_slopes, special_value, value_of
from xlrnn.autodiff.instructions import BLOCK, BLOCKED_SUM, SNAPPED, WEIGHTED_SUM, Frame, finite, operand, snapped
from xlrnn.autodiff.machine.jit import helper, subroutine
from xlrnn.autodiff.machine.lanes import lane_count, lanewise, load, store, total, zeros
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
        store(frame.registers, line.target * width + lane, result)


@subroutine
def forward(code: Pointer, first: int, stop: int, frame: Frame, zero: Any) -> None:
    terms, registers, memory = frame.terms, frame.registers, frame.memory
    width, place = lane_count(zero), first
    while place < stop:
        line = code[place]
        if width > 1 and line.operation == BLOCKED_SUM:
            block_forward(code + place, frame)
            place += BLOCK
            continue
        result = term = zero
        if line.operation == WEIGHTED_SUM:
            for at in range(line.a, line.b):
                term = operand(frame, terms[at].left * width, zero) * memory[terms[at].right]
                result += term  # not fused, so that it rounds as the spreadsheet does
        elif line.operation == SUM:
            for at in range(line.a, line.b):
                term = operand(frame, terms[at].left * width, zero) * operand(frame, terms[at].right * width, zero)
                result += term
        elif line.operation >= FIRST_SPECIAL:
            _special_forward(line, frame, width)
            result = load(registers, line.target * width, zero)
        else:
            a, b = operand(frame, line.a * width, zero), operand(frame, line.b * width, zero)
            (result,) = value_of(line.operation, a, b, operand(frame, line.c * width, zero))
        if line.marks & SNAPPED:
            result = snapped(result, term)
        store(registers, line.target * width, finite(result))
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


@subroutine
def backward(code: Pointer, first: int, stop: int, frame: Frame, zero: Any) -> None:
    terms, registers, adjoints, memory = frame.terms, frame.registers, frame.adjoints, frame.memory
    width, place, unblocked_until = lane_count(zero), first, first
    while place < stop:
        line = code[place]
        if width > 1 and line.operation == BLOCKED_SUM and place >= unblocked_until:
            if total(load(registers, line.target * width, zero) * 0.0) == 0.0:  # or else a factor may be an error value
                block_backward(code + place, frame)
                place += BLOCK
                continue
            unblocked_until = place + BLOCK
        if line.operation >= FIRST_SPECIAL_SLOPE:
            _special_backward(line, frame, width)
        target = line.target * width
        gradient = load(adjoints, target, zero)
        if width > 1:
            store(adjoints, target, zero)  # ready for the next tile
        if line.operation == WEIGHTED_SUM or line.operation == BLOCKED_SUM:
            for at in range(line.a, line.b):
                factor, weight = terms[at].left * width, terms[at].right
                _add_adjoint(frame, factor, gradient, zero + memory[weight])
                if weight < frame.slots:
                    frame.memory_adjoints[weight] += total(_scaled(gradient, operand(frame, factor, zero)))
        elif line.operation == SUM:
            for at in range(line.a, line.b):
                left, right = terms[at].left * width, terms[at].right * width
                _add_adjoint(frame, left, gradient, operand(frame, right, zero))
                _add_adjoint(frame, right, gradient, operand(frame, left, zero))
        elif line.operation < FIRST_SPECIAL_SLOPE:
            a, b = operand(frame, line.a * width, zero), operand(frame, line.b * width, zero)
            c, result = operand(frame, line.c * width, zero), load(registers, target, zero)
            _pass_back(line, frame, width, 0, gradient, slopes_of(line.operation, result, a, b, c))
        place += 1
