"""`Module`: anything that holds parameters."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from autograd import Value
from nn.inputs.columns import Names
from nn.inputs.ragged import apply_by_length, is_ragged
from nn.inputs.settings import Engine, check_engine
from nn.inputs.tables import Data, as_matrix, as_rows
from nn.parameters import weights
from nn.parameters.contents import (
    Part,
    Place,
    contents,
    find_parameters,
    holds_only_parameters,
    name_parameters,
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
        return name_parameters(self, self.parameters())

    def predict(self, X: Data, engine: Engine = "auto") -> np.ndarray:
        """The output for each row of X: shape (n,) if the model has one output, else (n, k)."""
        from nn.prediction import predict  # Imported late, because it loads the compiler.

        def predict_rows(rows: np.ndarray) -> np.ndarray:
            return predict(self, lambda: len(self.parameters()), rows, engine)

        check_engine(engine)
        names = self._input_names()
        X = as_rows(X, names, self._input_count())
        if is_ragged(X):
            return apply_by_length(predict_rows, X)
        return predict_rows(as_matrix(X, "X", names))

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
        """The names of the columns that the model takes, if those are known."""
        return self.input_names

    def _input_count(self) -> int | None:
        """How many inputs the model takes, if that is known."""
        return None

    def _remember_names(self, inputs: Names, outputs: Names) -> None:
        """Keep the names of a table's columns, even if the model is a frozen dataclass."""
        if inputs:
            object.__setattr__(self, "input_names", inputs)
        if outputs:
            object.__setattr__(self, "output_names", outputs)


class Switchable:
    """A module that acts only in training, such as `Dropout`."""

    is_on = False


def switchables(model: object) -> list[Switchable]:
    """The modules in a model that `train` and `eval` switch."""

    def is_last(place: Place) -> bool:  # Stopping at a list of weights saves looking at each.
        return isinstance(place.item, Switchable) or holds_only_parameters(place)

    places = walk(model, contents, is_last)
    return [place.item for place in places if isinstance(place.item, Switchable)]
