"""`jit(value_and_grad(f))` beside CasADi's SX functions and JAX, each called from Python."""

import casadi
import jax
import jax.numpy as jnp
import numpy as np
from timing import beside, duration, geometric_mean, header, process, race, row

import autograd

jax.config.update("jax_enable_x64", True)

DT = 0.01
OBSERVED = (0.9 * np.cos(3 * DT * np.arange(1, 1001))).tolist()


def swing(p, state, observed, sin):
    angle, speed, error = state
    speed = speed - DT * (p[0] * sin(angle) + p[1] * speed)
    angle = angle + DT * speed
    return angle, speed, error + (angle - observed) ** 2


def pendulum(p, sin):
    state = p[2], 0.0, 0.0
    for observed in OBSERVED:
        state = swing(p, state, observed, sin)
    return state[2]


def pendulum_scan(p):
    def step(state, observed):
        return swing(p, state, observed, jnp.sin), None

    return jax.lax.scan(step, (p[2], 0.0, 0.0), jnp.array(OBSERVED))[0][2]


def rosenbrock(x, total):
    return total(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


PROBLEMS = {
    "pendulum": (
        np.array([9.0, 0.1, 1.0]),
        lambda p: pendulum(p, autograd.sin),
        lambda p: pendulum(p, casadi.sin),
        pendulum_scan,
    ),
    "Rosenbrock": (
        np.linspace(-1, 1, 50),
        lambda x: rosenbrock(x, autograd.total),
        lambda x: rosenbrock(x, casadi.sum1),
        lambda x: rosenbrock(x, jnp.sum),
    ),
}


def contestants(centre, for_us, for_casadi, for_jax, count):
    x = centre + np.random.default_rng(0).normal(0, 0.05, (count, len(centre)))
    ours, by_jax = autograd.value_and_grad(for_us), jax.value_and_grad(for_jax)
    symbols = casadi.SX.sym("x", len(centre))
    y = for_casadi(symbols)
    by_casadi = casadi.Function("f", [symbols], [y, casadi.gradient(y, symbols)])
    if count == 1:
        x = x[0]
    else:
        ours, by_casadi, by_jax = autograd.vmap(ours), by_casadi.map(count), jax.vmap(by_jax)
    ours, by_jax = autograd.jit(ours), jax.jit(by_jax)
    return (
        lambda: ours(x),
        lambda: [result.full().T for result in by_casadi(x.T)],
        lambda: [np.asarray(result) for result in by_jax(x)],
    )


if __name__ == "__main__":
    header("Function", "Points", "hanagrad", "CasADi", "JAX")
    ratios = []
    for name, problem in PROBLEMS.items():
        for count in 1, 1000:
            calls = contestants(*problem, count)
            ours, *theirs = (np.concatenate(call(), axis=None) for call in calls)
            np.testing.assert_allclose(theirs, [ours, ours], rtol=1e-8, atol=1e-9)
            ours, *theirs = race(*calls, calls=1000 if count == 1 else 5)
            ratios.append([time / ours for time in theirs])
            row(name, f"{count:,}", duration(ours), *(beside(time, ours) for time in theirs))
    row("geometric mean", "", "", *map(geometric_mean, zip(*ratios)))
    row("against the better of the two", "", geometric_mean(map(min, ratios)), "", "")

    ours = "import numpy as np; from autograd import jit; fast = jit({}).value_and_grad"
    theirs = "import jax, numpy as np; jax.config.update('jax_enable_x64', True); "
    theirs += "fast = jax.jit(jax.value_and_grad({}))"
    f = "lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()"
    call = "; assert round(float(fast(np.ones(50) / 2)[0]), 9) == 318.5"
    mine, peer = race(*(process(script.format(f) + call) for script in (ours, theirs)))
    header("From process start", "hanagrad", "JAX")
    row("Rosenbrock, one point", duration(mine), beside(peer, mine))
