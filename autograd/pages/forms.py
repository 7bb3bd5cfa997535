"""The symbol that turns a formula into a template, for the page to put names or numbers into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from autograd.core import internal
from autograd.core.algebra import Algebra
from autograd.core.op import Op, as_float
from autograd.notation.printing import ATOM, Printed

Tree = float | dict[str, Any]
RowFinder = Callable[[Op, int], int]
BLANK = "\0{}:{}\0"  # Which term goes here, and the rank below which it needs brackets


@dataclass(eq=False)
class Blank(Printed):
    place: int = 0

    def within(self, rank: int) -> Printed:
        return Printed(BLANK.format(self.place, rank), "", ATOM)


def blank(place: int) -> Printed:
    return Blank(BLANK.format(place, 0), "", place=place)


class Form(Algebra):
    """A tree. Each branch has its notation, and the row that gives its number."""

    def __init__(self, find_row: RowFinder, tree: Tree) -> None:
        self.find_row, self.tree = find_row, tree

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        parts = list(map(tree_of, operands))
        if op is internal.where:  # The page prints only the branch that is taken.
            return Form(self.find_row, {"choice": parts})
        terms = [blank(i) if isinstance(x, Form) else x for i, x in enumerate(operands)]
        printed = blank(0)._apply(op, terms)
        if not isinstance(printed, Printed) or isinstance(printed, Blank):
            return operands[printed.place] if isinstance(printed, Blank) else printed
        row = self.find_row(op, len(parts))
        return Form(self.find_row, template(printed) | {"row": row, "parts": parts})


def template(printed: Printed) -> dict[str, object]:
    return {"text": printed.text, "rank": printed.rank}


def tree_of(form: object) -> Tree:
    return form.tree if isinstance(form, Form) else as_float(form)
