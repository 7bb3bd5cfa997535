"""Fitting a damped pendulum's equation to noisy angles, through an extended Kalman filter."""

import matplotlib.pyplot as plt
import numpy as np
from common import output_folder
from scipy.optimize import minimize

import autograd as ag

out = output_folder(__doc__)
STEP, KICKS = 0.1, np.diag([0, 0.03**2])  # Between measurements, the speed gets a random kick.


def advance(state, gravity, damping):
    """One step of the midpoint rule, for angle″ = −gravity·sin(angle) − damping·angle′."""

    def rates(s):
        return np.stack([s[1], -gravity * np.sin(s[0]) - damping * s[1]])

    return state + STEP * rates(state + STEP / 2 * rates(state))


def filtered(p, angles):
    """The estimated angles, and the negative log-likelihood of the measured ones."""
    state, spread, estimates, loss = np.array([angles[0], 0]), np.eye(2), [], 0
    for angle in angles:
        variance = spread[:1, :1] + p[2] ** 2
        loss -= ag.stats.multivariate_normal.logpdf(angle, state[:1], variance)
        gain = np.linalg.solve(variance, spread[:1]).T
        state, spread = state + gain[:, 0] * (angle - state[0]), spread - gain @ spread[:1]
        estimates.append(state[0])
        slopes = ag.jacobian(advance)(state, p[0], p[1])  # The filter linearizes each step.
        state, spread = advance(state, p[0], p[1]), slopes @ spread @ slopes.T + KICKS
    return estimates, loss


truth, rng = {"gravity": 4.0, "damping": 0.3, "noise": 0.15}, np.random.default_rng(0)
states = [np.array([2.0, 0])]
for _ in range(99):
    kick = rng.multivariate_normal([0, 0], KICKS)
    states.append(advance(states[-1], truth["gravity"], truth["damping"]) + kick)
angles = np.array(states)[:, 0] + rng.normal(0, truth["noise"], 100)


def loss(p):
    return filtered(p, angles)[1]


best = minimize(ag.jit(ag.value_and_grad(loss)), [2, 1, 0.5], jac=True, bounds=[(0.01, 20)] * 3)
errors = np.sqrt(np.diag(np.linalg.inv(ag.hessian(loss)(best.x))))
for name, estimate, error in zip(truth, best.x, errors):
    print(f"{name}: {estimate:.3f} ± {error:.3f} (true: {truth[name]})")

times = STEP * np.arange(len(angles))
figure, ax = plt.subplots(figsize=(8, 4), layout="constrained")
ax.plot(times, angles, ".", color="0.5", label="measured")
ax.plot(times, np.array(states)[:, 0], ":", color="black", label="true")
ax.plot(times, filtered(best.x, angles)[0], label="filtered")
ax.set(xlabel="time", ylabel="angle")
ax.legend()
figure.savefig(out / "kalman.png")
