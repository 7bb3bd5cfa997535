"""Whether a model tells classes apart, and what the page then needs to know about them."""

import numpy as np

from autograd import Value, softmax
from autograd.op import Formula
from autograd.pages.script import function
from nn.inputs.classes import ClassNames, labels_of, names_of
from nn.losses import Loss, binary_cross_entropy, cross_entropy
from nn.metrics import threshold_for


def classes(
    y: np.ndarray, outputs: list[Value], loss: Loss, names: ClassNames
) -> dict[str, object] | None:
    """The page's data about the classes in `y`, or None if the targets are quantities."""
    if len(outputs) == 1:
        labels = _labels_for_one_output(y, has_names=names is not None)
    else:
        labels = _labels_for_scores(y, len(outputs), loss)
    if labels is None:
        if names is not None:
            raise ValueError("class_names needs classes in y: two labels, indices or one-hot rows")
        return None
    probabilities = _probabilities(outputs, loss)
    return {
        "names": names_of(labels, names) or [f"{label:g}" for label in labels],
        "labels": labels.tolist(),
        "cut": threshold_for(loss, labels.tolist()) if len(outputs) == 1 else None,
        "of": np.searchsorted(labels, labels_of(y)).tolist(),  # The index of each row's class
        "probabilities": probabilities and function(probabilities, len(outputs)),
    }


def _labels_for_one_output(y: np.ndarray, has_names: bool) -> np.ndarray | None:
    """0 and 1, or -1 and 1. Two other numbers are labels only if the user names them."""
    if y.shape[1] != 1:
        return None
    for pair in [0.0, 1.0], [-1.0, 1.0]:
        if np.isin(y, pair).all():
            return np.array(pair)
    labels = np.unique(y)
    return labels if has_names and len(labels) == 2 else None


def _labels_for_scores(y: np.ndarray, n_out: int, loss: Loss) -> np.ndarray | None:
    """The outputs' indices, if each row of `y` picks one of the outputs."""
    labels = np.arange(n_out, dtype=float)
    is_one_hot = np.isin(y, [0, 1]).all() and (y.sum(axis=1) == 1).all()
    may_be_labels = y.shape[1] == 1 or is_one_hot or loss is cross_entropy
    return labels if may_be_labels and np.isin(labels_of(y), labels).all() else None


def _probabilities(outputs: list[Value], loss: Loss) -> Formula | None:
    """The function from the outputs to each class's probability, or None if there is none."""
    if len(outputs) == 1:
        if outputs[0].op == "sigmoid" or loss is binary_cross_entropy:
            return lambda p: [1 - p[0], p[0]]
    elif all(output.op == "softmax" for output in outputs):
        return list  # The outputs are the probabilities already.
    elif loss is cross_entropy:
        return softmax
    return None
