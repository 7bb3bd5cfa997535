"""A model's whole state: its parameters, and all else that it holds.

weights, layouts   the parameters, as named arrays
places             everything else
entries, encoding  that as JSON, which `files` saves and loads with the weights
snapshot           all of it in memory, for early stopping
"""
