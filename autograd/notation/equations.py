"""Laying out equations, as text and as LaTeX."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autograd.notation.printing import Printed, joined, words

WIDTH = 72  # The columns that are available to the right of the first equals sign
TEXT_SIGNS = {"=": " = ", "+": " + ", "←": " ← ", ":": ": "}
LATEX_SIGNS = {"=": "=", "+": r"\quad +", "←": r"\leftarrow", ":": ":"}
BLANK = words("")


class Line(NamedTuple):
    """One printed line. The lines of a block are aligned at their signs."""

    left: Printed
    sign: str
    right: Printed


class Block(NamedTuple):
    heading: str
    lines: list[Line]


def equation(forms: Sequence[Printed], sign: str = "=", stacked: bool = False) -> list[Line]:
    """Lay out a = b = c on as few lines as it fits. A long sum gets a line for each term.

    If `stacked`, every form but the last starts a new line, and so does every term of a sum.
    """
    lines: list[Line] = []
    can_continue = False  # Whether another form may follow on the last line
    for form in forms[1:]:
        is_last = form is forms[-1]
        is_stacked = stacked and not is_last
        if len(form.summands) > 1 and (is_stacked or _width(form.text) > WIDTH):
            lines.append(Line(BLANK, "=", form.summands[0]))
            lines += [Line(BLANK, "+", term) for term in form.summands[1:]]
            can_continue = False
            continue
        if can_continue and not is_stacked:
            previous = lines[-1].right
            if is_last or _width(previous.text + form.text) < WIDTH:
                lines.pop()
                form = joined("=", [previous, form])
        lines.append(Line(BLANK, "=", form))
        can_continue = True
    lines[0] = Line(forms[0], sign, lines[0].right)
    return lines


def block(heading: str, equations: Iterable[Sequence[Printed]]) -> Block:
    """Lay out several equations under one heading, which may be empty."""
    return Block(heading, [line for forms in equations for line in equation(forms)])


def as_text(blocks: Iterable[Block], notes: list[str]) -> str:
    paragraphs = []
    for heading, lines in blocks:
        width = max(_width(line.left.text) for line in lines)
        texts = []
        if heading:
            texts.append(heading)
            width += 2  # Lines under a heading are indented.
        for left, sign, right in lines:
            padding = " " * (width - _width(left.text))
            texts.append(padding + left.text + TEXT_SIGNS[sign] + right.text)
        paragraphs.append(texts)
    paragraphs.append(notes)
    return "\n\n".join("\n".join(texts) for texts in paragraphs if texts)


def as_latex(blocks: Iterable[Block], notes: list[str]) -> str:
    paragraphs = []
    for heading, lines in blocks:
        texts = [f"{left.latex} &{LATEX_SIGNS[sign]} {right.latex}" for left, sign, right in lines]
        if heading:
            texts.insert(0, "& " + words(heading).latex)
        paragraphs.append(texts)
    paragraphs.append(["& " + words(note).latex for note in notes])
    body = " \\\\[1.5ex]\n".join(" \\\\\n".join(texts) for texts in paragraphs if texts)
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


def _width(text: str) -> int:
    """The columns that `text` fills in a terminal, where a Japanese character takes two."""
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
