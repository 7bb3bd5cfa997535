"""`Picture`: a diagram that shows itself in Jupyter, and can be saved in several formats."""

import os
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import graphviz

from autograd.graphs.collector import collector_paused
from autograd.pages.assembly import Page
from autograd.pictures.rendering import Paper, render


class Picture:
    """Shows itself in Jupyter. Changes made to `graph`, a `graphviz.Digraph`, show when saving."""

    def __init__(
        self, graph: graphviz.Digraph, make_page: Callable[[graphviz.Digraph], Page] | None = None
    ) -> None:
        self.graph = graph
        self._make_page = make_page

    def svg(self) -> str:
        return render(self.graph, "svg").decode()

    _repr_svg_ = svg

    def _repr_html_(self) -> str:
        """Jupyter prefers this to the SVG, which it would cut off at the cell's edge."""
        source = "data:image/svg+xml;base64," + b64encode(self.svg().encode()).decode()
        return (
            f'<img src="{source}" alt="A computation graph" style="max-width: 100%; height: auto">'
        )

    @collector_paused()
    def page(self) -> Page:
        """The page that steps through the graph, or marks a worksheet. Jupyter shows it too."""
        if self._make_page is None:
            raise ValueError("marks have no page: save them as .svg, .png or .pdf")
        return self._make_page(self.graph)

    def save(self, path: str | os.PathLike[str], paper: Paper | None = None) -> None:
        """Write an .svg, .png, .pdf or .dot file, or its .html page. `paper` fits a PDF to it."""
        if paper is not None and paper not in get_args(Paper):
            raise ValueError(f'paper must be "A4" or "letter", got {paper!r}')
        suffix = Path(path).suffix.lower()
        if paper and suffix != ".pdf":
            raise ValueError(f"only a PDF has a paper size: end the name {path} in .pdf")
        if suffix in (".svg", ".png", ".pdf"):
            content = render(self.graph, suffix[1:], paper)
        elif suffix == ".dot":
            content = self.graph.source.encode()
        elif suffix == ".html":
            content = self.page().html.encode()
        else:
            raise ValueError(f"cannot save {path}: end its name in .svg, .png, .pdf, .dot or .html")
        Path(path).write_bytes(content)
