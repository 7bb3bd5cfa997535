"""Only what is shown to be pure is compiled. All else runs as it would eagerly, call for call."""

import copy
import enum
import functools
import itertools
import math
import pickle
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event, Thread
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import scipy.special
from hypothesis import given, settings
from hypothesis import strategies as st
from support import weights_of

import autograd as ag
import nn
from autograd import TraceError, Value, jit
from nn.training import choice

X = np.random.default_rng(0).normal(size=(24, 2))
y = (X[:, 0] > 0).astype(float)
TICKS = 0


@pytest.fixture(autouse=True)
def compiling_always_pays(monkeypatch):
    monkeypatch.setattr(choice, "SECONDS_BEFORE_COMPILING", -1)
    monkeypatch.setattr(choice, "SECONDS_BEFORE_LOADING_LLVM", -1)
    monkeypatch.setattr(choice, "SECONDS_BEFORE_WARNING", -1)
    monkeypatch.setattr("nn.prediction.SECONDS_OF_A_SMALL_JOB", -1)


# Each part is made from a namespace that holds its state, and maps a Value to a Value.


class Kind(enum.Enum):
    SOFT = 1


@dataclass(frozen=True)
class Settings:
    gain: float = 0.5
    kind: Kind = Kind.SOFT


class Pair(NamedTuple):
    low: float
    high: float


class Careful(nn.Module):
    """Random and noisy in places that a call never gets to."""

    HALF = 0.5

    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)
        self.shift, self.settings = self.rng.normal(size=2), Settings()

    @property
    def gain(self):
        return self.settings.gain if self.settings.kind is Kind.SOFT else 1

    def report(self):
        print(time.time())

    def __call__(self, z):
        return z * self.gain * Careful.HALF + self.shift[0]


def with_library(z, library):
    return library.tanh(z)


@functools.cache
def root(n):
    return math.sqrt(n)


class Options(dict):
    __getattr__ = dict.__getitem__


@dataclass
class Drawn(Careful):
    size: int = 2

    def __post_init__(self):
        super().__init__()

    def __call__(self, z):
        return super(Drawn, self).__call__(z) if isinstance(self, Careful) else z  # noqa: UP008

    def zero_grad(self):
        print("unused")


def vectorized(s):
    function = np.vectorize(ag.tanh, otypes=[object])
    return lambda z: function([z])[0]


PURE = [
    vectorized,
    lambda s: Drawn(),
    lambda s: functools.partial(lambda z, options: z * options.gain, options=Options(gain=0.5)),
    lambda s: lambda z: z * math.sqrt(2),
    lambda s: lambda z: np.tanh(z) + s.array[0] * s.cell[0],
    lambda s: functools.partial(with_library, library=np),
    lambda s: Careful(),
    lambda s: lambda z: ag.where(z > 0, z, z / root(3)) * scipy.special.expit(1.0),
    lambda s: lambda z: sum(z * k for k in Pair(0.25, 0.5)),
    lambda s: lambda z: ag.grad(lambda t: ag.sin(t * z))(0.5),
    lambda s: jit(lambda z: z.sin()),
]


def nonlocal_warm_up(s):
    heat = 0.0
    s.peek = lambda: heat

    def part(z):
        nonlocal heat
        heat += 0.05
        return z * min(1.0, heat)

    return part


def global_counter(z):
    global TICKS
    TICKS += 1
    return z * (TICKS > 30)


def stateful(update, use):
    def build(s):
        def part(z):
            update(s, z)
            return use(s, z)

        return part

    return build


def count_late(s, z):
    s.n += z > 1.5  # Rarely true, so the first call changes nothing.


def count_in_a_cell(s, z):
    s.cell[0] += z > 1.5


def count_in_an_array(s, z):
    s.array[0] += 0.01


def remember(s, z):
    before, s.h = s.h, z.detach().data
    return z + 0.9 * before


