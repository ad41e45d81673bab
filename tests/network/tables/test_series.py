import numpy as np
import pytest
import xlsxwriter

from tests.support.tables import table_of
from xlrnn import BadInput
from xlrnn.network.table_io import read_table
from xlrnn.network.tables.series import read_series


def series_of(folder, times, heading="date"):
    (series,) = read_series(
        table_of(folder, [[heading, "v"], *([time, at * at + 0.5] for at, time in enumerate(times))])
    )
    return series


WORKDAYS = [f"2024-01-{day:02}" for day in (1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 15, 16, 17, 18, 19)]


@pytest.mark.parametrize(
    ("times", "following", "seasons"),
    [
        (["2023-10", "2023-11", "2023-12"], "2024-01-01", [12]),
        (["2023-11-30", "2023-12-31", "2024-01-31"], "2024-02-29", [12]),
        ([202310, 202311, 202312], "2024-01-01", [12]),
        ([45292, 45323, 45352], "2024-04-01", [12]),
        (["2023 Q2", "2023 Q3", "2023 Q4"], "2024-01-01", [4]),
        (["2021年", "2022年", "2023年"], "2024-01-01", []),
        ([2021, 2022, 2023], "2024", []),
        (["2024-02-27", "2024-02-28", "2024-02-29"], "2024-03-01", [7, 365]),
        (["2024-01-01", "2024-01-08", "2024-01-15"], "2024-01-22", [52]),
        (WORKDAYS, "2024-01-22", [5]),
        (["2024-01-01 21:00", "2024-01-01 22:00", "2024-01-01 23:00"], "2024-01-02 00:00", [24, 168]),
        (["24/01/30", "24/01/31", "24/02/01"], "2024-02-02", [7, 365]),
        (["2023年10月度", "2023年11月度", "2023年12月度"], "2024-01-01", [12]),
        (["2023.09", "2023.10", "2023.11"], "2023-12-01", [12]),
        (["R5.9", "R5.10", "R5.11"], "2023-12-01", [12]),
        (["11月", "12月", "2024年 1月", "2月"], "2024-03-01", [12]),
        (["2023-W51", "2023-W52", "2024-W01"], "2024-01-08", [52]),
        (["Nov-23", "Dec-23", "Jan-24"], "2024-02-01", [12]),
        (["Nov 23", "Dec 23", "Jan 24"], "2024-02-01", [12]),
        (["23-Nov", "23-Dec", "24-Jan"], "2024-02-01", [12]),
        (["FY23 Q3", "FY23 Q4", "FY24 Q1"], "2024-04-01", [4]),
        (["3Q23", "4Q23", "1Q24"], "2024-04-01", [4]),
        (["2023年度第3四半期", "2023年度第4四半期", "2024年度第1四半期"], "2024-07-01", [4]),
        (["2023年度上期", "2023年度下期", "2024年度上期"], "2024-10-01", [2]),
        (["2023 H1", "2023 H2", "2024 H1"], "2024-07-01", [2]),
        (["2021年3月期", "2022年3月期", "2023年3月期"], "2024-03-01", []),
        (["2010/11", "2011/12", "2012/13"], "2013", []),
        (["2024/1/1～1/7", "2024/1/8～1/14", "2024/1/15～1/21"], "2024-01-22", [52]),
        ([202351, 202352, 202401], "2024-01-08", [52]),
        (["Week 51 2023", "Week 52 2023", "Week 1 2024"], "2024-01-08", [52]),
        (["2023年第51週", "2023年第52週", "2024年第1週"], "2024-01-08", [52]),
        (["w/c 15/01/2024", "w/c 22/01/2024", "w/c 29/01/2024"], "2024-02-05", [52]),
        (["2023年4-6月期", "2023年7-9月期", "2023年10-12月期"], "2024-01-01", [4]),
        (["2021年(令和3年)", "2022年(令和4年)", "2023年(令和5年)"], "2024-01-01", []),
        (["2023年51週", "2023年52週", "2024年1週"], "2024-01-08", [52]),
        (["2024年1月1日 月曜日", "2024年1月2日 火曜日", "2024年1月3日 水曜日"], "2024-01-04", [7, 365]),
        (["2024年1月1日23時", "2024年1月1日24時", "2024年1月2日1時"], "2024-01-02 02:00", [24, 168]),
        (["2024/1/1 11:00 午前", "2024/1/1 午後0:00", "2024/1/1 1 PM GMT+9"], "2024-01-01 14:00", [24, 168]),
        (["Okt 23", "Nov 23", "Dez 23"], "2024-01-01", [12]),
        (["janv.-24", "févr.-24", "mars-24"], "2024-04-01", [12]),
        (["Qtr 3 2023", "Qtr 4 2023", "Qtr 1 2024"], "2024-04-01", [4]),
        (["2010/09", "2010/10", "2010/11"], "2010-12-01", [12]),
        (["第1回", "第2回", "第3回"], "4", []),
        (["P9", "P10", "P11"], "12", []),
        (["22:00", "23:00", "0:00"], "25", []),
        (["01/11/2023", "01/12/2023", "01/01/2024"], "2024-02-01", [12]),
        (["11/01/2023", "12/01/2023", "01/01/2024"], "2024-02-01", [12]),
    ],
)
def test_times_are_continued(tmp_path, times, following, seasons):
    series = series_of(tmp_path, times)
    assert len(series.values) == len(times)
    assert (series.clock.show(len(times)), series.clock.seasons) == (following, seasons)


