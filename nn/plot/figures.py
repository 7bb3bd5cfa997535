"""Figures of a model and its training: curves, decision regions and weight tiles."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from autograd import gradients, value_and_grad
from autograd.graphs.nodes import number_of, read_data
from autograd.notation.language import Catalogue, Language
from autograd.transforms.grad import Function
from nn.blocks import columns_of
from nn.inputs.classes import COLORS, ClassNames, labels_of, names_of
from nn.inputs.columns import column_names
from nn.inputs.datum import sample
from nn.inputs.tables import Data, as_matrix, as_samples
from nn.layers import Activation, activation_function
from nn.losses import Loss, mse
from nn.module import Module
from nn.plot.canvas import add_to_legend, finish, get_axes
from nn.training.epochs import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.typing import LineStyleType

MARKERS = "os^DvP*Xph"
DASHES: list[LineStyleType] = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3))]


def history(
    history: History, ax: Axes | None = None, label: str | None = None, *, language: Language = "en"
) -> Axes:
    """The training loss of each epoch, and the validation loss if there is one."""
    say = Catalogue(language)
    ax = get_axes(ax)
    if label is None:
        label = say("training")
    curves = {label: history.loss, say("validation"): history.validation_loss}
    for name, losses in curves.items():
        if losses:
            (line,) = ax.plot(np.arange(len(losses)) + 1, losses, linestyle=_next_dashes(ax))
            add_to_legend(line, name)
    if history.best_epoch is not None:
        ax.axvline(history.best_epoch + 1, color="gray", linestyle=":", label=say("best_epoch"))
    ax.set(xlabel=say("axis_epoch"), ylabel=say("axis_loss"))
    return finish(ax, loc="upper right")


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
    say = Catalogue(language)
    columns = model._input_names()
    points, targets = as_samples(X, y, columns, model.output_names)
    if points.shape[1] != 2:
        raise ValueError(f"a decision boundary needs 2 inputs, but X has {points.shape[1]}")
    labels = labels_of(targets)
    classes = np.unique(labels)
    if not 2 <= len(classes) <= len(MARKERS):
        raise ValueError(f"y must hold from 2 to {len(MARKERS)} classes, got {len(classes)}")
    titles = names_of(classes, class_names) or [say("class_named", label=f"{c:g}") for c in classes]
    xs, ys, grid = _grid(map(_span, points.T), 200)
    scores, indices = _class_scores(model.predict(grid), classes, threshold)

    ax = get_axes(ax)
    for label, index, title, marker in zip(classes, indices, titles, MARKERS):
        color = COLORS[index % len(COLORS)]
        # A class's region is where its score is ahead of all the others.
        lead = scores[:, index] - np.delete(scores, index, axis=1).max(axis=1)
        lead = lead.reshape(xs.shape)
        if lead.max() > 0:
            ax.contourf(xs, ys, lead, levels=[0, np.inf], colors=[color], alpha=0.15)
            ax.contour(xs, ys, lead, levels=[0], colors="0.3", linewidths=1)
        members = points[labels == label]
        dots = ax.scatter(*members.T, marker=marker, color=color, edgecolors="white", zorder=3)
        add_to_legend(dots, title)
    names = columns or column_names(X) or ["x1", "x2"]
    ax.set(xlabel=names[0], ylabel=names[1])
    # The legend stands outside the axes, where it covers no sample.
    return finish(ax, loc="upper left", bbox_to_anchor=(1, 1))


def _class_scores(
    outputs: np.ndarray, classes: np.ndarray, threshold: float | None
) -> tuple[np.ndarray, Iterable[int]]:
    """A table of scores with a row for each point, and the index of each class's column."""
    if outputs.ndim == 1:
        if len(classes) > 2:
            raise ValueError(f"one output can tell 2 classes apart, but y holds {len(classes)}")
        if threshold is None:
            threshold = classes.mean()
        # The lower class scores the threshold, so it wins wherever the output is below that.
        return np.column_stack([np.full_like(outputs, threshold), outputs]), [0, 1]
    n_out = outputs.shape[1]
    if not np.isin(classes, range(n_out)).all():
        raise ValueError(
            f"with {n_out} outputs the labels must be whole numbers from 0 to "
            f"{n_out - 1}, but y holds {', '.join(f'{c:g}' for c in classes)}"
        )
    return outputs, classes.astype(int)


def activations(
    *functions: Activation,
    ax: Axes | None = None,
    span: tuple[float, float] = (-5, 5),
    language: Language = "en",
) -> Axes:
    """Each activation, by name or as a function, with its derivative dashed."""
    say = Catalogue(language)
    ax = get_axes(ax)
    xs = np.linspace(*span, 401)
    for function in functions or ("sigmoid", "tanh", "relu"):
        value_and_slope = value_and_grad(activation_function(function), detach=True)
        values, slopes = zip(*map(value_and_slope, xs))
        name = getattr(function, "name", getattr(function, "__name__", function))
        (curve,) = ax.plot(xs, values)
        (derivative,) = ax.plot(xs, slopes, "--", color=curve.get_color())
        add_to_legend(curve, name)
        add_to_legend(derivative, f"{name}′")
    ax.set(xlabel=say("axis_input"), ylabel=say("axis_output"))
    ax.grid(alpha=0.3)
    return finish(ax, loc="upper left")


