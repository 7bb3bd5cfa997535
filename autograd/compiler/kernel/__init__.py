"""Machine code for one plan. This Python does not compute: it runs once, and writes LLVM's IR.

builder     loops, branches and whole numbers
lanes       the symbol that writes the table's formulas; elementary has its exp, log and sin
pointers    reading and writing memory
frames      a plan's instructions, forward and backward; products has the matrix products
team        sharing work among threads
evaluation  the entry point for jit and predict; training has that for fit
build       from IR to a function that Python can call
"""
