"""The one block of memory in which a plan runs. Machine code knows where each part of it lies."""

import ctypes

import numpy as np

from autograd.compiler.planning.layout import WIDTH
from autograd.compiler.planning.plan import Plan
from autograd.compiler.programs.program import Call
from autograd.op import evaluate

# The board holds whole numbers that Python and the threads tell each other.
CALLBACK, CALL, FRAME, USED, STOP, FAILED = range(6)
TASK, BOARD = WIDTH, 16 * WIDTH


class Memory:
    def __init__(
        self, plan: Plan, threads: int, frames: int = 1, states: int = 0, settings: int = 0
    ) -> None:
        """Each thread has its own gradients, and so many frames."""
        registers, trained = plan.registers, len(plan.layout.trained)
        self.plan, self.threads, self.frames = plan, threads, frames
        self.states, self.settings = states, settings
        self.trained = trained if plan.is_tiny else trained + -trained % WIDTH
        # The last vector of like steps may reach past their registers.
        self.below, self.above = -registers.lowest, registers.count + WIDTH
        self.gradient = self.below + self.above
        """The gradient of register r is in register r + this."""
        self.frame_size = _apart(self.gradient * (1 + plan.differentiate) * plan.lanes)
        places = len(plan.layout.indices)
        self.gradients_size = _apart(places) if trained else 0
        sizes = {"board": BOARD, "settings": settings, "losses": threads * WIDTH}
        sizes |= {"weights": places, "gradients": threads * self.gradients_size}
        sizes |= {"states": states * self.trained, "table": len(plan.table) // 2 + 1}
        sizes |= {"frames": threads * frames * self.frame_size}
        ends = np.cumsum(list(map(_apart, sizes.values()))).tolist()
        self.starts = dict(zip(sizes, [0, *ends]))

        spare = np.zeros(ends[-1] + WIDTH)
        block = spare[-spare.ctypes.data // 8 % WIDTH :]  # So that no vector straddles two lines
        self.address = block.ctypes.data
        self.parts = {name: block[i : i + sizes[name]] for name, i in self.starts.items()}
        self.board = self.parts["board"].view(np.int64)
        self.parts["table"].view(np.int32)[: len(plan.table)] = plan.table
        each = self.parts["frames"].reshape(threads * frames, -1)[:, : self.gradient * plan.lanes]
        self._registers = each.reshape(len(each), -1, plan.lanes)
        constants = self.below + np.fromiter(registers.constants, int)
        self._registers[:, constants] = np.fromiter(registers.constants.values(), float)[:, None]

        indices, program = plan.layout.indices, plan.program
        self.parts["weights"][:] = program.fixed_numbers(np.zeros(len(program.weights)))[indices]
        self._places = np.flatnonzero(indices < program.weights.stop)
        self._sources = indices[self._places] - program.inputs
        self.board[CALLBACK] = id(self)

    def set_weights(self, weights: np.ndarray) -> None:
        self.parts["weights"][self._places] = weights[self._sources]

    def __call__(self) -> None:
        """Machine code calls this, to have Python run the calls that the board names."""
        group = self.plan.calls[self.board[CALL]]
        frame, used = self._registers[self.board[FRAME]], self.board[USED]
        operands = frame[self.below + np.array(group.columns), :used]
        samples = operands.reshape(len(operands), -1).T.tolist()
        assert isinstance(group.step, Call)
        results = np.reshape([evaluate(group.step.formula, x) for x in samples], (-1, used))
        registers = frame[self.below + group.result :][: len(results)]
        registers[:, :used], registers[:, used:] = results, results[:, -1:]


def address_of(array: np.ndarray) -> int:
    if array.size and array.flags.writeable:  # Then ctypes is several times as quick as NumPy.
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    return array.ctypes.data if array.size else 0


def _apart(size: int) -> int:
    """An odd number of cache lines. Parts that lie 4,096 bytes apart would push each other out."""
    return (-(-size // WIDTH) | 1) * WIDTH
