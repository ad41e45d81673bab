"""Recognises the cells that hold the same formula, filled down or across, so that it is parsed and lowered once."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from xlrnn.formula.moving import Template, template_of
from xlrnn.formula.parser import FORMULAS_REMEMBERED, Unreadable, parse
from xlrnn.formula.snapshot import Formula
from xlrnn.formula.tokens import ADDRESS, BRACKETS, QUOTED, TEXT, WORD, corners
from xlrnn.formula.tree import Tree

_ADDRESSES = re.compile(rf"{TEXT}|{QUOTED}|{BRACKETS}|({ADDRESS})|{WORD}", re.DOTALL)
_WHAT_FILLING_CHANGES = re.compile(r"(?<![$A-Z])[A-Z]+|(?<![$0-9])[0-9]+")  # and more
_MOST_ALIKE = 16  # shapes that differ only in that; trying more would be no quicker


class Shape(NamedTuple):
    sheet: str
    tree: Tree | Unreadable
    array: tuple[int, int] | None
    spills: bool
    one_entry: bool = False  # of an array formula that is computed cell by cell


class _Repeated(NamedTuple):
    template: Template
    array: tuple[int, int] | None
    spills: bool

    def foretells(self, formula: Formula) -> bool:
        text, row, column, array, spills = formula
        return text == self.template.at(row, column) and array == self.array and spills == self.spills


class Shapes:
    def __init__(self) -> None:
        self.all: list[Shape] = []
        self._numbers: dict[object, int] = {}
        self._repeated: dict[tuple[str, str], dict[int, _Repeated]] = {}  # by what filling leaves of the text

    def number(self, sheet: str, formula: Formula) -> int:
        """Equal for formulas of one shape."""
        number = self._numbers.setdefault((sheet, _relative_form(formula)), len(self.all))
        if number == len(self.all):
            tree: Tree | Unreadable
            try:
                tree = parse(formula.text, formula.row, formula.column)
            except Unreadable as unreadable:
                tree = unreadable
            self.all.append(Shape(sheet, tree, formula.array, formula.spills))
        return number

    def numbers(self, sheet: str, formulas: Iterable[Formula]) -> list[int]:
        """The same for many. It is far quicker to foretell a text from a known shape than to take it apart."""
        numbers, number = [], -1
        before, known = None, None
        for formula in formulas:
            if formula is not before and not (known and known.foretells(formula)):
                number, known = self._recognise(sheet, formula)
            before = formula
            numbers.append(number)
        return numbers

    def _recognise(self, sheet: str, formula: Formula) -> tuple[int, _Repeated | None]:
        alike = self._repeated.setdefault((sheet, _WHAT_FILLING_CHANGES.sub("", formula.text)), {})
        for number, known in alike.items():
            if known.foretells(formula):
                return number, known
        count = len(self.all)
        number = self.number(sheet, formula)
        if number == count:  # many a formula stands only once
            return number, None
        known = _Repeated(template_of(formula), formula.array, formula.spills)
        if len(alike) < _MOST_ALIKE:
            alike[number] = known
        return number, known


@lru_cache(FORMULAS_REMEMBERED)
def _relative_form(formula: Formula) -> tuple[object, ...]:
    """Its text, with each address as seen from its own cell."""
    pieces: list[object] = [formula.array, formula.spills]
    done = 0
    for match in _ADDRESSES.finditer(formula.text):
        if match[1] and (ends := corners(match[1], formula.row, formula.column)):
            pieces += formula.text[done : match.start()], *ends
            done = match.end()
    return (*pieces, formula.text[done:])
