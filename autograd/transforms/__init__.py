"""Transforms: derivatives of graphs, and functions that turn one function into another.

gradients  reverse mode that leaves `.grad` alone, giving floats or a graph
forward    forward mode, on floats or as a graph
jacobians  a graph's Jacobian, by whichever mode is cheaper
hessians   a graph's Hessian in floats
pytrees    flattening a pytree into a list of numbers, and building it up again
grad       `grad`, `jacobian`, `hessian` and the like, which work on functions
gradcheck  comparing a gradient with finite differences
vmap       applying a function to each item of a batch
"""
