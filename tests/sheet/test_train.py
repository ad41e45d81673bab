import itertools

import numpy as np
import pytest

import xlrnn
from tests.support import hand_built
from tests.support.calc import opened_copy, recalculated
from tests.support.sheets import LINE, XOR, book, line, stepped, without_a_hidden_layer, xor
from tests.support.workbooks import cell, make_workbook, parts, rewrite
from xlrnn.book.files.reader import read_workbook
from xlrnn.examples import EXAMPLES, manager
from xlrnn.messages import speaking
from xlrnn.optimize.settings import OPTIMIZERS


def test_the_article_reaches_100_percent_and_calc_agrees(tmp_path):
    EXAMPLES["manager"](path := tmp_path / "manager.xlsm", "ja")
    result = xlrnn.train(path)
    assert (result.reached, result.reason, result.output.name) == (True, "reached", "manager.trained.xlsm")
    by_calc = recalculated(result.output)
    assert by_calc.value(result.accuracy_cell) == result.accuracy == 1
    assert by_calc.value(result.loss_cell) == pytest.approx(result.loss)
    assert xlrnn.train(path).weights == result.weights != xlrnn.train(path, seed=1).weights


@pytest.mark.parametrize("table", [3, 5, 12])
def test_answers_that_fewer_than_one_start_in_a_hundred_can_fit(tmp_path, table):
    manager.build(path := tmp_path / "hard.xlsx", answers=np.random.default_rng(table).integers(0, 3, 18).tolist())
    assert xlrnn.train(path).accuracy == 1


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimizer_learns(tmp_path, optimizer):
    assert xlrnn.train(book(tmp_path, xor()), **XOR, optimizer=optimizer, fresh=True, restarts=8).reached


def test_mini_batches(tmp_path):
    network = hand_built.dense(200, inputs=4, units=4)
    path = make_workbook(tmp_path / "dense.xlsx", network.sheets)
    result = xlrnn.train(
        path, weights=network.weights, loss="W!A1", optimizer="adam", batch_size=16, max_iterations=900
    )
    assert (result.reason, result.iterations, result.reached) == ("max_iterations", 900, False)
    assert result.loss < 0.01


@pytest.mark.parametrize(
    ("formula", "goal"),
    [
        ('=COUNTIF(G1:G4,"○")/COUNTA(G1:G4)', 1),
        ('=100*COUNTIF(G1:G4,"○")/4', 100),
        ('=ROUND(COUNTIF(G1:G4,"○")/4*100,1)', 100),
        ('=COUNTIF(G1:G4,"○")', 4),
        ('=COUNTIF(G1:G4,"×")', 0),
        ('=1-COUNTIF(G1:G4,"×")/4', 1),
        ("=SUMPRODUCT(--(F1:F4<>C1:C4))/4", 0),
        ("=SUMPRODUCT(ABS(F1:F4-C1:C4))", 0),
        ("=SUMXMY2(F1:F4,C1:C4)", 0),
        ("=SUMPRODUCT(--(ABS(D1:D4-C1:C4)<0.1))", 4),
        ("=SUMPRODUCT(--(ROUND(D1:D4,0)=C1:C4))", 4),
        ("=(COUNTIFS(F1:F4,1,C1:C4,1)+COUNTIFS(F1:F4,0,C1:C4,0))/4", 1),
        ("=COUNTIFS(F1:F4,0,C1:C4,1)+COUNTIFS(F1:F4,1,C1:C4,0)", 0),
        ("=2*COUNTIFS(F1:F4,1,C1:C4,1)/(2*COUNTIFS(F1:F4,1,C1:C4,1)+SUMXMY2(F1:F4,C1:C4))", 1),
        ('=SUMPRODUCT(--(LOOKUP(D1:D4,{0,0.5},{"a","b"})<>LOOKUP(C1:C4,{0,1},{"a","b"})))', 0),
        ("{=AND(F1:F4=C1:C4)}", 1),
    ],
)
@pytest.mark.parametrize("loss", ["L1", None])
def test_the_goal_is_read_from_the_formulas(tmp_path, formula, goal, loss):
    result = xlrnn.train(book(tmp_path, xor(L2=formula)), **XOR | {"loss": loss})
    assert (result.reached, result.goal, result.accuracy) == (True, goal, goal)
    assert [read_workbook(result.output).value(cell(f"S!G{row}")) for row in range(1, 5)] == ["○"] * 4


