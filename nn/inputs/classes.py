"""The classes in a table of targets, with their names and colours."""

from collections.abc import Iterable, Mapping

import numpy as np

ClassNames = Iterable[object] | Mapping[float, object] | None
# fmt: off
COLORS = [
    "#e8710a", "#2f7ed8", "#2ca02c", "#d62750", "#9467bd", "#17becf", "#bcbd22", "#e377c2",
    "#8c564b", "#7f7f7f",
]
# fmt: on


def labels_of(targets: np.ndarray) -> np.ndarray:
    """Each row's label. That of a one-hot row is its class's index."""
    return targets.argmax(axis=1) if targets.shape[1] > 1 else targets[:, 0]


def names_of(classes: np.ndarray, given: ClassNames) -> list[str] | None:
    """`given` has a name for each of the `classes`, in order, or maps labels to names."""
    if given is None:
        return None
    if isinstance(given, Mapping):
        given = [given[label] for label in classes.tolist() if label in given]
    if isinstance(given, str) or len(names := list(map(str, given))) != len(classes):
        raise ValueError(f"class_names must name each of the {len(classes)} classes")
    return names
