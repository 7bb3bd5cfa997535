"""Where a program's weights lie in memory."""

import numpy as np

from autograd.compiler.programs.program import Product, Program
from autograd.compiler.programs.schedule import matrix_of

WIDTH = 8  # Numbers in one vector: 64 bytes, a cache line.


class Layout:
    """The first `trained` weights come first, in whole vectors, and each matrix lies in one piece.

    A matrix that shares a weight with an earlier one, or holds anything but trained weights, is a
    copy further on. So the gradients of two matrices never meet.
    """

    def __init__(self, program: Program, trained: int, is_transposed: bool) -> None:
        is_free = np.zeros(program.size + 1, bool)
        self.trained = program.weights[:trained]
        is_free[self.trained.start : self.trained.stop] = True
        is_trained = is_free.copy()

        owners, copies = dict[object, np.ndarray](), dict[object, np.ndarray]()
        for key, step in {matrix_of(x): x for x in program.steps if isinstance(x, Product)}.items():
            rows = np.fromiter(step.matrix, int, len(step.matrix)).reshape(len(step.results), -1)
            matrix = (rows.T if is_transposed else rows).ravel()
            is_owner = is_free[matrix].all() and np.diff(np.sort(matrix)).all()
            (owners if is_owner else copies)[key] = matrix
            is_free[matrix] &= not is_owner
        padding = np.full(-trained % WIDTH, program.size)
        others = np.arange(self.trained.stop, program.weights.stop)
        parts = {**owners, "rest": np.concatenate([np.flatnonzero(is_free), padding, others])}
        first_copy = sum(map(len, parts.values()))
        parts |= copies

        self.indices = np.concatenate(list(parts.values()))
        """For each place, the index of its number in the program."""
        self.matrix = dict(zip(parts, np.cumsum([0, *map(len, parts.values())]).tolist()))
        """The first place of each matrix."""
        self.loose = range(self.matrix["rest"], first_copy)
        """The places of the weights that lie in no matrix."""
        self.learns = {key for key, matrix in parts.items() if is_trained[matrix].any()}
        self.place = np.zeros(program.size + 1, int)
        self.place[self.indices[:first_copy]] = np.arange(first_copy)
        self.places_of_trained = self.place[self.trained.start : self.trained.stop]
        copied = first_copy + np.flatnonzero(is_trained[self.indices[first_copy:]])
        self.copies = np.column_stack([copied, self.place[self.indices[copied]]])
        """For each copy of a trained weight, its place and that of the weight itself."""
