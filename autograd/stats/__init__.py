"""Log densities with the arguments of scipy.stats, for Values, numbers and arrays of either."""

from typing import Any

import numpy as np

from autograd import special
from autograd.arrays.array import wrapped
from autograd.arrays.cells import numbers_in
from autograd.arrays.linalg import solve_lower
from autograd.arrays.protocols import on_arrays
from autograd.context import current_trace, holds
from autograd.functions.signatures import NestedOperands
from autograd.op import Array, where
from autograd.series import LOG_ROOT_2PI
from autograd.symbols.ufuncs import UFUNCS
from autograd.value import Value

LARGEST_CONDITION = 1 / (1e6 * np.finfo(float).eps)
"""SciPy takes a covariance for singular once its condition number reaches this."""


class norm:
    """The normal distribution."""

    @staticmethod
    def logpdf(x: NestedOperands, loc: NestedOperands = 0, scale: NestedOperands = 1) -> Any:
        z, spread = _standardized(x, loc, scale)
        return -0.5 * z**2 - (np.log(spread) + LOG_ROOT_2PI)

    @staticmethod
    def pdf(x: NestedOperands, loc: NestedOperands = 0, scale: NestedOperands = 1) -> Any:
        return np.exp(norm.logpdf(x, loc, scale))

    @staticmethod
    def cdf(x: NestedOperands, loc: NestedOperands = 0, scale: NestedOperands = 1) -> Any:
        return UFUNCS["ndtr"](_standardized(x, loc, scale)[0])

    @staticmethod
    def logcdf(x: NestedOperands, loc: NestedOperands = 0, scale: NestedOperands = 1) -> Any:
        return special.log_ndtr(_standardized(x, loc, scale)[0])


class t:
    """Student's t distribution."""

    @staticmethod
    def logpdf(
        x: NestedOperands, df: NestedOperands, loc: NestedOperands = 0, scale: NestedOperands = 1
    ) -> Any:
        z, spread = _standardized(x, loc, scale)
        nu = np.minimum(_numeric(df), 1e30)  # By then it is the normal distribution.
        log_peak = -on_arrays(special.betaln, [nu / 2, 0.5]) - np.log(nu) / 2 - np.log(spread)
        return log_peak - (nu + 1) / 2 * np.log1p(z**2 / nu)


class multivariate_normal:
    """The last axis of `x` holds a point. `cov` is a matrix, its diagonal, or one variance."""

    @staticmethod
    def logpdf(x: NestedOperands, mean: Any = None, cov: NestedOperands = 1) -> Any:
        points = wrapped(np.asarray(_numeric(x)))
        matrix = wrapped(np.asarray(_numeric(cov)))
        if mean is not None:
            size = np.size(mean)
        elif matrix.ndim:
            size = len(matrix)
        else:
            size = 1
        if size == 1 and points.ndim < 2:
            points = points[..., None]
        if np.ndim(mean) > 1 or points.shape[-1:] != (size,) or set(matrix.shape) - {size}:
            raise ValueError(
                f"the shapes of x {points.shape}, mean {np.shape(mean)} and cov {matrix.shape} "
                "do not fit"
            )
        if matrix.ndim < 2:
            matrix = matrix * np.eye(size)
        lower = np.linalg.cholesky(matrix)
        _refuse_singular(matrix, lower)
        gaps = points if mean is None else points - _numeric(mean)
        z = solve_lower(lower, gaps.reshape(-1, size).T)
        log_peak = -np.sum(np.log(np.diagonal(lower))) - size * LOG_ROOT_2PI
        log_densities = log_peak - 0.5 * np.sum(z**2, 0)
        return log_densities.reshape(points.shape[:-1]).squeeze()[()]


def _refuse_singular(cov: Array, lower: Array) -> None:
    """Refuse a covariance as SciPy does, by the ratio of its eigenvalues."""
    if current_trace() and cov.dtype == object:
        # A trace cannot find eigenvalues, but this is at least their ratio.
        ratio = np.trace(cov) * np.sum(solve_lower(lower, np.eye(len(cov))) ** 2)
        holds(ratio < LARGEST_CONDITION)
        return
    numbers = numbers_in(np.asarray(cov))
    if np.isfinite(numbers).all():  # A NaN passes, to be named where it began.
        eigenvalues = np.linalg.eigvalsh(numbers)
        if eigenvalues[-1] >= LARGEST_CONDITION * eigenvalues[0]:
            raise np.linalg.LinAlgError(
                f"cov is singular: its eigenvalues run from {eigenvalues[0]:.3g} to "
                f"{eigenvalues[-1]:.3g}. Add a small number to its diagonal"
            )


def _numeric(x: object) -> Any:
    """A Value, a float or an array. As in SciPy, a list or a pandas column counts as an array."""
    if isinstance(x, Value):
        return x
    cells = np.asanyarray(x.to_numpy() if hasattr(x, "to_numpy") else x)
    if cells.dtype != object:
        cells = cells.astype(float)
    return wrapped(cells)[()]


def _standardized(*arguments: NestedOperands) -> tuple[Array, Array]:
    """For x, loc and scale: (x − loc) / scale, and the scale. Both are NaN unless scale > 0."""
    x, loc, scale = map(_numeric, arguments)
    scale = where(scale > 0, scale, np.nan)
    return (x - loc) / scale, scale
