"""From a table to what training is given: layouts, codes, answers and the rows held back."""

import numpy as np
import pytest

from tests.support import tables
from xlrnn import BadInput
from xlrnn.network.tables.cases import gather, tokens
from xlrnn.network.tables.dataset import pose
from xlrnn.network.tables.layout import guess_layout
from xlrnn.network.tables.scoring import score, shown


def posed(folder, rows, test=None, **options):
    table = tables.table_of(folder, rows)
    return pose(table, guess_layout(table, **options), test and tables.table_of(folder, test))


def channels(folder, headings):
    rows = np.random.default_rng(0).random((12, headings.count(",") + 1)).tolist()
    layout = guess_layout(tables.table_of(folder, [[*headings.split(","), "class"], *([*row, "a"] for row in rows)]))
    return [",".join(channel.columns) for channel in layout.channels]


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        ("t10,t2,t1", ["t1,t2,t10"]),
        ("x1,y1,x2,y2", ["x1,x2", "y1,y2"]),
        ("ch1_t1,ch1_t2,ch1_t3,ch2_t1,ch2_t2,ch2_t3", ["ch1_t1,ch1_t2,ch1_t3", "ch2_t1,ch2_t2,ch2_t3"]),
        ("lag1,lag2,lag3", ["lag3,lag2,lag1"]),
        ("t-3,t-2,t-1", ["t-3,t-2,t-1"]),
        ("Jan,Feb,Mar", ["Jan,Feb,Mar"]),
        ("2023-11,2023-12,2024-01", ["2023-11,2023-12,2024-01"]),
        ("age,t1,t2,t3", ["t1,t2,t3", "age"]),
        ("3日前,2日前,1日前", ["3日前,2日前,1日前"]),
        ("length,width,height", ["length", "width", "height"]),
        ("Q1,Q2,Q3,Q4", ["Q1", "Q2", "Q3", "Q4"]),
        ("CustomerID,Order No.,age", ["age"]),
        ("v1,v2,v3", ["v1", "v2", "v3"]),
    ],
)
def test_headings_make_steps_and_channels(tmp_path, headings, expected):
    assert channels(tmp_path, headings) == expected


def test_a_flag_is_no_lag(tmp_path):
    table = tables.table_of(tmp_path, "flag1,flag2,flag3,y\n1,2,3,a\n4,5,7,b\n")
    assert guess_layout(table, steps=True).columns == ["flag1", "flag2", "flag3"]


def test_each_separate_column_has_its_own_scale(tmp_path):
    sizes = 10.0 ** np.arange(14)
    rows = (np.random.default_rng(0).random((30, 14)) * sizes).tolist()
    dataset = posed(
        tmp_path,
        [
            [*(f"{name} level" for name in "abcdefghijklmn"), "y"],
            *([*row, "a" * (1 + at % 2)] for at, row in enumerate(rows)),
        ],
    )
    np.testing.assert_allclose([code.scale for code in dataset.coding.codes], 0.29 * sizes, rtol=0.3)


def test_row_numbers_names_and_remarks_are_neither_inputs_nor_the_target(tmp_path):
    headings, *rows = tables.slopes()
    rows = [["", "who", *headings, "Remarks"], *([at, f"P{at}", *row, "ok"] for at, row in enumerate(rows))]
    problem = posed(tmp_path, rows)
    assert (problem.coding.layout.columns, problem.coding.layout.target) == (headings[:-1], "shape")
    assert "Not used as input: A, who, Remarks" in problem.notes[0]


def test_shuffled_steps_are_gathered_by_id_and_sorted_by_time(tmp_path):
    table = tables.table_of(tmp_path, "id,step,x,y\nb,2,4,u\na,1,1,v\nB ,1,3,u\na,3,9,v\na,2,2,v\n")
    cases = gather(table, guess_layout(table))
    assert (cases.lengths.tolist(), cases.inputs[0].tolist()) == ([2, 3], [3, 4, 1, 2, 9])


def test_scaling_and_codes_come_from_the_training_rows_alone(tmp_path):
    train = [["t1", "t2", "town", "y"], *([at, at + 0.5, "Kobe" if at % 4 else "Chiba", at % 2] for at in range(12))]
    problem = posed(tmp_path, train, [train[0], [1000, 1000, "Nara", 1]], inputs="t1:town")
    numbers, towns = problem.coding.codes
    assert (numbers.centre, towns.labels) == (5.75, ("Chiba", "Kobe"))
    assert problem.coding.encode(problem.cases).values[-1, 0, 1:].tolist() == [0.25, 0.75]
    assert "never saw were read as its average mix: 1, the first at table.csv, line 2, column C" in problem.notes[-1]


