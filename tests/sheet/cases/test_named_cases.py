"""Cases that the user names, judged by NumPy on the weights written."""

import numpy as np
import pytest

import xlrnn
from tests.support.cases import NEURON, classifier, neuron, points, table
from tests.support.workbooks import cell, contents, make_workbook
from xlrnn.book.files.reader import read_workbook
from xlrnn.errors import BadInput
from xlrnn.sheet.cases import compiling, referee
from xlrnn.sheet.cases.table import spread

ROWS = points()
TABLE = {"cases": "Data!A2:C31", "into": "Net!B1:B3"}


@pytest.fixture(params=["case by case", "in lanes"])
def either_way(request, monkeypatch):
    if request.param == "in lanes":
        monkeypatch.setattr(compiling, "_SMALL_TABLE", 0)


@pytest.fixture
def book(tmp_path):
    return lambda sheets: make_workbook(tmp_path / "book.xlsx", sheets)


def outputs(weights, rows):
    return 1 / (1 + np.exp(-(np.array(rows, float)[:, :2] @ weights[:2] + weights[2])))


def scores(result, rows):
    answers, given = np.array(rows, float)[:, 2], outputs(np.array(list(result.weights.values())), rows)
    return pytest.approx((np.mean((given - answers) ** 2), np.mean(given.round() == answers)), rel=1e-6, abs=1e-12)


def test_each_row_goes_into_the_cells_and_they_end_as_they_began(book, either_way):
    path = book(neuron(ROWS, B2="=Data!B2"))
    result = xlrnn.train(path, **NEURON, **TABLE)
    assert (result.reason, result.accuracy) == ("reached", 1)
    assert (result.loss, result.accuracy) == scores(result, ROWS)
    before, after = contents(read_workbook(path)), contents(read_workbook(result.output))
    assert {str(place) for place in before if before[place] != after[place]} == {"Net!D1", "Net!D2", "Net!D3"}


@pytest.mark.parametrize(
    "lookup",
    ["=INDEX(Data!$A$2:$C$31,$A$1,{0})", "=OFFSET(Data!$A$1,$A$1,{0}-1)", '=INDIRECT("Data!"&CHAR(64+{0})&$A$1+1)'],
)
def test_a_cell_picks_the_case(book, either_way, lookup):
    sheets = neuron(ROWS, A1=1, **{f"B{place}": lookup.format(place) for place in (1, 2, 3)})
    result = xlrnn.train(book(sheets), **NEURON, cases="1..20", into="Net!A1", test_cases="21..30")
    assert (result.loss, result.accuracy) == scores(result, ROWS[:20])
    assert (result.test_loss, result.test_accuracy) == scores(result, ROWS[20:])


def test_the_network_itself_looks_the_case_up(book, either_way):
    total = "SUMPRODUCT(OFFSET(Data!A1,A1,0,1,2),TRANSPOSE(D1:D2))+D3"
    sheets = neuron(ROWS, A1=1, B3="=INDEX(Data!C2:C31,A1)", E1=f"{{=1/(1+EXP(-({total})))}}")
    result = xlrnn.train(book(sheets), **NEURON, cases="1..30", into="Net!A1")
    assert (result.loss, 1) == scores(result, ROWS)


def test_answers_in_words_and_blank_inputs(book, either_way):
    rows = [[x, None if abs(y) < 0.3 else y, "up" if side else "down"] for x, y, side in ROWS]
    changes = {"C2": '=IF(B2="",0.1,B2)', "E1": "=1/(1+EXP(-(D1*B1+D2*C2+D3)))", "E2": '=(E1-(B3="up"))^2'}
    sheets = neuron(rows, B3="up", E3='=IF(IF(E1>0.5,"up","down")=B3,1,0)', **changes)
    result = xlrnn.train(book(sheets), **NEURON, **TABLE, max_iterations=30)
    assert (result.loss, result.accuracy) == scores(result, [[x, y or 0.1, side == "up"] for x, y, side in rows])


