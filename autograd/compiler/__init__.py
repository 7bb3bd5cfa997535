"""From Value code to native speed.

compilation  the one way in: it traces some code, checks the result and remembers it
tracing      runs a function once on Values; jumps finds the nodes whose last digit matters
checking     holds compiled results against real calls
jit          `jit`; versions has its programs, and arguments tells which of its arguments are data

purity/      shows that code does the same on every call
programs/    turns a traced graph into a program of plain data
planning/    writes a program as instructions, and lays out their memory
kernel/      builds machine code for those instructions
running/     runs that code on many points, or trains with it
"""
