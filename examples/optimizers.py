"""Six optimizers on one narrow valley."""

import matplotlib.pyplot as plt
from common import output_folder

from autograd import Value
from nn import SGD, Adadelta, Adagrad, Adam, Momentum, RMSProp, plot

out = output_folder(__doc__)


def valley(p):
    return 0.1 * p[0] ** 2 + 2 * p[1] ** 2


settings = {
    SGD: {"lr": 0.45},
    Momentum: {"lr": 0.05, "momentum": 0.9},
    Adagrad: {"lr": 0.8},
    RMSProp: {"lr": 0.1, "alpha": 0.9},
    Adadelta: {"lr": 1.0, "eps": 1e-3},
    Adam: {"lr": 0.25},
}
figure, axes = plt.subplots(2, 3, figsize=(12, 6), layout="constrained", sharex=True, sharey=True)
final_loss = {}
for (kind, options), ax in zip(settings.items(), axes.flat):
    point = [Value(-5), Value(2)]
    optimizer, path = kind(point, **options), [(-5, 2)]
    for _ in range(100):
        optimizer.zero_grad()
        valley(point).backward()
        optimizer.step()
        path.append([x.data for x in point])
    final_loss[kind.__name__] = valley(path[-1])
    print(f"{kind.__name__:>8}: {valley(path[-1]):.2e} after 100 steps")
    name = f"{kind.__name__}, rate {options['lr']}"
    plot.paths(valley, {name: path}, ax=ax, span=[(-5.5, 2), (-2.4, 2.4)])
figure.savefig(out / "optimizers.png")
