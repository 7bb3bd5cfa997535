"""Figures for a first course. Each draws on `ax`, or on a new one, and returns it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd import gradients, value_and_grad
from autograd.graph import number_of
from autograd.transforms import Function
from nn.activations import Activation, activation_function
from nn.data import Data, as_samples, as_table, column_names
from nn.layers import Layer, layers_of
from nn.losses import Loss, mse
from nn.module import Module
from nn.samples import sample
from nn.training.epochs import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POSITIVE, NEGATIVE = "#17559c", "#c8500a"
MARKERS = "os^DvP*Xph"
DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3))]
MOST_LINES = 20_000


def history(history: History, ax: Axes | None = None, label: str = "training") -> Axes:
    """The training loss of each epoch, and the validation loss if there is one."""
    ax = _axes(ax)
    curves = {label: history.loss, "validation": history.validation_loss}
    for name, losses in curves.items():
        if losses:
            ax.plot(np.arange(len(losses)) + 1, losses, label=name, linestyle=_next_dashes(ax))
    if history.best_epoch is not None:
        ax.axvline(history.best_epoch + 1, color="gray", linestyle=":", label="best epoch")
    ax.set(xlabel="epoch", ylabel="loss")
    ax.legend(loc="upper right")
    return ax


def decision_boundary(
    model: Module, X: Data, y: Data, ax: Axes | None = None, threshold: float | None = None
) -> Axes:
    """Two-input data over the class that the model gives each point of the plane.

    A single output is cut at `threshold`, by default halfway between the two labels.
    """
    columns = model._input_names()
    points, targets = as_samples(X, y, columns, model.output_names)
    if points.shape[1] != 2:
        raise ValueError(f"a decision boundary needs 2 inputs, but X has {points.shape[1]}")
    labels = targets.argmax(axis=1) if targets.shape[1] > 1 else targets[:, 0]
    classes = np.unique(labels)
    if not 2 <= len(classes) <= len(MARKERS):
        raise ValueError(f"y must hold from 2 to {len(MARKERS)} classes, got {len(classes)}")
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

    ax = _axes(ax)
    for i, (kind, margin) in enumerate(zip(classes, margins)):
        if margin.max() > 0:
            region = xs, ys, margin.reshape(xs.shape)
            ax.contourf(*region, levels=[0, np.inf], colors=[f"C{i}"], alpha=0.15)
            ax.contour(*region, levels=[0], colors="0.3", linewidths=1)
        style: Any = {"marker": MARKERS[i], "color": f"C{i}", "edgecolors": "white", "zorder": 3}
        ax.scatter(*points[labels == kind].T, label=f"class {kind:g}", **style)
    names = columns or column_names(X) or ["x1", "x2"]
    ax.set_xlabel(str(names[0]), parse_math=False)
    ax.set_ylabel(str(names[1]), parse_math=False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))  # Inside, it could cover a sample.
    return ax


def activations(
    *functions: Activation, ax: Axes | None = None, span: tuple[float, float] = (-5, 5)
) -> Axes:
    """Each activation, by name or as a function, with its derivative dashed."""
    ax, xs = _axes(ax), np.linspace(*span, 401)
    for function in functions or ("sigmoid", "tanh", "relu"):
        values, slopes = zip(*map(value_and_grad(activation_function(function), detach=True), xs))
        name = getattr(function, "name", getattr(function, "__name__", function))
        (line,) = ax.plot(xs, values, label=name)
        ax.plot(xs, slopes, "--", color=line.get_color(), label=f"{name}′")
    ax.set(xlabel="input", ylabel="output and slope")
    ax.grid(alpha=0.3)
    ax.legend(loc="upper left")
    return ax


def network(model: Module, ax: Axes | None = None) -> Axes:
    """Each weight as a line, as thick as it is large: solid if positive, dashed if negative."""
    layers = _layers(model)
    if (count := sum(layer.n_in * len(layer.neurons) for layer in layers)) > MOST_LINES:
        raise ValueError(
            f"{count:,} weights are too many to draw (limit {MOST_LINES:,}): use weight_tiles"
        )
    ax = _axes(ax)
    from matplotlib.collections import LineCollection

    matrices = [layer.state_dict()["weight"] for layer in layers]
    columns = [[f"x{i + 1}" for i in range(layers[0].n_in)]]
    columns += [[neuron.label for neuron in layer.neurons] for layer in layers]
    heights = [1 - (np.arange(len(names)) + 0.5) / len(names) for names in columns]
    largest = max(np.abs(matrix).max() for matrix in matrices) or 1.0
    for sign, color, dashes, name in (
        (1, POSITIVE, "-", "positive"),
        (-1, NEGATIVE, "--", "negative"),
    ):
        segments, widths = [], []
        for k, matrix in enumerate(matrices):
            for i, j in np.argwhere(sign * matrix > 0):
                segments.append([(k, heights[k][j]), (k + 1, heights[k + 1][i])])
                widths.append(4 * abs(matrix[i, j]) / largest)
        ax.add_collection(
            LineCollection(segments, linewidths=widths, colors=color, linestyles=dashes, alpha=0.8)
        )
        ax.plot([], [], dashes, color=color, label=f"{name} weight")
    for k, (names, ys) in enumerate(zip(columns, heights)):
        size = min(24, 200 / len(names))
        ax.scatter([k] * len(ys), ys, size**2, "white", edgecolors="0.2", zorder=3)
        for name, y in zip(names, ys) if size > 16 else ():
            ax.text(k, y, name, ha="center", va="center", fontsize=9, parse_math=False)
    ax.set(xlim=(-0.2, len(layers) + 0.2), ylim=(0, 1))
    ax.set_axis_off()
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    return ax


def weight_tiles(model: Module, shape: tuple[int, int], ax: Axes | None = None) -> Axes:
    """The weights of each neuron in the first layer, as an image of the given (rows, columns)."""
    layer, (height, width) = _layers(model)[0], shape
    if height * width != layer.n_in:
        raise ValueError(f"a {height}×{width} tile does not hold a neuron's {layer.n_in} weights")
    ax, weights = _axes(ax), layer.state_dict()["weight"]
    across = math.ceil(math.sqrt(len(weights)))
    above, beside = math.ceil(height / 3), math.ceil(width / 4)  # Room for names between tiles
    mosaic = np.full(
        (-(-len(weights) // across) * (height + above), across * (width + beside) - beside), np.nan
    )
    for i, (neuron, tile) in enumerate(zip(layer.neurons, weights)):
        top, left = i // across * (height + above) + above, i % across * (width + beside)
        mosaic[top : top + height, left : left + width] = tile.reshape(shape)
        if len(weights) <= 64:
            place = left + (width - 1) / 2, top - 0.5
            size = 9 if across < 6 else 7
            ax.text(*place, neuron.label, ha="center", va="bottom", size=size, parse_math=False)
    largest = np.abs(weights).max() or 1.0
    image = ax.imshow(mosaic, cmap="RdBu", vmin=-largest, vmax=largest, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="weight", shrink=0.8)
    ax.set_axis_off()
    return ax


def paths(
    f: Function,
    paths: Mapping[str, Data],
    ax: Axes | None = None,
    span: Sequence[tuple[float, float]] | None = None,
) -> Axes:
    """Named lists of points that optimizers visited, on the curve or contour map of `f`.

    `f` takes a number, or a pair of numbers. `span` has a (low, high) to show for each of them.
    """
    tracks = {name: as_table(points, f"the path {name!r}") for name, points in paths.items()}
    if {track.shape[1] for track in tracks.values()} not in ({1}, {2}):
        raise ValueError("give one or more paths, all of numbers or all of pairs")
    ax, visited = _axes(ax), np.vstack(list(tracks.values()))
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
        style: Any = {"marker": MARKERS[i % len(MARKERS)], "markevery": [-1], "markersize": 8}
        ax.plot(across, up, label=name, linestyle=DASHES[i % len(DASHES)], **style)
    ax.legend()
    return ax


def gradient_sizes(
    model: Module,
    X: Data,
    y: Data,
    loss: Loss = mse,
    ax: Axes | None = None,
    label: str | None = None,
) -> Axes:
    """For each layer, the root mean square of the mean loss's gradient by its weights."""
    weights = [[w for neuron in layer.neurons for w in neuron.w] for layer in _layers(model)]
    inputs, targets = as_samples(X, y, model._input_names(), model.output_names)
    everything = sum(weights, [])
    mean = np.zeros(len(everything))
    for row, target in zip(inputs, targets):
        sample_loss = loss(model(sample(row, "x")), target[0] if len(target) == 1 else target)
        mean += np.array(gradients(sample_loss, everything)) / len(inputs)
    by_layer = np.split(mean, np.cumsum(list(map(len, weights)))[:-1])
    ax, numbers = _axes(ax), range(1, len(weights) + 1)
    sizes = [np.sqrt(np.mean(part**2)) for part in by_layer]
    ax.semilogy(numbers, sizes, marker="o", linestyle=_next_dashes(ax), label=label)
    ax.set(xlabel="layer, from the input", ylabel="gradient size (RMS)", xticks=numbers)
    if label:
        ax.legend()
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "nn.plot needs matplotlib, which comes with the extra hanagrad[plot]: "
            'run pip install ".[plot]" in the hanagrad folder'
        ) from error
    return pyplot.subplots(layout="constrained")[1]


def _layers(model: Module) -> list[Layer]:
    if not (layers := layers_of(model)):
        raise TypeError(
            f"this figure needs a Layer, an MLP or a Sequential, got {type(model).__name__}"
        )
    return layers


def _span(numbers: np.ndarray) -> tuple[float, float]:
    margin = 0.15 * np.ptp(numbers) or 1.0
    return numbers.min() - margin, numbers.max() + margin


def _next_dashes(ax: Axes) -> Any:
    return DASHES[len(ax.lines) % len(DASHES)]
