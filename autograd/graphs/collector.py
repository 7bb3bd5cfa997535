"""Pausing Python's cycle collector. Graphs have no cycles, so on a big one it wastes time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_on = gc.isenabled()
    try:
        if was_on:  # Without this test, a race between two threads could leave it off for good.
            gc.disable()
        yield
    finally:
        if was_on:
            gc.enable()
