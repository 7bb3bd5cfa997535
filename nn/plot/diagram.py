"""The classic diagram of a network: circles for neurons, and lines for weights.

Column 0 holds the inputs and column k holds layer k. Column k stands at x = k, with y from 0 to 1.
"""

from __future__ import annotations

from collections import defaultdict
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd import Value
from autograd.graphs.nodes import ancestors
from autograd.notation.language import Catalogue, Language
from autograd.transforms.pytrees import flatten
from nn.blocks import columns_of
from nn.inputs.sample import Row, Sample, as_row
from nn.layers import Neuron
from nn.module import Module
from nn.plot.canvas import add_to_legend, finish, get_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLORS = {"positive": "#17559c", "negative": "#c8500a"}
DASHES = {"positive": "-", "negative": "--"}
MOST_WEIGHTS = 20_000
MOST_NUMBERED = 9  # With more weights in a layer, their numbers would cover each other.
NAME_WIDTH = 10  # An input's name is wrapped after this many characters.


def network(
    model: Module,
    ax: Axes | None = None,
    sample: Sample | None = None,
    *,
    language: Language = "en",
) -> Axes:
    """Each weight as a line, as thick as it is large: solid if positive, dashed if negative.

    A small network shows its weights' and biases' numbers, and for a `sample` each output.
    """
    say = Catalogue(language)
    layers = columns_of(model)
    sizes = [abs(w.data) for layer in layers for neuron in layer for w in neuron.w]
    if len(sizes) > MOST_WEIGHTS:
        raise ValueError(
            f"{len(sizes):,} weights are too many lines (limit {MOST_WEIGHTS:,}): use weight_tiles"
        )
    ax = get_axes(ax, figsize=(2.5 + 3 * min(len(layers), 4), 4.8))
    n_in = len(layers[0][0].w)
    row = as_row([0.0] * n_in if sample is None else sample, model._input_names())
    left_margin = 0.2
    if isinstance(row, Row) and row.names and len(row) == n_in:
        labels = [row.names]
        left_margin += 0.02 * len(layers) * min(max(map(len, row.names)), NAME_WIDTH)
    else:
        labels = [[f"x{i + 1}" for i in range(n_in)]]
    labels += [[neuron.label for neuron in layer] for layer in layers]
    is_small = all(len(layer) * len(layer[0].w) <= MOST_NUMBERED for layer in layers)

    centres = [_centres(k, len(column)) for k, column in enumerate(labels)]
    _draw_weights(ax, layers, centres, max(sizes) or 1.0, is_small, say)
    numbers = [[] for _ in labels] if sample is None else _forward_pass(model, layers, row)
    for column in zip([[], *layers], centres, labels, numbers):
        _draw_column(ax, *column, is_small)
    ax.set(xlim=(-left_margin, len(layers) + 0.2), ylim=(0, 1))
    ax.set_axis_off()
    return finish(ax, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)


def _centres(column: int, count: int) -> np.ndarray:
    """The (x, y) of each circle in a column, from the top down."""
    return np.array([(column, 1 - (i + 0.5) / count) for i in range(count)])


def _draw_weights(
    ax: Axes,
    layers: list[list[Neuron]],
    centres: list[np.ndarray],
    largest: float,
    is_small: bool,
    say: Catalogue,
) -> None:
    from matplotlib.collections import LineCollection

    # Dashes shrink with their line, and a vanishing one would take forever to draw.
    thinnest = 0.4 if is_small else 0.05
    segments = defaultdict(list)
    widths = defaultdict(list)
    for layer, starts, ends in zip(layers, centres, centres[1:]):
        # This far along, the lines are evenly spaced, so each has room for its number.
        along = 1 / (len(starts) + 1) if len(starts) <= len(ends) else len(ends) / (len(ends) + 1)
        for neuron, end in zip(layer, ends):
            for i, weight in enumerate(neuron.w):
                start = starts[i]
                sign = "negative" if weight.data < 0 else "positive"
                segments[sign].append((start, end))
                widths[sign].append(max(4 * abs(weight.data) / largest, thinnest))
                if is_small:
                    box = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": COLORS[sign]}
                    _write(ax, _equation(weight), start + along * (end - start), size=9, bbox=box)
    for sign, color in COLORS.items():
        lines = LineCollection(
            segments[sign],
            linewidths=widths[sign],
            colors=color,
            linestyles=DASHES[sign],
            alpha=0.8,
        )
        ax.add_collection(lines)
        (legend_line,) = ax.plot([], [], DASHES[sign], color=color)
        add_to_legend(legend_line, say(f"{sign}_weight"))


def _draw_column(
    ax: Axes,
    neurons: list[Neuron],
    centres: np.ndarray,
    labels: list[str],
    numbers: list[float],
    is_small: bool,
) -> None:
    """The column of inputs has no `neurons`, and without a sample there are no `numbers`."""
    diameter = min(46 if is_small or numbers else 24, 200 / len(labels))  # In points
    xs, ys = centres.T
    ax.scatter(xs, ys, diameter**2, "white", edgecolors="0.2", zorder=3)
    if diameter <= 16:  # No text would fit.
        return
    is_roomy = diameter > 30
    for i, (label, centre) in enumerate(zip(labels, centres)):
        inside = []
        if neurons or len(label) <= 3:
            inside.append(label)
        else:  # An input's long name stands to the left of its circle.
            _write(ax, fill(label, NAME_WIDTH), centre, (-diameter / 2 - 4, 0), ha="right", size=10)
        if numbers and is_roomy:
            inside.append(f"{numbers[i]:.3g}")
        _write(ax, "\n".join(inside), centre, size=10 if is_roomy else 9)
        if neurons and is_small:
            _write(ax, _equation(neurons[i].b), centre, (0, -diameter / 2 - 9), size=9, color="0.3")


def _forward_pass(model: Module, layers: list[list[Neuron]], sample: Sample) -> list[list[float]]:
    """Each column's numbers: the inputs that reach the first layer, then each layer's outputs."""
    nodes = ancestors(x for x in flatten(model(sample))[0] if isinstance(x, Value))
    # The first neuron's dot product holds its weights, and then its inputs.
    weights = layers[0][0].w
    operands = next(x.numbers for x in nodes if x.op == "dot" and x.operands[0] is weights[0])
    inputs = list(operands[len(weights) : 2 * len(weights)])
    by_label = {node.label: node.data for node in nodes}
    outputs = [[by_label[neuron.label] for neuron in layer] for layer in layers]
    return [inputs, *outputs]


def _equation(parameter: Value) -> str:
    return f"{parameter.label} = {parameter.data:z.3g}"  # The z writes -0 as 0.


def _write(
    ax: Axes,
    text: str,
    at: np.ndarray,
    shift: tuple[float, float] = (0, 0),
    ha: str = "center",
    **style: Any,
) -> None:
    """Write text at a place in the diagram, shifted by so many typographic points."""
    ax.annotate(
        text, tuple(at), shift, textcoords="offset points", ha=ha, va="center", zorder=4, **style
    )
