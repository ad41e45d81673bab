"""Text functions."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial, reduce
from typing import Any

import numpy as np

from xlrnn.formula.coercion import checked, fixed, number_in, to_number, to_text
from xlrnn.formula.functions.arrays import constants
from xlrnn.formula.functions.criteria import wildcard
from xlrnn.formula.functions.registry import Anything, Constant, Flag, Grid, Integer, Scalar, Text, function, table
from xlrnn.formula.operators import MAX_TEXT, join, known, limited, on_scalars
from xlrnn.formula.snapshot import CellError
from xlrnn.formula.values import Array, Failure, Unsupported, array_of, is_truth
from xlrnn.messages import tr

_GENERAL_WIDTH = 11
_NUMBER_FORMAT = re.compile(r"(#,##0|#*0+)(?:\.(0+))?(%?)")


def _require(condition: object) -> None:
    if not condition:
        raise Failure(CellError.VALUE)


def _joined(values: Iterable[Any]) -> Any:
    return reduce(lambda a, b: on_scalars(join, a, b), values, "")


@function("LEFT")
def _left(text: Text, count: Integer = 1) -> str:
    return _middle(text, 1, count)


@function("RIGHT")
def _right(text: Text, count: Integer = 1) -> str:
    return _middle(text, max(len(text) - count, 0) + 1, count)


@function("MID")
def _middle(text: Text, start: Integer, count: Integer) -> str:
    _require(start >= 1 and count >= 0)
    return text[start - 1 : start - 1 + count]


@function("REPLACE")
def _replace(text: Text, start: Integer, count: Integer, new: Text) -> str:
    _require(start >= 1 and count >= 0)
    return limited(text[: start - 1] + new + text[start - 1 + count :])


@function("SUBSTITUTE")
def _substitute(text: Text, old: Text, new: Text, which: Integer | None = None) -> str:
    _require(which is None or which >= 1)
    parts = text.split(old) if old else [text]
    if which is None:
        _require(len(parts) * len(new) <= 2 * MAX_TEXT)
        return limited(new.join(parts))
    return limited(old.join(parts[:which]) + new + old.join(parts[which:])) if which < len(parts) else text


@function("REPT")
def _repeat(text: Text, times: Integer) -> str:
    _require(0 <= len(text) * times <= MAX_TEXT)
    return text * times if text else ""


@function("FIND")
def _find(wanted: Text, text: Text, start: Integer = 1) -> int:
    place = text.find(wanted, start - 1)
    _require(start >= 1 and place >= 0)
    return place + 1


@function("SEARCH")
def _search(wanted: Text, text: Text, start: Integer = 1) -> int:
    pattern = re.sub(r"(~[*?~])|~", r"\1", wanted)  # here, a tilde before any other character is dropped
    found = wildcard(pattern).search(text, max(start - 1, 0))
    if found is None or not 1 <= start <= len(text) + 1:
        raise Failure(CellError.VALUE)
    return found.start() + 1


@function("TEXTJOIN")
def _text_join(delimiter: Text, skip_empty: Flag, *arrays: Grid) -> Any:
    parts = [entry for array in arrays for entry in array.flat if not (skip_empty and entry in (None, ""))]
    return _joined([piece for part in parts for piece in (delimiter, part)][1:])


@function("TEXTSPLIT")
def _text_split(text: Text, across: Grid | None = None, down: Grid | None = None, skip_empty: Flag = False) -> Array:
    _require(across is not None or down is not None)

    def split(whole: str, marks: Array | None) -> list[str]:
        if marks is None:
            return [whole]
        patterns = [re.escape(to_text(mark)) for mark in constants(marks).flat]
        _require(all(patterns))
        return [part for part in re.split("|".join(patterns), whole) if part or not skip_empty]

    rows = [split(line, across) for line in split(text, down)]
    _require(width := max(map(len, rows), default=0))
    return array_of((entry for row in rows for entry in [*row, *[CellError.NA] * (width - len(row))]), len(rows), width)


def _beside_mark(side: int, text: Text, mark: Text, which: Integer = 1) -> str:
    _require(which and mark)
    parts = text.split(mark)
    if abs(which) >= len(parts):
        raise Failure(CellError.NA)
    return mark.join((parts[:which], parts[which:])[side])


function("TEXTBEFORE")(partial(_beside_mark, 0))
function("TEXTAFTER")(partial(_beside_mark, 1))


@function("FIXED")
def _fixed(number: Constant, decimals: Integer = 2, no_commas: Flag = False) -> str:
    _require(abs(decimals) <= 127)
    rounded = Decimal(f"{number:.15g}").quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP, Context(prec=500))
    return f"{rounded or abs(rounded):{'' if no_commas else ','}f}"


def _general(number: float) -> str:
    """Whichever notation comes closer in eleven characters."""
    size = abs(number)
    scientific = np.format_float_scientific(size, precision=5, unique=False, trim="-").upper().replace(".E", "E")
    decimals = max(_GENERAL_WIDTH - len(f"{size:.0f}") - 1, 0)
    plain = np.format_float_positional(size, precision=decimals, unique=False, trim="-")
    fits = len(plain) <= _GENERAL_WIDTH and abs(float(plain) - size) <= abs(float(scientific) - size)
    return ("-" if number < 0 else "") + (plain if fits else scientific)


@function("TEXT")
def _text(value: Anything, pattern: Text) -> Any:
    def formatted(plain: Any) -> str:
        plain = fixed(checked(plain))
        number = number_in(plain) if type(plain) is str else None if is_truth(plain) else to_number(plain)
        if number is None:
            return to_text(plain)
        if pattern in ("General", "@"):
            return _general(number)
        if not (match := _NUMBER_FORMAT.fullmatch(pattern)):
            raise Unsupported(tr("xlrnn does not know the number format {pattern!r}", pattern=pattern))
        whole, decimals, percent = match.groups("")
        digits = _fixed(number * (100 if percent else 1), len(decimals), no_commas="," not in whole)
        return digits.zfill(whole.count("0") + len(decimals) + bool(decimals) + (digits[0] == "-")) + percent

    return known(formatted, value)


@function("VALUE", "NUMBERVALUE")
def _value(value: Scalar) -> Any:
    _require(not is_truth(value))
    return to_number(value)


def _code(text: str, highest: int) -> int:
    _require(text)
    return ord(_character(ord(text[0]), highest))


def _character(code: int, highest: int) -> str:
    _require(1 <= code <= 0x10FFFF)
    if code > highest:
        raise Unsupported(tr("characters past 127 depend on the region"))
    return chr(code)


table({"CONCATENATE": lambda *values: _joined(values)}, kind=Scalar)
table({"CONCAT": lambda *arrays: _joined(entry for array in arrays for entry in array.flat)}, kind=Grid)
table({"CHAR": lambda code: _character(code, 127), "UNICHAR": lambda code: _character(code, 0x10FFFF)}, kind=Integer)
table(
    {
        "CLEAN": lambda text: "".join(letter for letter in text if letter >= " "),
        "CODE": lambda text: _code(text, 127),
        "EXACT": lambda a, b: a == b,
        "LEN": lambda text: len(text),
        "LOWER": lambda text: text.lower(),
        "PROPER": lambda text: text.title(),
        "TRIM": lambda text: re.sub("([ \u3000])[ \u3000]+", r"\1", text.strip(" \u3000")),
        "UNICODE": lambda text: _code(text, 0x10FFFF),
        "UPPER": lambda text: text.upper(),
    },
    kind=Text,
)
