"""How a scene looks: its Graphviz source."""

import html
import unicodedata

import graphviz

from autograd.inspection.printing import digits, words
from autograd.inspection.scene import Scene, depth
from autograd.inspection.views import Edge
from autograd.value import Constant, Value

PAPER, INK, MUTED, RULE = "#fcfbf8", "#1c2430", "#556070", "#8b95a5"
INNER, LEAF, DATA = "#e9f0fa", "#ffffff", "#efede8"
GRADIENT, PATH, PATH_FILL, ALARM, ALARM_FILL = "#17559c", "#b8430a", "#fff0df", "#b00030", "#ffe3e8"
FONT, SMALL, NORMAL, LARGE = "Helvetica,Arial,Liberation Sans,sans-serif", 14, 17, 26
LONGEST_FORMULA = 36
WIDEST = 7  # A graph with more columns than this runs down the page instead.


def diagram(scene: Scene) -> graphviz.Digraph:
    across = depth(scene.edges) <= WIDEST or scene.is_folded
    graph = graphviz.Digraph("gradients")
    graph.attr(
        rankdir="LR" if across else "TB",
        bgcolor=PAPER,  # An opaque sheet reads the same on a dark page.
        fontname=FONT,
        pad="0.35",
        nodesep="0.18",
        ranksep="0.5",
        labelloc="t",
        label=_header(scene),
    )
    graph.attr("node", shape="box", style="rounded,filled", fontname=FONT, margin="0.1,0.04")
    graph.attr("edge", fontname=FONT, arrowsize="0.8")
    for box, name in scene.ids.items():
        arrows = list(scene.arrows_into[box].items())
        inner = [arrow for arrow in arrows if arrow[1].source.operation]
        leaves = [arrow for arrow in arrows if not arrow[1].source.operation]
        # With the leaves between two inner nodes, both of those have room for their own arrows.
        is_spread = len(inner) == 2 < len({edge.source for _, edge in arrows}) == len(arrows)
        graph.node(name, id=name, ordering="in" if is_spread else None, **_box(scene, box, name))
        for arrow_id, edge in [inner[0], *leaves, inner[1]] if is_spread else arrows:
            graph.edge(scene.ids[edge.source], name, id=arrow_id, **_arrow(scene, edge))
    return graph


def heading(scene: Scene, box: Value) -> str:
    """The name of a box, and how it was computed if that is short enough."""
    if box.operation is None:
        return scene.names[box]
    formula = scene.snapshot.formula(box).text
    if len(formula) > LONGEST_FORMULA / (2 if scene.is_folded else 1):
        formula = (
            words(box.operation.symbol if box.operation.symbol == "σ" else box.operation.name).text
            + "(…)"
        )
    return f"{scene.names[box]} = {formula}"


def _box(scene: Scene, box: Value, name: str) -> dict[str, str]:
    value = _pair("value", scene.snapshot.number[box], INK, f"{name}-value")
    gradient = _pair(
        scene.gradient_name(box), scene.snapshot.gradient[box], GRADIENT, f"{name}-grad"
    )
    title = _cell(heading(scene, box), NORMAL, bold=True, COLSPAN="2")
    if box.operation is None and not scene.is_folded:  # Leaves stack up high, so theirs are flat.
        rows = [_cell(heading(scene, box) + " ", NORMAL, bold=True, ROWSPAN="2") + value, gradient]
    else:
        rows = [title, value, gradient]
    if box in scene.from_folded:
        note = f"{digits(scene.from_folded[box])} of it via folded nodes"
        rows.append(_cell(note, SMALL, MUTED, COLSPAN="2"))

    fill = INNER if box.operation else DATA if isinstance(box, Constant) else LEAF
    style = {"fillcolor": fill, "color": RULE, "penwidth": "1.2"}
    if box in scene.highlighted:
        style = {"fillcolor": PATH_FILL, "color": PATH, "penwidth": "3.5"}
    if box is scene.origin:
        style = {"fillcolor": ALARM_FILL, "color": ALARM, "penwidth": "2", "peripheries": "2"}
        rows.append(_cell("NaN begins here", SMALL, ALARM, bold=True, COLSPAN="3"))
    return {"label": _table(rows), **style}


def _arrow(scene: Scene, edge: Edge) -> dict[str, str]:
    text, style = f" {digits(edge.factor)} ", {"color": RULE, "penwidth": "1.2"}
    rows = [_cell(text, SMALL + 1, MUTED)]
    if edge.source in scene.highlighted:
        style = {"color": PATH, "penwidth": "4", "weight": "2"}
        rows = [_cell(text, NORMAL + 2, PATH, bold=True)]
    if edge in scene.skipped:
        style["style"] = "dashed"
        rows.append(_cell(f"via {scene.skipped[edge]:,} folded", SMALL, MUTED))
    return {"label": _table(rows), **style}


def _header(scene: Scene) -> str:
    """The title, what the scene has to say, and the legend."""
    output = scene.names[scene.output]
    legend = [
        f"Box: a value, and how fast {output} changes with it. "
        "Arrow: the local derivative, ∂head/∂tail."
    ]
    if scene.wrt in scene.names:
        legend.append(
            f"Thick: the way from {scene.names[scene.wrt]} to {output}. "
            "Multiply along each path, then add up the paths."
        )
    rows = [_cell(scene.title(), LARGE, bold=True, HEIGHT="44")]
    rows += [_cell(note, SMALL + 1, bold=True) for note in scene.notes]
    rows += [_cell(line, SMALL, MUTED) for line in legend]
    return _table([*rows, '<TD HEIGHT="14"></TD>'])


def _pair(caption: str, number: float, color: str, name: str) -> str:
    # The page finds a number by its ID, which Graphviz writes only for a cell with a tooltip.
    place = {"ALIGN": "LEFT", "WIDTH": "80", "ID": name, "TOOLTIP": f"{number:.12g}"}
    caption_cell = _cell(caption + " ", SMALL, MUTED if color == INK else color, ALIGN="RIGHT")
    return caption_cell + _cell(digits(number), SMALL + 2, color, False, **place)


def _table(rows: list[str]) -> str:
    body = "".join(f"<TR>{cells}</TR>" for cells in rows)
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="2">{body}</TABLE>>'


def _cell(text: str, size: int, color: str = INK, bold: bool = False, **attributes: str) -> str:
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
