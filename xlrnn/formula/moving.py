"""A formula's text with its references changed, and everything else left as its author typed it."""

import re
from functools import lru_cache

from xlrnn.formula.address import MAX_COLUMN, MAX_ROW, column_letters, column_number
from xlrnn.formula.parser import FORMULAS_REMEMBERED
from xlrnn.formula.snapshot import Formula
from xlrnn.formula.tokens import corners, tokens

_COORDINATE = re.compile(r"(\$?)(?:([A-Za-z]+)|([0-9]+))")
_NUMBER = re.compile(r"(\$?)[0-9]+")


def _references(text: str) -> list[re.Match[str]]:
    return [token for token in tokens(text) if token["address"] and corners(token["address"], 1, 1)]


def split_at_references(text: str) -> list[str]:
    """Other text and references by turns, other text first and last. A reference includes its sheet."""
    pieces: list[str] = []
    done = 0
    for token in _references(text):
        start = token.start("sheet" if token["sheet"] else "address")
        pieces += text[done:start], text[start : token.end()]
        done = token.end()
    return [*pieces, text[done:]]


def which_numbers_move_down(text: str) -> list[bool]:
    """For each run of digits, whether it is a row that changes as the formula is filled down."""
    inside = {place for token in _references(text) for place in range(*token.span("address"))}
    return [number.start() in inside and not number[1] for number in _NUMBER.finditer(text)]


def text_at(formula: Formula, row: int, column: int) -> str:
    """What the formula bar shows in one cell of a shared formula."""
    return formula.text if (row, column) == (formula.row, formula.column) else template_of(formula).at(row, column)


class Template:
    """Gives a formula's text as it would be if filled into another cell. References wrap round the sheet's edge."""

    def __init__(self, formula: Formula) -> None:
        self._across: list[int] = []
        self._down: list[int] = []

        def placeholder(found: re.Match[str]) -> str:
            if found[1]:
                return found[0]
            if found[2]:
                self._across.append(column_number(found[2]) - formula.column - 1)
                return "%s"
            self._down.append(int(found[3]) - formula.row - 1)
            return "%%d"

        # It is formatted twice: with a column's letters, which serve all the way down, and then with rows.
        pieces = split_at_references(formula.text.replace("%", "%%%%"))
        for index in range(1, len(pieces), 2):
            sheet, mark, address = pieces[index].rpartition("!")
            pieces[index] = sheet + mark + _COORDINATE.sub(placeholder, address)
        self._pattern, self._latest = "".join(pieces), (0, "")

    def at(self, row: int, column: int) -> str:
        latest_column, in_column = self._latest
        if column != latest_column:
            letters = [column_letters((column + across) % MAX_COLUMN + 1) for across in self._across]
            in_column = self._pattern % tuple(letters)
            self._latest = column, in_column
        return in_column % tuple([(row + down) % MAX_ROW + 1 for down in self._down])


template_of = lru_cache(FORMULAS_REMEMBERED)(Template)
