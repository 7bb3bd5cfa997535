"""Pages that compute. Python emits every formula; the JavaScript walks graphs and shows things.

script    a formula as a JavaScript function
forms     a formula as a template, for the page to put names or numbers into
rows      the rows of the table, in both those ways
live      a graph as data, which graph.js runs and working.js writes out
assembly  one HTML file from all its parts
stepper   the page that steps through backpropagation
worksheet the page that asks for it, and marks it

`nn` builds its playground from the names below.
"""

# ruff: noqa: F401
from autograd.explanations.updates import formula, setting_names
from autograd.inspection.account import Account
from autograd.pages.assembly import Page, document
from autograd.pages.forms import tree_of
from autograd.pages.live import LiveGraph
from autograd.pages.script import function
