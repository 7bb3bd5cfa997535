"""A neuron, a network of three, and a loss."""

from common import output_folder

from autograd import draw
from nn import MLP, Neuron, mse, plot

out = output_folder(__doc__)

output = Neuron(2, "sigmoid", weights=[0, 1], bias=4)([2, 3])
print(f"One neuron: σ(0·2 + 1·3 + 4) = {output:.6f}")
draw(output, view="ops").save(out / "neuron.svg")

neuron = Neuron(2, "sigmoid", weights=[0, 1], bias=0)
h1, h2 = neuron([2, 3]), neuron([2, 3])
o1 = neuron([h1, h2])
print(f"Three such neurons with bias 0: h1 = h2 = {h1:.6f}, and the output is {o1:.6f}")

network = MLP(2, [2, 1], "sigmoid", "sigmoid")
for each in network.layers[0].neurons + network.layers[1].neurons:
    each.load_state_dict(neuron.state_dict())
plot.network(network, sample=[2, 3]).figure.savefig(out / "network.png")

error = mse([1, 1, 1, 1], [1, 0, 0, 1])
print(f"Always answering 1 for the labels 1, 0, 0, 1 has a mean squared error of {error}")
