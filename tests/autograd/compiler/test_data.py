"""The further arguments of a jitted function: data where possible, and frozen where not."""

import math

import numpy as np
import pandas as pd
import pytest
from support import close

import autograd as ag
from autograd.compiler import jit as compiling


@pytest.fixture
def traces(monkeypatch):
    """The versions that jit has made. Eager calls count as well, as None."""
    made, version, eager = [], compiling.new_version, compiling.Runner._eagerly

    def new_version(*args, **kwargs):
        made.append(version(*args, **kwargs))
        return made[-1]

    monkeypatch.setattr(compiling, "new_version", new_version)
    monkeypatch.setattr(compiling.Runner, "_eagerly", lambda *x: made.append(None) or eager(*x))
    return made


def batches(count, rows=8):
    rng = np.random.default_rng(0)
    return [(rng.normal(size=(rows, 3)), rng.integers(2, size=rows)) for _ in range(count)]


def log_loss(p, X, y, *, decay=0.0):
    scores = ag.log_softmax(X @ p["W"])
    return -scores[np.arange(len(y)), y].mean() + decay * np.sum(p["W"] ** 2)


def test_new_batches_are_not_traced_again(traces):
    p, fast = {"W": np.arange(6.0).reshape(3, 2) / 5}, ag.jit(ag.value_and_grad(log_loss))
    buffer = np.zeros((8, 3))
    for X, y in [*batches(4), *batches(2, rows=3), *batches(2)]:
        buffer[: len(X)] = X
        (value, slopes), expected = fast(p, buffer[: len(X)], y), ag.grad(log_loss)(p, X, y)
        assert value == close(log_loss(p, X, y)) and slopes["W"] == close(expected["W"])
    assert len(traces) == 2  # One for each shape


def test_large_arrays_and_floats_become_data_once_they_change(traces):
    def f(w, batch, *, decay):
        return np.mean((batch[0] @ w - batch[1]) ** 2) + decay * w @ w

    fast, w = ag.jit(f), np.array([1.0, 2, 3])
    for i, batch in enumerate(batches(5, rows=1500)):
        assert fast(w, batch, decay=i / 10) == close(f(w, batch, decay=i / 10))
    assert [len(version.data) for version in traces] == [0, 3]


@pytest.mark.rescued
def test_any_other_argument_is_traced_for_once_it_repeats(traces):
    fast = ag.jit(lambda x, n: math.prod([x] * n))
    assert [fast(2, n) for n in (1, 2, 1, 3, 3, 3)] == [2, 4, 2, 8, 8, 8]
    assert [version is None for version in traces] == [False, False, True, True, False]


@pytest.mark.parametrize(
    "f",
    [
        lambda x, y: x * (2 if y[0] else 3),
        lambda x, y: x * len(set(y.tolist())),
        lambda x, y: x * np.eye(9)[y].sum(0)[1],
        lambda x, y: x * ((y[0] > 0) + (y[1] > 0)),
        lambda x, y: x * (y.dtype == int) * y[0],
        lambda x, y: x * (y[0] if isinstance(y[0], np.integer) else 1),
        lambda x, y: x * (y / 2).astype(y.dtype)[1],
        lambda x, y: x * np.full_like(y, y[1] / 2)[0],
    ],
)
@pytest.mark.rescued
def test_code_that_needs_an_arguments_numbers_keeps_working(f, traces):
    fast = ag.jit(f)
    for y in map(np.array, [[1, 0, 5], [0, 0, 0], [3, 1, 1], [1, 1, 1], [1, 1, 1], [1, 1, 1]]):
        assert fast(2.0, y) == f(2.0, y)
    assert [version is None for version in traces] == [False, True, True, True, False]


@pytest.mark.rescued
@pytest.mark.parametrize(
    "ys", [np.float32([[1, 2], [0.1, 0]]), np.array([[1, 2], [2**60, 2**60 + 1]])]
)
def test_numbers_that_float64_would_treat_otherwise(ys):
    def f(x, y):
        return x * (y > 0.1).sum() + x * (y[1] - y[0] == 1)

    fast = ag.jit(f)
    assert [fast(1.0, y) for y in ys] == [f(1.0, y) for y in ys]


def test_a_function_that_changes_its_argument_is_refused():
    with pytest.raises(ag.TraceError, match="changes the state argument 2"):
        ag.jit(lambda x, y: x * np.add(y, 1, out=y)[0])(1.0, np.ones(2))


