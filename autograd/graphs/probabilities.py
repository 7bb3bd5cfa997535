"""Softmax, and the logs of probabilities, recorded as a textbook draws them.

Each output of a softmax is one node with all the scores as its operands, and log(p) has only p. But
p may round to 1 or to 0. So each such node takes its number from its *stable form*: the same
function, written in terms of the scores. Compiled code and higher derivatives use that form too.
"""

import math
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import Any, TypeGuard

from autograd import special, table
from autograd.auxiliary import equal, less
from autograd.context import current_trace, is_compiling
from autograd.graphs.nodes import as_recorded
from autograd.op import Binary, Unary, Variadic, pick
from autograd.value import Value, apply, topological_order

MOST_CLASSES = 100  # A textbook's softmax has n² arrows. A larger one is recorded in stable form.
SMALLEST = 1e-300  # Below this 1/p may overflow, so the gradient cannot pass through p.
Term = Value | float
"""What these formulas work on. Other symbols imitate floats, and work too."""


class Shifted:
    """A softmax's scores less the largest, which becomes an exact 0, and their logsumexp."""

    def __init__(self, scores: Sequence[Term], log_total: Term) -> None:
        self.scores = scores
        self.log_total = log_total
        self._probabilities: list[Term] = []
        self._unlikely: Term | None = None
        trace = current_trace()
        if trace and isinstance(log_total, Value):
            trace.softmaxes[log_total.serial] = self

    @property
    def probabilities(self) -> list[Term]:
        if not self._probabilities:
            self._probabilities = [special.probability(x, self.log_total) for x in self.scores]
        return self._probabilities

    def log_of_complement(self, score: Term) -> Term:
        """log(1 − p). For a p near 1, that is the log of the sum of the other probabilities."""
        is_likely = self._is_likely(score)
        p = pick(is_likely, 0.0, special.probability(score, self.log_total))
        return pick(is_likely, self._log_of_the_unlikely(), special.log1p(-p))

    def _is_likely(self, score: Term) -> Term:
        """Whether p is above 0.6, which at most one output can be."""
        return less(math.log(0.6), score - self.log_total)

    def _log_of_the_unlikely(self) -> Term:
        if self._unlikely is None:
            others = (pick(self._is_likely(x), -math.inf, x) for x in self.scores)
            self._unlikely = special.logsumexp(*others) - self.log_total
        return self._unlikely


def _shift(scores: Sequence[Any]) -> Shifted:
    """Subtract the largest score from all, so that no power overflows."""
    if is_compiling():
        return _shift_for_compiling(scores)
    top, marks = special.largest(scores)
    shifted = [table.sub(x, top) for x in scores]
    if len(scores) > 1:
        shifted = [pick(is_top, 0.0, x) for x, is_top in zip(shifted, marks)]
    return Shifted(shifted, special.logsumexp(*shifted))


def _shift_for_compiling(scores: Sequence[Term]) -> Shifted:
    """Like `_shift`, with few nodes, for a trace, which cannot know which score is the largest.

    In a tie no score is marked as the largest. No p is near 1 then, so none needs the care.
    """
    top = special.greatest(*scores)
    is_tie = less(1, table.total(*[equal(x, top) for x in scores]))
    sole_top = pick(is_tie, math.nan, top)
    marks = [equal(x, sole_top) for x in scores]
    shifted = [pick(is_top, 0.0, table.sub(x, top)) for x, is_top in zip(scores, marks)]
    others = table.total(*[pick(is_top, 0.0, table.exp(x)) for x, is_top in zip(shifted, marks)])
    return Shifted(shifted, special.log1p(table.sub(others, is_tie)))


# All the outputs of one softmax call these with the same scores, so the results are cached.
_shift_numbers = lru_cache(64)(_shift)
_slopes_of_logsumexp = lru_cache(64)(special.logsumexp.derivatives[0])  # They equal the outputs.


