"""Python's operators for the symbols that print formulas and emit machine code."""

from typing import Any, NoReturn, Self

import numpy as np

from autograd import auxiliary, special, table
from autograd.op import Formula, Op, Symbol, where
from autograd.symbols.ufuncs import UFUNCS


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
    __and__, __rand__ = _method(auxiliary.both), _reflected(auxiliary.both)
    __or__, __ror__ = _method(auxiliary.either), _reflected(auxiliary.either)
    __lt__, __gt__ = _method(auxiliary.less), _reflected(auxiliary.less)
    __le__, __ge__ = _method(auxiliary.less_equal), _reflected(auxiliary.less_equal)
    __eq__, __ne__ = _method(auxiliary.equal), _method(auxiliary.unequal)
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
        return where(*operands) if function is np.where else NotImplemented

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a formula works on one number at a time, not on an array of them")

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch on its operands: use where(x > 0, a, b)")
