"""Rows of unequal length, such as words. They are padded, and their lengths are kept."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nn.inputs.tables import as_matrix, as_samples, check_pairing


def listed(data: Any) -> Any:
    """An iterator can be read only once."""
    return list(data) if isinstance(data, Iterator) else data


def is_ragged(data: Any) -> bool:
    is_a_column = getattr(data, "ndim", 0) == 1 and data.dtype == object
    if not (is_a_column or isinstance(data, list | tuple)):
        return False
    try:
        lengths = set(map(len, data))
    except TypeError:  # Plain numbers
        return False
    return len(lengths) > 1 and str not in map(type, data)


def padded(data: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """A table in which each row repeats its last number, which is sure to be a valid one."""
    if not is_ragged(data):
        table = as_matrix(data, name)
        return table, np.full(len(table), table.shape[1])
    rows = list(map(list, data))
    lengths, spare = list(map(len, rows)), next(filter(None, rows))[-1:]
    width = max(lengths)
    table = as_matrix([row + (row[-1:] or spare) * (width - len(row)) for row in rows], name)
    return table, np.array(lengths)


def as_ragged_samples(
    sets: dict[str, tuple[Any, Any]],
) -> tuple[list[tuple[np.ndarray, np.ndarray]], list[tuple[int, int]]]:
    """Each (X, y), padded to common widths; and the pairs of lengths that occur in any of them.

    A last column of each X says which of those pairs its row has. The keys go into messages.
    """
    tables, lengths = [], []
    for prefix, (X, y) in sets.items():
        (inputs, n_in), (targets, n_out) = padded(X, prefix + "X"), padded(y, prefix + "y")
        tables.append(as_samples(inputs, targets, prefix=prefix))
        check_pairing(X, y, prefix + "X", "y")
        lengths.append(list(zip(n_in.tolist(), n_out.tolist())))
    pairs = sorted({pair for own in lengths for pair in own})
    place, widths = {pair: i for i, pair in enumerate(pairs)}, np.max(pairs, axis=0)
    samples = []
    for parts, own in zip(tables, lengths):
        X, y = (np.pad(x, [(0, 0), (0, n - x.shape[1])], "edge") for x, n in zip(parts, widths))
        samples.append((np.column_stack([X, [place[pair] for pair in own]]), y))
    return samples, pairs
