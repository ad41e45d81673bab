"""Which column tells the time, and what times it holds."""

import math
import re
from dataclasses import replace
from datetime import date, datetime

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.serial_dates import DAYS_TO_1904, to_serial
from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import is_missing_number, is_number, label_key, tidy
from xlrnn.messages import tr
from xlrnn.network.tables import dates
from xlrnn.network.tables.table import Column
from xlrnn.phases import ticking

_TIME = re.compile(
    r"t|(time ?)?step|time(stamp|point)?|frame|(.* )?date(time)?|hour|day|week|month|quarter|(fiscal )?year|fy"
    r"|period|order|position|日付|日時|.*年月日?|時刻|時間|時点|時|年|年度|年次|西暦|月|週|四半期|期間|ステップ|順番"
)
_YEAR = re.compile(r"(.* )?(year|yr|fy)|jahr|année|.*年度?|年次|西暦|令和|平成")
# What may stand beside a year: its heading, its largest number, and how a date spells it.
_WITHIN_YEAR = (
    (r"\b(month|mth|mo|monat|mois|period)\b|月$|期間", 12, "{}月"),
    (r"\b(week|wk)\b|週$", 53, "w{}"),
    (r"\b(quarter|qtr)\b|四半期", 4, "q{}"),
)
_SERIALS = 10_000, 80_000  # A cell does not say that it is a date, but few counters run from 1927 to 2119 in days
_USUAL_GAPS = (7, 14, 30, 31, 91, 92, 365)  # in days, from one date of a series to the next


def _heading(column: Column) -> str:
    """Japanese headings are often spaced out."""
    return re.sub(r" (?=[^ -~])", "", label_key(column.name).replace("_", " "))


def names_time(column: Column) -> bool:
    """By its heading, by the way its cells are written, or by the rhythm of a sheet's dates."""
    if column.kind == "dates" or _TIME.fullmatch(_heading(column)):
        return True
    if column.kind == "numbers" and re.search(r"\bdate\b|日[付時]?$", _heading(column)):
        return read_times(column)[1]
    return column.source.sheet and holds_serials(column) and is_even(column)


def is_even(column: Column) -> bool:
    """Whether its numbers go on as a count or a calendar does."""
    times, dated = read_times(column)
    gaps = np.diff(times[~np.isnan(times)])
    gaps = gaps[gaps != 0] if dated else gaps
    usual = np.median(gaps) if len(gaps) > 1 else 0
    if not usual or (dated and abs(usual) > 1.1 and round(abs(usual)) not in _USUAL_GAPS):
        return False
    return bool(np.mean(np.abs(gaps / usual - 1) < (0.12 if dated else 0.01)) > 0.7)  # months differ in length


def holds_serials(column: Column) -> bool:
    in_range = (isinstance(cell, float) and _SERIALS[0] <= cell < _SERIALS[1] for cell in column.sample)
    return column.kind == "numbers" and all(in_range)


def holds_years(column: Column) -> bool:
    return bool(column.sample) and all(map(dates.read_year, column.sample))


def lacks_years(column: Column) -> bool:
    return _seems_yearless(column) and not _holds_short_years(column)


def _seems_yearless(column: Column) -> bool:
    moments = [dates.read_date(cell, order) for cell in column.sample for order in dates.ORDERS]
    return {one.year for one in moments if one} == {dates.NO_YEAR}


def _holds_short_years(column: Column) -> bool:
    """The 22 of Apr 22 is a year if that makes a run of months. Days would make years that lie far apart."""
    moments = [dates.read_date(cell, dates.MONTH_AND_YEAR) for cell in set(column.cells) if not is_missing_number(cell)]
    months = sorted(12 * one.year + one.month for one in moments if one and one.year != dates.NO_YEAR)
    return len(months) == len(moments) > 1 and bool(np.diff(months).max() <= 6)


def find_time(columns: list[Column]) -> Column | None:
    """Dates; else a column that is called so, or whose text shows years. It may prove unreadable."""
    named = [column for column in columns if names_time(column) and _may_be_time(column)]
    dated = [column for column in named if column.kind == "dates" or holds_serials(column)]
    worded = [column for column in columns[:1] if column.kind == "labels" and _shows_dates(column)]
    clocks = {column: parts for column in columns if (parts := _parts_of_day(column)) is not None}
    time = next((column for column in dated + named + worded if column not in clocks), None)
    pieces = calendar_columns(columns)
    if pieces and set(dated) <= set(pieces.values()):
        time = _joined(**pieces)
    if not clocks or (time and not read_times(time)[1]):
        return time
    clock, parts = next(iter(clocks.items()))
    # Without days, hours are counted on past each midnight.
    times = read_times(time)[0] + parts if time else np.round(24 * np.unwrap(parts, period=1), 9)
    cells: list[Value] = [None if math.isnan(moment) else moment for moment in times.tolist()]
    return replace(time or clock, cells=cells, source=replace(clock.source, date1904=False))


