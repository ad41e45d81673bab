"""Reading filled-down rows in bulk gives what reading them cell by cell gives."""

import pytest

from xlrnn.book.contents import own_formula
from xlrnn.book.files.cells import CellReader
from xlrnn.book.files.sheet_xml import SheetXml, cells_in
from xlrnn.formula.address import MAX_ROW, Cell, position, row_and_column
from xlrnn.formula.snapshot import CellError

# @ is the row, ~ the row above.
CELLS = {
    "filled": ("><f>A@*$A$1+SUM(A$1:A~)+Q1!A@+LOG10(@:@)</f><v>@</v>", True),
    "entities": (' t="str"><f>IF(A@&lt;1,&quot;A1&quot;&amp;"é",_xlfn.X(A~))</f><v>a&amp;@</v>', True),
    "no value": ("><f>A@</f>", True),
    "empty text": (' t="str"><f>T(A@)</f><v></v>', True),
    "text that counts": ("><f>A@&amp;&quot;A@&quot;</f><v>1</v>", False),
    "number that counts": ("><f>A@+@</f><v>1</v>", False),
    "fixed row that counts": ("><f>A$@</f><v>1</v>", False),
    "sheet that counts": ("><f>Q@!A@</f><v>1</v>", False),
    "copied unchanged": ("><f>A7</f><v>1</v>", False),
    "escape": ("><f>&#65;@</f><v>1</v>", False),
    "array": ('><f t="array" ref="B@">A@</f><v>1</v>', False),
    "overflow": ("><v>1e@0</v>", False),
    "inline text": (' t="inlineStr"><is><t>same</t></is>', False),
    "shared text": (' t="s"><v>1</v>', False),
}


def read(cell, rows, odd=None, chunk=10**6):
    cells = dict.fromkeys(rows, cell) | (odd or {})
    lines = [
        f'<row r="@"><c r="A@"><v>@.5</v></c><c r="B@"{cell}</c><c r="C@" s="1"/></row>'.replace("@", str(row)).replace(
            "~", str(row - 1)
        )
        for row, cell in cells.items()
    ]
    xml = f"<worksheet><sheetData>{''.join(lines)}</sheetData></worksheet>".encode()
    chunks = (xml[start : start + chunk] for start in range(0, len(xml), chunk))
    return CellReader(["a", "b"], False).read("S", SheetXml(chunks))


def contents(sheet):
    return sheet.values, {key: own_formula(f, Cell("S", *row_and_column(key))) for key, f in sheet.formulas.items()}


@pytest.mark.parametrize("kind", CELLS)
@pytest.mark.parametrize("odd", [{}, {50: "><f>A49</f><v>2</v>", 70: ' t="b"><v>1</v>'}])
def test_bulk_reading_changes_nothing(kind, odd):
    (cell, is_shared), rows = CELLS[kind], [*range(2, 120), *range(130, 160)]
    one_by_one = read(cell, rows, odd)
    in_bulk = read(cell, rows, odd, chunk=500)
    assert contents(in_bulk) == contents(one_by_one)
    assert (len(set(in_bulk.formulas.values())) < len(in_bulk.formulas) / 2) == is_shared


def shared_by(length, numbers):
    cells = {}
    for block, number in enumerate(numbers):
        top = 1 + block * length
        cells |= dict.fromkeys(range(top, top + length), f'><f t="shared" si="{number}"/><v>@</v>')
        cells[top] = f'><f t="shared" ref="B@:B{top + length - 1}" si="{number}">A@&lt;{top}</f><v>1</v>'
    return cells


@pytest.mark.parametrize("chunk", [200, 2000])
@pytest.mark.parametrize("numbers", [range(12), [0] * 12, [0, 1] * 6])
def test_excels_own_shared_formulas_keep_their_first_cells(numbers, chunk):
    cells = shared_by(10, numbers)
    assert read("", cells, cells, chunk) == read("", cells, cells)


def test_shared_formulas_that_begin_anew_are_still_read_in_bulk(monkeypatch):
    cells, one_by_one = shared_by(64, range(10)), []
    monkeypatch.setattr("xlrnn.book.files.cells.cells_in", lambda rows: one_by_one.append(rows) or cells_in(rows))
    assert len(read("", cells, cells, chunk=2000).formulas) == 640
    assert b"".join(one_by_one).count(b"<row ") < 64


def test_rows_past_the_last_are_refused():
    with pytest.raises(ValueError, match="no row"):
        read("><v>1</v>", range(MAX_ROW - 30, MAX_ROW + 2), chunk=200)


@pytest.mark.parametrize(
    ("spelt", "value"),
    [
        ("0.10000000000000001", 0.1),
        ("2.2250738585072011E-308", 2.2250738585072011e-308),
        ("9007199254740993", 9007199254740992.0),
        ("123456789012345678901234567890", 1.2345678901234568e29),
        ("+.5", 0.5),
        ("007", 7.0),
        ("INF", CellError.NUM),
        ("1e999", CellError.NUM),
    ],
)
def test_a_number_is_read_in_bulk_however_it_is_spelt(spelt, value):
    values = read(f"><v>{spelt}</v>", range(1, 100), chunk=500).values
    assert values[position(90, 2)] == value and type(values[position(90, 2)]) is type(value)


@pytest.mark.parametrize("damaged", ["1,2", "true", "null", "[1]"])
def test_what_is_no_number_is_not_read_as_one_in_bulk(damaged):
    with pytest.raises(ValueError):
        read("><v>1</v>", range(1, 100), {90: f"><v>{damaged}</v>"}, chunk=500)
