"""What comparing single Values gives under a transform or a trace.

On floats, a comparison gives one of Python's bools or one of NumPy's, and the two differ. The sum
of two Trues is 2 in Python and True in NumPy. A condition does what both agree on, takes `~` for
"not", and refuses the rest.
"""

import operator
from numbers import Real
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from autograd.context import inside_transform
from autograd.errors import NonFiniteError
from autograd.op import Array, Formula
from autograd.refusals import reject


def is_bool(x: object) -> bool:
    """Whether `x` is a bool of Python or of NumPy, or a condition."""
    return isinstance(x, bool | np.bool_ | Condition)


def _refusing_bools(method_name: str) -> Formula:
    """Make an operator that refuses a second bool, and otherwise does ordinary arithmetic."""

    def method(self: "Condition", other: object) -> object:
        if is_bool(other):
            reject(
                "two comparisons cannot be added or subtracted, because Python's bools and NumPy's "
                "differ there. Write a | b for either one, or 1 * a + 1 * b for a count"
            )
        return getattr(super(Condition, self), method_name)(other)

    return method


def _joining(operation: Formula) -> Formula:
    """Make an operator, such as &, that joins two conditions into one."""

    def method(self: "Condition", other: object) -> object:
        return self._joined(operation, other) if is_bool(other) else NotImplemented

    return method


class Condition:
    """The rules for a condition. A subclass also inherits from a class that does arithmetic."""

    __slots__ = ()

    def _joined(self, operation: Formula, other: object) -> "Condition":
        """The result of a NumPy function of logic, such as `np.logical_and`."""
        raise NotImplementedError

    __and__ = __rand__ = _joining(np.logical_and)
    __or__ = __ror__ = _joining(np.logical_or)
    __xor__ = __rxor__ = _joining(np.logical_xor)
    __add__ = _refusing_bools("__add__")
    __radd__ = _refusing_bools("__radd__")
    __sub__ = _refusing_bools("__sub__")
    __rsub__ = _refusing_bools("__rsub__")

    def __mul__(self, other: object) -> Any:
        if is_bool(other):
            return self & other
        return super().__mul__(other)  # type: ignore[misc]

    __rmul__ = __mul__

    def __neg__(self) -> NoReturn:
        reject("a comparison has no negative. Write ~c for its opposite, or -1 * c for a number")

    def __abs__(self) -> Self:
        return self

    def __invert__(self) -> "Condition":
        if call := inside_transform.get():
            call.negates = True
        return self ^ True


def _on_the_bool(operation: Formula) -> Formula:
    """Make an operator that works on a condition's truth, as on a Python bool."""

    def method(self: "_BoolArithmetic", other: object) -> object:
        result = operation(self.truth, other)
        return Decided(result) if isinstance(result, bool) else result

    return method


def _reflected(operation: Formula) -> Formula:
    return _on_the_bool(lambda truth, other: operation(other, truth))


class _BoolArithmetic:
    """The arithmetic of Python's bool, which cannot be inherited from."""

    truth: bool

    __add__ = __radd__ = _on_the_bool(operator.add)
    __mul__ = _on_the_bool(operator.mul)
    __sub__ = _on_the_bool(operator.sub)
    __rsub__ = _reflected(operator.sub)
    __truediv__ = _on_the_bool(operator.truediv)
    __rtruediv__ = _reflected(operator.truediv)
    __pow__ = _on_the_bool(operator.pow)
    __rpow__ = _reflected(operator.pow)
    __eq__ = _on_the_bool(operator.eq)
    __ne__ = _on_the_bool(operator.ne)
    __lt__ = _on_the_bool(operator.lt)
    __le__ = _on_the_bool(operator.le)
    __gt__ = _on_the_bool(operator.gt)
    __ge__ = _on_the_bool(operator.ge)


@Real.register
class Decided(Condition, _BoolArithmetic):
    """A condition whose answer is known, as it always is outside a trace."""

    def __init__(self, truth: bool) -> None:
        self._truth = truth
        # No method is called for `c is True`. The only sign of it is a condition never read.
        call = inside_transform.get()
        self._unread = call.unread_conditions if call else set()
        self._token = object()
        self._unread.add(self._token)

    @property
    def truth(self) -> bool:  # type: ignore[override]
        self._unread.discard(self._token)
        return self._truth

    def _joined(self, operation: Formula, other: object) -> "Decided":
        return Decided(bool(operation(self, other)))

    def __bool__(self) -> bool:
        return self.truth

    def __int__(self) -> int:
        return int(self.truth)

    def __float__(self) -> float:
        return float(self.truth)

    def __hash__(self) -> int:
        return hash(self.truth)

    def __array__(self, dtype: DTypeLike | None = None, copy: object = None) -> Array:
        return np.array(self.truth, dtype)

    def __repr__(self) -> str:
        return repr(self.truth)


class Unordered(Decided):
    """What <, <=, > and >= give for a NaN: False, as on floats, but nothing may branch on it.

    Otherwise NumPy's `maximum` of a plain object array would drop the NaN without a word.
    """

    def __bool__(self) -> NoReturn:
        self._unread.discard(self._token)
        raise NonFiniteError(
            "a Value that is nan has no place in an order, so an if, a max or a sort would lose "
            "it. Write where(x > 0, a, b) for an if, or compare its .data; and write "
            "autograd.array([a, b]) for np.array([a, b])"
        )