@pytest.mark.parametrize("form", ["heading and blank rows", "whole columns", "across", "file", "array"])
def test_any_form_of_the_table_gives_the_same_weights(book, tmp_path, form):
    sheets = neuron(ROWS) | {"Across": table(np.transpose(ROWS).tolist(), 1)}
    file = tmp_path / "cases.csv"
    file.write_bytes("横,縦,正解\r\n".encode("cp932") + "\r\n".join(",".join(map(str, row)) for row in ROWS).encode())
    forms = {"heading and blank rows": "Data!A1:C40", "whole columns": "Data!A:C", "across": "Across!A1:AD3"}
    cases, path = (forms | {"file": str(file), "array": np.array(ROWS)})[form], book(sheets)
    assert (
        xlrnn.train(path, **NEURON, **TABLE | {"cases": cases}).weights == xlrnn.train(path, **NEURON, **TABLE).weights
    )


def test_test_cases_never_steer(book, either_way):
    roles = NEURON | TABLE | {"test_cases": "Data!A32:C41"}
    first, second = (xlrnn.train(book(neuron(ROWS + points(10, seed))), **roles) for seed in (1, 2))
    assert first.weights == second.weights
    assert first.test_loss != second.test_loss


def test_a_step_follows_the_mean_gradient(book, either_way):
    result = xlrnn.step(book(neuron(ROWS)), **NEURON, **TABLE, learning_rate=0.5)
    given, rows = outputs(np.full(3, 0.1), ROWS), np.array(ROWS)
    gradient = 2 * (given - rows[:, 2]) * given * (1 - given) @ np.column_stack([rows[:, :2], np.ones(30)]) / 30
    np.testing.assert_allclose(list(result.weights.values()), 0.1 - 0.5 * gradient)


def test_a_case_that_cannot_be_learnt_is_named(book, either_way):
    result = xlrnn.train(book(neuron([*ROWS[:29], [3, 3, 0]])), **NEURON, **TABLE, max_iterations=300)
    assert not result.reached
    assert cell("Data!A31") in result.wrong_cases


@pytest.mark.parametrize(
    ("changes", "roles", "complaint"),
    [
        ({}, {"into": "Net!B1:B2"}, "each case has 3 values, but the cells to fill number 2"),
        ({}, {"into": None}, "belong together"),
        ({}, {"into": "Net!D1:D3"}, "another role"),
        ({}, {"into": "Net!H1:H3"}, "Net!E2: the loss does not read the cells"),
        ({}, {"into": "Net!B1:B2,Net!E1"}, "Net!E1: the cases would go into this cell, which the network computes"),
        ({}, {"cases": "Data!A2:B31", "into": "Net!B1:B2"}, "Net!B3: every case would be scored against this one"),
        ({}, {"cases": "Data!A50:C60"}, "no cases"),
        ({}, {"cases": "missing.csv"}, "cannot be read"),
        ({}, {"test_cases": "Data!A30:C35"}, "training cases too"),
        ({"A9": "1.5"}, {}, "Data!A9: the number 1.5 is stored as text"),
        ({"B9": "=1/0"}, {}, "Data!B9: this case holds the error value #DIV/0!"),
        ({"B9": "n/a"}, {}, "with the case Data!A9:C9"),
    ],
)
def test_mistakes_are_named(book, either_way, changes, roles, complaint):
    sheets = neuron(ROWS)
    sheets["Data"] |= changes
    with pytest.raises(BadInput, match=complaint):
        xlrnn.train(book(sheets), **NEURON, **TABLE | roles)


def digits():
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    return np.random.default_rng(0).permutation(np.column_stack([labels, pixels]))


def test_a_large_table_learns_by_mini_batches(book):
    rows = digits()
    sheets, roles = classifier(64, 16, 10)
    result = xlrnn.train(
        book(sheets), **roles, cases=rows[:1400], test_cases=rows[1400:], fresh=True, batch_size=8, max_iterations=6000
    )
    assert result.iterations == 6000
    assert result.test_accuracy > 0.93


