import copy
import json
import math
import random
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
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
    page.evaluate("n => { for (let i = 0; i < n; i++) run.advance() }", epochs - 1)
    page.click("#one-epoch")
    page.wait_for_selector(f"#history[aria-valuetext='{epochs}']")
    return page.evaluate("[...run.now.point.weights]")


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


def cells(page, selector):
    return [row.split("\t") for row in page.locator(f"{selector} tbody tr").all_inner_texts()]


def type_in(page, field, text):
    page.fill(field, text)
    page.keyboard.press("Enter")


@in_a_browser
@pytest.mark.parametrize("task", TASKS)
def test_the_gradients_shown_are_those_that_made_the_update(show, task):
    build, inputs, targets, loss = TASKS[task]
    model, seen = build(), {}

    class Watched(nn.SGD):
        def step(self):
            seen[self.steps] = [p.grad for p in self.params], weights_of(model)
            super().step()

    options = {"loss": loss, "batch_size": 12}
    page = show(
        nn.playground(model, inputs, targets, optimizer=nn.SGD(model.parameters(), 0.2), **options)
    )
    train(page, 9)
    type_in(page, "#rate", "5")  # It must not show in an epoch that is over.
    page.locator("#history").fill("7")
    options |= {"optimizer": Watched(model.parameters(), 0.2), "engine": "eager"}
    nn.fit(model, inputs, targets, epochs=7, seed=0, **options)
    assert page.is_visible("#table") == (task in ("table", "symbols")) != page.is_visible("#fit")
    mean = ag.mean(loss(model(list(x)), y) for x, y in zip(inputs, targets))
    assert page.inner_text("#status").split() == ["Epoch", "7", "Loss", f"{mean.data:.4g}"]
    for slot, name in enumerate(list(model.named_parameters())[:2]):
        page.select_option("#weight", label=name)
        rows = cells(page, "#updates")
        assert [row[2] for row in rows] == [f"{seen[t][0][slot] + 0:.4g}" for t in (18, 19, 20)]
        change = weights_of(model)[slot] - seen[18][1][slot]
        assert sum(float(row[3]) for row in rows) == pytest.approx(change, rel=0.01, abs=1e-5)
        for update in range(3):
            page.locator("#updates button").nth(update).click()
            assert "η = 0.2" in lines_of(page, "#rule")[0]
            *shares, (_, _, g) = cells(page, "#shares")
            assert g == rows[update][2]
            assert sum(float(x[2]) for x in shares) == pytest.approx(float(g), rel=0.01, abs=1e-4)
            sample, gradient, _ = shares[0]
            assert page.locator("#chain h3").first.inner_text() == (
                f"For the sample {sample}, before that update, ∂L/∂{name} = {gradient}"
            )
        assert "where" not in page.inner_text("#working").replace("a where", "")


def adam(w, g, exp_avg, exp_avg_sq, t, η, beta1, beta2, eps):
    mean = (beta1 * exp_avg + (1 - beta1) * g) / (1 - beta1**t)
    return w - η * mean / (
        math.sqrt((beta2 * exp_avg_sq + (1 - beta2) * g**2) / (1 - beta2**t)) + eps
    )


def adadelta(w, g, square_avg, acc_delta, η, rho, eps):
    return w - η * g * math.sqrt((acc_delta + eps) / (rho * square_avg + (1 - rho) * g**2 + eps))


TEXTBOOK = {
    "SGD + momentum": lambda w, g, momentum_buffer, η, momentum: (
        w - η * (momentum * momentum_buffer + g)
    ),
    "SGD": lambda w, g, η: w - η * g,
    "Momentum": lambda w, g, velocity, η, momentum: w + momentum * velocity - η * g,
    "Adagrad": lambda w, g, sum, η, eps: w - η * g / (math.sqrt(sum + g**2) + eps),
    "RMSProp": lambda w, g, square_avg, η, alpha, eps: (
        w - η * g / (math.sqrt(alpha * square_avg + (1 - alpha) * g**2) + eps)
    ),
    "Adadelta": adadelta,
    "Adam": adam,
    "AdamW": adam,
}