def noisy(z, rng):
    return z * rng.random()


def imports(z):
    import random

    return z * random.random()


@functools.wraps(np.tanh)
def disguised(z):
    return z * random.random()


class Noise:
    def __init__(self):
        self.size = random.random()

    @classmethod
    def fresh(cls):
        return cls()


class Slotted:
    __slots__ = ("n",)

    def __call__(self, z):
        self.n = getattr(self, "n", 0) + 1
        return z / self.n


def state_in_a_cache(s):
    counts = functools.cache(lambda: [0])

    def part(z):
        counts()[0] += 1
        return z / counts()[0]

    return part


def matching(z):
    match z > 0:
        case True:
            return z
    return 0.1 * z


IMPURE = [
    state_in_a_cache,
    lambda s: matching,
    lambda s: lambda z: z * {True: 1.0, False: 0.1}.get(z > 0, 0.5),
    lambda s: functools.update_wrapper(functools.partial(noisy, rng=random.Random(0)), noisy),
    nonlocal_warm_up,
    lambda s: global_counter,
    lambda s: functools.partial(remember, s),
    lambda s: Slotted(),
    stateful(lambda s, z: setattr(s, "n", (s.n + 1) % 100), lambda s, z: z * (s.n % 10 != 0)),
    stateful(lambda s, z: s.log.append(z), lambda s, z: z),
    stateful(count_late, lambda s, z: z / (1 + s.n)),
    stateful(count_in_a_cell, lambda s, z: z / s.cell[0]),
    stateful(count_in_an_array, lambda s, z: z * s.array[0]),
    lambda s: lambda z: z * (next(s.counter) % 3),
    lambda s: lambda z: z * s.rng.random(),
    lambda s: lambda z: z * (random.random() > 0.3),
    lambda s: lambda z: z + np.random.rand(),
    lambda s: functools.partial(lambda z, library: z + library.random.rand(), library=np),
    lambda s: lambda z: z * s.frame.sample(1).iloc[0, 0],
    lambda s: lambda z: z * Noise().size,
    lambda s: lambda z: z * Noise.fresh().size,
    lambda s: lambda z: z * nn.Neuron(1, "tanh")([1]).data,
    lambda s: lambda z: z * eval("random.random()"),
    lambda s: imports,
    lambda s: disguised,
    lambda s: lambda z: z * min(1, s.optimizer.steps / 4),
    lambda s: lambda z: z * (1 + abs(s.optimizer.params[0].grad)) if s.optimizer else z,
    lambda s: lambda z: z * float(f"{z:.0f}"),
    lambda s: lambda z: z * copy.copy(s.optimizer.params[0]).data,
]


def outcome(engine, in_model, in_loss, batch_size):
    """The engine that ran, the results, and all that the user could see afterwards."""
    global TICKS
    TICKS = 0
    random.seed(0)
    np.random.seed(0)
    states = [
        SimpleNamespace(n=0, h=0.0, cell=[1.0], log=[], array=np.ones(1), peek=lambda: 0)
        for _ in [*in_model, *in_loss]
    ]
    parts = [build(s) for build, s in zip([*in_model, *in_loss], states)]
    inner, outer = parts[: len(in_model)], parts[len(in_model) :]
    model = nn.Sequential(nn.MLP(2, [3, 1], "tanh", seed=0), *inner)
    optimizer = nn.Adam(model.parameters(), lr=0.01)
    for s, build in zip(states, [*in_model, *in_loss]):
        if build in IMPURE:
            s.counter, s.rng, s.optimizer = itertools.count(), np.random.default_rng(0), optimizer
            s.frame = pd.DataFrame({"a": [0.5, 1, 2]})

    def loss(p, t):
        return nn.mse(functools.reduce(lambda z, part: part(z), outer, p), t)

    options = {"epochs": 2, "batch_size": batch_size, "validation": (X[:3], y[:3])}
    history = nn.fit(model, X, y, loss=loss, optimizer=optimizer, engine=engine, **options)
    results = [*history.loss, *history.validation_loss, *weights_of(model)]
    results += model.predict(X, engine).tolist()
    seen = [(type(s.n), s.n, type(s.cell[0]), s.cell, len(s.log), s.peek()) for s in states]
    seen += [
        (s.array.tolist(), s.rng.random(), next(s.counter)) for s in states if "rng" in vars(s)
    ]
    return history, results, [seen, TICKS, random.random(), np.random.rand()]


