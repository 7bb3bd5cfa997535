"""`mark`: where a learner's backpropagation first went wrong."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from math import isnan
from typing import Any

import numpy as np

from autograd.answers.reading import read
from autograd.answers.slips import slips
from autograd.answers.verdicts import TOLERANCE, VERDICTS, WRONG, judged, leaves_of
from autograd.answers.working import Working
from autograd.core.collector import collector_paused
from autograd.core.graph import require_value
from autograd.core.nonfinite import raise_on_nan
from autograd.core.op import as_float
from autograd.explanations.answer_key import AnswerKey
from autograd.explanations.explain import MOST_IN_A_KEY
from autograd.inspection.account import Account
from autograd.inspection.questions import Question, Questions, in_order
from autograd.notation.language import Catalogue, Language
from autograd.notation.printing import digits
from autograd.pictures import diagram
from autograd.pictures.diagram import LARGE, MUTED, SMALL, cell
from autograd.pictures.draw import MOST_BOXES, Picture
from autograd.pictures.worksheet import worksheet
from autograd.value import Value, topological_order

SIGNS = {"right": "✓", "follows": "→", "wrong": "✗"}
COLORS = {"right": "#17693a", "follows": diagram.GRADIENT, "wrong": diagram.ALARM}


@dataclass(repr=False)
class Marks:
    """Print it. A step that "follows" is right, given the earlier answers, and gets its mark."""

    verdicts: dict[str, str]
    slips: dict[str, str]
    """The kind of mistake, for each wrong answer that one explains."""
    _lines: dict[str, str]
    _say: Catalogue
    _picture: Callable[["Marks"], Picture]
    _notes: list[str] = field(default_factory=list)
    _sentences: dict[str, str] = field(default_factory=dict)
    _earning: Container[str] = ("right", "follows")

    @property
    def first_error(self) -> str | None:
        return next((name for name, x in self.verdicts.items() if x == "wrong"), None)

    @property
    def ok(self) -> bool:
        return self.first_error is None

    @property
    def score(self) -> float:
        return sum(x in self._earning for x in self.verdicts.values()) / len(self.verdicts)

    def draw(self) -> Picture:
        return self._picture(self)

    def summary(self) -> str:
        count, earned = len(self.verdicts), round(self.score * len(self.verdicts))
        if self.ok:
            return self._say("all_right", count)
        carried = earned - list(self.verdicts.values()).count("right")
        score = self._say("score", count, earned=earned, name=self.first_error)
        return f"{score} {self._say('carried', carried, earned=earned)}" if carried else score

    def __str__(self) -> str:
        lines = [f"{SIGNS[x]} {self._lines[name]}" for name, x in self.verdicts.items()]
        return "\n".join([self.summary(), "", *lines, *[""] * bool(self._notes), *self._notes])

    __repr__ = __str__


@collector_paused()
def mark(
    y: Value,
    answers: Mapping[str, Any] | None = None,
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
    if (size := len(topological_order(y))) > MOST_IN_A_KEY:
        raise ValueError(f"{size:,} nodes are too many to mark (the limit is {MOST_IN_A_KEY:,})")
    account = Account(y, None, samples, language)
    raise_on_nan(account.nodes, account.causes, account.weights)
    questions, say = Questions(account), account.say
    given = _read(questions, _set_by_hand(account) if answers is None else answers)
    truths, tolerance = {x: x.truth for x in given}, max(float(tolerance), 1e-12)
    with np.errstate(all="ignore"):
        working = Working(questions, given, leaves_of(questions))
    has_errors = any(verdict == WRONG for verdict, _ in judged(working, truths, [], tolerance))
    known = slips(account) if has_errors else []

    marks = Marks({}, {}, {}, say, lambda marks: _drawn(account, given, marks))
    for (question, answer), (code, i) in zip(
        given.items(), judged(working, truths, known, tolerance)
    ):
        name, verdict = question.name, VERDICTS[int(code)]
        parts = {"name": name, "answer": digits(answer, 6), "truth": digits(question.truth)}
        marks.verdicts[name] = "wrong" if verdict == "blank" else verdict
        marks._lines[name] = say(f"marked_{verdict}", 0, **parts)
        if i >= 0:
            marks.slips[name], marks._sentences[name] = known[int(i)].kind, known[int(i)].sentence
            marks._lines[name] += " " + marks._sentences[name]
    return marks


def _set_by_hand(account: Account) -> dict[str, float]:
    grads = {account.gradient_name(x).text: account.original(x).grad for x in account.nodes}
    if not any(grads.values()):
        raise ValueError("there is nothing to mark: set some nodes' .grad, or pass answers")
    return {name: grad for name, grad in grads.items() if grad}


def _read(questions: Questions, answers: Any) -> dict[Question, float]:
    if not hasattr(answers, "items"):
        raise TypeError(f'answers must be such as {{"∂L/∂w1": 0.02}}, got {type(answers).__name__}')
    given: dict[Question, float] = {}
    for name, answer in answers.items():
        if (question := questions.find(name)) in given:
            raise ValueError(f"{question.name} is answered twice")
        given[question] = np.float64(read(question.name, answer))
    if not given:
        raise ValueError("there is nothing to mark: answers is empty")
    return {question: given[question] for question in in_order(list(given))}


def _drawn(account: Account, given: dict[Question, float], marks: Marks) -> Picture:
    shown = account.steps | {x for q in given for x in (q.node, q.source) if x in account.gradient}
    if len(shown) > MOST_BOXES:
        raise ValueError(f"{len(shown):,} boxes are too many to draw (the limit is {MOST_BOXES})")
    entries = {}
    for question, answer in given.items():
        verdict = marks.verdicts[question.name]
        text = f"{'' if isnan(answer) else digits(answer)} {SIGNS[verdict]}"
        text += f" ({digits(question.truth)})" * (verdict != "right")
        fill = {"BGCOLOR": diagram.ALARM_FILL} if question.name == marks.first_error else {}
        entries[question] = cell(text, SMALL, COLORS[verdict], True, ALIGN="LEFT", **fill)
    header = [cell(marks.summary(), LARGE, bold=True)]
    header += [
        cell(marks._lines[name], SMALL + 1, diagram.ALARM) for name in [marks.first_error] if name
    ]
    header.append(cell(account.say("legend_marks"), SMALL, MUTED))
    return Picture(worksheet(AnswerKey(account, shown), entries, header), None)
