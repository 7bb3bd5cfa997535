"""Four pages to train in: a round region, overfitting, a rate that is too high, and a filter."""

import numpy as np
from common import output_folder

import autograd as ag
import nn


def round_region(rng):
    X = rng.uniform(-1, 1, (200, 2))
    model, y = nn.MLP(2, [6, 1], "relu", "sigmoid", seed=0), np.hypot(*X.T) < 0.7
    options = {"loss": nn.binary_cross_entropy, "optimizer": nn.Adam(model.parameters(), 0.03)}
    return model, X, y, options | {"class_names": ["outside", "inside"]}


def overfitting(rng):
    """The curve ends up chasing the noise in 16 points, and leaves the hollow ones behind."""
    x, held = np.linspace(-3, 3, 16), rng.uniform(-3, 3, 60)
    y, held_y = (np.sin(xs) + rng.normal(0, 0.45, len(xs)) for xs in (x, held))
    model = nn.MLP(1, [8, 8, 1], "tanh", seed=0)
    optimizer = nn.Adam(model.parameters(), 0.02)
    return model, x, y, {"optimizer": optimizer, "validation": (held, held_y)}


def valley(rng):
    """The slope jumps across its best value, further each time. Try η = 0.25, and 0.05."""
    x = np.linspace(-3, 3, 9)
    y = 0.5 * x + 1 + rng.normal(0, 0.2, 9)
    model = nn.Neuron(1, "identity", weights=[-1])
    return model, x, y, {"optimizer": nn.SGD(model.parameters(), 0.275)}


class Convolution(nn.Module):
    """Two 2×2 filters slide over the image, and each one's largest response is kept."""

    def __init__(self, rng):
        self.filters = ag.array(rng.normal(0, 0.5, (2, 4)), label="k")
        self.head = nn.Layer(2, 2, "softmax", seed=0)

    def __call__(self, x):
        image = ag.array(x).reshape(4, 4)
        patches = [image[i : i + 2, j : j + 2].ravel() for i in range(3) for j in range(3)]
        responses = [[ag.relu(ag.dot(k, patch)) for patch in patches] for k in self.filters]
        return self.head([np.max(ag.array(x)).named(f"m{i}") for i, x in enumerate(responses, 1)])


def convolution(rng):
    """A short stroke lies or stands. The same filter shows at each of its nine places."""
    is_upright, images = rng.random(80) < 0.5, rng.normal(0, 0.1, (80, 4, 4))
    for image, stands in zip(images, is_upright):
        (image.T if stands else image)[rng.integers(1, 3), rng.integers(2) :][:3] += 1
    model = Convolution(rng)
    options = {"loss": nn.cross_entropy, "optimizer": nn.Adam(model.parameters(), 0.05)}
    options |= {"class_names": ["lying", "upright"], "image_shape": (4, 4)}
    return model, images.reshape(80, 16), is_upright, options


out = output_folder(__doc__)
makers = round_region, overfitting, valley, convolution
lessons = {make.__name__: make(np.random.default_rng(1)) for make in makers}
for name, (model, X, y, options) in lessons.items():
    nn.playground(model, X, y, **options).save(out / f"live_{name}.html")
    print(f"Open {out / f'live_{name}.html'}")
