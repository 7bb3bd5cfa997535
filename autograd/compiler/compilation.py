"""The one way into the compiler: `compiled` traces some code, checks the result and remembers it.

`jit`, `fit`, `predict` and the playground each describe their code as a `Task`, and say with a
subclass of `Executable` how its program is to run.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from autograd.compiler.checking import crosscheck, made_up_rows, spread
from autograd.compiler.programs.lowering import Lowering
from autograd.compiler.programs.program import Program
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import Graph, traced_graph
from autograd.errors import TraceError
from autograd.graphs.collector import collector_paused
from autograd.op import Array
from autograd.value import Value

MOST_CACHED = 16

RowCall = Callable[[Array], Sequence[object]]


@dataclass
class Task:
    """Some code to compile. It must have had one real call since `reach` was taken."""

    run: Callable[[list[Value]], Iterable[object]]
    """From the inputs of one row to its outputs."""
    reach: Reach
    """All that `run` can get at."""
    leaves: Callable[[Array], list[Value]]
    """From a row of numbers to the inputs that `run` takes."""
    examples: Array
    """Rows of inputs. The first is traced, and a few are used to check the result."""
    weights: Sequence[Value] = ()
    """The program's first weights. Any other Values that `run` uses from outside follow them."""
    real_call: RowCall | None = None
    """What the program is checked against, if that is not simply `run`."""
    quick_call: RowCall | None = None
    """A cheaper call that is tried first. It is believed only if it agrees with the program."""
    may_make_up_rows: bool = False
    differentiates: bool = True
    merges_equal_nodes: bool = False


class Traced(NamedTuple):
    """What tracing a task gives."""

    task: Task
    graph: Graph
    program: Program
    weights: list[Value]


class Executable:
    """A program that is ready to run. A subclass says how."""

    def __init__(self, traced: Traced) -> None:
        self.program = traced.program
        self.weights = traced.weights
        self._states = traced.task.reach.states()

    def outputs(self, rows: Array) -> Array:
        """The program's outputs for each row, with the weights as they are now."""
        raise NotImplementedError

    def is_stale(self) -> bool:
        """Whether anything that the traced code reads has changed, other than weights' numbers."""
        return any(state.change() for state in self._states)


E = TypeVar("E", bound=Executable)


@collector_paused()
def compiled(
    task: Task,
    executable: Callable[[Traced], E],
    cache: dict[Hashable, E] | None = None,
    key: Hashable = None,
) -> E:
    """Trace the task, and hold what `executable` makes of that against real calls.

    Raises TraceError unless all is well. The result goes into `cache`, which keeps the latest few.
    """
    inputs = task.leaves(task.examples[0])
    graph = traced_graph(lambda: task.run(list(inputs)), task.reach, task.differentiates)
    lowering = Lowering(inputs, task.weights, graph.older)
    program = lowering.program(graph.newer, graph.outputs, graph.exact, task.merges_equal_nodes)
    result = executable(Traced(task, graph, program, lowering.weights))

    rows = list(task.examples[spread(len(task.examples), program.nodes)])
    if task.may_make_up_rows:
        rows += made_up_rows(program, rows[0])
    check(task, result, rows)

    if cache is not None:
        cache[key] = result
        for oldest in list(cache)[:-MOST_CACHED]:
            cache.pop(oldest, None)  # Another thread may have been quicker.
    return result


def check(task: Task, executable: Executable, rows: Sequence[Array]) -> None:
    """Raise TraceError if the executable and real calls of the task disagree on these rows."""

    def run(row: Array) -> list[object]:
        return list(task.run(task.leaves(row)))

    with task.reach.dry_run():
        if task.quick_call:
            with suppress(TraceError, TypeError, AttributeError):
                if crosscheck(task.quick_call, executable.outputs, rows):
                    return
        crosscheck(task.real_call or run, executable.outputs, rows)
