"""How a scene looks: its Graphviz source."""

from itertools import groupby, pairwise

import graphviz

from autograd.inspection.views import Edge
from autograd.notation.printing import digits
from autograd.pictures.folding import columns, depth
from autograd.pictures.scene import Scene
from autograd.pictures.style import (
    ALARM,
    ALARM_FILL,
    GRADIENT,
    INK,
    LARGE,
    MUTED,
    NORMAL,
    OUTLINE,
    PATH,
    PATH_FILL,
    SMALL,
    WHITE,
    cell,
    fill_color,
    new_graph,
    table,
)
from autograd.value import Value

MOST_COLUMNS = 7  # A graph with more columns than this runs down the page instead of across.


def diagram(scene: Scene) -> graphviz.Digraph:
    graph = new_graph(_header(scene))
    is_across = depth(scene.edges) <= MOST_COLUMNS or (scene.is_folded and not scene.is_chain)
    direction = "LR" if is_across else "TB"
    if scene.is_network:
        graph.attr(rankdir=direction, ranksep="1.3", splines="line")
        _stack_layers(graph, scene)
    else:
        graph.attr(rankdir=direction, ranksep="0.3" if scene.is_chain else "0.7", splines="spline")

    for box, box_id in scene.ids.items():
        arrows = scene.arrows_into[box]
        order = list(arrows)
        ordering = None
        inner = [arrow for arrow in arrows if arrows[arrow].source.operation]
        sources = {edge.source for edge in arrows.values()}
        if not scene.is_network and len(inner) == 2 and len(sources) == len(arrows) > 2:
            # With the leaves between two inner nodes, both of those have room for their own arrows.
            order = [inner[0], *(arrow for arrow in arrows if arrow not in inner), inner[1]]
            ordering = "in"
        graph.node(box_id, id=box_id, ordering=ordering, **_box(scene, box, box_id))
        for arrow in order:
            edge = arrows[arrow]
            graph.edge(scene.ids[edge.source], box_id, id=arrow, **_arrow(scene, edge))
    return graph


def _header(scene: Scene) -> str:
    lines = [cell(scene.title(), LARGE, bold=True, HEIGHT="44")]
    lines += [cell(note, SMALL + 1, bold=True) for note in scene.notes()]
    lines += [cell(line, SMALL, MUTED) for line in scene.legend()]
    return table([*lines, '<TD HEIGHT="14"></TD>'], 'BORDER="0" ID="header" TOOLTIP=" "')


def _stack_layers(graph: graphviz.Digraph, scene: Scene) -> None:
    """Stack each layer's neurons in their order, with arrows that run from side to side."""
    graph.attr(outputorder="edgesfirst")
    # Arrows are drawn in the order in which their tails are named. The thick ones must lie on top.
    for box in sorted(scene.boxes, key=lambda box: box in scene.highlighted):
        graph.node(scene.ids[box])
    column = columns(scene.edges)
    for _, layer in groupby(sorted(scene.boxes, key=lambda box: column[box]), column.get):
        with graph.subgraph() as stack:
            stack.attr(rank="same")
            for above, below in pairwise(layer):
                stack.edge(scene.ids[above], scene.ids[below], style="invis")
    graph.attr("edge", tailport="e", headport="w")


def _box(scene: Scene, box: Value, box_id: str) -> dict[str, str]:
    """The Graphviz attributes of a box."""
    lines = [_captioned(scene.say("value"), MUTED, box.data, INK, f"{box_id}-value")]
    if scene.show != "values":
        name = scene.account.gradient_name(box).text
        gradient = scene.account.gradient[box]
        lines.append(_captioned(name, GRADIENT, gradient, GRADIENT, f"{box_id}-grad"))
    heading = scene.heading(box)
    if box.operation or scene.is_folded:
        lines.insert(0, cell(heading, NORMAL, bold=True, COLSPAN="2"))
    else:  # Leaves stack up high, so a leaf's name stands beside its numbers to keep the box flat.
        lines[0] = cell(heading + " ", NORMAL, bold=True, ROWSPAN=str(len(lines))) + lines[0]
    if box in scene.from_folded:
        note = scene.say("of_it_folded", share=digits(scene.from_folded[box]))
        lines.append(cell(note, SMALL, MUTED, COLSPAN="2", ID=f"{box_id}-folded", TOOLTIP=" "))

    if box is scene.nan_origin:
        style = {"fillcolor": ALARM_FILL, "color": ALARM, "penwidth": "2", "peripheries": "2"}
        note = scene.say("nan_here")
        lines.append(
            cell(note, SMALL, ALARM, bold=True, COLSPAN="3", ID=f"{box_id}-nan", TOOLTIP=" ")
        )
    elif box in scene.highlighted:
        style = {"fillcolor": PATH_FILL, "color": PATH, "penwidth": "3.5"}
    else:
        style = {"fillcolor": fill_color(box), "color": OUTLINE, "penwidth": "1.2"}
    return {"label": table(lines), **style}


def _captioned(caption: str, caption_color: str, number: float, color: str, cell_id: str) -> str:
    """Two cells: a caption, and a number whose tooltip has more digits."""
    return cell(caption + " ", SMALL, caption_color, ALIGN="RIGHT") + cell(
        digits(number),
        SMALL + 2,
        color,
        ALIGN="LEFT",
        WIDTH="80",
        ID=cell_id,
        TOOLTIP=f"{number:.12g}",
    )


def _arrow(scene: Scene, edge: Edge) -> dict[str, str]:
    """The Graphviz attributes of an arrow."""
    is_thick = edge.source in scene.highlighted
    style = {"color": PATH, "penwidth": "4", "weight": "2"} if is_thick else {"color": OUTLINE}
    has_room = not scene.is_network
    if scene.is_network and is_thick:
        # In a network, a number has room only at an end that no other thick arrow shares.
        # rendering.py moves the number to the share of the way that `along` gives.
        thick = [other for other in scene.edges if other.source in scene.highlighted]
        shares_tail = sum(other.source is edge.source for other in thick) > 1
        shares_head = sum(other.target is edge.target for other in thick) > 1
        has_room = not (shares_tail and shares_head)
        if shares_tail:
            style["along"] = "0.75"
        else:
            style["along"] = "0.3" if shares_head else "0.5"

    lines = []
    if scene.show != "values" and has_room:
        text = f" {digits(edge.factor)} "
        if is_thick:
            lines.append(cell(text, NORMAL + 2, PATH, bold=True))
        else:
            lines.append(cell(text, SMALL + 1, MUTED))
    if edge in scene.skipped:
        style["style"] = "dashed"
        left_out = {step.source for stretch in scene.skipped[edge] for step in stretch[:-1]}
        lines.append(cell(scene.say("via_folded", len(left_out)), SMALL, MUTED))
    if lines:
        frame = f'BORDER="1" STYLE="rounded" COLOR="{style["color"]}" BGCOLOR="{WHITE}"'
        style["label"] = table(lines, frame)
    return style
