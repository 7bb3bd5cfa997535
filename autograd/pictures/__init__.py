"""Pictures of graphs, and the pages that are built on them.

draw               `draw`, which checks its arguments and puts the other parts together
picture            `Picture`, which shows itself in Jupyter and saves itself
scene              decides which boxes and arrows a picture shows, and what it says about the rest
folding            chooses the arrows to keep from a graph that is too large to draw whole
diagram            turns a scene into Graphviz source
worksheet_diagram  makes the Graphviz source of a worksheet, with blanks or with marked answers
style              holds the colours, fonts and labels that both kinds of diagram use
rendering          runs Graphviz
stepper            makes the page that steps through backpropagation
worksheet_page     makes the page on which a worksheet is filled in and marked

Each page has an .html, a .css and a .js file of its name. stepper.js also uses these:

story.js     lists the steps of backpropagation
details.js   fills the panel about one node
descent.js   takes a step of gradient descent
viewport.js  pans and zooms the picture
"""
