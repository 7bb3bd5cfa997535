"""The instructions that run like steps of one expression tree, forward and backward."""

from collections.abc import Sequence

from autograd.compiler.kernel.builder import Integer, Variable, loop
from autograd.compiler.kernel.frames import Frame
from autograd.compiler.kernel.lanes import Lanes, joined, running_sum
from autograd.compiler.kernel.pointers import TablePointer
from autograd.compiler.planning.plan import Trees
from autograd.compiler.programs import trees


class TreeInstruction:
    """A vector holds one step of several samples or, if the stride is above 1, several steps."""

    def __init__(self, frame: Frame, kind: Trees, fields: TablePointer) -> None:
        self.frame = frame
        self.kind = kind
        self.width = frame.lanes * kind.stride
        self.count = fields[0]
        self.results = fields[1]
        self.slopes = fields[2]
        self.leaves = [fields[3 + j] for j in range(len(kind.patterns))]

    def forward(self, saved: Sequence[int], alarms: Variable[Lanes]) -> None:
        """Store the results, and the slopes by the `saved` leaves. Add any alarm to `alarms`."""
        frame = self.frame
        width = self.width
        for i in loop(self.count, self.kind.stride):
            leaves = [self._load(j, i) for j in range(len(self.leaves))]
            value, slopes, alarm = trees.run(self.kind.tree, leaves, saved)
            if isinstance(alarm, Lanes):
                alarms.value += self._by_sample(self._without_spare_steps(alarm, i))
            frame.value(self.results + i).store(value, width)
            first_slope = frame.value(self.slopes + i * len(saved))
            for j, slope in enumerate(slopes):
                (first_slope + j * width).store(slope, width)

    def backward(self) -> None:
        """Add to the gradients of the wanted leaves."""
        frame = self.frame
        kind = self.kind
        width = self.width
        # A leaf that all the steps share gets its gradient in one go, at the end.
        sums = {j: running_sum(width) for j in kind.wanted if kind.patterns[j] == "same"}
        for i in loop(self.count, kind.stride):
            gradient = frame.gradient(self.results + i).load(width)
            slopes = frame.value(self.slopes + i * len(kind.saved))
            for j in kind.wanted:
                route = kind.tree.routes[j]
                if j in kind.saved:
                    share = route.share(gradient, slopes.load(width, kind.saved.index(j) * width))
                else:
                    share = gradient * route.factor
                share = self._without_spare_steps(share, i)
                if j in sums:
                    sums[j].value += share
                else:
                    registers = self._registers(j, i)
                    pieces = share.split() if len(registers) > 1 else [share]
                    for register, piece in zip(registers, pieces):
                        frame.gradient(register).add(piece)
        for j, total in sums.items():
            frame.gradient(self.leaves[j]).add(self._by_sample(total.value))

    def _registers(self, j: int, i: Integer) -> list[Integer]:
        """Where leaf j lies, for the steps that run together with step i."""
        pattern = self.kind.patterns[j]
        field = self.leaves[j]
        if pattern == "same":
            return [field]
        if pattern == "adjacent":
            return [field + i]
        listed = self.frame.workspace.table + field + i
        return [listed[step] for step in range(self.kind.stride)]

    def _load(self, j: int, i: Integer) -> Lanes:
        """The value of leaf j, for the steps that run together with step i."""
        width = self.width if self.kind.patterns[j] == "adjacent" else self.frame.lanes
        return joined([self.frame.value(x).load(width) for x in self._registers(j, i)])

    def _without_spare_steps(self, x: Lanes, i: Integer) -> Lanes:
        """`x`, with 0 in any lanes that lie past the last step."""
        return x.only_first(self.count - i) if self.kind.stride > 1 else x

    def _by_sample(self, x: Lanes) -> Lanes:
        """`x`, with the lanes of different steps added up."""
        return x.sum() if self.kind.stride > 1 else x
