"""Indexes and running totals give what reading every cell gives, and an edit recomputes only what it can reach."""

import random

import numpy as np
import pytest

from tests.formula.test_what_if import as_saved
from tests.support.formulas import ThroughTheKernel, same, snapshot_of
from tests.support.workbooks import area, cell
from xlrnn.formula import strips
from xlrnn.formula.address import column_letters
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.functions.criteria import CriterionTest
from xlrnn.formula.recalculation import calculate_all, recalculate
from xlrnn.formula.snapshot import CellError

ROWS = 90
# A holds keys of every type, B numbers, C numbers that depend on the weight, and D the same with gaps. # is the row.
FILLED_DOWN = """
COUNTIF(A:A,A#) SUMIF(A:A,A#,C:C) AVERAGEIF(A:A,A#,D:D) COUNTIF(A$1:A#,A#) SUMIF(A$1:A#,"<>a",C$1:C#)
COUNTIF(B:B,">"&B#) SUMIFS(C:C,A:A,A#,B:B,"<="&B#) COUNTIFS(B:B,">="&B#-2,B:B,"<"&B#) COUNTIF(B$1:B#,"<"&B#)
MAXIFS(C:C,A:A,A#) MINIFS(D:D,B:B,B#) COUNTIFS(A:A,A#,B:B,B#) COUNTIF(C:C,">"&B#/2) COUNTIF(A:A,"a*")+B#
MATCH(A#,A:A,0) MATCH(B#+1,B:B,0) VLOOKUP(B#,B:C,2,FALSE) INDEX(C:C,MATCH(A#,A:A,0)) XLOOKUP(B#,B:B,C:C,,0,-1)
XLOOKUP(B#+0.5,B:B,C:C,0,-1) SUM(C$1:C#) AVERAGE(D$1:D#) MAX(D$1:D#) MIN(B$1:C#) COUNT(A$1:A#) COUNTA(A$1:A#)
SUM(A$1:A#) SUM(C#:C$90) AVERAGE(B#:C$90) SUM(C$1:INDEX(C:C,ROW())) C#-AVERAGE(C:C) LEN(A#)+STDEV(C:C)
SUMSQ(C$1:C#) COUNTIF(A:B,B#) SUMIF(A#:A$90,A#,C#:C$90) COUNTIF(A:A,"<>"&B#) SUMIF(A$1:B$90,B#,C$1)
SUM($C$1:C#) MAX($B$1:C#) SUM(C$3:C#,B#) MAX(A$1:A#) AVERAGE(A$1:A#) MATCH(F#,A:A,0) XMATCH(F#,A:A,0,-1) MATCH(F#,F:F)
VLOOKUP(A#,A:C,3,0) SUMIF(A:A,F#,C:C) COUNTIFS(A:A,F#,B:B,">"&B#) AVERAGEIF(B:B,B#+2,C:C) COUNTIF(A$1:A$9,F#)
RANK(B#,B:B) RANK(B#+3,B:B,1) RANK(C#,C:C) RANK(B#,B#:B$90)
SUMIF(A:A,"<>"&F#,C:C) COUNTIF(A:A,"<>"&A#) MAXIFS(D:D,B:B,"<>"&B#) AVERAGEIFS(C:C,B:B,"<>"&B#,A:A,"<>a",D:D,">3")
COUNTIF(A:A,"<"&F#) SUMIFS(C:C,F:F,">="&F#,F:F,"<b") COUNTIFS(A:A,">"&F#,A:A,"<2") SUMIF(A:A,F#&"*",C:C)
COUNTIFS(F:F,">a",F:F,F#&"?") COUNTIF(F:F,F#&"~*") COUNTIF(H:H,LEFT(H#,2)&"*")
""".split()


def sheet_with(formula):
    chooser, cells = random.Random(0), {"G1": 0.7}
    for row in range(1, ROWS + 1):
        cells[f"A{row}"] = chooser.choice(["a", "A", "ab", "", 1, "1", True, 0.3, 0.1 + 0.2, None])
        cells[f"B{row}"] = chooser.randrange(12)
        cells |= {f"C{row}": f"=B{row}*$G$1", f"D{row}": f'=IF(C{row}>2,C{row},"")'}
        cells[f"F{row}"] = ["a", "AB", "a*", "?b", 1, "b", "1", "A", 0.3][row % 9]
        cells[f"H{row}"] = ["ΟΣ", "ΟΣΑ", "οσο", "入力", "入力層"][row % 5]
        cells[f"E{row}"] = "=" + formula.replace("#", str(row))
    cells["A80"] = CellError.NA
    return snapshot_of({"S": {address: content for address, content in cells.items() if content is not None}})