def _parts_of_day(column: Column) -> np.ndarray | None:
    """If it holds hours or times of day. A sheet stores the latter as parts of a day already."""
    if column.kind != "numbers":
        return None
    hours = _heading(column) in ("hour", "時")
    written = all(":" in str(cell) for cell in column.sample)
    if not (hours or written or names_time(column) and column.source.sheet):
        return None
    parts = column.numbers / 24 if hours else column.numbers
    return parts if np.nanmax(parts) <= 1 else None


def _may_be_time(column: Column) -> bool:
    """Not so the days of the week."""
    return any(dates.is_date(cell) or re.search(r"\d", tidy(cell)) for cell in column.sample)


def _shows_dates(column: Column) -> bool:
    shown = sum(
        dates.is_date(cell) or bool(re.search(r"(?<!\d)(19|20)\d\d(?!\d)", tidy(cell))) for cell in column.sample
    )
    return 2 * shown > len(column.sample)


def calendar_columns(columns: list[Column]) -> dict[str, Column]:
    """A month, week or quarter, with the year or the day beside it. Empty if the table has no date in pieces."""
    years = [column for column in columns if _YEAR.fullmatch(_heading(column)) or column.kind == "dates"]
    years = [column for column in years if len(set(column.keys) - {""}) < len(column.keys)]
    found = {
        "year": [column for column in years if column.sample and all(dates.read_years(column.sample, column.name))],
        "part": sorted(filter(_form, columns), key=lambda column: -len(set(column.keys))),  # the finest
        "day": [column for column in columns if _heading(column) in ("day", "dy", "日") and _may_be_time(column)],
    }
    pieces = {role: own[0] for role, own in found.items() if own}
    return pieces if "part" in pieces and len(pieces) > 1 else {}


def _form(column: Column) -> str | None:
    """How a date spells a cell of this column, if it holds months, weeks or quarters."""
    if column.sample and all(map(dates.read_month, column.sample)):
        return "{}"
    numbers = {re.sub(r"^\D+|\D+$", "", label_key(cell)) for cell in column.sample}
    for heading, largest, form in _WITHIN_YEAR:
        if re.search(heading, _heading(column)) and numbers and all(own.isdecimal() for own in numbers):
            return form if max(map(int, numbers)) <= largest else None
    return None


def _joined(part: Column, year: Column | None = None, day: Column | None = None) -> Column:
    form = _form(part) or "{}"
    texts = [key if form == "{}" else form.format(re.sub(r"\D", "", key)) for key in part.keys]
    if day:
        texts = [f"{text} {number}" for text, number in zip(texts, day.keys, strict=True)]
    if year:
        mark = "年度" if "年度" in f"{year.name} {year.sample[0]}" and form != "w{}" else ""
        texts = [
            f"{own}{mark} {text}" for own, text in zip(dates.read_years(year.cells, year.name), texts, strict=True)
        ]
        texts = texts if form == "w{}" else dates.in_calendar_years(texts)
    cells: list[Value] = [text if key else None for text, key in zip(texts, part.keys, strict=True)]
    return replace(part, name=", ".join(own.name for own in (year, part, day) if own), cells=cells)


def read_times(column: Column) -> tuple[np.ndarray, bool]:
    """Numbers that sort in time, NaN where missing, and whether they are dates, as serials of the 1900 system."""
    if holds_serials(column):
        return column.numbers + (DAYS_TO_1904 if column.source.date1904 else 0), True
    of_eras = column.kind != "dates" and _YEAR.fullmatch(_heading(column)) and not all(map(is_number, column.sample))
    school_years = holds_years(column) and any(re.search("[-/–]", key) for key in column.keys)
    if school_years or (of_eras and all(dates.read_years(column.sample))):
        years = np.array(dates.read_years(column.cells), float)
        return np.where(np.array(column.keys) == "", np.nan, years), False
    if column.kind == "numbers":
        packed = _unpacked(column.numbers)
        return (column.numbers, False) if packed is None else (packed, True)
    if _seems_yearless(column) and _holds_short_years(column):
        return _serials(column, dates.MONTH_AND_YEAR), True
    shapes = {re.sub(r"\d+", "0", key, count=1) for key in column.keys if key}
    counted = len(shapes) == 1 and re.fullmatch(r"\D*0\D*", min(shapes))  # P1, P2, P3
    if counted and not any(map(dates.is_date, column.sample)):
        return np.array([float(re.sub(r"\D", "", key) or "nan") for key in column.keys]), False
    return _from_text(column), True


