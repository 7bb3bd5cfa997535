"""The pages in Chromium: epochs a second while drawing, and how soon an edit shows."""

import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import duration, header, race, row

import autograd as ag
import nn

FOLDER = tempfile.TemporaryDirectory()
FILE = Path(FOLDER.name) / "page.html"
PLAY = """async () => {
    const start = performance.now();
    document.getElementById("play").click();
    let frames = 0;
    for (; performance.now() < start + 3000; frames++) await new Promise(requestAnimationFrame);
    document.getElementById("play").click();
    const seconds = (performance.now() - start) / 1000;
    const epochs = run.now.epoch + (run.underway ? run.progress : 0);
    return [epochs / seconds, frames / seconds];
}"""
EDIT = """async (number) => {
    const [start, field] = [performance.now(), document.getElementById("number")];
    field.value = number;
    for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return (performance.now() - start) / 1000;
}"""


def opened(tab, make):
    (making,) = race(lambda: make().save(FILE), rounds=3)
    tab.goto(FILE.as_uri())
    return duration(making), f"{FILE.stat().st_size / 1e6:.2f} MB"


def playgrounds(tab):
    header("Playground", "Making it", "File", "Epochs a second", "Frames a second")
    for n_in, sizes, rows in (2, [8, 8, 1], 200), (2, [32, 32, 1], 2000), (64, [200, 1], 10_000):
        X = np.random.default_rng(0).uniform(-1, 1, (rows, n_in))
        model, y = nn.MLP(n_in, sizes, "tanh", "sigmoid", seed=0), np.hypot(*X.T[:2]) < 0.7
        given = {"model": model, "X": X, "y": y, "loss": nn.binary_cross_entropy}
        costs = opened(tab, lambda given=given: nn.playground(**given))
        name = f"{'-'.join(map(str, [n_in, *sizes]))}, {rows:,} rows"
        row(name, *costs, *(f"{x:.3g}" for x in tab.evaluate(PLAY)))


def chain(nodes):
    y = x = ag.Value(0.1, "x")
    for _ in range(nodes // 4):
        y = (0.9 * y + x).sin() - 0.1
    return y, x


def batch(nodes):
    model = nn.MLP(2, [8, 8, 1], "tanh", seed=0)
    X = np.random.default_rng(0).normal(size=(nodes // 37, 2))
    return ag.mean(nn.mse(model(x), 1) for x in X), model.parameters()[0]


def edits(tab):
    header("Step-through page", "Making it", "File", "First edit", "Later edits")
    for build in chain, batch:
        for size in 1000, 10_000, 100_000:
            y, x = build(size)
            costs = opened(tab, lambda y=y, x=x: ag.draw(y, wrt=x))
            tab.keyboard.press("End")  # Here the most is shown: the chain rule, and the curve.
            tab.fill("#find", x.label)
            tab.keyboard.press("Enter")
            first, *later = (tab.evaluate(EDIT, number / 10) for number in range(2, 12))
            name = f"{build.__name__}, {len(ag.topological_order(y)):,} nodes"
            row(name, *costs, duration(first), duration(statistics.median(later)))


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        playgrounds(browser.new_page())
        edits(browser.new_page())
