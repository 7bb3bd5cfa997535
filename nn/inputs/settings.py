"""Checks on the numbers that users pass as settings."""

import math
import operator
from typing import Literal, SupportsIndex, get_args

from autograd.op import Number, as_float

Engine = Literal["auto", "eager", "compiled"]


def whole(name: str, number: SupportsIndex, least: int = 1) -> int:
    """The setting `name` as an int, which must be at least `least`."""
    if isinstance(number, bool) or not hasattr(number, "__index__"):
        raise TypeError(f"{name} must be a whole number, got {number!r}")
    if operator.index(number) < least:
        raise ValueError(f"{name} must be at least {least}, got {number}")
    return operator.index(number)


def non_negative(name: str, given: Number, below: float = math.inf) -> float:
    """The setting `name` as a float, which must be at least 0 and less than `below`."""
    number = as_float(given)
    if not 0 <= number < below:
        limit = "finite" if below == math.inf else f"below {below:g}"
        raise ValueError(f"{name} must be at least 0 and {limit}, got {number}")
    return number


def check_engine(engine: str) -> None:
    if engine not in get_args(Engine):
        raise ValueError(f'engine must be "auto", "eager" or "compiled", got {engine!r}')
