import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AWKWARD_LABELS, KINKED_STEPS, ROOT, STEPS, hanako, points, programs, run_python

import autograd as ag
import nn
from autograd import Value, draw
from autograd.inspection.account import Account
from autograd.pictures.scene import Scene

FORMATS = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph", "html": b"<!DOC"}


def texts(element):
    return [text.text.replace("\xa0", " ").strip() for text in element.findall(".//{*}text")]


def parts(picture, kind):
    return ElementTree.fromstring(picture.svg()).findall(f".//{{*}}g[@class='{kind}']")


def smallest_pixels_on_a_slide(picture):
    svg = ElementTree.fromstring(picture.svg())
    width, height = map(float, svg.get("viewBox").split()[2:])
    smallest = min(float(text.get("font-size")) for text in svg.findall(".//{*}text"))
    return smallest * min(1920 / width, 1080 / height)


def test_hanakos_picture():
    loss, weights = hanako()
    picture = draw(loss, wrt=weights["w1"])
    boxes = list(map(texts, parts(picture, "node")))
    assert len(boxes) == 15 and ["w1", "value", "1", "∂L/∂w1", "0.02147"] in boxes
    thick = [e for e in parts(picture, "edge") if e.find("{*}path").get("stroke-width") == "4"]
    assert sorted(map(texts, thick)) == [["-0.09035"], ["-0.9526"], ["0.2494"]]
    assert smallest_pixels_on_a_slide(picture) >= 16
    assert len(parts(draw(loss, view="ops"), "node")) == 19
    assert weights["w1"].grad == 0


def test_a_small_gradient_keeps_four_digits():
    assert "3.314e-05" in texts(ElementTree.fromstring(draw(hanako((-3.75, -6.5))[0]).svg()))


@pytest.mark.parametrize("view", ["ops", "named"])
def test_nodes_are_told_apart_by_identity(view):
    x, twin = Value(2, "x"), Value(3, "x")
    assert len(parts(draw(x + twin, view=view), "node")) == 3
    assert list(map(texts, parts(draw(x * x, view=view), "edge"))) == [["2"], ["2"]]


@pytest.mark.parametrize("label", AWKWARD_LABELS)
def test_labels_are_shown_as_typed(label, tmp_path):
    x = Value(1, label)
    picture = draw((x * 2).named(label + "2"), wrt=x)
    term = label if label == "花子" else f"({label})"
    assert [texts(box)[0] for box in parts(picture, "node")] == [label, f"{label}2 = {term}·2"]
    picture.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert json.loads(re.search(r"(?m)^names: ([^<]*?),$", page)[1])[0] == label


def test_every_format_is_quiet_and_the_same_each_time(tmp_path):
    script = f"""
import sys, time, autograd, support
loss, weights = support.hanako()
for suffix in {list(FORMATS)}:
    autograd.draw(loss.named("損失"), wrt=weights["w1"]).save(sys.argv[1] + "." + suffix)
time.sleep(1)  # So that a date in the files would differ
"""
    for name in "ab":
        assert run_python(script, tmp_path / name, cwd=ROOT / "tests").stderr == ""
    for suffix, start in FORMATS.items():
        first, second = ((tmp_path / f"{name}.{suffix}").read_bytes() for name in "ab")
        assert first == second and first.startswith(start)


@pytest.mark.parametrize("sizes", [[16, 16, 1], [8] * 9 + [1]])
@pytest.mark.parametrize("follow", [True, False])
def test_a_large_network_is_folded_to_a_slide(sizes, follow):
    model = nn.MLP(2, sizes, "tanh", seed=0)
    loss = nn.mse([model([0.5, x]) for x in (1, 2)], [0, 1])
    picture = draw(loss, wrt=model.parameters()[0] if follow else None)
    assert re.search(r"Folded: [\d,]+ of [\d,]+ nodes", picture.svg())
    assert smallest_pixels_on_a_slide(picture) >= 16


@settings(max_examples=40)
@given(
    programs(STEPS + KINKED_STEPS),
    points,
    st.sampled_from(["ops", "named"]),
    st.sampled_from([4, 200]),
)
def test_each_gradient_is_what_flows_into_its_box(program, point, view, max_boxes):
    nodes = program([Value(x) for x in point])
    for i, node in enumerate(nodes[::2]):
        node.label = f"n{i}"
    picture = draw(y := ag.total(nodes[-3:]), nodes[2], view, max_boxes)
    scene = Scene(Account(y, nodes[2], None, "en"), view, max_boxes, "all")
    assert len(parts(picture, "node")) == len(scene.boxes)
    for box, gradient in zip(scene.boxes[:-1], ag.gradients(scene.output, scene.boxes)):
        arrows = sum(scene.account.share(edge) for edge in scene.edges if edge.source is box)
        assert arrows + scene.from_folded.get(box, 0) == pytest.approx(gradient, abs=1e-12)


@pytest.mark.parametrize("length", [1, 500])
@pytest.mark.parametrize("start", [lambda x: (x - 1).log(), lambda x: (x * x).sqrt()])
def test_the_origin_of_a_nan_is_marked(start, length):
    y = start(Value(0, "x"))
    for _ in range(length):
        y = (y + 1).named("h")
    (marked,) = [box for box in map(texts, parts(draw(y), "node")) if "NaN begins here" in box]
    assert "log(" in marked[0] or "x·x" in marked[0]


