"""Pairs off a layer's neurons for `blocked_sums`, and parts their terms into runs."""

import operator
from collections.abc import Callable

import numpy as np

from xlrnn.autodiff.instructions import BLOCKED_SUM, RUN_FIELDS

_FEWEST_TERMS = 3


def pair_sums(
    code: np.ndarray,
    operands: np.ndarray,
    counts: np.ndarray,
    plain: np.ndarray,
    sloped: np.ndarray,
    active: int,
    add_runs: Callable[[np.ndarray], int],
) -> np.ndarray:
    """Marks `plain` sums of the same registers in `code`. Returns an order that brings each pair together."""
    places, ends = np.arange(len(code)), np.cumsum(counts)
    unpaired: dict[tuple[bytes, int], tuple[int, list[int]]] = {}
    for line in np.flatnonzero(plain & (counts >= 2 * _FEWEST_TERMS)).tolist():
        factors, weights = operands[ends[line] - counts[line] : ends[line]].reshape(-1, 2).T
        key = factors.tobytes(), sloped.item(line)
        if key not in unpaired:
            unpaired[key] = line, weights.tolist()
            continue
        first, first_weights = unpaired.pop(key)
        runs = add_runs(_runs(factors.tolist(), first_weights, weights.tolist(), active))
        code[[first, line], 0], code[[first, line], 4] = BLOCKED_SUM, runs
        places[line] = first
    return np.argsort(places, kind="stable")


def _runs(factors: list[int], first_weights: list[int], second_weights: list[int], active: int) -> np.ndarray:
    """A line of RUN's fields for each. None crosses from the `active` registers to the constants."""
    terms, runs, start = list(zip(factors, first_weights, second_weights, strict=True)), [], 0

    def steps_to(place: int) -> tuple[int, int] | None:
        if place == len(terms) or (factors[place] < active) != (factors[start] < active):
            return None
        factor, first, second = map(operator.sub, terms[place], terms[place - 1])
        return (factor, first) if first == second else None

    while start < len(terms):
        steps, stop = steps_to(start + 1), start + 1
        while steps and steps_to(stop) == steps:
            stop += 1
        runs.append((stop - start, *terms[start], *(steps or (0, 0))))
        start = stop
    return np.array([*runs, (0,) * len(RUN_FIELDS)])