def assert_auto_is_eager(in_model, in_loss, batch_size=5):
    job = in_model, in_loss, batch_size
    _, expected, state = outcome("eager", *job)
    history, results, auto_state = outcome("auto", *job)
    assert (results, auto_state) == (pytest.approx(expected, rel=1e-8, abs=1e-11), state)
    if set(in_model + in_loss) <= set(PURE):
        assert (history.engine, history.reason) == ("compiled", None)
        assert outcome("compiled", *job)[1:] == (pytest.approx(expected, rel=1e-8), state)
    else:
        assert history.engine == "eager" and "cannot compile" in history.reason
        with pytest.raises(TraceError):
            outcome("compiled", *job)


@pytest.mark.parametrize("part", PURE + IMPURE)
def test_each_part_in_a_model_and_in_a_loss(part):
    assert_auto_is_eager([part], [])
    assert_auto_is_eager([], [part])


some_parts = st.lists(st.sampled_from(PURE * 6 + IMPURE), max_size=3)


@settings(max_examples=40)
@given(some_parts, some_parts, st.sampled_from([1, 5, 24]))
def test_models_built_from_pure_stateful_and_random_parts(in_model, in_loss, batch_size):
    assert_auto_is_eager(in_model, in_loss, batch_size)


@pytest.mark.parametrize("engine", ["auto", "eager"])
def test_each_sample_is_seen_once_and_in_order(engine):
    calls, neuron = [], nn.Neuron(1, "identity")

    def note(x):
        calls.append(("model", int(x[0])))
        return x

    def loss(p, t):
        calls.append(("loss", int(t)))
        return nn.mse(p, t)

    def schedule(epoch):
        calls.append(("schedule", epoch))
        return 0.001

    model, rows = nn.Sequential(note, neuron), range(40)
    nn.fit(model, rows, rows, loss=loss, schedule=schedule, epochs=2, shuffle=False, engine=engine)
    epoch = [(name, row) for row in rows for name in ("model", "loss")]
    assert calls == [("schedule", 0), *epoch, ("schedule", 1), *epoch]
    calls.clear()
    model.predict(range(1000), engine)
    assert calls == [("model", row) for row in range(1000)]


def test_a_recurrent_state_is_carried_through_a_prediction():
    class Leaky(nn.Module):
        h = 0.0

        def __call__(self, x):
            out = x[0] + 0.9 * self.h
            self.h = out.detach()
            return out

    assert Leaky().predict(np.ones(5000))[:3] == pytest.approx([1, 1.9, 2.71])


def test_a_long_eager_job_says_why_once(capsys):
    model = nn.MLP(2, [3, 1], lambda z: z * random.random())
    history = nn.fit(model, X, y, epochs=3, schedule=lambda epoch: random.random() / 100)
    (line,) = capsys.readouterr().err.splitlines()
    assert "random.random" in history.reason and history.reason in line and "pass" in line


class Noisy(nn.Optimizer):
    @staticmethod
    def rule(w, g, t, lr):
        return (w - lr * (g + random.gauss(0, 1)),)


class Damped(nn.Optimizer):
    damping = 1.0

    def rule(self, w, g, t, lr):
        return (w - lr * g / self.damping,)


class Ageing(nn.Optimizer):
    def rule(self, w, g, t, lr):
        return (w - lr * g / (1 + self.steps),)