def test_a_live_workbook_confirms_a_sample_and_ends_as_it_began(book, calc):
    opened = calc.books.open(book(neuron(ROWS, B2="=Data!B2")))
    result = xlrnn.train(opened, **NEURON, **TABLE)
    assert (result.reason, (result.loss, 1)) == ("reached", scores(result, ROWS))
    net = opened.sheets["Net"]
    assert (net["B1"].value, net["B2"].value, net["B2"].formula[:5]) == (1, ROWS[0][1], "=Data")


def test_a_live_workbook_that_disagrees_is_believed(book, calc):
    opened = calc.books.open(book(neuron(ROWS)))

    def spoil(_):
        opened.sheets["Net"]["E3"].formula = "=IF(ROUND(E1,0)=B3,0,1)"

    assert xlrnn.train(opened, **NEURON, **TABLE, progress=spoil).reason == "disagrees"


def test_a_fresh_start_outlasts_the_steps_before_its_first_look(book):
    rows = np.random.default_rng(0).integers(0, 10, (1000, 65))
    sheets, roles = classifier(64, 16, 10)
    result = xlrnn.train(book(sheets), **roles, cases=rows, fresh=True, batch_size=2, max_iterations=2500)
    assert result.iterations == 2500


def test_a_title_a_repeated_heading_and_totals_are_no_cases(tmp_path):
    rows, heading = points(), ["x", "y", "side"]
    totals = ["=SUM(A5:A36)", None, "=AVERAGE(C5:C36)"]
    sheets = neuron([["Survey"], [], heading, *rows[:15], [], heading, *rows[15:], totals])
    result = xlrnn.step(make_workbook(tmp_path / "b.xlsx", sheets), **NEURON, cases="Data!A2:C40", into="Net!B1:B3")
    assert "means over 30 cases" in str(result)


def digit_outputs(result, rows):
    first, second = np.split(np.array(list(result.weights.values())), [16 * 65])
    given = rows[:, 1:]
    for layer in (first.reshape(16, 65), second.reshape(10, 17)):
        given = 1 / (1 + np.exp(-(given @ layer[:, 1:].T + layer[:, 0])))
    return given


def test_a_large_table_is_learnt_to_the_last_case_and_finished(book):
    rows, (sheets, roles) = digits()[:1000], classifier(64, 16, 10)
    result = xlrnn.train(book(sheets), **roles, cases=rows, fresh=True)
    given = digit_outputs(result, rows)
    runner_up, best = np.sort(given)[:, -2:].T
    assert result.reached and (given.argmax(axis=1) == rows[:, 0]).all()
    assert (best - runner_up).min() > 0.2


def test_cases_in_the_lanes_are_finished_as_well_as_others(book, monkeypatch):
    monkeypatch.setattr(compiling, "_SMALL_TABLE", 0)
    (rows, unseen), (sheets, roles) = np.split(digits(), [200]), classifier(64, 16, 10)
    result = xlrnn.train(book(sheets), **roles, cases=rows, fresh=True)
    assert np.mean(digit_outputs(result, unseen).argmax(axis=1) == unseen[:, 0]) > 0.935


@pytest.mark.parametrize(
    "shown", ['"○","×"', '"OK","NG"', '"正解","不正解"', '"Correct!","Incorrect"', '"✓",""', '"正しい","正しくない"']
)
def test_a_verdict_counts_as_an_accuracy(book, either_way, shown):
    rows = [*ROWS[:29], [3, 3, 0]]
    result = xlrnn.train(book(neuron(rows, E3=f"=IF(ROUND(E1,0)=B3,{shown})")), **NEURON, **TABLE, max_iterations=20)
    assert (result.loss, result.accuracy) == scores(result, rows)
    assert 0.5 < result.accuracy < 1