@pytest.mark.parametrize(
    ("times", "complaint"),
    [
        (["01/02/2024", "01/03/2024", "01/04/2024"], "day may come first or second"),
        (["2024-01", "2024-02", "2024-02", "2024-03"], "line 4.*occurs twice"),
        (["2024-01", "2024-02", "soon", "2024-04"], 'line 4.*"soon" is not a date'),
        (["2024年1月上旬", "2024年1月中旬", "2024年1月下旬"], "line 2.*is not a date"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "line 4.*not written like the others"),
        (["2024-01", "2024-02", "", "2024-04"], "line 4.*no time"),
    ],
)
def test_unclear_times_are_named(tmp_path, times, complaint):
    with pytest.raises(BadInput, match=complaint):
        series_of(tmp_path, times)


def test_newest_first_is_turned_round_and_a_skipped_month_is_a_gap(tmp_path):
    table = table_of(tmp_path, "month,v\n2024-06,6\n2024-05,5\n2024-04,4\n2024-02,2\n2024-01,1\n")
    np.testing.assert_equal(read_series(table)[0].values, [1, 2, np.nan, 4, 5, 6])
    assert "no value at 2024-03-01" in table.notes[0]


def test_year_and_month_in_two_columns(tmp_path):
    (series,) = read_series(table_of(tmp_path, "年,月,売上\n2023年,11月,5\n,12月,6\n2024年,1月,9\n"))
    assert (series.values.tolist(), series.clock.show(3)) == ([5, 6, 9], "2024-02-01")


def test_stacked_series_are_told_apart(tmp_path):
    rows = [[f"2024-{month:02}", shop, month * size] for month in range(1, 7) for shop, size in (("a", 1), ("b", 10))]
    found = read_series(table_of(tmp_path, [["month", "shop", "v"], *rows]), "v")
    assert [(series.name, series.values[-1]) for series in found] == [("a", 6), ("b", 60)]


def read(folder, rows, *options):
    table = table_of(folder, rows)
    return {series.name: series for series in read_series(table, *options)}, " ".join(table.notes)


MONTHS = [f"{2022 + at // 12}-{at % 12 + 1:02}" for at in range(24)]
SALES = (100 + 3 * np.arange(24) + np.arange(24) ** 2 % 7).tolist()


def test_days_without_a_year_go_on_past_new_year(tmp_path):
    series = series_of(tmp_path, ["30-Dec", "31-Dec", "1-Jan", "2-Jan"])
    assert series.values.tolist() == [0.5, 1.5, 4.5, 9.5] and series.clock.show(4).endswith("-01-03")


