"""What can be asked of a graph, by printed name: h1, ∂L/∂h1 or ∂o1/∂h1."""

import re
import unicodedata
from difflib import get_close_matches
from typing import Literal, NamedTuple

from autograd.inspection.account import Account
from autograd.inspection.views import View
from autograd.value import Value


class Question(NamedTuple):
    name: str
    kind: Literal["value", "arrow", "gradient"]
    node: Value
    """For an arrow, its head."""
    truth: float
    source: Value | None = None
    level: int = 0
    """The view that an arrow belongs to."""


class Questions:
    """An arrow may be one operation, or lead from one labelled node to the next, or lie between."""

    def __init__(self, account: Account) -> None:
        self.account, everything = account, set(account.nodes)
        named = {x for x in account.nodes if x.label or not x.operation} | {account.output}
        sets = everything, account.steps, named | account.scores, named
        self.views = [View(shown, everything) for shown in sets]
        nodes = [*account.nodes, *account.siblings()]
        self._by_title = {_plain(account.title(x).text): x for x in nodes}
        self._by_title |= {account.title(x).text: x for x in nodes}
        self._by_name = {_plain(account.name(x).text): x for x in account.nodes}

    def find(self, name: object) -> Question:
        account, text = self.account, _plain(str(name))
        if (node := self._by_title.get(str(name), self._by_title.get(text))) is not None:
            return Question(account.title(node).text, "value", node, node.data)
        direct = re.fullmatch(r"\((.*)\)_\w+", text)
        fraction = direct[1] if direct else text
        for stroke in re.finditer("/[d∂]", fraction) if fraction[:1] in "d∂" else ():
            sides = fraction[1 : stroke.start()], fraction[stroke.end() :]
            target, source = map(self._by_name.get, sides)
            if target is not None and source is not None:
                return self._derivative(target, source, bool(direct))
        known = [account.title(x).text for x in account.nodes if x in account.steps]
        known += [account.gradient_name(x).text for x in account.nodes if x in account.steps]
        near = get_close_matches(text.replace("d", "∂"), known, 3, 0.5) or known[:3]
        raise ValueError(
            f"nothing in this graph is called {name!r}. The nearest are {', '.join(near)}"
        )

    def _derivative(self, target: Value, source: Value, is_direct: bool) -> Question:
        account, arrows = self.account, []
        for level, view in enumerate(self.views):
            for edge in view.merged_edges(target) if target in view.shown else ():
                if edge.source is source:
                    name = account.factor_name(edge, view).text
                    arrows.append(Question(name, "arrow", target, edge.factor, source, level))
        # What "direct" leaves out depends on the view. The answer key's comes first.
        marked = sorted((x for x in arrows if x.name[0] == "("), key=lambda x: x.level == 0)
        if target is account.output and not (is_direct and marked):
            name = account.gradient_name(source).text
            return Question(name, "gradient", source, account.gradient[source])
        if not arrows:
            names = account.title(source).text, account.title(target).text
            raise ValueError("no arrow leads from {} to {} in this graph".format(*names))
        plain = [x for x in arrows if x.name[0] != "("]
        return (marked + plain if is_direct else plain + marked)[0]


def in_order(questions: list[Question]) -> list[Question]:
    """Forward through the values. Then back, with each gradient after the arrows that it needs."""

    def place(x: Question) -> tuple[float, ...]:
        if x.kind == "value":
            return 0, when_computed(x.node)
        if x.source is None:
            return 1, -x.node.serial, 1
        return 1, -x.source.serial, 0, x.node.serial, x.level

    return sorted(questions, key=place)


def when_computed(node: Value) -> float:
    """A softmax's outputs come together, right after its scores."""
    if (k := getattr(node.operation, "k", None)) is None:
        return node.serial
    return max(x.serial for x in node.operands if x is not None) + (k + 1) / (k + 2)


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).lstrip("\ufeff").split())
