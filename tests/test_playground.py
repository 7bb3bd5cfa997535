import copy
import json
import math
import random

import numpy as np
import pandas as pd
import pytest
from support import AWKWARD_LABELS, PEOPLE, SCREENS, erf, lines_of, tab_stops, tab_to, weights_of

import autograd as ag
import nn
from autograd import TraceError, Value
from nn.live.playground import LIMITS

in_a_browser = pytest.mark.browser
X = np.random.default_rng(0).uniform(-1, 1, (30, 2))
INSIDE, SECTOR = (np.hypot(*X.T) < 0.8) * 1, np.digitize(np.arctan2(*X.T), [-1, 1])


class Wave(nn.Module):
    def __init__(self):
        self.size, self.shift, self.unused = Value(0.5), Value(0.2), Value(1.0)
        self.inner = nn.Layer(1, 2, "tanh", seed=0)

    def __call__(self, x):
        bump = ag.where(x[0] > self.shift, self.size * ag.sin(x[0] - self.shift), 0)
        return bump + ag.total(self.inner(x))


class Signed(nn.Optimizer):
    state_names = ("last",)

    def rule(self, w, g, t, lr, last):
        return w - lr * ag.tanh(g + 0.5 * last) / np.sqrt(t), g


def train(page, epochs):
    page.evaluate("n => { for (let i = 0; i < n; i++) training.advance() }", epochs - 1)
    page.click("#one-epoch")
    page.wait_for_selector(f"#status:has-text('Epoch {epochs:,} ')")
    return page.evaluate("[...training.now.weights]")


def near(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-11)


@in_a_browser
@pytest.mark.parametrize(
    "kind", [nn.SGD, nn.Momentum, nn.Adagrad, nn.RMSProp, nn.Adadelta, nn.Adam, Signed]
)
def test_100_steps_equal_fits(show, kind):
    model = nn.MLP(2, [4, 1], "tanh", "sigmoid", seed=0)
    optimizer = kind(model.parameters(), lr=0.02, weight_decay=0.01)
    options = {"loss": nn.binary_cross_entropy, "optimizer": optimizer, "batch_size": 8}
    nn.fit(model, X, INSIDE, epochs=2, engine="eager", **options)  # The page carries on from here.
    found = train(show(nn.playground(model, X, INSIDE, **options)), 25)
    nn.fit(model, X, INSIDE, epochs=25, seed=0, engine="eager", **options)
    assert optimizer.steps == 108 and found == near(weights_of(model))


def symbol_model():
    layers = nn.Layer(4, 5, "tanh", seed=0), nn.Dropout(0.3), nn.MLP(5, [1], seed=0)
    return nn.Sequential(nn.Embedding(3, 2, seed=0), *layers)


TASKS = {
    "scores": (lambda: nn.MLP(2, [4, 3], seed=0), X, SECTOR, nn.cross_entropy),
    "one-hot": (
        lambda: nn.MLP(2, [3], output="softmax", seed=0),
        X,
        np.eye(3)[SECTOR],
        nn.cross_entropy,
    ),
    "symbols": (symbol_model, (X > 0) * [1, 2], X[:, 0], nn.mse),
    "curve": (Wave, X[:, :1], np.sin(3 * X[:, 0]), nn.mse),
    "table": (lambda: nn.MLP(3, [2], seed=0), X[:, [0, 1, 1]] ** [1, 1, 2], X, nn.mse),
}