def test_a_gap_lies_between_its_neighbours_and_blanks_at_the_end_shorten(tmp_path):
    problem = posed(tmp_path, "t1,t2,t3,t4,y\n10,,30,,a\n1,2,3,4,b\n")
    assert problem.coding.filled(problem.cases, 0).tolist() == [10, 20, 30, 1, 2, 3, 4]
    assert "line 2, column B (t2)" in problem.notes[-1]


def test_text_is_split_by_word_or_by_character():
    assert tokens("Not  good,ＯＫ!", "words") == ["not", "good", ",", "ok", "!"]
    assert tokens("良い ﾈ", "characters") == ["良", "い", " ", "ネ"]


def test_held_back_rows_cover_each_class_and_have_no_twin_in_training(tmp_path):
    headings, *rows = tables.slopes(50)
    problem = posed(tmp_path, [headings, *rows, *rows])
    assert (problem.tested[:50] == problem.tested[50:]).all()
    assert np.bincount(problem.answers.values[problem.tested].astype(int)).tolist() == [10, 10]


def test_dated_rows_are_tested_on_the_latest(tmp_path):
    headings, *rows = tables.slopes(20)
    problem = posed(tmp_path, [["date", *headings], *([f"2024-03-{28 - at}", *row] for at, row in enumerate(rows))])
    assert np.flatnonzero(problem.tested).tolist() == [0, 1, 2, 3]


def test_a_blank_date_does_not_end_the_split_by_time_and_a_bad_one_is_named(tmp_path):
    headings, *rows = tables.slopes(21)
    rows = [["date", *headings], *([f"2024-03-{at + 1}", *row] for at, row in enumerate(rows))]
    rows[3][0] = ""
    assert np.flatnonzero(posed(tmp_path, rows).tested).tolist() == [17, 18, 19, 20]
    rows[3][0] = "2024-03-32"
    with pytest.raises(BadInput, match="line 4.*not a date"):
        posed(tmp_path, rows)


@pytest.mark.parametrize(("stem", "shift", "direction"), [("t", 1, 1), ("x", 2, 1), ("t", 1, -1)])
def test_overlapping_windows_are_tested_on_the_latest(tmp_path, stem, shift, direction):
    walk = np.random.default_rng(0).normal(size=120).cumsum().round(2)
    rows = [walk[at : at + 7].tolist() for at in range(0, 50 * shift, shift)][::direction]
    dataset = posed(tmp_path, [[*(f"{stem}{step}" for step in range(6)), "next"], *rows])
    assert dataset.tested[::direction].tolist() == [False] * 40 + [True] * 10


def test_shuffled_windows_are_tested_on_the_latest(tmp_path):
    random = np.random.default_rng(0)
    walk, starts = random.normal(size=60).cumsum().round(2), random.permutation(50)
    dataset = posed(tmp_path, [["t1", "t2", "t3", "t4", "next"], *(walk[at : at + 5].tolist() for at in starts)])
    assert dataset.tested.tolist() == (starts >= 40).tolist()


def test_a_few_shops_day_by_day_are_a_category(tmp_path):
    rows = [[f"2024-01-{at // 3 + 1:02}", at % 3 + 1, at * 0.37 % 1, at * 1.5] for at in range(60)]
    dataset = posed(tmp_path, [["date", "shop id", "price", "sales"], *rows])
    assert [(own.name, own.kind) for own in dataset.coding.layout.channels] == [
        ("price", "number"),
        ("shop id", "category"),
    ]
    assert dataset.tested.tolist() == [False] * 48 + [True] * 12


