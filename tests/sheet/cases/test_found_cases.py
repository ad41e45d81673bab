"""Sheets that draw their case, or look it up, need no options. Sheets that only resemble them are left alone."""

import numpy as np
import pytest

import xlrnn
from tests.support.cases import NEURON, neuron, points, table
from tests.support.sheets import LINE, line
from tests.support.workbooks import make_workbook

ROWS = points()
BY_NUMBER = {f"B{place}": f"=INDEX(Data!$A$2:$C$31,$A$1,{place})" for place in (1, 2, 3)}
BY_OFFSET = {f"B{place}": f"=OFFSET(Data!$A$1,$A$1,{place - 1})" for place in (1, 2, 3)}
BY_KEY = {f"B{place}": f"=VLOOKUP($A$1,Keyed!$A:$D,{place + 1},FALSE)" for place in (1, 2, 3)}
BY_MATCH = {"A2": "=MATCH(A1,Keyed!A2:A31,0)"} | {f"B{n}": f"=INDEX(Data!$A$2:$C$31,$A$2,{n})" for n in (1, 2, 3)}
FROM_TEXT = {
    "A2": '=INDIRECT("Text!A"&A1)',
    "B1": '=VALUE(LEFT(A2,FIND(",",A2)-1))',
    "B2": '=VALUE(MID(A2,FIND(",",A2)+1,LEN(A2)-FIND(",",A2)-2))',
    "B3": "=VALUE(RIGHT(A2,1))",
}


def one_case_book(tmp_path, changes, key=lambda number: 100 + 7 * number):
    keyed = table([["key", "x", "y", "side"], *([key(number), *row] for number, row in enumerate(ROWS))], 1)
    text = table([[f"{x},{y},{side:.0f}"] for x, y, side in ROWS], 1)
    return make_workbook(tmp_path / "book.xlsx", neuron(ROWS, **changes) | {"Keyed": keyed, "Text": text})


def all_right(result):
    weights, rows = np.array(list(result.weights.values())), np.array(ROWS)
    return ((rows[:, :2] @ weights[:2] + weights[2] > 0) == rows[:, 2]).all()


@pytest.mark.parametrize(
    "changes",
    [
        BY_NUMBER | {"A1": "=RANDBETWEEN(1,30)"},
        BY_NUMBER | {"A1": "=INT(RAND()*30)+1"},
        BY_NUMBER | {"A1": "=ROUND(RAND()*29,0)+1"},
        BY_OFFSET | {"A1": "=ROUNDUP(A5*30,0)", "A5": "=RAND()"},
        FROM_TEXT | {"A1": "=RANDBETWEEN(1,COUNTA(Text!A:A))"},
        FROM_TEXT | {"A2": "=INDEX(Text!A1:A30,RANDBETWEEN(1,30))"},
        BY_NUMBER | {"A1": 7},
        BY_NUMBER | {"A1": "=MOD(A5,30)+1", "A5": 95},
        BY_OFFSET | {"A1": 30},
        FROM_TEXT | {"A1": 1},
        BY_KEY | {"A1": 114},
        BY_MATCH | {"A1": 114},
        BY_NUMBER | {"A1": '=MATCH("→",H1:H30,0)', "H4": "→"},
        BY_NUMBER
        | {"A1": 1}
        | {f"B{n}": f"=INDEX(Data!{c}2:{c}31,A1)/MAX(Data!C2:C31)" for n, c in enumerate("ABC", 1)},
        {f"B{n + 1}": f"=CHOOSE(A1,{','.join(str(row[n]) for row in ROWS)})" for n in range(3)} | {"A1": 2},
        {f"B{n}": f"=SUMIF(Keyed!A2:A31,A1,Keyed!{c}2:{c}31)" for n, c in enumerate("BCD", 1)} | {"A1": 114},
    ],
    ids=lambda changes: f"{changes.get('A1')} {changes['B1'][1:7]}",
)
def test_all_the_cases_are_learnt(tmp_path, changes):
    result = xlrnn.train(one_case_book(tmp_path, changes), **NEURON)
    assert result.reached and all_right(result)
    assert "means over 30 cases" in str(result)


