"""Marking a learner's own backpropagation.

reading   numbers as people type them
working   what each step comes to, given the learner's earlier answers
slips     the usual mistakes, as changes to that working
verdicts  right, follows or wrong. With those two it is one formula, which Python and the page run.
mark      `mark`, and its result
engines   `mark_engine`, for a learner's own Value class
"""
