"""One gradient, written out as a sum over paths."""

from collections.abc import Callable, Iterable

from autograd.core.graph import descendants
from autograd.inspection.account import Account, distinct
from autograd.inspection.factors import MOST_FACTORS, MOST_REASONS, TINY, Factors
from autograd.inspection.paths import Path, largest_paths
from autograd.inspection.views import Edge, direct_edges, labelled_view
from autograd.notation import printing
from autograd.notation.equations import Block, Line, block, equation
from autograd.notation.printing import Printed, digits, faithful, numeral, product_of, sum_of
from autograd.value import Value

MOST_OPENED, MOST_DEFINITIONS, MOST_SHARES = 24, 24, 16


class OneGradient:
    def __init__(self, account: Account, x: Value, max_paths: int) -> None:
        y, between = account.output, descendants({x.serial}, account.nodes)
        view = labelled_view(between, also={y, x})
        shown = [node for node in between if node in view.shown]
        self.account, self.x, self.factors = account, x, Factors(account, view)
        self.gradient = account.gradient.get(x, 0.0)
        self.paths, self.path_count = largest_paths(shown, view.merged_edges, y, x, max_paths)
        listed = sum(path.product for path in self.paths)
        is_settled = self.path_count == len(self.paths) or listed == self.gradient
        is_settled |= any(path.product == 0 for path in self.paths)  # The others are no larger.
        self.remainder = 0.0 if is_settled else self.gradient - listed
        self._between = [node for node in between if node in account.steps]
        self._in_order = sorted(self.paths, key=self._place)
        self._edges = list(dict.fromkeys(e for path in self._in_order for e in _written(path)))

    def blocks(self) -> list[Block]:
        account, x = self.account, self.x
        opened = [self.factors.opened(edge) for edge in self._edges[:MOST_OPENED]]
        if self.path_count == 1 and len(opened) == 1:  # Then the one factor is the whole answer.
            goal = equation(mentioned := opened.pop())
        else:
            goal, mentioned = self._chain_rule(), []
        for score in [z for z in self._between if z.operation or z is x][-MOST_OPENED:]:
            if error := account.error_form(score):
                forms = distinct([*error, numeral(account.gradient[score])])
                opened.append([account.gradient_name(score), *forms])
        defined = definitions(account, mentioned + [f for forms in opened for f in forms[1:]])
        uses = (e for user in dict.fromkeys(account.users[x]) for e in direct_edges(user, {x}))
        shares = list(account.shares(x, uses).items())
        if rest := dict(sorted(shares, key=lambda share: -abs(share[1]))[MOST_SHARES:]):
            shares = [share for share in shares if share[0] not in rest]
            shares.append((account.say("others"), sum(rest.values())))
        lines = [Line(printing.words(name), ":", numeral(n)) for name, n in shares]
        by_sample = Block(account.say("shares" if account.rows_are_samples() else "uses"), lines)
        return [Block("", goal), by_sample, block("", opened), block("", defined)]

    def _place(self, path: Path) -> int:
        """Paths are written row by row."""
        rows = self.account.names.row
        return next((rows[node] for node in path.nodes if node in rows), len(rows))

    def _chain_rule(self) -> list[Line]:
        goal, result = self.account.gradient_name(self.x), numeral(self.gradient)
        if not self._edges:
            return equation([goal, result])
        unlisted = self.path_count - len(self.paths)

        def over_paths(write: Callable[[Path], Printed], rest: Callable[[], Printed]) -> Printed:
            terms = [*map(write, self._in_order), *([rest()] if unlisted else [])]
            return sum_of(terms, len(terms))

        def rest() -> Printed:
            return numeral(self.remainder)

        symbols = over_paths(
            lambda path: self._product(path, self.factors.symbol),
            lambda: printing.words(self.account.say("smaller_paths", unlisted)),
        )
        numbers = faithful(
            lambda: over_paths(lambda p: self._product(p, lambda e: numeral(e.factor)), rest),
            self.gradient,
        )
        products = faithful(lambda: over_paths(lambda p: numeral(p.product), rest), self.gradient)
        if products is not None:
            products.summands = ()
        return equation([goal, *distinct([symbols, numbers, products, result])], stacked=True)

    def _product(self, path: Path, write: Callable[[Edge], Printed]) -> Printed:
        terms = list(map(write, _written(path)))
        if hidden := len(path.edges) - len(terms):
            terms.insert(len(terms) // 2, printing.words(self.account.say("more_factors", hidden)))
        return product_of(terms)

    def notes(self) -> list[str]:
        account, x = self.account, self.x
        if not self.paths:
            y = account.name(account.output).text
            return [
                account.say("unconnected", y=y, x=account.name(x).text),
                *account.standing_notes(),
            ]
        is_direct = any(self.factors.symbol(e).text.startswith("(") for e in self._edges)
        notes = (
            self._reasons()
            + account.notes(set(self._between))
            + [account.say("direct_note")] * is_direct
        )
        return notes + account.accumulation_notes([] if x.operation else [x])

    def _reasons(self) -> list[str]:
        """Why the gradient vanishes, if it does."""
        largest, say = self.paths[0], self.account.say
        if not largest.edges:
            return []
        if abs(self.gradient) < TINY * abs(largest.product):
            return [say("paths_cancel")]
        by_size = sorted(largest.edges, key=lambda edge: abs(edge.factor))
        if reasons := list(filter(None, map(self.factors.why_small, by_size[:MOST_FACTORS]))):
            return list(dict.fromkeys(reasons))[:MOST_REASONS]
        if abs(largest.product) >= TINY:
            return []
        smallest = f"{self.factors.symbol(by_size[0]).text} = {digits(by_size[0].factor)}"
        return [say("shrinks", sum(abs(edge.factor) < 1 for edge in by_size), smallest=smallest)]


def definitions(account: Account, forms: Iterable[Printed]) -> list[list[Printed]]:
    """An equation for each name in `forms` that is no label of the user's."""
    found: dict[object, list[Printed]] = {}
    pending = [node for form in forms for node in form.mentions]
    for node in pending:
        assert isinstance(node, Value)
        if node not in found and not account.original(node).label and node is not account.output:
            full = account.equation(node)
            is_opened = node.operation and len(found) < MOST_DEFINITIONS
            found[node] = distinct([full[0], full[1] if is_opened else None, full[-1]])
            pending += full[1].mentions if is_opened else ()
    return list(found.values())


def _written(path: Path) -> tuple[Edge, ...]:
    """The factors that get written out: of a long path, only the two ends."""
    half = MOST_FACTORS // 2
    return path.edges if len(path.edges) <= MOST_FACTORS else path.edges[:half] + path.edges[-half:]
