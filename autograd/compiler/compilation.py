"""The one way into the compiler: `compiled` traces some code, checks the result and caches it.

`jit`, `fit`, `predict` and the playground each describe their code as a `Task`, and say with an
`Executable` how its program is to run.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from autograd.compiler.checking import crosscheck, made_up_rows, spread
from autograd.compiler.programs.lowering import Lowering
from autograd.compiler.programs.program import Program
from autograd.compiler.purity.reach import Reach
from autograd.compiler.running.columns import Columns
from autograd.compiler.tracing import Graph, traced_graph
from autograd.context import current_trace
from autograd.errors import TraceError
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import read_data
from autograd.node import up_to_date
from autograd.op import Array
from autograd.value import Value

MOST_CACHED = 16

RowCall = Callable[[Array], Sequence[object]]


@dataclass
class Task:
    """Some code to compile. It must have had one real call, which raises for its mistakes."""

    run: Callable[[list[Value]], Iterable[object]]
    """From the inputs of one row to its outputs."""
    reach: Reach
    """All that `run` can get at."""
    leaves: Callable[[Array], list[Value]]
    """From a row of numbers to the inputs that `run` takes."""
    examples: Array
    """Rows of inputs. The first is traced, and a few are used to check the result."""
    weights: Sequence[Value] = ()
    """The program's first weights. The other Values that `run` uses from outside follow them."""
    real_call: RowCall | None = None
    """What the program is checked against, if that is not simply `run`."""
    quick_call: RowCall | None = None
    """A cheaper call that is tried first. It is believed only if it agrees with the program."""
    may_make_up_rows: bool = False
    """Whether the check may also use inputs that are not among the examples."""
    differentiates: bool = True
    """Whether the program's gradient may be asked for."""
    merges_equal_nodes: bool = False
    """Whether to look for work that the graph holds twice, and do it once."""
    is_exact: bool = False
    """Whether all of the program is to round just as the eager engine does."""
    confirms_nan: bool = False
    """Whether a failed check is to give 0, so that only a true NaN gives NaN."""


class Traced(NamedTuple):
    """What tracing a task gives."""

    task: Task
    graph: Graph
    program: Program
    weights: list[Value]


class Executable:
    """A program that is ready to run: in NumPy, unless a subclass has machine code for it."""

    def __init__(self, traced: Traced) -> None:
        self.program = traced.program
        self.weights = traced.weights
        self.other_weights = traced.weights[len(traced.task.weights) :]
        """The weights that the task did not list."""
        self._states = traced.task.reach.states()
        self._numbers: tuple[object, Array] = None, np.zeros(0)
        # Not a cached_property: in Python 3.11 that takes a lock, which a fork could leave held.
        self._columns: Columns | None = None

    def outputs(self, rows: Array) -> Array:
        """The program's outputs for each row, with the weights as they are now."""
        self._columns = self._columns or Columns(self.program)
        return self._columns.evaluate(self.numbers(), rows)

    def numbers(self) -> Array:
        """The weights' numbers. They are read again only if some Value has been written since."""
        token, numbers = self._numbers
        if token not in up_to_date or current_trace():
            token = object()
            up_to_date.add(token)  # This comes first, so that a write while reading is noticed.
            numbers = read_data(self.weights)
            self._numbers = token, numbers
        return numbers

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
    """Trace the task, make an executable of its program, and compare that with real calls.

    Raises TraceError if the code cannot be compiled. The result goes into `cache` under `key`.
    """
    inputs = task.leaves(task.examples[0])
    graph = traced_graph(
        lambda: task.run(list(inputs)),
        task.reach,
        task.differentiates,
        is_exact=task.is_exact,
        confirms_nan=task.confirms_nan,
    )
    lowering = Lowering(inputs, task.weights, graph.older)
    program = lowering.program(graph.newer, graph.outputs, graph.exact, task.merges_equal_nodes)
    result = executable(Traced(task, graph, program, lowering.weights))

    rows = list(task.examples[spread(len(task.examples), program.nodes)])
    if task.may_make_up_rows:
        rows += made_up_rows(program, rows[0])
    check(task, result, rows)

    if cache is not None:
        remember(cache, key, result)
    return result


def remember(cache: dict[Hashable, E], key: Hashable, executable: E) -> None:
    """Put it into the cache, which keeps only its latest entries."""
    cache[key] = executable
    for oldest in list(cache)[:-MOST_CACHED]:
        cache.pop(oldest, None)  # Another thread may have been quicker.


def check(task: Task, executable: Executable, rows: Sequence[Array] | Array) -> None:
    """Raise TraceError if the executable and real calls of the task disagree on these rows."""

    def run(row: Array) -> list[object]:
        return list(task.run(task.leaves(row)))

    with task.reach.dry_run():
        if task.quick_call:
            with suppress(TraceError, TypeError, AttributeError):
                if crosscheck(task.quick_call, executable.outputs, rows):
                    return
        crosscheck(task.real_call or run, executable.outputs, rows)
