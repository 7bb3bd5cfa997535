"""Finding out why a network does not learn.

survey    measures a model on its data
findings  the checks, which look for faults in a survey and in a training history
diagnose  the public function, which puts the faults into words
"""