@pytest.mark.parametrize("rows", [(2, 3, 4), (9, 9, 9)])
def test_row_0_of_index_is_no_case(tmp_path, rows):
    changes = {"A1": 7}
    for place, (column, row) in enumerate(zip("ABC", rows, strict=True), 1):
        lookup = f"{'HIJ'[place - 1]}{row}"
        changes |= {lookup: f"=INDEX(Data!{column}2:{column}31,A1)", f"B{place}": f"={lookup}"}
    assert "means over 30 cases" in str(xlrnn.step(one_case_book(tmp_path, changes), **NEURON))


@pytest.mark.parametrize("key", [1, 20])
def test_a_table_goes_on_past_empty_rows_but_not_into_its_totals(tmp_path, key):
    rows = [*ROWS[:10], [], *ROWS[10:20], [], [], *ROWS[20:], [], [9, 9, 9]]
    path = make_workbook(tmp_path / "book.xlsx", neuron(rows, **BY_OFFSET, A1=key))
    assert "means over 30 cases" in str(xlrnn.step(path, **NEURON))


def test_the_means_right_under_a_table_are_no_case(tmp_path):
    means = [f"=AVERAGE({column}2:{column}31)" for column in "ABC"]
    path = make_workbook(tmp_path / "book.xlsx", neuron([*ROWS, means], **BY_OFFSET, A1=4))
    assert "means over 30 cases" in str(xlrnn.step(path, **NEURON))


@pytest.mark.parametrize("key", [4, 25])
def test_a_table_goes_on_past_the_means_of_each_group(tmp_path, key):
    first, second = ([f"=AVERAGE({column}{top}:{column}{top + 14})" for column in "ABC"] for top in (2, 18))
    path = make_workbook(tmp_path / "book.xlsx", neuron([*ROWS[:15], first, *ROWS[15:], second], **BY_OFFSET, A1=key))
    assert "means over 30 cases" in str(xlrnn.step(path, **NEURON))


@pytest.mark.parametrize("key", [4, 25])
@pytest.mark.parametrize("between", [[["x", "y", "side"]], [[], ["Class B"], ["x", "y", "side"]], [[]] * 4])
def test_more_cases_past_a_heading_are_not_left_out_in_silence(tmp_path, between, key):
    path = make_workbook(tmp_path / "book.xlsx", neuron([*ROWS[:15], *between, *ROWS[15:]], **BY_OFFSET, A1=key))
    with pytest.raises(xlrnn.BadInput, match="goes on here, after a break"):
        xlrnn.step(path, **NEURON)


@pytest.mark.parametrize("title", ["Test data", "検証用"])
def test_cases_under_the_title_of_test_data_are_not_trained_on(tmp_path, title):
    rows = [*ROWS[:15], [], [title], ["x", "y", "side"], *ROWS[15:]]
    path = make_workbook(tmp_path / "book.xlsx", neuron(rows, **BY_OFFSET, A1=4))
    assert "means over 15 cases" in str(xlrnn.step(path, **NEURON))


def test_a_window_stops_at_the_end_of_its_series(tmp_path):
    changes = {f"B{row}": f"=OFFSET(Data!$A$1,$A$1+{row - 1},0)" for row in (1, 2, 3)}
    assert "means over 28 cases" in str(xlrnn.step(one_case_book(tmp_path, changes | {"A1": 5}), **NEURON))


def test_keys_in_words(tmp_path):
    result = xlrnn.train(one_case_book(tmp_path, BY_KEY | {"A1": "p3"}, key="p{}".format), **NEURON)
    assert all_right(result) and "means over 30 cases" in str(result)


def test_inputs_that_are_drawn_one_by_one(tmp_path):
    changes = {"B1": "=RANDBETWEEN(0,1)", "B2": "=RANDBETWEEN(0,1)", "B3": "=B1*B2"}
    result = xlrnn.train(one_case_book(tmp_path, changes), **NEURON)
    first, second, bias = result.weights.values()
    assert max(bias, first + bias, second + bias) < 0 < first + second + bias


