"""From Value code to native speed.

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

crosscheck holds compiled results against real calls
machine   a program with its plan and memory; descent drives one, and so do jit's versions
"""
