"""Writing a program as instructions, one for each group of like steps.

A register holds one number for each of the samples that run side by side, its *lanes*. A *frame*
is a set of all the registers. An instruction is a row of whole numbers in the plan's `table`. The
first says what kind it is, and machine code is built once for each kind.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from autograd.compiler.planning.layout import Layout
from autograd.compiler.planning.registers import Group, Registers
from autograd.compiler.programs import trees
from autograd.compiler.programs.program import Lookup, Product, Program, Step
from autograd.compiler.programs.schedule import matrix_of

SIDE_BY_SIDE = 4  # With one lane, so many like steps fill a vector.
TINY = 48  # With one lane, up to so many operations and weights are written out without loops.

Pattern = Literal["same", "adjacent", "listed"]


class Trees(NamedTuple):
    """Fields: how many, the first result, the first saved slope, and then one for each leaf.

    By its pattern, that is its register, the first of adjacent ones, or where the table lists them.
    """

    tree: trees.Tree
    patterns: tuple[Pattern, ...]
    wanted: tuple[int, ...]
    """The leaves that need a gradient."""
    saved: tuple[int, ...]
    """Those of them whose slope the forward pass saves, because it is no constant."""
    stride: int
    """How many of the steps run at once."""
    is_exact: bool


class Matrices(NamedTuple):
    """Fields: how many uses, the matrix's place, and each use's first result and operands."""

    is_lookup: bool
    m: int
    k: int
    uses: int
    """How many there are, if the code has to know."""
    is_exact: bool


class Calls(NamedTuple):
    """Field: which of the plan's `calls`."""


Kind = Trees | Matrices | Calls


class Plan:
    """The gradients are those of the first `trained` weights or, if there are none, the inputs'."""

    def __init__(self, program: Program, trained: int, lanes: int, differentiate: bool) -> None:
        self.program, self.lanes, self.differentiate = program, lanes, differentiate
        self.layout = layout = Layout(program, trained, is_transposed=lanes == 1)
        self.registers = registers = Registers(program, layout, differentiate)
        self.kinds: dict[Kind, int] = {}
        self.table: list[int] = []
        self.calls: list[Group] = []

        by_tree, by_matrix = defaultdict(list), defaultdict(list)
        for group in registers.groups:
            if isinstance(group.step, Step):
                by_tree[group.step.tree].append(group)
            elif isinstance(group.step, Product):
                by_matrix[matrix_of(group.step)].append(group)
        operations = sum(trees.size(program.trees[i]) * _count(x) for i, x in by_tree.items())
        entries = sum(len(key[-1]) * _count(x) for key, x in by_matrix.items())
        self.is_tiny = lanes == 1 and operations + entries <= TINY

        forward, backward, learning = [], [], []
        kinds = {i: self._kind_of(i, groups) for i, groups in by_tree.items()}
        for group in registers.groups:
            if isinstance(group.step, Step):
                row = self._add_trees(*kinds[group.step.tree], group)
            elif isinstance(group.step, Product):
                row = self._add_matrices([group], _count([group]) * (lanes == 1))
            else:
                row = self._listed([self._number(Calls()), len(self.calls)]).start
                self.calls.append(group)
            forward.append(row)
            backward += [row] * bool(group.moving)
        for key, groups in by_matrix.items():
            if differentiate and key in layout.learns:
                learning.append(self._add_matrices(groups, 0))

        self.work = 1.5 * operations + entries / 4 + 1000 * _count(self.calls) + 1
        """About how many nanoseconds a sample takes."""
        self.forward, self.backward = self._listed(forward), self._listed(backward[::-1])
        self.learning = self._listed(learning)
        """The instructions that give the matrices' gradients, from several frames at once."""
        self.outputs = self._listed([registers.of[i] for i in program.outputs])
        self.weights = self._listed(layout.place[registers.weights].tolist())
        self.copies = self._listed(layout.copies.ravel().tolist())
        self.has_gradient = self.table[self.outputs.start] in registers.active
        del registers.groups, registers.of, registers.active

    def _listed(self, numbers: Sequence[int]) -> range:
        self.table += numbers
        return range(len(self.table) - len(numbers), len(self.table))

    def _number(self, kind: Kind) -> int:
        return self.kinds.setdefault(kind, len(self.kinds))

    def _kind_of(self, number: int, groups: list[Group]) -> tuple[Trees, int]:
        """One kind serves all the groups of a tree, which keeps the build short."""
        tree, is_exact = self.program.trees[number], self.program.exact[number]
        fills_vectors = self.lanes == 1 and _count(groups) > 2.5 * len(groups) and not self.is_tiny
        routes, seen = trees.routes(tree), []
        for group in [group for group in groups if len(group.columns[0]) > 1]:
            if fills_vectors:
                group.columns[:] = map(self._lined_up, group.columns)
            seen.append(tuple(map(_pattern, group.columns)))
        patterns: list[Pattern] = [x[0] if len(set(x)) == 1 else "listed" for x in zip(*seen)]
        wanted = tuple(sorted({i for group in groups for i in group.moving}))
        saved = tuple(i for i in wanted if routes[i].varying)
        stride = SIDE_BY_SIDE if fills_vectors else 1
        kind = Trees(
            tree, tuple(patterns or ["same"] * len(routes)), wanted, saved, stride, is_exact
        )
        return kind, self._number(kind)

    def _lined_up(self, column: list[int]) -> list[int]:
        """Constants, such as a column of data, can simply be written side by side."""
        if max(column) >= 0 or _pattern(column) != "listed":
            return column
        first = self.registers.new_constants([self.registers.constants[i] for i in column])
        return list(range(first, first + len(column)))

    def _add_trees(self, kind: Trees, number: int, group: Group) -> int:
        count = len(group.columns[0])
        spare = -count % kind.stride
        slopes = self.registers.new_scratch((count + spare) * len(kind.saved))
        leaves = [
            self._listed(column + column[-1:] * spare).start if pattern == "listed" else column[0]
            for pattern, column in zip(kind.patterns, group.columns)
        ]
        return self._listed([number, count, group.result, slopes, *leaves]).start

    def _add_matrices(self, groups: list[Group], uses: int) -> int:
        step = groups[0].step
        assert isinstance(step, Product)
        m, is_lookup = len(step.results), isinstance(step, Lookup)
        kind = Matrices(
            is_lookup, m, len(step.matrix) // m, 0 if is_lookup else uses, step.is_exact
        )
        fields = [self._number(kind), _count(groups), self.layout.matrix[matrix_of(step)]]
        for group in groups:
            for i, operands in enumerate(zip(*group.columns)):
                fields += group.result + i * m, *operands
        return self._listed(fields).start


def _count(groups: list[Group]) -> int:
    return sum([len(group.columns[0]) for group in groups])


def _pattern(column: list[int]) -> Pattern:
    if column == list(range(column[0], column[0] + len(column))):
        return "adjacent"
    return "same" if column.count(column[0]) == len(column) else "listed"
