"""The usual mistakes in backpropagation, such as a lost sign or a missing factor.

A `Slip` changes one part of the backward pass. The pass is run again with each slip, and the first
slip that gives a learner's wrong number is named.

To add a kind of slip:

1. Yield it in `_candidates`, or in `_slips_in_a_slope` if it changes one operation's slope. The
   class `Slip`, in working.py, lists what can be changed. This one halves the slope of tanh:

       if op is table.tanh:
           yield Slip("halved", nodes, lambda working, node, i, slope: slope / 2)

   `working.values[node]` is the node's value, as the learner has it. Use `pick` in place of `if` on
   a slope or another number, since the same code is run on symbols to write the worksheet's page.

2. Give it a sentence in en.toml and ja.toml, in notation/messages/. The key is "slip_" and its
   kind, and {factor} stands for the name of the slope at its nodes:

       slip_halved = "{factor} seems to be halved."

`mark`, `mark_engine` and the page then know it. docs/teaching.md lists the kinds for users.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from autograd import table
from autograd.answers.working import Expected, Slip, Term, Working
from autograd.inspection.account import Account
from autograd.inspection.naming import SUMS
from autograd.notation import printing
from autograd.op import Variadic
from autograd.value import Value

MOST_PATHS = 6  # In a sum over paths, only this many terms are tried as the one that slipped.
MOST_ARROWS = 60_000  # Each slip takes a backward pass. Together they visit about this many arrows.


def slips(account: Account) -> list[Slip]:
    """The slips to try on a graph. A large graph gets only the first few."""
    arrows = sum(len(node.operands) for node in account.nodes)
    return list(islice(_candidates(account), 4 + MOST_ARROWS // (arrows + 1)))


def _candidates(account: Account) -> Iterator[Slip]:
    """Every slip that can be made in this graph, in the order in which they are tried."""
    yield Slip("sign", results=_negated)

    means = list(filter(is_a_mean, account.nodes))
    if means:
        yield Slip("mean", means, _left_out, results=_with_undivided_means)

    most_uses = max(len(account.users[node]) for node in account.nodes)
    if most_uses > 1:
        for i in range(min(most_uses, MOST_PATHS)):
            yield Slip("path", paths=partial(_only_one_path, i))
            yield Slip("path", paths=partial(_all_paths_but_one, i))

    groups = _groups(account)
    for nodes in groups:
        yield from _slips_in_a_slope(nodes)

    yield Slip("upstream", upstream=lambda gradient: 1.0)

    for nodes in groups:
        yield Slip("sign", nodes, lambda working, node, i, slope: -slope)


def _slips_in_a_slope(nodes: Sequence[Value]) -> Iterator[Slip]:
    """The wrong slopes that a learner may take at `nodes`, which all have the same operation."""
    op = nodes[0].operation
    if op in (table.mul, table.dot, table.div):
        yield Slip("operand", nodes, _by_the_other_operand)
    if len(nodes[0].operands) == 1 and not isinstance(op, Variadic):
        yield Slip("output", nodes, _at_the_output)
    if op not in (table.sub, table.neg):
        yield Slip("missing", nodes, _left_out)
        yield Slip("doubled", nodes, lambda working, node, i, slope: slope * slope)
    if op is table.power:
        yield Slip("exponent", nodes, _without_the_exponent)


def _groups(account: Account) -> list[tuple[Value, ...]]:
    """The groups of nodes at which a learner may make the same slip, from the output backwards.

    First come single nodes, or those that share a label. Then come all the nodes of an operation.
    """
    by_label = defaultdict(list)
    by_operation = defaultdict(list)
    for node in reversed(account.nodes):
        if node.operation is table.sub or node.operation not in (None, *SUMS):
            by_label[node.op, node.label or node.serial].append(node)
            by_operation[node.op].append(node)
    groups = map(tuple, [*by_label.values(), *by_operation.values()])
    return list(dict.fromkeys(groups))  # A group that is of both sorts is listed once.


def is_a_mean(node: Value) -> bool:
    """Whether `node` divides a sum by a whole number, or multiplies it by one over that."""
    if node.operation not in (table.div, table.mul):
        return False
    left, right = node.operands
    if right is None:
        total = left
        number = node.numbers[1]
    elif left is None and node.operation is table.mul:
        total = right
        number = node.numbers[0]
    else:
        return False
    if total is None or total.operation not in SUMS or number == 0:
        return False
    count = number if node.operation is table.div else 1 / number
    return count > 1 and abs(count - round(count, 0)) < 1e-9


# ---- Wrong slopes


def _left_out(working: Working, node: Value, i: int, slope: Term) -> Term:
    return 1.0


def _without_the_exponent(working: Working, node: Value, i: int, slope: Term) -> Term:
    return slope / working.operands(node)[1]


def _by_the_other_operand(working: Working, node: Value, i: int, slope: Term) -> Term:
    """For the slope of w·x by w, this gives w in place of x."""
    numbers = working.operands(node)
    if node.operation is table.div:
        return table.div.derivatives[1 - i](*numbers)
    is_bias = i >= len(numbers) // 2 * 2  # The bias of a dot product comes after all the pairs.
    return slope if is_bias else numbers[i]


def _at_the_output(working: Working, node: Value, i: int, slope: Term) -> Term:
    """For h = σ(z), this gives σ′(h) in place of σ′(z)."""
    assert node.operation
    return node.operation.derivatives[0](working.values[node])


# ---- Wrong sums over paths


def _only_one_path(i: int, terms: list[Term]) -> list[Term]:
    """Keep one term, as happens when `=` is written for `+=`."""
    return [terms[_position(i, terms)]]


def _all_paths_but_one(i: int, terms: list[Term]) -> list[Term]:
    others = list(terms)
    del others[_position(i, terms)]
    return others or terms


def _position(i: int, terms: list[Term]) -> int:
    """The term that attempt number `i` is about. The last attempt always takes the last term."""
    return i if i < min(len(terms), MOST_PATHS - 1) else -1


# ---- Wrong results


def _negated(working: Working, expected: Expected) -> Expected:
    return {
        question: [-number for number in numbers]
        for question, numbers in (working.forward | expected).items()
    }


def _with_undivided_means(working: Working, expected: Expected) -> Expected:
    """Give the value of each mean as its sum."""
    for question in working.forward:
        if is_a_mean(question.node):
            operands = question.node.operands
            expected[question] = [working.values[x] for x in operands if x is not None]
    return expected


# ---- Telling the learner


def sentence(account: Account, slip: Slip) -> str:
    factor = _slope_name(account, slip.nodes) if slip.nodes else ""
    return account.say(f"slip_{slip.kind}", factor=factor)


def _slope_name(account: Account, nodes: Sequence[Value]) -> str:
    """A name such as "the slope of w1·x1" or "σ′(z_h1)", or just "σ′" for several nodes."""
    node = nodes[0]
    op = node.operation
    assert op
    if len(node.operands) > 1:
        what = account.formula(node, numeric=False).text if len(nodes) == 1 else op.name
        return account.say("slope_of", what=what)
    if len(nodes) > 1 or node.operands[0] is None:
        return op.symbol + "′"
    return printing.primed(op, 0, [account.term(node.operands[0], numeric=False)]).text
