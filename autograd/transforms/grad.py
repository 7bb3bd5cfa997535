"""From a function to its derivatives: `grad`, `value_and_grad`, `jacobian`, `hessian` and `hvp`.

Each differentiates by the argument `argnums`, or by a tuple of them, and passes the others through.
That is a number, an array, or a pytree (nested lists, tuples and dicts). Results are floats.
If the argument holds Values, or the function uses Values from outside, the results are Values too,
so that no gradient is lost: that is also how transforms nest. `detach=True` gives floats even then.
With `allow_nan=True`, a NaN is returned and not raised.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from autograd import auxiliary, table
from autograd.arrays.array import ValueArray
from autograd.arrays.bools import holds_objects
from autograd.conditions import Decided
from autograd.context import TransformedCall, current_trace, inside_transform, tracing
from autograd.errors import NonFiniteError
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import ancestors, as_value, disagreement, number_of, read_data
from autograd.node import serials
from autograd.op import Array
from autograd.refusals import advice_for
from autograd.transforms.gradients import gradient_graph
from autograd.transforms.hessians import hessian_of
from autograd.transforms.jacobians import jacobian_of
from autograd.transforms.pytrees import (
    Branches,
    Several,
    Structure,
    flatten,
    flatten_argument,
    flatten_like,
    flatten_pytree,
    leaves,
    map_pytree,
    unflatten,
)
from autograd.value import Value

# The type of a derivative depends on the arguments that the function is called with.
Function = Callable[..., Any]
ArgNums = int | np.integer | Sequence[int]

Check = Literal["never", "in doubt", "always"]

nan_is_allowed: ContextVar[bool] = ContextVar("nan_is_allowed", default=False)
"""Whether a transform around the caller has `allow_nan`."""


@dataclass(frozen=True, eq=False)
class Derivative:
    """The function that `grad`, `value_and_grad`, `jacobian` or `hessian` gives."""

    f: Function
    detach: bool
    allow_nan: bool
    argnums: ArgNums = 0
    has_aux: bool = False
    of_one_number: bool = True
    with_value: bool = False
    is_second: bool = False

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        places = self._places(len(args))
        is_several = np.ndim(self.argnums) > 0
        start = next(serials)
        auxes = []

        def f(x: Any) -> object:
            """`self.f` as a function of only what is differentiated by, and without its aux."""
            given = list(args)
            for place, part in zip(places, x if is_several else [x]):
                given[place] = part
            try:
                result = self.f(*given, **kwargs)
            except NonFiniteError:
                if self.of_one_number and nan_is_allowed.get():
                    return math.nan
                raise
            if self.has_aux:
                if not isinstance(result, tuple | list) or len(result) != 2:
                    raise TypeError("with has_aux=True, the function must return (result, aux)")
                result, aux = result
                auxes.append(map_pytree(_as_bool, aux, _holds_no_node))
            return single(result) if self.of_one_number else result

        x = Several(args[i] for i in places) if is_several else args[places[0]]
        with allowing_nan(self.f, self.allow_nan):
            value, slopes = _differentiate(f, x, self.detach, self.is_second)
        if not self.has_aux:
            return (value, slopes) if self.with_value else slopes
        as_floats = partial(_as_floats, start=start, detach=self.detach)
        aux = map_pytree(as_floats, auxes[0] if auxes else None, _holds_no_node)
        return ((value, aux), slopes) if self.with_value else (slopes, aux)

    @property
    def is_plain_gradient(self) -> bool:
        """Whether this is the gradient by the first argument, with no aux."""
        is_by_first = np.ndim(self.argnums) == 0 and self.argnums == 0
        return is_by_first and self.of_one_number and not (self.is_second or self.has_aux)

    def _places(self, count: int) -> list[int]:
        """The positions that `argnums` names among `count` arguments."""
        wanted = np.ravel(self.argnums).tolist()
        places = [i % count for i in wanted if -count <= i < count]
        if not places or len(set(places)) != len(wanted):
            raise TypeError(
                f"argnums={self.argnums} must name different ones of the {count} argument(s) "
                "that are passed by position"
            )
        return places


def value_and_grad(
    f: Function,
    argnums: ArgNums = 0,
    *,
    has_aux: bool = False,
    detach: bool = False,
    allow_nan: bool = False,
) -> Function:
    """The function that gives f(x) and its gradient; with `has_aux`, ((f(x), aux), gradient)."""
    return Derivative(f, detach, allow_nan, argnums, has_aux, with_value=True)


def grad(
    f: Function,
    argnums: ArgNums = 0,
    *,
    has_aux: bool = False,
    detach: bool = False,
    allow_nan: bool = False,
) -> Function:
    """The function that gives the gradient of f; with `has_aux`, (gradient, aux)."""
    return Derivative(f, detach, allow_nan, argnums, has_aux)


def jacobian(
    f: Function, argnums: ArgNums = 0, *, detach: bool = False, allow_nan: bool = False
) -> Function:
    """The function that gives ∂f/∂x, with a row for each output and a column for each input."""
    return Derivative(f, detach, allow_nan, argnums, of_one_number=False)


def hessian(
    f: Function, argnums: ArgNums = 0, *, detach: bool = False, allow_nan: bool = False
) -> Function:
    """The function that gives the matrix of f's second derivatives."""
    return Derivative(f, detach, allow_nan, argnums, is_second=True)


