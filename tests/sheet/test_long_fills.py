"""A column that every row looks up or totals must not be listed again for each row."""

import contextlib

import pytest

import xlrnn
from tests.benchmarks.lookups import filled_down
from tests.support.cases import NEURON, neuron, points
from tests.support.workbooks import cell, make_workbook
from xlrnn.book.files.reader import read_workbook
from xlrnn.formula.evaluator import Evaluator
from xlrnn.sheet.problem.compiled import error_origin

ROLES = {"weights": "S!E1", "loss": "S!E2"}


def long_sheet(tmp_path, formula, rows, on_weights=False, **changes):
    """In the formula, # is the row and ~ the row above."""
    cells = filled_down(formula, rows, on_weights) | {"C1": 1, "F1": 2}
    cells |= {f"C{row}": cells[f"C{row}"].replace("~", str(row - 1)) for row in range(2, rows + 2)}
    return make_workbook(tmp_path / f"{rows}.xlsx", {"S": cells | changes})


@pytest.mark.parametrize(
    ("job", "roles", "formula", "on_weights"),
    [
        (xlrnn.setup, {}, "SUMIF(A:A,A#,B:B)", False),
        (xlrnn.setup, {}, "SUM(B$2:B#)", True),
        (xlrnn.step, ROLES, "VLOOKUP(A#,A:B,$F$1,0)", True),
        (xlrnn.step, ROLES, "SUMIF(A:A,A#,B:B)+0.5*C~", False),
        (xlrnn.draw, ROLES, "VLOOKUP(A#,A:B,2,0)", True),
    ],
)
def test_twice_the_rows_list_about_twice_the_cells(tmp_path, monkeypatch, job, roles, formula, on_weights):
    listed, reads = [], Evaluator.reads

    def counted(*given, **options):
        slots = reads(*given, **options)
        listed[-1] += len(slots)
        return slots

    monkeypatch.setattr(Evaluator, "reads", counted)
    for rows in 300, 600:
        listed.append(0)
        with contextlib.suppress(xlrnn.BadInput if job is xlrnn.draw else ()):  # it may find no network
            job(long_sheet(tmp_path, formula, rows, on_weights), **roles)
    assert 0 < listed[1] <= 2.4 * listed[0]


def test_a_chain_of_lookups_is_no_table_of_cases(tmp_path):
    result = xlrnn.step(long_sheet(tmp_path, "INDEX(B:B,MATCH(A#,A:A,0))+0.5*C~", 60), **ROLES)
    assert "picks" not in str(result)


def test_the_ends_of_a_fill_list_the_whole_range(tmp_path):
    evaluator = Evaluator(read_workbook(long_sheet(tmp_path, "SUM(B$2:B$301)", 300)))
    column = [cell(f"S!B{row}") for row in range(2, 302)]
    assert evaluator.precedents(cell("S!C150")) == [column[0], column[148], column[-1]]
    assert evaluator.precedents(cell("S!C150"), whole=True) == column
    assert evaluator.precedents(cell("S!C2")) == evaluator.precedents(cell("S!C301")) == column


def test_a_column_of_weights_is_listed_whole_beside_a_row_of_data(tmp_path):
    ones = {f"A{row}": 1 for row in range(1, 251)}
    products = {f"B{row}": f"=SUMPRODUCT(C{row}:IR{row},TRANSPOSE($A$1:$A$250))" for row in range(1, 251)}
    evaluator = Evaluator(read_workbook(make_workbook(tmp_path / "book.xlsx", {"S": ones | products})))
    assert len(evaluator.precedents(cell("S!B120"))) == 250


def test_an_error_is_followed_into_the_middle_of_a_long_range(tmp_path):
    evaluator = Evaluator(read_workbook(long_sheet(tmp_path, "SUM(B$2:B#)", 300, B77="=1/0")))
    origin = error_origin(evaluator, cell("S!C150"), lambda other: str(evaluator.value(other)) == "#DIV/0!")
    assert origin == cell("S!B77")


def test_a_long_fill_of_lookups_still_shows_every_case(tmp_path):
    """Of one case's 250 inputs, each is looked up in a table of 300 rows."""
    rows = [[number, *row] for number, row in enumerate(points(300), 1)]
    inputs = {f"B{row}": "=VLOOKUP($A$1,Data!$A$2:$D$301,MIN(ROW()+1,4),0)" for row in range(1, 251)}
    path = make_workbook(tmp_path / "book.xlsx", neuron(rows, **inputs, A1=7))
    assert "means over 300 cases" in str(xlrnn.step(path, **NEURON))