class Counting(nn.Optimizer):
    calls = 0

    def rule(self, w, g, t, lr):
        self.calls += 1
        return (w - lr * g / self.calls,)


class Cooling(nn.SGD):
    lr = property(lambda self: self._lr / (1 + self.steps), nn.SGD.lr.fset)


class InPlace(nn.Optimizer):
    state_names = ("velocity",)

    @staticmethod
    def rule(w, g, t, lr, v):
        old = v
        v *= 0.9
        v -= lr * g
        return w - 0.9 * old + 1.9 * v, v


def with_rule(direction):
    class Custom(nn.Optimizer):
        rule = staticmethod(lambda w, g, t, lr: (w - lr * direction(g),))

    return Custom


def with_own_step(params, lr):
    optimizer = nn.SGD(params, lr)
    optimizer.step = lambda: [nn.SGD.step(optimizer) for _ in range(2)]
    return optimizer


@pytest.mark.parametrize(
    "kind, engine",
    [
        (Noisy, "eager"),
        (Cooling, "eager"),
        (InPlace, "compiled"),
        (Ageing, "eager"),
        (Counting, "eager"),
        (with_own_step, "eager"),
        (with_rule(lambda g: g / np.sqrt(np.sum(g * g))), "eager"),
        (with_rule(lambda g: g - np.mean(g)), "eager"),
        (Damped, "compiled"),
        (with_rule(lambda g: g / np.sqrt(g * g + 1)), "compiled"),
        (with_rule(lambda g: g / ag.sqrt(g * g + 1)), "compiled"),
        (with_rule(lambda g: np.where(g > 0, np.clip(g, 0, 0.1), ag.maximum(g, -0.2))), "compiled"),
    ],
)
def test_optimizers_of_ones_own(kind, engine):
    def run(wanted):
        random.seed(0)
        model = nn.MLP(2, [3, 1], "tanh")
        optimizer = kind(model.parameters(), 0.1)

        def schedule(epoch):
            optimizer.damping = 1.0 + epoch // 2
            return 0.1

        history = nn.fit(model, X, y, optimizer=optimizer, schedule=schedule, **options(wanted))
        return history.engine, [*weights_of(model), random.random()]

    def options(wanted):
        return {"epochs": 4, "batch_size": 8, "engine": wanted}

    assert run("auto") == (engine, pytest.approx(run("eager")[1], rel=1e-9))


def test_a_schedule_may_make_a_compiled_model_impure():
    def run(engine):
        random.seed(0)
        parts = [ag.tanh]
        model = nn.MLP(2, [3, 1], lambda z: parts[0](z))

        def schedule(epoch):
            parts.insert(0, disguised if epoch == 2 else parts[0])
            return 0.01

        return nn.fit(model, X, y, schedule=schedule, epochs=4, engine=engine).loss

    assert run("auto") == pytest.approx(run("eager"), rel=1e-9)


def test_a_primitive_vouches_for_its_formulas_but_does_not_go_stale():
    scale = [2.0]
    slow = ag.primitive("slow", lambda x: time.sleep(0) or scale[0] * x, lambda x: scale[0])
    fast = jit(slow)
    assert fast.value_and_grad(1) == (2, 2)
    scale[0] = 3.0
    assert fast.value_and_grad(1) == (3, 3)


def test_jit_sees_a_change_in_an_argument_or_a_table():
    module, frame = nn.Module(), pd.DataFrame({"a": [1.0], "b": [2.0]})
    module.gain = 2.0
    fast = jit(lambda x, c: x * c.gain * frame["a"].iloc[0])
    assert fast(1, module) == 2
    module.gain = 3.0
    assert fast(1, module) == 3
    frame.columns = ["b", "a"]
    assert fast(1, module) == 6
    frame.iloc[0, 1] = 5.0
    assert fast(1, module) == 15


