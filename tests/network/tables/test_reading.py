"""A table as people save it gives the clean table's values, or a message that names the cause."""

import math
from datetime import datetime

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tables import table_of
from tests.support.workbooks import make_workbook
from xlrnn import BadInput
from xlrnn.formula.spelling import label_key
from xlrnn.network.table_io import read_table
from xlrnn.network.tables.dates import is_date, read_date
from xlrnn.network.tables.delimited import read_delimited
from xlrnn.network.tables.finding import MAX_CELLS
from xlrnn.network.tables.series import read_series

CLEAN = "item,size,sales\nTea,1,1200.5\nRice,2,-30\ntea,3,0.25\nRice,4,8\n"
BODY = CLEAN.split("\n", 1)[1]
UNTIDY = {
    "title": "Sales report\n\n" + CLEAN,
    "export details": "Exported,2024-01-31\nBy,Sato\n\n" + CLEAN,
    "a figure among the details": "Survey,Households\nTable,1\n" + CLEAN,
    "full marks": "item,size,sales\nPoints possible,10,2000\n" + BODY,
    "padded title": "Sales report,,\n,,\n" + CLEAN + ",,\n,,\n",
    "group names": "Goods,Figures,Figures\n" + CLEAN,
    "units": "item,size,sales\n,kg,(yen)\n" + BODY,
    "blank lines": CLEAN.replace("\n", "\n\n  \n"),
    "total and footnote": CLEAN + "Total,10,1178.75\n\nSource: our own books\n",
    "headings again": CLEAN.replace("tea", "item,size,sales\ntea"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "tabs": CLEAN.replace(",", "\t"),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "spaces and case": " Item , SIZE,Sales \n" + BODY.replace(",", " , ").replace("Rice", "ＲＩＣＥ.", 1),
    "full width": CLEAN.replace("1200.5", "１，２００．５").replace("-30", "－３０"),
    "accounts": CLEAN.replace("1200.5", '"¥1,200.50"').replace("-30", "(30)").replace("0.25", "25%"),
    "accounting format": CLEAN.replace("1200.5", '" $1,200.50 "').replace("-30", " $(30.00)"),
    "unit in each cell": "item,size,sales\n" + BODY.replace("\n", "千円\n"),
    "a digit in the unit": "item,size,sales\n" + BODY.replace("\n", "㎡\n"),
    "merged headings": "item,Figures,\n,size,sales\n" + BODY,
    "japanese accounts": CLEAN.replace("-30", "▲30").replace(",8", ",8円"),
}


@pytest.mark.parametrize("expected", [(), ("sales",)])
@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_file_reads_like_the_clean_one(tmp_path, form, expected):
    table = table_of(tmp_path, UNTIDY[form], expected)
    assert [label_key(column.name) for column in table.columns] == ["item", "size", "sales"]
    assert table.column("item").keys == ["tea", "rice", "tea", "rice"]
    assert table.column("sales").numbers.tolist() == [1200.5, -30, 0.25, 8]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no table here"),
        ("a,sales\n", "no rows below"),
        ("hours,job\n1,shop\n2,sales\n5,sales\n3,shop\n", 'Did you mean "job"'),
        ("a,sale\n1,2\n", 'Did you mean "sale"'),
        (CLEAN.replace("-30", "about 30"), r'line 3, column C \(sales\): "about 30" is not a number'),
        (CLEAN.replace("-30", "1e999"), "too large"),
        (CLEAN.replace("1200.5", "1,200.5"), "line 2: the line has more values"),
        (CLEAN.replace("tea", '"tea'), "line 4: a quotation mark is never closed"),
        ("a;sales\n1;1.200\n2;3.400\n", "decimals or thousands"),
        ("a;sales\n1;1,5\n2;2,25\n3;1,200.5\n", "one decimal mark"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, complaint):
    with pytest.raises(BadInput, match=complaint):
        _ = table_of(tmp_path, text, ["sales"]).column("sales").numbers


@pytest.mark.parametrize(("decimal", "expected"), [(",", [1200, 3400]), (".", [1.2, 3.4])])
def test_the_decimal_mark_can_be_named(tmp_path, decimal, expected):
    assert table_of(tmp_path, "a;b\n1;1.200\n2;3.400\n", decimal=decimal).column("b").numbers.tolist() == expected


def test_one_column_with_decimal_commas_is_not_two(tmp_path):
    assert table_of(tmp_path, "sales\n1,5\n2\n3,25\n").column("sales").numbers.tolist() == [1.5, 2, 3.25]


@pytest.mark.parametrize(
    ("encoding", "item"), [("cp932", "緑茶"), ("utf-16", "緑茶"), ("utf-8-sig", "緑茶"), ("cp1252", "café crème")]
)
def test_each_encoding_that_excel_saves(tmp_path, encoding, item):
    path = tmp_path / "売上.csv"
    path.write_bytes(f"item,sales\r\n{item},12\r\n".encode(encoding))
    assert read_delimited(path).column("item").cells == read_delimited(path, (), encoding).column("A").cells == [item]


def test_an_accounting_dash_is_zero(tmp_path):
    assert table_of(tmp_path, 'a,b\n1," 1,044 "\n2, -   \n3,$-\n').column("b").numbers.tolist() == [1044, 0, 0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["7秒3", "8秒", "10秒05", 9.5], [7.3, 8, 10.05, 9.5]),
        (["５８秒３", "1分02秒1", "2分"], [58.3, 62.1, 120]),
        ([58.25, "1:02.31", "1:10.00", "1:11"], [58.25, 62.31, 70, 71]),
        (["4'05\"", "4'35\"2", "5'50\""], [245, 275.2, 350]),
        (["5'11\"", "6'", "5’ 4”", "5 ft 9 in", "5'2"], [71, 72, 64, 69, 62]),
        (["1m65", "2m05cm", "98cm"], [165, 205, 98]),
        (["45分", "1時間", "1時間30分", "2h15"], [45, 60, 90, 135]),
        (["5kg", "300g", "2kg"], [5000, 300, 2000]),
        (["3歳6か月", "4歳", "11ヶ月"], [42, 48, 11]),
        (["1億2,000万円", "5万8000円", "9,800円"], [1.2e8, 58_000, 9800]),
        (["$1.5M", "$950K", "$2B"], [1.5e6, 950e3, 2e9]),
    ],
)
def test_a_measurement_in_several_units_is_a_number_in_one(tmp_path, cells, expected):
    column = table_of(tmp_path, [["a", "b"], *([f"x{at}", cell] for at, cell in enumerate(cells))]).column("b")
    assert column.kind == "numbers" and column.numbers.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    "cells",
    [
        ("1K", "2K", "1DK", "2LDK"),
        ("1年2組", "2年1組", "2年3組"),
        ("1st", "2nd", "3rd"),
        ("2:1", "3:0", "1:1"),
        ("5時間以下", "6時間", "7時間", "8時間以上"),
    ],
)
def test_labels_with_figures_stay_labels(tmp_path, cells):
    assert table_of(tmp_path, [["a", "b"], *enumerate(cells * 4)]).column("b").kind == "labels"


