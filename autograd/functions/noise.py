"""Random choices that compile. Each sample gets one random key, and all else follows from that."""

import random
from collections.abc import Callable
from contextvars import ContextVar

from autograd.context import refuse_in_trace
from autograd.special import KEYS, kept
from autograd.value import Value

QUIET = -1.0  # The key that turns all noise off


class Noise:
    """Inside `with Noise(key)`, dropout follows the key: a number, or in a trace an input.

    A dropout layer that is off drops all the same if `switches_on(layer)` is true.
    """

    def __init__(
        self, key: Value | float, switches_on: Callable[[object], bool] = lambda _: False
    ) -> None:
        self.key = key
        self.switches_on = switches_on
        self.sites = 0  # How many numbers have passed through dropout so far

    def __enter__(self) -> "Noise":
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)


_current: ContextVar[Noise | None] = ContextVar("noise", default=None)


def dropout_factors(
    dropout: object, count: int, p: float, is_on: bool
) -> list[Value | float] | None:
    """The factors by which the layer `dropout` multiplies `count` numbers, or None if it is off."""
    noise = _current.get()
    if not p or not (is_on or (noise and noise.switches_on(dropout))):
        return None
    if noise is None:
        refuse_in_trace("draws a dropout mask", "Call eval() on the model, or use .backward(rows)")
        noise = Noise(float(random.randrange(KEYS)))
    if isinstance(noise.key, float) and noise.key == QUIET:
        return None
    first = noise.sites
    noise.sites += count
    return [kept(noise.key, site, p) for site in range(first, noise.sites)]
