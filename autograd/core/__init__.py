"""What serves the engine.

op, internal     what a row of the table is, and the rows that others are built from
node, copying    what a Value offers besides arithmetic
nonfinite        gradients where there is an inf or a NaN, and where a NaN began
graph            many nodes at once
probabilities    softmax and the logs of probabilities, as a textbook draws them and to all digits
context, noise   the state of a transform or a trace; random choices that compile
algebra, ufuncs  Python's operators and NumPy's ufuncs, as rows
recording        a formula, such as an optimizer's rule, as plain data
"""
