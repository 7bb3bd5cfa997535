"""The worksheet's page. Its marking is Python's own formula, written out as JavaScript."""

from contextlib import suppress
from typing import Any

from autograd.inspection.printing import NEEDS_FLOATS
from autograd.inspection.questions import Question, Questions, in_order
from autograd.marking.slips import slips
from autograd.marking.verdicts import TOLERANCE, VERDICTS, judged, leaves_of, truths
from autograd.marking.working import Working
from autograd.pages.assembly import HERE, Page, document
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
    return document(HERE / "worksheet.html", say, say("worksheet"), data, picture=picture)
