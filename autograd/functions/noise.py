"""Random choices that compile. Each sample gets one random key, and all else follows from that."""

import random
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from autograd.context import current_trace, refuse
from autograd.special import KEYS, kept

QUIET = -1.0  # The key that turns all noise off


class Noise:
    """While it is entered, dropout follows `key`: a number, or in a trace an input.

    So does any dropout that is off, but that `switches_on` says True of.
    """

    def __init__(self, key: Any, switches_on: Callable[[object], bool] = lambda _: False) -> None:
        self.key, self.switches_on, self.sites = key, switches_on, 0

    def __enter__(self) -> "Noise":
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)


_current: ContextVar[Noise | None] = ContextVar("noise", default=None)


def dropout_factors(dropout: object, count: int, p: float, is_on: bool) -> list[Any] | None:
    """What to multiply so many numbers by, or None if dropout is off."""
    noise = _current.get()
    if not p or not (is_on or (noise and noise.switches_on(dropout))):
        return None
    if noise is None and current_trace():
        refuse("draws a dropout mask", "Call eval() on the model, or use .backward(rows)")
    noise = noise or Noise(float(random.randrange(KEYS)))
    if isinstance(noise.key, float) and noise.key == QUIET:
        return None
    noise.sites += count
    return [kept(noise.key, site, p) for site in range(noise.sites - count, noise.sites)]
