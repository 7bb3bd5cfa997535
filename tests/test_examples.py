"""Run each example, and hold its results against the course's reference values."""

import re
import runpy
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats
from support import ROOT, central_differences, close

import nn

pytestmark = pytest.mark.filterwarnings("error:Glyph")


@pytest.fixture
def example(request, tmp_path, monkeypatch):
    """The variables of the example that the test is named after."""
    name = request.node.name.removeprefix("test_")
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setattr(sys, "argv", [name, "--out", str(tmp_path / "new")])
    script = str(ROOT / "examples" / f"{name}.py")  # Hypothesis needs a module's file to be text.
    yield SimpleNamespace(**runpy.run_path(script, run_name="__main__"))
    assert list((tmp_path / "new").glob(f"{name}[._]*"))
    plt.close("all")


def test_every_example_has_a_test():
    names = {path.stem for path in (ROOT / "examples").glob("*.py")} - {"common"}
    assert {f"test_{name}" for name in names} <= globals().keys()


def test_hanako(example):
    assert example.gradients == close([0.0214695352658, 3.31441411995e-5])
    assert example.estimates == close(example.gradients, 1e-5)
    assert (example.akira, example.yuki) == pytest.approx((0.96, 0.04), abs=0.02)
    assert len(list(example.out.iterdir())) == 5


def test_neuron(example):
    assert (example.output.data, example.o1.data) == close(
        (0.9990889488055994, 0.7216325609518421), 1e-15
    )
    assert (example.h1.data, example.error) == close((0.952574126822, 0.5))


def test_worksheet(example):
    o = 1 / (1 + np.exp(-0.1))
    error = 2 * o * o * (1 - o)
    assert example.key.gradients == close({"w1": -0.5 * error, "w2": -2 * error, "b1": error})
    assert f"{error:.4g}" not in (example.out / "worksheet.svg").read_text("utf-8")
    assert f"{error:.4g}" in (example.out / "Taro_key.tex").read_text("utf-8")
    assert example.marks.slips == {"∂o1/∂z_o1": "missing"} and example.marks.score == close(8 / 9)


def test_perceptron(example):
    assert example.weighted_sum == close(6.6)
    assert (example.fired, example.at_equality, example.explanation.gradient) == (1, 1, 0)


def test_activations(example):
    assert example.two_classes == close(0.731058578630)


def test_plus_minus(example):
    assert example.after[0] > example.before[0] and example.accuracy > 0.97
    assert example.scores.pop("+") > 0.9 and max(example.scores.values()) < 0.1
    tiles = example.model.state_dict()["layers.0.weight"] > 0
    assert all(column.tolist() in tiles.tolist() for column in example.columns)
    likeness = np.corrcoef(example.model.state_dict()["layers.0.weight"])
    assert np.median(np.abs(likeness)) < 0.7


def test_least_squares(example):
    assert [example.a.data, example.b.data] == close(np.polyfit(example.x, example.y, 1), 1e-6)


def test_learning_rate(example):
    ends = [path[-1] for path in example.paths.values()]
    assert ends == pytest.approx([1.191, 1.1309, -1.3008, -1.3008], abs=5e-4)
    assert "infinite" in example.divergence


def test_batches(example):
    full, mini, single = example.final_loss.values()
    assert full > mini > single


def test_optimizers(example):
    assert len(example.final_loss) == 6 and max(example.final_loss.values()) < 0.01


def test_overfitting(example):
    plain, stopped, penalised = example.histories.values()
    best = np.argmin(plain.validation_loss)
    assert plain.validation_loss[-1] > 1.4 * plain.validation_loss[best]
    assert plain.loss[-1] < plain.loss[best] / 3
    assert stopped.best_epoch == best and len(stopped.loss) < len(plain.loss)
    assert penalised.validation_loss[-1] < 0.75 * plain.validation_loss[-1]


def test_digits(example):
    assert example.accuracy >= 0.965
    sigmoid, relu = (line.get_ydata() for line in example.right.lines)
    assert sigmoid[0] < sigmoid[-1] / 1000 and relu[0] > relu[-1] / 10


def test_with_scipy(example):
    assert example.lowest.x == pytest.approx([1, 1], abs=1e-5)
    assert example.curve.x == pytest.approx([2, 0.5, 3], abs=0.06)


def test_likelihood(example):
    def by_scipy(p):
        return -stats.t.logpdf(example.y, p[3], p[0] + p[1] * example.x, p[2]).sum()

    def slopes(p):
        return np.array(central_differences(by_scipy, p, 1e-4))

    assert slopes(example.best.x) == pytest.approx([0] * 4, abs=1e-3)
    curvature = central_differences(slopes, example.best.x, 1e-4)
    assert example.errors == pytest.approx(np.sqrt(np.diag(np.linalg.inv(curvature))), rel=1e-4)
    assert (abs(example.best.x - [*example.truth.values()]) < 3 * example.errors).all()


def test_gpt(example):
    # The words' own entropy: the first syllable, two more on average, and the choice of length
    least = (np.log(2) + 3 * (np.log(7) + np.log(2 * 3) / 2) + np.log(3)) / 7
    assert example.history.engine == "compiled" and example.history.loss[-1] < 1.03 * least
    valid = r"([kstnhmr][ei]){2,4}|([kstnhmr][aou]){2,4}"
    assert sum(bool(re.fullmatch(valid, word)) for word in example.words) >= 11


def test_live(example):
    def trained(name, epochs):
        model, X, y, options = example.lessons[name]
        options = {k: x for k, x in options.items() if k not in ("class_names", "image_shape")}
        return nn.fit(model, X, y, epochs=epochs, seed=0, **options)

    assert trained("round_region", 80).loss[-1] < 0.1 > trained("convolution", 150).loss[-1]
    held = trained("overfitting", 2000).validation_loss
    assert held[-1] > 1.5 * min(held)
    # Each step takes the slope's error times 1 − 2·η·mean(x²), which is −1.0625.
    losses = trained("valley", 40).loss
    assert losses[-1] / losses[-2] == pytest.approx(1.0625**2, rel=1e-3)


def test_kalman(example):
    slopes = central_differences(lambda p: example.loss(np.array(p)), example.best.x)
    assert slopes == pytest.approx([0] * 3, abs=0.05)
    assert (abs(example.best.x - [*example.truth.values()]) < 3 * example.errors).all()
    assert (example.errors < 0.2 * example.best.x).all()
