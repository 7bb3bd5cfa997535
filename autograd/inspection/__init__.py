"""From a graph to something that a person can read.

snapshot  every number and name in a graph, as of its forward pass
views     the graph with its unlabelled nodes folded into edges
paths     the largest paths through a view
printing  formulas as text and LaTeX
explain   the chain rule for one gradient, written out
scene     which boxes and arrows a picture shows
diagram   how they look
page      the same picture as a page that steps through backpropagation
"""
