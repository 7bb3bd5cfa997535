"""From a program to instructions, and the memory in which they run.

registers  groups a program's steps, and gives each number a register
layout     where the weights lie
plan       writes an instruction for each group of steps
memory     the block of memory that Python and the machine code share
"""