@in_a_browser
@pytest.mark.parametrize("task", TASKS)
def test_a_gradient_is_explained_as_of_its_moment(show, task):
    build, inputs, targets, loss = TASKS[task]
    model = build()
    options = {"loss": loss, "optimizer": nn.Adam(model.parameters(), 0.05, weight_decay=0.1)}
    page = show(nn.playground(model, inputs, targets, **options))
    train(page, 12)
    page.locator("#history").fill("7")
    nn.fit(model, inputs, targets, epochs=7, seed=0, engine="eager", **options)
    assert page.is_visible("#table") == (task == "table") != page.is_visible("#fit")
    for name, weight in list(model.named_parameters().items())[:2]:
        page.select_option("#weight", label=name)
        losses = [loss(model(list(x)), y) for x, y in zip(inputs, targets)]
        gradients = [ag.gradients(y, [weight])[0] for y in losses]
        for row in 0, 3, 4:
            page.select_option("#sample", index=row)
            heading = page.locator("#working h3").first.inner_text()
            assert heading == f"For the sample {row + 1}, ∂L/∂{name} = {gradients[row] + 0:.4g}"
        assert lines_of(page, "#working")[1].endswith(f"is {np.mean(gradients):.4g}.")
        assert "where" not in page.inner_text("#working").replace("a where", "")
    assert page.inner_text("#status").split() == [
        "Epoch",
        "7",
        "Loss",
        f"{ag.mean(losses).data:.4g}",
    ]
    for row in page.locator("#rows tr").all()[:1]:
        assert ", ".join(f"{x:.4g}" for x in model.predict(inputs)[0]) in row.inner_text()


def people(**options):
    table = pd.DataFrame(PEOPLE, columns=["kg", "cm"])
    model = nn.Sequential(nn.Standardize(table), nn.MLP(2, [2, 1], "sigmoid", "sigmoid", seed=1))
    return model, table, nn.playground(model, table, [1, 0, 0, 1], **options)


def downloaded(page, path):
    """What the button hands to the browser to save."""
    page.evaluate("""() => {
        URL.createObjectURL = (file) => { window.file = file; return "#" };
        HTMLAnchorElement.prototype.click = () => {};
    }""")
    page.click("#download")
    path.write_text(page.evaluate("file.text()"), "utf-8")
    return path


@in_a_browser
def test_the_download_opens_in_python(show, browser, tmp_path):
    model, table, playground = people()
    page = show(playground)
    train(page, 5)
    if browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            page.click("#download")
        assert nn.load(download.value.path()).input_names == ["kg", "cm"]
    loaded = nn.load(downloaded(page, tmp_path / "model.json"))
    nn.fit(model, table, [1, 0, 0, 1], epochs=5, seed=0)
    assert loaded.predict(table[["cm", "kg"]]) == near(model.predict(table))

    page = show(nn.playground(Wave(), X[:, :1], X[:, 1]))
    weights = train(page, 3)
    assert weights_of(nn.load(downloaded(page, tmp_path / "own.json"), into=Wave())) == weights


@in_a_browser
def test_keys_reach_every_control(show):
    page = show(people(samples=["Hanako", "Taro", "Yuta", "Akemi"])[2])
    controls = ["play", "one-epoch", "reset", "rate", "speed", "download", "theme", "history"]
    assert tab_stops(page, 10) == [*controls, "weight", "sample"]
    for name in "sample", "weight":
        tab_to(page, name)
        page.keyboard.press("ArrowDown")
    assert "For the sample Taro, ∂L/∂w2" in page.inner_text("#working")
    tab_to(page, "rate")
    page.keyboard.type("0.5")
    tab_to(page, "one-epoch")
    for _ in range(3):
        page.keyboard.press("Enter")
    tab_to(page, "history")
    page.keyboard.press("ArrowLeft")
    assert page.evaluate("[training.rate, training.now.epoch]") == [0.5, 2]
    page.keyboard.press(" ")
    page.wait_for_function("() => training.now.epoch > 5")
    page.keyboard.press(" ")
    assert page.inner_text("#play") == "Play"
    tab_to(page, "reset")
    page.keyboard.press("Enter")
    assert page.evaluate("training.moments.map(x => x.epoch)") == [0]


