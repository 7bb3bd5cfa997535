"""What the tests share: random graphs, finite differences and the Hanako network."""

import math
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import strategies as st

import autograd as ag
import nn

# Smooth everywhere and slow to grow, so that finite differences can be trusted on any mix of them.
STEPS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * ag.tanh(b),
    lambda a, b: 0.5 * a - 1,
    lambda a, b: a / (1 + b * b),
    lambda a, b: ag.sigmoid(-a),
    lambda a, b: ag.sin(a) * ag.cos(b),
    lambda a, b: ag.log(1 + a**2),
    lambda a, b: ag.exp(ag.atan(a)),
    lambda a, b: ag.sqrt(2 + ag.sin(a)) ** ag.cos(b),
    lambda a, b: ag.softplus(a),
    lambda a, b: ag.dot([ag.tanh(a), 0.5], [b, a], b),
    lambda a, b: ag.mean([a, b, a, 1]),
    lambda a, b: ag.logsumexp([a, b, 0.5]),
    lambda a, b: ag.softmax([a, b, a])[1],
]
KINKED_STEPS = [
    lambda a, b: ag.relu(a),
    lambda a, b: ag.leaky_relu(a, 0.25),
    lambda a, b: abs(a),
    lambda a, b: ag.maximum(a, b),
    lambda a, b: ag.minimum(a, 0.5),
    lambda a, b: ag.where(a > 0.123, ag.log(a), b),
]
erf = ag.primitive("gauss_erf", math.erf, lambda x: 2 / math.sqrt(math.pi) * ag.exp(-x * x))
numbers = st.integers(-2000, 2000).map(lambda n: n / 1000)
points = st.lists(numbers, min_size=3, max_size=3)


@st.composite
def programs(draw, steps=STEPS):
    """A function from three inputs to a list of nodes, each made from any earlier ones."""
    recipe = [
        (draw(st.sampled_from(steps)), draw(st.integers(0, n - 1)), draw(st.integers(0, n - 1)))
        for n in range(3, 3 + draw(st.integers(1, 12)))
    ]

    def program(xs):
        nodes = list(xs)
        for step, i, j in recipe:
            nodes.append(step(nodes[-1 - i], nodes[-1 - j]))
        return nodes

    return program


def central_differences(f, point, h=1e-5):
    def at(i, step):
        return f([x + step * (i == j) for j, x in enumerate(point)])

    return [(at(i, h) - at(i, -h)) / (2 * h) for i in range(len(point))]


def roughly(estimate):
    return pytest.approx(estimate, rel=1e-6, abs=1e-7)


def close(expected, rel=1e-11):
    return pytest.approx(expected, rel=rel, abs=0)


UNEQUAL = {"w1": 0.1, "w2": -0.2, "w3": 0.3, "w4": 0.05, "w5": 0.7, "w6": -0.4}
UNEQUAL |= {"b1": 0.2, "b2": -0.1, "b3": 0.15}
PEOPLE = [[60, 165], [72, 182], [69, 177], [54, 162]]
ROOT = Path(__file__).parent.parent


def hanako(x=(-2, -1), numbers=None):
    """The loss for one sample, and the weights by name."""
    model = nn.MLP(2, [2, 1], activation="sigmoid", output="sigmoid")
    weights = model.named_parameters()
    for name, parameter in weights.items():
        parameter.data = numbers[name] if numbers else float(name.startswith("w"))
    return nn.mse(model(x), 1).named("L"), weights


def weights_of(model):
    return [parameter.data for parameter in model.parameters()]


def run_python(script, *arguments, **options):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result


AWKWARD_LABELS = ["x<y", "a|b", "<f> <g>", "l1:w", r"\nu", '"', "</script>", "花子", "end\\"]
AWKWARD_LABELS += [r"\N", "&lt;", "]", "$x", "<!--"]
SCREENS = {"projector": (1280, 720), "phone": (375, 700), "phone on its side": (700, 340)}


def tab_stops(page, count):
    """The id of each control that so many presses of Tab come to."""
    stops = []
    for _ in range(count):
        page.keyboard.press("Tab")
        stops.append(page.evaluate("document.activeElement.id"))
    return stops


def tab_to(page, name):
    for _ in range(80):
        if page.evaluate("document.activeElement.id") == name:
            return
        is_ahead = page.evaluate(
            "id => document.activeElement.compareDocumentPosition(document.getElementById(id)) & 4",
            name,
        )
        page.keyboard.press("Tab" if is_ahead else "Shift+Tab")
    pytest.fail(f"the keyboard cannot reach {name}")


def lines_of(page, selector):
    return [x.replace("\xa0", " ") for x in page.locator(f"{selector} p").all_text_contents()]


def version_of(fast):
    """What a compiled function has made, if it has met only one form of input."""
    (version,) = (fast._call.versions or fast._value_and_grad.versions).values()
    return version


def plan_of(fast):
    """The plan that a compiled function has run, if it has needed only one."""
    ((_, _, memory),) = version_of(fast).machine._built.values()
    return memory.plan
