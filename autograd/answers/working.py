"""A learner's working: what each step comes to, given their own earlier answers.

All of it is a formula of the answers, in which NaN is a blank. So it runs on floats, and on the
symbols that write the page's JavaScript.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograd import special, table
from autograd.core.internal import chain, pick
from autograd.core.op import Formula, Variadic
from autograd.core.probabilities import Softmax, softmax
from autograd.inspection.questions import Question, Questions, when_computed
from autograd.notation import printing
from autograd.value import Value

Term = Any  # A float, or a symbol
Slopes = dict[Value, list[tuple[Value, Term]]]  # For each node, its arrows' tails and factors
Expected = dict[Question, list[Term]]
# A learner takes these rows' slopes from their results. This leads back to the operand.
INVERSES = {table.exp: table.log, table.sqrt: special.square}


@dataclass(frozen=True)
class Slip:
    """A way to go wrong. With the defaults, it is the right way."""

    kind: str = ""
    sentence: str = ""
    nodes: Container[Value] = ()
    local: Callable[..., Term] | None = None
    """At those nodes, the slope taken, from the working, the node, the operand and its slope."""
    paths: Callable[[list[Term]], list[Term]] = field(default=list)
    """Which of the terms of a sum over paths are added."""


class Working:
    def __init__(
        self, questions: Questions, answers: Mapping[Question, Term], leaves: Mapping[Value, Term]
    ) -> None:
        self.account, self.views, self.answers = questions.account, questions.views, answers
        self._asked: dict[object, Question] = {
            (x.kind, x.node, x.source, x.level): x for x in answers
        }
        self._levels = sorted({0, *(x.level for x in answers)})
        self.values: dict[Value, Term] = dict(leaves)
        self.forward: Expected = defaultdict(list)
        self._softmaxes: dict[int, list[Term]] = {}
        nodes = {*self.account.nodes, *(x.node for x in answers)}
        for node in sorted(nodes, key=when_computed):
            number = self._value(node) if node.operation else self.values[node]
            self.values[node] = self._own(self.forward, number, "value", node)

    def operands(self, node: Value) -> list[Term]:
        return [n if x is None else self.values[x] for x, n in zip(node.operands, node.numbers)]

    def _value(self, node: Value) -> Term:
        op = node.operation
        assert op
        return self._outputs(node)[op.k] if isinstance(op, Softmax) else op(*self.operands(node))

    def _outputs(self, probability: Value) -> list[Term]:
        if (key := id(probability.operands)) not in self._softmaxes:
            self._softmaxes[key] = softmax(self.operands(probability))
        return self._softmaxes[key]

    def _own(self, expected: Expected, number: Term, kind: str, node: Value, *arrow: Any) -> Term:
        """Note what this step should have come to, and go on with the learner's answer, if any."""
        if (question := self._asked.get((kind, node, *(arrow or (None, 0))))) is None:
            return number
        expected[question].append(number)
        return pick((answer := self.answers[question]) == answer, answer, number)

    def local_slopes(self, from_results: bool) -> dict[Value, Sequence[Term]]:
        """σ′ may be taken as h·(1 − h), or from z. If h is wrong, either follows."""
        return {x: self._slopes(x, from_results) for x in self.account.nodes if x.operation}

    def _slopes(self, node: Value, from_result: bool) -> Sequence[Term]:
        op, xs, result = node.operation, self.operands(node), self.values[node]
        assert op
        if isinstance(op, Softmax):
            ps = list(self._outputs(node))
            for k in range(len(ps)) if from_result else ():
                ps[k] = self.values.get(self.account.names.sibling(node, k), ps[k])
            return [
                printing.softmax_slope(ps[op.k], None if k == op.k else p) for k, p in enumerate(ps)
            ]
        if isinstance(op, Variadic):
            return printing.printed_slopes(op, xs, result) if from_result else op.derivatives[0](xs)
        if from_result and op in INVERSES:
            xs = [INVERSES[op](result)]
        return [
            0.0
            if x is None
            else printing.printed_slope(op, i, xs, result)
            if from_result
            else slope(*xs)
            for i, (x, slope) in enumerate(zip(node.operands, op.derivatives))
        ]

    def backward(self, local: Mapping[Value, Sequence[Term]], slip: Slip) -> Expected:
        """What each arrow and gradient comes to. A gradient gets a number for each view in use."""
        expected: Expected = defaultdict(list)
        slopes: Slopes = {}
        for node, factors in local.items():
            if slip.local and node in slip.nodes:
                factors = [slip.local(self, node, i, factor) for i, factor in enumerate(factors)]
            slopes[node] = [
                (x, factor) for x, factor in zip(node.operands, factors) if x is not None
            ]
        for level in self._levels:
            shown, finer, slopes = self.views[level].shown, slopes, {}
            for node in (node for node in finer if node in shown):
                region = self.views[level].region(node)
                found = _swept(region, finer, slip, lambda x, s: (s, x not in shown))  # noqa: B023
                slopes[node] = [
                    (x, self._own(expected, slope, "arrow", node, x, level))
                    for x, slope in found.items()
                    if x in shown and x is not node
                ]

            def settle(node: Value, gradient: Term) -> tuple[Term, bool]:
                own = self._own(expected, gradient, "gradient", node)
                return 1.0 if slip.kind == "upstream" else own, True

            _swept(self.account.nodes, slopes, slip, settle)
        return expected


def _swept(nodes: list[Value], slopes: Slopes, slip: Slip, settle: Formula) -> dict[Value, Term]:
    """The chain rule from the last node. `settle` gives a node's gradient, and whether to go on."""
    terms, found = defaultdict(list, {nodes[-1]: [1.0]}), {}
    for node in (node for node in reversed(nodes) if node in terms):
        found[node], goes_on = settle(node, table.total(*slip.paths(terms[node])))
        for source, slope in slopes.get(node, ()) if goes_on or node is nodes[-1] else ():
            terms[source].append(chain(found[node], slope))
    return found
