"""Working with whole graphs of Values.

nodes          walking through many nodes, and reading or writing their numbers at once
probabilities  softmax and the logs of probabilities, drawn as in a textbook and right to all digits
copying        pickle and deepcopy, for graphs of any depth
collector      pausing Python's cycle collector while a large graph is handled
"""
