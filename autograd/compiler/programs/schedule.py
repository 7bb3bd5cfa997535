"""Finding the like steps that do not depend on each other, so that they can run as one."""

from collections import defaultdict
from typing import Any

from autograd.compiler.programs.program import Product, Program, Step


def like_steps(program: Program) -> list[list[Any]]:
    """The program's steps in groups, each of one tree, formula or matrix, in an order to run them.

    Steps are alike if they are also equally far from the outputs. Then neither can need the other,
    and the same work on different rows or positions falls together.
    """
    distance = [0] * program.size
    groups: dict[tuple[int, object], list[Any]] = defaultdict(list)
    kind: object
    for step in reversed(program.steps):
        if isinstance(step, Product):
            own = max(map(distance.__getitem__, step.results)) + 1
            kind = matrix_of(step), step.is_exact
        else:
            own = distance[step.result] + 1
            kind = step.tree if isinstance(step, Step) else (id(step.formula), len(step.operands))
        for operand in step.operands:
            if distance[operand] < own:
                distance[operand] = own
        groups[own, kind].append(step)
    return [groups[key][::-1] for key in sorted(groups, key=lambda key: key[0])][::-1]


def matrix_of(step: Product) -> tuple[type, int, tuple[int, ...]]:
    """The same for all the steps that use a matrix in the same way."""
    return type(step), len(step.results), step.matrix
