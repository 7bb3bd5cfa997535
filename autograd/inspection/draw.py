"""`draw`: a graph as a picture, and the formats that it can be saved in."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

from autograd.core.collector import collector_paused
from autograd.core.graph import require_value
from autograd.inspection.account import Account
from autograd.inspection.diagram import diagram
from autograd.inspection.language import Language
from autograd.inspection.rendering import render
from autograd.inspection.scene import Scene, Show
from autograd.pages.assembly import Page
from autograd.pages.stepper import stepper
from autograd.value import Value

ViewName = Literal["auto", "ops", "named"]
MOST_BOXES = 500  # Beyond this, Graphviz takes minutes over the layout.


@collector_paused()
def draw(
    y: Value,
    wrt: Value | None = None,
    view: ViewName = "auto",
    max_boxes: int = 40,
    *,
    show: Show = "all",
    samples: Iterable[object] | None = None,
    language: Language = "en",
) -> "Picture":
    """The graph behind `y`, with the paths from `wrt` highlighted.

    `view` is "ops" for a box per operation, or "named" to fold unlabelled nodes into the labelled
    ones. "auto" is "named" if any inner node has a label. Past `max_boxes`, the graph is folded.
    `show="values"` leaves out derivatives; "given" leaves blanks for all but the leaves' values.
    """
    for node in (y,) if wrt is None else (y, wrt):
        require_value(node, "draw")
    if view not in get_args(ViewName):
        raise ValueError(f'view must be "auto", "ops" or "named", got {view!r}')
    if show not in get_args(Show):
        raise ValueError(f'show must be "all", "values" or "given", got {show!r}')
    if not 1 <= max_boxes <= MOST_BOXES:
        raise ValueError(f"max_boxes must be from 1 to {MOST_BOXES}, got {max_boxes}")
    return Picture(Scene(Account(y, wrt, samples, language), view, max_boxes, show))


class Picture:
    """Shows itself in Jupyter. Changes made to `graph`, a `graphviz.Digraph`, show when saving."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.graph = diagram(scene)

    def svg(self) -> str:
        return render(self.graph.source, "svg").decode()

    _repr_svg_ = svg

    @collector_paused()
    def page(self) -> Page:
        """The page that steps through the graph. It too shows itself in Jupyter."""
        return stepper(self._scene, self.svg())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .svg, .png, .pdf or .dot file, or an .html page that steps through the graph."""
        match Path(path).suffix.lower():
            case ".svg" | ".png" | ".pdf" as suffix:
                content = render(self.graph.source, suffix[1:])
            case ".dot":
                content = self.graph.source.encode()
            case ".html":
                content = self.page().html.encode()
            case _:
                raise ValueError(
                    f"cannot save {path}: end its name in .svg, .png, .pdf, .dot or .html"
                )
        Path(path).write_bytes(content)
