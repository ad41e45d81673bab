import os
import subprocess
import sys

from xlrnn.autodiff.machine import first_run
from xlrnn.ui.cli import second_compiler

TRAINING = """
from xlrnn.autodiff import units
from xlrnn.optimize.search import load_kernels
from tests.support.formulas import problem_of
problem_of({"S": {"A1": 1, "A2": "=A1^2"}}, weights="A1", loss="A2").objective
load_kernels()
print(len(units._survey_weights.stats.cache_hits), len(units._survey_weights.stats.cache_misses))
"""


def test_it_leaves_the_very_kernels_that_training_asks_for(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-m", second_compiler.__name__], env=environment, check=True)
    assert any(tmp_path.rglob("*lbfgs_step*"))
    assert subprocess.check_output([sys.executable, "-c", TRAINING], env=environment).split() == [b"1", b"0"]


def test_it_starts_once_and_only_on_a_first_run_and_ends_with_the_command(monkeypatch):
    started, really = [], subprocess.Popen

    def start_endless(_command, **options):
        started.append(really([sys.executable, "-c", "import time; time.sleep(600)"], **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", start_endless)
    with second_compiler.second_compiler():
        assert not started
        first_run.announce()
        first_run.announce()
    assert [process.poll() is not None for process in started] == [True]
