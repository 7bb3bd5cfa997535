"""From Value code to native speed.

compilation  the one way in: `compiled` traces some code, checks the result and caches it
tracing      runs a function once on Values, to get its graph
jumps        finds the nodes whose last digit matters
checking     compares compiled results with real calls
jit          `jit`, and the function that it returns
arguments    a function's further arguments, and which of them are compiled as data
data         repeats on each call what NumPy or pandas does with those arguments alone
number_types refuses arithmetic on data that float64 would do differently
versions     the program behind a call of a jitted function
trainer      the program behind its `.backward(rows)`

purity/      shows that code does the same on every call
programs/    turns a traced graph into a program of plain data
planning/    writes a program as instructions, and lays out their memory
kernel/      builds machine code for those instructions
running/     runs that code on many points, or trains with it
"""
