"""The source is in layers, and the engine stands alone."""

import ast
import subprocess
import sys
from dataclasses import fields, is_dataclass
from graphlib import TopologicalSorter

import numpy as np
import pytest
from support import ROOT, run_python, version_of

import autograd as ag
from autograd.node import Node
from autograd.op import Op

# From the bottom up. A file may use those of its own folder, and those of any folder before it.
FOLDERS = """
    autograd autograd.libraries autograd.graphs autograd.symbols autograd.arrays autograd.functions
    autograd.stats autograd.transforms autograd.compiler.purity autograd.compiler.programs
    autograd.compiler.planning autograd.compiler.kernel autograd.compiler.running autograd.compiler
    autograd.notation autograd.inspection autograd.explanations autograd.answers autograd.pages
    autograd.pictures autograd.marking autograd.pickles
    nn.inputs nn.parameters nn nn.state nn.training nn.diagnosis nn.plot nn.live
""".split()  # noqa: SIM905
# These gather the public names, or give old names to pickles. They may look modules up by name.
DIRECTORIES = {"autograd.__init__", "nn.__init__", "autograd.pickles.moved"}
LOOK_UPS = {"modules", "import_module", "__import__", "importlib", "getmodule"}
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
    for package in ("autograd", "nn")
    for path in (ROOT / package).rglob("*.py")
}


def height(module):
    """A package's own __init__ lies above all of its folders."""
    folder = module.rpartition(".")[0]
    if module in ("autograd.__init__", "nn.__init__"):
        return max(i for i, name in enumerate(FOLDERS) if name.startswith(folder)) + 0.5
    return FOLDERS.index(folder)


def imports(tree):
    """Every module that this code imports, even if only in a function or for a type checker."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield next(iter({f"{alias.name}.__init__"} & TREES.keys()), alias.name)
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import"
            for alias in node.names:
                full = f"{node.module}.{alias.name}"
                candidates = full, f"{full}.__init__", f"{node.module}.__init__"
                yield next((name for name in candidates if name in TREES), node.module)


def looks_up_late(tree):
    """Whether the code gets at a module without an import, as by sys.modules["autograd"].

    It may ask whether another library is loaded, and find the module of a user's own function.
    """
    allowed = {"'ipykernel' in sys.modules", "sys.modules.get(self.__module__)"}
    text = ast.unparse(tree)
    for expression in allowed:
        text = text.replace(expression, "None")
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Attribute) and node.attr == "modules":
            if ast.unparse(node.value) == "sys":
                return True
        elif isinstance(node, ast.alias | ast.Name | ast.Attribute):
            name = getattr(node, "name", None) or getattr(node, "id", None) or node.attr
            if name in LOOK_UPS - {"modules"} or (name == "modules" and type(node) is ast.alias):
                return True
    return False


def faults(trees):
    found = set()
    for name, tree in trees.items():
        for used in set(imports(tree)) & trees.keys():
            if height(used) > height(name):
                found.add(f"{name} imports {used}")
        if name not in DIRECTORIES and looks_up_late(tree):
            found.add(f"{name} looks a module up")
    return found


def test_imports_point_down_and_form_no_cycle():
    assert faults(TREES) == set()
    graph = {name: set(imports(tree)) & TREES.keys() for name, tree in TREES.items()}
    assert "autograd.table" in graph["autograd.value"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize(
    "code",
    [
        "from autograd.arrays.array import array",
        "def f():\n    from autograd.compiler import jit",
        "if TYPE_CHECKING:\n    from nn.module import Module",
        "import autograd",
        "import sys\nautograd = sys.modules['autograd']",
        "from sys import modules",
        "from importlib import import_module as load",
        "import importlib",
        "arrays = __import__('autograd').arrays",
    ],
)
def test_a_way_up_is_found_whether_it_is_an_import_or_a_late_look_up(code):
    assert len(faults(TREES | {"autograd.op": ast.parse(code)})) == 1


def test_any_is_rare_and_has_no_alias():
    nodes = [node for tree in TREES.values() for node in ast.walk(tree)]
    assert not [x for x in nodes if isinstance(x, ast.Assign) and ast.unparse(x.value) == "Any"]
    assert (
        sum(getattr(x, "id", None) == "Any" or getattr(x, "name", None) == "Any" for x in nodes)
        <= 300
    )


STEP = """
import sys
import nn
model, files = nn.MLP(2, [4, 1], seed=0), set()
optimizer = nn.Adam(model.parameters())
sys.setprofile(lambda frame, *_: files.add(frame.f_globals["__name__"]))
model.zero_grad()
nn.mse(model([1, 2]), 1).backward()
optimizer.step()
sys.setprofile(None)
print(*files)
print(*sys.modules)
"""


def test_a_hand_written_step_runs_through_few_modules_and_loads_only_the_lower_folders():
    ran, loaded = (
        [name for name in line.split() if name.split(".")[0] in ("autograd", "nn")]
        for line in run_python(STEP).stdout.splitlines()
    )
    assert "autograd.value" in ran and len(ran) <= 12
    upper = FOLDERS[FOLDERS.index("autograd.compiler.purity") : FOLDERS.index("autograd.pickles")]
    assert not [name for name in loaded if name.startswith(tuple(upper))]


@pytest.mark.parametrize(
    "package",
    ["nn.", *FOLDERS[FOLDERS.index("autograd.notation") : FOLDERS.index("autograd.pickles")]],
)
def test_only_a_nodes_public_face_is_used_and_no_llvm(package):
    private = {name for name in [*dir(Node), *ag.Value.__slots__] if name[0] == "_" != name[1]}
    private -= {"_apply"}  # Every symbol has that.
    for name, tree in TREES.items():
        if name.startswith(package):
            used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
            assert not used & private, name
            assert not [x for x in imports(tree) if "numba" in x or "llvm" in x]


def test_a_program_is_plain_data():
    def leaves(data):
        if is_dataclass(data):
            data = [getattr(data, field.name) for field in fields(data)]
        if isinstance(data, np.ndarray):
            data = data.tolist()
        if isinstance(data, Op):
            data = data.name
        if not isinstance(data, (list, tuple, dict)):
            return [data]
        return sum(map(leaves, data.items() if isinstance(data, dict) else data), [])

    w = ag.Value(2)
    fast = ag.jit(lambda x: ag.softmax([ag.dot([w], [x]), x**3]), detach=True)
    fast(1)
    program, weights = version_of(fast).program, version_of(fast).weights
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