def test_the_goal_of_a_count_of_zero_differences(tmp_path):
    differences = {f"M{row}": f"=C{row}-F{row}" for row in range(1, 5)}
    assert xlrnn.train(book(tmp_path, xor(L2="=COUNTIF(M1:M4,0)", **differences)), **XOR | {"loss": None}).accuracy == 4


RIGHT = "SUMPRODUCT(F1:F4*C1:C4+(1-F1:F4)*(1-C1:C4))"


@pytest.mark.parametrize(("formula", "goal"), [(f"={RIGHT}", 4), (f"=4-({RIGHT})", 0)])
def test_otherwise_from_a_trial_or_the_label_or_the_user(tmp_path, formula, goal):
    path, alone = book(tmp_path, xor(L2=formula)), XOR | {"loss": None}
    assert xlrnn.train(path, **XOR).accuracy == goal
    with pytest.raises(xlrnn.BadInput, match=r"S!L2: it is unclear.*goal"):
        xlrnn.train(path, **alone)
    assert xlrnn.train(path, **alone, goal=goal).accuracy == goal
    assert xlrnn.train(book(tmp_path, xor(L2=formula, K2="正解数" if goal else "Wrong")), **alone).accuracy == goal


def test_one_error_is_not_shown_as_100_percent(tmp_path):
    """The last case contradicts the first, so one of them stays wrong."""
    result = xlrnn.train(book(tmp_path, xor(A4=0, B4=0, C4=1, L2='=COUNTIF(G1:G4,"×")')), **XOR, goal=1)
    assert (result.reached, result.accuracy) == (True, 1)
    assert "accuracy 1 (goal 1)" in str(result)


def test_a_percentage_is_not_mistaken_for_a_share(tmp_path):
    result = xlrnn.train(book(tmp_path, xor(L2='=25*COUNTIF(G1:G4,"○")')), **XOR, max_iterations=0, restarts=1)
    assert (result.accuracy, result.reached) == (50, False)
    assert xlrnn.train(book(tmp_path, xor(L2='=25*COUNTIF(G1:G4,"○")')), **XOR, goal=1).accuracy == 100
    with pytest.raises(xlrnn.BadInput, match="would be met at once"):
        xlrnn.train(book(tmp_path, xor(L2='=COUNTIF(G1:G4,"×")/4')), **XOR, goal=1)


@pytest.mark.parametrize("neuron", ["IF({}>{},1,0)", "SIGN({}-{})", "ROUND({}-{},0)^2", "({}>={})*1", "GESTEP({},{})"])
@pytest.mark.parametrize("score", [{"accuracy": "S!Z1"}, {"loss": "S!Z2"}])
def test_neurons_with_no_slope_learn_from_zeros(tmp_path, neuron, score):
    result = xlrnn.train(make_workbook(tmp_path / "steps.xlsx", stepped(neuron)), weights="W!A1:G7", **score)
    assert read_workbook(result.output).value(cell("S!Z1")) == 1


def test_the_digit_exercise_learns_from_zeros(tmp_path):
    EXAMPLES["digits"](path := tmp_path / "digits.xlsx", "en")
    result = xlrnn.train(path)
    assert len(result.weights) > 250
    assert recalculated(result.output).value(result.accuracy_cell) == 1


def test_25000_weights(tmp_path):
    network = hand_built.dense(40, inputs=500, units=50)
    result = xlrnn.train(make_workbook(tmp_path / "wide.xlsx", network.sheets), weights=network.weights, loss="W!A1")
    assert (len(result.weights), result.reason) == (25_101, "converged")
    assert result.loss < 1e-9


def test_an_impossible_goal_names_the_cases_still_wrong(tmp_path):
    result = xlrnn.train(book(tmp_path, xor(A4=0, B4=0, C4=1)), **XOR, max_iterations=500)
    assert (result.reached, result.accuracy) == (False, 0.75)
    assert result.wrong_cases in ([cell("S!G1")], [cell("S!G4")])
    assert f"1 still wrong: {result.wrong_cases[0]}" in str(result)


def test_the_sheet_is_never_left_worse(tmp_path):
    result = xlrnn.train(
        book(tmp_path, line(D1=2, D2=-0.9)), **LINE, optimizer="descent", learning_rate=9, max_iterations=50
    )
    assert list(result.weights.values()) == [2, -0.9]