def test_an_id_under_any_heading_is_known_by_its_runs(tmp_path):
    rows = [[at // 4, at * 0.37 % 1, "ab"[at // 4 % 2]] for at in range(48)]
    assert posed(tmp_path, [["recording", "x", "y"], *rows]).cases.lengths.tolist() == [4] * 12


def test_strings_of_bits_are_text(tmp_path):
    problem = posed(tmp_path, [["bits", "odd"], *([f"{number:b}", number % 2] for number in range(1, 40))])
    assert (problem.coding.layout.text, problem.cases.lengths.max()) == ("characters", 6)


def test_a_test_table_that_repeats_training_rows_is_pointed_out(tmp_path):
    assert "5 of the test sequences" in posed(tmp_path, tables.slopes(), tables.slopes()[:6]).notes[0]


def test_only_rule_tables_are_memorised(tmp_path):
    headings, *rules = tables.rule_table()
    codes = [[f"{a:03b}", f"{b:03b}", f"{1 << (a + b) % 3:03b}"] for a in range(1, 7) for b in range(1, 4)]
    for rows in (rules, rules * 10, rules[:-2], codes):
        assert posed(tmp_path, [headings, *rows]).memorise
    assert not posed(tmp_path, tables.slopes(18)).memorise
    assert not posed(tmp_path, tables.remarks()).memorise


@pytest.mark.parametrize(
    ("answers", "labels"),
    [([1, 2, 3], (1, 2, 3)), ([0.5, 1, 2], ()), (range(3, 123, 3), ()), (["B", "a", "b "], ("a", "B"))],
)
def test_answers_are_classes_or_numbers(tmp_path, answers, labels):
    rows = [[*row[:-1], answers[at % len(answers)]] for at, row in enumerate(tables.slopes()[1:])]
    assert posed(tmp_path, [tables.slopes()[0], *rows], target="shape").answers.labels == labels


def test_one_stray_answer_does_not_change_the_task(tmp_path):
    rows = tables.walks()
    assert not posed(tmp_path, rows).answers.every_step
    rows[2][-1] = "slwo"
    with pytest.raises(BadInput, match='line 3.*"slwo" differs'):
        posed(tmp_path, rows)


@pytest.mark.parametrize(("right", "verdict"), [(20, "better"), (11, "unsure"), (10, "no better"), (3, "no better")])
def test_a_small_lead_over_the_baseline_is_not_called_better(right, verdict):
    actual = np.arange(20) % 2
    predicted = np.where(np.arange(20) < right, actual, 1 - actual)
    assert score(predicted, np.zeros(20), actual, classes=True) == (right / 20, 0.5, 20, verdict)


def pupils(**columns):
    """A class of 40. Each further column is a function of the row's number."""
    hours, sleep = np.random.default_rng(0).integers((0, 4), (11, 10), (40, 2)).T.tolist()
    rows = [[hours[at], sleep[at], *(cell(at) for cell in columns.values())] for at in range(40)]
    return [["hours", "sleep", *columns], *rows]


def passes(at):
    return "yes" if at % 3 else "no"


@pytest.mark.parametrize(
    "aside",
    [
        {"Timestamp": lambda at: f"2024/04/01 9:{at + 10}:11 PM GMT+9"},
        {"Ticket": lambda at: f"{'PC ' * (at % 4 == 0)}{1000 + at * at}"},
        {"Postal code": lambda at: 10_000 + at**3},
        {"Member": lambda at: 2_110_000 + at * at},
        {"Account": lambda at: 10_000_019 + at * 7_654_321 % 89_999_999},
        {"Mobile": lambda at: 7_012_345_678 + at * 51_234_567},
        {"Card": lambda at: f"4{at * 987_654_321_987_651 % 10**15:015}"},
        {"Staff": lambda at: f"{at**3:05}"},
        {"受注No": lambda at: at * at},
        {"番": lambda at: 1 + at + (at > 20)},
        {"Downloaded": lambda at: 1_711_965_600},
        {"Comments": lambda at: ("good", "late", "", "", "")[at % 5]},
    ],
)
def test_a_class_is_tested_on_its_own_columns(tmp_path, aside):
    dataset = posed(tmp_path, pupils(passed=passes, **aside))
    layout = dataset.coding.layout
    assert (layout.columns, layout.target, dataset.memorise) == (["hours", "sleep"], "passed", False)


@pytest.mark.parametrize(
    "amount", [lambda at: 100_000 + at * at * 3, lambda at: 3_000_017 + at * 98_765, lambda at: 23_456_789 + at**4 * 9]
)
def test_a_large_amount_is_no_id(tmp_path, amount):
    assert "amount" in posed(tmp_path, pupils(amount=amount, passed=passes)).coding.layout.columns


def test_the_lines_of_an_order_are_one_case_only_if_they_share_its_answer(tmp_path):
    def layout(answer):
        rows = pupils(**{"Order ID": lambda at: at // 2, "returned": answer})
        return guess_layout(tables.table_of(tmp_path, rows))

    assert layout(lambda at: passes(at // 2)).id == "Order ID"
    for answer in (passes, lambda at: at % 13 == 0):
        assert layout(answer).is_flat and layout(answer).columns == ["hours", "sleep"]


def test_nearly_all_is_not_shown_as_all():
    assert [shown(share, classes=True) for share in (0.9999, 1.0)] == ["99.9%", "100.0%"]


def test_beside_names_a_class_is_a_group_of_pupils(tmp_path):
    rows = pupils(name=lambda at: f"Pupil {at}", Class=lambda at: "AB"[at // 20], passed=passes)
    assert posed(tmp_path, rows).coding.layout.target == "passed"


def test_a_blank_is_the_opposite_of_a_tick(tmp_path):
    dataset = posed(tmp_path, pupils(homework=lambda at: "○" * (at % 2), resit=lambda at: "○" * (at % 4 == 0)))
    assert dataset.coding.encode(dataset.cases).values[:4, 0, 2].tolist() == [0, 1, 0, 1]
    assert dataset.answers.values[:5].tolist() == [0, 1, 1, 1, 0] and not dataset.notes


def test_a_count_is_the_input_if_there_is_no_other(tmp_path):
    assert posed(tmp_path, [["x", "y"], *([at, at * at / 7] for at in range(20))]).coding.layout.columns == ["x"]
