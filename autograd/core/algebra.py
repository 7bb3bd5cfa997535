"""Python's operators for the symbols that print formulas and emit machine code."""

from typing import Any, NoReturn, Self

import numpy as np

from autograd import special, table
from autograd.core import internal
from autograd.core.op import Formula, Op, Symbol
from autograd.core.ufuncs import UFUNCS


def _method(op: Op) -> Formula:
    return lambda *operands: op(*operands)


def _reflected(op: Op) -> Formula:
    return lambda self, other: op(other, self)


class Algebra(Symbol):
    """A symbol whose every operator is a row of the table, so that `_apply` is all it needs."""

    __add__, __radd__ = _method(table.add), _reflected(table.add)
    __sub__, __rsub__ = _method(table.sub), _reflected(table.sub)
    __mul__, __rmul__ = _method(table.mul), _reflected(table.mul)
    __truediv__, __rtruediv__ = _method(table.div), _reflected(table.div)
    __pow__, __rpow__ = _method(table.power), _reflected(table.power)
    __and__, __rand__ = _method(internal.both), _reflected(internal.both)
    __or__, __ror__ = _method(internal.either), _reflected(internal.either)
    __lt__, __gt__ = _method(internal.less), _reflected(internal.less)
    __le__, __ge__ = _method(internal.less_equal), _reflected(internal.less_equal)
    __eq__, __ne__ = _method(internal.equal), _method(internal.unequal)
    __neg__, __abs__ = _method(table.neg), _method(special.absolute)

    def __pos__(self) -> Self:
        return self

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *operands: Any, **options: object
    ) -> object:
        if method != "__call__" or options or ufunc.__name__ not in UFUNCS:
            return NotImplemented
        return UFUNCS[ufunc.__name__](*operands)

    def __array_function__(
        self, function: object, _: object, operands: Any, options: object
    ) -> object:
        """A symbol stands for each element in turn, so a sum or a norm of it must fail."""
        if function is np.clip and not options:
            return UFUNCS["clip"](*operands)
        return internal.where(*operands) if function is np.where else NotImplemented

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a formula works on one number at a time, not on an array of them")

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on its operands: use where(x > 0, a, b)")
