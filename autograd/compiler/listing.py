"""Writing down the kernel's instructions."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from autograd.compiler.kernel import instructions as code
from autograd.core import internal

LONG = 16  # So many like moves in a row are quicker as one instruction on blocks.
Pair = tuple[int, int]  # Where a number goes, and where it comes from
Row = TypeVar("Row", bound=tuple[int, ...])


class Listing:
    def __init__(self) -> None:
        self.instructions: list[tuple[int, ...]] = []
        self.places: list[int] = []

    def emit(self, *fields: int, count: int = 1) -> None:
        self.instructions.append((*fields, *(0,) * (code.COUNT - len(fields)), count))

    def emit_listed(self, opcode: int, moves: Sequence[Sequence[int]]) -> None:
        if moves:
            self.emit(opcode, len(self.places), count=len(moves))
            self.places += [place for move in moves for place in move]

    def copy(self, pairs: Sequence[Pair]) -> tuple[list[tuple[int, int, int]], list[Pair]]:
        """Returns the long stretches of one number, as (to, from, count), and the other pairs."""
        spreads, rest, listed = [], list[Pair](), list[Pair]()
        for run in runs(pairs, (1, 0)):
            if len(run) < LONG:
                rest += run
            else:
                spreads.append((*run[0], len(run)))
                self.emit(code.SPREAD, *run[0], count=len(run))
        for run in runs(rest, (1, 1)):
            if len(run) < LONG:
                listed += run
            else:
                self.emit(code.ELEMENTWISE[internal.identity, None], *run[0], count=len(run))
        self.emit_listed(code.COPY, listed)
        return spreads, rest

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        instructions = np.array(self.instructions, np.int32).reshape(-1, code.SIZE)
        return instructions, np.array(self.places, np.int32)


def runs(rows: Sequence[Row], steps: Sequence[int]) -> Iterator[Sequence[Row]]:
    """`rows` in stretches, within which their first numbers go up by these `steps`."""
    cuts = {0, len(rows)}
    for column, step in zip(zip(*rows), steps) if len(rows) > 1 else ():
        cuts.update(i for i, (a, b) in enumerate(zip(column, column[1:]), 1) if b - a != step)
    ends = sorted(cuts)
    return (rows[start:stop] for start, stop in zip(ends, ends[1:]))


def is_block(registers: Sequence[int | None]) -> bool:
    first = registers[0]
    return first is not None and list(registers) == list(range(first, first + len(registers)))
