"""A model's whole state, kept in memory."""

from collections.abc import Iterator, MutableMapping, MutableSequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np

from autograd import Value
from autograd.graphs.nodes import read_data, write_data
from autograd.op import Array
from nn.module import Module
from nn.parameters.contents import Place, holds_only_parameters, values_in
from nn.state.encoding import code_name, fingerprint
from nn.state.places import MISSING, is_holder, is_left_alone, parts_of, places, put


class Snapshot:
    def __init__(self, model: Module, trained: list[Value], others: list[Value]) -> None:
        """The Values in `trained` and `others` count too, even if the model does not hold them."""
        held = places(model)
        self._holders = [(x, dict(parts_of(x.item))) for x in held if _has_parts(x)]
        self._trained = list(trained)
        self._values = [*others, *trained]
        self._values += [v for x in held if holds_only_parameters(x) for v in values_in(x.item)]
        self._held = read_data(self._values)
        self._mutable = [(x, fingerprint(x.item), self._copy(x.item)) for x in held if _is_data(x)]

    def has_changed(self) -> bool:
        is_moved = not np.array_equal(read_data(self._values), self._held)
        return is_moved or next(self._changes(), None) is not None

    def restore(self, trained: Array) -> None:
        """Put everything back, but with these numbers for the trained weights."""
        for holder, key, item in list(self._changes()):
            if item is not MISSING:
                put(holder, key, item)
            elif isinstance(holder.item, MutableMapping | MutableSequence):
                del holder.item[key]
            else:
                with suppress(AttributeError):  # It belongs to the class.
                    object.__delattr__(holder.item, key)
        write_data(self._values, self._held)
        write_data(self._trained, trained)

    def _changes(self) -> Iterator[tuple[Place, Any, object]]:
        """A holder, a key, and what belongs there.

        Data that was changed in place is replaced and not rewritten, as others may hold it too.
        """
        for holder, before in self._holders:
            now = parts_of(holder.item)
            yield from ((holder, key, MISSING) for key in [*now][::-1] if key not in before)
            yield from ((holder, k, x) for k, x in before.items() if now.get(k, MISSING) is not x)
        for place, mark, kept in self._mutable:
            if place.holder and fingerprint(place.item) != mark:
                yield place.holder, place.key, kept

    def _copy(self, item: object) -> object:
        try:
            return deepcopy(item, {id(x.item): x.item for x, _ in self._holders})
        except (TypeError, RecursionError):  # Such as a file, or an object that holds one
            return item


def _has_parts(place: Place) -> bool:
    return is_holder(place) or holds_only_parameters(place)


def _is_data(place: Place) -> bool:
    """Whether it is taken whole, and could change in place."""
    item = place.item
    if isinstance(item, str | int | float | None) or code_name(item) or is_left_alone(item):
        return False
    return not _has_parts(place)
