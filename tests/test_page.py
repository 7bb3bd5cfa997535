import shutil

import pytest
from support import AWKWARD_LABELS, hanako

from autograd import Value, draw, total

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=[(1366, 768), (375, 700)], ids=["laptop", "phone"])
def show(request, browser, tmp_path):
    page = browser.new_page(viewport=dict(zip(["width", "height"], request.param)))
    path, trouble = tmp_path / "page.html", []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))

    def open_page(picture):
        picture.save(path)
        page.goto(path.as_uri())
        return page

    yield open_page
    assert page.evaluate("document.documentElement.scrollWidth") <= request.param[0]
    assert trouble == []
    page.close()


@pytest.fixture
def page(show):
    loss, weights = hanako()
    return show(draw(loss, wrt=weights["w1"]))


def box(page, name):
    return page.get_by_role("button", name=name, exact=True)


def numbers(page, name):
    return [text.strip() for text in box(page, name).locator("a text").all_text_contents()]


def test_stepping_to_hanakos_gradient(page):
    assert numbers(page, "h1") == ["?", "?"]
    page.click("#next")
    assert numbers(page, "h1") == ["0.04743", "?"]
    assert "h1 = σ(1·(-2) + 1·(-1) + 0)" in page.inner_text("#step")
    x1 = []
    while "through h1" not in page.inner_text("#step"):
        assert page.is_enabled("#next")
        page.keyboard.press("ArrowRight")
        x1.append(numbers(page, "x1")[1])
    assert list(dict.fromkeys(x1)) == ["?", "0", "-0.01073", "-0.02147"]
    assert "∂L/∂w1 so far: 0 + (-0.2376) × (-0.09035) = 0.02147" in page.inner_text("#step")
    assert numbers(page, "w1") == ["1", "0.02147"]
    page.keyboard.press("ArrowLeft")
    assert numbers(page, "w1") == ["1", "0"]


def test_playing_runs_to_the_end(page):
    page.clock.install()
    page.click("#play")
    page.clock.run_for(60_000)
    assert page.is_disabled("#next") and page.inner_text("#play") == "Play"


def test_clicking_a_box(page):
    page.click("#zoom-fit")
    box(page, "x1").click()
    details = page.inner_text("#details")
    assert "from h2: (-0.2376) × 0.04518 = -0.01073" in details
    assert "L ← o1 ← h1 ← x1: (-0.9526) × 0.2494 × 0.04518 = -0.01073" in details
    box(page, "o1").click()
    assert "∂o1/∂h1 = 0.2494" in page.inner_text("#details")


def test_panning_and_zooming(page):
    before = box(page, "h1").bounding_box()
    page.mouse.move(100, 200)
    page.mouse.down()
    page.mouse.move(160, 200, steps=3)
    page.mouse.up()
    assert box(page, "h1").bounding_box()["x"] == pytest.approx(before["x"] + 60, abs=1)
    page.click("#zoom-in")
    assert box(page, "h1").bounding_box()["width"] > 1.3 * before["width"]


def test_labels_stay_text_inside_their_boxes(show):
    labels = [*AWKWARD_LABELS, "<img src=x onerror=alert(1)>", "とても長い日本語のラベルです"]
    page = show(draw(total(Value(1, label) for label in labels)))
    for label in labels:
        assert f"{label} = 1" in page.inner_text("#step")
        outline = box(page, label).locator("path").first.bounding_box()
        for text in box(page, label).locator("text").all():
            inside = text.bounding_box()
            assert outline["x"] <= inside["x"] <= outline["x"] + outline["width"] - inside["width"]
