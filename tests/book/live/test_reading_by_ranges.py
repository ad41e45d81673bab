"""Excel for Mac is read range by range. Here its answers are scripted, as Microsoft documents Formula and Formula2."""

from types import SimpleNamespace

from tests.support.workbooks import area, contents
from xlrnn.book.live.reading import read_ranges

# Value, Formula and Formula2.
CELLS = {
    "A1": (2.0, "2", "2"),
    "B1": ("=text", "=text", "=text"),
    "C1": (4.0, "=A1*$A$1+EXP(0)-1", "=A1*$A$1+EXP(0)-1"),
    "D1": (2.0, "=A1:A2", "=@A1:A2"),
    "A2": (1.0, "=SEQUENCE(2,2)", "=SEQUENCE(2,2)"),
    "B2": (2.0, "", ""),
    "A3": (3.0, "", ""),
    "B3": (4.0, "", ""),
    "C2": (3.0, "=SUBTOTAL(109,A2#)", "=SUBTOTAL(109,A2#)"),
    "D2": (1.0, "=A2:A3", "=A2:A3"),
    "D3": (3.0, "=A2:A3", "=A2:A3"),
}


def grid(block, which):
    flat = [CELLS.get(cell.a1, (None, "", ""))[which] for cell in block.cells()]
    return [flat[start : start + block.shape[1]] for start in range(0, len(flat), block.shape[1])]


def test_spills_arrays_and_implicit_intersection_are_told_apart():
    table = SimpleNamespace(name="T", range=SimpleNamespace(address="$B$1:$B$3"), show_headers=True, show_totals=False)
    host = SimpleNamespace(
        book=SimpleNamespace(name="Book1", sheets=SimpleNamespace(active=SimpleNamespace(name="S")), names=[]),
        read_options=lambda snapshot: setattr(snapshot, "iterates", True),
        is_row_hidden=lambda sheet, row: row == 3,
        is_filtered=lambda sheet: False,
        extents=lambda: {"S": area("S!A1:D3")},
        values=lambda block: grid(block, 0),
        range=lambda block: SimpleNamespace(formula=grid(block, 1), has_array=block.a1 in ("D2", "D3")),
        dynamic_formulas=lambda block: grid(block, 2),
        tables=lambda sheet: [table],
    )
    snapshot = read_ranges(host).snapshot
    assert contents(snapshot) == {
        "S!A1": 2,
        "S!B1": "=text",
        "S!C1": ("=A1*$A$1+EXP(0)-1", None, False),
        "S!D1": ("=A1:A2", None, False),
        "S!A2": ("=SEQUENCE(2,2)", (2, 2), True),
        "S!C2": ("=SUBTOTAL(109,A2#)", (1, 1), True),
        "S!D2": ("=A2:A3", (2, 1), False),
    }
    assert (snapshot.iterates, snapshot.sheets["S"].hidden_rows, snapshot.sheets["S"].filtered_rows) == (
        True,
        {3},
        set(),
    )
    assert snapshot.tables == [("T", area("S!B1:B3"), ("=text",), 1, 0)]
