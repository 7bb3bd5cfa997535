"""Learning-rate schedules: functions from the epoch, counting from 0, to the rate."""

import math
from collections.abc import Callable

from nn.inputs.settings import non_negative, whole

Schedule = Callable[[int], float]


def step_decay(lr: float, every: int, factor: float = 0.1) -> Schedule:
    """Start at `lr`, and multiply by `factor` each time that `every` epochs have passed."""
    lr = non_negative("lr", lr)
    factor = non_negative("factor", factor)
    every = whole("every", every)
    return lambda epoch: lr * factor ** (epoch // every)


def exponential_decay(lr: float, factor: float) -> Schedule:
    """Start at `lr`, and multiply by `factor` after each epoch."""
    return step_decay(lr, 1, factor)


def cosine_decay(lr: float, epochs: int, final: float = 0.0) -> Schedule:
    """Glide from `lr` to `final` along half a cosine wave over `epochs`, and stay there."""
    lr = non_negative("lr", lr)
    final = non_negative("final", final)
    epochs = whole("epochs", epochs)
    return lambda epoch: final + (lr - final) * (1 + math.cos(math.pi * min(epoch / epochs, 1))) / 2
