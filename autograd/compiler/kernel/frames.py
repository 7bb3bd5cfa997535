"""A plan's instructions, on one frame of registers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir

from autograd.compiler.kernel.builder import (
    INTEGER,
    POINTER,
    VOID,
    Index,
    Variable,
    Whole,
    call,
    cases,
    current,
    loop,
    smaller,
    when,
)  # fmt: skip
from autograd.compiler.kernel.lanes import Lanes, joined
from autograd.compiler.kernel.pointers import Floats, ShortWholes, Table, Wholes
from autograd.compiler.kernel.products import matrix
from autograd.compiler.planning import memory as board
from autograd.compiler.planning.memory import Memory
from autograd.compiler.planning.plan import Matrices, Pattern, Trees
from autograd.compiler.programs import trees

Source = tuple[Floats, int]  # Rows of data, and how many columns they have


class Parts:
    """The parts of a Memory, as one thread's machine code sees them."""

    def __init__(self, memory: Memory, address: ir.Value, thread: Whole = 0) -> None:
        self.memory, self.plan, self.address, self.thread = memory, memory.plan, address, thread
        at = {name: Floats(address) + start for name, start in memory.starts.items()}
        self.weights, self.settings, self.states = at["weights"], at["settings"], at["states"]
        self.board, self.losses = Wholes(at["board"].llvm), at["losses"]
        self.table = Table(self.plan.table, ShortWholes(at["table"].llvm))
        self.gradients = at["gradients"] + thread * memory.gradients_size
        self.frames = at["frames"] + thread * (memory.frames * memory.frame_size)

    def instructions(self, order: range) -> Iterator[tuple[Any, Table]]:
        """The kind and the fields of each. A long list is a loop, with one case for each kind."""
        table, kinds = self.plan.table, list(self.plan.kinds)
        numbers = sorted({table[table[i]] for i in order})
        if len(order) <= len(numbers) + 1 or self.plan.is_tiny:
            yield from ((kinds[table[table[i]]], self.table + table[i] + 1) for i in order)
            return
        for i in loop(order.stop, start=order.start):
            row = self.table + self.table[i]
            for number in cases(row[0], numbers):
                yield kinds[number], row + 1

    def learn(self, frames: Whole, afresh: bool = False) -> None:
        """Add the weights' gradients from the first so many frames: to 0, if `afresh`."""
        plan, first = self.plan, Frame(self, 0)
        (self.gradients + plan.layout.loose.start).clear(len(plan.layout.loose) * afresh)
        for kind, fields in self.instructions(plan.learning):
            matrix(kind, fields, plan.lanes).to_weights(
                first, self.gradients + fields[1], frames, afresh
            )
        for frame in map(first.other, loop(frames)):
            for i in loop(plan.registers.trained_weights):
                gradient = frame.gradient(plan.program.inputs + i).load(0, plan.lanes)
                self.gradients.add(self.table[plan.weights.start + i], gradient.sum())

    def copies(self) -> Iterator[tuple[Whole, Whole]]:
        """The place of each copy of a trained weight, and that of the weight."""
        for i in loop(self.plan.copies.stop, 2, self.plan.copies.start):
            yield self.table[i], self.table[i + 1]

    def collect_gradients_of_copies(self) -> None:
        for copy, weight in self.copies():
            self.gradients.add(weight, self.gradients[copy])
            self.gradients[copy] = 0.0


