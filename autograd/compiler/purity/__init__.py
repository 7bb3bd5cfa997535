"""Showing that code does the same on every call, which is what allows compiling it.

libraries  which libraries are known to be pure
bytecode   which variables and attributes a function mentions
state      whether some objects are still as they were
reach      everything that some code can get at, judged by those three
"""
