import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD_LABELS, KINKED_STEPS, STEPS, close, hanako, points, programs

import autograd as ag
import nn
from autograd import NonFiniteError, Value, explain
from autograd.op import Variadic
from autograd.table import TABLE


@pytest.mark.parametrize(
    "x, h1, o1, factors",
    [
        (
            (-2, -1),
            0.0474258731776,
            0.523695174084,
            (-0.952609651832, 0.249438538725, -0.0903533194618),
        ),
        (
            (-3.75, -6.5),
            3.53562507417e-5,
            0.500017678125,
            (-0.999964643749, 0.249999999687, -1.32581252540e-4),
        ),
    ],
)
def test_hanakos_three_factors(x, h1, o1, factors):
    loss, weights = hanako(x)
    result = explain(loss, weights["w1"])
    (path,) = result.paths
    assert [node.label for node in path.nodes] == ["L", "o1", "h1", "w1"]
    assert (path.nodes[2].data, path.nodes[1].data) == close((h1, o1))
    assert path.factors == close(factors)
    assert (result.gradient, result.remainder) == close((math.prod(factors), 0))
    assert weights["w1"].grad == loss.grad == 0


def test_hanako_as_text_and_latex():
    loss, weights = hanako()
    result = explain(loss, weights["w1"])
    assert "∂L/∂w1 = ∂L/∂o1 × ∂o1/∂h1 × ∂h1/∂w1" in str(result)
    assert "-0.9526 × 0.2494 × -0.09035 = 0.02147" in str(result)
    assert "∂h1/∂w1 = σ′(z2) × x1 = σ(z2)·σ(−z2) × x1 = 0.04518 × -2" in str(result)
    assert "z2 = w1·x1 + w2·x2 + b1 = -3" in str(result)
    assert r"\frac{\partial L}{\partial w_{1}} &=" in result._repr_latex_()
    assert result.notes == []


def every_path(node, x, trail=(), product=1.0):
    """Brute force, over single operations: the labelled nodes on each path, and its product."""
    if node.label:
        trail += (node,)
    if node is x:
        yield trail, product
    for operand, local in zip(node.inputs, node.local_grads) if node is not x and product else ():
        yield from every_path(operand, x, trail, product * local)


@given(programs(STEPS + KINKED_STEPS), points, st.sets(st.integers(3, 14)), st.integers(1, 4))
def test_the_largest_paths_and_the_remainder_add_up(program, point, labelled, most):
    nodes = program([Value(x) for x in point])
    x, y = nodes[2].named("x"), ag.total(nodes[-3:]).named("y")
    for i in labelled & set(range(len(nodes))):
        nodes[i].label = f"n{i}"
    terms = {}
    for trail, product in every_path(y, x):
        terms[trail] = terms.get(trail, 0) + product

    result = explain(y, x, max_paths=most)
    listed = [path.product for path in result.paths]
    assert sum(listed) + result.remainder == pytest.approx(sum(terms.values()), abs=1e-12)
    assert result.gradient == pytest.approx(sum(terms.values()), abs=1e-12)
    assert listed == pytest.approx([terms.get(path.nodes, 0) for path in result.paths], abs=1e-12)
    largest = sorted(map(abs, [*terms.values(), *[0] * most]), reverse=True)[: len(listed)]
    assert list(map(abs, listed)) == pytest.approx(largest, abs=1e-12)


def test_paths_are_counted_without_being_listed():
    model = nn.MLP(2, [32] * 10 + [1], "tanh", seed=0)
    result = explain(model([1, 2]), model.parameters()[0])
    assert (result.path_count, len(result.paths)) == (32**9, 8)
    assert "3.52e+13 smaller paths" in str(result)


@pytest.mark.parametrize(
    "f, note",
    [
        (lambda x: (10 * x).sigmoid(), "saturated sigmoid"),
        (
            lambda x: (-x).relu().named("h") + 1,
            "∂h/∂x vanishes: it passes through a ReLU that is off",
        ),
        (lambda x: x * Value(0, "input"), "its factor input is 0"),
        (lambda x: (+x).named("a") - (+x).named("b"), "paths cancel"),
        (lambda x: x * x - 2 * x, "terms cancel"),
        (lambda x: (x / 200).named("a") / 100, "the smallest being ∂a/∂x = 0.005"),
        (lambda x: Value(1) + 1, "L does not depend on x"),
    ],
)
def test_it_says_why_a_gradient_vanishes(f, note):
    x = Value(1, "x")
    assert note in str(explain(f(x), x))


@pytest.mark.parametrize("op", [*TABLE.values(), ag.primitive("erf", math.erf, math.exp)])
def test_every_row_can_be_written_out(op):
    xs = [
        Value(0.3 * i + 0.2, f"x{i}")
        for i in range(3 if isinstance(op, Variadic) else len(op.derivatives))
    ]
    y = op(*xs)
    for x, local in list(zip(xs, y.local_grads))[: 1 if op.name == "refined" else None]:
        opened = str(explain(y, x)).split("\n\n")[1].splitlines()[0]
        assert float(opened.rpartition("= ")[2]) == pytest.approx(local, rel=1e-3)


@pytest.mark.parametrize("label", [*AWKWARD_LABELS, r"}\input{a}%_^~#"])
def test_labels_stay_text(label):
    x = Value(1, label)
    result = explain(x * 2, x)
    assert f"∂L/∂{label} = 2" in str(result)
    assert not re.search(r"\\(nu|N|input)|(?<!\\)[%$#]|\\text\{[^}]*[\\_^&]", result.latex())
    bare = re.sub(r"\\[{}]", "", result.latex())
    assert bare.count("{") == bare.count("}")


def test_old_numbers_are_used_and_flagged_after_an_update():
    loss, weights = hanako()
    before = str(explain(loss, weights["w1"]))
    weights["w5"].data = 7
    after = explain(loss, weights["w1"])
    assert str(after).startswith(before) and "w5 changed" in after.notes[0]
    with pytest.raises(ValueError, match="w5 changed from 1 to 7"):
        explain(loss * weights["w5"], weights["w1"])


def test_nan_is_an_error():
    x = Value(-1)
    with pytest.raises(NonFiniteError, match="log"):
        explain(x.log(), x)


def test_many_labels_on_one_long_unlabelled_chain():
    x = state = Value(1, "x")
    outputs = []
    for _ in range(3000):
        state = state + x
        outputs.append((2 * state).named("output"))
    assert explain(ag.total(outputs), x).gradient == 2 * sum(range(2, 3002))


def test_namesakes_are_told_apart():
    x = Value(1, "x")
    assert "∂h/∂x = ∂h/∂h[2] × ∂h[2]/∂x" in str(explain((2 * (3 * x).named("h")).named("h"), x))


def test_a_cross_entropy_goes_through_its_probability():
    z = Value(1, "z")
    (path,) = explain(nn.binary_cross_entropy(z.sigmoid().named("o1"), 1), z).paths
    assert path.factors[0] == close(-1 - math.exp(-1))
