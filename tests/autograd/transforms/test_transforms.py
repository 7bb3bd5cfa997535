import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import optimize
from support import central_differences, close, erf, points, programs, roughly

import autograd as ag
from autograd import NonFiniteError, Value, grad, gradcheck, hessian, jacobian, value_and_grad


def rosenbrock(x):
    return ag.total(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


@given(programs(), points)
def test_hessians_of_random_graphs_match_finite_differences(program, point):
    def f(xs):
        return program(xs)[-1]

    assert hessian(f)(point) == roughly(np.array(central_differences(grad(f), point)))


@pytest.mark.parametrize("form", [list, tuple, np.array, iter, pd.Series])
def test_rosenbrock_matches_scipy(form):
    x = [1.5, -0.5, 2]
    value, gradient = value_and_grad(rosenbrock)(form(x))
    assert type(value) is float and value == close(optimize.rosen(x))
    assert gradient.dtype == float and gradient == close(optimize.rosen_der(x))
    assert hessian(rosenbrock)(form(x)) == close(optimize.rosen_hess(np.array(x)))


def test_scipy_takes_the_results_as_they_are():
    f = rosenbrock
    best = optimize.minimize(
        value_and_grad(f), [-1.2, 1], jac=True, hess=hessian(f), method="trust-exact"
    )
    assert best.x == pytest.approx([1, 1], abs=1e-5)

    def residuals(p, t):
        return p[0] * np.exp(-p[1] * t) - 2 * np.exp(-0.7 * t)

    fitted = optimize.least_squares(residuals, [1, 1], jacobian(residuals), args=[np.arange(9)])
    assert fitted.x == pytest.approx([2, 0.7])


def test_shapes():
    assert type(grad(ag.sin)(0)) is float
    assert hessian(lambda x: x**3)(2) == 12
    assert jacobian(lambda x: [x, x * x, 5])(3).tolist() == [1, 6, 0]
    assert jacobian(lambda x: [x[0] * x[1]])([2, 3]).tolist() == [[3, 2]]
    assert hessian(lambda x: x[0] + 1)([2, 3]).tolist() == [[0, 0], [0, 0]]
    assert grad(lambda x, a, b=0: a * x + b * x)(1, 2, b=3) == 5
    with pytest.raises(ValueError, match="jacobian"):
        grad(lambda x: x)([1, 2])
    assert grad(lambda W: np.trace(W @ W))([[1, 2], [3, 4]]).tolist() == [[2, 6], [4, 8]]
    with pytest.raises(TypeError, match="NoneType"):
        grad(lambda x: None)(1)


def test_any_order():
    f = ag.sin
    for expected in [math.cos(1), -math.sin(1), -math.cos(1), math.sin(1), math.cos(1)]:
        f = grad(f)
        assert f(1) == close(expected)


def test_nesting_keeps_the_variables_apart():
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(1.0))(3.0) == 6
    assert grad(lambda x: grad(lambda y: x * y * y)(x))(3.0) == 12
    assert grad(lambda x: x * float(grad(ag.sin)(0.0)))(3.0) == 1


@pytest.mark.parametrize(
    "f, x, expected",
    [
        (lambda x: (x - 1) ** 2, 1, 2),
        (lambda x: x.sin() * x.sin(), 0, 2),
        (lambda x: (x.sqrt() - 1).relu() + x * x, 0, 2),
        (lambda x: ag.where(x > 0, x.sqrt(), x * x), -1, 2),
        (lambda x: x**1 + x**0, 0, 0),
        (lambda x: x[0] ** x[1], [0, 2], [[2, 0], [0, 0]]),
    ],
)
def test_second_derivatives_where_a_gradient_is_zero(f, x, expected):
    assert np.array(hessian(f)(x)).tolist() == expected


