"""Code written for NumPy: an eager matrix product beside a Layer, and Black-Scholes beside JAX."""

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
import scipy.special
from timing import beside, duration, header, race, row

import autograd as ag
import nn

jax.config.update("jax_enable_x64", True)


def products():
    header("Eager, forward and backward", "`W @ x`", "`Layer`")
    for n_in, n_out in (8, 8), (64, 32), (784, 128):
        layer = nn.Layer(n_in, n_out, "identity", seed=0)
        W = ag.array(layer.state_dict()["weight"])
        floats = np.linspace(-1, 1, n_in)
        for kind, x in ("floats", floats), ("Values", ag.array(floats)):
            calls = (
                lambda W=W, x=x: ag.total(W @ x).backward(),
                lambda layer=layer, x=x: ag.total(layer(x)).backward(),
            )
            np.testing.assert_allclose((W @ x).numbers, ag.array(layer(x)).numbers)
            ours, theirs = race(*calls, calls=100_000 // W.size + 1, rounds=7)
            row(f"{n_out}×{n_in}, x of {kind}", duration(ours), beside(theirs, ours))


def call_price(option, np=np, special=scipy.special):
    spot, strike, years, rate, volatility = option
    spread = volatility * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    return spot * special.ndtr(d1) - strike * np.exp(-rate * years) * special.ndtr(d1 - spread)


def options():
    header("Black-Scholes: price and five Greeks", "hanagrad", "JAX")
    ours = ag.jit(ag.vmap(ag.value_and_grad(call_price)))
    by_jax = jax.jit(jax.vmap(jax.value_and_grad(lambda x: call_price(x, jnp, jax.scipy.special))))
    for count in 1000, 100_000, 1_000_000:
        low, high = [50, 50, 0.1, 0, 0.1], [150, 150, 2, 0.08, 0.6]
        x = np.random.default_rng(0).uniform(low, high, (count, 5))
        calls = lambda x=x: ours(x), lambda x=x: [np.asarray(result) for result in by_jax(x)]
        np.testing.assert_allclose(*(np.column_stack(call()) for call in calls), atol=1e-10)
        mine, theirs = race(*calls, calls=1_000_000 // count, rounds=9)
        row(f"{count:,} options", duration(mine), beside(theirs, mine))


if __name__ == "__main__":
    products()
    options()
