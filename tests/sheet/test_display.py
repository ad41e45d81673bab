"""The status cell, the curve, the test cells and the learning rate."""

import numpy as np
import pytest

import xlrnn
from tests.support.sheets import LINE, XOR, book, line, xor
from tests.support.workbooks import area, cell
from xlrnn.book.files.reader import read_workbook
from xlrnn.sheet.result import scores_in_words

SHOWN = {"xlrnn_weights": "S!$H$1:$J$3", "xlrnn_loss": "S!$L$1", "xlrnn_accuracy": "S!$L$2"}
SHOWN |= {"xlrnn_status": "S!$N$1", "xlrnn_curve": "S!$P$1:$T$400"}


def curve_in(path):
    rows = np.reshape([*map(read_workbook(path).value, area("S!P1:T400").cells())], (-1, 5)).tolist()
    return [row for row in rows if row[0] is not None]


@pytest.mark.parametrize("address", ["N1", "Q7"])
def test_a_formula_is_never_overwritten(tmp_path, address):
    result = xlrnn.train(book(tmp_path, xor(**{address: "=1+1"}), SHOWN))
    assert read_workbook(result.output).formula(cell(f"S!{address}")).text == "1+1"
    assert result.reached and "holds a formula" in result.notes[0]


def test_a_second_train_keeps_the_curve_and_randomize_clears_it(tmp_path):
    first = xlrnn.train(book(tmp_path, xor(), SHOWN))
    second = xlrnn.train(first.output)
    drawn = curve_in(first.output)
    assert len(drawn) > 2
    assert curve_in(second.output)[: len(drawn)] == drawn
    assert len(curve_in(xlrnn.randomize(second.output).output)) == 1


def test_the_curve_of_a_restart_counts_from_its_own_start(tmp_path):
    """The sheet's own weights are saturated, so that their turn is lost."""
    stuck = {f"{column}{row}": 200.0 + row for column in "HIJ" for row in (1, 2, 3)}
    result = xlrnn.train(book(tmp_path, xor(**stuck), SHOWN))
    drawn = curve_in(result.output)
    assert result.reached and f"after {result.iterations:,} iterations" in str(result)
    assert drawn[0][0] == result.curve[0].iteration == 0 and drawn[0][1] != result.before.loss
    assert 0 < drawn[-1][0] < result.iterations and drawn[-1][1:3] == pytest.approx([result.loss, 1])


@pytest.mark.parametrize(("share", "shown"), [(59_999 / 60_000, "99.99%"), (1 - 1e-15, "100%"), (17 / 18, "94.44%")])
def test_nearly_all_right_is_not_rounded_up_to_100_percent(share, shown):
    assert scores_in_words(None, share, goal=1) == f"accuracy {shown}"


def with_test_rows(seed):
    """Rows 11 to 14 hold noisy copies of the cases. M1 and M2 score them."""
    cells = xor(M1="=SUM(E11:E14)", M2='=COUNTIF(G11:G14,"○")/4')
    for row, noise in enumerate(np.random.default_rng(seed).normal(0, 0.1, 4).tolist(), 1):
        for column in "DEFG":
            text = cells[f"{column}{row}"]
            for read in "ABCDF":
                text = text.replace(f"{read}{row}", f"{read}{row + 10}")
            cells[f"{column}{row + 10}"] = text
        cells |= {f"{column}{row + 10}": cells[f"{column}{row}"] + noise * (column != "C") for column in "ABC"}
    return cells


def test_test_cells_are_drawn_and_reported_and_never_steer(tmp_path):
    names = SHOWN | {"xlrnn_test_loss": "S!$M$1", "xlrnn_test_accuracy": "S!$M$2"}
    first, other = (xlrnn.train(book(tmp_path, with_test_rows(seed), names)) for seed in (0, 1))
    assert first.weights == other.weights
    assert first.test_loss != other.test_loss
    trained, drawn = read_workbook(first.output), curve_in(first.output)
    assert [first.test_loss, first.test_accuracy] == [trained.value(cell("S!M1")), trained.value(cell("S!M2"))]
    assert drawn[-1][3:] == pytest.approx([first.test_loss, first.test_accuracy])
    assert len({row[3] for row in drawn}) > 2 and all(None not in row for row in drawn)
    assert "test accuracy" in trained.value(cell("S!N1"))


def test_a_test_cell_that_the_weights_do_not_reach_is_refused(tmp_path):
    with pytest.raises(xlrnn.BadInput, match="S!A1: the test loss does not depend on the weights"):
        xlrnn.train(book(tmp_path, xor()), **XOR, test_loss="A1")


def test_step_and_descent_use_the_labelled_rate_and_say_so(tmp_path):
    path = book(tmp_path, line(G1="学習率", H1=0.01))
    stepped = xlrnn.step(path, **LINE)
    descended = xlrnn.train(path, **LINE, optimizer="descent", max_iterations=1)
    for result in stepped, descended:
        assert list(result.weights.values()) == pytest.approx([1.9, 0.5])
        assert result.learning_rate == 0.01
        assert "Learning rate 0.01, from S!H1." in str(result)
    assert "found by trying" in str(xlrnn.step(book(tmp_path, line()), **LINE))


def test_weight_decay_in_a_step(tmp_path):
    result = xlrnn.step(book(tmp_path, line(D1=2, D2=-1)), **LINE, learning_rate=0.01, weight_decay=10)
    assert list(result.weights.values()) == pytest.approx([1.8, -0.9])
