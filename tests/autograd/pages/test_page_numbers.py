"""The page computes and explains what Python does."""

import itertools
import math
import re
from collections import Counter

import numpy as np
import pytest
from support import KINKED_STEPS, STEPS, UNEQUAL, hanako, lines_of

import autograd as ag
import nn
from autograd import NonFiniteError, Value, draw, explain
from autograd.op import TABLE, Variadic

pytestmark = pytest.mark.browser

POINTS = [-750, -2.5, -1, 0, 1e-9, 0.5, 1, 3, 40, math.inf, math.nan]
# Numbers cross as text, which has a form for inf and NaN.
AT_POINTS = """([row, points]) => {
    const { exact } = graph;
    const result = exact.operands.at(-1)[row];
    const leaves = exact.operands[result];
    return points.map((point) => {
        leaves.forEach((leaf, i) => { exact.values[leaf] = Number(point[i]) });
        exact.forward();
        exact.backward(result);
        return [exact.values[result], ...leaves.map((leaf) => exact.gradients[leaf])].map(String);
    });
}"""


def near(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-300, nan_ok=True)


def gradient_or_nan(y, x):
    try:
        return ag.gradients(y, [x])[0]
    except NonFiniteError:
        return math.nan


def test_every_row_of_the_table(show):
    def count(op):
        return 3 if isinstance(op, Variadic) else len(op.derivatives)

    rows = TABLE.values()
    page = show(draw(ag.total(op(*map(Value, [0.5] * count(op))) for op in rows)))
    for row, op in enumerate(rows):
        points = list(itertools.product(POINTS, repeat=count(op)))[:: 7 if count(op) == 3 else 1]
        texts = [[str(x).replace("inf", "Infinity") for x in point] for point in points]
        for point, found in zip(points, page.evaluate(AT_POINTS, [row, texts])):
            y = op(*(xs := list(map(Value, point))))
            gradients = [] if math.isnan(y.data) else [gradient_or_nan(y, x) for x in xs]
            expected = [y.data, *gradients]
            assert list(map(float, found))[: len(expected)] == near(expected), (op, point)


def random_graph(seed):
    def build(xs):
        rng, nodes = np.random.default_rng(seed), list(xs)
        for _ in range(25):
            step = rng.choice([*STEPS, *KINKED_STEPS[:-1]])
            nodes.append(step(*(nodes[-1 - i] for i in rng.integers(0, 3, 2))))
            if rng.random() < 0.3:
                nodes[-1].named(f"n{len(nodes)}")
        return ag.total(nodes)

    return build


LOSSES = {
    **{f"random {seed}": random_graph(seed) for seed in range(4)},
    "sigmoid": lambda xs: nn.binary_cross_entropy(ag.sigmoid(xs[0] * xs[1] + xs[2]), 0),
    "softmax": lambda xs: nn.cross_entropy(ag.softmax(xs), 1),
    "scores": lambda xs: nn.cross_entropy(xs, [0.25, 0.75, 0]),
    "second derivative": lambda xs: ag.gradients(ag.tanh(xs[0] * xs[1]) * xs[2], xs, True)[0],
    "unused pole": lambda xs: ag.sqrt(ag.relu(xs[0])) + 0 * ag.sqrt(xs[1] ** 2) + xs[2],
}


@pytest.mark.parametrize("name", LOSSES)
def test_edits_give_what_python_gives(show, name):
    def leaves(numbers):
        return [Value(number, label) for number, label in zip(numbers, "abc")]

    page = show(draw(LOSSES[name](leaves([0.3, -0.7, 1.1]))))
    tails = [] if "random" in name else [[40, 1, 0], [900, 1, -3], [-900, 0, 2]]
    for point in [[-1.5, 0.25, 0.6], [2, 1.5, -0.4], *tails]:
        for label, number in zip("abc", point):
            page.fill("#find", label)
            page.keyboard.press("Enter")
            page.fill("#number", str(number))
            page.keyboard.press("Enter")
        y = LOSSES[name](xs := leaves(point))
        page.evaluate("void (window.at = (name) => data.names.indexOf(name))")
        found = page.evaluate(
            "[graph.values[graph.output], ...[...'abc'].map(x => graph.gradients[at(x)])]"
        )
        assert found == pytest.approx([y.data, *ag.gradients(y, xs)], rel=1e-9, abs=1e-15)


def networks():
    loss, weights = hanako((-3.75, -6.5), UNEQUAL)
    yield loss, weights["w1"]
    for activation, loss in ("relu", nn.hinge), ("tanh", nn.mse), ("softplus", nn.mse):
        model = nn.MLP(2, [3, 1], activation, seed=1)
        yield loss(model([4, -3]), 1), model.parameters()[0]
    model = nn.MLP(2, [4, 4, 1], "tanh", seed=0)
    yield nn.mse(model([0.5, 1]), 3), model.parameters()[0]
    model = nn.MLP(2, [3], seed=0)
    yield nn.cross_entropy(model([1, 2]), 2), model.parameters()[0]
    x = Value(0.7, "x")
    h = (ag.sqrt(x) / (1 + ag.exp(-x))).named("h")
    yield (h**3 - ag.maximum(h, x) * x).named("y"), x


def test_factors_and_reasons_read_as_in_explain(show):
    for y, x in networks():
        page = show(draw(y, wrt=x))
        page.keyboard.press("End")
        page.fill("#find", x.label)
        page.keyboard.press("Enter")
        explanation = explain(y, x)
        blocks = re.sub(r"\n +(?=[=+] )", " ", str(explanation)).split("\n\n")
        factors = [line.strip() for line in blocks[1].splitlines() if not re.search("− y", line)]
        reasons = [note for note in explanation.notes if "vanishes" in note]
        found = " ".join(lines_of(page, "#working")).split()
        assert not Counter(blocks[0].split()) - Counter(found)  # The same paths, in any order
        assert factors and set(factors + reasons) <= set(lines_of(page, "#working"))
