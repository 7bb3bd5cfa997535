"""Opening a factor of the chain rule into the table's formulas."""

from collections.abc import Callable, Sequence
from functools import cache
from math import isnan

from autograd import table
from autograd.core import internal
from autograd.core.op import Op
from autograd.core.probabilities import softmax
from autograd.inspection.account import Account, distinct
from autograd.inspection.naming import SUMS
from autograd.inspection.paths import Path, largest_paths
from autograd.inspection.views import Edge, View, direct_edges
from autograd.notation import printing
from autograd.notation.printing import Printed, digits, faithful, numeral, product_of, sum_of
from autograd.value import Value

MOST_ROUTES, MOST_FACTORS, MOST_REASONS = 8, 12, 3
LONGEST_FORM = 160  # A longer way of writing a factor would not help anyone, and is left out.
FLAT, TINY = 0.01, 1e-4


class Factors:
    """A factor is an edge of `view`. Inside it run one or more routes of single operations."""

    def __init__(self, account: Account, view: View) -> None:
        self.account, self.view = account, view
        self.routes, self.symbol = cache(self._routes), cache(self._symbol)

    def _symbol(self, edge: Edge) -> Printed:
        return self.account.factor_name(edge, self.view)

    def formula(self, factor: Edge, numeric: bool = False) -> Printed:
        """Such as h·(1 − h) × x, or the same with numbers."""
        return self._over_routes(factor, lambda edge: self.account.local(edge, numeric))

    def opened(self, factor: Edge) -> list[Printed]:
        """Equal expressions: its symbol, its formula, that with numbers put in, and its value."""
        number = factor.factor
        numeric = faithful(lambda: self.formula(factor, True), number)
        if numeric is None or len(numeric.text) > LONGEST_FORM / 2:
            numeric = faithful(lambda: self._over_routes(factor, _as_number), number)
        forms = [symbolic(lambda: self.formula(factor), number), numeric]
        short = [form for form in forms if form is not None and len(form.text) <= LONGEST_FORM]
        return [self.symbol(factor), *distinct([*short, numeral(number)])]

    def why_small(self, factor: Edge) -> str | None:
        """The operation that makes this factor vanish, if there is one."""
        say, name = self.account.say, self.symbol(factor).text
        route = self.routes(factor.target, factor.source)[0][0]
        if abs(factor.factor) < TINY * abs(route.product):
            return say("terms_cancel", factor=name)

        def is_flat(edge: Edge) -> bool:
            """Among many classes every slope is small, with no saturation."""
            node = edge.target
            is_even = node.op == "softmax" and _is_unsaturated(node)
            return f"flat_{node.op}" in say.messages and abs(edge.factor) < FLAT and not is_even

        if not (causes := [edge for edge in route.edges if edge.factor == 0 or is_flat(edge)]):
            return None
        edge = min(causes, key=lambda edge: abs(edge.factor))
        if is_flat(edge) and (error := self.account.error_form(edge.source)):
            gradient = self.account.gradient_name(edge.source)
            if error[0] is not None and abs(gradient.number or 0) > 100 * abs(edge.factor):
                worked = f"{gradient.text} = {error[0].text} = {digits(gradient.number or 0)}"
                return say("loss_cancels", what=say(f"flat_{edge.target.op}"), equation=worked)
        if is_flat(edge):
            what, at = say(f"flat_{edge.target.op}"), digits(edge.source.data)
            cause = say("passes_through", what=what, at=at, slope=digits(edge.factor))
        else:
            local = self.account.local(edge).text
            cause = say("times_zero") if local == "0" else say("zero_factor", name=local)
        return say("nearly_vanishes" if factor.factor else "vanishes", factor=name, cause=cause)

    def _routes(self, target: Value, source: Value) -> tuple[list[Path], float]:
        inside = [n for n in self.view.region(target) if n is target or n not in self.view.shown]
        relevant = {source, *inside}
        routes, count = largest_paths(
            inside, lambda n: direct_edges(n, relevant), target, source, MOST_ROUTES
        )
        return routes, count

    def _over_routes(self, factor: Edge, write: Callable[[Edge], Printed]) -> Printed:
        routes, count = self.routes(factor.target, factor.source)
        as_written = sorted(routes, key=lambda route: [edge.operand for edge in route.edges])
        terms = [_product(route.edges, write) for route in as_written]
        if count > len(routes):
            terms.append(printing.words(self.account.say("more_terms", count - len(routes))))
        return sum_of(terms)


def symbolic(write: Callable[[], Printed], number: float) -> Printed | None:
    """A formula in names holds where rounding hides that, but not where it has no value at all."""
    form = faithful(write, number)
    form = write() if form is None else form
    return None if isnan(form.number or 0) and not isnan(number) else form


def _product(edges: Sequence[Edge], write: Callable[[Edge], Printed]) -> Printed:
    """The factors along a route, with those that are always 1 or −1 reduced to a sign."""
    signs = [edge for edge in edges if _is_a_sign(edge)]
    rest = [edge for edge in edges if not _is_a_sign(edge)]
    if len(rest) > MOST_FACTORS:
        return product_of(printing.abridged([*map(write, rest[:3]), *map(write, rest[-2:])], 4))
    terms = list(map(write, rest))
    if sum(edge.factor < 0 for edge in signs) % 2:
        first = terms[0] if terms else numeral(1)
        is_numeral = first.text == digits(first.number or 0)
        terms[:1] = [
            numeral(-(first.number or 0)) if is_numeral else printing.written(table.neg, [first])
        ]
    return product_of(terms or [numeral(1)])


def _is_unsaturated(probability: Value) -> bool:
    outputs = softmax(list(probability.numbers))
    return max(outputs) < 1 - FLAT and probability.data > FLAT / len(outputs)


def _is_a_sign(edge: Edge) -> bool:
    return is_a_sign(edge.target.operation, len(edge.target.operands), edge.operand)


def is_a_sign(op: Op | None, count: int, operand: int | None) -> bool:
    is_bias = op is table.dot and count % 2 == 1 and operand == count - 1
    return is_bias or op in (*SUMS, internal.gap, table.neg, internal.identity)


def _as_number(edge: Edge) -> Printed:
    return numeral(edge.factor)
