"""The classes in a table of targets, with their names and colours."""

from collections.abc import Iterable, Mapping

import numpy as np

ClassNames = Iterable[object] | Mapping[float, object] | None
COLORS = [
    "#e8710a",
    "#2f7ed8",
    "#2ca02c",
    "#d62750",
    "#9467bd",
    "#17becf",
    "#bcbd22",
    "#e377c2",
    "#8c564b",
    "#7f7f7f",
]


def labels_of(targets: np.ndarray) -> np.ndarray:
    """Each row's label. For a one-hot row, that is the index of its class."""
    return targets.argmax(axis=1) if targets.shape[1] > 1 else targets[:, 0]


def names_of(classes: np.ndarray, given: ClassNames) -> list[str] | None:
    """A name for each of the `classes`. `given` lists them in order, or maps labels to names."""
    if given is None:
        return None
    if isinstance(given, Mapping):
        given = [given[label] for label in classes.tolist() if label in given]
    names = list(map(str, given))
    if isinstance(given, str) or len(names) != len(classes):
        raise ValueError(f"class_names must name each of the {len(classes)} classes")
    return names
