"""`mark_engine`: the smallest expression on which a learner's own Value class goes wrong."""

import gc
import re
from collections.abc import Iterator
from math import isclose
from typing import Any, NamedTuple

from autograd.marking.mark import Marks, mark
from autograd.notation.language import Catalogue, Language
from autograd.notation.printing import digits
from autograd.pictures.draw import Picture, draw
from autograd.value import Value

# Each operation alone, and the method that a class needs for it
OPERATIONS = {"a + b": "__add__", "a * b": "__mul__"}
OPERATIONS |= {"a + 2": "__add__", "a * 3": "__mul__", "2 + a": "__radd__", "3 * a": "__rmul__"}
OPERATIONS |= {"-a": "__neg__", "a - b": "__sub__", "a - 2": "__sub__", "2 - a": "__rsub__"}
OPERATIONS |= {"a ** 2": "__pow__", "a ** 3": "__pow__", "a ** -1": "__pow__"}
OPERATIONS |= {"a / b": "__truediv__", "a / 2": "__truediv__", "2 / a": "__rtruediv__"}
METHODS = "relu", "tanh", "sigmoid", "exp", "log", "sqrt", "sin", "cos"
OPERATIONS |= {f"a.{name}()": name for name in METHODS}
# A node is used twice, by a short way and a long one. Whichever comes first, it must wait for both.
DIAMONDS = "h + h", "h + h * c", "h * c + h", "h + h * c * c", "h * c * c + h", "(h + c) * (h * c)"
POINTS = (
    {"a": 0.7, "b": -1.3, "c": 1.9},
    {"a": -0.4, "b": 2.2, "c": -0.6},
    dict.fromkeys("abc", 1.5),
)
TRIES = 20  # A set of operands has no fixed order, so a wrong walk can be lucky.


class Check(NamedTuple):
    expression: str
    fault: str
    """What a failure means, if all the checks that it rests on have passed."""
    operation: str
    rests_on: list[str]


class Failure(NamedTuple):
    fault: str
    point: dict[str, float]
    parts: dict[str, str]
    grads: dict[str, float]


def mark_engine(cls: type, *, language: Language = "en") -> Marks:
    """Try a micrograd-style class on ever larger expressions, with the operations that it has."""
    say = Catalogue(language)
    if not isinstance(cls, type):
        raise TypeError(f"mark_engine takes a class, such as Value itself; got {cls!r}")
    if missing := [name for name in ("__add__", "__mul__", "backward") if not hasattr(cls, name)]:
        raise TypeError(f"{cls.__name__} needs {' and '.join(missing)} before it can be marked")
    operations = [x for x, name in OPERATIONS.items() if hasattr(cls, name) and _takes(cls, x)]
    failures: dict[str, Failure] = {}
    marks = Marks({}, {}, {}, say, lambda _: _drawn(failures, language), _earning={"right"})
    for expression, fault, operation, rests_on in _checks(operations):
        failure = _failure(cls, expression, fault)
        is_excused = any(marks.verdicts.get(x, "right") != "right" for x in rests_on)
        verdict = "right" if failure is None else "follows" if is_excused else "wrong"
        marks.verdicts[expression], line = verdict, expression
        if failure and is_excused:
            line += ": " + say("engine_follows")
        elif failure:
            if failure.fault in ("order", "upstream") and (unlinked := _unlinked(cls, expression)):
                failure, operation = failure._replace(fault="unlinked"), unlinked
            failures[expression], marks.slips[expression] = failure, failure.fault
            point = (f"{x} = {n:g}" for x, n in failure.point.items() if x in _names(expression))
            line = say("engine_at", expression=expression, point=", ".join(point)) + " "
            line += say(f"engine_{failure.fault}", 0, operation=_symbol(operation), **failure.parts)
            line += _likely_slip(expression, failure, language)
        marks._lines[expression] = line
    if untried := [x for x in list(OPERATIONS)[:-4] if x not in operations]:
        marks._notes.append(say("engine_untried", what=", ".join(untried)))
    return marks


def _checks(operations: list[str]) -> Iterator[Check]:
    """First all about + and *, and the order. The other operations are often built from those."""
    basic = operations[:2]
    yield from (Check(x, "derivative", x, []) for x in basic)
    yield Check("a + a", "overwritten", "a + b", basic[:1])
    yield Check("a * a", "overwritten", "a * b", basic[1:])
    yield Check("a + b + c", "order", "", basic[:1])
    sound = [*basic, "a + a", "a * a", "a + b + c"]
    for check in *_in_use(basic[0]), *_in_use(basic[1]):
        yield check._replace(rests_on=sound)
        sound = [*sound, check.expression]
    # The first has two nodes with equal numbers, which a walk must not take for one.
    for expression in "a * c + b * c", *(f"h = a * b; {x}" for x in DIAMONDS):
        yield Check(expression, "order", "", sound)
        sound = [*sound, expression]
    for x in operations[2:]:
        earlier = [y for z in _built_from(x) for y in (z, *(c.expression for c in _uses(z)))]
        yield Check(x, "derivative", x, sound + earlier)
        yield from (check._replace(rests_on=[*sound, *earlier, x]) for check in _uses(x))


