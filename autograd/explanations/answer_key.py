"""A whole backpropagation as a teacher would write it on the board."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace

from autograd.inspection.account import Account
from autograd.inspection.cross_entropy import error_forms
from autograd.inspection.factors import FLAT, Factors, symbolic
from autograd.inspection.questions import when_computed
from autograd.inspection.views import Edge, View
from autograd.notation import printing
from autograd.notation.equations import Block, block
from autograd.notation.printing import Printed, distinct, faithful, numeral, product_of, sum_of
from autograd.value import Value


class AnswerKey:
    """The working for the `shown` nodes. A worksheet asks for just what this works out.

    Its sections are `given` (the leaves), `forward` (the inner nodes), `arrows` (the local
    derivatives), `backward` (the inner nodes' gradients) and `weights` (the leaves' gradients).
    """

    def __init__(self, account: Account, shown: Container[Value] | None = None) -> None:
        self.account = account
        view = View(shown or account.steps, account.gradient)
        self.factors = Factors(account, view)
        self.steps = [node for node in account.nodes if node in view.shown]
        self.uses: dict[Value, list[Edge]] = defaultdict(list)
        """The edges that lead out of each node."""
        for node in self.steps:
            for edge in view.merged_edges(node):
                self.uses[edge.source].append(edge)
        inner = [node for node in self.steps if node.operation]
        rows = account.names.row
        first_in_a_row = min((node.serial for node in rows if node.operation), default=0)

        def place(node: Value) -> tuple[int, int]:
            """Going back, what joins the rows comes first, then each row, then what feeds them."""
            outside_the_rows = -1 if node.serial > first_in_a_row else len(rows)
            return rows.get(node, outside_the_rows), -node.serial

        self.backward = sorted(inner[:-1], key=place)
        self.weights = [
            x
            for x in self.steps[:-1]
            if not x.operation and (x is account.asked or not x.is_constant)
        ]
        self._gradients = {node: self._gradient_of(node) for node in self.backward + self.weights}
        self.arrows = [
            edge
            for node in self._gradients
            for edge in self.uses[node]
            # If a node's only arrow leads into the output, that arrow is the node's gradient.
            if edge.target is not account.output or len(self.uses[node]) > 1
        ]
        self.arrows.sort(key=lambda edge: place(edge.target))
        extra = self._mentioned_outside_the_graph()
        self.given = [x for x in self.steps + extra if not x.operation]
        self.forward = sorted((x for x in inner + extra if x.operation), key=when_computed)

    def _mentioned_outside_the_graph(self) -> list[Value]:
        """A softmax's unused outputs and a cross-entropy's targets, where formulas name them."""
        forms = (form for equation in self._gradients.values() for form in equation)
        extra = dict.fromkeys(
            x for form in forms for x in form.mentions if x not in self.account.gradient
        )
        # Sorting by length first puts p2 before p10.
        return sorted(extra, key=lambda x: [(len(part), part) for part in self.account.names.of[x]])

    def names(self) -> dict[str, list[str]]:
        """The names of the quantities that it works out, section by section."""
        account = self.account
        return {
            "forward": [account.title(node).text for node in self.forward],
            "its_locals": [self.factors.symbol(edge).text for edge in self.arrows],
            "backward": [account.gradient_name(node).text for node in self.backward],
            "weights": [account.gradient_name(node).text for node in self.weights],
        }

    def blocks(self) -> list[Block]:
        account = self.account
        start = [account.gradient_name(account.output), numeral(1)]
        sections: dict[str, Iterable[list[Printed]]] = {
            "given": map(account.equation, self.given),
            "forward": map(account.equation, self.forward),
            "its_locals": map(self.factors.opened, self.arrows),
            "backward": [start, *(self._gradients[node] for node in self.backward)],
            "weights": [self._gradients[node] for node in self.weights],
        }
        return [block(account.say(key), equations) for key, equations in sections.items()]

    def notes(self) -> list[str]:
        """Where a gradient vanishes, and how to read the samples' shares."""
        account = self.account
        edges = (edge for node in self.steps if node.operation for edge in self.uses[node])
        notes = self.factors.reasons(edge for edge in edges if abs(edge.factor) < FLAT)
        if account.names.row:
            notes.append(account.say("braces" if account.rows_are_samples() else "braces_of_uses"))
        return notes

    def _gradient_of(self, node: Value) -> list[Printed]:
        """The equation for the node's gradient, as a sum over its uses."""
        account = self.account
        uses = self.uses[node]
        number = account.gradient[node]

        def over_uses(numeric: bool) -> Printed:
            return sum_of([self._passed_back(edge, numeric) for edge in uses])

        forms = [symbolic(lambda: over_uses(False), number)]
        if error := error_forms(account, node):
            forms += error
        else:
            forms.append(faithful(lambda: over_uses(True), number))
            if shares := account.shares(uses):
                forms.append(faithful(lambda: _labelled_sum(shares), number))
        return [account.gradient_name(node), *distinct([*forms, numeral(number)])]

    def _passed_back(self, edge: Edge, numeric: bool) -> Printed:
        """What one use of a node passes back: the user's gradient × the local derivative."""
        account = self.account
        if edge.target is account.output:
            return self.factors.formula(edge, numeric)
        local = self.factors.formula(edge)
        if numeric:
            terms = [numeral(account.gradient[edge.target]), numeral(edge.factor)]
        else:
            terms = [account.gradient_name(edge.target), local]
        return terms[0] if local.text == "1" else product_of(terms)


def _labelled_sum(shares: dict[str, float]) -> Printed:
    """A sum in which each term carries the name of its sample."""
    terms = []
    for name, number in shares.items():
        term = numeral(number).within(printing.PRODUCT)
        label = printing.words(name)
        latex = rf"\underbrace{{{term.latex}}}_{{{label.latex}}}"
        terms.append(replace(term, text=f"{term.text} {{{label.text}}}", latex=latex))
    return sum_of(terms)
