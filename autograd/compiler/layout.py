"""Where a program's weights lie in the kernel's array `shared`."""

from collections.abc import Iterable

import numpy as np

from autograd.compiler.kernel.instructions import WIDTH
from autograd.compiler.listing import runs
from autograd.compiler.program import Lookup, Product, Program


class Layout:
    """The first `trained` weights come first, in whole vectors, and in the order of the matrices
    that they are in. Last come copies for the matrices that this does not suit."""

    def __init__(self, program: Program, trained: int) -> None:
        self.weights, self.trained = program.weights, program.weights[:trained]
        steps = [step for step in program.steps if isinstance(step, Product | Lookup)]
        matrices = _distinct(step.matrix for step in steps)
        wanted = np.concatenate(
            [*matrices.values(), np.arange(self.trained.start, self.trained.stop)]
        ).astype(int)
        wanted = wanted[(wanted >= self.trained.start) & (wanted < self.trained.stop)]
        ordered = wanted[np.sort(np.unique(wanted, return_index=True)[1])]
        padding, others = [program.size] * (-trained % WIDTH), program.weights[trained:]
        parts = [
            np.concatenate([ordered, padding, np.arange(others.start, others.stop)]).astype(int)
        ]
        self.place = np.zeros(program.size + 1, int)
        self.place[parts[0]] = np.arange(len(parts[0]))
        self.places_of_trained = self.place[self.trained.start : self.trained.stop]

        self.copies: list[tuple[int, int, int]] = []
        """The trained weights that must be copied: (to, from, count)."""
        firsts = {key: self._placed(matrix, parts) for key, matrix in matrices.items()}
        self.matrix = {step.results[0]: firsts[tuple(step.matrix)] for step in steps}
        """For the first result of each product or lookup, the place of its matrix."""
        self.indices = np.concatenate(parts)
        """For each place, the index of its number in the program."""

    def _placed(self, matrix: np.ndarray, parts: list[np.ndarray]) -> int:
        first = int(self.place[matrix[0]])
        if np.array_equal(parts[0][first : first + len(matrix)], matrix):
            return first
        first = sum(map(len, parts))
        parts.append(matrix)
        (moved,) = np.nonzero((matrix >= self.trained.start) & (matrix < self.trained.stop))
        pairs = list(zip((first + moved).tolist(), self.place[matrix[moved]].tolist()))
        self.copies += [(*run[0], len(run)) for run in runs(pairs, (1, 1))]
        return first


def _distinct(matrices: Iterable[list[int]]) -> dict[tuple[int, ...], np.ndarray]:
    return {key: np.fromiter(key, int, len(key)) for key in dict.fromkeys(map(tuple, matrices))}
