"""Visiting an object of any kind, and following what it holds."""

import gc
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

import numpy as np

from autograd.compiler.purity.attributes import follow_attributes
from autograd.compiler.purity.classes import follow_member, visit_class
from autograd.compiler.purity.functions import visit_function, visit_module, visit_native_function
from autograd.compiler.purity.kinds import is_path, is_plain, is_table, is_unknown, is_users
from autograd.compiler.purity.search import CONSTRUCTORS, Search
from autograd.compiler.purity.state import CONTAINERS
from autograd.libraries.trust import IMPURE_PATH_METHODS, IMPURE_TABLE_METHODS, is_native
from autograd.op import Op, Primitive
from autograd.value import Value


def visit(search: Search, path: str, item: object) -> None:
    kind = type(item)
    if is_plain(kind):
        search.has_values |= isinstance(item, Value)
    elif isinstance(item, FunctionType):
        visit_function(search, path, item)
    elif isinstance(item, BuiltinFunctionType):
        visit_native_function(search, path, item)
    elif isinstance(item, ModuleType):
        visit_module(search, path, item)
    elif isinstance(item, type):  # The code may call the class.
        visit_class(search, item)
        search.mention_implied(path, item.__name__)
        for name in CONSTRUCTORS:
            follow_member(search, item, name)
    elif isinstance(item, Op):
        if isinstance(item, Primitive):
            search.formulas[path] = item.forward, item.derivatives
    elif is_table(kind):
        _visit_container(search, path, item, np.asarray(item))
        search.distrust_if_mentioned(IMPURE_TABLE_METHODS, path)
    elif is_path(kind):  # A path is only a name, until one of its methods goes to the disk.
        search.distrust_if_mentioned(IMPURE_PATH_METHODS, path, "uses the file system")
    elif is_unknown(kind):
        search.distrust(f"{path} (a {kind.__module__}.{kind.__name__})")
    else:
        _visit_instance(search, path, item)


def _visit_instance(search: Search, path: str, item: object) -> None:
    kind = type(item)
    visit_class(search, kind)
    search.mention_implied(path, kind.__name__)
    if type(item) is np.vectorize:
        search.follow(path, item.pyfunc)
        return
    if not is_users(kind) and kind not in (MethodType, partial) and hasattr(item, "__wrapped__"):
        # What a library's wrapper keeps for itself, such as a cache, is no state of the user's.
        search.follow(path, item.__wrapped__)
        if hasattr(item, "cache_info"):
            search.caches.append((path, item))
        return

    if isinstance(item, CONTAINERS | tuple | frozenset):
        _visit_container(search, path, item, item)
        if isinstance(item, defaultdict):
            search.follow(path, item.default_factory)
    elif any(map(is_native, kind.__mro__[:-1])):
        # Only the garbage collector can tell what a method, a property or a partial holds.
        for part in gc.get_referents(item):
            if part is not kind:
                search.follow(path, part)
    follow_attributes(search, path, item)


def _visit_container(
    search: Search, path: str, container: object, cells: Collection[object]
) -> None:
    """`cells` is the container itself, or for a pandas table the array of its cells."""
    keys: Collection[object] = ()
    if isinstance(cells, np.ndarray):
        cells = list(cells.flat) if cells.dtype == object else []
    elif isinstance(cells, dict):
        keys = cells
        cells = [*cells.values(), *keys]
    kinds = set(map(type, cells))
    has_values = any(issubclass(kind, Value) for kind in kinds)
    search.has_values |= has_values
    are_plain = all(map(is_plain, kinds))

    if not isinstance(container, (tuple, frozenset)):
        search.state.watch_container(path, container, only_atoms=are_plain and not has_values)
        if isinstance(container, np.ndarray) and container.base is not None:
            container = container.base  # A view changes with the array that it shows.
        search.containers.add(id(container))
    if not are_plain:
        for key, cell in zip([*keys, *range(len(cells))], cells):
            search.follow(f"{path}[{key!r:.20}]", cell)