def test_a_square_of_a_negative_number_needs_no_second_sweep(monkeypatch):
    monkeypatch.setattr("autograd.nonfinite.ZeroTimesInfinity", None)
    assert hessian(lambda x: (x**2) ** 2)(-1) == 12


def test_gradients_leaves_grad_alone():
    x, unused = Value(3), Value(1)
    h = x * x
    assert ag.gradients(h * 2, [x, h, unused]) == [12, 2, 0]
    assert x.grad == h.grad == 0


def test_only_a_nan_that_was_asked_for_is_an_error():
    x, power = Value(-3), Value(2)
    assert ag.gradients(x**power, [x]) == [-6]
    with pytest.raises(NonFiniteError, match="pow"):
        ag.gradients(x**power, [power])
    for transform in grad, jacobian, hessian:
        with pytest.raises(NonFiniteError, match=r"log\(-1\)"):
            transform(ag.log)(-1)


def test_a_primitive_works_like_a_built_in_row():
    assert erf(0.5) == math.erf(0.5)
    assert hessian(erf)(0.5) == close(-2 / math.sqrt(math.pi) * math.exp(-0.25))
    assert pickle.loads(pickle.dumps(erf(Value(0)))).local_grads == (2 / math.sqrt(math.pi),)
    acos = ag.primitive("acos", math.acos, lambda x: -1 / ag.sqrt(1 - x * x))
    with pytest.raises(NonFiniteError, match=r"acos\(2\)"):
        acos(Value(2)).backward()
    with pytest.raises(TypeError, match="derivative"):
        ag.primitive("erf", math.erf)


@pytest.mark.parametrize(
    "f, x",
    [(rosenbrock, [1, 1, 3]), (erf, 0.3), (ag.log, 1e-9), (ag.exp, 300), (lambda x: x**5, 0)],
)
def test_gradcheck_passes_right_gradients(f, x):
    assert gradcheck(f, x)


def test_gradcheck_reports_the_worst_input():
    wrong = ag.primitive("wrong", lambda x, y: x * y, lambda x, y: y, lambda x, y: 1.001 * x)
    report = gradcheck(lambda p: wrong(*p), [2, 3])
    assert not report and report.index == 1 and report.estimate == roughly(2)
    assert "FAILED" in str(report)
    assert not gradcheck(ag.step, 0)
    assert not gradcheck(lambda x: x.data * x, 3)


def test_a_loss_on_a_derivative_trains_the_values_that_it_uses():
    w = Value(2)
    ((grad(lambda t: w * t * t)(1.0) - 1) ** 2 + w).backward()
    assert w.grad == 13


@pytest.mark.parametrize("transform, expected", [(grad, 6), (jacobian, 6), (hessian, 12)])
def test_detach_gives_floats(transform, expected):
    w = Value(2)
    assert transform(lambda t: w * t**3, detach=True)(1.0) == expected
    assert type(transform(lambda t: w * t**3, detach=True)(Value(1))) is float
    with pytest.raises(TypeError, match="detach=True"):
        float(transform(lambda t: w * t**3)(1.0))


def compiled(transform):
    """Behind a lambda, so that the transform itself is traced."""
    return lambda f: ag.jit(lambda x, derivative=transform(f): derivative(x))  # noqa: B008


@pytest.mark.parametrize(
    "transform", [grad, hessian, compiled(grad), lambda f: ag.jit(f).value_and_grad]
)
@pytest.mark.parametrize(
    "f, x",
    [
        (lambda x: x.sqrt() ** 2, 0),
        (lambda x: x.sqrt().cos(), 0),
        (lambda x: (x**0.5) ** 2, 0),
        (lambda x: x.log().exp(), 0),
        (lambda x: 1 / (1 / x), 0),
        (lambda x: ag.total(x * x).sqrt() ** 2, [0, 0]),
        (lambda x: ag.primitive("root", math.sqrt, lambda x: 0.5 / ag.sqrt(x))(x) ** 2, 0),
    ],
)
@pytest.mark.rescued
def test_a_slope_that_happens_to_be_zero_does_not_cancel_a_pole(transform, f, x):
    with pytest.raises(NonFiniteError):
        transform(f)(x)


