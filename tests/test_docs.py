"""The manual's code runs, prints what the manual says, and its links lead somewhere."""

import re
import runpy

import pytest
from support import ROOT

import autograd
import nn

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?s)```python\n(.*?)```(?:\n\n```text\n(.*?)```)?")


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[pytest.mark.peers] * (page.stem == "pytorch"))
        for page in PAGES
        if BLOCK.search(page.read_text("utf-8"))
    ],
)
def test_code_blocks(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    variables = {"__name__": "page"}
    for code, output in BLOCK.findall(page.read_text("utf-8")):
        exec(code, variables)
        assert capsys.readouterr().out == output


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def test_links():
    for page in *PAGES, ROOT / "CHANGELOG.md":
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose_of(page)):
            assert (target := page.parent / (name or page.name)).exists(), (page.name, name)
            headings = re.findall(r"(?m)^#+ (.*)", prose_of(target)) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]
            assert anchor in anchors, (page.name, name, anchor)


def test_the_reference_has_every_public_name():
    listed = re.findall(r"`(\w+)", (ROOT / "docs" / "api.md").read_text("utf-8"))
    assert {*autograd.__all__, *nn.__all__} <= set(listed)


def test_the_operations_page_matches_the_table():
    generated = runpy.run_path(ROOT / "docs" / "build.py")["operations_page"]()
    assert (ROOT / "docs" / "operations.md").read_text("utf-8") == generated


@pytest.mark.notebook
def test_the_notebook_shows_pictures_and_formulas():
    import nbclient
    import nbformat

    notebook = nbclient.execute(nbformat.read(ROOT / "examples" / "hanako.ipynb", 4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    kinds = [kind for output in outputs for kind in output.get("data", {})]
    assert [kinds.count(kind) for kind in ("image/svg+xml", "text/latex", "image/png")] == [2, 2, 2]
    assert kinds.count("text/html") == 4  # The two pictures again, and two pages
    assert re.fullmatch(r"Akira 0\.9\d, Yuki 0\.0\d\n", outputs[-1].text)
