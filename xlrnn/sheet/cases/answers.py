"""Checks that each case brings its own right answer."""

from collections.abc import Iterator

import numpy as np

from xlrnn.autodiff.quantity import Node
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.cells import Mark
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.values import Choice
from xlrnn.messages import tr
from xlrnn.sheet.cases.score_cells import ScoreCells
from xlrnn.sheet.cases.table import CaseRows, CaseSheet
from xlrnn.sheet.formula_parts import parts_in, result_of


def require_an_answer_column(sheet: CaseSheet, weights: list[Cell], scored: ScoreCells) -> None:
    """Refuses scores that all compare the network with one typed cell, and with nothing of the case."""
    evaluator = sheet.evaluator
    compared = [_plain_cells_read(evaluator, score, set(weights)) for score in scored.cells]
    typed = [cell for cell in set.intersection(*compared) if not evaluator.snapshot.formula(cell)]
    if typed and not _case_cells_behind(evaluator, set.union(*compared)):
        cause = tr("every case would be scored against this one answer, as no column of the table goes into it")
        raise BadInput(min(typed), cause, tr("Choose the table's answers too, and this cell for them to go into"))


def require_no_empty_answer(sheet: CaseSheet, cases: CaseRows, weights: list[Cell], scored: ScoreCells) -> None:
    """`sheet` has the weights as nodes."""
    evaluator = sheet.evaluator
    compared = {cell for score in scored.cells for cell in _plain_cells_read(evaluator, score, set(weights))}
    # An answer that is an input too, as in an autoencoder, may be empty like any input.
    read = {cell for reader in sheet.network_cells() for cell in evaluator.precedents(reader)}
    inputs = _case_cells_behind(evaluator, read.intersection(sheet.plain_cells()) - compared)
    answers = _case_cells_behind(evaluator, compared) - inputs
    small = dict(zip(weights, np.random.default_rng(0).normal(0, 0.01, len(weights)).tolist(), strict=True))
    # The others are worked out from these, as a row of targets is from a label.
    for cell in sorted(cell for cell in answers if answers.isdisjoint(evaluator.precedents(cell))):
        for case, where, other in _first_empty_answer(sheet, cases, cell):
            # The formulas may pass it over, as they do the steps after the end of a short sequence.
            empty, zero, given = (
                Evaluator(evaluator.snapshot, small, case=cases.contents(case) | answer).values(scored.cells)
                for answer in ({}, {cell: 0.0}, {cell: other})
            )
            if empty == zero != given:
                cause = tr("the answer of the case {case} is empty, and would count as 0", case=cases.name(case))
                raise BadInput(where, cause, tr("Correct that case, or leave it out"))


def _plain_cells_read(evaluator: Evaluator, score: Cell, weights: set[Cell]) -> set[Cell]:
    """Between a score and the neurons."""
    plain, unread, seen = set[Cell](), [score], {score}
    while unread:
        reader = unread.pop()
        read = evaluator.precedents(reader)
        if reader == score or weights.isdisjoint(read):
            values = zip(read, evaluator.values(read), strict=True)
            plain.update(cell for cell, value in values if type(value) not in (Node, Choice))
            unread += set(read) - plain - seen
            seen.update(read)
    return plain


def _case_cells_behind(evaluator: Evaluator, cells: set[Cell]) -> set[Cell]:
    """Those that change with the case, among these cells and all that they rest on."""
    found = set[Cell]()
    while cells := {cell for cell in cells - found if evaluator.marks(cell) & Mark.CASE}:
        found |= cells
        cells = {read for cell in cells for read in evaluator.precedents(cell)}
    return found


def _first_empty_answer(sheet: CaseSheet, cases: CaseRows, cell: Cell) -> Iterator[tuple[int, Cell, float]]:
    """Its case, its place, and an answer other than 0. A column of one mark and blanks lacks nothing."""
    empty: dict[int, Cell] = {}
    if len(cases.cells) > 1 and not cases.drawn:
        if cell not in cases.cells:
            return
        place = cases.cells.index(cell)
        numbers = cases.numbers[:, place]
        for case in np.flatnonzero(np.isnan(numbers)).tolist():
            if not empty and (case, place) not in cases.others:
                row = cases.names[case]
                empty[case] = list(row.cells())[place] if isinstance(row, Area) else cell
    elif cell not in cases.cells:
        numbers = np.full(len(cases), np.nan)
        for case in range(len(cases)):
            (value,) = sheet.values(case, [cell])
            if value == 0 and (source := _empty_source(sheet.evaluator, cell)):
                empty[case] = source
            elif type(value) is float:
                numbers[case] = value
    if empty and len(given := np.unique(numbers[~np.isnan(numbers)])) > 1:
        yield min(empty), empty[min(empty)], max(given.tolist(), key=abs)


def _empty_source(evaluator: Evaluator, cell: Cell) -> Cell | None:
    """The empty cell that this one shows as 0; itself, if its function does not tell which."""
    parts = parts_in(evaluator, cell)
    found = result_of(evaluator, parts[0], cell, as_array=False) if parts else 0.0
    if type(found) is Cell:
        return found if evaluator.value(found) is None else None
    return cell if found is None else None
