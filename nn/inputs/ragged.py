"""Rows of unequal length, such as words. They are padded, and their lengths are kept."""

from collections.abc import Callable

import numpy as np

from nn.inputs.tables import Data, as_matrix, as_samples, check_pairing


def is_ragged(data: Data) -> bool:
    """Whether `data` is a list, a tuple or a column of objects, whose rows differ in length."""
    is_a_column = getattr(data, "ndim", 0) == 1 and getattr(data, "dtype", None) == np.object_
    if not (is_a_column or isinstance(data, list | tuple)):
        return False
    try:
        lengths = set(map(len, data))
    except TypeError:  # The rows are plain numbers.
        return False
    return len(lengths) > 1 and str not in map(type, data)


def padded(data: Data, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows as a table, and their lengths.

    A short row repeats its last number, because that is sure to be a valid input.
    """
    if not is_ragged(data):
        table = as_matrix(data, name)
        return table, np.full(len(table), table.shape[1])
    rows = list(map(list, data))
    lengths = list(map(len, rows))
    width = max(lengths)
    first_with_numbers = next(filter(None, rows))
    for row in rows:
        last = (row or first_with_numbers)[-1]
        row += [last] * (width - len(row))
    return as_matrix(rows, name), np.array(lengths)


def apply_by_length(predict: Callable[[np.ndarray], np.ndarray], X: Data) -> np.ndarray:
    """Call `predict` on the rows of each length, and give the outputs in the order of X."""
    rows, lengths = padded(X, "X")
    parts = [predict(rows[lengths == n, :n]) for n in np.unique(lengths)]
    if len({part.shape[1:] for part in parts}) > 1:
        raise ValueError(
            "the model gives more outputs for some rows than for others, which make no array: "
            "call predict on the rows of each length"
        )
    shortest_first = lengths.argsort(kind="stable")
    return np.concatenate(parts)[shortest_first.argsort()]


def as_ragged_samples(
    sets: dict[str, tuple[Data, Data]],
) -> tuple[list[tuple[np.ndarray, np.ndarray]], list[tuple[int, int]]]:
    """Each (X, y) padded to common widths, and every pair of lengths that a row has in X and y.

    Each X gains a last column with the index of the row's pair. The keys of `sets` are the prefixes
    of "X" and "y" in error messages.
    """
    tables = []
    pairs: set[tuple[int, int]] = set()
    for prefix, (X, y) in sets.items():
        inputs, x_lengths = padded(X, prefix + "X")
        targets, y_lengths = padded(y, prefix + "y")
        inputs, targets = as_samples(inputs, targets, prefix=prefix)
        check_pairing(X, y, prefix + "X", "y")
        row_pairs = list(zip(x_lengths.tolist(), y_lengths.tolist()))
        tables.append((inputs, targets, row_pairs))
        pairs.update(row_pairs)

    index = {pair: i for i, pair in enumerate(sorted(pairs))}
    x_width, y_width = map(max, zip(*pairs))
    samples = []
    for inputs, targets, row_pairs in tables:
        last_column = [index[pair] for pair in row_pairs]
        inputs = np.column_stack([_widened(inputs, x_width), last_column])
        samples.append((inputs, _widened(targets, y_width)))
    return samples, sorted(pairs)


def _widened(table: np.ndarray, width: int) -> np.ndarray:
    """The table with its last column repeated until it has this width."""
    return table.take(range(width), axis=1, mode="clip")
