"""What arithmetic between Values and a pandas column or table gives.

pandas and NumPy differ over std, NaN, indexing and pairing. So this is no array: it does the few
things listed here exactly as pandas does them, and refuses the rest.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partialmethod
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

from autograd.arrays.cells import Cells, call_with
from autograd.arrays.functions import name_of
from autograd.context import holds, refuse
from autograd.op import Array, Formula
from autograd.refusals import unsupported
from autograd.value import Value

BY_POSITION = "Call .to_numpy() on it first, for an array that follows NumPy's rules"
# pandas does these itself, and skips NaN.
REDUCTIONS = {"sum", "mean", "prod", "max", "min", "amax", "amin", "std", "var"}
# NumPy does these without looking at the labels.
UNLABELLED = """
    where dot vdot inner outer einsum average median diff linalg.norm concatenate stack hstack
    vstack column_stack append polyval convolve trapezoid isclose allclose count_nonzero zeros_like
    ones_like full_like shape ndim size
""".split()  # noqa: SIM905


class Labelled(NDArrayOperatorsMixin):
    """An array of Values, with the labels of the pandas object `source`."""

    __pandas_priority__ = __array_priority__ = Value.__pandas_priority__

    def __init__(self, cells: Array, source: Any) -> None:
        self.values = cells
        self.source = source
        self.axes = source.axes
        self.shape = cells.shape
        self.ndim = cells.ndim
        self.size = cells.size

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *operands: object, **options: object
    ) -> object:
        if any(map(outranks_values, operands)):
            return NotImplemented
        return labelled_ufunc(ufunc, method, operands, options)

    def __array_function__(
        self, function: Formula, types: object, given: Sequence[object], options: dict[str, object]
    ) -> object:
        name = name_of(function)
        if name == "clip":
            return elementwise(function, given, options)
        if name in REDUCTIONS:
            self._check_reduction(name)
        elif name not in UNLABELLED:
            unsupported(f"np.{name} of a pandas object", BY_POSITION)
        return call_with(function, _cells, given, options)

    def _check_reduction(self, name: str) -> None:
        if self.ndim > 1:
            unsupported(f"the {name} of a pandas table", BY_POSITION)
        if not holds(np.isnan(self.values).any() == 0):
            unsupported(
                f"the {name} of a pandas column with NaN in it, which pandas skips,",
                "Leave those rows out of the data first, with dropna()",
            )

    def _reduced(self, function: Formula, **options: object) -> Cells:
        return function(self, **options)

    sum = partialmethod(_reduced, np.sum)
    mean = partialmethod(_reduced, np.mean)
    max = partialmethod(_reduced, np.max)
    min = partialmethod(_reduced, np.min)
    prod = partialmethod(_reduced, np.prod)
    std = partialmethod(_reduced, np.std, ddof=1)  # pandas' default, where NumPy's is 0
    var = partialmethod(_reduced, np.var, ddof=1)

    def __getitem__(self, key: object) -> "Labelled | Cells":
        """pandas says which cells are meant, by looking the key up among their positions."""
        if isinstance(key, Labelled):
            refuse("picks rows by a comparison", "Write np.where(mask, x, 0) for x[mask]")
        positions = np.arange(self.size).reshape(self.shape)
        found = _with_labels(positions, self.source)[key]
        cells = self.values.ravel()[np.asarray(found)]
        return Labelled(cells, found) if np.ndim(found) else cells

    def __iter__(self) -> Iterator[object]:
        _refuse_pandas()
        return iter(
            self.values if self.ndim == 1 else self.source
        )  # A table gives its columns' names.

    def __contains__(self, label: object) -> bool:
        return label in self.source

    def __len__(self) -> int:
        return len(self.values)

    def __bool__(self) -> bool:
        return bool(self.source)  # pandas raises its own error.

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        _refuse_pandas()
        return np.array(self.values, dtype, copy=copy)

    def to_numpy(self) -> Array:
        return self.values

    def copy(self) -> "Labelled":
        return Labelled(self.values.copy(), self.source)

    def abs(self) -> "Labelled":
        return abs(self)

    def dot(self, other: Array) -> Cells:
        return self @ other

    numbers = property(lambda self: self.values.numbers)
    grads = property(lambda self: self.values.grads)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a pandas object of Values has no .{name}. {BY_POSITION}")

    def __repr__(self) -> str:
        return repr(_with_labels(np.asarray(self.values), self.source))


def _refuse_pandas() -> None:
    """Refuse if pandas is what reads the cells, as it would pair them by position, not by label."""
    if sys._getframe(2).f_globals.get("__name__", "").startswith("pandas."):
        unsupported("handing a pandas object back to pandas", BY_POSITION)


def outranks_values(x: object) -> bool:
    """Whether `x` asks to handle operators itself, as the stand-in for jit's data does."""
    return getattr(x, "__pandas_priority__", 0) > Value.__pandas_priority__


def has_labels(x: object) -> bool:
    """Whether `x` is a pandas column or table, or a Labelled. This does not import pandas."""
    return hasattr(x, "axes") and hasattr(x, "__pandas_priority__")


def labelled_ufunc(
    ufunc: np.ufunc, method: str, operands: Sequence[Any], options: dict[str, Any]
) -> object:
    """Call a ufunc of which some operand has labels."""
    if ufunc is np.matmul and all(x.ndim == 1 for x in filter(has_labels, operands)):
        common_labels(operands)
        return ufunc(*_cells(operands), **options)
    if ufunc is np.matmul or method != "__call__":
        unsupported(f"{ufunc.__name__}.{method} with a pandas object", BY_POSITION)
    (out,) = options.get("out", [None])
    result = elementwise(ufunc, operands, options)
    return result if out is None else out


def elementwise(function: Formula, operands: Iterable[object], options: dict[str, Any]) -> object:
    """Call `function` on the cells, and give the result the operands' labels."""
    source = common_labels([*operands, *options.values(), *options.get("out", ())])
    result = call_with(function, _cells, operands, options)
    if result.shape != source.shape:
        unsupported("broadcasting a pandas object to another shape", BY_POSITION)
    return Labelled(result, source) if result.dtype == object else _with_labels(result, source)


def common_labels(operands: Iterable[object]) -> Any:
    """The pandas object whose labels a result gets. pandas pairs by label, so all must match."""
    sources: list[Any] = [
        x.source if isinstance(x, Labelled) else x for x in operands if has_labels(x)
    ]
    widest = max(sources, key=np.ndim, default=None)
    for source in sources:
        if not all(a.equals(b) for a, b in zip(source.axes[::-1], widest.axes[::-1])):  # type: ignore[union-attr]
            raise ValueError(
                "these pandas objects have different labels, and Values are paired by position: "
                "align them first, or pass .to_numpy()"
            )
    return widest


def _with_labels(cells: Array, source: Any) -> Any:
    return type(source)(cells, *source.axes)


def _cells(x: Any) -> Any:
    """An argument with each labelled object in it replaced by its array."""
    if type(x) in (list, tuple):
        return type(x)(map(_cells, x))
    return x.to_numpy() if has_labels(x) else x
