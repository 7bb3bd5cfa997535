"""Pages that compute. Python emits every formula; the JavaScript walks graphs and shows things.

script    a formula as a JavaScript function
forms     a formula as a template, for the page to put names or numbers into
rows      the rows of the table, in both those ways
live      a graph as data, which graph.js runs and working.js writes out
document  one HTML file from all its parts
stepper   the page that steps through backpropagation
"""
