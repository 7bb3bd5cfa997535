"""The page that steps through backpropagation: what stepper.js needs to know of the picture."""

from collections import defaultdict
from pathlib import Path

import graphviz

from autograd.explanations.updates import descend
from autograd.inspection.views import Edge
from autograd.pages.assembly import Page, document
from autograd.pages.live import LiveGraph
from autograd.pages.script import function
from autograd.pictures.rendering import svg_element
from autograd.pictures.scene import Scene, goal
from autograd.value import Value


def stepper_page(scene: Scene, diagram: graphviz.Digraph) -> Page:
    live = LiveGraph(scene.account)
    title = goal(scene.account, scene.wrt)
    data = live.data(scene.shown) | {
        "show": scene.show,
        "goal": title,
        "isFolded": scene.is_folded,
        # -1 stands for a node that the output does not depend on.
        "asked": None if scene.wrt is None else live.plain.get(scene.wrt, -1),
        "folding": scene.folding_notes(),
        "foldingAfterEdit": [scene.say("folded_before_edit")] if scene.is_folded else [],
        "legend": scene.legend() + scene.account.standing_notes(),
        "boxes": [[live.plain[box], box_id] for box, box_id in scene.ids.items()],
        "links": [link for box in scene.boxes for link in _links(scene, box, live.plain)],
        "descend": function(lambda arguments: descend(*arguments), 3),
    }
    markup = Path(__file__).with_suffix(".html")
    return document(markup, scene.say, title, data, svg_element(diagram))


def _links(scene: Scene, box: Value, position: dict[Value, int]) -> list[dict[str, object]]:
    """The arrows into `box`, with one link for all those that come from the same source.

    An arrow lists stretches of edges. Its number is the sum of the products along those.
    """

    def edge_data(edge: Edge) -> list[int | None]:
        return [position[edge.source], position[edge.target], edge.operand]

    by_source = defaultdict(list)
    for arrow_id, edge in scene.arrows_into[box].items():
        stretches = [list(map(edge_data, edges)) for edges in scene.skipped.get(edge, [(edge,)])]
        by_source[edge.source].append({"id": arrow_id, "stretches": stretches})
    return [
        {"source": position[source], "target": position[box], "arrows": arrows}
        for source, arrows in by_source.items()
    ]
