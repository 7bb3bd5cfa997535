"""`Dropout`: leaving out some numbers at random, while training."""

from collections.abc import Iterator
from operator import mul
from typing import Any

import numpy as np

from autograd.arrays.array import like
from autograd.forms import flatten
from autograd.noise import dropout_factors
from nn.module import Module, Switchable
from nn.settings import non_negative


class Dropout(Switchable, Module):
    """Each number becomes 0 with probability `p`. The others grow, so that the mean stays."""

    _stored_elsewhere = ("is_on",)

    def __init__(self, p: float = 0.5) -> None:
        self.p = non_negative("p", p, below=1)

    def __call__(self, x: Any) -> Any:
        """Takes a Value, a list or an array, and gives the same."""
        x = list(x) if isinstance(x, Iterator) else x
        items, shape = flatten(x)
        p = non_negative("p", self.p, below=1)
        factors = dropout_factors(self, len(items), p, self.is_on)
        if factors is None:
            return x
        dropped = np.fromiter(map(mul, items, factors), object).reshape(shape)
        return like(dropped, x) if isinstance(x, np.ndarray) else dropped.tolist()

    def __repr__(self) -> str:
        return f"Dropout({self.p})"
