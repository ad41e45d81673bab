"""New rows are read in the units of the training rows, however they are written."""

import pytest

import xlrnn
from xlrnn.errors import BadInput


def csv(path, heading, cells):
    path.write_text("\n".join([heading, *cells]), encoding="utf-8")
    return path


def training(tmp_path, spelt):
    return csv(tmp_path / "old.csv", "amount,y", [f"{spelt(n * 7 % 41 + 1)},{n * 7 % 41 * 2.5}" for n in range(80)])


@pytest.mark.parametrize(
    ("spelt", "number", "alike"),
    [
        (lambda n: f"{n // 12}時間{n % 12 * 5}分", "120", ["2時間", "2時間0分", "120分", "2h"]),
        (lambda n: f"{n}kg", "0.5", ["500g", "0.5kg", "0.5 KG"]),
        (lambda n: f"{n}万円", "12", ["12万円", "120000円", "120千円"]),
        (lambda n: f"{n + 6}秒{n % 10}", "62.3", ["1分2秒3", "62秒3", "1:02.3"]),
    ],
)
def test_a_stored_model_converts_each_new_row(tmp_path, spelt, number, alike):
    book = xlrnn.fit(training(tmp_path, spelt), target="y", task="numbers").output

    def answer(cell):
        return xlrnn.predict(book, csv(tmp_path / "new.csv", "amount,note", [f"{cell},a"])).predictions

    assert [answer(cell) for cell in alike] == [pytest.approx(answer(number))] * len(alike)
    assert answer("2") != pytest.approx(answer(number))
    with pytest.raises(BadInput, match='"3 bags" is not a number'):
        answer("3 bags")


def test_a_test_table_is_read_in_the_training_rows_unit(tmp_path):
    old = training(tmp_path, lambda n: f"{n}kg")

    def error(spelt):
        test = csv(tmp_path / "test.csv", "amount,y", [f"{spelt(n)},{(n - 1) * 2.5}" for n in range(2, 12)])
        return xlrnn.fit(old, target="y", task="numbers", test=test).test_rmse

    assert error(lambda n: f"{n * 1000}g") == pytest.approx(error(lambda n: f"{n}kg"))
