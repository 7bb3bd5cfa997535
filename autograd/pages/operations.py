"""The operations of the table, described for a page. The page's scripts call them `data.rows`.

An operation gets one description for each number of operands that it is used with:

value, slopes, pole   JavaScript functions of the operands' numbers
written, locals       templates for its formula, and for each of its local derivatives
name, selects         as in the table
partners              for each operand, the position of the operand that it is multiplied by, if any
signs                 for each operand, whether its slope is always 1 or −1
"""

from collections.abc import Callable, Iterator

from autograd import table
from autograd.graphs.probabilities import Softmax, softmax, softmax_slopes
from autograd.inspection.factors import is_a_sign
from autograd.nonfinite import partners
from autograd.notation import printing
from autograd.notation.printing import NEEDS_FLOATS
from autograd.op import Op, Variadic, pick
from autograd.pages.script import Code, function
from autograd.pages.templates import Template, Tree, blank, blanks, text_and_rank, tree_of
from autograd.value import Value

Description = dict[str, object]


class Operations:
    """The descriptions that one page needs. Each is made when it is first asked for."""

    def __init__(self) -> None:
        self.descriptions: list[Description] = []
        self.needs_python: list[str] = []  # The names of the primitives that a page cannot compute
        self._positions: dict[object, int] = {}

    def position_for(self, node: Value) -> int:
        """The position in `descriptions` of the operation that computes `node`."""
        op = node.operation
        assert op
        count = len(node.operands)
        if isinstance(op, Softmax):
            return self._position((Softmax, count), lambda: self._softmax(count))
        exponent = None
        if op is table.power and node.operands[1] is None:
            exponent = node.numbers[1]
        try:
            return self._position(
                (op, count, exponent),
                lambda: _functions(op, count) | self._notation(op, count, exponent),
            )
        except NEEDS_FLOATS:
            if op.name not in self.needs_python:
                self.needs_python.append(op.name)
            return self._position(node.serial, lambda: _recorded(node) | self._notation(op, count))

    def terms(self, count: int) -> list[Template]:
        """Symbols for the arguments of a formula that the page is to write out."""
        return [Template(self._position_of_value, {"term": i}) for i in range(count)]

    def _position_of_value(self, op: Op, count: int) -> int:
        """An operation inside a template needs only its value, so it gets a short description."""
        return self._position((op, count), lambda: {"value": function(lambda xs: op(*xs), count)})

    def _position(self, key: object, describe: Callable[[], Description]) -> int:
        if key not in self._positions:
            self.descriptions.append(describe())  # Its templates may add other descriptions first.
            self._positions[key] = len(self.descriptions) - 1
        return self._positions[key]

    def _notation(self, op: Op, count: int, exponent: float | None = None) -> Description:
        """What the page needs in order to write an operation out."""
        *symbols, result = self.terms(count + 1)
        terms: list[Template | float] = list(symbols)
        operands = blanks(count)
        if exponent is not None:  # With the number in place, the slope of x³ reads 3·x².
            terms[1] = exponent
            operands[1] = printing.numeral(exponent)
        return {
            "name": op.name,
            "selects": op.selects,
            "partners": partners(op, count),
            "signs": [is_a_sign(op, count, i) for i in range(count)],
            "written": text_and_rank(printing.written(op, operands)),
            "locals": list(_slope_templates(op, terms, result)),
        }

    def _softmax(self, count: int) -> Description:
        """One output of a softmax. Its operands are `count` scores and the output's number."""

        def value(operands: list[Code]) -> Code:
            *scores, k = operands
            return table.total(*(pick(k == j, p, 0) for j, p in enumerate(softmax(scores))))

        def slopes(operands: list[Code]) -> object:
            *scores, k = operands
            return [*softmax_slopes(value(operands), softmax(scores), k), 0]

        own, other = self.terms(2)
        return {
            "value": function(value, count + 1),
            "slopes": function(slopes, count + 1),
            "pole": function(lambda _: False, 0),
            "name": "softmax",
            "partners": [],
            "signs": [],
            "written": text_and_rank(printing.softmax_form(blank(count), blanks(count))),
            # The slope by the output's own score, and then by any other score
            "locals": [tree_of(printing.softmax_slope(own, x)) for x in (None, other)],
        }


def _functions(op: Op, count: int) -> Description:
    """What the page needs in order to compute an operation."""
    return {
        "value": function(lambda xs: op(*xs), count),
        "slopes": function(lambda xs: op.slopes(xs, range(count)), count),
        "pole": function(lambda xs: op.pole(*xs) if op.pole else False, count),
    }


def _recorded(node: Value) -> Description:
    """For a primitive that only Python can run: functions that give the numbers Python got."""
    return {
        "value": function(lambda _: node.data, 0),
        "slopes": function(lambda _: node.local_grads, 0),
        "pole": function(lambda _: True, 0),
    }


def _slope_templates(op: Op, terms: list[Template | float], result: Template) -> Iterator[Tree]:
    """The local derivative by each operand. One that has no formula to show is written as f′(x)."""
    if isinstance(op, Variadic):
        yield from map(tree_of, printing.printed_slopes(op, terms, result))
        return
    for i in range(len(terms)):
        try:
            yield tree_of(printing.printed_slope(op, i, terms, result))
        except NEEDS_FLOATS:
            primed = printing.primed(op, i, blanks(len(terms)))
            yield text_and_rank(primed) | {"parts": list(map(tree_of, terms))}
