"""`mark`: the first error, what follows from it, and the slip that explains it."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import PEOPLE, UNEQUAL, hanako

import autograd as ag
import nn
from autograd import Value, mark

# Each row: its formula, and its slopes from its operands and its result, as a learner has them
ROWS = {
    "add": (lambda a, b: a + b, lambda a, b, h: (1, 1)),
    "sub": (lambda a, b: a - b, lambda a, b, h: (1, -1)),
    "mul": (lambda a, b: a * b, lambda a, b, h: (b, a)),
    "sigmoid": (lambda a, b: ag.sigmoid(a), lambda a, b, h: (h * (1 - h),)),
    "tanh": (lambda a, b: ag.tanh(a), lambda a, b, h: (1 - h * h,)),
    "sin": (lambda a, b: ag.sin(a), lambda a, b, h: (math.cos(a),)),
}


@st.composite
def graphs(draw):
    """Steps (name, row, operands), each using the one before it and any other."""
    names, steps = ["a", "b", "c"], []
    for i in range(draw(st.integers(2, 7))):
        operands = draw(st.permutations([names[-1], draw(st.sampled_from(names[:-1]))]))
        row = draw(st.sampled_from(list(ROWS)))
        steps.append((f"n{i}", row, operands if row in ("add", "sub", "mul") else [names[-1]]))
        names.append(f"n{i}")
    return steps


LEAVES = {"a": 0.7, "b": -1.3, "c": 0.45}


def build(steps):
    nodes = {name: Value(number, name) for name, number in LEAVES.items()}
    for name, row, operands in steps:
        nodes[name] = ROWS[row][0](nodes[operands[0]], nodes[operands[-1]]).named(name)
    return nodes[name]


def by_hand(steps, written=lambda name, number: number):
    """Backpropagation on paper. Each step goes on with what was `written` for the earlier ones."""
    y, values, answers = steps[-1][0], dict(LEAVES), {}
    for name, row, operands in steps:
        number = ROWS[row][0](values[operands[0]], values[operands[-1]])
        values[name] = answers[name] = written(name, number)
    shares = {y: [1.0]}
    for name, row, operands in [*steps[::-1], *((leaf, None, []) for leaf in LEAVES)]:
        if name not in shares:
            continue
        gradient = sum(shares[name])
        if name != y:
            gradient = answers[f"∂{y}/∂{name}"] = written(f"∂{y}/∂{name}", gradient)
        slopes = row and ROWS[row][1](values[operands[0]], values[operands[-1]], values[name])
        for operand, slope in zip(operands, slopes or ()):
            if name != y:
                arrow = f"∂{name}/∂{operand}"
                key = f"({arrow})_direct" if has_detour(steps, name, operand) else arrow
                slope = answers[key] = written(key, slope)
            shares.setdefault(operand, []).append(gradient * slope)
    return answers


def has_detour(steps, name, operand):
    earlier = steps[: [step[0] for step in steps].index(name)]
    return any(operand in operands for *_, operands in earlier)


@given(graphs(), st.data(), st.sampled_from([-1, 0.5, 2, 1.3]))
def test_one_planted_slip_is_found_and_all_after_it_follows(steps, data, factor):
    y, right = build(steps), by_hand(steps)
    assert mark(y, right).verdicts == dict.fromkeys(right, "right")
    place = data.draw(st.sampled_from(sorted(right)))
    assume(abs(right[place]) > 1e-9)
    answers = by_hand(steps, lambda name, number: number * (factor if name == place else 1))
    marks = mark(y, answers)
    assert marks.first_error == place and marks.score == (len(answers) - 1) / len(answers)
    for name in answers.keys() - {place}:
        is_off = abs(answers[name] - right[name]) > 0.011 * abs(right[name]) + 1e-12
        assert marks.verdicts[name] in (["follows"] if is_off else ["right", "follows"])
    assert factor != -1 or marks.slips == {place: "sign"}


@given(graphs())
def test_rounding_every_step_to_three_digits_is_right(steps):
    answers = by_hand(steps, lambda name, number: float(f"{number:.3g}"))
    assert set(mark(build(steps), answers).verdicts.values()) == {"right"}


def test_hanako_as_people_type_it():
    answers = {"h1": "0,0474", "dL/do1": "−0,95", "∂o1 / ∂h1": "1/4", "∂h1/∂w1": "-9.04×10^-2"}
    answers |= {"∂L/∂w1": 0.0214, "ｄＬ／ｄｂ３": "－０．２３８", "dL/dx1": np.float32(-0.0215)}
    for form in answers, pd.Series(answers):
        marks = mark(hanako()[0], form)
        assert (marks.ok, marks.score, marks.first_error) == (True, 1, None)
        assert {"∂L/∂o1", "∂o1/∂h1", "∂L/∂b3"} < marks.verdicts.keys()
    assert not mark(hanako()[0], {"∂L/∂w1": 0.0214}, tolerance=0.001).ok


def sigmoid(z):
    return 1 / (1 + math.exp(-z))


X = -3.75, -6.5
H1 = sigmoid(0.1 * X[0] - 0.2 * X[1] + 0.2)
BY_W1, SLOPE = 0.0781256835247, H1 * (1 - H1)


@pytest.mark.parametrize(
    "answer, slip, words",
    [
        (-BY_W1, "sign", "sign"),
        (BY_W1 / SLOPE, "missing", "σ′(z_h1)"),
        (BY_W1 * SLOPE, "doubled", "σ′(z_h1)"),
        (BY_W1 / SLOPE * sigmoid(H1) * (1 - sigmoid(H1)), "output", "of the output"),
        (BY_W1 / X[0] * 0.1, "operand", "w1·x1"),
        (BY_W1 / 2, "exponent", "exponent"),
        (12.345, None, "is wrong: it is 0.07813."),
    ],
)
def test_a_slip_is_named_from_the_last_number_alone(answer, slip, words):
    marks = mark(hanako(X, UNEQUAL)[0], {"∂L/∂w1": f"{answer:.3g}"})
    assert marks.slips.get("∂L/∂w1") == slip and words in str(marks)
    assert ("seems" in str(marks)) == bool(slip)


def test_a_missing_path_and_a_missing_mean():
    x = Value(3, "x")
    y = (x.sin().named("s") + (x * 5).named("t") + x.exp().named("u")).named("y")
    for answer in 5, math.exp(3), 5 + math.cos(3):
        assert mark(y, {"dy/dx": answer}, tolerance=1e-3).slips == {"∂y/∂x": "path"}
    neuron, people = nn.Neuron(2, "identity", [0.01, 0.02], 0), np.array(PEOPLE)
    loss = ag.mean(nn.mse(neuron(x), 1) for x in PEOPLE)
    errors = people @ [0.01, 0.02] - 1
    answers = {"L": errors @ errors, "∂L/∂w1": 2 * errors @ people[:, 0], "o1[Taro]": 4.36}
    marks = mark(loss, answers, samples=["Hanako", "Taro", "Yuta", "Akemi"])
    assert marks.slips == {"L": "mean", "∂L/∂w1": "mean"} and "1/n" in str(marks)


def test_a_slip_has_to_fit_more_closely_than_a_right_answer():
    y = (Value(3, "x") * 100).named("y")
    assert mark(y, {"dy/dx": 100.8}).ok
    assert mark(y, {"dy/dx": -100.4}).slips == {"∂y/∂x": "sign"}
    assert mark(y, {"dy/dx": -100.8}).slips == {}


@pytest.mark.parametrize(
    "scale, is_a_mean",
    [
        (lambda total: total / 2, True),
        (lambda total: total * 0.5, True),
        (lambda total: 0.5 * total, True),
        (lambda total: 2 / total, False),
        (lambda total: 0.5 / total, False),
        (lambda total: total / 2.5, False),
        (lambda total: total * 2, False),
        (lambda total: total * 0, False),
    ],
)
def test_only_a_sum_divided_by_a_whole_number_is_a_mean(scale, is_a_mean):
    y = scale(Value(3, "a") + Value(4, "b")).named("y")
    assert mark(y, {"y": 7}).slips == ({"y": "mean"} if is_a_mean else {})


def test_a_long_arrow_follows_from_a_short_one_and_a_gradient_from_either():
    answers = {"∂o1/∂z_o1": 0.5, "∂o1/∂h1": 0.5, "∂L/∂h1": -0.476, "∂L/∂w5": -0.0226}
    verdicts = mark(hanako()[0], answers).verdicts
    assert verdicts == dict.fromkeys(answers, "follows") | {"∂o1/∂z_o1": "wrong"}


def test_a_softmax_with_a_wrong_probability():
    scores = [Value(z, f"z{z}") for z in (1, 2, 3)]
    answers = {"p1": 0.09, "p2": 0.3, "p3": 0.665, "dL/dz1": -0.91, "dL/dz2": 0.3, "dL/dz3": 0.665}
    verdicts = mark(nn.cross_entropy(scores, 0), answers).verdicts
    assert {name: x for name, x in verdicts.items() if x != "right"} == {
        "p2": "wrong",
        "∂L/∂z2": "follows",
    }


def test_grads_that_were_set_by_hand():
    a, b = Value(2, "a"), Value(-3, "b")
    e = (a * b).named("e")
    y = (e * -2).named("L")
    y.grad, e.grad, a.grad, b.grad = 1, 2, -6, 4
    marks = mark(y, language="ja")
    assert list(marks.verdicts.values()) == ["right", "wrong", "follows", "follows"]
    assert marks.first_error == "∂L/∂e" and "符号" in str(marks) and a.grad == -6
    assert "✗ (-2)" in marks.draw().graph.source


def test_a_blank_earns_nothing_and_is_not_carried_on():
    marks = mark(hanako()[0], {"h1": " ", "o1": None, "L": math.nan, "∂L/∂w1": 0.0215})
    assert marks.score == 0.25 and "h1 has no answer" in str(marks)


@pytest.mark.parametrize(
    "answers, message",
    [
        ({"∂L/∂w11": 1}, "nothing in this graph is called '∂L/∂w11'. The nearest are ∂L/∂w1"),
        ({"∂h1/∂w3": 1}, "no arrow leads from w3 to h1"),
        ({"h1": "about 3"}, "cannot read 'about 3', the answer for h1"),
        ({"h1": "1/0"}, "cannot read"),
        ({"h1": "1,250"}, "thousands or decimals"),
        ({"h1": "1 2"}, "cannot read"),
        ({"dL/dw1": 1, "∂L/∂w1": 1}, "answered twice"),
        ({}, "nothing to mark"),
        (None, "nothing to mark"),
    ],
)
def test_what_cannot_be_marked(answers, message):
    with pytest.raises(ValueError, match=message):
        mark(hanako()[0], answers)


@pytest.mark.parametrize(
    "sizes, activation, loss",
    [
        ([2, 2, 1], "sigmoid", nn.mse),
        ([3, 4, 2, 2], "relu", nn.mse),
        ([2, 2, 3], "tanh", nn.cross_entropy),
        ([1, 2, 1], "relu", nn.hinge),
        ([2, 1], "sigmoid", nn.binary_cross_entropy),
    ],
)
def test_exercises(sizes, activation, loss):
    keys = [ag.explain(nn.exercise(sizes, activation, loss=loss, seed=i)) for i in range(25)]
    assert len(set(map(str, keys))) == 25
    assert all(abs(key.gradients["w1"]) > 1e-5 and not key.notes for key in keys)
    first, again = (nn.exercise(sizes, activation, loss=loss, seed="花子") for _ in range(2))
    leaves = [x for x in ag.topological_order(first) if not x.op]
    assert first.label == "L" and first.data == again.data
    assert all(x.data == round(x.data, 1) for x in leaves)
    with pytest.raises(ValueError, match="flat"):
        nn.exercise([2, 2, 1], "step")