def test_an_accuracy_alone_is_enough(book, either_way):
    names = ["low", "middle", "high"]
    rows = [[x, y, names[(x + y > -0.7) + (x + y > 0.7)]] for x, y, _ in points(60) if abs(abs(x + y) - 0.7) > 0.2]
    net = {"B1": 1, "B2": 1, "B3": "low", "H1": '=IF(INDEX(C1:C3,MATCH(MAX(G1:G3),G1:G3,0))=B3,"○","×")'}
    for row, name in enumerate(names, 1):
        net |= {f"C{row}": name, f"G{row}": f"=D{row}*B1+E{row}*B2+F{row}"} | {f"{c}{row}": 0 for c in "DEF"}
    roles = {"weights": "Net!D1:F3", "accuracy": "Net!H1", "cases": "Data!A:C", "into": "Net!B1:B3"}
    result = xlrnn.train(book({"Net": net, "Data": table(rows)}), **roles, max_iterations=400)
    weights = np.reshape(list(result.weights.values()), (3, 3))
    assert [names[np.argmax(weights @ [x, y, 1])] for x, y, _ in rows] == [name for *_, name in rows]


def test_a_rare_case_of_a_large_table_is_among_those_confirmed(book, monkeypatch):
    """The compiled table is given a fault in one case, which an even sample would miss."""
    monkeypatch.setattr(compiling, "_SMALL_TABLE", 0)
    monkeypatch.setattr(compiling, "_CONFIRMING", 0)
    rows, sound = np.array(points(300)), compiling.CompiledCases.each
    rare = rows[:, 0].argmax()
    assert rare not in spread(300, 24)
    monkeypatch.setattr(
        compiling.CompiledCases, "each", lambda *given: sound(*given) + np.eye(300)[rare, :, None] / 100
    )
    assert "where xlrnn expected" in str(xlrnn.step(book(neuron([])), **NEURON, **TABLE | {"cases": rows}))


def test_a_sample_that_is_all_right_does_not_stand_for_the_table(book, monkeypatch):
    """The compiled loss is given a fault, and the one wrong case lies outside the sample."""
    monkeypatch.setattr(compiling, "_SMALL_TABLE", 0)
    monkeypatch.setattr(compiling, "_CONFIRMING", 0)
    monkeypatch.setattr(referee, "_telling_cases", lambda columns, count: list(range(count)))
    sound = compiling.CompiledCases.each
    monkeypatch.setattr(compiling.CompiledCases, "each", lambda *given: sound(*given) + [0.01, 0])
    rows = np.array([[x, 0, x > 0] for x in np.linspace(-9, 9, 100)], float)
    rows[-1, 2] = 0
    result = xlrnn.step(book(neuron([], D1=5, D2=0, D3=0)), **NEURON, **TABLE | {"cases": rows}, learning_rate=1e-6)
    assert result.accuracy == pytest.approx(0.99)


@pytest.mark.parametrize("first", ["1,,0", "1,O,0"])
def test_a_flawed_first_case_in_a_file_is_not_taken_for_a_heading(book, tmp_path, first):
    (cases := tmp_path / "cases.csv").write_text(f"{first}\n0,1,1\n1,1,0\n")
    with pytest.raises(BadInput, match="must hold only numbers"):
        xlrnn.step(book(neuron([])), **NEURON, **TABLE | {"cases": cases})


def test_one_case_alone_is_said_to_be_so(book):
    assert "of the one case on the sheet" in str(xlrnn.train(book(neuron(ROWS)), **NEURON))


def test_one_case_is_known_though_its_formula_repeats_a_sum(book):
    softsign = "=0.5+(D1*B1+D2*B2+D3)/(2+2*ABS(D1*B1+D2*B2+D3))"
    assert "of the one case on the sheet" in str(xlrnn.train(book(neuron(ROWS, E1=softsign)), **NEURON))


@pytest.mark.parametrize("case", [0, 9])
def test_an_empty_answer_is_named(book, either_way, case):
    rows = [row[:2] if number == case else row for number, row in enumerate(ROWS)]
    with pytest.raises(BadInput, match=f"Data!C{case + 2}: the answer .* is empty"):
        xlrnn.step(book(neuron(rows)), **NEURON, **TABLE)