def test_incomes_beside_ages_from_a_start_that_overflows(tmp_path):
    random, cells = np.random.default_rng(0), {"F1": 1, "F2": 1, "F3": 1, "G1": "=SUM(E1:E200)"}
    x = np.column_stack([random.normal(5e6, 1e6, 200), random.normal(40, 10, 200), np.ones(200)])
    y = random.random(200) < 1 / (1 + np.exp(-x @ [1e-6, -0.1, -1]))
    for row, (income, age, _) in enumerate(x.tolist(), 1):
        cells |= {f"A{row}": income, f"B{row}": age, f"C{row}": int(y[row - 1])}
        cells[f"D{row}"] = f"=EXP(A{row}*$F$1+B{row}*$F$2+$F$3)"
        cells[f"E{row}"] = f"=C{row}*LN(D{row}/(1+D{row}))+(1-C{row})*LN(1-D{row}/(1+D{row}))"
    found = np.array(
        list(xlrnn.train(book(tmp_path, cells), weights="F1:F3", loss="G1", maximize=True).weights.values())
    )
    slope = (y - 1 / (1 + np.exp(-x @ found))) @ x
    np.testing.assert_allclose(slope / x.mean(axis=0), 0, atol=1e-5)


YEARS = np.arange(1990.0, 2025.0)


@pytest.mark.parametrize(
    ("formula", "truth", "targets"),
    [
        ("=$F$1/(1+EXP(-$F$2*(A#-$F$3)))", [5e6, 0.3, 2008], 5e6 / (1 + np.exp(-0.3 * (YEARS - 2008)))),
        (
            "=$F$1*EXP(-(((A#-$F$3)/10)^2))+$F$2",
            [2e-4, 1e-5, 2001],
            2e-4 * np.exp(-(((YEARS - 2001) / 10) ** 2)) + 1e-5,
        ),
    ],
)
def test_curves_over_years_in_any_unit(tmp_path, formula, truth, targets):
    cells = {"F1": 0, "F2": 0, "F3": 0, "G1": "=SUMXMY2(B:B,C:C)"}
    for row, (year, target) in enumerate(zip(YEARS.tolist(), targets.tolist(), strict=True), 1):
        cells |= {f"A{row}": year, f"B{row}": target, f"C{row}": formula.replace("#", str(row))}
    assert list(xlrnn.train(book(tmp_path, cells), weights="F1:F3", loss="G1").weights.values()) == pytest.approx(
        truth, 1e-4
    )


@pytest.mark.parametrize(
    ("formula", "total", "expected"),
    [
        ("=-LN(NORM.DIST(A#*2500,$F$1,$F$2,FALSE))", "=SUM(B:B)", [YEARS.mean() * 2500, YEARS.std() * 2500]),
        ("=ROUND((A#-1989)*$F$1+$F$2,-3)-(A#*20000-39000000)", "=SUMSQ(B:B)", [20000, 780000]),
        ("=50*$F$2/(1+(10^(A#/6-342)/$F$1)^2)-100/(1+(10^(A#/6-342)/1E-7)^2)", "=SUMSQ(B:B)", [1e-7, 2]),
    ],
    ids=["a spread in millions", "rounded to thousands", "a dose in nanomoles"],
)
def test_parameters_whose_units_are_hard_to_guess(tmp_path, formula, total, expected):
    cells = {"F1": 1, "F2": 1, "G1": total}
    for row, year in enumerate(YEARS.tolist(), 1):
        cells |= {f"A{row}": year, f"B{row}": formula.replace("#", str(row))}
    found = xlrnn.train(book(tmp_path, cells), weights="F1:F2", loss="G1").weights.values()
    assert np.abs(list(found)) == pytest.approx(expected, rel=0.01)


def test_cluster_centres_far_from_zero(tmp_path):
    cells = {"F1": 0, "F2": 0, "F3": 0, "G1": "=SUM(B:B)"}
    for row, place in enumerate([129, 131, 135, 137, 140, 142], 1):
        cells |= {f"A{row}": place, f"B{row}": f"=MIN((A{row}-$F$1)^2,(A{row}-$F$2)^2,(A{row}-$F$3)^2)"}
    found = xlrnn.train(book(tmp_path, cells), weights="F1:F3", loss="G1").weights.values()
    assert sorted(found) == pytest.approx([130, 136, 141])


