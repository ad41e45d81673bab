"""On a first run, a second process compiles the kernels that Train needs last, and leaves them in the cache."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

from xlrnn.autodiff.machine import first_run


@contextmanager
def second_compiler() -> Iterator[None]:
    """Nothing waits for it: a kernel that is not ready in time is compiled here as usual."""

    @cache
    def start() -> None:
        command = [sys.executable, "-P", "-m", __name__]  # -P keeps the user's folder off the search path
        with suppress(OSError):
            process = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            running.callback(process.kill)

    with ExitStack() as running, first_run.reported_to(lambda _: start()):
        yield


def _compile() -> None:
    from xlrnn.autodiff.graph import Graph
    from xlrnn.autodiff.units import natural_units
    from xlrnn.optimize.search import load_kernels

    graph = Graph()
    weight = graph.add_inputs(1)
    natural_units(graph.tables(), weight, weight, may_centre=False)
    load_kernels()


if __name__ == "__main__":
    _compile()
