"""Forward plus backward on Values, beside PyPI's micrograd."""

import gc
import random
import sys
import tracemalloc
from itertools import pairwise

import micrograd.engine
import micrograd.nn
import numpy as np
from timing import beside, duration, header, race, row

import autograd
import nn

sys.setrecursionlimit(100_000)  # micrograd recurses.
rng = random.Random(0)
SAMPLES = [([rng.gauss(0, 1), rng.gauss(0, 1)], rng.choice([-1, 1])) for _ in range(100)]


def expression(Value):
    """About 30 nodes, with every operation that micrograd has."""

    def run():
        x, y = Value(1.5), Value(-0.5)
        s = x * y + x - 2
        t = (s**2 + y).relu() + x / 4
        u = t * s - (y + 3).relu() * 2 + -x
        v = (u + t) / (1 + s * s) + y**3
        (v * u + 5 / t + 1).backward()
        return [x.grad, y.grad]

    return run


def training_step(model, parameters):
    for parameter, number in zip(parameters, np.random.default_rng(0).normal(0, 0.3, 337)):
        parameter.data = float(number)

    def run():
        for parameter in parameters:
            parameter.grad = 0
        sum((model(x) - y) ** 2 for x, y in SAMPLES).backward()
        return [parameter.grad for parameter in parameters]

    return run


def plain_network(Value):
    shapes = pairwise([2, 16, 16, 1])
    layers = [[[Value(0) for _ in range(n + 1)] for _ in range(m)] for n, m in shapes]

    def model(x):
        for layer in layers:
            sums = [sum((w * v for w, v in zip(neuron, x)), neuron[-1]) for neuron in layer]
            x = [z.relu() for z in sums] if len(sums) > 1 else sums[0]
        return x

    return training_step(model, [w for layer in layers for neuron in layer for w in neuron])


def mlp(library):
    model = library.MLP(2, [16, 16, 1])
    return training_step(model, model.parameters())


def chain(Value, length):
    x = y = Value(1.0)
    for _ in range(length):
        y = y * x
    y.backward()
    return y


def bytes_per_node(Value):
    tracemalloc.start()
    graph = chain(Value, 10_000)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del graph
    return size // 10_000


if __name__ == "__main__":
    ours, theirs = autograd.Value, micrograd.engine.Value
    header("Work", "hanagrad", "micrograd", "With the cycle collector off")
    for name, pair, calls in [
        ("30-node expression", (expression(ours), expression(theirs)), 1000),
        (
            "2-16-16-1 of plain operators, 100 samples",
            (plain_network(ours), plain_network(theirs)),
            1,
        ),
        ("`MLP(2, [16, 16, 1])`, 100 samples", (mlp(nn), mlp(micrograd.nn)), 1),
    ]:
        np.testing.assert_allclose(pair[0](), pair[1](), rtol=1e-9, atol=1e-12)
        our_time, their_time = race(*pair, calls=calls, rounds=15)
        gc.disable()
        ours_alone, theirs_alone = race(*pair, calls=calls, rounds=15)
        gc.enable()
        ratio = f"{theirs_alone / ours_alone:.3g}×"
        row(name, duration(our_time), beside(their_time, our_time), ratio)
    row("bytes a node", bytes_per_node(ours), bytes_per_node(theirs), "")
    for length in 10_000, 100_000, 1_000_000:
        (time,) = race(lambda length=length: chain(ours, length), rounds=3)
        row(f"chain of {length:,}, a node", duration(time / length), "", "")
