"""Figures for a first course. Each draws on `ax`, or on new axes, and returns the axes.

canvas    the axes, the legend and the fonts that every figure needs
diagram   a network as circles and lines
figures   curves, decision regions and weight tiles
"""

from nn.plot.diagram import network
from nn.plot.figures import (
    activations,
    decision_boundary,
    gradient_sizes,
    history,
    paths,
    weight_tiles,
)

__all__ = [
    "history",
    "decision_boundary",
    "activations",
    "network",
    "weight_tiles",
    "paths",
    "gradient_sizes",
]
