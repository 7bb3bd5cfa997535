"""Graphs have no cycles, so while a big one is handled, Python's collector only wastes time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_on = gc.isenabled()
    try:
        if was_on:  # Only who turns it on again may turn it off, or threads could leave it so.
            gc.disable()
        yield
    finally:
        if was_on:
            gc.enable()
