"""Checks on the numbers that users pass as settings."""

import math
import operator
from typing import Any

from autograd.op import as_float


def whole(name: str, number: Any, least: int = 1) -> int:
    if isinstance(number, bool) or not hasattr(number, "__index__"):
        raise TypeError(f"{name} must be a whole number, got {number!r}")
    if number < least:
        raise ValueError(f"{name} must be at least {least}, got {number}")
    return operator.index(number)


def non_negative(name: str, number: Any, below: float = math.inf) -> float:
    number = as_float(number)
    if not 0 <= number < below:
        limit = "finite" if below == math.inf else f"below {below:g}"
        raise ValueError(f"{name} must be at least 0 and {limit}, got {number}")
    return number
