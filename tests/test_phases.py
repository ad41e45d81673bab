"""Long phases show progress and can be cut short, and running out of memory loses no trained weights."""

import csv
import gc
import signal
import tempfile
import threading
import weakref

import pytest

import xlrnn
from tests.support import tables
from tests.support.workbooks import cell, make_workbook, parts, rewrite
from tests.ui.addin.desk import wait_for
from xlrnn import phases
from xlrnn.autodiff.graph import Graph
from xlrnn.book.files.reader import read_workbook
from xlrnn.formula.evaluator import Evaluator
from xlrnn.garbage import collector_paused
from xlrnn.messages import speaking
from xlrnn.sheet.proof import Referee

LINE = {"weights": "S!A1", "loss": "S!C1"}
SMALL_NETWORK = {"cell": "gru", "hidden": 4, "formulas": "values"}


@pytest.fixture
def path(tmp_path):
    rows = {f"B{row}": "=$A$1*2-6" for row in range(1, 30)}
    return make_workbook(tmp_path / "line.xlsx", {"S": {"A1": 1, "C1": "=SUMSQ(B1:B29)", **rows}})


@pytest.fixture
def lines(monkeypatch):
    """Every phase counts as long."""
    monkeypatch.setattr(phases, "_WORK_BETWEEN_LOOKS", 1)
    monkeypatch.setattr(phases, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(phases, "_HEARTBEAT_SECONDS", 600)
    shown = []
    with phases.job(shown.append):
        yield shown


def showing(lines, label):
    return lambda: any(line.startswith(label) for line in lines)


def run_out(*_):
    raise MemoryError


def test_each_phase_is_shown_in_turn_and_then_cleared(path, lines):
    assert xlrnn.train(path, **LINE).reached
    labels = list(dict.fromkeys(line.partition("...")[0] for line in lines if line))
    assert labels == ["Reading the workbook", "Compiling the formulas", "Checking the result", "Writing the workbook"]
    assert lines[-1] == ""


def test_a_small_workbook_shows_nothing_and_trains_within_any_limit(path):
    xlrnn.train(path, **LINE)  # loading the kernels may take a second
    shown = []
    with phases.job(shown.append):
        assert xlrnn.train(path, **LINE, time_limit=1e-6).reason == "time_limit"
    assert not shown


def test_a_long_call_with_no_ticks_shows_its_time_and_only_the_innermost_job_does(lines, monkeypatch):
    monkeypatch.setattr(phases, "_HEARTBEAT_SECONDS", 0.001)
    with speaking("ja"), phases.job(), phases.job(), phases.phase("Zipping"):
        wait_for(showing(lines, "Zipping"))
        lines.clear()
        wait_for(showing(lines, "Zipping"))  # the next second
        assert len(lines) == 1 and "秒" in lines[0]
    assert "" in lines


@pytest.mark.parametrize("label", ["Reading", "Compiling"])
def test_stop_before_training_writes_nothing(path, lines, label):
    with pytest.raises(KeyboardInterrupt):
        xlrnn.train(path, **LINE, stop=showing(lines, label))
    assert lines[-2].startswith(label)
    assert list(path.parent.iterdir()) == [path]


def test_the_time_limit_holds_while_reading(path, lines):
    with pytest.raises(phases.OutOfTime, match="nothing was changed"):
        xlrnn.train(path, **LINE, time_limit=1e-6)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(("label", "reached"), [("Checking", False), ("Writing", True)])
def test_stop_after_training_keeps_the_weights(path, lines, label, reached):
    result = xlrnn.train(path, **LINE, stop=showing(lines, label))
    assert result.reached == reached
    assert "Recalculate the workbook" in str(result)
    assert read_workbook(result.output).value(cell("S!A1")) == pytest.approx(3)


def test_a_time_limit_that_comes_after_training_keeps_the_weights_and_training_can_go_on(path, lines, monkeypatch):
    first = xlrnn.train(path, **LINE, max_iterations=1, optimizer="descent", learning_rate=1e-4).output
    workbook = parts(first)["xl/workbook.xml"].replace(b'calcId="124519"', b"")  # as if a spreadsheet had saved it
    path = rewrite(first, {"xl/workbook.xml": workbook})
    assert read_workbook(path).calculated
    monkeypatch.setattr(phases.TimeShares, "finishing", 1e-9)
    assert "Recalculate" not in str(xlrnn.train(path, **LINE, time_limit=600))  # there is a little time for that
    monkeypatch.setattr(phases, "_GRACE_SECONDS", 0)
    result = xlrnn.train(path, **LINE, time_limit=600)
    assert not result.reached and "not checked" in str(result) and "Recalculate the workbook" in str(result)
    assert read_workbook(result.output).value(cell("S!A1")) == pytest.approx(3)
    assert xlrnn.train(result.output, **LINE).reached


@pytest.mark.parametrize(("preparation", "training"), [(0, 60), (4, 48), (40, 10)])
def test_training_leaves_time_for_checking_and_writing(preparation, training):
    assert phases.TimeShares(60, preparation).training == training


def test_the_commit_goes_on_from_the_proof_and_sees_the_status_line(tmp_path, monkeypatch):
    cells = {"A1": 1, "B1": "=A1*2-6", "C1": "=B1^2", "E1": "old", "F1": '=E1&"!"'}
    names = {"xlrnn_weights": "S!$A$1", "xlrnn_loss": "S!$C$1", "xlrnn_status": "S!$E$1"}
    path = make_workbook(tmp_path / "status.xlsx", {"S": cells}, names)
    computed, try_alone = [], Evaluator._try_alone

    def counting(evaluator, slot):
        computed.append(evaluator.cells.cell(slot))
        return try_alone(evaluator, slot)

    monkeypatch.setattr(Evaluator, "_try_alone", counting)
    saved = read_workbook(xlrnn.train(path).output)
    assert computed.count(cell("S!B1")) == 2  # to compile, and to prove
    assert saved.value(cell("S!B1")) == pytest.approx(0, abs=1e-6)
    assert saved.value(cell("S!F1")) == saved.value(cell("S!E1")) + "!" != "old!"


@pytest.mark.parametrize(
    "step", ["sheet.train.judged", "sheet.proof.Referee.proved", "formula.recalculation.new_results"]
)
def test_running_out_of_memory_after_training_keeps_the_weights(path, monkeypatch, step):
    monkeypatch.setattr(f"xlrnn.{step}", run_out)
    result = xlrnn.train(path, **LINE)
    assert "memory" in str(result)
    assert read_workbook(result.output).value(cell("S!A1")) == pytest.approx(3)


def test_the_graph_s_memory_is_free_by_the_time_of_the_proof(path, monkeypatch):
    graphs, add_inputs, proved = weakref.WeakSet(), Graph.add_inputs, Referee.proved
    monkeypatch.setattr(Graph, "add_inputs", lambda graph, count: graphs.add(graph) or add_inputs(graph, count))
    alive = []
    monkeypatch.setattr(Referee, "proved", lambda *given: alive.append(len(graphs)) or proved(*given))
    xlrnn.train(path, **LINE)  # compiling a kernel would leave cycles
    gc.collect()
    with collector_paused():
        xlrnn.train(path, **LINE)
    assert alive[-1] == 0


@pytest.mark.parametrize("cause", ["stop", "memory"])
def test_a_report_that_is_cut_short_costs_only_a_note(path, lines, monkeypatch, cause):
    if cause == "memory":
        monkeypatch.setattr("xlrnn.sheet.report.adding.write_report", run_out)
    result = xlrnn.train(path, **LINE, report=True, stop=showing(lines, "Writing the report"))
    assert result.reached and result.report is None and "No report was added" in str(result)
    assert read_workbook(result.output).value(cell("S!A1")) == pytest.approx(3)


def test_weights_that_cannot_be_written_are_listed_in_a_file(path, monkeypatch):
    monkeypatch.setattr("xlrnn.book.files.patch.patch_sheet", run_out)
    monkeypatch.setattr(tempfile, "tempdir", str(path.parent))
    with pytest.raises(phases.OutOfMemory) as refusal:
        xlrnn.train(path, **LINE)
    [file] = path.parent.glob("*.csv")
    [(where, value)] = csv.reader(file.read_text("utf-8-sig").splitlines())
    assert (where.strip(), float(value)) == ("S!A1", pytest.approx(3))
    assert str(file) in str(refusal.value)


def test_running_out_of_memory_before_training_is_a_refusal(path, monkeypatch):
    monkeypatch.setattr("xlrnn.book.files.cells.cells_in", run_out)
    with pytest.raises(xlrnn.XlrnnError, match="ran out of memory"):
        xlrnn.train(path, **LINE)


def test_a_fitted_network_too_large_for_memory_is_written_as_values(tmp_path, monkeypatch):
    monkeypatch.setattr("xlrnn.network.export.fit_book.TrySheet", run_out)
    table = {"x": [x % 7 for x in range(20)], "y": [x % 7 * 2.5 for x in range(20)]}
    result = xlrnn.fit(table, target="y", output=tmp_path / "model.xlsx", cell="mlp", hidden=2, stop=lambda: True)
    assert result.formulas == "values" and "memory" in str(result)
    assert "Network" in read_workbook(result.output).sheets


@pytest.fixture
def table(tmp_path):
    return tables.write_csv(tmp_path / "slopes.csv", tables.slopes())


def test_fit_shows_its_reading_and_writing(table, lines):
    xlrnn.fit(table, **SMALL_NETWORK)
    labels = list(dict.fromkeys(line.partition("...")[0] for line in lines if line))
    assert labels == ["Reading the table", "Writing the workbook"]


@pytest.mark.parametrize("job", [xlrnn.fit, xlrnn.forecast])
def test_stop_while_a_table_is_read_writes_nothing(table, lines, job):
    with pytest.raises(KeyboardInterrupt):
        job(table, stop=showing(lines, "Reading the table"))
    assert list(table.parent.iterdir()) == [table]


@pytest.mark.parametrize("cause", ["stop", "stop in training", "memory"])
def test_a_fitted_network_is_kept_when_its_workbook_is_cut_short(table, lines, monkeypatch, cause):
    reports = []
    monkeypatch.setattr("xlrnn.network.fit._WRITING_SECONDS_AFTER_A_STOP", 1e-9)
    if cause == "memory":
        monkeypatch.setattr("xlrnn.network.export.fit_book.RowsSheet", run_out)
    stop = {"stop": showing(lines, "Writing"), "stop in training": lambda: bool(reports)}.get(cause)
    result = xlrnn.fit(table, **SMALL_NETWORK, progress=reports.append, stop=stop)
    assert result.sheets == ["Network", "Coding"] and "holds only the network" in str(result)
    assert xlrnn.predict(result.output, table).predictions == xlrnn.predict(result, table).predictions


def test_in_python_ctrl_c_keeps_the_network_so_far(table):
    reports = []

    def press_at_the_second(report):
        reports.append(report)
        if len(reports) == 2:
            signal.raise_signal(signal.SIGINT)

    result = xlrnn.fit(table, progress=press_at_the_second)
    assert "Stopped early" in str(result) and "Summary" in result.sheets


def test_stop_ends_the_simple_models_of_many_series_but_not_of_a_few():
    series = {f"shop {number}": tables.growing_seasons(36, number) for number in range(30)}
    with pytest.raises(KeyboardInterrupt):
        xlrnn.forecast(series, stop=lambda: True)
    assert len(xlrnn.forecast(series, column=["shop 1", "shop 2"], stop=lambda: True).series) == 2


def test_a_long_call_to_a_library_can_be_left_behind(lines, monkeypatch):
    monkeypatch.setattr(phases, "_HEARTBEAT_SECONDS", 0.001)
    phases.begin("Zipping", stop=lambda: True)
    released = threading.Event()
    with pytest.raises(phases.StopRequested):
        phases.tick_during(released.wait)
    released.set()
    phases.begin("Zipping")
    with pytest.raises(MemoryError):
        phases.tick_during(run_out)
