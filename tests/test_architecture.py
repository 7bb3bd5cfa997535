import ast
from graphlib import TopologicalSorter

from support import ROOT

# From the bottom up. A module belongs to the last layer that names it or its package.
LAYERS = [
    ["autograd.errors", "autograd.op", "autograd.table", "autograd.algebra"],
    [
        "autograd." + name
        for name in ["graph", "tracing", "nonfinite", "backprop", "copying", "ufuncs", "value"]
    ],
    [
        "autograd." + name
        for name in ["functions", "primitives", "derivatives", "transforms", "checking"]
    ],
    ["autograd.inspection", "autograd.compilation", "autograd.purity"],
    ["autograd.__init__"],
    [
        "nn." + name
        for name in [
            "activations",
            "optimizers",
            "contents",
            "buffers",
            "checks",
            "data",
            "samples",
            "engines",
            "prediction",
            "module",
            "layers",
            "standardize",
        ]
    ],
    ["nn.losses", "nn.schedules"],
    ["nn.training", "nn.storage", "nn.plot", "nn.__init__"],
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for package in ("autograd", "nn")
    for path in (ROOT / package).rglob("*.py")
}


def layer(module):
    return max(i for i, names in enumerate(LAYERS) if ".".join(module.split(".")[:2]) in names)


def imports(node):
    """The project's modules that this code imports when it runs."""
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            candidates = f"{node.module}.{alias.name}", node.module, f"{node.module}.__init__"
            yield from [name for name in candidates if name in MODULES][:1]
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def test_imports_point_down_and_form_no_cycle():
    graph = {name: set(imports(ast.parse(path.read_bytes()))) for name, path in MODULES.items()}
    assert "autograd.table" in graph["autograd.value"]
    assert [(a, b) for a in graph for b in graph[a] if layer(b) > layer(a)] == []
    TopologicalSorter(graph).prepare()
