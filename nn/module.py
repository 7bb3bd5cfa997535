"""`Module`: anything that holds parameters."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from autograd import Value
from nn.inputs.columns import Names
from nn.inputs.ragged import is_ragged, listed, padded
from nn.inputs.settings import Engine, check_engine
from nn.inputs.tables import Data, as_matrix, is_a_row
from nn.parameters import weights
from nn.parameters.contents import (
    Part,
    contents,
    find_parameters,
    holds_only_parameters,
    values_in,
    walk,
)


class Module(Part):
    """For a model of your own, subclass this and write `__call__`, which is what model(x) runs."""

    input_names: Names = None
    """The columns of the table that it was fitted on. Later tables are matched to them by name."""
    output_names: Names = None

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x)")

    def parameters(self) -> list[Value]:
        """The Values in its attributes: self.w + [self.b] for a neuron, and so on for its parts."""
        return find_parameters(self)

    def zero_grad(self) -> None:
        """Call this before each step of training, because backward() adds to .grad."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    # ---- The rest can be skipped at first.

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

    def predict(self, X: Data, engine: Engine = "auto") -> np.ndarray:
        """The output for each row of X: shape (n,) if the model has one output, else (n, k)."""
        from nn.prediction import predict  # Only now, because it loads the compiler

        check_engine(engine)
        if is_a_row(X, self._input_names(), self._input_count()):
            X = X.to_frame().T  # type: ignore[attr-defined]
        if not is_ragged(X := listed(X)):
            rows = as_matrix(X, "X", self._input_names())
            return predict(self, lambda: len(self.parameters()), rows, engine)
        rows, lengths = padded(X, "X")
        order = np.argsort(lengths, kind="stable")
        parts = [
            predict(self, lambda: len(self.parameters()), rows[lengths == n, :n], engine)
            for n in np.unique(lengths)
        ]
        if len({part.shape[1:] for part in parts}) > 1:
            raise ValueError(
                "the model gives more outputs for some rows than for others, which make no array: "
                "call predict on the rows of each length"
            )
        return np.concatenate(parts)[np.argsort(order)]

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
        return weights.state_dict(self)

    def load_state_dict(self, state: Mapping[str, ArrayLike]) -> None:
        """Take all the numbers of `state`, or raise and take none."""
        weights.fill(weights.slots(self), state)

    def _input_names(self) -> Names:
        return self.input_names

    def _input_count(self) -> int | None:
        """How many inputs it takes, if that is known."""
        return None

    def _remember_names(self, inputs: Names, outputs: Names) -> None:
        for attribute, names in ("input_names", inputs), ("output_names", outputs):
            if names:
                object.__setattr__(self, attribute, names)


class Switchable:
    """A module that acts only in training."""

    is_on = False


def switchables(model: object) -> list[Switchable]:
    ends = walk(
        model, contents, lambda x: isinstance(x.item, Switchable) or holds_only_parameters(x)
    )
    return [place.item for place in ends if isinstance(place.item, Switchable)]
