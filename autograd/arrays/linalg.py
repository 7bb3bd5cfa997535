"""np.linalg by elimination, in ordinary array code. So it has derivatives of every order."""

from functools import wraps
from sys import float_info
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from autograd.arrays.array import wrapped
from autograd.arrays.bools import as_numbers
from autograd.arrays.cells import Cells
from autograd.context import current_trace, holds
from autograd.errors import TraceError
from autograd.op import Array, Formula, pick

# The most rows that a matrix may have. The work grows with their cube.
LARGEST = 300
LARGEST_COMPILED = 100


class Slogdet(NamedTuple):
    sign: Cells
    logabsdet: Cells


def cells_of(data: object) -> Array:
    """A copy that can hold Values."""
    return wrapped(np.array(as_numbers(data), object))


def _of_square_matrices(f: Formula) -> Formula:
    """Extend a function of one or two matrices to stacks of them. The first must be square."""

    @wraps(f)
    def of_stacks(*given: object) -> Array:
        arrays = list(map(cells_of, given))
        _check_shape(arrays[0].shape)
        stack = np.broadcast_shapes(*(x.shape[:-2] for x in arrays))
        if not stack:
            return f(*arrays)
        arrays = [np.broadcast_to(x, stack + x.shape[-2:]) for x in arrays]
        results = cells_of([f(*(cells_of(x[i]) for x in arrays)) for i in np.ndindex(stack)])
        return results.reshape(stack + results.shape[1:])

    return of_stacks


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) < 2 or shape[-1] != shape[-2] or not shape[-1]:
        raise LinAlgError(f"this needs a square matrix, got shape {shape}")
    limit = LARGEST_COMPILED if current_trace() else LARGEST
    if shape[-1] > limit:
        error = TraceError if current_trace() else ValueError
        raise error(
            f"a matrix of {shape[-1]} rows is too large, since each number is a node. The limit is "
            f"{limit}. If the matrix is fixed, factor or invert it in plain NumPy beforehand"
        )


def _eliminate(m: Array, needed: int, advice: str = "") -> Cells:
    """Gaussian elimination with row exchanges. It leaves the factors L and U in `m`.

    The result is -1 after an odd number of exchanges, and otherwise 1. Any columns beyond the
    square ones are carried along. The first `needed` pivots must not be 0.
    """
    sign = 1.0
    for k in range(len(m)):
        m[k:, k] = _minus_product(m[k:, k], m[k:, :k], m[:k, k])
        # A trace cannot search for the largest pivot, so each larger one is swapped in as it comes.
        for i in range(k + 1, len(m)):
            is_larger = abs(m[i, k]) > abs(m[k, k])
            m[[k, i]] = pick(is_larger, m[[i, k]], m[[k, i]])
            sign = pick(is_larger, -sign, sign)
        subtracted = abs(m[k, :k]) @ abs(m[:k, k]) if k else 0.0
        rounding = 4 * len(m) * float_info.epsilon * subtracted
        # `== 0` means "not". Unlike `>`, it lets a NaN pass, whose cause is reported later.
        if k < needed and not holds((abs(m[k, k]) <= rounding) == 0):
            raise LinAlgError(f"Singular matrix: column {k} depends on those before it{advice}")
        m[k, k + 1 :] = _minus_product(m[k, k + 1 :], m[k, :k], m[:k, k + 1 :])
        m[k + 1 :, k] = m[k + 1 :, k] / m[k, k]
    return sign


def _minus_product(x: Array, a: Array, b: Array) -> Array:
    """x − a @ b, or x itself if there is nothing to multiply."""
    return x - a @ b if a.size and b.size else x


def solve_lower(lower: Array, b: Array) -> Array:
    """x such that lower @ x = b, from the first row down."""
    x = cells_of(b) if object in (lower.dtype, b.dtype) else b.astype(float)
    for i in range(len(x)):
        x[i] = _minus_product(x[i], lower[i, :i], x[:i]) / lower[i, i]
    return x


@_of_square_matrices
def _solve(a: Array, b: Array) -> Array:
    if len(a) != len(b):
        raise ValueError(f"solve got a matrix of {len(a)} rows, but a right side of {len(b)}")
    n = len(a)
    m = np.hstack([a, b])
    _eliminate(m, n)
    # With its rows and columns reversed, the upper triangle U is a lower one.
    return solve_lower(m[:, :n][::-1, ::-1], m[::-1, n:])[::-1]


def solve(a: Array, b: Array) -> Array:
    if np.ndim(b) == 1:
        return _solve(a, cells_of(b)[:, None])[..., 0]
    return _solve(a, b)


def inv(a: Array) -> Array:
    _check_shape(np.shape(a))
    return _solve(a, np.eye(a.shape[-1]))


@_of_square_matrices
def _pivots(m: Array) -> Array:
    """A sign and the pivots, whose product is the determinant. Only the last pivot may be 0."""
    advice = ". Its determinant is 0, but elimination cannot find the gradient there"
    sign = _eliminate(m, len(m) - 1, advice)
    return cells_of([sign, *np.diagonal(m)])


def det(a: Array) -> Cells:
    """The pivots' powers of two are added up apart, so that no partial product overflows."""
    pivots = _pivots(a)
    sizes = np.where(pivots == 0, 1.0, abs(pivots))
    exponents = np.floor(np.log2(sizes) + 0.5).clip(-1000, 1000)
    half = np.floor(np.sum(exponents, -1) / 2)
    rest = np.sum(exponents, -1) - half
    return np.prod(pivots * 2.0**-exponents, -1) * 2.0**half * 2.0**rest


def slogdet(a: Array) -> Slogdet:
    pivots = _pivots(a)
    return Slogdet(np.prod(np.sign(pivots), -1), np.sum(np.log(abs(pivots[..., 1:])), -1))


def cholesky(a: Array, *, upper: bool = False) -> Array:
    return _cholesky(a.mT).mT if upper else _cholesky(a)


@_of_square_matrices
def _cholesky(a: Array) -> Array:
    """As in NumPy, only the lower triangle is read."""
    lower = cells_of(np.zeros(a.shape))
    for k in range(len(a)):
        column = _minus_product(a[k:, k], lower[k:, :k], lower[k, :k])
        if not holds((column[0] <= 0) == 0):
            raise LinAlgError(f"Matrix is not positive definite: it fails in row {k}")
        lower[k, k] = np.sqrt(column[0])
        lower[k + 1 :, k] = column[1:] / lower[k, k]
    return lower
