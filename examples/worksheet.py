"""A worksheet on one step of backpropagation, and its answer key, in English and in Japanese."""

from common import output_folder

from autograd import draw, explain
from nn import Neuron, binary_cross_entropy

out = output_folder(__doc__)

neuron = Neuron(2, "sigmoid", weights=[0.5, -1], bias=0.25)
loss = binary_cross_entropy(neuron([2, 1]), 1)

for language, name in ("en", "worksheet"), ("ja", "worksheet_ja"):
    draw(loss, show="given", language=language).save(out / f"{name}.svg")
    draw(loss, language=language).save(out / f"{name}_key.svg")
    key = explain(loss, lr=0.5, language=language)
    (out / f"{name}_key.txt").write_text(f"{key}\n", "utf-8")
    print(key, end="\n\n")
