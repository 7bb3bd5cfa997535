"""How machine code is built, shared and freed, and where it runs."""

import gc
import os
import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import close, plan_of, run_python, version_of, weights_of

import autograd as ag
import nn
from autograd.compiler.kernel import build
from autograd.compiler.programs import lowering, trees
from autograd.compiler.running import descent

X = np.random.default_rng(0).normal(size=(70, 30))


def code_of(fast):
    ((code, _, _),) = version_of(fast).machine._built.values()
    return code


def swing(p, steps):
    angle, speed = p
    for i in range(steps):
        speed = speed - 0.01 * (ag.sin(angle) + 0.001 * i)
        angle = angle + 0.01 * speed
    return angle


def test_a_longer_loop_has_no_more_kinds_of_instruction():
    short, long = ag.jit(swing), ag.jit(swing)
    for fast, steps in (short, 30), (long, 3000):
        expected = ag.value_and_grad(swing)([1, 0], steps)
        assert np.hstack(fast.value_and_grad([1, 0], steps)) == close(np.hstack(expected), 1e-9)
    assert len(plan_of(long).kinds) == len(plan_of(short).kinds) < 8
    assert len(plan_of(long).forward) > 3000


def test_an_irregular_program_has_a_bounded_amount_of_code():
    rng, ways = random.Random(0), [ag.sin, ag.tanh, ag.cos, abs, lambda x: 1 - x, lambda x: x / 2]
    recipes = [rng.choices(ways, k=rng.randint(2, 6)) for _ in range(1500)]

    def f(x):
        y = x
        for recipe in recipes:
            z = y
            for way in recipe:
                z = way(z)
            y = 0.1 * z + 0.9 * y
        return y

    assert (fast := ag.jit(f)).value_and_grad(0.3) == close(ag.value_and_grad(f)(0.3), 1e-9)
    assert sum(trees.size(kind.tree) for kind in plan_of(fast).kinds) < lowering.BUDGET


def test_equal_programs_share_code_even_with_other_numbers():
    first, second, third = (ag.jit(lambda x, k: k * ag.sin(x)) for _ in range(3))
    assert first(1.0, 2.5) == close(2.5 * np.sin(1)) and second(1.0, 3.5) == close(3.5 * np.sin(1))
    third([1.0, 2.0], 2.5)
    assert code_of(first) is code_of(second) is not code_of(third)


def test_code_is_freed_once_it_is_forgotten_and_unused(monkeypatch):
    monkeypatch.setattr(build, "MOST_CACHED", 1)
    monkeypatch.setattr(build, "_cache", {})
    kept, dropped = ag.jit(ag.sin), ag.jit(ag.cos)
    kept(0), dropped(0)
    code = weakref.ref(code_of(dropped))
    del dropped
    ag.jit(ag.tanh)(0)
    gc.collect()
    assert code() is None and kept(1) == close(np.sin(1))


def trained(engine="compiled", **options):
    model = nn.MLP(30, [41, 3], "tanh", seed=0)
    options |= {"epochs": 3, "batch_size": 45, "seed": 0, "validation": (X, X[:, :3])}
    history = nn.fit(model, X, X[:, :3], engine=engine, **options)
    return history.loss + history.validation_loss + weights_of(model)


@pytest.mark.parametrize("threads", [2, 4])
def test_threads_share_a_step_and_helpers_change_no_digit(threads, monkeypatch):
    sizes, run = [], descent.Descent.run
    monkeypatch.setattr(descent, "THREADS", threads)
    monkeypatch.setattr(
        descent.Descent, "run", lambda self, *a: sizes.append(self.memory.threads) or run(self, *a)
    )
    monkeypatch.setattr(descent, "WORTH_A_THREAD", np.inf)
    alone = trained(clip_norm=0.1)
    monkeypatch.setattr(descent, "WORTH_A_THREAD", 0)
    assert trained(clip_norm=0.1) == alone and set(sizes) == {threads}
    assert alone == pytest.approx(trained("eager", clip_norm=0.1), rel=1e-9)


