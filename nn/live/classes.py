"""Whether a model tells classes apart, and what the page then needs to know of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import Value, softmax
from autograd.pages import function
from nn.core.classes import ClassNames, labels_of, names_of
from nn.losses import Loss, binary_cross_entropy, cross_entropy
from nn.metrics import threshold_for


def classes(
    y: np.ndarray, outputs: list[Value], loss: Loss, names: ClassNames
) -> dict[str, object] | None:
    """None if the targets are quantities."""
    labels, kinds = labels_of(y), np.arange(float(len(outputs)))
    if len(outputs) == 1:
        usual = [pair for pair in ([0, 1], [-1, 1]) if np.isin(labels, pair).all()]
        kinds = np.array(usual[0], float) if usual else np.unique(labels)
        has_classes = y.shape[1] == 1 and len(kinds) == 2 and (bool(usual) or names is not None)
    else:
        is_one_hot = np.isin(y, [0, 1]).all() and (y.sum(axis=1) == 1).all()
        is_labelled = y.shape[1] == 1 or is_one_hot or loss is cross_entropy
        has_classes = bool(is_labelled and np.isin(labels, kinds).all())
    if not has_classes:
        if names is not None:
            raise ValueError("class_names needs classes in y: two labels, indices or one-hot rows")
        return None
    probabilities = _probabilities(outputs, loss)
    return {
        "names": names_of(kinds, names) or [f"{kind:g}" for kind in kinds],
        "labels": kinds.tolist(),
        "cut": threshold_for(loss, kinds.tolist()) if len(outputs) == 1 else None,
        "of": np.searchsorted(kinds, labels).tolist(),
        "probabilities": probabilities and function(probabilities, len(outputs)),
    }


def _probabilities(outputs: list[Value], loss: Loss) -> Callable[[list[Any]], object] | None:
    """From the outputs to each class's probability, if they stand for any."""
    if len(outputs) == 1:
        is_one = outputs[0].op == "sigmoid" or loss is binary_cross_entropy
        return (lambda ps: [1 - ps[0], ps[0]]) if is_one else None
    if all(output.op == "softmax" for output in outputs):
        return list
    return softmax if loss is cross_entropy else None
