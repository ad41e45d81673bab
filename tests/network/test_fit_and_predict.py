"""fit, predict and forecast through their doors."""

import csv
import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import xlrnn
from tests.support import tables
from tests.support.calc import recalculated
from tests.support.workbooks import area, parts, rewrite
from xlrnn.book.files.reader import read_workbook
from xlrnn.formula.snapshot import CellError
from xlrnn.network.export.stored_model import read_predictor
from xlrnn.network.table_io import read_table
from xlrnn.network.tables.cases import gather
from xlrnn.ui.cli.main import main

FIXTURE = Path(__file__).parents[1] / "fixtures" / "model-1.xlsx"
QUICK = {"cell": "gru", "hidden": 4}


def run(capsys, *arguments):
    status = main([*map(str, arguments), "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_fit_then_predict_on_the_command_line(tmp_path, capsys):
    train = tables.write_csv(tmp_path / "train.csv", tables.slopes())
    rows = tables.slopes(10, seed=5)
    test = tables.write_csv(tmp_path / "test.csv", [row[::-1] for row in rows])
    model, answers = tmp_path / "model.xlsx", tmp_path / "answers.csv"
    status, result = run(capsys, "fit", train, "--target", "SHAPE", "--test", test, "--hidden", 4, "--output", model)
    assert (status, result["test_accuracy"], result["baseline"], result["test_count"]) == (0, 1, 0.5, 10)

    new = tables.write_csv(tmp_path / "new.csv", [row[:-1] for row in rows])
    status, result = run(capsys, "predict", model, new, "--output", answers)
    assert (status, result["predictions"]) == (0, [row[-1] for row in rows[1:]])
    written = list(csv.reader(answers.read_text("utf-8-sig").splitlines()))
    assert [row[6] for row in written[:3]] == ["Predicted shape", "rising", "'=falling"]

    sheet = read_workbook(xlrnn.predict(model, new).output).sheets["Predictions"]
    assert "=falling" in sheet.values.values() and not sheet.formulas


def test_a_rule_table_is_learned_and_called_memorised(tmp_path):
    result = xlrnn.fit(tables.write_csv(tmp_path / "rules.csv", tables.rule_table()))
    assert (result.train_accuracy, result.test_accuracy, result.verdict) == (1, None, "memorised")
    assert "Memorised" in str(result) and "Memorised" in read_workbook(result.output).value(area("Summary!B4").first)


def test_unrelated_columns_get_a_small_perceptron_that_works_in_calc(tmp_path):
    result = xlrnn.fit(tables.write_csv(tmp_path / "flats.csv", tables.flats()))
    assert (result.formulas, next(iter(result.importance))) == ("unrolled", "rent") and "perceptron" in result.network
    assert result.test_accuracy >= 0.9 and result.linear_baseline >= 0.9 and "Balanced accuracy" in str(result)
    assert result.balanced_accuracy == pytest.approx((result.recall["yes"] + result.recall["no"]) / 2)
    assert recalculated(result.output).value(area("Summary!B7").first) == pytest.approx(result.test_accuracy)
    assert xlrnn.check(result.output).findings == []


@pytest.mark.parametrize("anywhere", [False, True])
def test_numbered_columns_are_steps_if_that_validates_better(anywhere):
    random = np.random.default_rng(0)
    values, answers = random.normal(size=(160, 20)), np.arange(160) % 2
    values[np.arange(160), random.integers(20, size=160) if anywhere else 7] += 5 * answers
    result = xlrnn.fit(values, target=answers, hidden=4)
    assert result.layout.startswith("a row per sequence" if anywhere else "separate columns")
    assert result.test_accuracy > 0.9


@pytest.mark.parametrize("running", [False, True])
def test_rows_under_one_id_are_steps_only_if_a_memory_helps(running):
    random = np.random.default_rng(0)
    counts, prices = random.integers(1, 6, (40, 4)), random.uniform(1, 9, (40, 4))
    amounts = (counts * prices).cumsum(axis=1) if running else counts * prices
    table = {"Order ID": np.arange(160) // 4, "count": counts.ravel(), "price": prices.ravel(), "due": amounts.ravel()}
    result = xlrnn.fit(table, hidden=4)
    assert result.layout.startswith("a row per step, grouped by Order ID" if running else "separate columns")
    assert ("Not used as input: Order ID." in result.notes) != running


def test_one_new_case_in_any_shape_and_true_or_false_answers():
    import pandas

    frame = pandas.DataFrame(np.random.default_rng(0).uniform(1, 9, (40, 2)), columns=["width", "height"])
    named, bare = (xlrnn.fit(data, target=frame.width > frame.height, hidden=2) for data in (frame, frame.values))
    case = {"height": 8, "width": 2}
    for fitted, new in ((named, case), (named, [case]), (named, pandas.Series(case)), (bare, [2, 8])):
        (answer,) = xlrnn.predict(fitted, new).predictions
        assert answer is False


def test_a_series_keeps_its_years_or_weeks():
    import pandas

    weeks = pandas.period_range("2024-01-01", periods=10, freq="W")
    for index, following in ((range(2010, 2020), "2020"), (weeks, "2024-03-11")):
        assert xlrnn.forecast(pandas.Series(np.arange(10) ** 2, index), horizon=1).series[0].times == [following]


def test_data_in_memory_needs_no_file(tmp_path, monkeypatch):
    import pandas

    monkeypatch.chdir(tmp_path)
    headings, *rows = tables.flats()
    frame = pandas.DataFrame(rows, columns=headings).convert_dtypes()
    frame.loc[3, "rooms"] = None
    fitted = xlrnn.fit(frame, target="taken")
    new = xlrnn.predict(fitted, frame.drop(columns="taken")[::-1])
    assert np.mean(new.predictions[::-1] == frame["taken"]) > 0.9
    assert [share > 0.5 for share in new.probabilities["yes"]] == [answer == "yes" for answer in new.predictions]
    assert xlrnn.fit(frame.drop(columns="taken"), target=frame["taken"]).test_accuracy == fitted.test_accuracy
    assert (fitted.output, new.output, list(tmp_path.iterdir())) == (None, None, [])
    model = xlrnn.fit([headings, *rows], output="model.xlsx").output
    assert xlrnn.predict(model, {"rooms": [2, 2], "rent": [600, 2400], "town": ["Kobe"] * 2}).predictions == [
        "yes",
        "no",
    ]


def test_a_table_is_preferred_to_the_sheets_of_an_earlier_result():
    for name in ("sentences", "forecast"):
        assert read_table(Path(__file__).parents[2] / "workbook" / f"{name}.xlsx").title == "Data"


def test_a_name_taken_during_training_is_not_replaced(tmp_path):
    table, rival = tables.write_csv(tmp_path / "t.csv", tables.flats()), tmp_path / "t.model.xlsx"
    result = xlrnn.fit(table, progress=lambda _: rival.write_text("another run"))
    assert (result.output.name, rival.read_text()) == ("t.model-2.xlsx", "another run")


def test_noise_is_not_called_learned(tmp_path):
    random = np.random.default_rng(0)
    rows = [[*random.normal(size=3).tolist(), "rare" if at % 10 == 0 else "usual"] for at in range(100)]
    result = xlrnn.fit(tables.write_csv(tmp_path / "noise.csv", [["a1", "a2", "a3", "y"], *rows]), **QUICK)
    assert result.baseline == 0.9 and "no better than the baseline" in str(result)


def test_test_rows_do_not_shape_the_model(tmp_path):
    train = tables.write_csv(tmp_path / "train.csv", tables.slopes())
    tests = (tables.write_csv(tmp_path / "test.csv", tables.slopes(8, seed)) for seed in (1, 2))
    first, second = (read_workbook(xlrnn.fit(train, test=test, **QUICK).output) for test in tests)
    for sheet in ("Network", "Coding"):
        assert first.sheets[sheet].values == second.sheets[sheet].values


def test_numbers_at_every_step_are_predicted_in_the_tables_order(tmp_path):
    headings, *rows = tables.walks(40)
    result = xlrnn.fit(tables.write_csv(tmp_path / "walks.csv", [headings, *rows]), target="speed", **QUICK)
    assert result.test_rmse < result.baseline / 2
    new = xlrnn.predict(result.output, tables.write_csv(tmp_path / "new.csv", [headings, *rows[::-1]]))
    assert new.predictions == pytest.approx([row[2] for row in rows[::-1]], abs=0.7)


def test_a_network_is_kept_when_its_rows_do_not_fit_in_memory(tmp_path, monkeypatch):
    def run_out(*_):
        raise MemoryError

    monkeypatch.setattr("xlrnn.network.export.fit_book.RowsSheet", run_out)
    table = tables.write_csv(tmp_path / "t.csv", tables.slopes())
    result = xlrnn.fit(table, formulas="values", **QUICK)
    assert result.sheets == ["Network", "Coding"] and xlrnn.predict(result.output, table).accuracy == 1


def test_stop_still_gives_a_workbook(tmp_path):
    seen = []
    table = tables.write_csv(tmp_path / "t.csv", tables.slopes())
    result = xlrnn.fit(table, progress=seen.append, stop=lambda: bool(seen))
    assert "Stopped early" in str(result) and "%" in str(seen[0])
    assert len(xlrnn.predict(result.output, table).predictions) == 40


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("fit t.csv --target shap", "Did you mean"),
        ("fit none.csv", "no such file"),
        ("fit t.csv --test none.csv", "cannot be read"),
        ("fit t.csv --hidden 0", "--hidden: 0 is not allowed"),
        ("fit t.csv --cell cnn", "rnn, gru, lstm"),
        ("fit t.csv --output m.txt", "must end in .xlsx"),
        ("fit t.csv --target shape --inputs t1:shape", "among the inputs"),
        ("fit t.csv --formulas unrolled --hidden 400", "limit is 300,000"),
        ("forecast t.csv --output t.csv", "would replace an input"),
        ("forecast t.csv --column shape", "not a number"),
        ("forecast t.csv --horizon 0", "0 is not allowed"),
        ("predict t.csv t.csv", "t.csv"),
        ("predict t.csv model.xlsx", "workbook that fit wrote first"),
        ("predict model.xlsx t.csv", 'no column "x1"'),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(tmp_path, monkeypatch, capsys, arguments, complaint):
    monkeypatch.chdir(tmp_path)
    tables.write_csv(tmp_path / "t.csv", tables.slopes())
    (tmp_path / "model.xlsx").write_bytes(FIXTURE.read_bytes())
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, result = run(capsys, *arguments.split())
    assert status == 2 and complaint in result["error"]
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_model_in_format_1_still_predicts(tmp_path):
    result = xlrnn.predict(FIXTURE, tables.write_csv(tmp_path / "new.csv", tables.orders()))
    frozen = read_workbook(FIXTURE)
    assert result.predictions == pytest.approx([frozen.value(cell) for cell in area("Predictions!D6:D25").cells()])


@pytest.mark.parametrize(
    ("cell", "value", "complaint"), [("B4", "3", "newer xlrnn"), ("E9", "0", "damaged"), ("C9", "7", "damaged")]
)
def test_a_newer_or_damaged_coding_is_refused(tmp_path, cell, value, complaint):
    path, part = tmp_path / "model.xlsx", "xl/worksheets/sheet5.xml"
    path.write_bytes(FIXTURE.read_bytes())
    before, after = parts(path)[part].decode().split(f'<c r="{cell}"')
    rewrite(path, {part: f'{before}<c r="{cell}"><v>{value}</v>{after[after.index("</c>") :]}'})
    with pytest.raises(xlrnn.BadInput, match=complaint):
        xlrnn.predict(path, tables.write_csv(tmp_path / "new.csv", tables.orders()))


def test_any_change_to_the_stored_coding_is_read_or_refused(tmp_path):
    table, snapshot = tables.table_of(tmp_path, tables.orders()), read_workbook(FIXTURE)
    values, refused = snapshot.sheets["Coding"].values, 0
    for key, other in product(list(values), [None, 0.0, -1.5, "words", "id", "input", True, CellError.REF]):
        snapshot.sheets["Coding"].values = {at: x for at, x in (values | {key: other}).items() if x is not None}
        try:
            predictor = read_predictor(snapshot)
            assert np.isfinite(predictor.outputs(gather(table, predictor.coding.layout))).all()
        except xlrnn.BadInput:
            refused += 1
    assert refused > len(values)


def test_the_unrolled_sheet_passes_check_and_trains_like_any_other(tmp_path):
    table = tables.write_csv(tmp_path / "rules.csv", tables.rule_table())
    model = xlrnn.fit(table, formulas="unrolled", hidden=4).output
    assert xlrnn.check(model).findings == []
    trained = xlrnn.train(model, fresh=True, seed=1)
    assert trained.reached and recalculated(trained.output).value(area("Summary!B7").first) == 1
    assert read_workbook(trained.output).sheets["Network"].values != read_workbook(model).sheets["Network"].values
    assert xlrnn.predict(trained.output, table).accuracy == 1


@pytest.mark.parametrize("rows", [tables.slopes(), tables.orders(), tables.walks(every_step=True), tables.remarks()])
def test_check_finds_no_mistake_in_an_unrolled_sheet(tmp_path, rows):
    model = xlrnn.fit(tables.write_csv(tmp_path / "t.csv", rows), formulas="unrolled", cell="gru", hidden=2).output
    assert xlrnn.check(model).findings == []


def test_forecast_on_the_command_line(tmp_path, capsys):
    values = tables.growing_seasons(72)
    table = tables.write_csv(tmp_path / "sales.csv", tables.monthly(values[:-6]))
    status, result = run(
        capsys, "forecast", table, "--column", "sales", "--horizon", 6, "--output", tmp_path / "f.xlsx"
    )
    assert status == 0 and result["forecast"] == pytest.approx(values[-6:], rel=0.1)
    assert result["series"][0]["times"][0] == "2015-07-01"
    shown = read_workbook(tmp_path / "f.xlsx")
    assert [shown.value(cell) for cell in area("Forecast!C14:C19").cells()] == pytest.approx(result["forecast"])


def test_dates_outside_excels_calendar(tmp_path):
    def yearly(first):
        return tables.write_csv(tmp_path / "t.csv", [["date", "v"], *([f"{first + at}-06-01", at] for at in range(12))])

    assert read_workbook(xlrnn.forecast(yearly(1850)).output).value(area("Forecast!B14").first) == "1862-06-01"
    with pytest.raises(xlrnn.BadInput, match="year 9999"):
        xlrnn.forecast(yearly(9980))


def test_several_series_to_csv(tmp_path):
    rows = [["year", "up", "down"], *([2000 + at, at, 50 - 2 * at] for at in range(12))]
    result = xlrnn.forecast(tables.write_csv(tmp_path / "t.csv", rows), horizon=2, output=tmp_path / "out.csv")
    np.testing.assert_allclose(result.forecast, [[12, 13], [26, 24]])
    assert result.output.read_text("utf-8-sig").splitlines()[3].startswith("down,2012,2")


def test_a_live_workbook_gains_sheets_and_loses_nothing(calc):
    book = calc.books.add()
    data = book.sheets[0]
    data.name, data["A1"].value, data["B3"].value = "Summary", "My rules", tables.rule_table()
    data["H3"].value = [[month] for month in ["sales", *range(1, 20)]]
    before = data["A1:H25"].value
    first, second = (xlrnn.fit(data["C5"], target="$D", seed=seed) for seed in (0, 1))
    assert (first.sheets[0], second.sheets[0], first.output) == ("Summary 2", "Summary 3", None)
    calc.calculate()
    assert [book.sheets[result.sheets[0]]["B7"].value for result in (first, second)] == [1, 1]
    assert xlrnn.predict(book, data["B3:C21"]).predictions == [row[2] for row in tables.rule_table()[1:]]
    assert xlrnn.forecast(data["H3:H22"], horizon=1).forecast == pytest.approx([20])
    assert data["A1:H25"].value == before