class Softmax(Variadic):
    """The operation that gives output k of a softmax."""

    def __init__(self, k: int) -> None:
        self.k = k
        super().__init__("softmax", "", self._value, self._slopes)

    def _value(self, scores: Sequence[float]) -> Term:
        return _shift_numbers(tuple(scores)).probabilities[self.k]

    def _slopes(self, scores: Sequence[float]) -> list[Term]:
        return softmax_slopes(self._value(scores), _slopes_of_logsumexp(tuple(scores)), self.k)

    def __reduce__(self) -> tuple[object, ...]:
        return softmax_row, (self.k,)


@cache
def softmax_row(k: int) -> Softmax:
    """The one operation for output k. Pickles name this function."""
    return Softmax(k)


def softmax_slopes(own: Any, outputs: Sequence[object], k: object) -> list[Term]:
    """The derivatives of output k, whose probability p is `own`, by each score.

    By the score of another output q that is −p·q. By its own score it is p·(1 − p) = p·Σq.
    """
    others = [pick(k == j, 0.0, -own * q) for j, q in enumerate(outputs)]
    rest = -table.total(*others)
    return [pick(k == j, rest, slope) for j, slope in enumerate(others)]


# These two classes pickle by the names of their only instances, below.
class _Log(Unary):
    def __reduce__(self) -> str:
        return "log_of_probability"


class _Complement(Binary):
    def __reduce__(self) -> str:
        return "complement"


# The table's log and 1 − p, for a p that comes from a sigmoid or a softmax
log_of_probability = _Log("log", "log", math.log, *table.log.derivatives, pole=table.log.pole)
complement = _Complement("sub", "−", table.sub.forward, 1.0, -1.0)


def softmax(scores: Sequence[object]) -> list[Any]:
    """The probabilities for scores that are Values, numbers or other symbols."""
    if len(scores) > MOST_CLASSES or not _is_drawn(scores):
        return _shift(scores).probabilities
    first = apply(softmax_row(0), *scores)
    probabilities: list[Any] = _shift_numbers(first._numbers).probabilities
    outputs = [first]
    for k in range(1, len(scores)):  # They all share one tuple of operands.
        outputs.append(Value(probabilities[k], "", softmax_row(k), first.operands, first._numbers))
    return outputs


def log_softmax(scores: Sequence[object]) -> list[Term]:
    if _is_drawn(scores):
        return logs(softmax(scores))
    shifted = _shift(scores)
    return [x - shifted.log_total for x in shifted.scores]


def _is_drawn(scores: Sequence[object]) -> bool:
    """Whether a softmax of these scores becomes a graph that someone may look at."""
    return not is_compiling() and any(isinstance(x, Value) for x in scores)


def logs(probabilities: Sequence[Term], of_complements: bool = False) -> list[Any]:
    """log(p) for each p, or log(1 − p)."""
    numbers = StableForms(on_numbers=True)
    nodes = StableForms()

    def log(p: Term) -> Term:
        if not has_scores(p):
            return special.log1p(-p) if of_complements else table.log(p)
        if is_compiling():
            return nodes.log(p, of_complements)
        number = numbers.log(p, of_complements)
        assert isinstance(number, float)
        if number < math.log(SMALLEST) and not current_trace():
            return nodes.log(p, of_complements)
        if of_complements:
            p = Value(table.exp(number), "", complement, (None, p), (1.0, p._data))
        return Value(number, "", log_of_probability, (p,), (p._data,))

    return [log(p) for p in probabilities]


def has_scores(p: object) -> TypeGuard[Value]:
    """Whether `p` is the output of a sigmoid or a softmax."""
    op = getattr(p, "operation", None)
    return op is table.sigmoid or op is special.probability or isinstance(op, Softmax)


def _is_log_of_probability(node: Value) -> bool:
    is_written_out = node.operation is table.log and has_scores(node.operands[0])
    return is_written_out or node.operation is log_of_probability


