"""What can be asked of a graph, by printed name: h1, ∂L/∂h1 or ∂o1/∂h1."""

import re
import unicodedata
from difflib import get_close_matches
from typing import Literal, NamedTuple

from autograd.graphs.probabilities import Softmax
from autograd.inspection.account import Account
from autograd.inspection.views import View
from autograd.value import Value


class Question(NamedTuple):
    name: str
    kind: Literal["value", "arrow", "gradient"]
    node: Value
    """The node that is asked about. For an arrow, this is its head."""
    truth: float
    source: Value | None = None
    """The tail of an arrow."""
    level: int = 0
    """Which of `Questions.views` an arrow belongs to."""


class Questions:
    """Finds the question that a name stands for."""

    def __init__(self, account: Account) -> None:
        self.account = account
        everything = set(account.nodes)
        named = {x for x in everything if x.label or not x.operation} | {account.output}
        levels = everything, account.steps, named | account.scores, named
        self.views = [View(shown, everything) for shown in levels]
        """From fine to coarse: an arrow may span one operation, or all between two labels."""
        titles = {account.title(x).text: x for x in account.nodes + account.siblings()}
        self._by_title = {_normalized(title): x for title, x in titles.items()} | titles
        self._by_name = {_normalized(account.name(x).text): x for x in account.nodes}

    def find(self, name: object) -> Question:
        """Spaces in `name` are ignored, and d may stand for ∂."""
        account = self.account
        text = _normalized(str(name))
        node = self._by_title.get(str(name), self._by_title.get(text))
        if node is not None:
            return Question(account.title(node).text, "value", node, node.data)

        direct = re.fullmatch(r"\((.*)\)_\w+", text)  # As in (∂y/∂x)_direct
        fraction = direct[1] if direct else text
        if fraction.startswith(("d", "∂")):
            for slash in re.finditer("/[d∂]", fraction):  # A label may hold a slash too.
                target = self._by_name.get(fraction[1 : slash.start()])
                source = self._by_name.get(fraction[slash.end() :])
                if target is not None and source is not None:
                    return self._derivative(target, source, bool(direct))

        steps = [x for x in account.nodes if x in account.steps]
        known = [write(x).text for write in (account.title, account.gradient_name) for x in steps]
        near = get_close_matches(text.replace("d", "∂"), known, 3, 0.5) or known[:3]
        raise ValueError(
            f"nothing in this graph is called {name!r}. The nearest are {', '.join(near)}"
        )

    def _derivative(self, target: Value, source: Value, is_direct: bool) -> Question:
        account = self.account
        arrows = []
        for level, view in enumerate(self.views):
            if target not in view.shown:
                continue
            for edge in view.merged_edges(target):
                if edge.source is source:
                    name = account.factor_name(edge, view).text
                    arrows.append(Question(name, "arrow", target, edge.factor, source, level))
        # What "direct" leaves out depends on the view, so the answer key's view comes first.
        direct = sorted((x for x in arrows if x.name[0] == "("), key=lambda x: x.level == 0)
        if is_direct and direct:
            return direct[0]
        if target is account.output:
            name = account.gradient_name(source).text
            return Question(name, "gradient", source, account.gradient[source])
        if not arrows:
            raise ValueError(
                f"no arrow leads from {account.title(source).text} "
                f"to {account.title(target).text} in this graph"
            )
        plain = [x for x in arrows if x not in direct]
        return (plain or direct)[0]


def in_order(questions: list[Question]) -> list[Question]:
    """Sort the values forward, and then each gradient backward, after the arrows that it needs."""

    def place(x: Question) -> tuple[float, ...]:
        if x.kind == "value":
            return 0, when_computed(x.node)
        if x.source is None:
            return 1, -x.node.serial, 1
        return 1, -x.source.serial, 0, x.node.serial, x.level

    return sorted(questions, key=place)


def when_computed(node: Value) -> float:
    """A sort key for the forward pass. A softmax's outputs come together, after its scores."""
    if not isinstance(node.operation, Softmax):
        return node.serial
    last_score = max(x.serial for x in node.operands if x is not None)
    return last_score + 1 - 1 / (node.operation.k + 2)


def _normalized(text: str) -> str:
    """The text without spaces or a byte order mark, and with full-width letters made plain."""
    return "".join(unicodedata.normalize("NFKC", text).lstrip("\ufeff").split())
