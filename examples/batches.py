"""Full-batch, mini-batch and one-sample descent on two moons, reshuffled each epoch."""

import matplotlib.pyplot as plt
from common import output_folder
from sklearn.datasets import make_moons

from nn import MLP, SGD, binary_cross_entropy, fit, plot

out = output_folder(__doc__)
X, y = make_moons(200, noise=0.15, random_state=0)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
final_loss = {}
for name, size in {"full batch": 200, "batches of 16": 16, "one sample": 1}.items():
    model = MLP(2, [12, 1], activation="tanh", output="sigmoid", seed=0)
    optimizer = SGD(model.parameters(), lr=0.1)
    history = fit(
        model,
        X,
        y,
        loss=binary_cross_entropy,
        optimizer=optimizer,
        batch_size=size,
        epochs=200,
        seed=0,
    )
    final_loss[name] = history.loss[-1]
    print(f"{name}: {optimizer.steps:,} steps, loss {history.loss[-1]:.4f}")
    plot.history(history, ax=left, label=name)

left.set_title("Smaller batches: more steps an epoch, and more noise")
plot.decision_boundary(model, X, y, ax=right, class_names=["upper moon", "lower moon"]).set_title(
    "After one-sample descent"
)
figure.savefig(out / "batches.png")
