"""Timing and printing shared by the benchmarks."""

import gc
import statistics
import subprocess
import sys
import time
from pathlib import Path


def seconds(work, calls=1):
    gc.collect()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls


def race(*contestants, calls=1, rounds=5):
    """The median time of each. They take turns, so that a busy moment hits all of them alike."""
    times = [[seconds(work, calls) for work in contestants] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def process(script):
    """The work of running a script in a new Python."""
    command = [sys.executable, "-c", script]
    return lambda: subprocess.run(command, cwd=Path(__file__).parent, check=True)


def duration(time):
    for unit, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)]:
        if time >= 0.9995 * size or unit == "ns":
            return f"{time / size:.3g} {unit}"
    return None


def header(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def beside(theirs, ours):
    """A peer's time, and how many times faster this library is."""
    return f"{duration(theirs)} ({theirs / ours:.3g}×)"


def geometric_mean(ratios):
    return f"{statistics.geometric_mean(ratios):.3g}×"