@pytest.mark.parametrize(
    ("cells", "complaint"),
    [
        (["5kg", "3 bags", "2kg", "4kg", "6kg"], '"3 bags" is not a number'),
        (["5'11\"", 180, "6'1\""], '"180" has no unit'),
        (["新築"] * 5 + [f"築{age}年" for age in range(1, 30)], '"新築" is not a number'),
    ],
)
def test_mixed_units_are_not_read_as_one(tmp_path, cells, complaint):
    column = table_of(tmp_path, [["a", "b"], *([f"x{at}", cell] for at, cell in enumerate(cells))]).column("b")
    assert column.kind == "numbers"
    with pytest.raises(BadInput, match=complaint):
        _ = column.numbers


def test_commas_between_tabs_need_evidence(tmp_path):
    assert table_of(tmp_path, "a\tb\n1\t950\n2\t1,044\n").column("b").numbers.tolist() == [950, 1044]
    assert table_of(tmp_path, "月\t売上\n1\t1,200\n2\t1,044\n").column("B").numbers.tolist() == [1200, 1044]
    with pytest.raises(BadInput, match="decimals or thousands"):
        _ = table_of(tmp_path, "a\tb\n1\t6,104\n2\t1,300\n").column("b").numbers


def test_missing_numbers_are_not_zero(tmp_path):
    numbers = table_of(tmp_path, "a,b\n1,5\n2,\n3,n/a\n4,#DIV/0!\n5,-\n6,NaN\n7,6\n").column("b").numbers
    assert list(map(math.isnan, numbers)) == [False, *[True] * 5, False]


def test_a_file_without_headings_loses_no_row(tmp_path):
    table = table_of(tmp_path, "0.5,0.1,up\n0.2,0.7,down\n0.3,0.9,up\n")
    assert table.column("C").keys == ["up", "down", "up"]


