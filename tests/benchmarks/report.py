"""One line of the benchmark table, and how it is timed."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    peer: str
    peer_seconds: float
    our_seconds: float
    target: float  # the least peer/ours ratio; 0 for none

    def __str__(self):
        ratio = self.peer_seconds / self.our_seconds
        verdict = "" if not self.target else f"{self.target:.3g}x" + ("" if ratio >= self.target else ", **missed**")
        times = f"{duration(self.peer_seconds)} | {duration(self.our_seconds)}"
        return f"| {self.work} | {self.peer} | {times} | {ratio:,.{0 if ratio >= 100 else 2}f}x | {verdict} |"


def duration(seconds):
    size, unit = next(pair for pair in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= pair[0] or pair[1] == "µs")
    return f"{seconds / size:.3g} {unit}"


def best_in_turns(*timings, turns=3):
    """The least that each gives. They take turns, so that a slow spell of the machine does not fall on one alone."""
    return [min(results) for results in zip(*([timing() for timing in timings] for _ in range(turns)), strict=True)]


def best_time(function, seconds=0.5):
    """Seconds for one call: the best of several bursts, after a call that warms up and is not counted."""
    function()
    began = time.perf_counter()
    function()
    once = time.perf_counter() - began
    calls, bursts = max(1, int(0.02 / max(once, 1e-7))), []
    while len(bursts) < 3 or time.perf_counter() - began < seconds:
        burst_began = time.perf_counter()
        for _ in range(calls):
            function()
        bursts.append((time.perf_counter() - burst_began) / calls)
    return min(bursts)
