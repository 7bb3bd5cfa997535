"""`Module`: anything that holds parameters."""

from typing import Any

from autograd import Value
from nn.core.base import ModuleBase
from nn.core.contents import find_parameters


class Module(ModuleBase):  # The base class adds predict, and input_names for a table's columns.
    """For a model of your own, subclass this and write `__call__`, which is what model(x) runs."""

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, x)")

    def parameters(self) -> list[Value]:
        """The Values in its attributes: self.w + [self.b] for a neuron, and so on for its parts."""
        return find_parameters(self)

    def zero_grad(self) -> None:
        """Call this before each step of training, because backward() adds to .grad."""
        for parameter in self.parameters():
            parameter.grad = 0.0
