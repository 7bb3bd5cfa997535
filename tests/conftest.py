import shutil

import matplotlib
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import autograd as ag
from autograd.compiler import jit
from autograd.compiler.running.columns import Columns
from autograd.compiler.running.machine import Machine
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

    machine = checked(Machine.evaluate, lambda results: np.isnan(results[0]).any())
    monkeypatch.setattr(Machine, "evaluate", machine)
    monkeypatch.setattr(jit.Runner, "_eagerly", lambda *_: pytest.fail("a point ran eagerly"))
    columns = checked(Columns.evaluate, lambda outputs: np.isnan(outputs).any())
    monkeypatch.setattr(Columns, "evaluate", columns)
    monkeypatch.setattr(CompiledEngine, "_redo_eagerly", lambda *_: pytest.fail("a step gave NaN"))


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if request.param == "chromium":
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
        else:
            path = shutil.which("firefox-esr") or shutil.which("firefox")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page. It must make no request, log nothing, and fit the window's width."""
    tab, trouble, paths = browser.new_page(), [], []
    tab.set_default_timeout(5000)
    tab.on("console", lambda message: trouble.append(message.text))
    tab.on("pageerror", lambda error: trouble.append(error.stack or error.message))
    tab.on("request", lambda sent: sent.url in paths or trouble.append(sent.url))

    def open_page(page, size=(1280, 720)):
        page.save(path := tmp_path / f"{len(paths)}.html")
        paths.append(path.as_uri())
        tab.set_viewport_size(dict(zip(["width", "height"], size)))
        tab.goto(path.as_uri())
        assert trouble == []
        return tab

    yield open_page
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.close()
    assert trouble == []


@pytest.fixture(params=["eager", "compiled"])
def transform(request):
    """From a function to one that gives its value and gradient, in each engine."""
    return ag.value_and_grad if request.param == "eager" else lambda f: ag.jit(f).value_and_grad
