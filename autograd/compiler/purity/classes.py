"""Visiting a class: which of its members some code may use."""

from dataclasses import is_dataclass
from functools import partial
from types import FunctionType, MemberDescriptorType

from autograd.compiler.purity.kinds import has_unknown_base, users_classes
from autograd.compiler.purity.search import EVERY, Search
from autograd.compiler.purity.state import MISSING
from autograd.libraries.shipped import SHIPPED

# Neither Python nor this library calls these in the middle of a call, unless the code names them.
ONLY_IF_MENTIONED = {
    "__init__",
    "__new__",
    "__post_init__",
    "__init_subclass__",
    "__annotate_func__",
    "__repr__",
    "__str__",
    "__getstate__",
    "__setstate__",
    "predict",
    "zero_grad",
    "state_dict",
    "load_state_dict",
}
MADE_BY_DATACLASS = {"__eq__", "__lt__", "__le__", "__gt__", "__ge__", "__setattr__", "__delattr__"}


def visit_class(search: Search, kind: type) -> None:
    if kind in search.classes:
        return
    search.classes.add(kind)
    if kind in SHIPPED:
        _follow_additions(search, kind)
    for base in kind.__mro__:
        if base in SHIPPED:
            visit_class(search, base)

    own = users_classes(kind)
    if has_unknown_base(kind):
        search.distrust(f"{kind.__module__}.{kind.__name__}")
    elif own:
        visit_class(search, type(kind))
        inherited = {name for base in kind.__mro__ if base not in own for name in vars(base)}
        defined = {name for base in own for name in vars(base)}
        for name in sorted(defined):
            if _is_called_unnamed(name, inherited):
                follow_member(search, kind, name)
        search.on_mention(partial(follow_member, search, kind))


def follow_member(search: Search, kind: type, wanted: str) -> None:
    """Follow the member of this name, in each of the user's classes behind `kind`."""
    for base in users_classes(kind):
        names = vars(base).keys() - ONLY_IF_MENTIONED if wanted == EVERY else {wanted}
        for name in names:
            if not _is_machinery(base, name):
                search.follow_variable(f"{base.__name__}.{name}", base, name)


def _follow_additions(search: Search, kind: type) -> None:
    """What users have put into one of this library's classes is their code."""
    search.state.watch_class(kind)
    shipped = {name for base in kind.__mro__ for name in SHIPPED.get(base, vars(base))}
    for name, member in vars(kind).items():
        if member is SHIPPED[kind].get(name, MISSING) or _is_machinery(kind, name):
            continue
        path = f"{kind.__name__}.{name}"
        if _is_called_unnamed(name, shipped):
            search.follow(path, member)
        else:
            search.follow_if_mentioned(name, path, member)


def _is_called_unnamed(name: str, library_names: set[str]) -> bool:
    """Python calls special methods without being told, and a library calls what is overridden."""
    return name not in ONLY_IF_MENTIONED and (name in library_names or name.startswith("__"))


def _is_machinery(kind: type, name: str) -> bool:
    """Whether Python itself keeps this member in the class, as it does the annotations."""
    member = vars(kind).get(name)
    if name in MADE_BY_DATACLASS and is_dataclass(kind) and isinstance(member, FunctionType):
        return member.__code__.co_filename == "<string>"
    if name == "_abc_impl" or isinstance(member, MemberDescriptorType):
        return True
    is_code = callable(member) or isinstance(member, (classmethod, property))
    return name.startswith("__") and not is_code
