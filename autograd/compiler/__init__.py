"""From Value code to native speed.

purity    shows that code does the same on every call
tracing   runs a function once on Values, refusing whatever would be frozen
lowering  turns that graph into a program
program   what every back end reads: plain data, with no Values in it
schedule  groups its like steps

columns   runs a program in NumPy, for mid-sized predictions
layout    gives its weights their places in memory
plan      gives its other numbers their registers, and writes the kernel's instructions: a listing
adjoint   adds the instructions for the gradients
kernel    runs those, with one sample in each vector lane; numba builds it once, from the table
native    machine code made to order: for a small hot program, and for an update rule

checking  holds compiled results against real calls
machine   a program with its plan and memory; descent drives one, and so do jit's versions

`nn` uses the compiler through the names below.
"""

# ruff: noqa: F401
from autograd.compiler.checking import crosscheck, spread
from autograd.compiler.columns import Columns
from autograd.compiler.descent import Descent, Epochs, Samples, kernel_is_loaded
from autograd.compiler.machine import Machine
from autograd.compiler.purity.libraries import Trust, record_classes, trust, trust_in_class
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import trace, traced_graph
