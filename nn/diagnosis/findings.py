"""The checks, each of which looks for one fault in a survey or in a training history."""

import math

import numpy as np

from autograd import Value, softmax
from nn.diagnosis.survey import Layer, Survey
from nn.losses import cross_entropy
from nn.training.epochs import History

# From the key of each fault's message to the numbers that go into it. Empty if all is well.
Faults = dict[str, dict[str, object]]

OUTPUT_RANGES: dict[str | None, tuple[float, float]] = {
    "sigmoid": (0, 1),
    "softmax": (0, 1),
    "tanh": (-1, 1),
    "relu": (0, math.inf),
    "softplus": (0, math.inf),
}
# The activations that saturate, each with its steepest slope
SATURATING: dict[str | None, float] = {"sigmoid": 0.25, "tanh": 1.0}
FEWEST_EPOCHS = 8  # In a shorter history, a trend cannot be told from noise.


def examine(survey: Survey, history: History | None) -> Faults:
    """Run the checks. Causes come before their effects, and an explained effect is left out."""
    faults = squashed_scores(survey) | unreachable(survey) | unscaled(survey)
    # Dead and saturated neurons are normal in a model that has learned, as is a slow end.
    is_stuck = not survey.has_learned(2 / 3) and "unreachable_scores" not in faults
    in_layers = symmetric(survey)
    if is_stuck and not in_layers:
        in_layers = blocked_gradient(survey)
    if "unreachable" not in faults and (in_layers or not survey.has_learned(0.3)):
        faults |= unscaled_targets(survey)
    faults |= in_layers
    if history and len(history.loss) >= FEWEST_EPOCHS:
        faults |= high_rate(history, survey) or overfitting(history, survey)
        is_explained = faults.keys() & {"unscaled", "exploding", "rate_rising", "rate_bouncing"}
        if is_stuck and not is_explained:
            faults |= early_overshoot(history, survey)
        if is_stuck and not faults:
            faults = low_rate(history, survey)
    return faults


# ---- The inputs and the outputs


def squashed_scores(survey: Survey) -> Faults:
    """cross_entropy is given scores that a sigmoid or tanh has squashed into a narrow range."""
    activations = {getattr(output, "op", None) for output in survey.outputs}
    if survey.job.loss is cross_entropy and activations.issubset(SATURATING):
        activation = activations.pop()
        low, high = OUTPUT_RANGES[activation]
        best = softmax([high] + [low] * (len(survey.outputs) - 1))[0]
        return {"unreachable_scores": {"activation": activation, "percent": round(100 * best)}}
    return {}


def unreachable(survey: Survey) -> Faults:
    """Targets lie beyond what an output's activation can give."""
    if not survey.has_target_per_output():
        return {}
    for k, output in enumerate(survey.outputs):
        if not isinstance(output, Value) or output.op not in OUTPUT_RANGES:
            continue
        low, high = OUTPUT_RANGES[output.op]
        targets = survey.y[:, k]
        nearest = targets.clip(low, high)
        excess = targets - nearest
        if np.mean(excess**2) > 0.02 * targets.var():
            # A loss may rescale the output, so see whether it still falls at the range's edge.
            row = int(np.abs(excess).argmax())
            edge = float(nearest[row])
            inside = edge + 0.01 if edge == low else edge - 0.01
            if _loss_with_output(survey, k, edge, row) < _loss_with_output(survey, k, inside, row):
                return {
                    "unreachable": {
                        "activation": output.op,
                        "low": low,
                        "high": high,
                        "least": targets.min(),
                        "most": targets.max(),
                        "count": np.count_nonzero(excess),
                    }
                }
    return {}


def _loss_with_output(survey: Survey, k: int, number: float, row: int) -> float:
    """A row's loss if output k were this number."""
    outputs = survey.outputs.copy()
    outputs[k] = number
    return survey.loss_with(outputs, row)


def unscaled(survey: Survey) -> Faults:
    """An input is very large, or all the inputs hardly vary."""
    inputs = survey.inputs
    if not inputs or survey.has_learned(0.9):
        return {}
    largest = max(inputs, key=lambda name: _root_mean_square(inputs[name]))
    widest = max(inputs, key=lambda name: np.std(inputs[name]))
    if _root_mean_square(inputs[largest]) > 20:
        name = largest
    elif 0 < np.std(inputs[widest]) < 0.02:
        name = widest
    else:
        return {}
    numbers = inputs[name]
    return {"unscaled": {"name": name, "mean": np.mean(numbers), "spread": np.std(numbers)}}


def unscaled_targets(survey: Survey) -> Faults:
    """The targets are far from a new network's outputs, which are near 0."""
    if survey.layers and survey.has_target_per_output() and _root_mean_square(survey.y) > 20:
        return {"unscaled_targets": {"mean": survey.y.mean(), "spread": survey.y.std()}}
    return {}


def _root_mean_square(numbers: list[float] | np.ndarray) -> float:
    return np.sqrt(np.mean(np.square(numbers)))


# ---- The layers


