import json
import math
import os
import pickle
import re
from collections import Counter, deque, namedtuple
from enum import Enum
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler
from support import PEOPLE, ROOT, close, run_python, weights_of

import autograd as ag
import nn
from autograd import Value
from nn import MLP, Layer, Neuron, Sequential, Standardize
from nn.state import entries
from nn.state.fingerprints import fingerprint

VERSION_1 = ROOT / "tests" / "data" / "model_v1.json"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def test_version_1_opens_whole():
    model = nn.load(VERSION_1)
    assert nn.mse(model([60, 165]), 1).data == close(0.124201900666)
    assert model.named_parameters()["w5"] == 0.7


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows(path, encoding):
    path.write_text(
        json.dumps(json.loads(VERSION_1.read_text()), indent=1), encoding, newline="\r\n"
    )
    assert weights_of(nn.load(path)) == weights_of(nn.load(VERSION_1))


def test_a_new_process_predicts_bit_for_bit_the_same(path):
    model = Sequential(Standardize(PEOPLE), MLP(2, [5, 2], "tanh", "softmax", seed=0))
    nn.fit(model, PEOPLE, [1, 0, 0, 1], loss=nn.cross_entropy, engine="compiled")
    nn.save(model, path)
    script = f"import nn, sys; print(nn.load(sys.argv[1]).predict({PEOPLE}).tolist())"
    assert run_python(script, path).stdout.strip() == str(model.predict(PEOPLE).tolist())


@pytest.mark.parametrize(
    "model",
    [
        Neuron(2, Value.tanh, seed=0),
        Layer(2, 3, "softmax", seed=0),
        MLP.from_layers([Layer(2, 2, "relu", 0), Layer(2, 2, "tanh", 1), Layer(2, 1, "step", 2)]),
        Sequential(Sequential(Layer(2, 1, seed=0)), Neuron(1, seed=0)),
    ],
)
def test_every_built_in_model_comes_back(path, model):
    model.parameters()[0].label = "体重"
    nn.save(model, path)
    twin = nn.load(path)
    assert (repr(twin), weights_of(twin)) == (repr(model), weights_of(model))
    assert list(twin.named_parameters()) == list(model.named_parameters())


class Scaled(nn.Module):
    def __init__(self, seed):
        self.scale, self.inner = Value(seed), MLP(2, [1], seed=seed)


def tied(seed):
    layer = Layer(2, 2, seed=seed)
    return Sequential(layer, layer)


@pytest.mark.parametrize("build", [Scaled, tied, lambda seed: MLP(1, [2, 1], abs, seed=seed)])
def test_a_custom_model_loads_into_an_instance(path, build):
    nn.save(build(1), path)
    with pytest.raises(ValueError, match="into=model"):
        nn.load(path)
    assert weights_of(nn.load(path, into=build(2))) == weights_of(build(1))


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    broken = MLP(1, [1])
    broken.parameters()[0].data = math.nan
    with pytest.raises(ValueError, match="nan"):
        nn.save(broken, path)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="model.json"):
        nn.save(MLP(1, [1]), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda text: text[:200], "truncated"),
        (lambda text: "[" * 100_000, "not a model"),
        (lambda text: '{"a": 1}', "not a hanagrad model"),
        (lambda text: text.replace('"version": 1', '"version": 4'), "version 4"),
        (lambda text: text.replace('"n_out": 2', '"n_out": 1000000000000'), "sizes call for"),
        (lambda text: text.replace("[0.1, -0.2], [0.3,", "[0.1], [-0.2, 0.3,"), "weights"),
        (lambda text: text.replace("0.7", "NaN"), "finite"),
        (lambda text: text.replace('"sigmoid"', '"os.system"'), "unknown activation"),
        (lambda text: text.replace('"labels"', '"other"'), "labels"),
    ],
)
def test_a_damaged_file_names_the_cause(path, damage, message):
    path.write_text(damage(VERSION_1.read_text()))
    with pytest.raises(ValueError, match=message):
        nn.load(path)


