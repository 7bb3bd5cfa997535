"""What `.numbers` and `.grads` of an array give: a copy that refuses to be written into."""

from typing import Any, Self

import numpy as np

from autograd.op import Array, Formula


def _in_place(method: Formula) -> Formula:
    """`W.numbers -= step` changes the copy and then assigns it, so that much is allowed."""

    def allowed(self: "Readout", other: object) -> object:
        was_writeable = self.flags.writeable
        self.flags.writeable = True  # On a slice of the copy, NumPy refuses this.
        try:
            return method(self, other)
        finally:
            self.flags.writeable = was_writeable

    return allowed


class Readout(np.ndarray):
    """A float array. Writing into it would change no Value, so it is read-only."""

    @classmethod
    def of(cls, numbers: Array) -> Self:
        readout = cls(numbers.shape)
        readout[...] = numbers
        readout.flags.writeable = False
        return readout

    __iadd__ = _in_place(np.ndarray.__iadd__)
    __isub__ = _in_place(np.ndarray.__isub__)
    __imul__ = _in_place(np.ndarray.__imul__)
    __itruediv__ = _in_place(np.ndarray.__itruediv__)
    __ipow__ = _in_place(np.ndarray.__ipow__)

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise ValueError(
                ".numbers and .grads are read-only copies. Assign the whole, as in W.numbers = "
                "new, or set one Value, as in W[0].data = 5. For an array of your own, add .copy()"
            )
        super().__setitem__(key, value)

    def __array_wrap__(
        self, array: Array, context: object = None, return_scalar: bool = False
    ) -> Any:
        """The result of arithmetic is a plain array."""
        if array is self:
            return self
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def is_plain_array(x: object) -> bool:
    """Whether `x` is a NumPy array, and not of a subclass with rules of its own."""
    return type(x) in (np.ndarray, Readout)