def hvp(f: Function, *, detach: bool = False, allow_nan: bool = False) -> Function:
    """The function of (x, v, *args) that gives the Hessian at x times v, without making it."""

    def slope_along(x: object, v: object, /, *args: object, **kwargs: object) -> object:
        slopes, structure = flatten_argument(grad(f)(x, *args, **kwargs))
        direction = flatten_like(v, structure)
        if direction is None:
            raise ValueError("v must have the same form and shapes as x")
        return table.dot(*slopes, *direction)

    return grad(slope_along, detach=detach, allow_nan=allow_nan)


def _is_node(x: object) -> bool:
    return holds_objects(x) or isinstance(x, Decided)


def _holds_no_node(x: object) -> bool:
    """Whether this part of an aux can be passed on untouched, as the same object."""
    return not any(map(_is_node, leaves(x)))


def _as_bool(x: object) -> object:
    return x.truth if isinstance(x, Decided) else x


def _as_floats(x: Array | Value, start: int, detach: bool) -> object:
    """Turn Values into floats, unless a gradient must still reach a node older than `start`."""
    if not _is_node(x):
        return x
    if current_trace():
        return auxiliary.detach(x) if detach else x
    items, shape = flatten(x)
    nodes = ancestors(item for item in items if isinstance(item, Value))
    if not nodes or (nodes[0].serial < start and not detach):
        return x
    return unflatten(np.array(list(map(number_of, items))), shape)


@contextmanager
def allowing_nan(f: Function, is_asked: bool) -> Iterator[None]:
    """Allow NaN if the caller asks for it, or a transform around it or within `f` does."""
    while isinstance(f, Derivative) and not is_asked:
        is_asked = f.allow_nan
        f = f.f
    token = nan_is_allowed.set(is_asked or nan_is_allowed.get())
    try:
        yield
    finally:
        nan_is_allowed.reset(token)