def test_thresholds_on_incomes_and_years(tmp_path):
    random, cells = np.random.default_rng(0), {"F1": 0, "F2": 0, "G1": "=SUMPRODUCT(--(C1:C40=D1:D40))"}
    for row, (income, year) in enumerate(random.uniform([2e6, 1950], [9e6, 2005], (40, 2)).tolist(), 1):
        cells |= {f"A{row}": income, f"B{row}": year, f"C{row}": "承認" if income > 4.5e6 and year < 1985 else "否認"}
        cells[f"D{row}"] = f'=IF(AND(A{row}>$F$1,B{row}<$F$2),"承認","否認")'
    assert xlrnn.train(book(tmp_path, cells), weights="F1:F2", accuracy="G1").accuracy == 40


def test_a_hidden_layer_on_years_and_prices(tmp_path):
    cells = {"G1": "=SQRT(SUMXMY2(B:B,E:E)/35)"}
    for row, year in enumerate(YEARS.tolist(), 1):
        cells |= {f"A{row}": year, f"B{row}": 3e7 + 8e6 * np.tanh((year - 2000) / 2) - 9e6 * np.tanh((year - 2015) / 3)}
        cells |= {f"C{row}": f"=TANH(A{row}*$F$1+$F$2)", f"D{row}": f"=TANH(A{row}*$F$3-$F$4)"}
        cells[f"E{row}"] = f"=C{row}*$F$5+D{row}*$F$6+$F$7"
    assert xlrnn.train(book(tmp_path, cells), weights="F1:F7", loss="G1").loss < 1


def test_iferror_is_not_used_to_hide_a_bad_answer(tmp_path):
    result = xlrnn.train(book(tmp_path, {"A1": 1, "B1": "=IFERROR(5+(LN(A1)-1)^2,0)"}), weights="A1", loss="B1")
    assert result.loss == pytest.approx(5)


def test_test_rows_beside_the_model_do_not_overflow(tmp_path):
    cells = {"A1": 0, "B1": "=1/(1+EXP(A1))", "C1": "=EXP(A1*100)"}
    result = xlrnn.train(book(tmp_path, cells), weights="A1", loss="B1")
    assert type(read_workbook(result.output).value(cell("S!C1"))) is float
    assert result.loss < 0.001


@pytest.mark.parametrize("start", [{"D1": "=RAND()-0.5", "D2": "=G1*0.1", "G1": "=RAND()"}, {"D1": None, "D2": "0.5"}])
def test_random_blank_and_text_starting_weights(tmp_path, start):
    result = xlrnn.train(path := book(tmp_path, line(**start)), **LINE)
    trained = read_workbook(result.output)
    assert [trained.value(cell("S!D1")), trained.value(cell("S!D2"))] == pytest.approx([2, -1])
    assert not trained.formula(cell("S!D1"))
    restored = read_workbook(xlrnn.undo(result.output).output)
    assert restored.formula(cell("S!D2")) == read_workbook(path).formula(cell("S!D2"))


def test_labels_and_unused_weights_are_left_alone(tmp_path):
    result = xlrnn.train(book(tmp_path, line(D3="bias", D4=7)), weights="D1:D5", loss="E1")
    assert list(result.weights) == [cell("S!D1"), cell("S!D2")]
    assert "S!D4" in result.notes[0]


