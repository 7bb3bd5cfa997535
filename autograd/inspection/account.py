"""One named, numbered account of a graph, from which text, picture and page are all made."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from functools import cached_property
from math import isclose, isnan

from autograd import table
from autograd.core.graph import all_gradients
from autograd.core.nonfinite import nan_origin, partners
from autograd.core.probabilities import Softmax
from autograd.inspection.naming import SCALINGS, SUMS, Name, Names
from autograd.inspection.textbook import Textbook
from autograd.inspection.views import Edge, View
from autograd.notation import printing
from autograd.notation.language import Catalogue, Language
from autograd.notation.printing import ATOM, Printed, digits, faithful, numeral
from autograd.value import Constant, Value

# An unnamed node is written out where it is used, up to these numbers of symbols.
LONGEST_INLINE, LONGEST_INLINE_SUM = 7, 60
DEEPEST_FORMULA = 4
Named = Container[Value] | None  # The nodes that a formula calls by name
Samples = Iterable[object] | None
Labels = Iterable[tuple[str, Value]]


class Account:
    """Its nodes are those of the textbook's copy. `asked` is the copy of the node `x`."""

    def __init__(
        self, y: Value, x: Value | None, samples: Samples, language: Language, labels: Labels = ()
    ) -> None:
        """`labels` has other names for some of the leaves."""
        self.say = Catalogue(language)
        self.textbook = Textbook(y, x, {leaf.serial: label for label, leaf in labels})
        self.nodes, self.output = self.textbook.nodes, self.textbook.nodes[-1]
        self.original = self.textbook.original_of
        self.names, self.has_samples = Names(self.nodes, samples), samples is not None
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

    @property
    def weights(self) -> list[Value]:
        return [node for node in self.nodes if not node.operation and not node.is_constant]

    @property
    def scores(self) -> set[Value]:
        """A softmax's scores are shown, or every weight would seem to lead into every output."""
        firsts = ([*outputs.values()][0] for outputs in self.names.outputs.values())
        return self.names.meaningful.intersection(x for p in firsts for x in p.operands)

    def siblings(self) -> list[Value]:
        """The outputs of softmaxes that are no part of the graph, since nothing uses them."""
        firsts = [[*outputs.values()][0] for outputs in self.names.outputs.values()]
        outputs = (self.names.sibling(p, k) for p in firsts for k in range(len(p.operands)))
        return [p for p in outputs if p not in self.gradient]

    @cached_property
    def users(self) -> dict[Value | None, list[Value]]:
        found = defaultdict(list)
        for node in self.nodes:
            for operand in node.operands:
                found[operand].append(node)
        return found

    @cached_property
    def steps(self) -> set[Value]:
        """The nodes that formulas call by name. The others are written out where they are used."""
        steps, size = {self.output, *self.names.meaningful}, dict[Value, int]()
        for node in [node for node in self.nodes if node not in steps]:
            size[node] = 1 + sum(1 if x is None or x in steps else size[x] for x in node.operands)
            users = self.users[node]
            is_summed = node.operation in SUMS and all(map(_keeps_a_sum_short, users))
            longest = LONGEST_INLINE_SUM if is_summed else LONGEST_INLINE
            if node.op in (None, "softmax") or len(users) > 1 or size[node] > longest:
                steps.add(node)
        return steps

    def title(self, node: Value) -> Printed:
        """The node's name where it stands alone."""
        return replace(printing.name(*self.names.of[node]), number=node.data, mentions=(node,))

    def name(self, node: Value) -> Printed:
        return self.title(node).within(ATOM)

    def gradient_name(self, node: Value) -> Printed:
        return printing.partial(self.name(self.output), self.name(node), self.gradient.get(node, 0))

    def factor_name(self, edge: Edge, view: View) -> Printed:
        """∂target/∂source, marked as direct if the source also acts through another shown node."""
        node, symbol = edge.source, printing.partial(self.name(edge.target), self.name(edge.source))
        while node is not edge.target and len(self.users[node]) == 1:
            node = self.users[node][0]  # Where the way never forks, there is no need to search.
        if node is edge.target or not _has_detour(edge, view):
            return symbol
        whole, mark = symbol.within(ATOM), printing.words(self.say("direct"))
        return Printed(f"{whole.text}_{mark.text}", f"{whole.latex}_{{{mark.latex}}}")

    def formula(self, node: Value, numeric: bool, named: Named = None, depth: int = 0) -> Printed:
        """How an inner node is computed from `named` ones, by default the `steps`."""
        op, terms = node.operation, self._terms(node, numeric, named, depth + 1)
        assert op
        if isinstance(op, Softmax):
            return printing.softmax_form(terms[op.k], terms)
        return printing.written(op, terms)

    def term(self, node: Value, numeric: bool, named: Named = None, depth: int = 0) -> Printed:
        is_step_enough = named is None or depth > DEEPEST_FORMULA
        is_named = node in (named or ()) or (is_step_enough and node in self.steps)
        if node.operation and not is_named:
            return self.formula(node, numeric, named, depth)
        return self._atom(node, numeric)

    def _atom(self, node: Value, numeric: bool) -> Printed:
        return numeral(node.data) if numeric else self.name(node)

    def _terms(self, node: Value, numeric: bool, named: Named, depth: int) -> list[Printed]:
        """A term for each operand. Only the ends of a long list get printed, so skip the rest."""
        count = len(node.operands)
        own = node.operation.k if isinstance(node.operation, Softmax) else 0
        terms = [printing.words("…")] * count
        for i, (x, number) in enumerate(zip(node.operands, node.numbers)):
            if count <= 30 or i == own or min(i, abs(i - count // 2), count - i) <= 3:
                terms[i] = numeral(number) if x is None else self.term(x, numeric, named, depth)
        return terms

    def local(self, edge: Edge, numeric: bool = False) -> Printed:
        """The local derivative along a single operation, as a textbook writes it."""
        node, op, i = edge.target, edge.target.operation, edge.operand or 0
        assert op
        if isinstance(op, Softmax):
            other = None if i == op.k else self._atom(self.names.sibling(node, i), numeric)
            return printing.softmax_slope(self.term(node, numeric), other)
        if op in (table.dot, table.total):  # Each derivative is 1.0, or another operand.
            j = partners(op, len(node.operands))[i]
            x = None if j is None else node.operands[j]
            return numeral(edge.factor) if x is None else self.term(x, numeric)
        terms: list[Printed | float] = list(self._terms(node, numeric, None, 0))
        if op is table.power and node.operands[1] is None:
            terms[1] = node.numbers[1]  # So that n − 1 is worked out
        return printing.local_form(op, i, terms, self.term(node, numeric))

    def equation(self, node: Value, named: Named = None) -> list[Printed]:
        """The node's name, its formula, that with numbers put in, and its value."""
        if not node.operation:
            return [self.title(node), numeral(node.data)]
        symbolic = faithful(lambda: self.formula(node, False, named), node.data)
        numeric = faithful(lambda: self.formula(node, True, named), node.data)
        forms = [self.formula(node, False, named) if symbolic is None else symbolic, numeric]
        return [self.title(node), *distinct([*forms, numeral(node.data)])]

    def error_form(self, score: Value) -> list[Printed | None]:
        """o − y in names and in numbers, if a cross-entropy makes that the gradient of `score`."""
        outputs = self.users[score]
        if not outputs or (len(outputs) > 1 and outputs[0].op != "softmax"):
            return []
        o, op, label = outputs[0], outputs[0].operation, "y"
        if isinstance(op, Softmax):
            k = next(k for k, x in enumerate(o.operands) if x is score)
            o, label, classes = self.names.sibling(o, k), f"y{k + 1}", outputs
        elif op is table.sigmoid:
            classes = [o, *(x for x in self.users[o] if x.op == "sub" and x.numbers[0] == 1)]
        else:
            return []
        logs = {p: [x for x in self.users[p] if x.op == "log"] for p in classes}
        weights = {p: -sum(self.gradient[x] for x in logs[p]) for p in classes}
        if not (scale := sum(weights.values())) > 0:
            return []
        number = weights.get(o, 0.0) / scale
        # The user's own target, if it is a node, multiplies −log(o).
        products = [y for log in logs.get(o, ()) for x in self.users[log] for y in self.users[x]]
        own = (x for y in products for x in y.operands if x is not None and not x.operation)
        target = next((x for x in own if isclose(x.data, number)), Constant(number))
        self.names.of.setdefault(target, Name(self.names.unused(label), self.names.of[o].tag))

        def write(numeric: bool) -> Printed:
            return scale * (self._atom(o, numeric) - self._atom(target, numeric))

        gradient = self.gradient[score]
        is_right = isclose(scale * (o.data - target.data), gradient, abs_tol=1e-15)
        return [write(False), faithful(lambda: write(True), gradient)] if is_right else []

    def shares(self, x: Value, edges: Iterable[Edge]) -> dict[str, float]:
        """What each sample adds to the gradient of `x`, if several do. `edges` are its uses."""
        found: dict[int, float] = defaultdict(float)
        for edge in edges:
            found[self.names.row.get(edge.target, -1)] += self.share(edge)
        rows = sorted(found, key=lambda row: (row < 0, row))
        names = [self.names.samples[row] if row >= 0 else self.say("others") for row in rows]
        return dict(zip(names, map(found.__getitem__, rows))) if len(rows) > 1 else {}

    def rows_are_samples(self) -> bool:
        """A layer is also used again at each position of an image. Samples are only added up."""
        row = self.names.row
        joins = (x for x in self.nodes if x not in row and not row.keys().isdisjoint(x.operands))
        return self.has_samples or all(x.operation in SUMS for x in joins)

    def share(self, edge: Edge) -> float:
        """What `edge` passes back. Where the gradient is not NaN, each 0 × inf came to 0."""
        share = self.gradient[edge.target] * edge.factor
        return 0.0 if isnan(share) and not isnan(self.gradient[edge.source]) else share

    def nan_origin(self) -> Value | None:
        """Where the NaN began that reached the output, or else a gradient, or else anywhere."""
        if isnan(self.output.data):
            return nan_origin(self.nodes)
        if self.causes:
            return self.causes[min(self.causes)][0]
        return next((node for node in self.nodes if isnan(node.data)), None)

    def standing_notes(self) -> list[str]:
        """Those that hold whatever the numbers are."""
        notes = [self.say("numbered")] if self.names.has_numbered else []
        if changed := [x for x in self.nodes if x.serial in self.textbook.changed]:
            key = "changed" if len(changed) > 1 else "changed_alone"
            notes.insert(0, self.say(key, len(changed) - 1, name=self.name(changed[0]).text))
        return notes

    def classes(self) -> list[tuple[Printed, str]]:
        """Which class each probability under a log stands for, since names count from 1."""
        ps = [x for x in self.nodes if isinstance(x.operation, Softmax)]
        picked = {x.label: x for x in ps if any(user.op == "log" for user in self.users[x])}
        classes = [(label, getattr(x.operation, "k", 0)) for label, x in picked.items()]
        return [
            (printing.name(label), self.say("class_of", k)) for label, k in classes[:3] if label
        ]

    def notes(self, among: Container[Value] | None = None) -> list[str]:
        ones = [x for x in self.nodes if x.op in ("sigmoid", "softmax") and x.data == 1]
        ones = [x for x in ones if among is None or x in among]
        rounded = [self.say("rounds_to_one", name=self.name(x).text) for x in ones[:1]]
        return self.standing_notes() + rounded

    def accumulation_notes(self, leaves: Iterable[Value]) -> list[str]:
        """A `.grad` may also have been set by hand, which only the other nodes' can tell."""

        def is_held(node: Value, number: float) -> bool:
            return isclose(self.original(node).grad, number, rel_tol=1e-9, abs_tol=1e-14)

        for leaf in leaves:
            held, gradient = self.original(leaf).grad, self.gradient[leaf]
            if held and not is_held(leaf, gradient):
                has_run = all(
                    is_held(x, self.gradient[x]) for x in self.users[leaf] + [self.output]
                )
                key = "accumulated" if has_run and not is_held(leaf, -gradient) else "other_grad"
                name, shown = self.name(leaf).text, digits(gradient)
                return [self.say(key, name=name, held=digits(held), gradient=shown)]
        return []


def distinct(forms: Iterable[Printed | None]) -> list[Printed]:
    """Those that are there, less any that reads like a later one."""
    kept = [form for form in forms if form is not None]
    return list({form.text: form for form in kept[::-1]}.values())[::-1]


def _has_detour(edge: Edge, view: View) -> bool:
    source = edge.source
    found = [x.source for x in view.edges(edge.target) if x.source.serial > source.serial]
    seen = set(found)
    for node in found:
        operands = {x for x in node.operands if x is not None and x in view.relevant} - seen
        if source in operands:
            return True
        found += [x for x in operands if x.serial > source.serial]
        seen |= operands
    return False


def _keeps_a_sum_short(user: Value) -> bool:
    """Whether the user's derivatives do not mention its operand."""
    is_scaling = user.operation in SCALINGS and user.operands[-1] is None
    return user.operation in SUMS or is_scaling or user.operation is table.neg
