"""Old names of modules. Each is made only when a pickle asks for it, so importing stays quick."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED: dict[str, list[str]] = {
    "autograd.copying": ["autograd.pickles.old_graphs"],
    "autograd.primitives": ["autograd.pickles.old_graphs"],
    "autograd.compilation": [],
    "autograd.compilation.jit": ["autograd.compiler.jit"],
    "autograd.core": [],
    "autograd.core.copying": ["autograd.graphs.copying"],
    "autograd.core.node": ["autograd.pickles.old_graphs"],
    "autograd.core.primitives": ["autograd.functions.primitives"],
    "autograd.core.probabilities": ["autograd.graphs.probabilities"],
    "autograd.inspection.draw": ["autograd.pictures.draw"],
    "autograd.inspection.explain": ["autograd.explanations.explain"],
}
"""For each old module, the modules that now hold its names. `nn` adds its own entries."""


class MovedModules:
    """Python asks this for any module that it cannot find."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Returning None asks Python for a plain, empty module."""

    def exec_module(self, module: ModuleType) -> None:
        for home in MOVED[module.__name__]:
            for name, item in vars(import_module(home)).items():
                vars(module).setdefault(name, item)


sys.meta_path.append(MovedModules())
