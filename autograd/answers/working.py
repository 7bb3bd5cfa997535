"""A learner's working: what each step should come to, given their own earlier answers.

The code here is a formula of the answers, in which NaN stands for a blank. It never branches on a
number, and uses `pick` instead. So it runs on floats for `mark`, and also on the symbols that write
the JavaScript of the worksheet's page.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from autograd import special, table
from autograd.auxiliary import chain
from autograd.graphs.probabilities import Softmax, softmax
from autograd.inspection.questions import Question, Questions, when_computed
from autograd.notation import printing
from autograd.op import Variadic, pick
from autograd.symbols.algebra import Algebra
from autograd.value import Value

Term = float | Algebra
Slopes = dict[Value, Sequence[Term]]  # For each node, its local derivative by each operand
Arrows = dict[Value, list[tuple[Value, Term]]]  # For each node, its arrows' sources and slopes
Expected = dict[Question, list[Term]]  # For each question, the numbers that it may come to

# A learner takes the slopes of exp and sqrt from their results. The inverse gives the operand that
# goes with the learner's result.
INVERSES = {table.exp: table.log, table.sqrt: special.square}


class Slip(NamedTuple):
    """A mistake, as changes to the backward pass. The defaults change nothing."""

    kind: str = ""
    nodes: Sequence[Value] = ()
    """The nodes at which `slope` applies."""
    slope: Callable[[Working, Value, int, Term], Term] = lambda working, node, i, slope: slope
    """The slope that the learner takes for operand `i` of `node`, in place of the right `slope`."""
    paths: Callable[[list[Term]], list[Term]] = list
    """The terms that the learner adds up, out of all that flow back into a node."""
    upstream: Callable[[Term], Term] = lambda gradient: gradient
    """What the learner multiplies a node's slopes by, in place of the node's gradient."""
    results: Callable[[Working, Expected], Expected] = lambda working, expected: expected
    """What the learner writes down, in place of the numbers that the backward pass has given."""


NO_SLIP = Slip()


class Working:
    """The forward and backward pass, in which each step goes on from the learner's answers."""

    def __init__(
        self, questions: Questions, answers: Mapping[Question, Term], leaves: Mapping[Value, Term]
    ) -> None:
        """Run the forward pass from the numbers of the `leaves`."""
        self.account = questions.account
        self.views = questions.views
        self.answers = answers
        self.values = dict(leaves)
        self.forward: Expected = defaultdict(list)
        self._asked: dict[object, Question] = {
            (question.kind, question.node, question.source, question.level): question
            for question in answers
        }
        self._levels = sorted({0, *(question.level for question in answers)})
        self._softmax_cache: dict[int, list[Term]] = {}

        # An answer may be about an output of a softmax that is no part of the graph.
        nodes = {*self.account.nodes, *(question.node for question in answers)}
        for node in sorted(nodes, key=when_computed):
            self.values[node] = self._step(self.forward, self._value(node), "value", node)

    def _step(
        self,
        expected: Expected,
        number: Term,
        kind: str,
        node: Value,
        source: Value | None = None,
        level: int = 0,
    ) -> Term:
        """Note that a step should come to `number`. Return the learner's answer, or else that."""
        question = self._asked.get((kind, node, source, level))
        if question is None:
            return number
        expected[question].append(number)
        answer = self.answers[question]
        return pick(answer == answer, answer, number)  # Only NaN differs from itself.

    # ---- The forward pass

    def operands(self, node: Value) -> list[Term]:
        """The numbers that go into `node`, as the learner has them."""
        return [
            number if operand is None else self.values[operand]
            for operand, number in zip(node.operands, node.numbers)
        ]

    def _value(self, node: Value) -> Term:
        if node.operation is None:
            return self.values[node]
        if isinstance(node.operation, Softmax):
            return self._softmax(node)[node.operation.k]
        return node.operation(*self.operands(node))

    def _softmax(self, node: Value) -> list[Term]:
        """All the outputs of the softmax that `node` is one output of."""
        key = id(node.operands)  # The outputs of a softmax share one tuple of operands.
        if key not in self._softmax_cache:
            self._softmax_cache[key] = softmax(self.operands(node))
        return self._softmax_cache[key]

    # ---- Local derivatives
    # For h = σ(z), a learner may take the slope from the result, as h·(1 − h), or from the operand,
    # as σ′(z). The two differ if the answer for h is wrong, and either one counts as following.

    @cached_property
    def slopes_from_results(self) -> Slopes:
        return self.slopes(from_result=True)

    def slopes(self, from_result: bool) -> Slopes:
        return {node: self._slopes_of(node, from_result) for node in self.account.nodes}

    def _slopes_of(self, node: Value, from_result: bool) -> Sequence[Term]:
        op = node.operation
        if op is None:
            return []
        if isinstance(op, Softmax):
            return self._softmax_slopes(node, op.k, from_result)
        numbers = self.operands(node)
        result: Any = self.values[node]  # `printing` is typed for symbols, but also takes floats.
        if isinstance(op, Variadic):
            if from_result:
                return printing.printed_slopes(op, numbers, result)
            return op.derivatives[0](numbers)
        if from_result and op in INVERSES:
            numbers = [INVERSES[op](result)]
        slopes: list[Term] = []
        for i, operand in enumerate(node.operands):
            if operand is None:  # A plain number needs no slope.
                slopes.append(0.0)
            elif from_result:
                slopes.append(printing.printed_slope(op, i, numbers, result))
            else:
                slopes.append(op.derivatives[i](*numbers))
        return slopes

    def _softmax_slopes(self, node: Value, own: int, from_result: bool) -> list[Term]:
        """The slopes of `node`, which is output number `own` of a softmax, by each score."""
        outputs: list[Any] = self._softmax(node)
        if from_result:
            outputs = [
                self.values.get(self.account.names.sibling(node, k), output)
                for k, output in enumerate(outputs)
            ]
        return [
            printing.softmax_slope(outputs[own], None if k == own else output)
            for k, output in enumerate(outputs)
        ]

    # ---- The backward pass

    @cached_property
    def without_slips(self) -> list[Expected]:
        """The results of the forward pass, and of a backward pass with each kind of slopes."""
        both_kinds = [self.slopes_from_results, self.slopes(from_result=False)]
        return [self.forward, *map(self.backward, both_kinds)]

    def backward(self, local: Slopes, slip: Slip = NO_SLIP) -> Expected:
        """What each arrow and gradient comes to. A gradient gets a number for each view in use."""
        expected: Expected = defaultdict(list)
        slipped_nodes = set(slip.nodes)
        arrows: Arrows = {}
        for node, slopes in local.items():
            if node in slipped_nodes:
                slopes = [slip.slope(self, node, i, slope) for i, slope in enumerate(slopes)]
            arrows[node] = [(x, slope) for x, slope in zip(node.operands, slopes) if x is not None]

        def passed_on(node: Value, gradient: Term) -> Term:
            return slip.upstream(self._step(expected, gradient, "gradient", node))

        for level in self._levels:
            arrows = self._arrows_of_view(level, arrows, slip, expected)
            _chain_rule(self.account.nodes, arrows, slip, passed_on)
        return slip.results(self, expected)

    def _arrows_of_view(self, level: int, finer: Arrows, slip: Slip, expected: Expected) -> Arrows:
        """The arrows between the nodes that a view shows, worked out from those of a finer view."""
        view = self.views[level]
        arrows: Arrows = {}
        for node in finer:
            if node.operation and node in view.shown:
                slopes = _chain_rule(view.region(node), finer, slip, stop_at=view.shown)
                arrows[node] = [
                    (source, self._step(expected, slope, "arrow", node, source, level))
                    for source, slope in slopes.items()
                    if source in view.shown and source is not node
                ]
        return arrows


def _chain_rule(
    nodes: list[Value],
    arrows: Arrows,
    slip: Slip,
    passed_on: Callable[[Value, Term], Term] = lambda node, gradient: gradient,
    stop_at: Container[Value] = (),
) -> dict[Value, Term]:
    """The derivative of the last node by each node that `arrows` lead back to.

    `passed_on` may replace a node's gradient. Nothing flows back through the nodes in `stop_at`.
    """
    output = nodes[-1]
    terms: dict[Value, list[Term]] = defaultdict(list, {output: [1.0]})
    gradients = {}
    for node in reversed(nodes):
        if node not in terms:
            continue
        gradients[node] = passed_on(node, table.total(*slip.paths(terms[node])))
        if node is output or node not in stop_at:
            for source, slope in arrows.get(node, ()):
                terms[source].append(chain(gradients[node], slope))
    return gradients
