"""Running machine code on several cores, also while Python is shutting down."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from threading import Thread

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 4)

Task = Callable[[], object]


@contextmanager
def in_background(tasks: Iterable[Task], stop: Task = lambda: None) -> Iterator[None]:
    """Start a thread for each task. At the end, call `stop` and wait for them all.

    A ThreadPoolExecutor would refuse to start once the main script has ended.
    """
    threads = [Thread(target=task) for task in tasks]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        stop()
        for thread in threads:
            if thread.is_alive():
                thread.join()
