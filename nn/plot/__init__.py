"""Figures for a first course. Each draws on `ax`, or on a new one, and returns it."""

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
    "history", "decision_boundary", "activations", "network", "weight_tiles", "paths",
    "gradient_sizes",
]  # fmt: skip