def test_a_column_of_marks_may_leave_out_its_zeros(book):
    result = xlrnn.step(book(neuron([[x, y, side or None] for x, y, side in ROWS])), **NEURON, **TABLE)
    assert (result.loss, result.accuracy) == scores(result, ROWS)


def test_an_empty_answer_that_the_formulas_pass_over_is_allowed(book):
    sheets = neuron([*ROWS[:29], [1, 1]], E2='=IF(B3="",0,(E1-B3)^2)')
    result = xlrnn.step(book(sheets), weights="Net!D1:D3", loss="Net!E2", **TABLE)
    assert result.loss == pytest.approx(scores(result, ROWS[:29]).expected[0] * 29 / 30)


def test_the_empty_rows_of_a_file_are_skipped(book, tmp_path):
    lines = [",".join(map(str, row)) for row in ROWS]
    (tmp_path / "cases.csv").write_text("\r\n".join([*lines[:9], ",,", *lines[9:], ",,", ""]), newline="")
    result = xlrnn.step(book(neuron([])), **NEURON, **TABLE | {"cases": tmp_path / "cases.csv"})
    assert (result.loss, result.accuracy) == scores(result, ROWS)


def test_scores_confirmed_on_a_sample_say_so(book, monkeypatch):
    path = book(neuron(ROWS))
    assert "checked again" not in str(xlrnn.step(path, **NEURON, **TABLE))
    monkeypatch.setattr(compiling, "_SMALL_TABLE", 0)
    monkeypatch.setattr(compiling, "_CONFIRMING", 0)
    assert "only 24 of them were checked again" in str(xlrnn.train(path, **NEURON, **TABLE))


def test_check_shows_a_case_with_negative_inputs(book):
    rows = [[abs(x), abs(y), 1] for x, y, _ in ROWS[:9]] + [[0.5, -1.5, 1]]
    path = book(neuron(rows, E2="=-B3*LN(E1)-(1-B3)*LN(1-E1)", F2="=D2-0.5*(E1-B3)*ABS(B2)"))
    result = xlrnn.check(path, weights="Net!D1:D3", loss="Net!E2", pastes=[("Net!F1:F3", "Net!D1:D3")], **TABLE)
    assert [str(finding.cells[0]) for finding in result.findings] == ["Net!F2"]


def test_check_does_not_pick_a_case_of_zeros(book):
    picked = {f"B{place}": f"=INDEX(Data!A2:C5,A1,{place})" for place in (1, 2, 3)} | {"A1": 1}
    wrong = {"E2": "=-B3*LN(E1)-(1-B3)*LN(1-E1)", "F2": "=D2+0.5*(E1-B3)*B2"}
    path = book(neuron([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 1]], **picked, **wrong))
    roles = {"weights": "Net!D1:D3", "loss": "Net!E2", "pastes": [("Net!F1:F3", "Net!D1:D3")]}
    result = xlrnn.check(path, **roles, cases="1..4", into="Net!A1")
    assert [str(finding.cells[0]) for finding in result.findings] == ["Net!F2"]
    assert [str(finding.cells[0]) for finding in xlrnn.check(path, **roles).findings] == ["Net!F2"]


def test_the_empty_row_under_a_looked_up_picture_is_no_slip(book):
    picture = {f"{c}{row}": f"=OFFSET(Data!{c}{row},0,$A$1)" for c in "HI" for row in (1, 2, 3, 4)}
    sheets = neuron(ROWS, A1=0, H6="=OFFSET(Data!H6,0,$A$1)", B1="=SUM(H1:I4)+1", B3="=H6", **picture)
    sheets["Data"] |= dict.fromkeys([*picture, "H5", "H6"], 1)
    assert "pattern" not in [finding.kind for finding in xlrnn.check(book(sheets), **NEURON).findings]
