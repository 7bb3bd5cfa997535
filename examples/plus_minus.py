"""Telling "+" from "−" in 3×3 pixels, and what each hidden neuron looks for."""

import matplotlib.pyplot as plt
import numpy as np
from common import output_folder

from nn import MLP, SGD, cross_entropy, fit, plot

out = output_folder(__doc__)
rng = np.random.default_rng(0)


def images(count):
    """Shifted and noisy: on two clean images, every hidden neuron would learn the same pattern."""
    pixels, is_plus = np.zeros((count, 3, 3)), rng.random(count) < 0.5
    for image, plus in zip(pixels, is_plus):
        image[rng.integers(3), :] = 1
        if plus:
            image[:, rng.integers(3)] = 1
    noisy = pixels.reshape(count, 9) + rng.normal(0, 0.15, (count, 9))
    return noisy, np.column_stack([is_plus, ~is_plus])  # One-hot: "+" is (1, 0)


model = MLP(9, [6, 2], activation="tanh", output="softmax", seed=0)
training = {"loss": cross_entropy, "optimizer": SGD(model.parameters(), lr=0.1), "seed": 0}

plus = [[0, 1, 0, 1, 1, 1, 0, 1, 0]]
before = model.predict(plus)[0]
fit(model, plus, [[1, 0]], epochs=1, **training)
after = model.predict(plus)[0]
print(f'P("+"), P("−") for a "+": {before.round(3)} before one update, {after.round(3)} after it')

fit(model, *images(600), epochs=300, l2=1e-4, **training)
held_out, answers = images(400)
accuracy = np.mean(model.predict(held_out).argmax(axis=1) == answers.argmax(axis=1))
print(f"Right on {accuracy:.1%} of 400 images that it has not seen")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
plot.network(model, ax=left).set_title('Nine pixels in; o1 is "+" and o2 is "−"')
plot.weight_tiles(model, (3, 3), ax=right).set_title("What each hidden neuron looks for")
figure.savefig(out / "plus_minus.png")
