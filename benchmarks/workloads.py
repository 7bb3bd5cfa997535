"""The training workloads, and the same training written for this library, JAX and PyTorch.

Every version gets the same starting weights and the same batches, and gives its loss in the last
epoch. Each imports its library only when called, so that start-up can be timed too.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np


@dataclass
class Workload:
    name: str
    widths: list
    activation: str
    loss: str
    optimizer: str
    lr: float
    batch: int
    epochs: int
    """Enough for JAX to take 0.2 s or more."""
    short_epochs: int
    """For PyTorch, which would take minutes over `epochs`."""
    X: np.ndarray
    y: np.ndarray

    @property
    def output(self):
        return "sigmoid" if self.activation == "sigmoid" else "identity"

    def weights(self):
        rng = np.random.default_rng(0)
        shapes = pairwise(self.widths)
        return [(rng.normal(0, n**-0.5, (m, n)), np.zeros(m)) for n, m in shapes]


def random_classes(rows, columns, classes):
    rng = np.random.default_rng(1)
    return rng.normal(size=(rows, columns)), rng.integers(classes, size=rows)


def standard():
    from sklearn.datasets import load_digits, make_moons

    people = (
        np.array([[-3.75, -6.5], [8.25, 10.5], [5.25, 5.5], [-9.75, -9.5]]),
        np.array([1.0, 0, 0, 1]),
    )
    points, side = make_moons(100, noise=0.25, random_state=0)
    images, digit = load_digits(return_X_y=True)
    moons, digits = (points, 2.0 * side - 1), (images[:1792] / 16, digit[:1792])
    wide, classifier = random_classes(2048, 784, 10), ("relu", "cross_entropy", "Adam")
    return [
        Workload("people", [2, 2, 1], "sigmoid", "mse", "SGD", 0.1, 1, 10**6, 1000, *people),
        Workload("moons", [2, 16, 16, 1], "relu", "hinge", "SGD", 0.002, 100, 30_000, 1000, *moons),
        Workload("digits", [64, 32, 10], *classifier, 1e-4, 32, 320, 20, *digits),
        Workload("wide", [784, 128, 10], *classifier, 1e-5, 64, 20, 20, *wide),
    ]


def untuned():
    def classify(name, widths, activation, optimizer, batch, epochs):
        data = random_classes(batch * 32, widths[0], widths[-1])
        lr = 1e-5 if optimizer == "Adam" else 1e-4
        return Workload(
            name, widths, activation, "cross_entropy", optimizer, lr, batch, epochs, 0, *data
        )

    return [
        classify("odd widths", [13, 37, 19, 3], "relu", "Adam", 25, 700),
        classify("batch 1, wide layer", [300, 200, 5], "relu", "SGD", 1, 560),
        classify("batch 7", [20, 50, 4], "relu", "Adam", 7, 1500),
        classify("deep and narrow", [6] * 13, "tanh", "SGD", 16, 600),
        classify("deep, narrow, batch 1", [6] * 13, "tanh", "SGD", 1, 4000),
        classify("tanh", [30, 100, 100, 3], "tanh", "Adam", 200, 30),
    ]


def model_of(w):
    import nn

    model = nn.MLP(w.widths[0], w.widths[1:], w.activation, w.output)
    state = {}
    for i, (weight, bias) in enumerate(w.weights()):
        state |= {f"layers.{i}.weight": weight, f"layers.{i}.bias": bias}
    model.load_state_dict(state)
    return model


def with_hanagrad(w, epochs):
    """Each `with_` function sets up, and returns the call to be timed."""
    import nn

    model = model_of(w)
    optimizer = getattr(nn, w.optimizer)(model.parameters(), lr=w.lr)
    options = {"epochs": epochs, "batch_size": w.batch, "shuffle": False, "progress": False}
    return lambda: nn.fit(
        model, w.X, w.y, loss=getattr(nn, w.loss), optimizer=optimizer, **options
    ).loss[-1]


def with_jax(w, epochs):
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    functions = {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid}

    def loss(params, x, y):
        for weight, bias in params[:-1]:
            x = functions[w.activation](x @ weight + bias)
        x = x @ params[-1][0] + params[-1][1]
        if w.loss == "cross_entropy":
            return -jnp.take_along_axis(jax.nn.log_softmax(x), y[:, None], 1).mean()
        if w.loss == "hinge":
            return jax.nn.relu(1 - y * x[:, 0]).mean()
        return ((jax.nn.sigmoid(x[:, 0]) - y) ** 2).mean()

    params = [(jnp.array(weight.T), jnp.array(bias)) for weight, bias in w.weights()]
    batches = jnp.array(w.X.reshape(-1, w.batch, w.widths[0])), jnp.array(w.y.reshape(-1, w.batch))
    return jax_loop(loss, params, batches, w.optimizer, w.lr, epochs)


def jax_loop(loss, params, batches, optimizer, lr, epochs):
    import jax
    import jax.numpy as jnp

    def step(carry, batch):
        params, m, v, t = carry
        value, g = jax.value_and_grad(loss)(params, *batch)
        if optimizer == "SGD":
            return (jax.tree.map(lambda p, g: p - lr * g, params, g), m, v, t), value
        m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        rate, scale = lr / (1 - 0.9**t), 1 / (1 - 0.999**t)
        params = jax.tree.map(
            lambda p, m, v: p - rate * m / (jnp.sqrt(v * scale) + 1e-8), params, m, v
        )
        return (params, m, v, t + 1), value

    @jax.jit
    def train(params, batches):
        def epoch(carry, _):
            carry, losses = jax.lax.scan(step, carry, batches)
            return carry, losses.mean()

        zeros = jax.tree.map(jnp.zeros_like, params) if optimizer == "Adam" else None
        return jax.lax.scan(epoch, (params, zeros, zeros, 1.0), length=epochs)

    batches = jax.tree.map(jnp.array, batches)
    return lambda: float(np.asarray(train(params, batches)[1])[-1])


def with_torch(w, epochs):
    import torch

    params = [[torch.tensor(array, requires_grad=True) for array in pair] for pair in w.weights()]
    optimizer = getattr(torch.optim, w.optimizer)(sum(params, []), lr=w.lr, fused=True)
    batches = list(zip(torch.tensor(w.X).split(w.batch), torch.tensor(w.y).split(w.batch)))
    loss = {
        "cross_entropy": torch.nn.functional.cross_entropy,
        "hinge": lambda x, y: torch.relu(1 - y * x[:, 0]).mean(),
        "mse": lambda x, y: torch.nn.functional.mse_loss(torch.sigmoid(x[:, 0]), y),
    }[w.loss]

    def step(x, y):
        for pair in params[:-1]:
            x = getattr(torch, w.activation)(torch.nn.functional.linear(x, *pair))
        value = loss(torch.nn.functional.linear(x, *params[-1]), y)
        optimizer.zero_grad()
        value.backward()
        optimizer.step()
        return value.item()

    return lambda: [np.mean([step(*batch) for batch in batches]) for _ in range(epochs)][-1]


def with_sklearn(w, epochs):
    """The steps are as many and as large, but with its own loss and starting weights."""
    import warnings

    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore")  # It warns that it has not converged.
    model = MLPClassifier(
        w.widths[1:-1],
        solver=w.optimizer.lower(),
        batch_size=w.batch,
        learning_rate_init=w.lr,
        max_iter=epochs,
        n_iter_no_change=epochs,
        alpha=0,
        momentum=0,
        shuffle=False,
    )
    return lambda: model.fit(w.X, w.y).loss_