@pytest.mark.parametrize("transform", [grad, compiled(grad)])
@pytest.mark.parametrize(
    "f, x, expected",
    [
        (lambda x: 1 / (1 + (-x).exp()), -1000, 0),
        (lambda x: 1 / (1 + x**400), 10, 0),
        (lambda x: ag.where(x > 0, x.sqrt() ** 2, 3 * x), 0, 3),
        (lambda x: 0 * x.sqrt() + x, 0, 1),
        (lambda x: (x - 1).relu() * x.sqrt() + x, 0, 1),
        (lambda x: ag.dot([x, x], [0, 0]).sqrt() + x, 2, 1),
        (lambda x: (x / 0).tanh() + x, 2, 1),
    ],
)
@pytest.mark.rescued
def test_a_zero_for_good_stops_an_infinity(transform, f, x, expected):
    assert transform(f)(x) == expected


@pytest.mark.parametrize("transform", [grad, hessian, compiled(grad), compiled(hessian)])
@pytest.mark.rescued
def test_a_zero_in_the_data(transform):
    assert not transform(lambda p: ag.exp(-((0 / p[0]) ** p[1])))([2, 0.7]).any()


def test_numpy_keeps_to_the_table_on_the_argument():
    assert grad(lambda x: np.maximum(x, 1).sum() + (2 * x).max())([1, 1]).tolist() == [1.5, 1.5]
    assert ag.jit(lambda x: np.clip(x, 0, 1).sum())([[-1, 0.5], [2, 3]]) == 2.5
    with pytest.raises(NonFiniteError):
        grad(lambda x: np.maximum(np.log(x), 0).sum())([-1, 2])
    with pytest.raises(TypeError, match="out="):
        np.add(1, 2, out=Value(1))


PARAMETERS = {"W": np.array([[1, 2], [3, 4]]), "more": {"b": [0.5, -1], "scale": 2}}


def of_a_dict(p, x=(1, 10)):
    return p["more"]["scale"] * np.sum(p["W"] @ x + p["more"]["b"] ** 2)


@pytest.mark.parametrize(
    "transform", [value_and_grad, compiled(value_and_grad), lambda f: ag.jit(value_and_grad(f))]
)
def test_parameters_in_a_dict(transform):
    value, gradient = transform(of_a_dict)(PARAMETERS)
    assert value == 2 * 65.25 and list(gradient) == ["W", "more"]
    assert gradient["W"].dtype == float and gradient["W"].tolist() == [[2, 20], [2, 20]]
    assert gradient["more"]["b"].tolist() == [2, -4]
    assert type(gradient["more"]["scale"]) is float and gradient["more"]["scale"] == 65.25
    with pytest.raises(TypeError, match="str"):
        transform(of_a_dict)(PARAMETERS | {"name": "one"})


def test_a_compiled_function_follows_the_keys_of_its_dict():
    fast = ag.jit(lambda p: {"gap": p["a"] - p["b"]})
    assert fast({"a": 5, "b": 1}) == fast({"b": 1, "a": 5}) == {"gap": 4}
    assert fast({"b": 1, "a": [5, 6]})["gap"].tolist() == [4, 5]


def test_a_dict_may_hold_a_list_of_layers():
    layers = {"layers": [(np.eye(2), np.ones(2))]}
    [(W, b)] = grad(lambda p: sum((W @ [1, 2] + b).sum() for W, b in p["layers"]))(layers)["layers"]
    assert (W.tolist(), b.tolist()) == ([[1, 2], [1, 2]], [1, 1])


