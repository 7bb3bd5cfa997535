"""Every printed equation is true as it is read: this parses each side and works it out."""

import math
import re

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import KINKED_STEPS, STEPS, points, programs

import autograd as ag
import nn
from autograd import Value, explain
from autograd.inspection.account import Account
from autograd.notation.printing import local_form, name
from autograd.op import TABLE, Variadic

FUNCTIONS = {
    f: getattr(math, f) for f in ["exp", "log", "sqrt", "sin", "cos", "tan", "atan", "tanh"]
}
FUNCTIONS |= {
    "σ": lambda x: 1 / (1 + math.exp(-x)),
    "softplus": lambda x: math.log(1 + math.exp(x)),
    "sech": lambda x: 1 / math.cosh(x),
    "log": lambda x: math.log(x) if x > 0 else -math.inf if x == 0 else math.nan,
    "relu": lambda x: max(x, 0),
    "leaky_relu": lambda x, slope: x if x > 0 else slope * x,
    "where": lambda c, a, b: a if c else b,
    "trigamma": lambda x: float(mpmath.polygamma(1, x)),
    "nan": math.nan,
    "inf": math.inf,
}
SIGNS = {"²": "**2", "³": "**3", "^": "**", "·": "*", "×": "*", "−": "-", ", else": " else"}
SIGNS["ψ′"] = "trigamma"
LABELS = ["h", "h", "a+b", "-k", "x*y", "2", "o1", "z_h", "p1", "v1", "y", "my var", "体重", "f(x)"]


def evaluate(text, known):
    """As a reader would: look up each name, the longest first, and do the arithmetic."""
    names = sorted(known, key=len, reverse=True)
    pattern = "|".join(rf"(?<![\w.]){re.escape(n)}(?![A-Za-z0-9_\[′])" for n in names)
    text = re.sub(pattern or "$^", lambda found: f"({known[found[0]]()!r})", text)
    for sign, python in SIGNS.items():
        text = text.replace(sign, python)
    return eval(re.sub(r"\{[^}]*\}", "", text), FUNCTIONS | {"π": math.pi})


def equations(explanation):
    """Each as its list of sides, with those that run over several lines joined again."""
    found = []
    for block in explanation._blocks:
        for left, sign, right in block.lines:
            if left.text and sign != ":":
                found.append(f"{left.text} = {right.text}" if sign == "=" else right.text)
            elif sign != ":":
                found[-1] += f" {sign} {right.text}"
    assert all(line.split(" = ")[-1] in str(explanation) for line in found)
    return [line.split(" = ") for line in found]


def assert_all_true(y, x=None, **options):
    account, explanation = Account(y, x, options.get("samples"), "en"), explain(y, x, **options)
    nodes = {account.name(node).text: node for node in account.nodes}
    assert len(nodes) == len(account.nodes), "two nodes have one name"
    for node in account.nodes:  # The account is of the user's graph, where that has the node.
        if node.label and (own := account.original(node)).label:
            assert (node.data, account.gradient[node]) == pytest.approx(
                (own.data, *ag.gradients(y, [own])), rel=1e-9, abs=1e-12
            )
    known = {text: lambda node=node: node.data for text, node in nodes.items()}
    known["η"] = lambda: options["lr"]
    all_sides = [
        [side for side in sides if not re.search("…|more|smaller", side)]
        for sides in equations(explanation)
    ]
    for a, b in re.findall(r"(?=∂(.+?)/∂(.*))", str(explanation)):
        for text in filter(b.startswith, nodes if a in nodes else ()):
            known[f"∂{a}/∂{text}"] = lambda a=a, b=text: ag.gradients(nodes[a], [nodes[b]])[0]
    titles = {account.title(node).text: text for text, node in nodes.items()}
    for sides in all_sides:  # What is no node, such as a target, is what its first side says.
        sides[0] = titles.get(sides[0], sides[0])
        if "η" not in sides[0] and sides[0] not in known:
            known[sides[0]] = lambda text=sides[1]: evaluate(text, known)
    checked = 0
    for sides in all_sides:
        numbers = [evaluate(side, known) for side in sides]
        assert numbers == pytest.approx(
            [numbers[-1]] * len(sides), rel=3e-3, abs=1e-9, nan_ok=True
        ), sides
        assert not re.search(r"[+−×·/] ?-|logsumexp|′\(|div\(", " = ".join(sides))
        checked += len(sides) - 1
    assert checked


