"""The modules in which earlier releases had `nn`'s classes, and which their pickles name."""

from autograd.pickles.moved import MOVED
from nn import blocks, layers

MOVED |= {
    "nn.dropout": ["nn.blocks"],
    "nn.embedding": ["nn.blocks"],
    "nn.standardize": ["nn.blocks"],
    "nn.samples": ["nn.inputs.datum"],
    "nn.core": [],
    "nn.core.data": ["nn.inputs.sample"],
    "nn.core.labels": ["nn.inputs.sample"],
    "nn.core.samples": ["nn.inputs.datum"],
}
# nn.layers still exists, but Sequential has moved out of it.
vars(layers)["Sequential"] = blocks.Sequential
