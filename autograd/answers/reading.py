"""Reading an answer as people type it: −0,95, 1/4 or 2.1×10^-2. Pages use the same patterns."""

import math
import re
import unicodedata

from autograd.graphs.nodes import number_of

# Patterns and their replacements, which are applied in this order.
REPLACEMENTS = [
    (r"[−–‐ー]", "-"),
    (r"⁄", "/"),
    (r"\s*([-+/x×*·^])\s*", r"\1"),  # Spaces around an operator are dropped.
    (r"[x×*·]10\^?\(?([-+]?[0-9]+)\)?", r"e\1"),  # ×10^-2 becomes e-2.
    (r"^\((.*)\)$", r"\1"),  # Outer brackets are dropped.
    # 1,250 may mean 1250 or 1.25, so a question mark makes it unreadable.
    (r"^([-+]?[1-9][0-9]{0,2}),([0-9]{3})$", r"\1?\2"),
    (",", "."),
]
DECIMAL = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
NUMBER = rf"^({DECIMAL})(?:/({DECIMAL}))?$"  # A decimal, or a fraction of two


def read(name: str, answer: object) -> float:
    """The number that was given as the answer for `name`, or NaN for a blank."""
    if answer is None or type(answer).__name__ == "NAType":  # NAType is a blank in pandas.
        return math.nan
    if isinstance(answer, str):
        return _read_text(name, answer)
    try:
        return number_of(answer)
    except TypeError:
        raise TypeError(f"the answer for {name} must be a number or text, got {answer!r}") from None


def _read_text(name: str, answer: str) -> float:
    text = unicodedata.normalize("NFKC", answer).strip().lower()
    for pattern, replacement in REPLACEMENTS:
        text = re.sub(pattern, replacement, text)
    if not text:
        return math.nan
    match = re.search(NUMBER, text)
    if match:
        numerator, denominator = map(float, match.groups(default="1"))
        if denominator != 0:
            return numerator / denominator
    reason = "it is no number"
    if "?" in text and "," in answer:
        reason = "a comma may mark thousands or decimals"
    raise ValueError(
        f"cannot read {answer!r}, the answer for {name}: {reason}. Write it like -0.95, 1/4 or 2e-3"
    )
