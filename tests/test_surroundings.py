"""Damaged caches, unusual settings and other threads."""

import gc
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, run_python

import autograd as ag

SINE = "import autograd as ag; print(ag.jit(ag.sin)(0))"
FIT = """
import autograd as ag, nn
print(nn.fit(nn.MLP(1, [9, 1]), range(9), range(9), epochs=3000, batch_size=1).reason)
"""


def test_the_cache_follows_the_kernels_sources_and_survives_damage(tmp_path):
    shutil.copytree(ROOT / "autograd", tmp_path / "autograd", ignore=lambda *_: ["__pycache__"])
    # As a file, this blocks even the superuser, so that numba turns to the user's cache folder.
    for folder in list((tmp_path / "autograd").glob("**/")):
        (folder / "__pycache__").touch()
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}

    def builds():
        result = run_python(SINE, cwd=tmp_path, env=os.environ | home)
        assert result.stdout == "0.0\n"
        return "compiling" in result.stderr

    def edit(name):
        (path,) = (tmp_path / "autograd").rglob(name)
        path.write_bytes(path.read_bytes() + b"# An edit\n")

    assert builds()
    edit("gradcheck.py")
    assert not builds()
    for path in (tmp_path / "cache").rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:1000])
    assert builds() and not builds()
    edit("elementary.py")
    assert builds()


def test_with_numba_switched_off_everything_runs_eagerly():
    script = FIT.replace("3000", "2000") + SINE
    printed = run_python(script, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}).stdout
    assert printed.endswith("NUMBA_DISABLE_JIT is set\n0.0\n")


def test_a_blas_with_64_bit_integers_is_refused():
    wide = 'from scipy.linalg import cython_blas as b; b.__pyx_capi__["dgemm"] = "(char *, long *"'
    assert "32-bit" in run_python(wide + FIT).stdout


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_one_usable_core_means_one_thread():
    script = """
import os, threading
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import autograd as ag, numpy as np
threading.Thread.start = None
print(ag.jit(lambda x: x[0].sin() * x[1])(np.zeros((3_000_000, 2))).sum())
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
