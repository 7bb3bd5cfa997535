"""SciPy's optimizers, fed exact derivatives with no glue."""

import matplotlib.pyplot as plt
import numpy as np
from common import output_folder
from scipy.optimize import least_squares, minimize

from autograd import hessian, jacobian, value_and_grad

out = output_folder(__doc__)


def rosenbrock(x):
    return 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2


lowest = minimize(
    value_and_grad(rosenbrock), [-1.2, 1], jac=True, hess=hessian(rosenbrock), method="trust-exact"
)
print(f"Rosenbrock's minimum is at {lowest.x.round(6)}, found in {lowest.nit} steps")


def ringing(p, t):
    return p[0] * np.exp(-p[1] * t) * np.cos(p[2] * t)


def residuals(p):
    return ringing(p, t) - measured


t = np.linspace(0, 6, 80)
measured = ringing([2, 0.5, 3], t) + np.random.default_rng(0).normal(0, 0.05, len(t))
curve = least_squares(residuals, [1, 1, 2.5], jac=jacobian(residuals))
print(f"Amplitude, decay and frequency: {curve.x.round(3)}; the true ones are 2, 0.5 and 3")

figure, ax = plt.subplots(layout="constrained")
ax.plot(t, measured, "k.", label="measured")
ax.plot(t, ringing(curve.x, t), label="fitted")
ax.set(xlabel="time", ylabel="signal")
ax.legend()
figure.savefig(out / "with_scipy.png")
