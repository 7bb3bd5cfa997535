"""Unusual settings and other threads."""

import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import run_python

import autograd as ag


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_one_usable_core_means_one_thread():
    script = """
import os, threading
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import autograd as ag, numpy as np
threading.Thread.start = None
print(ag.jit(ag.vmap(lambda x: x[0].sin() * x[1]))(np.zeros((3_000_000, 2))).sum())
"""
    assert run_python(script).stdout == "0.0\n"


def test_threads_leave_the_collector_on():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(ag.grad(ag.sin), [0] * 6000)) == {1}
    finally:
        sys.setswitchinterval(interval)
    assert gc.isenabled()


@pytest.mark.parametrize("closed", [[2], [0, 2]])
def test_drawing_with_standard_error_closed(closed):
    script = f"""
import os, autograd as ag, pygraphviz
for descriptor in {closed}:
    os.close(descriptor)
print(ag.draw(ag.Value(1) * 2).svg()[:5])
"""
    assert run_python(script).stdout == "<?xml\n"


def test_a_malformed_label_is_reported():
    picture = ag.draw(ag.Value(1) * 2)
    picture.graph.node("extra", "<<B>open>")
    with pytest.raises(ValueError, match="extra"):
        picture.svg()
