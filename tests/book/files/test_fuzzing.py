"""Whatever a file holds, it is read or refused with a message; and whatever we write is read back as it was."""

import random
import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

import xlrnn
from tests.support.workbooks import contents, make_workbook, parts, rewrite, write_cells
from xlrnn.book.files.reader import read_workbook
from xlrnn.formula.address import Cell
from xlrnn.formula.blocks import blocks
from xlrnn.formula.snapshot import CellError

SPLINTERS = [
    *b'< > / " & &#0; \xff -1 1e999 99999999999 A0 <c> </c> <f/> <v> </row> <!-- shared array s _xD800_'.split(),
    b"",
]
CONSTANTS = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(max_size=20),
    st.text("_x0D<&'=\r\n ", max_size=12),
    st.sampled_from([True, False, None, CellError.NA]),
)
CELLS = st.builds(Cell, st.just("S"), st.integers(1, 6), st.integers(1, 6))
MODEL = {"S": {"B2": 1, "C2": "text", "B4": "=B2*2", "D4": True, "H1:H2": "{=B2:B3}"}}


def test_damaged_xml_never_crashes(tmp_path):
    seed = write_cells(make_workbook(tmp_path / "seed.xlsx", MODEL, {"w": "S!$B$2"}), {"S!B4": 2.0})
    originals = {name: xml for name, xml in parts(seed).items() if re.search("sheet|workbook|Strings|Types", name)}
    chance, survivors = random.Random(0), 0
    for _ in range(600):
        name = chance.choice(sorted(originals))
        pieces = re.findall(rb"\w+|\W", originals[name])
        pieces[chance.randrange(len(pieces) // 4, len(pieces))] = chance.choice([*SPLINTERS, chance.choice(pieces)])
        rewrite(seed, originals | {name: b"".join(pieces)})
        with suppress(xlrnn.BadInput):
            sheet = read_workbook(seed).active_sheet
            written = write_cells(seed, {f"{sheet}!B2": 5.0}, tmp_path / "out.xlsx")
            assert read_workbook(written).value(Cell(sheet, 2, 2)) == 5
            survivors += 1
            xlrnn.undo(written)
            xlrnn.undo(written)
    assert 50 < survivors < 550


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.dictionaries(CELLS, CONSTANTS, min_size=1), st.dictionaries(CELLS, CONSTANTS, min_size=1))
def test_edits_arrive_exactly_and_undo_exactly(tmp_path_factory, first, second):
    path = make_workbook(tmp_path_factory.mktemp("edits") / "book.xlsx", MODEL)
    states = [contents(read_workbook(path))]
    for edits in ({str(cell): value for cell, value in edits.items()} for edits in (first, second)):
        states.append({place: value for place, value in (states[-1] | edits).items() if value is not None})
        assert contents(read_workbook(write_cells(path, edits, path))) == states[-1]
    for state in reversed(states[:-1]):
        assert contents(read_workbook(xlrnn.undo(path).output)) == state


@settings(derandomize=True, database=None)
@given(st.sets(CELLS))
def test_blocks_cover_each_cell_once(cells):
    assert sorted(cell for block in blocks(cells) for cell in block.cells()) == sorted(cells)


def test_damaged_compression_is_refused_or_changes_nothing(tmp_path):
    path = make_workbook(tmp_path / "seed.xlsx", MODEL)
    whole, expected, refusals = path.read_bytes(), contents(read_workbook(path)), 0
    start = whole.index(b"sheet1.xml") + len(b"sheet1.xml")
    for place in range(start, start + 200):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            assert contents(read_workbook(path)) == expected
        except xlrnn.BadInput:
            refusals += 1
    assert refusals > 150


def test_a_part_that_is_zipped_quickly_unzips_alike(tmp_path, monkeypatch):
    path = make_workbook(tmp_path / "seed.xlsx", MODEL)
    usual = parts(write_cells(path, {"S!B2": 5.0}, tmp_path / "usual.xlsx"))
    monkeypatch.setattr("xlrnn.book.files.package_edit._LARGE_PART", 0)
    quick = parts(write_cells(path, {"S!B2": 5.0}, tmp_path / "quick.xlsx"))
    assert quick["xl/worksheets/sheet1.xml"] == usual["xl/worksheets/sheet1.xml"] and quick.keys() == usual.keys()
