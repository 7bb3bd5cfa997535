"""Judging a learner's answers, for `mark` and for the worksheet's page.

reading   turns a number as people type it into a float
working   works out what each step should come to, given the learner's earlier answers
slips     lists the usual mistakes, and says how to add one
verdicts  decides whether each answer is right, follows or is wrong, and which slip explains it
"""
