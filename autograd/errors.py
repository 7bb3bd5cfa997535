"""The two errors that are particular to this library."""


class NonFiniteError(FloatingPointError):
    """A result that was asked for is NaN, or training reached a number that is not finite."""


class TraceError(RuntimeError):
    """A function does something that compiling it would freeze, such as an `if` on an input."""