class Frame:
    def __init__(self, parts: Parts, number: Whole) -> None:
        self.parts, self.plan, self.lanes, self.number = parts, parts.plan, parts.plan.lanes, number
        memory = parts.memory
        self._values = parts.frames + (number * memory.frame_size + memory.below * self.lanes)
        self._gradients = self._values + memory.gradient * self.lanes

    def other(self, number: Whole) -> "Frame":
        return Frame(self.parts, number)

    def value(self, register: Whole) -> Floats:
        return self._values + register * self.lanes

    def gradient(self, register: Whole) -> Floats:
        return self._gradients + register * self.lanes

    def output(self, i: Whole = 0) -> Floats:
        return self.value(self.parts.table[self.plan.outputs.start + i])

    def load(
        self, sources: Sequence[Source], row_of: Callable[[Whole], Whole], used: Whole
    ) -> None:
        """Put samples into the lanes. Spare ones repeat the last, to hold harmless numbers."""
        rows, first = [row_of(smaller(i, used - 1) if i else 0) for i in range(self.lanes)], 0
        for data, columns in sources:
            starts = [data + row * columns for row in rows]
            for j in loop(columns):
                self.value(first + j)[0] = joined([start[j] for start in starts])
            first += columns
        for i in loop(len(self.plan.weights)):
            weight = self.parts.weights[self.parts.table[self.plan.weights.start + i]]
            self.value(first + i).store(0, weight, self.lanes)

    def forward(self, used: Whole, saves_slopes: bool) -> None:
        self._doubt = Variable(Lanes.of(0.0, self.lanes))
        for kind, fields in self.parts.instructions(self.plan.forward):
            if isinstance(kind, Trees):
                with current().rounding(kind.is_exact):
                    self._trees(kind, fields, kind.saved if saves_slopes else ())
            elif isinstance(kind, Matrices):
                with current().rounding(kind.is_exact):
                    matrix(kind, fields, self.lanes).forward(self, self.parts.weights + fields[1])
            else:
                self._call_python(fields[0], used)

    def backward(self, seed: Lanes, used: Whole) -> None:
        self._gradients.clear(self.parts.memory.above * self.lanes)
        seeds = (self._doubt.value + seed).only_first(used)
        self.gradient(self.parts.table[self.plan.outputs.start])[0] = seeds
        for kind, fields in self.parts.instructions(self.plan.backward):
            if isinstance(kind, Trees):
                self._trees_backward(kind, fields)
            else:
                matrix(kind, fields, self.lanes).to_operands(self, self.parts.weights + fields[1])

    def _trees(self, kind: Trees, fields: Table, saved: Sequence[int]) -> None:
        width, count, results, slopes = self.lanes * kind.stride, *(fields[i] for i in range(3))
        columns = [(pattern, fields[3 + j]) for j, pattern in enumerate(kind.patterns)]
        for i in loop(count, kind.stride):
            leaves = []
            for pattern, field in columns:
                places = list(map(self.value, self._registers(kind, pattern, field, i)))
                size = width // len(places) if pattern != "same" else self.lanes
                leaves.append(joined([place.load(0, size) for place in places]))
            value, found, doubt = trees.run(kind.tree, leaves, saved)
            if isinstance(doubt, Lanes):
                self._doubt.value += doubt.only_first(count - i).sum() if kind.stride > 1 else doubt
            self.value(results + i).store(0, value, width)
            first = self.value(slopes + i * len(saved))
            for j, slope in enumerate(found):
                first.store(j * width, slope, width)

    def _trees_backward(self, kind: Trees, fields: Table) -> None:
        width, count, results, slopes = self.lanes * kind.stride, *(fields[i] for i in range(3))
        columns, routes = {j: fields[3 + j] for j in kind.wanted}, trees.routes(kind.tree)
        sums = {j: Variable(Lanes.of(0.0, width)) for j in columns if kind.patterns[j] == "same"}
        for i in loop(count, kind.stride):
            gradient = self.gradient(results + i).load(0, width)
            first = self.value(slopes + i * len(kind.saved))
            for j, field in columns.items():
                if j in kind.saved:
                    share = routes[j].share(
                        gradient, first.load(kind.saved.index(j) * width, width)
                    )
                else:
                    share = gradient * routes[j].factor
                share = share.only_first(count - i) if kind.stride > 1 else share
                if j in sums:
                    sums[j].value += share
                    continue
                registers = self._registers(kind, kind.patterns[j], field, i)
                for register, own in zip(registers, share.split() if registers[1:] else [share]):
                    self.gradient(register).add(0, own)
        for j, total in sums.items():
            self.gradient(columns[j]).add(0, total.value.sum() if kind.stride > 1 else total.value)

    def _registers(self, kind: Trees, pattern: Pattern, field: Whole, i: Whole) -> list[Whole]:
        """Where a leaf lies, for the steps from the i-th on that run at once."""
        if pattern != "listed":
            return [field + i if pattern == "adjacent" else field]
        listed = self.parts.table + field + i
        return [listed[lane] for lane in range(kind.stride)]

    def _call_python(self, number: Whole, used: Whole) -> None:
        """After an exception nothing more is called. It is raised when the machine code returns."""
        notes = self.parts.board
        notes[board.CALL], notes[board.FRAME], notes[board.USED] = number, self.number, used
        error = current().ptrtoint(call("PyErr_Occurred", POINTER), INTEGER)
        with when(Index(error).equals(0)):
            callback = current().inttoptr(notes[board.CALLBACK].llvm, POINTER)
            call("Py_DecRef", VOID, call("PyObject_CallNoArgs", POINTER, callback))
