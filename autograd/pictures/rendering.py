"""Running Graphviz."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import Literal

import numpy as np

Paper = Literal["A4", "letter"]
PNG_DPI = 144
PAGES, MARGIN = {"A4": (595.276, 841.89), "letter": (612, 792)}, 28  # In points

_graphviz_lock = threading.Lock()


def render(source: str, format: str, paper: Paper | None = None) -> bytes:
    import pygraphviz

    with _graphviz_lock, _complaints_raised():
        graph = pygraphviz.AGraph(string=source)
        if format == "png":
            graph.graph_attr.setdefault("dpi", PNG_DPI)
        graph.layout("dot")
        for edge in graph.edges():
            if edge.attr.get("lp"):
                edge.attr["lp"] = _onto_the_arrow(*map(edge.attr.get, ["lp", "pos", "along"]))
        if paper:
            graph.graph_attr.update(_fitted(graph.graph_attr["bb"], paper))
        content = graph.draw(format=format)
    # A date would make two runs differ. Spaces keep the PDF's byte offsets right.
    date = rb"/CreationDate \(D:[^)]*\)"
    return re.sub(date, lambda found: b" " * len(found[0]), content) if format == "pdf" else content


def _fitted(bounds: str, paper: Paper) -> dict[str, str]:
    """The settings for one white page, turned whichever way lets the picture be larger."""
    size, upright = np.array(bounds.split(",")[2:], float), np.array(PAGES[paper])
    page = max(upright, upright[::-1], key=lambda page: min(((page - 2 * MARGIN) / size).min(), 1))
    zoom = min(((page - 2 * MARGIN) / size).min(), 1)
    middle = size[0] / 2, size[1] - (page[1] / 2 - MARGIN) / zoom  # So that it begins at the top
    viewport = ",".join(f"{x:.3f}" for x in [*page, zoom, *middle])
    return {"viewport": viewport, "bgcolor": "white", "pad": "0", "margin": "0", "dpi": "72"}


def _onto_the_arrow(label: str, spline: str, along: str | None) -> str:
    """Graphviz puts a label beside its arrow, where it may seem to belong to the next one.

    This gives the nearest point of the arrow, or the one so far `along` a straight arrow.
    """
    points = np.array([p.split(",") for p in spline.split() if p[0] not in "se"], float)
    t = np.linspace(0, 1, 40)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    curve = np.vstack([bezier @ points[i : i + 4] for i in range(0, len(points) - 3, 3)])
    wish = points[0] + float(along) * (points[-1] - points[0]) if along else label.split(",")
    x, y = curve[np.hypot(*(curve - np.array(wish, float)).T).argmin()]
    return f"{x:.2f},{y:.2f}"


@contextmanager
def _complaints_raised() -> Iterator[None]:
    """Graphviz reports from C, to standard error, and then draws what it could make sense of."""
    with TemporaryFile() as log, ExitStack() as cleanup:
        with suppress(OSError):  # Standard error may be closed.
            saved = os.dup(2)
            cleanup.callback(os.close, saved)
            cleanup.callback(os.dup2, saved, 2)
        os.dup2(log.fileno(), 2)
        yield
        log.seek(0)
        lines = log.read().decode(errors="replace").splitlines(keepends=True)
    if any(line.startswith("Error: ") for line in lines):
        raise ValueError(f"Graphviz cannot draw this graph:\n{''.join(_without_noise(lines))}")
    if others := _without_noise(lines):  # Warnings, and what other threads wrote meanwhile
        print(*others, sep="", end="", file=sys.stderr)


def _without_noise(lines: list[str]) -> list[str]:
    """Graphviz's own copy of Fontconfig warns about settings meant for newer ones."""
    return [line for line in lines if not line.startswith("Fontconfig")]
