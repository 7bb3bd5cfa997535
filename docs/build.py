"""Regenerate the gallery's pictures and the table on the operations page."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import autograd
import nn
from autograd import special, table
from autograd.core import internal
from autograd.core.op import TABLE, Variadic
from autograd.inspection.printing import local_form, name, softmax_slope, sum_of, written

DOCS = Path(__file__).parent
OPERATORS = ["add", "sub", "mul", "div", "pow", "neg", "abs"]


def operations_page():
    """The page as it should be, with the table's own formulas printed into it."""
    rows = ["| `.op` | Computes | Derivative by each operand |", "|---|---|---|"]
    for op in sorted(TABLE.values(), key=lambda op: op is internal.where):
        if op.name in OPERATORS or op.name in autograd.__all__:
            rows.append(f"| `{op.name}` | {' | '.join(formulas(op))} |")
    text = (DOCS / "operations.md").read_text("utf-8")
    return re.sub(r"(?s)(?<=<!-- table -->\n).*(?=<!-- end)", "\n".join(rows) + "\n\n", text)


def formulas(op):
    if op is special.probability:
        powers = [written(table.exp, [name(z)]) for z in ("z1", "z2")]
        slopes = softmax_slope(name("o1"), None), softmax_slope(name("o1"), name("o2"))
        return f"o1 = {(powers[0] / sum_of(powers)).text}", "; ".join(x.text for x in slopes)
    letters = (
        "cxy"
        if op is internal.where
        else "xn"
        if op is table.power
        else "xy"[: len(op.derivatives)]
    )
    if isinstance(op, Variadic):
        letters = ["w1", "w2", "x1", "x2", "b"] if op is table.dot else ["x1", "x2"]
    xs = list(map(name, letters))
    slopes = [local_form(op, i, xs, name("h")).text for i in range(len(xs))]
    return f"h = {written(op, xs).text}", "; ".join(slopes)


def draw_gallery():
    gallery = DOCS / "gallery"
    for example in sorted((DOCS.parent / "examples").glob("*.py")):
        subprocess.run([sys.executable, example, "--out", gallery], check=True)
    for kind in "html", "json", "pdf", "tex":
        for file in gallery.glob(f"*.{kind}"):
            file.unlink()
    model = nn.MLP(3, [4, 4, 1], "tanh", seed=0)
    autograd.draw(nn.mse(model([0.5, -1, 2]), 1), wrt=model.parameters()[0]).save(
        gallery / "folded.svg"
    )


def photograph_the_playground():
    from playwright.sync_api import sync_playwright

    X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    model, y = nn.MLP(2, [6, 1], "tanh", "sigmoid", seed=0), np.hypot(*X.T) < 0.7
    optimizer = nn.Adam(model.parameters(), lr=0.03)
    page = nn.playground(model, X, y, loss=nn.binary_cross_entropy, optimizer=optimizer)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_content(page.html)
        for _ in range(80):
            tab.keyboard.press("ArrowRight")
        tab.screenshot(path=DOCS / "gallery" / "playground.png")


if __name__ == "__main__":
    (DOCS / "operations.md").write_text(operations_page(), "utf-8")
    draw_gallery()
    photograph_the_playground()
