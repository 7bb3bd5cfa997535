"""Fitting a line by gradient descent, beside the closed form."""

import matplotlib.pyplot as plt
import numpy as np
from common import output_folder

from autograd import Value
from nn import SGD, mse, plot

out = output_folder(__doc__)
x = np.linspace(0, 3, 15)
y = 1.5 * x + 2 + np.random.default_rng(0).normal(0, 0.5, len(x))


def loss(line):
    return mse(line[0] * x + line[1], y)


a, b = Value(-1, "a"), Value(0, "b")
optimizer, path = SGD([a, b], lr=0.1), [(a.data, b.data)]
for _ in range(400):
    optimizer.zero_grad()
    loss([a, b]).backward()
    optimizer.step()
    path.append((a.data, b.data))

slope = np.sum((x - x.mean()) * (y - y.mean())) / np.sum((x - x.mean()) ** 2)
intercept = y.mean() - slope * x.mean()
print(f"Gradient descent: y = {a:.5f}·x + {b:.5f}")
print(f"Closed form:      y = {slope:.5f}·x + {intercept:.5f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
fitted = a.data * x + b.data
left.vlines(x, fitted, y, color="0.6", label="residuals")
left.plot(x, y, "ko", label="data")
left.plot(x, fitted, linewidth=3, label="gradient descent")
left.plot(x, slope * x + intercept, "--", label="closed form")
left.set(xlabel="x", ylabel="y", title="The line y = a·x + b")
left.legend()
plot.paths(loss, {"gradient descent": path}, ax=right, span=[(-1.5, 3.5), (-0.5, 4.5)])
right.set(xlabel="a", ylabel="b", title="The loss over (a, b)")
figure.savefig(out / "least_squares.png")