def test_an_updated_graph_shows_its_old_numbers_and_says_so():
    loss, weights = hanako()
    before = list(map(texts, parts(draw(loss), "node")))
    weights["w1"].data = 7
    assert list(map(texts, parts(draw(loss), "node"))) == before
    assert "w1 changed after" in draw(loss).svg()


def test_bad_requests(tmp_path):
    with pytest.raises(ValueError, match=r"\.svg"):
        draw(Value(1)).save(tmp_path / "graph.jpg")
    with pytest.raises(ValueError, match="view"):
        draw(Value(1), view="all")
    with pytest.raises(TypeError, match="list"):
        draw([Value(1)])
    assert list(tmp_path.iterdir()) == []


def test_a_folded_arrow_carries_the_product_of_what_it_hides():
    x = y = Value(1, "x")
    for i in range(2, 62):
        y = (y * (1 + 1 / i)).named(f"h{i}")
    scene = Scene(Account(y, x, None, "en"), "auto", 40, "all")
    (stretch,) = scene.skipped
    assert stretch.factor == pytest.approx(stretch.target.data / stretch.source.data)
    assert [f"{stretch.factor:.4g}", "via 56 folded"] in map(texts, parts(draw(y, wrt=x), "edge"))


@pytest.mark.parametrize("max_boxes", [40, 5])
@pytest.mark.parametrize("suffix", ["svg", "dot", "html"])
def test_what_is_hidden_is_not_in_the_file(suffix, max_boxes, tmp_path):
    loss, weights = hanako()
    values, derivatives = (
        ["0.0474", "0.523", "0.226"],
        ["0.0214", "0.9526", "0.249", "0.237", "0.0903"],
    )
    for show, shown in ("all", values + derivatives), ("values", values), ("given", []):
        most = 40 if show == "given" else max_boxes  # A worksheet is never folded.
        draw(loss, weights["w1"], max_boxes=most, show=show).save(tmp_path / f"a.{suffix}")
        content = (tmp_path / f"a.{suffix}").read_text("utf-8")
        assert [
            x for x in values + derivatives if re.search(rf"(?<![\d,]){re.escape(x)}", content)
        ] == shown
    assert ["w1 = 1", "∂L/∂w1 =", "_" * 9] in map(texts, parts(draw(loss, show="given"), "node"))


def test_each_number_lies_on_its_own_arrow():
    for edge in parts(draw(hanako()[0]), "edge"):
        arrow, frame = (
            np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", path.get("d")), float)
            for path in edge.findall(".//{*}path")[:2]
        )
        t = np.linspace(0, 1, 99)[:, None]
        bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        curve = np.vstack([bezier @ arrow[i : i + 4] for i in range(0, len(arrow) - 3, 3)])
        assert np.hypot(*(curve - (frame.min(0) + frame.max(0)) / 2).T).min() < 4


@pytest.mark.parametrize("follow", [True, False])
def test_a_folded_network_still_looks_like_one(follow):
    model = nn.MLP(3, [4, 4, 1], "tanh", seed=0)
    picture = draw(nn.mse(model([1, 2, 3]), 1), model.parameters()[0] if follow else None)
    names = {texts(box)[0].split(" = ")[0] for box in parts(picture, "node")}
    assert names - {"w1"} == {"x1", "x2", "x3", *(f"h{i}" for i in range(1, 9)), "o1", "L"}
    assert len(parts(picture, "edge")) == 12 + 16 + 4 + 1 + follow


def test_a_picture_and_its_page_in_japanese(tmp_path):
    loss, weights = hanako()
    draw(loss, weights["w1"], language="ja").save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    shown = [*texts(ElementTree.fromstring(draw(loss, language="ja").svg()))]
    assert '<html lang="ja">' in page and ">再生<" in page
    assert not re.search("[A-Za-z]{3}", " ".join(shown))


def test_a_worksheet_has_every_formula():
    neuron = nn.Neuron(1, "sigmoid", seed=0)
    loss = nn.binary_cross_entropy([neuron([1]), neuron([2])], [0, 0.3])
    picture = draw(loss + 0.1 * sum(p**2 for p in neuron.parameters()), show="given")
    titles = {texts(box)[0] for box in parts(picture, "node")}
    assert all(" = " in title for title in titles) and "x1[2] = 2" in titles


def test_a_nan_weight_does_not_double_an_arrow():
    model = nn.MLP(3, [12, 12, 1], "tanh", seed=0)
    weight = model.parameters()[0]
    weight.data = float("nan")
    source = draw(nn.mse(model([0.5, -1, 2]), 1), wrt=weight).graph.source
    arrows = re.findall(r"n\d+ -> n\d+", source)
    assert len(arrows) == len(set(arrows)) > 4


def test_a_worksheet_is_never_folded():
    loss = nn.mse(nn.MLP(2, [4, 4, 1], "tanh", seed=0)([1, 2]), 1)
    with pytest.raises(ValueError, match="max_boxes"):
        draw(loss, show="given")
    assert "w28" in draw(loss, show="given", max_boxes=80).graph.source
