"""`Standardize`: a model's first step, so that it can take data in any units."""

from typing import Any

import numpy as np

from autograd.table import sub
from nn.data import as_sample, as_table
from nn.module import Module, Parts


class Standardize(Module):
    """Subtracts the column means of X and, with `scale`, divides by their standard deviations."""

    def __init__(self, X: Any, scale: bool = True) -> None:
        table = np.ascontiguousarray(as_table(X, "X"), float)
        # Sums of huge numbers overflow, so work in units of a power of two, which costs no digits.
        unit = np.ldexp(1.0, np.frexp(np.abs(table).max(axis=0))[1] - 1)
        table = table / unit
        spread = table.std(axis=0)
        constant = np.ptp(table, axis=0) < 1e-15  # What is left of its spread is only rounding.
        self.mean = np.where(constant, table[0], table.mean(axis=0)) * unit
        self.scale = np.where(constant | (not scale), 1.0, spread * unit)

    def __call__(self, x: Any) -> list[Any]:
        columns = zip(as_sample(x, len(self.mean)), self.mean.tolist(), self.scale.tolist())
        return [sub(x, mean) / scale for x, mean, scale in columns]

    def _state_parts(self) -> Parts:
        return {**super()._state_parts(), "mean": self.mean, "scale": self.scale}

    def __repr__(self) -> str:
        return f"Standardize({len(self.mean)} columns)"
