"""Running a program: in machine code or in NumPy."""
