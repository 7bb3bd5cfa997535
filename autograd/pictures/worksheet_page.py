"""The page on which a worksheet is filled in. It marks with `judge`, written out as JavaScript."""

from pathlib import Path

from autograd.answers.slips import sentence, slips
from autograd.answers.verdicts import TOLERANCE, VERDICTS, judge, leaves_of, true_answers
from autograd.answers.working import Working
from autograd.explanations.answer_key import AnswerKey
from autograd.inspection.questions import Question, Questions, in_order
from autograd.notation.printing import NEEDS_FLOATS
from autograd.pages.assembly import Page, document
from autograd.pages.script import Code, function
from autograd.pictures.rendering import svg_element
from autograd.pictures.worksheet_diagram import formula, worksheet_diagram

MOST_READABLE = 30  # With more boxes, the diagram prints too small, so its formulas are listed too.


def worksheet_page(
    key: AnswerKey, questions: Questions, sections: dict[str, list[Question]], notes: list[str]
) -> Page:
    """`sections` has the questions that stand under each title, which is the key of a message."""
    account = key.account
    asked = in_order([question for section in sections.values() for question in section])
    leaves = leaves_of(questions)
    known_slips = slips(account)

    def judge_answers(arguments: list[Code]) -> object:
        """The page passes in the learner's answers, and then the numbers of the leaves."""
        symbols = dict(zip(leaves, arguments[len(asked) :]))
        working = Working(questions, dict(zip(asked, arguments)), symbols)
        return judge(working, true_answers(questions, asked, symbols), known_slips, TOLERANCE)

    try:
        judge_source = function(judge_answers, len(asked) + len(leaves))
    except NEEDS_FLOATS:  # The graph has a primitive that only Python can run.
        judge_source = None

    formulas = [formula(key, box) for box in key.given + key.forward]
    if len(formulas) > MOST_READABLE:
        notes = [*notes, ";  ".join(formulas)]
    position = {question: i for i, question in enumerate(asked)}
    data: dict[str, object] = {
        "judge": judge_source,
        "leaves": list(leaves.values()),
        "names": [question.name for question in asked],
        "sections": [
            [account.say(title), [position[question] for question in section]]
            for title, section in sections.items()
            if section
        ],
        "verdicts": VERDICTS,
        "slips": [sentence(account, slip) for slip in known_slips],
        "notes": notes,
    }
    markup = Path(__file__).with_suffix(".html")
    picture = svg_element(worksheet_diagram(key, {}, []))
    return document(markup, account.say, account.say("worksheet"), data, picture)
