"""A maximum-likelihood fit, with standard errors from the Hessian. The model is plain NumPy."""

import matplotlib.pyplot as plt
import numpy as np
from common import output_folder
from scipy.optimize import minimize
from scipy.special import gammaln

from autograd import hessian, value_and_grad

out = output_folder(__doc__)

# A line with heavy-tailed noise: Student's t, with 3 degrees of freedom
rng = np.random.default_rng(0)
x = rng.uniform(0, 10, 300)
y = 1 + 0.5 * x + 0.8 * rng.standard_t(3, len(x))
truth = {"intercept": 1, "slope": 0.5, "scale": 0.8, "freedom": 3}


def negative_log_likelihood(p):
    intercept, slope, scale, freedom = p
    z = (y - intercept - slope * x) / scale
    height = gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - np.log(np.pi * freedom) / 2
    return -np.sum(height - np.log(scale) - (freedom + 1) / 2 * np.log1p(z**2 / freedom))


# The solver may try a negative scale on its way. A NaN tells it to take a shorter step.
objective = value_and_grad(negative_log_likelihood, allow_nan=True)
best = minimize(objective, [0, 0, 5, 5], jac=True, method="SLSQP", tol=1e-12)
# The more sharply the likelihood curves, the better the data pin a parameter down.
covariance = np.linalg.inv(hessian(negative_log_likelihood)(best.x))
errors = np.sqrt(np.diag(covariance))
for (name, true), estimate, error in zip(truth.items(), best.x, errors):
    print(f"{name:>9} = {estimate:.3f} ± {error:.3f}  (made with {true})")

design = np.column_stack([np.ones(50), grid := np.linspace(0, 10, 50)])
line, spread = design @ best.x[:2], np.sqrt(np.diag(design @ covariance[:2, :2] @ design.T))
figure, ax = plt.subplots(layout="constrained")
ax.plot(x, y, ".", color="0.6", markersize=4, label="data")
ax.plot(grid, line, linewidth=1, label="fitted")
ax.fill_between(grid, line - 2 * spread, line + 2 * spread, alpha=0.3, label="two standard errors")
ax.set(xlabel="x", ylabel="y")
ax.legend()
figure.savefig(out / "likelihood.png")
