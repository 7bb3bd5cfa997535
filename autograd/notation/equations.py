"""Laying out equations, as text and as LaTeX."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autograd.notation.printing import Printed, joined, words

WIDTH = 72  # Of what stands to the right of the first equals sign
TEXT_SIGNS = {"=": " = ", "+": " + ", "←": " ← ", ":": ": "}
LATEX_SIGNS = {"=": "=", "+": r"\quad +", "←": r"\leftarrow", ":": ":"}
BLANK = words("")


class Line(NamedTuple):
    left: Printed
    sign: str
    right: Printed


class Block(NamedTuple):
    heading: str
    lines: list[Line]


def equation(forms: Sequence[Printed], sign: str = "=", stacked: bool = False) -> list[Line]:
    """Equal forms, on as few lines as they fit. A long sum gets a line for each term."""
    left, lines, is_open = forms[0], list[Line](), False
    for form in forms[1:]:
        is_last = form is forms[-1]
        if len(form.summands) > 1 and (_width(form.text) > WIDTH or stacked and not is_last):
            lines += [Line(BLANK, "+" if i else "=", x) for i, x in enumerate(form.summands)]
            is_open = False
        elif is_open and (
            is_last or (not stacked and _width(lines[-1].right.text + form.text) < WIDTH)
        ):
            lines[-1] = lines[-1]._replace(right=joined("=", [lines[-1].right, form]))
        else:
            lines.append(Line(BLANK, "=", form))
            is_open = True
    return [Line(left, sign, lines[0].right), *lines[1:]]


def block(heading: str, equations: Iterable[Sequence[Printed]]) -> Block:
    return Block(heading, [line for forms in equations for line in equation(forms)])


def as_text(blocks: Iterable[Block], notes: list[str]) -> str:
    parts = []
    for heading, lines in blocks:
        width = max(_width(line.left.text) for line in lines)
        rows = [
            " " * (width - _width(left.text)) + f"{left.text}{TEXT_SIGNS[sign]}{right.text}"
            for left, sign, right in lines
        ]
        parts.append([heading, *("  " + row for row in rows)] if heading else rows)
    return "\n\n".join("\n".join(rows) for rows in [*parts, notes] if rows)


def as_latex(blocks: Iterable[Block], notes: list[str]) -> str:
    parts = [
        [f"& {words(heading).latex}"] * bool(heading)
        + [f"{left.latex} &{LATEX_SIGNS[sign]} {right.latex}" for left, sign, right in lines]
        for heading, lines in blocks
    ]
    parts.append([f"& {words(note).latex}" for note in notes])
    body = " \\\\[1.5ex]\n".join(" \\\\\n".join(rows) for rows in parts if rows)
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
