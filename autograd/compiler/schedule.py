"""Finding the like steps that do not depend on each other, so that they can run as one."""

from collections import defaultdict
from typing import Any

from autograd.compiler.program import Call, Program, Step


def like_steps(program: Program) -> list[list[Any]]:
    """The program's steps in groups, each of one operation or one matrix, in an order to run them.

    Steps are alike if they are also equally far from the outputs. Then neither can need the other,
    and the same work on different rows or positions falls together.
    """
    distance = [0] * program.size
    groups: dict[tuple[int, object], list[Any]] = defaultdict(list)
    kind: object
    for step in reversed(program.steps):
        if isinstance(step, Step | Call):
            own = distance[step.result] + 1
            kind = step.op if isinstance(step, Step) else step.result
        else:
            own = max(map(distance.__getitem__, step.results)) + 1
            kind = type(step), len(step.results), tuple(step.matrix)
        for operand in step.operands:
            if distance[operand] < own:
                distance[operand] = own
        groups[own, kind].append(step)
    return [groups[key][::-1] for key in sorted(groups, key=lambda key: key[0])][::-1]
