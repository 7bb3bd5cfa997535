"""Walking through what a model holds, in whatever kind of container."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

import numpy as np

from autograd import Value
from autograd.graphs.nodes import ancestors, descendants
from autograd.libraries.trust import Trust, trust_in_class

Parts = Mapping[Any, Any]  # What an item holds, by attribute name, key or index


class Part:
    """The base of `Module`: a model or a part of one, whose attributes may hold parameters."""


class NoPart:
    """The base of `Optimizer`: it may hold parameters, but they are not its own."""


@dataclass(slots=True)
class Place:
    """An item, and where it was found: under `key` in `holder`, at a path such as "layers.0"."""

    item: Any
    path: str = ""
    holder: "Place | None" = None
    key: Any = None

    def part(self, key: object, item: object) -> "Place":
        """The place of an item that this one holds."""
        path = f"{self.path}.{key}" if self.path else str(key)
        return Place(item, path, self, key)


def walk(
    root: object, parts_of: Callable[[object], Parts], is_wanted: Callable[[Place], bool]
) -> Iterator[Place]:
    """The wanted places under `root`, depth first. Whatever is not wanted is opened, once."""
    opened: dict[int, object] = {}  # Holding each item keeps its id from being reused.
    stack = [Place(root)]
    while stack:
        place = stack.pop()
        if is_wanted(place):
            yield place
        elif id(place.item) not in opened:
            opened[id(place.item)] = place.item
            parts = [place.part(key, item) for key, item in parts_of(place.item).items()]
            stack += reversed(parts)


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
    for kind in classes:  # Add slots and class attributes, but no methods or properties.
        for name, member in vars(kind).items():
            if isinstance(member, MemberDescriptorType):
                member = getattr(item, name, None)
            if not name.startswith("__") and not hasattr(type(member), "__get__"):
                found.setdefault(name, member)
    return found


def is_searched(item: object) -> bool:
    """Whether `contents` looks at the attributes of this object."""
    own_class: type = type(item)
    return _classes_to_search(own_class) is not None


def elements(item: object) -> Parts:
    """The elements of a sequence or a dict. A sequence of plain numbers counts as empty."""
    if isinstance(item, np.ndarray):
        item = values_in(item)
    if isinstance(item, (list, tuple, deque)) and not set(map(type, item)) <= {float, int}:
        return dict(enumerate(item))
    return item if isinstance(item, dict) else {}


def values_in(item: object) -> Sequence[Value]:
    """The Values at a place that holds only parameters. Other lists may hold anything."""
    if isinstance(item, (list, tuple)):
        return item
    if isinstance(item, Value):
        return [item]
    if isinstance(item, np.ndarray) and item.dtype == object:
        return list(item.flat)
    return []


def holds_only_parameters(place: Place) -> bool:
    """Whether the item is a leaf that wants a gradient, or a list or an array of nothing else."""
    values = values_in(place.item)
    if not values:
        return False
    for kind in set(map(type, values)):
        if not issubclass(kind, Value) or kind.is_constant:
            return False
    return not any([value.operation for value in values])  # noqa: C419 (a list is faster here)


@lru_cache(256)
def _classes_to_search(kind: type) -> list[type] | None:
    """The user's classes behind `kind`, or None if its instances are no part of a model."""
    if issubclass(kind, (Value, NoPart, type)):
        return None
    own = [base for base in kind.__mro__ if trust_in_class(base) is Trust.READ]
    return own if own or kind is SimpleNamespace or issubclass(kind, Part) else None


def find_parameters(model: object) -> list[Value]:
    """The parameters that the model holds, each once, in the order of its attributes."""
    found: list[Value] = []
    results: dict[Value, str] = {}  # Results of operations that the model keeps, with their paths
    for place in walk(model, contents, lambda x: _is_result(x) or holds_only_parameters(x)):
        if _is_result(place):
            results[place.item] = place.path
        else:
            found += values_in(place.item)
    _refuse_computed_weights(results, found)
    return list(dict.fromkeys(found))


def name_parameters(model: object, parameters: list[Value]) -> dict[str, Value]:
    """The model's parameters by their labels if those are unique, and otherwise by their paths."""
    uses = Counter(p.label for p in parameters)
    names = {p: p.label for p in parameters if p.label and uses[p.label] == 1}
    if len(names) < len(parameters):
        for place in walk(model, contents, holds_only_parameters):
            for i, p in enumerate(values_in(place.item)):
                path = place.path if place.item is p else f"{place.path}.{i}"
                if path in uses:  # Another parameter may go by this name as its label.
                    path = f"self.{path}"
                names.setdefault(p, path)
    return {names.get(p, f"parameters.{i}"): p for i, p in enumerate(parameters)}


def _is_result(place: Place) -> bool:
    return isinstance(place.item, Value) and place.item.operation is not None


def _refuse_computed_weights(results: dict[Value, str], parameters: list[Value]) -> None:
    """Refuse a result such as Value(1) * 0.1, which was surely meant to be a parameter.

    Such a result depends on a leaf that could be trained, but on none of the `parameters`.
    """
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
