"""Telling "+" from "−" in 3×3 pixels, and what each hidden neuron looks for."""

import matplotlib.pyplot as plt
import numpy as np
from common import output_folder

from nn import MLP, SGD, Adam, cosine_decay, cross_entropy, fit, playground, plot

out = output_folder(__doc__)
rng = np.random.default_rng(0)

rows = [np.outer(np.eye(3)[i], np.ones(3)).ravel() for i in range(3)]
columns = [np.outer(np.ones(3), np.eye(3)[i]).ravel() for i in range(3)]
pluses = [np.maximum(row, column) for row in rows for column in columns]


def image(is_plus):
    """A shifted "+", or a shifted "−" with stray ink, so that counting the ink is of no use."""
    if is_plus:
        return rng.choice(pluses)
    smudged = np.maximum(rng.choice(rows), rng.random(9) < rng.uniform(0, 0.8))
    return image(False) if any((smudged == plus).all() for plus in pluses) else smudged


def images(count):
    is_plus = rng.random(count) < 0.5
    noisy = np.array(list(map(image, is_plus))) + rng.normal(0, 0.1, (count, 9))
    return noisy, np.column_stack([is_plus, ~is_plus])  # One-hot: "+" is (1, 0)


# From some starting weights, too many ReLUs die to leave one for each upright stroke.
model = MLP(9, [6, 2], activation="relu", output="softmax", seed=1)

plus = [[0, 1, 0, 1, 1, 1, 0, 1, 0]]
before = model.predict(plus)[0]
fit(model, plus, [[1, 0]], loss=cross_entropy, optimizer=SGD(model.parameters(), 0.1), epochs=1)
after = model.predict(plus)[0]
print(f'P("+"), P("−") for a "+": {before.round(3)} before one update, {after.round(3)} after it')

training = {"schedule": cosine_decay(0.02, 200), "epochs": 200, "l2": 1e-3, "seed": 0}
fit(model, *images(3000), loss=cross_entropy, **training)
held_out, answers = images(400)
accuracy = np.mean(model.predict(held_out).argmax(axis=1) == answers.argmax(axis=1))
print(f"Right on {accuracy:.1%} of 400 images that it has not seen")

others = {"=": [1, 1, 1, 0, 0, 0, 1, 1, 1], "X": [1, 0, 1, 0, 1, 0, 1, 0, 1], "■": [1] * 9}
scores = dict(zip(["+", *others], model.predict(plus + list(others.values()))[:, 0]))
print(", ".join(f'P("+") for "{name}": {score:.2f}' for name, score in scores.items()))

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 5), layout="constrained")
plot.network(model, ax=left).set_title('Nine pixels in; o1 is "+" and o2 is "−"')
plot.weight_tiles(model, (3, 3), ax=right).set_title("What each hidden neuron looks for")
figure.savefig(out / "plus_minus.png")

# The same task from the start, in a page where the tiles can be watched as they form
new = MLP(9, [6, 2], activation="relu", output="softmax", seed=1)
options = {"loss": cross_entropy, "optimizer": Adam(new.parameters(), 0.02, weight_decay=0.002)}
options |= {"validation": images(100), "class_names": ["+", "−"], "image_shape": (3, 3)}
playground(new, *images(600), **options).save(out / "live_plus_minus.html")
