"""Running the table's formulas on things other than numbers and Values.

algebra    the base class of such a symbol, which gives it Python's operators
ufuncs     what NumPy's and SciPy's ufuncs mean, as operations of the table
column     the symbol that runs a formula in NumPy, on many numbers at once
recording  the symbol that keeps a formula, such as an optimizer's rule, as plain data
"""
