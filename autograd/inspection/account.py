"""The account of a graph: each node's name, number, gradient and formula.

Text, pictures and pages are all made from an account, so they agree with each other.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from functools import cached_property
from math import isnan

from autograd import table
from autograd.graphs.nodes import all_gradients
from autograd.graphs.probabilities import Softmax
from autograd.inspection.batches import SCALINGS
from autograd.inspection.naming import SUMS, Name, Names
from autograd.inspection.textbook import Textbook
from autograd.inspection.views import Edge, View, users_of
from autograd.nonfinite import nan_origin, partners
from autograd.notation import printing
from autograd.notation.language import Catalogue, Language
from autograd.notation.printing import ATOM, Printed, distinct, faithful, numeral
from autograd.value import Value

# An unnamed node is written out where it is used, up to these numbers of symbols.
LONGEST_INLINE = 7
LONGEST_INLINE_SUM = 60
DEEPEST_FORMULA = 4


class Account:
    """The account of the graph behind `y`. Its nodes are the `Textbook`'s, not always the user's.

    In the methods, `numeric` writes numbers in place of names, and `named` holds the nodes that a
    formula calls by name, which by default are the `steps`.
    """

    def __init__(
        self,
        y: Value,
        x: Value | None,
        samples: Iterable[object] | None,
        language: Language,
        labels: Iterable[tuple[str, Value]] = (),
    ) -> None:
        """`x` is the node that is asked about, if any. `labels` renames some of the leaves."""
        self.say = Catalogue(language)
        self.textbook = Textbook(y, x, {leaf.serial: label for label, leaf in labels})
        self.original = self.textbook.original_of
        self.nodes = self.textbook.nodes
        self.output = self.nodes[-1]
        self.names = Names(self.nodes, samples)
        self.has_samples = samples is not None
        self.asked = None if x is None else self._copy_of_asked(x)
        gradients, self.causes = all_gradients(self.nodes, [] if x is None else [x.serial])
        self.gradient = dict(zip(self.nodes, gradients.values()))

    def _copy_of_asked(self, x: Value) -> Value:
        """A node from another graph gets a name that is not taken in this one."""
        copy = self.textbook.copy_of(x)
        if not isinstance(copy, Value) or copy not in self.names.of:
            copy = Value(x.data)
            self.names.of[copy] = Name(self.names.unused(x.label or "x"))
        return copy

    # ---- Kinds of node

    @property
    def weights(self) -> list[Value]:
        return [node for node in self.nodes if not node.operation and not node.is_constant]

    @property
    def scores(self) -> set[Value]:
        """The named inputs of softmaxes. Without them, every weight seems to feed every output."""
        return self.names.meaningful & {x for p in self.names.softmaxes for x in p.operands}

    def siblings(self) -> list[Value]:
        """The outputs of softmaxes that are no part of the graph, since nothing uses them."""
        names = self.names
        outputs = (names.sibling(p, k) for p in names.softmaxes for k in range(len(p.operands)))
        return [p for p in outputs if p not in self.gradient]

    @cached_property
    def users(self) -> dict[Value | None, list[Value]]:
        return users_of(self.nodes)

    @cached_property
    def steps(self) -> set[Value]:
        """The nodes that formulas call by name. The others are written out where they are used."""
        steps = {self.output, *self.names.meaningful}
        size: dict[Value | None, int] = {}  # The symbols that each node takes to write out
        for node in self.nodes:
            if node in steps:
                continue
            users = self.users[node]
            symbols = 1 + sum(size.get(x, 1) for x in node.operands)
            is_summed = node.operation in SUMS and all(map(_is_linear, users))
            longest = LONGEST_INLINE_SUM if is_summed else LONGEST_INLINE
            if node.op in (None, "softmax") or len(users) > 1 or symbols > longest:
                steps.add(node)
            else:
                size[node] = symbols
        return steps

    def nan_origin(self) -> Value | None:
        """Where the NaN began that reached the output, or else a gradient, or else anywhere."""
        if isnan(self.output.data):
            return nan_origin(self.nodes)
        if self.causes:
            return self.causes[min(self.causes)][0]
        return next((node for node in self.nodes if isnan(node.data)), None)

    # ---- Names

    def title(self, node: Value) -> Printed:
        """The node's name where it stands alone."""
        return replace(printing.name(*self.names.of[node]), number=node.data, mentions=(node,))

    def name(self, node: Value) -> Printed:
        """The node's name inside a formula, where a label such as a+b needs brackets."""
        return self.title(node).within(ATOM)

    def gradient_name(self, node: Value) -> Printed:
        return printing.partial(
            self.title(self.output), self.title(node), self.gradient.get(node, 0)
        )

    def factor_name(self, edge: Edge, view: View) -> Printed:
        """∂target/∂source, marked as direct if the source also acts through another shown node."""
        symbol = printing.partial(self.title(edge.target), self.title(edge.source))
        node = edge.source
        while node is not edge.target and len(self.users[node]) == 1:
            node = self.users[node][0]  # Where the way never forks, there is no need to search.
        if node is edge.target or not _has_detour(edge, view):
            return symbol
        whole = symbol.within(ATOM)
        mark = printing.words(self.say("direct"))
        return Printed(f"{whole.text}_{mark.text}", f"{whole.latex}_{{{mark.latex}}}")

    # ---- Formulas

    def atom(self, node: Value, numeric: bool) -> Printed:
        """The node's number or its name."""
        return numeral(node.data) if numeric else self.name(node)

    def term(
        self, node: Value, numeric: bool, named: Container[Value] | None = None, depth: int = 0
    ) -> Printed:
        """The node as a part of a formula: an atom if it is named, or else its own formula."""
        is_step = (named is None or depth > DEEPEST_FORMULA) and node in self.steps
        if is_step or not node.operation or node in (named or ()):
            return self.atom(node, numeric)
        return self.formula(node, numeric, named, depth)

    def formula(
        self, node: Value, numeric: bool, named: Container[Value] | None = None, depth: int = 0
    ) -> Printed:
        """How an inner node is computed from the named ones."""
        op = node.operation
        assert op
        terms = self._terms(node, numeric, named, depth + 1)
        if isinstance(op, Softmax):
            return printing.softmax_form(terms[op.k], terms)
        return printing.written(op, terms)

    def _terms(
        self, node: Value, numeric: bool, named: Container[Value] | None = None, depth: int = 0
    ) -> list[Printed]:
        """A term for each operand. Those that a long sum leaves out are not worked out."""
        count = len(node.operands)
        own_score = node.operation.k if isinstance(node.operation, Softmax) else 0
        terms = [printing.words("…")] * count
        for i, (x, number) in enumerate(zip(node.operands, node.numbers)):
            # A dot product's weights end, and its inputs begin, in the middle.
            is_near_an_end = min(i, abs(i - count // 2), count - i) <= 3
            if count <= 30 or i == own_score or is_near_an_end:
                terms[i] = numeral(number) if x is None else self.term(x, numeric, named, depth)
        return terms

    def local(self, edge: Edge, numeric: bool = False) -> Printed:
        """The local derivative along a single operation, as a textbook writes it."""
        _, node, factor, i = edge
        op = node.operation
        assert op and i is not None
        if isinstance(op, Softmax):
            other = None if i == op.k else self.atom(self.names.sibling(node, i), numeric)
            return printing.softmax_slope(self.term(node, numeric), other)
        if op in (table.dot, table.total):  # Each derivative is 1.0, or another operand.
            j = partners(op, len(node.operands))[i]
            partner = None if j is None else node.operands[j]
            return numeral(factor) if partner is None else self.term(partner, numeric)
        terms: list[Printed | float] = list(self._terms(node, numeric))
        if op is table.power and node.operands[1] is None:
            terms[1] = node.numbers[1]  # With a plain exponent, n − 1 gets worked out.
        return printing.local_form(op, i, terms, self.term(node, numeric))

    def equation(self, node: Value, named: Container[Value] | None = None) -> list[Printed]:
        """The node's name, its formula, that formula with numbers put in, and its value."""
        if not node.operation:
            return [self.title(node), numeral(node.data)]
        symbolic = faithful(lambda: self.formula(node, False, named), node.data)
        if symbolic is None:
            symbolic = self.formula(node, False, named)
        numeric = faithful(lambda: self.formula(node, True, named), node.data)
        return [self.title(node), *distinct([symbolic, numeric, numeral(node.data)])]

    # ---- Shares of a gradient

    def share(self, edge: Edge) -> float:
        """What `edge` adds to its source's gradient. Unless that is NaN, 0 × inf counted as 0."""
        share = self.gradient[edge.target] * edge.factor
        if isnan(share) and not isnan(self.gradient[edge.source]):
            return 0.0
        return share

    def shares(self, uses: Iterable[Edge]) -> dict[str, float]:
        """What each sample adds to a gradient through these edges, if several samples do."""
        by_row: dict[int, float] = defaultdict(float)
        for edge in uses:
            by_row[self.names.row.get(edge.target, len(self.names.samples))] += self.share(edge)
        if len(by_row) < 2:
            return {}
        names = [*self.names.samples, self.say("others")]
        return {names[row]: by_row[row] for row in sorted(by_row)}

    def rows_are_samples(self) -> bool:
        """Whether the rows are samples, rather than other uses of one layer, as in a convolution.

        Samples meet only in sums.
        """
        in_a_row = self.names.row.keys()
        joins = (x for x in self.nodes if x not in in_a_row and not in_a_row.isdisjoint(x.operands))
        return self.has_samples or all(x.operation in SUMS for x in joins)

    # ---- Notes for the reader

    def standing_notes(self) -> list[str]:
        """The notes that hold whatever the numbers are."""
        notes = []
        changed = [x for x in self.nodes if x.serial in self.textbook.changed]
        if changed:
            key = "changed" if len(changed) > 1 else "changed_alone"
            notes.append(self.say(key, len(changed) - 1, name=self.name(changed[0]).text))
        if self.names.has_numbered:
            notes.append(self.say("numbered"))
        return notes

    def notes(self, among: Container[Value] | None = None) -> list[str]:
        """The standing notes, and one on the first probability `among` these that rounds to 1."""
        notes = self.standing_notes()
        for x in self.nodes:
            if x.op in ("sigmoid", "softmax") and x.data == 1 and (among is None or x in among):
                return [*notes, self.say("rounds_to_one", name=self.name(x).text)]
        return notes

    def classes(self) -> list[tuple[Printed, str]]:
        """Which class each probability under a log stands for, since names count from 1."""
        class_of = {
            p.label: k
            for p, k in self.names.probabilities.items()
            if any(user.op == "log" for user in self.users[p])
        }
        return [(printing.name(p), self.say("class_of", k)) for p, k in class_of.items()][:3]


def _has_detour(edge: Edge, view: View) -> bool:
    """Whether the edge's source also reaches its target through another shown node."""
    source = edge.source
    to_visit = [x.source for x in view.edges(edge.target) if x.source.serial > source.serial]
    seen = set(to_visit)
    for node in to_visit:  # The list grows as we go.
        for x in node.operands:
            if x is source:
                return True
            if x is not None and x in view.relevant and x.serial > source.serial and x not in seen:
                seen.add(x)
                to_visit.append(x)
    return False


def _is_linear(node: Value) -> bool:
    """Whether the node only adds or scales, so that its derivatives mention no operand."""
    is_scaling = node.operation in SCALINGS and node.operands[-1] is None
    return node.operation in SUMS or is_scaling or node.operation is table.neg
