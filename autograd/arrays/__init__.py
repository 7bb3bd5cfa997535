"""NumPy arrays of Values. Each element is a node of its own; there is no tensor node.

cells      the table's rows on plain object arrays: element by element, along axes, and `@`
bools      which arrays NumPy would hold as bools
calls      what a call of a ufunc, or of its `reduce` or `accumulate`, comes to
functions  which of NumPy's other functions work, and our own versions of a few
indexing   Values as indices
labelled   Values with the labels of a pandas object
array      the class, and how NumPy comes to ask it and Value
"""
