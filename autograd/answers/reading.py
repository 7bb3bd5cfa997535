"""Reading an answer as people type it: −0,95, 1/4 or 2.1×10^-2. The page uses the same patterns."""

import math
import re
import unicodedata

from autograd.core.graph import number_of

DECIMAL = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
REPLACED = [
    [r"[−–‐ー]", "-"],
    [r"⁄", "/"],
    [r"\s*([-+/x×*·^])\s*", r"\1"],
    [r"[x×*·]10\^?\(?([-+]?[0-9]+)\)?", r"e\1"],
    [r"^\((.*)\)$", r"\1"],
    [r"^([-+]?[1-9][0-9]{0,2}),([0-9]{3})$", r"\1?\2"],  # 1,250 may be 1250 or 1.25.
    [",", "."],
]
NUMBER = rf"^({DECIMAL})(?:/({DECIMAL}))?$"


def read(name: str, answer: object) -> float:
    """NaN stands for a blank."""
    if answer is None or type(answer).__name__ == "NAType":
        return math.nan
    if not isinstance(answer, str):
        try:
            return number_of(answer)
        except TypeError:
            raise TypeError(
                f"the answer for {name} must be a number or text, got {answer!r}"
            ) from None
    text = unicodedata.normalize("NFKC", answer).strip().lower()
    for pattern, replacement in REPLACED:
        text = re.sub(pattern, replacement, text)
    if not text:
        return math.nan
    if (found := re.search(NUMBER, text)) and float(found[2] or 1):
        return float(found[1]) / float(found[2] or 1)
    advice = "a comma may mark thousands or decimals" if "?" in text and "," in answer else ""
    raise ValueError(
        f"cannot read {answer!r}, the answer for {name}: "
        f"{advice or 'it is no number'}. Write it like -0.95, 1/4 or 2e-3"
    )
