"""Where a program's weights lie in the kernel's array `shared`."""

from autograd.compilation.kernel.instructions import WIDTH
from autograd.compilation.listing import runs
from autograd.compilation.program import Lookup, Product, Program


class Layout:
    """The first `trained` weights come first, in whole vectors. Last come matrices whose weights
    do not lie side by side already, as a Layer's do."""

    def __init__(self, program: Program, trained: int) -> None:
        self.weights, self.trained = program.weights, program.weights[:trained]
        self._padding = -trained % WIDTH
        self.indices = [*self.trained, *[program.size] * self._padding, *program.weights[trained:]]
        """For each place, the index of its number in the program."""
        self.copies: list[tuple[int, int, int]] = []
        """The trained weights that must be copied into those matrices: (to, from, count)."""
        self.matrix: dict[int, int] = {}
        """For the first result of each product or lookup, the place of its matrix."""
        known: dict[tuple[int, ...], int] = {}
        for step in program.steps:
            if isinstance(step, Product | Lookup):
                self.matrix[step.results[0]] = self._matrix(step.matrix, known)

    def place(self, weight: int) -> int:
        return weight - self.weights.start + (0 if weight in self.trained else self._padding)

    def _matrix(self, weights: list[int], known: dict[tuple[int, ...], int]) -> int:
        first = self.place(weights[0])
        if self.indices[first : first + len(weights)] == weights:
            return first
        key = tuple(weights)
        if key not in known:
            known[key] = len(self.indices)
            places = enumerate(weights, len(self.indices))
            pairs = [(to, self.place(w)) for to, w in places if w in self.trained]
            self.copies += [(*run[0], len(run)) for run in runs(pairs, (1, 1))]
            self.indices += weights
        return known[key]
