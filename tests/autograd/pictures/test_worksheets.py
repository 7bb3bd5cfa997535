"""Worksheets, their keys and their page; keys with an optimizer or in matrices; printing."""

import copy
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from support import AWKWARD_LABELS, PEOPLE, UNEQUAL, close, hanako

import autograd as ag
import nn
from autograd import Value, draw, explain, mark

NAMES = ["Hanako", "Taro", "Yuta", "Akemi"]


def four_people():
    model = nn.MLP(2, [2, 1], "sigmoid", "sigmoid", seed=0)
    rows = (np.array(PEOPLE) - [63.75, 171.5]) / 10
    return ag.mean(nn.mse(model(x), y) for x, y in zip(rows, [1, 0, 0, 1])).named("L")


SHEETS = {
    "hanako": (lambda: hanako()[0], {}),
    "people": (four_people, {"samples": NAMES}),
    "softmax": (lambda: nn.exercise([2, 2, 3], "tanh", loss=nn.cross_entropy, seed=0), {}),
    "reused": (lambda: ((x := Value(2, "x")) * (3 * x).named("h") + x).named("y"), {}),
}


def blanks_of(sheet):
    texts = [x.text for x in ElementTree.fromstring(sheet.svg()).iter() if x.tag.endswith("}text")]
    return [a.replace("\xa0", " ").strip(" =") for a, b in zip(texts, texts[1:]) if b == "_" * 9]


def answers_in(key):
    """The last number of each equation after the given ones, by its left side."""
    found, name = {}, None
    for line in str(key).split("\n\nForward pass")[1].splitlines():
        if " = " in line and line.startswith(" ") and ":" not in line:
            name = line.split(" = ")[0].strip() or name
            found[name] = line.split(" = ")[-1]
    return found


@pytest.mark.parametrize("make, options", SHEETS.values(), ids=SHEETS)
def test_a_sheet_asks_for_just_what_its_key_answers(make, options):
    y = make()
    blanks, answers = blanks_of(draw(y, show="given", **options)), answers_in(explain(y, **options))
    assert answers.pop(f"∂{y.label}/∂{y.label}") == "1"
    assert sorted(blanks) == sorted(answers) and len(blanks) > 4
    assert mark(y, answers, **options).verdicts == dict.fromkeys(blanks, "right")


@pytest.mark.parametrize("paper, size", [("A4", [595, 842]), ("letter", [612, 792])])
@pytest.mark.tex
def test_a_sheet_fits_one_white_page(paper, size, tmp_path):
    draw(hanako()[0], show="given").save(path := tmp_path / "sheet.pdf", paper=paper)
    facts = run("pdfinfo", path)
    found = re.search(r"Page size: +([\d.]+) x ([\d.]+)", facts).groups()
    assert sorted(map(float, found)) == pytest.approx(size, abs=1) and re.search(
        r"Pages: +1\n", facts
    )
    text = run("pdftotext", path, "-")
    assert "Name: ___" in text and "∂L/∂w1" in text and "∂L/∂o1" in text
    run("pdftoppm", "-gray", "-r", "10", "-singlefile", path, tmp_path / "page")
    assert (tmp_path / "page.pgm").read_bytes()[-3:] == b"\xff" * 3


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.tex
def test_a_key_is_typeset_whole_on_several_pages(tmp_path):
    model = nn.MLP(2, [2, 1], seed=0)
    awkward = ag.total(Value(2, x).sin() for x in ["θ", *AWKWARD_LABELS] if x.isascii() or x == "θ")
    keys = [explain(four_people(), samples=NAMES, lr=0.1), explain(awkward, lr=0.1)]
    optimizer = nn.Adam(model.parameters())
    keys.append(explain(nn.mse(model([1, 2]), 3), form="matrix", optimizer=optimizer))
    for i, key in enumerate(keys):
        key.save(tmp_path / f"{i}.tex")
        run("pdflatex", "-halt-on-error", "-no-shell-escape", f"{i}.tex", cwd=tmp_path)
        assert "On the same graph" in run("pdftotext", tmp_path / f"{i}.pdf", "-")
    assert run("pdftotext", tmp_path / "0.pdf", "-").count("\f") > 2


def test_what_cannot_be_saved(tmp_path):
    y = Value(1, "<script>") * 2
    for save in (
        lambda: explain(y).save(tmp_path / "key.pdf"),
        lambda: draw(y).save(tmp_path / "sheet.svg", paper="A4"),
        lambda: draw(y).save(tmp_path / "sheet.pdf", paper="A3"),
    ):
        with pytest.raises(ValueError, match="pdf|paper"):
            save()
    explain(y).save(path := tmp_path / "key.html")
    assert list(tmp_path.iterdir()) == [path] and "<script>" not in path.read_text("utf-8")


