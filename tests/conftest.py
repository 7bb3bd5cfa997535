import matplotlib
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from autograd.compilation.machine import Machine
from nn import prediction
from nn.training.compiled import CompiledEngine

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def no_eager_rescue(request, monkeypatch):
    """What comes out of compiled code as NaN is redone eagerly, which would hide a fault in it.

    So that fails any test that is not marked as being about it.
    """
    if request.node.get_closest_marker("rescued"):
        return

    def checked(run, has_failed):
        def wrapper(*arguments):
            result = run(*arguments)
            assert not has_failed(result), "compiled code gave NaN"
            return result

        return wrapper

    monkeypatch.setattr(Machine, "evaluate", checked(Machine.evaluate, lambda result: result[2]))
    columns = checked(prediction.evaluate_columns, lambda outputs: np.isnan(outputs).any())
    monkeypatch.setattr(prediction, "evaluate_columns", columns)
    monkeypatch.setattr(CompiledEngine, "_redo_eagerly", lambda *_: pytest.fail("a step gave NaN"))