class StableForms:
    """The stable forms of nodes: as graphs, or as numbers. A softmax's scores are shifted once."""

    def __init__(self, on_numbers: bool = False) -> None:
        self._on_numbers = on_numbers
        self._shift = _shift_numbers if on_numbers else _shift
        self._by_operands: dict[int, Shifted] = {}  # By the id of a Softmax's tuple of operands
        self._by_log_total: dict[int, Shifted] = {}  # By the serial number of a logsumexp

    def of(self, node: Value) -> Term | None:
        """The stable form of `node`, or None if it needs none."""
        if isinstance(node.operation, Softmax):
            return self._shifted_operands(node).probabilities[node.operation.k]
        if node.operation is complement:
            return table.exp(self.log(node.operands[1], of_complement=True))
        if not _is_log_of_probability(node):
            return None
        p = node.inputs[0]
        if p.operation is complement:
            return self.log(p.operands[1], of_complement=True)
        return self.log(p, of_complement=False)

    def log(self, p: Value, of_complement: bool) -> Term:
        """The stable form of log(p), or of log(1 − p), for a `p` that `has_scores`."""
        if p.operation is table.sigmoid:
            (score,) = self._operands(p)
            return -special.softplus(score if of_complement else -score)
        if isinstance(p.operation, Softmax):
            shifted = self._shifted_operands(p)
            score = shifted.scores[p.operation.k]
        else:  # This p is in stable form: its operands are a shifted score and the logsumexp.
            score, log_total = self._operands(p)
            shifted = self._shifted_behind(p.operands[1], log_total)
        if of_complement:
            return shifted.log_of_complement(score)
        return score - shifted.log_total

    def _shifted_operands(self, output: Value) -> Shifted:
        """The shifted scores of the Softmax that made `output`."""
        key = id(output.operands)
        if key not in self._by_operands:
            self._by_operands[key] = self._shift(self._operands(output))
        return self._by_operands[key]

    def _shifted_behind(self, node: Value, log_total: Term) -> Shifted:
        """The shifted scores whose logsumexp is `node`, which had the value `log_total`."""
        trace = current_trace()
        if trace and is_compiling():
            traced = trace.softmaxes.get(node.serial)
            if isinstance(traced, Shifted):
                return traced
        if node.serial not in self._by_log_total:
            self._by_log_total[node.serial] = Shifted(self._operands(node), log_total)
        return self._by_log_total[node.serial]

    def _operands(self, node: Value) -> tuple[Term, ...]:
        """The operands as they were in the forward pass."""
        if self._on_numbers:
            return node._numbers
        pairs = zip(node.operands, node._numbers)
        return tuple(number if x is None else as_recorded(x, number) for x, number in pairs)


def family(probability: Value) -> tuple[object, ...]:
    """A key that all the outputs of one softmax have in common."""
    return *map(id, probability.operands), *probability._numbers


def is_whole_softmax(outputs: Sequence[Value]) -> bool:
    """Whether these are all the outputs of one softmax, each once. Do not call this in a trace."""
    first = outputs[0]
    if isinstance(first.operation, Softmax):
        count = len(first.operands)
        sources: set[object] = {id(p.operands) for p in outputs}
        if len(sources) > 1:  # After copying, the outputs no longer share one tuple of operands.
            sources = set(map(family, outputs))
    else:
        log_total = first.inputs[1]
        count = len(log_total.operands)
        sources = {id(p.operands[-1]) for p in outputs}
    return len(sources) == 1 and len(set(map(id, outputs))) == len(outputs) == count


def with_stable_forms(
    nodes: list[Value], wanted: Collection[int] = ()
) -> tuple[list[Value], dict[int, Value]]:
    """`nodes`, each after those of its stable form; and those forms by their nodes' serial numbers.

    A log keeps its route through p, if the gradient of a p is `wanted`.
    """
    if not any(
        isinstance(x.operation, (_Complement, Softmax)) or _is_log_of_probability(x) for x in nodes
    ):
        return nodes, {}
    wants_a_p = any(has_scores(x) or x.operation is complement for x in nodes if x.serial in wanted)
    stable = StableForms()
    forms: dict[int, Value] = {}
    listed: dict[int, Value] = {}
    for node in nodes:
        if isinstance(node.operation, Softmax) or not wants_a_p:
            form = stable.of(node)
            if isinstance(form, Value):
                forms[node.serial] = form
                for part in topological_order(form, lambda x: x.serial in listed):
                    listed[part.serial] = part
        listed[node.serial] = node
    return list(listed.values()), forms
