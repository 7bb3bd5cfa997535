"""Analysing a graph: its nodes' names, numbers, formulas and paths.

textbook       the graph with the numbers of its forward pass, and without idle nodes
batches        which row of a batch each node belongs to
naming         one name for each node
account        the three above with every gradient and formula: the source of all text and pictures
cross_entropy  a score's gradient in its short form, output − target
views          the graph with some nodes folded into edges
paths          the largest paths through a view
factors        an edge of a view, opened into the table's formulas
questions      each value, arrow and gradient, found by its printed name
neurons        the weighted sums in a graph, each with its weights, bias and activation
"""
