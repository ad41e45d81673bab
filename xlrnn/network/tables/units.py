"""Measurements in several units, such as 1分23秒4, 5'11" or 1万2000, as numbers in one."""

import math
import re
from collections.abc import Collection

from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import plain

Units = dict[str, float]  # the size of each; "" is there if a number may go without

_HOURS, _MINUTES = "時間 時 h hr hrs hour hours", "分 m min mins minutes"  # not a message
# A column is read in the unit of size 1. Where two lines fit it alike, as with 5'11" or 2m05, the first wins.
_SIZES: tuple[dict[str, float], ...] = (
    {"' ’ ′ ft feet": 12, "\" ” '' ′′ in inches": 1},
    {"km": 100_000, "m": 100, "cm": 1, "mm": 0.1},
    {"kg": 1000, "g": 1},
    {"st": 14, "lb lbs": 1, "oz": 1 / 16},
    {"歳 年 y yr yrs year years": 12, "か月 ヶ月 カ月 ケ月 ヵ月 mo month months": 1},  # not a message
    {_HOURS: 60, _MINUTES: 1},
    {_HOURS: 3600, f"{_MINUTES} ' ’ ′": 60, "秒 s sec seconds \" ” '' ′′ ": 1},
    {"兆": 1e12, "b bn": 1e9, "億": 1e8, "千万": 1e7, "百万 m": 1e6, "万": 1e4, "千 k": 1e3, "ones ": 1},
)
_SYSTEMS: list[Units] = [{unit: size for names, size in line.items() for unit in names.split(" ")} for line in _SIZES]
_PLAINER = {
    r"^[$€£¥\\]|,(?=\d{3})|[円人]$": "",
    r":(?=\d\d)": "分",
    r"(?<=\d)(秒|\"|”|′′)(\d+)$": r".\2\1",  # what follows the seconds is their tenths and hundredths
}


def likely_units(texts: Collection[Value]) -> Units:
    """Those in which most of these different texts can be read. Empty if there are none."""
    figures = [text for text in texts if re.search(r"\d", str(text))]
    counts = [sum(read_amount(text, units) is not None for text in figures) for units in _SYSTEMS]
    return _SYSTEMS[counts.index(max(counts))] if max(counts) > max(1, 0.75 * len(texts)) else {}


def base_unit(units: Units) -> str:
    """The fullest name of the unit of size 1."""
    return max((unit for unit, size in units.items() if size == 1), key=len, default="")


def converted(cell: Value, unit: str) -> float | None:
    """The amount in that unit. None unless the cell's own units measure the same thing."""
    one = re.sub(r"^([$€£¥\\]?)", r"\g<1>1", unit)
    for units in _SYSTEMS:
        amount, size = read_amount(cell, units), read_amount(one, units)
        if amount is not None and size:
            return amount / size
    return None


def read_amount(cell: Value, units: Units) -> float | None:
    """The units must come from the largest down. A last number with none is in the next, as in 1h30."""
    text = plain(cell).lower()
    for pattern, plainer in _PLAINER.items():
        text = re.sub(pattern, plainer, text)
    before, *parts = re.split(r"(\d+(?:\.\d+)?)", text)
    amount, larger = 0.0, math.inf
    for number, unit in zip(map(float, parts[::2]), parts[1::2], strict=True):
        size = units.get(unit.strip(" -"))
        if size is None and not unit and len(parts) > 2:
            size = max((size for size in units.values() if size < larger), default=None)
        if size is None or number * size >= larger:
            return None
        amount, larger = amount + number * size, size
    return amount if parts and not before else None
