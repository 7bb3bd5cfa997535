"""Code that was written for NumPy gives NumPy's numbers, the right gradients, and compiles."""

import copy
import math
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from support import central_differences, close, roughly, version_of

import autograd as ag
import nn
from autograd import NonFiniteError, TraceError, Value, array, jit, value_and_grad
from autograd.arrays import functions
from autograd.compiler.programs.program import Call
from autograd.symbols.ufuncs import UFUNCS

M = np.array([[0.3, -0.8, 0.5], [1.1, 0.2, -0.4]])
COLUMN, GAPS = pd.Series([0.5, 1, 2], index=[7, 3, 5]), pd.Series([0.5, np.nan, 2])
TABLE = pd.DataFrame(M, index=[1, 0], columns=["u", "v", "w"])


def stored(like, *parts):
    cells = np.zeros_like(np.stack([like] * len(parts)))
    for i, part in enumerate(parts):
        cells[i] = part
    return cells


# Each makes a 2×3 array of two such, and keeps numbers moderate.
EXPRESSIONS = [
    lambda a, b: a + b - 0.5,
    lambda a, b: M * a / (1 + b**2),
    lambda a, b: np.tanh(a @ b.T) @ M,
    lambda a, b: np.sin(np.dot(M.T, a[:, 0]) + b),
    lambda a, b: np.where(a > b + 0.0123, np.cos(a), 0.25),
    lambda a, b: np.where((a > 0.1) & ~(b > 0.2) | (a < -1.1), b, M),
    lambda a, b: np.log(np.clip(a, 0.1, 1.5)),
    lambda a, b: np.maximum(a, 0.1) - np.minimum(M, b),
    lambda a, b: a - a.max(axis=1, keepdims=True) + np.min(b, axis=0),
    lambda a, b: np.sin(a.sum(axis=0) + np.mean(b) + b.mean(axis=-1)[:, None]),
    lambda a, b: np.arctan(a * np.prod(np.cos(b), axis=0)),
    lambda a, b: 0.3 * np.cumsum(a, axis=1) + 0.1 * b.cumsum().reshape(2, 3),
    lambda a, b: np.concatenate([a[:, 1:], [[0.5], [-1]]], axis=1),
    lambda a, b: np.stack([a[0], np.hstack([b[1, 0], 2.0, a[1, 1]])]),
    lambda a, b: np.outer(np.tanh(a[:, 0]), b[1]),
    lambda a, b: a / np.linalg.norm(np.vstack([b, [1, 1, 1]]), axis=0),
    lambda a, b: (a == a.max()) * np.cos(a) + (b > 0.3).mean(),
    lambda a, b: ((a > 0.2) + (b > 0.3)).astype(float) * b,
    lambda a, b: special.ndtr(a) + special.expit(b) - special.erf(a * b),
    lambda a, b: np.tanh(special.gammaln(0.5 + a**2) + special.digamma(1 + b * b)),
    lambda a, b: np.arctan2(a, 1 + np.square(b)) + np.hypot(np.sin(a), 0.5),
    lambda a, b: np.arcsin(0.9 * np.tanh(a)) * np.log2(np.cosh(np.sin(b))),
    lambda a, b: np.logaddexp(a, b) - np.sqrt(np.var(a, axis=0) + 1),
    # pandas
    lambda a, b: np.sin(a * (b[0, 0] * COLUMN).std() + (b[1] - COLUMN).var()),
    lambda a, b: a * np.tanh((b[0] * COLUMN)[3] + np.std(COLUMN / (2 + np.sin(a[1])))),
    lambda a, b: np.cos((TABLE * a[0, 0] - b).to_numpy()) + (b * TABLE)["v"].mean(),
    lambda a, b: np.where(a[0] * COLUMN > 0.123, b, np.exp(np.sin(b[1] - COLUMN)).max()),
    # Comparisons that are stored in arrays
    lambda a, b: (F := np.vstack([a, a > 0.31, b < 0.17]))[2:4] - F[4:] + F[2:4] * F[:2] + F[4:],
    lambda a, b: (Z := stored(a, a > 0.13, b > -0.21))[0] + Z[1] * b + (Z[0] + Z[1]),
    lambda a, b: a * ((a > 0.11).max() + (b > -0.9).max(axis=0)) + (a > 0.3).cumsum(1),
    lambda a, b: a * ((S := np.stack([a > 0.19, b > 0.23]))[0] + S[1]) + ~(a[0, 0] > 0.07) * b,
    lambda a, b: stored(a > 0.21, b, a < -0.4).sum(0) * b,
    # Keyword arguments
    lambda a, b: np.sin(np.sum(a=a, axis=0, dtype=float) + b.mean(dtype=np.float64, keepdims=True)),
    lambda a, b: np.tanh(np.einsum("ij,kj,kl->il", a, b, M, optimize=True)),
    lambda a, b: np.divide(np.sin(a), 1 + b * b, out=b.copy(), where=a > 0.123),
    lambda a, b: a - np.average(a=b, axis=1, weights=1 + a * a, keepdims=True),
    lambda a, b: np.clip(a, a_min=-0.77, a_max=0.9) * np.std(b + M, axis=1, ddof=1, keepdims=True),
]
MAY_BE_REFUSED = [
    lambda a, b: a + (b[0] * GAPS).sum(),
    lambda a, b: a + np.asarray((TABLE * b[0, 0]).mean()),
    lambda a, b: a + np.asarray((b[0] * COLUMN).copy() - COLUMN.sort_index()),
    lambda a, b: a + (b[0] * COLUMN).sort_values().iloc[0] + (b[1] * COLUMN).median(),
    lambda a, b: a * ((b[0, 0] > 0.1) + (b[0, 1] > 0.1)),
    lambda a, b: a * ((b > 0.1).sum(axis=0) & 1),
    lambda a, b: a * np.exp(b > 0.1).astype(float),
    lambda a, b: np.median(a=a + M, axis=0, keepdims=True) + np.sort(b + M, kind="stable"),
    lambda a, b: a + np.max(b, where=b < 0.6, initial=-3),
]
points = st.integers(0, 2**32).map(lambda seed: np.random.default_rng(seed).uniform(-2, 2, 12))


