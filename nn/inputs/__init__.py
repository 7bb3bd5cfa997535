"""Reading and checking what users hand to a model, to a loss or to `fit`.

sample    the one sample of a call, as labelled Values
tables    lists, arrays and pandas objects, as tables of numbers
columns   matching a table's named columns to a model's
ragged    rows of unequal length
datum     a number of a row, as `fit` and `predict` hand it to a model
targets   class indices, one-hot rows and probabilities, as losses take them
classes   the names and colours of classes
settings  numbers such as a learning rate
"""
