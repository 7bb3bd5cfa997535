"""Measuring a model on its data: what reaches each layer, going forward and going back."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from autograd import Value, array, gradients, mean
from autograd.functions.noise import QUIET, Noise
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import ancestors, as_value, number_of
from autograd.inspection.neurons import GraphNeuron, find_neurons
from autograd.transforms.pytrees import flatten
from nn.inputs.datum import sample, with_cost
from nn.training.job import Job

# A large model is run on fewer rows, so that a survey takes about this long.
SECONDS = 1.0
FEWEST_ROWS = 24
MOST_ROWS = 300


class Neuron(NamedTuple):
    """A neuron's parameters, and what was measured each time that it was used."""

    parameters: list[float]
    slopes: list[float]  # The size of its activation's derivative
    gradients: list[float]  # ∂loss/∂z, where z is its weighted sum


class Layer(NamedTuple):
    number: int  # The first layer is 1.
    activation: str | None
    # The key is the first weight, so a neuron that is reused, as in a convolution, is one entry.
    neurons: dict[Value, Neuron]

    def gradient_size(self) -> float:
        """The length of the gradient by the layer's sums, as a root mean square over samples."""
        return math.sqrt(sum(np.mean(np.square(x.gradients)) for x in self.neurons.values()))


class Survey:
    """The measurements of a model on some of its training rows, with dropout off.

    rows          the indices of the rows that were measured
    layers        the layers, from the inputs to the outputs
    inputs        by name, the numbers that come from the data into the first layer
    outputs       the model's outputs for the last row, in a flat list
    loss          the model's mean loss
    loss_at_zero  the mean loss if every output were 0
    baseline      the mean loss of the best fixed guess, which ignores the inputs
    """

    @collector_paused()
    def __init__(self, job: Job) -> None:
        self.job = job
        self.X, self.y = job.training
        self.layers: list[Layer] = []
        self.inputs: dict[str, list[float]] = defaultdict(list)
        self._weights = set(job.parameters)
        shuffled = np.random.default_rng(0).permutation(len(self.X)).tolist()
        with Noise(QUIET):
            _, cost = with_cost(lambda: job.loss_of_row(job.training, 0), len(job.parameters))
            # Allow for each row five times the cost of a forward and backward pass.
            count = int(np.clip(SECONDS / (5 * cost), FEWEST_ROWS, MOST_ROWS))
            self.rows = shuffled[:count]
            losses, outputs = zip(*map(self._measure, self.rows))
            guess_losses = self._losses_of_guesses(np.mean(outputs, axis=0))
        self.loss = float(np.mean(losses))
        self.loss_at_zero = guess_losses[0]
        self.baseline = float(np.fmin.reduce(guess_losses))  # fmin skips a NaN.

    def has_learned(self, share: float) -> bool:
        """Whether the model saves at least this share of the baseline's loss."""
        return self.baseline - self.loss > share * abs(self.baseline)

    def has_target_per_output(self) -> bool:
        """False where a target is a class's index, and the model has an output for each class."""
        return self.y.shape[1] == len(self.outputs)

    def loss_with(self, outputs: Iterable[Value | float], row: int) -> float:
        """A row's loss if the model gave these outputs, or NaN if the loss refuses them."""
        values = np.fromiter(map(as_value, outputs), object).reshape(self._output_shape)
        try:
            prediction = array(values) if self._gives_array else values.tolist()
            return self.job.compare_with_row(prediction, self.job.training, row).data
        except ValueError:
            return math.nan

    def _losses_of_guesses(self, mean_output: np.ndarray) -> list[float]:
        """The mean loss of always guessing 0, the model's mean output, or the mean target."""
        guesses = [np.zeros_like(mean_output), mean_output]
        if self.has_target_per_output():
            guesses.append(self.y.mean(axis=0))
        return [mean(self.loss_with(x.tolist(), row) for row in self.rows) for x in guesses]

    def _measure(self, row: int) -> tuple[float, list[float]]:
        """Record what each neuron does on a row, and give the row's loss and outputs."""
        inputs = sample(self.X[row], "x")
        prediction = self.job.output(inputs)
        loss = self.job.compare_with_row(prediction, self.job.training, row)
        self.outputs, self._output_shape = flatten(prediction)
        self._gives_array = isinstance(prediction, np.ndarray)

        ends = [x for x in self.outputs if isinstance(x, Value)]
        units = find_neurons(ends, self._weights)
        if units:
            depths = _depths(ends, units, self._weights)
            for unit, gradient in zip(units.values(), gradients(loss, list(units))):
                self._record_neuron(unit, depths[unit.sum], gradient)
            self._record_inputs(next(iter(units.values())), inputs, depths)
        return loss.data, list(map(number_of, self.outputs))

    def _record_neuron(self, unit: GraphNeuron, depth: int, gradient: float) -> None:
        activation = None
        slope = 1.0
        if unit.output is not unit.biased:
            activation = unit.output.op
            slope = max(map(abs, unit.output.local_grads))
        if depth > len(self.layers):  # Units come in topological order, so no layer is skipped.
            self.layers.append(Layer(depth, activation, {}))
        neurons = self.layers[depth - 1].neurons
        first_weight = unit.links[0][0]
        if first_weight not in neurons:
            parameters = [weight.data for weight, _ in unit.links]
            if unit.bias is not None:
                parameters.append(unit.bias.data)
            neurons[first_weight] = Neuron(parameters, [], [])
        neurons[first_weight].slopes.append(slope)
        neurons[first_weight].gradients.append(gradient)

    def _record_inputs(
        self, unit: GraphNeuron, inputs: list[Value], depths: dict[Value, int]
    ) -> None:
        """Record the unit's inputs, except any that depend on a weight, as an embedding does."""
        columns = {x.serial: name for x, name in zip(inputs, self.job.names[0] or [])}
        for i, (_, place) in enumerate(unit.links, 1):
            x = unit.sum.operands[place]
            if x is not None and x not in depths:
                name = columns.get(x.serial) or x.label or f"x{i}"
                self.inputs[name].append(x.data)


def _depths(
    ends: list[Value], units: dict[Value, GraphNeuron], weights: set[Value]
) -> dict[Value, int]:
    """For each node that depends on a weight, the most layers on any path to it."""
    depths: dict[Value, int] = {}
    for node in ancestors(ends):
        before = [depths[x] for x in node.operands if x in depths]
        if node in units:
            depths[node] = max(before) + 1
        elif before or node in weights:
            depths[node] = max(before, default=0)
    return depths
