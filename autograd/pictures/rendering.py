"""Running Graphviz."""

import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import Literal

import graphviz
import numpy as np

Paper = Literal["A4", "letter"]
PNG_DPI = 144
# Sizes on paper are in points.
PAPER_SIZES = {"A4": (595.276, 841.89), "letter": (612, 792)}
MARGIN = 28

_graphviz_lock = threading.Lock()


def render(diagram: graphviz.Digraph, format: str, paper: Paper | None = None) -> bytes:
    """Lay a diagram out, and give the content of its "svg", "png" or "pdf" file."""
    import pygraphviz

    with _graphviz_lock, _errors_raised():
        graph = pygraphviz.AGraph(string=diagram.source)
        if format == "png":
            graph.graph_attr.setdefault("dpi", PNG_DPI)
        graph.layout("dot")
        for edge in graph.edges():
            if edge.attr.get("lp"):  # The position of the edge's label
                edge.attr["lp"] = _onto_the_arrow(edge.attr)
        if paper:
            graph.graph_attr.update(_fitted(graph.graph_attr["bb"], paper))
        content = graph.draw(format=format)
    if format != "pdf":
        return content
    # A date would make two runs differ. Spaces in its place keep the PDF's byte offsets right.
    return re.sub(rb"/CreationDate \(D:[^)]*\)", lambda date: b" " * len(date[0]), content)


def svg_element(diagram: graphviz.Digraph) -> str:
    """The diagram as an element for an HTML page, without the preamble of an SVG file."""
    svg = render(diagram, "svg").decode()
    return svg[svg.index("<svg") :]


def _fitted(bounding_box: str, paper: Paper) -> dict[str, str]:
    """The settings for one white page, turned whichever way lets the picture be larger."""
    _, _, width, height = map(float, bounding_box.split(","))

    def zoom_on(page: tuple[float, ...]) -> float:
        return min((page[0] - 2 * MARGIN) / width, (page[1] - 2 * MARGIN) / height, 1)

    upright = PAPER_SIZES[paper]
    page = max(upright, upright[::-1], key=zoom_on)
    zoom = zoom_on(page)
    # This point of the picture goes to the middle of the page, so the picture begins at the top.
    middle = width / 2, height - (page[1] / 2 - MARGIN) / zoom
    viewport = ",".join(f"{number:.3f}" for number in [*page, zoom, *middle])
    return {"viewport": viewport, "bgcolor": "white", "pad": "0", "margin": "0", "dpi": "72"}


def _onto_the_arrow(edge: Mapping[str, str]) -> str:
    """A position on an arrow for its label, from the attributes that the layout gave the arrow.

    Graphviz puts a label beside its arrow, where it may seem to belong to the next one. This gives
    the nearest point of the arrow, or the point at the share `along` of a straight arrow's length.
    """
    # "pos" lists the control points of cubic Bézier curves. Those marked s or e are arrowheads.
    points = np.array([p.split(",") for p in edge["pos"].split() if p[0] not in "se"], float)
    t = np.linspace(0, 1, 40)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    curve = np.vstack([bezier @ points[i : i + 4] for i in range(0, len(points) - 3, 3)])
    if edge.get("along"):
        wanted = points[0] + float(edge["along"]) * (points[-1] - points[0])
    else:
        wanted = np.array(edge["lp"].split(","), float)
    distances = np.hypot(*(curve - wanted).T)
    x, y = curve[distances.argmin()]
    return f"{x:.2f},{y:.2f}"


@contextmanager
def _errors_raised() -> Iterator[None]:
    """Turn Graphviz's errors into exceptions.

    Its C code only writes them to standard error, and then draws what it could make sense of.
    """
    with TemporaryFile() as log, ExitStack() as cleanup:
        with suppress(OSError):  # Standard error may be closed.
            saved = os.dup(2)
            cleanup.callback(os.close, saved)
            cleanup.callback(os.dup2, saved, 2)
        os.dup2(log.fileno(), 2)
        yield
        log.seek(0)
        lines = log.read().decode(errors="replace").splitlines(keepends=True)
    # Graphviz's own copy of Fontconfig warns about settings that are meant for newer ones.
    report = "".join(line for line in lines if not line.startswith("Fontconfig"))
    if any(line.startswith("Error: ") for line in lines):
        raise ValueError(f"Graphviz cannot draw this graph:\n{report}")
    if report:  # Pass on its warnings, and whatever other threads wrote meanwhile.
        print(report, end="", file=sys.stderr)
