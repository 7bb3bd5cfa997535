"""Curves, regions and tiles."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd import gradients, value_and_grad
from autograd.internals import Catalogue, Function, Language, number_of, read_data
from nn.blocks import columns_of
from nn.core.activations import Activation, activation_function
from nn.core.classes import COLORS, ClassNames, labels_of, names_of
from nn.core.data import Data, as_matrix, as_samples, column_names
from nn.core.samples import sample
from nn.losses import Loss, mse
from nn.module import Module
from nn.plot.canvas import axes, finished, named
from nn.training.epochs import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARKERS = "os^DvP*Xph"
DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3))]


def history(
    history: History, ax: Axes | None = None, label: str | None = None, *, language: Language = "en"
) -> Axes:
    """The training loss of each epoch, and the validation loss if there is one."""
    say, ax = Catalogue(language), axes(ax)
    curves = {say("training") if label is None else label: history.loss}
    curves[say("validation")] = history.validation_loss
    for name, losses in curves.items():
        if losses:
            (line,) = ax.plot(np.arange(len(losses)) + 1, losses, linestyle=_next_dashes(ax))
            named(line, name)
    if history.best_epoch is not None:
        ax.axvline(history.best_epoch + 1, color="gray", linestyle=":", label=say("best_epoch"))
    ax.set(xlabel=say("axis_epoch"), ylabel=say("axis_loss"))
    return finished(ax, loc="upper right")


def decision_boundary(
    model: Module,
    X: Data,
    y: Data,
    ax: Axes | None = None,
    threshold: float | None = None,
    class_names: ClassNames = None,
    *,
    language: Language = "en",
) -> Axes:
    """Two-input data over the class that the model gives each point of the plane.

    A single output is cut at `threshold`, by default halfway between the two labels.
    `class_names` has a name for each label in `y`, from the lowest up, or maps labels to names.
    """
    say, columns = Catalogue(language), model._input_names()
    points, targets = as_samples(X, y, columns, model.output_names)
    if points.shape[1] != 2:
        raise ValueError(f"a decision boundary needs 2 inputs, but X has {points.shape[1]}")
    labels = labels_of(targets)
    classes = np.unique(labels)
    if not 2 <= len(classes) <= len(MARKERS):
        raise ValueError(f"y must hold from 2 to {len(MARKERS)} classes, got {len(classes)}")
    titles = names_of(classes, class_names) or [say("class_named", label=f"{c:g}") for c in classes]
    xs, ys = np.meshgrid(*(np.linspace(*_span(column), 200) for column in points.T))
    outputs = model.predict(np.column_stack([xs.ravel(), ys.ravel()]))
    if outputs.ndim == 1:
        if len(classes) > 2:
            raise ValueError(f"one output can tell 2 classes apart, but y holds {len(classes)}")
        above = outputs - (classes.mean() if threshold is None else threshold)
        margins = [-above, above]
    else:
        if not np.isin(classes, range(outputs.shape[1])).all():
            raise ValueError(
                f"with {outputs.shape[1]} outputs the labels must be whole numbers from 0 to "
                f"{outputs.shape[1] - 1}, but y holds {', '.join(f'{c:g}' for c in classes)}"
            )
        margins = [
            outputs[:, int(c)] - np.delete(outputs, int(c), axis=1).max(axis=1) for c in classes
        ]

    ax = axes(ax)
    for i, (kind, margin) in enumerate(zip(classes, margins)):
        color = COLORS[i if outputs.ndim == 1 else int(kind) % len(COLORS)]
        if margin.max() > 0:
            region = xs, ys, margin.reshape(xs.shape)
            ax.contourf(*region, levels=[0, np.inf], colors=[color], alpha=0.15)
            ax.contour(*region, levels=[0], colors="0.3", linewidths=1)
        style: Any = {"marker": MARKERS[i], "color": color, "edgecolors": "white", "zorder": 3}
        named(ax.scatter(*points[labels == kind].T, **style), titles[i])
    names = columns or column_names(X) or ["x1", "x2"]
    ax.set(xlabel=names[0], ylabel=names[1])
    return finished(ax, loc="upper left", bbox_to_anchor=(1, 1))  # Inside, it could cover a sample.


def activations(
    *functions: Activation,
    ax: Axes | None = None,
    span: tuple[float, float] = (-5, 5),
    language: Language = "en",
) -> Axes:
    """Each activation, by name or as a function, with its derivative dashed."""
    say, ax, xs = Catalogue(language), axes(ax), np.linspace(*span, 401)
    for function in functions or ("sigmoid", "tanh", "relu"):
        values, slopes = zip(*map(value_and_grad(activation_function(function), detach=True), xs))
        name = getattr(function, "name", getattr(function, "__name__", function))
        (line,) = ax.plot(xs, values)
        named(line, name)
        named(ax.plot(xs, slopes, "--", color=line.get_color())[0], f"{name}′")
    ax.set(xlabel=say("axis_input"), ylabel=say("axis_output"))
    ax.grid(alpha=0.3)
    return finished(ax, loc="upper left")


def weight_tiles(
    model: Module, shape: tuple[int, int], ax: Axes | None = None, *, language: Language = "en"
) -> Axes:
    """The weights of each neuron in the first layer, as an image of the given (rows, columns)."""
    say, neurons, (height, width) = Catalogue(language), columns_of(model)[0], shape
    if height * width != (n_in := len(neurons[0].w)):
        raise ValueError(f"a {height}×{width} tile does not hold a neuron's {n_in} weights")
    ax, weights = axes(ax), np.array([read_data(neuron.w) for neuron in neurons])
    across = math.ceil(math.sqrt(len(weights)))
    above, beside = math.ceil(height / 3), math.ceil(width / 4)  # Room for names between tiles
    mosaic = np.full(
        (-(-len(weights) // across) * (height + above), across * (width + beside) - beside), np.nan
    )
    for i, (neuron, tile) in enumerate(zip(neurons, weights)):
        top, left = i // across * (height + above) + above, i % across * (width + beside)
        mosaic[top : top + height, left : left + width] = tile.reshape(shape)
        if len(weights) <= 64:
            place = left + (width - 1) / 2, top - 0.5
            size = 9 if across < 6 else 7
            ax.text(*place, neuron.label, ha="center", va="bottom", size=size)
    largest = np.abs(weights).max() or 1.0
    image = ax.imshow(mosaic, cmap="RdBu", vmin=-largest, vmax=largest, interpolation="nearest")
    finished(ax.figure.colorbar(image, ax=ax, label=say("axis_weight"), shrink=0.8).ax)
    ax.set_axis_off()
    return finished(ax)


def paths(
    f: Function,
    paths: Mapping[str, Data],
    ax: Axes | None = None,
    span: Sequence[tuple[float, float]] | None = None,
    *,
    language: Language = "en",
) -> Axes:
    """Named lists of points that optimizers visited, on the curve or contour map of `f`.

    `f` takes a number, or a pair of numbers. `span` has a (low, high) to show for each of them.
    """
    Catalogue(language)  # Checked like the others', though this figure has no words of its own
    tracks = {name: as_matrix(points, f"the path {name!r}") for name, points in paths.items()}
    if {track.shape[1] for track in tracks.values()} not in ({1}, {2}):
        raise ValueError("give one or more paths, all of numbers or all of pairs")
    ax, visited = axes(ax), np.vstack(list(tracks.values()))
    span = list(map(_span, visited.T)) if span is None else span

    def heights(points: np.ndarray) -> np.ndarray:
        return np.array([number_of(f(p if len(p) == 2 else p[0])) for p in points])

    if visited.shape[1] == 1:
        xs = np.linspace(span[0][0], span[0][1], 400)
        ax.plot(xs, heights(xs[:, None]), color="0.6")
        ax.set(xlabel="x", ylabel="f(x)")
    else:
        xs, ys = np.meshgrid(*(np.linspace(low, high, 100) for low, high in span))
        surface = heights(np.column_stack([xs.ravel(), ys.ravel()])).reshape(xs.shape)
        levels = np.unique(np.nanquantile(surface, np.linspace(0.06, 0.97, 12) ** 2))
        ax.contour(xs, ys, surface, levels, colors="0.75", linewidths=0.8)
        ax.set(xlabel="x1", ylabel="x2")
    for i, (name, track) in enumerate(tracks.items()):
        across, up = track.T if track.shape[1] == 2 else (track[:, 0], heights(track))
        marker, dashes = MARKERS[i % len(MARKERS)], DASHES[i % len(DASHES)]
        # Each step is a dot, so that crawling, sticking and overshooting look different.
        (line,) = ax.plot(across, up, linestyle=dashes, linewidth=1, marker=marker, markersize=3.5)
        ax.scatter(
            across[-1],
            up[-1],
            90,
            color=line.get_color(),
            marker=marker,
            edgecolors="white",
            zorder=3,
        )
        named(line, name)
    return finished(ax, loc="best")


def gradient_sizes(
    model: Module,
    X: Data,
    y: Data,
    loss: Loss = mse,
    ax: Axes | None = None,
    label: str | None = None,
    *,
    language: Language = "en",
) -> Axes:
    """For each layer, the root mean square of the mean loss's gradient by its weights."""
    say = Catalogue(language)
    weights = [[w for neuron in layer for w in neuron.w] for layer in columns_of(model)]
    inputs, targets = as_samples(X, y, model._input_names(), model.output_names)
    everything = sum(weights, [])
    mean = np.zeros(len(everything))
    for row, target in zip(inputs, targets):
        sample_loss = loss(model(sample(row, "x")), target[0] if len(target) == 1 else target)
        mean += np.array(gradients(sample_loss, everything)) / len(inputs)
    by_layer = np.split(mean, np.cumsum(list(map(len, weights)))[:-1])
    ax, numbers = axes(ax), range(1, len(weights) + 1)
    sizes = [np.sqrt(np.mean(part**2)) for part in by_layer]
    (line,) = ax.semilogy(numbers, sizes, marker="o", linestyle=_next_dashes(ax))
    ax.set(xlabel=say("axis_layer"), ylabel=say("axis_gradient"), xticks=numbers)
    if not label:
        return finished(ax)
    named(line, label)
    return finished(ax, loc="best")


def _span(numbers: np.ndarray) -> tuple[float, float]:
    margin = 0.15 * np.ptp(numbers) or 1.0
    return numbers.min() - margin, numbers.max() + margin


def _next_dashes(ax: Axes) -> Any:
    return DASHES[len(ax.lines) % len(DASHES)]
