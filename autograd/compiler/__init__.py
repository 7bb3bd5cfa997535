"""From Value code to native speed.

purity     shows that code does the same on every call
arguments  tells which of jit's further arguments are data
tracing    runs a function once on Values, refusing whatever would be frozen
lowering   turns that graph into a program; sums finds its layers
program    plain data, with no Values in it: expression trees and matrix products
schedule   groups its like steps

columns    runs a program in NumPy, for mid-sized predictions
plan       writes it as instructions; layout places its weights, and registers its other numbers
memory     what a plan runs in
kernel     builds machine code for the kinds of instruction in one plan
machine    runs that on many points, for jit's versions and for predict; descent trains with it
checking   holds compiled results against real calls

`nn` uses the compiler through the names below.
"""

# ruff: noqa: F401
from autograd.compiler.checking import crosscheck, spread
from autograd.compiler.columns import Columns
from autograd.compiler.descent import Descent, Epochs, Samples, llvm_is_loaded
from autograd.compiler.machine import Machine
from autograd.compiler.purity.libraries import Trust, record_classes, trust, trust_in_class
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import trace, traced_graph
from autograd.core.recording import Recording, recorded
