"""Where a program's weights lie in memory. A weight's position there is its *place*."""

import numpy as np

from autograd.compiler.programs.program import Matrix, Program
from autograd.op import Array

WIDTH = 8  # The numbers in one vector: 64 bytes, or a cache line


class Layout:
    """The first `trained` weights come first, in whole vectors, and each matrix lies in one piece.

    A matrix that shares a weight with an earlier one, or holds anything but trained weights, is a
    copy further on. So the gradients of two matrices never meet.
    """

    def __init__(self, program: Program, trained: int, is_transposed: bool) -> None:
        self.trained = program.weights[:trained]
        """The indices of the trained weights."""
        trained_slice = slice(self.trained.start, self.trained.stop)
        is_trained = np.zeros(program.size + 1, bool)
        is_trained[trained_slice] = True
        self.trained_matrices = {x for x in program.matrices if is_trained[x.entries].any()}

        is_free = is_trained.copy()
        originals: dict[Matrix | None, Array] = {}
        copies: dict[Matrix | None, Array] = {}
        for matrix in program.matrices:
            entries = matrix.entries.ravel("F" if is_transposed else "C")
            if is_free[entries].all() and np.diff(np.sort(entries)).all():  # None occurs twice.
                originals[matrix] = entries
                is_free[entries] = False
            else:
                copies[matrix] = entries
        padding = np.full(-trained % WIDTH, program.size)
        untrained = np.arange(self.trained.stop, program.weights.stop)
        originals[None] = np.concatenate([np.flatnonzero(is_free), padding, untrained])
        first_copy = sum(map(len, originals.values()))
        pieces = originals | copies

        self.indices = np.concatenate(list(pieces.values()))
        """For each place, the index of its number in the program."""
        self.starts = dict(zip(pieces, np.cumsum([0, *map(len, pieces.values())]).tolist()))
        """The first place of each matrix."""
        self.loose = range(self.starts[None], first_copy)
        """The places of the weights that lie in no matrix."""
        self.places = np.zeros(program.size + 1, int)
        """For each weight's index, its place."""
        self.places[self.indices[:first_copy]] = np.arange(first_copy)
        self.places_of_trained = self.places[trained_slice]
        copied = first_copy + np.flatnonzero(is_trained[self.indices[first_copy:]])
        self.copies = np.column_stack([copied, self.places[self.indices[copied]]])
        """For each copy of a trained weight, its place and that of the weight itself."""
