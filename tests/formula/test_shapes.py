"""Foretelling a formula's text gives the shape that taking it apart gives, however it was filled."""

import pytest

from xlrnn.formula import shapes
from xlrnn.formula.moving import text_at
from xlrnn.formula.snapshot import Formula

# As they stand in C3. Several differ only in what looks like a reference, or in how far one reaches.
TEXTS = """
A1*$B$2 B1*$B$2 A2*$B$2 A1*$B$3 $A1*B$2 A1&"A1" A1&"B1" Q1!A1 Q2!A1 A1*1E5 A1*1E6 LOG10(A1)*5% SUM(A:B) SUM(1:2)
A1&"%d%s" '5%'!A1 a1+b2 SUM($A$1:B2) T[A1] T[B1]
""".split()


def filled(texts, rows=range(3, 12), columns=range(3, 30)):
    """In blocks: down each column the texts take turns."""
    places = [
        (row * len(texts) + at, column, text) for column in columns for row in rows for at, text in enumerate(texts)
    ]
    return [Formula(text_at(Formula(text, 3, 3), row, column), row, column) for row, column, text in places]


@pytest.mark.parametrize("texts", [TEXTS, *([text] for text in TEXTS)], ids=" ".join)
def test_foretold_shapes_are_the_true_ones(texts):
    formulas = filled(texts)
    formulas += [formula._replace(row=formula.row + 1) for formula in formulas[::7]]  # copied without adjusting
    formulas += [formula._replace(array=(1, 1)) for formula in formulas[::5]]
    one_by_one = shapes.Shapes()
    assert shapes.Shapes().numbers("S", formulas) == [one_by_one.number("S", formula) for formula in formulas]


def test_a_text_moves_with_its_percent_signs():
    assert text_at(Formula("'5%'!A1*5%&\"%d\"&$A1&A$1", 3, 3), 4, 5) == "'5%'!C2*5%&\"%d\"&$A2&C$1"


@pytest.mark.parametrize("rows", [[3], range(3, 12)], ids=["across", "in blocks"])
def test_a_repeated_formula_is_taken_apart_only_twice(rows, monkeypatch):
    taken_apart, relative_form = [], shapes._relative_form
    monkeypatch.setattr(shapes, "_relative_form", lambda formula: taken_apart.append(formula) or relative_form(formula))
    assert len(set(shapes.Shapes().numbers("S", filled(TEXTS[:5], rows)))) == 5
    assert len(taken_apart) == 10