@collector_paused()
def _differentiate(f: Function, x: object, detach: bool, is_second: bool) -> tuple[object, object]:
    """f(x), and its Jacobian or with `is_second` its Hessian, both as pytrees."""
    given, in_structure = flatten_argument(x)
    start = next(serials)
    xs = [+item if isinstance(item, Value) else Value(item) for item in given]
    # A list of outputs counts as an array, unless x is itself a list or a tuple of several parts.
    is_by_sequence = isinstance(in_structure, Branches) and not in_structure.keys
    results, out_structure = flatten_pytree(call_on(f, xs, in_structure), lambda _: is_by_sequence)
    ys = list(map(as_value, results))
    nodes = ancestors(ys)
    # Values from outside of this call may want a gradient of the derivative in their turn.
    is_nested = any(isinstance(x, Value) for x in given) or (nodes and nodes[0].serial < start)
    derivatives_of = _second_derivatives if is_second else jacobian_of
    allow_nan = nan_is_allowed.get()

    if is_nested and (current_trace() or not detach):
        values = np.fromiter(ys, object)
        matrix = derivatives_of(ys, xs, nodes, as_graph=True, allow_nan=allow_nan)
        if detach:  # A trace has no floats to give, but these Values pass no gradient either.
            values = auxiliary.detach(values)
            matrix = auxiliary.detach(matrix)
        values = values.view(ValueArray)
        matrix = matrix.view(ValueArray)
    else:
        values = read_data(ys)
        with tracing(None):  # Nothing in this graph can change, so a trace may read its numbers.
            matrix = derivatives_of(ys, xs, nodes, as_graph=False, allow_nan=allow_nan)
    row_structure = in_structure if is_second else out_structure
    return unflatten(values, out_structure), unflatten(matrix, row_structure, in_structure)


def _second_derivatives(
    ys: list[Value], xs: list[Value], nodes: list[Value], as_graph: bool, allow_nan: bool
) -> Array:
    """The Hessian, which is the Jacobian of the gradient. The parameters are `jacobian_of`'s."""
    matrix = None if as_graph else hessian_of(nodes, xs)
    if matrix is not None:
        return matrix
    found = gradient_graph(nodes, {x.serial for x in xs}, allow_nan)
    slopes = [as_value(found.get(x.serial, 0.0)) for x in xs]
    return jacobian_of(slopes, xs, ancestors(slopes), as_graph, allow_nan)


def call_on(
    f: Function, xs: Sequence[Value], structure: Structure, check: Check = "in doubt"
) -> object:
    """Call `f` on these variables: as one Value, as an array, or as a pytree of those.

    `check` says when the result is compared with that of a call on plain floats.
    """
    call = TransformedCall()
    token = inside_transform.set(call)
    try:
        result = f(unflatten(np.fromiter(xs, object).view(ValueArray), structure))
    except (TypeError, ValueError, IndexError, AttributeError) as error:
        if advice := advice_for(error):
            raise TypeError(advice) from error
        # NumPy may have replaced the error that a Value raised by one of its own.
        if call.rejections and error not in call.rejections:
            error.add_note(f"Before that: {call.rejections[-1]}")
        raise
    finally:
        inside_transform.reset(token)
    if check == "never" or current_trace():
        return result

    if call.rejections:  # Floats do not raise that error, so they may take another branch.
        cause = f", after it caught this: {call.rejections[0]}"
    elif (call.unread_conditions or check == "always") and not call.negates:
        cause = ". Does it ask what type a number has, or whether a comparison `is True`?"
    else:
        return result
    if difference := difference_on_floats(f, xs, structure, result):
        raise TypeError(difference + cause)
    return result


def difference_on_floats(
    f: Function, xs: Sequence[Value], structure: Structure, result: object
) -> str:
    """How `result` differs from what `f` gives on plain floats.

    The text is empty if they agree, if `f` takes no floats, or if its results vary between calls.
    """

    def on_floats() -> list[float]:
        with np.errstate(all="ignore"):
            items, _ = flatten_pytree(f(unflatten(read_data(xs), structure)))
        return list(map(number_of, items))

    try:
        numbers = on_floats()
    except (TypeError, AttributeError, ArithmeticError, ValueError):
        return ""
    pair = disagreement(flatten_pytree(result)[0], numbers)
    if pair is None or repr(numbers) != repr(on_floats()):
        return ""
    return f"the function gives {pair[0]:.9g} on Values but {pair[1]:.9g} on floats"


def single(result: object) -> object:
    """The one number in a result, which may be an array of one."""
    items, _ = flatten_pytree(result)
    if len(items) != 1:
        raise ValueError(
            f"a gradient needs a function that returns one number, not a sequence of {len(items)}: "
            "use jacobian, or add them up with total"
        )
    return items[0]
