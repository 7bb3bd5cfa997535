"""NumPy arrays of Values. Each element, or *cell*, is a node of its own; there is no tensor node.

cells      formulas on plain object arrays: element by element, along axes, and `@`
bools      which arrays NumPy would hold as bools
calls      calls of a ufunc, and of its `outer`, `reduce` and `accumulate`
indexing   Values as indices
readout    the read-only copies that `.numbers` and `.grads` give
array      the function `array` and the class `ValueArray`
linalg     np.linalg's solve, inv, det, slogdet and cholesky
functions  which of NumPy's other functions work, and our own versions of a few
labelled   Values with the labels of a pandas object
protocols  the hooks through which NumPy and pandas hand their calls to this folder
"""
