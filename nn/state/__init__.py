"""A model's whole state: its parameters, and all else that it holds.

places    what that state is
encoding  its items as JSON, or as fingerprints
entries   in a file, for `save` and `load`
snapshot  in memory, for early stopping
"""
