"""A model's parameters: where they start, where they are, and what they hold.

starting  random starting weights, and the limit on their number
contents  finding the parameters among a model's attributes
weights   the parameters as named arrays, for `state_dict`
"""