@pytest.mark.parametrize("heading", ["年度", "Year"])
def test_a_fiscal_year_runs_past_december(tmp_path, heading):
    rows = [[2022 + at // 12, (at + 3) % 12 + 1, value] for at, value in enumerate(SALES)]
    series = read(tmp_path, [[heading, "Month", "v"], *rows])[0]["v"]
    assert (series.values.tolist(), series.clock.show(24)) == (SALES, "2024-04-01")


def test_date_and_time_in_two_columns(tmp_path):
    rows = [[f"2024-01-0{1 + at // 12}", f"{at % 12 * 2}:00", value] for at, value in enumerate(SALES)]
    series = read(tmp_path, [["date", "time", "v"], *rows])[0]["v"]
    assert (series.values.tolist(), series.clock.show(24)) == (SALES, "2024-01-03 00:00")


def test_months_across(tmp_path):
    rows = [["item", *MONTHS, "Total"], ["tea", *SALES, sum(SALES)], ["rice", *SALES[::-1], sum(SALES)]]
    found, _ = read(tmp_path, rows)
    assert {name: own.values.tolist() for name, own in found.items()} == {"tea": SALES, "rice": SALES[::-1]}
    assert found["tea"].clock.show(24) == "2024-01-01" and list(read(tmp_path, rows, "Rice")[0]) == ["rice"]


@pytest.mark.parametrize("turned", [False, True])
def test_years_down_and_months_across_or_the_other_way(tmp_path, turned):
    names = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
    rows = [["", *names], [2021, *SALES[12:]], [2022, *SALES[:12]], [2023, *SALES[12:20], *[""] * 4]]
    (series,) = read(tmp_path, list(zip(*rows, strict=True)) if turned else rows)[0].values()
    assert (series.values.tolist(), series.clock.show(32)) == (SALES[12:] + SALES[:20], "2023-09-01")


def test_months_may_be_numbers_across_or_without_a_year(tmp_path):
    (series,) = read(tmp_path, [["Year", *range(1, 13)], [2022, *SALES[:12]], [2023, *SALES[12:]]])[0].values()
    assert (series.values.tolist(), series.clock.show(24)) == (SALES, "2024-01-01")
    found, _ = read(tmp_path, [["month", "v"], *([at % 12 + 1, value] for at, value in enumerate(SALES))])
    assert found["v"].values.tolist() == SALES


FISCAL_MONTHS = [f"{(at + 3) % 12 + 1}月" for at in range(24)]


@pytest.mark.parametrize(
    ("headings", "following"),
    [
        ([["", "2022年度", *[""] * 11, "2023年度", *[""] * 11], ["item", *FISCAL_MONTHS]], "2024-04-01"),
        ([["item", *[2022] * 9, *[2023] * 12, *[2024] * 3], ["", *FISCAL_MONTHS]], "2024-04-01"),
        ([["item", *(f"Sales {month}" for month in MONTHS)]], "2024-01-01"),
        ([["item", *(f"Wk {at + 1}" for at in range(24))]], "25"),
        ([["item", *(f"3/{at + 1}" for at in range(24))]], "-03-25"),
    ],
)
def test_headings_that_are_times(tmp_path, headings, following):
    found, _ = read(tmp_path, [*headings, ["tea", *SALES], ["rice", *SALES[::-1]]])
    assert {name: own.values.tolist() for name, own in found.items()} == {"tea": SALES, "rice": SALES[::-1]}
    assert found["tea"].clock.show(24).endswith(following)


@pytest.mark.parametrize("heading", ["2022", "FY22", "2022 Q4", "2022 H2", "2022/1～2022/12"])
def test_subtotals_among_the_months_across_are_left_out(tmp_path, heading):
    rows = [["item", *MONTHS[:12], heading, *MONTHS[12:]], ["tea", *SALES[:12], 999, *SALES[12:]]]
    assert read(tmp_path, [*rows, ["rice", *range(25)]])[0]["tea"].values.tolist() == SALES


@pytest.mark.parametrize("years", [("令和4年度", "令和5年度"), ("FY2022", "FY2023"), ("2022/23", "2023/24")])
def test_fiscal_years_across(tmp_path, years):
    rows = [["", *years], *zip(FISCAL_MONTHS[:12], SALES[:12], SALES[12:], strict=True)]
    (series,) = read(tmp_path, rows)[0].values()
    assert (series.values.tolist(), series.clock.show(24)) == (SALES, "2024-04-01")


def test_numbered_weeks_down_and_years_across(tmp_path):
    rows = [
        ["Week", 2021, 2022, 2023],
        *([week, *(at * at % 97 for at in (week, week + 52, week + 104))] for week in range(1, 53)),
    ]
    (series,) = read(tmp_path, rows)[0].values()
    assert series.values.tolist() == [at * at % 97 for at in range(1, 157)]


def test_a_product_keeps_its_code_and_its_name(tmp_path):
    rows = [["code", "item", "price", *MONTHS], [17, "tea", 2.5, *SALES], [40, "tea", 3, *SALES[::-1]]]
    assert list(read(tmp_path, rows)[0]) == ["17 tea", "40 tea"]
    rows = [["shop", "item", *MONTHS], *([shop, item, *SALES] for shop in (3, 8) for item in (17, 40))]
    assert list(read(tmp_path, rows)[0]) == ["3 17", "3 40", "8 17", "8 40"]


def test_the_hour_has_a_column_of_its_own(tmp_path):
    rows = [[2024, 1, 1 + at // 12, at % 12 * 2, value] for at, value in enumerate(SALES)]
    (series,) = read(tmp_path, [["Year", "Month", "Day", "Hour", "v"], *rows])[0].values()
    assert (series.values.tolist(), series.clock.show(24)) == (SALES, "2024-01-03 00:00")


def test_a_column_of_totals_is_no_series(tmp_path):
    rows = [[month, value, at, value + at] for at, (month, value) in enumerate(zip(MONTHS, SALES, strict=True))]
    found, notes = read(tmp_path, [["month", "a", "b", "all"], *rows])
    assert list(found) == ["a", "b"] and "total of the others" in notes


def test_a_price_and_named_holidays_drive_but_weekdays_do_not(tmp_path):
    days = np.datetime64("2024-01-01") + np.arange(70)
    rows = [
        [day, "ABCDEFG"[at % 7], 300 + at * at % 31 if at < 60 else "", 200 + at, f"Day {at}x" * (at % 5 == 0)]
        for at, day in enumerate(days)
    ]
    (series,) = read(tmp_path, [["date", "weekday", "v", "price", "holiday"], *rows])[0].values()
    assert (series.name, tuple(series.drivers)) == ("v", ("price", "holiday"))
    assert series.drivers["holiday"].tolist() == [1, 0, 0, 0, 0] * 14


def test_two_keys_and_repeated_dates(tmp_path):
    keys = [(shop, item) for shop in ("north", "south") for item in ("tea", "rice")]
    rows = [
        [month, *key, part] for month, value in zip(MONTHS, SALES, strict=True) for key in keys for part in (value, 1)
    ]
    found, notes = read(tmp_path, [["month", "shop", "item", "units"], *rows])
    assert [tuple(series.keys.values()) for series in found.values()] == keys and "added up" in notes
    assert found["south tea"].values.tolist() == [value + 1 for value in SALES]


def test_keys_may_be_numbers(tmp_path):
    rows = [
        [month, shop, item, value]
        for month, value in zip(MONTHS, SALES, strict=True)
        for shop in (1, 2)
        for item in (7, 8, 9)
    ]
    assert len(read(tmp_path, [["month", "shop", "item", "units"], *rows])[0]) == 6


def test_short_and_ended_series_are_passed_over(tmp_path):
    spans = {"a": range(24), "b": range(6, 24), "new": range(21, 24), "old": range(12)}
    found, notes = read(
        tmp_path,
        [["month", "item", "v"], *([MONTHS[at], name, SALES[at]] for name, span in spans.items() for at in span)],
    )
    assert list(found) == ["a", "b"] and '"new" was passed over' in notes and "ended at 2022-12-01" in notes


def test_rows_without_sales_may_be_left_out(tmp_path):
    units = [3, 0, 0, 1, 0, 2, 1, 0, 0, 0, 4, 0, 1, 0, 0, 2, 0, 0, 1, 5, 0, 0, 0, 2]
    rows = [[month, count] for month, count in zip(MONTHS, units, strict=True) if count]
    assert read(tmp_path, [["month", "v"], *rows])[0]["v"].values.tolist() == units
    pivot = [["item", *MONTHS], ["a", *SALES], ["b", *(count or "" for count in units[:-1]), ""]]
    assert read(tmp_path, pivot)[0]["b"].values.tolist() == [*units[:-1], 0]


def test_a_month_skipped_in_a_strong_season_is_not_zero(tmp_path):
    rows = [[month, round(1000 + 900 * np.sin(at * np.pi / 6))] for at, month in enumerate(MONTHS) if at != 5]
    assert np.isnan(read(tmp_path, [["month", "v"], *rows])[0]["v"].values[5])


@pytest.mark.parametrize("columns", [None, "v"])
def test_future_rows_carry_drivers(tmp_path, columns):
    rows = [
        [month, 2.5 + at % 3, "sale" * (at % 4 == 3), SALES[at] if at < 20 else ""] for at, month in enumerate(MONTHS)
    ]
    (series,) = read(tmp_path, [["month", "price", "event", "v"], *rows], columns)[0].values()
    assert (series.values.tolist(), series.ahead, tuple(series.drivers)) == (SALES[:20], 4, ("price", "event: sale"))
    assert [own[-2:].tolist() for own in series.drivers.values()] == [[3.5, 4.5], [0, 1]]


def test_a_column_that_stops_does_not_make_its_like_drivers(tmp_path):
    rows = [
        [month, value, value + 9, value - 5 if at < 22 else ""]
        for at, (month, value) in enumerate(zip(MONTHS, SALES, strict=True))
    ]
    assert list(read(tmp_path, [["month", "a", "b", "c"], *rows])[0]) == ["a", "b", "c"]


@pytest.mark.parametrize("years", [["H29", "H30", "R元", "R2"], ["平成29年", 30, "令和元年", 2]])
def test_years_of_an_era_under_a_heading_that_says_so(tmp_path, years):
    series = series_of(tmp_path, years, "年度")
    assert (series.values.tolist(), series.clock.show(4)) == ([0.5, 1.5, 4.5, 9.5], "2021")


@pytest.mark.parametrize(
    ("headings", "pieces", "following"),
    [
        ("対象年,対象月", lambda at: [2022 + at // 12, at % 12 + 1], "2024-01-01"),
        ("令和,月", lambda at: [4 + at // 12, at % 12 + 1], "2024-01-01"),
        ("年度,月", lambda at: ["" if at % 12 else f"R{4 + at // 12}", (at + 3) % 12 + 1], "2024-04-01"),
        ("Year,Qtr", lambda at: ["" if at % 4 else 2018 + at // 4, at % 4 + 1], "2024-01-01"),
        ("年,月,日", lambda at: ["2024年", "1月", f"{at + 1}日"], "2024-01-25"),
        ("YEAR,MO,DY", lambda at: [2024, 1, at + 1], "2024-01-25"),
        ("year_month", lambda at: [MONTHS[at].replace("-", "_")], "2024-01-01"),
        ("月,日", lambda at: [3, at + 1], "-03-25"),
        ("和暦,西暦", lambda at: [f"平成{at + 2}年", 1990 + at], "2014-01-01"),
        ("時間軸コード,時間軸", lambda at: [2022000101 + at * at, MONTHS[at]], "2024-01-01"),
        ("Year,Quarter", lambda at: [1 + at // 4, at % 4 + 1], "25"),
        ("Elapsed (s)", lambda at: [30 * at], "720"),
    ],
)
def test_the_pieces_of_a_time_are_no_series(tmp_path, headings, pieces, following):
    rows = [[*headings.split(","), "v"], *([*pieces(at), value] for at, value in enumerate(SALES))]
    (series,) = read(tmp_path, rows)[0].values()
    assert series.values.tolist() == SALES and series.clock.show(24).endswith(following)


def test_a_sheets_dates_are_known_by_their_rhythm_and_its_amounts_are_not_dates(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "weeks.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Start", "End", "Members"])
        for at in range(12):
            sheet.write_row(at + 1, 0, [45292 + 7 * at, 45298 + 7 * at, 20_000 + 500 * at])
    (series,) = read_series(read_table(tmp_path / "weeks.xlsx"))
    assert (series.name, series.clock.show(12)) == ("Members", "2024-03-25")


def test_years_and_quarters_above_the_months_are_not_added_to_them(tmp_path):
    means = [["2022 Q1", 103], ["2022 Q2", 112], [2022, 117], [2023, 152]]
    found, notes = read(tmp_path, [["period", "v"], *means, *zip(MONTHS, SALES, strict=True)])
    assert found["v"].values.tolist() == SALES and "Totals were left out" in notes


def test_a_total_may_be_the_first_column_or_stand_under_two_rows(tmp_path):
    rows = [["month", *MONTHS], ["all", *(np.arange(24) + SALES)], ["a", *SALES], ["b", *range(24)]]
    assert list(read(tmp_path, list(zip(*rows, strict=True)))[0]) == ["a", "b"]
    assert list(read(tmp_path, [rows[0], *rows[2:], rows[1]])[0]) == ["a", "b"]


def test_a_row_can_be_asked_for_by_its_name(tmp_path):
    table = table_of(tmp_path, [["item", *MONTHS], ["tea", *SALES], ["rice", *SALES[::-1]]], ["tea"])
    assert read_series(table, "tea")[0].values.tolist() == SALES


def test_rows_without_times_are_said_to_be_steps(tmp_path):
    assert "taken as steps" in read(tmp_path, [["v"], *zip(SALES)])[1]


def test_fiscal_years_down_and_their_halves_across(tmp_path):
    rows = [["年度", "上期", "下期"], *([2010 + at, *SALES[2 * at : 2 * at + 2]] for at in range(12))]
    (series,) = read(tmp_path, rows)[0].values()
    assert (series.values.tolist(), series.clock.show(24)) == (SALES, "2022-04-01")


def test_a_series_with_uneven_times_keeps_its_drivers(tmp_path):
    times, prices = [at**3 for at in range(1, 15)], [1.5 + at % 3 for at in range(14)]
    rows = zip(times, [*SALES[:12], "", ""], prices, strict=True)
    (series,) = read_series(table_of(tmp_path, [["time", "sales", "price"], *rows]), "sales")
    assert (series.drivers["price"].tolist(), series.ahead) == (prices, 2)
