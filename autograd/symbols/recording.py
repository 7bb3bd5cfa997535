"""A formula, run once and kept as plain data. Equal recordings can share their machine code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from autograd.op import TABLE, Formula, Op, Primitive, T
from autograd.symbols.algebra import Algebra

Operand = int | float  # The position of an argument or of a step's result, or a plain number


@dataclass
class Recording:
    """A formula as a list of steps. Call it to run them, on numbers or on any kind of symbol.

    Positions count the arguments first, and then the results of the steps.
    """

    arguments: int
    steps: list[tuple[str, list[Operand]]] = field(default_factory=list)
    results: list[Operand] = field(default_factory=list)

    def __call__(self, *arguments: Any) -> list[Any]:
        known = list(arguments)

        for name, operands in self.steps:
            known.append(TABLE[name](*_read(operands, known)))
        return _read(self.results, known)


def _read(operands: list[Operand], known: list[T]) -> list[T | float]:
    return [known[x] if isinstance(x, int) else x for x in operands]


def recorded(formula: Formula, arguments: int) -> Recording:
    """Record a formula that takes so many arguments, and gives a sequence of results."""
    recording = Recording(arguments)
    results = formula(*[_Position(recording, i) for i in range(arguments)])
    recording.results = _operands(results)
    return recording


class _Position(Algebra):
    """The symbol for an argument or a step's result. Arithmetic on it adds steps."""

    def __init__(self, recording: Recording, position: int) -> None:
        self.recording = recording
        self.position = position

    def _apply(self, op: Op, operands: Sequence["_Position | float"]) -> "_Position":
        if isinstance(op, Primitive):
            return op.expanded(operands)
        recording = self.recording
        position = recording.arguments + len(recording.steps)
        recording.steps.append((op.name, _operands(operands)))
        return _Position(recording, position)


def _operands(symbols: Sequence[_Position | float]) -> list[Operand]:
    return [x.position if isinstance(x, _Position) else float(x) for x in symbols]
