"""The colours and fonts of diagrams, and Graphviz's labels, which are written like HTML tables."""

import html
import unicodedata

import graphviz

from autograd.notation.printing import words
from autograd.value import Value

PAPER = "#fcfbf8"
INK = "#1c2430"
MUTED = "#556070"
OUTLINE = "#8b95a5"
WHITE = "#ffffff"
GRADIENT = "#17559c"
PATH = "#b8430a"  # For the paths from the node that was asked about
PATH_FILL = "#fff0df"
ALARM = "#b00030"  # For a NaN or a wrong answer
ALARM_FILL = "#ffe3e8"

FONT = "Helvetica,Arial,Liberation Sans,sans-serif"
SMALL = 14
NORMAL = 17
LARGE = 26


def fill_color(node: Value) -> str:
    """Pale blue for a computed node, grey for data, and white for a weight."""
    if node.operation:
        return "#e9f0fa"
    return "#efede8" if node.is_constant else WHITE


def new_graph(header: str) -> graphviz.Digraph:
    graph = graphviz.Digraph("gradients")
    # The background is opaque, so that the picture can also be read on a dark page.
    graph.attr(bgcolor=PAPER, fontname=FONT, pad="0.35", nodesep="0.22", labelloc="t", label=header)
    graph.attr("node", shape="box", style="rounded,filled", fontname=FONT, margin="0.1,0.04")
    graph.attr("edge", fontname=FONT, arrowsize="0.8", penwidth="1.2")
    return graph


def table(lines: list[str], frame: str = 'BORDER="0"') -> str:
    """A label with these lines, each of which is one or more cells."""
    body = "".join(f"<TR>{cells}</TR>" for cells in lines)
    return f'<<TABLE {frame} CELLBORDER="0" CELLSPACING="0" CELLPADDING="2">{body}</TABLE>>'


def cell(text: str, size: int, color: str = INK, bold: bool = False, **attributes: str) -> str:
    """One cell of a label. All text passes through here, so this is where it is escaped.

    A page finds a cell by its ID, which Graphviz writes out only if the cell also has a TOOLTIP.
    """
    text = words(text).text
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    if wide:
        # The viewer may have a Japanese font where this machine has none to measure with.
        attributes["WIDTH"] = str(round(size * (1.05 * wide + 0.62 * (len(text) - wide)) + 4))
    # Graphviz reads a backslash as the start of an escape even here, and trips over a lone "]".
    escaped = html.escape(text).replace("\\", "\\\\").replace("]", "&#93;")
    if bold:
        escaped = f"<B>{escaped}</B>"
    options = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f'<TD{options}><FONT POINT-SIZE="{size}" COLOR="{color}">{escaped}</FONT></TD>'
