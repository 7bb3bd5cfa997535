"""Activation functions with their derivatives, and softmax."""

import matplotlib.pyplot as plt
from common import output_folder

import autograd
from autograd import sigmoid, softmax
from nn import plot

out = output_folder(__doc__)


def logistic(x):
    return autograd.logistic(x, height=2, steepness=3, midpoint=1)


figure, axes = plt.subplots(2, 3, figsize=(11, 6), layout="constrained")
for function, ax in zip(["step", "sigmoid", logistic, "relu", "identity"], axes.flat):
    plot.activations(function, ax=ax)

scores = [2, 1, -1]
probabilities = softmax(scores)
bars = axes[1, 2].bar([str(score) for score in scores], probabilities, label="softmax")
axes[1, 2].bar_label(bars, fmt="%.3f")
axes[1, 2].set(xlabel="score", ylabel="probability", ylim=(0, 1))
axes[1, 2].legend()
figure.savefig(out / "activations.png")

two_classes = softmax([2, 1])[0]
print(f"Softmax of two scores is a sigmoid: {two_classes:.6f}, and σ(2 − 1) = {sigmoid(1):.6f}")