def _unpacked(numbers: np.ndarray) -> np.ndarray | None:
    """2024.01, 202401 and 20240131; or weeks, if they run on to 202452."""
    packed, places = np.unique(np.round(np.where(numbers < 2200, numbers * 100, numbers), 6), return_inverse=True)
    digits = [f"{number:.15g}" for number in packed[~np.isnan(packed)]]
    if not all(re.fullmatch(r"(1[89]|2[01])\d{4}(\d\d)?", text) for text in digits):
        return None
    for form in ("{} {}月{}", "{}-w{}{}"):
        moments = [dates.read_date(form.format(text[:4], text[4:6], text[6:]), "ymd") for text in digits]
        if all(moments):
            return np.array([*(to_serial(one) for one in moments if one), math.nan])[places]
    return None


def _from_text(column: Column) -> np.ndarray:
    """Of the orders of day, month and year that read every cell, the one that clearly gives the evenest times."""
    filled = np.array([not is_missing_number(cell) for cell in column.cells])
    orders = {tuple(dates.read_date(cell, order) for cell in column.sample): order for order in dates.ORDERS}
    readings = [_serials(column, order) for order in (orders.values() if len(column.cells) > 10_000 else dates.ORDERS)]
    readable = [serials for serials in readings if not np.isnan(serials[filled]).any()]
    if not readable:
        index = int(min((np.isnan(serials) & filled for serials in readings), key=np.sum).argmax())
        cause = tr('"{text}" is not a date, or is not written like the others', text=tidy(column.cells[index])[:40])
        raise BadInput(column.where(index), cause, tr("Write it as 2024-01-31"))
    best = min(readable, key=_unevenness)
    for other in readable:
        differing = np.flatnonzero((other != best) & filled)
        if len(differing) and _unevenness(other) < 2 * _unevenness(best):
            cause = tr('in "{text}" the day may come first or second', text=tidy(column.cells[differing[0]]))
            raise BadInput(column.where(differing[0]), cause, tr("Write the dates year first, as 2024-01-31"))
    return best


def _serials(column: Column, order: str) -> np.ndarray:
    offset = DAYS_TO_1904 if column.source.date1904 else 0
    serials = np.array([x + offset if isinstance(x, float) and 0 < x < _SERIALS[1] else math.nan for x in column.cells])
    read = {index: dates.read_date(cell, order) for index, cell in enumerate(ticking(column.cells))}
    moments = {index: one for index, one in read.items() if one}
    for (index, one), year in zip(moments.items(), _years(list(moments.values())), strict=True):
        if year % 4 == 0 or (one.month, one.day) != (2, 29):
            serials[index] = to_serial(one.replace(year=year))
    return serials


def _years(moments: list[datetime]) -> list[int]:
    """A date without a year lies within six months of its neighbour. If none has one, it is this year."""
    years = np.array([one.year for one in moments], int)
    known = years != dates.NO_YEAR
    if known.all():
        return years.tolist()
    turns = np.cumsum(np.rint(-np.diff([one.month for one in moments], prepend=moments[0].month) / 12)).astype(int)
    if not known.any():
        leap_days = [index for index, one in enumerate(moments) if (one.month, one.day) == (2, 29)]
        anchor, today = (leap_days or [-1])[0], date.today().year
        known[anchor], years[anchor] = True, today - today % 4 if leap_days else today
    anchors = np.maximum.accumulate(np.where(known, np.arange(len(moments)), known.argmax()))
    return (years[anchors] + turns - turns[anchors]).clip(1, 9999).tolist()


def _unevenness(serials: np.ndarray) -> float:
    gaps = np.diff(np.unique(serials[~np.isnan(serials)]))
    return float(gaps.max() / gaps.min()) if len(gaps) else 1.0
