"""A worksheet's picture: a box for each step of the key, with a named line for each blank."""

from collections import defaultdict
from collections.abc import Mapping

import graphviz

from autograd.core.graph import descendants
from autograd.explanations.answer_key import AnswerKey
from autograd.inspection.questions import Question, when_computed
from autograd.notation.printing import digits
from autograd.pictures import diagram
from autograd.pictures.diagram import GRADIENT, INK, MUTED, SMALL, cell, table
from autograd.value import Value

BLANK = cell("_" * 9, SMALL, MUTED, HEIGHT="30", VALIGN="BOTTOM")
ORDER = "value", "gradient", "arrow"


def worksheet(
    key: AnswerKey, entries: Mapping[Question, str], header: list[str]
) -> graphviz.Digraph:
    """`entries` has the cell that stands beside each question. An arrow ends at its own."""
    account, lines = key.account, defaultdict(list)
    for question in sorted(entries, key=lambda x: ORDER.index(x.kind)):
        lines[question.node].append(question)
    boxes = sorted({*key.steps, *key.forward, *lines}, key=when_computed)
    ids, ports = {box: f"n{i}" for i, box in enumerate(boxes)}, {}
    thick = set(descendants([] if account.asked is None else [account.asked.serial], account.nodes))

    graph = diagram.new_graph(table([*header, '<TD HEIGHT="10"></TD>']) if header else "")
    graph.attr(rankdir="LR", ranksep="0.45", nodesep="0.14", pad="0.2")
    for box, name in ids.items():
        rows = [cell(formula(key, box), SMALL + 1, bold=True, COLSPAN="2")]
        for i, question in enumerate(lines[box]):
            ports[question.source, box] = f"{name}:p{i}:w"
            color = {"value": INK, "gradient": GRADIENT, "arrow": MUTED}[question.kind]
            place = {"ALIGN": "RIGHT", "VALIGN": "BOTTOM", "PORT": f"p{i}"}
            rows.append(
                cell(f" {question.name} =", SMALL, color, False, **place) + entries[question]
            )
        fill = diagram.INNER if box.operation else diagram.DATA if box.is_constant else diagram.LEAF
        outline = (
            {"color": diagram.PATH, "penwidth": "3"} if box in thick else {"color": diagram.RULE}
        )
        graph.node(name, table(rows), id=name, fillcolor=fill, margin="0.02,0.04", **outline)
    for box, name in ids.items():
        is_step = box in account.gradient  # Or it is an output of a softmax that nothing uses.
        edges = key.factors.view.merged_edges(box) if is_step else []
        for source in [edge.source for edge in edges] or [x for x in box.operands if x in ids]:
            style = {"color": diagram.PATH, "penwidth": "3"} if source in thick else {}
            graph.edge(
                f"{ids[source]}:e",
                ports.get((source, box), name),
                **({"color": diagram.RULE} | style),
            )
    return graph


def formula(key: AnswerKey, box: Value) -> str:
    account, named = key.account, key.factors.view.shown
    text = account.equation(box, named)[1].text if box.operation else digits(box.data, 6)
    return f"{account.title(box).text} = {text}"
