"""Finding the like steps that do not depend on each other, so that they can run as one."""

from collections import defaultdict
from collections.abc import Hashable

from autograd.compiler.programs.program import AnyStep, Product, Program, Step


def like_steps(program: Program) -> list[list[AnyStep]]:
    """The program's steps in groups, each of one tree, formula or matrix, in an order to run them.

    The steps of a group are also equally far from the outputs. So none can need another, and the
    same work on different samples or positions falls together.
    """
    distances = [0] * program.size
    groups: dict[tuple[int, Hashable], list[AnyStep]] = defaultdict(list)
    work: Hashable
    for step in reversed(program.steps):
        if isinstance(step, Step):
            distance = distances[step.result] + 1
            work = step.tree
        else:
            distance = max(map(distances.__getitem__, step.results)) + 1
            if isinstance(step, Product):
                work = step.matrix, step.is_exact
            else:
                work = id(step.formula), len(step.operands)
        for operand in step.operands:
            if distances[operand] < distance:
                distances[operand] = distance
        groups[distance, work].append(step)
    nearest_first = sorted(groups, key=lambda key: key[0])
    return [groups[key][::-1] for key in reversed(nearest_first)]
