"""The usual mistakes. Where several would explain a number, the first is named."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from autograd import table
from autograd.answers.working import Slip, Term, Working
from autograd.core.op import Variadic
from autograd.inspection.account import Account
from autograd.inspection.naming import SUMS
from autograd.notation import printing
from autograd.value import Value

MOST_PATHS = 6
MOST_WORK = 60_000  # Each slip takes one more backward pass, over so many arrows in all.


def slips(account: Account) -> list[Slip]:
    arrows = sum(len(node.operands) for node in account.nodes)
    return list(islice(_all(account), 4 + MOST_WORK // (arrows + 1)))


def is_a_mean(node: Value) -> bool:
    """Whether it divides by a whole number, or multiplies by one over it."""
    numbers = [n for x, n in zip(node.operands, node.numbers) if x is None and n]
    if not numbers or node.operation not in (table.div, table.mul):
        return False
    count = numbers[0] if node.operation is table.div else 1 / numbers[0]
    is_divisor = node.operation is table.mul or node.operands[1] is None
    summed = next(x for x in node.operands if x is not None).operation in SUMS
    return is_divisor and summed and count > 1 and abs(count - round(count, 0)) < 1e-9


def _all(account: Account) -> Iterator[Slip]:
    def slip(kind: str, nodes: list[Value], local: Term, **parts: str) -> Slip:
        return Slip(kind, account.say(f"slip_{kind}", 0, **parts), set(nodes), local)

    inner, say = [node for node in account.nodes if node.operation], account.say
    yield slip("sign", [], None)
    if means := list(filter(is_a_mean, inner)):
        yield slip("mean", means, lambda *_: 1.0)
    most = max(len(account.users[node]) for node in account.nodes)
    for i in range(min(most, MOST_PATHS) if most > 1 else 0):
        for keeps_only in True, False:
            yield Slip("path", say("slip_path"), paths=partial(_some_paths, i, keeps_only))

    by_name, by_row = defaultdict(list), defaultdict(list)
    for node in reversed(inner):
        if node.operation not in SUMS or node.operation is table.sub:
            by_name[node.op, node.label or node.serial].append(node)
            by_row[node.op].append(node)
    names = Counter(op for op, _ in by_name)
    groups = [*by_name.values(), *(nodes for op, nodes in by_row.items() if names[op] > 1)]
    for nodes in groups:
        op, factor = nodes[0].operation, _described(account, nodes)
        if op in (table.mul, table.dot, table.div):
            yield slip("operand", nodes, _other_operand, factor=factor)
        if len(nodes[0].operands) == 1 and not isinstance(op, Variadic):
            yield slip("output", nodes, _at_the_output, factor=factor)
        if op not in (table.sub, table.neg):
            yield slip("missing", nodes, lambda *_: 1.0, factor=factor)
            yield slip("doubled", nodes, lambda working, node, i, x: x * x, factor=factor)
        if op is table.power:
            yield slip("exponent", nodes, lambda working, node, i, x: x / working.operands(node)[1])
    yield slip("upstream", [], None)
    yield from (slip("sign", nodes, lambda working, node, i, x: -x) for nodes in groups)


def _described(account: Account, nodes: list[Value]) -> str:
    node, op = nodes[0], nodes[0].operation
    assert op
    if len(node.operands) > 1:
        what = account.formula(node, False).text if len(nodes) == 1 else op.name
        return account.say("slope_of", what=what)
    if len(nodes) > 1 or node.operands[0] is None:
        return op.symbol + "′"
    return printing.primed(op, 0, [account.term(node.operands[0], False)]).text


def _some_paths(i: int, keeps_only: bool, terms: list[Term]) -> list[Term]:
    """Only one term, as when `=` stands for `+=`, or all but one. The last is always tried."""
    i = len(terms) - 1 if i == MOST_PATHS - 1 else min(i, len(terms) - 1)
    return terms[i : i + 1] if keeps_only or len(terms) == 1 else terms[:i] + terms[i + 1 :]


def _other_operand(working: Working, node: Value, i: int, slope: Term) -> Term:
    """The slope by the operand's partner. For w·x by w, that is w in place of x."""
    xs, op = working.operands(node), node.operation
    if op is table.div:
        return table.div.derivatives[1 - i](*xs)
    return xs[i] if i < len(xs) // 2 * 2 else slope


def _at_the_output(working: Working, node: Value, i: int, slope: Term) -> Term:
    assert node.operation
    return node.operation.derivatives[0](working.values[node])
