"""The page that steps through backpropagation: what stepper.js needs to know of the picture."""

from collections import defaultdict
from pathlib import Path

from autograd.explanations.updates import descend
from autograd.inspection.views import Edge
from autograd.pages.assembly import Page, document
from autograd.pages.live import LiveGraph
from autograd.pages.script import function
from autograd.pictures.diagram import legend
from autograd.pictures.scene import Scene
from autograd.value import Value


def stepper(scene: Scene, svg: str) -> Page:
    account, live = scene.account, LiveGraph(scene.account)
    asked = scene.wrt if scene.wrt is not None and scene.show != "values" else None
    goal = account.title(scene.output) if asked is None else account.gradient_name(asked)
    data = live.data(scene.shown) | {
        "show": scene.show,
        "goal": goal.text,
        "isFolded": scene.is_folded,
        "asked": None if asked is None else live.plain.get(asked, -1),
        "folding": scene.folding,
        "foldingAfterEdit": [scene.say("folded_before_edit")] * scene.is_folded,
        "legend": legend(scene) + account.standing_notes(),
        "boxes": [[live.plain[box], scene.ids[box]] for box in scene.boxes],
        "links": [link for box in scene.boxes for link in _links(scene, box, live.plain)],
        "descend": function(lambda given: descend(*given), 3),
    }
    picture = svg[svg.index("<svg") :]
    return document(
        Path(__file__).with_suffix(".html"), scene.say, goal.text, data, picture=picture
    )


def _links(scene: Scene, box: Value, place: dict[Value, int]) -> list[dict[str, object]]:
    """The arrows into `box`, by their source. Each stands for a sum of products of edges."""

    def edge_data(edge: Edge) -> list[int | None]:
        return [place[edge.source], place[edge.target], edge.operand]

    arrows = defaultdict(list)
    for name, edge in scene.arrows_into[box].items():
        stretches = [list(map(edge_data, x)) for x in scene.skipped.get(edge, [(edge,)])]
        arrows[edge.source].append({"id": name, "stretches": stretches})
    return [{"source": place[x], "target": place[box], "arrows": own} for x, own in arrows.items()]