@in_a_browser
@pytest.mark.parametrize("decay", [0, 0.05])
def test_under_every_optimizer_the_text_works_out_to_the_weight(show, decay):
    def new():
        return nn.MLP(2, [3, 1], "tanh", "sigmoid", seed=0)

    model = new()
    page = show(nn.playground(model, X, INSIDE, optimizer=nn.SGD(model.parameters(), 1, 0.5)))
    assert page.locator("#optimizer option").all_inner_texts() == list(TEXTBOOK)
    for field, text in ("#rate", "0,07"), ("#batch", "8"), ("#decay", str(decay)):
        type_in(page, field, text)
    for name, rule in TEXTBOOK.items():
        page.click("#reset")
        page.select_option("#optimizer", label=name)
        found = train(page, 3)
        page.locator("#updates button").nth(2).click()
        listed, *_, last = lines = lines_of(page, "#rule")
        given = {key: float(x) for key, x in re.findall(r"(\w+) = ([^,]+)", listed)}
        before, after = (float(row[4]) for row in cells(page, "#updates")[1:3])
        assert (given.pop("weight_decay", 0), given["η"]) == (decay, 0.07)
        w = before * (1 - 0.07 * decay) if name == "AdamW" else before
        given["g"] += 0 if name == "AdamW" else decay * before
        assert rule(w, **given) - before == pytest.approx(after - before, rel=0.03)
        assert float(last.split("= ")[-1]) == pytest.approx(after, rel=1e-3)
        for line in lines[1:]:
            _, numbers, result = line.split("= ")
            python = numbers.translate(
                {ord("·"): "*", ord("−"): "-", ord("^"): "**", ord("²"): "**2"}
            )
            assert eval(python, {"sqrt": math.sqrt}) == pytest.approx(float(result), rel=2e-3)

        model, extra = new(), {"momentum": 0.5} if "+" in name else {}
        optimizer = getattr(nn, name.split()[0])(
            model.parameters(), 0.07, weight_decay=decay, **extra
        )
        nn.fit(model, X, INSIDE, optimizer=optimizer, batch_size=8, epochs=3, seed=0)
        assert found == near(weights_of(model))
    assert page.locator("#runs li").last.inner_text().startswith("— Adam, η\xa00.07, batch 8")


@in_a_browser
def test_it_opens_on_a_gradient_that_is_not_0_and_foretells_the_first_epoch(show):
    model = nn.MLP(2, [4, 1], "tanh", "sigmoid", seed=0)
    page = show(nn.playground(model, [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]))
    assert abs(float(page.locator("#chain h3").first.inner_text().split()[-1])) > 0.01
    type_in(page, "#rate", "0.5")
    foretold = page.inner_text("#working")
    page.click("#one-epoch")
    assert page.inner_text("#working") == foretold.replace("will go", "went") != foretold


@in_a_browser
def test_going_back_erases_nothing_until_a_setting_changes(show):
    page = show(people()[2])
    train(page, 6)
    page.locator("#history").fill("2")
    page.click("#one-epoch")
    assert page.evaluate("[run.now.epoch, run.moments.length]") == [3, 7]
    type_in(page, "#rate", "1/4")
    page.click("#one-epoch")
    assert page.evaluate("[run.now.epoch, run.moments.length]") == [4, 5]
    page.click("#reset")
    assert [x.replace("\xa0", " ") for x in page.locator("#runs li").all_inner_texts()] == [
        "— Adam, η 0.001, batch 4",
        "— Adam, η 0.001, batch 4 → η 0.25",
    ]


@in_a_browser
def test_a_number_is_applied_when_it_is_complete(show):
    page = show(people()[2])
    page.fill("#rate", "")
    page.keyboard.type("1e-2")
    assert page.evaluate("run.settings.rate") == 0.001
    page.click("#one-epoch")
    for field, text in ("#rate", "-1"), ("#rate", "1e400"), ("#batch", "2.5"), ("#decay", "1,250"):
        type_in(page, field, text)
        page.click("#one-epoch")
        assert f"“{text}” cannot be read" in page.inner_text("#complaint")
    assert page.evaluate("[run.now.epoch, run.settings.rate, run.settings.batchSize]") == [
        1,
        0.01,
        4,
    ]


