"""`fit`, and the two engines that take its steps.

To follow a number through training, read the first five files in order.

fit       checks the arguments, and gathers them in a job
job       the model, the loss and the data; computes one sample's loss
epochs    the training loop: shuffles, lets an engine take the steps, and fills in the history
eager     the engine that takes one step at a time, on Values
compiled  the engine that takes many steps at a time, in machine code
choice    chooses between the two engines
checks    finds mistakes before any weight changes
rule      an optimizer's update rule, in a form that can be compiled
rates     each epoch's learning rate
stopping  early stopping
metric    a metric's mean over the validation rows
progress  the progress bar
"""
