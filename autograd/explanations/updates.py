"""One step of an optimizer, worked out on paper by running its rule on printed symbols."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, Protocol, TypeVar

from autograd import table
from autograd.inspection.account import Account
from autograd.notation import printing
from autograd.notation.equations import Block, Line, equation
from autograd.notation.printing import (
    Printed,
    as_printed,
    digits,
    distinct,
    faithful,
    numeral,
    words,
)
from autograd.op import TABLE
from autograd.symbols.algebra import Algebra
from autograd.symbols.recording import Operand, Recording, recorded
from autograd.value import Value

A = TypeVar("A", bound=Algebra)


class Optimizer(Protocol):
    """What is needed of an `nn.Optimizer`, which this package cannot import."""

    params: list[Value]
    state_names: tuple[str, ...]
    setting_names: tuple[str, ...]
    steps: int
    lr: float
    weight_decay: float

    @property
    def state(self) -> Mapping[Value, Mapping[str, float]]:
        """The numbers that it remembers for each weight, by name."""

    def settings(self) -> Sequence[float]:
        """The numbers in the attributes `setting_names`."""

    def update(
        self, w: float, g: float, t: float, lr: float, decay: float, *rest: float
    ) -> Sequence[float]:
        """The new weight and its new state. `rest` is the old state and then the settings."""

    def step(self) -> None:
        """Apply `update` to every weight."""


def descend(weight: A, gradient: A, rate: A) -> A:
    return weight - rate * gradient


def descent(account: Account, weights: list[Value], lr: float) -> tuple[Block, dict[Value, float]]:
    """One step of gradient descent on `weights`, and what each of them becomes."""
    rule = recorded(lambda *given: [descend(*given)], 3)
    lines: list[Line] = []
    results = {}
    for weight in weights:
        working, results[weight] = _worked(account, weight, rule, [_named("η", lr)], [])
        lines += working
    return Block(account.say("update", rate=digits(lr)), lines), results


def step_of(
    optimizer: Optimizer, account: Account, weights: list[Value]
) -> tuple[Block, dict[Value, float]]:
    """The optimizer's next step, on those of `weights` that it holds. It is left as it is."""
    kind = type(optimizer).__name__
    settings = list(map(_named, setting_names(optimizer), optimizer.settings()))
    if "step" in vars(optimizer) or type(optimizer).step.__qualname__ != "Optimizer.step":
        raise ValueError(f"{kind} has a step() of its own, and only a rule can be worked out")
    trained = set(optimizer.params)
    weights = [weight for weight in weights if account.original(weight) in trained]
    if not weights:
        raise ValueError("the optimizer holds none of these weights: is it for another model?")
    # These arguments come after the weight and its gradient. A decay of 0 is left out of formulas.
    common = [
        _named("t", optimizer.steps + 1),
        _named("η", optimizer.lr),
        _named("weight_decay", optimizer.weight_decay) if optimizer.weight_decay else 0.0,
    ]
    try:
        rule = recorded(optimizer.update, 5 + len(optimizer.state_names) + len(settings))
    except printing.NEEDS_FLOATS as error:
        raise ValueError(f"the rule of {kind} cannot be written out: {error}") from None

    used = {x for _, operands in rule.steps for x in operands if isinstance(x, int)}
    shown = [x for i, x in enumerate(common, 2) if i in used and isinstance(x, Printed)]
    lines = [Line(x, "=", numeral(x.number or 0, 12)) for x in shown + settings]
    results = {}
    for weight in weights:
        held = optimizer.state.get(account.original(weight), {})
        tag = account.title(weight).text
        states = [_named(name, held.get(name, 0.0), tag) for name in optimizer.state_names]
        working, results[weight] = _worked(
            account, weight, rule, [*common, *states, *settings], states
        )
        lines += working
    return Block(account.say("step_of", name=kind), lines), results


def setting_names(optimizer: Optimizer) -> list[str]:
    """One name for each number in the optimizer's settings, so betas become beta1 and beta2."""
    names = []
    for name in optimizer.setting_names:
        setting = getattr(optimizer, name)
        if hasattr(setting, "__len__"):
            names += [f"{name.removesuffix('s')}{i + 1}" for i in range(len(setting))]
        else:
            names.append(name)
    return names