@pytest.mark.parametrize(
    ("changes", "roles", "message"),
    [
        ({"C3": "=MyMacro(D1)"}, {}, "S!C3: xlrnn does not know the function MYMACRO"),
        ({"C3": "=D1+E1"}, {}, "S!(C3|E1): it is a circular reference"),
        ({"A2": "=1/0"}, {}, "S!A2: the cell gives #DIV/0! whatever the weights are, and passes it on to the loss"),
        ({"A2": "two"}, {}, "S!A2: the cell holds the text 'two', so C2 gives #VALUE!"),
        ({"C3": "=LN(-1-D1^2)"}, {}, "S!C3: the cell gives an error value"),
        ({"F1": "=IF(1/(C1-C1)>0,1,0)"}, {"accuracy": "F1", "goal": 1}, "S!F1: the cell gives an error"),
        ({"E1": "=SUM(A1:A5)"}, {}, "S!E1: the loss does not depend on the weights"),
        ({}, {"loss": "H9"}, "S!H9: the loss is empty"),
        ({}, {"weights": "C1:D2"}, "S!C1: this weight holds a formula of the model's own"),
        ({"D1": "=RAND()", "D2": "=RAND()"}, {"weights": "C1:C5"}, "S!C1: this weight holds a formula"),
        ({}, {"maximize": True}, "S!E1: the loss can be made better without limit"),
        ({"E1": "=-LN(1+D1^2)+(D2-1)^2"}, {}, "S!E1: the loss can be made better without limit"),
        ({"E1": "=LN(EXP(D1)/(EXP(D1)+EXP(D2)))"}, {}, "S!E1: the loss can be made better without limit"),
        ({"F1": "=IF(C1>0,1,0)"}, {"accuracy": "F1", "goal": 100}, "S!F1: the accuracy runs from 0 to 1"),
    ],
)
def test_bad_input_names_the_cell_and_writes_nothing(tmp_path, changes, roles, message):
    with pytest.raises(xlrnn.BadInput, match=f"^{message}"):
        xlrnn.train(book(tmp_path, line(**changes)), **LINE | roles)
    assert [path.name for path in tmp_path.iterdir()] == ["book.xlsx"]


def test_a_sheet_that_disagrees_with_its_saved_values_is_refused(tmp_path):
    with opened_copy(book(tmp_path, line(D1=111))) as opened:
        opened.impl.save_copy(path := tmp_path / "saved.xlsx")
    assert xlrnn.train(path, **LINE).reached
    rewrite(path, {name: xml.replace(b"<v>333</v>", b"<v>334</v>") for name, xml in parts(path).items()})
    with pytest.raises(xlrnn.BadInput, match="S!C3: the workbook shows 334 here, but xlrnn computes 333"):
        xlrnn.train(path, **LINE)


def test_empty_weights_that_make_the_saved_sheet_show_errors(tmp_path):
    with opened_copy(book(tmp_path, line(D1=None, D2=None, E1="=SUMXMY2(B1:B5,C1:C5)/COUNT(D1:D2)"))) as opened:
        opened.impl.save_copy(path := tmp_path / "saved.xlsx")
    assert list(xlrnn.train(path, **LINE).weights.values()) == pytest.approx([2, -1])


def test_progress_and_stop(tmp_path):
    seen, polls = [], itertools.count()
    path = book(tmp_path, without_a_hidden_layer())
    result = xlrnn.train(path, **XOR, progress=seen.append, stop=lambda: next(polls) == 2, time_limit=60)
    assert result.reason == "stopped"
    assert seen[0].iteration < seen[-1].iteration == result.iterations
    assert seen[-1].weights.tolist() == list(result.weights.values())


def test_a_step_is_plain_descent_and_randomize_starts_afresh(tmp_path):
    path = book(tmp_path, line())
    assert list(xlrnn.step(path, **LINE, learning_rate=0.01).weights.values()) == pytest.approx([1.9, 0.5])
    assert xlrnn.step(path, **LINE).loss < 165
    first, again, other = (xlrnn.randomize(path, **LINE, seed=seed).weights for seed in (1, 1, None))
    assert first == again != other


def test_numpy_scalars_are_numbers(tmp_path):
    path = book(tmp_path, xor())
    assert xlrnn.train(path, **XOR, goal=np.float32(1), seed=np.int64(3), time_limit=np.float32(50)).reached
    assert xlrnn.step(path, **XOR, learning_rate=np.float32(0.5)).iterations == 1
    assert xlrnn.randomize(path, **XOR, seed=np.int8(1)).weights == xlrnn.randomize(path, **XOR, seed=1).weights


def test_a_result_keeps_its_language(tmp_path):
    assert str(xlrnn.train(book(tmp_path, xor()), **XOR, lang="ja")).startswith("正解率が目標に到達しました")


@pytest.mark.parametrize(
    ("door", "next_step"),
    [
        ("buttons", "Press Set up"),
        ("command line", "Press Set up, or give --weights and --loss. xlrnn setup shows a guess at them"),
    ],
)
def test_the_next_step_suits_the_door(tmp_path, door, next_step):
    with speaking(door=door), pytest.raises(xlrnn.BadInput) as complaint:
        xlrnn.train(book(tmp_path, line()))
    assert complaint.value.next_step == next_step
