"""How a scene looks: its Graphviz source."""

import html
import unicodedata
from itertools import groupby, pairwise

import graphviz

from autograd.inspection.views import Edge
from autograd.notation.printing import digits, words
from autograd.pictures.scene import Scene, columns, depth
from autograd.value import Value

PAPER, INK, MUTED, RULE = "#fcfbf8", "#1c2430", "#556070", "#8b95a5"
INNER, LEAF, DATA = "#e9f0fa", "#ffffff", "#efede8"
GRADIENT, PATH, PATH_FILL, ALARM, ALARM_FILL = "#17559c", "#b8430a", "#fff0df", "#b00030", "#ffe3e8"
FONT, SMALL, NORMAL, LARGE = "Helvetica,Arial,Liberation Sans,sans-serif", 14, 17, 26
LONGEST_FORMULA = 48
WIDEST = 7  # A graph with more columns than this runs down the page instead.


def new_graph(header: str) -> graphviz.Digraph:
    graph = graphviz.Digraph("gradients")
    # An opaque sheet reads the same on a dark page.
    graph.attr(bgcolor=PAPER, fontname=FONT, pad="0.35", nodesep="0.22", labelloc="t", label=header)
    graph.attr("node", shape="box", style="rounded,filled", fontname=FONT, margin="0.1,0.04")
    graph.attr("edge", fontname=FONT, arrowsize="0.8", penwidth="1.2")
    return graph


def diagram(scene: Scene) -> graphviz.Digraph:
    across = depth(scene.edges) <= WIDEST or (scene.is_folded and not scene.is_chain)
    graph = new_graph(_header(scene))
    graph.attr(
        rankdir="LR" if across else "TB",
        ranksep="1.3" if scene.is_network else "0.3" if scene.is_chain else "0.7",
        splines="line" if scene.is_network else "spline",
    )
    if scene.is_network:
        _stack_in_order(graph, scene)
    for box, name in scene.ids.items():
        arrows = list(scene.arrows_into[box].items())
        inner = [arrow for arrow in arrows if arrow[1].source.operation]
        leaves = [arrow for arrow in arrows if not arrow[1].source.operation]
        # With the leaves between two inner nodes, both of those have room for their own arrows.
        sources = {edge.source for _, edge in arrows}
        is_spread = not scene.is_network and len(inner) == 2 < len(sources) == len(arrows)
        graph.node(name, id=name, ordering="in" if is_spread else None, **_box(scene, box, name))
        for arrow_id, edge in [inner[0], *leaves, inner[1]] if is_spread else arrows:
            graph.edge(scene.ids[edge.source], name, id=arrow_id, **_arrow(scene, edge))
    return graph


def _stack_in_order(graph: graphviz.Digraph, scene: Scene) -> None:
    """Each layer from top to bottom, with arrows from side to side and the thick ones on top."""
    graph.attr(outputorder="edgesfirst")
    for box in sorted(scene.boxes, key=lambda box: box in scene.highlighted):
        graph.node(scene.ids[box])  # Arrows are drawn in the order in which their tails are named.
    column = columns(scene.edges)
    for _, layer in groupby(sorted(scene.boxes, key=lambda x: column.get(x, 1)), column.get):
        with graph.subgraph() as stack:
            stack.attr(rank="same")
            for above, below in pairwise(layer):
                stack.edge(scene.ids[above], scene.ids[below], style="invis")
    graph.attr("edge", tailport="e", headport="w")


def heading(scene: Scene, box: Value) -> str:
    """The name of a box, and how it was computed if that is short enough."""
    account, longest = scene.account, LONGEST_FORMULA / (2.5 if scene.is_folded else 1)
    for named in (scene.labelled, scene.meaningful) if box.operation else ():
        formula = account.equation(box, named)[1]
        is_clear = named.issuperset(formula.mentions) and formula.mentions
        if is_clear and len(formula.text) <= longest:
            return f"{scene.names[box]} = {formula.text}"
    return scene.names[box]


def _box(scene: Scene, box: Value, name: str) -> dict[str, str]:
    account, rows = scene.account, [_pair(scene.say("value"), box.data, INK, f"{name}-value")]
    if scene.show != "values":
        gradient = account.gradient[box]
        rows.append(_pair(account.gradient_name(box).text, gradient, GRADIENT, f"{name}-grad"))
    title = heading(scene, box)
    if not box.operation and not scene.is_folded:  # Leaves stack up high, so theirs are flat.
        rows[0] = cell(title + " ", NORMAL, bold=True, ROWSPAN=str(len(rows))) + rows[0]
    else:
        rows.insert(0, cell(title, NORMAL, bold=True, COLSPAN="2"))
    if box in scene.from_folded:
        note = scene.say("of_it_folded", share=digits(scene.from_folded[box]))
        rows.append(cell(note, SMALL, MUTED, False, COLSPAN="2", **_found_as(f"{name}-folded")))

    fill = INNER if box.operation else DATA if box.is_constant else LEAF
    style = {"fillcolor": fill, "color": RULE, "penwidth": "1.2"}
    if box in scene.highlighted:
        style = {"fillcolor": PATH_FILL, "color": PATH, "penwidth": "3.5"}
    if box is scene.origin:
        style = {"fillcolor": ALARM_FILL, "color": ALARM, "penwidth": "2", "peripheries": "2"}
        place = _found_as(f"{name}-nan")
        rows.append(cell(scene.say("nan_here"), SMALL, ALARM, True, COLSPAN="3", **place))
    return {"label": table(rows), **style}


