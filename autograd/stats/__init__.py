"""Log densities with the arguments of scipy.stats, for Values, numbers and arrays of either."""

from typing import Any

import numpy as np

from autograd import special
from autograd.arrays.array import wrapped
from autograd.arrays.cells import numbers_in
from autograd.arrays.linalg import solve_lower
from autograd.arrays.protocols import on_arrays
from autograd.context import current_trace, holds
from autograd.op import Array, where
from autograd.special import LOG_ROOT_2PI
from autograd.symbols.ufuncs import UFUNCS
from autograd.value import Value

LARGEST_CONDITION = 1 / (1e6 * np.finfo(float).eps)  # Of a covariance that SciPy takes


class norm:
    """The normal distribution."""

    @staticmethod
    def logpdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        z, scale = _standardized(x, loc, scale)
        return -0.5 * z**2 - (np.log(scale) + LOG_ROOT_2PI)

    @staticmethod
    def pdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        return np.exp(norm.logpdf(x, loc, scale))

    @staticmethod
    def cdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        return UFUNCS["ndtr"](_standardized(x, loc, scale)[0])

    @staticmethod
    def logcdf(x: Any, loc: Any = 0, scale: Any = 1) -> Any:
        return special.log_ndtr(_standardized(x, loc, scale)[0])


class t:
    """Student's t distribution."""

    @staticmethod
    def logpdf(x: Any, df: Any, loc: Any = 0, scale: Any = 1) -> Any:
        z, scale = _standardized(x, loc, scale)
        df = np.minimum(_numeric(df), 1e30)  # By then it is the normal distribution.
        height = -on_arrays(special.betaln, [df / 2, 0.5]) - np.log(df) / 2 - np.log(scale)
        return height - (df + 1) / 2 * np.log1p(z**2 / df)


class multivariate_normal:
    """The last axis of `x` holds a point. `cov` is a matrix, its diagonal, or one variance."""

    @staticmethod
    def logpdf(x: Any, mean: Any = None, cov: Any = 1) -> Any:
        x, cov = (wrapped(np.asarray(_numeric(given))) for given in (x, cov))
        size = np.size(mean) if mean is not None else len(cov) if cov.ndim else 1
        x = x[..., None] if size == 1 and x.ndim < 2 else x
        if np.ndim(mean) > 1 or x.shape[-1:] != (size,) or cov.shape != (size,) * cov.ndim:
            raise ValueError(
                f"the shapes of x {x.shape}, mean {np.shape(mean)} and cov {cov.shape} do not fit"
            )
        cov = cov if cov.ndim > 1 else cov * np.eye(size)
        lower = np.linalg.cholesky(cov)
        _refuse_singular(cov, lower)
        gaps = (x if mean is None else x - _numeric(mean)).reshape(-1, size)
        z = solve_lower(lower, gaps.T)
        height = -np.sum(np.log(np.diagonal(lower))) - size * LOG_ROOT_2PI
        return (height - 0.5 * np.sum(z**2, 0)).reshape(x.shape[:-1]).squeeze()[()]


def _refuse_singular(cov: Array, lower: Array) -> None:
    """As SciPy does, by the ratio of the eigenvalues."""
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


def _numeric(x: Any) -> Any:
    """As in SciPy, a list or a pandas column counts as an array."""
    if isinstance(x, Value):
        return x
    cells = np.asanyarray(x.to_numpy() if hasattr(x, "to_numpy") else x)
    return wrapped(cells if cells.dtype == object else cells.astype(float))[()]


def _standardized(x: Any, loc: Any, scale: Any) -> tuple[Any, Any]:
    """z, and the scale. Both are NaN unless the scale is above 0."""
    x, loc, scale = map(_numeric, (x, loc, scale))
    scale = where(scale > 0, scale, np.nan)
    return (x - loc) / scale, scale
