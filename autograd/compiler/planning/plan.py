"""Writing a program as instructions, one for each group of like steps.

A register holds one number for each of the samples that run side by side, in SIMD *lanes*. A
*frame* is a set of all the registers. An instruction is a run of integers in the plan's `table`:
the number of its kind, and then its *fields*. Machine code is built once for each kind.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from autograd.compiler.planning.layout import Layout
from autograd.compiler.planning.registers import Group, Registers
from autograd.compiler.programs import trees
from autograd.compiler.programs.program import AnyStep, Matrix, Product, Program, Step
from autograd.compiler.programs.trees import Tree

SIDE_BY_SIDE = 4  # With one lane, this many like steps fill a vector.
TINY = 48  # With one lane, up to this many operations and weights are written out without loops.

Pattern = Literal["same", "adjacent", "listed"]
"""How one operand's registers lie, in the steps of a group."""


class Trees(NamedTuple):
    """The kind of instruction that runs like steps of one tree.

    Its fields are the number of steps, the registers of the first result and of the first saved
    slope, and one for each leaf. That is the leaf's register in the first step or, if its pattern
    is "listed", the position in the table of a list of its registers.
    """

    tree: Tree
    patterns: tuple[Pattern, ...]
    wanted: tuple[int, ...]
    """The leaves that need a gradient."""
    saved: tuple[int, ...]
    """The wanted leaves whose slope the forward pass saves, because it is no constant."""
    stride: int
    """How many of the steps run at once."""


class Matrices(NamedTuple):
    """The kind of instruction that applies an m × k matrix to several vectors, its *uses*.

    Its fields are the number of uses, the matrix's place, and then for each use the registers of
    the first result and of the operands.
    """

    is_lookup: bool
    m: int
    k: int
    uses: int
    """The number of uses if the machine code depends on it, and otherwise 0."""
    is_exact: bool


class Calls(NamedTuple):
    """The kind of instruction that calls Python. Its field is a position in the plan's `calls`."""


Kind = Trees | Matrices | Calls


