"""Opening a factor of the chain rule into the table's formulas."""

from functools import cache

from autograd import table
from autograd.inspection import printing
from autograd.inspection.paths import Path, how_many, largest_paths
from autograd.inspection.printing import Printed, applied, as_printed, digits, joined, numeral
from autograd.inspection.snapshot import Snapshot, operation_of
from autograd.inspection.views import Edge, View, direct_edges
from autograd.op import Variadic
from autograd.value import Value

MOST_ROUTES, MOST_FACTORS = 5, 12
LONGEST_FORM = 100  # A longer way of writing a factor would not help anyone, and is left out.
LONGEST_INLINE = 12  # A longer operand gets a name and a line of its own.
FLAT, TINY = 0.01, 1e-4


class Factors:
    """A factor is an edge of `view`. Inside it run one or more routes of single operations."""

    def __init__(self, snapshot: Snapshot, view: View) -> None:
        self.snapshot, self.view = snapshot, view
        self.definitions: list[list[Printed]] = []
        self.routes = cache(self._routes)

    def symbol(self, edge: Edge) -> Printed:
        return printing.partial(self.snapshot.name(edge.target), self.snapshot.name(edge.source))

    def opened(self, factor: Edge) -> list[Printed]:
        """Equal expressions: ∂h/∂w, σ′(z) × x, σ(z)·σ(−z) × x, their numbers and the result."""
        routes, count = self.routes(factor.target, factor.source)
        forms = [joined("+", terms) for terms in zip(*map(self._route_forms, routes))]
        if count > len(routes):
            rest = printing.words(f"({how_many(count - len(routes), 'more term')})")
            left = numeral(factor.factor - sum(route.product for route in routes))
            forms = [joined("+", pair) for pair in zip(forms, [rest, rest, left])]
        forms = [form for form in forms if len(form.text) <= LONGEST_FORM]
        forms = [self.symbol(factor), *forms, numeral(factor.factor)]
        return list({form.text: form for form in forms}.values())

    def why_small(self, factor: Edge) -> str | None:
        """The operation that makes this factor vanish, if there is one."""
        route = self.routes(factor.target, factor.source)[0][0]
        if abs(factor.factor) < TINY * abs(route.product):
            return f"{self.symbol(factor).text} vanishes because its terms cancel each other."
        causes = [
            edge
            for edge in route.edges
            if edge.factor == 0 or (operation_of(edge.target).when_flat and abs(edge.factor) < FLAT)
        ]
        if not causes:
            return None
        edge = min(causes, key=lambda edge: abs(edge.factor))
        op, local = operation_of(edge.target), self._local_forms(edge)[0].text
        verb = "vanishes" if factor.factor == 0 else "nearly vanishes"
        if op.when_flat:
            at = ", ".join(map(digits, edge.target.numbers))
            cause = (
                f"it passes through {op.when_flat}, whose slope at {at} is {digits(edge.factor)}"
            )
        else:
            cause = f"its factor {local} is 0" if local != "0" else "it is multiplied by 0"
        return f"{self.symbol(factor).text} {verb}: {cause}."

    def _routes(self, target: Value, source: Value) -> tuple[list[Path], float]:
        inside = [n for n in self.view.region(target) if n is target or n not in self.view.shown]
        relevant = {source, *inside}
        return largest_paths(
            inside, lambda n: direct_edges(n, relevant), target, source, MOST_ROUTES
        )

    def _route_forms(self, route: Path) -> list[Printed]:
        edges = [edge for edge in route.edges if not _is_always_one(edge)] or [route.edges[0]]
        if len(edges) > MOST_FACTORS:
            edges = edges[: MOST_FACTORS // 2 + 1] + edges[-(MOST_FACTORS // 2) :]
        briefs, formulas = zip(*map(self._local_forms, edges))
        bracket = printing.PRODUCT if len(edges) > 1 else 0
        symbols = [[term.within(bracket) for term in terms] for terms in (briefs, formulas)]
        numbers = [numeral(edge.factor) for edge in edges]
        return [
            joined("×", printing.abridged(terms, MOST_FACTORS)) for terms in (*symbols, numbers)
        ]

    def _local_forms(self, edge: Edge) -> tuple[Printed, Printed]:
        """A local derivative in short, such as σ′(z), and as the table's formula."""
        op, i = operation_of(edge.target), edge.operand or 0
        operands, numbers = edge.target.operands, edge.target.numbers
        if op is table.logsumexp:  # Its formula is arranged for accuracy, not for reading.
            whole = self._term(edge.target, self.snapshot.number[edge.target])
            score = as_printed(self._term(operands[i], numbers[i]))
            return applied("softmax", [score]), table.probability(score, whole)
        if isinstance(op, Variadic):
            positions = range(len(operands))  # These derivatives are 1.0, or another operand.
            j = op.derivatives[0](positions)[i]
            formula = self._term(operands[j], numbers[j]) if isinstance(j, int) else j
        else:
            terms = list(map(self._term, operands, numbers))
            brief = applied(
                op.symbol + ("′" if len(terms) == 1 else f"′{i + 1}"), list(map(as_printed, terms))
            )
            try:
                formula = op.derivatives[i](*terms)
            except (TypeError, ValueError, ArithmeticError, AttributeError):
                return brief, brief  # A user's formula that works on floats alone
            if len(terms) == 1 and op is not table.neg:
                return brief, as_printed(formula)
        return as_printed(formula), as_printed(formula)

    def _term(self, node: Value | None, number: float) -> Printed | float:
        snapshot = self.snapshot
        if node is None or (node.operation is None and not snapshot.has_name(node)):
            return number
        if not snapshot.has_name(node):
            formula = snapshot.formula(node)
            if len(formula.text) <= LONGEST_INLINE:
                return formula
            self.definitions.append([snapshot.name(node, "z"), formula, numeral(number)])
        return snapshot.name(node)


def _is_always_one(edge: Edge) -> bool:
    op, count = operation_of(edge.target), len(edge.target.operands)
    is_bias = op is table.dot and count % 2 == 1 and edge.operand == count - 1
    return (
        is_bias
        or op in (table.total, table.refined)
        or (None not in op.fixed_slopes and edge.factor == 1)
    )