# ---- The page


@pytest.mark.browser
@pytest.mark.parametrize("make, options", SHEETS.values(), ids=SHEETS)
def test_the_page_marks_as_python_does(show, make, options):
    y = make()
    page = show(draw(y, show="given", **options).page())
    names = page.eval_on_selector_all(".blanks input", "all => all.map(x => x.name)")
    key = answers_in(explain(y, **options))
    changes = [lambda x: x, lambda x: -x, lambda x: 2 * x, lambda x: x + 1, lambda x: x / 2]
    for shift in 0, 1:
        picks = np.random.default_rng(shift).choice(changes, len(names), p=[0.8] + [0.05] * 4)
        answers = {x: f"{f(float(key[x])):.3g}" for x, f in zip(names, picks)}
        answers = {x: text.replace("-", "−") for x, text in list(answers.items())[:: 1 + shift]}
        fill = "typed => document.querySelectorAll('.blanks input')"
        page.evaluate(fill + ".forEach(x => { x.value = typed[x.name] ?? '' })", answers)
        page.click("#check")
        shown = page.eval_on_selector_all("output", "all => all.map(x => [x.className, x.value])")
        marks, shown = mark(y, answers, **options), dict(zip(names, shown))
        assert {x: shown[x][0] for x in answers} == marks.verdicts
        for name in answers:
            assert shown[name][1].partition("Wrong. ")[2] == marks._sentences.get(name, "")
        assert marks.ok or marks.first_error in page.text_content("#summary")


@pytest.mark.browser
def test_filling_in_a_sheet_on_a_phone(show):
    sheet = draw(hanako()[0], show="given", language="ja").page()
    assert "0.0214" not in sheet.html and "0.0474" not in sheet.html
    page = show(sheet, (375, 700))
    for name, text in {"h1": "0,0474", "∂L/∂w1": "−２．１５×10^-2", "L": "1,250"}.items():
        page.fill(f'[name="{name}"]', text)
    page.keyboard.press("Enter")
    assert page.locator(".right").count() == page.locator(".unreadable").count() == 1
    assert "符号" in page.text_content(".wrong") and "∂L/∂w1" in page.text_content("#summary")


# ---- An optimizer's step


@pytest.mark.parametrize(
    "make",
    [
        lambda p: nn.SGD(p, 0.1, 0.9, weight_decay=0.1),
        *(lambda p, kind=kind: kind(p, 0.1) for kind in (nn.SGD, nn.Momentum, nn.Adagrad)),
        *(
            lambda p, kind=kind: kind(p, 0.1)
            for kind in (nn.RMSProp, nn.Adadelta, nn.Adam, nn.AdamW)
        ),
    ],
)
def test_the_step_on_paper_is_the_one_that_is_then_taken(make):
    model = nn.MLP(2, [2, 1], "tanh", seed=0)
    optimizer = make(model.parameters()[1:])
    for _ in range(3):
        optimizer.zero_grad()
        loss, before = nn.mse(model([1, -2]), 3), copy.deepcopy(list(optimizer.state.values()))
        key = explain(loss, optimizer=optimizer)
        assert list(optimizer.state.values()) == before
        loss.backward()
        optimizer.step()
        assert key.updates == close({p.label: p.data for p in optimizer.params})
    worked = str(key).split("The next step")[1].split("\n\n")[0].replace("\n", "")
    steps = re.findall(r"←[^=]*= ([^=]*) = (\S+)", worked)
    assert len(steps) == 8 * (1 + len(optimizer.state_names))
    for numbers, result in steps:
        python = numbers.translate(
            {ord(a): b for a, b in zip("−×·^²³", ["-", "*", "*", "**", "**2", "**3"])}
        )
        assert eval(python, {"sqrt": np.sqrt}) == close(float(result), 1.6e-3)


def test_the_rules_as_they_are_written():
    theta = Value(1, "θ")
    text = str(explain(theta**2, theta, optimizer=nn.Momentum([theta], 0.1)))
    assert "velocity[θ] ← momentum·velocity[θ] − η·∂L/∂θ" in text and "= 0.8\n" in text
    for options in {"optimizer": nn.SGD([Value(1)])}, {"optimizer": nn.SGD([theta]), "lr": 0.1}:
        with pytest.raises(ValueError, match="optimizer"):
            explain(theta**2, **options)


# ---- Matrices


