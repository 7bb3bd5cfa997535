"""Visiting a function or a module: which variables, and which parts of libraries, it leads to."""

import builtins
from types import BuiltinFunctionType, FunctionType, ModuleType

from autograd.compiler.purity.attributes import follow_attributes
from autograd.compiler.purity.bytecode import mentions
from autograd.compiler.purity.classes import visit_class
from autograd.compiler.purity.search import EVERY, Search
from autograd.compiler.purity.state import MISSING
from autograd.libraries.trust import Trust, trust


def visit_native_function(search: Search, path: str, function: BuiltinFunctionType) -> None:
    """Visit a function or a bound method that is written in C."""
    owner = function.__self__
    name = function.__name__
    if not isinstance(owner, ModuleType | None):
        search.follow(path, owner)
        search.mention(path, [name])
    elif trust(f"{function.__module__ or 'builtins'}.{name}") is Trust.PURE:
        search.mention_implied(path, name)
    else:
        search.distrust(path)


def visit_function(search: Search, path: str, function: FunctionType) -> None:
    code = function.__code__
    # The globals tell its true module, as `functools.wraps` copies `__module__` from elsewhere.
    verdict = trust(f"{function.__globals__.get('__name__', '__main__')}.{code.co_name}")
    if Trust.UNKNOWN in (verdict, trust(f"{function.__module__}.{code.co_name}")):
        search.distrust(path)
        return
    closure = {
        name: search.state.watch_variable(name, cell, "cell_contents")
        for name, cell in zip(code.co_freevars, function.__closure__ or ())
    }
    if verdict is Trust.PURE:  # A library's function may still hold one of the user's.
        search.mention_implied(path, code.co_name)
        search.pending.extend(closure.items())
    else:
        _read_function(search, path, function, closure)


def _read_function(
    search: Search, path: str, function: FunctionType, closure: dict[str, object]
) -> None:
    """Follow all that one of the user's functions mentions."""
    code = function.__code__
    used = mentions(code)
    if used.imports:
        search.distrust(path, "holds an import")
    if used.asks_identity:
        search.asks_identity = path
    if used.asks_about_a_comparison:
        search.asks_about_a_comparison = path
    search.assigns |= used.assigns
    search.strings |= used.strings
    search.mention(path, used.attributes)

    search.state.watch_variable(path, function, "__code__")
    for name in "__defaults__", "__kwdefaults__":
        search.follow_variable(f"{path}.{name}", function, name)
    follow_attributes(search, path, function)

    prefix = f"in {code.co_name}, " if code.co_name.isidentifier() else ""
    for name, *attributes in used.enclosing_chains:
        if name != "__class__":  # That cell is only there for super().
            _follow_chain(search, prefix + name, closure[name], attributes)
    for name, *attributes in used.global_chains:
        item = search.state.watch_variable(name, function.__globals__, name)
        if item is MISSING:
            item = getattr(builtins, name, MISSING)
        _follow_chain(search, prefix + name, item, attributes)


def _follow_chain(search: Search, path: str, item: object, attributes: list[str]) -> None:
    """Reaching np.exp is not reaching all of NumPy, nor is Class.x calling the class."""
    while attributes and isinstance(item, ModuleType):
        name, *attributes = attributes
        path += f".{name}"
        item = _module_member(search, path, item, name)
    search.mention(path, attributes)
    if attributes and isinstance(item, type):
        visit_class(search, item)
    else:
        search.follow(path, item)


def _module_member(search: Search, path: str, module: ModuleType, name: str) -> object:
    """Watch and return a member of a module, or give MISSING if it is not to be trusted."""
    verdict = trust(f"{module.__name__}.{name}")
    item = search.state.watch_variable(path, vars(module), name)
    if verdict is Trust.PURE:  # A library may load its members only on demand.
        return getattr(module, name, MISSING)
    if verdict is Trust.UNKNOWN or item is MISSING:
        search.distrust(path)
        return MISSING
    return item


def visit_module(search: Search, path: str, module: ModuleType) -> None:
    """Visit a module that is handed around, so that any mention of an attribute may mean it."""
    names = set(dir(module))

    def listener(name: str) -> None:
        if name == EVERY:
            search.distrust(path, "may be searched with getattr")
        elif name in names and not name.startswith("__"):
            member_path = f"{path}.{name}"
            search.follow(member_path, _module_member(search, member_path, module, name))

    if trust(module.__name__) is Trust.UNKNOWN:
        search.distrust(path)
    else:
        search.on_mention(listener)
