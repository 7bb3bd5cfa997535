"""What `patience` notices and puts back."""

from collections import UserDict, deque
from dataclasses import dataclass

import numpy as np
import pytest

import nn
from autograd import Value
from nn.state.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Slotted:
    size: float


def build():
    class Base(nn.Module):
        gain, rate, act = 1.0, 0.5, None

    class Net(Base):
        rate = property(lambda self: [self.gain])

        def act(self, z):
            return z

    model = Net()
    model.w, model.slotted = [Value(1), Value(2)], Slotted(3.0)
    model.pair, model.table = (abs, np.zeros(2)), UserDict(f=abs, n=1)
    model.recent, model.cells = deque([abs], 2), np.array([abs, [1, 2]], object)
    return model


def seen(model):
    return repr([model.gain, sorted(vars(model).keys() - {"gain"}), *map(vars(model).get, NAMES)])


NAMES = "w", "slotted", "pair", "table", "recent", "cells"


@pytest.mark.parametrize(
    "change",
    [
        lambda m: setattr(m, "gain", 2.0),
        lambda m: setattr(type(m), "gain", 2.0),
        lambda m: (setattr(type(m), "gain", 2.0), setattr(m, "gain", 3.0)),
        lambda m: setattr(m, "late", 1),
        lambda m: delattr(m, "table"),
        lambda m: object.__setattr__(m.slotted, "size", 4.0),
        lambda m: m.w.pop(),
        lambda m: setattr(m.w[0], "data", 7),
        lambda m: m.pair[1].fill(1),
        lambda m: m.table.update(n=2, more=3),
        lambda m: m.recent.extend([1, 2]),
        lambda m: m.cells.fill(0),
        lambda m: m.cells[1].append(3),
    ],
)
def test_a_change_is_noticed_and_put_back(change):
    model = build()
    before, snapshot = seen(model), Snapshot(model, [], [])
    assert not snapshot.has_changed()
    change(model)
    assert snapshot.has_changed()
    snapshot.restore(np.zeros(0))
    assert seen(model) == before
