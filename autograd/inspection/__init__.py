"""From a graph to something that a person can read.

textbook  the graph with the numbers of its forward pass, and without idle nodes
naming    one name for each node, and the row of the batch that it belongs to
account   those with every number and formula: what text, picture and page are all made from
printing  formulas as text and LaTeX
language  every sentence, from the catalogues in messages/

views     the graph with some nodes folded into edges
paths     the largest paths through a view
factors   an edge of a view, opened into the table's formulas

questions each value, arrow and gradient, by its printed name

explain   the text: one_gradient, answer_key or matrices, then updates; equations and documents
          lay it out
draw      the picture: scene says which boxes and arrows, diagram how they look; or a worksheet
"""
