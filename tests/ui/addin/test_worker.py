"""Keeping order among workers, with made-up actions."""

import subprocess
import sys
import threading
import time

import pytest

from tests.ui.addin.desk import wait_for
from tests.ui.addin.scripted import RecordingHost, click_on, leave_press
from xlrnn.autodiff.machine import first_run
from xlrnn.errors import BadInput
from xlrnn.ui.addin import actions, worker
from xlrnn.ui.addin.actions import Reply
from xlrnn.ui.addin.press import has_panel, sole_panel, sole_worker, sweep, take_later_presses

HOLD = """
import sys, pathlib, xlrnn.ui.addin.press as p
with p.sole_worker(p.Press.read(pathlib.Path(sys.argv[1])), True) as alone:
    print(alone, flush=True)
    input()
"""


def gets_a_turn(press, long=True):
    with sole_worker(press, long) as alone:
        return alone


def test_one_worker_for_each_book_and_no_lock_outlives_a_kill(tmp_path):
    first = leave_press(tmp_path, "train")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, first.file], text=True, **pipes) as holder:
        assert holder.stdout.readline() == "True\n"
        assert not gets_a_turn(first)
        assert not gets_a_turn(leave_press(tmp_path, "train", path="/saved as.xlsx"))
        assert not gets_a_turn(leave_press(tmp_path, "train", window="2"))
        assert gets_a_turn(leave_press(tmp_path, "train", path="/other/a.xlsx", window="2"))
        assert "Still working" in click_on(RecordingHost(), first).text
        holder.kill()
    assert gets_a_turn(first)


@pytest.mark.parametrize(("first_is_long", "second_is_long"), [(True, False), (False, True), (False, False)])
def test_a_click_soon_after_another_kind_waits_its_turn(tmp_path, first_is_long, second_is_long):
    press, turns = leave_press(tmp_path, "step"), []
    second = threading.Thread(target=lambda: turns.append(gets_a_turn(press, second_is_long)))
    with sole_worker(press, first_is_long):
        second.start()
        time.sleep(0.2)
        assert turns == []
    second.join()
    assert turns == [True]


def test_stop_counts_only_for_its_own_book_and_only_after_the_click(tmp_path):
    leave_press(tmp_path, "stop", seconds_ago=1)
    press = leave_press(tmp_path, "train")
    others = leave_press(tmp_path, "stop", path="/b.xlsx", window="2")
    (tmp_path / "half-written.stop").write_bytes(b"\xff\xfes")
    assert not list(take_later_presses(press, ".stop"))
    leave_press(tmp_path, "stop", path="/saved as.xlsx")
    assert list(take_later_presses(press, ".stop"))
    assert others.file.exists()


def test_a_job_that_listens_is_left_to_finish(tmp_path, monkeypatch):
    def train(click):
        assert not click.signals.stop()
        leave_press(tmp_path, "stop")
        wait_for(click.signals.stop)
        time.sleep(0.2)
        return Reply("kept the best")

    monkeypatch.setitem(actions.ACTIONS, "train", train)
    assert click_on(RecordingHost(), leave_press(tmp_path, "train")).text == "kept the best"


def test_pause_holds_until_it_is_pressed_again(tmp_path, monkeypatch):
    def watch(click):
        for paused in True, False:
            leave_press(tmp_path, "pause")
            wait_for(lambda: click.signals.pause() == paused, seconds=5)  # noqa: B023
        return Reply("went on")

    monkeypatch.setitem(actions.ACTIONS, "watch", watch)
    assert click_on(RecordingHost(), leave_press(tmp_path, "watch")).text == "went on"


def test_a_worker_leaves_the_click_to_its_workbook_s_panel(tmp_path):
    old, first = leave_press(tmp_path, "train", seconds_ago=60), leave_press(tmp_path, "set_up", seconds_ago=1)
    first.file.unlink()
    with sole_panel(first):
        press = leave_press(tmp_path, "step", window="2")
        subprocess.run([sys.executable, "-m", "xlrnn.ui.addin.worker", tmp_path, press.file.stem], check=True)
        assert list(take_later_presses(first, ".press")) == [press]
        assert not has_panel(leave_press(tmp_path, "step", path="/b.xlsx", window="3"))
    assert old.file.exists()
    assert not has_panel(press)


def test_stop_interrupts_the_first_compilation_which_shows_its_progress(tmp_path, monkeypatch):
    def train(click):
        first_run.announce()
        leave_press(tmp_path, "stop")
        wait_for(lambda: False, seconds=20)

    monkeypatch.setitem(actions.ACTIONS, "train", train)
    host = RecordingHost()
    assert click_on(host, leave_press(tmp_path, "train")).text == "Stopped before anything was changed."
    assert "First run only" in host.shown[0]


@pytest.mark.parametrize(
    ("error", "words", "logged"),
    [(BadInput("S!A1", "it is text", "Type a number"), "S!A1: it is text.", False), (KeyError(7), "xlrnn.log", True)],
)
def test_failures_become_a_dialog_and_free_the_book(tmp_path, monkeypatch, caplog, error, words, logged):
    def step(click):
        raise error

    monkeypatch.setitem(actions.ACTIONS, "step", step)
    press, host = leave_press(tmp_path, "step"), RecordingHost()
    worker.deliver(click_on(host, press), host)
    assert words in host.told[0]
    assert "Traceback" not in host.told[0]
    assert ("Traceback" in caplog.text) == logged
    assert host.shown[-1] is None
    assert gets_a_turn(press)


def test_a_long_reply_still_fits_the_screen():
    host = RecordingHost()
    worker.deliver(Reply("\n".join(["finding"] * 500), in_dialog=True), host)
    assert len(host.told[0].splitlines()) < 30
    assert "476 more" in host.told[0]


def test_only_old_clicks_are_swept(tmp_path):
    leave_press(tmp_path, "stop", seconds_ago=10**7)
    recent = leave_press(tmp_path, "stop")
    sweep(tmp_path)
    assert list(tmp_path.iterdir()) == [recent.file]
