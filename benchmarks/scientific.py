"""A tall Jacobian against its forward pass and finite differences; and batches under jit."""

import numpy as np
from scipy.optimize import least_squares
from timing import beside, duration, header, race, row

import autograd as ag


def populations(p, steps, h=0.05):
    """Lotka and Volterra's equations, by the Runge-Kutta method."""

    def rates(u, v):
        return u * (p[0] - p[1] * v), v * (p[2] * u - p[3])

    u, v, path = 1.0, 0.5, []
    for _ in range(steps):
        a = rates(u, v)
        b = rates(u + h / 2 * a[0], v + h / 2 * a[1])
        c = rates(u + h / 2 * b[0], v + h / 2 * b[1])
        d = rates(u + h * c[0], v + h * c[1])
        u, v = (x + h / 6 * (a[i] + 2 * b[i] + 2 * c[i] + d[i]) for i, x in enumerate([u, v]))
        path += [u, v]
    return np.stack(path)


def tall(steps, start=np.array([1, 0.5, 0.12, 0.35])):  # noqa: B008
    measured = populations([1.1, 0.4, 0.1, 0.4], steps)

    def residuals(p):
        return populations(p, steps) - measured

    fast, slopes = ag.jit(residuals), ag.jit(ag.jacobian(residuals))
    np.testing.assert_allclose(slopes(start), ag.jacobian(residuals)(start), 1e-8, 1e-12)
    eager = race(lambda: ag.jacobian(residuals)(start), lambda: residuals(ag.array(start)))
    (tracing,) = race(lambda: ag.jit(ag.jacobian(residuals))(start), rounds=3)
    compiled = race(lambda: slopes(start), lambda: fast(start), calls=100)
    near = 0.1 * start + 0.9 * np.array([1.1, 0.4, 0.1, 0.4])
    ours, *others = race(
        lambda: least_squares(fast, near, slopes),
        lambda: least_squares(fast, near),
        lambda: least_squares(residuals, near),
    )
    costs = [f"{duration(own)}, {own / forward:.1f} passes" for own, forward in (eager, compiled)]
    row(2 * steps, *costs, duration(tracing), duration(ours), *(beside(x, ours) for x in others))


def batches():
    def loss(p, X, y):
        (W, b), (v, c) = p
        return np.mean((np.tanh(X @ W + b) @ v + c - y) ** 2)

    rng = np.random.default_rng(0)
    p = [(rng.normal(size=(8, 16)), np.zeros(16)), (rng.normal(size=16), 0.0)]
    data = [(rng.normal(size=(32, 8)), rng.normal(size=32)) for _ in range(50)]
    fast, plain = ag.jit(ag.grad(loss)), ag.grad(loss)
    np.testing.assert_allclose(*([f(p, *x)[0][0] for x in data[:3]] for f in (fast, plain)), 1e-9)
    ours, eager = race(*(lambda f=f: [f(p, *x) for x in data] for f in (fast, plain)))
    header("A gradient on a new batch, 8-16-1", "`jit`", "Without")
    row("32 rows", duration(ours / 50), beside(eager / 50, ours / 50))


if __name__ == "__main__":
    titles = "Residuals", "`jacobian`", "Under `jit`", "Tracing that", "`least_squares`"
    header(*titles, "With finite differences of `jit(f)`", "Of plain `f`")
    for steps in 200, 800:
        tall(steps)
    batches()
