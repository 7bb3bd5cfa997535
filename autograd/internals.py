"""What `nn` needs of the engine beyond its public names. These may change in any release."""

# ruff: noqa: F401
from autograd.arrays.array import like
from autograd.arrays.indexing import looked_up, whole_number
from autograd.arrays.readout import is_plain_array
from autograd.core.collector import collector_paused
from autograd.core.context import guard, holds, is_compiling, refuse
from autograd.core.graph import (
    ancestors, as_value, checked_number, descendants, number_of, read_data, write_data,
)
from autograd.core.internal import chain, pick
from autograd.core.node import serials
from autograd.core.noise import QUIET, Noise, dropout_factors
from autograd.core.nonfinite import describe
from autograd.core.op import NUMBER_TYPES, Array, Formula, Number, Op, as_float
from autograd.core.probabilities import has_scores, is_whole_softmax, logs
from autograd.core.signatures import Comparison, typed
from autograd.notation.language import Catalogue, Language
from autograd.special import KEYS
from autograd.table import div, sub
from autograd.transforms.grad import Function
from autograd.transforms.nests import flatten, flatten_nest
from autograd.value import Constant
