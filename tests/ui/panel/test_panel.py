"""The panel in Japanese, with real clicks beside Calc.

Tk cannot outlive its screen, so every test that opens a window in this process belongs in this file.
"""

import pytest

from tests.support.workbooks import make_workbook
from tests.ui.addin.desk import calc_on_a_screen, stays_the_same
from tests.ui.addin.manager import Manager
from tests.ui.addin.scripted import LINE
from tests.ui.panel.hand import panel_beside
from xlrnn.book.live.hosts import host_of
from xlrnn.ui.panel.dialogs import choose_workbook

SET_UP = {"xlrnn_weights": "S!$B$1:$B$2", "xlrnn_loss": "S!$B$3"}


@pytest.fixture(scope="module")
def running_desk(home):
    with calc_on_a_screen(home) as desk:
        yield desk


@pytest.fixture
def desk(running_desk, caplog):
    yield running_desk
    for book in list(running_desk.app.books):
        book.close()
    assert caplog.get_records("call") == []


@pytest.fixture
def line(desk, tmp_path):
    return lambda names=None, **cells: desk.open(make_workbook(tmp_path / "line.xlsx", {"S": LINE | cells}, names))


def weights(book):
    return book.sheets[0]["B1:B2"].value


def test_train_in_a_new_workbook_shows_the_guess_and_goes_on_once_it_is_mended(desk, line):
    book = line(A10="テスト誤差", B10="=(B1*9+B2-19)^2")
    with panel_beside(desk, book, "train") as hand:
        assert "推測" in hand.message
        assert "B3  loss  41.5" in hand.texts()
        hand.click("B1:B2")
        assert hand.selection() == ["S!B1:B2"]
        hand.take("loss", "C5:C8")
        assert "S!C5:C8" in hand.message  # is not one cell
        hand.take("test_loss", "B10")
        assert "B10  テスト誤差  196" in hand.texts()
        assert weights(book) == [0.5, 0.5]

        hand.click("この設定を使う")
        hand.wait(lambda: hand.page is hand.panel.run_page and not hand.panel.jobs)
        assert weights(book) == pytest.approx([2, 1], abs=0.3)
        training, test = hand.page.loss_chart.lines
        assert (training[-1][1], test[-1][1]) == pytest.approx([book.sheets[0][cell].value for cell in ("B3", "B10")])
        hand.click("レポート")
        assert book.sheets.active.name in hand.message
        assert book.sheets.active.name != "S"
        book.sheets["S"].impl.activate()
        hand.click("元に戻す")
        assert weights(book) == [0.5, 0.5]
        hand.click("やり直し")
        assert weights(book) == pytest.approx([2, 1], abs=0.3)


def test_the_spreadsheet_s_step_is_served_with_the_panel_s_rate(desk, line):
    book = line(SET_UP)
    with panel_beside(desk, book, "panel") as hand:
        hand.choose(hand.page.settings["learning_rate"], "0.01")
        by_hand = book.sheets[0]["D1:D2"].value
        for steps in 1, 2:
            desk.click("Step", book)
            hand.wait(lambda: len(hand.page.loss_chart.lines[0]) == steps + 1)  # noqa: B023
            assert weights(book) == pytest.approx(by_hand)
            by_hand = book.sheets[0]["D1:D2"].value
        hand.settle()
        assert hand.panel._prepared
        book.sheets[0]["B8"].value = 70  # after the panel has read ahead
        by_hand = book.sheets[0]["D1:D2"].value
        desk.click("Step", book)
        hand.wait(lambda: weights(book) == pytest.approx(by_hand))


def test_a_stored_goal_of_1_shows_as_100_percent_and_is_saved_as_it_was(desk, line):
    book = line(SET_UP | {"xlrnn_accuracy": "S!$B$4", "xlrnn_goal": "1"})
    with panel_beside(desk, book, "set_up") as hand:
        hand.wait(lambda: hand.page._goal.get() == "100%")
        hand.take("learning_rate", "A6")
        hand.click("この設定を使う")
        assert (book.names["xlrnn_goal"].refers_to, book.names["xlrnn_rate"].refers_to) == ("=1", "=S!$A$6")


def test_an_example_from_the_chooser_has_its_macros_on(desk, tmp_path, monkeypatch):
    def click_the_first_example(root):
        [page] = root.winfo_children()
        page.winfo_children()[2].invoke()

    monkeypatch.setenv("DISPLAY", desk.env["DISPLAY"])
    monkeypatch.setattr("xlrnn.ui.addin.actions.examples_folder", lambda: tmp_path)
    monkeypatch.setattr("xlrnn.book.live.opening._applications", lambda file: [desk.app])
    monkeypatch.setattr("tkinter.Tk.mainloop", click_the_first_example)
    assert choose_workbook().api.AllowMacroExecution


def test_loop_asks_for_its_ranges_and_then_runs(desk, line):
    book = line()
    with panel_beside(desk, book, "loop") as hand:
        assert "コピー元" in hand.message
        hand.take("loop_accuracy", "B4")
        hand.take("copy", "D1:D2")
        hand.take("paste", "B1")
        hand.click("この設定を使う")
        hand.wait(lambda: hand.page is hand.panel.run_page and not hand.panel.jobs)
        assert book.sheets[0]["B4"].value == 1
        assert [score for _, score in hand.page.accuracy_chart.lines[0][-1:]] == [1], hand.message


def test_watch_pauses_and_stops(desk, tmp_path):
    manager = Manager(desk, tmp_path / "watched.xlsm", "ja")
    start = manager.weights()
    with panel_beside(desk, manager.book, "panel") as hand:
        hand.click("観察", settle=False)
        hand.wait(lambda: manager.weights() != start and hand.page.loss_chart.lines[0])
        hand.click("一時停止", settle=False)
        hand.wait(lambda: "再開" in hand.texts() and stays_the_same(manager.weights))
        held = manager.weights()
        hand.click("再開", settle=False)
        hand.wait(lambda: manager.weights() != held)
        hand.click("停止")
        assert "停止しました" in hand.message
        hand.click("このまま使う")
        assert manager.weights() != start


def test_the_picture_follows_watch(desk, tmp_path):
    manager = Manager(desk, tmp_path / "drawn.xlsm", "ja")
    with panel_beside(desk, manager.book, "draw") as hand:
        hand.wait(lambda: hand.page.picture and hand.page.picture.view["image"])
        first = hand.page.picture.view["image"]
        hand.click("観察", settle=False)
        hand.wait(lambda: hand.page.picture.view["image"] != first)
        assert hand.page.picture.subject.weights is not None


def test_a_finding_leads_to_its_cell(desk, line):
    book = line(B7="5")
    with panel_beside(desk, book, "check") as hand:
        hand.click("S!B7")
        assert hand.selection() == ["S!B7"]


def test_new_network_builds_the_chosen_type_and_size(desk, tmp_path):
    cells = {"A1": "kind", "B1": "t1", "C1": "t2"}
    for row in range(2, 42):
        cells |= {f"A{row}": "ab"[row % 2], f"B{row}": row % 7, f"C{row}": row % 2}
    book = desk.open(make_workbook(tmp_path / "table.xlsx", {"S": cells}))
    with panel_beside(desk, book, "new_network:classify") as hand:
        hand.take("column", "A5")
        hand.choose(hand.page.network["cell"], "多層パーセプトロン")
        hand.choose(hand.page.network["hidden"], "4")
        hand.click("作成")
        assert "kind" in hand.message
        assert "パーセプトロン" in hand.message
        assert len(host_of(book).extents()) > 1
