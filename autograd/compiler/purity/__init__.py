"""Showing that code does the same on every call, which is what allows compiling it.

reach       everything that some code can get at, and the verdict on it
search      the queue of objects to visit, and the findings so far
objects     visits an object of any kind
functions   visits functions and modules
classes     visits classes
attributes  follows the attributes of an object
kinds       tells plain data, tables, paths and unknown objects apart
bytecode    which variables and attributes a function mentions
state       records variables and containers, tells whether they have changed, and undoes that
"""
