"""Too much capacity for twenty noisy points, and two cures: early stopping and L2."""

import matplotlib.pyplot as plt
import numpy as np
from common import output_folder

from nn import MLP, Adam, fit, plot

out = output_folder(__doc__)
rng = np.random.default_rng(2)


def samples(count):
    x = np.linspace(-3, 3, count)
    return x, np.sin(x) + rng.normal(0, 0.35, count)


training, validation = samples(20), samples(100)
cures = {"no cure": {}, "early stopping": {"patience": 200}, "L2": {"l2": 0.005}}

figure, axes = plt.subplots(2, 3, figsize=(12, 7), layout="constrained", sharey="row")
histories, grid = {}, np.linspace(-3, 3, 200)
for (name, cure), (top, bottom) in zip(cures.items(), axes.T):
    model = MLP(1, [32, 32, 1], activation="tanh", seed=0)
    optimizer = Adam(model.parameters(), lr=0.003)
    histories[name] = history = fit(
        model, *training, optimizer=optimizer, epochs=3000, validation=validation, seed=0, **cure
    )
    error = np.mean((model.predict(validation[0]) - validation[1]) ** 2)
    print(f"{name}: validation loss {error:.3f} after {len(history.loss)} epochs")

    plot.history(history, ax=top).set(title=name, ylim=(0, 0.4))
    bottom.plot(*training, "ko", label="training data")
    bottom.plot(grid, np.sin(grid), ":", color="0.4", label="truth")
    bottom.plot(grid, model.predict(grid), label="model")
    bottom.set(xlabel="x", ylabel="y")
    bottom.legend(loc="upper left")
figure.savefig(out / "overfitting.png")
