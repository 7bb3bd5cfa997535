"""`Module`: anything that holds parameters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from autograd import Value
from autograd.graph import ancestors, descendants
from autograd.value import read_data, write_data
from nn.prediction import predict

Parts = Mapping[Any, Any]


class Module:
    """Subclass this and write `__call__`. Values and Modules in attributes are found for you,
    also inside lists, tuples, dicts and object arrays."""

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x)")

    def parameters(self) -> list[Value]:
        """Every leaf that training may change, once each, in the order they were assigned."""
        found: list[Value] = []
        results: dict[Value, str] = {}
        for _, item in _walk(self, _attributes, results):
            found += _values(item)
        _refuse_computed_weights(results, found)
        return list(dict.fromkeys(found))

    def named_parameters(self) -> dict[str, Value]:
        """The parameters by label, or by attribute path where a label is missing or not unique."""
        parameters = self.parameters()
        uses = Counter(p.label for p in parameters)
        names = {p: p.label for p in parameters if p.label and uses[p.label] == 1}
        if len(names) < len(parameters):
            for path, item in _walk(self, _attributes):
                for i, p in enumerate(_values(item)):
                    name = path if item is p else f"{path}.{i}"
                    names.setdefault(p, f"self.{name}" if uses[name] else name)
        return {names.get(p, f"parameters.{i}"): p for i, p in enumerate(parameters)}

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0

    def predict(self, X: Any, engine: str = "auto") -> np.ndarray:
        """The output for each row of X: shape (n,) if the model has one output, else (n, k)."""
        return predict(self, len(self.parameters()), X, engine)

    def state_dict(self) -> dict[str, np.ndarray]:
        """A copy of the model's numbers. A Layer's have the shapes of `torch.nn.Linear`'s."""
        return {
            name: read_data(list(slot.flat)).reshape(slot.shape)
            if slot.dtype == object
            else slot.copy()
            for name, slot in self._slots().items()
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take all the numbers of `state`, or raise and take none."""
        slots = self._slots()
        missing, extra = slots.keys() - state.keys(), state.keys() - slots.keys()
        if missing or extra:
            raise ValueError(
                f"the weights do not fit: missing {sorted(missing)}, unexpected {sorted(extra)}"
            )
        arrays = {name: _fitting(name, state[name], slot.shape) for name, slot in slots.items()}
        for name, slot in slots.items():
            if slot.dtype == object:
                write_data(list(slot.flat), arrays[name].ravel())
            else:
                slot[...] = arrays[name]

    def _slots(self) -> dict[str, np.ndarray]:
        """Where each entry of the state lives: in an array of Values or an array of floats."""
        slots = {
            path: item if isinstance(item, np.ndarray) else _value_array(_values(item), item)
            for path, item in _walk(self, lambda module: module._state_parts())
        }
        # A subclass with its own parameters() may keep some where the walk does not look.
        known = {value for slot in slots.values() if slot.dtype == object for value in slot.flat}
        if hidden := [p for p in self.parameters() if p not in known]:
            slots["parameters"] = np.fromiter(hidden, object)
        return slots

    def _state_parts(self) -> Parts:
        return _attributes(self)


def _value_array(values: list[Value], like: Any) -> np.ndarray:
    return np.fromiter(values, object).reshape(() if isinstance(like, Value) else -1)


def _attributes(module: Module) -> Parts:
    return {
        name: item
        for name, item in vars(module).items()
        if not isinstance(item, np.ndarray) or item.dtype == object
    }


def _walk(
    root: Module, parts_of: Callable[[Module], Parts], results: dict[Value, str] | None = None
) -> Iterator[tuple[str, Any]]:
    """Each parameter, or list or array of them, with its path. Inner nodes go into `results`."""
    seen = {}
    stack: list[tuple[str, Any, bool]] = [("", root, False)]
    while stack:
        path, item, is_attribute = stack.pop()
        if id(item) in seen:
            continue
        seen[id(item)] = item
        if isinstance(item, np.ndarray) and item.dtype != object:
            if is_attribute:
                yield path, item
        elif isinstance(item, (Value, list, tuple, np.ndarray)) and _all_parameters(_values(item)):
            yield path, item
        elif isinstance(item, Value):
            if item._op is not None and results is not None:
                results[item] = path
        else:
            is_module = isinstance(item, Module)
            parts = parts_of(item) if is_module else _elements(item)
            prefix = path and path + "."
            stack += [(f"{prefix}{key}", part, is_module) for key, part in parts.items()][::-1]


def _refuse_computed_weights(results: dict[Value, str], parameters: list[Value]) -> None:
    """A kept result that owes nothing to any parameter was surely meant to be one."""
    nodes = ancestors(results)
    leaves = [node for node in nodes if node._op is None and node._needs_gradient]
    if not leaves:
        return
    strays = descendants(leaves, nodes) - descendants(parameters, nodes)
    for node, path in results.items():
        if node in strays:
            raise ValueError(
                f"{path} is the result of an operation ({node.op}), so it could be neither trained "
                "nor saved. Make it a leaf: write Value(x * 0.1), not Value(x) * 0.1, or .detach()"
            )


def _elements(item: Any) -> Parts:
    if isinstance(item, np.ndarray):
        item = list(item.flat)
    if isinstance(item, (list, tuple)):
        return dict(enumerate(item))
    return item if isinstance(item, dict) else {}


def _values(item: Any) -> Any:
    if isinstance(item, np.ndarray):
        return list(item.flat)
    return [item] if isinstance(item, Value) else item


def _all_parameters(items: Any) -> bool:
    kinds = set(map(type, items))
    return (
        bool(kinds)
        and all(issubclass(kind, Value) and kind._needs_gradient for kind in kinds)
        and not any([value._op for value in items])  # noqa: C419 (a list is faster here)
    )


def _fitting(name: str, numbers: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.asarray(numbers)
    except ValueError:
        raise ValueError(f"{name} has rows of unequal length, expected shape {shape}") from None
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, expected {shape}")
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers only")
    return array.astype(float)
