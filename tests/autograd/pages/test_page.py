"""The step-through page, used with a mouse and a keyboard."""

import math
import re

import pytest
from support import AWKWARD_LABELS, SCREENS, erf, hanako, lines_of, tab_stops, tab_to

import autograd as ag
import nn
from autograd import Value, draw, total

pytestmark = pytest.mark.browser


def hanako_page(**options):
    loss, weights = hanako()
    return draw(loss, wrt=weights["w1"], **options)


@pytest.fixture
def page(show):
    return show(hanako_page())


def box(page, name):
    return page.locator("svg").get_by_role("button", name=name, exact=True)


def numbers(page, name):
    return [text.strip() for text in box(page, name).locator("g text").all_text_contents()]


def step_to(page, title):
    while title not in page.inner_text("#step h2"):
        assert page.is_enabled("#next")
        page.keyboard.press("ArrowRight")


def find(page, name):
    page.fill("#find", name)
    page.keyboard.press("Enter")
    assert page.inner_text("#name") == name


def drag(page, name, dx):
    outline = box(page, name).bounding_box()
    x, y = outline["x"] + outline["width"] / 2, outline["y"] + outline["height"] / 2
    page.mouse.move(round(x), round(y))
    page.mouse.down()
    page.mouse.move(round(x) + dx, round(y), steps=2)
    page.mouse.up()


def test_stepping_to_hanakos_gradient(page):
    assert numbers(page, "h1") == ["?", "?"]
    page.click("#next")
    assert numbers(page, "h1") == ["0.04743", "?"]
    assert "= σ(1·(-2) + 1·(-1) + 0) = 0.04743" in lines_of(page, "#step")[0]
    x1 = []
    while "through h1" not in page.inner_text("#step"):
        page.keyboard.press("ArrowRight")
        x1.append(numbers(page, "x1")[1])
    assert list(dict.fromkeys(x1)) == ["?", "0", "-0.01073", "-0.02147"]
    assert lines_of(page, "#step")[1:3] == [
        "∂h1/∂w1 = h1·(1 − h1) × x1 = 0.04743·(1 − 0.04743) × (-2) = -0.09035",
        "∂L/∂w1 so far = 0 + (-0.2376) × (-0.09035) = 0.02147",
    ]
    assert numbers(page, "w1") == ["1", "0.02147"]
    page.keyboard.press("ArrowLeft")
    assert numbers(page, "w1") == ["1", "0"]


@pytest.mark.parametrize("selected", ["w1", "h1", "z_h1", "o1"])
def test_no_answer_shows_before_its_step(page, selected):
    firsts = {"0.04743": "compute h1", "0.5237": "compute o1", "-0.9526": "through L"}
    firsts |= {"0.2494": "through o1", "-0.09035": "through h2"}
    shown = "document.title + [...document.body.children].slice(0, 4).map(x => x.outerHTML)"
    find(page, selected)
    for number, title in firsts.items():
        step_to(page, title)
        page.keyboard.press("ArrowLeft")
        assert number not in page.evaluate(shown)
        assert page.inner_text("#goal") == "∂L/∂w1 = ?"
        page.keyboard.press("ArrowRight")
        assert number in page.evaluate(shown)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#goal") == "∂L/∂w1 = 0.02147"


def test_the_details_agree_with_the_step(page):
    box(page, "x1").click()
    assert lines_of(page, "#working") == ["∂L/∂x1 = ?"]
    step_to(page, "through h2")
    share = "from h2: (-0.2376) × 0.04518 = -0.01073"
    assert lines_of(page, "#working") == [share, "∂L/∂x1 so far = -0.01073"]
    page.keyboard.press("End")
    assert "∂L/∂x1 = -0.02147" in lines_of(page, "#working")
    page.keyboard.press("Escape")
    assert page.is_hidden("#details") and not page.locator(".selected").count()


def test_a_vanishing_gradient_gets_its_reason(show):
    loss, weights = hanako((-3.75, -6.5))
    page = show(draw(loss, wrt=weights["w1"]))
    step_to(page, "through h1")
    assert "a saturated sigmoid, whose slope at -10.25 is 3.536e-05" in page.inner_text("#step")


def test_samples_are_told_apart(show):
    w = Value(3, "w")
    loss = total(((w * x).named("p") - 1) ** 2 for x in (1, 2))
    page = show(draw(loss, wrt=w, samples=["Hanako", "Taro"]))
    step_to(page, "through p[Taro]")
    page.keyboard.press("End")
    box(page, "w").click()
    assert {"Hanako: 4", "Taro: 20"} <= set(lines_of(page, "#working"))