@pytest.mark.parametrize("formula", FILLED_DOWN)
def test_an_index_gives_what_reading_every_cell_gives(formula, monkeypatch):
    snapshot, cells = sheet_with(formula), list(area(f"S!E1:E{ROWS}").cells())
    together = Evaluator(snapshot).values(cells)
    upwards = list(map(Evaluator(snapshot).value, reversed(cells)))[::-1]
    compiled = ThroughTheKernel(snapshot, "S!G1", *map(str, cells))
    monkeypatch.setattr(strips, "LONG_RANGE", 10**9)
    plain = [Evaluator(snapshot).value(one) for one in cells[::3]]
    assert sum(type(value) is float for value in plain) > len(plain) / 2
    for values in (together, upwards, [compiled.value(place=place) for place in range(ROWS)]):
        assert all(map(same, values[::3], plain)), (values[::3], plain)


@pytest.mark.parametrize(
    "formula", 'SUM(B$1:B#) AVERAGE(B#:B$999) SUMIF(A:A,A#,B:B) SUMIF(A:A,"<"&A#,B:B) SUMIF(A:A,"<>"&A#,B:B)'.split()
)
def test_the_graph_grows_in_step_with_the_rows(formula):
    cells = {"G1": 2}
    for row in range(1, 1000):
        cells |= {f"A{row}": row % 300, f"B{row}": f"=A{row}*$G$1", f"C{row}": "=" + formula.replace("#", str(row))}
    compiled = ThroughTheKernel(snapshot_of({"S": cells | {"H1": "=SUM(C:C)"}}), "S!G1", "S!H1")
    assert len(compiled.model.graph.sources) < 40 * 1000
    assert compiled.gradient() == pytest.approx([compiled.value() / 2])


@pytest.mark.parametrize(
    "formula",
    'SUMIF(A:A,A#,B:B) COUNTIF(C:C,">"&C#)*B# VLOOKUP(A#,A:B,2,0) SUM($B$1:B#) AVERAGE(B#:B$300) MAX(B$1:B#)'.split(),
)
def test_the_cells_of_a_filled_down_lookup_or_total_stay_together(formula, monkeypatch):
    cells = {"G1": 2, "H1": "=SUM(D:D)"}
    for row in range(1, 301):
        cells |= {f"A{row}": row if row % 2 else f"key {row}", f"B{row}": f"=C{row}*$G$1", f"C{row}": row}
        cells[f"D{row}"] = "=" + formula.replace("#", str(row))
    alone, try_alone = [], Evaluator._try_alone
    monkeypatch.setattr(Evaluator, "_try_alone", lambda self, slot: alone.append(slot) or try_alone(self, slot))
    compiled = ThroughTheKernel(snapshot_of({"S": cells}), "S!G1", "S!H1")
    assert compiled.gradient() == pytest.approx([compiled.value() / 2])
    assert len(alone) < 10


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("asked", ["the total", "every cell"])
def test_what_rests_on_a_long_chain_is_still_computed_together(step, asked, monkeypatch):
    cells = {"A1": 0, "A1002": 0, "E1": "=SUM(D:D)"}
    for row in range(2, 1002):
        cells |= {f"A{row}": f"=A{row - step}+1", f"B{row}": f"=A{row}*2", f"C{row}": f"=B{row}-1"}
        cells[f"D{row}"] = f"=C{row}+0"
    snapshot, alone, try_alone = snapshot_of({"S": cells}), [], Evaluator._try_alone
    monkeypatch.setattr(Evaluator, "_try_alone", lambda self, slot: alone.append(slot) or try_alone(self, slot))
    value_of = Evaluator(snapshot).value if asked == "the total" else calculate_all(snapshot).get
    assert value_of(cell("S!E1")) == 1000**2
    assert len(alone) < 1200


def test_a_circle_through_a_long_chain_is_refused():
    cells = {"A1": "=A600+B2", "B1": 1} | {f"A{row}": f"=A{row - 1}+1" for row in range(2, 601)}
    cells |= {f"B{row}": f"=B{row - 1}+1" for row in range(2, 601)} | {"C1": "=SUM(A:B)"}
    assert Evaluator(snapshot_of({"S": cells})).value(cell("S!C1")).circular


