"""The first command after `pip install`, which compiles the kernels, by the clock and with the start of the process.

Set XLRNN_BENCHMARK_PEER to the Python of another installation, such as the last release, to compare with its first run.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

from tests.benchmarks.report import Row, best_in_turns

COMMANDS = "demo --output demo.xlsx", "train manager.xlsm --output out.xlsm"


def seconds(python, command, folder, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # pip leaves bytecode
    began = time.perf_counter()
    subprocess.run(
        [python, "-m", "xlrnn", *command.split()], cwd=folder, env=environment, capture_output=True, check=True
    )
    return time.perf_counter() - began


def first_time(python, command, folder):
    return seconds(python, command, folder, tempfile.mkdtemp(dir=folder))


def rows():
    peer = os.environ.get("XLRNN_BENCHMARK_PEER")
    with tempfile.TemporaryDirectory() as folder:
        seconds(peer or sys.executable, "examples manager --lang en", folder, folder)
        for command in COMMANDS:
            work, ours = f"The first `xlrnn {command.split()[0]}`", partial(first_time, sys.executable, command, folder)
            if peer:
                theirs = partial(first_time, peer, command, folder)
                yield Row(work, "The other installation's", *best_in_turns(theirs, ours), 2)
            else:
                later = partial(seconds, sys.executable, command, folder, folder)
                yield Row(work, "A later one", *best_in_turns(later, ours), 0)
