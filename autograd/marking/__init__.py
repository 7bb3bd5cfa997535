"""Marking a learner's own backpropagation, done by hand or by an engine of their own.

mark     `mark`, which marks answers with the help of the folder answers/
engines  `mark_engine`, which marks a learner's own Value class
checks   the expressions that `mark_engine` tries, and what a failure on each one means
report   `Marks`, which both functions return
"""