def test_the_other_transforms_take_dicts():
    assert gradcheck(of_a_dict, PARAMETERS)
    second = hessian(of_a_dict)(PARAMETERS)
    assert second["more"]["b"]["more"]["b"].tolist() == [[4, 0], [0, 4]]
    assert second["W"]["more"]["scale"].tolist() == [[1, 10], [1, 10]]
    assert jacobian(lambda p: p["W"].sum(0))(PARAMETERS)["W"][0].tolist() == [[1, 0], [1, 0]]


def test_value_and_grad_compiles():
    assert compiled(value_and_grad)(lambda x: x**3)(2) == (8, 12)
    fast, xs = compiled(value_and_grad)(rosenbrock), np.array([[1.5, -0.5, 2], [0, 1, 2]])
    values, gradients = ag.jit(ag.vmap(fast))(xs)
    assert values == close(optimize.rosen(xs.T)) and gradients == close(optimize.rosen_der(xs.T).T)
    assert fast(xs[0])[1] == close(gradients[0])
    assert ag.jit(lambda x: (x, 2 * x))(3) == (3, 6)


def barrier(p):
    return p[0] - np.log(p[0])


ALLOWING_NAN = [
    value_and_grad(barrier, allow_nan=True),
    ag.jit(barrier, allow_nan=True).value_and_grad,
    ag.jit(value_and_grad(barrier), allow_nan=True),
    ag.jit(value_and_grad(barrier, allow_nan=True)),
]


@pytest.mark.parametrize("f", ALLOWING_NAN)
@pytest.mark.rescued
def test_slsqp_recovers_from_a_bad_step(f):
    assert np.isnan(np.hstack(f([-1]))).all()
    tried = []
    best = optimize.minimize(lambda p: tried.append(p[0]) or f(p), [10], jac=True, method="SLSQP")
    assert min(tried) < 0 and best.success and best.x == pytest.approx([1], abs=1e-2)
    with pytest.raises(NonFiniteError):
        grad(barrier)([-1])


@pytest.mark.parametrize("wrap", [lambda f: f, ag.jit])
@pytest.mark.rescued
def test_only_what_is_nan_is_returned_as_nan(wrap):
    def f(p):
        return p[0].sqrt() ** 2 + p[1] ** 3

    np.testing.assert_equal(wrap(grad(f, allow_nan=True))([0, 1]), [np.nan, 3])
    np.testing.assert_equal(wrap(hessian(f, allow_nan=True))([0, 1]), [[np.nan] * 2, [0, 6]])
    assert np.isnan(wrap(hessian(barrier, allow_nan=True))([-1])).all()
    np.testing.assert_equal(
        wrap(jacobian(np.log, allow_nan=True))([-1, 2]), [[np.nan] * 2, [0, 0.5]]
    )
    np.testing.assert_equal(ag.jit(ag.vmap(barrier), allow_nan=True)([[-1], [1]]), [np.nan, 1])


@pytest.mark.parametrize("gap", [2.0, 360.0, 700.0])
@pytest.mark.parametrize("transform", [hessian, lambda f: ag.jit(hessian(f))])
@pytest.mark.parametrize("p", [lambda z: ag.softmax(z)[0], lambda z: ag.sigmoid(z[0] - z[1])])
def test_the_hessian_of_a_written_out_log_loss_is_right_in_the_tail(gap, transform, p):
    found = transform(lambda z: -np.log(p(z)))(np.array([-gap, 0.0]))
    curvature = math.exp(-gap) / (1 + math.exp(-gap)) ** 2
    assert found == pytest.approx(curvature * np.array([[1, -1], [-1, 1]]), rel=1e-9, abs=0)


@pytest.mark.rescued
def test_a_derivative_that_overflows_inside_a_graph_is_not_left_out():
    curvature = hessian(lambda z: -np.log(2 * ag.softmax(z)[0]))
    for call in ag.jit(curvature), lambda z: curvature([Value(x) for x in z]):
        with pytest.raises(NonFiniteError, match="overflows"):
            call(np.array([-360.0, 0.0]))