@pytest.mark.parametrize("criterion", ['"<>"&A#', '"<"&A#', 'A#&"*"'])
def test_a_filled_down_count_of_texts_tests_few_entries_for_each_row(criterion, monkeypatch):
    cells = {f"A{row}": f"key {row:04}" for row in range(1, 1001)}
    cells |= {f"B{row}": f"=COUNTIF(A:A,{criterion})".replace("#", str(row)) for row in range(1, 1001)}
    tested, passes = [], CriterionTest.passes
    monkeypatch.setattr(CriterionTest, "passes", lambda test, entry: tested.append(entry) or passes(test, entry))
    assert len(Evaluator(snapshot_of({"S": cells})).values(list(area("S!B1:B1000").cells()))) == 1000
    assert len(tested) < 40 * 1000


@pytest.mark.parametrize("among", ["A:A", "A#:A~"])
def test_a_filled_down_rank_of_an_absent_number_is_an_error(among):
    cells = {f"A{row}": 2 * row for row in range(1, 12)}
    for row in range(1, 11):
        cells[f"B{row}"] = f"=RANK(A{row}+1,{among})".replace("#", str(row)).replace("~", str(row + 1))
    assert Evaluator(snapshot_of({"S": cells})).values(list(area("S!B1:B10").cells())) == [CellError.NA] * 10


def test_running_totals_filled_both_ways():
    block, cells = area("S!A1:AN40"), {}
    for _, row, column in block.cells():
        letters = column_letters(column)
        cells[f"{letters}{row}"] = row * column
        cells[f"{letters}{row + 50}"] = f"=SUM($A{row}:{letters}{row})"
        cells[f"{letters}{row + 100}"] = f"=SUM({letters}$1:{letters}{row})"
        cells[f"{letters}{row + 150}"] = f"=SUM($A$1:{letters}{row})"
    evaluator, data = Evaluator(snapshot_of({"S": cells})), np.outer(range(1, 41), range(1, 41))
    for top, sums in {51: data.cumsum(1), 101: data.cumsum(0), 151: data.cumsum(0).cumsum(1)}.items():
        assert evaluator.values(list(block._replace(top=top, bottom=top + 39).cells())) == sums.ravel().tolist()


def test_a_running_total_rests_on_an_edit_only_from_its_row_on():
    cells = {f"A{row}": 1 for row in range(1, 51)} | {f"B{row}": f"=SUM($A$1:A{row})" for row in range(1, 51)}
    results = recalculate(as_saved(snapshot_of({"S": cells})), {cell("S!A49"): 3.0})
    assert results == {cell("S!B49"): 51, cell("S!B50"): 52}


def test_a_range_of_a_million_rows_reaches_every_cell_in_use():
    cells = {"A2": 1, "A3": 2, "A70": 4, "C1": '=SUM(A2:A1000000)+10*COUNTIF(A3:A600000,">0")'}
    assert Evaluator(snapshot_of({"S": cells})).value(cell("S!C1")) == 27


def test_a_running_total_may_feed_its_own_next_term():
    cells = {"A1": 1, "B1": "=A1"}
    for row in range(2, 401):
        cells |= {f"A{row}": f"=B{row - 1}/{row - 1}+1", f"B{row}": f"=SUM(A$1:A{row})"}
    harmonic = (1 / np.arange(1, 400)).sum()
    assert Evaluator(snapshot_of({"S": cells})).value(cell("S!A400")) == pytest.approx(1 + harmonic)


def test_an_edit_reaches_its_dependents_by_every_kind_of_reference_and_nothing_else():
    model = {"A1": 1, "A2": 2, "B1:B2": "{=A1:A2*2}", "C1": "=B2", "D1": "=rate", "E1": '=INDIRECT("A"&2)', "E2": "=E1"}
    other = {"A1": 5, "A2": 6, "B1": "=VLOOKUP(5,A:A,1,0)", "D1": "=SUM(S!C:C)", "F1": "=SUMIF(A1:A2,6,S!A1)"}
    snapshot = as_saved(snapshot_of({"S": model, "Other": other}, {"rate": "S!$C$1/2"}))
    evaluator = Evaluator(snapshot, {cell("S!A2"): 3.0})
    assert cell("Other!B1") not in map(evaluator.cells.cell, evaluator.reached_by_changes().tolist())
    results = {str(place): value for place, value in recalculate(snapshot, {cell("S!A2"): 3.0}).items()}
    expected = {"S!B1": 2, "S!B2": 6, "S!C1": 6, "S!D1": 3, "S!E1": 3, "S!E2": 3, "Other!D1": 6, "Other!F1": 3}
    assert results == expected