def _uses(operation: str) -> Iterator[Check]:
    """Also with a result as each operand, which the walk then has to reach."""
    yield from _in_use(operation)
    for name in _names(operation):
        inner = re.sub(rf"\b{name}\b", "h", operation)
        yield Check(f"h = {name} * c; {inner}", "unlinked", operation, [])


def _in_use(operation: str) -> Iterator[Check]:
    """With a gradient other than 1 from above, and with operands that have a gradient already."""
    yield Check(f"({operation}) * c", "upstream", operation, [])
    for name in _names(operation):
        yield Check(f"({operation}) + {name}", "overwritten", operation, [])


def _unlinked(cls: type, expression: str) -> str | None:
    """The + or * in it, if any, whose result holds an operand only inside a function."""
    for operation in [x for x in ("a + b", "a * b") if _symbol(x) in expression]:
        nodes = _run(cls, operation, POINTS[0])
        held = [nodes["y"]]
        for _ in range(4):  # Deep enough for a list of pairs in an attribute
            held += [x for x in gc.get_referents(*held) if not callable(x)]
        if not {id(nodes["a"]), id(nodes["b"])} <= set(map(id, held)):
            return operation
    return None


def _built_from(operation: str) -> list[str]:
    """The earlier operations that micrograd's way of writing this one would use."""
    sign, earlier = _symbol(operation), list(OPERATIONS)[: list(OPERATIONS).index(operation)]
    uses = {"-": ("+", "*", "-"), "/": ("*", "**", "/")}.get(sign, (sign,))
    return [x for x in earlier if _symbol(x) in uses]


def _symbol(operation: str) -> str:
    found = re.search(r"\w{3,}|[-+*/]+", operation)
    return found[0] if found else ""


def _names(expression: str) -> list[str]:
    return sorted(set(re.findall(r"\b[abc]\b", expression)))


def _run(cls: Any, expression: str, point: dict[str, float]) -> dict[str, Any]:
    """The expressions are this file's own."""
    nodes = {name: cls(point[name]) for name in _names(expression)}
    *first, last = expression.split("; ")
    exec("; ".join([*first, f"y = {last}"]), {}, nodes)
    return nodes


def _takes(cls: type, operation: str) -> bool:
    """A first engine may not take plain numbers yet, other than as exponents."""
    if "**" in operation or not re.search(r"\d", operation):
        return True
    try:
        _run(cls, "a * 3", POINTS[0]), _run(cls, "a + 2", POINTS[0])
    except Exception:
        return False
    return True


def _failure(cls: type, expression: str, fault: str) -> Failure | None:
    needs_positive, kept = "log" in expression or "sqrt" in expression, []
    for point in [x for x in POINTS if x["a"] > 0 or not needs_positive] * TRIES:
        right = _run(Value, expression, point)
        right["y"].backward()
        try:
            kept.append(own := _run(cls, expression, point))  # So that each try has new addresses
            numbers = {name: float(node.data) for name, node in own.items()}
            own["y"].backward()
            grads = {name: float(own[name].grad) for name in _names(expression)}
        except Exception as error:
            return Failure("error", point, {"error": repr(error)}, {})
        for name, number in numbers.items():
            if not isclose(number, right[name].data, rel_tol=1e-5, abs_tol=1e-9):
                return Failure("value", point, _both(f"{name}.data", number, right[name].data), {})
        for name, grad in grads.items():
            if not isclose(grad, right[name].grad, rel_tol=1e-5, abs_tol=1e-9):
                if (
                    fault == "derivative"
                    and getattr(own["y"], "grad", 1) != 1
                    and not any(grads.values())
                ):
                    fault = "seed"
                return Failure(fault, point, _both(f"{name}.grad", grad, right[name].grad), grads)
    return None


def _both(name: str, answer: float, truth: float) -> dict[str, str]:
    return {"name": name, "answer": digits(answer), "truth": digits(truth)}


def _marked(expression: str, failure: Failure, language: Language) -> Marks:
    nodes = {name: x.named(name) for name, x in _run(Value, expression, failure.point).items()}
    answers = {f"∂y/∂{name}": grad for name, grad in failure.grads.items()}
    return mark(nodes["y"], answers, tolerance=1e-5, language=language)


def _likely_slip(expression: str, failure: Failure, language: Language) -> str:
    if failure.fault != "derivative":
        return ""
    marks = _marked(expression, failure, language)
    return next((" " + sentence for sentence in marks._sentences.values()), "")


def _drawn(failures: dict[str, Failure], language: Language) -> Picture:
    """The first expression that failed, or if none did the last that was tried."""
    expression, failure = next(iter(failures.items()), (f"h = a * b; {DIAMONDS[-1]}", None))
    if failure and failure.grads:
        return _marked(expression, failure, language).draw()
    nodes = _run(Value, expression, failure.point if failure else POINTS[0])
    return draw([x.named(name) for name, x in nodes.items()][-1], language=language)
