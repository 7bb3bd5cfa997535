"""Opening a factor of the chain rule into the table's formulas."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import isnan

from autograd import auxiliary, table
from autograd.graphs.probabilities import softmax
from autograd.inspection.account import Account
from autograd.inspection.cross_entropy import error_forms
from autograd.inspection.naming import SUMS
from autograd.inspection.paths import Path, largest_paths
from autograd.inspection.views import Edge, View, direct_edges
from autograd.notation import printing
from autograd.notation.printing import (
    Printed,
    digits,
    distinct,
    faithful,
    numeral,
    product_of,
    sum_of,
)
from autograd.op import Op
from autograd.value import Value

MOST_ROUTES = 8
MOST_FACTORS = 12
MOST_REASONS = 3
LONGEST_FORM = 160  # A longer way of writing a factor would not help anyone, and is left out.
FLAT = 0.01  # An activation whose slope is below this is saturated.
TINY = 1e-4  # A gradient this small has vanished, and so has a sum this much below its terms.


class Factors:
    """A factor is an edge of `view`. Inside it run one or more routes of single operations."""

    def __init__(self, account: Account, view: View) -> None:
        self.account = account
        self.view = view
        self.routes = cache(self._routes)
        self.symbol = cache(lambda edge: account.factor_name(edge, view))

    def formula(self, factor: Edge, numeric: bool = False) -> Printed:
        """The factor in local derivatives, such as h·(1 − h) × x, or the same with numbers."""
        return self._over_routes(factor, lambda edge: self.account.local(edge, numeric))

    def opened(self, factor: Edge) -> list[Printed]:
        """The factor's symbol, its formula, that formula with numbers put in, and its value."""
        number = factor.factor
        numeric = faithful(lambda: self.formula(factor, True), number)
        if numeric is None or len(numeric.text) > LONGEST_FORM / 2:
            numeric = faithful(lambda: self._over_routes(factor, factor_numeral), number)
        forms = [symbolic(lambda: self.formula(factor), number), numeric, numeral(number)]
        short = [form for form in distinct(forms) if len(form.text) <= LONGEST_FORM]
        return [self.symbol(factor), *short]

    def reasons(self, factors: Iterable[Edge]) -> list[str]:
        """The first few different reasons why these factors vanish."""
        reasons = filter(None, map(self._why_small, factors))
        return list(dict.fromkeys(reasons))[:MOST_REASONS]

    def _why_small(self, factor: Edge) -> str | None:
        """A sentence on the operation that makes this factor vanish, if there is one."""
        account = self.account
        say = account.say
        name = self.symbol(factor).text
        routes, _ = self.routes(factor.target, factor.source)
        if abs(factor.factor) < TINY * abs(routes[0].product):
            return say("terms_cancel", factor=name)
        causes = [edge for edge in routes[0].edges if edge.factor == 0 or self._is_flat(edge)]
        if not causes:
            return None

        edge = min(causes, key=lambda edge: abs(edge.factor))
        if self._is_flat(edge):
            what = say(f"flat_{edge.target.op}")
            score = edge.source
            error = error_forms(account, score)
            gradient = account.gradient[score]
            if error and abs(gradient) > 100 * abs(edge.factor):
                worked = (
                    f"{account.gradient_name(score).text} = {error[0].text} = {digits(gradient)}"
                )
                return say("loss_cancels", what=what, equation=worked)
            cause = say(
                "passes_through", what=what, at=digits(score.data), slope=digits(edge.factor)
            )
        else:
            local = account.local(edge).text
            cause = say("times_zero" if local == "0" else "zero_factor", name=local)
        return say("nearly_vanishes" if factor.factor else "vanishes", factor=name, cause=cause)

    def _is_flat(self, edge: Edge) -> bool:
        """Whether the edge leads into an activation that is saturated."""
        node = edge.target
        if node.op == "softmax":  # Among many classes every slope is small, with no saturation.
            outputs = softmax(list(node.numbers))
            if max(outputs) < 1 - FLAT and node.data > FLAT / len(outputs):
                return False
        return f"flat_{node.op}" in self.account.say.messages and abs(edge.factor) < FLAT

    def _routes(self, target: Value, source: Value) -> tuple[list[Path], float]:
        """The largest routes inside a factor, and how many routes there are in all."""
        inside = [x for x in self.view.region(target) if x is target or x not in self.view.shown]
        relevant = {source, *inside}
        return largest_paths(
            inside, lambda x: direct_edges(x, relevant), target, source, MOST_ROUTES
        )

    def _over_routes(self, factor: Edge, write: Callable[[Edge], Printed]) -> Printed:
        """The factor as a sum of products, in which `write` writes each single operation's edge."""
        routes, count = self.routes(factor.target, factor.source)
        in_order = sorted(routes, key=lambda route: [edge.operand for edge in route.edges])
        terms = [_product(route.edges, write) for route in in_order]
        if count > len(routes):
            terms.append(printing.words(self.account.say("more_terms", count - len(routes))))
        return sum_of(terms)


def symbolic(write: Callable[[], Printed], number: float) -> Printed | None:
    """Like `faithful`, for a formula in names, which is true even where rounding hides that.

    The result is None only if the formula has no value here, as with 0/0, while `number` has one.
    """
    form = faithful(write, number)
    if form is None:
        form = write()
    if isnan(form.number or 0) and not isnan(number):
        return None
    return form


def factor_numeral(edge: Edge) -> Printed:
    return numeral(edge.factor)


def is_a_sign(op: Op | None, count: int, operand: int | None) -> bool:
    """Whether the derivative of `op` by this one of its `count` operands is always 1 or −1."""
    is_bias = op is table.dot and count % 2 == 1 and operand == count - 1
    return is_bias or op in (*SUMS, auxiliary.gap, table.neg, auxiliary.identity)


def _product(edges: Sequence[Edge], write: Callable[[Edge], Printed]) -> Printed:
    """The factors along a route, with those that are always 1 or −1 reduced to one sign."""
    rest = []
    is_negative = False
    for edge in edges:
        if not is_a_sign(edge.target.operation, len(edge.target.operands), edge.operand):
            rest.append(edge)
        elif edge.factor < 0:
            is_negative = not is_negative
    if len(rest) > MOST_FACTORS:
        return product_of([*map(write, rest[:2]), printing.words("…"), *map(write, rest[-2:])])
    terms = list(map(write, rest)) or [numeral(1)]
    if is_negative:
        number = terms[0].number or 0
        is_numeral = terms[0].text == digits(number)
        terms[0] = numeral(-number) if is_numeral else -terms[0]
    return product_of(terms)