LOSSES = [
    lambda a, b: nn.binary_cross_entropy(ag.sigmoid(a), 1),
    lambda a, b: nn.binary_cross_entropy(ag.softmax([a, b, 0.5]), [0, 0.25, 1]),
    lambda a, b: nn.cross_entropy([a - 1, b - 1, 1], 1),  # A probability is refused as a score.
    lambda a, b: nn.cross_entropy(ag.softmax([b, a]), [0.25, 0.75]),
    lambda a, b: (1.000123 - ag.sigmoid(9 + ag.sin(a))) ** -0.5 / (2 - ag.cos(b)) ** 3,
]


@settings(max_examples=120)
@given(
    programs(STEPS + KINKED_STEPS + LOSSES),
    points,
    st.dictionaries(st.integers(0, 14), st.sampled_from(LABELS)),
    st.booleans(),
)
def test_random_graphs_and_labels(program, point, labels, is_derivative):
    nodes = program([Value(x + i / 7001) for i, x in enumerate(point, 1)])
    for i in labels.keys() & range(len(nodes)):
        nodes[i].label = labels[i]
    y = nodes[-1] + nodes[-2] * nodes[2]
    if is_derivative and len(nodes) < 8:
        (y,) = ag.gradients(y, [nodes[2]], create_graph=True)
    assert_all_true(y, lr=0.1)
    if nodes[2] in ag.topological_order(y):
        assert_all_true(y, nodes[2])


def test_a_factor_is_direct_where_the_way_forks_after_its_source():
    x = Value(0.5, "x")
    shared = ag.sin((3 * x).named("a"))
    y = ag.exp(shared).named("b") * shared
    assert "(∂L/∂a)_direct" in str(explain(y.named("L"), x))
    assert_all_true(y, x)


@pytest.mark.parametrize(
    "sizes, output, loss, y",
    [
        ([2, 1], "sigmoid", nn.mse, [1, 0, 0]),
        ([2, 1], "sigmoid", nn.binary_cross_entropy, [1, 0, 0.5]),
        ([2, 3], "softmax", nn.cross_entropy, [2, 0, 0]),
        ([2, 3], "identity", nn.cross_entropy, [2, 0, 1]),
    ],
)
def test_batches_through_networks(sizes, output, loss, y):
    model = nn.MLP(2, sizes, "tanh", output, seed=0)
    mean = ag.mean(loss(model(x), t) for x, t in zip([[1, 2], [-1, 0.5], [3, -2]], y))
    for x in None, model.parameters()[0], model.parameters()[-1]:
        assert_all_true(mean, x, samples=["A", "B", "C"], lr=0.5)


@pytest.mark.parametrize("op", [op for op in TABLE.values() if op.printed], ids=repr)
@given(st.lists(st.floats(0.1, 3), min_size=3, max_size=3))
def test_each_printed_form_is_its_rows_derivative(op, point):
    count = 3 if isinstance(op, Variadic) else len(op.derivatives)
    point = [x / 3.1 for x in point] if op in (ag.asin, ag.acos, ag.atanh) else point
    node, letters = op(*map(Value, point[:count])), "abc"[:count]
    known = {x: lambda n=n: n for x, n in zip([*letters, "h"], [*node.numbers, node.data])}
    for i, local in enumerate(node.local_grads):
        form = local_form(op, i, list(map(name, letters)), name("h")).text
        assert evaluate(form, known) == pytest.approx(local, rel=1e-10, abs=1e-14)
