"""The perceptron fires or it does not, and so it has no gradient to learn from."""

from common import output_folder

from autograd import dot, draw, explain
from nn import Neuron

out = output_folder(__doc__)

x, weights, threshold = [2, 7, 5], [0.5, 0.3, 0.7], 3
weighted_sum = dot(weights, x)
perceptron = Neuron(3, "step", weights, bias=-threshold)  # The threshold is minus the bias.
fired = perceptron(x)
print(
    f"The weighted sum is {weighted_sum:g} and the threshold {threshold}: the output is {fired:g}"
)

at_equality = Neuron(3, "step", weights, bias=-weighted_sum)(x)
print(f"With a threshold of exactly {weighted_sum:g} it is still {at_equality:g}\n")

explanation = explain(fired, perceptron.w[0])
print(explanation)
print("\nThat is why smooth activations replaced the step.")
draw(fired, wrt=perceptron.w[0], view="named").save(out / "perceptron.svg")
