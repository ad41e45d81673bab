"""Training a workbook that is open in Calc."""

import pytest

import xlrnn
from tests.support.macro import held
from tests.support.sheets import LINE, XOR, book, line, solver, without_a_hidden_layer, xor
from xlrnn.examples import manager


def test_two_seeds_give_different_weights_and_the_same_decisions(calc, tmp_path):
    setup = manager.build(path := tmp_path / "manager.xlsx")
    opened, seen = calc.books.open(path), []
    for seed in (1, 2):
        result = xlrnn.train(opened, fresh=True, seed=seed)
        assert held(opened, setup.accuracy.area).value == result.accuracy == 1
        assert "100%" in held(opened, setup.status.area).value
        assert held(opened, setup.curve).value[0][0] == 0
        seen.append((held(opened, setup.weights[0]).value, opened.sheets["Calculation"].range("U7:U24").value))
    assert seen[0][0] != seen[1][0]
    assert seen[0][1] == seen[1][1]
    assert set(seen[0][1]) == {"Fukuura", "Hori", "Saburo"}


def test_weights_that_overflow_for_some_cases_do_not_crash_calc(calc, tmp_path):
    setup = manager.build(path := tmp_path / "manager.xlsx")
    opened = calc.books.open(path)
    held(opened, setup.weights[0]).value = [[-312, 1, -6, -302, -80, 0], [-6, 256, -507, 341, 437, -256]]
    assert held(opened, setup.loss.area).value is None
    assert xlrnn.train(opened).reached


def test_the_weights_move_while_it_trains(calc, tmp_path):
    opened, seen = calc.books.open(book(tmp_path, without_a_hidden_layer())), []

    def changed():
        seen.append(opened.sheets[0]["H1"].value)
        return seen[-1] != 0

    assert xlrnn.train(opened, **XOR, stop=changed, time_limit=60).reason == "stopped"


def test_a_loop_in_the_open_workbook(calc, tmp_path):
    setup = manager.build(path := tmp_path / "manager.xlsx")
    closed, live = xlrnn.loop(path), xlrnn.loop(opened := calc.books.open(path))
    assert (live.iterations, live.accuracy, held(opened, setup.loop_accuracy.area).value) == (closed.iterations, 1, 1)


def test_a_function_that_only_the_spreadsheet_knows_is_searched_by_recalculation(calc, tmp_path):
    opened = calc.books.open(book(tmp_path, line(E1="=SUMXMY2(B1:B5,C1:C5)+IMABS(D1-2)^2")))
    result = xlrnn.train(opened, **LINE, max_iterations=40)
    assert opened.sheets[0]["D1:D2"].value == pytest.approx([2, -1], abs=1e-4)
    assert "S!E1: xlrnn does not know the function IMABS" in result.notes[0]
    assert "by recalculation" in result.notes[0]


def test_a_search_by_recalculation_does_not_take_two_right_for_100_percent(calc, tmp_path):
    opened = calc.books.open(book(tmp_path, xor(L1="=SUM(E1:E4)+IMABS(H1)", L2='=COUNTIF(G1:G4,"○")')))
    with pytest.raises(xlrnn.BadInput, match="S!L2: it is unclear"):
        xlrnn.train(opened, **XOR, goal=1)


def test_a_search_by_recalculation_keeps_every_bound(calc, tmp_path):
    bounds = [("S!$D$1", ">=", 5), ("S!$D$1:$D$2", ">=", 0)]
    cells = line(E1="=SUMXMY2(B1:B5,C1:C5)+IMABS(D1-2)^2")
    opened = calc.books.open(book(tmp_path, cells, solver("S!$D$1:$D$2", "S!$E$1", constraints=bounds)))
    assert list(xlrnn.train(opened, max_iterations=8).weights.values()) == [5, 0]


def test_the_spreadsheet_has_the_last_word(calc, tmp_path):
    # Calc compares TRUE with 1 as equal, and Excel does not; at the start, both say that no answer is TRUE.
    cells = xor(L2='=COUNTIF(G1:G4,"○")/4-M1', M1="=IF((D2>0.5)=1,0.5,0)")
    result = xlrnn.train(calc.books.open(book(tmp_path, cells)), **XOR, goal=1)
    assert (result.reached, result.reason, result.accuracy) == (False, "disagrees", 0.5)
    assert "first part at S!M1" in result.notes[0]
