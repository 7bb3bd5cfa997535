"""`mark_engine`: the smallest expression on which a learner's own Value class goes wrong."""

import gc
import re
from collections.abc import Callable
from math import isclose
from typing import NamedTuple, TypeVar

from autograd.marking.checks import (
    ORDER_CHECKS,
    RARER_OPERATIONS,
    USUAL_OPERATIONS,
    Check,
    checks_for,
    leaf_names,
)
from autograd.marking.mark import mark
from autograd.marking.report import Marks
from autograd.notation.language import Catalogue, Language
from autograd.notation.printing import digits
from autograd.pictures.draw import draw
from autograd.pictures.picture import Picture
from autograd.value import Value

NodeT = TypeVar("NodeT")
Point = dict[str, float]  # A number for each leaf

POINTS = [
    {"a": 0.7, "b": -1.3, "c": 1.9},
    {"a": -0.4, "b": 2.2, "c": -0.6},
    {"a": 1.5, "b": 1.5, "c": 1.5},
]
TRIES = 20  # An engine may keep operands in a set, so a wrong order of nodes can be right by luck.
TOLERANCE = 1e-5


class Failure(NamedTuple):
    expression: str
    point: Point
    fault: str
    details: dict[str, str]
    """What fills the blanks in the message for this fault."""
    grads: dict[str, float]
    """The gradients that the learner's class gave, if it got that far."""


def mark_engine(cls: type, *, language: Language = "en") -> Marks:
    """Try a micrograd-style class on ever larger expressions, with the operations that it has."""
    say = Catalogue(language)
    if not isinstance(cls, type):
        raise TypeError(f"mark_engine takes a class, such as Value itself; got {cls!r}")
    missing = [name for name in ("__add__", "__mul__", "backward") if not hasattr(cls, name)]
    if missing:
        raise TypeError(f"{cls.__name__} needs {' and '.join(missing)} before it can be marked")
    operations = [
        operation
        for operation, method in (USUAL_OPERATIONS | RARER_OPERATIONS).items()
        if hasattr(cls, method) and _takes_operands(cls, operation)
    ]

    failures: list[Failure] = []
    marks = Marks(say, lambda: _draw(failures, language), _earning=["right"])
    for check in checks_for(operations):
        expression = check.expression
        failure = _try(cls, check)
        if failure is None:
            marks.verdicts[expression] = "right"
            marks._lines[expression] = expression
        elif any(marks.verdicts[earlier] != "right" for earlier in check.rests_on):
            marks.verdicts[expression] = "follows"
            marks._lines[expression] = f"{expression}: {say('engine_follows')}"
        else:
            failures.append(failure)
            marks.verdicts[expression] = "wrong"
            marks.slips[expression], marks._lines[expression] = _explain(cls, check, failure, say)
    untried = [operation for operation in USUAL_OPERATIONS if operation not in operations]
    if untried:
        marks._footnote = say("engine_untried", what=", ".join(untried))
    return marks


# ---- Running the learner's class


def _run(cls: Callable[[float], NodeT], expression: str, point: Point) -> dict[str, NodeT]:
    """Build an expression from instances of `cls`. Return its nodes by name, with y the result."""
    nodes = {name: cls(point[name]) for name in leaf_names(expression)}
    *definitions, result = expression.split("; ")
    exec("; ".join([*definitions, f"y = {result}"]), {}, nodes)  # Never text from a user
    return nodes


def _takes_operands(cls: type, operation: str) -> bool:
    """A first engine may not take plain numbers as operands yet, other than as exponents."""
    if "**" in operation or not re.search(r"\d", operation):
        return True
    try:
        _run(cls, "a * 3", POINTS[0])
        _run(cls, "a + 2", POINTS[0])
    except Exception:
        return False
    return True


