"""Sharing a task among threads, many times in a millisecond.

The leader offers a share to each helper, and does the first share itself. It takes back any share
that has not been begun by then. So it never waits for a helper that the system has not let run.
"""

from collections.abc import Callable

from llvmlite import ir

from autograd.compiler.kernel import builder
from autograd.compiler.kernel.builder import INTEGER, POINTER, Index, Integer, call, current, when
from autograd.compiler.kernel.frames import Workspace
from autograd.compiler.kernel.pointers import Integers, Pointer
from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.memory import STOP, TASK

IDLE, OFFERED, TAKEN = range(3)  # The states of an offer
# These slots of the board follow the number of the task. Each offer has a cache line to itself.
ARGUMENTS = TASK + 1
OFFERS = TASK + 2 * WIDTH

Argument = Pointer | Integer


class Team:
    """The threads of one module's code. `leader` is the workspace of the one that Python calls."""

    def __init__(self, module: ir.Module, leader: Workspace) -> None:
        self.module = module
        self.leader = leader
        self.memory = leader.memory
        self._tasks = 0

    def share(self, task: Callable[..., None], *arguments: Argument) -> None:
        """Run `task(workspace, *arguments)` with each thread's workspace."""
        if self.memory.threads == 1:
            task(self.leader, *arguments)
            return
        board = self.leader.board
        name = f"task{self._tasks}"
        board[TASK] = self._tasks
        self._tasks += 1
        for slot, argument in enumerate(arguments, ARGUMENTS):
            board[slot] = _encoded(argument)
        with builder.function(self.module, name, [POINTER, INTEGER]) as (address, thread):
            current().function.attributes.add("noinline")
            own = Workspace(self.memory, address, Index(thread))
            task(own, *[_decoded(own.board[i], x) for i, x in enumerate(arguments, ARGUMENTS)])

        helpers = range(1, self.memory.threads)
        for helper in helpers:
            _put(_offer(board, helper), OFFERED)
        call(name, INTEGER, self.leader.address, INTEGER(0))
        for helper in helpers:
            offer = _offer(board, helper)
            with when(_take(offer, IDLE)):
                call(name, INTEGER, self.leader.address, INTEGER(helper))
            builder.wait_until(lambda: _get(offer).equals(IDLE))  # noqa: B023

    def write_helper(self) -> None:
        """Write the function that each of the other threads runs, until Python says stop."""
        with builder.function(self.module, "help", [POINTER, INTEGER]) as (address, thread):
            board = Workspace(self.memory, address).board
            offer = _offer(board, Index(thread))

            def help_once() -> Index:
                """Do the share that is on offer, if any. Returns whether to stop."""
                with when(_get(offer).equals(OFFERED)), when(_take(offer, TAKEN)):
                    for task in builder.cases(board[TASK], range(self._tasks)):
                        call(f"task{task}", INTEGER, address, thread)
                    _put(offer, IDLE)
                return _get(board + STOP) > 0

            builder.wait_until(help_once)


def _encoded(argument: Argument) -> Integer:
    """An argument as an integer, for the board."""
    if isinstance(argument, Pointer):
        return Index(current().ptrtoint(argument.llvm, INTEGER))
    return argument


def _decoded(number: Index, original: Argument) -> Argument:
    if isinstance(original, Pointer):
        return type(original)(current().inttoptr(number.llvm, POINTER))
    return original if isinstance(original, int) else number


def _offer(board: Integers, helper: Integer) -> Integers:
    return board + (OFFERS + helper * WIDTH)


def _get(slot: Integers) -> Index:
    return Index(current().load_atomic(slot.llvm, "acquire", 8, typ=INTEGER))


def _put(slot: Integers, state: int) -> None:
    current().atomic_rmw("xchg", slot.llvm, INTEGER(state), "release")


def _take(offer: Integers, state: int) -> Index:
    """Put the offer into this state if it is still open, and say whether it was."""
    outcome = current().cmpxchg(offer.llvm, INTEGER(OFFERED), INTEGER(state), "acq_rel", "acquire")
    return Index(current().extract_value(outcome, 1))
