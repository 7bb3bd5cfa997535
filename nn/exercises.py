"""`exercise`: a small network with round numbers, to backpropagate through by hand."""

import random
import unicodedata
from collections.abc import Iterable
from numbers import Integral

from autograd import Value, gradients
from nn.layers import MLP, Activation, Layer, activation_function, is_softmax
from nn.losses import Loss, binary_cross_entropy, cross_entropy, hinge, mse

# With no 0 and no 1, a missing or mistaken factor always shows.
WEIGHTS = [sign * tenths / 10 for sign in (1, -1) for tenths in range(1, 10)]
INPUTS = [sign * x for sign in (1, -1) for x in (0.5, 1.5, 2.0, 3.0)]
LARGEST_SUM, SMALLEST_SUM, SMALLEST_SLOPE, SMALLEST_SHARE = 2.0, 0.05, 0.15, 0.01
MOST_WEIGHTS, TRIES = 500, 1000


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
    if not isinstance(sizes, Iterable) or len(widths := list(sizes)) < 2:
        raise ValueError(f"sizes lists the inputs and then each layer, as [2, 2, 1]; got {sizes!r}")
    if not callable(loss):
        raise TypeError(f"loss must be a function such as nn.mse, got {loss!r}")
    if is_softmax(activation):
        raise ValueError("for a softmax at the output, pass loss=nn.cross_entropy")
    is_squashed = loss is mse and activation in ("sigmoid", "tanh")
    outputs: dict[Loss, Activation] = {binary_cross_entropy: "sigmoid", cross_entropy: "softmax"}
    output = outputs.get(loss, activation if is_squashed else "identity")
    model = MLP(widths[0], widths[1:], activation, output, seed=0)
    if len(model.parameters()) > MOST_WEIGHTS:
        raise ValueError(f"an exercise has up to {MOST_WEIGHTS} weights, as it is done by hand")
    seed = random.getrandbits(64) if seed is None else seed
    if isinstance(seed, str):  # A name that is typed again is still the same name.
        seed = " ".join(unicodedata.normalize("NFKC", seed).split())
    rng = random.Random(int(seed) if isinstance(seed, Integral) else seed)
    for _ in range(TRIES // 20):
        xs = x = rng.choices(INPUTS, k=widths[0])
        for layer in model.layers:
            _draw_weights(layer, xs, rng)
            xs = [y.data for y in layer(xs)]
        result = loss(model(x), _target(loss, widths[-1], rng)).named("L")
        sizes_of_gradients = list(map(abs, gradients(result, model.layers[0].parameters())))
        is_clear = sizes_of_gradients[0] > SMALLEST_SHARE * max(sizes_of_gradients)
        if is_clear and result.data > 0.01:  # w1's paths do not cancel, and there is a loss.
            return result
    raise ValueError("w1 gets no gradient with this activation and this loss")


def _draw_weights(layer: Layer, xs: list[float], rng: random.Random) -> None:
    """Each neuron draws until its sum is of a handy size, where its activation has a slope."""
    for neuron in layer.neurons:
        for _ in range(TRIES):
            for parameter in *neuron.w, neuron.b:
                parameter.data = rng.choice(WEIGHTS)
            z = Value(sum(w.data * x for w, x in zip(neuron.w, xs)) + neuron.b.data)
            (slope,) = gradients(activation_function(neuron.activation)(z), [z])
            if SMALLEST_SUM < abs(z.data) < LARGEST_SUM and abs(slope) > SMALLEST_SLOPE:
                break
        else:
            raise ValueError(f"the activation {neuron.activation!r} is flat, so no gradient passes")


def _target(loss: Loss, outputs: int, rng: random.Random) -> object:
    if loss is cross_entropy:
        return rng.randrange(outputs)
    targets = rng.choices([-1, 1] if loss is hinge else [0, 1], k=outputs)
    return targets[0] if outputs == 1 else targets
