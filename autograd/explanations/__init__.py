"""Writing out a backward pass as equations.

explain       `explain`, and the `Explanation` that it returns
one_gradient  one gradient, as a sum over paths
answer_key    the whole forward and backward pass, node by node
layers        a graph's neurons, gathered into layers
matrices      the whole pass, layer by layer, with W, δ and ⊙
stored        a note for when a `.grad` differs from the gradient that is shown
updates       one step of gradient descent or of an optimizer
documents     an explanation as a .tex or .html file
"""
