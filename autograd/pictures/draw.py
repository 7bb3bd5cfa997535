"""`draw`: a graph as a picture, or as a worksheet."""

from collections.abc import Iterable
from functools import partial
from textwrap import wrap
from typing import Literal, get_args

from autograd.explanations.answer_key import AnswerKey
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import require_value
from autograd.inspection.account import Account
from autograd.inspection.questions import Questions
from autograd.notation.language import Language
from autograd.pictures.diagram import diagram
from autograd.pictures.picture import Picture
from autograd.pictures.scene import Scene, ViewName, goal
from autograd.pictures.stepper import stepper_page
from autograd.pictures.style import LARGE, MUTED, SMALL, cell
from autograd.pictures.worksheet_diagram import BLANK, worksheet_diagram
from autograd.pictures.worksheet_page import worksheet_page
from autograd.value import Value

Show = Literal["all", "values", "given"]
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
) -> Picture:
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
    return Picture(diagram(scene), partial(stepper_page, scene))


def _worksheet(account: Account, view: ViewName, max_boxes: int) -> Picture:
    shown = set(account.nodes) if view == "ops" else account.steps
    # Nodes with a name but no label, such as the weighted sum z_h1, do not count as boxes.
    uncounted = {node for node in account.names.meaningful if not node.label}
    if len(shown - uncounted) > max_boxes:
        raise ValueError(
            "a worksheet has to show every given number, and this graph would be folded: "
            "use a smaller one, or raise max_boxes"
        )
    key = AnswerKey(account, shown)
    questions = Questions(account)
    sections = {title: list(map(questions.find, names)) for title, names in key.names().items()}
    blanks = {question: BLANK for section in sections.values() for question in section}

    notes = [account.say("legend_given"), *account.standing_notes()]
    notes += [f"{name.text}: {text}" for name, text in account.classes()]
    header = [
        cell(f"{account.say('your_name')}: {'_' * 36}", SMALL + 3, ALIGN="LEFT", HEIGHT="36"),
        cell(f"{goal(account, account.asked)} = ?", LARGE, bold=True),
        *(cell(line, SMALL, MUTED) for note in notes for line in wrap(note, 96)),
    ]
    graph = worksheet_diagram(key, blanks, header)
    # The page draws a diagram of its own, which has no blanks.
    return Picture(graph, lambda _: worksheet_page(key, questions, sections, notes))
