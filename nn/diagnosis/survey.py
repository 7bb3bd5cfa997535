"""Measuring a model on its data: what reaches each layer, going forward and going back."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from autograd import Value, array, gradients, mean
from autograd.internals import (
    QUIET,
    Noise,
    ancestors,
    as_value,
    collector_paused,
    flatten,
    number_of,
)
from nn.core.samples import sample, with_cost
from nn.core.units import Unit, units_of
from nn.training.job import Job

SECONDS, FEWEST_ROWS, MOST_ROWS = 1.0, 24, 300  # A large model is run on fewer rows.


class Reading(NamedTuple):
    """Of one neuron, on one sample."""

    activation: str | None
    slope: float
    gradient: float
    """Of the loss, by the neuron's weighted sum."""


@dataclass
class Layer:
    number: int
    activation: str | None
    neurons: list[list[Reading]]
    weights: list[list[float]]

    def each(self, quantity: str) -> list[np.ndarray]:
        """For each neuron, one quantity of all its readings."""
        return [np.array([getattr(x, quantity) for x in own]) for own in self.neurons]

    def gradient_size(self) -> float:
        """The length of the gradient by the layer's sums, as a root mean square over samples."""
        return float(np.sqrt(sum(np.mean(own**2) for own in self.each("gradient"))))


class Survey:
    @collector_paused()
    def __init__(self, job: Job) -> None:
        self.job, self._weights = job, set(job.parameters)
        self.inputs: dict[str, list[float]] = defaultdict(list)
        """The numbers that come from the data into the first layer, by name."""
        self.outputs: list[Any] = []
        """The last row's, in a flat list."""
        self._readings: dict[int, dict[Value, list[Reading]]] = defaultdict(dict)
        self._own_weights: dict[Value, list[float]] = {}
        rows = np.random.default_rng(0).permutation(len(job.training[0])).tolist()
        with Noise(QUIET):
            _, cost = with_cost(lambda: job.loss_of_row(job.training, 0), len(job.parameters))
            self.rows = rows[: int(np.clip(SECONDS / (5 * cost), FEWEST_ROWS, MOST_ROWS))]
            losses, outputs = zip(*map(self._measure, self.rows))
            guesses = self._guesses(np.array(outputs))
        self.loss, self.at_zero = float(np.mean(losses)), guesses[0]
        self.baseline = float(np.fmin.reduce(guesses))
        self.layers = [
            Layer(
                depth,
                next(iter(own.values()))[0].activation,
                list(own.values()),
                [self._own_weights[w] for w in own],
            )
            for depth, own in sorted(self._readings.items())
        ]

    def has_learned(self, share: float) -> bool:
        """Whether the model saves at least this share of the baseline's loss."""
        return self.baseline - self.loss > share * abs(self.baseline)

    def loss_with(self, outputs: Iterable[Value | float], row: int) -> float:
        """A row's loss if the model gave these outputs, or NaN if the loss refuses them."""
        values = np.fromiter(map(as_value, outputs), object).reshape(self._shape)
        try:
            prediction = array(values) if self._is_array else values.tolist()
            return self.job.compare_with_row(prediction, self.job.training, row).data
        except ValueError:
            return math.nan

    def _guesses(self, outputs: np.ndarray) -> list[float]:
        """The losses of some fixed guesses, which ignore the inputs. The first guess is 0."""
        targets = self.job.training[1]
        guesses = [np.zeros(outputs.shape[1]), outputs.mean(axis=0)]
        guesses += [targets.mean(axis=0)] * (targets.shape[1] == outputs.shape[1])
        return [mean(self.loss_with(x.tolist(), row) for row in self.rows) for x in guesses]

    def _measure(self, row: int) -> tuple[float, list[float]]:
        """Take a row's readings, and give its loss and outputs."""
        job = self.job
        inputs = sample(job.training[0][row], "x")
        prediction = job.output(inputs)
        loss = job.compare_with_row(prediction, job.training, row)
        self.outputs, self._shape = flatten(prediction)
        self._is_array = isinstance(prediction, np.ndarray)

        ends = [x for x in self.outputs if isinstance(x, Value)]
        units = units_of(ends, self._weights)
        depths = _depths(ends, units, self._weights)
        sums = list(units)
        for unit, gradient in zip(units.values(), gradients(loss, sums) if sums else []):
            has_activation = unit.output is not unit.biased
            slope = max(map(abs, unit.output.local_grads)) if has_activation else 1.0
            activation = unit.output.op if has_activation else None
            reading = Reading(activation, slope, gradient)
            # A neuron that is used again, as in a convolution, is known by its first weight.
            self._readings[depths[unit.sum]].setdefault(unit.links[0][0], []).append(reading)
            if unit.links[0][0] not in self._own_weights:
                own = [w for w, _ in unit.links] + [unit.bias] * (unit.bias is not None)
                self._own_weights[unit.links[0][0]] = list(map(number_of, own))
        if first := next(iter(units.values()), None):
            self._note_inputs(first, inputs, depths)
        return loss.data, list(map(number_of, self.outputs))

    def _note_inputs(self, unit: Unit, inputs: list[Value], depths: dict[Value, int]) -> None:
        columns = {x.serial: name for x, name in zip(inputs, self.job.names[0] or [])}
        for i, (_, place) in enumerate(unit.links, 1):
            x = unit.sum.operands[place]
            if x is not None and x not in depths:
                name = columns.get(x.serial) or x.label or f"x{i}"
                self.inputs[name].append(x.data)


def _depths(ends: list[Value], units: dict[Value, Unit], weights: set[Value]) -> dict[Value, int]:
    """For each node that depends on a weight, the most layers on any way to it."""
    depths: dict[Value, int] = {}
    for node in ancestors(ends):
        before = [depths[x] for x in node.operands if x is not None and x in depths]
        if before or node in weights:
            depths[node] = max(before, default=0) + (node in units)
    return depths
