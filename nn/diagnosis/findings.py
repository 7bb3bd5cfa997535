"""What a survey and a history show. Each check gives the key of a sentence, and its numbers."""

import math
from collections.abc import Iterator

import numpy as np

from autograd import Value, softmax
from nn.diagnosis.survey import Layer, Survey
from nn.losses import cross_entropy
from nn.training.epochs import History

Evidence = tuple[str, dict[str, object]]
Found = Iterator[Evidence]
RANGES = {"sigmoid": (0, 1), "softmax": (0, 1), "tanh": (-1, 1)}
RANGES |= dict.fromkeys(["relu", "softplus"], (0, math.inf))  # type: ignore[arg-type]
STEEPEST = {"sigmoid": 0.25, "tanh": 1.0}
FEWEST_EPOCHS = 8  # In a shorter history, a trend cannot be told from noise.


def examine(survey: Survey, history: History | None) -> list[Evidence]:
    """Causes come before their effects, and an effect that they explain is left out."""
    found = [*squashed_scores(survey), *unreachable(survey), *unscaled(survey)]
    blocked = [*symmetric(survey)]
    # Dead and saturated neurons are normal in a model that has learned, as is a slow end.
    is_stuck = not survey.has_learned(2 / 3) and "unreachable_scores" not in dict(found)
    if is_stuck and not blocked:
        hidden, last = survey.layers[:-1], survey.layers[-1:]
        blocked = [*dead(survey), *saturated(hidden)] or [*gradient_sizes(survey)]
        blocked = blocked or [*saturated(last)]
    if "unreachable" not in dict(found) and (blocked or not survey.has_learned(0.3)):
        found += unscaled_targets(survey)
    found += blocked
    if history and len(history.loss) >= FEWEST_EPOCHS:
        found += [*high_rate(history, survey)] or [*overfitting(history, survey)]
        explained = {"unscaled", "exploding", "rate_rising", "rate_bouncing"} & dict(found).keys()
        if is_stuck and not explained:
            found += early_overshoot(history, survey)
        if is_stuck and not found:
            found += low_rate(history, survey)
    return found


def squashed_scores(survey: Survey) -> Found:
    kinds = {getattr(output, "op", None) for output in survey.outputs}
    if survey.job.loss is cross_entropy and kinds <= STEEPEST.keys():
        low, high = RANGES[activation := str(kinds.pop())]
        best = softmax([high] + [low] * (len(survey.outputs) - 1))[0]
        yield "unreachable_scores", {"activation": activation, "percent": round(100 * best)}


def unreachable(survey: Survey) -> Found:
    """Targets beyond what an output's activation can give."""
    y, outputs = survey.job.training[1], survey.outputs
    for k, targets in enumerate(y.T if y.shape[1] == len(outputs) else ()):
        if not isinstance(output := outputs[k], Value) or output.op not in RANGES:
            continue
        low, high = RANGES[output.op]
        excess = targets - targets.clip(low, high)
        row = int(np.abs(excess).argmax())
        if np.mean(excess**2) > 0.02 * targets.var() and _pulls_out(survey, k, row, low, high):
            ends = {"low": low, "high": high, "least": targets.min(), "most": targets.max()}
            yield "unreachable", {"activation": output.op, "count": np.count_nonzero(excess)} | ends
            return


def _pulls_out(survey: Survey, k: int, row: int, low: float, high: float) -> bool:
    """Whether the loss still falls at the end of the range. A loss may rescale what it is given."""
    edge = float(np.clip(survey.job.training[1][row, k], low, high))
    at_the_end, inside = (
        survey.loss_with([*survey.outputs[:k], x, *survey.outputs[k + 1 :]], row)
        for x in (edge, edge + (0.01 if edge == low else -0.01))
    )
    return at_the_end < inside


def unscaled(survey: Survey) -> Found:
    if not survey.inputs or survey.has_learned(0.9):
        return
    sizes = {name: np.sqrt(np.mean(np.square(xs))) for name, xs in survey.inputs.items()}
    spreads = {name: np.std(xs) for name, xs in survey.inputs.items()}
    largest, widest = max(sizes, key=sizes.__getitem__), max(spreads, key=spreads.__getitem__)
    if sizes[largest] > 20 or 0 < spreads[widest] < 0.02:
        name = largest if sizes[largest] > 20 else widest
        mean = np.mean(survey.inputs[name])
        yield "unscaled", {"name": name, "mean": mean, "spread": spreads[name]}