def test_loading_into_another_kind_of_model(path):
    nn.save(MLP(2, [2, 1], "tanh"), path)
    with pytest.raises(ValueError, match="another kind"):
        nn.load(path, into=MLP(2, [2, 1], "relu"))


class Features(nn.Module):
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.B, self.mask = rng.normal(size=(2, 1)), np.array([0, -np.inf if seed == 1 else 0])
        self.order, self.scale = rng.permutation(9).astype(np.uint8), np.float32(rng.random())
        self.column, self.long = pd.Series(rng.random(2), ["a", "b"]), np.longdouble(seed) / 3
        self.block = (Layer(2, 1, "tanh", seed=seed), rng.random())
        self.table, self.cap = {3: (seed, "a"), "b": [True, None]}, math.inf if seed == 1 else 1
        self.space = SimpleNamespace(w=Value(seed), recent=deque([seed], maxlen=2))

    def __call__(self, x):
        layer, gain = self.block
        return layer(ag.softmax(self.B[:, 0] * x + self.mask))[0] * gain * self.scale


def test_a_modules_own_numbers_are_stored(path):
    model = Features(1)
    model.later = [0.5]
    nn.save(model, path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    twin = nn.load(path, into=Features(2))
    assert twin.predict(PEOPLE).tolist() == model.predict(PEOPLE).tolist()
    assert repr(vars(twin)) == repr(vars(model))


Range = namedtuple("Range", "low high")


class Holding(nn.Module):
    def __init__(self, item):
        self.w, self.item = Value(1), item


def scaling(factor):
    return lambda z: factor * z


class Doubling(nn.Module):
    pass


@pytest.mark.parametrize(
    "saved, other",
    [
        (Range(0, 1.5), Range(2, 3)),
        (pd.DataFrame({"a": [0.5], "b": [True]}), pd.DataFrame({"a": [1], "b": [False]})),
        (pd.Series([1.0, 2], ["a", "b"], name="n"), pd.Series([3.0, 4], ["a", "b"], name="n")),
        ({1, 2}, {3}),
        (None, 2.0),
        (2.0, None),
        (Counter("aab"), Counter("cc")),
        (["the", "a"], ["a", "an", "the"]),
        (np.array(["the", "a"]), np.array(["an"])),
        (Layer(1, 2, "tanh", 0), Layer(1, 2, "relu", 1)),
        (Layer(1, 2, "softmax", 0), Layer(1, 2, "identity", 1)),
        (StandardScaler().fit(PEOPLE), StandardScaler().fit(PEOPLE)),
        ({Range: 1.0, "f": np.tanh}, {Range: 2.0, "f": np.tanh}),
    ],
)
def test_what_comes_back_is_what_was_saved(path, saved, other):
    nn.save(Holding(saved), path)
    item = nn.load(path, into=Holding(other)).item
    assert type(item) is type(saved) and repr(item) == repr(saved)


@pytest.mark.parametrize(
    "saved, other",
    [
        (pd.Series([1.0, 2], ["a", "b"]), pd.Series([2.0, 1], ["b", "a"])),
        (pd.Series([1.0]), None),
        (pd.DataFrame({"word": ["a"]}), pd.DataFrame({"word": ["b"]})),
        (StandardScaler().fit(PEOPLE), StandardScaler().fit(PEOPLE[:2])),
        (StandardScaler().fit(PEOPLE), None),
        (np.tanh, np.sin),
        (lambda z: z.tanh(), lambda z: z.relu()),
        (nn.step_decay, nn.cosine_decay),
        (scaling(0.01), scaling(0.5)),
        (StandardScaler().fit(PEOPLE).transform, StandardScaler().fit(PEOPLE[:2]).transform),
        (ag.grad(ag.sin), ag.grad(ag.cos)),
        (re.compile("a"), re.compile("b")),
        (Range(1, 2), namedtuple("Range", "high low")(1, 2)),
        ([abs], [abs, abs]),
        (Layer(1, 1, abs), Layer(1, 1, "relu")),
        (Doubling(), nn.Module()),
        (Enum("Kind", "A B").A, Enum("Kind", "A B").B),
    ],
)
def test_what_a_file_cannot_put_back_must_match(path, saved, other):
    nn.save(Holding(saved), path)
    model = Holding(other)
    model.w.data = 5
    with pytest.raises(ValueError, match="item.* is not as it was when saved"):
        nn.load(path, into=model)
    assert model.w.data == 5 and model.item is other


def test_generators_and_the_records_of_a_run_are_left_alone(path):
    model = Holding([np.random.default_rng(0), None])
    model.item[1], model.history = model.w * 2, nn.History([1.0])
    model.optimizer, model.hidden = nn.Adam([model.w]), [[model.w * 2, model.w * 3]]
    nn.save(model, path)
    stored = {(x["in"], x["key"]) for x in json.loads(path.read_text())["buffers"]}
    assert stored == set()

    bare = nn.load(path, into=Holding(None))
    assert vars(bare).keys() == {"w", "item"} and bare.item is None

    twin = Holding([np.random.default_rng(1), None])
    twin.w.data, twin.history, twin.optimizer = 5, nn.History([2.0]), nn.SGD([twin.w])
    before = dict(vars(twin))
    nn.load(path, into=twin)
    assert twin.w.data == 1
    assert all(item is before[name] for name, item in vars(twin).items())
    assert twin.item[0].random() == np.random.default_rng(1).random() and twin.item[1] is None
    assert twin.history.loss == [2.0]


@pytest.mark.parametrize(
    "item, expected",
    [
        (ag.tanh, "a4db2ac7c6b9511d"),
        (ag.softmax, "53c047ee7555316f"),
        (Value.relu, "960c02d394e8d91b"),
        (ag.grad(ag.sin), "c5e87e909007dc00"),
        (ag.hessian(ag.sin), "96f7bf862c21b97e"),
        (ag.jit(ag.sin), "74ac8d95a69fa7e7"),
        (ag.jit(ag.grad(ag.sin)), "f86ba76032f1492e"),
        (ag.jit(MLP(1, [1])), "af6e0b53864df397"),
    ],
)
def test_this_librarys_objects_have_the_fingerprints_that_release_0_3_saved(item, expected):
    assert fingerprint(item) == expected


def test_detach_is_part_of_a_compiled_functions_fingerprint():
    assert fingerprint(ag.jit(ag.sin, detach=True)) != fingerprint(ag.jit(ag.sin))


def test_loading_reads_each_container_a_fixed_number_of_times(path, monkeypatch):
    def sparse():
        return Holding(np.array([Value(i) if i % 2 else 0 for i in range(200)]))

    nn.save(sparse(), path)
    reads, parts_of = [], entries.parts_of
    monkeypatch.setattr(entries, "parts_of", lambda item: reads.append(item) or parts_of(item))
    nn.load(path, into=sparse())
    assert 0 < len(reads) < 10


@pytest.mark.parametrize("version", [2, 3])
def test_later_versions_open_into_a_custom_model(version):
    model = nn.load(VERSION_1.with_name(f"custom_v{version}.json"), into=Features(2))
    assert repr(vars(model)) == repr(vars(Features(1)))


@pytest.mark.parametrize("version", [2, 3])
def test_later_versions_open_whole(version):
    model = nn.load(VERSION_1.with_name(f"model_v{version}.json"))
    assert model.input_names == ["kg", "cm"] and model.cut == (0.5, math.inf)
    assert nn.mse(model([60, 165]), 1).data == close(0.124201900666)


def test_version_1_opens_into_a_model_that_now_has_more_to_store(path):
    weights = {"block.0.weight": [[3, 4]], "block.0.bias": [5]}
    document = json.loads(VERSION_1.read_text()) | {"architecture": None, "weights": weights}
    path.write_text(json.dumps(document))
    model = nn.load(path, into=Features(2))
    assert weights_of(model) == [3, 4, 5, 2] and model.B.tolist() == Features(2).B.tolist()


def test_untied_weights_do_not_load_into_tied_ones(path):
    def build(second):
        first = Neuron(1, weights=[1])
        return Sequential(first, Neuron(1, weights=second or first.w))

    nn.save(build([2]), path)
    model = build(None)
    with pytest.raises(ValueError, match="ties"):
        nn.load(path, into=model)
    assert weights_of(model) == [1, 0, 0]


@pytest.mark.skipif(os.name != "posix", reason="makes a FIFO")
def test_only_a_writable_file_is_replaced(path):
    path.write_text("old")
    path.chmod(0o444)
    pipe = path.with_name("pipe")
    os.mkfifo(pipe)
    for target, message in (path, "read-only"), (pipe, "regular file"):
        with pytest.raises(OSError, match=message):
            nn.save(MLP(1, [1]), target)
    assert path.read_text() == "old" and pipe.is_fifo()


def test_a_model_pickled_by_release_0_1_opens():
    model, optimizer = pickle.loads(VERSION_1.with_name("paused_v1.pickle").read_bytes())
    model.last.backward()
    assert optimizer.params == model.parameters() and [p.grad for p in model.w] == [3, 4]
    nn.fit(model, [[1, 2]], [0], optimizer=optimizer, epochs=1)
    assert optimizer.steps == 1


@pytest.mark.parametrize("version", [1, 2])
def test_a_graph_pickled_by_an_earlier_release_opens(version):
    y, leaves = pickle.loads(VERSION_1.with_name(f"graph_v{version}.pickle").read_bytes())
    y.backward()
    expected = [6.044116202102325, 0.5400323767377003, 0.43281755722060855, 0.19207409540255288]
    assert [y.data, *(x.grad for x in leaves)] == close(expected)
    assert ag.explain(y, leaves[0]).gradient == close(expected[1])


def test_a_run_paused_by_release_0_2_carries_on():
    model, optimizer = pickle.loads(VERSION_1.with_name("paused_v2.pickle").read_bytes())
    assert [model.tools[0](0), model.tools[1](0), int(model.kept)] == [0, 1, 7]
    assert optimizer.state[optimizer.params[0]]["step"] == len(model.history.loss) == 3
    options = {"loss": nn.cross_entropy, "optimizer": optimizer, "epochs": 3, "seed": 0}
    losses = nn.fit(model, [[0, 1], [2, 1], [1, 3]], [0, 1, 1], **options).loss
    assert losses == close([0.58679616618859, 0.5683431684179456, 0.5645376439541429])


def test_a_run_paused_by_release_0_3_carries_on():
    paused = VERSION_1.with_name("paused_v3.pickle").read_bytes()
    model, optimizer, history, kept = pickle.loads(paused)
    options = {"loss": nn.cross_entropy, "optimizer": optimizer, "epochs": 3, "seed": 0}
    losses = nn.fit(model, [[0, 1], [2, 1], [1, 3]], [0, 1, 1], **options).loss
    assert losses == close([0.6281979510307307, 0.5946614663211661, 0.604698766708739])
    assert len(history.loss) == 3 and kept["check"].ok and int(kept["sample"][0]) == 7

    kept["loss"].backward()
    p, q = 1 / (1 + math.exp(-1.5)), 1 / (1 + math.exp(-0.5))
    assert kept["z"].grads == close([p + q, -p])
    assert [tool(0) for tool in kept["tools"][:2]] == [1, 1]
    assert kept["tools"][2](Value(0)).data == close(math.log(2))
    for item in kept["names"]:
        assert item is getattr(nn if hasattr(nn, item.__name__) else ag, item.__name__)