class Plan:
    """A program's instructions, for the forward pass and perhaps for the backward pass.

    The gradients are those of the first `trained` weights or, if there are none, of the inputs.
    Each attribute that is a range says where a list lies in the `table`.
    """

    def __init__(self, program: Program, trained: int, lanes: int, differentiate: bool) -> None:
        self.program = program
        self.lanes = lanes
        self.differentiate = differentiate
        self.layout = layout = Layout(program, trained, is_transposed=lanes == 1)
        self.registers = registers = Registers(program)
        self.kinds: dict[Kind, int] = {}
        self.table: list[int] = []
        self.calls: list[Group] = []
        self.trained_registers = sum(i in layout.trained for i in registers.weights)
        """How many trained weights have a register. They follow the inputs."""
        outputs = [registers.of[i] for i in program.outputs]
        self.has_gradient = differentiate and not self._mark_wanted().isdisjoint(outputs)

        self._add_passes(registers.groups)
        self.outputs = self._add_list(outputs)
        self.weights = self._add_list(layout.places[registers.weights].tolist())
        """The places of the weights that have a register."""
        self.copies = self._add_list(layout.copies.ravel().tolist())
        del registers.groups, registers.of  # These are large, and no longer needed.

    def _mark_wanted(self) -> set[int]:
        """Fill in each group's `wanted`, and return the registers that need a gradient."""
        inputs = self.program.inputs
        if self.layout.trained:
            active = set(range(inputs, inputs + self.trained_registers))
        else:
            active = set(range(inputs))
        for step, _, results, columns, wanted in self.registers.groups:
            for i, column in enumerate(columns):
                if not active.isdisjoint(column) and _has_slope(step, i):
                    wanted.append(i)
            learns = isinstance(step, Product) and step.matrix in self.layout.trained_matrices
            if wanted or learns:
                active.update(results)
        return active

    def _add_passes(self, groups: list[Group]) -> None:
        """Add the instructions, and the lists that say in which order they run."""
        by_tree: dict[Tree, list[Group]] = defaultdict(list)
        by_matrix: dict[Matrix, list[Group]] = defaultdict(list)
        for group in groups:
            if isinstance(group.step, Step):
                by_tree[group.step.tree].append(group)
            elif isinstance(group.step, Product):
                by_matrix[group.step.matrix].append(group)
        operations = sum(trees.size(tree) * _steps(x) for tree, x in by_tree.items())
        entries = sum(matrix.entries.size * _steps(x) for matrix, x in by_matrix.items())
        self.is_tiny = self.lanes == 1 and operations + entries <= TINY

        tree_kinds = {tree: self._kind_of(tree, x) for tree, x in by_tree.items()}
        forward = []
        backward = []
        for group in groups:
            if isinstance(group.step, Step):
                instruction = self._add_trees(tree_kinds[group.step.tree], group)
            elif isinstance(group.step, Product):
                instruction = self._add_matrices([group], fixes_uses=self.lanes == 1)
            else:
                instruction = self._add_instruction(Calls(), [len(self.calls)])
                self.calls.append(group)
            forward.append(instruction)
            if group.wanted:
                backward.append(instruction)
        learning = [
            self._add_matrices(uses, fixes_uses=False)
            for matrix, uses in by_matrix.items()
            if self.differentiate and matrix in self.layout.trained_matrices
        ]

        self.forward = self._add_list(forward)
        self.backward = self._add_list(backward[::-1])
        self.learning = self._add_list(learning)
        """The instructions that give the matrices' gradients, from several frames at once."""
        self.work = 1.5 * operations + entries / 4 + 1000 * _steps(self.calls) + 1
        """About how many nanoseconds a sample takes."""

    def _add_list(self, numbers: Sequence[int]) -> range:
        start = len(self.table)
        self.table += numbers
        return range(start, len(self.table))

    def _add_instruction(self, kind: Kind, fields: list[int]) -> int:
        """Returns the instruction's position in the table."""
        number = self.kinds.setdefault(kind, len(self.kinds))
        return self._add_list([number, *fields]).start

    def _kind_of(self, tree: Tree, groups: list[Group]) -> Trees:
        """The one kind that serves all the groups of a tree, which keeps the build short."""
        fills_vectors = self.lanes == 1 and _steps(groups) > 2.5 * len(groups) and not self.is_tiny
        seen: list[set[Pattern]] = [set() for _ in tree.routes]
        for group in groups:
            if group.size > 1:  # A single step fits any pattern.
                if fills_vectors:
                    group.columns[:] = map(self._lined_up, group.columns)
                for patterns, column in zip(seen, group.columns):
                    patterns.add(_pattern(column))
        wanted = tuple(sorted({i for group in groups for i in group.wanted}))
        saved = tuple(i for i in wanted if tree.routes[i].varying)
        stride = SIDE_BY_SIDE if fills_vectors else 1
        return Trees(tree, tuple(map(_common_pattern, seen)), wanted, saved, stride)

    def _lined_up(self, column: list[int]) -> list[int]:
        """The column, with adjacent registers if it holds only scattered constants."""
        if max(column) >= 0 or _pattern(column) != "listed":
            return column
        return list(self.registers.new_constants([self.registers.constants[i] for i in column]))

    def _add_trees(self, kind: Trees, group: Group) -> int:
        spare = -group.size % kind.stride  # The lanes of the last vector that hold no step
        slopes = self.registers.new_scratch((group.size + spare) * len(kind.saved))
        fields = [group.size, group.results.start, slopes.start]
        for pattern, column in zip(kind.patterns, group.columns):
            if pattern == "listed":
                fields.append(self._add_list(column + column[-1:] * spare).start)
            else:
                fields.append(column[0])
        return self._add_instruction(kind, fields)

    def _add_matrices(self, groups: list[Group], fixes_uses: bool) -> int:
        """One instruction for all these groups, which have the same matrix."""
        step = groups[0].step
        assert isinstance(step, Product)
        matrix = step.matrix
        m, k = matrix.entries.shape
        uses = _steps(groups)
        fields = [uses, self.layout.starts[matrix]]
        for group in groups:
            for use in zip(group.results[::m], *group.columns):
                fields += use
        fixed_uses = uses if fixes_uses and not matrix.is_lookup else 0
        kind = Matrices(matrix.is_lookup, m, k, fixed_uses, step.is_exact)
        return self._add_instruction(kind, fields)


def _has_slope(step: AnyStep, operand: int) -> bool:
    """Whether a gradient can flow back from the step to this operand."""
    if isinstance(step, Step):
        return step.tree.routes[operand].factor != 0
    return isinstance(step, Product) and not step.matrix.is_lookup


def _steps(groups: list[Group]) -> int:
    return sum(group.size for group in groups)


def _pattern(column: list[int]) -> Pattern:
    if column == list(range(column[0], column[0] + len(column))):
        return "adjacent"
    return "same" if column.count(column[0]) == len(column) else "listed"


def _common_pattern(patterns: set[Pattern]) -> Pattern:
    """A pattern that can describe each of these."""
    if len(patterns) > 1:
        return "listed"
    return patterns.pop() if patterns else "same"