def _arrow(scene: Scene, edge: Edge) -> dict[str, str]:
    is_thick = edge.source in scene.highlighted
    style = {"color": PATH, "penwidth": "4", "weight": "2"} if is_thick else {"color": RULE}
    rows = []
    has_room = not scene.is_network
    if scene.is_network and is_thick:  # There is room for a number where thick arrows fan out.
        thick = [other for other in scene.edges if other.source in scene.highlighted]
        shares_tail = sum(other.source is edge.source for other in thick) > 1
        shares_head = sum(other.target is edge.target for other in thick) > 1
        has_room = not (shares_tail and shares_head)
        style["along"] = "0.75" if shares_tail else "0.3" if shares_head else "0.5"
    if scene.show != "values" and has_room:
        text = digits(edge.factor)
        size, color = (NORMAL + 2, PATH) if is_thick else (SMALL + 1, MUTED)
        rows.append(cell(f" {text} ", size, color, bold=is_thick))
    if edge in scene.skipped:
        style["style"] = "dashed"
        left_out = {step.source for stretch in scene.skipped[edge] for step in stretch[:-1]}
        rows.append(cell(scene.say("via_folded", len(left_out)), SMALL, MUTED))
    bead = f'BORDER="1" STYLE="rounded" COLOR="{style["color"]}" BGCOLOR="{LEAF}"'
    return style | ({"label": table(rows, bead)} if rows else {})


def legend(scene: Scene) -> list[str]:
    y = scene.account.name(scene.output).text
    is_bare = scene.is_network and scene.wrt is None and scene.show == "all"
    lines = [scene.say("legend_boxes" if is_bare else f"legend_{scene.show}", y=y)]
    if scene.wrt is not None and scene.wrt in scene.names and scene.show != "values":
        lines.append(scene.say("legend_thick", x=scene.account.name(scene.wrt).text, y=y))
    return lines


def _header(scene: Scene) -> str:
    """The title, what the scene has to say, and the legend."""
    rows = [cell(scene.title(), LARGE, bold=True, HEIGHT="44")]
    rows += [cell(note, SMALL + 1, bold=True) for note in scene.notes]
    rows += [cell(line, SMALL, MUTED) for line in legend(scene)]
    return table([*rows, '<TD HEIGHT="14"></TD>'], 'BORDER="0" ID="header" TOOLTIP=" "')


def _pair(caption: str, number: float, color: str, name: str) -> str:
    caption_cell = cell(caption + " ", SMALL, MUTED if color == INK else color, ALIGN="RIGHT")
    text, tip = digits(number), f"{number:.12g}"
    place = {"ALIGN": "LEFT", "WIDTH": "80"} | _found_as(name, tip)
    return caption_cell + cell(text, SMALL + 2, color, False, **place)


def _found_as(name: str, tooltip: str = " ") -> dict[str, str]:
    """The page finds a cell by its ID, which Graphviz writes only for one with a tooltip."""
    return {"ID": name, "TOOLTIP": tooltip}


def table(rows: list[str], frame: str = 'BORDER="0"') -> str:
    body = "".join(f"<TR>{cells}</TR>" for cells in rows)
    return f'<<TABLE {frame} CELLBORDER="0" CELLSPACING="0" CELLPADDING="2">{body}</TABLE>>'


def cell(text: str, size: int, color: str = INK, bold: bool = False, **attributes: str) -> str:
    """All text passes through here, so this is where it is escaped."""
    text = words(text).text
    if wide := sum(unicodedata.east_asian_width(c) in "WF" for c in text):
        # The viewer may have a Japanese font where this machine has none to measure with.
        attributes["WIDTH"] = str(round(size * (1.05 * wide + 0.62 * (len(text) - wide)) + 4))
    # Graphviz reads a backslash as the start of an escape even here, and trips over a lone "]".
    escaped = html.escape(text).replace("\\", "\\\\").replace("]", "&#93;")
    escaped = f"<B>{escaped}</B>" if bold else escaped
    options = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f'<TD{options}><FONT POINT-SIZE="{size}" COLOR="{color}">{escaped}</FONT></TD>'
