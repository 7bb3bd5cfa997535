"""Errors for what floats can do and Values cannot. Each says what to write instead."""

import re
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import NoReturn

from autograd.context import inside_transform

IN_THIS_LIBRARY = "logsumexp", "softmax", "log_softmax"
NO_SUCH_METHOD = re.compile("^loop of ufunc does not support|^ufunc .* not supported for the input")


def reject(message: str) -> NoReturn:
    """Raise a TypeError. A transform remembers it, because the function may catch it."""
    error = TypeError(scipy_advice(traceback.walk_stack(None)) or message)
    if call := inside_transform.get():
        call.rejections.append(error)
    raise error


def unsupported(name: str, advice: str = "") -> NoReturn:
    """Reject a feature of NumPy, SciPy or pandas."""
    advice = advice or "Write it with other functions, or declare it with primitive"
    reject(f"{name} is not supported on Values. {advice}")


def advice_for(error: Exception) -> str | None:
    """A better message, if there is one, for an error that Values caused in NumPy or SciPy."""
    advice = scipy_advice(traceback.walk_tb(error.__traceback__))
    if advice is None and NO_SUCH_METHOD.search(str(error)):
        return (
            "np.array has made an array of plain objects, which NumPy's functions cannot take: "
            "write autograd.array in its place"
        )
    return advice


def scipy_advice(frames: Iterable[tuple[FrameType, int]]) -> str | None:
    """A message that names the function which the user called, since SciPy fails deep inside."""
    for frame, _ in frames:
        module = frame.f_globals.get("__name__", "")
        name = frame.f_code.co_name
        if module.startswith("scipy.special") and name in IN_THIS_LIBRARY:
            return f"scipy.special.{name} is not supported on Values. Write autograd.{name}"
        if module.startswith("scipy.linalg"):
            return "scipy.linalg is not supported on Values. Write np.linalg.solve or cholesky"
        if module.startswith("scipy.stats"):
            return "scipy.stats is not supported on Values. Write autograd.stats, or the formula"
        if module.startswith("numpy.linalg"):
            matrix = frame.f_locals.get("a")
            if getattr(matrix, "dtype", None) == "O":
                return f"np.linalg.{name} cannot take Values in an np.array. Write autograd.array"
    return None
