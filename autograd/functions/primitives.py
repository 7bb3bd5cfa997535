"""Operations that users declare."""

import copyreg
import pickle

from autograd.op import TABLE, Binary, Formula, Logical, Op, Primitive, Unary, Variadic

_declared: dict[str, Op] = {}


def primitive(name: str, forward: Formula, *derivatives: Formula, symbol: str = "") -> Op:
    """Declare an operation by its formula and one derivative for each operand.

        acosh = primitive("acosh", math.acosh, lambda x: 1 / sqrt(x * x - 1))

    Every formula takes all the operands. `forward` may be any function of floats. Write the
    derivatives with this library's functions, so that they can be differentiated and printed too.
    """
    if not isinstance(name, str) or not name:
        raise TypeError("the first argument of primitive is the operation's name")
    if not derivatives or not all(map(callable, (forward, *derivatives))):
        raise TypeError(f"{name} needs a forward function, then a derivative function per operand")
    _declared[name] = Primitive(name, symbol or name, forward, *derivatives, pole=lambda *_: True)
    return _declared[name]


def _pickle_by_name(op: Op) -> tuple[Formula, tuple[str, bool]]:
    """A formula cannot be pickled, so a pickle holds only the operation's name."""
    built_in = not isinstance(op, Primitive)
    if not built_in and _declared[op.name] is not op:
        raise pickle.PicklingError(f"the primitive {op.name} has been declared anew since this use")
    return find_row, (op.name, built_in)


def find_row(name: str, built_in: bool) -> Op:
    """The operation that a pickle names. Pickles name this function too, so its name must stay."""
    if built_in:
        return TABLE[name]
    if name not in _declared:
        raise pickle.UnpicklingError(f"declare the primitive {name} before loading this graph")
    return _declared[name]


for kind in Op, Unary, Binary, Variadic, Logical, Primitive:
    copyreg.pickle(kind, _pickle_by_name)
