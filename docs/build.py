"""Regenerate the gallery's pictures and the table on the operations page.

With the argument `operations`, only the table is written, which needs no browser.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import autograd
import nn
from autograd import special, table
from autograd.notation.printing import local_form, name, softmax_slope, sum_of, written
from autograd.op import TABLE, Variadic, where

DOCS = Path(__file__).parent
OPERATORS = ["add", "sub", "mul", "div", "pow", "neg", "abs"]
# For each playground: how many epochs it trains for its picture, and at which rates in turn
LIVE = {"round_region": [80], "overfitting": [2000], "plus_minus": [150], "convolution": [150]}
LIVE["valley"] = [12, "0.05", "0.25", "0.275"]


def operations_page():
    """The page as it should be, with the table's own formulas printed into it."""
    rows = ["| `.op` | Computes | Derivative by each operand |", "|---|---|---|"]
    for op in sorted(TABLE.values(), key=lambda op: op is where):
        if op.name in OPERATORS or op.name in autograd.__all__:
            rows.append(f"| `{op.name}` | {' | '.join(formulas(op))} |")
    text = (DOCS / "operations.md").read_text("utf-8")
    return re.sub(r"(?s)(?<=<!-- table -->\n).*(?=<!-- end)", "\n".join(rows) + "\n\n", text)


def formulas(op):
    if op is special.probability:
        powers = [written(table.exp, [name(z)]) for z in ("z1", "z2")]
        slopes = softmax_slope(name("o1"), None), softmax_slope(name("o1"), name("o2"))
        return f"o1 = {(powers[0] / sum_of(powers)).text}", "; ".join(x.text for x in slopes)
    letters = "cxy" if op is where else "xn" if op is table.power else "xy"[: len(op.derivatives)]
    if isinstance(op, Variadic):
        letters = ["w1", "w2", "x1", "x2", "b"] if op is table.dot else ["x1", "x2"]
    xs = list(map(name, letters))
    slopes = [local_form(op, i, xs, name("h")).text for i in range(len(xs))]
    return f"h = {written(op, xs).text}", "; ".join(slopes)


def draw_gallery():
    gallery = DOCS / "gallery"
    for example in sorted((DOCS.parent / "examples").glob("*.py")):
        subprocess.run([sys.executable, example, "--out", gallery], check=True)
    photograph_the_playgrounds(gallery)
    for kind in "html", "json", "pdf", "tex":
        for file in gallery.glob(f"*.{kind}"):
            file.unlink()
    model = nn.MLP(3, [4, 4, 1], "tanh", seed=0)
    autograd.draw(nn.mse(model([0.5, -1, 2]), 1), wrt=model.parameters()[0]).save(
        gallery / "folded.svg"
    )


def photograph_the_playgrounds(gallery):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for page, (epochs, *rates) in LIVE.items():
            tab.goto((gallery / f"live_{page}.html").absolute().as_uri())
            for rate in rates or [tab.input_value("#rate")]:
                tab.click("#reset")
                tab.fill("#rate", rate)
                tab.keyboard.press("Enter")
                tab.evaluate("n => { while (run.now.epoch < n - 1) run.advance() }", epochs)
                tab.click("#one-epoch")
                tab.wait_for_selector(f"#move:has-text('epoch {epochs},')")
            tab.screenshot(path=gallery / f"live_{page}.png")


if __name__ == "__main__":
    (DOCS / "operations.md").write_text(operations_page(), "utf-8")
    if sys.argv[1:] != ["operations"]:
        draw_gallery()
