"""A whole backpropagation as a teacher would write it on the board."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import islice

from autograd.inspection.account import Account, distinct
from autograd.inspection.factors import FLAT, MOST_REASONS, Factors, symbolic
from autograd.inspection.questions import when_computed
from autograd.inspection.views import Edge, View
from autograd.notation import printing
from autograd.notation.equations import Block, block
from autograd.notation.printing import Printed, faithful, numeral, product_of, sum_of
from autograd.value import Value


class AnswerKey:
    """A worksheet asks for just what this works out."""

    def __init__(self, account: Account, shown: Container[Value] | None = None) -> None:
        self.account, view = account, View(shown or account.steps, account.gradient)
        self.factors = Factors(account, view)
        self.steps = [node for node in account.nodes if node in view.shown]
        self.uses: dict[Value, list[Edge]] = defaultdict(list)
        for edge in (edge for node in self.steps for edge in view.merged_edges(node)):
            self.uses[edge.source].append(edge)
        inner, rows = [node for node in self.steps if node.operation], account.names.row
        first_in_a_row = min((node.serial for node in rows if node.operation), default=0)

        def place(node: Value) -> tuple[int, int]:
            """What comes of all rows is first, then each row on its own, then what feeds them."""
            return rows.get(node, -1 if node.serial > first_in_a_row else len(rows)), -node.serial

        self.backward = sorted(inner[:-1], key=place)
        self.weights = [x for x in self.steps[:-1] if x is account.asked or not x.is_constant]
        self.weights = [x for x in self.weights if not x.operation]
        self._gradients = {node: self._gradient_of(node) for node in self.backward + self.weights}
        edges = [edge for node in self._gradients for edge in self.uses[node]]
        # An arrow into the output is its tail's gradient, unless there is another way too.
        edges = [x for x in edges if x.target is not account.output or self.uses[x.source][1:]]
        self.arrows = sorted(edges, key=lambda edge: place(edge.target))
        # A softmax's other outputs and a cross-entropy's targets are no nodes of the graph.
        forms = (form for equation in self._gradients.values() for form in equation)
        mentioned = {x: None for form in forms for x in form.mentions}
        extra = [x for x in mentioned if isinstance(x, Value) and x not in account.gradient]
        extra.sort(key=lambda x: [(len(part), part) for part in account.names.of[x]])
        self.given = [x for x in self.steps + extra if not x.operation]
        self.forward = sorted(inner + [x for x in extra if x.operation], key=when_computed)

    def names(self) -> dict[str, list[str]]:
        """What it answers, section by section."""
        account = self.account
        return {
            "forward": [account.title(node).text for node in self.forward],
            "its_locals": [self.factors.symbol(edge).text for edge in self.arrows],
            "backward": [account.gradient_name(node).text for node in self.backward],
            "weights": [account.gradient_name(node).text for node in self.weights],
        }

    def blocks(self) -> list[Block]:
        account, start = self.account, [self.account.gradient_name(self.account.output), numeral(1)]
        sections: dict[str, Iterable[list[Printed]]] = {
            "given": map(account.equation, self.given),
            "forward": map(account.equation, self.forward),
            "its_locals": map(self.factors.opened, self.arrows),
            "backward": [start, *map(self._gradients.__getitem__, self.backward)],
            "weights": map(self._gradients.__getitem__, self.weights),
        }
        return [block(account.say(key), equations) for key, equations in sections.items()]

    def notes(self) -> list[str]:
        """Where a gradient vanishes, and how to read the shares."""
        edges = [edge for node in self.steps if node.operation for edge in self.uses[node]]
        reasons = filter(None, (self.factors.why_small(x) for x in edges if abs(x.factor) < FLAT))
        is_batch = bool(self.account.names.row)
        key = "braces" if self.account.rows_are_samples() else "braces_of_uses"
        return [*islice(dict.fromkeys(reasons), MOST_REASONS), *[self.account.say(key)] * is_batch]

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


def _labelled_sum(shares: dict[str, float]) -> Printed:
    terms = []
    for name, number in shares.items():
        x, label = numeral(number).within(printing.PRODUCT), printing.words(name)
        latex = rf"\underbrace{{{x.latex}}}_{{{label.latex}}}"
        terms.append(replace(x, text=f"{x.text} {{{label.text}}}", latex=latex))
    return sum_of(terms)
