"""A model's whole state: its parameters, and all else that it holds.

files         `save` and `load`
architecture  a built-in model's layers and sizes, as its file describes them
layouts       how the built-in modules' parameters appear as named arrays
places        finds all else that a model holds
entries       that other state, as the entries of a file
encoding      plain data as JSON
fingerprints  a hash of whatever is not plain data
snapshot      the whole state in memory, for early stopping
old_pickles   the modules that pickles of earlier releases name
"""