@in_a_browser
def test_validation_and_classes_are_scored_as_fit_scores_them(show):
    table = np.random.default_rng(1).normal(size=(90, 3))
    kinds, names = table.argmax(axis=1), ["<b>ash", "birch", "cedar"]
    model, held = nn.MLP(3, [4, 3], seed=0), (table[70:], kinds[70:])
    options = {"loss": nn.cross_entropy, "validation": held}
    options["optimizer"] = nn.Adam(model.parameters(), 0.05)
    page = show(nn.playground(model, table[:70], kinds[:70], class_names=names, **options))
    train(page, 6)
    history = nn.fit(model, table[:70], kinds[:70], epochs=6, seed=0, metric=nn.accuracy, **options)
    assert page.inner_text("#validation") == (
        f"validation loss {history.validation_loss[-1]:.4g}, "
        f"{20 * history.validation_metric[-1]:.0f} of 20 right"
    )
    chances = softmax(model.predict(table), axis=1)
    wrong = np.flatnonzero(chances.argmax(axis=1) != kinds)
    rows = cells(page, "#table")
    assert ["✗" in row[2] for row in rows] == [i < len(wrong) for i in range(50)] and len(wrong)
    assert page.inner_text("#head").split()[-3:] == names and "50 of 90" in page.inner_text("#more")
    page.click("#more")
    own = next(row for row in cells(page, "#table") if row[0] == "val. 20")
    assert own[1] == names[kinds[-1]] and own[3:] == [f"{p:.1%}" for p in chances[-1]]
    page.select_option("#sample", label="val. 20")
    assert "moves no weight" in page.inner_text("#chain")


@in_a_browser
def test_a_logit_is_cut_at_0(show):
    model, y = nn.Neuron(2, "identity", weights=[0.1, 0]), X[:, 0] > 0
    page = show(
        nn.playground(model, X, y, loss=lambda z, t: nn.binary_cross_entropy(ag.sigmoid(z), t))
    )
    assert page.inner_text("#training").endswith("30 of 30 right")


def color_of(page, name, across, up):
    """Of a point in a neuron's tile."""
    return page.evaluate(
        """([name, across, up]) => {
            const unit = data.network.units.find((x) => data.names[x.node] === name);
            const { centre: [x, y], size } = picture().places.get(unit);
            const pen = new OffscreenCanvas(1, 1).getContext("2d");
            pen.drawImage(picture().pen.canvas, -x - across * size, up * size - y);
            const [red, , blue] = pen.getImageData(0, 0, 1, 1).data;
            return red > blue + 30 ? "orange" : blue > red + 30 ? "blue" : "plain";
        }""",
        [name, across, up],
    )


@in_a_browser
def test_a_tile_shows_what_its_neuron_has_learned(show):
    model = nn.MLP(2, [2, 1], seed=0)
    model.load_state_dict(model.state_dict() | {"layers.0.weight": [[1, 0], [0, -1]]})
    page = show(nn.playground(model, [[1, -1], [-1, 1]], [1, 0]))
    page.select_option("#sample", index=0)
    corners = [(0.35, -0.35), (-0.35, -0.35), (0.35, 0.3)]
    assert [color_of(page, "h1", *x) for x in corners] == ["blue", "plain", "blue"]
    assert [color_of(page, "h2", *x) for x in corners] == ["blue", "blue", "plain"]
    assert page.inner_text("#flat").endswith("for 1: none")
    page.select_option("#sample", index=1)
    assert page.inner_text("#flat").endswith("for 2: h1, h2")

    neuron = nn.Neuron(4, "identity", weights=[1, -1, 0, 0.9])
    page = show(nn.playground(neuron, np.eye(4), [1, 2, 3, 4], image_shape=(2, 2)))
    pixels = [(-0.25, 0.25), (0.25, 0.25), (-0.25, -0.25), (0.25, -0.25)]
    assert [color_of(page, "o1", *x) for x in pixels] == ["blue", "orange", "plain", "blue"]


@in_a_browser
def test_an_index_is_wired_to_its_embedding(show):
    page = show(nn.playground(symbol_model(), [[2, 0]], [1]))
    wires = "picture().lines.filter(x => 'input' in x.ends[0]).map(x => data.names[x.weight])"
    assert page.evaluate(wires) == ["e2_1", "e2_2", "e0_1", "e0_2"]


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
    controls = ["play", "one-epoch", "reset", "speed", "optimizer", "rate", "batch", "decay"]
    controls += ["download", "theme", "history", "why", "weight", "sample"]
    assert tab_stops(page, len(controls)) == controls
    tab_to(page, "why")
    page.keyboard.press("PageDown")
    page.wait_for_function("() => document.getElementById('why').scrollTop > 0")
    for name in "sample", "weight":
        tab_to(page, name)
        page.keyboard.press("Home")
        page.keyboard.press("ArrowDown")
    assert "Taro, before that update, ∂L/∂w2" in page.inner_text("#working")
    tab_to(page, "rate")
    page.keyboard.type("0.5")
    tab_to(page, "one-epoch")
    for _ in range(3):
        page.keyboard.press("Enter")
    tab_to(page, "history")
    page.keyboard.press("ArrowLeft")
    assert page.evaluate("[run.settings.rate, run.now.epoch]") == [0.5, 2]
    page.keyboard.press(" ")
    page.wait_for_function("() => run.now.epoch > 5")
    page.keyboard.press(" ")
    assert page.inner_text("#play") == "Play"
    tab_to(page, "reset")
    page.keyboard.press("Enter")
    assert page.evaluate("run.moments.map(x => x.epoch)") == [0]


