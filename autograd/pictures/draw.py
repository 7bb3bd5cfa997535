"""`draw`: a graph as a picture, and the formats that it can be saved in."""

import os
from base64 import b64encode
from collections.abc import Callable, Iterable
from pathlib import Path
from textwrap import wrap
from typing import Literal, get_args

import graphviz

from autograd.core.collector import collector_paused
from autograd.core.graph import require_value
from autograd.explanations.answer_key import AnswerKey
from autograd.inspection.account import Account
from autograd.inspection.questions import Questions
from autograd.notation.language import Language
from autograd.pages.assembly import Page
from autograd.pictures.diagram import LARGE, MUTED, SMALL, cell, diagram
from autograd.pictures.rendering import Paper, render
from autograd.pictures.scene import Scene
from autograd.pictures.sheet import worksheet_page
from autograd.pictures.stepper import stepper
from autograd.pictures.worksheet import BLANK, formula, worksheet
from autograd.value import Value

Show = Literal["all", "values", "given"]
ViewName = Literal["auto", "ops", "named"]
PageMaker = Callable[[Callable[[], str]], Page]  # From what gives the picture's SVG
MOST_READABLE = 30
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
    `show="values"` leaves out derivatives; "given" is a worksheet, whose key is `explain(y)`.
    """
    for node in (y,) if wrt is None else (y, wrt):
        require_value(node, "draw")
    if view not in get_args(ViewName):
        raise ValueError(f'view must be "auto", "ops" or "named", got {view!r}')
    if show not in get_args(Show):
        raise ValueError(f'show must be "all", "values" or "given", got {show!r}')
    if not 1 <= max_boxes <= MOST_BOXES:
        raise ValueError(f"max_boxes must be from 1 to {MOST_BOXES}, got {max_boxes}")
    account = Account(y, wrt, samples, language)
    if show == "given":
        return _worksheet(account, view, max_boxes)
    scene = Scene(account, view, max_boxes, show)
    return Picture(diagram(scene), lambda svg: stepper(scene, svg()))


def _worksheet(account: Account, view: ViewName, max_boxes: int) -> "Picture":
    shown, say = set(account.nodes) if view == "ops" else account.steps, account.say
    sums = {x for x in account.names.meaningful if not x.label}  # Such as z_h1, which come free
    if len(shown - sums) > max_boxes:
        raise ValueError(
            "a worksheet has to show every given number, and this graph would be folded: "
            "use a smaller one, or raise max_boxes"
        )
    key, questions = AnswerKey(account, shown), Questions(account)
    sections = {name: list(map(questions.find, names)) for name, names in key.names().items()}
    goal = (
        account.title(account.output)
        if account.asked is None
        else account.gradient_name(account.asked)
    )
    header = [cell(f"{say('your_name')}: {'_' * 36}", SMALL + 3, ALIGN="LEFT", HEIGHT="36")]
    header.append(cell(f"{goal.text} = ?", LARGE, bold=True))
    notes = [say("legend_given"), *account.standing_notes()]
    notes += [f"{name.text}: {text}" for name, text in account.classes()]
    header += [cell(line, SMALL, MUTED) for note in notes for line in wrap(note, 96)]
    blanks = {question: BLANK for section in sections.values() for question in section}

    def page(_: object) -> Page:
        picture = render(worksheet(key, {}, []).source, "svg").decode()
        formulas = [formula(key, box) for box in key.given + key.forward]
        is_large = len(formulas) > MOST_READABLE  # Then the picture's own are too small to print.
        return worksheet_page(
            questions, sections, picture, notes + [";  ".join(formulas)] * is_large
        )

    return Picture(worksheet(key, blanks, header), page)


class Picture:
    """Shows itself in Jupyter. Changes made to `graph`, a `graphviz.Digraph`, show when saving."""

    def __init__(self, graph: graphviz.Digraph, page: PageMaker | None) -> None:
        self.graph, self._page = graph, page

    def svg(self) -> str:
        return render(self.graph.source, "svg").decode()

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
        if self._page is None:
            raise ValueError("marks have no page: save them as .svg, .png or .pdf")
        return self._page(self.svg)

    def save(self, path: str | os.PathLike[str], paper: Paper | None = None) -> None:
        """Write an .svg, .png, .pdf or .dot file, or its .html page. `paper` fits a PDF to it."""
        if paper is not None and paper not in get_args(Paper):
            raise ValueError(f'paper must be "A4" or "letter", got {paper!r}')
        if paper and Path(path).suffix.lower() != ".pdf":
            raise ValueError(f"only a PDF has a paper size: end the name {path} in .pdf")
        match Path(path).suffix.lower():
            case ".svg" | ".png" | ".pdf" as suffix:
                content = render(self.graph.source, suffix[1:], paper)
            case ".dot":
                content = self.graph.source.encode()
            case ".html":
                content = self.page().html.encode()
            case _:
                raise ValueError(
                    f"cannot save {path}: end its name in .svg, .png, .pdf, .dot or .html"
                )
        Path(path).write_bytes(content)
