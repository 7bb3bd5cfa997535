"""Deciding whether each answer is right, follows or is wrong, and which slip explains it.

Like working.py, this is a formula that runs on floats for `mark`, and on symbols for the page.
"""

from collections.abc import Mapping, Sequence
from math import isclose
from typing import TypeVar

import numpy as np

from autograd.answers.working import Slip, Term, Working
from autograd.inspection.questions import Question, Questions
from autograd.op import pick
from autograd.symbols.algebra import Algebra
from autograd.value import Value

T = TypeVar("T", bound=Term)

VERDICTS = "right", "follows", "wrong", "blank"
RIGHT, FOLLOWS, WRONG, BLANK = range(4)  # Their positions, since a formula can only give numbers
TOLERANCE = 0.01
SLIP_TOLERANCE = 0.6  # A slip must fit within this share of the tolerance, or many would by chance.
NEARLY_ZERO = 1e-12  # Rounding may leave this much where terms cancel.


def leaves_of(questions: Questions) -> dict[Value, Term]:
    """The leaves' numbers as NumPy's floats, which give inf or NaN where Python's would raise."""
    return {node: np.float64(node.data) for node in questions.account.nodes if not node.operation}


@np.errstate(all="ignore")
def judge(
    working: Working, truths: Mapping[Question, T], slips: Sequence[Slip], tolerance: float
) -> list[tuple[T, T]]:
    """For each answer in turn: its verdict, and the position in `slips` of its slip, or -1."""
    without_slips = working.without_slips
    with_slips = [working.backward(working.slopes_from_results, slip) for slip in slips]
    results = []
    has_erred = False
    for question, answer in working.answers.items():
        expected = [number for way in without_slips for number in way.get(question, ())]
        is_true = _fits(answer, [truths[question]], tolerance)
        follows = _fits(answer, expected, tolerance)
        # Until the first error, an answer that follows is off only by rounding, so it is right.
        verdict = pick(has_erred, FOLLOWS, RIGHT)
        verdict = pick(follows, verdict, WRONG)
        verdict = pick(is_true, RIGHT, verdict)
        verdict = pick(answer == answer, verdict, BLANK)  # A blank is NaN.
        has_erred |= verdict == WRONG

        slip = -1
        for i in reversed(range(len(slips))):  # Backwards, so that the first slip that fits wins.
            numbers = with_slips[i].get(question, ())
            slip = pick(_fits(answer, numbers, SLIP_TOLERANCE * tolerance), i, slip)
        results.append((verdict, pick(verdict == WRONG, slip, -1)))
    return results


def _fits(answer: Term, numbers: Sequence[Term], tolerance: float) -> Term:
    """Whether `answer` is close to any of the `numbers`. The tolerance is relative."""
    fits = False
    for number in numbers:
        has_zero = answer * number == 0
        error = abs(answer - number)
        are_both_zero = has_zero & (error < NEARLY_ZERO)
        fits |= (error < tolerance * abs(number)) | (answer == number) | are_both_zero
    return fits


@np.errstate(all="ignore")
def true_answers(
    questions: Questions, asked: list[Question], symbols: Mapping[Value, Term]
) -> dict[Question, Term]:
    """The true answers as formulas of the leaves' `symbols`, so that a page need not hold them.

    Where a formula would lose digits, as for a probability near 1, the number itself is given.
    """

    def work_out(leaves: Mapping[Value, Term]) -> dict[Question, Term]:
        working = Working(questions, dict.fromkeys(asked, np.nan), leaves)
        expected = working.forward | working.backward(working.slopes(from_result=False))
        return {question: expected[question][0] for question in asked}

    formulas = work_out(symbols)
    for question, number in work_out(leaves_of(questions)).items():
        assert not isinstance(number, Algebra)
        if not isclose(number, question.truth):
            formulas[question] = question.truth
    return formulas
