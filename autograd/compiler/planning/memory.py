"""The one block of memory in which a plan runs. Machine code knows where each part of it lies."""

import ctypes

import numpy as np

from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.plan import Plan
from autograd.compiler.programs.program import Call
from autograd.op import Array

# The *board* holds the integers that Python and the threads tell each other. These are its slots.
CALLBACK = 0  # The address of the Memory, which machine code calls to get Python's help
CALL = 1  # Which of the plan's calls Python is to run,
FRAME = 2  # in which frame,
USED = 3  # and in how many of the lanes
STOP = 4  # Whether the helper threads are to stop
FAILED = 5  # Whether an update gave a number that is not finite
TASK = WIDTH  # The slots from here on belong to kernel/team.py.
BOARD_SIZE = 16 * WIDTH


class Memory:
    """Each thread has its own gradients of the weights, and its own `frames`.

    An optimizer keeps `states` numbers for each trained weight, and `settings` for them all.
    """

    def __init__(
        self, plan: Plan, threads: int, frames: int = 1, states: int = 0, settings: int = 0
    ) -> None:
        self.plan = plan
        self.holds: Array | None = None
        """The array from which the weights were last set."""
        self.threads = threads
        self.frames = frames
        self.states = states
        self.settings = settings
        self.trained = len(plan.layout.trained)
        """How many places an update covers."""
        if not plan.is_tiny:
            self.trained += -self.trained % WIDTH

        self.below = -plan.registers.lowest
        """How many registers lie below register 0."""
        self.above = plan.registers.count + WIDTH
        """How many lie from there on. The last vector of like steps may need the spare ones."""
        self.registers = self.below + self.above
        """How many values a frame holds. Their gradients follow, in the same order."""
        values_size = self.registers * plan.lanes
        self.frame_size = _padded(2 * values_size if plan.differentiate else values_size)
        indices = plan.layout.indices
        self.gradients_size = _padded(len(indices)) if self.trained else 0
        self._allocate(
            board=BOARD_SIZE,
            settings=settings,
            losses=threads * WIDTH,
            weights=len(indices),
            gradients=threads * self.gradients_size,
            states=states * self.trained,
            table=len(plan.table) // 2 + 1,
            frames=threads * frames * self.frame_size,
        )

        self.board = self.parts["board"].view(np.int64)
        self.board[CALLBACK] = id(self)
        self.parts["table"].view(np.int32)[: len(plan.table)] = plan.table
        all_frames = self.parts["frames"].reshape(-1, self.frame_size)
        self._values = all_frames[:, :values_size].reshape(len(all_frames), -1, plan.lanes)
        constants = plan.registers.constants
        numbers = np.fromiter(constants.values(), float)
        self._values[:, self.below + np.fromiter(constants, int)] = numbers[:, None]
        self.parts["weights"][:] = plan.program.initial_numbers()[indices]
        self._weight_places = np.flatnonzero(indices < plan.program.weights.stop)
        self._weight_order = indices[self._weight_places] - plan.program.inputs

    def _allocate(self, **sizes: int) -> None:
        """Get one block, and cut it into `parts` that hold so many floats each."""
        *starts, total = np.cumsum([0, *map(_padded, sizes.values())]).tolist()
        self.starts = dict(zip(sizes, starts))
        unaligned = np.zeros(total + WIDTH)
        # The block starts on a cache line, so that no vector straddles two.
        block = unaligned[-unaligned.ctypes.data // 8 % WIDTH :]
        self.address = block.ctypes.data
        self.parts = {name: block[i : i + sizes[name]] for name, i in self.starts.items()}

    def set_weights(self, weights: Array) -> None:
        self.parts["weights"][self._weight_places] = weights[self._weight_order]
        self.holds = weights

    def __call__(self) -> None:
        """Machine code calls this, to have Python run the calls that the board names."""
        group = self.plan.calls[self.board[CALL]]
        assert isinstance(group.step, Call)
        frame = self._values[self.board[FRAME]]
        used = self.board[USED]
        operands = frame[self.below + np.array(group.columns), :used]
        results = frame[self.below + group.results.start :][: group.size]
        results[:, :used] = group.step.run(operands).reshape(-1, used)
        results[:, used:] = results[:, used - 1, None]  # Spare lanes repeat the last sample.


def address_of(array: Array) -> int:
    if not array.size:
        return 0
    if array.flags.writeable:  # Then ctypes is several times as quick as NumPy.
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    return array.ctypes.data


def _padded(size: int) -> int:
    """Round up to an odd number of cache lines. Parts 4,096 bytes apart would evict each other."""
    lines = (size + WIDTH - 1) // WIDTH
    return (lines | 1) * WIDTH
