"""Versions 0.1.0 and 0.2.0 had some classes in other modules, which their pickles name."""

import sys

from nn import blocks, layers
from nn.core import samples

sys.modules |= {f"nn.{name}": blocks for name in ("dropout", "embedding", "standardize")}
sys.modules["nn.samples"], vars(layers)["Sequential"] = samples, blocks.Sequential