@in_a_browser
def test_clicking_a_point_and_a_line(show):
    page = show(people(samples=AWKWARD_LABELS[5:9])[2])
    size = page.locator("#fit").bounding_box()
    page.click("#fit", position={"x": size["width"] - 20, "y": 30})  # The tallest and heaviest
    size = page.locator("#network").bounding_box()
    page.click("#network", position={"x": size["width"] * 0.7, "y": size["height"] * 0.65})
    assert "For the sample </script>, ∂L/∂w6" in page.inner_text("#working")


@in_a_browser
def test_divergence_is_said_and_can_be_undone(show):
    model = nn.MLP(2, [1], seed=0)
    page = show(nn.playground(model, X, X[:, 0], optimizer=nn.SGD(model.parameters(), 1e9)))
    page.click("#one-epoch")
    assert "The loss has grown" in page.inner_text("#trouble")
    page.click("#play")
    page.wait_for_selector("#trouble:has-text('Training diverged')")
    assert page.inner_text("#play") == "Play"
    assert all(map(math.isfinite, page.evaluate("[...training.now.weights]")))
    page.fill("#rate", "0.1")
    page.click("#reset")
    train(page, 100)
    assert page.is_hidden("#trouble") and page.evaluate("training.now.loss") < 1e-3


@in_a_browser
def test_a_long_history_is_thinned(show):
    page = show(nn.playground(nn.MLP(1, [1], seed=0), [1], [1]))
    train(page, 60_000)
    epochs = page.evaluate("training.moments.map(x => x.epoch)")
    assert epochs == sorted(set(epochs)) and epochs[0] == 0 and len(epochs) < 45_000


@in_a_browser
@pytest.mark.parametrize("size", SCREENS.values(), ids=SCREENS)
def test_it_fits_the_screen(show, size):
    page = show(people(language="ja")[2], size)
    for canvas in page.locator("canvas").all():
        own = canvas.bounding_box()
        assert own["height"] > 120 and own["width"] > 300 and own["x"] + own["width"] <= size[0]
    assert size[0] < 800 or page.evaluate("document.documentElement.scrollHeight") <= size[1]


def test_making_one_changes_nothing_and_gives_the_same_bytes():
    model, table, page = people()
    before = copy.deepcopy(model.state_dict())
    optimizer = nn.Adam(model.parameters())
    assert nn.playground(model, table, [1, 0, 0, 1], optimizer=optimizer).html == page.html
    assert json.dumps(model.state_dict(), default=list) == json.dumps(before, default=list)
    assert optimizer.steps == 0 and model.input_names is None
    assert page._repr_html_().startswith("<iframe srcdoc=")


def module(call):
    return type("Own", (nn.Module,), {"w": Value(1), "__call__": call})()


@pytest.mark.parametrize(
    "model, options, error, message",
    [
        (module(lambda self, x: self.w if x[0] > 0 else -self.w), {}, TraceError, "branches on"),
        (module(lambda self, x: self.w * random.random()), {}, TraceError, "random"),
        (module(lambda self, x: erf(self.w)), {}, TraceError, "gauss_erf, which needs Python"),
        (module(lambda self, x: x[0] + 1), {}, ValueError, "no parameter can get a gradient"),
        (module(lambda self, x: ag.log(-self.w)), {}, ag.NonFiniteError, r"log\(-1\)"),
        (nn.MLP(2, [150, 150, 1]), {}, ValueError, f"limit is {LIMITS['parameters']:,}"),
        (nn.MLP(2, [2]), {"loss": nn.cross_entropy}, ValueError, "class index"),
        (
            module(lambda self, x: self.w * x[0]),
            {"loss": lambda p, t: nn.binary_cross_entropy(p, 1)},
            ValueError,
            'output="sigmoid".*row 1 ',
        ),
        (nn.MLP(2, [1]), {"samples": ["one"]}, ValueError, "each of the 30 rows"),
        (nn.MLP(2, [1]), {"language": "fr"}, ValueError, "language"),
    ],
)
@pytest.mark.rescued
def test_refusals_say_why(model, options, error, message):
    with pytest.raises(error, match=message):
        nn.playground(model, X, SECTOR, **options)