def test_numbered_headings_are_not_data(tmp_path):
    table = table_of(tmp_path, "1,2,3,shape\n0.5,0.1,0.4,up\n0.2,0.7,0.1,down\n")
    assert [column.name for column in table.columns] == ["1", "2", "3", "shape"]


def test_a_dollar_sign_means_the_letter(tmp_path):
    table = table_of(tmp_path, "b,a\n1,2\n")
    assert (table.column("A").name, table.column("$A").name) == ("a", "b")


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-01", "2024/3/1", "2024-03", "2024M03", "03/2024", "1 Mar 2024", "March 1st, 2024", "Mar-24"),
        *(
            "1.3.2024",
            "2024年3月1日(金)",
            "２０２４年３月",
            "令和6年3月",
            "R6.3.1",
            "R6.3",
            "2024年3月度",
            "2024-03-01T00:00:00Z",
        ),
    ],
)
def test_dates_as_people_write_them(text):
    assert read_date(text, "dmy") == datetime(2024, 3, 1)


@pytest.mark.parametrize("text", ["2024.5", "1-2", "market 24", "2024-13-01", "1/2", "12 m", "S1"])
def test_what_is_no_date(text):
    assert not is_date(text)


def test_an_excel_table_is_found_among_notes_and_without_its_totals(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write_column("A1", ["Read me"] * 30 + ["sales"])
        sheet = book.add_worksheet("Data")
        sheet.write("H9", "a remark")
        columns = [{"header": "item", "total_string": "All"}, {"header": "sales"}]
        rows = [["=tea", "１２"], ["rice", 3]]
        sheet.add_table("B3:C6", {"name": "Sold", "data": rows[1:] * 2, "columns": columns, "total_row": True})
        sheet.write_string("B4", rows[0][0])
        sheet.write_string("C4", rows[0][1])
    for options in ({}, {"range": "sold"}, {"range": "Data!B3:C5"}, {"sheet": "data"}):
        table = read_table(tmp_path / "book.xlsx", ["sales"], **options)
        assert table.column("item").keys == ["=tea", "rice"]
        assert table.column("sales").numbers.tolist() == [12, 3]


def test_formulas_that_were_never_calculated_are_not_read_as_zero(tmp_path):
    path = make_workbook(tmp_path / "book.xlsx", {"Data": {"A1": "a", "B1": "b", "A2": 1, "B2": "=A2*2"}})
    with pytest.raises(BadInput, match="Data!B2: this formula has never been calculated"):
        read_table(path)


def test_dates_in_the_1904_system_are_continued_rightly(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "mac.xlsx", {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([("date", "sales"), *((datetime(2024, month, 1), month) for month in (1, 2, 3))]):
            sheet.write_row(row, 0, cells)
    (series,) = read_series(read_table(tmp_path / "mac.xlsx"))
    assert series.clock.show(3) == "2024-04-01"


def test_too_many_cells_are_refused_before_parsing(tmp_path):
    with pytest.raises(BadInput, match="more than 10,000,000 cells"):
        table_of(tmp_path, "1," * (MAX_CELLS + 1))


PIECES = [
    "1",
    "2.5",
    "1,234",
    "a",
    "id",
    "date",
    "2024-01-31",
    "1/2/24",
    "Total",
    "-",
    "(",
    '"',
    "１",
    "²",
    "٣",
    "e9",
    "",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, ",", ",", ",", ";", "\n", "\n", "\n"]), max_size=60))
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    try:
        series = read_series(table_of(tmp_path_factory.getbasetemp(), "".join(pieces)))
    except BadInput as error:
        assert error.cause and error.next_step
    else:
        assert all(not math.isnan(one.values[-1]) for one in series)


def test_marks_for_an_absence_are_missing_and_times_are_parts_of_a_day(tmp_path):
    table = table_of(tmp_path, "a,b\n5,6:00\n欠,6:00 PM\nabsent,0:45:00\n..,12:00\n7,3:00\n")
    assert list(map(math.isnan, table.column("a").numbers)) == [False, True, True, True, False]
    assert table.column("b").numbers.tolist() == [0.25, 0.75, 1 / 32, 0.5, 0.125]


def test_a_number_may_stand_between_words(tmp_path):
    table = table_of(tmp_path, "a,b,c\n1,築12年,15/20\n2,築3年,7/20\n")
    assert (table.column("b").numbers.tolist(), table.column("c").numbers.tolist()) == ([12, 3], [15, 7])