def enough_digits(before: float, after: float) -> int:
    """The number of digits with which a change from `before` to `after` shows."""
    return next((n for n in range(4, 13) if digits(before, n - 1) != digits(after, n - 1)), 4)


def _named(label: str, number: float, tag: str = "") -> Printed:
    return replace(printing.name(label, tag) if tag else words(label), number=float(number))


def _worked(
    account: Account,
    weight: Value,
    rule: Recording,
    arguments: Sequence[Printed | float],
    states: list[Printed],
) -> tuple[list[Line], float]:
    """An equation for each new state and then for the weight, which uses them; and the new weight.

    `arguments` are those that the rule takes after the weight and its gradient.
    """
    given = [account.name(weight), account.gradient_name(weight), *arguments]
    targets = [account.title(weight), *states]
    results = rule(*[getattr(x, "number", x) for x in given])
    named = {
        place: replace(target, number=result)
        for place, target, result in zip(rule.results, targets, results)
    }

    def in_numbers(place: Operand, precision: int) -> Printed:
        numerals = list(map(_numeral_for, given))
        if precision > 4:
            numerals[0] = numeral(weight.data, precision)
        others = {other: _numeral_for(x) for other, x in named.items()}
        return as_printed(formula(rule, numerals, others, place, True))

    lines = []
    for i in [*range(1, len(targets)), 0]:
        place = rule.results[i]
        precision = enough_digits(weight.data, results[0]) if i == 0 else 4
        forms = [
            as_printed(formula(rule, given, named, place, False)),
            faithful(partial(in_numbers, place, precision), results[i], precision),
            numeral(results[i], precision),
        ]
        lines += equation([targets[i], *distinct(forms)], sign="←")
    return lines, float(results[0])


def _numeral_for(term: Printed | float) -> Printed | float:
    return numeral(term.number or 0) if isinstance(term, Printed) else term


def formula(
    rule: Recording,
    given: Sequence[A | float],
    named: Mapping[Operand, A | float],
    place: Operand,
    is_numeric: bool,
) -> A | float:
    """The rule's result at `place`, in terms of the symbols `given` for the rule's arguments.

    The other results are not written out: `named` has a symbol for each of them, by its place.
    As everywhere in a Recording, an int is a place and a float is a plain number. The place 1
    equals the number 1.0, so operands are compared by their repr.
    """
    symbols = {x: symbol for x, symbol in named.items() if x != place}
    symbols.update(enumerate(given))

    def step_at(x: Operand) -> tuple[str, list[Operand]]:
        """The operation and the operands that `x` is written with. A symbol or number has none."""
        if not isinstance(x, int) or x in symbols:
            return "", []
        name, operands = rule.steps[x - rule.arguments]
        if name == "mul" and repr(operands[0]) == repr(operands[1]):
            return "pow", [operands[0], 2.0]
        if name == "pow" and repr(operands[1]) == "0.5":
            return "sqrt", operands[:1]
        return name, operands

    def term(x: Operand) -> Any:
        name, operands = step_at(x)
        if name == "mul":
            return product(operands)
        if name:
            return TABLE[name](*map(term, operands))
        return symbols[x] if isinstance(x, int) else x

    def product(pending: list[Operand]) -> Any:
        """A rule multiplies by 1/y, which is quicker. A reader gets a division at the end."""
        factors = []
        divisors = []
        while pending:
            x, *pending = pending
            name, operands = step_at(x)
            if name == "mul":
                pending = operands + pending
            elif name == "div" and repr(operands[0]) == "1.0":
                divisors.append(term(operands[1]))
            else:
                factors.append(term(x))
        plain_numbers = [x for x in factors if isinstance(x, float)]
        if 0 in plain_numbers:
            return 0.0  # A weight decay of 0 is left out.
        if is_numeric and factors and not plain_numbers:
            return reduce(table.div, divisors, printing.product_of(factors))
        return reduce(table.div, divisors, reduce(table.mul, factors, 1.0))

    return term(place)