def _try(cls: type, check: Check) -> Failure | None:
    """Compare the learner's class with `Value` on one expression. Return the first difference."""
    expression = check.expression
    points = POINTS
    if check.symbol in ("log", "sqrt"):
        points = [point for point in POINTS if point["a"] > 0]
    graphs = []  # While earlier graphs are alive, each try gets new addresses, and so new hashes.
    for point in points * TRIES:
        right = _run(Value, expression, point)
        right["y"].backward()
        try:
            nodes = _run(cls, expression, point)
            values = {name: float(node.data) for name, node in nodes.items()}
            nodes["y"].backward()
            grads = {name: float(nodes[name].grad) for name in leaf_names(expression)}
        except Exception as error:
            return Failure(expression, point, "error", {"error": repr(error)}, {})
        graphs.append(nodes)

        difference = _difference(values, right, "data")
        if difference:
            return Failure(expression, point, "value", difference, {})
        difference = _difference(grads, right, "grad")
        if difference:
            fault = check.fault
            no_gradients = not any(grads.values())
            if fault == "derivative" and no_gradients and getattr(nodes["y"], "grad", 1) != 1:
                fault = "seed"  # backward() did not start by setting y.grad to 1.
            return Failure(expression, point, fault, difference, grads)
    return None


def _difference(
    numbers: dict[str, float], right: dict[str, Value], attribute: str
) -> dict[str, str] | None:
    """Details of the first of the `numbers` that differs from the `attribute` of its right node."""
    for name, number in numbers.items():
        truth = getattr(right[name], attribute)
        if not isclose(number, truth, rel_tol=TOLERANCE, abs_tol=1e-9):
            return {"name": f"{name}.{attribute}", "answer": digits(number), "truth": digits(truth)}
    return None


def _records_operands(cls: type, symbol: str) -> bool:
    """Whether the result of + or * holds both operands, other than inside a function."""
    nodes = _run(cls, f"a {symbol} b", POINTS[0])
    held = [nodes["y"]]
    for _ in range(4):  # This is deep enough for an attribute that holds a list of pairs.
        held += [part for part in gc.get_referents(*held) if not callable(part)]
    return {id(nodes["a"]), id(nodes["b"])} <= set(map(id, held))


# ---- Telling the learner


def _explain(cls: type, check: Check, failure: Failure, say: Catalogue) -> tuple[str, str]:
    """The kind of fault behind a failure, and the line that is printed about it."""
    fault = failure.fault
    symbol = check.symbol
    if fault in ("order", "upstream"):  # An operation that forgets its operands looks the same.
        for basic in "+", "*":
            if basic in check.expression and not _records_operands(cls, basic):
                fault = "unlinked"
                symbol = basic
                break
    leaves = [f"{name} = {failure.point[name]:g}" for name in leaf_names(check.expression)]
    sentences = [
        say("engine_at", expression=check.expression, point=", ".join(leaves)),
        say(f"engine_{fault}", 0, operation=symbol, **failure.details),
    ]
    if fault == "derivative":  # Add the first slip that explains one of the wrong gradients.
        sentences += list(_mark_grads(failure, say.language)._sentences.values())[:1]
    return fault, " ".join(sentences)


def _draw(failures: list[Failure], language: Language) -> Picture:
    """A picture of the first expression that failed, or if none did, of a typical one."""
    if not failures:
        return draw(_labelled_graph(ORDER_CHECKS[-1], POINTS[0]), language=language)
    first = failures[0]
    if first.grads:
        return _mark_grads(first, language).draw()
    return draw(_labelled_graph(first.expression, first.point), language=language)


def _mark_grads(failure: Failure, language: Language) -> Marks:
    """Mark the gradients that the learner's class gave, as if they were answers on a worksheet."""
    y = _labelled_graph(failure.expression, failure.point)
    answers = {f"∂y/∂{name}": grad for name, grad in failure.grads.items()}
    return mark(y, answers, tolerance=TOLERANCE, language=language)


def _labelled_graph(expression: str, point: Point) -> Value:
    nodes = _run(Value, expression, point)
    for name, node in nodes.items():
        node.named(name)
    return nodes["y"]
