"""Compute every formula, and set the result beside the value that the spreadsheet saved."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice
from operator import attrgetter

import numpy as np

from xlrnn.formula.address import Cell
from xlrnn.formula.agreement import comparable, disagreeing
from xlrnn.formula.cells import Mark
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.listing import listed
from xlrnn.formula.snapshot import Snapshot, Value
from xlrnn.formula.values import Unknown
from xlrnn.messages import tr
from xlrnn.sheet.checks.findings import CheckResult, Finding
from xlrnn.sheet.problem.saved_values import in_words

_MOST_EXPLAINED, _MOST_CAUSES = 200, 10


def compare_with_saved(snapshot: Snapshot) -> CheckResult:
    evaluator = Evaluator(snapshot)
    evaluator.compute(np.flatnonzero(evaluator.computed))
    slots = comparable(evaluator)
    slots = slots[evaluator.cells.marks[slots] & int(Mark.RANDOM | Mark.BORROWED) == 0]
    differing = disagreeing(evaluator, slots)
    mismatches = dict(zip(map(evaluator.cells.cell, differing.tolist()), evaluator.contents(differing), strict=True))
    troubles = _troubles(evaluator)
    circles = [why for why in troubles if why.circular]
    findings = [Finding("circular", [why.cell], tr("{cause}. Break the circle.", cause=why.cause)) for why in circles]
    notes = _unsupported_notes(troubles)
    if not snapshot.calculated:
        notes.append(tr("No spreadsheet has calculated this file, so it has no saved values to compare."))
    findings += _first_mismatches(evaluator, mismatches)
    return CheckResult(len(slots), sorted(mismatches), sorted({why.cell for why in troubles}), findings, notes)


def _troubles(evaluator: Evaluator) -> list[Unknown]:
    """Where we cannot compute. The evaluator lets saved values cover for that, unless it is told they are void."""
    if (evaluator.cells.marks & Mark.BORROWED).any():
        evaluator = Evaluator(dataclasses.replace(evaluator.snapshot, calculated=False))
        evaluator.compute(np.flatnonzero(evaluator.computed))
    return [content for content in evaluator.cells.objects if type(content) is Unknown]


def _unsupported_notes(troubles: list[Unknown]) -> list[str]:
    by_cause = defaultdict(list)
    for why in troubles:
        if not why.circular:
            by_cause[why.cause].append(why.cell)
    causes = islice(by_cause.items(), _MOST_CAUSES)
    return [tr("Not compared: {cells}: {cause}.", cells=listed(cells), cause=cause) for cause, cells in causes]


def _first_mismatches(evaluator: Evaluator, mismatches: dict[Cell, Value]) -> Iterator[Finding]:
    """Those that follow from another are not worth a line each."""

    def comes_first(cell: Cell, whole: bool) -> bool:
        return mismatches.keys().isdisjoint(evaluator.precedents(cell, whole))

    # Reading a long range whole is slow, so that is left for a few cells of each column.
    columns = groupby((cell for cell in mismatches if comes_first(cell, whole=False)), attrgetter("sheet", "column"))
    first = (cell for _, cells in columns for cell in islice(cells, _MOST_EXPLAINED) if comes_first(cell, whole=True))
    for cell in islice(first, _MOST_EXPLAINED):
        message = tr(
            "it shows {saved}, but its formula gives {ours}. "
            "Recalculate (Ctrl+Alt+F9) and save; if they still differ, the fault is xlrnn's.",
            saved=in_words(evaluator.snapshot.value(cell)),
            ours=in_words(mismatches[cell]),
        )
        yield Finding("mismatch", [cell], message)
