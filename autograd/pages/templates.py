"""Turning a formula into a template, which the page fills with names or numbers.

A template is printed text with numbered blanks in it, such as "_ · _". A whole formula becomes a
tree of templates, which `written` in text.js writes out. Each part of the tree is one of these:

a float                    a plain number
{term}                     the formula's argument at that position
{choice}                   a condition and two branches, of which only the one taken is written
{text, rank, row, parts}   a template, the position of its operation, and what fills its blanks
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autograd.notation.printing import Printed
from autograd.op import Op, as_float, where
from autograd.symbols.algebra import Algebra

Tree = float | dict[str, object]
BLANK = "\0{}:{}\0"  # Which term goes here, and the rank below which that term needs brackets


@dataclass(eq=False)
class Blank(Printed):
    """A place for a term. Only the page can tell whether that term needs brackets."""

    position: int = 0

    def within(self, rank: int) -> Printed:
        return Printed(BLANK.format(self.position, rank), "")


def blank(position: int) -> Printed:
    return Blank(BLANK.format(position, 0), "", position=position)


def blanks(count: int) -> list[Printed]:
    return list(map(blank, range(count)))


class Template(Algebra):
    """A symbol that builds the tree of templates for whichever formula is run on it."""

    def __init__(self, find_operation: Callable[[Op, int], int], tree: Tree) -> None:
        """`find_operation` gives the page's position for an operation with so many operands."""
        self.find_operation = find_operation
        self.tree = tree

    def _apply(self, op: Op, operands: Sequence["Template | float"]) -> "Template | float":
        parts = list(map(tree_of, operands))
        if op is where:
            return Template(self.find_operation, {"choice": parts})
        terms = [blank(i) if isinstance(x, Template) else x for i, x in enumerate(operands)]
        printed = blank(0)._apply(op, terms)
        if isinstance(printed, Blank):  # Printing has dropped the operation, as in x·1.
            return operands[printed.position]
        if not isinstance(printed, Printed):  # Printing has given a plain number, as for x^0.
            return printed
        tree = text_and_rank(printed) | {"row": self.find_operation(op, len(parts)), "parts": parts}
        return Template(self.find_operation, tree)


def text_and_rank(printed: Printed) -> dict[str, object]:
    return {"text": printed.text, "rank": printed.rank}


def tree_of(term: object) -> Tree:
    """The tree of a formula's result, which is a `Template` or a plain number."""
    return term.tree if isinstance(term, Template) else as_float(term)
