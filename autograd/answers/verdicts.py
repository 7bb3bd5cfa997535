"""Right, follows or wrong, and the slip that explains it: one formula, for Python and the page."""

from collections.abc import Mapping, Sequence
from functools import reduce
from math import isclose
from operator import or_

import numpy as np

from autograd.answers.slips import is_a_mean
from autograd.answers.working import Expected, Slip, Term, Working
from autograd.core.internal import pick
from autograd.inspection.questions import Question, Questions
from autograd.value import Value

VERDICTS = "right", "follows", "wrong", "blank"
RIGHT, FOLLOWS, WRONG, BLANK = range(4)
TOLERANCE = 0.01
SLIP_TOLERANCE = 0.6  # A share of that, so that a slip seldom fits by chance
NOTHING = 1e-12  # What is left where terms cancel


def leaves_of(questions: Questions) -> dict[Value, Term]:
    """As NumPy's floats, which give inf or NaN where Python's would raise."""
    return {x: np.float64(x.data) for x in questions.account.nodes if not x.operation}


@np.errstate(all="ignore")
def judged(
    working: Working, truths: Mapping[Question, Term], slips: Sequence[Slip], tolerance: float
) -> list[tuple[Term, Term]]:
    """For each answer, in order: its verdict, and the position of its slip or -1."""
    local = working.local_slopes(from_results=True)
    ways = [working.backward(x, Slip()) for x in (local, working.local_slopes(from_results=False))]
    slipped = [_with_slip(working, local, slip, ways[0]) for slip in slips]
    results, has_erred = [], False
    for question, answer in working.answers.items():
        expected = [x for way in [working.forward, *ways] for x in way.get(question, ())]
        is_true = _fits(answer, [truths[question]], tolerance)
        is_carried = _fits(answer, expected, tolerance)
        # Before any error, what follows from earlier answers differs only by honest rounding.
        verdict = pick(is_true, RIGHT, pick(is_carried, pick(has_erred, FOLLOWS, RIGHT), WRONG))
        verdict = pick(answer == answer, verdict, BLANK)
        has_erred, slip = has_erred | (verdict == WRONG), -1
        for i, numbers in reversed(list(enumerate(slipped))):
            slip = pick(
                _fits(answer, numbers.get(question, ()), SLIP_TOLERANCE * tolerance), i, slip
            )
        results.append((verdict, pick(verdict == WRONG, slip, -1)))
    return results


def _with_slip(working: Working, local: Term, slip: Slip, right: Expected) -> Expected:
    if slip.kind == "sign" and not slip.nodes:
        return {x: [-y for y in numbers] for x, numbers in (working.forward | right).items()}
    found = working.backward(local, slip)
    for question in working.forward if slip.kind == "mean" else ():
        if is_a_mean(question.node):
            found[question] = [working.values[x] for x in question.node.operands if x is not None]
    return found


def _fits(answer: Term, numbers: Sequence[Term], tolerance: float) -> Term:
    def is_close(x: Term) -> Term:
        is_nothing = (answer * x == 0) & (abs(answer - x) < NOTHING)
        return (abs(answer - x) < tolerance * abs(x)) | (answer == x) | is_nothing

    return reduce(or_, map(is_close, numbers), False)


@np.errstate(all="ignore")
def truths(questions: Questions, asked: list[Question], leaves: Mapping[Value, Term]) -> Term:
    """As formulas of the leaves, so that a page need not hold the answers.

    Where a formula would lose digits, as for a probability near 1, it has to hold that one.
    """

    def worked_out(leaves: Mapping[Value, Term]) -> dict[Question, Term]:
        working = Working(questions, dict.fromkeys(asked, np.nan), leaves)
        found = working.forward | working.backward(working.local_slopes(False), Slip())
        return {question: found[question][0] for question in asked}

    numbers, formulas = worked_out(leaves_of(questions)), worked_out(leaves)
    return {x: formulas[x] if isclose(numbers[x], x.truth) else x.truth for x in asked}