FORMS = {
    "float32": lambda a: a.astype(np.float32),
    "int32": lambda a: (3 * a).astype(np.int32),
    "uint8": lambda a: (100 * abs(a)).astype(np.uint8),
    "bool": lambda a: a > 0,
    "lists": lambda a: a.tolist(),
    "pandas": lambda a: pd.DataFrame(a, range(int(99 * a[0, 0]), int(99 * a[0, 0]) + len(a))),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_batch_of_any_type_is_data(form, traces):
    w, fast = np.array([0.1, -0.2, 0.3]), ag.jit(ag.grad(lambda w, X: np.sum((X @ w - 1) ** 2)))
    for X, _ in batches(5):
        plain = np.asarray(form(X), float)
        assert fast(w, form(X)) == close(2 * plain.T @ (plain @ w - 1))
    assert len(traces) == 1


@pytest.mark.parametrize(
    "form, f",
    [
        ("uint8", lambda x, y: x * (y + 200).sum()),  # This wraps around.
        ("uint8", lambda x, y: x * (y / 255).max()),
        ("float32", lambda x, y: x * (y * y / 3).sum()),  # This is rounded to float32.
        ("int32", lambda x, y: x * (y // 2 % 3).sum()),
        ("int32", lambda x, y: x * np.sort(y, axis=0)[1, 2]),
        ("bool", lambda x, y: x * (y[:, 0] + y[:, 1]).sum()),  # For bools, + means "or".
        ("bool", lambda x, y: np.where(~y, x, 0).sum()),
        ("pandas", lambda x, y: (x * y[1] - y[0].shift(1).fillna(0)).sum()),
        ("pandas", lambda x, y: x * y.std().iloc[0]),
        ("lists", lambda x, y: sum(x * a + b * c for a, b, c in y)),
    ],
)
def test_work_on_data_alone_means_what_it_does_without_jit(form, f, traces):
    fast = ag.jit(f)
    for X, _ in batches(5):
        assert fast(2.0, FORMS[form](X)) == close(f(np.float64(2), FORMS[form](X)), 1e-13)
    assert len(traces) == 1


def test_a_step_count_is_data(traces):
    fast = ag.jit(ag.grad(lambda x, t, unused: x**2 / (1 + t)))
    assert [fast(3.0, t, t) for t in range(6)] == close([6 / (1 + t) for t in range(6)])
    assert len(traces) == 2


def test_changing_indices_into_a_large_array_are_data(traces):
    X = np.random.default_rng(0).normal(size=(5000, 3))
    fast = ag.jit(ag.grad(lambda w, X, rows: np.sum(X[rows] @ w)))
    for first in range(5):
        rows = np.arange(first, 5000, 1000)
        assert fast(np.ones(3), X, rows) == close(X[rows].sum(axis=0))
    assert len(traces) == 2 and traces[1].program.nodes < 100


def test_an_argument_that_is_needed_leaves_the_others_data(traces):
    fast = ag.jit(lambda x, rate, steps: sum(x * rate for _ in range(steps)))
    assert fast(2.0, 0.5, 2) == 2
    assert [fast(2.0, rate, 3) for rate in (1.0, 2.0, 3.0, 4.0)] == [6, 12, 18, 24]
    assert len(traces) == 2


@pytest.mark.rescued
def test_a_mask_may_pick_more_rows_than_were_traced():
    fast = ag.jit(lambda x, y: x * y[y > 0].sum() + (x * y[y > 0]).sum())
    assert [fast(1.0, np.array(y)) for y in ([1.0, -1, 2], [3.0, 4, 5], [-1.0, 1, -1])] == [
        6,
        24,
        2,
    ]


@pytest.mark.rescued
def test_calls_that_keep_running_eagerly_say_why_once(capsys):
    X = np.arange(40.0)
    fast = ag.jit(lambda x, rows: x * X[rows].sum())
    assert [fast(1.0, np.array([i, 1])) for i in range(30)] == list(range(1, 31))
    (message,) = capsys.readouterr().err.splitlines()
    assert "f(w, X[rows])" in message


@pytest.mark.rescued
def test_a_point_without_a_density_needs_no_eager_call(traces):
    fast = ag.jit(ag.value_and_grad(lambda x: np.sum(np.log(x))), allow_nan=True)
    assert fast(np.array([1.0, 2]))[1].tolist() == [1, 0.5]
    for x, expected in (0.0, -math.inf), (-1.0, math.nan):
        value, gradient = fast(np.array([x, 2]))
        assert value == pytest.approx(expected, nan_ok=True) and np.isnan(gradient).all()
    assert None not in traces


def test_a_weight_that_is_written_between_calls_is_read_again():
    w = ag.Value(2.0)
    fast = ag.jit(lambda x: w * x, detach=True)
    assert [fast(3.0), fast(3.0)] == [6, 6]
    w.data = 5.0
    assert fast(3.0) == 15


def clipped(w, table):
    table = table.copy()
    table.a = table.a.clip(lower=0)
    return (table["a"] * w).sum()


def halved(w, y):
    y = np.array(y)
    y[0] = y[1] / 2
    return w * y[0]


def inverse_or_zero(w, t):
    try:
        return w * (1 / t)
    except ZeroDivisionError:
        return 0 * w


def cell_or_zero(w, A):
    try:
        return w * np.linalg.inv(A)[0, 0]
    except np.linalg.LinAlgError:
        return 0 * w


def tables(*columns):
    return [pd.DataFrame({"a": a, "b": [100.0, 200]}) for a in columns]


@pytest.mark.rescued
@pytest.mark.parametrize(
    "f, calls",
    [
        (lambda w, d: w * d.fillna({"a": d.b.mean()}).a.sum(), tables([1.0, 2], [1, math.nan])),
        (clipped, tables([1.0, 2], [1.0, -2])),
        (lambda w, d: w * d.groupby("a").size().max(), tables([1.0, 2], [1.0, 1])),
        (lambda w, d: w * len(d.groupby("a")), tables([1.0, 2], [1.0, 1])),
        (lambda w, d: w * d.groupby("a")["b"].mean().max(), tables([1.0, 2], [1.0, 1])),
        (halved, np.array([[1, 4], [1, 3]])),
        (inverse_or_zero, [1, 2, 0]),
        (inverse_or_zero, [1.0, 2.0, 0.0]),
        (cell_or_zero, [np.eye(2), np.ones((2, 2)), 2 * np.eye(2)]),
        (
            lambda w, X: sum(
                w * np.apply_along_axis(lambda row, c=c: (row > c).sum(), 1, X)[0] for c in (10, 25)
            ),
            np.array([[[1.0, 2]], [[1, 20]]]),
        ),
        (lambda w, y: w * np.full_like(np.asarray(y), y.mean())[0], np.array([[1, 3], [1, 2]])),
        (lambda w, t: w * ((t * t + 1) - t * t), [1, 2, 10**9]),
        (
            lambda w, s: w * (s / (s.std() + 1)).mean(),
            [pd.Series([1.0, 2, 3]), pd.Series([1, None, 3])],
        ),
    ],
)
@pytest.mark.parametrize("allow_nan", [False, True])
def test_a_later_call_that_the_first_does_not_foretell(f, calls, allow_nan):
    fast = ag.jit(f, allow_nan=allow_nan)
    for data in calls:
        assert fast(2.0, data) == close(f(2.0, data))


@pytest.mark.rescued
def test_float32_is_compared_with_a_changing_number_as_numpy_does():
    def f(w, y, t):
        return sum((v > t) * w for v in y)

    fast, y = ag.jit(f), np.float32([0.1, 0.3, 0.7])
    assert [fast(1.0, y, t) for t in (0.2, 0.4, 0.1)] == [f(1.0, y, t) for t in (0.2, 0.4, 0.1)]


def test_a_schedule_may_divide_a_step_count(traces):
    fast = ag.jit(lambda w, t: w * 0.5 ** (t // 2) + t % 2)
    assert [fast(8.0, t) for t in range(5)] == [8, 9, 4, 5, 2]
    assert len(traces) == 2


def test_taking_a_column_out_of_an_argument_is_refused():
    with pytest.raises(ag.TraceError, match="changes the state argument 2"):
        ag.jit(lambda w, d: w * d.pop("b").sum())(1.0, *tables([1.0, 2]))


@pytest.mark.rescued
@pytest.mark.filterwarnings("ignore:overflow", "ignore:Bitwise inversion")
@pytest.mark.parametrize(
    "f, calls",
    [
        (lambda w, y: y[0] * y[1] * w, np.int32([[1, 2], [60_000, 70_000]])),
        (lambda w, y: (y[0] + y[1]) * w, np.int32([[1, 2], [2**31 - 1, 1]])),
        (lambda w, y: (np.asarray(y) ** 2).sum() * w, np.int32([[1, 2], [60_000, 3]])),
        (lambda w, y: y[0] * y[1] * w, np.int64([[1, 2], [5 * 10**9, 6 * 10**9]])),
        (lambda w, y: y[0] ** 5 * w, np.int64([[1, 2], [10**4, 1]])),
        (lambda w, t: w * np.where(~(t > 2), 1, 0), [0, 1, 3]),
        (lambda w, t: w * np.where(~(2 * t > 2), 1, 0), [0.0, 0.5, 3.0]),
    ],
)
def test_single_numbers_keep_the_arithmetic_of_their_type(f, calls):
    fast = ag.jit(f)
    assert [fast(2.0, data) for data in calls] == [f(2.0, data) for data in calls]


@pytest.mark.parametrize("kind", [np.int32, np.int64])
def test_integer_labels_are_data_in_a_loop_and_as_indices(kind, traces):
    def f(w, y):
        return w[y].sum() + sum(w[0] * t + w[1] * (1 - t) for t in y)

    fast, w = ag.jit(f), np.array([2.0, 5])
    for _, y in batches(4):
        assert fast(w, y.astype(kind)) == f(w, y)
    assert len(traces) == 1
