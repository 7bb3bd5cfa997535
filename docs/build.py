"""Regenerate the gallery's pictures and the table on the operations page."""

import re
import subprocess
import sys
from pathlib import Path

import autograd
from autograd import table
from autograd.inspection.printing import as_printed, name, notation
from autograd.op import Variadic
from nn import MLP, mse

DOCS = Path(__file__).parent
OPERATORS = ["add", "sub", "mul", "div", "pow", "neg", "abs"]


def operations_page():
    """The page as it should be, with the table's own formulas printed into it."""
    rows = ["| `.op` | Computes | Derivative by each operand |", "|---|---|---|"]
    for op in table.TABLE.values():
        if op.name in OPERATORS or op.name in autograd.__all__:
            rows.append(f"| `{op.name}` | {' | '.join(formulas(op))} |")
    text = (DOCS / "operations.md").read_text("utf-8")
    return re.sub(r"(?s)(?<=<!-- table -->\n).*(?=<!-- end)", "\n".join(rows) + "\n\n", text)


def formulas(op):
    if isinstance(op, Variadic):
        xs = list(map(name, ["w1", "w2", "x1", "x2", "b"] if op is table.dot else ["x1", "x2"]))
        if op is table.logsumexp:  # Its own formula is arranged for accuracy, not for reading.
            slopes = [table.probability(x, notation(op, xs)) for x in xs]
        else:
            slopes = op.derivatives[0](xs)
    else:
        xs = list(map(name, "cxy" if op is table.where else "xy"[: len(op.derivatives)]))
        slopes = [derivative(*xs) for derivative in op.derivatives]
    texts = [as_printed(slope).text for slope in slopes]
    return notation(op, xs).text, "; ".join(texts)


def draw_gallery():
    gallery = DOCS / "gallery"
    for example in sorted((DOCS.parent / "examples").glob("*.py")):
        subprocess.run([sys.executable, example, "--out", gallery], check=True)
    for page in gallery.glob("*.html"):
        page.unlink()
    model = MLP(2, [16, 16, 1], "tanh", seed=0)
    autograd.draw(mse(model([0.5, -1]), 1), wrt=model.parameters()[0]).save(gallery / "folded.svg")


if __name__ == "__main__":
    (DOCS / "operations.md").write_text(operations_page(), "utf-8")
    draw_gallery()
