"""Where the registers, the weights and their gradients lie, as machine code sees them."""

from collections.abc import Iterator, Sequence

from llvmlite import ir

from autograd.compiler.kernel.builder import Integer, loop, smaller
from autograd.compiler.kernel.lanes import joined
from autograd.compiler.kernel.pointers import Floats, Integers, ShortIntegers, TablePointer
from autograd.compiler.planning.memory import Memory


class Workspace:
    """One thread's pointers to the parts of a Memory that lies at `address`."""

    def __init__(self, memory: Memory, address: ir.Value, thread: Integer = 0) -> None:
        self.memory = memory
        self.plan = memory.plan
        self.address = address
        self.thread = thread
        parts = {name: Floats(address, start) for name, start in memory.starts.items()}
        self.weights = parts["weights"]
        self.settings = parts["settings"]
        self.states = parts["states"]
        self.losses = parts["losses"]
        self.board = Integers(parts["board"].llvm)
        self.table = TablePointer(ShortIntegers(parts["table"].llvm), self.plan.table)
        self.first_gradients = parts["gradients"]
        """The gradients of thread 0, which those of the other threads follow."""
        self.gradients = self.first_gradients + thread * memory.gradients_size
        self.frames = parts["frames"] + thread * (memory.frames * memory.frame_size)

    def copies(self) -> Iterator[tuple[Integer, Integer]]:
        """The place of each copy of a trained weight, and that of the weight."""
        copies = self.plan.copies
        for i in loop(copies.stop, 2, copies.start):
            yield self.table[i], self.table[i + 1]

    def collect_gradients_of_copies(self) -> None:
        for copy, weight in self.copies():
            gradient = self.gradients[copy]
            (self.gradients + weight).add(gradient)
            (self.gradients + copy).store(0.0)


class Frame:
    """One of a thread's sets of registers."""

    def __init__(self, workspace: Workspace, number: Integer) -> None:
        self.workspace = workspace
        self.number = number
        self.plan = workspace.plan
        self.lanes = self.plan.lanes
        memory = workspace.memory
        self._values = workspace.frames + (number * memory.frame_size + memory.below * self.lanes)
        self._gradients = self._values + memory.registers * self.lanes

    def value(self, register: Integer) -> Floats:
        return self._values + register * self.lanes

    def gradient(self, register: Integer) -> Floats:
        return self._gradients + register * self.lanes

    def output(self, i: Integer = 0) -> Integer:
        """The register of an output."""
        return self.workspace.table[self.plan.outputs.start + i]

    def sample_in_each_lane(self, used: Integer) -> list[Integer]:
        """0, 1, 2, … for the lanes in use. Spare ones repeat the last, to hold harmless numbers."""
        return [0] + [smaller(lane, used - 1) for lane in range(1, self.lanes)]

    def load(self, arrays: Sequence[tuple[Floats, int]], rows: Sequence[Integer]) -> None:
        """Put the inputs and the weights into their registers, with one of the `rows` in each lane.

        The inputs are the columns of some arrays, each given with its number of columns.
        """
        register = 0
        for array, columns in arrays:
            starts = [array + row * columns for row in rows]
            for j in loop(columns):
                self.value(register + j)[0] = joined([start[j] for start in starts])
            register += columns
        for i in loop(len(self.plan.weights)):
            weight = self.workspace.weights[self.workspace.table[self.plan.weights.start + i]]
            self.value(register + i).store(weight, self.lanes)
