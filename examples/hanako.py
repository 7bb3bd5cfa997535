"""Hanako's ∂L/∂w1: computed, explained, checked and drawn. Then training on four people."""

import random

from common import output_folder

from autograd import draw, explain
from nn import MLP, SGD, Sequential, Standardize, fit, mse, playground

out = output_folder(__doc__)

network = MLP(2, [2, 1], activation="sigmoid", output="sigmoid")
weights = network.named_parameters()
for name, parameter in weights.items():
    parameter.data = 1.0 if name.startswith("w") else 0.0
w1 = weights["w1"]


def loss_with(x, value_of_w1):
    w1.data = value_of_w1
    return mse(network(x), 1).named("L")


gradients, estimates = [], []
for title, x, file in [
    ("The well-known worked example", (-2, -1), "hanako"),
    ("Hanako's own row, 60 kg and 165 cm less the means", (-3.75, -6.5), "hanako_row"),
]:
    nudge = 1e-5
    estimates.append((loss_with(x, 1 + nudge).data - loss_with(x, 1 - nudge).data) / (2 * nudge))
    loss = loss_with(x, 1)
    explanation = explain(loss, w1)
    gradients.append(explanation.gradient)
    picture = draw(loss, wrt=w1)
    picture.save(out / f"{file}.svg")
    picture.save(out / f"{file}.html")

    print(f"== {title}: x = {x} ==\n\n{explanation}\n")
    print(f"By backpropagation: {gradients[-1]:.12g}")
    print(f"By nudging w1:      {estimates[-1]:.6g}")
    print(f"Drawn in {out / file}.svg; step through it in {out / file}.html\n")

print(f"The two differ {gradients[0] / gradients[1]:.0f}-fold, because her row saturates h1.\n")

# Made-up people: kg, cm, and 1 for female or 0 for male
people = {"Hanako": (60, 165), "Taro": (72, 182), "Yuta": (69, 177), "Akemi": (54, 162)}
X, y = list(people.values()), [1, 0, 0, 1]

SEED = 1
random.seed(SEED)
for parameter in network.parameters():
    parameter.data = random.gauss(0, 1)
model = Sequential(Standardize(X, scale=False), network)
descent = {"optimizer": SGD(model.parameters(), lr=0.1), "batch_size": 1}
playground(model, X, y, samples=people, **descent).save(out / "playground.html")
history = fit(model, X, y, epochs=1000, **descent)
akira, yuki = model.predict([(51, 167), (76, 175)])

print(f"== Training on {', '.join(people)} ==\n")
print(f"The loss went from {history.loss[0]:.4f} to {history.loss[-1]:.4f} in 1,000 epochs.")
print(f"Akira (51 kg, 167 cm): {akira:.2f}\nYuki  (76 kg, 175 cm): {yuki:.2f}")
print(f"The seed is fixed at {SEED}. Four samples are few: some seeds get one of the two wrong.")
print(f"Watch it train, and ask why a weight moves, in {out / 'playground.html'}")
