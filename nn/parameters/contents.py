"""Walking through what a model holds, in whatever kind of container."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

import numpy as np

from autograd import Value
from autograd.graphs.nodes import ancestors, descendants
from autograd.libraries.trust import Trust, trust_in_class

Parts = Mapping[Any, Any]


class Part:
    """The base of `Module`: a model or a part of one, whose attributes may hold parameters."""


class NoPart:
    """The base of `Optimizer`: it may hold parameters, but they are not its own."""


@dataclass(slots=True)
class Place:
    """An item, and where it was found."""

    item: Any
    path: str = ""
    holder: "Place | None" = None
    key: Any = None

    def part(self, key: object, item: object) -> "Place":
        return Place(item, f"{self.path}.{key}" if self.path else str(key), self, key)


def walk(
    root: object, parts_of: Callable[[Any], Parts], is_wanted: Callable[[Place], bool]
) -> Iterator[Place]:
    """The wanted places under `root`, depth first. Whatever is not wanted is opened, once."""
    opened: dict[int, object] = {}
    stack = [Place(root)]
    while stack:
        place = stack.pop()
        if is_wanted(place):
            yield place
        elif id(place.item) not in opened:
            opened[id(place.item)] = place.item
            stack += [place.part(*part) for part in parts_of(place.item).items()][::-1]


def contents(item: object) -> Parts:
    """The elements of a container, or the attributes of a model or another object of the user's."""
    if isinstance(item, Mapping):
        return item
    if isinstance(item, (list, tuple, deque, np.ndarray)):
        return elements(item)
    if isinstance(item, (set, frozenset)):
        values = [x for x in item if isinstance(x, Value)]
        return dict(enumerate(sorted(values, key=lambda x: x.serial)))
    own_class: type = type(item)
    classes = _classes_to_search(own_class)
    if classes is None:
        return {}
    found = dict(getattr(item, "__dict__", ()))
    for kind in classes:
        for name, member in vars(kind).items():
            if isinstance(member, MemberDescriptorType):
                member = getattr(item, name, None)
            if not name.startswith("__") and not hasattr(type(member), "__get__"):
                found.setdefault(name, member)
    return found


def is_searched(item: object) -> bool:
    own_class: type = type(item)
    return _classes_to_search(own_class) is not None


def elements(item: object) -> Parts:
    if isinstance(item, np.ndarray):
        item = list(item.flat) if item.dtype == object else []
    if isinstance(item, (list, tuple, deque)):
        return {} if set(map(type, item)) <= {float, int} else dict(enumerate(item))
    return item if isinstance(item, dict) else {}


def values_in(item: Any) -> Any:
    if isinstance(item, np.ndarray):
        return list(item.flat)
    return [item] if isinstance(item, Value) else item


def holds_only_parameters(place: Place) -> bool:
    """Whether this is a leaf that wants a gradient, or a list or an array of nothing else."""
    item = place.item
    is_array = isinstance(item, np.ndarray) and item.dtype == object
    items = values_in(item) if is_array or isinstance(item, (Value, list, tuple)) else ()
    kinds = set(map(type, items))
    return (
        bool(kinds)
        and all(issubclass(kind, Value) and not kind.is_constant for kind in kinds)
        and not any([value.operation for value in items])  # noqa: C419 (a list is faster here)
    )


@lru_cache(256)
def _classes_to_search(kind: type) -> list[type] | None:
    """The user's classes behind `kind`, or None if its instances are no part of a model."""
    if issubclass(kind, (Value, NoPart, type)):
        return None
    own = [base for base in kind.__mro__ if trust_in_class(base) is Trust.READ]
    return own if own or kind is SimpleNamespace or issubclass(kind, Part) else None


def find_parameters(model: object) -> list[Value]:
    found: list[Value] = []
    results: dict[Value, str] = {}
    for place in walk(model, contents, lambda x: _is_result(x) or holds_only_parameters(x)):
        if _is_result(place):
            results[place.item] = place.path
        else:
            found += values_in(place.item)
    _refuse_computed_weights(results, found)
    return list(dict.fromkeys(found))


def _is_result(place: Place) -> bool:
    return isinstance(place.item, Value) and place.item.operation is not None


def _refuse_computed_weights(results: dict[Value, str], parameters: list[Value]) -> None:
    """A kept result that owes nothing to any parameter was surely meant to be one."""
    nodes = ancestors(results)
    leaves = {node.serial for node in nodes if node.operation is None and not node.is_constant}
    trained = descendants({parameter.serial for parameter in parameters}, nodes)
    strays = {x.serial for x in descendants(leaves, nodes)} - {x.serial for x in trained}
    for node, path in results.items():
        if node.serial in strays:
            raise ValueError(
                f"{path} is the result of an operation ({node.op}), so it could be neither trained "
                "nor saved. Make it a leaf: write Value(x * 0.1) or array(x * 0.1), with the "
                "arithmetic inside, or .detach()"
            )
