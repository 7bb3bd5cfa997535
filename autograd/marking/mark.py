"""`mark`: where a learner's backpropagation first went wrong."""

from collections.abc import Iterable, Mapping
from math import isnan

import numpy as np

from autograd.answers.reading import read
from autograd.answers.slips import sentence, slips
from autograd.answers.verdicts import TOLERANCE, VERDICTS, WRONG, judge, leaves_of
from autograd.answers.working import Slip, Working
from autograd.explanations.answer_key import AnswerKey
from autograd.explanations.explain import MOST_IN_A_KEY
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import require_value
from autograd.inspection.account import Account
from autograd.inspection.questions import Question, Questions, in_order
from autograd.marking.report import SIGNS, Marks
from autograd.nonfinite import raise_on_nan
from autograd.notation.language import Language
from autograd.notation.printing import digits
from autograd.op import as_float
from autograd.pictures.draw import MOST_BOXES
from autograd.pictures.picture import Picture
from autograd.pictures.style import ALARM, ALARM_FILL, GRADIENT, LARGE, MUTED, SMALL, cell
from autograd.pictures.worksheet_diagram import worksheet_diagram
from autograd.value import Value, topological_order

COLORS = {"right": "#17693a", "follows": GRADIENT, "wrong": ALARM}


@collector_paused()
def mark(
    y: Value,
    answers: Mapping[str, object] | None = None,
    *,
    tolerance: float = TOLERANCE,
    samples: Iterable[object] | None = None,
    language: Language = "en",
) -> Marks:
    """Mark values such as "h1", gradients such as "∂L/∂h1" and arrows such as "∂o1/∂h1".

    Without `answers`, it marks each `.grad` that is not 0. `tolerance` is relative.
    """
    require_value(y, "mark")
    if not 0 <= as_float(tolerance) < 1:
        raise ValueError(f"tolerance must be at least 0 and below 1, got {tolerance}")
    size = len(topological_order(y))
    if size > MOST_IN_A_KEY:
        raise ValueError(f"{size:,} nodes are too many to mark (the limit is {MOST_IN_A_KEY:,})")
    account = Account(y, None, samples, language)
    raise_on_nan(account.nodes, account.causes, account.weights)
    questions = Questions(account)
    if answers is None:
        answers = _grads_set_by_hand(account)
    return _marks(questions, _read(questions, answers), max(float(tolerance), 1e-12))


def _grads_set_by_hand(account: Account) -> dict[str, float]:
    grads = {
        account.gradient_name(node).text: account.original(node).grad for node in account.nodes
    }
    if not any(grads.values()):
        raise ValueError("there is nothing to mark: set some nodes' .grad, or pass answers")
    return {name: grad for name, grad in grads.items() if grad}


def _read(questions: Questions, answers: Mapping[str, object]) -> dict[Question, float]:
    """The answers as numbers, in the order in which backpropagation comes to their questions."""
    if not hasattr(answers, "items"):  # A pandas Series will do, though it is no Mapping.
        raise TypeError(f'answers must be such as {{"∂L/∂w1": 0.02}}, got {type(answers).__name__}')
    given: dict[Question, float] = {}
    for name, answer in answers.items():
        question = questions.find(name)
        if question in given:
            raise ValueError(f"{question.name} is answered twice")
        given[question] = np.float64(read(question.name, answer))
    if not given:
        raise ValueError("there is nothing to mark: answers is empty")
    return {question: given[question] for question in in_order(list(given))}


@np.errstate(all="ignore")
def _marks(questions: Questions, given: dict[Question, float], tolerance: float) -> Marks:
    account = questions.account
    working = Working(questions, given, leaves_of(questions))
    truths = {question: question.truth for question in given}
    known_slips: list[Slip] = []
    results = judge(working, truths, known_slips, tolerance)
    if any(code == WRONG for code, _ in results):  # Trying slips is slow, so it waits for an error.
        known_slips = slips(account)
        results = judge(working, truths, known_slips, tolerance)

    marks: Marks = Marks(account.say, lambda: _draw(account, given, marks))
    for question, (code, slip_position) in zip(given, results):
        name = question.name
        verdict = VERDICTS[int(code)]
        marks.verdicts[name] = "wrong" if verdict == "blank" else verdict
        marks._lines[name] = account.say(
            f"marked_{verdict}",
            name=name,
            answer=digits(given[question], 6),
            truth=digits(question.truth),
        )
        if slip_position >= 0:
            slip = known_slips[int(slip_position)]
            marks.slips[name] = slip.kind
            marks._sentences[name] = sentence(account, slip)
            marks._lines[name] += " " + marks._sentences[name]
    return marks


def _draw(account: Account, given: dict[Question, float], marks: Marks) -> Picture:
    """The worksheet, with the answers and their marks in its blanks."""
    asked_about = {node for question in given for node in (question.node, question.source)}
    shown = account.steps | (account.gradient.keys() & asked_about)
    if len(shown) > MOST_BOXES:
        raise ValueError(f"{len(shown):,} boxes are too many to draw (the limit is {MOST_BOXES})")
    header = [cell(marks.summary(), LARGE, bold=True)]
    entries = {}
    for question, answer in given.items():
        verdict = marks.verdicts[question.name]
        text = f"{'' if isnan(answer) else digits(answer)} {SIGNS[verdict]}"
        if verdict != "right":
            text += f" ({digits(question.truth)})"
        style = {"ALIGN": "LEFT"}
        if question.name == marks.first_error:
            style["BGCOLOR"] = ALARM_FILL
        entries[question] = cell(text, SMALL, COLORS[verdict], bold=True, **style)
    if marks.first_error:
        header.append(cell(marks._lines[marks.first_error], SMALL + 1, ALARM))
    header.append(cell(account.say("legend_marks"), SMALL, MUTED))
    return Picture(worksheet_diagram(AnswerKey(account, shown), entries, header))
