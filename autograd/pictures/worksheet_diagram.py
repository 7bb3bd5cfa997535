"""A worksheet's diagram: a box for each step of the answer key, with a line for each question."""

from collections import defaultdict
from collections.abc import Mapping

import graphviz

from autograd.explanations.answer_key import AnswerKey
from autograd.inspection.questions import Question, when_computed
from autograd.notation.printing import digits
from autograd.pictures.scene import highlighted_nodes
from autograd.pictures.style import (
    GRADIENT,
    INK,
    MUTED,
    OUTLINE,
    PATH,
    SMALL,
    cell,
    fill_color,
    new_graph,
    table,
)
from autograd.value import Value

BLANK = cell("_" * 9, SMALL, MUTED, HEIGHT="30", VALIGN="BOTTOM")
KINDS = "value", "gradient", "arrow"  # The order of the questions in a box
COLORS = {"value": INK, "gradient": GRADIENT, "arrow": MUTED}


def worksheet_diagram(
    key: AnswerKey, entries: Mapping[Question, str], header: list[str]
) -> graphviz.Digraph:
    """`entries` has the cell that stands beside each question: a blank, or a marked answer."""
    questions_in = defaultdict(list)
    for question in sorted(entries, key=lambda question: KINDS.index(question.kind)):
        questions_in[question.node].append(question)
    boxes = sorted({*key.steps, *key.forward, *questions_in}, key=when_computed)
    ids = {box: f"n{i}" for i, box in enumerate(boxes)}
    highlighted = highlighted_nodes(key.account)

    def pen(node: Value) -> dict[str, str]:
        """The style of a box's outline, and of the arrows that leave the box."""
        return {"color": PATH, "penwidth": "3"} if node in highlighted else {"color": OUTLINE}

    graph = new_graph(table([*header, '<TD HEIGHT="10"></TD>']) if header else "")
    graph.attr(rankdir="LR", ranksep="0.45", nodesep="0.14", pad="0.2")
    ports = {}  # An arrow that is asked about ends at the line of its question.
    for box, name in ids.items():
        lines = [cell(formula(key, box), SMALL + 1, bold=True, COLSPAN="2")]
        for i, question in enumerate(questions_in[box]):
            ports[question.source, box] = f"{name}:p{i}:w"
            caption = cell(
                f" {question.name} =",
                SMALL,
                COLORS[question.kind],
                ALIGN="RIGHT",
                VALIGN="BOTTOM",
                PORT=f"p{i}",
            )
            lines.append(caption + entries[question])
        graph.node(
            name, table(lines), id=name, fillcolor=fill_color(box), margin="0.02,0.04", **pen(box)
        )
    for box, name in ids.items():
        if box in key.account.gradient:
            sources = [edge.source for edge in key.factors.view.merged_edges(box)]
        else:  # The box is an output of a softmax that nothing uses, so it is no part of the graph.
            sources = [operand for operand in box.operands if operand in ids]
        for source in sources:
            graph.edge(f"{ids[source]}:e", ports.get((source, box), name), **pen(source))
    return graph


def formula(key: AnswerKey, box: Value) -> str:
    """The heading of a box: its name, and its formula or its given number."""
    if box.operation:
        text = key.account.equation(box, key.factors.view.shown)[1].text
    else:
        text = digits(box.data, 6)
    return f"{key.account.title(box).text} = {text}"
