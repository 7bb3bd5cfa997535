"""The playground: a page that trains a model in the browser.

Python works out the page's data:

playground.py    the public function, which traces the model and puts the data together
classes.py       the classes that the model tells apart, if it does
network.py       the units and lines to draw
optimizers.py    each optimizer's rule, to run and to write out

The page itself is playground.html, playground.css and these scripts:

playground.js    the page's state and controls
training.js      an epoch, trained as `fit` trains it
run.js           the recorded epochs, and earlier runs
why.js           the explanation of why a weight moved
curves.js        the charts of loss, accuracy and one weight
results.js       the predictions against the data
classes.js       from outputs to a class
plane.js         each unit's output over the range of one or two inputs
network.js       the picture of the network
layout.js        where each unit goes in that picture
"""
