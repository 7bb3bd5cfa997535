"""Machine code for one plan. This Python does not compute: it runs once, and writes LLVM's IR.

builder       loops, branches and integers
lanes         the symbol that writes the table's formulas
elementary    exp, log, sin and their kin for whole vectors
pointers      reading and writing memory
frames        where the registers, the weights and their gradients lie
expressions   the instructions that run expression trees
products      the instructions that multiply by a matrix, or look up a column of one
passes        a plan's instructions in order: forward, backward, and to the weights
team          sharing work among threads
evaluation    the entry point for jit and predict
training      the entry point for fit
build         from IR to a function that Python can call
lock          lets one thread at a time use LLVM
"""
