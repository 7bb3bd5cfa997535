"""The programs that `fit` and `predict` have traced, kept outside the model while it lives."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from weakref import ref

from autograd.compiler.compilation import Executable

programs: dict[Hashable, Executable] = {}
"""The latest programs of all models, by the keys that `key_for` gives."""


@dataclass(eq=False)
class Record:
    """What is known about one model."""

    model: ref[object]
    costs: dict[int, float] = field(default_factory=dict)
    """For each length of row, the seconds that one takes eagerly."""
    eager_rows: int = 0
    """How many rows it has predicted eagerly since it was last traced for that."""


_records: dict[int, Record] = {}


def record_of(model: object) -> Record:
    address = id(model)

    def forget(_: object) -> None:
        record = _records.pop(address, None)
        for key in list(programs):
            if isinstance(key, tuple) and key[0] is record:
                programs.pop(key, None)

    if address not in _records:
        _records[address] = Record(ref(model, forget))
    return _records[address]


def key_for(model: object, *purpose: object) -> Hashable:
    """The key to a program of this model. `purpose` is all else that its trace depends on."""
    return record_of(model), type(model), *purpose
