"""All that numba builds. It depends on the table but on no graph, and so is built only once."""
