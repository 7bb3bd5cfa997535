"""The parts from which pages are built: HTML files that compute in the browser, offline.

Python writes out every formula. The JavaScript only walks graphs and shows things.

script      turns a formula into a JavaScript function
templates   turns a formula into a template, which the page fills with names or numbers
operations  describes each operation of the table in both those ways
live        turns a graph into the data that a page computes with
assembly    joins markup, style, scripts and data into one file, with base.html and base.css

graph.js     runs the forward and the backward pass
view.js      folds hidden nodes into edges, and finds the largest paths
working.js   writes out how a value or a gradient is computed
text.js      formats sentences, numbers and formulas
controls.js  builds elements, and handles fields, keys and the theme
chart.js     draws on a canvas
"""
