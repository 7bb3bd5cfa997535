"""Sharing the parts of a task among threads, many times in a millisecond.

The leader offers each part to a helper, and does the first itself. It takes back any part that has
not been begun by then. So it never waits for a helper that the system has not let run.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from autograd.compiler.kernel import builder
from autograd.compiler.kernel.builder import INTEGER, POINTER, Index, Whole, call, current, when
from autograd.compiler.kernel.frames import Parts
from autograd.compiler.kernel.pointers import Floats, Wholes
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.memory import STOP, TASK, Memory

IDLE, OFFERED, TAKEN = range(3)
ARGUMENTS, OFFERS = TASK + 1, TASK + 2 * WIDTH  # Places on the board


class Team:
    def __init__(self, module: ir.Module, memory: Memory) -> None:
        self.module, self.memory, self.size, self._tasks = module, memory, memory.threads, 0

    def share(self, task: Callable[..., None], parts: Parts, *arguments: Any) -> None:
        """Run `task(parts, *arguments)` as each thread, on whole numbers and pointers."""
        if self.size == 1:
            return task(parts, *arguments)
        board, name = parts.board, f"task{self._tasks}"
        board[TASK], self._tasks = self._tasks, self._tasks + 1
        for i, x in enumerate(arguments, ARGUMENTS):
            board[i] = Index(current().ptrtoint(x.llvm, INTEGER)) if isinstance(x, Floats) else x
        with builder.function(self.module, name, [POINTER, INTEGER]) as (address, part):
            current().function.attributes.add("noinline")
            own = Parts(self.memory, address, Index(part))
            given = [_like(x, own.board[i]) for i, x in enumerate(arguments, ARGUMENTS)]
            task(own, *given)

        for helper in range(1, self.size):
            _put(_offer(board, helper), OFFERED)
        call(name, INTEGER, parts.address, INTEGER(0))
        for helper in range(1, self.size):
            offer = _offer(board, helper)
            with when(_take(offer, IDLE)):
                call(name, INTEGER, parts.address, INTEGER(helper))
            builder.wait_until(lambda: _get(offer).equals(IDLE))  # noqa: B023
        return None

    def write_helper(self) -> None:
        """The function that each of the other threads runs, until Python says stop."""
        with builder.function(self.module, "help", [POINTER, INTEGER]) as (address, part):
            board = Parts(self.memory, address).board
            offer = _offer(board, Index(part))

            def has_stopped() -> Index:
                with when(_get(offer).equals(OFFERED)), when(_take(offer, TAKEN)):
                    for task in builder.cases(board[TASK], range(self._tasks)):
                        call(f"task{task}", INTEGER, address, part)
                    _put(offer, IDLE)
                return _get(board + STOP) > 0

            builder.wait_until(has_stopped)


def _like(x: object, number: Index) -> object:
    """An argument, from its number on the board."""
    if isinstance(x, Floats):
        return type(x)(current().inttoptr(number.llvm, POINTER))
    return x if isinstance(x, int) else number


def _offer(board: Wholes, helper: Whole) -> Wholes:
    return board + (OFFERS + helper * WIDTH)


def _get(place: Wholes) -> Index:
    return Index(current().load_atomic(place.llvm, "acquire", 8, typ=INTEGER))


def _put(place: Wholes, state: int) -> None:
    current().atomic_rmw("xchg", place.llvm, INTEGER(state), "release")


def _take(offer: Wholes, state: int) -> Index:
    """Whether the part was still on offer. Only one thread can get it."""
    outcome = current().cmpxchg(offer.llvm, INTEGER(OFFERED), INTEGER(state), "acq_rel", "acquire")
    return Index(current().extract_value(outcome, 1))
