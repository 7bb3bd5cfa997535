"""One step of an optimizer, worked out on paper by running its rule on printed symbols."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, TypeVar

from autograd import table
from autograd.core.algebra import Algebra
from autograd.core.op import TABLE
from autograd.core.recording import Recording, recorded
from autograd.inspection.account import Account, distinct
from autograd.notation import printing
from autograd.notation.equations import Block, Line, equation
from autograd.notation.printing import Printed, digits, faithful, numeral, words
from autograd.value import Value

A = TypeVar("A", bound=Algebra)
Optimizer = Any  # One of nn's, which is built on this package
Results = tuple[Block, dict[Value, float]]


def descend(weight: A, gradient: A, rate: A) -> A:
    return weight - rate * gradient


def descent(account: Account, weights: list[Value], lr: float) -> Results:
    """One step of gradient descent on `weights`, and what each of them becomes."""
    rule, lines, results = recorded(lambda *given: [descend(*given)], 3), [], {}
    for weight in weights:
        names = [account.name(weight), account.gradient_name(weight), _named("η", lr)]
        own, results[weight] = _worked(rule, names, [account.title(weight)])
        lines += own
    return Block(account.say("update", rate=digits(lr)), lines), results


def step_of(optimizer: Optimizer, account: Account, weights: list[Value]) -> Results:
    """The optimizer's next step, on those of `weights` that it holds. It is left as it is."""
    kind = type(optimizer).__name__
    settings = list(map(_named, setting_names(optimizer), optimizer.settings()))
    if "step" in vars(optimizer) or type(optimizer).step.__qualname__ != "Optimizer.step":
        raise ValueError(f"{kind} has a step() of its own, and only a rule can be worked out")
    trained = set(optimizer.params)
    if not (weights := [weight for weight in weights if account.original(weight) in trained]):
        raise ValueError("the optimizer holds none of these weights: is it for another model?")
    common = [_named("t", optimizer.steps + 1), _named("η", optimizer.lr)]
    common.append(_named("weight_decay", optimizer.weight_decay))
    try:
        rule = recorded(optimizer.update, 5 + len(optimizer.state_names) + len(settings))
    except printing.NEEDS_FLOATS as error:
        raise ValueError(f"the rule of {kind} cannot be written out: {error}") from None

    used = {x for _, operands in rule.steps for x in operands if isinstance(x, int)}
    shown = [x for i, x in enumerate(common, 2) if i in used and (x.number or i < 4)] + settings
    lines = [Line(x, "=", numeral(x.number or 0, 12)) for x in shown]
    results = {}
    for weight in weights:
        held, tag = optimizer.state.get(account.original(weight), {}), account.title(weight).text
        states = [_named(name, held.get(name, 0.0), tag) for name in optimizer.state_names]
        decay = common[2] if optimizer.weight_decay else 0.0
        names = [account.name(weight), account.gradient_name(weight), *common[:2], decay]
        own, results[weight] = _worked(
            rule, [*names, *states, *settings], [account.title(weight), *states]
        )
        lines += own
    return Block(account.say("step_of", name=kind), lines), results


def setting_names(optimizer: Optimizer) -> list[str]:
    """One for each number in its settings, so betas become beta1 and beta2."""
    names = []
    for name in optimizer.setting_names:
        is_pair = hasattr(setting := getattr(optimizer, name), "__len__")
        names += (
            [f"{name.removesuffix('s')}{i + 1}" for i in range(len(setting))] if is_pair else [name]
        )
    return names


def _named(label: str, number: float, tag: str = "") -> Printed:
    return replace(printing.name(label, tag) if tag else words(label), number=float(number))


def _worked(rule: Recording, given: list[Any], targets: list[Printed]) -> tuple[list[Line], float]:
    """A line for each new state and then for the weight, which uses them. Also the new weight."""
    news = rule(*[getattr(x, "number", x) for x in given])
    named = {i: replace(x, number=new) for i, x, new in zip(rule.results, targets, news)}
    lines = []
    for i in *range(1, len(targets)), 0:
        precision = 4 if i else enough_digits(targets[0].number or 0, news[0])

        def in_numbers(i: int = i, precision: int = precision) -> Printed:
            def shown(x: Any, digits: int | None = None) -> Any:
                return numeral(x.number or 0, digits) if isinstance(x, Printed) else x

            old = shown(given[0], precision if precision > 4 else None)
            others = {place: shown(x) for place, x in named.items()}
            return _written(rule, [old, *map(shown, given[1:])], others, rule.results[i])

        worked = faithful(in_numbers, news[i], precision)
        forms = [_written(rule, given, named, rule.results[i]), worked, numeral(news[i], precision)]
        lines += equation([targets[i], *distinct(forms)], sign="←")
    return lines, float(news[0])


def _written(rule: Recording, given: Sequence[Any], named: dict[Any, Any], place: Any) -> Printed:
    return printing.as_printed(formula(rule, given, named, place, not given[0].mentions))


def formula(
    rule: Recording, given: Sequence[Any], named: dict[Any, Any], place: Any, is_numeric: bool
) -> Any:
    """One result in terms of the `given` symbols, in which the other results go by their names."""

    def parts_of(x: float) -> tuple[str, list[float]]:
        is_step = isinstance(x, int) and x >= rule.arguments and x not in named
        return rule.steps[int(x) - rule.arguments] if is_step else ("", [])

    def product(operands: list[float]) -> Any:
        """A rule multiplies by 1/y, which is quicker. A reader gets a division at the end."""
        pending, factors, divisors = list(operands), [], []
        while pending:
            name, parts = parts_of(x := pending.pop(0))
            if name == "mul" and repr(parts[0]) != repr(parts[1]):
                pending[:0] = parts
            elif name == "div" and repr(parts[0]) == "1.0":
                divisors.append(term(parts[1]))
            else:
                factors.append(term(x))
        if any(isinstance(x, float) and x == 0 for x in factors):
            return 0.0  # A weight decay of 0 is left out.
        is_plain = is_numeric and not any(isinstance(x, float) for x in factors) and factors
        whole = printing.product_of(factors) if is_plain else reduce(table.mul, factors, 1.0)
        return reduce(table.div, divisors, whole)

    def term(x: float, is_root: bool = False) -> Any:
        if not isinstance(x, int) or x < rule.arguments:
            return given[x] if isinstance(x, int) else x
        if x in named and not is_root:
            return named[x]
        name, operands = rule.steps[x - rule.arguments]
        if name == "mul":  # By repr, since the place 1 is not the number 1.0
            is_square = repr(operands[0]) == repr(operands[1])
            return term(operands[0]) ** 2 if is_square else product(operands)
        if name == "pow" and repr(operands[1]) == "0.5":
            return table.sqrt(term(operands[0]))
        return TABLE[name](*map(term, operands))

    return term(place, True)


def enough_digits(before: float, after: float) -> int:
    """So many that the change shows."""
    return next((n for n in range(4, 13) if digits(before, n - 1) != digits(after, n - 1)), 4)
