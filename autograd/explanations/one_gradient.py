"""One gradient, written out as a sum over paths."""

from collections.abc import Callable, Iterable

from autograd.explanations.stored import notes_on_stored_grads
from autograd.graphs.nodes import descendants
from autograd.inspection.account import Account
from autograd.inspection.cross_entropy import error_forms
from autograd.inspection.factors import MOST_FACTORS, TINY, Factors, factor_numeral
from autograd.inspection.paths import Path, largest_paths
from autograd.inspection.views import Edge, direct_edges, labelled_view
from autograd.notation.equations import Block, Line, block, equation
from autograd.notation.printing import (
    Printed,
    digits,
    distinct,
    faithful,
    numeral,
    product_of,
    sum_of,
    words,
)
from autograd.value import Value

MOST_OPENED = 24
MOST_DEFINITIONS = 24
MOST_SHARES = 16


class OneGradient:
    """The working for ∂output/∂x. `remainder` is what the paths beyond `max_paths` add to it."""

    def __init__(self, account: Account, x: Value, max_paths: int) -> None:
        self.account = account
        self.x = x
        self.gradient = account.gradient.get(x, 0.0)
        between = descendants({x.serial}, account.nodes)
        view = labelled_view(between, also={account.output, x})
        self.factors = Factors(account, view)
        shown = [node for node in between if node in view.shown]
        self.paths, self.path_count = largest_paths(
            shown, view.merged_edges, account.output, x, max_paths
        )
        self._unlisted = self.path_count - len(self.paths)
        products = [path.product for path in self.paths]
        self.remainder = 0.0
        # If a listed path is 0, then so is every path that is not listed.
        if self._unlisted and all(products) and sum(products) != self.gradient:
            self.remainder = self.gradient - sum(products)
        self._steps = [node for node in between if node in account.steps]
        self._by_row = sorted(self.paths, key=self._row_of)
        self._edges = list(dict.fromkeys(edge for path in self._by_row for edge in _ends(path)))

    def _row_of(self, path: Path) -> int:
        """The row of the batch that a path runs through. A path through none is sorted last."""
        rows = self.account.names.row
        return next((rows[node] for node in path.nodes if node in rows), len(rows))

    def blocks(self) -> list[Block]:
        """The chain rule, each sample's share, each factor opened, and the names they use."""
        account = self.account
        opened = [self.factors.opened(edge) for edge in self._edges[:MOST_OPENED]]
        if self.path_count == 1 and len(opened) == 1:  # The one factor is the whole answer.
            forms = opened.pop()
            goal = equation(forms)
        else:
            forms = []
            goal = self._chain_rule()
        for score in [z for z in self._steps if z.operation or z is self.x][-MOST_OPENED:]:
            if error := error_forms(account, score):
                sides = distinct([*error, numeral(account.gradient[score])])
                opened.append([account.gradient_name(score), *sides])
        forms += [form for sides in opened for form in sides]
        return [
            Block("", goal),
            self._shares(),
            block("", opened),
            block("", _definitions(account, forms)),
        ]

    def _shares(self) -> Block:
        """What each sample adds to the gradient. The smallest of many shares are added up."""
        account = self.account
        users = dict.fromkeys(account.users[self.x])
        shares = account.shares(edge for user in users for edge in direct_edges(user, {self.x}))
        smallest = sorted(shares, key=lambda name: -abs(shares[name]))[MOST_SHARES:]
        rest = [shares.pop(name) for name in smallest]
        lines = [Line(words(name), ":", numeral(share)) for name, share in shares.items()]
        if rest:
            lines.append(Line(words(account.say("others")), ":", numeral(sum(rest))))
        return Block(account.say("shares" if account.rows_are_samples() else "uses"), lines)

    def _chain_rule(self) -> list[Line]:
        """The sum over paths: in symbols, in numbers, with one number a path, and as a total."""
        goal = self.account.gradient_name(self.x)
        result = numeral(self.gradient)
        if not self._edges:
            return equation([goal, result])

        def over_paths(write: Callable[[Path], Printed], rest: Printed) -> Printed:
            terms = list(map(write, self._by_row))
            if self._unlisted:
                terms.append(rest)
            return sum_of(terms, len(terms))

        def in_numbers(write: Callable[[Path], Printed]) -> Printed | None:
            return faithful(lambda: over_paths(write, numeral(self.remainder)), self.gradient)

        smaller_paths = words(self.account.say("smaller_paths", self._unlisted))
        symbols = over_paths(lambda path: self._product(path, self.factors.symbol), smaller_paths)
        numbers = in_numbers(lambda path: self._product(path, factor_numeral))
        products = in_numbers(lambda path: numeral(path.product))
        if products is not None:
            products.summands = ()  # These terms are short, and stay on one line.
        return equation([goal, *distinct([symbols, numbers, products, result])], stacked=True)

    def _product(self, path: Path, write: Callable[[Edge], Printed]) -> Printed:
        terms = list(map(write, _ends(path)))
        if hidden := len(path.edges) - len(terms):
            terms.insert(len(terms) // 2, words(self.account.say("more_factors", hidden)))
        return product_of(terms)

    def notes(self) -> list[str]:
        account = self.account
        if not self.paths:
            y = account.name(account.output).text
            x = account.name(self.x).text
            return [account.say("unconnected", y=y, x=x), *account.standing_notes()]
        notes = self._reasons() + account.notes(set(self._steps))
        if any(self.factors.symbol(edge).text.startswith("(") for edge in self._edges):
            notes.append(account.say("direct_note"))
        if not self.x.operation:
            notes += notes_on_stored_grads(account, [self.x])
        return notes

    def _reasons(self) -> list[str]:
        """Why the gradient vanishes, if it does."""
        largest = self.paths[0]
        if abs(self.gradient) < TINY * abs(largest.product):
            return [self.account.say("paths_cancel")]
        by_size = sorted(largest.edges, key=lambda edge: abs(edge.factor))
        reasons = self.factors.reasons(by_size[:MOST_FACTORS])
        if reasons or abs(largest.product) >= TINY:
            return reasons
        shrinking = [edge for edge in by_size if abs(edge.factor) < 1]
        smallest = f"{self.factors.symbol(by_size[0]).text} = {digits(by_size[0].factor)}"
        return [self.account.say("shrinks", len(shrinking), smallest=smallest)]


def _definitions(account: Account, forms: Iterable[Printed]) -> Iterable[list[Printed]]:
    """An equation for each name in `forms` that is no label of the user's."""
    found: dict[Value, list[Printed]] = {}
    to_define = [node for form in forms for node in form.mentions]
    for node in to_define:  # The list grows as we go.
        if node in found or account.original(node).label or node is account.output:
            continue
        sides = account.equation(node)
        formula = None
        if node.operation and len(found) < MOST_DEFINITIONS:
            formula = sides[1]
            to_define += formula.mentions
        found[node] = distinct([sides[0], formula, sides[-1]])
    return found.values()


def _ends(path: Path) -> tuple[Edge, ...]:
    """The factors that get written out: all of a short path, and the two ends of a long one."""
    if len(path.edges) <= MOST_FACTORS:
        return path.edges
    half = MOST_FACTORS // 2
    return path.edges[:half] + path.edges[-half:]
