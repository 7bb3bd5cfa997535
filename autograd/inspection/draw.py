"""`draw`: a graph as a picture, and the formats that it can be saved in."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from autograd.collector import collector_paused
from autograd.graph import require_value
from autograd.inspection.diagram import diagram
from autograd.inspection.page import page
from autograd.inspection.scene import Scene
from autograd.inspection.snapshot import Snapshot
from autograd.value import Value

MOST_BOXES = 500  # Beyond this, Graphviz takes minutes over the layout.
PNG_DPI = 144

_graphviz_lock = threading.Lock()


@collector_paused()
def draw(y: Value, wrt: Value | None = None, view: str = "auto", max_boxes: int = 40) -> "Picture":
    """The graph behind `y`, with the paths from `wrt` highlighted.

    `view` is "ops" for a box per operation, or "named" to fold unlabelled nodes into the labelled
    ones. "auto" is "named" if any inner node has a label. Past `max_boxes`, the graph is folded.
    """
    for node in (y,) if wrt is None else (y, wrt):
        require_value(node, "draw")
    if view not in ("auto", "ops", "named"):
        raise ValueError(f'view must be "auto", "ops" or "named", got {view!r}')
    if not 1 <= max_boxes <= MOST_BOXES:
        raise ValueError(f"max_boxes must be from 1 to {MOST_BOXES}, got {max_boxes}")
    return Picture(Scene(Snapshot(y), wrt, view, max_boxes))


class Picture:
    """Shows itself in Jupyter. Changes made to `graph`, a `graphviz.Digraph`, show when saving."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.graph = diagram(scene)

    def svg(self) -> str:
        return _render(self.graph.source, "svg").decode()

    _repr_svg_ = svg

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .svg, .png, .pdf or .dot file, or an .html page that steps through the graph."""
        match Path(path).suffix.lower():
            case ".svg" | ".png" | ".pdf" as suffix:
                content = _render(self.graph.source, suffix[1:])
            case ".dot":
                content = self.graph.source.encode()
            case ".html":
                content = page(self._scene, self.svg()).encode()
            case _:
                raise ValueError(
                    f"cannot save {path}: end its name in .svg, .png, .pdf, .dot or .html"
                )
        Path(path).write_bytes(content)


def _render(source: str, format: str) -> bytes:
    import pygraphviz

    with _graphviz_lock, _complaints_raised():
        graph = pygraphviz.AGraph(string=source)
        if format == "png":
            graph.graph_attr.setdefault("dpi", PNG_DPI)
        content = graph.draw(format=format, prog="dot")
    # A date would make two runs differ. Spaces keep the PDF's byte offsets right.
    date = rb"/CreationDate \(D:[^)]*\)"
    return re.sub(date, lambda found: b" " * len(found[0]), content) if format == "pdf" else content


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
