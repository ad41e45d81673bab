"""Which rows are held back for the test: the latest if they follow each other in time, and else a fifth at random."""

import numpy as np

from xlrnn.messages import tr
from xlrnn.network.tables.answers import Answers
from xlrnn.network.tables.cases import Cases, numbered
from xlrnn.network.tables.layout import Layout, tells_time
from xlrnn.network.tables.table import Table
from xlrnn.network.tables.times import find_time, read_times

TEST_SHARE = 0.2
_ROWS_COMPARED = 200


def duplicate_numbers(cases: Cases) -> np.ndarray:
    """One number for each sequence, shared by identical ones."""
    codes = [np.unique(values, return_inverse=True)[1] for values in cases.inputs]
    return numbered(part.tobytes() for part in np.split(np.column_stack(codes), cases.starts[1:]))


def times_of(table: Table, layout: Layout, cases: Cases) -> tuple[np.ndarray | None, str]:
    """When each sequence began, NaN if unknown, and a note on why the latest are tested. None if time plays no part."""
    rows = np.array([index for _, index in cases.lines])[cases.starts if layout.id else slice(None)]
    unused = [column for column in table.columns if column.name not in (layout.target, *layout.columns)]
    time = find_time(list(filter(tells_time, unused)))
    if time:
        times, dated = read_times(time)
        if (dated or not layout.id) and len(np.unique(times[rows])) >= 1 / TEST_SHARE:
            return times[rows], tr("The rows are dated, so the latest fifth was held back for the test.")
    places = window_places(table, layout.as_steps or layout)
    note = tr("The rows are overlapping windows of a series, so the latest fifth was held back for the test.")
    return (None, "") if places is None else (places[rows], note)


def window_places(table: Table, layout: Layout) -> np.ndarray | None:
    """If most rows are another row moved on by some steps: how far through its own series each lies, up to 1."""
    if layout.width < 2 or layout.channels[0].kind != "number" or len(table) < 10:
        return None
    grid = np.column_stack([table.require(name).numbers for name in layout.channels[0].columns])
    given = np.arange(len(grid))
    for order in (given, given[::-1], _chained(grid)):
        rows, sample = grid[order], grid[order[:_ROWS_COMPARED]]
        for shift in range(1, layout.width // 2 + 1):
            if _follows(sample, shift).mean() > 0.8 > (sample[1:] == sample[:-1]).all(axis=1).mean():
                runs = np.split(given, np.flatnonzero(~_follows(rows, shift)) + 1)
                return np.concatenate([np.arange(1, len(run) + 1) / len(run) for run in runs])[np.argsort(order)]
    return None


def _chained(grid: np.ndarray) -> np.ndarray:
    """The order that shuffled windows had: after each comes the one that begins with all but its first step."""
    by_beginning = {row[:-1].tobytes(): index for index, row in enumerate(grid)}
    following = [by_beginning.get(row[1:].tobytes()) for row in grid]
    followers = set(following)
    order: dict[int, None] = {}
    for first in sorted(range(len(grid)), key=followers.__contains__):
        index: int | None = first
        while index is not None and index not in order:
            order[index] = None
            index = following[index]
    return np.array(list(order))


def _follows(rows: np.ndarray, shift: int) -> np.ndarray:
    return np.isclose(rows[1:, :-shift], rows[:-1, shift:], rtol=0, atol=0, equal_nan=True).all(axis=1)


def latest(times: np.ndarray, among: np.ndarray) -> np.ndarray:
    """True for the latest fifth of the sequences `among`. One with no time counts as early."""
    known = among & ~np.isnan(times)
    return among & (times > np.quantile(times[known], 1 - TEST_SHARE)) if known.any() else known


def at_random(cases: Cases, answers: Answers, seed: int) -> np.ndarray:
    """A fifth of each class. Identical sequences stay on one side, or the test would only measure memory."""
    answered, duplicates = np.flatnonzero(answers.answered(cases)), duplicate_numbers(cases)
    groups, first = np.unique(duplicates[answered], return_index=True)
    stratified = answers.labels and not answers.every_step
    strata = answers.values[answered[first]] if stratified else np.zeros(len(groups))
    order = np.lexsort((np.random.default_rng(seed).random(len(groups)), strata))
    picked = np.arange(len(groups)) % round(1 / TEST_SHARE) == 2
    picked &= np.bincount(strata.astype(int))[strata[order].astype(int)] > 1  # a class's only example must be learned
    return np.isin(duplicates, groups[order[picked]])
