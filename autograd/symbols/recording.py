"""A formula, run once and kept as plain data. Equal recordings can share their machine code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from autograd.op import TABLE, Formula, Op, Primitive
from autograd.symbols.algebra import Algebra

Operand = int | float  # The position of an argument or of a step's result, or a plain number


@dataclass
class Recording:
    arguments: int
    steps: list[tuple[str, list[Operand]]] = field(default_factory=list)
    results: list[Operand] = field(default_factory=list)

    def __call__(self, *arguments: Any) -> list[Any]:
        known = list(arguments)

        def read(operands: list[Operand]) -> list[Any]:
            return [known[x] if isinstance(x, int) else x for x in operands]

        for name, operands in self.steps:
            known.append(TABLE[name](*read(operands)))
        return read(self.results)


def recorded(formula: Formula, arguments: int) -> Recording:
    recording = Recording(arguments)
    recording.results += _operands(formula(*[_Place(recording, i) for i in range(arguments)]))
    return recording


class _Place(Algebra):
    def __init__(self, recording: Recording, position: int) -> None:
        self.recording, self.position = recording, position

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        if isinstance(op, Primitive):
            return op.expanded(operands)
        recording = self.recording
        recording.steps.append((op.name, _operands(operands)))
        return _Place(recording, recording.arguments + len(recording.steps) - 1)


def _operands(symbols: Sequence[Any]) -> list[Operand]:
    return [x.position if isinstance(x, _Place) else float(x) for x in symbols]
