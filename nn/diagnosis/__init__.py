"""Why a network does not learn.

survey    measures a model on its data
findings  what those numbers, and a history, show
diagnose  the function, and its result
"""
