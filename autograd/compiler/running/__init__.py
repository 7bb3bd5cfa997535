"""Running a program: in machine code or in NumPy.

machine  outputs and gradients for many points, in machine code
descent  gradient descent, in machine code
columns  outputs in NumPy, for small jobs
threads  starts and joins the threads that share the work
"""