def weight_tiles(
    model: Module, shape: tuple[int, int], ax: Axes | None = None, *, language: Language = "en"
) -> Axes:
    """The weights of each neuron in the first layer, as an image of the given (rows, columns)."""
    say = Catalogue(language)
    neurons = columns_of(model)[0]
    height, width = shape
    n_in = len(neurons[0].w)
    if height * width != n_in:
        raise ValueError(f"a {height}×{width} tile does not hold a neuron's {n_in} weights")
    ax = get_axes(ax)
    weights = np.array([read_data(neuron.w) for neuron in neurons])

    # All the tiles go into one image. The gaps between them are NaN, which is left blank.
    across = math.ceil(math.sqrt(len(neurons)))
    down = math.ceil(len(neurons) / across)
    gap_above = math.ceil(height / 3)
    gap_beside = math.ceil(width / 4)
    cell_height = height + gap_above
    cell_width = width + gap_beside
    mosaic = np.full((down * cell_height, across * cell_width - gap_beside), np.nan)
    for i, neuron in enumerate(neurons):
        top = i // across * cell_height + gap_above
        left = i % across * cell_width
        mosaic[top : top + height, left : left + width] = weights[i].reshape(shape)
        if across <= 8:  # With more tiles, their names would not fit.
            middle = left + (width - 1) / 2
            size = 9 if across < 6 else 7
            ax.text(middle, top - 0.5, neuron.label, ha="center", va="bottom", size=size)

    largest = np.abs(weights).max() or 1.0
    image = ax.imshow(mosaic, cmap="RdBu", vmin=-largest, vmax=largest, interpolation="nearest")
    finish(ax.figure.colorbar(image, ax=ax, label=say("axis_weight"), shrink=0.8).ax)
    ax.set_axis_off()
    return finish(ax)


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
    Catalogue(language)  # This figure has no words, but refuses an unknown language as all do.
    tracks = [as_matrix(points, f"the path {name!r}") for name, points in paths.items()]
    dimensions = {track.shape[1] for track in tracks}
    if dimensions not in ({1}, {2}):
        raise ValueError("give one or more paths, all of numbers or all of pairs")
    ax = get_axes(ax)
    if span is None:
        span = list(map(_span, np.vstack(tracks).T))

    def heights(points: np.ndarray) -> np.ndarray:
        return np.array([number_of(f(point)) for point in points])

    if dimensions == {1}:
        xs = np.linspace(span[0][0], span[0][1], 400)
        ax.plot(xs, heights(xs), color="0.6")
        ax.set(xlabel="x", ylabel="f(x)")
        tracks = [np.column_stack([track, heights(track.ravel())]) for track in tracks]
    else:
        xs, ys, grid = _grid(span, 100)
        surface = heights(grid).reshape(xs.shape)
        # Squaring the quantiles puts more contour lines near the minimum.
        levels = np.unique(np.nanquantile(surface, np.linspace(0.06, 0.97, 12) ** 2))
        ax.contour(xs, ys, surface, levels, colors="0.75", linewidths=0.8)
        ax.set(xlabel="x1", ylabel="x2")
    for name, track, marker, dashes in zip(paths, tracks, cycle(MARKERS), cycle(DASHES)):
        # Each step is a dot, so that crawling, sticking and overshooting look different.
        (line,) = ax.plot(*track.T, linestyle=dashes, linewidth=1, marker=marker, markersize=3.5)
        color = line.get_color()
        x, y = track[-1]
        ax.scatter(x, y, s=90, color=color, marker=marker, edgecolors="white", zorder=3)
        add_to_legend(line, name)
    return finish(ax, loc="best")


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
    weights = []
    layer_ends = []
    for layer in columns_of(model):
        weights += [w for neuron in layer for w in neuron.w]
        layer_ends.append(len(weights))
    inputs, targets = as_samples(X, y, model._input_names(), model.output_names)
    gradient = np.zeros(len(weights))
    for row, target in zip(inputs, targets):
        sample_loss = loss(model(sample(row, "x")), target[0] if len(target) == 1 else target)
        gradient += np.array(gradients(sample_loss, weights)) / len(inputs)
    sizes = [np.sqrt(np.mean(part**2)) for part in np.split(gradient, layer_ends[:-1])]

    ax = get_axes(ax)
    layer_numbers = range(1, len(sizes) + 1)
    (line,) = ax.semilogy(layer_numbers, sizes, marker="o", linestyle=_next_dashes(ax))
    ax.set(xlabel=say("axis_layer"), ylabel=say("axis_gradient"), xticks=layer_numbers)
    if not label:
        return finish(ax)
    add_to_legend(line, label)
    return finish(ax, loc="best")


def _span(numbers: np.ndarray) -> tuple[float, float]:
    """The (low, high) of an axis that shows these numbers with a margin."""
    margin = 0.15 * np.ptp(numbers) or 1.0
    return numbers.min() - margin, numbers.max() + margin


def _grid(
    spans: Iterable[tuple[float, float]], side: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A square grid over the plane: its xs, its ys, and the same points as rows of (x, y)."""
    xs, ys = np.meshgrid(*(np.linspace(low, high, side) for low, high in spans))
    return xs, ys, np.column_stack([xs.ravel(), ys.ravel()])


def _next_dashes(ax: Axes) -> LineStyleType:
    """Curves take the dash patterns in turn, so that they differ without color too."""
    return DASHES[len(ax.lines) % len(DASHES)]