@pytest.mark.parametrize(
    "changes",
    [
        {"G1": "=RANDBETWEEN(2,2+G2)", "G2": 5} | {f"B{row}": f"=$G$1*A{row}" for row in range(1, 6)},
        {f"A{row}": "=RAND()" for row in range(1, 6)},
        {"G1": 2, "G2": "=INDEX(H1:H3,G1)", "G3": "=INDEX(I1:I3,G1)", "E1": "=G2*SUMXMY2(B1:B5,C1:C5)+G3*D1^2"}
        | {f"{column}{row}": row for column in "HI" for row in (1, 2, 3)},
        {"G1": 1}
        | {f"B{row}": f"=INDEX(H{row}:I{row},$G$1)" for row in range(1, 6)}
        | {f"{column}{row}": row * slope for column, slope in (("H", 2), ("I", 9)) for row in range(1, 6)},
    ],
    ids=["a random slope", "random data", "a scenario", "one series of several"],
)
def test_other_sheets_train_as_they_stand(tmp_path, changes):
    result = xlrnn.train(make_workbook(tmp_path / "book.xlsx", {"S": line(**changes)}), **LINE)
    assert result.reached and "means over" not in str(result)


def test_a_loss_that_is_one_row_of_a_filled_down_sheet_is_asked_about(tmp_path):
    cells = line(G1=2, E1="=INDEX(F1:F8,G1)") | {f"F{row}": f"=($D$1*{row}+$D$2-{2 * row})^2" for row in range(1, 9)}
    path = make_workbook(tmp_path / "book.xlsx", {"S": cells})
    with pytest.raises(xlrnn.BadInput, match="S!G1: the score rests on the one row"):
        xlrnn.train(path, **LINE)
    weights = xlrnn.train(path, **LINE, cases="1..8", into="G1").weights
    assert list(weights.values()) == pytest.approx([2, 0], abs=1e-5)


def test_a_small_batch_drawn_at_random(tmp_path):
    cells = {"D1": 0, "D2": 0, "E1": "=SUMXMY2(B1:B4,C1:C4)"}
    for row in range(1, 5):
        cells |= {f"A{row}": "=RANDBETWEEN(1,30)", f"B{row}": f"=INDEX(Data!$B$2:$B$31,A{row})"}
        cells[f"C{row}"] = f"=$D$1*INDEX(Data!$A$2:$A$31,A{row})+$D$2"
    path = make_workbook(tmp_path / "book.xlsx", {"S": cells, "Data": table(ROWS)})
    weights = xlrnn.train(path, **LINE, sheet="S").weights
    assert list(weights.values()) == pytest.approx(np.polyfit(*np.transpose(ROWS)[:2], 1).tolist(), abs=1e-5)


def test_a_data_table_runs_the_cases(tmp_path):
    sheets = neuron(ROWS, A1=1, **BY_NUMBER, I1="=E2", J1="=E3", K1="=AVERAGE(I2:I31)", K2="=AVERAGE(J2:J31)")
    sheets["Net"] |= {f"H{row + 1}": row for row in range(1, 31)} | {"I2:J31": "{=TABLE(,A1)}"}
    result = xlrnn.train(
        make_workbook(tmp_path / "book.xlsx", sheets), **NEURON | {"loss": "Net!K1", "accuracy": "Net!K2"}
    )
    assert result.accuracy == 1 and all_right(result)
    assert "means over" not in str(result)


def test_a_single_worked_example_trains_as_it_is(tmp_path):
    result = xlrnn.train(one_case_book(tmp_path, {}), **NEURON)
    assert result.reached and "means over" not in str(result)


def test_a_live_sheet_still_draws_afterwards(tmp_path, calc):
    opened = calc.books.open(one_case_book(tmp_path, FROM_TEXT | {"A1": "=RANDBETWEEN(1,30)"}))
    result = xlrnn.train(opened, **NEURON)
    assert result.reached and all_right(result)
    assert opened.sheets["Net"]["A1"].formula.startswith("=RANDBETWEEN")