def test_layers_in_matrices():
    key = explain(hanako((-3.75, -6.5), UNEQUAL)[0], form="matrix")
    assert "δ₁ = ∂L/∂z₁ = (W₂ᵀ δ₂) ⊙ σ′(z₁)" in str(key) and r"\begin{bmatrix}" in key.latex()
    assert "∂L/∂W₁ = δ₁ x₁ᵀ = [[0.07813, 0.1354], [-0.03485, -0.06041]]" in str(key)
    assert "∂L/∂b₂ = δ₂ = [-0.1609]" in str(key)


def test_labelled_arrays_on_a_batch_and_with_a_penalty():
    W, b, X = ag.array([[1, 0], [0, 1], [1, 1]], "W"), ag.array([0, 0, 0], "b"), [[1, 2], [1, 2]]
    assert (W[2, 1].label, b[0].label) == ("W[2,1]", "b[0]")
    loss = ag.mean(nn.cross_entropy(W @ np.array(x, float) + b, y) for x, y in zip(X, [0, 2]))
    text = str(explain(loss + W[0, 0] ** 2, form="matrix"))
    assert "z₁ = W x₁ + b = [[1, 1], [2, 2], [3, 3]]" in text and "(a₁ − y)/2" in text
    assert "∂L/∂b = Σ(δ₁) = [-0.41, 0.2447, 0.1652]" in text and "δ₁ x₁ᵀ + (all else)" in text
    with pytest.raises(ValueError, match="needs a layer"):
        explain(b[0] * b[1], form="matrix")


@pytest.mark.parametrize("label, name", [("W", "W"), (None, "W₁")])
def test_an_array_on_the_right_keeps_its_own_shape(label, name):
    W, b = ag.array([[1, 2, 3], [4, 5, 6]], label), ag.array([0, 0])
    text = str(explain((np.array([1.0, 2.0]) @ W) @ [1, 10, 100], form="matrix"))
    assert f"{name} = [[1, 2, 3], [4, 5, 6]]" in text and f"z₁ = {name}ᵀ x₁" in text
    assert f"∂L/∂{name} = x₁ δ₁ᵀ = [[1, 10, 100], [2, 20, 200]]" in text
    with pytest.raises(ValueError, match="several places"):
        explain((W @ np.eye(3, 2) + b).sum(), form="matrix")


# ---- Explanations that must not mislead


def test_many_equal_classes_are_no_saturation_and_each_is_named():
    scores = [Value(0, f"s{i}") for i in range(27)]
    found = explain(loss := nn.cross_entropy(scores, 13), scores[2])
    assert found.notes == explain(loss).notes == []
    assert "p14: the probability of class 13" in str(found)


def test_a_loss_that_cancels_a_saturation():
    z = Value(-8, "z")
    (note,) = explain(nn.binary_cross_entropy(z.sigmoid().named("p"), 1), z).notes
    assert note.endswith("the loss cancels the saturation: ∂L/∂z = p − y = -0.9997.")


def test_a_grad_that_was_set_by_hand():
    a = Value(2, "a")
    a.grad = -6
    (note,) = explain(a * 6, a).notes
    assert "holds -6, and the gradient is 6" in note and "accumulated" not in note


@pytest.mark.parametrize("seed", range(5))
def test_a_calculator_agrees_to_the_last_digit_but_one(seed):
    text = str(explain(nn.exercise([2, 3, 2], seed=seed)))
    products = re.findall(r"= \(?(-?[\d.]+)\)? × \(?(-?[\d.]+)\)? = (\S+)\n", text)
    assert len(products) > 10
    for a, b, result in (map(float, x) for x in products):
        unit = 10 ** (np.floor(np.log10(abs(result))) - 3)
        assert abs(float(f"{a * b:.4g}") - result) < 1.01 * unit


def test_constants_keep_their_names():
    x = Value(0.5, "x")
    assert "1/(x·log(2))" in str(explain(x.log2(), x)) and "2/sqrt(π)" in str(explain(x.erf(), x))


def test_positions_are_not_called_samples_and_notes_keep_to_the_point():
    neuron = nn.Neuron(2, "tanh", seed=0)
    pooled = ag.maximum(neuron([1, 2]), neuron([2, 3])) ** 2
    assert "share of each use" in str(explain(pooled, neuron.w[0]))
    a, b = Value(1, "a"), Value(50, "b")
    assert explain(a.sigmoid().named("h1") + b.sigmoid().named("h2"), a).notes == []


def test_a_deep_chain_shows_every_layer():
    model = nn.MLP(1, [1] * 12, "sigmoid", seed=0)
    for wrt in None, model.parameters()[0]:
        svg = draw(nn.mse(model([1]), 0), wrt).svg()
        assert all(f"∂L/∂h{i}" in svg for i in range(1, 12))
