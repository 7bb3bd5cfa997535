import math
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import AWKWARD_LABELS, KINKED_STEPS, PEOPLE, STEPS, close, hanako, points, programs

import autograd as ag
import nn
from autograd import NonFiniteError, Value, explain
from autograd.notation.language import Catalogue
from autograd.op import TABLE, Variadic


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
    assert "(-0.9526) × 0.2494 × (-0.09035) = 0.02147" in str(result)
    assert "∂h1/∂w1 = h1·(1 − h1) × x1 = 0.04743·(1 − 0.04743) × (-2)" in str(result)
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
    count = 3 if isinstance(op, Variadic) else len(op.derivatives)
    xs = [Value(0.3 * i + 0.2, f"x{i}") for i in range(count)]
    y = op(*xs)
    for x, local in zip(xs, y.local_grads):
        opened = str(explain(y, x)).split("\n\n")[0]
        assert float(opened.rpartition("= ")[2]) == pytest.approx(local, rel=1e-3)


@pytest.mark.parametrize("label", [*AWKWARD_LABELS, r"}\input{a}%_^~#"])
def test_labels_stay_text(label):
    x = Value(1, label)
    result = explain(x * 2, x)
    assert str(result) == ("∂L/∂花子 = 2" if label == "花子" else f"∂L/∂({label}) = 2")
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
    assert "∂h[2]/∂x = ∂h[2]/∂h[1] × ∂h[1]/∂x" in str(
        explain((2 * (3 * x).named("h")).named("h"), x)
    )


def test_a_cross_entropy_goes_through_its_probability():
    z = Value(1, "z")
    (path,) = explain(nn.binary_cross_entropy(z.sigmoid().named("o1"), 1), z).paths
    assert path.factors[0] == close(-1 - math.exp(-1))


def test_the_answer_key_and_one_update():
    loss, weights = hanako()
    key = explain(loss, lr=0.1)
    assert (key.gradients["w1"], key.updates["w1"], key.loss_after) == close(
        (0.0214695352658, 0.997853046473, 0.221096646453)
    )
    text = str(key)
    assert "z_h1 = w1·x1 + w2·x2 + b1 = 1·(-2) + 1·(-1) + 0 = -3" in text
    assert "w1 ← w1 − η·∂L/∂w1 = 1 − 0.1 × 0.02147 = 0.9979" in text
    assert "L goes from 0.2269 to 0.2211" in text
    stated = re.findall(r"(?m)^ *∂L/∂(\w+) =", text)
    assert stated == ["L", "o1", "z_o1", "h2", "z_h2", "h1", "z_h1", *weights]
    assert (weights["w1"].data, weights["w1"].grad) == (1, 0)
    weights["w1"].data = key.updates["w1"]
    alone = hanako(numbers={name: p.data for name, p in weights.items()})[0]
    assert explain(loss, weights["w1"], lr=0.1).loss_after == close(alone.data)


@pytest.mark.parametrize(
    "f, form",
    [
        (lambda x: x.tanh().named("h"), "∂h/∂x = 1 − h² ="),
        (lambda x: x**4, "= 4·x³ ="),
        (lambda x: x**0.5, "= 0.5·x^(-0.5) ="),
        (lambda x: 2**x, "= 2^x·log(2) ="),
        (lambda x: (x + 1).named("a+b") ** 2, "∂L/∂(a+b) = 2·(a+b) ="),
        (lambda x: nn.binary_cross_entropy(x.sigmoid().named("o"), 1), "∂L/∂o = −1/o ="),
        (lambda x: nn.binary_cross_entropy(x.sigmoid().named("o"), 1), "∂L/∂x = o − y ="),
        (lambda x: nn.cross_entropy([Value(1, "a"), x], 0), "∂L/∂x = p2 − y2 = 0.7311 − 0"),
        (lambda x: (3 * x).named("h") + x, "(∂L/∂x)_direct = 1"),
    ],
)
def test_the_textbooks_forms(f, form):
    x = Value(2, "x")
    assert form in str(explain(f(x), x))


def test_an_unlabelled_variable_stays_a_variable():
    x = Value(3)
    assert str(explain(x**3, x)) == "∂L/∂v1 = 3·v1² = 3·3² = 27\n\nv1 = 3"


def test_a_softmax_classifier():
    model = nn.Layer(1, 3, "softmax")
    model.load_state_dict({"weight": [[1], [2], [3]], "bias": [0, 0, 0]})
    text = str(explain(nn.cross_entropy(model([1]), 0)))
    assert "L = −log(o1) = −log(0.09003)" in text and "= o3 − y3 = 0.6652 − 0 = 0.6652" in text


def four_people():
    frame = pd.DataFrame(PEOPLE, columns=["kg", "cm"])
    model = nn.Sequential(nn.Standardize(frame), nn.MLP(2, [2, 1], "sigmoid", "sigmoid", seed=1))
    return model, nn.mse([model(row) for row in PEOPLE], [1, 0, 0, 1])


