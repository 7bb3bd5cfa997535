import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from support import ROOT

import autograd as ag
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import trace
from autograd.core.node import Node

# From the bottom up. A module belongs to the last layer that names it or its package.
LAYERS = [
    "autograd: errors table special value core",
    "autograd: arrays functions stats transforms",
    "autograd: compiler notation inspection explanations answers pages",
    "autograd: pictures marking internals __init__",
    "nn: core state module layers blocks losses metrics optimizers schedules",
    "nn: training diagnosis plot live exercises __init__",
]
DOORS = {"autograd", "autograd.internals", "autograd.compiler", "autograd.pages"}
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
    for package in ("autograd", "nn")
    for path in (ROOT / package).rglob("*.py")
}


def layer(module):
    package, name = module.split(".")[:2]
    return max(i for i, line in enumerate(LAYERS) if {f"{package}:", name} <= set(line.split()))


def imports(tree):
    """Every module that this code imports, even if only for a type checker."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            candidates = (
                (full := f"{node.module}.{alias.name}"),
                f"{full}.__init__",
                f"{node.module}.__init__",
            )
            yield next((name for name in candidates if name in TREES), node.module)


def test_imports_point_down_and_form_no_cycle():
    graph = {name: set(imports(tree)) & TREES.keys() for name, tree in TREES.items()}
    assert "autograd.table" in graph["autograd.value"]
    upward = {a for a in graph for b in graph[a] if layer(b) > layer(a)}
    assert upward == {"autograd.core.old_pickles"}  # It gives the old names to what is above it.
    TopologicalSorter(graph).prepare()


def test_nn_enters_autograd_by_its_doors():
    used = {x for name, tree in TREES.items() if name.startswith("nn.") for x in imports(tree)}
    assert {x.removesuffix(".__init__") for x in used if x.startswith("autograd")} == DOORS


@pytest.mark.parametrize(
    "package", ["nn.", "autograd.inspection.", "autograd.pages.", "autograd.marking."]
)
def test_only_a_nodes_public_face_is_used_and_no_llvm(package):
    private = {name for name in [*dir(Node), *ag.Value.__slots__] if name[0] == "_" != name[1]}
    private -= {"_apply"}  # Every symbol has that.
    for name, tree in TREES.items():
        if name.startswith(package):
            used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
            assert not used & private, name
            assert not [x for x in imports(tree) if "numba" in x or "llvm" in x or ".kernel" in x]


def test_a_program_is_plain_data():
    def leaves(data):
        if not isinstance(data, (list, tuple, dict)):
            return [data]
        return sum(map(leaves, data.items() if isinstance(data, dict) else data), [])

    x, w = ag.Value(1), ag.Value(2)
    program, weights = trace(lambda: ag.softmax([ag.dot([w], [x]), x**3]), Reach({}), [x])
    kinds = {int, bool, range, float, str, type(None)}
    assert weights == [w] and set(map(type, leaves(vars(program)))) == kinds


MISTAKES = """
ag.exp("a", 2, 3)
ag.exp(v, v)
ag.maximum(v)
v + "x"
ag.no_such_name
ag.Value("1")
ag.total(v)
ag.exp(1.0).backward()
math.exp(v)
nn.mse(v)
nn.mse(1, 2).backward()
nn.fit(nn.MLP(1, [1]), [1], [1], engine="fast")
nn.fit(nn.MLP(1, [1]), 1, 1)
ag.gradients(v, [v])[0].backward()
"""
RIGHT = """
import math, numpy as np, autograd as ag, nn
v = ag.Value(np.float32(1))
(2 * ag.exp(v) + ag.total([v, 1.0]) + ag.where(v > 0, v, 1) + ag.dot([v], [2])).backward()
nn.mse(ag.softmax([v, v]), [0, 1]).backward()
print(math.sin(ag.maximum(1, 2.0) + ag.mean([1, 2])), ag.exp(np.ones(2)).shape, ag.draw(v).svg())
nn.fit(nn.MLP(1, [1]), np.ones((1, 1)), [1], loss=lambda p, t: abs(p - t))
"""


def test_a_type_checker_catches_mistakes_and_nothing_else(tmp_path):
    (tmp_path / "user.py").write_text(RIGHT + MISTAKES)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "user.py"]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    lines = (RIGHT + MISTAKES).splitlines()
    flagged = {lines[int(x.split(":")[1]) - 1] for x in report.splitlines() if ": error" in x}
    assert flagged == set(MISTAKES.strip().splitlines())
