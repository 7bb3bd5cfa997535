"""The classic diagram of a network: circles for neurons, and lines for weights."""

from __future__ import annotations

from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from autograd import Value
from autograd.internals import Catalogue, Language, ancestors, flatten
from nn.blocks import columns_of
from nn.core.data import Row, Sample, as_row
from nn.layers import Neuron
from nn.module import Module
from nn.plot.canvas import axes, finished, named

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLORS = {1: "#17559c", -1: "#c8500a"}
MOST_LINES, LONGEST_LINE = 20_000, 10
MOST_NUMBERED = 9  # Weights between two columns; with more, their numbers would cover each other.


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
    say, layers = Catalogue(language), columns_of(model)
    weights = [w for layer in layers for neuron in layer for w in neuron.w]
    if len(weights) > MOST_LINES:
        raise ValueError(
            f"{len(weights):,} weights are too many lines (limit {MOST_LINES:,}): use weight_tiles"
        )
    ax, n_in = axes(ax, figsize=(2.5 + 3 * min(len(layers), 4), 4.8)), len(layers[0][0].w)
    row = as_row([0.0] * n_in if sample is None else sample, model._input_names())
    names = row.names if isinstance(row, Row) and len(row) == n_in else None
    columns = [names or [f"x{i + 1}" for i in range(n_in)]]
    columns += [[neuron.label for neuron in layer] for layer in layers]
    heights = [1 - (np.arange(len(column)) + 0.5) / len(column) for column in columns]
    is_small = all(len(layer) * len(layer[0].w) <= MOST_NUMBERED for layer in layers)
    _draw_weights(ax, layers, heights, is_small, say)

    numbers = [[] for _ in columns] if sample is None else _outputs(model, layers, row)
    for k, (labels, ys) in enumerate(zip(columns, heights)):
        size = min(46 if is_small or numbers[k] else 24, 200 / len(labels))
        ax.scatter([k] * len(ys), ys, size**2, "white", edgecolors="0.2", zorder=3)
        for i, label in enumerate(labels if size > 16 else ()):
            shown = [f"{numbers[k][i]:.3g}"] if numbers[k] and size > 30 else []
            is_beside = k == 0 and len(label) > 3
            inside = "\n".join(shown if is_beside else [label, *shown])
            _write(ax, inside, (k, ys[i]), size=10 if size > 30 else 9)
            if is_beside:
                _write(
                    ax,
                    fill(label, LONGEST_LINE),
                    (k, ys[i]),
                    (-size / 2 - 4, 0),
                    ha="right",
                    size=10,
                )
            if k and is_small:
                bias = _numbered(layers[k - 1][i].b)
                _write(ax, bias, (k, ys[i]), (0, -size / 2 - 9), size=9, color="0.3")
    room = 0.2 + 0.02 * len(layers) * min(max(map(len, columns[0])), LONGEST_LINE) * (
        names is not None
    )
    ax.set(xlim=(-room, len(layers) + 0.2), ylim=(0, 1))
    ax.set_axis_off()
    return finished(ax, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)


def _draw_weights(
    ax: Axes, layers: list[list[Neuron]], heights: list[np.ndarray], is_small: bool, say: Catalogue
) -> None:
    from matplotlib.collections import LineCollection

    lines = [
        (weight, np.array([(k, heights[k][j]), (k + 1, heights[k + 1][i])]))
        for k, layer in enumerate(layers)
        for i, neuron in enumerate(layer)
        for j, weight in enumerate(neuron.w)
    ]
    largest = max(abs(weight.data) for weight, _ in lines) or 1.0
    for sign, dashes, name in (1, "-", "positive"), (-1, "--", "negative"):
        own = [(w.data, ends) for w, ends in lines if (w.data < 0) == (sign < 0)]
        # Dashes shrink with their line, and a vanishing one would take forever to draw.
        widths = [max(4 * abs(number) / largest, 0.4 if is_small else 0.05) for number, _ in own]
        style = {"linewidths": widths, "colors": COLORS[sign], "linestyles": dashes, "alpha": 0.8}
        ax.add_collection(LineCollection([ends for _, ends in own], **style))  # type: ignore[arg-type]
        named(ax.plot([], [], dashes, color=COLORS[sign])[0], say(f"{name}_weight"))
    for weight, (start, end) in lines if is_small else ():
        # Here the lines between two columns are evenly spaced, so each number has its own.
        left, right = len(heights[int(start[0])]), len(heights[int(end[0])])
        along = 1 / (left + 1) if left <= right else right / (right + 1)
        color = COLORS[-1 if weight.data < 0 else 1]
        frame = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": color}
        _write(ax, _numbered(weight), start + along * (end - start), size=9, bbox=frame)


def _outputs(model: Module, layers: list[list[Neuron]], sample: Sample) -> list[list[float]]:
    """The numbers that reach the first layer, and then what each neuron gives."""
    nodes = ancestors(x for x in flatten(model(sample))[0] if isinstance(x, Value))
    by_label, first = {node.label: node.data for node in nodes}, layers[0][0].w
    inputs = next(x.numbers for x in nodes if x.op == "dot" and x.operands[0] is first[0])
    outputs = [[by_label[neuron.label] for neuron in layer] for layer in layers]
    return [list(inputs[len(first) : 2 * len(first)]), *outputs]


def _numbered(parameter: Value) -> str:
    return f"{parameter.label} = {parameter.data + 0.0:.3g}"


def _write(ax: Axes, text: str, at: Any, shift: tuple[float, float] = (0, 0), **style: Any) -> None:
    centred: Any = {"ha": "center", "va": "center", "zorder": 4} | style
    ax.annotate(text, tuple(at), shift, textcoords="offset points", **centred)