def test_typing_over_a_leaf_and_going_back(page):
    page.keyboard.press("End")
    for name, text in ("x1", "-3.75"), ("x2", "-6.5"):
        box(page, name).dblclick()
        page.keyboard.type(text + "\n")
    assert page.inner_text("#goal") == "∂L/∂w1 = 3.314e-05"
    assert numbers(page, "h1")[0] == "3.536e-05"
    assert " -0.0001326" in page.text_content("svg").replace("\xa0", " ")
    page.keyboard.type("x\n")
    assert page.get_attribute("#number", "aria-invalid") == "true"
    assert numbers(page, "x2")[0] == "-6.5"
    page.click("#reset")
    assert page.inner_text("#goal") == "∂L/∂w1 = 0.02147" and page.is_disabled("#reset")


def test_dragging_a_leaf_changes_it_and_a_slip_is_still_a_tap(page):
    drag(page, "w1", 50)
    assert numbers(page, "w1")[0] == "1.5"
    drag(page, "w2", 7)
    assert page.inner_text("#name") == "w2" and numbers(page, "w2")[0] == "1"


def test_one_step_of_descent(page):
    page.click("#descend")
    assert lines_of(page, "#updates")[0] == "w1 ← w1 − η·∂L/∂w1 = 1 − 0.1 × 0.02147 = 0.9979"
    assert lines_of(page, "#effect") == ["On the same graph, L goes from 0.2269 to 0.2211."]
    assert "slope 0.02147" in page.inner_text("#caption")
    assert page.evaluate("graph.values[graph.output]") == pytest.approx(0.221096646453)
    page.fill("#rate", "-1")
    page.click("#descend")
    assert (
        "“-1” cannot be read" in page.inner_text("#complaint")
        and numbers(page, "w1")[0] == "0.9979"
    )
    box(page, "w2").click()
    assert lines_of(page, "#updates")[0] == "w2 ← w2 − η·∂L/∂w2 = 1 − 0.1 × 0.01073 = 0.9989"
    assert "ring" in page.inner_text("#caption") and numbers(page, "w1")[0] == "0.9979"
    box(page, "x1").click()
    assert "ring" not in page.inner_text("#caption") and "0.2211" in page.inner_text("#effect")


@pytest.mark.parametrize("text, number", [("0,5", "0.5"), ("1/2", "0.5"), ("1e400", "1")])
def test_a_leaf_takes_only_a_whole_readable_number(page, text, number):
    box(page, "w1").dblclick()
    page.keyboard.type(text)
    assert numbers(page, "w1")[0] == "1"
    page.keyboard.press("Enter")
    assert numbers(page, "w1")[0] == number and page.is_visible("#complaint") == (number == "1")
    assert page.locator(".edited").count() == (number != "1")
    page.keyboard.press("Escape")
    assert page.evaluate("document.activeElement.ariaLabel") == "w1" and page.is_hidden(
        "#complaint"
    )


def test_a_longer_number_stretches_its_pill(show):
    page = show(draw(Value(2, "a") * Value(3, "b")))
    page.keyboard.press("End")
    box(page, "a").dblclick()
    page.keyboard.type("-1.234e-9\n")
    for edge in page.locator(".edge").all():
        pill, text = (edge.locator(x).last.bounding_box() for x in ("path", "text"))
        assert pill["x"] <= text["x"] + 1 <= pill["x"] + pill["width"] - text["width"] + 2


def test_the_largest_shares_are_the_listed_ones(show):
    w = Value(1, "w")
    loss = total((w * x).named("p") ** 2 for x in range(1, 21))
    page = show(draw(loss, wrt=w, max_boxes=9, samples=[f"s{x}" for x in range(1, 21)]))
    page.keyboard.press("End")
    find(page, "w")
    assert {"s20: 800", "all else: 408"} <= set(lines_of(page, "#working"))
    assert "s20: 800" in str(ag.explain(loss, w, samples=[f"s{x}" for x in range(1, 21)]))
    assert "largest of" in page.inner_text("#folding")
    page.click("#descend")
    assert "chosen for the original numbers" in page.inner_text("#folding")


def test_a_step_that_is_too_long_or_not_finite_is_said(show):
    x = Value(1, "x")
    page = show(draw(x**2))
    page.fill("#rate", "2")
    page.click("#descend")
    assert "the step was too long" in page.inner_text("#effect")
    page.fill("#rate", "1e308")
    page.click("#descend")
    assert "no weight was changed" in page.inner_text("#effect") and numbers(page, "x")[0] == "-3"


