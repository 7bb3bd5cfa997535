"""Python's operators for the symbols that print formulas and emit machine code."""

from collections.abc import Sequence
from typing import NoReturn, Self

import numpy as np

from autograd import auxiliary, special, table
from autograd.op import Formula, Op, Symbol, where
from autograd.symbols.ufuncs import UFUNCS


def _method(op: Op) -> Formula:
    """An operation as a method. An Op itself, unlike a function, would not be passed `self`."""
    return lambda *operands: op(*operands)


def _both_ways(op: Op) -> tuple[Formula, Formula]:
    """The methods for an operator with the symbol on its left, and with the symbol on its right."""
    return _method(op), lambda self, other: op(other, self)


class Algebra(Symbol):
    """A symbol whose operators all call the table's operations, so `_apply` is all it needs."""

    __add__, __radd__ = _both_ways(table.add)
    __sub__, __rsub__ = _both_ways(table.sub)
    __mul__, __rmul__ = _both_ways(table.mul)
    __truediv__, __rtruediv__ = _both_ways(table.div)
    __pow__, __rpow__ = _both_ways(table.power)
    __and__, __rand__ = _both_ways(auxiliary.both)
    __or__, __ror__ = _both_ways(auxiliary.either)
    __lt__, __gt__ = _both_ways(auxiliary.less)
    __le__, __ge__ = _both_ways(auxiliary.less_equal)
    __eq__ = _method(auxiliary.equal)
    __ne__ = _method(auxiliary.unequal)
    __neg__ = _method(table.neg)
    __abs__ = _method(special.absolute)

    def __pos__(self) -> Self:
        return self

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *operands: object, **options: object
    ) -> object:
        if method != "__call__" or options or ufunc.__name__ not in UFUNCS:
            return NotImplemented
        return UFUNCS[ufunc.__name__](*operands)

    def __array_function__(
        self, function: object, _: object, operands: Sequence[Symbol | float], options: object
    ) -> object:
        """A symbol stands for each element in turn, so a sum or a norm of it must fail."""
        if function is np.clip and not options:
            return UFUNCS["clip"](*operands)
        if function is np.where:
            return where(*operands)
        return NotImplemented

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a formula works on one number at a time, not on an array of them")

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on its operands: use where(x > 0, a, b)")
