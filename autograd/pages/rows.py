"""The rows of the table as a page needs them: each for one number of operands."""

from collections.abc import Callable, Iterator
from typing import Any

from autograd import table
from autograd.core import internal
from autograd.core.nonfinite import partners
from autograd.core.op import Op, Variadic
from autograd.core.probabilities import Softmax, softmax, softmax_slopes
from autograd.inspection.factors import is_a_sign
from autograd.notation import printing
from autograd.notation.printing import NEEDS_FLOATS, Printed
from autograd.pages.forms import Form, blank, template, tree_of
from autograd.pages.script import function
from autograd.value import Value

Row = dict[str, object]


class Rows:
    def __init__(self) -> None:
        self.made, self.needs_python = list[Row](), list[str]()
        self._found: dict[object, int] = {}

    def of_node(self, node: Value) -> int:
        """The place in `made` of the row that computes this node."""
        op, count = node.operation, len(node.operands)
        assert op
        if isinstance(op, Softmax):
            return self._once((Softmax, count), lambda: self._softmax(count))
        exponent = node.numbers[1] if op is table.power and node.operands[1] is None else None
        try:
            return self._once((op, count, exponent), lambda: self._row(op, count, exponent))
        except NEEDS_FLOATS:
            self.needs_python += [] if op.name in self.needs_python else [op.name]
            return self._once(node.serial, lambda: self._recorded(node, op))

    def _once(self, key: object, make: Callable[[], Row]) -> int:
        if key not in self._found:
            self.made.append(make())
            self._found[key] = len(self.made) - 1
        return self._found[key]

    def _row(self, op: Op, count: int, exponent: float | None) -> Row:
        def slopes(xs: list[Any]) -> object:
            if isinstance(op, Variadic):
                return op.derivatives[0](xs)
            return [derivative(*xs) for derivative in op.derivatives]

        return {
            "value": function(lambda xs: op(*xs), count),
            "slopes": function(slopes, count),
            "pole": function(lambda xs: op.pole(*xs) if op.pole else False, count),
        } | self._description(op, count, exponent)

    def _recorded(self, node: Value, op: Op) -> Row:
        """A primitive that only Python can run gives what it gave there."""
        count = len(node.operands)
        value, slopes = node.data, node.local_grads
        return {
            "value": function(lambda _: value, 0),
            "slopes": function(lambda _: slopes, 0),
            "pole": function(lambda _: True, 0),
        } | self._description(op, count, None)

    def _description(self, op: Op, count: int, exponent: float | None) -> Row:
        terms: list[Any] = self.terms(count + 1)
        blanks: list[Printed] = list(map(blank, range(count)))
        if exponent is not None:  # So that n − 1 is worked out
            terms[1], blanks[1] = exponent, printing.numeral(exponent)
        return {
            "name": op.name,
            "selects": op.selects,
            "partners": partners(op, count),
            "signs": [is_a_sign(op, count, i) for i in range(count)],
            "written": template(printing.written(op, blanks)),
            "locals": list(self._locals(op, terms[:-1], terms[-1])),
        }

    def _locals(self, op: Op, terms: list[Any], result: Form) -> Iterator[object]:
        if isinstance(op, Variadic):
            yield from map(tree_of, printing.printed_slopes(op, terms, result))
            return
        for i in range(len(terms)):
            try:
                yield tree_of(printing.printed_slope(op, i, terms, result))
            except NEEDS_FLOATS:
                primed = printing.primed(op, i, list(map(blank, range(len(terms)))))
                yield template(primed) | {"parts": list(map(tree_of, terms))}

    def _softmax(self, count: int) -> Row:
        """Its operands are the scores, and then k, the number of the output that it is."""

        def value(xs: list[Any]) -> object:
            outputs = enumerate(softmax(xs[:-1]))
            return table.total(*(internal.pick(xs[-1] == j, p, 0) for j, p in outputs))

        own, other = self.terms(2)
        return {
            "value": function(value, count + 1),
            "slopes": function(
                lambda xs: [*softmax_slopes(value(xs), softmax(xs[:-1]), xs[-1]), 0], count + 1
            ),
            "pole": function(lambda _: False, 0),
            "name": "softmax",
            "partners": [],
            "signs": [],
            "written": template(printing.softmax_form(blank(count), [*map(blank, range(count))])),
            "locals": [tree_of(printing.softmax_slope(own, x)) for x in (None, other)],
        }

    def terms(self, count: int) -> list[Form]:
        """Symbols for a formula that the page is to write out."""

        def find_row(op: Op, count: int) -> int:
            return self._once((op, count), lambda: {"value": function(lambda xs: op(*xs), count)})

        return [Form(find_row, {"term": i}) for i in range(count)]
