"""From Value code to native speed.

tracing   runs a function once on Values, refusing whatever would be frozen
lowering  turns that graph into a program
program   what every back end reads: plain data, with no Values in it

columns   runs a program in NumPy, for mid-sized predictions
plan      gives a program's numbers their places in memory, and writes the kernel's instructions
adjoint   adds the instructions for the gradients
kernel    runs those, with one sample in each vector lane; numba builds it once, from the table
native    machine code made to order: for a small hot program, and for an update rule

machine   a program with its plan and memory; jit and descent drive one
"""