def test_the_sheet_that_release_one_got_wrong(shared, tmp_path):
    path, roles = shared / "faults/sheets/one_random_case.xlsx", {"accuracy": "M!D2", "output": tmp_path / "out.xlsx"}
    assert xlrnn.train(path, weights="M!B1:B3", loss="M!D1", fresh=True, **roles).accuracy == 1
    assert xlrnn.loop(path, pastes=[("M!H1:H3", "M!B1:B3")], **roles).accuracy == 1


def chain(column, count=6):
    tests = "".join(f"IF($A$1={key},Data!{column}{key + 1}," for key in range(1, count))
    return f"={tests}Data!{column}{count + 1}{')' * (count - 1)}"


@pytest.mark.parametrize("key", [1, 3, 6])
def test_a_chain_of_ifs_picks_the_case(tmp_path, key):
    changes = {f"B{place}": chain(column) for place, column in enumerate("ABC", 1)} | {"A1": key}
    assert "means over 6 cases" in str(xlrnn.step(one_case_book(tmp_path, changes), **NEURON))


def test_a_sum_of_products_picks_the_case(tmp_path):
    changes = {f"B{n}": f"=SUMPRODUCT((Keyed!A2:A31=A1)*Keyed!{c}2:{c}31)" for n, c in enumerate("BCD", 1)}
    assert "means over 30 cases" in str(xlrnn.step(one_case_book(tmp_path, changes | {"A1": 114}), **NEURON))


def test_an_if_between_two_sets_of_inputs_is_a_switch(tmp_path):
    changes = {f"B{place}": chain(column, 2) for place, column in enumerate("ABC", 1)} | {"A1": 1}
    assert "means over" not in str(xlrnn.step(one_case_book(tmp_path, changes), **NEURON))


def with_one_entry(tmp_path, changes, column, entry):
    """In the tenth case."""
    rows = [list(row) for row in ROWS]
    rows[9][column] = entry
    keyed = table([[100 + 7 * number, *row] for number, row in enumerate(rows)])
    return make_workbook(tmp_path / "book.xlsx", neuron(rows, **changes) | {"Keyed": keyed})


@pytest.mark.parametrize("changes", [BY_NUMBER | {"A1": 2}, BY_OFFSET | {"A1": 20}, BY_KEY | {"A1": 114}])
def test_a_flawed_row_does_not_end_the_table(tmp_path, changes):
    with pytest.raises(xlrnn.BadInput, match=r"with the case (10|163), .*#VALUE!"):
        xlrnn.step(with_one_entry(tmp_path, changes, 0, "n/a"), **NEURON)


@pytest.mark.parametrize(
    "changes", [BY_NUMBER | {"A1": 2}, BY_OFFSET | {"A1": "=RANDBETWEEN(1,30)"}, BY_KEY | {"A1": 114}]
)
def test_an_empty_answer_is_not_looked_up_as_0(tmp_path, changes):
    with pytest.raises(xlrnn.BadInput, match=r"the answer of the case (10|163) is empty"):
        xlrnn.step(with_one_entry(tmp_path, changes, 2, None), **NEURON)


@pytest.mark.parametrize("changes", [BY_NUMBER | {"A1": 2}, BY_KEY | {"A1": 114}])
def test_a_number_stored_as_text_is_not_looked_up(tmp_path, changes):
    with pytest.raises(xlrnn.BadInput, match=r"with the case (10|163), the number 1\.5 is stored as text"):
        xlrnn.step(with_one_entry(tmp_path, changes, 0, "1.5"), **NEURON)


def test_loop_names_an_empty_answer(tmp_path):
    path = with_one_entry(tmp_path, BY_NUMBER | {"A1": 2}, 2, None)
    with pytest.raises(xlrnn.BadInput, match="Data!C11: the answer of the case 10 is empty"):
        xlrnn.loop(path, pastes=[("Net!F1:F3", "Net!D1:D3")], accuracy="Net!E3")
