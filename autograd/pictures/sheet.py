"""The worksheet's page. Its marking is Python's own formula, written out as JavaScript."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from autograd.answers.slips import slips
from autograd.answers.verdicts import TOLERANCE, VERDICTS, judged, leaves_of, truths
from autograd.answers.working import Working
from autograd.inspection.questions import Question, Questions, in_order
from autograd.notation.printing import NEEDS_FLOATS
from autograd.pages.assembly import Page, document
from autograd.pages.script import Source, function


def worksheet_page(
    questions: Questions, sections: dict[str, list[Question]], svg: str, notes: list[str]
) -> Page:
    asked, say = (
        in_order([x for section in sections.values() for x in section]),
        questions.account.say,
    )
    leaves, known = leaves_of(questions), slips(questions.account)

    def judge(given: list[Any]) -> object:
        symbols = dict(zip(leaves, given[len(asked) :]))
        working = Working(questions, dict(zip(asked, given)), symbols)
        return judged(working, truths(questions, asked, symbols), known, TOLERANCE)

    emitted = Source("null")
    with suppress(*NEEDS_FLOATS):  # Only Python can run some primitives.
        emitted = function(judge, len(asked) + len(leaves))
    place = {question: i for i, question in enumerate(asked)}
    data: dict[str, object] = {
        "judge": emitted,
        "leaves": list(map(float, leaves.values())),
        "names": [question.name for question in asked],
        "sections": [[say(key), [place[x] for x in own]] for key, own in sections.items() if own],
        "verdicts": VERDICTS,
        "slips": [slip.sentence for slip in known],
        "notes": notes,
    }
    picture = svg[svg.index("<svg") :]
    return document(
        Path(__file__).with_suffix(".html"), say, say("worksheet"), data, picture=picture
    )