def assert_like_numpy(f, x, compiles=True):
    value, gradient = value_and_grad(f)(x)
    assert value == pytest.approx(f(x), rel=1e-11, abs=1e-12)
    assert gradient == roughly(central_differences(lambda p: f(np.array(p)), x, 1e-6))
    if not compiles:
        with pytest.raises(TraceError):
            jit(f)(x)
        return
    fast, xs = jit(ag.vmap(value_and_grad(f))), np.array([x, x[::-1]])
    expected = [np.hstack(value_and_grad(f)(row)) for row in xs]
    np.testing.assert_allclose(np.column_stack(fast(xs)), expected, 1e-9, 1e-12)
    steps = version_of(fast).machine.program.steps
    assert not any(isinstance(step, Call) for step in steps)


def recipes(expressions):
    steps = st.tuples(st.sampled_from(expressions), st.integers(0, 1))
    return st.lists(steps, min_size=1, max_size=5)


def following(recipe):
    def f(p):
        made = list(p.reshape(2, 2, 3))
        for expression, i in recipe:
            # The offsets keep apart what an earlier step made equal, since a tie is a kink.
            made.append(expression(made[-1 - i], made[-2 + i]) + 0.01 * M)
        return np.sum(made[-1] * M)

    return f


@settings(max_examples=100)
@given(recipes(EXPRESSIONS), points)
def test_random_expressions(recipe, x):
    assert_like_numpy(following(recipe), x)