def unscaled_targets(survey: Survey) -> Found:
    targets = survey.job.training[1]
    is_direct = survey.layers and targets.shape[1] == len(survey.outputs)
    if is_direct and np.sqrt(np.mean(targets**2)) > 20:
        yield "unscaled_targets", {"mean": targets.mean(), "spread": targets.std()}


def symmetric(survey: Survey) -> Found:
    """Neurons that have the same weights and get the same gradients can never come apart."""
    for layer in survey.layers[:-1]:
        readings = zip(layer.weights, layer.each("gradient"))
        kinds = {np.concatenate(pair).astype(np.float32).tobytes() for pair in readings}
        if len(kinds) == 1 < len(layer.neurons):
            yield "symmetric", _about(layer)
            return


def dead(survey: Survey) -> Found:
    for layer in survey.layers:
        count = sum(not slopes.any() for slopes in layer.each("slope"))
        if layer.activation and count > 0.75 * len(layer.neurons):
            if layer.activation not in STEEPEST:
                yield "dead", _about(layer) | {"dead": count, "rows": len(survey.rows)}
            return


def saturated(layers: list[Layer]) -> Found:
    for layer in [layer for layer in layers if layer.activation in STEEPEST]:
        slopes, steepest = np.concatenate(layer.each("slope")), STEEPEST[str(layer.activation)]
        if (share := np.mean(slopes < steepest / 20)) > 0.7:
            numbers = {"percent": round(100 * share), "flat": steepest / 20, "steepest": steepest}
            yield "saturated", _about(layer) | numbers
            return


def gradient_sizes(survey: Survey) -> Found:
    if len(survey.layers) < 3:
        return
    first, last = survey.layers[0].gradient_size(), survey.layers[-1].gradient_size()
    if 0 < first < last / 1000 or first > 100 * last > 0:
        numbers = {"first": first, "last": last, "count": len(survey.layers)}
        yield "vanishing" if first < last else "exploding", dict(numbers)


def high_rate(history: History, survey: Survey) -> Found:
    losses = np.array(history.loss)
    late, start, lowest = losses[len(losses) // 2 :], abs(losses[0]), losses.min()
    if history.best_epoch is None and np.median(late[len(late) // 2 :]) - lowest > start / 2:
        yield "rate_rising", {"lowest": lowest, "last": losses[-1]}
    elif not survey.has_learned(0.3) and np.quantile(np.diff(late), 0.8) > abs(lowest) / 20:
        yield "rate_bouncing", {"low": late.min(), "high": late.max(), "count": len(late)}


def early_overshoot(history: History, survey: Survey) -> Found:
    """A new network's outputs are near 0, so only its first steps can have made it this bad."""
    if (highest := max(history.loss[:3])) > 100 * survey.at_zero > 0:
        yield "rate_overshot", {"highest": highest, "zero": survey.at_zero}


def low_rate(history: History, survey: Survey) -> Found:
    """The loss is still falling at a steady pace, but has not come far."""
    first, middle, last = (history.loss[i] for i in (0, len(history.loss) // 2, -1))
    is_early = first - last < abs(first) / 4 or survey.loss > survey.baseline
    if 0 < (first - middle) / 2 < middle - last and is_early:
        yield "rate_low", {"first": first, "last": last, "count": len(history.loss)}


def overfitting(history: History, survey: Survey) -> Found:
    if not history.validation_loss or history.best_epoch is not None:
        return  # With patience, the best epoch's model is the one that was kept.
    held, losses = np.array(history.validation_loss), np.array(history.loss)
    best, tail = int(held.argmin()), len(held) // 10 + 1
    rise = held[-tail:].min() - np.median(held[max(best - tail // 4, 0) : best + tail // 4 + 1])
    has_risen = rise > max(0.25 * abs(held[best]), 0.1 * survey.baseline)
    if has_risen and held[-1] > survey.baseline / 3 and losses[-1] < 0.8 * losses[best]:
        numbers = {"best": held[best], "last": held[-1], "then": losses[best], "now": losses[-1]}
        yield "overfitting", numbers | {"epoch": best + 1}


def _about(layer: Layer) -> dict[str, object]:
    return {"layer": layer.number, "count": len(layer.neurons), "activation": layer.activation}
