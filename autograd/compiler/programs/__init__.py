"""From a traced graph to a program of plain data.

program   what a program is: a list of steps on numbered operands
trees     the small expressions that most steps compute, and their slopes
sums      finds the layers, embeddings and long sums in a graph
lowering  turns a graph into a program
schedule  groups the steps that can run as one
"""
