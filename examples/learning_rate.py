"""The learning rate, and local and global minima, on x⁴ − 3x² + x."""

import matplotlib.pyplot as plt
from common import output_folder

from autograd import NonFiniteError, Value
from nn import SGD, Momentum, exponential_decay, plot

out = output_folder(__doc__)


def f(x):
    return x**4 - 3 * x**2 + x


def descend(kind, schedule):
    x = Value(2, "x")
    optimizer, path = kind([x]), [x.data]
    for step in range(200):
        optimizer.lr = schedule(step)
        optimizer.zero_grad()
        f(x).backward()
        optimizer.step()
        path.append(x.data)
    return path


paths = {
    "rate 0.001 crawls": descend(SGD, lambda step: 0.001),
    "rate 0.01 sticks in the local minimum": descend(SGD, lambda step: 0.01),
    "momentum rolls on to the global one": descend(Momentum, lambda step: 0.01),
    "rate 0.15, decaying, overshoots and settles": descend(SGD, exponential_decay(0.15, 0.97)),
}
figure, axes = plt.subplots(2, 2, figsize=(11, 7), layout="constrained", sharex=True, sharey=True)
for (name, path), ax in zip(paths.items(), axes.flat):
    print(f"{name}: x = {path[-1]:.4f}")
    plot.paths(f, {name: path}, ax=ax, span=[(-2, 2.1)])
figure.savefig(out / "learning_rate.png")

try:
    descend(SGD, lambda step: 0.2)
except NonFiniteError as error:
    divergence = str(error)
    print(f"rate 0.2 diverges: {divergence}")