@in_a_browser
def test_clicking_a_point_and_a_line(show):
    page = show(people(samples=AWKWARD_LABELS[5:9])[2])
    size = page.locator("#fit").bounding_box()
    page.click("#fit", position={"x": size["width"] - 20, "y": 30})  # The tallest and heaviest
    size = page.locator("#network").bounding_box()
    page.click("#network", position={"x": size["width"] * 0.7, "y": size["height"] * 0.65})
    assert "</script>, before that update, ∂L/∂w6" in page.inner_text("#working")


@in_a_browser
def test_divergence_is_said_and_can_be_undone(show):
    model = nn.MLP(2, [1], seed=0)
    page = show(nn.playground(model, X, X[:, 0], optimizer=nn.SGD(model.parameters(), 1e9)))
    page.click("#one-epoch")
    assert "The loss has grown" in page.inner_text("#trouble")
    page.click("#play")
    page.wait_for_selector("#trouble:has-text('Training diverged')")
    assert page.inner_text("#play") == "Play"
    assert all(map(math.isfinite, page.evaluate("[...run.now.point.weights]")))
    type_in(page, "#rate", "0.1")
    page.click("#reset")
    train(page, 100)
    assert page.is_hidden("#trouble") and page.evaluate("run.now.scores[0].loss") < 1e-3


@in_a_browser
def test_a_long_history_is_thinned(show):
    page = show(nn.playground(nn.MLP(1, [1], seed=0), [1], [1]))
    train(page, 60_000)
    epochs = page.evaluate("run.moments.map(x => x.epoch)")
    assert epochs == sorted(set(epochs)) and epochs[0] == 0 and len(epochs) < 45_000


@in_a_browser
@pytest.mark.parametrize("size", SCREENS.values(), ids=SCREENS)
def test_it_fits_the_screen(show, size):
    page = show(people(language="ja")[2], size)
    boxes = "[...document.querySelectorAll('section, nav')].map(x => x.offsetTop + x.offsetHeight)"
    before = page.evaluate(boxes)
    train(page, 1000)
    assert page.evaluate(boxes) == before
    for name in "#fit", "#network":
        own = page.locator(name).bounding_box()
        assert own["height"] > 150 and own["width"] > 280 and own["x"] + own["width"] <= size[0]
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
        (nn.MLP(2, [3]), {"loss": nn.cross_entropy, "class_names": "abc"}, ValueError, "3 classes"),
        (nn.MLP(2, [1]), {"class_names": ["a", "b"]}, ValueError, "needs classes in y"),
        (nn.MLP(2, [1]), {"image_shape": (2, 2)}, ValueError, "of 2 inputs"),
        (
            nn.MLP(2, [3]),
            {"loss": nn.cross_entropy, "validation": (X[:2], [0, 7])},
            ValueError,
            "row 1 of the validation y",
        ),
        (nn.MLP(2, [1]), {"language": "fr"}, ValueError, "language"),
    ],
)
@pytest.mark.rescued
def test_refusals_say_why(model, options, error, message):
    with pytest.raises(error, match=message):
        nn.playground(model, X, SECTOR, **options)


@in_a_browser
def test_a_swipe_over_the_table_keeps_the_sample(show):
    page = show(nn.playground(nn.MLP(3, [1], seed=0), X[:, [0, 1, 1]], X[:, 0]), SCREENS["phone"])
    page.select_option("#sample", index=0)
    own = page.locator("#rows tr").nth(5).bounding_box()
    for distance, sample in (40, "0"), (0, "5"):
        page.mouse.move(round(own["x"]) + 50, round(own["y"]) + 5)
        page.mouse.down()
        page.mouse.move(round(own["x"]) + 50, round(own["y"]) + 5 - distance)
        page.mouse.up()
        assert page.input_value("#sample") == sample
