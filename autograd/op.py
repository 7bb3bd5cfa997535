"""What one row of the table of operations is, and how its formulas run.

A formula is an ordinary function. Run on floats it gives a number. Run on a `Symbol` it gives
whatever that kind of symbol builds: a graph (Value), printed text, or machine code.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

Formula = Callable[..., Any]


class Symbol:
    """Something other than a number that formulas can run on."""

    __slots__ = ()

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        """Return `op` of `operands`, which are symbols of this kind and plain numbers."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Op:
    """An operation: call it on numbers to get a float, or on Values to get a Value."""

    name: str
    symbol: str
    forward: Formula
    derivatives: tuple[Formula, ...]
    """One formula for each operand, of all the operands."""
    slopes: tuple[Any, ...] = ()
    """Each derivative as a number if it is constant, or else None."""
    linear: bool = False
    """All the slopes are numbers, which saves the engine the calls to their formulas."""
    variadic: bool = False
    """It takes any number of operands, as one list, and one formula lists all the derivatives."""
    selects: bool = False
    """A local derivative of 0 means "not used", and stops even an infinite gradient."""
    pole: Formula | None = None
    """Whether an infinite slope here is real, and no overflow. Then 0 × slope has no answer."""
    when_flat: str = ""
    """How `explain` describes the operation where its local derivative is about 0."""

    def __call__(self, *operands: Any) -> Any:
        """NumPy's floats stay NumPy's, which is how `evaluate` keeps a formula under IEEE 754."""
        if len(operands) != len(self.derivatives) and not self.variadic:
            raise TypeError(
                f"{self.name} takes {len(self.derivatives)} operand(s), one for each of its "
                f"derivatives, but got {len(operands)}"
            )
        for operand in operands:
            if isinstance(operand, Symbol):
                return operand._apply(self, operands)
            if isinstance(operand, np.ndarray) and operand.ndim and not self.variadic:
                return self._on_each_element(operands)
        number = self.value([x if type(x) is float else as_float(x) for x in operands])
        return np.float64(number) if np.float64 in map(type, operands) else number

    def _on_each_element(self, operands: Sequence[Any]) -> Any:
        arrays = [np.asarray(operand) for operand in operands]
        with np.errstate(all="ignore"):
            results = np.frompyfunc(self, len(arrays), 1)(*arrays)
        return results if object in [a.dtype for a in arrays] else np.asarray(results, float)

    def value(self, numbers: Sequence[float]) -> float:
        return self.forward(numbers) if self.variadic else evaluate(self.forward, numbers)

    def __deepcopy__(self, memo: dict[int, Any]) -> Op:
        return self

    def __repr__(self) -> str:
        return f"<operation {self.name}>"


def evaluate(formula: Formula, numbers: Sequence[float]) -> float:
    """Run a formula under IEEE 754 rules: inf or NaN where Python would raise or turn complex."""
    try:
        return float(formula(*numbers))
    except (ArithmeticError, ValueError, TypeError):
        if getattr(formula, "__module__", "") == math.__name__:
            formula = getattr(np, formula.__name__, formula)
    with np.errstate(all="ignore"):
        return as_float(formula(*map(np.float64, numbers)))


def as_float(number: Any) -> float:
    """A real number of any type as a Python float; anything else is an error."""
    if isinstance(number, NUMBER_TYPES):
        return float(number)
    if isinstance(number, Symbol):
        advice = "use it as it is, or write v.detach() for a fresh leaf or v.data for its number"
    elif isinstance(number, str):
        advice = "write float(text) to read a number from text"
    elif isinstance(number, (list, tuple, np.ndarray)):
        advice = "work element by element, as in [Value(x) for x in xs] or np.exp(xs)"
    else:
        advice = "write an int or a float, such as 2.0"
    raise TypeError(f"expected a real number, got {type(number).__name__}: {advice}")


NUMBER_TYPES = (float, int, np.floating, np.integer, np.bool_, Real, Decimal)