@given(recipes(EXPRESSIONS + MAY_BE_REFUSED), points, points)
def test_random_expressions_are_right_or_refused(recipe, x, other):
    f = following(recipe)
    for run in lambda x: value_and_grad(f)(x)[0], jit(f):
        for point in x, other:
            try:
                value = run(point)
            except (TraceError, TypeError, AttributeError, ValueError) as refusal:
                assert any(expression in MAY_BE_REFUSED for expression, _ in recipe)
                assert re.search("cannot compile|not supported|to_numpy", str(refusal))
            else:
                assert value == pytest.approx(f(point), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_each_expression(expression):
    assert_like_numpy(following([(expression, 0)]), np.sin(np.arange(1.0, 13) * 2.4) * 2)


def scalar(f):
    """A function of six numbers that weighs everything that `f` makes of them as a matrix."""

    def weighed(p):
        results = f(p.reshape(2, 3))
        cells = np.concatenate(results if isinstance(results, list | tuple) else [results], None)
        return cells @ np.cos(np.arange(len(cells)))

    return weighed


X = np.array([0.31, 0.74, 0.12, 0.55, 0.93, 0.27])


@pytest.mark.parametrize("name", sorted(UFUNCS.keys() - {"clip", "real"}))
def test_every_ufunc(name):
    ufunc = getattr(np, name, None) or getattr(special, name)

    def f(a):
        operands = [a, a[::-1], M][: ufunc.nin]
        return ufunc(*(x > 0.5 if "bitwise" in name or name == "invert" else x for x in operands))

    assert_like_numpy(scalar(f), X)


def filled(a):
    b = np.zeros_like(a)
    b[0] += a[1] ** 2
    b[1, 0] = 1 / a[0, 0]
    np.fill_diagonal(c := np.full_like(a, 2.0), a[0, 1])
    np.copyto(d := np.empty_like(a), a)
    return np.exp(b) * np.ones_like(a) * c * d


def clamped(a):
    a = a.copy()
    a[a < 0.3] = 0.5
    return a


CALLS = """
np.sum(a, (0, 1)); np.sum(a, 1, initial=2); np.cumprod(a); np.amax(a, 0) - np.amin(a); np.ptp(a)
np.max(a, initial=0.8); np.any(a > 0.8, 1) * a[:, 0]; np.all(a > 0.2, 0) * a; np.std(a, ddof=1)
a.std(0); a.clip(0.2); np.clip(a, None, 0.6); np.clip(0.5, a[0], 0.7); np.clip(a[0, 0], 0, 1)
np.diff(a, 2); np.trace(a); np.inner(a, M); np.tensordot(a, a); np.einsum("ij,kj->ik", a, a)
np.kron(a, M); np.cross(a[0], a[1]); np.convolve(a[0], a[1]); np.polyval(a[0], a); np.vdot(a, M)
np.trapezoid(a); np.linalg.matrix_power(a @ M.T, 3); np.apply_along_axis(np.prod, 0, a)
np.dstack([a, M]); np.column_stack([a, [1, 2]]); np.block([[a, M]]); np.append(a, 1)
np.insert(a, 1, 2.0); np.delete(a, 1); np.split(a, 2); np.array_split(a, 2, 1); np.hsplit(a, 3)
np.vsplit(a, 2); np.unstack(a); np.reshape(a, -1); np.ravel(a); np.squeeze(np.expand_dims(a, 0))
np.transpose(a); np.swapaxes(a, 0, 1); np.moveaxis(a, 0, 1); np.matrix_transpose(a)
np.atleast_1d(a[0, 0]); np.atleast_2d(a[0]); np.atleast_3d(a); np.broadcast_to(a[0], (2, 3))
np.broadcast_arrays(a, a[0]); np.meshgrid(a[0], M[0]); np.tile(a, 2); np.repeat(a, 2); np.roll(a, 1)
np.flip(a); np.fliplr(a); np.flipud(a); np.rot90(a); np.log1p(np.pad(a, 1)); np.take(a, [4, 0])
np.take_along_axis(a, M.argsort(), 1); np.exp(np.diag(a[0])); np.diagonal(a); np.tril(a); np.triu(a)
np.copy(a); np.real(a); filled(a); a * np.size(a) * np.ndim(a) * np.shape(a)[0]; a.astype(float)
np.lib.stride_tricks.sliding_window_view(a, 2, 1); np.average(a, 1, a[0]); np.average(M, weights=a)
np.count_nonzero(a > 0.5) * a; a.dot(M.T); np.dot(a[0, 0], a); np.dot(a, np.ones((2, 3, 2)))
np.stack([a, M]) @ a.T; a[0] @ np.stack([a.T, M.T]); [1, 2] @ a; a[0] @ a[1]; a[:, :0] @ M[:, :0].T
np.linalg.norm(a); np.linalg.norm(a, 1, 0); np.linalg.norm(a[0], np.inf); np.linalg.norm(a[0], 3)
np.subtract.outer(a[0], M); np.logaddexp.reduce(a); np.maximum.accumulate(a, 1); 2**a; a[:0].prod()
np.where(a[0, 0] > 0.2, a[0, 1], 0); np.stack([a[0, 0], a[1, 1]]); np.sum(a[0, 0])
np.arcsin(np.array([a[0, 0], a[1, 1]])); np.floor(np.asarray(5 * a))
np.exp(np.asarray(a)); np.vectorize(lambda x: x * x)(a)
(np.where(a > 0.5, True, a > 0.3) + (a > 0.7)) * a; ((a > 0.5) * (a > 0.6) + (a > 0.7)) * a
np.diff(a > 0.5, 2) * a[:, :1]; (a > 0.2) @ (a > 0.3).T * a[0, 0]
(np.pad(a[0] > 0.2, 1) + np.pad(a[1] > 0.2, 1)) * a[0, 0]
np.dot(a[0] > 0.2, a[1] > 0.2) * a; np.convolve(a[0] > 0.2, a[1] > 0.2) * a[0, 0]
~np.any(a > 5) * a; a * (a.max() == a[1, 1]); a + np.ones_like(a[0, 0]) + np.zeros_like(a[0, 0])
clamped(a); np.mean((COLUMN - a[0, 0] * COLUMN - a[1]) ** 2); np.where(COLUMN > a[0, 1], a[0], 0)
"""
BRANCHING_CALLS = """
a[a > 0.5]; a.flat[a.argmax()]; a.flat[np.argmin(a)]; np.sort(a); np.sort(a, None); np.median(a)
np.median(a, 1); a[0, a[0].argsort()]; a[np.where(a > 0.5)]; a[np.nonzero(a > 0.5)]
a * np.isclose(a, 0.31, atol=0.01); a * np.allclose(a, M); a * np.array_equal(a, a + 0)
a * np.searchsorted([0, 0.5], a); a * np.digitize(a, [0.5]); a.flat[np.flatnonzero(a > 0.5)]
a[0, 0] * np.argwhere(a > 0.5)
"""


def listed(calls):
    return [call.strip() for call in calls.strip().replace("\n", ";").split(";")]


@pytest.mark.parametrize("call", listed(CALLS) + listed(BRANCHING_CALLS))
def test_numpys_functions(call):
    if "unstack" in call:
        pytest.importorskip("numpy", "2.1")
    assert_like_numpy(scalar(eval(f"lambda a: {call}")), X, call in listed(CALLS))


def test_every_function_that_is_let_through_is_tried():
    about_the_array = ["iscomplexobj", "result_type", "can_cast", "shares_memory"]
    about_the_array += ["may_share_memory", "array_repr", "array_str", "array2string"]
    files = Path(__file__), Path(__file__).parent.parent / "stats" / "test_scientific.py"
    source = "".join(file.read_text("utf-8") for file in files)
    names = {*functions.AS_THEY_ARE, *functions.ON_NUMBERS, *functions.OUR_OWN} - {*about_the_array}
    assert [name for name in names if f".{name}(" not in source] == []


@pytest.mark.parametrize(
    "call, name",
    [
        (np.linalg.eig, "np.linalg.eig"),
        (np.unique, "np.unique"),
        (np.nan_to_num, "np.nan_to_num"),
        (np.arccosh, "arccosh"),
        (special.j0, "j0"),
        (lambda a: a % 2, "remainder"),
        (lambda a: a.sum(where=a > 0), "where="),
        (lambda a: np.add.at(a, 0, 1), "add.at"),
        (lambda a: a.astype(int), r"astype\(int64\)"),
        (lambda a: np.linalg.norm(a, 2), "ord=2"),
        (lambda a: np.ones((2, 2)).__iadd__(a), r"a = a \+ b"),
        (lambda a: np.asarray(a, float), "autograd.array"),
        (lambda a: a * np.ma.masked_less([0, 1], 1).view(), "masked"),
        (lambda a: np.ma.masked_less([0, 1], 1) - a[0, 0], "np.ma"),
        (lambda a: np.where(~int(a[0, 0] > 0), a, 0), "logical_not"),
        (lambda a: a * np.eye(2).view(np.matrix), "np.matrix"),
        (lambda a: a + 1j, "complex"),
    ],
)
def test_what_is_not_supported_says_so_by_name(call, name):
    with pytest.raises(TypeError, match=name):
        call(array([[1, 2], [3, 4]]))


def test_pandas_objects_in_different_orders_are_not_paired_by_position():
    with pytest.raises(ValueError, match="different labels"):
        np.exp(array([1, 2, 3]) * COLUMN) - COLUMN.sort_index()


def test_making_an_array():
    w = Value(5)
    a = array([[1, w], [np.float32(0.5), True]])
    assert a[0, 1] is w and a.numbers.tolist() == [[1, 5], [0.5, 1]]
    (a**2).sum().backward()
    assert a.grads.dtype == float and a.grads.tolist() == [[2, 10], [1, 2]]
    a.numbers -= 0.5 * a.grads
    a.grads = 0
    assert w.data == w.grad == 0
    for form in iter([1, 2]), pd.Series([1, 2], [1, 0]), (1, 2), np.array([1, 2]):
        assert array(form).numbers.tolist() == [1, 2]
    for twin in copy.deepcopy(a), pickle.loads(pickle.dumps(a)):
        assert type(twin) is type(a) and twin[0, 1] is not w and (twin == a).all()
    assert "Value(data=0.0" in repr(a) and "Value(data=0.0" in str(a)
    with pytest.raises(ValueError, match="up to 10,000,000"):
        array(np.broadcast_to(0.0, 10**12))
    with pytest.raises(ValueError, match="equal length"):
        array([[1, 2], [3]])
    with pytest.raises(TypeError, match="str"):
        array(["1"])


def test_a_product_or_a_sum_is_one_node_for_each_result():
    W, x = array(np.ones((3, 4))), array(np.ones(4))
    for result, op, count in (W @ x, "dot", 8), (W.sum(1), "total", 4), (M @ W, "dot", 6):
        assert {(y.op, len(y.operands)) for y in result.flat} == {(op, count)}
    with pytest.raises(ValueError, match=r"\(4,\) and \(3, 4\)"):
        x @ W


@pytest.mark.parametrize("transform", [value_and_grad, lambda f: jit(f).value_and_grad])
@pytest.mark.rescued
def test_ties_and_nan_follow_the_table(transform):
    clipped = transform(lambda p: np.log(np.clip(p, 1e-9, 1)).sum())
    assert clipped([0.5, 0])[1].tolist() == [2, 0]
    assert transform(lambda x: np.maximum(x, 1).sum() + x.max())([1, 1])[1].tolist() == [1, 1]
    assert transform(lambda x: ((x == x.max()) * x).sum())([3, 1, 3])[0] == 6
    for f in np.max, np.min, lambda x: np.maximum(x, 0).sum(), lambda x: x.clip(0, 1).sum():
        with pytest.raises(NonFiniteError, match=r"log\(-1\)"):
            transform(lambda x, f=f: f(np.log(x)))([2, -1, 3])
    assert transform(lambda x: np.where(x > 0, np.sqrt(x), x).sum())([4, -1])[1].tolist() == [
        0.25,
        1,
    ]


def test_bools_that_may_add_either_way_are_refused_when_compiled():
    def f(x):
        return (np.array([x[0] > 0]) + np.array([x[1] > 0])) @ x[:1]

    assert value_and_grad(f)([2, 3])[0] == 2
    for g in f, lambda x: x[0] * ((x > 0)[0] + (x > 0)[1]):
        with pytest.raises(TraceError, match=r"a \| b"):
            jit(g)([2, 3])


@pytest.mark.parametrize("make", [array, np.array, lambda M: np.asarray(array(M))])
def test_the_librarys_functions_take_and_give_arrays(make):
    def numbers(result):
        assert isinstance(result, np.ndarray)
        return result if make is np.array else result.numbers

    a = make(M)
    assert numbers(ag.softmax(a[0]) * 2) == close(2 * special.softmax(M[0]))
    assert numbers(ag.softmax(a)) == close(special.softmax(M, axis=1))
    assert numbers(ag.log_softmax(a, axis=0)) == close(special.log_softmax(M, axis=0))
    assert numbers(ag.logsumexp(a, axis=1)) == close(special.logsumexp(M, axis=1))
    assert numbers(ag.mean(a, axis=0)) == close(M.mean(axis=0))
    assert numbers(ag.logistic(ag.leaky_relu(a, 1), 2)) == close(2 * special.expit(M))
    assert numbers(ag.where(a > 0, a, 0) + ag.maximum(0, a)) == close(2 * M.clip(0))
    assert numbers(ag.dot(a, [1, 2, 3], 1)) == close(M @ [1, 2, 3] + 1)
    assert abs(ag.total(a) - M.sum()) < 1e-15
    assert type(ag.softmax([Value(1), 2])) is list


def test_gradients_of_an_array_have_its_shape():
    a = array(M)
    assert ag.gradients((a**2).sum(), a) == close(2 * M)
    assert ag.gradients((a**2).sum(), a, create_graph=True).numbers == close(2 * M)


@pytest.mark.parametrize("group", [list, lambda parts: dict(enumerate(parts))])
def test_optimizers_take_arrays(group):
    W, b, c = array(M), array([1, 2]), Value(3)
    ((W**2).sum() + b @ b + c).backward()
    nn.SGD(group([W, b, c]), lr=0.25).step()
    assert (W.numbers, b.numbers.tolist(), c.data) == (close(M / 2), [0.5, 1], 2.75)
    assert nn.Adam(W).params == list(W.flat)


class Dense(nn.Module):
    def __init__(self):
        self.W, self.b = array(M), array([0.1, -0.1])

    def __call__(self, x):
        return ag.softmax(np.maximum(self.W @ x + self.b, -0.3))


def test_a_module_of_arrays_trains_in_both_engines_and_saves(tmp_path):
    X = np.random.default_rng(0).normal(size=(20, 3))
    models = Dense(), Dense()
    for model, engine in zip(models, ["eager", "compiled"]):
        nn.fit(model, X, X[:, 0] > 0, loss=nn.cross_entropy, epochs=5, seed=0, engine=engine)
    assert models[0].W.numbers == close(models[1].W.numbers) != M
    nn.save(models[0], tmp_path / "model.json")
    loaded = nn.load(tmp_path / "model.json", into=Dense())
    assert loaded.predict(X, "compiled") == close(models[0].predict(X, "eager"))


def test_a_samples_inputs_are_indices():
    class Lookup(nn.Module):
        def __init__(self):
            self.table = array(M)

        def __call__(self, x):
            return self.table[array(x)].sum() + self.table[x[0], x[1]]

    assert Lookup().predict([[1, 0]]) == close([M.sum() + 1.1])
    with pytest.raises(IndexError):
        Lookup().predict([[2, 0]])


def test_the_new_rows_run_in_numpy_too():
    rows = [ag.erf, ag.erfc, ag.lgamma, ag.digamma, ag.asin, ag.floor, ag.sinh, ag.log10]

    class Special(nn.Module):
        def __call__(self, x):
            return [f(x[0]) for f in rows] + [ag.hypot(x[0], 2), ag.atan2(x[0], -1)]

    x = np.linspace(0.01, 0.99, 2000)
    expected = [special.erf, special.erfc, special.gammaln, special.psi, np.arcsin, np.floor]
    expected += [np.sinh, np.log10, lambda x: np.hypot(x, 2), lambda x: math.pi - np.arctan(x)]
    assert Special().predict(x) == close(np.transpose([f(x) for f in expected]))