def test_a_weights_gradient_is_one_share_for_each_person():
    (model, loss), people = four_people(), ["Hanako", "Taro", "Yuta", "Akemi"]
    w1 = model.parameters()[0]
    one, key = str(explain(loss, w1, samples=people)), str(explain(loss, samples=people))
    for name, row, label in zip(people, PEOPLE, [1, 0, 0, 1]):
        (share,) = ag.gradients(nn.mse(model(row), label) / 4, [w1])
        assert f"{name}: {share:.4g}" in one and f"{share:.4g} {{{name}}}" in key.replace(")", "")
    assert "× kg[Taro]" in one and "z_h1[Taro] = w1·kg[Taro] + w2·cm[Taro] + b1" in key
    assert re.findall(r"∂h1\[(\d)\]/∂w1", str(explain(loss, w1))) == list("12341234")
    with pytest.raises(ValueError, match="3 names, but this graph has 4 rows"):
        explain(loss, samples=people[:3])


def test_the_rows_of_a_loss_written_by_hand():
    w = Value(1, "w")
    loss = sum((w * x - 1) ** 2 for x in (2, 3)) / 2
    assert "a: 2\n  b: 6" in str(explain(loss, w, samples=["a", "b"]))


def test_a_node_has_one_name_in_every_view():
    loss, weights = hanako(numbers=dict.fromkeys(hanako()[1], 0.5) | {"b2": 1})
    for x in weights["w1"], weights["w3"], None:
        svg = ag.draw(loss, wrt=x, view="ops").svg()
        assert "z_h1 = w1·x1 + w2·x2 + b1" in svg and "z_h2 = w3·x1 + w4·x2 + b2" in svg
    assert "z_h2 = w3·x1 + w4·x2 + b2" in str(explain(loss))


def test_it_says_when_gradients_have_accumulated():
    loss, weights = hanako()
    for x in None, weights["w1"]:
        weights["w1"].grad = 0
        loss.backward()
        assert explain(loss, x).notes == []
        loss.backward()
        assert re.match("w1.grad holds 0.04294, not 0.02147.*zero_grad", explain(loss, x).notes[0])


def test_equal_inputs_of_a_sample_stay_apart():
    texts = []
    model = nn.Sequential(lambda x: texts.append(str(explain(2 * x[0] + 3 * x[1], x[1]))) or 0)
    model.predict([[1, 1]])
    assert texts == ["∂L/∂x2 = 3"]


def test_japanese_has_every_message_and_no_english():
    english, japanese = Catalogue("en").messages, Catalogue("ja").messages
    singulars = {f"{key}_one" for key in english}  # Japanese needs few of these.
    assert english.keys() - singulars <= japanese.keys() <= english.keys()
    for key, text in japanese.items():
        assert set(re.findall(r"\{\w+\}", text)) == set(re.findall(r"\{\w+\}", english[key]))
    loss, weights = hanako((-3.75, -6.5))
    for x in None, weights["w1"]:
        assert not re.search("[A-Za-z]{3}", str(explain(loss, x, lr=1, language="ja")))
    assert "飽和したシグモイド" in explain(loss, weights["w1"], language="ja").notes[0]


def test_bad_requests():
    x = y = Value(1)
    for _ in range(5000):
        y = y + 1
    for arguments, options, message in [
        ([y], {}, "5,001 nodes"),
        ([y, x], {"language": "fr"}, "language"),
        ([y, x], {"lr": -1}, "lr"),
        ([y, y], {"lr": 1}, "leaf"),
        ([y, x], {"samples": ["a", "a"]}, "different name"),
    ]:
        with pytest.raises(ValueError, match=message):
            explain(*arguments, **options)


def test_a_penalty_is_no_sample():
    w, b = Value(0.5, "w"), Value(0.1, "b")
    loss = sum((w * x + b - y) ** 2 for x, y in [(1, 2), (2, 3)]) / 2 + 0.1 * w**2
    assert re.search(
        r"A: -1.4\s+B: -3.8\s+all else: 0.1", str(explain(loss, w, samples=["A", "B"]))
    )


def test_the_probabilities_of_two_rows_are_told_apart():
    w, b = Value(0.5, "w"), Value(0.1, "b")
    text = str(explain(ag.mean(nn.cross_entropy([w * x, b * x], y) for x, y in [(1, 0), (2, 1)])))
    stated = re.findall(r"(?m)^ *(\S+) =", text)
    assert {"p1[1]", "p1[2]", "y2[1]", "y2[2]"} <= set(stated) and len(set(stated)) == len(stated)


def test_no_target_is_made_up():
    assert not re.search(r"\by\d*\b", str(explain(ag.log_softmax([Value(1), Value(2)])[0])))
    assert "= o − t =" in str(
        explain(nn.binary_cross_entropy(Value(1).sigmoid().named("o"), Value(1, "t")))
    )


def test_the_key_says_where_a_gradient_stops():
    assert "a ReLU that is off" in explain(nn.Neuron(1, weights=[1])([-1]) + 1).notes[0]


def test_a_node_from_elsewhere_has_a_name_of_its_own():
    y = (Value(1, "x") * 2).named("y")
    assert (
        explain(y, Value(3)).notes
        == explain(y, Value(3, "x")).notes
        == ["y does not depend on x′."]
    )