def test_several_threads_may_build_and_train_at_once():
    def work(i):
        return ag.jit(lambda x: ag.total([ag.sin(x)] * (i + 1)))(1.0), trained()

    with ThreadPoolExecutor(4) as pool:
        sines, runs = zip(*pool.map(work, range(4)))
    assert sines == close(np.sin(1) * np.arange(1, 5)) and runs[1:] == runs[:-1]


def test_an_error_in_a_primitive_passes_through_machine_code():
    def forward(x):
        if float(x) > 100:
            raise KeyError("too large")
        return float(x)

    picky = ag.primitive("picky", forward, lambda x: 1.0)
    fast = ag.jit(ag.vmap(lambda x: picky(x[0]) + picky(2 * x[0])))
    assert fast([[1]] * 20).tolist() == [3] * 20
    with pytest.raises(KeyError, match="too large"):
        fast([[1], [200]] * 10)
    assert fast([[2]] * 3).tolist() == [6] * 3


@pytest.mark.rescued
def test_a_pole_inside_a_tree_is_not_hidden_by_a_later_zero():
    def f(x):  # This is x, but each step's slope at 0 is 0 or inf.
        root = (x**0.25) ** 2
        return root * root

    with pytest.raises(ag.NonFiniteError):
        ag.jit(f).value_and_grad(0.0)


CHECK = """
import numpy as np, autograd as ag, nn
X = np.random.default_rng(0).normal(size=(40, 9))
def check():
    for batch_size in 1, 20:
        eager, compiled = (
            nn.fit(nn.MLP(9, [27, 3], "tanh", seed=0), X, X[:, 0] > 0, loss=nn.cross_entropy,
                   epochs=2, batch_size=batch_size, seed=0, engine=engine).loss
            for engine in ("eager", "compiled"))
        np.testing.assert_allclose(compiled, eager, rtol=1e-12)
    np.testing.assert_allclose(ag.jit(ag.vmap(np.sin))(X[:, 0]), np.sin(X[:, 0]), rtol=1e-14)
"""


@pytest.mark.skipif("+sse2" not in build.FEATURES, reason="needs an x86 processor")
@pytest.mark.parametrize("native", [4, 8])
def test_a_processor_without_avx_and_the_tiles_of_one_with_avx512(native):
    oldest = "from autograd.compiler.kernel import build\n"
    oldest += f"build.CPU, build.FEATURES, build.NATIVE = 'x86-64', '', {native}"
    assert run_python(f"{oldest}{CHECK}\ncheck(); print('ok')").stdout == "ok\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_uses_old_code_and_builds_new():
    script = """
import os
fast = ag.jit(ag.sin)
fast(0), nn.fit(nn.MLP(9, [99, 9]), X, X, epochs=300)
if not (child := os.fork()):
    check()
    os._exit(int(fast(1) != np.sin(1)))
print(os.waitpid(child, 0)[1])
"""
    assert run_python(CHECK + script, timeout=120).stdout == "0\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_another_thread_builds_and_runs_code():
    script = """
import os, signal, threading, time
import numpy as np, autograd as ag
fast, rows, done = ag.jit(ag.vmap(lambda x: np.sin(x).sum())), np.ones((20_000, 9)), []
thread = threading.Thread(target=lambda: [fast(rows) for _ in iter(lambda: bool(done), True)])
thread.start()
for _ in range(6):
    time.sleep(0.1)
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(int(abs(fast(rows)[-1] - 9 * np.sin(1)) > 1e-12))
    print(os.waitpid(child, 0)[1], end="")
done.append(1)
"""
    assert run_python(script, timeout=300).stdout == "000000"


def test_threads_still_work_after_the_main_script_has_ended():
    script = """
import threading
import numpy as np, autograd as ag, nn
def work():
    threading.main_thread().join()
    X = np.ones((256, 64))
    history = nn.fit(nn.MLP(64, [64, 1], seed=0), X, X[:, 0], epochs=200, batch_size=64)
    print(history.engine, ag.jit(ag.vmap(ag.sin))(np.zeros(3_000_000)).sum())
threading.Thread(target=work).start()
"""
    assert run_python(script, timeout=120).stdout == "compiled 0.0\n"
