"""Softmax, and the logs of probabilities, recorded as a textbook draws them.

Each output of a softmax is one node with all the scores as its operands, and log(p) has only p. But
p may round to 1 or to 0. So each such node takes its number from its *stable form*: the same
function, written in terms of the scores. Compiled code and higher derivatives use that form too.
"""

import math
from collections.abc import Collection, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from autograd import special, table
from autograd.auxiliary import equal, less
from autograd.context import current_trace, is_compiling
from autograd.graphs.nodes import as_recorded
from autograd.op import Binary, Unary, Variadic, pick
from autograd.value import Value, apply, topological_order

MOST_CLASSES = 100  # A textbook's softmax has n² arrows. A larger one is recorded in stable form.
SMALLEST = 1e-300  # Below this 1/p may overflow, so the gradient cannot pass through p.
Term = Any  # A Value, a float, or another symbol


class Shifted:
    """A softmax's scores less the largest, which becomes an exact 0, and their logsumexp."""

    def __init__(self, scores: Sequence[Term], log_total: Term = None) -> None:
        """With `log_total`, the scores are shifted already."""
        if log_total is None and is_compiling():
            scores, log_total = _shifted_for_compiling(scores)
        elif log_total is None:
            top, is_top = special.largest(scores)
            scores = [table.sub(x, top) for x in scores]
            scores = [pick(t, 0.0, x) for x, t in zip(scores, is_top)] if scores[1:] else scores
            log_total = special.logsumexp(*scores)
        self.scores, self.log_total = scores, log_total
        if (trace := current_trace()) and isinstance(log_total, Value):
            trace.softmaxes[log_total.serial] = self

    @cached_property
    def probabilities(self) -> list[Term]:
        return [special.probability(x, self.log_total) for x in self.scores]

    def log_of_complement(self, score: Term) -> Term:
        """log(1 − p). Only for a p near 1 does it take the sum of the others."""
        is_likely = self._is_likely(score)
        p = pick(is_likely, 0.0, special.probability(score, self.log_total))
        return pick(is_likely, self._log_of_the_unlikely, special.log1p(-p))

    def _is_likely(self, score: Term) -> Term:
        return less(math.log(0.6), score - self.log_total)

    @cached_property
    def _log_of_the_unlikely(self) -> Term:
        others = (pick(self._is_likely(x), -math.inf, x) for x in self.scores)
        return special.logsumexp(*others) - self.log_total


def _shifted_for_compiling(scores: Sequence[Term]) -> tuple[list[Term], Term]:
    """A trace cannot know which score is the largest, so this asks with few nodes.

    In a tie no score is marked as the largest. No p is near 1 then, so none needs the care.
    """
    top = special.greatest(*scores)
    is_tie = less(1, table.total(*[equal(x, top) for x in scores]))
    mark = pick(is_tie, math.nan, top)
    is_top = [equal(x, mark) for x in scores]
    shifted = [pick(t, 0.0, table.sub(x, top)) for x, t in zip(scores, is_top)]
    others = table.total(*[pick(t, 0.0, table.exp(x)) for x, t in zip(shifted, is_top)])
    return shifted, special.log1p(table.sub(others, is_tie))


# The outputs of one softmax all ask for the same.
_shifted_numbers = lru_cache(64)(Shifted)
_slopes_of_logsumexp = lru_cache(64)(special.logsumexp.derivatives[0])  # They are the outputs.


class Softmax(Variadic):
    """Output k of a softmax."""

    def __init__(self, k: int) -> None:
        self.k = k
        super().__init__("softmax", "", self._value, self._slopes)

    def _value(self, scores: Sequence[float]) -> float:
        return _shifted_numbers(tuple(scores)).probabilities[self.k]

    def _slopes(self, scores: Sequence[float]) -> list[Term]:
        return softmax_slopes(self._value(scores), _slopes_of_logsumexp(tuple(scores)), self.k)

    def __reduce__(self) -> tuple[object, ...]:
        return softmax_row, (self.k,)


@cache
def softmax_row(k: int) -> Softmax:
    return Softmax(k)


def softmax_slopes(own: Term, outputs: list[Term], k: Term) -> list[Term]:
    """Of output k: −p·q by the score of another output q, and by its own, p·(1 − p) = p·Σq."""
    others = [pick(k == j, 0.0, -own * q) for j, q in enumerate(outputs)]
    rest = -table.total(*others)
    return [pick(k == j, rest, slope) for j, slope in enumerate(others)]


class _Log(Unary):
    def __reduce__(self) -> str:
        return "log_of_probability"


class _Complement(Binary):
    def __reduce__(self) -> str:
        return "complement"


# The table's log and 1 − p, for a p that comes from a sigmoid or a softmax
log_of_probability = _Log("log", "log", math.log, *table.log.derivatives, pole=table.log.pole)
complement = _Complement("sub", "−", table.sub.forward, 1.0, -1.0)


