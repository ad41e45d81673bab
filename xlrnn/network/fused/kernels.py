"""The fused kernels: a whole pass of BPTT, and a run of optimiser steps, each in one call."""

from typing import NamedTuple

import numpy as np

from xlrnn.autodiff.machine.jit import helper, kernel
from xlrnn.network.fused.plan import EVERY, ScratchMap
from xlrnn.network.fused.readout import if_less, judge_classes, judge_numbers, pool, softmax, unpool
from xlrnn.network.fused.recurrence import get, put, run_backward, run_forward, state_at
from xlrnn.network.fused.slots import LANES, add_gradient, gather, multiply, multiply_back
from xlrnn.optimize.update import update_weights


class Data(NamedTuple):
    """What a pass reads and fills, with a row for each case. An array that is not in use has no rows."""

    frames: np.ndarray  # (cases, frames, inputs)
    words: np.ndarray  # (cases, frames, window)
    lengths: np.ndarray  # (cases, 1, 1)
    targets: np.ndarray  # (cases, answers, outputs), or one class number for each answer; NaN for none
    outputs: np.ndarray  # (cases, answers, outputs)
    states: np.ndarray  # (cases, frames, hidden)


class PieceBuffers(NamedTuple):
    work: np.ndarray
    gradient: np.ndarray  # empty where none is wanted
    totals: np.ndarray  # loss, right answers and answers


@helper
def _into_lanes(
    work: np.ndarray, slot: int, step: int, table: np.ndarray, cases: np.ndarray, first: int, count: int
) -> None:
    _, rows, columns = table.shape
    gather(work, slot, step, table, first * columns, rows * columns, count, columns, cases, len(cases))


@helper
def _out_of_lanes(work: np.ndarray, slot: int, table: np.ndarray, cases: np.ndarray, row: int) -> None:
    for lane in range(len(cases)):
        for column in range(table.shape[2]):
            table[cases[lane], row, column] = work[(slot + column) * LANES + lane]


@helper
def _load(plan: ScratchMap, work: np.ndarray, data: Data, cases: np.ndarray) -> int:
    """Returns the longest length."""
    _into_lanes(work, plan.lengths, 0, data.lengths, cases, 0, 1)
    steps = 0
    for case in cases:
        steps = max(steps, int(data.lengths[case, 0, 0]))
    _into_lanes(work, plan.frames, plan.inputs + 1, data.frames, cases, 0, steps)
    for step in range(steps):
        put(work, plan.frames + step * (plan.inputs + 1) + plan.inputs, 1.0)
    return steps


@helper
def _answer(
    plan: ScratchMap, piece: PieceBuffers, weights: np.ndarray, data: Data, cases: np.ndarray, step: int
) -> None:
    work, gradient, totals = piece
    features, start, outputs = plan.pools * plan.hidden, plan.output_start, plan.outputs
    source, slopes = plan.pooled, plan.pooled_slopes
    if plan.first_pool == EVERY:
        source, slopes = state_at(plan, plan.layers - 1, step), plan.above + step * plan.state_step
    multiply(work, plan.scores, source, weights, start, features + 1, outputs)
    if len(data.targets):
        _into_lanes(work, plan.wanted, 0, data.targets, cases, step, 1)
        for output in range(data.targets.shape[2]):  # idle lanes have no answer
            wanted = get(work, plan.wanted + output)
            put(work, plan.wanted + output, if_less(get(work, plan.numbers), len(cases), wanted, np.nan))
    if plan.classes:
        best, loss = softmax(plan, work)
    if len(data.outputs):
        _out_of_lanes(work, plan.scores, data.outputs, cases, step)
    if plan.classes:
        judge_classes(plan, work, best, loss, totals)
    else:
        judge_numbers(plan, work, totals)
    if len(gradient):
        add_gradient(work, source, 0, plan.scores, 0, 1, gradient, start, features + 1, outputs)
        multiply_back(work, slopes, plan.scores, weights, start, features, outputs)


@kernel
def recurrent_network(
    plan: ScratchMap, piece: PieceBuffers, weights: np.ndarray, data: Data, batch: np.ndarray
) -> None:
    """Sums the gradient and the totals over the batch."""
    work, gradient, totals = piece
    for index in range(len(gradient)):
        gradient[index] = 0.0
    totals[0] = totals[1] = totals[2] = 0.0
    for first in range(0, len(batch), LANES):
        cases = batch[first : first + LANES]
        steps = _load(plan, work, data, cases)
        run_forward(plan, work, weights, data.words, cases, steps)
        for step in range(steps if len(data.states) else 0):
            _out_of_lanes(work, state_at(plan, plan.layers - 1, step), data.states, cases, step)
        pooled = plan.first_pool != EVERY
        if pooled:
            pool(plan, work, steps)
        for step in range(1 if pooled else steps):
            _answer(plan, piece, weights, data, cases, step)
        if len(gradient):
            if pooled:
                unpool(plan, work, steps)
            run_backward(plan, work, weights, data.words, cases, steps, gradient)


class Optimizer(NamedTuple):
    """The arguments of `update_weights`, for one set of weights."""

    weights: np.ndarray
    gradient: np.ndarray
    first: np.ndarray
    second: np.ndarray
    rates: np.ndarray
    beta1: float
    beta2: float
    clip: float
    steps: int  # taken so far


@kernel
def recurrent_training(
    plan: ScratchMap,
    piece: PieceBuffers,
    weights: np.ndarray,
    data: Data,
    order: np.ndarray,
    batch_size: int,
    decay: float,
    optimizer: Optimizer,
) -> float:
    """One step for each `batch_size` cases of `order`. Returns the mean of the losses met on the way."""
    exact, slopes, first, second, rates, beta1, beta2, clip, steps = optimizer
    _, gradient, totals = piece
    loss = answers = 0.0
    for start in range(0, len(order), batch_size):
        for index in range(exact.shape[1]):
            weights[index] = exact[0, index]
        recurrent_network(plan, piece, weights, data, order[start : start + batch_size])
        loss, answers, share = loss + totals[0], answers + totals[2], 1.0 / max(totals[2], 1.0)
        for index in range(exact.shape[1]):
            slopes[0, index] = gradient[index] * share + decay * exact[0, index]
        steps += 1
        update_weights(exact, slopes, first, second, rates, beta1, beta2, clip, steps)
    return loss / max(answers, 1.0)
