"""A copy of a graph as a textbook would have it, holding the numbers of the forward pass.

The library shifts a softmax's scores, refines a cross-entropy and differentiates constants, all of
which a reader should not see. The copy has the same gradients without them.
"""

from collections.abc import Sequence
from functools import cache
from math import isnan

from autograd import table
from autograd.derivatives import gradients
from autograd.functions import softmax
from autograd.nonfinite import describe
from autograd.op import Variadic
from autograd.value import Constant, Value, topological_order

Term = Value | float


class Softmax:
    """The probabilities of some scores. Each is one node, made when it is first asked for."""

    def __init__(self, scores: list[Term]) -> None:
        self.scores, self.made = scores, dict[int, Value]()
        self._leaves = [Value(x.data if isinstance(x, Value) else x) for x in scores]
        self.exact = softmax(self._leaves)
        self.slopes = cache(lambda k: gradients(self.exact[k], self._leaves))

    def output(self, k: int) -> Value:
        if k not in self.made:
            self.made[k] = Probability(self, k)(*self.scores)
        return self.made[k]


class Probability(Variadic):
    def __init__(self, family: Softmax, k: int) -> None:
        self.family, self.k = family, k
        super().__init__("softmax", "", lambda _: family.exact[k].data, lambda _: family.slopes(k))


class Textbook:
    def __init__(self, y: Value, asked: Value | None) -> None:
        self.originals = topological_order(y)
        self.recorded = _recorded_numbers(self.originals)
        self.copies: dict[int, Term] = {}
        self._families: dict[int, Softmax] = {}
        for node in self.originals:
            self.copies[node.serial] = self._copy(node, node is asked or node is y)

    def _copy(self, node: Value, is_needed: bool) -> Term:
        number, stands_alone = self.recorded[node.serial], is_needed or bool(node.label)
        if not node.operation and not node.is_constant:
            return Value(number, str(node.label))
        pairs = zip(node.operands, node.numbers)
        terms = [n if x is None else self.copies[x.serial] for x, n in pairs]
        if not any(isinstance(term, Value) for term in terms):
            return Constant(number, str(node.label)) if stands_alone else number
        copy = self._simplified(node, terms)
        if copy is None:
            assert node.operation
            copy = node.operation(*terms)
        elif stands_alone and node.operation is not table.refined and any(copy is x for x in terms):
            # Only the output can give its name to its operand, which nothing else may be using.
            is_free = isinstance(copy, Value) and copy.operation and not copy.label
            copy = copy if is_free and node is self.originals[-1] else +copy
        if isinstance(copy, Value):
            copy.data, copy.label = number, copy.label or str(node.label)
        return copy

    def _simplified(self, node: Value, terms: list[Term]) -> Term | None:
        op, first, last = node.operation, terms[0], terms[-1]
        if op is table.identity:
            return first
        if op is table.refined:
            return first if node.local_grads[0] else last
        if op is table.add and node.operands[0] is None and first == 0:  # As `sum` begins
            return last
        if op in (table.chain, table.mul, table.power):  # A derivative's factors of 1
            for i in (1,) if op is table.power else (0, 1):
                is_made_up = op is table.chain or node.operands[i] is not None
                if is_made_up and not isinstance(terms[i], Value) and terms[i] == 1:
                    return terms[1 - i]
        if op is table.power and getattr(first, "op", "") == "sech" and last == 2:  # tanh's slope
            return 1 - table.tanh(self._operand(node.inputs[0], 0)) ** 2
        if op is table.where and isinstance(first, Value) and last != last:
            return terms[1] if first else None  # As a trace checks what it requires
        if op is table.normalizer and node.data < 700:
            return self._surprise(node)
        whole = node.operands[-1]
        if whole is None or whole.serial not in self._families:
            return None
        if op not in (table.probability, table.sub) or (k := _position(node, whole)) is None:
            return None
        probability = self._families[whole.serial].output(k)
        if op is table.probability:
            return probability
        return probability.log() if probability.data > 1e-300 else None

    def _surprise(self, normalizer: Value) -> Value | None:
        """−log of the probability of the score that was subtracted from all."""
        kinds = {x.op for x in normalizer.operands if x is not None}
        if kinds == {"sub"}:
            scores, top = self._scores(normalizer)
            self._families[normalizer.serial] = family = Softmax(scores)
            return -family.output(top).log()
        if kinds != {"where"}:
            return None
        # In a trace, each operand is where(it is that score, 0, its difference from that score).
        choices = normalizer.inputs
        family = Softmax([self._operand(x.inputs[2], 0) for x in choices])
        self._families[normalizer.serial], chosen = family, family.output(0)
        for k, x in enumerate(choices[1:], 1):
            chosen = table.where(self._operand(x, 0), family.output(k), chosen)
        return -chosen.log()

    def _scores(self, normalizer: Value) -> tuple[list[Term], int]:
        """Undo the shift: each operand is a score less one of them, which is there as a 0."""
        shifted = next(x for x in normalizer.operands if x is not None)
        scores: list[Term] = [
            number + shifted.numbers[1] if x is None else self._operand(x, 0)
            for x, number in zip(normalizer.operands, normalizer.numbers)
        ]
        pairs = list(zip(normalizer.operands, normalizer.numbers))
        top = next((k for k, (x, number) in enumerate(pairs) if x is None and number == 0), 0)
        scores[top] = self._operand(shifted, 1)
        return scores, top

    def _operand(self, node: Value, i: int) -> Term:
        operand = node.operands[i]
        return node.numbers[i] if operand is None else self.copies[operand.serial]

    def changed(self) -> list[Value]:
        """The nodes whose `.data` is no longer what it was in the forward pass."""
        return [x for x in self.originals if _differ(x.data, self.recorded[x.serial])]

    def result_with(self, leaves: dict[int, float]) -> float:
        """What the graph gives if these leaves, by serial number, hold other numbers."""
        numbers = self.recorded | leaves
        for node in self.originals:
            if node.operation:
                pairs = zip(node.operands, node.numbers)
                held = [n if x is None else numbers[x.serial] for x, n in pairs]
                numbers[node.serial] = node.operation.value(held)
        return numbers[self.originals[-1].serial]


def _position(node: Value, normalizer: Value) -> int | None:
    """Which of the normalizer's operands is the first operand of `node`."""
    pairs = enumerate(zip(normalizer.operands, normalizer.numbers))
    return next((k for k, (x, n) in pairs if x is node.operands[0] and n == node.numbers[0]), None)


def _recorded_numbers(nodes: Sequence[Value]) -> dict[int, float]:
    """`.data` may have changed since, but each node remembers what its operands held."""
    y = nodes[-1]
    numbers = {y.serial: y.operation.value(y.numbers) if y.operation else y.data}
    for node in nodes:
        for x, held in zip(node.operands, node.numbers) if node.operation else ():
            if x is not None and _differ(numbers.setdefault(x.serial, held), held):
                raise ValueError(
                    f"{describe(x)} changed from {numbers[x.serial]:g} to {held:g} while this "
                    "graph was being built, so it has no one value: build the graph again"
                )
    return numbers


def _differ(a: float, b: float) -> bool:
    return a != b and not (isnan(a) and isnan(b))
