"""A whole backpropagation as a teacher would write it on the board, and the update after it."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from autograd import table
from autograd.core.algebra import Algebra
from autograd.core.probabilities import Softmax
from autograd.inspection import printing
from autograd.inspection.account import Account, distinct
from autograd.inspection.equations import Block, block, equation
from autograd.inspection.factors import FLAT, MOST_REASONS, Factors, symbolic
from autograd.inspection.printing import Printed, digits, faithful, numeral, product_of, sum_of
from autograd.inspection.views import Edge, View
from autograd.value import Value

A = TypeVar("A", bound=Algebra)


class AnswerKey:
    def __init__(self, account: Account) -> None:
        self.account, view = account, View(account.steps, account.gradient)
        self.factors = Factors(account, view)
        self.steps = [node for node in account.nodes if node in account.steps]
        self.uses: dict[Value, list[Edge]] = defaultdict(list)
        for edge in (edge for node in self.steps for edge in view.merged_edges(node)):
            self.uses[edge.source].append(edge)

    def blocks(self) -> list[Block]:
        account, inner = self.account, [node for node in self.steps if node.operation]
        rows = account.names.row
        first_in_a_row = min((node.serial for node in rows if node.operation), default=0)

        def place(node: Value) -> tuple[int, int]:
            """What comes of all rows is first, then each row on its own, then what feeds them."""
            return rows.get(node, -1 if node.serial > first_in_a_row else len(rows)), -node.serial

        by_row = sorted(inner[:-1], key=place)
        back = [self._gradient_of(node) for node in by_row]
        weights = [self._gradient_of(w) for w in account.weights if w is not account.output]
        # A softmax's other outputs and a cross-entropy's targets are no nodes of the graph.
        mentioned = {x: None for forms in back + weights for form in forms for x in form.mentions}
        extra = [x for x in mentioned if isinstance(x, Value) and x not in account.gradient]
        extra.sort(key=lambda x: [(len(part), part) for part in account.names.of[x]])
        given = [account.equation(x) for x in self.steps + extra if not x.operation]
        forward = sorted(inner + [x for x in extra if x.operation], key=_when_computed)
        sections = {
            "given": given,
            "forward": list(map(account.equation, forward)),
            "backward": [[account.gradient_name(account.output), numeral(1)], *back],
            "weights": weights,
        }
        return [block(account.say(key), equations) for key, equations in sections.items()]

    def notes(self) -> list[str]:
        """Where a gradient vanishes, and how to read the shares."""
        edges = [edge for node in self.steps if node.operation for edge in self.uses[node]]
        reasons = filter(None, (self.factors.why_small(x) for x in edges if abs(x.factor) < FLAT))
        is_batch = bool(self.account.names.row)
        return [*islice(reasons, MOST_REASONS), *[self.account.say("braces")] * is_batch]

    def _gradient_of(self, node: Value) -> list[Printed]:
        account, edges = self.account, self.uses[node]
        number, shares = account.gradient[node], account.shares(node, edges)

        def term(edge: Edge, numeric: bool) -> Printed:
            """What one use of the node passes back: its gradient × the local derivative."""
            if edge.target is account.output:
                return self.factors.formula(edge, numeric)
            local, user = self.factors.formula(edge), edge.target
            first = numeral(account.gradient[user]) if numeric else account.gradient_name(user)
            second = numeral(edge.factor) if numeric else local
            return first if local.text == "1" else product_of([first, second])

        def over_uses(numeric: bool) -> Printed:
            return sum_of([term(edge, numeric) for edge in edges])

        forms = [symbolic(lambda: over_uses(False), number)]
        forms.append(faithful(lambda: over_uses(True), number))
        if shares:
            forms.append(faithful(lambda: _labelled_sum(shares), number))
        if error := account.error_form(node):
            forms[1:] = error
        return [account.gradient_name(node), *distinct([*forms, numeral(number)])]


def descend(weight: A, gradient: A, rate: A) -> A:
    return weight - rate * gradient


def updates(account: Account, weights: list[Value], lr: float) -> tuple[Block, dict[Value, float]]:
    """One step of gradient descent on `weights`, and what each of them becomes."""
    lines, results = [], {}
    for weight in weights:
        rate = replace(printing.words("η"), number=lr)
        rule = descend(account.name(weight), account.gradient_name(weight), rate)
        assert rule.number is not None
        results[weight] = new = rule.number
        precision = enough_digits(weight.data, new)
        old, gradient = numeral(weight.data, precision), account.gradient.get(weight, 0.0)
        worked = faithful(partial(_less_product, old, lr, gradient), new)
        forms = [rule, worked, numeral(new, precision)]
        lines += equation([account.title(weight), *distinct(forms)], sign="←")
    return Block(account.say("update", rate=digits(lr)), lines), results


def _less_product(first: Printed, a: float, b: float) -> Printed:
    return printing.written(table.sub, [first, product_of([numeral(a), numeral(b)])])


def enough_digits(before: float, after: float) -> int:
    """So many that the change shows."""
    return next((n for n in range(4, 13) if digits(before, n - 1) != digits(after, n - 1)), 4)


def _labelled_sum(shares: dict[str, float]) -> Printed:
    terms = []
    for name, number in shares.items():
        x, label = numeral(number).within(printing.PRODUCT), printing.words(name)
        latex = rf"\underbrace{{{x.latex}}}_{{{label.latex}}}"
        terms.append(replace(x, text=f"{x.text} {{{label.text}}}", latex=latex))
    return sum_of(terms)


def _when_computed(node: Value) -> tuple[int, int]:
    """A softmax's outputs come together, right after its scores."""
    if isinstance(node.operation, Softmax):
        return max(x.serial for x in node.operands if x is not None), 1 + node.operation.k
    return node.serial, 0
