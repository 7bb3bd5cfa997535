"""A deep network on handwritten digits, and why deep networks use ReLU."""

import matplotlib.pyplot as plt
import numpy as np
from common import output_folder
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from nn import MLP, Adam, cosine_decay, cross_entropy, fit, plot

out = output_folder(__doc__)
images, digits = load_digits(return_X_y=True)
X, X_test, y, y_test = train_test_split(images / 16, digits, stratify=digits, random_state=0)

model = MLP(64, [64, 32, 10], seed=0)
history = fit(
    model,
    X,
    y,
    loss=cross_entropy,
    optimizer=Adam(model.parameters()),
    schedule=cosine_decay(0.01, epochs=40),
    epochs=40,
    l2=1e-4,
    seed=0,
)
accuracy = np.mean(model.predict(X_test).argmax(axis=1) == y_test)
print(f"Right on {accuracy:.1%} of {len(y_test)} held-out images")

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(15, 5), layout="constrained")
plot.history(history, ax=left).set(title="64-64-32-10", yscale="log")
plot.weight_tiles(model, (8, 8), ax=middle).set_title("The first layer's weights")
for activation in "sigmoid", "relu":
    deep = MLP(64, [16] * 7 + [10], activation, seed=0)
    plot.gradient_sizes(deep, X[:50], y[:50], cross_entropy, ax=right, label=activation)
right.set_title("Eight untrained layers: sigmoid starves the first")
figure.savefig(out / "digits.png")