def softmax(scores: list[Term]) -> list[Term]:
    if len(scores) > MOST_CLASSES or is_compiling() or not _has_values(scores):
        return Shifted(scores).probabilities
    first = apply(softmax_row(0), *scores)
    outputs = list(enumerate(_shifted_numbers(first._numbers).probabilities))[1:]
    shared = first.operands, first._numbers
    return [first, *[Value(p, "", softmax_row(k), *shared) for k, p in outputs]]


def log_softmax(scores: list[Term]) -> list[Term]:
    if is_compiling() or not _has_values(scores):
        shifted = Shifted(scores)
        return [x - shifted.log_total for x in shifted.scores]
    return logs(softmax(scores))


def logs(probabilities: Sequence[Term], of_complements: bool = False) -> list[Term]:
    """log(p) for each p, or log(1 − p)."""
    numbers, nodes = StableForms(on_numbers=True), StableForms()

    def log(p: Term) -> Term:
        if not has_scores(p):
            return special.log1p(-p) if of_complements else table.log(p)
        if is_compiling():
            return nodes.log(p, of_complements)
        number = numbers.log(p, of_complements)
        if number < math.log(SMALLEST) and not current_trace():
            return nodes.log(p, of_complements)
        if of_complements:
            p = Value(table.exp(number), "", complement, (None, p), (1.0, p._data))
        return Value(number, "", log_of_probability, (p,), (p._data,))

    return list(map(log, probabilities))


def has_scores(p: object) -> bool:
    """Whether `p` is the output of a sigmoid or a softmax."""
    op = getattr(p, "operation", None)
    return op is table.sigmoid or op is special.probability or isinstance(op, Softmax)


def _is_log_of_probability(node: Value) -> bool:
    is_written_out = node.operation is table.log and has_scores(node.operands[0])
    return is_written_out or node.operation is log_of_probability


def _has_values(scores: list[Term]) -> bool:
    return any(isinstance(x, Value) for x in scores)


class StableForms:
    """The stable forms of nodes: as graphs, or as numbers. A softmax's scores are shifted once."""

    def __init__(self, on_numbers: bool = False) -> None:
        self._on_numbers, self._shifted = on_numbers, dict[object, Shifted]()

    def of(self, node: Value) -> Term | None:
        if isinstance(node.operation, Softmax):
            return self._softmax_of(node)[0].probabilities[node.operation.k]
        if node.operation is complement:
            return table.exp(self.log(node.operands[1], True))
        if _is_log_of_probability(node):
            p = node.inputs[0]
            is_complement = p.operation is complement
            return self.log(p.operands[1] if is_complement else p, is_complement)
        return None

    def log(self, p: Any, of_complement: bool) -> Term:
        if p.operation is table.sigmoid:
            (score,) = self._operands(p)
            return -special.softplus(score if of_complement else -score)
        shifted, score = self._softmax_of(p)
        return shifted.log_of_complement(score) if of_complement else score - shifted.log_total

    def _softmax_of(self, p: Any) -> tuple[Shifted, Term]:
        """The shifted scores behind an output, and its own among them."""
        if isinstance(p.operation, Softmax):
            if (key := (id(p.operands),)) not in self._shifted:
                make = _shifted_numbers if self._on_numbers else Shifted
                self._shifted[key] = make(self._operands(p))
            return self._shifted[key], self._shifted[key].scores[p.operation.k]
        (score, log_total), node = self._operands(p), p.operands[1]
        if (trace := current_trace()) and is_compiling() and node.serial in trace.softmaxes:
            return trace.softmaxes[node.serial], score
        if node.serial not in self._shifted:
            self._shifted[node.serial] = Shifted(self._operands(node), log_total)
        return self._shifted[node.serial], score

    def _operands(self, node: Value) -> tuple[Term, ...]:
        pairs = zip(node.operands, node._numbers)
        if self._on_numbers:
            return node._numbers
        return tuple(x if v is None else as_recorded(v, x) for v, x in pairs)


def family(probability: Value) -> tuple[object, ...]:
    """The same for all the outputs of one softmax."""
    return *map(id, probability.operands), *probability._numbers


def is_whole_softmax(outputs: Sequence[Value]) -> bool:
    """Whether these outputs of softmax are all those of one, each once. It is not for a trace."""
    first = outputs[0]
    if isinstance(first.operation, Softmax):
        count = len(first.operands)
        sources: set[object] = {id(p.operands) for p in outputs}
        sources = sources if len(sources) == 1 else set(map(family, outputs))  # As after pickling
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
    rows = _Complement, Softmax
    if not any(isinstance(x.operation, rows) or _is_log_of_probability(x) for x in nodes):
        return nodes, {}
    asked = (x for x in nodes if x.serial in wanted)
    is_asked = any(has_scores(x) or x.operation is complement for x in asked)
    forms, found, listed = StableForms(), {}, dict[int, Value]()
    for node in nodes:
        form = forms.of(node) if isinstance(node.operation, Softmax) or not is_asked else None
        if form is not None:
            behind = topological_order(form, lambda x: x.serial in listed)
            listed.update((x.serial, x) for x in behind)
            found[node.serial] = form
        listed[node.serial] = node
    return list(listed.values()), found
