"""`Standardize`: a model's first step, so that it can take data in any units."""

from typing import Any

import numpy as np

from autograd.table import sub
from nn.contents import Parts
from nn.data import Data, Row, Sample, as_matrix, as_sample, column_names
from nn.module import Module


class Standardize(Module):
    """Subtracts the column means of X and, with `scale`, divides by their standard deviations."""

    _stored_elsewhere = "mean", "scale"

    def __init__(self, X: Data, scale: bool = True) -> None:
        matrix = as_matrix(X, "X")
        # Rounding errors pile up, so a spread in the last two fifths of the digits is only noise.
        noise = float(np.finfo(matrix.dtype if matrix.dtype.kind == "f" else float).eps) ** 0.6
        matrix = np.ascontiguousarray(matrix, float)
        # Sums of huge numbers overflow, so work in units of a power of two, which costs no digits.
        unit = np.ldexp(1.0, np.frexp(np.abs(matrix).max(axis=0))[1] - 1)
        matrix = matrix / unit
        constant = np.ptp(matrix, axis=0) < noise
        self.mean = matrix.mean(axis=0).clip(matrix.min(axis=0), matrix.max(axis=0)) * unit
        self.scale = np.where(constant | (not scale), 1.0, matrix.std(axis=0) * unit)
        self._remember_names(column_names(X), None)

    def __call__(self, x: Sample) -> list[Any]:
        xs = as_sample(x, len(self.mean), self.input_names)
        columns = zip(xs, self.mean.tolist(), self.scale.tolist())
        return Row([sub(x, mean) / scale for x, mean, scale in columns], getattr(xs, "names", None))

    def _state_parts(self, parts: Parts) -> Parts:
        return {**super()._state_parts(parts), "mean": self.mean, "scale": self.scale}

    def __repr__(self) -> str:
        return f"Standardize({len(self.mean)} columns)"
