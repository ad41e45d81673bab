"""The criteria of COUNTIF and its family, such as ">5" or "ab*", and which entries pass them."""

import re
import sys
from collections.abc import Hashable
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from xlrnn.autodiff.quantity import Node
from xlrnn.formula.coercion import DATE_OR_TIME, number_in, to_number
from xlrnn.formula.failing import may_fail
from xlrnn.formula.functions.registry import Comparison
from xlrnn.formula.operators import compare, is_error, type_rank
from xlrnn.formula.serial_dates import to_excel_serial
from xlrnn.formula.site import Site
from xlrnn.formula.snapshot import CellError
from xlrnn.formula.values import Failure, choose, is_number

_CRITERION = re.compile(r"(<>|<=|>=|=|<|>)?(.*)", re.DOTALL)
_WORDS: dict[str, Any] = {"TRUE": True, "FALSE": False, **{error.value: error for error in CellError}}
_YEAR_FIRST = re.compile(r"(\d{4})[/-](\d\d?)[/-](\d\d?)")
_BEFORE_WILDCARDS = re.compile(r"[^*?~Σσς]+(?=.*[*?~])")  # a sigma's small form depends on what follows it
BOUNDS = ("<", "<=", ">", ">=")


def has_wildcards(text: str) -> bool:
    return "*" in text or "?" in text or "~" in text


@lru_cache(maxsize=256)
def wildcard(pattern: str) -> re.Pattern[str]:
    """* and ? as Excel reads them. Each run between stars is matched once and kept, so no pattern can take long."""
    runs = [""]
    for piece in re.findall(r"~[*?~]|.", pattern, re.DOTALL):
        if piece == "*":
            runs.append("")
        else:
            runs[-1] += "." if piece == "?" else re.escape(piece[-1])
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    return re.compile(runs[0] + middle + (f".*{runs[-1]}" if runs[1:] else ""), re.DOTALL | re.IGNORECASE)


class CriterionTest(NamedTuple):
    """A criterion such as ">5". A bare value has no symbol."""

    symbol: str | None
    wanted: Any
    kind: type  # of `wanted`, because TRUE equals 1 in Python

    @property
    def is_equality(self) -> bool:
        if self.symbol not in (None, "="):
            return False
        return not has_wildcards(self.wanted) if self.kind is str else self.kind is not Node

    @property
    def is_inequality(self) -> bool:
        return self.symbol == "<>" and self._replace(symbol="=").is_equality

    @property
    def bounds(self) -> list["CriterionTest"]:
        """Tests of order that an entry must pass to pass this one. "ab*" lies between "ab" and what follows it."""
        if self.symbol in BOUNDS:
            return [self] if self.kind in (float, str) else []
        if self.kind is not str or self.symbol == "<>" or not (start := _BEFORE_WILDCARDS.match(self.wanted)):
            return []
        return [CriterionTest(">=", start[0], str), CriterionTest("<=", start[0] + chr(sys.maxunicode), str)]

    def passes(self, entry: Any) -> Any:
        symbol, wanted, kind = self
        if kind is str and symbol not in BOUNDS:
            return self._fits(entry) != (symbol == "<>")
        if kind is CellError and may_fail(entry):
            return compare("=", is_error(entry), symbol != "<>")
        if type(entry) is str and symbol in (None, "=") and is_number(wanted):
            entry = number_in(entry)
        if CellError in (type(entry), kind):
            return (entry is wanted) != (symbol == "<>")
        if entry is None or type_rank(entry) != type_rank(wanted) or wanted == "":
            return symbol == "<>"
        passes = compare(symbol or "=", entry, wanted)
        return choose([is_error(entry)], [symbol == "<>", passes]) if may_fail(entry) else passes

    def _fits(self, entry: Any) -> bool:
        if not self.wanted:
            return entry is None or (entry == "" and self.symbol is None)
        if type(entry) is not str:
            return False
        if has_wildcards(self.wanted):
            return wildcard(self.wanted).fullmatch(entry) is not None
        return entry.lower() == self.wanted.lower()


def _read_date(text: str, date1904: bool) -> float:
    """Only a date that starts with its year means the same in every region. Others are refused."""
    date = _YEAR_FIRST.fullmatch(text)
    if not date:
        return to_number(text)
    try:
        return to_excel_serial(datetime(int(date[1]), int(date[2]), int(date[3])), date1904)
    except ValueError:
        raise Failure(CellError.NUM) from None


def read_test(site: Site, criterion: Any) -> CriterionTest:
    symbol, wanted = None, 0.0 if criterion is None else criterion
    if type(criterion) is Comparison:
        symbol, wanted = criterion
    elif type(wanted) is str:
        symbol, text = _CRITERION.fullmatch(wanted).groups()  # type: ignore[union-attr]
        wanted = number_in(text)
        if wanted is None and symbol in BOUNDS and DATE_OR_TIME.fullmatch(text):
            wanted = _read_date(text, site.workspace.snapshot.date1904)
        elif wanted is None:
            wanted = _WORDS.get(text.upper(), text)
    return CriterionTest(symbol, wanted, type(wanted))


def bucket(value: Any) -> Hashable:
    """Equal for all the entries that one test of equality can pass, and for few others."""
    if type(value) is str:
        number = number_in(value)
        if number is None:
            return value.lower() or None
        value = number
    return float(f"{value:.14g}") if type(value) is float else value
