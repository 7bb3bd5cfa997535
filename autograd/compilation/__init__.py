"""From Value code to native speed.

trace     runs a function once on Values and keeps the graph
rewrite   reduces the graph to simple steps and matrix products
plan      gives each step its place in memory and its instructions; backward adds the gradients'
kernel    runs a plan, with one sample in each vector lane; numba builds it once, from the table
machine   a plan and its memory, as `jit`, `fit` and `predict` use them
columns   runs a rewritten graph forward in NumPy instead, for mid-sized predictions
"""