def test_jit_sees_a_change_in_a_python_module(monkeypatch):
    import support

    monkeypatch.setattr(support, "gain", 2.0, raising=False)
    fast = jit(lambda x, c: x * c.gain)
    assert fast(1, support) == 2
    support.gain = 3.0
    assert fast(1, support) == 3


def branch_in_a_thread(x):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: x if x > 0 else -x).result()


neuron = nn.Neuron(1, seed=0)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: copy.copy(x) * x,
        lambda x: copy.deepcopy(neuron)([x]),
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: x * float(f"{x:.0f}"),
        lambda x: x * len(str(x)),
        lambda x: x * neuron.state_dict()["weight"].item(),
        lambda x: x * neuron.predict([[1.0]]).item(),
        lambda x: x * ag.gradients(x * x, [x])[0],
        lambda x: x * neuron.b.grad,
        branch_in_a_thread,
    ],
)
def test_no_way_of_reading_a_number_is_frozen(f):
    with pytest.raises(TraceError):
        jit(f)(1.0)


mean = np.zeros(10)


def test_what_the_function_does_not_use_does_not_matter(monkeypatch):
    done = Event()

    def draw():
        while not done.is_set():
            random.random()

    fast, thread = jit(lambda x: (x * x).mean()), Thread(target=draw)
    thread.start()
    try:
        assert fast([1, 3]) == 5
    finally:
        done.set()
        thread.join()
    monkeypatch.setattr("autograd.compiler.versions.compiled", None)
    mean[0] += 1
    assert fast([2, 4]) == 10


def test_a_refusal_names_the_object():
    rng = np.random.default_rng()
    with pytest.raises(TraceError, match=r"rng \(a numpy\.random.*Generator\)"):
        jit(lambda x: x * rng.random())(1)

    class Counter(nn.Module):
        def __call__(self, x):
            self.calls = getattr(self, "calls", 0) + 1
            return x[0] * Value(1)

    with pytest.raises(TraceError, match=r"model\.calls"):
        Counter().predict([1], "compiled")


@pytest.mark.peers
@pytest.mark.parametrize("engine", ["auto", "eager"])
def test_pytorch_in_a_model_and_in_a_schedule(engine):
    import torch

    rates, model = torch.full([3], 0.5), nn.MLP(2, [3, 1], seed=0)
    optimizer = nn.SGD(model.parameters())
    options = {"epochs": 3, "engine": engine, "optimizer": optimizer}
    nn.fit(model, X, y, schedule=lambda epoch: rates[epoch].item() / 64, **options)
    assert optimizer.lr == 1 / 128
    model = nn.MLP(2, [3, 1], lambda z: z * (torch.rand(1) > 0.5).item())
    assert "torch.rand" in nn.fit(model, X, y, epochs=1).reason


def test_a_schedule_may_change_what_the_loss_sees_through_a_view():
    def run(engine):
        mask = np.ones((2, 2))
        row, options = mask[0], {"epochs": 4, "seed": 0, "engine": engine}

        def schedule(epoch):
            mask[:] = 1 if epoch < 2 else 0.5
            return 0.01

        model = nn.MLP(2, [1], seed=0)
        return nn.fit(model, X, y, loss=lambda p, t: row[0] * (p - t), schedule=schedule, **options)

    assert run("compiled").loss == pytest.approx(run("eager").loss)


def test_an_argument_may_have_the_functions_name():
    def noise(x, noise):
        return x + random.gauss(0, noise)

    with pytest.raises(TraceError, match="in noise, random.gauss"):
        jit(noise)(1.0, noise=1)


def test_getattr_reaches_every_attribute():
    space = SimpleNamespace(gain=2.0)
    assert jit(lambda x: x * getattr(space, "gain", 1))(3) == 6
    space.rng = random.Random(0)
    with pytest.raises(TraceError, match="space.rng"):
        jit(lambda x, name: x * getattr(space, name).random())(3, "rng")