def symmetric(survey: Survey) -> Faults:
    """Neurons that have the same weights and get the same gradients can never come apart."""
    for layer in survey.layers[:-1]:
        # Single precision hides differences that come only from rounding.
        distinct = {
            np.array(neuron.parameters + neuron.gradients, np.float32).tobytes()
            for neuron in layer.neurons.values()
        }
        if len(distinct) == 1 and len(layer.neurons) > 1:
            return {"symmetric": _describe(layer)}
    return {}


def blocked_gradient(survey: Survey) -> Faults:
    """The likeliest reasons why no useful gradient reaches the weights."""
    flat_neurons = dead(survey) | saturated(survey.layers[:-1])
    return flat_neurons or vanishing_or_exploding(survey.layers) or saturated(survey.layers[-1:])


def dead(survey: Survey) -> Faults:
    """Most of a layer's neurons have a slope of 0 on every row."""
    for layer in survey.layers:
        count = len([x for x in layer.neurons.values() if not any(x.slopes)])
        if layer.activation and count > 0.75 * len(layer.neurons):
            if layer.activation in SATURATING:  # The check for saturation reports this layer.
                break
            return {"dead": _describe(layer, dead=count, rows=len(survey.rows))}
    return {}


def saturated(layers: list[Layer]) -> Faults:
    """Most of a layer's outputs lie on the flat ends of a sigmoid or tanh."""
    for layer in layers:
        if layer.activation in SATURATING:
            steepest = SATURATING[layer.activation]
            flat = steepest / 20
            slopes = np.concatenate([x.slopes for x in layer.neurons.values()])
            share = np.mean(slopes < flat)
            if share > 0.7:
                percent = round(100 * share)
                return {
                    "saturated": _describe(layer, percent=percent, flat=flat, steepest=steepest)
                }
    return {}


def vanishing_or_exploding(layers: list[Layer]) -> Faults:
    """The first layer's gradient is far smaller, or far larger, than the last layer's."""
    if len(layers) < 3:
        return {}
    first = layers[0].gradient_size()
    last = layers[-1].gradient_size()
    numbers: dict[str, object] = {"first": first, "last": last, "count": len(layers)}
    if 0 < first < last / 1000:
        return {"vanishing": numbers}
    if first > 100 * last > 0:
        return {"exploding": numbers}
    return {}


def _describe(layer: Layer, **more: object) -> dict[str, object]:
    """The numbers for a message about a layer."""
    return dict(more, layer=layer.number, count=len(layer.neurons), activation=layer.activation)


# ---- The training history


def high_rate(history: History, survey: Survey) -> Faults:
    """The loss ends far above its lowest point, or keeps jumping up and down."""
    losses = np.array(history.loss)
    lowest = losses.min()
    late = losses[len(losses) // 2 :]
    rise = np.median(late[len(late) // 2 :]) - lowest
    if history.best_epoch is None and rise > abs(losses[0]) / 2:
        return {"rate_rising": {"lowest": lowest, "last": losses[-1]}}
    if not survey.has_learned(0.3) and np.quantile(np.diff(late), 0.8) > abs(lowest) / 20:
        return {"rate_bouncing": {"low": late.min(), "high": late.max(), "count": len(late)}}
    return {}


def early_overshoot(history: History, survey: Survey) -> Faults:
    """The first steps shot the loss far above that of a new network, whose outputs are near 0."""
    highest = max(history.loss[:3])
    if highest > 100 * survey.loss_at_zero > 0:
        return {"rate_overshot": {"highest": highest, "zero": survey.loss_at_zero}}
    return {}


def low_rate(history: History, survey: Survey) -> Faults:
    """The loss is still falling at a steady pace, but has not come far."""
    losses = history.loss
    first = losses[0]
    middle = losses[len(losses) // 2]
    last = losses[-1]
    is_steady = 0 < (first - middle) / 2 < middle - last
    if is_steady and (first - last < abs(first) / 4 or survey.loss > survey.baseline):
        return {"rate_low": {"first": first, "last": last, "count": len(losses)}}
    return {}


def overfitting(history: History, survey: Survey) -> Faults:
    """The validation loss has risen from its best, while the training loss went on falling."""
    # With patience there is a best_epoch, and fit has kept that epoch's model.
    if not history.validation_loss or history.best_epoch is not None:
        return {}
    training = np.array(history.loss)
    validation = np.array(history.validation_loss)
    best = int(validation.argmin())
    # Compare the last epochs with those around the best, since a single epoch is noisy.
    tail = len(validation) // 10 + 1
    around_best = validation[max(best - tail // 4, 0) : best + tail // 4 + 1]
    rise = validation[-tail:].min() - np.median(around_best)
    has_risen = rise > max(0.25 * abs(validation[best]), 0.1 * survey.baseline)
    if has_risen and validation[-1] > survey.baseline / 3 and training[-1] < 0.8 * training[best]:
        return {
            "overfitting": {
                "epoch": best + 1,  # Messages count epochs from 1.
                "best": validation[best],
                "last": validation[-1],
                "then": training[best],
                "now": training[-1],
            }
        }
    return {}
