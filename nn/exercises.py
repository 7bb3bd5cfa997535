"""`exercise`: a small network with round numbers, to backpropagate through by hand."""

import random
import unicodedata
from collections.abc import Iterable
from numbers import Integral

from autograd import Value, gradients
from nn.layers import MLP, Activation, Neuron, activation_function, is_softmax
from nn.losses import Loss, binary_cross_entropy, cross_entropy, hinge, mse

# With no 0 and no 1, a missing or mistaken factor always shows.
WEIGHTS = [sign * tenths / 10 for sign in (1, -1) for tenths in range(1, 10)]
INPUTS = [sign * x for sign in (1, -1) for x in (0.5, 1.5, 2.0, 3.0)]
LARGEST_SUM = 2.0  # Of a neuron's weighted inputs and its bias
SMALLEST_SUM = 0.05
SMALLEST_SLOPE = 0.15  # Of a neuron's activation
SMALLEST_SHARE = 0.01  # Of w1's gradient, next to the largest gradient in its layer
SMALLEST_LOSS = 0.01
MOST_WEIGHTS = 500
TRIES_PER_NETWORK = 50
TRIES_PER_NEURON = 1000


def exercise(
    sizes: Iterable[int],
    activation: Activation = "sigmoid",
    *,
    loss: Loss = mse,
    seed: int | str | None = None,
) -> Value:
    """The loss L of a network on one sample. `sizes` includes the inputs, as in [2, 2, 1].

    A seed, such as a learner's name, always gives the same exercise. Nothing in it saturates.
    """
    widths = list(sizes) if isinstance(sizes, Iterable) else []
    if len(widths) < 2:
        raise ValueError(f"sizes lists the inputs and then each layer, as [2, 2, 1]; got {sizes!r}")
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.mse, got {loss!r}")
    if is_softmax(activation):
        raise ValueError("for a softmax at the output, pass loss=nn.cross_entropy")
    n_in, *layer_sizes = widths
    model = MLP(n_in, layer_sizes, activation, _output_activation(loss, activation), seed=0)
    if len(model.parameters()) > MOST_WEIGHTS:
        raise ValueError(f"an exercise has up to {MOST_WEIGHTS} weights, as it is done by hand")

    # Seeds have been handed out, so what is drawn here, and in which order, must never change.
    rng = _generator(seed)
    for _ in range(TRIES_PER_NETWORK):
        inputs = rng.choices(INPUTS, k=n_in)
        xs = inputs
        for layer in model.layers:
            for neuron in layer.neurons:
                _draw_weights(neuron, xs, rng)
            xs = [y.data for y in layer(xs)]
        result = loss(model(inputs), _target(loss, len(xs), rng)).named("L")
        slopes = gradients(result, model.layers[0].parameters())
        w1_matters = abs(slopes[0]) > SMALLEST_SHARE * max(map(abs, slopes))  # Paths may cancel.
        if w1_matters and result.data > SMALLEST_LOSS:
            return result
    raise ValueError("w1 gets no gradient with this activation and this loss")


def _output_activation(loss: Loss, hidden: Activation) -> Activation:
    """The activation of the last layer that suits the loss."""
    if loss is binary_cross_entropy:
        return "sigmoid"
    if loss is cross_entropy:
        return "softmax"
    if loss is mse and hidden in ("sigmoid", "tanh"):
        return hidden
    return "identity"


def _generator(seed: int | str | None) -> random.Random:
    if seed is None:
        seed = random.getrandbits(64)
    elif isinstance(seed, str):  # A name stays the same whatever its spacing or Unicode form.
        seed = " ".join(unicodedata.normalize("NFKC", seed).split())
    elif isinstance(seed, Integral):  # Such as one of NumPy's integers
        seed = int(seed)
    return random.Random(seed)


def _draw_weights(neuron: Neuron, xs: list[float], rng: random.Random) -> None:
    """Draw until the neuron's sum is of a handy size, and its activation has a slope there."""
    for _ in range(TRIES_PER_NEURON):
        for parameter in *neuron.w, neuron.b:
            parameter.data = rng.choice(WEIGHTS)
        z = Value(sum(w.data * x for w, x in zip(neuron.w, xs)) + neuron.b.data)
        (slope,) = gradients(activation_function(neuron.activation)(z), [z])
        if SMALLEST_SUM < abs(z.data) < LARGEST_SUM and abs(slope) > SMALLEST_SLOPE:
            return
    raise ValueError(f"the activation {neuron.activation!r} is flat, so no gradient passes")


def _target(loss: Loss, outputs: int, rng: random.Random) -> object:
    """A random target of the kind that the loss takes."""
    if loss is cross_entropy:
        return rng.randrange(outputs)
    targets = rng.choices([-1, 1] if loss is hinge else [0, 1], k=outputs)
    return targets[0] if outputs == 1 else targets
