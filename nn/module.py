"""`Module`: anything that holds parameters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from autograd import Value
from autograd.graph import ancestors, descendants, read_data, write_data
from nn.contents import Parts, Place, contents, holds_only_parameters, values_in, walk
from nn.data import Data, Names, as_matrix
from nn.prediction import predict
from nn.settings import Engine, check_engine


class Switchable:
    """A module that acts only in training."""

    is_on = False


class Module:
    """Subclass this and write `__call__`. Values and Modules in attributes are found for you,
    also inside containers and objects of your own."""

    input_names: Names = None
    """The columns of the table that it was fitted on. Later tables are matched to them by name."""
    output_names: Names = None
    _stored_elsewhere: tuple[str, ...] = ()

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x)")

    def parameters(self) -> list[Value]:
        """Every leaf that training may change, once each, in the order they were assigned."""
        found: list[Value] = []
        results: dict[Value, str] = {}
        for place in walk(self, contents, lambda x: _is_result(x) or holds_only_parameters(x)):
            if _is_result(place):
                results[place.item] = place.path
            else:
                found += values_in(place.item)
        _refuse_computed_weights(results, found)
        return list(dict.fromkeys(found))

    def named_parameters(self) -> dict[str, Value]:
        """The parameters by label, or by attribute path where a label is missing or not unique."""
        parameters = self.parameters()
        uses = Counter(p.label for p in parameters)
        names = {p: p.label for p in parameters if p.label and uses[p.label] == 1}
        if len(names) < len(parameters):
            for place in walk(self, contents, holds_only_parameters):
                for i, p in enumerate(values_in(place.item)):
                    name = place.path if place.item is p else f"{place.path}.{i}"
                    names.setdefault(p, f"self.{name}" if uses[name] else name)
        return {names.get(p, f"parameters.{i}"): p for i, p in enumerate(parameters)}

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0

    def predict(self, X: Data, engine: Engine = "auto") -> np.ndarray:
        """The output for each row of X: shape (n,) if the model has one output, else (n, k)."""
        check_engine(engine)
        rows = as_matrix(X, "X", self._input_names())
        return predict(self, lambda: len(self.parameters()), rows, engine)

    def train(self) -> Self:
        """Switch dropout on for direct calls. `fit` does so itself, and `predict` never has it."""
        return self._switch(True)

    def eval(self) -> Self:
        """Switch dropout off again, as it is at first."""
        return self._switch(False)

    def _switch(self, is_on: bool) -> Self:
        for module in switchables(self):
            module.is_on = is_on
        return self

    def state_dict(self) -> dict[str, np.ndarray]:
        """A copy of the model's numbers. A Layer's have the shapes of `torch.nn.Linear`'s."""
        return {
            name: read_data(list(x.flat)).reshape(x.shape) if x.dtype == object else x.copy()
            for name, x in slots(self).items()
        }

    def load_state_dict(self, state: Mapping[str, ArrayLike]) -> None:
        """Take all the numbers of `state`, or raise and take none."""
        fill(slots(self), state)

    def _state_parts(self, parts: Parts) -> Parts:
        """The attributes `parts` as `state_dict` shows them. Only here do float arrays count."""
        return {k: x for k, x in parts.items() if not _is_float_array(x)}

    def _input_names(self) -> Names:
        return self.input_names

    def _remember_names(self, inputs: Names, outputs: Names) -> None:
        for attribute, names in ("input_names", inputs), ("output_names", outputs):
            if names:
                object.__setattr__(self, attribute, names)


def switchables(model: Module) -> list[Switchable]:
    places = walk(
        model, contents, lambda x: isinstance(x.item, Switchable) or holds_only_parameters(x)
    )
    return [place.item for place in places if isinstance(place.item, Switchable)]


def slots(model: Module, parts_of: Callable[[Any], Parts] = contents) -> dict[str, np.ndarray]:
    """Where each entry of the state lives: in an array of Values or an array of floats."""

    def shown(item: object) -> Parts:
        return item._state_parts(parts_of(item)) if isinstance(item, Module) else parts_of(item)

    def is_entry(place: Place) -> bool:
        in_module = place.holder is not None and isinstance(place.holder.item, Module)
        return holds_only_parameters(place) or (in_module and _is_float_array(place.item))

    first: dict[int, Place] = {}
    for place in walk(model, shown, is_entry):
        first.setdefault(id(place.item), place)
    found = {place.path: _as_array(place.item) for place in first.values()}
    # A subclass with its own parameters() may keep some where the walk does not look.
    if parts_of is contents or type(model).parameters is not Module.parameters:
        known = {value for slot in found.values() if slot.dtype == object for value in slot.flat}
        if hidden := [p for p in model.parameters() if p not in known]:
            found["parameters"] = np.fromiter(hidden, object)
    return found


def fill(slots: Mapping[str, np.ndarray], state: Mapping[str, ArrayLike]) -> None:
    missing, extra = slots.keys() - state.keys(), state.keys() - slots.keys()
    if missing or extra:
        raise ValueError(
            f"the weights do not fit: missing {sorted(missing)}, unexpected {sorted(extra)}"
        )
    arrays = {name: _fitting(name, state[name], slot.shape) for name, slot in slots.items()}
    numbers: dict[Value, float] = {}
    for name, slot in slots.items():
        pairs = zip(slot.flat, arrays[name].ravel().tolist()) if slot.dtype == object else ()
        for value, number in pairs:
            if numbers.setdefault(value, number) != number:
                raise ValueError(
                    f"the weights do not fit: the model ties one in {name} to another, "
                    "but they are given different numbers"
                )
    write_data(list(numbers), np.fromiter(numbers.values(), float))
    for name, slot in slots.items():
        if slot.dtype != object:
            slot[...] = arrays[name]


def _as_array(item: Any) -> np.ndarray:
    if isinstance(item, np.ndarray):
        return item
    return np.fromiter(values_in(item), object).reshape(() if isinstance(item, Value) else -1)


def _is_float_array(item: object) -> bool:
    return isinstance(item, np.ndarray) and item.dtype != object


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


def _fitting(name: str, numbers: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.asarray(numbers)
    except ValueError:
        raise ValueError(f"{name} has rows of unequal length, expected shape {shape}") from None
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, expected {shape}")
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers only")
    return array.astype(float)
