import json
import math
import re
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.colors import to_hex
from support import close

import nn
from nn import plot
from nn.plot.canvas import JAPANESE_FONTS


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def layer(weights):
    model = nn.Layer(len(weights[0]), len(weights), "identity")
    model.load_state_dict({"weight": weights, "bias": [0] * len(weights)})
    return model


def test_history_draws_on_the_axes_it_is_given():
    ax = plt.subplots()[1]
    assert plot.history(nn.History([3, 2], [4, 5]), ax=ax) is ax
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 3], [2, 2]], [[1, 4], [2, 5]]]


@pytest.mark.parametrize(
    "weights, y, at",
    [([[1, 0]], [0, 1], 0.5), ([[1, 0]], [-1, 1], 0), ([[-1, 0], [1, 0]], [0, 1], 0)],
)
def test_the_boundary_is_where_the_class_changes(weights, y, at):
    ax = plot.decision_boundary(layer(weights), [[-1, -1], [2, 1]], y)
    assert ax.collections[1].get_paths()[0].vertices[:, 0] == pytest.approx(at, abs=1e-9)


def test_activations_come_with_their_derivatives():
    curve, slope = plot.activations("tanh").lines
    assert curve.get_ydata() == pytest.approx(np.tanh(curve.get_xdata()))
    assert slope.get_ydata() == close(np.cosh(curve.get_xdata()) ** -2)


def test_lines_are_as_thick_as_their_weights():
    positive, negative = plot.network(layer([[1, -2, 4]])).collections[:2]
    assert (list(positive.get_linewidths()), list(negative.get_linewidths())) == ([1, 4], [2])
    assert positive.get_linestyle()[0][1] is None is not negative.get_linestyle()[0][1]


def test_a_vanishing_weight_still_has_dashes_that_can_be_drawn():
    assert plot.network(layer([[1] * 9 + [-1e-200]])).collections[1].get_linewidths()[0] >= 0.05


def test_tiles_hold_the_weights():
    image = plot.weight_tiles(layer([[1, 2, 3, 4], [5, 6, 7, 8]]), (2, 2)).images[0].get_array()
    assert image.compressed().tolist() == [1, 2, 5, 6, 3, 4, 7, 8]
    with pytest.raises(ValueError, match="3×3"):
        plot.weight_tiles(layer([[1, 2]]), (3, 3))


def test_a_path_lies_on_its_curve():
    path = plot.paths(lambda x: x * x, {"down": [3, 2]}).lines[1]
    assert path.get_xydata().tolist() == [[3, 9], [2, 4]]


def test_gradient_sizes():
    (line,) = plot.gradient_sizes(layer([[1, 0]]), [[1, 2]], [0]).lines
    assert line.get_ydata() == close([math.sqrt((2**2 + 4**2) / 2)])


def test_without_matplotlib_it_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"hanagrad\[plot\]"):
        plot.activations()


@pytest.mark.parametrize("outputs, labels", [(2, [-1, 1, 1]), (3, [1, 2, 3])])
def test_labels_that_are_no_outputs_are_named(outputs, labels):
    with pytest.raises(ValueError, match=f"y holds {labels[0]}, "):
        plot.decision_boundary(nn.Layer(2, outputs), np.eye(3)[:, :2], labels)


def all_text(ax):
    ax.figure.canvas.draw()
    return [text.get_text() for text in [*ax.texts, *ax.get_legend().get_texts()]]


@pytest.mark.parametrize("label", [r"$\frac$", "_name"])
def test_users_text_stays_text(label):
    frame = pd.DataFrame([[0, 0], [1, 1]], columns=[label, "b"])
    model = nn.Sequential(nn.Standardize(frame), layer([[1, 1]]))
    for ax in [
        plot.history(nn.History([1]), ax=plot.history(nn.History([2]), label=label)),
        plot.paths(abs, {label: [1, 2]}),
        plot.gradient_sizes(model, frame, [1, 0], label=label),
        plot.decision_boundary(model, frame, [0, 1], class_names=[label, "other"]),
        plot.network(model),
    ]:
        assert label in all_text(ax)


@pytest.mark.filterwarnings("error:Glyph")
def test_japanese_is_drawn_with_an_installed_font():
    if not {font.name for font in font_manager.fontManager.ttflist} & set(JAPANESE_FONTS):
        pytest.skip("needs a Japanese font")
    ax = plot.decision_boundary(layer([[1, 0]]), np.eye(2), [1, 0], class_names={1: "女", 0: "男"})
    ax.set_title("体重と身長")
    assert all_text(ax) == ["男", "女"]


def test_the_classic_diagram_of_a_neuron():
    neuron = nn.Neuron(2, "sigmoid", weights=[0, 1], bias=4)
    texts = all_text(plot.network(neuron, sample=pd.Series({"kg": 2, "cm": 3})))
    assert {"w1 = 0", "w2 = 1", "b1 = 4", "kg\n2", "cm\n3", "o1\n0.999"} <= set(texts)


def test_figures_speak_japanese_and_colour_classes_as_the_page_does():
    model, points = nn.MLP(2, [3], seed=0), [[0, 0], [1, 1]]
    ax = nn.plot.decision_boundary(model, points, [0, 2], language="ja")
    assert [x.get_text() for x in ax.get_legend().get_texts()] == ["クラス 0", "クラス 2"]
    colors = [to_hex(x.get_facecolor()[0]) for x in ax.get_legend().legend_handles]
    page = nn.playground(model, points, [0, 2], loss=nn.cross_entropy).html
    assert colors == json.loads(re.search(r"colors: (.*?\])", page)[1])[:3:2]
    assert nn.plot.history(nn.History([1.0]), language="ja").get_xlabel() == "エポック"