def test_the_sums_reach_the_gradient_when_a_probability_underflows(show):
    a, b = Value(1, "a"), Value(2, "b")
    page = show(draw(nn.cross_entropy([a, b], 0), wrt=a))
    box(page, "b").dblclick()
    page.keyboard.type("1000\n")
    page.click("#next")
    step_to(page, "lost is added to a")
    assert "∂L/∂a so far = 0 + (-1) = -1" in lines_of(page, "#step")
    assert "too close to 0" in page.inner_text("#step")


def test_steps_read_as_their_boxes_do(show):
    x, w = Value(0.125, "x"), Value(6.25, "w")
    page = show(draw((ag.where(x < w, x * w, x + w) + 1e4 - 10000.5) ** 2, view="ops"))
    page.keyboard.press("End")
    assert numbers(page, "v1")[0] == f"{0.125 * 6.25:.4g}" == "0.7812"
    page.keyboard.press("Home")
    for name, formula in (
        ("v3", "where(True, v1, v2)"),
        ("v4", "v3 + 1e+04"),
        ("v5", "v4 − 10000.5"),
    ):
        step_to(page, f"compute {name}")
        assert lines_of(page, "#step")[0].startswith(f"{name} = {formula} = ")


def test_a_nan_is_traced_as_it_comes_and_goes(show):
    x = Value(-1, "x")
    page = show(draw(ag.log(x).named("h") * 2))
    page.keyboard.press("End")
    assert "tangent" not in page.inner_text("#caption")
    assert "The NaN begins at h = log(x) = log(-1)" in page.inner_text("#step")
    box(page, "x").dblclick()
    page.keyboard.type("4\n")
    assert "NaN" not in page.inner_text("#step") + page.text_content("svg")
    assert numbers(page, "x") == ["4", "0.5"]


def test_folded_nodes_are_reached_by_name_and_by_links(show):
    model = nn.MLP(3, [12, 12, 1], "tanh", seed=0)
    loss = nn.mse(model([0.5, -1, 2]), 1)
    page = show(draw(loss, wrt=model.parameters()[0]))
    loss.backward()
    page.keyboard.press("End")
    find(page, "w20")
    assert f"∂L/∂w20 = {model.named_parameters()['w20'].grad:.4g}" in lines_of(page, "#working")
    for name in "z_h7", "h7", "z_h7", "x2":
        page.locator("#neighbours").get_by_role("button", name=name, exact=True).click()
        assert page.inner_text("#name") == name
    page.fill("#find", "nothing")
    assert "No node" in page.inner_text("#found")


def test_the_steps_of_a_folded_picture_add_up(show):
    model = nn.MLP(3, [8, 8, 8, 8, 1], "tanh", seed=0)
    page = show(draw(nn.mse(model([0.5, -1, 2]), 1), wrt=model.parameters()[0]))
    sums = {}
    while page.is_enabled("#next"):
        page.keyboard.press("ArrowRight")
        for line in lines_of(page, "#step"):
            sums |= {line.split()[0]: line.split()[-1]} if "so far" in line else {}
    assert set(sums) >= {"∂L/∂o1", "∂L/∂h1", "∂L/∂w1"}
    assert sums == {name: numbers(page, name.removeprefix("∂L/∂"))[1] for name in sums}


def test_a_python_only_primitive_steps_but_cannot_be_edited(show):
    x = Value(0.5, "x")
    page = show(draw(erf(x).named("h") * 2, wrt=x))
    page.keyboard.press("End")
    assert numbers(page, "x") == ["0.5", f"{4 / math.sqrt(math.pi) * math.exp(-0.25):.4g}"]
    box(page, "x").dblclick()
    assert page.is_hidden("#number") and page.is_hidden("#descend")
    assert "only Python can compute gauss_erf" in page.inner_text("#legend")


def test_the_right_classs_score_ends_in_p_minus_1(show):
    scores = [ag.Value(0, f"s{i}") for i in range(12)]
    page = show(ag.draw(nn.cross_entropy(scores, 3), max_boxes=60).page())
    page.keyboard.press("End")
    box(page, "s3").click()
    lines = lines_of(page, "#working")
    assert "∂L/∂s3 = p4 − 1 = -0.9167" in lines and any("of class 3" in line for line in lines)
    box(page, "s5").click()
    assert "saturated" not in page.inner_text("#working")
    page = show(ag.draw(nn.binary_cross_entropy(ag.Value(-8, "z").sigmoid().named("p"), 1)).page())
    page.keyboard.press("End")
    box(page, "z").click()
    assert "cancels the saturation: ∂L/∂z = p − 1 = -0.9997" in page.inner_text("#working")


