"""`Module`: anything that holds parameters."""

from typing import Any

from autograd import Value
from nn.core.base import Conveniences
from nn.core.contents import find_parameters


class Module(Conveniences):  # That adds predict, named_parameters, state_dict, train and eval.
    """For a model of your own, subclass this and write `__call__`."""

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x)")

    def parameters(self) -> list[Value]:
        """The weights and biases: each leaf Value in its attributes, and in those of its parts."""
        return find_parameters(self)

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0
