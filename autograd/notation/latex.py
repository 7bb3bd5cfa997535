"""Escaping text for LaTeX."""

import re

GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau
upsilon phi chi psi omega"""
# The characters that are written outside \text{}, where MathJax would show their backslashes.
SPECIALS = {
    **{sign: "\\" + sign for sign in "_%&#${}"},
    **{digit: f"{{}}_{i}" for i, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{letter: f"\\{name} " for letter, name in zip("αβγδεζηθικλμνξπρστυφχψω", GREEK.split())},
    "<": "{<}",
    ">": "{>}",
    "|": "{|}",
    "\\": r"\backslash ",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "∂": r"\partial ",
    "′": "{}'",
    "−": "{-}",
    "…": r"\dots ",
    "·": r"{\cdot}",
    "×": r"{\times}",
    "²": "{}^2",
    "³": "{}^3",
    "Σ": r"\Sigma ",
    "Δ": r"\Delta ",
    "⊙": r"\odot ",
    "ᵀ": r"{}^{\top}",
}
A_SPECIAL = re.compile(f"([{re.escape(''.join(SPECIALS))}])")


def in_math_mode(text: str) -> str:
    """LaTeX that shows `text` inside a formula."""
    pieces = filter(None, A_SPECIAL.split(text))
    return "".join(SPECIALS.get(piece, rf"\text{{{piece}}}") for piece in pieces)


def in_text_mode(text: str) -> str:
    """LaTeX that shows `text` as prose, whose lines can break. Only its signs are mathematics."""
    return re.sub(f"{A_SPECIAL.pattern}+", lambda signs: f"${in_math_mode(signs[0])}$", text)