def test_a_forward_page_shows_no_gradient(show):
    page = show(hanako_page(show="values"))
    page.keyboard.press("End")
    box(page, "h1").click()
    assert page.inner_text("#goal") == "L = 0.2269" and "∂" not in page.inner_text("body")


def test_keys_reach_every_control(page):
    page.keyboard.press("ArrowRight")
    boxes = [f"n{i}" for i in range(15)]
    controls = ["rate", "descend", "zoom-in", "zoom-out", "zoom-fit", "theme"]
    stops = tab_stops(page, 28)
    assert stops == [
        "first",
        "previous",
        "play",
        "next",
        "last",
        *boxes,
        *controls,
        "panel",
        "find",
    ]
    tab_to(page, "n0")
    page.keyboard.press("Enter")
    page.keyboard.type("2")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert numbers(page, "w1")[0] == "2.01" and page.inner_text("#counter").startswith("2 /")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.inner_text("#name") == "z_h1"
    for name in "close", "descend", "reset", "theme":
        tab_to(page, name)
        page.keyboard.press("Enter")
    assert page.is_hidden("#details") and numbers(page, "w1") == ["1", "0.02147"]
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"


def test_after_a_click_space_plays_and_the_browser_keeps_its_keys(page):
    page.click("#next")
    page.keyboard.press(" ")
    assert page.inner_text("#play") == "Pause"
    page.wait_for_selector("#counter:has-text('4 /')")
    page.keyboard.press(" ")
    assert page.inner_text("#play") == "Play"
    box(page, "h1").click()
    page.evaluate("""window.taken = []; addEventListener("keydown", (event) => {
        taken.push(event.defaultPrevented); event.preventDefault(); })""")
    for key in "F5", "Control+f", "Tab":
        page.keyboard.press(key)
    assert page.evaluate("taken") == [False] * 4


def test_panning_and_zooming(page):
    before = box(page, "h1").bounding_box()
    drag(page, "h1", 60)
    assert box(page, "h1").bounding_box()["x"] == pytest.approx(before["x"] + 60, abs=1)
    page.click("#zoom-in")
    assert box(page, "h1").bounding_box()["width"] > 1.3 * before["width"]


@pytest.mark.parametrize("size", SCREENS.values(), ids=SCREENS)
def test_it_opens_readable_and_on_a_projector_whole(show, size):
    page = show(hanako_page(), size)
    frame = page.locator("main").bounding_box()
    assert (
        frame["height"] > 200 and box(page, "w1").locator("text").last.bounding_box()["height"] > 9
    )
    for node in page.locator(".node").all() if size[0] > 800 else [box(page, "w1")]:
        own = node.bounding_box()
        for start, length in ("x", "width"), ("y", "height"):
            assert frame[start] - 1 <= own[start] <= frame[start] + frame[length] - own[length] + 1
    assert page.evaluate("document.documentElement.scrollHeight") <= size[1]


def test_labels_stay_text_inside_their_boxes(show):
    labels = [*AWKWARD_LABELS, "<img src=x onerror=alert(1)>", "とても長い日本語のラベルです", "$&"]
    page = show(draw(total(Value(1, label) for label in labels)))
    for label in labels:
        assert f"{label} = 1" in lines_of(page, "#step")[0]
        outline = box(page, label).locator("path").first.bounding_box()
        for text in box(page, label).locator("text").all():
            inside = text.bounding_box()
            assert outline["x"] <= inside["x"] <= outline["x"] + outline["width"] - inside["width"]
    page.click("#descend")
    assert not page.locator("img").count()


def test_every_step_is_in_japanese(show):
    page = show(hanako_page(language="ja"))
    box(page, "h1").click()
    for key in ["ArrowRight"] * 10:
        page.keyboard.press(key)
        assert not re.search("[A-Za-z]{3}", page.inner_text("body").replace("where", ""))


def test_it_works_inside_a_notebooks_frame(show):
    inner = hanako_page().page()
    hidden = f"<!DOCTYPE html><meta charset=utf-8><div hidden>{inner._repr_html_()}</div>"
    page = show(type(inner)(hidden))
    page.evaluate("document.querySelector('div').hidden = false")  # As on a busy machine
    frame = page.frame_locator("iframe")
    frame.locator("#next").click()
    assert 40 < frame.locator(".current").bounding_box()["width"] < 700
    assert page.is_hidden("p")
    frame.locator("#last").click()
    assert frame.locator("#goal").inner_text() == "∂L/∂w1 = 0.02147"
